/* Romulus-M, version 1.3. Its tag comes from the plaintext, and then encrypts it. */
#include "romulus.h"

enum { TEXT = 36, DATA = 40, DATA_AND_TEXT = 44, LAST = 48 };
/* The text's flags are one place lower. */
enum { DATA_PADDED = 2, DATA_EVEN = 8 };

/* It leaves the nonce in the tweak. */
INLINE void authenticate(romulus *r, job *j, const uint8_t *plaintext)
{
    uint32_t domain = LAST;
    romulus_begin(r, j);
    ROLLED for (int is_text = 0; is_text < 2; is_text++) {
        const int was_odd = r->odd;
        const int padded = absorb(r, is_text ? plaintext : j->data,
                                  is_text ? j->size : j->data_size, is_text ? DATA_AND_TEXT : DATA);
        domain |= (padded * DATA_PADDED | (r->odd == was_odd) * DATA_EVEN) >> is_text;
    }
    set_tweak(r, j->nonce);
    encrypt_state(r, domain);
    give_state(j->tag, r);
}

FUNCTION void run_mode(job *j)
{
    romulus r;
    if (j->decrypting) romulus_begin(&r, j), set_tweak(&r, j->nonce);
    else authenticate(&r, j, j->in);

    UNROLLED for (unsigned n = 0; n < 4; n++) r.state[n] = j->tag[n];
    r.low = 1, r.high = 0;
    for (size_t at = 0; at < j->size;) {
        encrypt_state(&r, TEXT);
        at += rho(&r, j, at);
    }
    if (j->decrypting) authenticate(&r, j, j->out);
}
