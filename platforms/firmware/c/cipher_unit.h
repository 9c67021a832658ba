/* A block cipher in the unit, which holds the key until the call ends, and makes its round keys. */
#pragma once

#include "rounds.h"

typedef char cipher_key;

/* Sets a half of Skinny's TK1. */
INLINE void cipher_tweak(cipher_key *key, unsigned half, uint32_t low, uint32_t high)
{
    (void)key, half ? pqrv_rounds_key1(low, high) : pqrv_rounds_key0(low, high);
}

INLINE void cipher_expand(cipher_key *key, const void *bytes)
{
    uint32_t x[CIPHER_KEY_WORDS];
    UNROLLED for (unsigned n = 0; n < CIPHER_KEY_WORDS; n++) x[n] = ((const word *)bytes)[n];
    fence_run();
    UNROLLED for (unsigned n = 0; n < CIPHER_KEY_WORDS; n += 2)
        n < 4 ? cipher_tweak(key, n / 2, x[n], x[n + 1]) : pqrv_rounds_key_rest(x[n], x[n + 1]);
}

INLINE void cipher_encrypt_one(const cipher_key *key, const word *in, word *out)
{
    (void)key, unit_begin(in, 4, 0), unit_end(out, 4);
}

INLINE void cipher_decrypt_one(const cipher_key *key, const word *in, word *out)
{
    (void)key, unit_begin(in, 4, 1), unit_end(out, 4);
}

INLINE void cipher_encrypt_two(const cipher_key *key, const word *in, word *out)
{
    cipher_encrypt_one(key, in, out), cipher_encrypt_one(key, in + 4, out + 4);
}
