"""The sequencer: a ROM of steps that start units, and a scoreboard that orders them."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out

from .rom import BlockRom
from .stages import choose

__all__: list[str] = []


def control(command: data.StructLayout) -> wiring.Signature:
    """How the sequencer drives a unit.

    ``command`` is valid only in the cycle of ``start``, which comes only while the unit is idle.
    ``busy`` is high from the next cycle until the work is done. ``stalled`` is for profiles: it
    marks the busy cycles that the unit spends waiting.
    """
    return wiring.Signature(
        {"start": Out(1), "command": Out(command), "busy": In(1), "stalled": In(1)}
    )


@dataclass(frozen=True)
class Step:
    """Starts some units together, once they and those in ``after`` are idle."""

    commands: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    after: frozenset[str] = frozenset()
    #: Ends a repetition, once every unit is idle. The next one runs so many steps again.
    repeats: int | None = None

    def __and__(self, other: "Step") -> "Step":
        if twice := self.commands.keys() & other.commands.keys():
            raise ValueError(f"one step cannot start {', '.join(sorted(twice))} twice")
        return Step({**self.commands, **other.commands}, self.after | other.after)


def start(unit: str, **command: Any) -> Step:
    """A step that starts ``unit``. Join steps with ``&``."""
    return Step({unit: command})


def wait_for(*units: str) -> Step:
    return Step(after=frozenset(units))


def repeated(steps: Sequence[Step]) -> list[Step]:
    """``steps``, for this repetition and for each that is left. Then the count is 0 again."""
    return [*steps, Step(repeats=len(steps) + 1)]


def once(steps: Sequence[Step]) -> list[Step]:
    """``steps``, for this repetition alone."""
    return [*steps, Step(repeats=0)]


def commands_to(unit: str, programs: Iterable[Sequence[Step]]) -> list[Mapping[str, Any]]:
    """All that some programs ask of a unit, so that it can leave out the rest."""
    return [step.commands[unit] for steps in programs for step in steps if unit in step.commands]


def restricted(steps: Iterable[Step], units: Collection[str]) -> list[Step]:
    """``steps``, without any mention of units other than ``units``."""
    return [
        replace(
            step,
            commands={u: c for u, c in step.commands.items() if u in units},
            after=step.after.intersection(units),
        )
        for step in steps
    ]


def encoded(
    unit: str, encode: Callable[..., Mapping[str, Any]], steps: Sequence[Step]
) -> list[Step]:
    """``steps``, with each command to ``unit`` passed through ``encode``."""
    return [
        replace(step, commands={**step.commands, unit: encode(**step.commands[unit])})
        if unit in step.commands
        else step
        for step in steps
    ]


class Sequencer(wiring.Component):
    """Runs one of ``programs`` on leaving reset, at most a step in two cycles, then halts.

    A program has no branches, and no data reaches the sequencer: only the units' ``busy``.
    It may have loops, which count ``repetition`` through all the ``repetitions``.
    """

    program: Signal
    repetition: Signal

    def __init__(
        self,
        units: Mapping[str, data.StructLayout],
        programs: Sequence[Sequence[Step]],
        *,
        block_rom: bool = False,
        repetitions: int = 0,
    ) -> None:
        self._units, self._block_rom, self._repetitions = dict(units), block_rom, repetitions
        length = sum(len(steps) + 1 for steps in programs)
        self._word = data.StructLayout(
            {
                "halt": 1,
                "wait": len(units),
                "start": len(units),
                "commands": data.StructLayout(self._units),
            }
            | ({"loops": 1, "target": range(length)} if repetitions else {})
        )
        self._rom: list[Any] = []
        self._entries: list[int] = []
        for steps in programs:
            self._entries.append(len(self._rom))
            for step in steps:
                self._rom.append(self._assemble(step))
            self._rom.append({"halt": 1})
        ports = {name: Out(control(command)) for name, command in units.items()}
        ports |= {"repetition": Out(range(repetitions))} if repetitions else {}
        super().__init__({"program": In(range(len(programs))), **ports})

    def _assemble(self, step: Step) -> dict[str, Any]:
        def mask(names: Iterable[str]) -> int:
            return sum(1 << list(self._units).index(name) for name in names)

        if step.repeats is not None:
            target = len(self._rom) + 1 - step.repeats
            return {"wait": mask(self._units), "loops": 1, "target": target}
        for unit, command in step.commands.items():
            # Amaranth would cut an oversized value short without a word.
            held: Any = self._units[unit].const({**command})
            for name, value in command.items():
                if held[name] != value:
                    raise ValueError(f"{unit}.{name} cannot hold {value!r}")
        return {
            "wait": mask(step.after | step.commands.keys()),
            "start": mask(step.commands),
            "commands": step.commands,
        }

    def elaborate(self, platform: object) -> Module:
        m = Module()
        fetch: Any
        if self._block_rom:
            m.submodules.steps = fetch = BlockRom(self._word, self._rom)
        else:
            m.submodules.steps = rom = memory.Memory(
                shape=self._word, depth=len(self._rom), init=self._rom, attrs={"rom_style": "logic"}
            )
            fetch = rom.read_port()
        ports = {name: getattr(self, name) for name in self._units}
        step: Any = fetch.data
        starts = Signal(len(ports))
        for index, (name, port) in enumerate(ports.items()):
            m.d.comb += [port.start.eq(starts[index]), port.command.eq(step.commands[name])]
            probe(m, name, busy=port.busy, stalled=port.busy & port.stalled)

        m.d.sync += starts.eq(0)
        with m.FSM(name="phase"):
            with m.State("ENTER"):
                m.d.sync += fetch.addr.eq(choose(self.program, [Const(e) for e in self._entries]))
                m.next = "FETCH"
            with m.State("FETCH"):
                m.next = "WAIT"
            with m.State("WAIT"):
                busy = Cat(port.busy for port in ports.values())
                with m.If(~step.halt & ~(step.wait & busy).any()):
                    m.d.sync += [starts.eq(step.start), fetch.addr.eq(fetch.addr + 1)]
                    m.next = "FETCH"
                    if self._repetitions:
                        self._loop(m, step, fetch.addr)
        return m

    def _loop(self, m: Module, step: Any, address: Signal) -> None:
        final = self.repetition == self._repetitions - 1
        with m.If(step.loops):
            m.d.sync += self.repetition.eq(Mux(final, 0, self.repetition + 1))
            with m.If(~final):
                m.d.sync += address.eq(step.target)


def add_thread(
    m: Module,
    name: str,
    program: Value,
    controls: Mapping[str, Any],
    programs: Sequence[Sequence[Step]],
    *,
    block_rom: bool = False,
) -> None:
    """Add a sequencer that runs, in order, the steps that start the units of ``controls``."""
    own = [[step for step in steps if step.commands.keys() & controls] for steps in programs]
    layouts = {unit: port.command.shape() for unit, port in controls.items()}
    m.submodules[name] = sequencer = Sequencer(layouts, own, block_rom=block_rom)
    m.d.comb += sequencer.program.eq(program)
    for unit, port in controls.items():
        wiring.connect(m, getattr(sequencer, unit), port)


#: Marks the wires that `sim --profile` counts. Nothing in the design reads them.
PROBE_ATTRIBUTE = "pqhdl_probe"


def probe(m: Module, unit: str, **values: Value) -> None:
    for kind, value in values.items():
        m.d.comb += Signal(name=f"{unit}_{kind}_probe", attrs={PROBE_ATTRIBUTE: 1}).eq(value)
