/* Bytes from a seed and a short nonce: a hash of the two, or AES in counter mode. */
#pragma once

#include "hash.h"

#if defined(AES_ROUNDS) && !PQRV_HAS_HASH
#include "aes.h"

typedef struct {
    cipher_key key;
    word blocks[8];
    uint32_t nonce, counter, left;
} stream;

INLINE void stream_seed(stream *s, const void *seed) { cipher_expand(&s->key, seed); }

INLINE void stream_begin(stream *s, unsigned function, uint32_t nonce, size_t nonce_size)
{
    (void)function, (void)nonce_size;
    s->nonce = nonce;
    s->counter = s->left = 0;
}

INLINE void next_batch(stream *s, word *blocks)
{
    uint32_t nonce = s->nonce, counter = s->counter;
    UNROLLED for (unsigned n = 0; n < 2; n++) {
        blocks[4 * n] = nonce;
        blocks[4 * n + 1] = blocks[4 * n + 2] = 0;
        blocks[4 * n + 3] = __builtin_bswap32(counter) + (n << 24);
    }
    s->counter = counter + 2;
    cipher_encrypt_two(&s->key, blocks, blocks);
}

FUNCTION void stream_read(stream *s, void *bytes, size_t size)
{
    const size_t batch = sizeof s->blocks;
    for (uint8_t *out = bytes, *end = out + size; out < end;) {
        size_t now = end - out;
        if (!s->left) {
            int direct = now >= batch;
            next_batch(s, direct ? (word *)out : s->blocks);
            if (direct) {
                out += batch;
                continue;
            }
            s->left = batch;
        }
        if (now > s->left) now = s->left;
        copy(out, (uint8_t *)s->blocks + batch - s->left, now);
        s->left -= now, out += now;
    }
}
#else
typedef struct {
    hash_state hash;
    word message[SEED_WORDS + 1];
} stream;

INLINE void stream_seed(stream *s, const void *seed) { copy(s->message, seed, SEED_BYTES); }

INLINE void stream_begin(stream *s, unsigned function, uint32_t nonce, size_t nonce_size)
{
    s->message[SEED_WORDS] = nonce;
    hash_begin(&s->hash, function, NULL, 0, s->message, SEED_BYTES + nonce_size);
}

INLINE void stream_read(stream *s, void *bytes, size_t size) { hash_read(&s->hash, bytes, size); }
#endif
