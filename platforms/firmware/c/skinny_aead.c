/* SKINNY-AEAD's member M1, on Skinny-128-384+. */
#include "aead.h"
#include "skinny.h"

/* A padded block has the domain after its whole one's. */
enum { TEXT = 0, DATA = 2, TAG = 4 };

INLINE void set_domain(cipher_key *key, uint32_t domain) { cipher_tweak(key, 1, 0, domain << 24); }

INLINE void next_block(cipher_key *key, uint64_t *counter)
{
    cipher_tweak(key, 0, *counter, *counter >> 32);
    *counter = *counter << 1 ^ (*counter >> 63 ? 0x1B : 0);
}

/* Leaves the encrypted checksum of the plaintext. */
INLINE void pass_all_text(const job *j, cipher_key *key, word *sum)
{
    const size_t rest = j->size % 16, whole = j->size - rest;
    uint64_t counter = 1;
    word block[4], stream[4];
    clear(sum, 16);
    if (whole) set_domain(key, TEXT);
    for (size_t at = 0; at < whole; at += 16) {
        next_block(key, &counter);
        load(block, 4, j->in + at, 16);
        if (j->decrypting) cipher_decrypt_one(key, block, block);
        add_words(sum, block, 4);
        if (!j->decrypting) cipher_encrypt_one(key, block, block);
        store(j->out + at, block, 4, 16);
    }
    if (rest) {
        set_domain(key, TEXT + 1);
        next_block(key, &counter);
        clear(stream, 16);
        cipher_encrypt_one(key, stream, stream);
        pass_text(j, whole, block, 4, stream);
        add_words(sum, block, 4);
        add_byte(sum, rest, 0x80);
    }
    set_domain(key, TAG + (rest != 0));
    next_block(key, &counter);
    cipher_encrypt_one(key, sum, sum);
}

FUNCTION void run_mode(job *j)
{
    cipher_key key;
    word tweakey[12], block[4];
    clear(tweakey, 16);
    UNROLLED for (unsigned n = 0; n < 4; n++)
        tweakey[4 + n] = j->nonce[n], tweakey[8 + n] = j->key[n];
    cipher_expand(&key, tweakey);
    pass_all_text(j, &key, j->tag);

    uint64_t counter = 1;
    for (size_t at = 0, size; at < j->data_size; at += size) {
        size = take_data(j, at, block, 4);
        if (size < 16) add_byte(block, size, 0x80);
        if (size < 16 || !at) set_domain(&key, DATA + (size < 16));
        next_block(&key, &counter);
        cipher_encrypt_one(&key, block, block);
        add_words(j->tag, block, 4);
    }
}
