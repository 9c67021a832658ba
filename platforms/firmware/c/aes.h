/* AES encryption in constant time. Like each block cipher here, it defines cipher_key,
 * cipher_expand, cipher_encrypt_one and cipher_encrypt_two. Those two may work in place. */
#pragma once

#include "base.h"

#if PQRV_HAS_ROUNDS
#include "cipher_unit.h"
#elif PQRV_HAS_AES
#include "aes_steps.h"
#else
#include "aes_sliced.h"
#endif
