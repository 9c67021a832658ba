/* The ring's arithmetic and samplers, in this tier's way.
 *
 * poly_ntt and poly_intt work in place. vector_hold prepares RANK transforms, which must outlive
 * their use, and vector_dot multiplies a row by the latest held. A polynomial is sampled in runs,
 * by noise_read after a noise_begin or by uniform_read, and is whole only after sampling_end. */
#pragma once

#include "poly.h"
#include "stream.h"

#if PQRV_HAS_RING
#include "ring_unit.h"
#else
#if PQRV_HAS_KYBER
#include "ring_packed.h"
#elif NARROW
#include "ring_narrow.h"
#else
#include "ring_wide.h"
#endif
#include "samplers.h"
#endif

INLINE void poly_noise(poly *p, stream *s, unsigned eta)
{
    noise_begin(eta);
    noise_read(p->c, N, s, eta);
    sampling_end(p);
}
