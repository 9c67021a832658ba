/* A block cipher in the unit, which makes its own round keys. */
#pragma once

#include "rounds.h"

typedef struct {
    uint32_t words[CIPHER_KEY_WORDS];
} cipher_key;

INLINE void cipher_expand(cipher_key *key, const void *bytes) { copy(key, bytes, sizeof *key); }

/* Sets a half of Skinny's TK1. */
INLINE void cipher_tweak(cipher_key *key, unsigned half, uint32_t low, uint32_t high)
{
    key->words[2 * half] = low, key->words[2 * half + 1] = high;
}

FUNCTION void cipher_run(const cipher_key *key, word *block, unsigned decrypting)
{
    uint32_t x[CIPHER_KEY_WORDS];
    UNROLLED for (unsigned n = 0; n < CIPHER_KEY_WORDS; n++) x[n] = key->words[n];
    fence_run();
    UNROLLED for (unsigned n = 0; n < CIPHER_KEY_WORDS; n += 2) pqrv_rounds_key(x[n], x[n + 1]);
    unit_run(block, 4, decrypting);
}

INLINE void cipher_encrypt_one(const cipher_key *key, word *block) { cipher_run(key, block, 0); }
INLINE void cipher_decrypt_one(const cipher_key *key, word *block) { cipher_run(key, block, 1); }

INLINE void cipher_encrypt_two(const cipher_key *key, word *both)
{
    cipher_encrypt_one(key, both);
    unit_run(both + 4, 4, 0);
}
