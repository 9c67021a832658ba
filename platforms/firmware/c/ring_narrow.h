/* Products in software, modulo a prime of up to 14 bits.
 *
 * A twiddle is w 2^32 / q, rounded up. The low word of its product by x is the fraction of x w / q,
 * and the high word of that times q is x w modulo q: two instructions, exact for x in
 * [0, 2^32 / q). A multiple of q, added once, keeps every x positive. */
#pragma once

#include "poly.h"

#define SPAN (N >> LAYERS)
#define BIAS ((LAYERS / 2 + 2) * Q)
#define DECLARE_WORK(work, p) element work[N]

typedef uint32_t element;

INLINE element entering(const poly *p, unsigned n, int summed) { return p->c[n] + summed * BIAS; }
INLINE element times(element x, twiddle w) { return signed_high_product(x * w, opaque(Q)); }
INLINE element plus(element a, element b) { return a + b; }
INLINE element minus(element a, element b) { return a - b; }
INLINE element untwisted(element x, twiddle w) { return high_product(x * w, Q); }
INLINE element transformed(element x) { return untwisted(x, 0xFFFFFFFF / Q + 1); }
INLINE void leave(poly *p, unsigned n, element x) { p->c[n] = x; }

#include "ntt.h"

typedef struct {
    const poly *vector;
#if SPAN == 2
    /* Each odd coefficient, times its block's gamma. */
    coefficient wrapped[RANK][N / 2];
#endif
} held_vector;

FUNCTION void vector_hold(held_vector *held, const poly *vector)
{
    held->vector = vector;
#if SPAN == 2
    _Pragma("GCC unroll 2") for (unsigned n = 0; n < N / 2; n++)
        UNROLLED for (unsigned k = 0; k < RANK; k++)
            held->wrapped[k][n] = untwisted(vector[k].c[2 * n + 1], gammas[n]);
#endif
}

INLINE uint32_t reduce_sum(uint32_t x)
{
    return x - (high_product(x, (1ull << (31 + Q_BITS)) / Q + 1) >> (Q_BITS - 1)) * opaque(Q);
}

FUNCTION void vector_dot(poly *restrict out, const poly *row, const held_vector *held)
{
    const poly *s = held->vector;
    _Pragma("GCC unroll 2") for (unsigned n = 0; n < N; n += 2) {
        uint32_t even = 0, odd = 0;
        UNROLLED for (unsigned k = 0; k < RANK; k++) {
            uint32_t a0 = row[k].c[n], a1 = row[k].c[n + 1], s0 = s[k].c[n], s1 = s[k].c[n + 1];
#if SPAN == 2
            even += a0 * s0 + a1 * held->wrapped[k][n / 2];
            odd += a0 * s1 + a1 * s0;
#else
            even += a0 * s0;
            odd += a1 * s1;
#endif
        }
        out->c[n] = reduce_sum(even);
        out->c[n + 1] = reduce_sum(odd);
    }
}
