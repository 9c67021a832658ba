"""The gates on each side of a unit, which a program opens for one polynomial at a time."""

from collections.abc import Mapping, Sequence

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data
from amaranth.lib.wiring import In, Out

from ..arith.modular import wrap
from ..stream.packet import split
from ..stream.pipe import Consumer, Producer
from ..stream.stages import (
    FarBuffer,
    Port,
    Stream,
    broadcast,
    buffered,
    choose,
    delayed,
    fires,
    forward,
    new_stream,
    pipeline,
    staged,
    stream_in,
    stream_out,
)
from ..stream.unit import Command, control, from_, to
from .ring import Beats


def _final_beat(m: Module, beats: Beats, moved: Value) -> Value:
    """High while the next beat to move is a polynomial's last."""
    beat = Signal(range(beats.count))
    final = Signal()
    with m.If(moved):
        m.d.sync += [beat.eq(beat + 1), final.eq(beat == beats.count - 2)]
    return final


class Feed(Producer[data.View]):
    """Gives a unit a sum of polynomials, with the command's settings on each beat.

    A command has ``terms``: for each source in the sum, its sign. An NTT with just one root
    is not told which.
    """

    def __init__(
        self, beats: Beats, payload: data.StructLayout, commands: Sequence[Command], *, far: bool
    ) -> None:
        self._beats, self._far = beats, far
        sums = [command["terms"] for command in commands]
        self.sources = sorted({source for terms in sums for source in terms})
        self._subtracted = sorted({name for terms in sums for name in terms if terms[name] < 0})
        # Sources that never meet in a sum share an input of the adder.
        self._inputs: list[list[str]] = []
        for source in sorted(set(self.sources) - set(self._subtracted)):
            met = {name for terms in sums if source in terms for name in terms}
            shared = next((names for names in self._inputs if met.isdisjoint(names)), None)
            self._inputs.append([source]) if shared is None else shared.append(source)

        settings = {name: shape for name, shape in payload.members.items() if name != "data"}
        self._settings = list(settings)
        command = {"terms": len(self.sources), "minus": len(self._subtracted), **settings}
        sources = {from_(name): stream_in(beats.layout) for name in self.sources}
        super().__init__(payload, control=In(control(data.StructLayout(command))), **sources)

    def encode(self, *, terms: Mapping[str, int], **settings: int) -> dict[str, int]:
        if "root" not in self._settings:
            settings.pop("root", None)
        return {
            "terms": sum(1 << self.sources.index(name) for name in terms),
            "minus": sum(1 << self._subtracted.index(n) for n in terms if terms[n] < 0),
            **settings,
        }

    def elaborate(self, platform: object) -> Module:
        m, busy = Module(), self.control.busy
        job, joined = Signal.like(self.control.command, name="job"), new_stream(0, "joined")
        with m.If(self.control.start):
            m.d.sync += [job.eq(self.control.command), busy.eq(1)]
        final = _final_beat(m, self._beats, fires(joined))
        with m.If(fires(joined) & final):
            m.d.sync += [job.terms.eq(0), busy.eq(0)]
        m.d.comb += self.control.stalled.eq(~fires(joined))

        if adders := len(self._inputs) + len(self._subtracted) - bool(self._inputs):
            self._add_up(m, job, joined, final, adders)
            return m
        (names,) = self._inputs
        m.d.comb += joined.valid.eq(self._offer(m, job, names, joined.ready))
        if self._far:
            picked = Cat(self._pick(job, names), *(job[name] for name in self._settings))
            forward(m, joined, buffered(m, "buffer", self.o, FarBuffer), picked)
            return m
        with pipeline(m, joined, self.o, 1):
            m.d.sync += self.o.payload.data.eq(self._pick(job, names))
            m.d.sync += [self.o.payload[name].eq(job[name]) for name in self._settings]
        return m

    def _used(self, job: data.View, names: Sequence[str]) -> Value:
        return Cat(job.terms[self.sources.index(name)] for name in names)

    def _offer(self, m: Module, job: data.View, names: Sequence[str], room: Value) -> Value:
        """Whether the one of these sources that is in use has a beat. It goes if there is room."""
        ports, used = [self.member(from_(name)) for name in names], self._used(job, names)
        m.d.comb += [port.ready.eq(flag & room) for port, flag in zip(ports, used, strict=True)]
        return (used & Cat(port.valid for port in ports)).any()

    def _pick(self, job: data.View, names: Sequence[str]) -> Value:
        index = Cat(
            Cat(flag for n, flag in enumerate(self._used(job, names)) if n >> bit & 1).any()
            for bit in range((len(names) - 1).bit_length())
        )
        return choose(index, [self.member(from_(name)).payload for name in names])

    def _add_up(self, m: Module, job: data.View, joined: Port, final: Value, adders: int) -> None:
        """Each term waits in a register of its own, so that no source's ready hangs on another."""
        modulus, bits, sink = (
            self._beats.modulus,
            self._beats.modulus.bits,
            buffered(m, "buffer", self.o),
        )
        groups = [(names, Const(0)) for names in self._inputs or [[]]]
        groups += [([name], job.minus[n]) for n, name in enumerate(self._subtracted)]
        terms, present = [], []
        waiting = Signal(len(groups))
        # Nothing but registers decides whether a beat moves.
        m.d.comb += joined.ready.eq(sink.ready)
        for n, (names, minus) in enumerate(groups):
            used, value = self._used(job, names).any(), Const(0, self._beats.layout.size)
            room = ~waiting[n] | (fires(joined) & ~final)
            waits = Mux(room, self._offer(m, job, names, room), ~fires(joined))
            m.d.sync += waiting[n].eq(waits)
            present.append(waits | ~used)
            if names:
                value = Mux(used, self._pick(job, names), 0)
            # An adder subtracts b, or adds b - q. Either way its result lies in [-q, q).
            if n:
                value = Cat((b + Mux(minus, 0, -modulus.q))[: bits + 1] for b in split(value, bits))
            with m.If(room):
                terms.append((staged(m, f"term{n}", value), minus))
        m.d.sync += joined.valid.eq(self.control.busy & Cat(present).all())

        with m.If(sink.ready):
            m.d.sync += sink.valid.eq(delayed(m, joined.valid, adders - 1, "valid"))
            (total, _), *others = terms
            for age, (term, minus) in enumerate(others):
                left = split(staged(m, f"total{age}", total) if age else total, bits)
                right = split(delayed(m, term, age, f"addend{age}"), bits + 1)
                negate = (
                    minus if isinstance(minus, Const) else delayed(m, minus, age, f"minus{age}")
                )
                total = Cat(
                    wrap(
                        modulus, (Cat(negate, a) + Cat(negate, b ^ negate.replicate(bits + 1)))[1:]
                    )
                    for a, b in zip(left, right, strict=True)
                )
            m.d.sync += sink.payload.data.eq(total)
            for name in self._settings:
                m.d.sync += sink.payload[name].eq(delayed(m, job[name], adders - 1, name))


class Tap(Consumer[data.View]):
    """Passes a unit's next polynomial to the command's ``sinks``.

    Those of the command's other fields that the unit knows go to it as a ``request``. If the tap
    ``finishes``, it says so once it has passed a polynomial that is ``final``.
    """

    request: Stream[data.View]
    finished: Signal

    def __init__(
        self,
        beats: Beats,
        request: data.StructLayout,
        commands: Sequence[Command],
        *,
        finishes: bool,
    ) -> None:
        self._beats, self._settings = beats, list(request.members)
        self.sinks = sorted({sink for command in commands for sink in command["sinks"]})
        self._forks = any(len(command["sinks"]) > 1 for command in commands)
        command = data.StructLayout(
            {"sinks": len(self.sinks), "final": int(finishes), **request.members}
        )
        ports = {"control": In(control(command)), "request": stream_out(request)}
        ports |= {to(name): stream_out(beats.layout) for name in self.sinks}
        super().__init__(beats.layout, finished=Out(1), **ports)

    def encode(self, *, sinks: Sequence[str], **settings: int) -> Command:
        known = {name: settings.get(name, 0) for name in ("final", *self._settings)}
        return {"sinks": sum(1 << self.sinks.index(name) for name in sinks), **known}

    def elaborate(self, platform: object) -> Module:
        m = Module()
        given = self.control.command
        sinks = Signal(len(self.sinks))
        final = Signal()
        ports = [self.member(to(name)) for name in self.sinks]
        if self._forks:
            broadcast(m, self.i, ports, sinks)
            with m.If(~self.control.busy):
                m.d.comb += self.i.ready.eq(0)
        else:
            m.d.comb += self.i.ready.eq((sinks & Cat(port.ready for port in ports)).any())
            for port, chosen in zip(ports, sinks, strict=True):
                m.d.comb += [port.valid.eq(self.i.valid & chosen), port.payload.eq(self.i.payload)]

        m.d.comb += self.control.stalled.eq(~fires(self.i))
        with m.If(self.request.ready):
            m.d.sync += self.request.valid.eq(0)
        with m.If(self.control.start):
            m.d.sync += [sinks.eq(given.sinks), self.control.busy.eq(1), self.request.valid.eq(1)]
            m.d.sync += final.eq(given.final)
            m.d.sync += [self.request.payload[name].eq(given[name]) for name in self._settings]
        with m.If(fires(self.i) & _final_beat(m, self._beats, fires(self.i))):
            m.d.sync += [sinks.eq(0), self.control.busy.eq(0), self.finished.eq(final)]
        return m
