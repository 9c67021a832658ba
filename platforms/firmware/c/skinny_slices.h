/* Skinny's state as eight slices of 16 bits, and its S-box on those.
 *
 * One block is four words, each with two slices: skinny_halves says which half holds which. Two
 * blocks are eight words, each with one slice of both. */
#pragma once

#include "base.h"

INLINE uint32_t slice_of(const uint32_t *x, unsigned n)
{
    return x[skinny_halves[n] / 2] >> skinny_halves[n] % 2 * 16 & 0xFFFF;
}

INLINE void join_slices(uint32_t *x, const uint32_t *slices)
{
    x[0] = x[1] = x[2] = x[3] = 0;
    UNROLLED for (unsigned n = 0; n < 8; n++)
        x[skinny_halves[n] / 2] |= slices[n] << skinny_halves[n] % 2 * 16;
}

/* From rows to slices, or back. Five transpositions put slices 0, 4, 2 and 6 in the low halves,
 * each with the next one above it. Then slices 1 and 3 trade places. */
INLINE void transpose(uint32_t *x, int back)
{
    static const uint8_t words[5] = {1, 1, 1, 1, 2}, bits[5] = {1, 16, 8, 4, 2};
    if (!back) x[0] = rotate_left(x[0], 8 * SKINNY_HEAD_START);
    UNROLLED for (unsigned step = 0; step < 6; step++) {
        const unsigned n = back ? 5 - step : step;
        if (n < 5) trade_indices(x, 4, words[n], bits[n]);
        else exchange(x, x + 2, 0xFFFF0000, 0);
    }
    if (back) x[0] = rotate_left(x[0], -8 * SKINNY_HEAD_START & 31);
}

/* From two blocks of four words to their eight slices, or back. */
INLINE void interleave(uint32_t *x, int back)
{
    uint32_t given[8];
    if (!back) trade_indices(x, 8, 4, 16);
    UNROLLED for (unsigned n = 0; n < 8; n++) given[n] = x[n];
    UNROLLED for (unsigned n = 0; n < 8; n++) {
        const unsigned place = skinny_halves[n] / 2 + skinny_halves[n] % 2 * 4;
        x[back ? place : n] = given[back ? n : place];
    }
    if (back) trade_indices(x, 8, 4, 16);
}

/* The state is kept complemented, so a NOR is an AND. In one block, a shift by 16 both brings a
 * slice over and clears the other half, so each gate takes three instructions. */
INLINE void gate(uint32_t *x, unsigned words, const uint8_t *slices)
{
    if (words == 8) {
        x[slices[0]] ^= x[slices[1]] & x[slices[2]];
        return;
    }
    const unsigned target = skinny_halves[slices[0]], high = target % 2;
    uint32_t near = high ? 0xFFFF0000 : 0xFFFF, far = ~0u, crossing = 0;
    UNROLLED for (unsigned n = 1; n < 3; n++) {
        const unsigned half = skinny_halves[slices[n]];
        if (half % 2 == high) near &= x[half / 2];
        else far &= x[half / 2], crossing = 1;
    }
    x[target / 2] ^= crossing ? near & (high ? far << 16 : far >> 16) : near;
}

INLINE void reorder_slices(uint32_t *x, unsigned words, int back)
{
    uint32_t moved[8];
    UNROLLED for (unsigned n = 0; n < 8; n++) {
        const unsigned to = back ? skinny_order[n] : n, from = back ? n : skinny_order[n];
        const unsigned target = skinny_halves[to], source = skinny_halves[from];
        if (words == 8) moved[to] = x[from];
        else moved[target / 2] = rotate_left(x[source / 2], (target ^ source) % 2 * 16);
    }
    UNROLLED for (unsigned n = 0; n < words; n++) x[n] = moved[n];
}

INLINE void sub_cells(uint32_t *x, unsigned words, int back)
{
    if (back) reorder_slices(x, words, 1);
    UNROLLED for (unsigned n = 0; n < 8; n++) gate(x, words, skinny_gates + 3 * (back ? 7 - n : n));
    if (!back) reorder_slices(x, words, 0);
}
