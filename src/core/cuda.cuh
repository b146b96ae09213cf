/* Helpers for CUDA code: error checks, the choice of GPU and stream, and sums over threads. */
#ifndef KM_CORE_CUDA_CUH
#define KM_CORE_CUDA_CUH

#include <cuda_runtime.h>

#include "core/arithmetic.h"
#include "core/context.h"

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 750
#error "kmatter needs architecture 75 or later; change CMAKE_CUDA_ARCHITECTURES"
#endif

static inline km_status km_cuda_status(km_context *context, cudaError_t error, const char *file,
                                       int line) {
  if (error == cudaSuccess) {
    return KM_OK;
  }
  cudaGetLastError(); /* so that the next call does not report it again */
  if (error == cudaErrorInitializationError) {
    return KM_FAIL(context, KM_ERROR_DEVICE,
                   "the GPU's driver cannot start, as happens after a fork from a process that has "
                   "used it; start the process anew, in Python by the method \"spawn\"");
  }
  return KM_FAIL(context, error == cudaErrorMemoryAllocation ? KM_ERROR_MEMORY : KM_ERROR_DEVICE,
                 "%s:%d: the GPU reports: %s; check its memory and state with nvidia-smi", file,
                 line, cudaGetErrorString(error));
}

/* These give the status of a CUDA call, and that of the launches just made. */
#define KM_CUDA(context, call) km_cuda_status(context, call, __FILE__, __LINE__)
#define KM_LAUNCHED(context) KM_CUDA(context, cudaGetLastError())

/* While this object lives, the context's GPU is the thread's current device. The previous one is
 * restored by cuCtxSetCurrent, as cudaSetDevice could start a GPU that the caller never used. */
class km_on_gpu {
public:
  explicit km_on_gpu(const km_context *context) : gpu(context->gpu) {
    gpu.get_current(&callers);
    cudaSetDevice(gpu.ordinal);
  }
  km_on_gpu(const km_on_gpu &) = delete;
  ~km_on_gpu() {
    gpu.set_current(callers);
  }

protected:
  const km_gpu &gpu;

private:
  void *callers = NULL;
};

/* A km_on_gpu that also converts to the stream to launch on. Make it within the launch's own
 * statement, or as a variable of this type: a cudaStream_t taken from it does not keep the GPU
 * current. */
struct km_cuda_stream : km_on_gpu {
  explicit km_cuda_stream(const km_context *context) : km_on_gpu(after_commands(context)) {
  }
  operator cudaStream_t() const {
    return (cudaStream_t)gpu.stream;
  }

private:
  /* A member of a batch may launch any kernel, once the commands that it has recorded have run. */
  static const km_context *after_commands(const km_context *context) {
    if (context->gpu.commands != NULL) {
      context->gpu.run_commands(context->gpu.commands);
    }
    return context;
  }
};

/* Gives the number of multiprocessors that a launch may fill if all its blocks must be resident at
 * once. Each task of a batch takes one, up to half of them, and workers share the rest equally. */
static inline int km_cuda_share(const km_gpu *gpu) {
  if (gpu->load == NULL) {
    return gpu->multiprocessors;
  }
  const int workers = __atomic_load_n(&gpu->load->workers, __ATOMIC_RELAXED);
  const int batched = __atomic_load_n(&gpu->load->batched, __ATOMIC_RELAXED);
  const int64_t left = gpu->multiprocessors - km_min(batched, gpu->multiprocessors / 2);
  return (int)km_max(1, left / km_max(1, workers));
}

/* Sums `value` over each group of `lanes` neighbouring lanes (a power of two), and gives every lane
 * its group's sum. The whole warp must call it. The result is bitwise reproducible. */
template <typename Real> static __device__ inline Real km_lanes_sum(Real value, int lanes) {
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(0xffffffff, value, distance);
  }
  return value;
}

template <typename Real> static __device__ inline Real km_warp_sum(Real value) {
  return km_lanes_sum(value, 32);
}

/* The fewest lanes (a power of two, at most 32) that cover `count` items at `items` per lane. */
static inline int km_lanes_for(int64_t count, int items) {
  int lanes = 1;
  while (lanes < 32 && lanes * items < count) {
    lanes *= 2;
  }
  return lanes;
}

/* Sums `value` over a 1-D block of whole warps. Every thread must call it, and gets the sum. */
template <typename Real> static __device__ inline Real km_block_sum(Real value) {
  __shared__ Real warp_sums[32];
  const unsigned lane = threadIdx.x % 32;
  value = km_warp_sum(value);
  __syncthreads(); /* an earlier call may still be reading warp_sums */
  if (lane == 0) {
    warp_sums[threadIdx.x / 32] = value;
  }
  __syncthreads();
  return km_warp_sum(lane < blockDim.x / 32 ? warp_sums[lane] : Real(0));
}

#endif
