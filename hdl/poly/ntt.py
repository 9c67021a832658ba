"""The number-theoretic transform, forward and inverse, on a stream of polynomials."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In
from amaranth.utils import ceil_log2

from ..arith.butterfly import Butterfly
from ..arith.tables import lookup
from ..errors import InputError
from ..stream.gearbox import regroup
from ..stream.ram import WIPE, Ram, share_wipe
from ..stream.sequencer import probe
from ..stream.stages import Stream, choose, delayed, staged, stream_in, stream_out
from .buffers import Inlet, Outlet
from .layers import Layer, Order, Plan
from .ring import Beats, Ring

__all__: list[str] = []

#: Cycles from reading a row until its new value can be read: the butterfly's and three more.
LOOP = 8


def require_fit(n: int, *, butterflies: int, lanes: int) -> None:
    for name, value in (("butterflies", butterflies), ("lanes", lanes)):
        if value > n // 4:
            raise InputError(f"{name} cannot be {value}: n={n} allows up to {n // 4}")


class Ntt(wiring.Component):
    """Transforms each polynomial, or where its beats say ``inverse``, undoes that exactly.

    One polynomial can load and another unload while a third is transformed. A layer takes
    n / (2 * ``butterflies``) cycles, and a short layer also waits for the one before it.
    """

    wipe: Any
    i: Stream
    o: Stream

    def __init__(self, ring: Ring, *, butterflies: int, lanes: int, style: str = "any") -> None:
        require_fit(ring.n, butterflies=butterflies, lanes=lanes)
        self._plan, self._style = Plan(ring, butterflies), style
        self._beats = Beats(ring.n, ring.modulus, lanes)
        self.depth = self._plan.steps
        super().__init__(
            {
                "wipe": In(WIPE),
                "i": stream_in(self._beats.with_settings(inverse=1)),
                "o": stream_out(self._beats.layout),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        plan, modulus = self._plan, self._beats.modulus
        narrow = replace(self._beats, lanes=min(self._beats.lanes, plan.butterflies))
        m.submodules.inlet = inlet = Inlet(plan, narrow, self._style)
        m.submodules.outlet = outlet = Outlet(plan, narrow, self._style)
        row = data.ArrayLayout(modulus.bits, plan.butterflies)
        banks = [Ram(width=row.size, depth=plan.steps, style=self._style) for _ in range(2)]
        m.submodules.even, m.submodules.odd = banks
        share_wipe(m, self.wipe, inlet, outlet, *banks)
        beat, width = self.i.payload, narrow.layout.size
        starts = range(0, self._beats.layout.size, width)
        parts = Cat(Cat(beat.data.as_value()[n : n + width], beat.inverse) for n in starts)
        regroup(m, "split", self.i, inlet.i, parts)
        regroup(m, "join", outlet.o, self.o)

        reading, twiddle_address = self._walk(m, inlet, outlet)
        fetched = delayed(m, reading, 1, "fetched")
        computing = delayed(m, fetched, 1, "computing")
        writing = delayed(m, computing, LOOP - 3, "writing")

        m.d.comb += inlet.step.eq(reading.step)
        for bank, address in zip(banks, reading.addresses, strict=True):
            m.d.comb += [bank.read_enable.eq(1), bank.read_address.eq(address)]
        stored = [value for bank in banks for value in row(bank.read_data)]
        sources = [*self._orders(stored)[:2], *self._orders(list(inlet.rows))[::3]]
        operands = inlet.rows.shape()(staged(m, "operands", choose(fetched.source, sources)))

        results: list[Any] = [None] * len(operands)
        for n, twiddle in enumerate(self._twiddles(m, twiddle_address)):
            m.submodules[f"butterfly{n}"] = butterfly = Butterfly(modulus)
            m.d.comb += [
                butterfly.a.eq(operands[n]),
                butterfly.b.eq(operands[n + plan.butterflies]),
                butterfly.w.eq(twiddle),
                butterfly.inverse.eq(computing.inverse),
            ]
            results[n :: plan.butterflies] = butterfly.x, butterfly.y

        rows = choose(writing.order, self._orders(results))
        for n, bank in enumerate(banks):
            m.d.comb += [
                bank.write_enable.eq(writing.to_banks),
                bank.write_address.eq(writing.addresses[n]),
                bank.write_data.eq(rows.word_select(n, row.size)),
            ]
        m.d.comb += [
            outlet.write.eq(writing.to_outlet),
            outlet.inverse.eq(writing.inverse),
            outlet.step.eq(writing.step),
            outlet.rows.eq(rows),
        ]
        return m

    def _orders(self, values: Sequence[Value]) -> list[Value]:
        """Two rows in each :class:`Order`."""
        half, shuffle = self._plan.butterflies, self._plan.shuffle
        return [
            Cat(*values),
            Cat(*values[half:], *values[:half]),
            Cat(values[source] for source in shuffle),
            Cat(values[shuffle.index(place)] for place in range(2 * half)),
        ]

    def _walk(self, m: Module, inlet: Inlet, outlet: Outlet) -> tuple[Any, Value]:
        """Count through the steps of each layer. Gives the step to read, and its twiddles' index."""
        plan, count = self._plan, self._plan.ring.layers
        layer, step = Signal(range(count)), Signal(range(plan.steps))
        first, last = Signal(init=1), Signal()
        outlet_taken, held_inverse = Signal(), Signal()
        inverse = Mux(first, inlet.inverse, held_inverse)
        pauses = [plan.pauses(direction, LOOP) for direction in (False, True)]
        pause = Signal(range(max(map(max, pauses)) + 1))
        twiddle = Signal(range(sum(len(layer.twiddles) for layer in plan.layers(False))))

        def by_layer(rows: Sequence[Sequence[int]]) -> Value:
            return lookup(Cat(inverse, layer), lambda n: rows[n & 1][min(n >> 1, count - 1)])

        def of_layer(field: Callable[[Layer], int]) -> Value:
            return by_layer([[*map(field, plan.layers(direction))] for direction in (False, True)])

        below = Signal.like(step)
        m.d.comb += below.eq(of_layer(lambda layer: (1 << layer.row_bit) - 1))
        working = ~pause.any() & Mux(first, inlet.full, ~(last & outlet_taken))
        probe(m, "ntt", busy=~first | inlet.full, stalled=(~first | inlet.full) & ~working)
        m.d.comb += inlet.release.eq(first & step.all())
        with m.If(outlet.emptied):
            m.d.sync += outlet_taken.eq(0)
        with m.If(pause.any()):
            m.d.sync += pause.eq(pause - 1)
        with m.If(working):
            m.d.sync += [step.eq(step + 1), twiddle.eq(twiddle + (step | ~below).all())]
        with m.If(step.all()):  # a layer that has begun never stops
            m.d.sync += [layer.eq(layer + 1), first.eq(last), last.eq(layer == count - 2)]
            m.d.sync += [held_inverse.eq(inverse), pause.eq(by_layer(pauses))]
            with m.If(last):
                m.d.sync += [layer.eq(0), twiddle.eq(0), outlet_taken.eq(1)]

        reads, writes = Signal(Order), Signal(Order)
        m.d.comb += [
            reads.eq(of_layer(lambda layer: layer.reads)),
            writes.eq(of_layer(lambda layer: layer.writes)),
        ]
        odd = step.xor()
        low = (step & ~below) | (step & below)[1:]
        high = low | (below ^ below[1:])
        fields = {
            "step": step,
            "addresses": Cat(Mux(odd, high, low), Mux(odd, low, high)),
            "source": Cat(
                Mux(first, reads == Order.UNSHUFFLED, (reads == Order.BY_PARITY) & odd), first
            ),
            "order": Mux((writes == Order.BY_PARITY) & ~odd, Order.STRAIGHT, writes),
            "inverse": inverse,
            "to_banks": working & ~last,
            "to_outlet": working & last,
        }
        layout = {name: len(value) for name, value in fields.items()}
        layout["addresses"] = data.ArrayLayout(len(step), 2)
        reading: Any = Signal(data.StructLayout(layout))
        m.d.sync += [reading[name].eq(value) for name, value in fields.items()]
        return reading, staged(m, "twiddle_address", Cat(twiddle, inverse))

    def _twiddles(self, m: Module, address: Value) -> list[Value]:
        """Each butterfly's twiddle, two cycles later. The ROM has them in the order of use."""
        plan = self._plan
        forward_rows, inverse_rows = (
            [row for layer in plan.layers(inverse) for row in layer.twiddles]
            for inverse in (False, True)
        )
        padding = [forward_rows[-1]] * ((1 << ceil_log2(len(forward_rows))) - len(forward_rows))
        columns = list(zip(*forward_rows, *padding, *inverse_rows, strict=True))
        distinct = list(dict.fromkeys(columns))
        layout = data.ArrayLayout(plan.ring.modulus.bits, len(distinct))
        rows = [list(row) for row in zip(*distinct, strict=True)]
        m.submodules.twiddles = rom = memory.Memory(
            shape=layout, depth=len(rows), init=rows, attrs={"rom_style": "auto"}
        )
        port = rom.read_port()
        m.d.comb += port.addr.eq(address)
        twiddles = layout(staged(m, "twiddle_row", Value.cast(port.data)))
        return [twiddles[distinct.index(column)] for column in columns]
