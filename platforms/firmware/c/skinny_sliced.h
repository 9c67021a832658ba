/* Fixsliced Skinny. No row ever moves, and MixColumns takes turns among four forms. */
#pragma once

#include "skinny_slices.h"

/* The permutation brings a tweakey back to its start after so many rounds. */
#define TWEAK_PERIOD 16

typedef struct {
    uint32_t rounds[SKINNY_ROUNDS][4];
#if TWEAK_HALVES
    uint32_t tweak[TWEAK_PERIOD][4];
#else
    uint32_t doubled[SKINNY_ROUNDS][8];
#endif
} cipher_key;

FUNCTION void slice_rows(uint32_t *slices, const word *rows)
{
    uint32_t x[4] = {rows[0], rows[1], rows[2], rows[3]};
    transpose(x, 0);
    UNROLLED for (unsigned n = 0; n < 4; n++) slices[n] = x[n];
}

/* Adds a round's cells of a tweakey that was never permuted, each in its place for that round. */
INLINE void add_cells(uint32_t *sum, const uint32_t *cells, unsigned round)
{
    const uint32_t *left = skinny_left_moves + round % TWEAK_PERIOD * 2 * SKINNY_LEFT_MOVES;
    const uint32_t *right = skinny_right_moves + round % TWEAK_PERIOD * 2 * SKINNY_RIGHT_MOVES;
    UNROLLED for (unsigned move = 0; move < 2 * SKINNY_LEFT_MOVES; move += 2)
        UNROLLED for (unsigned n = 0; n < 4; n++)
            sum[n] ^= (cells[n] & left[move]) << left[move + 1];
    UNROLLED for (unsigned move = 0; move < 2 * SKINNY_RIGHT_MOVES; move += 2)
        UNROLLED for (unsigned n = 0; n < 4; n++)
            sum[n] ^= (cells[n] & right[move]) >> right[move + 1];
}

INLINE void step_lfsrs(uint32_t *second, uint32_t *third)
{
    uint32_t up[8], down[8];
    UNROLLED for (unsigned n = 0; n < 8; n++) {
        up[n] = n ? slice_of(second, n - 1) : slice_of(second, 7) ^ slice_of(second, 5);
        down[n] = n < 7 ? slice_of(third, n + 1) : slice_of(third, 0) ^ slice_of(third, 6);
    }
    join_slices(second, up);
    join_slices(third, down);
}

/* In two rounds each cell takes one step of its LFSR, wherever it is. So all step at once, and
 * only the sum of the three parts is permuted. */
FUNCTION void cipher_expand(cipher_key *key, const void *tweakey)
{
    uint32_t parts[3][4], x[3][4];
    ROLLED for (unsigned n = 0; n < 3; n++) slice_rows(parts[n], (const word *)tweakey + 4 * n);
    UNROLLED for (unsigned n = 0; n < 12; n++) x[n / 4][n % 4] = parts[n / 4][n % 4];
    ROLLED for (unsigned round = 0; round < SKINNY_ROUNDS; round++) {
        uint32_t cells[4], sum[8];
        if (round % 2) step_lfsrs(x[1], x[2]);
        UNROLLED for (unsigned n = 0; n < 4; n++) {
            cells[n] = x[0][n] ^ x[1][n] ^ x[2][n];
            sum[n] = skinny_constants[4 * round + n];
        }
        add_cells(sum, cells, round);
        UNROLLED for (unsigned n = 0; n < 4; n++) key->rounds[round][n] = sum[4 + n] = sum[n];
#if !TWEAK_HALVES
        interleave(sum, 0);
        UNROLLED for (unsigned n = 0; n < 8; n++) key->doubled[round][n] = sum[n];
#endif
    }
}

#if TWEAK_HALVES
FUNCTION void cipher_tweak(cipher_key *key, unsigned half, uint32_t low, uint32_t high)
{
    /* Even rounds take only the first half, and odd rounds only the second. */
    uint32_t cells[4] = {low, high, low, high};
    transpose(cells, 0);
    ROLLED for (unsigned round = half; round < TWEAK_PERIOD; round += 2) {
        uint32_t sum[4] = {0};
        add_cells(sum, cells, round);
        UNROLLED for (unsigned n = 0; n < 4; n++) key->tweak[round][n] = sum[n];
    }
}
#endif

INLINE void add_key(uint32_t *x, unsigned words, const cipher_key *key, unsigned first,
                    unsigned form)
{
    UNROLLED for (unsigned n = 0; n < words; n++) {
#if TWEAK_HALVES
        x[n] ^= key->rounds[first + form][n];
        if (form % 2 < TWEAK_HALVES) x[n] ^= key->tweak[first % TWEAK_PERIOD + form][n];
#else
        x[n] ^= (words == 8 ? key->doubled[first + form] : key->rounds[first + form])[n];
#endif
    }
}

INLINE void skinny_rounds(const cipher_key *key, const word *in, word *out, unsigned words,
                          int back)
{
    uint32_t x[8];
    UNROLLED for (unsigned n = 0; n < words; n++) x[n] = ~in[n];
    UNROLLED for (unsigned n = 0; n < words; n += 4) transpose(x + n, 0);
    if (words == 8) interleave(x, 0);
    ROLLED for (unsigned done = 0; done < SKINNY_ROUNDS; done += SKINNY_RUN) {
        UNROLLED for (unsigned form = 0; form < SKINNY_RUN; form++) {
            if (back) {
                UNROLLED for (unsigned n = 0; n < words; n++) x[n] = skinny_unmix(x[n], 3 - form);
                add_key(x, words, key, SKINNY_ROUNDS - 4 - done, 3 - form);
                sub_cells(x, words, 1);
            } else {
                sub_cells(x, words, 0);
                add_key(x, words, key, done, form);
                UNROLLED for (unsigned n = 0; n < words; n++) x[n] = skinny_mix(x[n], form);
            }
        }
    }
    if (words == 8) interleave(x, 1);
    UNROLLED for (unsigned n = 0; n < words; n += 4) transpose(x + n, 1);
    UNROLLED for (unsigned n = 0; n < words; n++) out[n] = ~x[n];
}

FUNCTION void cipher_encrypt_one(const cipher_key *key, const word *in, word *out)
{
    skinny_rounds(key, in, out, 4, 0);
}

#if TWEAK_HALVES
FUNCTION void cipher_decrypt_one(const cipher_key *key, const word *in, word *out)
{
    skinny_rounds(key, in, out, 4, 1);
}
#else
FUNCTION void cipher_encrypt_two(const cipher_key *key, const word *in, word *out)
{
    skinny_rounds(key, in, out, 8, 0);
}
#endif
