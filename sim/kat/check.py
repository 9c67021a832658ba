"""Running known answers through a core."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ...hdl import Design, Operation, Status, catalog
from ..host import CoreError, Host
from ..sets import set_named
from .cases import Caller, Case
from .records import Record
from .slots import slot_cases

__all__: list[str] = []


@dataclass(frozen=True)
class Mismatch:
    #: The file's name for the result that went wrong.
    key: str
    #: The first byte that differs, or None if the status was wrong.
    offset: int | None
    message: str


def check_record(
    host: Host, design: Design, record: Record, set: str | None = None
) -> Iterator[tuple[Case, Mismatch | None]]:
    """Each operation of the record's ``set`` that ``design`` has, once it has run."""
    entry = catalog.find(set_named(set, design.sets))
    for case in cases_for(design.operations, record.cases(entry), design.slots):
        yield case, check_case(host, case)


def cases_for(operations: Sequence[Operation], cases: Iterable[Case], slot: int) -> list[Case]:
    """Those of one record's that apply, and with a ``slot``, the same through it."""
    own = [case for case in cases if applies(case, operations)]
    return [*own, *slot_cases(own, operations, slot)] if slot else own


def applies(case: Case, operations: Iterable[Operation]) -> bool:
    return any((op.set, op.name) == (case.set, case.operation) for op in operations)


def check_case(host: Caller, case: Case, giver: str = "the hardware") -> Mismatch | None:
    first = next(iter(case.results), "status")
    try:
        results = case.run(host)
    except CoreError as error:
        return None if error.status == case.status else Mismatch(first, None, str(error))
    if case.status != Status.DONE:
        taken = "signature" if case.operation.startswith("verify") else "key"
        return Mismatch(first, None, f"{case.operation} took a {taken} that it should refuse")
    for (key, expected), result in zip(case.results.items(), results, strict=False):
        for offset, (got, wanted) in enumerate(zip(result, expected, strict=False)):
            if got != wanted:
                difference = f"{giver} gave {got:02X}, expected {wanted:02X}"
                message = f"{case.operation}: {key} differs at byte {offset}: {difference}"
                return Mismatch(key, offset, message)
        if len(result) != len(expected):
            message = f"{case.operation}: {key} has {len(result)} bytes, expected {len(expected)}"
            return Mismatch(key, min(len(result), len(expected)), message)
    return None
