/* What Romulus-N and Romulus-M share, in version 1.3. */
#pragma once

#include "aead.h"
#include "skinny.h"

typedef struct {
    word state[4], tweakey[12];
    /* It has 56 bits. */
    uint32_t low, high;
    /* Whether the next block that is absorbed goes in the tweak. */
    int odd;
    /* Whether the state is in the unit. */
    int running;
    cipher_key key;
} romulus;

INLINE void romulus_begin(romulus *r, const job *j)
{
    UNROLLED for (unsigned n = 0; n < 4; n++)
        r->state[n] = r->tweakey[n] = 0, r->tweakey[8 + n] = j->key[n];
    r->low = 1, r->high = 0, r->odd = r->running = 0;
}

INLINE void count(romulus *r)
{
    const uint32_t low = r->low, high = r->high;
    r->low = low << 1 ^ (high >> 23) * 0x95;
    r->high = (high << 1 | low >> 31) & 0xFFFFFF;
}

INLINE void set_tweak(romulus *r, const word *tweak)
{
    UNROLLED for (unsigned n = 0; n < 4; n++) r->tweakey[4 + n] = tweak[n];
    cipher_expand(&r->key, r->tweakey);
}

/* The unit works while the processor fetches the next block. */
INLINE word *state_of(romulus *r)
{
#if PQRV_HAS_ROUNDS
    if (r->running) unit_end(r->state, 4), r->running = 0;
#endif
    return r->state;
}

INLINE void encrypt_state(romulus *r, uint32_t domain)
{
    cipher_tweak(&r->key, 0, r->low, r->high | domain << 24);
#if PQRV_HAS_ROUNDS
    unit_begin(state_of(r), 4, 0), r->running = 1;
#else
    cipher_encrypt_one(&r->key, r->state, r->state);
#endif
}

INLINE void pad(word *block, size_t size)
{
    block[3] |= size % 16 << 24;
}

/* The matrix G. */
INLINE void give_state(word *to, romulus *r)
{
    const word *state = state_of(r);
    UNROLLED for (unsigned n = 0; n < 4; n++) {
        const uint32_t x = state[n];
        to[n] = (x >> 1 & 0x7F7F7F7F) | ((x ^ x << 7) & 0x80808080);
    }
}

/* Blocks take turns to enter the state and the tweak. Gives whether the last was padded. */
INLINE int absorb(romulus *r, const uint8_t *bytes, size_t total, uint32_t domain)
{
    for (size_t at = 0;; at += 16) {
        word block[4];
        const size_t size = take(bytes, total, at, block, 4);
        pad(block, size);
        if (r->odd) set_tweak(r, block), encrypt_state(r, domain);
        else add_words(state_of(r), block, 4);
        count(r);
        r->odd ^= 1;
        if (at + size == total) return size < 16;
    }
}

/* The function rho, on a block of the text. Gives its size. */
INLINE size_t rho(romulus *r, const job *j, size_t at)
{
    word stream[4], block[4];
    const size_t size = take_text(j, at, block, 4);
    count(r);
    give_state(stream, r);
    give_text(j, at, block, 4, stream);
    pad(block, size);
    add_words(r->state, block, 4);
    return size;
}
