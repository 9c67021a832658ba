/* GIFTb-128 on its four slices. When it is fixsliced, slice 3 never moves and the others turn
 * within nibbles, bytes or halves, in one of five forms. */
#pragma once

#include "base.h"

#define GIFT_ROUNDS 40
/* The layouts and the two S-boxes repeat together after so many rounds. */
#if PQRV_HAS_GIFT
#define GIFT_RUN 10
#else
#define GIFT_RUN (2 * GIFT_PERIOD)
#endif

typedef struct {
    uint32_t rounds[GIFT_ROUNDS][2];
} cipher_key;

INLINE uint32_t next_key_word(uint32_t x)
{
    return (x >> 2 & 0x3FFF0000) | (x << 14 & 0xC0000000) | (x << 4 & 0xFFF0) | (x >> 12 & 0xF);
}

FUNCTION void cipher_expand(cipher_key *key, const void *bytes)
{
    uint32_t k[4];
    UNROLLED for (unsigned n = 0; n < 4; n++) k[n] = __builtin_bswap32(((const word *)bytes)[n]);
    ROLLED for (unsigned first = 0; first < GIFT_ROUNDS; first += GIFT_PERIOD) {
        UNROLLED for (unsigned form = 0; form < GIFT_PERIOD; form++) {
            const uint32_t next = next_key_word(k[3]), even = (first + form) % 2 - 1;
            key->rounds[first + form][0] = gift_lay_out(k[3], form);
            key->rounds[first + form][1] = gift_lay_out(k[1], form) ^ even;
            k[3] = k[2], k[2] = k[1], k[1] = k[0], k[0] = next;
        }
    }
}

/* Neither circuit has a NOT. So an even round leaves slice 0 complemented, and its key does the
 * same to slices 2 and 3, which is what an odd round's circuit wants. */
INLINE void sub_cells(uint32_t *s, int odd)
{
    const uint32_t a = s[1] ^ (odd ? s[0] | s[2] : s[0] & s[2]);
    const uint32_t b = s[0] ^ (odd ? a | s[3] : a & s[3]);
    const uint32_t c = s[2] ^ (odd ? s[0] & a : s[0] | a);
    s[0] = s[3] ^ c;
    s[1] = a ^ s[0];
    s[2] = c ^ (b & s[1]);
    s[3] = b;
}

INLINE uint32_t move_and_add(uint32_t x, unsigned round, unsigned slice, uint32_t added)
{
#if PQRV_HAS_GIFT
    (void)round;
    return slice == 0   ? pqrv_gift_slice0(x, added)
           : slice == 1 ? pqrv_gift_slice1(x, added)
           : slice == 2 ? pqrv_gift_slice2(x, added)
                        : pqrv_gift_slice3(x, added);
#else
    return gift_move(x, round % GIFT_PERIOD * 4 + slice) ^ added;
#endif
}

/* Two blocks share the loads of the key. */
INLINE void gift_rounds(const cipher_key *key, const word *in, word *out, unsigned words)
{
    uint32_t s[8];
    UNROLLED for (unsigned n = 0; n < words; n++) s[n] = in[n];
    ROLLED for (unsigned first = 0; first < GIFT_ROUNDS; first += GIFT_RUN) {
        UNROLLED for (unsigned round = 0; round < GIFT_RUN; round++) {
            const uint32_t *k = key->rounds[first + round];
            const uint32_t added[4] = {0, k[0], k[1], gift_constants[first + round]};
            UNROLLED for (unsigned n = 0; n < words; n += 4) sub_cells(s + n, round % 2);
            UNROLLED for (unsigned n = 0; n < words; n++)
                s[n] = move_and_add(s[n], round, n % 4, added[n % 4]);
        }
    }
    UNROLLED for (unsigned n = 0; n < words; n++) out[n] = s[n];
}

FUNCTION void cipher_encrypt_one(const cipher_key *key, const word *in, word *out)
{
    gift_rounds(key, in, out, 4);
}

FUNCTION void cipher_encrypt_two(const cipher_key *key, const word *in, word *out)
{
#if GIFT_PERIOD > 1
    /* The masks leave no registers for a second block. */
    cipher_encrypt_one(key, in, out), cipher_encrypt_one(key, in + 4, out + 4);
#else
    gift_rounds(key, in, out, 8);
#endif
}
