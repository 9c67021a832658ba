/* AES with an instruction for each byte of a round. */
#pragma once

#include "base.h"

typedef struct {
    uint32_t words[4 * AES_ROUNDS + 4];
} cipher_key;

INLINE uint32_t substitute_word(uint32_t x)
{
    return pqrv_aes_last3(pqrv_aes_last2(pqrv_aes_last1(pqrv_aes_last0(0, x), x), x), x);
}

#include "aes_schedule.h"

INLINE void cipher_expand(cipher_key *key, const void *bytes) { aes_schedule(key->words, bytes); }

/* A row at a time, so that no instruction waits for the one before it. */
#define AES_ROW(step, row) \
    UNROLLED for (unsigned n = 0; n < words; n++) \
        next[n] = step##row(row ? next[n] : added[n % 4], state[n / 4 * 4 + (n + row) % 4]);

#define AES_ROUND(step, key) \
    { \
        uint32_t added[4] = {(key)[0], (key)[1], (key)[2], (key)[3]}, next[8]; \
        AES_ROW(step, 0) AES_ROW(step, 1) AES_ROW(step, 2) AES_ROW(step, 3) \
        UNROLLED for (unsigned n = 0; n < words; n++) state[n] = next[n]; \
    }

/* Two blocks share the loads of the key. */
INLINE void aes_rounds(const cipher_key *key, const word *in, word *out, unsigned words)
{
    uint32_t state[8];
    UNROLLED for (unsigned n = 0; n < words; n++) state[n] = in[n] ^ key->words[n % 4];
    UNROLLED for (unsigned round = 1; round < AES_ROUNDS; round++)
        AES_ROUND(pqrv_aes_round, key->words + 4 * round)
    AES_ROUND(pqrv_aes_last, key->words + 4 * AES_ROUNDS)
    UNROLLED for (unsigned n = 0; n < words; n++) out[n] = state[n];
}

FUNCTION void cipher_encrypt_one(const cipher_key *key, const word *in, word *out)
{
    aes_rounds(key, in, out, 4);
}

FUNCTION void cipher_encrypt_two(const cipher_key *key, const word *in, word *out)
{
    aes_rounds(key, in, out, 8);
}
