/* Skinny-128-384 in constant time, with the functions that aes.h lists, and cipher_decrypt_one.
 *
 * A mode that changes TK1 for each block expands a tweakey whose TK1 is zero. It then sets the
 * first TWEAK_HALVES halves of TK1 with cipher_tweak, and takes one block at a time. */
#pragma once

#include "base.h"

#if PQRV_HAS_ROUNDS
#include "cipher_unit.h"
#elif PQRV_HAS_SKINNY
#include "skinny_rows.h"
#else
#include "skinny_sliced.h"
#endif
