/* The CPU's table of propagation kernels, and its costs and limits. */
#include "scft/propagation/kernels.h"

#include "core/vector.h"
#include "scft/propagation/cpu/slots.h"

extern const km_field_kernels KM_ISA_NAME(km_double_field_kernels);
extern const km_field_kernels KM_ISA_NAME(km_single_field_kernels);

/* The times are those of one Zen 3 core with AVX2, scaled by the width of the vectors. */
static km_propagation_costs costs(const km_context *context, km_precision precision) {
  const double width = KM_VECTOR_BYTES == 64 ? 1.7 : KM_VECTOR_BYTES == 32 ? 1 : 0.3;
  return (km_propagation_costs){
      .nanoseconds = {.pass = 30,
                      .entry = 0.04,
                      .product = 0.055 / (precision == KM_SINGLE ? 2 * width : width),
                      .gathered = 1.2,
                      .fft_axis = 50,
                      .butterfly = 0.16,
                      .streamed = 0.4,
                      .splits_circulants = true},
      .has_quartered_pass = true,
      .series_speedup = 1,
      .arrange_series = precision == KM_DOUBLE && context->threads > 3 ? km_lay_out_slots : NULL,
      .prefers_single = true,
      .batch_bytes = 1 << 20, /* Slices are then integrated while they are still in the cache. */
      .part_orbits = 256,
      .most_parts = 64,
      .fft_alignment = 16, /* One FFTW plan then serves every plane. */
      .split_fft_points = 16384,
  };
}

const km_propagation_kernels KM_ISA_NAME(km_propagation_kernels) = {
    .fields = {&KM_ISA_NAME(km_double_field_kernels), &KM_ISA_NAME(km_single_field_kernels)},
    .costs = costs,
};
