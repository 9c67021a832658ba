/* The sizes, by the names that NIST's programs use. */
#pragma once

#include "pqhdl_firmware.h"

#define CRYPTO_KEYBYTES PQHDL_KEY_BYTES
#define CRYPTO_NSECBYTES 0
#define CRYPTO_NPUBBYTES PQHDL_NONCE_BYTES
#define CRYPTO_ABYTES PQHDL_TAG_BYTES
#define CRYPTO_NOOVERLAP 1
