/* FrodoKEM's products and sampler in software, with or without the packed multiply-add.
 *
 * A is made eight rows at a time. A factor is an entry, or for the instruction a word of two. */
#pragma once

#include "frodo_rows.h"

#if PQRV_HAS_FRODO
typedef word factor;
#define multiply pqrv_frodo_dot
#else
typedef entry factor;
INLINE uint32_t multiply(uint32_t a, uint32_t b) { return a * b; }
#endif

#define PER_FACTOR (sizeof(factor) / sizeof(entry))
#define FACTORS (N / PER_FACTOR)

INLINE uint32_t sample_pair(uint32_t bits)
{
    const uint32_t ones = 0x10001, negative = bits & ones, numbers = bits >> 1 & 0x7FFF7FFF;
    uint32_t size = 0;
    UNROLLED for (unsigned n = 0; n < LARGEST_SAMPLE; n++)
        size += (numbers + in_both_halves(0x7FFF - noise_table[n])) >> 15 & ones;
    /* Negating 2^15 + size instead leaves no carry to cross between the halves. */
    return (((size ^ negative * opaque(0x7FFF)) + negative) ^ negative << 15);
}

/* Sixteen sums stay in registers, so that each load serves four products. */
FUNCTION void add_rows_times_secret(entry *sums, const entry *rows, const entry *secret)
{
    ROLLED for (unsigned tile = 0; tile < 4; tile++) {
        const unsigned row = tile / 2 * 4, column = tile % 2 * 4;
        const factor *x = (const factor *)rows + row * FACTORS, *end = x + FACTORS;
        const factor *s = (const factor *)secret + column * FACTORS;
        uint32_t totals[16];
        UNROLLED for (unsigned n = 0; n < 16; n++) totals[n] = 0;
        ROLLED for (; x < end; x++, s++) {
            uint32_t secrets[4];
            UNROLLED for (unsigned k = 0; k < 4; k++) secrets[k] = s[k * FACTORS];
            UNROLLED for (unsigned n = 0; n < 16; n++)
                totals[n] += multiply(x[n / 4 * FACTORS], secrets[n % 4]);
        }
        UNROLLED for (unsigned n = 0; n < 16; n++)
            sums[(row + n / 4) * NBAR + column + n % 4] += totals[n];
    }
}

/* Sixteen factors of the secret stay in registers, from so many of its rows. */
#define DEPTH (NBAR / PER_FACTOR)
#define AT_ONCE (16 / DEPTH)

FUNCTION void add_secret_times_rows(entry *sums, entry *rows, const entry *secret)
{
#if PQRV_HAS_FRODO
    /* Each pair of rows becomes a row of their even columns and a row of their odd ones. */
    for (word *x = (word *)rows; x < (word *)rows + NBAR * FACTORS; x += FACTORS)
        _Pragma("GCC unroll 4") for (word *end = x + FACTORS; x < end; x++) {
            uint32_t upper = x[0], lower = x[FACTORS], moved = (upper >> 16 ^ lower) & 0xFFFF;
            x[0] = upper ^ moved << 16, x[FACTORS] = lower ^ moved;
        }
#endif
    ROLLED for (unsigned first = 0; first < NBAR; first += AT_ONCE) {
        uint32_t s[16];
        UNROLLED for (unsigned n = 0; n < 16; n++)
            s[n] = ((const factor *)(secret + (first + n / DEPTH) * N))[n % DEPTH];
        ROLLED for (unsigned parity = 0; parity < PER_FACTOR; parity++) {
            const factor *x = (const factor *)rows + parity * FACTORS;
            entry *out = sums + first * N + parity, *end = out + N;
            ROLLED for (; out < end; out += PER_FACTOR, x++) {
                uint32_t totals[AT_ONCE];
                UNROLLED for (unsigned k = 0; k < AT_ONCE; k++) totals[k] = out[k * N];
                UNROLLED for (unsigned i = 0; i < DEPTH; i++)
                    UNROLLED for (unsigned k = 0; k < AT_ONCE; k++)
                        totals[k] += multiply(x[i * N], s[k * DEPTH + i]);
                UNROLLED for (unsigned k = 0; k < AT_ONCE; k++) out[k * N] = totals[k];
            }
        }
    }
}

FUNCTION void add_product_with_a(entry *sums, const word *seed, const entry *secret,
                                 int secret_first)
{
    wide_matrix rows;
    row_maker maker;
    start_rows(&maker, seed);
    ROLLED for (unsigned i = 0; i < N; i++) {
        make_row(&maker, rows + i % NBAR * N, i);
        if (i % NBAR != NBAR - 1) continue;
        if (secret_first) add_secret_times_rows(sums, rows, secret + i - (NBAR - 1));
        else add_rows_times_secret(sums + (i - (NBAR - 1)) * NBAR, rows, secret);
    }
}

INLINE void add_a_times_secret(entry *sums, const word *seed, const entry *secret)
{
    add_product_with_a(sums, seed, secret, 0);
}

INLINE void add_secret_times_a(entry *sums, const word *seed, const entry *secret)
{
    add_product_with_a(sums, seed, secret, 1);
}
