/* Ascon-XOF v1.2 in software. */
#pragma once

#include "ascon_permutation.h"

typedef struct {
    uint64_t x[5];
} hash_state;

INLINE const word *ascon_absorb(hash_state *h, const word *in, size_t size)
{
    for (; size >= 8; size -= 8, in += 2) {
        h->x[0] ^= __builtin_bswap64((uint64_t)in[1] << 32 | in[0]);
        ascon_permute(h->x, 12);
    }
    return in;
}

FUNCTION void hash_begin(hash_state *h, unsigned function, const void *first, size_t first_size,
                         const void *rest, size_t size)
{
    (void)function;
    UNROLLED for (unsigned n = 0; n < 5; n++) h->x[n] = n ? 0 : ASCON_INITIAL;
    ascon_permute(h->x, 12);
    ascon_absorb(h, first, first_size);
    const uint8_t *tail = (const uint8_t *)ascon_absorb(h, rest, size);
    for (size_t n = 0; n <= size % 8; n++)
        ((uint8_t *)h->x)[7 - n] ^= n < size % 8 ? tail[n] : 0x80;
}

FUNCTION void hash_read(hash_state *h, void *digest, size_t size)
{
    for (word *out = digest, *end = out + size / 4; out < end; out += 2) {
        ascon_permute(h->x, 12);
        out[0] = __builtin_bswap32(h->x[0] >> 32);
        out[1] = __builtin_bswap32(h->x[0]);
    }
}
