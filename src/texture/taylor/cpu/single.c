#define KM_REAL_BITS 32
#define LOOPS km_taylor_single
#include "texture/taylor/cpu/loops.h"
