/* The samplers in software. */
#pragma once

#include "poly.h"
#include "stream.h"

/* A word with ones in the low bits of each field. */
INLINE uint32_t in_each_field(unsigned field_bits, unsigned bits)
{
    uint32_t mask = 0;
    UNROLLED for (unsigned at = 0; at + bits <= 32; at += field_bits) mask |= low_bits(bits) << at;
    return mask;
}

/* For each field of 2 eta bits: eta, plus the ones in its low half, less those in its high. */
INLINE uint32_t raised_samples(uint32_t x, unsigned eta)
{
    const uint32_t low = in_each_field(2 * eta, eta);
    uint32_t ones = 0;
    x ^= ~low;
    if (eta & (eta - 1)) {
        UNROLLED for (unsigned n = 0; n < eta; n++) ones += x >> n & in_each_field(eta, 1);
    } else {
        ones = x;
        UNROLLED for (unsigned n = 1; n < eta; n *= 2)
            ones = (ones & in_each_field(2 * n, n)) + (ones >> n & in_each_field(2 * n, n));
    }
    return (ones & low) + (ones >> eta & low);
}

INLINE void store_samples(coefficient *out, uint32_t bits, unsigned count, unsigned eta)
{
#if PQRV_HAS_KYBER
    UNROLLED for (unsigned n = 0; n < count; n += 2, bits >>= 4 * eta)
        *(word *)(out + n) = eta == 2 ? pqrv_kyber_cbd2(bits) : pqrv_kyber_cbd3(bits);
#else
    const uint32_t raised = raised_samples(bits, eta);
    UNROLLED for (unsigned n = 0; n < count; n += 2) {
        uint32_t first = field(&raised, n, 2 * eta), second = field(&raised, n + 1, 2 * eta);
        if (NARROW)
            *(word *)(out + n) = reduce_word(first + (second << 16) + in_both_halves(Q - eta));
        else out[n] = first - eta, out[n + 1] = second - eta;
    }
#endif
}

INLINE void noise_begin(unsigned eta) { (void)eta; }

INLINE void noise_read(coefficient *out, size_t count, stream *s, unsigned eta)
{
    /* A chunk is as many pairs of samples as fit a word. */
    const unsigned samples = 8 / eta * 2, bits = 2 * eta * samples;
    const unsigned chunks = bits == 32 ? 2 : fields_in_group(bits), words = chunks * bits / 32;
    uint32_t stream_words[NOISE_BYTES / 4], *in = stream_words;
    stream_read(s, in, count * eta / 4);
    ROLLED for (coefficient *end = out + count; out < end; out += chunks * samples, in += words) {
        uint32_t group[5];
        UNROLLED for (unsigned n = 0; n < words; n++) group[n] = in[n];
        UNROLLED for (unsigned n = 0; n < chunks; n++)
            store_samples(out + n * samples, field(group, n, bits), samples, eta);
    }
}

#ifdef UNIFORM_BITS
/* Its branches follow the candidates, which are public. */
FUNCTION void uniform_read(coefficient *out, stream *s)
{
    const unsigned candidates = 192 / UNIFORM_BITS, bound = (1 << UNIFORM_BITS) / Q * Q;
    coefficient kept[UNIFORM_RUN + 16] __attribute__((aligned(4))), *next = kept;
    uint32_t words[UNIFORM_FIRST_BYTES / 4];
    for (size_t size = sizeof words; next < kept + UNIFORM_RUN; size = 24) {
        stream_read(s, words, size);
        const uint32_t *in = words, *end = in + size / 4;
        ROLLED for (; (in < end) & (next < kept + UNIFORM_RUN); in += 6) {
            uint32_t group[6];
            UNROLLED for (unsigned n = 0; n < 6; n++) group[n] = in[n];
            UNROLLED for (unsigned n = 0; n < candidates; n++) {
                uint32_t x = field(group, n, UNIFORM_BITS);
                *next = bound == Q ? x : transformed(x);
                next += x < bound;
            }
        }
    }
    copy(out, kept, UNIFORM_RUN * sizeof *out);
}
#endif

INLINE void sampling_end(poly *p) { (void)p; }
