/* The public functions of every AEAD, and what their modes share. Each defines run_mode. */
#pragma once

#include "bytes.h"
#include "crypto_aead.h"

typedef struct {
    word key[4], nonce[4];
    /* A mode leaves its tag here. To decrypt, it first holds the one that was received. */
    word tag[4];
    const uint8_t *data, *in;
    uint8_t *out;
    size_t data_size, size;
    int decrypting;
} job;

FUNCTION void run_mode(job *j);

/* Of the block that begins there. */
INLINE size_t block_size(size_t total, size_t at, unsigned words)
{
    return total - at < 4 * words ? total - at : 4 * words;
}

INLINE void add_words(word *sum, const word *added, unsigned words)
{
    UNROLLED for (unsigned n = 0; n < words; n++) sum[n] ^= added[n];
}

INLINE void add_byte(word *sum, size_t place, uint8_t added) { ((uint8_t *)sum)[place] ^= added; }

/* An empty string may be a null pointer, to which C may not even add zero. */
INLINE uint8_t *moved(const uint8_t *bytes, size_t at)
{
    return (uint8_t *)((uintptr_t)bytes + at);
}

/* Gives a block, with zeros after the string's end, and its size. */
INLINE size_t take(const uint8_t *bytes, size_t total, size_t at, word *block, unsigned words)
{
    const size_t size = block_size(total, at, words);
    load(block, words, moved(bytes, at), size);
    return size;
}

INLINE size_t take_data(const job *j, size_t at, word *block, unsigned words)
{
    return take(j->data, j->data_size, at, block, words);
}

INLINE size_t take_text(const job *j, size_t at, word *block, unsigned words)
{
    return take(j->in, j->size, at, block, words);
}

/* Encrypts or decrypts the block that was taken, with a stream. It is then the plaintext. */
INLINE void give_text(const job *j, size_t at, word *block, unsigned words, const word *stream)
{
    const size_t size = block_size(j->size, at, words);
    uint8_t *out = moved(j->out, at);
    word result[4];
    UNROLLED for (unsigned n = 0; n < words; n++) result[n] = block[n] ^ stream[n];
    store(out, result, words, size);
    if (j->decrypting) load(block, words, out, size);
}

INLINE size_t pass_text(const job *j, size_t at, word *plain, unsigned words, const word *stream)
{
    const size_t size = take_text(j, at, plain, words);
    give_text(j, at, plain, words, stream);
    return size;
}

FUNCTION void run_job(job *j, const uint8_t *key, const uint8_t *nonce)
{
    load(j->key, 4, key, PQHDL_KEY_BYTES);
    load(j->nonce, 4, nonce, PQHDL_NONCE_BYTES);
    run_mode(j);
}

int pqhdl_encrypt(const uint8_t *key, const uint8_t *nonce, const uint8_t *data, size_t data_size,
                  const uint8_t *plaintext, size_t size, uint8_t *ciphertext)
{
    job j;
    if (size > SIZE_MAX - PQHDL_TAG_BYTES) return PQHDL_BAD_LENGTH;
    j.data = data, j.data_size = data_size, j.in = plaintext, j.out = ciphertext, j.size = size;
    j.decrypting = 0;
    run_job(&j, key, nonce);
    store(ciphertext + size, j.tag, 4, PQHDL_TAG_BYTES);
    return 0;
}

int pqhdl_decrypt(const uint8_t *key, const uint8_t *nonce, const uint8_t *data, size_t data_size,
                  const uint8_t *ciphertext, size_t size, uint8_t *plaintext)
{
    job j;
    word received[4];
    if (size < PQHDL_TAG_BYTES) return PQHDL_BAD_LENGTH;
    size -= PQHDL_TAG_BYTES;
    j.data = data, j.data_size = data_size, j.in = ciphertext, j.out = plaintext, j.size = size;
    j.decrypting = 1;
    load(received, 4, ciphertext + size, PQHDL_TAG_BYTES);
    copy(j.tag, received, PQHDL_TAG_BYTES);
    run_job(&j, key, nonce);
    if (!differ(j.tag, received, PQHDL_TAG_BYTES)) return 0;
    while (size) plaintext[--size] = opaque(0);
    return PQHDL_INVALID;
}

INLINE int too_long(unsigned long long size) { return (size_t)size != size; }

int crypto_aead_encrypt(unsigned char *c, unsigned long long *clen, const unsigned char *m,
                        unsigned long long mlen, const unsigned char *ad, unsigned long long adlen,
                        const unsigned char *nsec, const unsigned char *npub,
                        const unsigned char *k)
{
    const int failed = too_long(mlen | adlen) || pqhdl_encrypt(k, npub, ad, adlen, m, mlen, c);
    *clen = failed ? 0 : mlen + PQHDL_TAG_BYTES;
    return (void)nsec, -failed;
}

int crypto_aead_decrypt(unsigned char *m, unsigned long long *mlen, unsigned char *nsec,
                        const unsigned char *c, unsigned long long clen, const unsigned char *ad,
                        unsigned long long adlen, const unsigned char *npub, const unsigned char *k)
{
    const int failed = too_long(clen | adlen) || pqhdl_decrypt(k, npub, ad, adlen, c, clen, m);
    *mlen = failed ? 0 : clen - PQHDL_TAG_BYTES;
    return (void)nsec, -failed;
}
