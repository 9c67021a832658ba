"""A core's two streams, as queues of 32-bit words."""

from typing import Any

from amaranth import Cat, Module, Mux, ResetInserter, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..stream.ram import Fifo, Wiper, share_wipe
from ..stream.shell import Core
from ..stream.stages import Stream, fires, forward, new_stream, register, stream_in, stream_out
from .registers import QUEUE_WORDS

__all__: list[str] = []

HALF = data.StructLayout({"data": 32, "keep": 4, "last": 1, "secret": 1})


class QueuedCore(wiring.Component):
    """``i.payload`` must be zero while ``wiping``."""

    i: Stream
    o: Stream
    space: Signal
    count: Signal
    zeroize: Signal
    wiping: Signal

    def __init__(self, core: Core) -> None:
        self._core = core
        super().__init__(
            {
                "i": stream_in(HALF),
                "o": stream_out(HALF),
                "space": Out(range(QUEUE_WORDS + 2)),
                "count": Out(range(QUEUE_WORDS + 2)),
                "zeroize": In(1),
                "wiping": Out(1, init=1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.kem = core = self._core
        wiper = Wiper(QUEUE_WORDS)
        inward, outward = (Fifo(width=HALF.size, depth=QUEUE_WORDS) for _ in range(2))
        m.submodules.wiper = ResetInserter(self.zeroize)(wiper)
        m.submodules.inward = ResetInserter(self.wiping)(inward)
        m.submodules.outward = ResetInserter(self.wiping)(outward)
        halves = Module()
        m.submodules.halves = ResetInserter(self.wiping)(halves)
        share_wipe(m, wiper.wipe, inward, outward)
        forward(m, self.i, inward.i)
        forward(m, outward.o, self.o)
        self._widen(halves, inward.o)
        self._narrow(halves, outward.i)

        m.d.sync += self.wiping.eq(self.zeroize | wiper.wipe.active | (self.wiping & ~core.i.ready))
        m.d.comb += [
            core.zeroize.eq(self.zeroize),
            self.space.eq(Mux(self.wiping, 0, QUEUE_WORDS - inward.stored)),
            self.count.eq(Mux(outward.o.valid & ~self.wiping, outward.stored + 1, 0)),
        ]
        return m

    def _widen(self, m: Module, halves: Stream) -> None:
        word, half = self._core.i, HALF(halves.payload)
        low: Any = Signal(HALF)
        has_low = Signal()
        m.d.comb += [
            word.valid.eq(has_low & (low.last | halves.valid) & ~self.wiping),
            word.payload.data.eq(Cat(low.data, half.data)),
            word.payload.keep.eq(Cat(low.keep, Mux(low.last, 0, half.keep))),
            word.payload.last.eq(low.last | half.last),
            halves.ready.eq(~has_low | (word.ready & ~low.last)),
        ]
        with m.If(~has_low & halves.valid):
            m.d.sync += [low.eq(half), has_low.eq(1)]
        with m.If(fires(word)):
            m.d.sync += has_low.eq(0)

    def _narrow(self, m: Module, queue: Stream) -> None:
        word, beat, half = self._core.o, self._core.o.payload, new_stream(HALF, "half")
        register(m, half, queue)
        upper = Signal()
        word_ends = upper | ~beat.keep[4]
        m.d.comb += [
            half.valid.eq(word.valid),
            half.payload.data.eq(beat.data.word_select(upper, 32)),
            half.payload.keep.eq(beat.keep.word_select(upper, 4)),
            half.payload.last.eq(beat.last & word_ends),
            half.payload.secret.eq(beat.secret),
            word.ready.eq(half.ready & word_ends),
        ]
        with m.If(fires(half)):
            m.d.sync += upper.eq(~word_ends)
