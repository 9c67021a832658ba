"""ML-KEM's one sponge, shared between the mover's messages and matrix A."""

from collections.abc import Mapping, Sequence
from typing import Any

from amaranth import Module, Mux, ResetInserter, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In

from ...stream.packet import FULL_KEEP, WORD, WORD_BITS
from ...stream.sequencer import control
from ...stream.stages import Stream, fires, forward, stream_in, stream_out
from ...symmetric.sponge import SHAKE128, Sponge, SpongeFunction
from .matrix import FIRST_TRY_BYTES, LOAN

__all__: list[str] = []


class Hasher(wiring.Component):
    """Hashes the words on ``i`` up to the one marked ``last``, and gives ``words`` words on ``o``.

    It is busy only until it has the message, so the next can follow while the digest is made.
    While it is idle the ``loan`` may be held, and gets the digests after those that it still owes.
    """

    control: Any
    i: Stream
    o: Stream
    loan: Any

    def __init__(self, commands: Sequence[Mapping[str, Any]]) -> None:
        self._functions = [*dict.fromkeys(command["function"] for command in commands), SHAKE128]
        command = {
            "function": range(len(self._functions)),
            "words": range(max(command["words"] for command in commands) + 1),
            "suffixed": 1,
            "suffix": range(max(command["suffix"] for command in commands) + 1),
        }
        self._longest = max(FIRST_TRY_BYTES, *(8 * command["words"] for command in commands))
        super().__init__(
            {
                "control": In(control(data.StructLayout(command))),
                "i": stream_in(WORD),
                "o": stream_out(WORD_BITS),
                "loan": In(LOAN),
            }
        )

    def encode(self, *, function: SpongeFunction, **rest: int) -> dict[str, int]:
        return {"function": self._functions.index(function), **rest}

    def elaborate(self, platform: object) -> Module:
        m = Module()
        sponge = Sponge(
            self._functions, longest_digest=self._longest, whole_words=True, endless=True
        )
        m.submodules.sponge = ResetInserter(self.loan.flush)(sponge)
        loan, request, message, busy = self.loan, sponge.request, sponge.i, self.control.busy

        job: Any = Signal.like(self.control.command)
        requesting, tail = Signal(), Signal()
        with m.If(busy):
            m.d.comb += [
                request.valid.eq(requesting),
                request.payload.function.eq(job.function),
                request.payload.length.eq(job.words << 3),
                message.valid.eq(self.i.valid | tail),
                message.payload.data.eq(self.i.payload.data),
                message.payload.keep.eq(Mux(tail, 0b1, FULL_KEEP)),
                message.payload.last.eq(Mux(job.suffixed, tail, self.i.payload.last)),
                self.i.ready.eq(message.ready & ~tail),
            ]
            with m.If(tail):
                m.d.comb += message.payload.data[:8].eq(job.suffix)
        with m.Else():
            m.d.comb += [
                request.valid.eq(loan.request.valid),
                request.payload.function.eq(self._functions.index(SHAKE128)),
                request.payload.length.eq(FIRST_TRY_BYTES),
                request.payload.endless.eq(loan.request.payload),
                loan.request.ready.eq(request.ready),
            ]
            forward(m, loan.message, message)

        with m.If(request.ready):
            m.d.sync += requesting.eq(0)
        with m.If(fires(self.i) & self.i.payload.last):
            m.d.sync += tail.eq(1)
        with m.If(fires(message) & message.payload.last):
            m.d.sync += [busy.eq(0), tail.eq(0)]
        with m.If(self.control.start):
            m.d.sync += [job.eq(self.control.command), busy.eq(1), requesting.eq(1)]
        m.d.comb += self.control.stalled.eq(~fires(message))
        self._share_digests(m, sponge.o)
        return m

    def _share_digests(self, m: Module, digest: Stream) -> None:
        # The sponge holds at most a digest in each of its four stages, and one more is asked for.
        owed = Signal(5)
        paid = fires(self.o) & digest.payload.last
        with m.If(self.control.start != paid):
            m.d.sync += owed.eq(Mux(paid, owed >> 1, owed << 1 | 1))
        for sink, turn in ((self.o, owed[0]), (self.loan.digest, ~owed[0])):
            m.d.comb += [sink.valid.eq(digest.valid & turn), sink.payload.eq(digest.payload.data)]
        m.d.comb += digest.ready.eq(Mux(owed[0], self.o.ready, self.loan.digest.ready))
