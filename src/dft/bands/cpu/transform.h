/* The CPU's transforms of bands, for its table of kernels. */
#ifndef KM_DFT_BANDS_CPU_TRANSFORM_H
#define KM_DFT_BANDS_CPU_TRANSFORM_H

#include "core/vector.h"
#include "dft/bands/kernels.h"

enum {
  KM_BAND_LANES = KM_VECTOR_BYTES / sizeof(double)
};

int64_t KM_ISA_NAME(km_band_scratch_size)(const km_band_mesh *mesh, km_wave_extent extent);
km_status KM_ISA_NAME(km_band_apply)(km_context *context, const km_band_transform *job,
                                     const double *potential, km_complex *result);
km_status KM_ISA_NAME(km_band_accumulate)(km_context *context, const km_band_transform *job,
                                          const double *weights, double *density);

#endif
