/* The rows of A from AES by tables. That is safe only because its key and blocks are public.
 *
 * After two rounds, a block is still the XOR of a part that follows its row and a part that follows
 * its column. So each part is made once, and a block takes eight rounds. */
#pragma once

#include "aes_sbox.h"
#include "aes_schedule.h"
#include "frodo_matrix.h"

#define SHARED_ROUNDS 2

/* In one piece, and with two tables in place of four, so that it stays in a cache of 4 KB. */
typedef struct {
    uint32_t mixed[2][256], keys[AES_ROUNDS + 1][4], columns[N / 8][4];
} row_maker;

INLINE const uint8_t *look_up(const row_maker *maker, const uint32_t *state, unsigned c, unsigned r)
{
    const uint32_t x = state[(c + r) % 4], offset = (r ? x >> (8 * r - 2) : x << 2) & 0x3FC;
    return (const uint8_t *)maker->mixed[r % 2] + offset;
}

INLINE void table_round(const row_maker *maker, uint32_t *state, unsigned round)
{
    uint32_t next[4], t[4];
    UNROLLED for (unsigned c = 0; c < 4; c++) {
        UNROLLED for (unsigned r = 0; r < 4; r++) t[r] = *(const word *)look_up(maker, state, c, r);
        next[c] = maker->keys[round][c] ^ t[0] ^ t[1] ^ rotate_left(t[2] ^ t[3], 16);
    }
    UNROLLED for (unsigned c = 0; c < 4; c++) state[c] = next[c];
}

FUNCTION void first_rounds(const row_maker *maker, uint32_t *state, uint32_t first_word)
{
    copy(state, maker->keys[0], sizeof maker->keys[0]);
    state[0] ^= first_word;
    ROLLED for (unsigned round = 1; round <= SHARED_ROUNDS; round++)
        table_round(maker, state, round);
}

FUNCTION void start_rows(row_maker *maker, const word *seed)
{
    uint32_t origin[4];
    ROLLED for (unsigned x = 0; x < 256; x += 4) {
        uint32_t four = substitute_word(x * 0x01010101 + 0x03020100);
        ROLLED for (unsigned n = x; n < x + 4; n++, four >>= 8) {
            const uint32_t s = four & 0xFF, twice = s << 1 ^ (s >> 7) * 0x11B;
            maker->mixed[0][n] = twice | s << 8 | s << 16 | (twice ^ s) << 24;
            maker->mixed[1][n] = rotate_left(maker->mixed[0][n], 8);
        }
    }
    aes_schedule((word *)maker->keys, seed);
    first_rounds(maker, origin, 0);
    ROLLED for (unsigned j = 0; j < N; j += 8) {
        first_rounds(maker, maker->columns[j / 8], j << 16);
        UNROLLED for (unsigned c = 0; c < 4; c++) maker->columns[j / 8][c] ^= origin[c];
    }
}

FUNCTION void make_row(const row_maker *maker, entry *row, unsigned i)
{
    uint32_t first[4], state[4];
    first_rounds(maker, first, i);
    ROLLED for (unsigned block = 0; block < N / 8; block++) {
        UNROLLED for (unsigned c = 0; c < 4; c++) state[c] = first[c] ^ maker->columns[block][c];
        ROLLED for (unsigned round = SHARED_ROUNDS + 1; round < AES_ROUNDS; round++)
            table_round(maker, state, round);
        UNROLLED for (unsigned c = 0; c < 4; c++) {
            uint32_t x = maker->keys[AES_ROUNDS][c];
            /* Byte 2 of either table's word is the S-box's own. */
            UNROLLED for (unsigned r = 0; r < 4; r++)
                x ^= (uint32_t)look_up(maker, state, c, r)[2] << 8 * r;
            ((word *)row)[4 * block + c] = x;
        }
    }
}
