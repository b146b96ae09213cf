/* Runs the loops of partial_sums.h on a GPU. Each thread block computes one partial sum. */
#ifndef KM_SCFT_SOLVE_CUDA_PARTIAL_SUMS_CUH
#define KM_SCFT_SOLVE_CUDA_PARTIAL_SUMS_CUH

#include "core/cuda/loops.cuh"
#include "scft/solve/partial_sums.h"

/* Gives the block's largest value >= 0, by comparing bits as integers. A barrier must come
 * between two calls. */
static __device__ inline double km_block_largest(double value) {
  __shared__ unsigned long long largest;
  if (threadIdx.x == 0) {
    largest = 0;
  }
  for (int distance = 16; distance > 0; distance /= 2) {
    value = fmax(value, __shfl_xor_sync(0xffffffff, value, distance));
  }
  __syncthreads();
  if (threadIdx.x % 32 == 0) {
    atomicMax(&largest, (unsigned long long)__double_as_longlong(value));
  }
  __syncthreads();
  return __longlong_as_double((long long)largest);
}

/* Computes partial sum number `rank` of `parts`, with all threads of the block. */
template <typename Loop, void (*at)(const Loop *, int64_t, double *), int width>
static __device__ inline void km_sum_part(int64_t count, const Loop *loop, int rank, int parts,
                                          double *part) {
  double sums[width] = {};
  for (int64_t i = rank * blockDim.x + threadIdx.x; i < count; i += parts * blockDim.x) {
    at(loop, i, sums);
  }
#pragma unroll
  for (int sum = 0; sum < width; sum++) {
    const double total = sum == KM_LARGEST ? km_block_largest(sums[sum]) : km_block_sum(sums[sum]);
    if (threadIdx.x == 0) {
      part[sum] = total;
    }
  }
}

template <typename Loop, void (*at)(const Loop *, int64_t, double *), int width>
static __global__ void __launch_bounds__(KM_LOOP_THREADS)
    km_partial_sum_kernel(int64_t count, const __grid_constant__ Loop loop, double *parts) {
  km_sum_part<Loop, at, width>(count, &loop, blockIdx.x, gridDim.x, parts + blockIdx.x * width);
}

template <typename Loop, void (*at)(const Loop *, int64_t, double *), int width>
static km_status km_run_partial_sum(km_context *context, int64_t count, const Loop *loop,
                                    km_parts parts) {
  km_partial_sum_kernel<Loop, at, width>
      <<<parts.count, KM_LOOP_THREADS, 0, km_cuda_stream(context)>>>(count, *loop, parts.sums);
  return KM_LAUNCHED(context);
}

#define KM_PARTIAL_SUM_ENTRY(name, cost, width)                                                    \
  .name = km_run_partial_sum<km_##name##_loop, km_##name##_at, width>,

#endif
