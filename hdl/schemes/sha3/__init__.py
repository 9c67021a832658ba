"""SHA-3 and SHAKE (FIPS 202), as a core or a part of one."""

from collections.abc import Iterator, Sequence

from ...entry import Entry, Standing
from ...machine.machine import Blueprint, Machine
from ...machine.table import Row, Table
from ...options import PRESETS
from ...program.builder import Program
from ...program.names import HASH
from ...stream.protocol import Field, Operation
from ...symmetric.hasher import Hasher
from ...symmetric.sponge import FIPS_202, SHA3_224, SpongeFunction

_FUNCTIONS = {function.name: function for function in (SHA3_224, *FIPS_202)}


class Hash(Program):
    def __init__(self, function: SpongeFunction) -> None:
        self._function = function

    def _perform(self, operation: Operation) -> None:
        """The front end has read the length, and cuts the digest there."""
        _, message = map(self._operand, operation.operands)
        self.give(self.hash(self._function, message, operation.results[0].size or None))


def blueprint() -> Blueprint:
    table = Table(rows={HASH: Row(lambda need: Hasher(need.commands), thread=HASH)})
    return Blueprint(lambda operation: Hash(_FUNCTIONS[operation.set]), table)


def _build(operations: Sequence[Operation]) -> Machine:
    return Machine(operations, *blueprint())


def _entry(name: str) -> Entry:
    size = int(name.removeprefix("sha3-")) // 8 if name.startswith("sha3") else None
    # What is hashed may be a key, and then so is the digest.
    operands = (
        Field("length", 4, secret=False, equals=size),
        Field("message", 0, secret=True, any_length=True),
    )
    digest = Field("digest", size or 0, secret=True, any_length=size is None)
    return Entry(
        name=name,
        summary=f"{name.upper()} of FIPS 202",
        standing=Standing.STANDARD,
        options=(),
        presets={preset: {} for preset in PRESETS},
        operations=(Operation("hash", 12, operands, (digest,)),),
        build=_build,
    )


def entries() -> Iterator[Entry]:
    sets = [_entry(name) for name in _FUNCTIONS]
    yield Entry.of_sets("sha3", "all six functions of FIPS 202", sets, build=_build)
