/* Ascon's permutation. Its linear layer stays within each slice, so it is fixsliced by design. */
#pragma once

#include "base.h"

#if PQRV_HAS_ROUNDS
#include "rounds.h"

FUNCTION void ascon_permute(uint64_t *x, unsigned rounds)
{
    unit_begin((word *)x, 10, rounds), unit_end((word *)x, 10);
}
#else
#if PQRV_HAS_ASCON
INLINE uint32_t spread_half(uint32_t half, uint32_t other, unsigned n)
{
    return n == 0   ? pqrv_ascon_spread0(half, other)
           : n == 1 ? pqrv_ascon_spread1(half, other)
           : n == 2 ? pqrv_ascon_spread2(half, other)
           : n == 3 ? pqrv_ascon_spread3(half, other)
                    : pqrv_ascon_spread4(half, other);
}

INLINE uint64_t spread(uint64_t x, unsigned n)
{
    return (uint64_t)spread_half(x >> 32, x, n) << 32 | spread_half(x, x >> 32, n);
}
#else
INLINE uint64_t spread(uint64_t x, unsigned n)
{
    static const uint8_t places[5][2] = {{19, 28}, {61, 39}, {1, 6}, {10, 17}, {7, 41}};
    return x ^ rotate_left64(x, 64 - places[n][0]) ^ rotate_left64(x, 64 - places[n][1]);
}
#endif

FUNCTION void ascon_permute(uint64_t *x, unsigned rounds)
{
    uint64_t a = x[0], b = x[1], c = x[2], d = x[3], e = x[4];
    ROLLED for (uint32_t constant = 0x3C + 0x0F * rounds; constant > 0x3C; constant -= 0x0F) {
        a ^= e;
        e ^= d;
        c ^= b ^ constant;
        uint64_t p = a ^ (~b & c), q = b ^ (~c & d), r = c ^ (~d & e);
        uint64_t s = d ^ (~e & a), t = e ^ (~a & b);
        a = spread(p ^ t, 0);
        b = spread(q ^ p, 1);
        c = spread(~r, 2);
        d = spread(s ^ r, 3);
        e = spread(t, 4);
    }
    x[0] = a, x[1] = b, x[2] = c, x[3] = d, x[4] = e;
}
#endif
