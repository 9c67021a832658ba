"""The commands of a core with key slots, which follow from those that take or give a secret key."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from .protocol import Operation, SlotUse, by_set

KEY = "secret_key"
LOAD_KEY, ERASE_KEY = "load_key", "erase_key"
LOAD_CODE, ERASE_CODE = 10, 11


def slot_operations(operations: Sequence[Operation]) -> tuple[Operation, ...]:
    """For each set that uses a secret key: its operations without that packet, and the two more."""
    return tuple(op for each in by_set(operations).values() for op in _of_one_set(each))


def key_owners(operations: Sequence[Operation]) -> list[str]:
    """The sets whose keys a slot can hold."""
    return list(dict.fromkeys(op.set for op in operations if op.slot))


def _of_one_set(operations: Sequence[Operation]) -> Iterator[Operation]:
    users = [op for op in operations if op.operands[0].name == KEY]
    if not users:
        return
    name, key = users[0].set, users[0].operands[0]
    for op in operations:
        if op in users:
            yield replace(op, operands=op.operands[1:], slot=SlotUse.READS, key=key)
        elif op.results[-1:] == (key,):
            yield replace(op, results=op.results[:-1], slot=SlotUse.FILLS, key=key)
    yield Operation(LOAD_KEY, LOAD_CODE, (key,), (), set=name, slot=SlotUse.FILLS, key=key)
    yield Operation(ERASE_KEY, ERASE_CODE, (), (), set=name, slot=SlotUse.ERASES, key=key)
