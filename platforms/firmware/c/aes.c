/* AES-128 as a bare cipher. */
#include "aes.h"
#include "cipher_calls.h"
