"""ML-KEM's masked decapsulation: a polynomial engine for each share, and what joins them."""

from collections.abc import Sequence
from functools import partial

from amaranth import Const, Module, Mux
from amaranth.lib import wiring

from ...arith.compare import Comparator
from ...masking.builder import Masked
from ...masking.engine import MaskedEngine
from ...masking.half import Half
from ...masking.lattice import binomial, expand_bit
from ...masking.polynomials import FieldSink, FieldSource, compressor
from ...masking.shared import SHARES
from ...masking.sharing import Sharing
from ...masking.streams import split
from ...poly.engine import PolynomialEngine
from ...poly.program import DECODER, ENCODER, NOISE
from ...poly.ring import Beats
from ...stream.mover import Mover
from ...stream.packet import WORD_BITS
from ...stream.protocol import Operation, Status
from ...stream.ram import Fifo, share_wipe
from ...stream.sequencer import add_thread, commands_to, encoded
from ...stream.slots import MOVER, whole_words
from ...stream.stages import SkidBuffer, Stream, forward, stream_in, stream_out
from ...stream.verdict import Verdict
from .datapath import queue_depths
from .hashing import Hasher
from .masked_programs import MESSAGE, PublicProgram, ShareProgram, routes
from .matrix import MatrixExpander
from .parameters import SEED_BYTES, Parameters
from .programs import HASH, HASH_CHECK, HOST, MATRIX, UNIFORM, VERDICT

__all__: list[str] = []


class _Half(Half):
    matrix: Stream

    def __init__(
        self, p: Parameters, beats: Beats, share: int, *, butterflies: int, memories: str
    ) -> None:
        program = ShareProgram(p, share)
        program.decaps()
        noise, message = FieldSource(beats, {2 * p.eta1, 2 * p.eta2}), FieldSource(beats, {1})
        encoder = FieldSink(beats, {1, p.du, p.dv})
        self._message, self._matrix = message, SkidBuffer(beats.layout)
        self._polynomials = PolynomialEngine(
            p.ring,
            [program.steps()],
            lanes=beats.lanes,
            butterflies=butterflies,
            memories=memories,
            queues=queue_depths(p),
            units={UNIFORM: self._matrix, NOISE: noise, MESSAGE: message, ENCODER: encoder},
        )
        self._detours = {
            NOISE: (noise.fields, noise.returned),
            MESSAGE: (message.fields, message.returned),
            ENCODER: (encoder.coefficients, encoder.returned),
        }
        ports = {"matrix": stream_in(beats.layout)}
        for name, (out, back) in self._detours.items():
            ports[f"{name}_out"] = stream_out(out.payload.shape())
            ports[f"{name}_in"] = stream_in(back.payload.shape())
        key_words = whole_words(SEED_BYTES)
        super().__init__(program.steps(), key_words=key_words, memories=memories, **ports)
        self.depth = max(self.depth, self._polynomials.depth)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.polynomials = polynomials = self._polynomials
        m.submodules.message_queue = queue = Fifo(width=WORD_BITS, depth=whole_words(SEED_BYTES))
        share_wipe(m, self.wipe, polynomials, queue)
        forward(m, queue.o, self._message.i)
        forward(m, self.matrix, self._matrix.i)
        for name, (out, back) in self._detours.items():
            forward(m, out, getattr(self, f"{name}_out"))
            forward(m, getattr(self, f"{name}_in"), back)

        sources = {HASH: self.digest, ENCODER: polynomials.from_encoder}
        sinks = {NOISE: polynomials.to_noise, DECODER: polynomials.to_decoder, MESSAGE: queue.i}
        self._add_mover(m, {}, sources, sinks, compared=ENCODER)
        return m


class MaskedMlKemEngine(MaskedEngine):
    def __init__(
        self,
        parameters: Parameters,
        operations: Sequence[Operation],
        *,
        lanes: int,
        butterflies: int,
        memories: str,
    ) -> None:
        p = self._p = parameters
        beats = self._beats = Beats(p.ring.n, p.ring.modulus, lanes)
        self._memories = memories
        self._matrix = MatrixExpander(beats, p.k, queue=2 * beats.count, style=memories)
        halves = [
            _Half(p, beats, share, butterflies=butterflies, memories=memories)
            for share in range(SHARES)
        ]
        super().__init__(operations[0], halves, routes(p), deepest_ram=self._matrix.depth)

    def _add_scheme(self, m: Module, public: Stream) -> None:
        p, q, lanes = self._p, self._beats.modulus.q, self._beats.lanes
        field, bit = Sharing.boolean(2 * max(p.eta1, p.eta2)), Sharing.boolean(1)
        for name, half_of, unit in (
            ("sample", NOISE, Masked(partial(binomial, q=q), {"field": field}, lanes=lanes)),
            ("decompress", MESSAGE, Masked(partial(expand_bit, q=q), {"bit": bit}, lanes=lanes)),
            ("compress", ENCODER, compressor(self._beats, p.du)),
        ):
            self._bridge(m, name, unit, f"{half_of}_out", f"{half_of}_in")
        m.submodules.public = self._public_part(public)
        split(m, self._matrix.o, self._ports("matrix"))
        m.d.comb += [port.payload.eq(self._matrix.o.payload) for port in self._ports("matrix")]

    def _public_part(self, operands: Stream) -> Module:
        m, program = Module(), PublicProgram(self._p)
        program.decaps()
        steps = program.steps()
        style = "lut" if self._memories == "lut" else "any"
        m.submodules.mover = mover = Mover(commands_to(MOVER, [steps]), style=style)
        m.submodules.hash = hasher = Hasher(commands_to(HASH, [steps]))
        m.submodules.matrix = matrix = self._matrix
        m.submodules.hash_check = check = Comparator()
        m.submodules.verdict = verdict = Verdict()
        steps = encoded(MOVER, mover.encode, encoded(HASH, hasher.encode, steps))
        threads = {
            "mover_sequencer": {MOVER: mover.control, VERDICT: verdict.control},
            "hash_sequencer": {HASH: hasher.control, MATRIX: matrix.control},
        }
        for name, units in threads.items():
            add_thread(m, name, Const(0), units, [steps])
        share_wipe(m, self.wipe, mover, matrix)
        wiring.connect(m, matrix.sponge, hasher.loan)
        forward(m, hasher.o, check.b)
        forward(m, verdict.o, self.link.verdict)
        m.d.comb += verdict.status.eq(Mux(check.differs, Status.BAD_KEY, Status.DONE))
        mover.attach(
            m, {HOST: operands}, {HASH: hasher.i, MATRIX: matrix.seed, HASH_CHECK: check.a}
        )
        return m
