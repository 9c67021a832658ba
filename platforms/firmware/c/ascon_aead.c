/* Ascon-AEAD128, of SP 800-232. */
#include "aead.h"
#include "ascon_permutation.h"

FUNCTION void run_mode(job *j)
{
    uint64_t x[5];
    word *state = (word *)x, block[4];
    x[0] = 0x00001000808C0001;
    UNROLLED for (unsigned n = 0; n < 4; n++) state[2 + n] = j->key[n], state[6 + n] = j->nonce[n];
    ascon_permute(x, 12);
    add_words(state + 6, j->key, 4);

    for (size_t at = 0, size = 16; j->data_size && size == 16; at += 16) {
        size = take_data(j, at, block, 4);
        add_words(state, block, 4);
        if (size < 16) add_byte(state, size, 1);
        ascon_permute(x, 8);
    }
    add_byte(state, 39, 0x80);

    for (size_t at = 0;; at += 16) {
        const size_t size = pass_text(j, at, block, 4, state);
        add_words(state, block, 4);
        if (size < 16) break;
        ascon_permute(x, 8);
    }
    add_byte(state, j->size % 16, 1);

    add_words(state + 4, j->key, 4);
    ascon_permute(x, 12);
    UNROLLED for (unsigned n = 0; n < 4; n++) j->tag[n] = state[6 + n] ^ j->key[n];
}
