/* The GPU's side of a batch; see km_batch_kernels. */
#ifndef KM_PLUGIN_LAUNCHER_CUH
#define KM_PLUGIN_LAUNCHER_CUH

#include "core/cuda.cuh"

extern const km_batch_kernels km_batch_kernels_cuda;

#endif
