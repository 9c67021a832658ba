/* Kyber's products with instructions, a block of two coefficients at a time.
 *
 * A twiddle is w 2^12 modulo q, in both halves. */
#pragma once

#include "poly.h"

#define SPAN 1
#define DECLARE_WORK(work, p) element *work = (p)->words

typedef uint32_t element;

#define times pqrv_kyber_multiply
#define plus pqrv_kyber_add
#define minus pqrv_kyber_subtract
#define untwisted pqrv_kyber_multiply

INLINE element entering(const poly *p, unsigned n, int summed) { return (void)summed, p->words[n]; }
INLINE element transformed(element x) { return x; }
INLINE void leave(poly *p, unsigned n, element x) { p->words[n] = x; }

#include "ntt.h"

/* For each block, the two factors that give a product's even half, and the two for its odd. */
typedef struct {
    uint32_t factors[N / 2][RANK][2];
} held_vector;

FUNCTION void vector_hold(held_vector *restrict held, const poly *restrict vector)
{
    const uint32_t r_squared = in_both_halves((1 << 2 * Q_BITS) % Q);
    ROLLED for (unsigned n = 0; n < N / 2; n++) {
        uint32_t s[RANK], gamma = gammas[n];
        UNROLLED for (unsigned k = 0; k < RANK; k++) s[k] = vector[k].words[n];
        UNROLLED for (unsigned k = 0; k < RANK; k++) {
            held->factors[n][k][0] = times(s[k], gamma);
            held->factors[n][k][1] = times(rotate_left(s[k], 16), r_squared);
        }
    }
}

/* So many blocks' operands fit the registers. */
#define AT_ONCE 4
#define EACH(n, count) UNROLLED for (unsigned n = 0; n < (count); n++)

FUNCTION void vector_dot(poly *restrict out, const poly *restrict row,
                         const held_vector *restrict held)
{
    ROLLED for (unsigned first = 0; first < N / 2; first += AT_ONCE) {
        uint32_t sums[2 * AT_ONCE];
        EACH(k, RANK) {
            uint32_t a[AT_ONCE], b[2 * AT_ONCE];
            EACH(n, AT_ONCE) a[n] = row[k].words[first + n];
            EACH(n, 2 * AT_ONCE) b[n] = held->factors[first + n / 2][k][n % 2];
            fence_run();
            EACH(n, 2 * AT_ONCE) b[n] = times(a[n / 2], b[n]);
            EACH(n, 2 * AT_ONCE) sums[n] = k ? plus(sums[n], b[n]) : b[n];
        }
        /* The first sum's upper half and the second's lower change places. */
        EACH(n, AT_ONCE) {
            uint32_t moved = (sums[2 * n] >> 16 ^ sums[2 * n + 1]) & 0xFFFF;
            sums[2 * n] = plus(sums[2 * n] ^ moved << 16, sums[2 * n + 1] ^ moved);
        }
        fence_run();
        EACH(n, AT_ONCE) out->words[first + n] = sums[2 * n];
    }
}
