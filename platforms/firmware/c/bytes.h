/* Between words and a caller's bytes, which may have any alignment. Whole words are faster. */
#pragma once

#include "base.h"

FUNCTION void load_bytes(word *to, unsigned words, const uint8_t *from, size_t size)
{
    for (unsigned n = 0; n < words; n++) to[n] = 0;
    ROLLED for (size_t n = 0; n < size; n++) ((uint8_t *)to)[n] = opaque(from[n]);
}

FUNCTION void store_bytes(uint8_t *to, const word *from, size_t size)
{
    ROLLED for (size_t n = 0; n < size; n++) to[n] = opaque(((const uint8_t *)from)[n]);
}

INLINE int is_odd(const uint8_t *bytes, unsigned words, size_t size)
{
    return __builtin_expect((size ^ 4 * words) | (uintptr_t)bytes % 4, 0);
}

/* Zeros fill the words that the size leaves. Odd bytes pass through a spare block, so that the
 * caller's words can stay in registers. */
INLINE void load(word *to, unsigned words, const uint8_t *from, size_t size)
{
    word spare[4];
    const word *whole = (const word *)from;
    if (is_odd(from, words, size)) load_bytes(spare, words, from, size), whole = spare;
    UNROLLED for (unsigned n = 0; n < words; n++) to[n] = whole[n];
}

INLINE void store(uint8_t *to, const word *from, unsigned words, size_t size)
{
    word spare[4], *whole = is_odd(to, words, size) ? spare : (word *)to;
    UNROLLED for (unsigned n = 0; n < words; n++) whole[n] = from[n];
    if (is_odd(to, words, size)) store_bytes(to, spare, size);
}
