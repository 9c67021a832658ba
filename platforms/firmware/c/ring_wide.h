/* Products in software, modulo a prime of 25 bits, by Shoup's method.
 *
 * Coefficients are signed and are never fully reduced. An inverse transform gives each within
 * q / 16 of [0, q). */
#pragma once

#include "poly.h"

#define SPAN 1
#define DECLARE_WORK(work, p) element *work = (p)->c

typedef uint32_t element;

INLINE element entering(const poly *p, unsigned n, int summed) { return (void)summed, p->c[n]; }

INLINE element times(element x, twiddle w)
{
    return x * w.value - signed_high_product(x, w.over_q) * opaque(Q);
}

INLINE element plus(element a, element b) { return a + b; }
INLINE element minus(element a, element b) { return a - b; }
INLINE element untwisted(element x, twiddle w) { return times(x, w); }
INLINE element transformed(element x) { return x; }
INLINE void leave(poly *p, unsigned n, element x) { p->c[n] = x; }

#include "ntt.h"

typedef struct {
    const poly *vector;
} held_vector;

INLINE void vector_hold(held_vector *held, const poly *vector) { held->vector = vector; }

/* Montgomery's reduction leaves a factor of 2^-32, which the table of twists undoes. */
FUNCTION void vector_dot(poly *restrict out, const poly *row, const held_vector *held)
{
    _Pragma("GCC unroll 2") for (unsigned n = 0; n < N; n++) {
        int64_t sum = 0;
        UNROLLED for (unsigned k = 0; k < RANK; k++)
            sum += (int64_t)(int32_t)row[k].c[n] * (int32_t)held->vector[k].c[n];
        uint32_t multiple = (uint32_t)sum * Q_INVERSE;
        out->c[n] = (uint32_t)(sum >> 32) - signed_high_product(multiple, opaque(Q));
    }
}
