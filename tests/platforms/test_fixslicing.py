"""Each derived form, compiled, against its step in the cipher's specification."""

import ctypes
import random
from itertools import islice, product

import pytest

from pqhdl.platforms.firmware import fixslicing
from pqhdl.platforms.firmware.bit_moves import function, permuting
from support.firmware import compiled

#: Every form is linear, so these decide it.
WORDS = [1 << n for n in range(32)]
PROLOGUE = """#include <stdint.h>
#define INLINE
#define opaque(x) (x)
uint32_t swap_bits(uint32_t x, uint32_t mask, unsigned n)
{ uint32_t t = (x ^ x >> n) & mask; return x ^ t ^ t << n; }
"""
forms_and_baseline = pytest.mark.parametrize("fixed", [True, False])


def loaded(lines):
    source = {"forms.c": PROLOGUE + "\n".join(lines) + "\n"}
    flags = "-shared", "-fPIC", "-Wno-unused-const-variable"
    library = ctypes.CDLL(str(compiled(source, "cc", *flags, "forms.c")))
    return lambda name, x, form: getattr(library, name)(ctypes.c_uint32(x), form) % 2**32


def moved(x, places):
    return sum((x >> n & 1) << place for n, place in enumerate(places))


def test_any_permutation_of_bits():
    generator = random.Random(0)
    cases = [generator.sample(range(32), 32) for _ in range(3)]
    cases += [[(n + 5) % 32 for n in range(32)], [n ^ 31 for n in range(32)], list(range(32))]
    call = loaded(function("move", map(permuting, cases)))
    for form, places in enumerate(cases):
        assert [call("move", x, form) for x in WORDS] == [1 << place for place in places]


def test_aes_finds_a_columns_cells_wherever_shift_rows_left_them():
    call = loaded(fixslicing.aes_forms())

    def cell(row, column, block, late):
        return 1 << row % 4 * 8 + (column + late * row) % 4 * 2 + block

    for row, column, block in product(range(4), range(4), range(2)):
        for late, (rows, name) in product((0, 1), ((1, "aes_row_below"), (2, "aes_row_opposite"))):
            below = cell(row + rows, column, block, late)
            assert call(name, below, late) == cell(row, column, block, late)
        behind = cell(row, column, block, 2)
        assert call("aes_shift_rows_twice", behind, 0) == cell(row, column, block, 0)


@forms_and_baseline
def test_gifts_moves_are_perm_bits(fixed):
    call, period = loaded(fixslicing.gift_forms(fixed=fixed)), 5 if fixed else 1
    p128 = [4 * (i // 16) + 32 * ((3 * (i % 16 // 4) + i % 4) % 4) + i % 4 for i in range(128)]
    for form, number, x in product(range(period), range(4), WORDS):
        before = call("gift_lay_out", x, (form - 1) % period)
        after = call("gift_lay_out", moved(x, [place // 4 for place in p128[number::4]]), form)
        assert call("gift_move", before, 4 * form + number) == after
        assert not (fixed and number == 3) or before == after


@forms_and_baseline
def test_skinnys_forms_are_shift_rows_and_mix_columns(fixed):
    call = loaded(fixslicing.skinny_forms(40, fixed=fixed))
    layouts = [layout for layout, _ in islice(fixslicing.skinny_rounds(fixed=fixed), 9)]
    matrix = ((1, 0, 1, 1), (1, 0, 0, 0), (0, 1, 1, 0), (1, 0, 1, 0))
    for number, row, column, half in product(range(8), range(4), range(4), (0, 16)):
        mixed = sum(matrix[n][row] << 4 * n + (column + row) % 4 for n in range(4))
        before = moved(1 << 4 * row + column, layouts[number]) << half
        after = moved(mixed, layouts[number + 1]) << half
        assert call("skinny_mix", before, number % 4) == after
        assert not fixed or call("skinny_unmix", after, number % 4) == before
