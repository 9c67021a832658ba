/* The order of the transforms' butterflies, for whatever elements the includer defines.
 *
 * Both directions use Cooley and Tukey's butterfly, so sums grow slowly. The inverse is a cyclic
 * transform and then a twist. A pass keeps the elements of three or four layers in registers. */
#pragma once

#define ELEMENTS (SPAN << LAYERS)
#define FIRST_PASS (LAYERS == 8 ? 4 : 3)
#define LAST_PASS (LAYERS == 9 ? 3 : 4)
#define MIDDLE_PASS (LAYERS - FIRST_PASS - LAST_PASS)

/* One group: 2^layers elements, stride apart from at. In the forward direction, index is its node
 * in the tree of factors, and in the inverse its place in a block. */
INLINE void ntt_group(poly *p, element *work, int inverse, unsigned done, unsigned layers,
                      unsigned at, unsigned stride, unsigned index)
{
    const unsigned count = 1 << layers;
    element x[16];
    UNROLLED for (unsigned n = 0; n < count; n++) {
        unsigned i = at + n * stride;
        x[n] = done ? work[i] : entering(p, i, inverse ? n % 2 == 0 : n < count / 2);
    }
    UNROLLED for (unsigned layer = 0; layer < layers; layer++) {
        const unsigned shift = inverse ? layer : layers - 1 - layer, gap = 1 << shift;
        element product[8];
        UNROLLED for (unsigned k = 0; k < count / 2; k++) {
            const unsigned n = k / gap * 2 * gap + k % gap;
            const twiddle *w = inverse ? inverse_twiddles + index + ((gap + k % gap) << done)
                                       : twiddles + (index << layer) + k / gap;
            product[k] = inverse && done + layer == 0 ? x[n + gap] : times(x[n + gap], *w);
        }
        UNROLLED for (unsigned k = 0; k < count / 2; k++) {
            const unsigned n = k / gap * 2 * gap + k % gap;
            x[n + gap] = minus(x[n], product[k]);
            x[n] = plus(x[n], product[k]);
        }
    }
    if (done + layers == LAYERS)
        UNROLLED for (unsigned n = 0; n < count; n++)
            x[n] = inverse ? untwisted(x[n], twists[index + (n << done)]) : transformed(x[n]);
    UNROLLED for (unsigned n = 0; n < count; n++) {
        if (done + layers < LAYERS) work[at + n * stride] = x[n];
        else leave(p, at + n * stride, x[n]);
    }
}

INLINE void ntt_pass(poly *p, element *work, int inverse, unsigned done, unsigned layers)
{
    const unsigned stride = inverse ? SPAN << done : ELEMENTS >> (done + layers);
    const unsigned size = stride << layers;
    if (inverse) {
        ROLLED for (unsigned offset = 0; offset < stride; offset++)
            ROLLED for (unsigned at = offset; at < ELEMENTS; at += size)
                ntt_group(p, work, 1, done, layers, at, stride, offset / SPAN);
    } else {
        ROLLED for (unsigned block = 0; block < 1u << done; block++)
            ROLLED for (unsigned at = block * size; at < block * size + stride; at++)
                ntt_group(p, work, 0, done, layers, at, stride, (1 << done) + block);
    }
}

INLINE void ntt_passes(poly *p, int inverse)
{
    DECLARE_WORK(work, p);
    ntt_pass(p, work, inverse, 0, FIRST_PASS);
    if (MIDDLE_PASS) ntt_pass(p, work, inverse, FIRST_PASS, MIDDLE_PASS);
    ntt_pass(p, work, inverse, LAYERS - LAST_PASS, LAST_PASS);
}

FUNCTION void poly_ntt(poly *p) { ntt_passes(p, 0); }
FUNCTION void poly_intt(poly *p) { ntt_passes(p, 1); }
