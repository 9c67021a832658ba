/* Romulus-N, version 1.3. */
#include "romulus.h"

enum { TEXT = 4, DATA = 8, LAST = 16, TEXT_PADDED = 1, DATA_PADDED = 2 };

FUNCTION void run_mode(job *j)
{
    romulus r;
    romulus_begin(&r, j);
    const int padded = absorb(&r, j->data, j->data_size, DATA);
    set_tweak(&r, j->nonce);
    encrypt_state(&r, LAST | DATA | padded * DATA_PADDED);

    r.low = 1, r.high = 0;
    for (size_t at = 0, last = 0; !last; at += 16) {
        const size_t size = rho(&r, j, at);
        last = at + size == j->size;
        encrypt_state(&r, TEXT | last * LAST | (size < 16) * TEXT_PADDED);
    }
    give_state(j->tag, &r);
}
