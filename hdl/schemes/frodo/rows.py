"""Matrix A, made as it is used: one generator for each row that the lanes take at once."""

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ...arith.lanes import QUAD, LaneGrid
from ...stream.gearbox import Gearbox
from ...stream.packet import FULL_KEEP, WORD_BITS, split
from ...stream.ram import Fifo, share_wipe
from ...stream.stages import (
    Stream,
    buffered,
    choose,
    fires,
    forward,
    register,
    stream_in,
    stream_out,
)
from ...stream.unit import WIPE, Unit, control
from ...symmetric.aes import ROUNDS, STAGE_COUNTS, Aes
from ...symmetric.hasher import LOAN, Hasher, Lending, Loan
from ...symmetric.sponge import SHAKE128
from ...symmetric.trivium import Trivium
from .parameters import SEED_A_BYTES, Parameters


def lending(n: int) -> Lending:
    return Lending(SHAKE128, message=2 + SEED_A_BYTES, digest=2 * n)


class _Generator(Unit):
    """From ``start`` on, gives rows ``first``, ``first + grid.rows``, ... as words, and no more."""

    seed: Signal
    start: Signal
    o: Stream[Signal]

    def __init__(self, n: int, grid: LaneGrid, first: int, **members: wiring.Member) -> None:
        self._n, self._grid = n, grid
        self._turn = Signal(range(n // grid.rows), name="turn")
        self._more_rows = self._turn != n // grid.rows - 1
        low_bits = grid.rows.bit_length() - 1
        #: The row's number, as two little-endian bytes.
        self._row = Cat(Const(first, low_bits), self._turn, Const(0, 16))[:16]
        ports = {"wipe": In(WIPE), "seed": In(8 * SEED_A_BYTES), "start": In(1)}
        super().__init__({**ports, "o": stream_out(WORD_BITS), **members})


class _ShakeRows(_Generator):
    sponge: Loan

    def __init__(self, n: int, grid: LaneGrid, first: int) -> None:
        super().__init__(n, grid, first, sponge=Out(LOAN))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        request, message = self.sponge.request, self.sponge.message
        forward(m, self.sponge.digest, self.o)
        text = Cat(self._row, self.seed)
        word = Signal(range(3))
        m.d.comb += [
            message.payload.data.eq(choose(word, split(text, WORD_BITS))),
            message.payload.last.eq(word[1]),
            message.payload.keep.eq(Mux(word[1], 0b11, FULL_KEEP)),
        ]
        with m.If(self.start):
            m.d.sync += request.valid.eq(1)
        with m.If(fires(request)):
            m.d.sync += [request.valid.eq(0), message.valid.eq(1)]
        with m.If(fires(message)):
            m.d.sync += word.eq(Cat(~word.any(), word[0]))
            with m.If(message.payload.last):
                m.d.sync += [
                    message.valid.eq(0),
                    request.valid.eq(self._more_rows),
                    self._turn.eq(self._turn + 1),
                ]
        return m


class _AesRows(_Generator):
    def elaborate(self, platform: object) -> Module:
        m = Module()
        cycles_per_block = 2 * self._grid.cycles_per_quad
        stages = min(
            count for count in STAGE_COUNTS[128] if count * cycles_per_block >= ROUNDS[128]
        )
        m.submodules.aes = aes = Aes(stages)
        m.submodules.gearbox = gearbox = Gearbox(128, WORD_BITS)
        forward(m, aes.o, gearbox.i)
        forward(m, gearbox.o, buffered(m, "buffer", self.o))

        block = Signal(range(self._n // 8))
        m.d.comb += [
            aes.key.valid.eq(self.start),
            aes.key.payload.eq(self.seed),
            aes.i.payload.eq(Cat(self._row, Const(0, 3), block)),
        ]
        with m.If(self.start):
            m.d.sync += aes.i.valid.eq(1)
        with m.If(fires(aes.i)):
            m.d.sync += block.eq(block + 1)
            with m.If(block == self._n // 8 - 1):
                m.d.sync += [
                    block.eq(0),
                    self._turn.eq(self._turn + 1),
                    aes.i.valid.eq(self._more_rows),
                ]
        return m


class _TriviumRows(_Generator):
    """The non-standard generator: the key is seedA[:10], and the IV is seedA[10:] and the row."""

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.trivium = trivium = Trivium(WORD_BITS)
        if self._grid.cycles_per_quad == 1:
            words = buffered(m, "buffer", self.o)
        else:
            # Slower lanes let a queue fill, which then covers the next row's warm-up.
            m.submodules.queue = queue = Fifo(width=WORD_BITS, depth=16)
            share_wipe(m, self.wipe, queue)
            words = queue.i
            register(m, queue.o, self.o)

        quad, in_row = Signal(range(self._n // QUAD)), Signal()
        m.d.comb += [
            trivium.seed.payload.eq(Cat(self.seed, self._row)),
            trivium.o.ready.eq(words.ready),
            words.valid.eq(trivium.o.valid & in_row),
            words.payload.eq(trivium.o.payload),
        ]
        m.d.sync += trivium.seed.valid.eq(self.start)
        with m.If(trivium.seed.valid):
            m.d.sync += [quad.eq(0), in_row.eq(1)]
        with m.Elif(fires(words)):
            m.d.sync += quad.eq(quad + 1)
            with m.If(quad == self._n // QUAD - 1):
                m.d.sync += [
                    in_row.eq(0),
                    trivium.seed.valid.eq(self._more_rows),
                    self._turn.eq(self._turn + 1),
                ]
        return m


_GENERATORS = {"shake": _ShakeRows, "aes": _AesRows, "trivium": _TriviumRows}


class MatrixRows(Unit):
    """Gives A once after each reset, on ``tiles``, from the two words given to ``seed``.

    It counts as busy for as long as ``in_use`` says that the lanes are at work on it. If it
    ``borrows``, the first SHAKE generator uses ``sponge``.
    """

    seed: Stream[Signal]
    in_use: Signal
    sponge: Loan
    tiles: list[Stream[data.View]]

    COMMAND = data.StructLayout({})

    def __init__(self, parameters: Parameters, grid: LaneGrid, *, borrows: bool = True) -> None:
        self._parameters, self._grid, self._borrows = parameters, grid, borrows
        super().__init__(
            {
                "control": In(control(self.COMMAND)),
                "wipe": In(WIPE),
                "seed": stream_in(WORD_BITS),
                "in_use": In(1),
                "sponge": Out(LOAN),
                "tiles": stream_out(grid.quad).array(grid.rows),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        seed = Signal(8 * SEED_A_BYTES)
        m.d.comb += self.seed.ready.eq(1)
        with m.If(self.seed.valid):
            m.d.sync += seed.eq(Cat(seed[WORD_BITS:], self.seed.payload))
        m.d.sync += self.control.busy.eq(self.control.start | (self.control.busy & self.in_use))
        m.d.comb += self.control.stalled.eq(self.tiles[0].valid & ~self.tiles[0].ready)

        n = self._parameters.level.n
        for first, tile in enumerate(self.tiles):
            rows = _GENERATORS[self._parameters.generator](n, self._grid, first)
            m.submodules[f"generator{first}"] = rows
            share_wipe(m, self.wipe, rows)
            m.d.comb += [rows.seed.eq(seed), rows.start.eq(self.control.start)]
            entries = (entry[: self._grid.entry_bits] for entry in split(rows.o.payload, 16))
            forward(m, rows.o, tile, Cat(entries))
            if isinstance(rows, _ShakeRows):
                self._find_sponge(m, rows, first)
        return m

    def _find_sponge(self, m: Module, rows: _ShakeRows, first: int) -> None:
        if first == 0 and self._borrows:
            wiring.connect(m, rows.sponge, wiring.flipped(self.sponge))
        else:
            m.submodules[f"hash{first}"] = hasher = Hasher([], [lending(self._parameters.level.n)])
            wiring.connect(m, rows.sponge, hasher.loan)
