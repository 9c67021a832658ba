"""Skinny-128-384. Cell n of a block, row by row, is its byte n."""

from collections.abc import Sequence

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data

from ..errors import require_choice
from ..stream.packet import split
from ..tables import lookup
from .iterated import Iterated, Sizes, lfsr_constants

#: Skinny-128-384+ is the same cipher with fewer.
ROUNDS, PLUS_ROUNDS = 56, 40
ROUND_COUNTS = (PLUS_ROUNDS, ROUNDS)
#: The S-box with no bit moved: in turn, the first of each gets the NOR of the other two added.
GATES = ((4, 7, 6), (0, 3, 2), (6, 2, 1), (5, 4, 0), (1, 0, 3), (7, 6, 5), (3, 5, 4), (2, 1, 7))
#: Which of those is each bit of its result.
SBOX_ORDER = (2, 7, 6, 1, 3, 0, 4, 5)
#: MixColumns adds the second row of each to the first, in turn. Then every row moves down.
ROW_SUMS = ((1, 2), (2, 0), (3, 2))
#: The cell that each cell of a tweakey takes from.
TWEAKEY_ORDER = (9, 15, 8, 13, 10, 14, 12, 11, 0, 1, 2, 3, 4, 5, 6, 7)
#: For TK2 and TK3, the bits of a cell that add up to each new bit. Each undoes the other.
LFSRS = {2: ((7, 5), *((n,) for n in range(7))), 3: (*((n,) for n in range(1, 8)), (0, 6))}
#: What each round adds to the cells.
CONSTANTS = [c & 15 | c >> 4 << 32 | 2 << 64 for c in lfsr_constants(ROUNDS)]


def sizes(*, inverse: bool) -> Sizes:
    return Sizes(block=128, key=384, setting=int(inverse))


def substituted(cells: Value, *, inverse: bool = False) -> Value:
    results = []
    for cell in split(cells, 8):
        x: list[Value] = [cell[SBOX_ORDER.index(n) if inverse else n] for n in range(8)]
        for target, a, b in GATES[:: -1 if inverse else 1]:
            x[target] ^= ~(x[a] | x[b])
        results += x if inverse else [x[n] for n in SBOX_ORDER]
    return Cat(results)


def _stepped(cells: Sequence[Value], part: int) -> list[Value]:
    """The top two rows go through the LFSR of TK``part``, if it has one."""
    if part not in LFSRS:
        return list(cells)
    top = [Cat(Cat(cell[n] for n in taps).xor() for taps in LFSRS[part]) for cell in cells[:8]]
    return [*top, *cells[8:]]


def _next_tweakey(key: Value) -> Value:
    parts = enumerate((split(part, 8) for part in split(key, 128)), start=1)
    return Cat(_stepped([cells[n] for n in TWEAKEY_ORDER], part) for part, cells in parts)


def _earlier_tweakey(key: Value) -> Value:
    parts = zip(split(key, 128), (1, 3, 2), strict=True)
    undone = [_stepped(split(part, 8), inverse) for part, inverse in parts]
    return Cat(cells[TWEAKEY_ORDER.index(n)] for cells in undone for n in range(16))


def _named(m: Module, name: str, value: Value) -> Signal:
    m.d.comb += (signal := Signal(len(value), name=name)).eq(value)
    return signal


class Skinny(Iterated):
    """The key is TK1, TK2 and TK3.

    With ``inverse``, a request's ``setting`` of 1 decrypts. That takes twice as long, since the
    tweakey must first reach its last round.
    """

    def __init__(self, rounds: int = ROUNDS, *, inverse: bool = False) -> None:
        require_choice("rounds", rounds, ROUND_COUNTS)
        self._rounds, self._inverse = rounds, inverse
        super().__init__(sizes(inverse=inverse), rounds << inverse)

    def _is_last(self, held: data.View, number: Value) -> Value:
        last = super()._is_last(held, number)
        return Mux(held.setting, last, number == self._rounds - 1) if self._inverse else last

    def _added(self, m: Module, name: str, key: Value, number: Value) -> Signal:
        def constant(step: int) -> int:
            return CONSTANTS[min(step, ~step + 2 * self._rounds) % self._rounds]

        first, second, third = (part[:64] for part in split(key, 128))
        return _named(m, name, first ^ second ^ third ^ lookup(number, constant) ^ Const(0, 128))

    def _step(self, m: Module, held: data.View, number: Value) -> dict[str, Value]:
        keyed = substituted(held.block) ^ self._added(m, "added", held.key, number)
        rows = [r.rotate_left(8 * n) for n, r in enumerate(split(_named(m, "keyed", keyed), 32))]
        for target, source in ROW_SUMS:
            rows[target] ^= rows[source]
        block, key = Cat(rows[3], rows[:3]), _next_tweakey(held.key)
        if not self._inverse:
            return {"block": block, "key": key}

        earlier = _named(m, "earlier", _earlier_tweakey(held.key))
        rows = split(held.block.rotate_right(32), 32)
        for target, source in reversed(ROW_SUMS):
            rows[target] ^= rows[source]
        unmixed = Cat(row.rotate_right(8 * n) for n, row in enumerate(rows))
        unkeyed = _named(m, "unkeyed", unmixed ^ self._added(m, "taken", earlier, number))
        returning = _named(m, "returning", number >= self._rounds)
        undone = Mux(returning, substituted(unkeyed, inverse=True), held.block)
        return {"block": Mux(held.setting, undone, block), "key": Mux(returning, earlier, key)}
