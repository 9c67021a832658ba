/* Moving words between memory and a unit, in runs. Sizes are in bytes, and multiples of 8. */
#pragma once

#include "base.h"

#define RUN 16

#define DEFINE_PUT(name, put) \
    FUNCTION void name(const void *from, size_t size) \
    { \
        const word *in = from; \
        for (; size >= 4 * RUN; size -= 4 * RUN, in += RUN) { \
            uint32_t x[RUN]; \
            UNROLLED for (unsigned n = 0; n < RUN; n++) x[n] = in[n]; \
            fence_run(); \
            UNROLLED for (unsigned n = 0; n < RUN; n += 2) put(x[n], x[n + 1]); \
        } \
        ROLLED for (; size; size -= 8, in += 2) put(in[0], in[1]); \
    }

#define DEFINE_GET(name, get) \
    FUNCTION void name(void *to, size_t size) \
    { \
        word *out = to; \
        for (; size >= 4 * RUN; size -= 4 * RUN, out += RUN) { \
            uint32_t x[RUN]; \
            UNROLLED for (unsigned n = 0; n < RUN; n++) x[n] = get(); \
            fence_run(); \
            UNROLLED for (unsigned n = 0; n < RUN; n++) out[n] = x[n]; \
        } \
        ROLLED for (; size; size -= 8, out += 2) { \
            uint32_t low = get(), high = get(); \
            out[0] = low, out[1] = high; \
        } \
    }
