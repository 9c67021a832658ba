/* AES's S-box, with no table. */
#pragma once

#include "base.h"

/* Boyar and Peralta's circuit of 115 gates, less its four NOTs, which the round keys take. */
INLINE void substitute(uint32_t *s)
{
    uint32_t x0 = s[7], x1 = s[6], x2 = s[5], x3 = s[4];
    uint32_t x4 = s[3], x5 = s[2], x6 = s[1], x7 = s[0];

    uint32_t y14 = x3 ^ x5, y13 = x0 ^ x6, y9 = x0 ^ x3, y8 = x0 ^ x5, t0 = x1 ^ x2;
    uint32_t y1 = t0 ^ x7, y4 = y1 ^ x3, y12 = y13 ^ y14, y2 = y1 ^ x0, y5 = y1 ^ x6;
    uint32_t y3 = y5 ^ y8, t1 = x4 ^ y12, y15 = t1 ^ x5, y20 = t1 ^ x1, y6 = y15 ^ x7;
    uint32_t y10 = y15 ^ t0, y11 = y20 ^ y9, y7 = x7 ^ y11, y17 = y10 ^ y11, y19 = y10 ^ y8;
    uint32_t y16 = t0 ^ y11, y21 = y13 ^ y16, y18 = x0 ^ y16;

    uint32_t t2 = y12 & y15, t7 = y13 & y16, t12 = y9 & y11;
    uint32_t t14 = (y14 & y17) ^ t12, t16 = (y8 & y10) ^ t12;
    uint32_t t21 = (y3 & y6) ^ t2 ^ t14 ^ y20, t22 = (y4 & x7) ^ t2 ^ t16 ^ y19;
    uint32_t t23 = (y5 & y1) ^ t7 ^ t14 ^ y21, t24 = (y2 & y7) ^ t7 ^ t16 ^ y18;

    uint32_t t25 = t21 ^ t22, t26 = t21 & t23, t27 = t24 ^ t26, t29 = (t25 & t27) ^ t22;
    uint32_t t33 = ((t22 ^ t26) & (t23 ^ t24)) ^ t24, t36 = t24 & (t27 ^ t33);
    uint32_t t37 = t36 ^ t23 ^ t33, t40 = t25 ^ (t29 & (t27 ^ t36));
    uint32_t t41 = t40 ^ t37, t42 = t29 ^ t33, t43 = t29 ^ t40, t44 = t33 ^ t37, t45 = t42 ^ t41;

    uint32_t z0 = t44 & y15, z1 = t37 & y6, z2 = t33 & x7, z3 = t43 & y16, z4 = t40 & y1;
    uint32_t z5 = t29 & y7, z6 = t42 & y11, z7 = t45 & y17, z8 = t41 & y10, z9 = t44 & y12;
    uint32_t z10 = t37 & y3, z11 = t33 & y4, z12 = t43 & y13, z13 = t40 & y5, z14 = t29 & y2;
    uint32_t z15 = t42 & y9, z16 = t45 & y14, z17 = t41 & y8;

    uint32_t t46 = z15 ^ z16, t48 = z5 ^ z13, t49 = z9 ^ z10, t50 = z2 ^ z12, t53 = z0 ^ z3;
    uint32_t t57 = t50 ^ t53, t58 = z4 ^ t46, t59 = z3 ^ z6 ^ z7, t61 = z14 ^ t57;
    uint32_t t62 = z7 ^ z8 ^ t58, t63 = t49 ^ t58, t64 = z4 ^ t59, t65 = t61 ^ t62, t66 = z1 ^ t63;
    uint32_t s3 = t53 ^ t66;

    s[7] = t59 ^ t63;
    s[6] = t64 ^ s3;
    s[5] = z16 ^ z17 ^ t64 ^ t65;
    s[4] = s3;
    s[3] = z2 ^ z5 ^ t66;
    s[2] = z10 ^ z11 ^ t65;
    s[1] = z12 ^ t48 ^ t62;
    s[0] = t48 ^ t46 ^ t57;
}

#define SBOX_CONSTANT 0x63636363u

INLINE uint32_t substitute_word(uint32_t x)
{
    uint32_t bits[8], result = SBOX_CONSTANT;
    UNROLLED for (unsigned n = 0; n < 8; n++) bits[n] = x >> n;
    substitute(bits);
    UNROLLED for (unsigned n = 0; n < 8; n++) result ^= (bits[n] & 0x01010101) << n;
    return result;
}
