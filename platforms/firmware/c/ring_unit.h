/* Transforms, products and samplers on the unit. */
#pragma once

#include "poly.h"
#include "stream.h"
#include "transfer.h"

DEFINE_PUT(ring_put, pqrv_ring_put)
DEFINE_GET(ring_get, pqrv_ring_get)

INLINE void ring_send(uint32_t work, uint32_t setting, const poly *p)
{
    pqrv_ring_select(work, setting);
    ring_put(p, sizeof *p);
}

FUNCTION void poly_ntt(poly *p)
{
    ring_send(PQRV_RING_TRANSFORM, 0, p);
    ring_get(p, sizeof *p);
}

FUNCTION void poly_intt(poly *p)
{
    ring_send(PQRV_RING_TRANSFORM | PQRV_RING_INVERSE, 0, p);
    ring_get(p, sizeof *p);
}

typedef struct {
    char unused;
} held_vector;

FUNCTION void vector_hold(held_vector *held, const poly *vector)
{
    (void)held;
    for (unsigned k = 0; k < RANK; k++)
        ring_send(PQRV_RING_POINTWISE | PQRV_RING_HOLD, k, vector + k);
}

FUNCTION void vector_dot(poly *out, const poly *row, const held_vector *held)
{
    (void)held;
    for (unsigned k = 0; k < RANK; k++) {
        uint32_t work = (k ? PQRV_RING_ADD : 0) | (k == RANK - 1 ? PQRV_RING_GIVE : 0);
        ring_send(PQRV_RING_POINTWISE | work, k, row + k);
    }
    ring_get(out, sizeof *out);
}

/* From the hash to the sampler, in registers. The size is a multiple of 8 times words. */
INLINE void pass_on(size_t size, unsigned words)
{
    ROLLED for (; size; size -= 8 * words) {
        uint32_t x[8];
        UNROLLED for (unsigned n = 0; n < 2 * words; n++) x[n] = pqrv_hash_get();
        UNROLLED for (unsigned n = 0; n < 2 * words; n += 2) pqrv_ring_put(x[n], x[n + 1]);
    }
}

INLINE void noise_begin(unsigned eta) { pqrv_ring_select(PQRV_RING_NOISE, eta); }

INLINE void noise_read(coefficient *out, size_t count, stream *s, unsigned eta)
{
    (void)out, (void)s;
    pass_on(count * eta / 4, 4);
}

#ifdef UNIFORM_BITS
FUNCTION void uniform_read(coefficient *out, stream *s)
{
    (void)out, (void)s;
    pqrv_ring_select(PQRV_RING_UNIFORM, 0);
    pass_on(UNIFORM_FIRST_BYTES, 3);
    while (!pqrv_ring_complete()) pass_on(24, 3);
}
#endif

INLINE void sampling_end(poly *p) { ring_get(p, sizeof *p); }
