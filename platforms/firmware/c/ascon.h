/* Ascon-XOF v1.2 in software. */
#pragma once

#include "base.h"

typedef struct {
    uint64_t x[5];
} hash_state;

INLINE uint64_t spread(uint64_t x, unsigned first, unsigned second)
{
    return x ^ rotate_left64(x, 64 - first) ^ rotate_left64(x, 64 - second);
}

FUNCTION void ascon_permute(hash_state *h)
{
    uint64_t a = h->x[0], b = h->x[1], c = h->x[2], d = h->x[3], e = h->x[4];
    ROLLED for (uint32_t constant = 0xF0; constant >= 0x4B; constant -= 0x0F) {
        a ^= e;
        e ^= d;
        c ^= b ^ constant;
        uint64_t p = a ^ (~b & c), q = b ^ (~c & d), r = c ^ (~d & e);
        uint64_t s = d ^ (~e & a), t = e ^ (~a & b);
        a = spread(p ^ t, 19, 28);
        b = spread(q ^ p, 61, 39);
        c = spread(~r, 1, 6);
        d = spread(s ^ r, 10, 17);
        e = spread(t, 7, 41);
    }
    h->x[0] = a, h->x[1] = b, h->x[2] = c, h->x[3] = d, h->x[4] = e;
}

INLINE const word *ascon_absorb(hash_state *h, const word *in, size_t size)
{
    for (; size >= 8; size -= 8, in += 2) {
        h->x[0] ^= __builtin_bswap64((uint64_t)in[1] << 32 | in[0]);
        ascon_permute(h);
    }
    return in;
}

FUNCTION void hash_begin(hash_state *h, unsigned function, const void *first, size_t first_size,
                         const void *rest, size_t size)
{
    (void)function;
    UNROLLED for (unsigned n = 0; n < 5; n++) h->x[n] = n ? 0 : ASCON_INITIAL;
    ascon_permute(h);
    ascon_absorb(h, first, first_size);
    const uint8_t *tail = (const uint8_t *)ascon_absorb(h, rest, size);
    for (size_t n = 0; n <= size % 8; n++)
        ((uint8_t *)h->x)[7 - n] ^= n < size % 8 ? tail[n] : 0x80;
}

FUNCTION void hash_read(hash_state *h, void *digest, size_t size)
{
    for (word *out = digest, *end = out + size / 4; out < end; out += 2) {
        ascon_permute(h);
        out[0] = __builtin_bswap32(h->x[0] >> 32);
        out[1] = __builtin_bswap32(h->x[0]);
    }
}
