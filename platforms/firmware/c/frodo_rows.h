/* The rows of FrodoKEM's A, where no unit makes them: start_rows, and then make_row for each. */
#pragma once

#include "frodo_matrix.h"

#ifndef AES_ROUNDS

typedef struct {
    word message[5];
} row_maker;

INLINE void start_rows(row_maker *maker, const word *seed) { prefix_row(maker->message, seed); }

INLINE void make_row(row_maker *maker, entry *row, unsigned i)
{
    hash_state h;
    begin_row(&h, maker->message, i);
    hash_read(&h, row, N * sizeof *row);
}

#elif PQRV_HAS_AES

#include "aes_steps.h"

typedef aes_key row_maker;

INLINE void start_rows(row_maker *maker, const word *seed) { aes_expand(maker, seed); }

INLINE void make_row(row_maker *maker, entry *row, unsigned i)
{
    ROLLED for (unsigned j = 0; j < N; j += 8 * AES_BATCH) {
        word(*blocks)[4] = (word(*)[4])(row + j);
        UNROLLED for (unsigned n = 0; n < AES_BATCH; n++) {
            blocks[n][0] = i | (j + 8 * n) << 16;
            blocks[n][1] = blocks[n][2] = blocks[n][3] = 0;
        }
        aes_encrypt(maker, blocks);
    }
}

#else

#include "frodo_tables.h"

#endif
