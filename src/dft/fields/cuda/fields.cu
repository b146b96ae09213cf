#include "core/cuda.cuh"
#include "dft/fields/kernels.h"

enum {
  THREADS = 256
};

template <typename Loop, void (*at)(const Loop *, int64_t)>
static __global__ void __launch_bounds__(THREADS)
    map_kernel(int64_t count, const __grid_constant__ Loop loop) {
  const int64_t i = (int64_t)blockIdx.x * THREADS + threadIdx.x;
  if (i < count) {
    at(&loop, i);
  }
}

template <typename Loop, void (*at)(const Loop *, int64_t)>
static km_status map(km_context *context, int64_t count, const Loop *loop) {
  map_kernel<Loop, at>
      <<<km_divide_up(count, THREADS), THREADS, 0, km_cuda_stream(context)>>>(count, *loop);
  return KM_LAUNCHED(context);
}

template <typename Loop, void (*at)(const Loop *, int64_t, double *), int width>
static __global__ void __launch_bounds__(THREADS)
    sum_kernel(int64_t count, const __grid_constant__ Loop loop, double *parts) {
  double sums[width] = {};
#pragma unroll 1
  for (int64_t i = blockIdx.x * THREADS + threadIdx.x; i < count; i += gridDim.x * THREADS) {
    at(&loop, i, sums);
  }
#pragma unroll
  for (int sum = 0; sum < width; sum++) {
    const double total = km_block_sum(sums[sum]);
    if (threadIdx.x == 0) {
      parts[blockIdx.x * width + sum] = total;
    }
  }
}

template <typename Loop, void (*at)(const Loop *, int64_t, double *), int width>
static km_status sum(km_context *context, int64_t count, const Loop *loop, double *parts,
                     double *sums) {
  const int64_t blocks = km_min(km_divide_up(count, THREADS), KM_FIELD_MAX_PARTS);
  sum_kernel<Loop, at, width><<<blocks, THREADS, 0, km_cuda_stream(context)>>>(count, *loop, parts);
  KM_TRY(KM_LAUNCHED(context));
  double host_parts[KM_FIELD_MAX_PARTS * width];
  KM_TRY(context->memory->download(context, host_parts, parts, blocks * width * sizeof(double)));
  km_field_add_parts(host_parts, blocks, width, sums);
  return KM_OK;
}

#define MAP_ENTRY(name, cost) map<km_##name##_loop, km_##name##_at>,
#define SUM_ENTRY(name, cost, width) sum<km_##name##_loop, km_##name##_at, width>,
const km_grid_kernels km_grid_kernels_cuda = {KM_FIELD_LOOPS(MAP_ENTRY, SUM_ENTRY)};
