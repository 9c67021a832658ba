"""A record's cases again, with its secret key in a slot."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ...hdl import Operation, Status
from ...hdl.stream.protocol import SlotUse
from ...hdl.stream.slots import ERASE_KEY, LOAD_KEY, slot_operations
from .cases import Case

__all__: list[str] = []


def slot_cases(cases: Iterable[Case], operations: Sequence[Operation], slot: int) -> Iterator[Case]:
    """In order: the key is made there, used and erased, and then loaded, used and erased."""
    forms = {(op.set, op.name): op.slot for op in slot_operations(operations)}
    having = {use: [] for use in SlotUse}
    for case in cases:
        having[forms.get((case.set or "", case.operation), SlotUse.NONE)].append(case)
    if not (users := having[SlotUse.READS]):
        return
    uses = [replace(case, operands=case.operands[1:], slot=slot) for case in users]
    erase = Case(ERASE_KEY, (), {}, set=uses[0].set, slot=slot)
    for case in having[SlotUse.FILLS]:
        yield replace(case, results=dict([*case.results.items()][:1]), slot=slot)
        yield from (uses[0], erase)
    yield replace(erase, operation=LOAD_KEY, operands=users[0].operands[:1])
    yield from (*uses, erase, replace(uses[0], status=Status.NOTHING_HELD))
