"""The table of units that the schemes on the polynomial engine start from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from amaranth import Const, Value

from ...arith.compare import Comparison, Selector
from ...machine.table import Need, Row, Table
from ...masking.arithmetic import to_arithmetic
from ...masking.builder import Masked
from ...masking.lattice import binomial, expand_bit
from ...masking.polynomials import FieldSink, FieldSource, compressor, widen_halves
from ...masking.sharing import Sharing
from ...poly.binomial import BinomialSampler
from ...poly.codec import Decoder, Encoder
from ...poly.ntt import Ntt
from ...poly.pointwise import Pointwise
from ...poly.reversal import BitReversal
from ...poly.ring import Beats
from ...program.names import (
    COMPARE,
    DECODER,
    ENCODER,
    HASH,
    HASH_CHECK,
    MATRIX,
    NOISE,
    NTT,
    POINTWISE,
    REVERSAL,
    SELECT,
)
from ...stream.packet import word_count
from ...symmetric.hasher import Hasher, Lending, Primitives
from .matrix import MatrixExpander
from .parameters import SEED_BYTES, LatticeParameters, Sampling

#: What makes a polynomial of the message: the decoder, unless shares must be converted.
MESSAGE = "message"
#: The twiddles of a longer transform are worth a block RAM.
_LONGEST_IN_LOGIC = 256
#: The words of a block RAM at its widest.
_BLOCK_DEPTH = 512
#: An NTT that keeps up with so many takes a part of the chip for itself.
_SPRAWLING_LANES = 8


def _lending(grid: Sampling) -> Lending:
    return Lending(grid.xof, SEED_BYTES + grid.index_bytes, grid.first_try, endless=True)


@dataclass(frozen=True)
class LatticeUnits:
    """For some parameter ``sets`` on one ring, of which the last is the largest."""

    sets: Sequence[LatticeParameters]
    masked: bool
    lanes: int
    butterflies: int
    memories: str
    keccaks: int = 1
    folds: int = 1

    @property
    def expanders(self) -> list[str]:
        """The first borrows the hash, and each other has its own."""
        return [MATRIX, *(f"{MATRIX}{n}" for n in range(1, self.keccaks))]

    @property
    def beats(self) -> Beats:
        ring = self.sets[-1].ring
        return Beats(ring.n, ring.modulus, self.lanes)

    def table(self, *, block_rom: bool = False) -> Table:
        """As it stands, it suits a scheme that samples its matrix by rejection and compresses."""
        rows = self.hashing() | self.arithmetic(block_rom=block_rom) | self._conversions()
        for name in (NOISE, DECODER):
            backlog = max(p.backlog[name] for p in self.sets)
            rows[name] = replace(rows[name], queue=word_count(backlog))
        roles = {} if self.masked else {MESSAGE: DECODER}
        return Table(
            rows=rows,
            gadgets=self._gadgets(),
            roles=roles,
            memories=self.memories,
            beats=self.beats,
        )

    def _lendings(self) -> list[Lending]:
        grid = self.sets[-1].sampling
        return [_lending(grid)] if grid else []

    def _expander(self, grid: Sampling, turn: int) -> Row:
        ahead = min(2, grid.rows)
        # One that has its own hash starts at once, and a block RAM is deep for nothing.
        if self.memories == "bram" and grid.rows > 1:
            ahead = max(ahead, min(16 if turn else 4, _BLOCK_DEPTH // self.beats.count))
        return Row(
            lambda need: MatrixExpander(
                self.beats, grid, need.own, style=self.memories, ahead=ahead
            ),
            links={"sponge": f"{HASH}{turn or ''}.loan"},
            after=[] if turn else [HASH],
            thread=self.expanders[turn] if turn else HASH,
            holds=ahead,
            borrows=_lending(grid),
            public=True,
        )

    def hasher(self, primitives: Primitives | None = None) -> Row:
        def build(need: Need) -> Hasher:
            lends = any(MATRIX in step.commands for step in need.steps)
            return Hasher(need.commands, self._lendings() * lends, primitives, self.folds)

        return Row(build, after=[MATRIX], thread=HASH, public=True)

    def hashing(self) -> dict[str, Row]:
        rows = {
            HASH: self.hasher(),
            HASH_CHECK: Row(lambda need: Comparison(need.members), public=True),
            COMPARE: Row(lambda need: Comparison(need.members)),
            SELECT: Row(
                lambda _: Selector(word_count(SEED_BYTES)), {"second": f"{COMPARE}.differs"}
            ),
        }
        if grid := self.sets[-1].sampling:
            rows |= {name: self._expander(grid, n) for n, name in enumerate(self.expanders)}
            own = Row(lambda _: Hasher([], self._lendings(), folds=self.folds), public=True)
            rows |= {f"{HASH}{n}": own for n in range(1, self.keccaks)}
        return rows

    def pointwise(self, factor: int | None = None) -> Row:
        def build(need: Need) -> Pointwise:
            ring, slots = self.sets[-1].ring, max(need.values("slot")) + 1
            return Pointwise(
                ring, lanes=self.lanes, slots=slots, style=self.memories, factor=factor
            )

        return Row(build, retires=True)

    def arithmetic(
        self, *, block_rom: bool = False, ntt_ports: str | None = None
    ) -> dict[str, Row]:
        """``block_rom`` puts even a short transform's twiddles in block RAM."""
        ring, in_logic = self.sets[-1].ring, self.memories == "lut"
        others = [each for each in dict.fromkeys(p.ring for p in self.sets) if each != ring]
        ntt = partial(Ntt, ring, butterflies=self.butterflies, lanes=self.lanes, others=others)
        style = "lut" if in_logic else "any"
        block_rom = not in_logic and (block_rom or ring.n > _LONGEST_IN_LOGIC)
        return {
            DECODER: Row(lambda need: Decoder(self.beats, need.values("bits"))),
            REVERSAL: Row(lambda _: BitReversal(self.beats, self.memories), holds=2),
            NTT: Row(
                lambda _: ntt(style=style, port_style=ntt_ports, block_rom=block_rom),
                holds=3,
                far=self.lanes >= _SPRAWLING_LANES,
            ),
            POINTWISE: self.pointwise(),
        }

    def _conversions(self) -> dict[str, Row]:
        beats = self.beats
        if not self.masked:
            return {
                NOISE: Row(lambda need: BinomialSampler(beats, need.values("eta"))),
                ENCODER: Row(lambda need: Encoder(beats, need.values("bits"))),
            }

        def source(gadget: str, widen: Callable[[Value, int], Value], queue: int = 0) -> Row:
            links = {"fields": gadget, "returned": gadget}
            return Row(
                lambda need: FieldSource(beats, need.values("bits"), widen=widen),
                links,
                queue=queue,
            )

        def decompressed(field: Value, bits: int) -> Value:
            half = Const((beats.modulus.q + 1) // 2, bits)
            return field if len(field) == bits else field.replicate(bits) & half

        def sink(need: Need) -> FieldSink:
            return FieldSink(beats, need.values("bits"), keeps_shares=bool(need.values("additive")))

        links = {"coefficients": "compress", "returned": "compress"}
        return {
            NOISE: source("sample", widen_halves),
            MESSAGE: source("decompress", decompressed, word_count(self.sets[-1].packed(1))),
            ENCODER: Row(sink, links),
        }

    def _gadgets(self) -> dict[str, Callable[[Need], Masked]]:
        q, lanes = self.beats.modulus.q, self.lanes

        def sampler(need: Need) -> Masked:
            field = Sharing.boolean(max(need.values("bits")))
            return Masked(partial(binomial, q=q), {"field": field}, lanes=lanes)

        def converter(need: Need) -> Masked:
            """A key from a slot needs all of what a message needs a part."""
            if need.values("bits") == {1}:
                return Masked(partial(expand_bit, q=q), {"bit": Sharing.boolean(1)}, lanes=lanes)
            return Masked(partial(to_arithmetic, q=q), {"x": Sharing(q)}, lanes=lanes)

        return (
            {
                "sample": sampler,
                "decompress": converter,
                "compress": lambda need: compressor(self.beats, need.values("bits")),
            }
            if self.masked
            else {}
        )
