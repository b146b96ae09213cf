#define KM_REAL_BITS 32
#define LOOPS km_taylor_single_cuda
#include "texture/taylor/cuda/loops.cuh"
