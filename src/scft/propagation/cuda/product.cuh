/* A warp's product of 16 rows of a matrix with tiles of 8 lines, 8 inputs at a time.
 *
 * A thread holds rows 2g and 2g + 1 of lines 2t and 2t + 1, where g = lane / 4 and t = lane % 4.
 * This is the tensor cores' layout, with rows and inputs renumbered so that every load is of two
 * adjacent reals. The renumbering does not change the product. */
#ifndef KM_SCFT_PROPAGATION_CUDA_PRODUCT_CUH
#define KM_SCFT_PROPAGATION_CUDA_PRODUCT_CUH

#include "core/cuda.cuh"
#include "scft/propagation/program.h"

enum {
  TILE_PAIRS = KM_TILE * KM_TILE / 2
};

/* IsConstant promises that the pair lies in global memory, and that the launch does not write it.
 */
template <bool IsConstant> static __device__ inline km_real2 load_pair(const km_real2 *pair) {
  return IsConstant ? __ldg(pair) : *pair;
}

#if __CUDA_ARCH__ >= 800 && defined(KM_REAL_IS_DOUBLE)

/* One thread's entries from 8 columns of the matrix. */
typedef struct fragment {
  double2 even, odd;
} fragment;

/* `column` points at the thread's two rows in the first of 8 columns that lie `pitch` apart. */
template <bool IsConstant = true>
static __device__ inline fragment load_fragment(const double2 *column, int pitch) {
  column += 2 * (threadIdx.x % 4) * pitch;
  return {load_pair<IsConstant>(column), load_pair<IsConstant>(column + pitch)};
}

/* Adds the product with 8 x 8 inputs to the sums. `b` is inputs 2t and 2t + 1 of line g. */
static __device__ inline void multiply_add(const fragment &a, double2 b, double2 (&sums)[2]) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+d"(sums[0].x), "+d"(sums[1].x), "+d"(sums[0].y), "+d"(sums[1].y)
      : "d"(a.even.x), "d"(a.even.y), "d"(a.odd.x), "d"(a.odd.y), "d"(b.x), "d"(b.y));
#else
  const auto eight_rows = [](double &first, double &second, double left, double right) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
        : "+d"(first), "+d"(second)
        : "d"(left), "d"(right));
  };
  eight_rows(sums[0].x, sums[1].x, a.even.x, b.x);
  eight_rows(sums[0].y, sums[1].y, a.even.y, b.x);
  eight_rows(sums[0].x, sums[1].x, a.odd.x, b.y);
  eight_rows(sums[0].y, sums[1].y, a.odd.y, b.y);
#endif
}

static __device__ inline void multiply_add(const fragment &a, const double2 *tile,
                                           double2 (&sums)[2]) {
  multiply_add(a, tile[threadIdx.x % 32], sums);
}

enum {
  HELD_FRAGMENTS = 8 /* fragments that are worth loading before the inputs are ready */
};

#else /* Without tensor cores, each thread needs all 8 columns. */

typedef struct fragment {
  km_real2 columns[KM_TILE];
} fragment;

template <bool IsConstant = true>
static __device__ inline fragment load_fragment(const km_real2 *column, int pitch) {
  fragment a;
#pragma unroll
  for (int k = 0; k < KM_TILE; k++) {
    a.columns[k] = load_pair<IsConstant>(column + k * pitch);
  }
  return a;
}

/* inputs_of(lane) gives the pair of inputs that the tensor cores would take from that lane. */
template <typename Inputs>
static __device__ inline void multiply_add_from(const fragment &a, Inputs inputs_of,
                                                km_real2 (&sums)[2]) {
#pragma unroll
  for (int i = 0; i < KM_TILE; i++) {
    const int k = i / 2;
    const km_real2 b = inputs_of((2 * (threadIdx.x % 4) + i % 2) * (KM_TILE / 2) + k);
    km_real2 &sum = sums[i % 2];
    sum.x = fma(a.columns[2 * k].x, b.x, fma(a.columns[2 * k + 1].x, b.y, sum.x));
    sum.y = fma(a.columns[2 * k].y, b.x, fma(a.columns[2 * k + 1].y, b.y, sum.y));
  }
}

static __device__ inline void multiply_add(const fragment &a, km_real2 b, km_real2 (&sums)[2]) {
  const auto inputs_of = [b](int lane) {
    return km_real2{__shfl_sync(0xffffffff, b.x, lane), __shfl_sync(0xffffffff, b.y, lane)};
  };
  multiply_add_from(a, inputs_of, sums);
}

static __device__ inline void multiply_add(const fragment &a, const km_real2 *tile,
                                           km_real2 (&sums)[2]) {
  multiply_add_from(
      a, [tile](int lane) { return tile[lane]; }, sums);
}

enum {
  HELD_FRAGMENTS = 1
};

#endif

#endif
