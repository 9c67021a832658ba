/* Decapsulation on two shares, from the includer's decryption and re-encryption.
 *
 * Linear steps run on each share in turn, and all others in the masked units. */
#pragma once

#include "ring.h"
#include "transform.h"

#ifdef __riscv_32e
#define REGISTERS(X) X(ra) X(t0) X(t1) X(t2) X(s1) X(a0) X(a1) X(a2) X(a3) X(a4) X(a5)
#else
#define REGISTERS(X) \
    X(ra) X(t0) X(t1) X(t2) X(s1) X(a0) X(a1) X(a2) X(a3) X(a4) X(a5) X(a6) X(a7) X(s2) X(s3) \
    X(s4) X(s5) X(s6) X(s7) X(s8) X(s9) X(s10) X(s11) X(t3) X(t4) X(t5) X(t6)
#endif
#define ZEROED(name) "li " #name ", 0\n"
#define NAMED(name) #name,

/* Clears the registers, and with them the pipeline. s0 is made to hold the frame's address. */
INLINE void forget_share(void)
{
    __asm__ volatile("" : : "r"(__builtin_frame_address(0)));
    __asm__ volatile(REGISTERS(ZEROED) : : : REGISTERS(NAMED) "memory");
}

/* A wire that goes from one share of a word to the other shows the word. So the body of this loop
 * takes several words of one share, in order. */
#define EACH_SHARE(share) ROLLED for (unsigned share = 0; forget_share(), share < 2; share++)

typedef word shared_seed[2][SEED_WORDS];
/* Two shares of a word must not evict each other from a cache of 4 KB. So they lie closer than
 * that or off it, and neither is ever copied. */
typedef poly shared_vector[2][RANK + (RANK * sizeof(poly) % 4096 == 0)];

static void pke_decrypt_shares(const uint8_t *const *secret, const uint8_t *ciphertext,
                               shared_seed message);
/* Gives every part of the new ciphertext to masked_compare. */
static void pke_reencrypt_shares(const uint8_t *public_key, shared_seed message, shared_seed coins,
                                 const uint8_t *ciphertext);

INLINE void put_share(unsigned share, uint32_t a, uint32_t b)
{
    if (share) pqrv_masked_put1(a, b);
    else pqrv_masked_put0(a, b);
}

INLINE size_t batch(size_t left) { return left < PQRV_MASKED_BACKLOG ? left : PQRV_MASKED_BACKLOG; }

FUNCTION void masked_put(const word *first, const word *second, size_t size, int closes)
{
    for (size_t at = 0, count; (count = 2 * batch(size / 8 - at / 2)); at += count) {
        const int ends = closes && at + count == size / 4;
        EACH_SHARE(share) {
            const word *in = (share ? second : first) + at, *end = in + count - 2 * (share && ends);
            if (!share) for (; in < end; in += 2) pqrv_masked_put0(in[0], in[1]);
            else for (; in < end; in += 2) pqrv_masked_put1(in[0], in[1]);
            if (share && ends) pqrv_masked_put1_last(in[0], in[1]);
        }
    }
}

/* Ends a message with public words. */
FUNCTION void masked_put_public(const word *in, size_t size)
{
    for (const word *end = in + size / 4; in < end; in += 2) {
        pqrv_masked_put0(in[0], in[1]);
        if (in + 2 == end) pqrv_masked_put1_last(0, 0);
        else pqrv_masked_put1(0, 0);
    }
}

#define GET_RUNS(out, count, get) \
    ROLLED for (unsigned n = 0; n < (count); n += 8) { \
        uint32_t x[8]; \
        UNROLLED for (unsigned k = 0; k < 8; k++) x[k] = get(); \
        UNROLLED for (unsigned k = 0; k < 8; k++) (out)[n + k] = x[k]; \
    }

FUNCTION void masked_get(word *first, word *second, size_t size)
{
    for (size_t at = 0, count; (count = batch(size / 4 - at)); at += count) {
        EACH_SHARE(share) {
            if (share) GET_RUNS(second + at, count, pqrv_masked_get1)
            else GET_RUNS(first + at, count, pqrv_masked_get0)
        }
    }
}

/* Begins the hash of a seed, then of a public part, then of a suffix. */
FUNCTION void masked_hash(unsigned function, size_t digest_size, const word *first,
                          const word *second, const void *rest, size_t size, uint32_t suffix)
{
    pqrv_masked_hash(function + 256 * (digest_size / 8), suffix);
    masked_put(first, second, SEED_BYTES, !size);
    masked_put_public(rest, size);
}

#define PUT_RUNS(in, put, setting) \
    ROLLED for (const coefficient *run = (in); run < (in) + PQRV_MASKED_BACKLOG; run += 8) { \
        uint32_t x[8]; \
        UNROLLED for (unsigned k = 0; k < 8; k++) x[k] = run[k]; \
        fence_run(); \
        UNROLLED for (unsigned k = 0; k < 8; k++) put(x[k] & low, x[k] >> split | (setting)); \
    }

/* Converts every coefficient in place. Its bits from split up, or else setting, are operand b. */
FUNCTION void masked_map(poly *shares, uint32_t step, unsigned split, uint32_t setting)
{
    const uint32_t low = low_bits(split);
    pqrv_masked_select(step);
    ROLLED for (unsigned at = 0; at < N; at += PQRV_MASKED_BACKLOG) {
        coefficient *first = shares[0].c + at, *second = shares[1].c + at;
        PUT_RUNS(first, pqrv_masked_put0, setting)
        forget_share();
        PUT_RUNS(second, pqrv_masked_put1, 0)
        GET_RUNS(first, PQRV_MASKED_BACKLOG, pqrv_masked_get0)
        forget_share();
        GET_RUNS(second, PQRV_MASKED_BACKLOG, pqrv_masked_get1)
    }
}

/* A stored key comes in the same shares each time, so it gets new ones before any use. */
FUNCTION void masked_refresh(shared_seed fresh, const word *first, const word *second)
{
    pqrv_masked_select(PQRV_MASKED_AND);
    EACH_SHARE(share) {
        const word *in = share ? second : first;
        for (unsigned n = 0; n < SEED_WORDS; n++) put_share(share, in[n], share - 1);
    }
    masked_get(fresh[0], fresh[1], SEED_BYTES);
}

FUNCTION void keep_transforms(shared_vector vector, unsigned k, const poly *shares)
{
    EACH_SHARE(share) {
        ring_send(PQRV_RING_TRANSFORM, 0, shares + share);
        ring_get(&vector[share][k], sizeof *shares);
    }
}

/* Noise from the digest that masked_hash began. */
INLINE void masked_noise(poly *shares, const word *first, const word *second, unsigned eta)
{
    EACH_SHARE(share)
        unpack_with(store_fields, shares[share].c, N, share ? second : first, 2 * eta);
    masked_map(shares, PQRV_MASKED_SAMPLE, eta, 0);
}

FUNCTION void masked_compare(word *first, const word *second, const uint8_t *received, size_t size)
{
    for (size_t n = 0; n < size / 4; n++) first[n] ^= ((const word *)received)[n];
    pqrv_masked_select(PQRV_MASKED_COMPARE);
    masked_put(first, second, size, 0);
}

/* Ends the comparison, and replaces the key if it failed. Which it was stays in shares. */
FUNCTION void masked_reject(shared_seed key, const word *first, const word *second)
{
    shared_seed change;
    pqrv_masked_select(PQRV_MASKED_COMPARE);
    pqrv_masked_put0(0, 0);
    pqrv_masked_put1_last(0, 0);
    EACH_SHARE(share) {
        const word *other = share ? second : first;
        const uint32_t failed = share ? pqrv_masked_get1() : pqrv_masked_get0();
        if (!share) pqrv_masked_select(PQRV_MASKED_AND);
        for (unsigned n = 0; n < SEED_WORDS; n++) put_share(share, key[share][n] ^ other[n], failed);
    }
    masked_get(change[0], change[1], SEED_BYTES);
    EACH_SHARE(share) for (unsigned n = 0; n < SEED_WORDS; n++) key[share][n] ^= change[share][n];
}

int pqhdl_decaps_shares(const uint8_t *mask_seed, const uint8_t *public_key,
                        const uint8_t *public_key_hash, const uint8_t *s_share0,
                        const uint8_t *z_share0, const uint8_t *s_share1, const uint8_t *z_share1,
                        const uint8_t *ciphertext, uint8_t *shared_secret_share0,
                        uint8_t *shared_secret_share1)
{
    const uint8_t *secret[2] = {s_share0, s_share1};
    const word *seed = (const word *)mask_seed;
    word *out0 = (word *)shared_secret_share0, *out1 = (word *)shared_secret_share1;
    shared_seed message, key, coins, z;
    if (misaligned(seed, public_key, public_key_hash, ciphertext)
        | misaligned(s_share0, s_share1, z_share0, z_share1)
        | misaligned(out0, out1, NULL, NULL))
        return PQHDL_E_ALIGNMENT;
    if (wrong_hash(public_key, public_key_hash)) return PQHDL_BAD_KEY;
    pqrv_masked_seed(seed[0], seed[1]);
    pqrv_masked_seed(seed[2], seed[3]);
    masked_refresh(z, (const word *)z_share0, (const word *)z_share1);

    pke_decrypt_shares(secret, ciphertext, message);
    masked_hash(MASKED_G, 2 * SEED_BYTES, message[0], message[1], public_key_hash, SEED_BYTES, 0);
    masked_get(key[0], key[1], SEED_BYTES);
    masked_get(coins[0], coins[1], SEED_BYTES);
    pke_reencrypt_shares(public_key, message, coins, ciphertext);

    if (FIPS_203) {
        masked_hash(MASKED_KDF, SEED_BYTES, z[0], z[1], ciphertext, CIPHERTEXT_BYTES, 0);
        masked_get(coins[0], coins[1], SEED_BYTES);
        masked_reject(key, coins[0], coins[1]);
        EACH_SHARE(share) copy(share ? out1 : out0, key[share], SEED_BYTES);
    } else {
        word digest[SEED_WORDS];
        masked_reject(key, z[0], z[1]);
        hash(H_FUNCTION, digest, SEED_BYTES, ciphertext, CIPHERTEXT_BYTES);
        masked_hash(MASKED_KDF, SEED_BYTES, key[0], key[1], digest, SEED_BYTES, 0);
        masked_get(out0, out1, SEED_BYTES);
    }
    return 0;
}
