"""A scheme's table of units. The machine builds just those that its programs use."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from amaranth import Value

from ..masking.builder import Masked
from ..poly.ring import Beats
from ..program.names import MOVER, feed_of, tap_of
from ..stream.packet import WORD_BITS
from ..stream.stages import Port
from ..stream.steps import Step, commands_to
from ..stream.unit import Command, Unit
from ..symmetric.hasher import Lending


@dataclass(frozen=True)
class Need:
    """What the programs ask of the unit ``name``."""

    name: str
    #: Those of every program, and of every unit.
    steps: Sequence[Step]
    #: The unit's members that they use, beside ``i`` and ``o``.
    members: Collection[str]
    #: Whose half the unit is in, if the core is masked.
    share: int | None

    @property
    def own(self) -> list[Command]:
        return commands_to(self.name, self.steps)

    @property
    def commands(self) -> list[Command]:
        """With those to its gates."""
        gates = (self.name, feed_of(self.name), tap_of(self.name))
        return [command for gate in gates for command in commands_to(gate, self.steps)]

    def values(self, name: str) -> set[int]:
        return {command[name] for command in self.commands if name in command}


@dataclass(frozen=True)
class Row:
    build: Callable[[Need], Unit]
    #: Joins its members to others' by name. Those units are built whenever it is.
    links: Mapping[str, str] = field(default_factory=dict)
    #: Its start waits for these to be idle.
    after: Collection[str] = ()
    #: Units of one thread share a sequencer, and so start in the program's order.
    thread: str = MOVER
    #: The words that may have to wait for it, and the polynomials that it has room for.
    queue: int = 0
    holds: int = 0
    #: Whether to wipe it as soon as it has given its last polynomial, because its RAM is deep.
    retires: bool = False
    #: Whether it lies so far from its polynomials' sources that its ready needs a register.
    far: bool = False
    #: Whether a masked core has it once, outside the halves.
    public: bool = False
    #: Fits a payload to one of its streams that has another shape.
    fit: Callable[[Port, Port], Value] | None = None
    #: What it asks of the hash, if it borrows that.
    borrows: Lending | None = None
    #: How its polynomials travel, if not as the table's do.
    beats: Beats | None = None


@dataclass(frozen=True, kw_only=True)
class Table:
    rows: Mapping[str, Row]
    #: What a masked core has between its halves. Each is built for the unit that links to it.
    gadgets: Mapping[str, Callable[[Need], Masked]] = field(default_factory=dict)
    #: For a unit that a program names, the one that stands for it.
    roles: Mapping[str, str] = field(default_factory=dict)
    #: In a joined table, each parameter set has its own.
    roles_by_set: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    #: The rows that no other scheme's of the same name could stand for.
    private: Collection[str] = ()
    #: Where the store and the queues go.
    memories: str = "bram"
    #: How polynomials travel, and the bits that the mover carries in a cycle.
    beats: Beats | None = None
    width: int = WORD_BITS
    #: The digests that may wait while the hash takes a message.
    overlap: int = 1
    #: A sequencer whose steps take more bits than this has them in block RAM.
    logic_rom_bits: float = math.inf
    #: A loop runs ``repetitions`` times, and counts into the member ``counter``.
    repetitions: int = 0
    counter: str | None = None
    #: The members that the numbers in a command may follow.
    variables: Mapping[str, str] = field(default_factory=dict)

    def having(self, rows: Mapping[str, Row], **gadgets: Callable[[Need], Masked]) -> "Table":
        return replace(self, rows={**self.rows, **rows}, gadgets={**self.gadgets, **gadgets})

    def rebuilt(self, **builders: Callable[[Need], Unit]) -> "Table":
        """With other units in some of the rows."""
        return self.having(
            {name: replace(self.rows[name], build=builders[name]) for name in builders}
        )
