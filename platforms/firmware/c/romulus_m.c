/* Romulus-M, version 1.3. Its tag comes from the plaintext, and then encrypts it. */
#include "romulus.h"

enum { TEXT = 36, DATA = 40, DATA_AND_TEXT = 44, LAST = 48 };
enum { TEXT_PADDED = 1, DATA_PADDED = 2, TEXT_EVEN = 4, DATA_EVEN = 8 };

FUNCTION void authenticate(romulus *r, job *j, const uint8_t *plaintext)
{
    romulus_begin(r, j);
    uint32_t domain = LAST | absorb(r, j->data, j->data_size, DATA) * DATA_PADDED;
    const int data_odd = r->odd;
    domain |= absorb(r, plaintext, j->size, DATA_AND_TEXT) * TEXT_PADDED;
    set_tweak(r, j->nonce);
    encrypt_state(r, domain | !data_odd * DATA_EVEN | (r->odd == data_odd) * TEXT_EVEN);
    give_state(j->tag, r);
}

FUNCTION void run_mode(job *j)
{
    romulus r;
    if (j->decrypting) romulus_begin(&r, j), set_tweak(&r, j->nonce);
    else authenticate(&r, j, j->in);

    copy(r.state, j->tag, 16);
    r.counter = 1;
    for (size_t at = 0; at < j->size;) {
        encrypt_state(&r, TEXT);
        at += rho(&r, j, at);
    }
    if (j->decrypting) authenticate(&r, j, j->out);
}
