/* Passing a block through the unit that does a round a cycle. */
#pragma once

#include "base.h"

INLINE void unit_begin(const word *in, unsigned words, unsigned setting)
{
    uint32_t x[10];
    UNROLLED for (unsigned n = 0; n < words; n++) x[n] = in[n];
    fence_run();
    UNROLLED for (unsigned n = 0; n < words; n += 2) pqrv_rounds_put(x[n], x[n + 1]);
    pqrv_rounds_run(setting);
}

INLINE void unit_end(word *out, unsigned words)
{
    uint32_t x[10];
    UNROLLED for (unsigned n = 0; n < words; n++) x[n] = pqrv_rounds_get();
    fence_run();
    UNROLLED for (unsigned n = 0; n < words; n++) out[n] = x[n];
}
