/* What Romulus-N and Romulus-M share, in version 1.3. */
#pragma once

#include "aead.h"
#include "skinny.h"

typedef struct {
    word state[4], tweakey[12];
    uint64_t counter;
    /* Whether the next block that is absorbed goes in the tweak. */
    int odd;
    cipher_key key;
} romulus;

INLINE void romulus_begin(romulus *r, const job *j)
{
    clear(r->state, sizeof r->state);
    clear(r->tweakey, 16);
    copy(r->tweakey + 8, j->key, 16);
    r->counter = 1, r->odd = 0;
}

INLINE void count(romulus *r)
{
    r->counter = r->counter << 1 ^ (r->counter >> 55 ? 1ull << 56 | 0x95 : 0);
}

FUNCTION void set_tweak(romulus *r, const word *tweak)
{
    copy(r->tweakey + 4, tweak, 16);
    cipher_expand(&r->key, r->tweakey);
}

INLINE void encrypt_state(romulus *r, uint32_t domain)
{
    cipher_tweak(&r->key, 0, r->counter, r->counter >> 32 | domain << 24);
    cipher_encrypt_one(&r->key, r->state);
}

INLINE void pad(word *block, size_t size)
{
    if (size < 16) add_byte(block, 15, size);
}

/* The matrix G. */
INLINE void give_state(word *to, const romulus *r)
{
    UNROLLED for (unsigned n = 0; n < 4; n++) {
        const uint32_t x = r->state[n];
        to[n] = (x >> 1 & 0x7F7F7F7F) | ((x ^ x << 7) & 0x80808080);
    }
}

/* Blocks take turns to enter the state and the tweak. Gives whether the last was padded. */
FUNCTION int absorb(romulus *r, const uint8_t *bytes, size_t total, uint32_t domain)
{
    for (size_t at = 0;; at += 16) {
        word block[4];
        const size_t size = block_size(total, at, 4);
        load(block, 4, size ? bytes + at : NULL, size);
        pad(block, size);
        if (r->odd) set_tweak(r, block), encrypt_state(r, domain);
        else add_words(r->state, block, 4);
        count(r);
        r->odd ^= 1;
        if (at + size == total) return size < 16;
    }
}

/* The function rho, on a block of the text. Gives its size. */
INLINE size_t rho(romulus *r, const job *j, size_t at)
{
    word stream[4], block[4];
    give_state(stream, r);
    const size_t size = pass_text(j, at, block, 4, stream);
    pad(block, size);
    add_words(r->state, block, 4);
    count(r);
    return size;
}
