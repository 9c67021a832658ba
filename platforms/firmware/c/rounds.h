/* Passing a block through the unit that does a round a cycle. */
#pragma once

#include "base.h"

INLINE void unit_run(word *block, unsigned words, unsigned setting)
{
    uint32_t x[10];
    UNROLLED for (unsigned n = 0; n < words; n++) x[n] = block[n];
    fence_run();
    UNROLLED for (unsigned n = 0; n < words; n += 2) pqrv_rounds_put(x[n], x[n + 1]);
    pqrv_rounds_run(setting);
    UNROLLED for (unsigned n = 0; n < words; n++) x[n] = pqrv_rounds_get();
    fence_run();
    UNROLLED for (unsigned n = 0; n < words; n++) block[n] = x[n];
}
