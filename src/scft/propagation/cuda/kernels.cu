/* The GPU's table of propagation kernels, and its costs and limits. */
#include "core/cuda.cuh"
#include "scft/propagation/kernels.h"

extern const km_field_kernels km_double_field_kernels_cuda, km_single_field_kernels_cuda;

/* The times are those of an H100, scaled by the number of multiprocessors. */
static km_propagation_costs costs(const km_context *context, km_precision precision) {
  const km_gpu *gpu = &context->gpu;
  const double scale = 132.0 / gpu->multiprocessors;
  const bool is_single = precision == KM_SINGLE;
  const double product = is_single                 ? 1.2e-4
                         : !gpu->has_fast_double   ? 2.5e-3
                         : gpu->architecture >= 90 ? 1.1e-4
                                                   : 2.2e-4;
  km_propagation_costs own = {};
  own.nanoseconds = {.pass = 600,
                     .entry = 0.04,
                     .product = product * scale,
                     .gathered = 6e-3 * scale,
                     .fft_axis = 3000,
                     .butterfly = (is_single || gpu->has_fast_double ? 1e-3 : 5e-3) * scale,
                     .streamed = 6e-3 * scale};
  const bool has_tensor_cores = !is_single && gpu->has_fast_double && gpu->architecture >= 80;
  own.panel_reals = has_tensor_cores ? gpu->shared_bytes / (int)sizeof(double) : 0;
  own.idle_nanoseconds = 1e5;
  own.series_speedup = has_tensor_cores ? 3 : 1;
  own.series_vectors = 40;
  own.batch_bytes = 16 << 20; /* A small problem then needs few launches. */
  own.prefers_single = !gpu->has_fast_double;
  own.part_orbits = 16;
  own.most_parts = 512;
  own.prefers_dft_matrices = true; /* Matrices spare the wait for cuFFT to load. */
  own.batches_ffts = true;
  own.fft_alignment = 1;
  own.fft_work_spectra = 1;
  own.graph = &context->cuda->graph;
  /* On a larger mesh each FFT outlasts its launch, so a graph would gain nothing. A stream that
   * belongs to the caller is never recorded. */
  own.most_graph_points = gpu->owns_stream ? 1 << 20 : 0;
  return own;
}

const km_propagation_kernels km_propagation_kernels_cuda = {
    .fields = {&km_double_field_kernels_cuda, &km_single_field_kernels_cuda},
    .costs = costs,
};
