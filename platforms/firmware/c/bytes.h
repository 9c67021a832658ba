/* Between words and a caller's bytes, which may have any alignment. Whole words are faster. */
#pragma once

#include "base.h"

FUNCTION void load_bytes(word *to, unsigned words, const uint8_t *from, size_t size)
{
    ROLLED for (size_t n = 0; n < 4 * words; n++) ((uint8_t *)to)[n] = n < size ? from[n] : 0;
}

FUNCTION void store_bytes(uint8_t *to, const word *from, size_t size)
{
    ROLLED for (size_t n = 0; n < size; n++) to[n] = opaque(((const uint8_t *)from)[n]);
}

/* Zeros fill the words that the size leaves. */
INLINE void load(word *to, unsigned words, const uint8_t *from, size_t size)
{
    if (size < 4 * words || (uintptr_t)from % 4) load_bytes(to, words, from, size);
    else UNROLLED for (unsigned n = 0; n < words; n++) to[n] = ((const word *)from)[n];
}

INLINE void store(uint8_t *to, const word *from, unsigned words, size_t size)
{
    if (size < 4 * words || (uintptr_t)to % 4) store_bytes(to, from, size);
    else UNROLLED for (unsigned n = 0; n < words; n++) ((word *)to)[n] = from[n];
}
