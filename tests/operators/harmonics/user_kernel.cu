#include "user_kernel.h"

constexpr int reals = KM_COEFFICIENTS_REALS(USER_DEGREE);

static __device__ void prepare(const double *given, double *set) {
  km_coefficients_add(USER_DEGREE, 2, given, set);
  km_coefficients_set(set, 2, 1, 1, km_coefficients_get(set, 3, 2, -1));
  km_coefficients_scale(USER_DEGREE, 1.5, set);
}

static __device__ void prepare(const float *given, float *set) {
  km_coefficients_add_single(USER_DEGREE, 2, given, set);
  km_coefficients_set_single(set, 2, 1, 1, km_coefficients_get_single(set, 3, 2, -1));
  km_coefficients_scale_single(USER_DEGREE, 1.5, set);
}

/* The warps' sets lie in global memory, and the block's in the threads' own. */
template <typename Real>
static __global__ void user_kernel(const Real *sets, Real *warp_sums, Real *block_sums) {
  const int thread = blockIdx.x * USER_BLOCK + (threadIdx.z * 6 + threadIdx.y) * 8 + threadIdx.x;
  Real own[reals] = {};
  prepare(sets + thread * reals, own);
  memcpy(warp_sums + thread * reals, own, sizeof own);
  km_coefficients_warp_sum(USER_DEGREE, warp_sums + thread * reals);
  km_coefficients_block_sum(USER_DEGREE, own);
  memcpy(block_sums + thread * reals, own, sizeof own);
}

template <typename Real>
static void launch(void *stream, const void *sets, void *warp_sums, void *block_sums) {
  user_kernel<<<USER_BLOCKS, dim3(8, 6, 2), 0, (cudaStream_t)stream>>>(
      (const Real *)sets, (Real *)warp_sums, (Real *)block_sums);
}

void launch_user_kernel(void *stream, bool is_single, const void *sets, void *warp_sums,
                        void *block_sums) {
  (is_single ? launch<float> : launch<double>)(stream, sets, warp_sums, block_sums);
}
