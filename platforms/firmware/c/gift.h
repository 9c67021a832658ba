/* GIFTb-128 encryption in constant time, with the functions that aes.h lists. */
#pragma once

#include "base.h"

#if PQRV_HAS_ROUNDS
#include "cipher_unit.h"
#else
#include "gift_sliced.h"
#endif
