#include "scft/solve/cuda/partial_sums.cuh"
#include "scft/solve/kernels.h"

const km_residual_kernels km_residual_kernels_cuda = {.part_functions = KM_LOOP_THREADS,
                                                      KM_RESIDUAL_LOOPS(KM_PARTIAL_SUM_ENTRY)};
