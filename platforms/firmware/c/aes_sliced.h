/* AES with no tables, on eight blocks at once.
 *
 * Word [row][bit] of the state has a byte for each column, and in it a bit for each block. That is
 * Adomnicai and Peyrin's "barrel-shiftrows" layout. */
#pragma once

#include "base.h"

#define AES_BATCH 8

typedef struct {
    uint32_t rounds[AES_ROUNDS + 1][4][8];
} aes_key;

/* Boyar and Peralta's circuit of 115 gates, less its four NOTs, which the round keys take. */
INLINE void substitute(uint32_t *out, const uint32_t *in, unsigned rotation)
{
    uint32_t x0 = in[7], x1 = in[6], x2 = in[5], x3 = in[4];
    uint32_t x4 = in[3], x5 = in[2], x6 = in[1], x7 = in[0];

    uint32_t y14 = x3 ^ x5, y13 = x0 ^ x6, y9 = x0 ^ x3, y8 = x0 ^ x5, t0 = x1 ^ x2;
    uint32_t y1 = t0 ^ x7, y4 = y1 ^ x3, y12 = y13 ^ y14, y2 = y1 ^ x0, y5 = y1 ^ x6;
    uint32_t y3 = y5 ^ y8, t1 = x4 ^ y12, y15 = t1 ^ x5, y20 = t1 ^ x1, y6 = y15 ^ x7;
    uint32_t y10 = y15 ^ t0, y11 = y20 ^ y9, y7 = x7 ^ y11, y17 = y10 ^ y11, y19 = y10 ^ y8;
    uint32_t y16 = t0 ^ y11, y21 = y13 ^ y16, y18 = x0 ^ y16;

    uint32_t t2 = y12 & y15, t7 = y13 & y16, t12 = y9 & y11;
    uint32_t t14 = (y14 & y17) ^ t12, t16 = (y8 & y10) ^ t12;
    uint32_t t21 = (y3 & y6) ^ t2 ^ t14 ^ y20, t22 = (y4 & x7) ^ t2 ^ t16 ^ y19;
    uint32_t t23 = (y5 & y1) ^ t7 ^ t14 ^ y21, t24 = (y2 & y7) ^ t7 ^ t16 ^ y18;

    uint32_t t25 = t21 ^ t22, t26 = t21 & t23, t27 = t24 ^ t26, t29 = (t25 & t27) ^ t22;
    uint32_t t33 = ((t22 ^ t26) & (t23 ^ t24)) ^ t24, t36 = t24 & (t27 ^ t33);
    uint32_t t37 = t36 ^ t23 ^ t33, t40 = t25 ^ (t29 & (t27 ^ t36));
    uint32_t t41 = t40 ^ t37, t42 = t29 ^ t33, t43 = t29 ^ t40, t44 = t33 ^ t37, t45 = t42 ^ t41;

    uint32_t z0 = t44 & y15, z1 = t37 & y6, z2 = t33 & x7, z3 = t43 & y16, z4 = t40 & y1;
    uint32_t z5 = t29 & y7, z6 = t42 & y11, z7 = t45 & y17, z8 = t41 & y10, z9 = t44 & y12;
    uint32_t z10 = t37 & y3, z11 = t33 & y4, z12 = t43 & y13, z13 = t40 & y5, z14 = t29 & y2;
    uint32_t z15 = t42 & y9, z16 = t45 & y14, z17 = t41 & y8;

    uint32_t t46 = z15 ^ z16, t48 = z5 ^ z13, t49 = z9 ^ z10, t50 = z2 ^ z12, t53 = z0 ^ z3;
    uint32_t t57 = t50 ^ t53, t58 = z4 ^ t46, t59 = z3 ^ z6 ^ z7, t61 = z14 ^ t57;
    uint32_t t62 = z7 ^ z8 ^ t58, t63 = t49 ^ t58, t64 = z4 ^ t59, t65 = t61 ^ t62, t66 = z1 ^ t63;
    uint32_t s3 = t53 ^ t66;

    out[7] = rotate_left(t59 ^ t63, rotation);
    out[6] = rotate_left(t64 ^ s3, rotation);
    out[5] = rotate_left(z16 ^ z17 ^ t64 ^ t65, rotation);
    out[4] = rotate_left(s3, rotation);
    out[3] = rotate_left(z2 ^ z5 ^ t66, rotation);
    out[2] = rotate_left(z10 ^ z11 ^ t65, rotation);
    out[1] = rotate_left(z12 ^ t48 ^ t62, rotation);
    out[0] = rotate_left(t48 ^ t46 ^ t57, rotation);
}

#define SBOX_CONSTANT 0x63636363u

INLINE uint32_t substitute_word(uint32_t x)
{
    uint32_t bits[8], result = SBOX_CONSTANT;
    UNROLLED for (unsigned n = 0; n < 8; n++) bits[n] = x >> n;
    substitute(bits, bits, 0);
    UNROLLED for (unsigned n = 0; n < 8; n++) result ^= (bits[n] & 0x01010101) << n;
    return result;
}

#include "aes_schedule.h"

INLINE void exchange(uint32_t *a, uint32_t *b, uint32_t mask, unsigned shift)
{
    uint32_t moved = (*a >> shift ^ *b) & mask;
    *b ^= moved;
    *a ^= moved << shift;
}

INLINE void transpose_bytes(uint32_t *x)
{
    exchange(x, x + 1, 0x00FF00FF, 8), exchange(x + 2, x + 3, 0x00FF00FF, 8);
    exchange(x, x + 2, 0x0000FFFF, 16), exchange(x + 1, x + 3, 0x0000FFFF, 16);
}

FUNCTION void transpose_bits(uint32_t (*state)[8])
{
    ROLLED for (unsigned row = 0; row < 4; row++) {
        uint32_t x[8];
        UNROLLED for (unsigned n = 0; n < 8; n++) x[n] = state[row][n];
        UNROLLED for (unsigned step = 1; step < 8; step *= 2)
            UNROLLED for (unsigned n = 0; n < 8; n++)
                if (!(n & step)) exchange(x + n, x + n + step, ~0u / ((1 << step) + 1), step);
        UNROLLED for (unsigned n = 0; n < 8; n++) state[row][n] = x[n];
    }
}

FUNCTION void aes_expand(aes_key *key, const void *bytes)
{
    uint32_t words[4 * AES_ROUNDS + 4];
    aes_schedule(words, bytes);
    ROLLED for (unsigned round = 0; round <= AES_ROUNDS; round++) {
        uint32_t rows[4];
        UNROLLED for (unsigned n = 0; n < 4; n++)
            rows[n] = words[4 * round + n] ^ (round ? SBOX_CONSTANT : 0);
        transpose_bytes(rows);
        UNROLLED for (unsigned n = 0; n < 32; n++)
            key->rounds[round][n / 8][n % 8] = (rows[n / 8] >> n % 8 & 0x01010101) * 0xFF;
    }
}

FUNCTION void add_key(uint32_t (*restrict state)[8], const uint32_t (*restrict key)[8])
{
    ROLLED for (unsigned r = 0; r < 4; r++)
        UNROLLED for (unsigned n = 0; n < 8; n++) state[r][n] ^= key[r][n];
}

/* Output row r is a[r] + (all four) + 2 (a[r] + a[r + 1]), a bit at a time. */
FUNCTION void mix_and_add_key(uint32_t (*restrict state)[8], const uint32_t (*restrict key)[8])
{
    uint32_t top[4], below[4];
    UNROLLED for (unsigned r = 0; r < 4; r++)
        below[r] = top[r] = state[r][7] ^ state[(r + 1) % 4][7];
    UNROLLED for (unsigned bit = 0; bit < 8; bit++) {
        uint32_t a[4], pairs[4];
        UNROLLED for (unsigned r = 0; r < 4; r++) a[r] = state[r][bit];
        UNROLLED for (unsigned r = 0; r < 4; r++)
            pairs[r] = bit == 7 ? top[r] : a[r] ^ a[(r + 1) % 4];
        UNROLLED for (unsigned r = 0; r < 4; r++) {
            uint32_t doubled = 0x1A >> bit & 1 ? below[r] ^ top[r] : below[r];
            state[r][bit] = doubled ^ a[(r + 1) % 4] ^ pairs[(r + 2) % 4] ^ key[r][bit];
            below[r] = pairs[r];
        }
    }
}

/* Encrypts a batch in place. */
FUNCTION void aes_encrypt(const aes_key *key, word (*blocks)[4])
{
    uint32_t state[4][8];
    ROLLED for (unsigned n = 0; n < AES_BATCH; n++) {
        uint32_t x[4] = {blocks[n][0], blocks[n][1], blocks[n][2], blocks[n][3]};
        transpose_bytes(x);
        UNROLLED for (unsigned r = 0; r < 4; r++) state[r][n] = x[r];
    }
    transpose_bits(state);

    add_key(state, key->rounds[0]);
    ROLLED for (unsigned round = 1; round <= AES_ROUNDS; round++) {
        substitute(state[0], state[0], 0);
        ROLLED for (unsigned r = 1; r < 4; r++) substitute(state[r], state[r], 32 - 8 * r);
        if (round < AES_ROUNDS) mix_and_add_key(state, key->rounds[round]);
    }
    add_key(state, key->rounds[AES_ROUNDS]);

    transpose_bits(state);
    ROLLED for (unsigned n = 0; n < AES_BATCH; n++) {
        uint32_t x[4] = {state[0][n], state[1][n], state[2][n], state[3][n]};
        transpose_bytes(x);
        UNROLLED for (unsigned c = 0; c < 4; c++) blocks[n][c] = x[c];
    }
}
