"""What the C header, the driver and NIST's calls must name alike."""

from ...hdl import Design, Operation

__all__: list[str] = []


def plain_operations(design: Design) -> list[Operation]:
    """The operations on whole values, whether or not the core takes them so."""
    return [op.plain or op for op in design.operations]


def size_name(top: str, operation: Operation, field: str) -> str:
    return f"{top}_{f'{operation.name}_' * (field == 'coins')}{field}_BYTES".upper()
