"""FrodoKEM's units."""

from functools import partial

from ...arith.compare import Comparison, Selector
from ...arith.lanes import LaneGrid
from ...arith.matrix import MatrixUnit
from ...arith.walk import MatrixOp
from ...machine.table import Need, Row, Table
from ...masking.arithmetic import to_arithmetic, to_boolean
from ...masking.builder import Masked
from ...masking.lattice import table_sample
from ...masking.sharing import Sharing
from ...program.names import COMPARE, HASH, MATRIX, MOVER, SELECT
from ...stream.function import Stage
from ...stream.packet import WORD_BITS, word_count
from ...symmetric.hasher import Hasher
from .codec import Codec, SecretCheck, widened
from .masked_codec import ShareCodec
from .noise import SAMPLE_BITS, NoiseSampler, ShareSampler
from .parameters import Parameters
from .program import CODEC, KEY_CHECK, PRODUCTS, ROWS, SAMPLER
from .rows import MatrixRows, lending


def table(p: Parameters, grid: LaneGrid, quads: int, *, masked: bool, memories: str) -> Table:
    """The accumulator has so many ``quads`` in a row."""
    level, lends = p.level, p.generator == "shake" and not masked

    def matrix(need: Need) -> MatrixUnit:
        ops = {command["op"] for command in need.commands}
        return MatrixUnit(grid, n=level.n, quads=quads, ops=ops, style=memories)

    def codec(need: Need) -> Codec:
        steps = [step.commands for step in need.steps if CODEC in step.commands]
        forms = [(each[MATRIX]["op"] == MatrixOp.READ, each[CODEC]["form"]) for each in steps]
        inward, outward = ({form for reads, form in forms if reads == way} for way in (False, True))
        return Codec(level, inward=inward, outward=outward)

    tiles, to_matrix = {"tiles": f"{MATRIX}.tiles"}, {"quads_out": MATRIX, "quads_in": MATRIX}
    loan = {"in_use": f"{MATRIX}.control.busy", "sponge": f"{HASH}.loan"} if lends else {}
    rows = {
        HASH: Row(
            lambda need: Hasher(need.commands, [lending(level.n)] * lends),
            after=[MOVER, ROWS],
        ),
        SAMPLER: Row(lambda _: NoiseSampler(level)),
        ROWS: Row(
            lambda _: MatrixRows(p, grid, borrows=lends), tiles | loan, [HASH, MOVER], public=True
        ),
        CODEC: Row(codec, to_matrix),
        MATRIX: Row(matrix, after=[MOVER]),
        PRODUCTS: Row(lambda _: Stage(grid.quad, WORD_BITS, widened), {"i": f"{MATRIX}.products"}),
        KEY_CHECK: Row(lambda _: SecretCheck(level)),
        COMPARE: Row(lambda need: Comparison(need.members)),
        SELECT: Row(
            lambda _: Selector(word_count(level.key_bytes)), {"second": f"{COMPARE}.differs"}
        ),
    }
    plain = Table(rows=rows, memories=memories)
    if not masked:
        return plain

    q, symbols = 1 << level.entry_bits, 1 << level.message_bits
    sample = partial(table_sample, table=level.table, q=q)
    detours = dict.fromkeys(("message_out", "message_in"), "encode")
    detours |= dict.fromkeys(("entries_out", "entries_in"), "convert")
    return plain.having(
        {
            SAMPLER: Row(lambda _: ShareSampler(), {"words": "sample", "samples": "sample"}),
            CODEC: Row(lambda need: ShareCodec(level, need.share or 0), to_matrix | detours),
        },
        sample=lambda _: Masked(sample, {"word": Sharing.boolean(SAMPLE_BITS)}),
        encode=lambda _: Masked(partial(to_arithmetic, q=symbols), {"x": Sharing(symbols)}),
        convert=lambda _: Masked(partial(to_boolean, q=q), {"x": Sharing.modulo(q)}),
    )
