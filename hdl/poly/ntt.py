"""The number-theoretic transform, forward and inverse, on a stream of polynomials."""

from collections.abc import Sequence
from dataclasses import replace

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import data
from amaranth.lib.wiring import In
from amaranth.utils import ceil_log2

from ..arith.butterfly import Butterfly, butterfly_latency
from ..errors import InputError
from ..stream.gearbox import regroup
from ..stream.packet import split
from ..stream.pipe import Pipe
from ..stream.ram import Ram, share_wipe
from ..stream.rom import BlockRom, read_rom
from ..stream.stages import choose, delayed, elements, staged
from ..stream.unit import WIPE
from .buffers import Inlet, Outlet
from .layers import Plan
from .ring import Beats, Ring
from .walk import Walk

#: Cycles from reading a row until its new value can be read, less the butterfly's.
_LOOP_OVERHEAD = 3
_SPRAWLING = 16


def require_fit(n: int, *, butterflies: int, lanes: int) -> None:
    for name, value in (("butterflies", butterflies), ("lanes", lanes)):
        if value > n // 4:
            raise InputError(f"{name} cannot be {value}: n={n} allows up to {n // 4}")


class Ntt(Pipe[data.View, data.View]):
    """Transforms each polynomial, or where its beats say ``inverse``, undoes that exactly.

    One polynomial can load and another unload while a third is transformed. A layer takes
    n / (2 * ``butterflies``) cycles, and a short layer also waits for the one before it. The first
    layer begins before the polynomial is all in, and the result begins to leave during the last.
    ``block_rom`` puts the twiddles in block RAM. The inlet and outlet may have a ``port_style``.
    Given ``others``, rings that differ only in their roots, beats also say which ``root`` to use.
    That may change only across a reset.
    """

    def __init__(
        self,
        ring: Ring,
        *,
        butterflies: int,
        lanes: int,
        style: str = "any",
        port_style: str | None = None,
        block_rom: bool = False,
        others: Sequence[Ring] = (),
    ) -> None:
        require_fit(ring.n, butterflies=butterflies, lanes=lanes)
        self._plan, self._style, self._block_rom = Plan(ring, butterflies), style, block_rom
        self._beats, self._port_style = Beats(ring.n, ring.modulus, lanes), port_style or style
        self.depth = self._plan.steps
        self._rings = [ring, *others]
        root = {"root": range(max(each.root for each in self._rings) + 1)} if others else {}
        takes = self._beats.with_settings(inverse=1, **root)
        super().__init__(takes, self._beats.layout, wipe=In(WIPE))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        plan, modulus = self._plan, self._beats.modulus
        narrow = replace(self._beats, lanes=min(self._beats.lanes, plan.butterflies))
        m.submodules.inlet = inlet = Inlet(plan, narrow, self._port_style)
        m.submodules.outlet = outlet = Outlet(plan, narrow, self._port_style)
        row = data.ArrayLayout(modulus.bits, plan.butterflies)
        banks = [Ram(width=row.size, depth=plan.steps, style=self._style) for _ in range(2)]
        m.submodules.even, m.submodules.odd = banks
        share_wipe(m, self.wipe, inlet, outlet, *banks)
        self._join_ports(m, inlet, outlet)

        latency = butterfly_latency(modulus)
        m.submodules.walk = walk = Walk(plan, latency + _LOOP_OVERHEAD)
        m.d.comb += [
            walk.loaded.eq(inlet.offers),
            inlet.wanted.eq(walk.first),
            walk.loaded_inverse.eq(inlet.inverse),
            inlet.release.eq(walk.release),
            walk.emptied.eq(outlet.emptied),
        ]
        reading = walk.reading
        fetched = delayed(m, reading, 1, "fetched")
        computing = delayed(m, fetched, 1, "computing")
        writing = delayed(m, computing, latency, "writing")

        m.d.comb += inlet.step.eq(reading.step)
        for bank, address in zip(banks, reading.addresses, strict=True):
            m.d.comb += [bank.read_enable.eq(1), bank.read_address.eq(address)]
        stored = [value for bank in banks for value in row(bank.read_data)]
        straight, swapped, _, _ = self._orders(stored)
        loaded, _, _, unshuffled = self._orders(elements(inlet.rows))
        sources = [straight, swapped, loaded, unshuffled]
        operands = inlet.rows.shape()(staged(m, "operands", choose(fetched.source, sources)))

        twiddles = self._twiddles(m, walk.twiddle)
        inverses = self._inverses(m, computing.inverse, fetched.inverse)
        results = self._compute(m, operands, twiddles, inverses)
        rows = Signal(2 * row.size)
        m.d.comb += rows.eq(choose(writing.order, self._orders(results)))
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

    def _join_ports(self, m: Module, inlet: Inlet, outlet: Outlet) -> None:
        """The buffers take at most a row at a time, so wider beats go through gearboxes."""
        beat, width = self.i.payload, outlet.o.payload.shape().size
        parts = Cat(Cat(part, beat.inverse) for part in split(beat.data, width))
        regroup(m, "split", self.i, inlet.i, parts)
        regroup(m, "join", outlet.o, self.o)

    def _inverses(self, m: Module, inverse: Value, following: Value) -> list[Value]:
        """For each butterfly. Many span the chip, so each then has a register of its own.

        These toggle, because synthesis would merge plain copies again.
        """
        if (count := self._plan.butterflies) < _SPRAWLING:
            return [inverse] * count
        own = Signal(count, name="inverses")
        m.d.sync += own.eq(own ^ (inverse ^ following).replicate(count))
        return list(own)

    def _compute(
        self, m: Module, rows: data.View, twiddles: Sequence[Value], inverses: Sequence[Value]
    ) -> list[Signal]:
        butterflies = [Butterfly(self._beats.modulus) for _ in twiddles]
        for n, butterfly in enumerate(butterflies):
            m.submodules[f"butterfly{n}"] = butterfly
            m.d.comb += [
                butterfly.a.eq(rows[n]),
                butterfly.b.eq(rows[n + len(butterflies)]),
                butterfly.w.eq(twiddles[n]),
                butterfly.inverse.eq(inverses[n]),
            ]
        return [unit.x for unit in butterflies] + [unit.y for unit in butterflies]

    def _orders(self, values: Sequence[Value]) -> list[Value]:
        """Two rows in each :class:`Order`."""
        half, shuffle = self._plan.butterflies, self._plan.shuffle
        return [
            Cat(*values),
            Cat(*values[half:], *values[:half]),
            Cat(values[source] for source in shuffle),
            Cat(values[shuffle.index(place)] for place in range(2 * half)),
        ]

    def _twiddles(self, m: Module, address: Value) -> list[Value]:
        """Each butterfly's twiddle, two cycles later. The ROM has them in the order of use."""
        plan = self._plan
        *tables, final = (
            [row for layer in replace(plan, ring=ring).layers(inverse) for row in layer.twiddles]
            for ring in self._rings
            for inverse in (False, True)
        )
        gap = (1 << ceil_log2(len(final))) - len(final)
        padded = [row for table in tables for row in table + table[-1:] * gap]
        columns = list(zip(*padded, *final, strict=True))
        chosen = Signal(range(len(self._rings)))
        for n, ring in enumerate(self._rings[1:], start=1):
            with m.If(self.i.valid & (self.i.payload.root == ring.root)):
                m.d.sync += chosen.eq(n)
        address = Cat(address, chosen)
        distinct = list(dict.fromkeys(columns))
        layout = data.ArrayLayout(plan.ring.modulus.bits, len(distinct))
        rows = [list(row) for row in zip(*distinct, strict=True)]
        if self._block_rom:
            m.submodules.twiddles = rom = BlockRom(layout, rows)
            m.d.comb += rom.addr.eq(address)
            stored = rom.data
        else:
            stored = read_rom(m, "twiddles", layout, rows, address)
        twiddles = delayed(m, layout(stored), 1, "twiddles")
        return [twiddles[distinct.index(column)] for column in columns]
