/* Fixsliced AES, on two blocks at once. A word has one bit of each of their 32 bytes.
 *
 * An odd round leaves ShiftRows out, so its MixColumns runs along diagonals, and its key lags
 * likewise. The next round shifts twice, which is cheap. A form for each of the four lags would
 * save a few instructions, but not fit a cache of 4 KB. */
#pragma once

#include "aes_sbox.h"
#include "aes_schedule.h"

typedef struct {
    uint32_t rounds[AES_ROUNDS + 1][8];
} cipher_key;

/* Between slices and the two blocks' columns, which take turns. */
INLINE void transpose(uint32_t *x)
{
    UNROLLED for (unsigned step = 1; step < 8; step *= 2) trade_indices(x, 8, step, step);
}

FUNCTION void cipher_expand(cipher_key *key, const void *bytes)
{
    uint32_t words[4 * AES_ROUNDS + 4];
    aes_schedule(words, bytes);
    ROLLED for (unsigned round = 0; round <= AES_ROUNDS; round++) {
        const uint32_t *columns = words + 4 * round;
        const unsigned lag = round % 2;
        uint32_t x[4];
        UNROLLED for (unsigned c = 0; c < 4; c++) {
            x[c] = round ? SBOX_CONSTANT : 0;
            UNROLLED for (unsigned r = 0; r < 4; r++)
                x[c] ^= (uint32_t)((const uint8_t *)(columns + (c - lag * r) % 4))[r] << 8 * r;
        }
        /* Both blocks have the same key, so half of the transposition is a doubling. */
        trade_indices(x, 4, 1, 2), trade_indices(x, 4, 2, 4);
        UNROLLED for (unsigned n = 0; n < 8; n++) {
            const uint32_t slice = x[n / 2] >> n % 2 & 0x55555555;
            key->rounds[round][n] = opaque(slice << 1) | slice;
        }
    }
}

/* Row r becomes 2 p[r] + a[r + 1] + p[r + 2], where p[r] is a[r] + a[r + 1]. */
INLINE void mix_columns(uint32_t *s, unsigned lag)
{
    uint32_t below[8], pairs[8];
    UNROLLED for (unsigned n = 0; n < 8; n++) {
        below[n] = aes_row_below(s[n], lag);
        pairs[n] = s[n] ^ below[n];
    }
    UNROLLED for (unsigned n = 0; n < 8; n++) {
        const uint32_t doubled = (n ? pairs[n - 1] : 0) ^ (0x1B >> n & 1 ? pairs[7] : 0);
        s[n] = doubled ^ below[n] ^ aes_row_opposite(pairs[n], lag);
    }
}

/* The second block is so many words after the first. */
FUNCTION void aes_rounds(const cipher_key *key, const word *in, word *out, unsigned apart)
{
    uint32_t s[8];
    UNROLLED for (unsigned n = 0; n < 8; n++) s[n] = in[n % 2 * apart + n / 2];
    transpose(s);
    ROLLED for (unsigned round = 1; 1; round++) {
        UNROLLED for (unsigned n = 0; n < 8; n++) s[n] ^= key->rounds[round - 1][n];
        substitute(s);
        if (round % 2) {
            mix_columns(s, 1);
            continue;
        }
        UNROLLED for (unsigned n = 0; n < 8; n++) s[n] = aes_shift_rows_twice(s[n], 0);
        if (round == AES_ROUNDS) break;
        mix_columns(s, 0);
    }
    UNROLLED for (unsigned n = 0; n < 8; n++) s[n] ^= key->rounds[AES_ROUNDS][n];
    transpose(s);
    UNROLLED for (unsigned n = 0; n < 8; n++) out[n % 2 * apart + n / 2] = s[n];
}

INLINE void cipher_encrypt_one(const cipher_key *key, const word *in, word *out)
{
    aes_rounds(key, in, out, 0);
}

INLINE void cipher_encrypt_two(const cipher_key *key, const word *in, word *out)
{
    aes_rounds(key, in, out, 4);
}
