"""ML-KEM's units, wired to the mover and the sequencers. What no program uses is left out."""

from collections.abc import Sequence

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.utils import ceil_log2

from ...arith.compare import Comparator, Selector
from ...poly.codec import RangeCheck
from ...poly.engine import PolynomialEngine
from ...poly.program import DECODER, ENCODER, NOISE
from ...poly.ring import Beats
from ...stream.mover import Mover
from ...stream.protocol import Operation, Status
from ...stream.ram import share_wipe
from ...stream.sequencer import Step, add_thread, commands_to, encoded
from ...stream.shell import Engine
from ...stream.slots import MOVER, whole_words
from ...stream.stages import Stream, forward
from ...stream.verdict import Verdict
from .hashing import Hasher
from .matrix import MatrixExpander
from .parameters import SEED_BYTES, Parameters
from .programs import (
    COMPARE,
    HASH,
    HASH_CHECK,
    HOST,
    MATRIX,
    RANGE_CHECK,
    SELECT,
    UNIFORM,
    VERDICT,
    MlKemProgram,
)

__all__: list[str] = []


def _steps(parameters: Parameters, operation: Operation, butterflies: int) -> list[Step]:
    program = MlKemProgram(parameters, slow_ntt=butterflies <= 4)
    getattr(program, operation.name)()
    return program.steps()


def queue_depths(p: Parameters) -> dict[str, int]:
    """With room for all that they get at one time, the queues never hold up the mover for good."""
    backlog = {
        NOISE: p.k * p.packed(2 * p.eta1) + (p.k + 1) * p.packed(2 * p.eta2),
        DECODER: p.vector_bytes + p.packed(p.dv) + SEED_BYTES,
    }
    return {name: 1 << ceil_log2(whole_words(size)) for name, size in backlog.items()}


class MlKemEngine(Engine):
    def __init__(
        self,
        parameters: Parameters,
        operations: Sequence[Operation],
        *,
        lanes: int,
        butterflies: int,
        memories: str,
    ) -> None:
        p, ring = parameters, parameters.ring
        self._modulus = ring.modulus
        programs = [_steps(parameters, operation, butterflies) for operation in operations]
        self._mover = Mover(commands_to(MOVER, programs), style=memories)
        self._hasher = Hasher(commands_to(HASH, programs))
        beats = Beats(ring.n, ring.modulus, lanes)
        self._matrix = MatrixExpander(beats, p.k, queue=2 * beats.count, style=memories)
        self._polynomials = PolynomialEngine(
            ring,
            programs,
            lanes=lanes,
            butterflies=butterflies,
            memories=memories,
            queues=queue_depths(p),
            units={UNIFORM: self._matrix},
        )
        self._programs = [
            encoded(MOVER, self._mover.encode, encoded(HASH, self._hasher.encode, steps))
            for steps in programs
        ]
        super().__init__(operations, deepest_ram=max(self._mover.depth, self._polynomials.depth))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.mover = mover = self._mover
        m.submodules.hash = hasher = self._hasher
        m.submodules.polynomials = polynomials = self._polynomials
        m.submodules.verdict = verdict = Verdict()
        matrix, operation = self._matrix, self.link.operation
        threads = {
            "mover_sequencer": {MOVER: mover.control, VERDICT: verdict.control},
            "hash_sequencer": {HASH: hasher.control, MATRIX: matrix.control},
        }
        for name, units in threads.items():
            add_thread(m, name, operation, units, self._programs)
        m.d.comb += polynomials.program.eq(operation)
        share_wipe(m, self.wipe, mover, polynomials)
        wiring.connect(m, matrix.sponge, hasher.loan)
        forward(m, verdict.o, self.link.verdict)

        sources = {HOST: self.link.operands, HASH: hasher.o, ENCODER: polynomials.from_encoder}
        sinks = {
            HOST: self.link.results,
            HASH: hasher.i,
            MATRIX: matrix.seed,
            NOISE: polynomials.to_noise,
            DECODER: polynomials.to_decoder,
        }
        bad_key = 0
        if RANGE_CHECK in mover.sinks:
            m.submodules.range_check = range_check = RangeCheck(self._modulus)
            sinks[RANGE_CHECK], bad_key = range_check.i, range_check.failed
        if COMPARE in mover.sinks:
            bad_key |= self._add_comparisons(m, sources, sinks)
        m.d.comb += verdict.status.eq(Mux(bad_key, Status.BAD_KEY, Status.DONE))
        mover.attach(m, sources, sinks)
        return m

    def _add_comparisons(
        self, m: Module, sources: dict[str, Stream], sinks: dict[str, Stream]
    ) -> Signal:
        """The units that only decapsulation needs. Gives whether the key's hash was wrong."""
        m.submodules.hash_check = hash_check = Comparator()
        m.submodules.compare = compare = Comparator()
        m.submodules.select = select = Selector(whole_words(SEED_BYTES))
        m.d.comb += select.second.eq(compare.differs)
        sources |= {
            HASH: hash_check.tap(m, sources[HASH], "digest"),
            ENCODER: compare.tap(m, sources[ENCODER], "packed"),
            SELECT: select.o,
        }
        sinks |= {HASH_CHECK: hash_check.a, COMPARE: compare.a, SELECT: select.i}
        return hash_check.differs
