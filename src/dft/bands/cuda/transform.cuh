/* The GPU's transforms of bands, for its table of kernels. */
#ifndef KM_DFT_BANDS_CUDA_TRANSFORM_CUH
#define KM_DFT_BANDS_CUDA_TRANSFORM_CUH

#include "dft/bands/kernels.h"

enum {
  KM_BAND_LANES = 8
};

int64_t km_band_scratch_size(const km_band_mesh *mesh, km_wave_extent extent);
km_status km_band_apply(km_context *context, const km_band_transform *job, const double *potential,
                        km_complex *result);
km_status km_band_accumulate(km_context *context, const km_band_transform *job,
                             const double *weights, double *density);

#endif
