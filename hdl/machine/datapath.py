"""Some units with their gates, queues and sequencers: a plain core's, or one part of a masked."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

from amaranth import Module, ResetInserter
from amaranth.lib import data, wiring
from amaranth.utils import ceil_log2

from ..poly.gates import Feed, Tap
from ..program.lowering import Phase
from ..program.names import CONSTANT, HOST, MOVER, VERDICT, feed_of, tap_of
from ..program.trace import Event
from ..program.values import ProgramError
from ..stream.mover import Mover
from ..stream.packet import WORD_BITS
from ..stream.ram import share_wipe
from ..stream.scrubbing import ScrubbedFifo, retire
from ..stream.sequencer import Sequencer
from ..stream.steps import Step, commands_to
from ..stream.unit import Unit, Wipe, from_, owner, to
from ..stream.varying import Resolver
from ..stream.verdict import Verdict
from .schedule import Schedule
from .sockets import Constants, Host
from .table import Row, Table
from .wires import Wire, connect

#: A queue of no more words is too small for a block RAM.
_SHORT_QUEUE = 16


class Datapath:
    """Runs ``traces``, one for each operation, on those of a table's units that they need."""

    def __init__(
        self, table: Table, traces: Sequence[Sequence[Event]], share: int | None = None
    ) -> None:
        self._rows = {
            MOVER: Row(lambda need: Mover(need.commands, style=table.memories, width=table.width)),
            HOST: Row(lambda _: Host(table.width)),
            VERDICT: Row(lambda need: Verdict(need.commands)),
            CONSTANT: Row(lambda need: Constants(need.members)),
            **table.rows,
        }
        self._table = table
        self.schedule = Schedule(replace(table, rows=self._rows), traces, share)
        self.units: dict[str, Unit] = {}
        #: For a name that programs use, the source or the sink that it stands for.
        self._sources: dict[str, str] = {}
        self._sinks: dict[str, str] = {}
        self._retiring: dict[str, Tap] = {}
        for name in sorted(self.schedule.units):
            self._build(name)
        for name in sorted(self.schedule.gated):
            self._add_gates(name)

    def _build(self, name: str) -> None:
        if name in self.units or name not in self._rows:
            return
        row = self._rows[name]
        self.units[name] = row.build(self.schedule.need(name))
        for other in row.links.values():
            self._build(owner(other))
        if row.queue:
            style = "any" if row.queue <= _SHORT_QUEUE else self._table.memories
            queue = ScrubbedFifo(width=WORD_BITS, depth=1 << ceil_log2(row.queue), style=style)
            self._sinks[name] = self._add(f"{name}_queue", queue, o=f"{name}.i")

    def _add(self, name: str, unit: Unit, **links: str) -> str:
        self.units[name], self._rows[name] = unit, Row(lambda _: unit, links, thread=name)
        return name

    def _add_gates(self, name: str) -> None:
        unit, steps = self.units[name], self.schedule.steps
        beats = self._rows[name].beats or self._table.beats
        if not beats:
            raise ProgramError(f"{name} has polynomials, so the table needs beats")
        if commands := commands_to(feed_of(name), steps):
            payload, far = unit.member("i").payload.shape(), self._rows[name].far
            self._add(feed_of(name), Feed(beats, payload, commands, far=far), o=name)
        commands, retires = commands_to(tap_of(name), steps), self._rows[name].retires
        links = {"request": f"{name}.request"} if unit.has("request") else {}
        if links or retires or len({sink for c in commands for sink in c["sinks"]}) > 1:
            request = unit.member("request").payload.shape() if links else data.StructLayout({})
            tap = Tap(beats, request, commands, finishes=retires)
            self._add(tap_of(name), tap, i=name, **links)
            self._retiring |= {name: tap} if retires else {}
        else:
            self._sources[tap_of(name)] = name

    @property
    def depth(self) -> int:
        return max(unit.depth for unit in self.units.values())

    @property
    def leftover(self) -> int:
        return max(unit.leftover for name, unit in self.units.items() if name not in self._retiring)

    def source(self, name: str) -> Any:
        return self._member(self._sources.get(name, name), "o")

    def sink(self, name: str) -> Any:
        return self._member(self._sinks.get(name, name), "i")

    def _member(self, name: str, default: str) -> Any:
        unit, *path = name.split(".")
        if unit not in self.units:
            raise ProgramError(f"no program uses {unit}, so it has no {path or default}")
        first, *rest = path or [default]
        member = self.units[unit].member(first)
        return reduce(
            lambda at, key: at[int(key)] if key.isdigit() else getattr(at, key), rest, member
        )

    def links(self) -> Iterator[tuple[str, str]]:
        """Each source with its sink. In a masked core, one of them may be in another part."""
        for name, unit in self.units.items():
            links = dict(self._rows[name].links)
            for member in unit.signature.members:
                way, _, other = member.replace("__", ".").partition("_")
                facing = self.units.get(other)
                if way == "to":
                    links[member] = (
                        f"{other}.{from_(name)}" if facing and facing.has(from_(name)) else other
                    )
                elif way == "from" and not (facing and facing.has(to(name))):
                    links[member] = other
            for member, other in links.items():
                unit.member(first := member.partition(".")[0])
                gives = unit.signature.members[first].flow == wiring.Out
                yield (f"{name}.{member}", other) if gives else (other, f"{name}.{member}")

    def build(self, m: Module, wipe: Wipe, outside: Collection[str] = ()) -> list[Sequencer]:
        """Add it all to ``m``, but for the links to units that are ``outside``."""
        resets: dict[str, ResetInserter] = {}
        for name, tap in self._retiring.items():
            retire(m, name, self.units[name], tap.finished, wipe)
            resets |= dict.fromkeys((name, feed_of(name)), ResetInserter(tap.finished))
        for name, unit in self.units.items():
            m.submodules[name] = resets[name](unit) if name in resets else unit
            if unit.has("wipe") and name not in resets:
                share_wipe(m, wipe, unit)
        inside = [ends for ends in self.links() if not any(owner(end) in outside for end in ends)]
        connect(
            m, (Wire(self.source(a), self.sink(b), self._rows[owner(b)].fit) for a, b in inside)
        )

        threads: dict[str, list[str]] = defaultdict(list)
        for name in (name for name, unit in self.units.items() if unit.has("control")):
            threads[self._rows[name].thread].append(name)
        phases = self._divided(threads)
        return [
            self._add_sequencer(m, name, units, phases[name]) for name, units in threads.items()
        ]

    def _divided(self, threads: Mapping[str, Sequence[str]]) -> dict[str, list[list[Step]]]:
        """Each thread's steps, phase by phase. No step is left out but those with nothing to do."""
        thread_of = {unit: thread for thread, units in threads.items() for unit in units}
        divided = {thread: [[] for _ in self.schedule.phases] for thread in threads}
        marked = (
            steps for phases in self.schedule.operations for steps in self._with_finals(phases)
        )
        for n, steps in enumerate(marked):
            for step in steps:
                for unit in step.commands.keys() & self.units.keys() - thread_of.keys():
                    raise ProgramError(f"{unit} has no control, so no program can start it")
                step = step.within(thread_of)
                names = (
                    set(threads) if step.repeats is not None else {thread_of[u] for u in step.units}
                )
                if len(names) > 1:
                    raise ProgramError(f"one step cannot run in both {' and '.join(sorted(names))}")
                for thread in names:
                    divided[thread][n].append(step)
        return divided

    def _with_finals(self, phases: Sequence[Phase]) -> list[list[Step]]:
        """Mark each retiring unit's last polynomial, unless a loop may bring more."""
        marked = [list(phase.steps) for phase in phases]
        looped = max((n for n, phase in enumerate(phases) if phase.jump), default=-1)
        for tap in map(tap_of, self._retiring):
            places = [
                (steps, n)
                for steps in marked[looped + 1 :]
                for n, step in enumerate(steps)
                if tap in step.commands
            ]
            for steps, n in places[-1:]:
                steps[n] = Step({tap: {**steps[n].commands[tap], "final": 1}})
        return marked

    def _add_sequencer(
        self, m: Module, thread: str, names: Sequence[str], phases: list[list[Step]]
    ) -> Sequencer:
        table, units = self._table, {name: self.units[name] for name in names}

        def encoded() -> list[list[Step]]:
            encoders = {name: unit.encode for name, unit in units.items()}
            return [[step.encoded(encoders) for step in steps] for steps in phases]

        phases = encoded()
        if table.variables:
            values = {name: self.source(member) for name, member in table.variables.items()}
            for name, unit in dict(units).items():
                commands = [c for steps in phases for c in commands_to(name, steps)]
                resolver = Resolver(unit.control.command.shape(), commands, values)
                m.submodules[f"{name}_resolver"] = units[name] = resolver
                wiring.connect(m, resolver.unit, unit.control)
            phases = encoded()
        m.submodules[f"{thread}_sequencer"] = sequencer = Sequencer(
            {name: unit.control.command.shape() for name, unit in units.items()},
            phases,
            logic_bits=table.logic_rom_bits,
            repetitions=table.repetitions,
        )
        for name, unit in units.items():
            wiring.connect(m, sequencer.member(name), unit.control)
        if table.counter:
            m.d.comb += self.sink(table.counter).eq(sequencer.repetition)
        return sequencer
