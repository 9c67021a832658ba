"""SHA-3, SHAKE (FIPS 202) and TurboSHAKE (RFC 9861) on streams, with padding in hardware."""

from collections.abc import Sequence
from dataclasses import dataclass

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data
from amaranth.lib.wiring import In, Out

from ..stream.packet import BEAT, FULL_KEEP, WORD, WORD_BYTES, byte_mask, with_marker, word_count
from ..stream.pipe import Consumer, Producer, RequestPipe
from ..stream.stages import (
    Stream,
    buffered,
    choose,
    choose_registered,
    fires,
    forward,
    new_stream,
    register,
    stream_in,
)
from .keccak import LANES, ROUND_CONSTANTS, ROUNDS, KeccakState


@dataclass(frozen=True)
class SpongeFunction:
    name: str
    #: Bytes in a block.
    rate: int
    #: The domain bits with the first padding bit, as a byte.
    suffix: int
    #: Of a permutation. They are the last ones of Keccak-f.
    rounds: int = ROUNDS

    @property
    def lanes(self) -> int:
        return self.rate // WORD_BYTES

    def permutations(self, message: int, digest: int) -> int:
        """How many it takes to hash ``message`` bytes into ``digest`` bytes."""
        return message // self.rate + -(-digest // self.rate)


SHA3_224 = SpongeFunction("sha3-224", 144, 0x06)
SHA3_256 = SpongeFunction("sha3-256", 136, 0x06)
SHA3_384 = SpongeFunction("sha3-384", 104, 0x06)
SHA3_512 = SpongeFunction("sha3-512", 72, 0x06)
SHAKE128 = SpongeFunction("shake128", 168, 0x1F)
SHAKE256 = SpongeFunction("shake256", 136, 0x1F)
FIPS_202 = (SHA3_256, SHA3_384, SHA3_512, SHAKE128, SHAKE256)


def turboshake(domain: int) -> tuple[SpongeFunction, SpongeFunction]:
    """TurboSHAKE128 and TurboSHAKE256, with the domain separation byte ``domain``."""
    return (
        SpongeFunction("turboshake128", SHAKE128.rate, domain, ROUNDS // 2),
        SpongeFunction("turboshake256", SHAKE256.rate, domain, ROUNDS // 2),
    )


#: What a suspended hash gives, and takes to resume.
STATE_BYTES = LANES * WORD_BYTES


def request_layout(
    functions: int, longest_digest: int, endless: bool, pausing: bool = False
) -> data.StructLayout:
    fields = {"function": range(functions), "length": range(longest_digest + 1)}
    flags = ["endless"] * endless + ["resumes", "suspends"] * pausing
    return data.StructLayout({**fields, **dict.fromkeys(flags, 1)})


class Sponge(RequestPipe[data.View, data.View]):
    """Hashes one packet from ``i`` for each ``request``, and gives the digest as a packet.

    A request has ``function``, an index into ``functions``, and ``length``, the bytes to give,
    up to ``longest_digest``. A block is buffered on each side of the state, so a permutation
    takes a cycle a round with the transfers hidden, and a message takes 2 more. The next message
    may come in while this digest goes out. All the functions must have the same rounds.

    Two promises save logic: that no message is longer than ``longest_message`` bytes, and with
    ``whole_words``, that every ``length`` is a positive multiple of 8.

    With ``endless``, a request has a flag of that name, for a digest that only a reset ends. Its
    ``length`` must then be over a block.

    With ``pausing``, a hash can make way for others. The packet of a request that ``suspends`` is
    whole blocks, and the answer is the state, whose ``length`` is ``STATE_BYTES``. The packet of
    one that ``resumes`` is that state, and then more of the message.

    The three wide registers have no reset wire, which would be the largest net of a core. A reset
    instead raises the controls that empty them, and they are zero two cycles later.
    """

    def __init__(
        self,
        functions: Sequence[SpongeFunction] = FIPS_202,
        *,
        longest_digest: int = 0xFFFF,
        longest_message: int | None = None,
        whole_words: bool = False,
        endless: bool = False,
        pausing: bool = False,
    ) -> None:
        self._whole_words, self._pausing = whole_words, pausing
        self.functions = tuple(functions)
        self._lanes_out = LANES if pausing else max(function.lanes for function in functions)
        self._lanes_in = self._lanes_out
        if longest_message is not None:
            self._lanes_in = min(self._lanes_in, word_count(longest_message + 1))
        self._request = request_layout(len(functions), longest_digest, endless, pausing)
        super().__init__(self._request, BEAT, BEAT)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        inlet = _Inlet(self.functions, self._request, self._lanes_in)
        state = KeccakState(lanes_in=self._lanes_out, lanes_out=self._lanes_out)
        outlet = _Outlet(self._lanes_out, self._whole_words)
        m.submodules.inlet, m.submodules.state, m.submodules.outlet = inlet, state, outlet
        forward(m, self.request, inlet.request)
        forward(m, self.i, inlet.i)
        forward(m, outlet.o, self.o)
        m.d.comb += [
            inlet.taken.eq(state.absorb),
            *(a.eq(b) for a, b in zip(state.block, inlet.block, strict=True)),
            *(a.eq(b) for a, b in zip(outlet.block, state.lanes, strict=True)),
        ]
        self._schedule(m, inlet, state, outlet)
        return m

    def _schedule(self, m: Module, inlet: "_Inlet", state: KeccakState, outlet: "_Outlet") -> None:
        """Decide each cycle's work a cycle early: the controls drive 1600 flip-flops each."""
        job = Signal(self._request)
        rate = choose(job.function, [Const(function.rate) for function in self.functions])
        absorbing, squeezing_more = Signal(), Signal()
        (rounds,) = {function.rounds for function in self.functions}
        next_round = Signal(range(rounds))
        constants = [Const(constant, 7) for constant in ROUND_CONSTANTS[-rounds:]]
        m.d.sync += [
            squeezing_more.eq(job.length > rate),
            state.constant.eq(choose(next_round, constants)),
            *(pulse.eq(0) for pulse in (state.step, state.absorb, state.clear)),
            *(pulse.eq(0) for pulse in (outlet.copy, outlet.begun)),
        ]

        def step() -> None:
            m.d.sync += [state.step.eq(1), next_round.eq(next_round + 1)]

        def absorb() -> None:
            m.d.sync += [state.step.eq(1), state.absorb.eq(1), absorbing.eq(~inlet.closes)]
            m.d.sync += next_round.eq(0)
            m.next = "ROUNDS"
            if self._pausing:
                # The state leaves before its permutation, so it can come back as a first block.
                with m.If(inlet.closes & inlet.job.suspends):
                    m.next = "SQUEEZE"

        more = squeezing_more & ~job.suspends if self._pausing else squeezing_more
        with m.FSM(name="phase"):
            with m.State("EMPTY"):
                m.d.sync += [state.constant.eq(0), job.eq(inlet.job)]
                with m.If(inlet.full):
                    absorb()
            with m.State("ROUNDS"):
                step()
                with m.If(next_round == rounds - 2):
                    m.next = "LAST_ROUND"
            with m.State("LAST_ROUND"):
                with m.If(~absorbing):
                    m.d.sync += [state.step.eq(1), next_round.eq(0)]
                    m.next = "SQUEEZE"
                with m.Elif(inlet.full):
                    absorb()
            with m.State("SQUEEZE"), m.If(outlet.empty):
                m.d.sync += [
                    outlet.copy.eq(1),
                    outlet.begun.eq(1),
                    outlet.size.eq(Mux(more, rate, job.length)),
                    outlet.closes.eq(~more),
                    job.length.eq(job.length - rate),
                ]
                if "endless" in self._request.members:
                    with m.If(job.endless):
                        m.d.sync += job.length.eq(job.length)
                with m.If(more):
                    step()
                    m.next = "ROUNDS"
                with m.Else():
                    m.d.sync += state.clear.eq(1)
                    m.next = "EMPTY"


class _Inlet(Consumer[data.View]):
    """Pads a message and gathers it into blocks. ``taken`` empties the buffer."""

    request: Stream[data.View]
    job: data.View
    block: list[Signal]
    full: Signal
    closes: Signal
    taken: Signal

    def __init__(
        self, functions: Sequence[SpongeFunction], request: data.StructLayout, lanes: int
    ) -> None:
        self._functions, self._lanes = functions, lanes
        self._pausing = "suspends" in request.members
        super().__init__(
            BEAT,
            request=stream_in(request),
            job=Out(request),
            block=Out(64).array(max(lanes, *(function.lanes for function in functions))),
            full=Out(1),
            closes=Out(1),
            taken=In(1),
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        word = self._pad(m)
        m.d.comb += word.ready.eq(~self.full)

        # One enable for each lane and a reset for all: the buffer takes no logic.
        lanes = [Signal(64, name=f"lane{n}", reset_less=True) for n in range(self._lanes)]
        cursor = Signal(self._lanes, init=1)
        block_ends = [Cat(cursor[f.lanes - 1 : f.lanes]).any() for f in self._functions]
        filled, padded = choose(self.job.function, block_ends), self.closes
        if self._pausing:
            filled, padded = Mux(self.job.resumes, cursor[-1], filled), padded & ~self.job.suspends
            with m.If(self.taken):
                m.d.sync += self.job.resumes.eq(0)
        with m.If(fires(word)):
            m.d.sync += [
                cursor.eq(cursor << 1),
                self.full.eq(word.payload.last | filled),
                self.closes.eq(word.payload.last),
            ]
            for lane, chosen in zip(lanes, cursor, strict=True):
                with m.If(chosen):
                    m.d.sync += lane.eq(word.payload.data)
        with m.If(self.taken):
            m.d.sync += [cursor.eq(1), self.full.eq(0), self.closes.eq(0)]
            m.d.sync += [lane.eq(0) for lane in lanes]

        block: list[Value] = [*lanes, *[Const(0, 64)] * (len(self.block) - len(lanes))]
        for index, function in enumerate(self._functions):
            block[function.lanes - 1] ^= (padded & (self.job.function == index)) << 63
        m.d.comb += [port.eq(lane) for port, lane in zip(self.block, block, strict=True)]
        return m

    def _pad(self, m: Module) -> Stream[data.View]:
        """The message with its suffix byte, which needs a new word if the last one is full."""
        padded, word = new_stream(WORD, "padded"), new_stream(WORD, "word")
        register(m, padded, word)
        beat = self.i.payload
        keep = Signal(WORD_BYTES)
        suffix = choose(self.job.function, [Const(f.suffix, 8) for f in self._functions])
        m.d.comb += [
            padded.payload.last.eq(~keep[-1]),
            padded.payload.data.eq(with_marker(beat.data, keep, suffix)),
        ]
        if self._pausing:
            with m.If(self.job.suspends):
                m.d.comb += padded.payload.last.eq(beat.last)
        with m.FSM(name="phase"):
            with m.State("IDLE"):
                m.d.comb += self.request.ready.eq(1)
                with m.If(self.request.valid):
                    m.d.sync += self.job.eq(self.request.payload)
                    m.next = "MESSAGE"
            with m.State("MESSAGE"):
                m.d.comb += [
                    keep.eq(Mux(beat.last, beat.keep, FULL_KEEP)),
                    padded.valid.eq(self.i.valid),
                    self.i.ready.eq(padded.ready),
                ]
                with m.If(fires(self.i) & beat.last):
                    m.next = "PADDED"
                    with m.If(keep[-1]):
                        m.next = "SUFFIX"
                    if self._pausing:
                        with m.If(self.job.suspends):
                            m.next = "PADDED"
            with m.State("SUFFIX"):
                m.d.comb += padded.valid.eq(1)
                with m.If(padded.ready):
                    m.next = "PADDED"
            with m.State("PADDED"), m.If(self.taken & self.closes):
                m.next = "IDLE"
        return word


class _Outlet(Producer[data.View]):
    """Holds the rate as it was at ``copy``. Once ``begun``, it gives ``size`` bytes of it."""

    block: list[Signal]
    copy: Signal
    begun: Signal
    size: Signal
    closes: Signal
    empty: Signal

    def __init__(self, lanes: int, whole_words: bool) -> None:
        self._whole_words = whole_words
        super().__init__(
            BEAT,
            block=In(64).array(lanes),
            copy=In(1, init=1),
            begun=In(1),
            size=In(range(lanes * WORD_BYTES + 1)),
            closes=In(1),
            empty=Out(1),
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        lanes = [Signal(64, name=f"lane{n}", reset_less=True) for n in range(len(self.block))]
        index, words_after = Signal(range(len(lanes))), Signal(range(len(lanes)))
        word = new_stream(data.StructLayout({"keep": WORD_BYTES, "last": 1}), "word")
        picked = buffered(m, "buffer", self.o)
        lane = choose_registered(m, "group", index, lanes, picked.ready)
        framing = Signal.like(word.payload)
        m.d.comb += [
            word.ready.eq(picked.ready),
            picked.payload.eq(Cat(lane & byte_mask(framing.keep), framing)),
        ]
        with m.If(picked.ready):
            m.d.sync += [picked.valid.eq(word.valid), framing.eq(word.payload)]

        ends = words_after == 0
        short = Signal(WORD_BYTES)  # the bytes that the block's last word lacks
        keep = ~(short & ends.replicate(WORD_BYTES))
        m.d.comb += [
            self.empty.eq(~word.valid),
            word.payload.keep.eq(keep),
            word.payload.last.eq(ends & self.closes),
        ]
        with m.If(self.copy):
            m.d.sync += [lane.eq(port) for lane, port in zip(lanes, self.block, strict=True)]
        with m.If(self.begun):
            m.d.sync += [word.valid.eq(1), index.eq(0), words_after.eq(self.size[3:] - 1)]
            if not self._whole_words:
                tail = self.size[:3]
                m.d.sync += short.eq(0)
                with m.If(tail.any() | ~self.size.any()):
                    m.d.sync += [words_after.eq(self.size[3:]), short.eq(FULL_KEEP << tail)]
        with m.Elif(fires(word)):
            m.d.sync += [index.eq(index + 1), words_after.eq(words_after - 1), word.valid.eq(~ends)]
        return m
