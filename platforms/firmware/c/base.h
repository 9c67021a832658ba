/* What all the firmware shares. It needs GCC or Clang, and a little-endian processor. */
#pragma once

#include "pqhdl_firmware.h"

#define INLINE static inline __attribute__((always_inline, unused))
#define FUNCTION static __attribute__((noinline, unused))
#define UNROLLED _Pragma("GCC unroll 80")
#define ROLLED _Pragma("GCC unroll 1")

/* Bytes move four at a time, so every buffer is aligned. */
typedef uint32_t __attribute__((may_alias)) word;

#define SEED_BYTES 32
#define SEED_WORDS 8

INLINE uint32_t low_bits(unsigned bits) { return (uint32_t)((1ull << bits) - 1); }
INLINE uint32_t in_both_halves(uint32_t x) { return x * 0x10001u; }
INLINE uint32_t high_product(uint32_t a, uint32_t b) { return (uint64_t)a * b >> 32; }
INLINE int32_t signed_high_product(int32_t a, int32_t b) { return (int64_t)a * b >> 32; }
INLINE uint32_t rotate_left(uint32_t x, unsigned n) { return x << n | x >> (-n & 31); }
INLINE uint64_t rotate_left64(uint64_t x, unsigned n) { return x << n | x >> (-n & 63); }

/* Swap-moves. The bits under the mask trade places with those so far above them: in x, or in b
 * and in a. */
INLINE uint32_t swap_bits(uint32_t x, uint32_t mask, unsigned shift)
{
    const uint32_t moved = (x >> shift ^ x) & mask;
    return x ^ moved ^ moved << shift;
}

INLINE void exchange(uint32_t *a, uint32_t *b, uint32_t mask, unsigned shift)
{
    const uint32_t moved = (*a >> shift ^ *b) & mask;
    *b ^= moved;
    *a ^= moved << shift;
}

/* Transposes: one bit of each word's index trades places with one bit of each bit's index. */
INLINE void trade_indices(uint32_t *x, unsigned count, unsigned words, unsigned bits)
{
    UNROLLED for (unsigned n = 0; n < count; n++)
        if (!(n & words)) exchange(x + n, x + n + words, ~0u / ((1u << bits) + 1), bits);
}

/* Hides a value from the optimizer, which might turn a mask into a branch, or a product by a
 * constant into several instructions. */
INLINE uint32_t opaque(uint32_t x)
{
    __asm__("" : "+r"(x));
    return x;
}

#include "parameters.h"

/* y ^ two left rotations of x. A shift's result comes a cycle late on VexRiscv, and the compiler
 * does not know, so all four are made before any is used. */
INLINE uint32_t with_rotations(uint32_t y, uint32_t x, unsigned first, unsigned second)
{
    uint32_t a = x << first, b = x >> (32 - first), c = x << second, d = x >> (32 - second);
    __asm__("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d));
    return opaque(y ^ (a | b)) ^ (c | d);
}

/* Keeps loads ahead of custom instructions, and stores behind them: VexRiscv holds one until any
 * load or store before it has retired. */
INLINE void fence_run(void) { __asm__ volatile("" ::: "memory"); }

INLINE uint32_t ones_unless_zero(uint32_t x) { return opaque((int32_t)(x | -x) >> 31); }

INLINE int misaligned(const void *a, const void *b, const void *c, const void *d)
{
    return ((uintptr_t)a | (uintptr_t)b | (uintptr_t)c | (uintptr_t)d) % 4 != 0;
}

#include "call.h"

/* Sizes are in bytes, and multiples of 8. */
FUNCTION void copy(void *to, const void *from, size_t size)
{
    const word *in = from, *end = in + size / 4;
    for (word *out = to; in < end; in += 2, out += 2) {
        uint32_t first = in[0], second = in[1];
        out[0] = first;
        out[1] = second;
    }
}

FUNCTION void clear(void *to, size_t size)
{
    for (word *out = to, *end = out + size / 4; out < end; out += 2) out[0] = out[1] = 0;
}

/* All ones, unless the two are equal. */
FUNCTION uint32_t differ(const void *a, const void *b, size_t size)
{
    uint32_t found = 0;
    for (const word *x = a, *y = b, *end = x + size / 4; x < end; x += 2, y += 2)
        found |= (x[0] ^ y[0]) | (x[1] ^ y[1]);
    return ones_unless_zero(found);
}

FUNCTION void replace_if(uint32_t mask, word *kept, const void *other, size_t size)
{
    for (size_t n = 0; n < size / 4; n++) kept[n] ^= mask & (kept[n] ^ ((const word *)other)[n]);
}

/* A byte and then an aligned message, in size / 4 + 1 words. */
FUNCTION void prefix(word *to, uint8_t first, const void *message, size_t size)
{
    uint32_t carried = first;
    for (const word *in = message, *end = in + size / 4; in < end; in++) {
        *to++ = carried | *in << 8;
        carried = *in >> 24;
    }
    *to = carried;
}

/* Field n of a little-endian string of bits. With constant arguments it is two shifts or so. */
INLINE uint32_t field(const uint32_t *words, unsigned n, unsigned bits)
{
    unsigned at = n * bits / 32, shift = n * bits % 32;
    uint32_t x = words[at] >> shift;
    if (shift + bits > 32) x |= words[at + 1] << (32 - shift);
    return x & low_bits(bits);
}

INLINE void add_field(uint32_t *words, unsigned n, unsigned bits, uint32_t x)
{
    unsigned at = n * bits / 32, shift = n * bits % 32;
    words[at] = shift ? words[at] | x << shift : x;
    if (shift + bits > 32) words[at + 1] = x >> (32 - shift);
}

/* The fewest fields that fill whole words. */
INLINE unsigned fields_in_group(unsigned bits) { return 32 / (bits & -bits); }
