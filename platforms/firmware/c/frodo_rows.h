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

typedef cipher_key row_maker;

INLINE void start_rows(row_maker *maker, const word *seed) { cipher_expand(maker, seed); }

INLINE void make_row(row_maker *maker, entry *row, unsigned i)
{
    ROLLED for (unsigned j = 0; j < N; j += 16) {
        word *blocks = (word *)(row + j);
        UNROLLED for (unsigned n = 0; n < 8; n++) blocks[n] = n % 4 ? 0 : i | (j + 2 * n) << 16;
        cipher_encrypt_two(maker, blocks, blocks);
    }
}

#else

#include "frodo_tables.h"

#endif
