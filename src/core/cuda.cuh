/* What every CUDA launcher needs. */
#ifndef KM_CORE_CUDA_CUH
#define KM_CORE_CUDA_CUH

#include <cuda_runtime.h>

#include "core/arithmetic.h"
#include "core/context.h"

static inline km_status km_cuda_status(km_context *context, cudaError_t error, const char *file,
                                       int line) {
  if (error == cudaSuccess) {
    return KM_OK;
  }
  cudaGetLastError(); /* so that the next call does not report it again */
  return KM_FAIL(context, error == cudaErrorMemoryAllocation ? KM_ERROR_MEMORY : KM_ERROR_DEVICE,
                 "%s:%d: the GPU reports: %s; check its memory and state with nvidia-smi", file,
                 line, cudaGetErrorString(error));
}

/* The status of a CUDA call, and of the launches just made. */
#define KM_CUDA(context, call) km_cuda_status(context, call, __FILE__, __LINE__)
#define KM_LAUNCHED(context) KM_CUDA(context, cudaGetLastError())

/* Makes the context's GPU the thread's current one, and gives the stream to launch on. */
static inline cudaStream_t km_cuda_stream(const km_context *context) {
  cudaSetDevice(context->gpu.ordinal);
  return (cudaStream_t)context->gpu.stream;
}

/* The multiprocessors that a launch of resident blocks may take: all, or a crew's worker's share.
 */
static inline int km_cuda_share(const km_gpu *gpu) {
  const int busy = gpu->busy == NULL ? 1 : __atomic_load_n(gpu->busy, __ATOMIC_RELAXED);
  return (int)km_max(1, gpu->multiprocessors / busy);
}

/* The sum over a full warp, in every lane. The order is fixed, so the bits are too. */
template <typename Real> static __device__ inline Real km_warp_sum(Real value) {
  for (int distance = 16; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(0xffffffff, value, distance);
  }
  return value;
}

/* The same over each run of `lanes` threads, a power of two; the whole warp must call it. */
template <typename Real> static __device__ inline Real km_lanes_sum(Real value, int lanes) {
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(0xffffffff, value, distance);
  }
  return value;
}

/* The fewest such lanes, up to a warp, that share `count` items with at most `items` each. */
static inline int km_lanes_for(int64_t count, int items) {
  int lanes = 1;
  while (lanes < 32 && lanes * items < count) {
    lanes *= 2;
  }
  return lanes;
}

/* The sum over a one-dimensional block of whole warps, in every thread; all must call it. */
template <typename Real> static __device__ inline Real km_block_sum(Real value) {
  __shared__ Real warp_sums[32];
  const unsigned lane = threadIdx.x % 32;
  value = km_warp_sum(value);
  __syncthreads(); /* an earlier call may still be reading */
  if (lane == 0) {
    warp_sums[threadIdx.x / 32] = value;
  }
  __syncthreads();
  return km_warp_sum(lane < blockDim.x / 32 ? warp_sums[lane] : Real(0));
}

#endif
