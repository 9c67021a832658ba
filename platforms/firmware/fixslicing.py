"""The masks and constants of fixslicing, derived from each cipher's definition.

A layout says where in its word each bit of a slice is kept. Plain bitslicing keeps one layout, and
moves the bits. Fixslicing lets the layout follow a permutation, which then costs nothing, and
does the rest of the linear layer in that round's layout. After a few rounds the forms repeat.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, islice, product

from ...hdl.symmetric import gift, skinny
from .bit_moves import (
    IDENTITY,
    Permutation,
    Step,
    adding,
    by_distance,
    function,
    inverse,
    permuting,
    then,
)
from .tables import Lines, defines, table

__all__: list[str] = []


def _placed(word: int, layout: Permutation) -> int:
    return sum((word >> n & 1) << place for n, place in enumerate(layout))


def aes_forms() -> Lines:
    """A slice has a byte for each row, and in it two bits for each column: one for each block."""

    def moved(rows: int, columns: int, skew: int = 0) -> Permutation:
        """Up and to the left. Each row goes ``skew`` columns further than the one above it."""
        return [
            (n // 8 - rows) % 4 * 8 + (n - 2 * (columns + skew * (n // 8))) % 8 for n in IDENTITY
        ]

    # When ShiftRows is `late` times behind, a column runs along a diagonal.
    for name, rows in (("aes_row_below", 1), ("aes_row_opposite", 2)):
        yield from function(name, (permuting(moved(rows, rows * late)) for late in range(2)))
    yield from function("aes_shift_rows_twice", [permuting(moved(0, 0, 2))])


#: This slice's permutation comes back to its start soonest, after so many rounds.
_GIFT_FIXED, _GIFT_PERIOD = 3, 5


def gift_forms(*, fixed: bool) -> Lines:
    # A slice is big-endian, so one that is simply loaded has its bytes reversed.
    following = inverse(gift.PERM_BITS[_GIFT_FIXED]) if fixed else IDENTITY
    layouts: list[Permutation] = [[n ^ 24 for n in IDENTITY]]
    while len(layouts) <= gift.ROUNDS:
        layouts.append(then(following, layouts[-1]))
    period = _GIFT_PERIOD if fixed else 1
    yield from defines(GIFT_PERIOD=period)
    moves = (
        then(inverse(layouts[form]), perm_bits, layouts[form + 1])
        for form in range(period)
        for perm_bits in gift.PERM_BITS
    )
    yield from function("gift_move", map(permuting, moves))
    yield from function("gift_lay_out", map(permuting, layouts[1 : period + 1]))
    constants = map(_placed, gift.CONSTANTS, layouts[1:])
    # Each even round leaves slice 3 complemented, as gift_sliced.h explains.
    yield table(
        "uint32_t", "gift_constants", (c ^ ~n % 2 * 0xFFFFFFFF for n, c in enumerate(constants))
    )


_CELLS = 16
_SKINNY_PERIOD = 4
#: Row 0 starts so many columns to the right. Half of MixColumns' sums then need no rotation.
_SKINNY_HEAD_START = 2
#: The rows that MixColumns would leave uncomplemented, unless the key complements them first.
_SKINNY_COMPLEMENTED = (1 << 64) - 1 << 64


def _cells(columns: Sequence[int], rows: int = 0) -> Permutation:
    """Each row goes right by its own number of ``columns``, and all go down by ``rows``."""
    return [(n // 4 + rows) % 4 * 4 + (n + columns[n // 4]) % 4 for n in range(_CELLS)]


def _in_both_halves(moves: Mapping[int, int]) -> dict[int, int]:
    return {a + half: b + half for a, b in moves.items() for half in (0, _CELLS)}


def skinny_rounds(*, fixed: bool) -> Iterator[tuple[Permutation, list[Step]]]:
    """Each round's layout of a half word, and the steps of its ShiftRows and MixColumns."""
    by_columns = [n % 4 * 4 + n // 4 for n in range(_CELLS)]
    layout = then(_cells((_SKINNY_HEAD_START * fixed, 0, 0, 0)), by_columns)
    # Where the bits must move, ShiftRows is cheapest in two steps.
    linear = _cells((0, 0, 2, 2)), _cells((0, 1, 0, 1)), *skinny.ROW_SUMS, _cells([0] * 4, 1)
    while True:
        first, steps = layout, []
        for step in linear:
            if len(step) < _CELLS:
                target, source = (layout[4 * row : 4 * row + 4] for row in step)
                steps.append(adding(_in_both_halves(dict(zip(source, target, strict=True)))))
            elif fixed:
                layout = then(inverse(step), layout)
            else:
                moves = _in_both_halves(dict(enumerate(then(inverse(layout), step, layout))))
                steps += permuting([moves[n] for n in IDENTITY])
        yield first, steps


def _skinny_slices() -> list[int]:
    """Which slice is in each half of the four words, as transposing leaves them.

    The S-box takes the slices round a cycle of eight. Opposite ones share a word, and always will.
    """
    order = skinny.SBOX_ORDER
    opposite = then(order, order, order, order)
    return [n for even in (0, 4, 2, 6) for n in (even, opposite[even])]


def _skinny_key_moves(layouts: Sequence[Permutation]) -> Lines:
    """For each round, the shifts that take its cells from an unpermuted tweakey to their places."""
    orders = accumulate([skinny.TWEAKEY_ORDER] * (_CELLS - 1), then, initial=range(_CELLS))
    rounds = [
        by_distance(_in_both_halves({layouts[0][order[n]]: layout[n] for n in range(8)}))
        for order, layout in zip(orders, layouts, strict=False)
    ]
    for name, is_left in (("left", True), ("right", False)):
        own = [[(m, abs(d)) for d, m in moves.items() if (d >= 0) == is_left] for moves in rounds]
        most = max(map(len, own))
        padded = (n for moves in own for move in (*moves, *[(0, 0)] * most)[:most] for n in move)
        yield from defines(**{f"SKINNY_{name.upper()}_MOVES": most})
        yield table("uint32_t", f"skinny_{name}_moves", padded)


def skinny_forms(rounds: int, *, fixed: bool) -> Lines:
    # After one period the layout is only two columns off, which changes no form.
    layouts, steps = zip(*islice(skinny_rounds(fixed=fixed), 2 * _SKINNY_PERIOD), strict=True)
    layouts *= rounds // len(layouts)
    slices = _skinny_slices()
    # The baseline's rounds are all alike, and four of them would not fit a cache of 4 KB.
    run = _SKINNY_PERIOD if fixed else 2
    yield from defines(SKINNY_HEAD_START=_SKINNY_HEAD_START * fixed, SKINNY_RUN=run)
    yield table("uint8_t", "skinny_gates", (n for gate in skinny.GATES for n in gate))
    yield table("uint8_t", "skinny_order", skinny.SBOX_ORDER)
    yield table("uint8_t", "skinny_halves", inverse(slices))
    yield from function("skinny_mix", steps[:_SKINNY_PERIOD])
    # A sum undoes itself. The baseline never decrypts.
    yield from function("skinny_unmix", (form[::-1] * fixed for form in steps[:_SKINNY_PERIOD]))
    yield from _skinny_key_moves(layouts)

    def constant(number: int, bit: int) -> int:
        cells = skinny.CONSTANTS[number] ^ _SKINNY_COMPLEMENTED
        return sum((cells >> 8 * n + bit & 1) << layouts[number][n] for n in range(_CELLS))

    pairs = product(range(rounds), zip(slices[::2], slices[1::2], strict=True))
    words = (constant(n, low) | constant(n, high) << _CELLS for n, (low, high) in pairs)
    yield table("uint32_t", "skinny_constants", words)
