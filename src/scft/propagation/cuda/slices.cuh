/* Adds Chebyshev vectors to a series' slices (chebyshev.h). That is a matrix product, in which the
 * vectors are the matrix's columns and each slice's coefficients are a line. */
#ifndef KM_SCFT_PROPAGATION_CUDA_SLICES_CUH
#define KM_SCFT_PROPAGATION_CUDA_SLICES_CUH

#include "scft/propagation/chebyshev.h"
#include "scft/propagation/cuda/product.cuh"

/* The vectors of steps first .. last, `pitch` apart. `first` starts a turn of the ring, and the
 * rest of the last turn must hold finite numbers. */
typedef struct vector_batch {
  const km_real *vectors;
  int pitch, orbits, first, last;
} vector_batch;

/* One warp treats one tile of KM_ROW_TILE orbits. It has several tiles of slices under way, so that
 * their waits for memory overlap. The result does not depend on how steps are cut into batches. */
static __device__ inline void add_to_slices(const km_series &series, void *const *all_slices,
                                            const vector_batch &batch, int tile) {
  static_assert((int)KM_RING == (int)KM_TILE, "a turn of the ring must be one block of columns");
  constexpr int at_once = 3;
  const int lane = threadIdx.x % 32;
  const int pair = tile * (KM_ROW_TILE / 2) + lane / 4;
  for (int first = 0; first < series.slice_count; first += at_once * KM_TILE) {
    km_real2 *slices[at_once][2];
    km_real2 sums[at_once][2];
#pragma unroll
    for (int i = 0; i < 2 * at_once; i++) {
      const int index = first + i / 2 * KM_TILE + lane % 4 * 2 + i % 2;
      km_real2 *slice = index < series.slice_count && 2 * pair < batch.orbits
                            ? (km_real2 *)all_slices[index]
                            : NULL;
      slices[i / 2][i % 2] = slice;
      sums[i / 2][i % 2] = slice != NULL && batch.first > 0 ? slice[pair] : km_real2{0, 0};
    }
    const km_real2 *column = (const km_real2 *)batch.vectors + pair;
#pragma unroll 2
    for (int step = batch.first; step <= batch.last; step += KM_RING) {
      const fragment vectors = load_fragment<false>(column, batch.pitch / 2);
      column += KM_RING / 2 * (int64_t)batch.pitch;
#pragma unroll
      for (int j = 0; j < at_once; j++) {
        const int index = min(first + j * KM_TILE + lane / 4, series.slice_count - 1);
        /* A batch uploads these in the same launch, so they must not be read through __ldg. */
        const double2 weights =
            ((const double2 *)km_ring_coefficients(&series, step, index))[lane % 4];
        multiply_add(vectors, km_real2{(km_real)weights.x, (km_real)weights.y}, sums[j]);
      }
    }
#pragma unroll
    for (int i = 0; i < 2 * at_once; i++) {
      if (slices[i / 2][i % 2] != NULL) {
        slices[i / 2][i % 2][pair] = sums[i / 2][i % 2];
      }
    }
  }
}

#endif
