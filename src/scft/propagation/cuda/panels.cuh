#ifndef KM_SCFT_PROPAGATION_CUDA_PANELS_CUH
#define KM_SCFT_PROPAGATION_CUDA_PANELS_CUH

#include "core/context.h"
#include "scft/propagation/program.h"

/* Runs a contour step that is taken in panels, which is always in double precision. */
km_status km_cuda_run_panels(km_context *context, const km_program *program, const km_run *run);

#endif
