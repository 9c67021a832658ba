/* Saber of round 3, on an NTT over a prime that holds its products exactly.
 *
 * A field of fewer than 13 bits stands for the top of a signed 13-bit number. */
#include "ring.h"
#include "transform.h"

#define WHOLE_BITS 13
#define P_BITS 10
#define POLY_BYTES PACKED_BYTES(WHOLE_BITS)
#define B_BYTES PACKED_BYTES(P_BITS)

INLINE coefficient lifted(uint32_t field, unsigned bits)
{
    int32_t x = (int32_t)(field << (32 - bits)) >> (32 - WHOLE_BITS);
#if PQRV_HAS_RING
    x += Q & opaque(x >> 31);
#endif
    return x;
}

INLINE void lift(coefficient *two, uint32_t first, uint32_t second, unsigned bits)
{
    two[0] = lifted(first, bits), two[1] = lifted(second, bits);
}

/* The prime is 1 modulo 2^13, so a negative number's residue is 1 too large there. */
INLINE uint32_t lowered(coefficient x) { return x - ((int32_t)x > Q / 2); }

INLINE uint32_t rounding(unsigned bits)
{
    return bits == P_BITS ? ROUNDING_B : bits == T_BITS ? ROUNDING_C : bits == 1 ? ROUNDING_M : 0;
}

INLINE uint32_t rounded(const coefficient *two, unsigned bits)
{
    uint32_t first = lowered(two[0]) + rounding(bits), second = lowered(two[1]) + rounding(bits);
    const unsigned above = 32 - WHOLE_BITS;
    return first << above >> (32 - bits) | second << above >> (32 - bits) << bits;
}

/* Takes a ciphertext's last part from a product, which stays a residue. */
INLINE void subtract_fields(coefficient *two, uint32_t first, uint32_t second, unsigned bits)
{
    two[0] -= first << (WHOLE_BITS - bits), two[1] -= second << (WHOLE_BITS - bits);
#if PQRV_HAS_MASKED
    two[0] = reduce_word(two[0] + Q), two[1] = reduce_word(two[1] + Q);
#endif
}

FUNCTION void whole_transform(poly *p, const void *bytes)
{
    unpack_with(lift, p->c, N, bytes, WHOLE_BITS);
    poly_ntt(p);
}

FUNCTION void vector_transform(poly *vector, const uint8_t *bytes)
{
    ROLLED for (unsigned k = 0; k < RANK; k++) {
        unpack_with(lift, vector[k].c, N, bytes + k * B_BYTES, P_BITS);
        poly_ntt(vector + k);
    }
}

INLINE void begin(stream *s, const void *seed)
{
    stream_seed(s, seed);
    stream_begin(s, XOF_FUNCTION, 0, 0);
}

FUNCTION void next_row(poly *row, stream *matrix)
{
    word bytes[POLY_BYTES / 4];
    for (unsigned k = 0; k < RANK; k++) {
        stream_read(matrix, bytes, sizeof bytes);
        whole_transform(row + k, bytes);
    }
}

/* If packed is not null, it gets the secret's bytes. */
FUNCTION void hold_secret(held_vector *held, poly *s, const void *seed, uint8_t *packed)
{
    stream noise;
    begin(&noise, seed);
    ROLLED for (unsigned k = 0; k < RANK; k++) {
        poly_noise(s + k, &noise, ETA);
        if (packed) pack_with(rounded, packed + k * POLY_BYTES, s + k, WHOLE_BITS);
        poly_ntt(s + k);
    }
    vector_hold(held, s);
}

FUNCTION void product(poly *out, const poly *row, const held_vector *held)
{
    vector_dot(out, row, held);
    poly_intt(out);
}

FUNCTION void pack_rounded(uint8_t *bytes, const poly *p) { pack_with(rounded, bytes, p, P_BITS); }

FUNCTION void pke_keygen(const uint8_t *coins, uint8_t *public_key, uint8_t *secret)
{
    uint8_t *seed = public_key + RANK * B_BYTES;
    word matrix[RANK][RANK][POLY_BYTES / 4];
    poly s[RANK], column[RANK], b;
    held_vector held;
    hash(XOF_FUNCTION, seed, SEED_BYTES, coins, SEED_BYTES);
    hash(XOF_FUNCTION, matrix, sizeof matrix, seed, SEED_BYTES);
    hold_secret(&held, s, coins + SEED_BYTES, secret);
    for (unsigned i = 0; i < RANK; i++) {
        for (unsigned k = 0; k < RANK; k++) whole_transform(column + k, matrix[k][i]);
        product(&b, column, &held);
        pack_rounded(public_key + i * B_BYTES, &b);
    }
}

/* Taking a bit from the top place is the same as XOR. */
INLINE void flip_top_bits(word *packed, const word *message)
{
    ROLLED for (unsigned at = 0; at < SEED_WORDS; at++, packed += T_BITS) {
        uint32_t bits = message[at], group[T_BITS];
        UNROLLED for (unsigned n = 0; n < 32; n++)
            add_field(group, n, T_BITS, (bits >> n & 1) << (T_BITS - 1));
        UNROLLED for (unsigned n = 0; n < T_BITS; n++) packed[n] ^= group[n];
    }
}

FUNCTION void pke_encrypt(const uint8_t *public_key, const word *message, const word *coins,
                          uint8_t *out)
{
    poly s[RANK], row[RANK], b;
    stream matrix;
    held_vector held;
    hold_secret(&held, s, coins, NULL);
    begin(&matrix, public_key + RANK * B_BYTES);
    for (unsigned i = 0; i < RANK; i++) {
        next_row(row, &matrix);
        product(&b, row, &held);
        pack_rounded(out + i * B_BYTES, &b);
    }
    vector_transform(row, public_key);
    product(&b, row, &held);
    pack_with(rounded, out + RANK * B_BYTES, &b, T_BITS);
    flip_top_bits((word *)(out + RANK * B_BYTES), message);
}

FUNCTION void pke_decrypt(const uint8_t *secret, const uint8_t *ciphertext, word *message)
{
    poly s[RANK], b[RANK], v;
    held_vector held;
    vector_transform(b, ciphertext);
    vector_hold(&held, b);
    for (unsigned k = 0; k < RANK; k++) whole_transform(s + k, secret + k * POLY_BYTES);
    product(&v, s, &held);
    unpack_with(subtract_fields, v.c, N, ciphertext + RANK * B_BYTES, T_BITS);
    pack_with(rounded, message, &v, 1);
}

INLINE uint32_t pke_bad_public_key(const uint8_t *public_key) { return (void)public_key, 0; }

/* With a larger coefficient than eta, the prime might not hold a product. */
FUNCTION uint32_t pke_bad_secret(const uint8_t *secret)
{
    uint32_t found = 0;
    const word *in = (const word *)secret, *end = in + SECRET_BYTES / 4;
    ROLLED for (; in < end; in += WHOLE_BITS) {
        uint32_t group[WHOLE_BITS];
        UNROLLED for (unsigned n = 0; n < WHOLE_BITS; n++) group[n] = in[n];
        UNROLLED for (unsigned n = 0; n < 32; n++)
            found |= 2 * ETA - ((field(group, n, WHOLE_BITS) + ETA) & low_bits(WHOLE_BITS));
    }
    return found >> 31;
}

#if PQRV_HAS_MASKED
#include "masked.h"

/* A key's coefficient goes through the sampler, with each of four bits repeated by its weight. */
INLINE uint32_t weighted(uint32_t x)
{
    return (x & 1) | (x & 2) * opaque(3) | (x & 4) * opaque(30) | (x & 8) * opaque(0x1FE0);
}

INLINE void as_samples(coefficient *two, uint32_t first, uint32_t second, unsigned bits)
{
    store_fields(two, weighted(first), weighted(second), bits);
}

INLINE uint32_t top_bits(const coefficient *two, unsigned bits)
{
    return two[0] >> (P_BITS - bits) | two[1] >> (P_BITS - bits) << bits;
}

INLINE void round_shares(word *first, word *second, poly *shares, unsigned bits)
{
    _Pragma("GCC unroll 4") for (unsigned n = 0; n < N; n++)
        shares->c[n] = reduce_word(shares->c[n] + rounding(bits));
    masked_map(shares, PQRV_MASKED_ROUND, Q_BITS, 0);
    EACH_SHARE(share) pack_with(top_bits, share ? second : first, shares + share, bits);
}

FUNCTION void product_shares(poly *shares, const poly *row, shared_vector s)
{
    held_vector held;
    vector_hold(&held, row);
    EACH_SHARE(share) product(shares + share, s[share], &held);
}

FUNCTION void pke_decrypt_shares(const uint8_t *const *secret, const uint8_t *ciphertext,
                                 shared_seed message)
{
    shared_vector s;
    poly b[RANK], v[2];
    ROLLED for (unsigned k = 0; k < RANK; k++) {
        EACH_SHARE(share)
            unpack_with(as_samples, v[share].c, N, secret[share] + k * POLY_BYTES, WHOLE_BITS);
        masked_map(v, PQRV_MASKED_SAMPLE, 8, 0);
        keep_transforms(s, k, v);
    }
    vector_transform(b, ciphertext);
    product_shares(v, b, s);
    unpack_with(subtract_fields, v->c, N, ciphertext + RANK * B_BYTES, T_BITS);
    round_shares(message[0], message[1], v, 1);
}

FUNCTION void pke_reencrypt_shares(const uint8_t *public_key, shared_seed message,
                                   shared_seed coins, const uint8_t *ciphertext)
{
    word bits[2][RANK][NOISE_BYTES / 4], packed[2][B_BYTES / 4];
    shared_vector s;
    poly row[RANK], b[2];
    stream matrix;
    masked_hash(MASKED_PRF, sizeof bits[0], coins[0], coins[1], NULL, 0, 0);
    masked_get(bits[0][0], bits[1][0], sizeof bits[0]);
    ROLLED for (unsigned k = 0; k < RANK; k++) {
        masked_noise(b, bits[0][k], bits[1][k], ETA);
        keep_transforms(s, k, b);
    }
    begin(&matrix, public_key + RANK * B_BYTES);
    ROLLED for (unsigned i = 0; i < RANK; i++) {
        next_row(row, &matrix);
        product_shares(b, row, s);
        round_shares(packed[0], packed[1], b, P_BITS);
        masked_compare(packed[0], packed[1], ciphertext + i * B_BYTES, B_BYTES);
    }
    vector_transform(row, public_key);
    product_shares(b, row, s);
    round_shares(packed[0], packed[1], b, T_BITS);
    EACH_SHARE(share) flip_top_bits(packed[share], message[share]);
    masked_compare(packed[0], packed[1], ciphertext + RANK * B_BYTES, PACKED_BYTES(T_BITS));
}
#endif
