/* GIFTb-128 as a bare cipher. */
#include "gift.h"
#include "cipher_calls.h"
