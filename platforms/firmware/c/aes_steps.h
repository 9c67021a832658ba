/* AES with an instruction for each byte of a round. */
#pragma once

#include "base.h"

#define AES_BATCH 2

typedef struct {
    uint32_t words[4 * AES_ROUNDS + 4];
} aes_key;

INLINE uint32_t substitute_word(uint32_t x)
{
    return pqrv_aes_last3(pqrv_aes_last2(pqrv_aes_last1(pqrv_aes_last0(0, x), x), x), x);
}

#include "aes_schedule.h"

INLINE void aes_expand(aes_key *key, const void *bytes) { aes_schedule(key->words, bytes); }

/* A row at a time, so that no instruction waits for the one before it. */
#define AES_ROW(step, row) \
    UNROLLED for (unsigned n = 0; n < 8; n++) \
        next[n] = step##row(row ? next[n] : added[n % 4], state[n / 4 * 4 + (n + row) % 4]);

#define AES_ROUND(step, key) \
    { \
        uint32_t added[4] = {(key)[0], (key)[1], (key)[2], (key)[3]}, next[8]; \
        AES_ROW(step, 0) AES_ROW(step, 1) AES_ROW(step, 2) AES_ROW(step, 3) \
        UNROLLED for (unsigned n = 0; n < 8; n++) state[n] = next[n]; \
    }

/* Encrypts a batch in place. Its two blocks share the loads of the key. */
FUNCTION void aes_encrypt(const aes_key *key, word (*blocks)[4])
{
    uint32_t state[8];
    UNROLLED for (unsigned n = 0; n < 8; n++) state[n] = blocks[n / 4][n % 4] ^ key->words[n % 4];
    UNROLLED for (unsigned round = 1; round < AES_ROUNDS; round++)
        AES_ROUND(pqrv_aes_round, key->words + 4 * round)
    AES_ROUND(pqrv_aes_last, key->words + 4 * AES_ROUNDS)
    UNROLLED for (unsigned n = 0; n < 8; n++) blocks[n / 4][n % 4] = state[n];
}
