/* Skinny with an instruction for each row of a round. */
#pragma once

#include "base.h"

/* The permutation brings a tweakey back to its start after so many rounds. */
#define TWEAK_PERIOD 16

typedef struct {
    uint32_t rounds[SKINNY_ROUNDS][2];
#if TWEAK_HALVES
    uint32_t tweak[TWEAK_PERIOD][2];
#endif
} cipher_key;

/* Takes two rows to where they are two rounds later, and through the LFSR of their part. */
INLINE void step_rows(uint32_t *rows, unsigned part)
{
    const uint32_t moved[2] = {pqrv_skinny_tweakey0(rows[0], rows[1]),
                               pqrv_skinny_tweakey1(rows[0], rows[1])};
    UNROLLED for (unsigned n = 0; n < 2; n++) {
        const uint32_t x = moved[n];
        rows[n] = part == 1   ? x
                  : part == 2 ? (x << 1 & 0xFEFEFEFE) | ((x >> 7 ^ x >> 5) & 0x01010101)
                              : (x >> 1 & 0x7F7F7F7F) | ((x << 7 ^ x << 1) & 0x80808080);
    }
}

FUNCTION void cipher_expand(cipher_key *key, const void *tweakey)
{
    uint32_t x[12];
    UNROLLED for (unsigned n = 0; n < 12; n++) x[n] = ((const word *)tweakey)[n];
    ROLLED for (unsigned round = 0; round < SKINNY_ROUNDS; round += 2) {
        UNROLLED for (unsigned n = 0; n < 4; n++) {
            /* The top rows serve an even round, and the bottom ones an odd round. */
            if (n == 2)
                UNROLLED for (unsigned k = 0; k < 3; k++) step_rows(x + 4 * k + 2, k + 1);
            key->rounds[round + n / 2][n % 2] =
                x[n] ^ x[4 + n] ^ x[8 + n] ^ skinny_constants[2 * round + n];
        }
        UNROLLED for (unsigned k = 0; k < 3; k++) step_rows(x + 4 * k, k + 1);
    }
}

#if TWEAK_HALVES
FUNCTION void cipher_tweak(cipher_key *key, unsigned half, uint32_t low, uint32_t high)
{
    uint32_t rows[2] = {low, high};
    if (half) step_rows(rows, 1);
    UNROLLED for (unsigned round = 0; round < TWEAK_PERIOD; round += 2) {
        UNROLLED for (unsigned n = 0; n < 2; n++) key->tweak[round + half][n] = rows[n];
        step_rows(rows, 1);
    }
}
#endif

INLINE uint32_t row_key(const cipher_key *key, unsigned first, unsigned round, unsigned row)
{
    if (row > 1) return row == 2 ? 2 : 0;
    uint32_t x = key->rounds[first + round][row];
#if TWEAK_HALVES
    if (round % 2 < TWEAK_HALVES) x ^= key->tweak[first % TWEAK_PERIOD + round][row];
#endif
    return x;
}

INLINE void skinny_rounds(const cipher_key *key, const word *in, word *out, unsigned words)
{
    uint32_t s[8];
    UNROLLED for (unsigned n = 0; n < words; n++) s[n] = in[n];
    ROLLED for (unsigned first = 0; first < SKINNY_ROUNDS; first += 4) {
        uint32_t k[16];
        UNROLLED for (unsigned n = 0; n < 16; n++) k[n] = row_key(key, first, n / 4, n % 4);
        fence_run();
        UNROLLED for (const uint32_t *added = k; added < k + 16; added += 4) {
            UNROLLED for (uint32_t *x = s; x < s + words; x += 4) {
                const uint32_t a = pqrv_skinny_row0(x[0], added[0]);
                const uint32_t b = pqrv_skinny_row1(x[1], added[1]);
                const uint32_t c = pqrv_skinny_row2(x[2], added[2]);
                const uint32_t d = pqrv_skinny_row3(x[3], added[3]);
                x[1] = a, x[2] = b ^ c, x[3] = a ^ c, x[0] = x[3] ^ d;
            }
        }
    }
    UNROLLED for (unsigned n = 0; n < words; n++) out[n] = s[n];
}

FUNCTION void cipher_encrypt_one(const cipher_key *key, const word *in, word *out)
{
    skinny_rounds(key, in, out, 4);
}

FUNCTION void cipher_encrypt_two(const cipher_key *key, const word *in, word *out)
{
    skinny_rounds(key, in, out, 8);
}

FUNCTION void cipher_decrypt_one(const cipher_key *key, const word *in, word *out)
{
    uint32_t x[4] = {in[0], in[1], in[2], in[3]};
    ROLLED for (unsigned first = SKINNY_ROUNDS; first;) {
        first -= 4;
        UNROLLED for (unsigned round = 4; round--;) {
            const uint32_t rows[4] = {x[1], x[1] ^ x[2] ^ x[3], x[1] ^ x[3], x[0] ^ x[3]};
            UNROLLED for (unsigned n = 0; n < 4; n++)
                x[n] = pqrv_skinny_restore(rotate_left(rows[n], -8 * n % 32) ^
                                           row_key(key, first, round, n));
        }
    }
    UNROLLED for (unsigned n = 0; n < 4; n++) out[n] = x[n];
}
