"""FrodoKEM's units."""

from functools import partial

from ...arith.compare import Comparison, Selector
from ...arith.lanes import QUAD, LaneGrid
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
from ...symmetric.keccak import FOLDS
from .codec import Codec, SecretCheck, widened
from .generators import lending
from .masked_codec import ShareCodec
from .noise import SAMPLE_BITS, LateErrors, NoiseSampler, ShareSampler
from .parameters import NBAR, Parameters
from .program import CODEC, ERRORS, KEY_CHECK, PRODUCTS, ROWS, SAMPLER
from .rows import MatrixRows

#: With fewer lanes than this, hashing is a small part of the time, unless it makes A.
_UNFOLDED_LANES = 32


def table(
    p: Parameters, grid: LaneGrid, *, masked: bool, late_errors: bool, memories: str
) -> Table:
    level, lends = p.level, p.generator == "shake" and not masked
    folds = 1 if lends else min(FOLDS[-1], max(1, _UNFOLDED_LANES // grid.lanes))
    # With two rates, Yosys otherwise takes a thousand LUTs more for most of these cores.
    merged = lends and level.hash != lending(level.n).function

    def matrix(need: Need) -> MatrixUnit:
        ops = {command["op"] for command in need.commands}
        return MatrixUnit(grid, n=level.n, quads=(level.n + NBAR) // QUAD, ops=ops, style=memories)

    def codec(need: Need) -> Codec:
        steps = [step.commands for step in need.steps if CODEC in step.commands]
        forms = [(each[MATRIX]["op"] == MatrixOp.READ, each[CODEC]["form"]) for each in steps]
        inward, outward = ({form for reads, form in forms if reads == way} for way in (False, True))
        return Codec(level, inward=inward, outward=outward)

    tiles, to_matrix = {"o": f"{MATRIX}.tiles"}, {"quads_out": MATRIX, "quads_in": MATRIX}
    loan = {"in_use": f"{MATRIX}.control.busy", "sponge": f"{HASH}.loan"} if lends else {}
    rows = {
        HASH: Row(
            lambda need: Hasher(
                need.commands, [lending(level.n)] * lends, folds=folds, merged=merged
            ),
            after=[MOVER, ROWS],
        ),
        SAMPLER: Row(lambda _: NoiseSampler(level)),
        ROWS: Row(
            lambda _: MatrixRows(p, grid, borrows=lends, style=memories),
            tiles | loan,
            [HASH, MOVER],
            public=True,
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
    if late_errors:
        rows[CODEC] = Row(codec, to_matrix | {"quads_in": ERRORS})
        rows[ERRORS] = Row(
            lambda _: LateErrors(grid, NBAR * (level.n + NBAR), memories),
            {"i": MATRIX, "samples": f"{SAMPLER}.aside"},
        )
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
