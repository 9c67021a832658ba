"""What the C header, the driver and NIST's calls must name alike."""

from collections.abc import Iterable
from dataclasses import dataclass

from ...hdl import Design, Operation
from ...hdl.stream.protocol import by_set
from ..names import plain_name

__all__: list[str] = []


@dataclass(frozen=True)
class CSet:
    """A parameter set in C. Names start with ``top`` if the whole core's, or else with ``stem``."""

    name: str
    operations: tuple[Operation, ...]
    top: str
    stem: str
    #: The forms that name a slot, but for erase_key, which is the whole core's.
    slot_operations: tuple[Operation, ...] = ()
    entropy_port: bool = False

    @property
    def number_name(self) -> str:
        return f"{self.top}_SET_{plain_name(self.name)}".upper()

    @property
    def is_alone(self) -> bool:
        return self.stem == self.top


def c_sets(design: Design, top: str) -> list[CSet]:
    several = len(design.sets) > 1
    in_slots = by_set([op for op in design.slot_operations if op.operands])
    return [
        CSet(
            name,
            operations,
            top,
            f"{top}_{plain_name(name)}" if several else top,
            in_slots.get(name, ()),
            design.has_entropy_port,
        )
        for name, operations in design.sets.items()
    ]


def plain_operations(operations: Iterable[Operation]) -> list[Operation]:
    """The operations on whole values, whether or not the core takes them so."""
    return [op.plain or op for op in operations]


def size_name(stem: str, operation: Operation, field: str) -> str:
    return f"{stem}_{f'{operation.name}_' * (field == 'coins')}{field}_BYTES".upper()
