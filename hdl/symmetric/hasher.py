"""A machine's one hash unit, shared between the mover's messages and a public matrix."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from amaranth import Cat, Const, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..stream.compactor import Compactor
from ..stream.packet import BEAT, FULL_KEEP, WORD, WORD_BITS, WORD_BYTES
from ..stream.pipe import Pipe
from ..stream.stages import Payload, Stream, choose, fires, forward, stream_in, stream_out
from ..stream.unit import Command, control
from .digests import Digests, HashFunction, Primitive
from .sponge import Sponge

#: More than any block, as the length of an endless digest must be.
OVER_A_BLOCK = 0xFF
#: A borrower's view of the hash. A request is 1 for an endless digest. ``flush`` empties the hash.
LOAN = wiring.Signature(
    {
        "request": stream_out(1),
        "message": stream_out(BEAT),
        "digest": stream_in(WORD_BITS),
        "flush": Out(1),
    }
)


class Loan(wiring.PureInterface):
    request: Stream[Signal]
    message: Stream[data.View]
    digest: Stream[Signal]
    flush: Signal


@dataclass(frozen=True)
class Lending:
    """A borrower's hashes: their ``message`` and ``digest`` in bytes, unless one is ``endless``."""

    function: HashFunction
    message: int
    digest: int
    endless: bool = False


#: Gives what computes some functions, where they are not all the sponge's.
Primitives = Callable[[Sequence[HashFunction]], Sequence[Primitive]]


class Hasher(Pipe[data.View, Payload]):
    """Hashes the words on ``i`` up to the one marked ``last``, and gives ``words`` words on ``o``.

    It is busy only until it has the message, so the next can follow while the digest is made.
    While it is idle the ``loan`` may be held, and gets the digests after those that it still owes.
    A command may have a byte of ``prefix`` or up to a word of ``suffix``. It gives its message's
    ``size`` if that is known, and says if it has ``gaps``: short words before its end. An
    ``endless`` digest is a packet that only a reset ends. ``borrower`` says whose the loan is.
    """

    loan: Loan
    borrower: Signal

    def __init__(
        self,
        commands: Sequence[Command],
        lendings: Sequence[Lending] = (),
        primitives: Primitives | None = None,
        folds: int = 1,
        *,
        merged: bool = False,
    ) -> None:
        self._commands, self._lendings = commands, lendings
        functions = [command["function"] for command in commands]
        digests = [WORD_BYTES * command["words"] for command in commands]
        messages = [c["size"] and c["size"] + len(c["prefix"] + c["suffix"]) for c in commands]
        streams = any(command.get("endless") for command in commands)
        self._endless = endless = streams or any(lending.endless for lending in lendings)
        functions += [lending.function for lending in lendings]
        digests += [*(lending.digest for lending in lendings), OVER_A_BLOCK * endless]
        messages += [lending.message for lending in lendings]
        functions = list(dict.fromkeys(functions))
        if primitives:
            self._sponge = Digests(
                primitives(functions),
                longest_digest=max(digests),
                whole_words=True,
                endless=endless,
            )
        else:
            self._sponge = Sponge(
                functions,
                longest_digest=max(digests),
                longest_message=None if None in messages else max(messages),
                whole_words=True,
                endless=endless,
                folds=folds,
                merged=merged,
            )

        self._suffixes = sorted({0, *(len(command["suffix"]) for command in commands)})
        self._gaps = any(command["gaps"] for command in commands)
        ragged = self._gaps or any((c["size"] or 1) % WORD_BYTES for c in commands)
        numbers = [int.from_bytes(c["prefix"] + c["suffix"], "little") for c in commands]
        command = {
            "function": range(len(self._sponge.functions)),
            "words": range(max(digests) // WORD_BYTES + 1),
            "suffixed": (len(self._suffixes) - 1).bit_length(),
            "suffix": range(max(numbers, default=0) + 1),
            "prefixed": int(any(command["prefix"] for command in commands)),
            "endless": int(streams),
        }
        ports = {"control": In(control(data.StructLayout(command)))} if commands else {}
        ports |= {"loan": In(LOAN), "borrower": In(range(max(1, len(lendings))))}
        super().__init__(BEAT if ragged else WORD, BEAT if streams else WORD_BITS, **ports)

    def encode(
        self,
        *,
        function: HashFunction,
        words: int,
        prefix: bytes,
        suffix: bytes,
        endless: bool = False,
        **_: object,
    ) -> Command:
        return {
            "function": self._sponge.functions.index(function),
            "words": OVER_A_BLOCK // WORD_BYTES if endless else words,
            "endless": endless,
            "suffixed": self._suffixes.index(len(suffix)),
            "suffix": int.from_bytes(prefix + suffix, "little"),
            "prefixed": len(prefix),
        }

    def elaborate(self, platform: object) -> Module:
        m, sponge = Module(), self._sponge
        m.submodules.sponge = ResetInserter(self.loan.flush)(sponge)
        if not self._commands:
            self._lend(m)
            forward(m, sponge.o, self.loan.digest, sponge.o.payload.data)
            return m

        request, message, busy = sponge.request, sponge.i, self.control.busy
        job = Signal.like(self.control.command, name="job")
        requesting = Signal()
        tail = Signal()
        ended = Signal()
        carried = Signal(8)
        if compactor := self._gaps and Compactor(gaps=False):
            m.submodules.compactor, message = compactor, compactor.i
        with m.If(busy):
            m.d.comb += [
                request.valid.eq(requesting),
                request.payload.function.eq(job.function),
                request.payload.length.eq(job.words << 3),
                message.valid.eq((self.i.valid | tail) & ~ended),
                self.i.ready.eq(message.ready & ~tail & ~ended),
            ]
            if self._endless:
                m.d.comb += request.payload.endless.eq(job.endless)
            self._shape(m, job, tail, carried, message.payload)
            if compactor:
                forward(m, compactor.o, sponge.i)
        with m.Else():
            self._lend(m)

        with m.If(request.ready):
            m.d.sync += requesting.eq(0)
        with m.If(fires(self.i)):
            m.d.sync += [tail.eq(self.i.payload.last), carried.eq(self.i.payload.data[-8:])]
        with m.If(fires(message) & message.payload.last):
            m.d.sync += [tail.eq(0), ended.eq(self._gaps)]
        whole = compactor.o if compactor else message
        with m.If(fires(whole) & whole.payload.last):
            m.d.sync += [busy.eq(0), ended.eq(0)]
        with m.If(self.control.start):
            m.d.sync += [job.eq(self.control.command), busy.eq(1), requesting.eq(1)]
            m.d.sync += carried.eq(self.control.command.suffix)
        m.d.comb += self.control.stalled.eq(~fires(message))
        self._share_digests(m, sponge.o)
        return m

    def _lend(self, m: Module) -> None:
        if not (lendings := self._lendings):
            return
        request, asked = self._sponge.request, self.loan.request
        functions = [Const(self._sponge.functions.index(each.function)) for each in lendings]
        length = choose(self.borrower, [Const(each.digest) for each in lendings])
        if self._endless:
            m.d.comb += request.payload.endless.eq(asked.payload)
            if any(each.digest < OVER_A_BLOCK for each in lendings):
                length = Mux(asked.payload, OVER_A_BLOCK, length)
        m.d.comb += [
            request.valid.eq(asked.valid),
            request.payload.function.eq(choose(self.borrower, functions)),
            request.payload.length.eq(length),
            asked.ready.eq(request.ready),
        ]
        forward(m, self.loan.message, self._sponge.i)

    def _shape(
        self, m: Module, job: data.View, tail: Value, carried: Value, beat: data.View
    ) -> None:
        """The mover's words, and then any ``tail``: the suffix, or what a prefix pushed out."""
        word = self.i.payload
        keeps = [Const((1 << size) - 1) for size in self._suffixes[1:]]
        tail_keep = choose(job.suffixed, [Const(1), *keeps])
        m.d.comb += [
            beat.data.eq(word.data),
            beat.keep.eq(Mux(tail, tail_keep, word.keep if word.shape() == BEAT else FULL_KEEP)),
            beat.last.eq(Mux(Cat(job.suffixed, job.prefixed).any(), tail, word.last)),
        ]
        with m.If(tail):
            m.d.comb += beat.data[: 8 * self._suffixes[-1]].eq(job.suffix)
        with m.If(job.prefixed):
            m.d.comb += beat.data.eq(Cat(carried, word.data))

    def _share_digests(self, m: Module, digest: Stream[data.View]) -> None:
        # The sponge holds at most a digest in each of its four stages, and one more is asked for.
        owed = Signal(5)
        paid = fires(self.o) & digest.payload.last
        with m.If(self.control.start != paid):
            m.d.sync += owed.eq(Mux(paid, owed >> 1, owed << 1 | 1))
        for sink, turn in ((self.o, owed[0]), (self.loan.digest, ~owed[0])):
            word = Cat(digest.payload.data, Const(FULL_KEEP))
            m.d.comb += [sink.valid.eq(digest.valid & turn), sink.payload.eq(word)]
        m.d.comb += digest.ready.eq(Mux(owed[0], self.o.ready, self.loan.digest.ready))
