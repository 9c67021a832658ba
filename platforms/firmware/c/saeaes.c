/* SAEAES-128-64-128. */
#include "aead.h"
#include "aes.h"

enum { LAST_WHOLE = 1, LAST_PADDED = 2, NONCE = 3 };

INLINE void absorb(const job *j, const cipher_key *key, word *state, int is_text)
{
    for (size_t at = 0, last = 0; !last; at += 8) {
        word block[2];
        const size_t size =
            is_text ? pass_text(j, at, block, 2, state) : take_data(j, at, block, 2);
        last = at + size == (is_text ? j->size : j->data_size);
        add_words(state, block, 2);
        if (size < 8) add_byte(state, size, 0x80);
        if (last) add_byte(state, 15, size < 8 ? LAST_PADDED : LAST_WHOLE);
        cipher_encrypt_one(key, state, state);
    }
}

FUNCTION void run_mode(job *j)
{
    cipher_key key;
    word *state = j->tag;
    cipher_expand(&key, j->key);
    clear(state, 16);
    absorb(j, &key, state, 0);
    add_words(state, j->nonce, 4);
    add_byte(state, 15, NONCE);
    cipher_encrypt_one(&key, state, state);
    absorb(j, &key, state, 1);
}
