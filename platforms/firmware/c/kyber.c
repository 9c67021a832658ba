/* ML-KEM (FIPS 203), and Kyber of round 3 with any of its sets of primitives. */
#include "ring.h"
#include "transform.h"

#define POLY_BYTES PACKED_BYTES(Q_BITS)
#define U_BYTES PACKED_BYTES(U_BITS)

FUNCTION void secret_noise(poly *p, stream *s, unsigned nonce)
{
    stream_begin(s, PRF_FUNCTION, nonce, 1);
    poly_noise(p, s, ETA1);
    poly_ntt(p);
}

FUNCTION void add_error(poly *total, stream *s, unsigned nonce)
{
    poly error;
    stream_begin(s, PRF_FUNCTION, nonce, 1);
    poly_noise(&error, s, ETA2);
    poly_add(total, &error);
}

FUNCTION void matrix_row(poly *row, stream *s, unsigned i, int transposed)
{
    for (unsigned j = 0; j < RANK; j++) {
        stream_begin(s, XOF_FUNCTION, transposed ? i | j << 8 : j | i << 8, 2);
        uniform_read(row[j].c, s);
        sampling_end(row + j);
    }
}

FUNCTION void vector_unpack(poly *vector, const uint8_t *bytes)
{
    for (unsigned k = 0; k < RANK; k++) poly_unpack(vector + k, bytes + k * POLY_BYTES);
}

/* Holds the transform of a ciphertext's u, and gives its v. */
FUNCTION void open_ciphertext(poly *u, held_vector *held, poly *v, const uint8_t *ciphertext)
{
    ROLLED for (unsigned k = 0; k < RANK; k++) {
        unpack_with(decompress, u[k].c, N, ciphertext + k * U_BYTES, U_BITS);
        poly_ntt(u + k);
    }
    vector_hold(held, u);
    unpack_with(decompress, v->c, N, ciphertext + RANK * U_BYTES, V_BITS);
}

FUNCTION void pke_keygen(const uint8_t *coins, uint8_t *public_key, uint8_t *secret)
{
    word d[SEED_WORDS + 1], seeds[2 * SEED_WORDS];
    poly s[RANK], row[RANK], t;
    stream matrix, noise;
    held_vector held;
    copy(d, coins, SEED_BYTES);
    d[SEED_WORDS] = RANK;
    hash(G_FUNCTION, seeds, sizeof seeds, d, SEED_BYTES + FIPS_203);
    stream_seed(&matrix, seeds);
    stream_seed(&noise, seeds + SEED_WORDS);
    for (unsigned k = 0; k < RANK; k++) {
        secret_noise(s + k, &noise, k);
        poly_pack(secret + k * POLY_BYTES, s + k);
    }
    vector_hold(&held, s);
    for (unsigned i = 0; i < RANK; i++) {
        matrix_row(row, &matrix, i, 0);
        vector_dot(&t, row, &held);
        secret_noise(row, &noise, RANK + i);
        poly_add(&t, row);
        poly_pack(public_key + i * POLY_BYTES, &t);
    }
    copy(public_key + RANK * POLY_BYTES, seeds, SEED_BYTES);
}

FUNCTION void pke_encrypt(const uint8_t *public_key, const word *message, const word *coins,
                          uint8_t *out)
{
    poly y[RANK], row[RANK], sum;
    stream matrix, noise;
    held_vector held;
    stream_seed(&matrix, public_key + RANK * POLY_BYTES);
    stream_seed(&noise, coins);
    for (unsigned k = 0; k < RANK; k++) secret_noise(y + k, &noise, k);
    vector_hold(&held, y);
    ROLLED for (unsigned i = 0; i <= RANK; i++) {
        if (i < RANK) matrix_row(row, &matrix, i, 1);
        else vector_unpack(row, public_key);
        vector_dot(&sum, row, &held);
        poly_intt(&sum);
        add_error(&sum, &noise, RANK + i);
        if (i < RANK) pack_with(compressed, out + i * U_BYTES, &sum, U_BITS);
    }
    unpack_with(decompress, row->c, N, message, 1);
    poly_add(&sum, row);
    pack_with(compressed, out + RANK * U_BYTES, &sum, V_BITS);
}

FUNCTION void pke_decrypt(const uint8_t *secret, const uint8_t *ciphertext, word *message)
{
    poly u[RANK], s[RANK], v, product;
    held_vector held;
    open_ciphertext(u, &held, &v, ciphertext);
    vector_unpack(s, secret);
    vector_dot(&product, s, &held);
    poly_intt(&product);
    poly_subtract(&v, &product);
    pack_with(compressed, message, &v, 1);
}

FUNCTION uint32_t pke_bad_public_key(const uint8_t *public_key)
{
    uint32_t found = 0;
    const word *in = (const word *)public_key;
    for (unsigned at = 0; FIPS_203 && at < RANK * POLY_BYTES / 4; at += 3) {
        uint32_t group[3] = {in[at], in[at + 1], in[at + 2]};
        UNROLLED for (unsigned n = 0; n < 8; n++) found |= Q - 1 - field(group, n, Q_BITS);
    }
    return found >> 31;
}

INLINE uint32_t pke_bad_secret(const uint8_t *secret) { return (void)secret, 0; }

#if PQRV_HAS_MASKED
#include "masked.h"

/* The unit gives the widest field, of which a narrower is the top. */
INLINE uint32_t top_bits(const coefficient *two, unsigned bits)
{
    return two[0] >> (ROUNDED_BITS - bits) | two[1] >> (ROUNDED_BITS - bits) << bits;
}

INLINE void compress_shares(word *first, word *second, poly *shares, unsigned bits)
{
    masked_map(shares, PQRV_MASKED_ROUND, Q_BITS, bits);
    EACH_SHARE(share) pack_with(top_bits, share ? second : first, shares + share, bits);
}

INLINE void noise_shares(poly *shares, shared_seed coins, unsigned nonce, unsigned eta)
{
    word bits[2][NOISE_BYTES / 4];
    masked_hash(MASKED_PRF, PACKED_BYTES(2 * eta), coins[0], coins[1], NULL, 0,
                PQRV_MASKED_SUFFIXED + nonce);
    masked_get(bits[0], bits[1], PACKED_BYTES(2 * eta));
    masked_noise(shares, bits[0], bits[1], eta);
}

FUNCTION void pke_decrypt_shares(const uint8_t *const *secret, const uint8_t *ciphertext,
                                 shared_seed message)
{
    shared_vector s;
    poly u[RANK], w[2], product;
    held_vector held;
    /* The sampler gives zero in new shares, which refresh the stored ones. */
    ROLLED for (unsigned k = 0; k < RANK; k++) {
        clear(w, sizeof w);
        masked_map(w, PQRV_MASKED_SAMPLE, 1, 0);
        EACH_SHARE(share) {
            poly_unpack(&s[share][k], secret[share] + k * POLY_BYTES);
            poly_add(&s[share][k], w + share);
        }
    }
    open_ciphertext(u, &held, w, ciphertext);
    clear(w + 1, sizeof *w);
    EACH_SHARE(share) {
        vector_dot(&product, s[share], &held);
        poly_intt(&product);
        poly_subtract(w + share, &product);
    }
    compress_shares(message[0], message[1], w, 1);
}

FUNCTION void pke_reencrypt_shares(const uint8_t *public_key, shared_seed message,
                                   shared_seed coins, const uint8_t *ciphertext)
{
    shared_vector y;
    poly row[RANK], sum[2], term[2];
    word packed[2][U_BYTES / 4];
    stream matrix;
    held_vector held;
    stream_seed(&matrix, public_key + RANK * POLY_BYTES);
    ROLLED for (unsigned k = 0; k < RANK; k++) {
        noise_shares(term, coins, k, ETA1);
        keep_transforms(y, k, term);
    }
    ROLLED for (unsigned i = 0; i <= RANK; i++) {
        if (i < RANK) matrix_row(row, &matrix, i, 1);
        else vector_unpack(row, public_key);
        vector_hold(&held, row);
        noise_shares(term, coins, RANK + i, ETA2);
        EACH_SHARE(share) {
            vector_dot(sum + share, y[share], &held);
            poly_intt(sum + share);
            poly_add(sum + share, term + share);
        }
        if (i == RANK) break;
        compress_shares(packed[0], packed[1], sum, U_BITS);
        masked_compare(packed[0], packed[1], ciphertext + i * U_BYTES, U_BYTES);
    }
    EACH_SHARE(share) unpack_with(store_fields, term[share].c, N, message[share], 1);
    masked_map(term, PQRV_MASKED_EXPAND, 1, 0);
    EACH_SHARE(share) poly_add(sum + share, term + share);
    compress_shares(packed[0], packed[1], sum, V_BITS);
    masked_compare(packed[0], packed[1], ciphertext + RANK * U_BYTES, PACKED_BYTES(V_BITS));
}
#endif
