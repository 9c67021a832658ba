"""Running a record through a core."""

from collections.abc import Iterator
from dataclasses import dataclass

from ...hdl import Design, Operation, catalog
from ..host import CoreError, Host
from .records import FILE_NAMES, Record, draw_coins

__all__: list[str] = []


@dataclass(frozen=True)
class Mismatch:
    #: The record's key for the result that went wrong.
    key: str
    #: The first byte that differs, or None if the core refused the operation.
    offset: int | None
    message: str


def check_record(
    host: Host, design: Design, record: Record
) -> Iterator[tuple[str, Mismatch | None]]:
    """Run each operation on the record's own operands, so that one fault hides no other."""
    coins = draw_coins(catalog.find(design.name), record.values["seed"])
    for operation in design.operations:
        operands = [
            coins[operation.name]
            if field.name == "coins"
            else record.values[FILE_NAMES[field.name]]
            for field in operation.operands
        ]
        yield operation.name, _check(host, operation, operands, record)


def _check(
    host: Host, operation: Operation, operands: list[bytes], record: Record
) -> Mismatch | None:
    keys = [FILE_NAMES[field.name] for field in operation.results]
    try:
        results = host.call(operation.name, *operands)
    except CoreError as error:
        return Mismatch(keys[0], None, str(error))
    for key, result in zip(keys, results, strict=True):
        for offset, (got, wanted) in enumerate(zip(result, record.values[key], strict=True)):
            if got != wanted:
                difference = f"the hardware gave {got:02X}, expected {wanted:02X}"
                return Mismatch(
                    key, offset, f"{operation.name}: {key} differs at byte {offset}: {difference}"
                )
    return None
