#include "scft/solve/kernels.h"

#include "scft/solve/cpu/partial_sums.h"

KM_RESIDUAL_LOOPS(KM_DEFINE_PARTIAL_SUM)

const km_residual_kernels KM_ISA_NAME(km_residual_kernels) = {.part_functions = 256,
                                                              KM_RESIDUAL_LOOPS(KM_LOOP_ENTRY)};
