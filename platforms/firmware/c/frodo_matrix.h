/* FrodoKEM's matrices, and the hashes that give the rows of A. */
#pragma once

#include "hash.h"

#define NBAR 8
#define SEED_A_BYTES 16

typedef uint16_t __attribute__((may_alias)) entry;
typedef entry wide_matrix[NBAR * N] __attribute__((aligned(4)));
typedef entry square_matrix[NBAR * NBAR] __attribute__((aligned(4)));

/* A row's message is two bytes of index and then the seed. */
INLINE void prefix_row(word *message, const word *seed)
{
    for (unsigned n = 0; n < SEED_A_BYTES / 2; n++)
        ((entry *)message)[n + 1] = ((const entry *)seed)[n];
}

INLINE void begin_row(hash_state *h, word *message, unsigned i)
{
    *(entry *)message = i;
    hash_begin(h, HASH_FUNCTION, NULL, 0, message, 2 + SEED_A_BYTES);
}
