/* NewHope's CCA version of 2020. Its transforms are in natural order, and the ring's are not. */
#include "ring.h"
#include "transform.h"

#define POLY_BYTES PACKED_BYTES(Q_BITS)
#define V_BITS 3
#define KEY_BITS 256
#define RUNS (N / UNIFORM_RUN)

/* Two words hold the coefficients of two others, crossed. */
FUNCTION void reverse(poly *restrict out, const poly *restrict in)
{
    _Pragma("GCC unroll 4") for (unsigned n = 0; n < N / 4; n++) {
        uint32_t low = in->words[reversed[n]], high = in->words[reversed[n] + N / 4];
        uint32_t moved = (low >> 16 ^ high) & 0xFFFF;
        out->words[n] = low ^ moved << 16;
        out->words[n + N / 4] = high ^ moved;
    }
}

FUNCTION void noise(poly *p, const word *seed, unsigned nonce)
{
    stream s;
    stream_seed(&s, seed);
    noise_begin(ETA);
    ROLLED for (unsigned run = 0; run < RUNS; run++) {
        stream_begin(&s, PRF_FUNCTION, nonce | run << 8, 2);
        noise_read(p->c + run * UNIFORM_RUN, UNIFORM_RUN, &s, ETA);
    }
    sampling_end(p);
}

FUNCTION void transformed_noise(poly *p, poly *scratch, const word *seed, unsigned nonce)
{
    noise(p, seed, nonce);
    reverse(scratch, p);
    poly_ntt(scratch);
    reverse(p, scratch);
}

/* Packs a s + e, and leaves s held. */
FUNCTION void sample(uint8_t *packed, poly *s, held_vector *held, const void *seed,
                     const word *noise_seed)
{
    poly a, b, e;
    stream public;
    transformed_noise(s, &a, noise_seed, 0);
    transformed_noise(&e, &a, noise_seed, 1);
    stream_seed(&public, seed);
    ROLLED for (unsigned run = 0; run < RUNS; run++) {
        stream_begin(&public, XOF_FUNCTION, run, 1);
        uniform_read(a.c + run * UNIFORM_RUN, &public);
    }
    sampling_end(&a);
    vector_hold(held, s);
    vector_dot(&b, &a, held);
    poly_add(&b, &e);
    poly_pack(packed, &b);
}

FUNCTION void product(poly *out, poly *scratch, const uint8_t *packed, const held_vector *held)
{
    poly_unpack(out, packed);
    vector_dot(scratch, out, held);
    reverse(out, scratch);
    poly_intt(out);
}

FUNCTION void pke_keygen(const uint8_t *coins, uint8_t *public_key, uint8_t *secret)
{
    word seeds[2 * SEED_WORDS];
    poly s;
    held_vector held;
    hash_prefixed(H_FUNCTION, seeds, sizeof seeds, 1, coins, SEED_BYTES);
    sample(public_key, &s, &held, seeds, seeds + SEED_WORDS);
    copy(public_key + POLY_BYTES, seeds, SEED_BYTES);
    poly_pack(secret, &s);
}

/* Adds a pair of bits, as 0 or half of q, to each of their places. */
INLINE void add_bits(coefficient *two, uint32_t first, uint32_t second, unsigned bits)
{
    uint32_t both = (first | second << 16) * opaque(Q / 2);
    (void)bits;
    UNROLLED for (unsigned at = 0; at < N; at += KEY_BITS)
        *(word *)(two + at) = add_words(*(word *)(two + at), both);
}

FUNCTION void pke_encrypt(const uint8_t *public_key, const word *message, const word *coins,
                          uint8_t *out)
{
    poly s, v, error;
    held_vector held;
    sample(out, &s, &held, public_key + POLY_BYTES, coins);
    product(&v, &error, public_key, &held);
    noise(&error, coins, 2);
    poly_add(&v, &error);
    unpack_with(add_bits, v.c, KEY_BITS, message, 1);
    pack_with(compressed, out + POLY_BYTES, &v, V_BITS);
}

FUNCTION void pke_decrypt(const uint8_t *secret, const uint8_t *ciphertext, word *message)
{
    poly s, noisy, v;
    held_vector held;
    poly_unpack(&s, secret);
    vector_hold(&held, &s);
    product(&noisy, &v, ciphertext, &held);
    unpack_with(decompress, v.c, N, ciphertext + POLY_BYTES, V_BITS);
    poly_subtract(&noisy, &v);
    for (unsigned at = 0; at < SEED_WORDS; at++) {
        uint32_t bits = 0;
        _Pragma("GCC unroll 2") for (unsigned n = 32 * at; n < 32 * at + 32; n++) {
            uint32_t total = -(N / KEY_BITS * Q / 4);
            UNROLLED for (unsigned k = 0; k < N; k += KEY_BITS) {
                uint32_t offset = noisy.c[n + k] - Q / 2, sign = opaque((int32_t)offset >> 31);
                total += (offset ^ sign) - sign;
            }
            bits = bits >> 1 | (total & 1u << 31);
        }
        message[at] = bits;
    }
}

INLINE uint32_t pke_bad_public_key(const uint8_t *public_key) { return (void)public_key, 0; }
INLINE uint32_t pke_bad_secret(const uint8_t *secret) { return (void)secret, 0; }
