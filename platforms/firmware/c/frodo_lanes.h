/* FrodoKEM's products and sampler on the unit. Matrix A passes through registers alone. */
#pragma once

#include "frodo_matrix.h"
#include "transfer.h"

DEFINE_PUT(matrix_put, pqrv_matrix_put)
DEFINE_GET(matrix_get, pqrv_matrix_get)

#define sample_pair pqrv_matrix_sample

FUNCTION void matrix_send(uint32_t operation, const entry *matrix)
{
    pqrv_matrix_start(operation, NBAR - 1);
    matrix_put(matrix, sizeof(wide_matrix));
}

FUNCTION void add_row_products(entry *sums)
{
    entry products[NBAR] __attribute__((aligned(4)));
    matrix_get(products, sizeof products);
    UNROLLED for (unsigned k = 0; k < NBAR; k++) sums[k] += products[k];
}

/* Gives the lanes all of A. With sums, adds each row's products to them. */
FUNCTION void send_a(const word *seed, entry *sums)
{
#if PQRV_HAS_CIPHER
    pqrv_cipher_upper(seed[2], seed[3]);
    pqrv_cipher_key(seed[0], seed[1]);
    pqrv_cipher_upper(0, 0);
#else
    word message[5];
    prefix_row(message, seed);
#endif
    ROLLED for (uint32_t i = 0; i < N; i++) {
#if PQRV_HAS_CIPHER
        const uint32_t step = 8 << 16, ahead = 2 * step;
        pqrv_cipher_put(i, 0);
        pqrv_cipher_put(i + step, 0);
        ROLLED for (uint32_t next = i + ahead; next < (N << 16) + ahead; next += step) {
            if (next < N << 16) pqrv_cipher_put(next, 0);
            uint32_t a = pqrv_cipher_get(), b = pqrv_cipher_get();
            uint32_t c = pqrv_cipher_get(), d = pqrv_cipher_get();
            pqrv_matrix_put(a, b);
            pqrv_matrix_put(c, d);
        }
#else
        begin_row(NULL, message, i);
        _Pragma("GCC unroll 4") for (unsigned j = 0; j < N; j += 8) {
            uint32_t a = pqrv_hash_get(), b = pqrv_hash_get();
            uint32_t c = pqrv_hash_get(), d = pqrv_hash_get();
            pqrv_matrix_put(a, b);
            pqrv_matrix_put(c, d);
        }
#endif
        if (sums) add_row_products(sums + NBAR * i);
    }
}

FUNCTION void add_a_times_secret(entry *sums, const word *seed, const entry *secret)
{
    matrix_send(PQRV_MATRIX_LOAD_SECRET, secret);
    pqrv_matrix_start(PQRV_MATRIX_RIGHT, N - 1);
    send_a(seed, sums);
}

FUNCTION void add_secret_times_a(entry *sums, const word *seed, const entry *secret)
{
    matrix_send(PQRV_MATRIX_LOAD_SECRET, secret);
    matrix_send(PQRV_MATRIX_SET, sums);
    pqrv_matrix_start(PQRV_MATRIX_LEFT, N - 1);
    send_a(seed, NULL);
    pqrv_matrix_start(PQRV_MATRIX_READ, NBAR - 1);
    matrix_get(sums, sizeof(wide_matrix));
}

FUNCTION void add_rows_times_secret(entry *sums, const entry *rows, const entry *secret)
{
    matrix_send(PQRV_MATRIX_LOAD_SECRET, secret);
    pqrv_matrix_start(PQRV_MATRIX_RIGHT, NBAR - 1);
    for (unsigned r = 0; r < NBAR; r++) {
        matrix_put(rows + N * r, N * sizeof *rows);
        add_row_products(sums + NBAR * r);
    }
}
