/* Skinny-128-384 as a bare cipher. */
#include "skinny.h"
#include "cipher_calls.h"
