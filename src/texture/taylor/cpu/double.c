#define KM_REAL_BITS 64
#define LOOPS km_taylor_double
#include "texture/taylor/cpu/loops.h"

extern const km_taylor_loops KM_ISA_NAME(km_taylor_single);

const km_taylor_kernels KM_ISA_NAME(km_taylor_kernels) = {
    .most_parts = 1024, .loops = {&KM_ISA_NAME(km_taylor_double), &KM_ISA_NAME(km_taylor_single)}};
