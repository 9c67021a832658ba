#pragma once

#include "base.h"

#if PQRV_HAS_AES
#include "aes_steps.h"
#else
#include "aes_sliced.h"
#endif
