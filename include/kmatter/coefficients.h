/* One set of coefficients C[l,m,n] of the generalized spherical harmonics (harmonics.h), for host
 * code and the caller's own CUDA kernels. All of it is inline, and checks nothing.
 *
 * A set is an array of reals: each stored coefficient's real part, then its imaginary part. Since
 *
 *   C[l,-m,-n] = (-1)^(m+n) conj C[l,m,n],
 *
 * half are stored: degree after degree, each by rising m and then n, up to m = n = 0. */
#ifndef KMATTER_COEFFICIENTS_H
#define KMATTER_COEFFICIENTS_H

#include "kmatter/base.h"

/* How many coefficients a set stores, and how many reals; constant if the degree is. */
#define KM_COEFFICIENTS_COUNT(degree) (((degree) + 1) * (2 * (degree) * ((degree) + 2) + 3) / 3)
#define KM_COEFFICIENTS_REALS(degree) (2 * KM_COEFFICIENTS_COUNT(degree))

/* Degree l stores 2 l (l + 1) + 1 coefficients, from this index on. */
KM_INLINE int km_coefficients_start(int l) {
  return l * (2 * l * l + 1) / 3;
}

/* Whether a set of this degree has a C[l,m,n]. */
KM_INLINE bool km_coefficients_has(int degree, int l, int m, int n) {
  return l >= 0 && l <= degree && m >= -l && m <= l && n >= -l && n <= l;
}

KM_INLINE bool km_coefficients_stores(int m, int n) {
  return m < 0 || (m == 0 && n <= 0);
}

/* The index of whichever of C[l,m,n] and C[l,-m,-n] is stored. */
KM_INLINE int km_coefficients_index(int l, int m, int n) {
  const int from_last = m * (2 * l + 1) + n;
  return km_coefficients_start(l + 1) - 1 + (from_last < 0 ? from_last : -from_last);
}

/* Turns the value stored at that index into C[l,m,n], or the reverse. C[l,0,0] is real. */
KM_INLINE km_complex km_coefficients_mirror(int m, int n, km_complex value) {
  if (m == 0 && n == 0) {
    value.im = 0;
  } else if (!km_coefficients_stores(m, n)) {
    const bool is_even = (m + n) % 2 == 0;
    value.re = is_even ? value.re : -value.re;
    value.im = is_even ? -value.im : value.im;
  }
  return value;
}

/* Defines get, set (of C[l,m,n], and so of C[l,-m,-n]), add (target += factor source) and scale. */
#define KM_COEFFICIENTS_DEFINE(real, suffix)                                                       \
  KM_INLINE km_complex km_coefficients_get##suffix(const real set[], int l, int m, int n) {        \
    const int at = 2 * km_coefficients_index(l, m, n);                                             \
    const km_complex stored = {set[at], set[at + 1]};                                              \
    return km_coefficients_mirror(m, n, stored);                                                   \
  }                                                                                                \
  KM_INLINE void km_coefficients_set##suffix(real set[], int l, int m, int n, km_complex value) {  \
    const int at = 2 * km_coefficients_index(l, m, n);                                             \
    const km_complex stored = km_coefficients_mirror(m, n, value);                                 \
    set[at] = (real)stored.re;                                                                     \
    set[at + 1] = (real)stored.im;                                                                 \
  }                                                                                                \
  KM_INLINE void km_coefficients_add##suffix(int degree, real factor, const real source[],         \
                                             real target[]) {                                      \
    for (int i = 0; i < KM_COEFFICIENTS_REALS(degree); i++) {                                      \
      target[i] += factor * source[i];                                                             \
    }                                                                                              \
  }                                                                                                \
  KM_INLINE void km_coefficients_scale##suffix(int degree, real factor, real set[]) {              \
    for (int i = 0; i < KM_COEFFICIENTS_REALS(degree); i++) {                                      \
      set[i] *= factor;                                                                            \
    }                                                                                              \
  }
KM_COEFFICIENTS_DEFINE(double, )
KM_COEFFICIENTS_DEFINE(float, _single)
#undef KM_COEFFICIENTS_DEFINE

#ifdef __CUDACC__

/* The two sums take a set of double or float from each thread, and replace it by the sum of all.
 * Every thread of the warp or block must call them, and a block, of any shape, must hold whole
 * warps. The order of addition is fixed, so the bits are too. */

template <typename Real>
static __device__ inline void km_coefficients_warp_sum(int degree, Real *set) {
  for (int i = 0; i < KM_COEFFICIENTS_REALS(degree); i++) {
    Real sum = set[i];
    for (int distance = 16; distance > 0; distance /= 2) {
      sum += __shfl_xor_sync(0xffffffff, sum, distance);
    }
    set[i] = sum;
  }
}

/* Takes 1024 reals of shared memory. */
template <typename Real>
static __device__ inline void km_coefficients_block_sum(int degree, Real *set) {
  __shared__ Real warp_sums[32][32]; /* [warp][real] */
  const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  const int warps = blockDim.x * blockDim.y * blockDim.z / 32;
  const int lane = thread % 32;
  km_coefficients_warp_sum(degree, set);
  for (int first = 0; first < KM_COEFFICIENTS_REALS(degree); first += 32) {
    const int count = min(32, KM_COEFFICIENTS_REALS(degree) - first);
    __syncthreads(); /* the last round may still be being read */
    warp_sums[thread / 32][lane] = lane < count ? set[first + lane] : Real(0);
    __syncthreads();
    Real sum = 0;
    for (int warp = 0; warp < warps; warp++) {
      sum += warp_sums[warp][lane];
    }
    for (int i = 0; i < count; i++) {
      set[first + i] = __shfl_sync(0xffffffff, sum, i);
    }
  }
}

#endif

#endif
