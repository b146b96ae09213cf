/* The parts of the field kernels (fields.cuh) that one thread block of any size does. An ordinary
 * launch gives each of many blocks a part, and in a batch one block does the whole. */
#ifndef KM_SCFT_PROPAGATION_CUDA_BLOCK_FIELDS_CUH
#define KM_SCFT_PROPAGATION_CUDA_BLOCK_FIELDS_CUH

#include "core/cuda.cuh"
#include "scft/propagation/kernels.h"

/* A thread block's number among those that share some work. */
typedef struct block_share {
  int rank, count;
} block_share;

/* The shared memory in which a block works out a circulant's first column. */
typedef struct circulant_scratch {
  double eigenvalues[KM_MAX_MATRIX_SIZE], cosines[KM_MAX_MATRIX_SIZE], column[KM_MAX_MATRIX_SIZE];
} circulant_scratch;

static __device__ inline void fill_circulant(const km_circulant &circulant, const km_metric &metric,
                                             double rate, block_share share,
                                             circulant_scratch *scratch, km_real *table) {
  rate *= metric.g[circulant.axis][circulant.axis];
  for (int j = threadIdx.x; j < circulant.size; j += blockDim.x) {
    scratch->eigenvalues[j] = exp(-rate * km_axis_square(circulant.size, j));
    scratch->cosines[j] = circulant.cosines[j];
  }
  __syncthreads();
  for (int d = threadIdx.x; d < circulant.size; d += blockDim.x) {
    scratch->column[d] =
        km_circulant_column(circulant.size, scratch->cosines, scratch->eigenvalues, d);
  }
  __syncthreads();
  const int height = (int)km_round_up(circulant.rows, KM_ROW_TILE);
  const int entries = circulant.has_panels ? km_panel_matrix_reals(circulant.size)
                                           : (int)km_round_up(circulant.rows, KM_TILE) * height;
  for (int i = share.rank * blockDim.x + threadIdx.x; i < entries; i += share.count * blockDim.x) {
    table[circulant.offset + i] =
        (km_real)(circulant.has_panels
                      ? km_panel_circulant(circulant.size, scratch->column, i)
                      : km_circulant_entry(&circulant, scratch->column, i % height, i / height));
  }
}

static __device__ inline void add_block_sum(double value, double *target) {
  const double sum = km_block_sum(value);
  if (threadIdx.x == 0) {
    *target += sum;
  }
}

/* Each slice pair's stress terms are cut into pieces of one term for each thread. The blocks take
 * the pieces in turn, and each adds to its own partial sums, `part`. */
static __device__ inline void add_stress_part(const km_stress_sum &stress, const km_real *scratch,
                                              int count, const km_slice_pair *pairs,
                                              block_share share, double *part) {
  double sums[KM_STRESS_COMPONENTS] = {};
  double edge_sums[KM_STRESS_COMPONENTS] = {};
  const int pieces = (int)km_divide_up(stress.count, blockDim.x);
#pragma unroll 2
  for (int piece = share.rank; piece < pieces * count; piece += share.count) {
    const int p = piece / pieces;
    const int64_t i = (int64_t)(piece - p * pieces) * blockDim.x + threadIdx.x;
    if (i < stress.count && stress.images == NULL) {
      sums[0] += pairs[p].stress_weight * km_axis_stress_term(&stress, scratch, &pairs[p], p, i);
    } else if (i < stress.count) {
      const km_real *spectra = scratch + 2 * p * stress.workspace_size;
      km_add_wave_stress(&stress, spectra, 1, &pairs[p], i, sums, edge_sums);
    }
  }
#pragma unroll
  for (int m = 0; m < KM_STRESS_COMPONENTS; m++) {
    if (m == 0 || stress.images != NULL) {
      add_block_sum(sums[m], part + stress.total + m);
    }
    if (stress.edge_size > 0) {
      add_block_sum(edge_sums[m], part + KM_TOTAL_EDGE + m);
    }
  }
}

/* Gives every thread the block's part of the sum of a density over the mesh. */
static __device__ inline double sum_density(int64_t orbits, const int32_t *members,
                                            const km_real *density, block_share share) {
  double sum = 0;
#pragma unroll 4
  for (int64_t orbit = (int64_t)share.rank * blockDim.x + threadIdx.x; orbit < orbits;
       orbit += share.count * blockDim.x) {
    sum += (double)density[orbit] * (members == NULL ? 1 : members[orbit]);
  }
  return km_block_sum(sum);
}

typedef struct probe_part {
  double least, largest, sum;
} probe_part;

static __device__ inline probe_part join_in_warp(probe_part own) {
  for (int distance = 16; distance > 0; distance /= 2) {
    own.least = fmin(own.least, __shfl_xor_sync(0xffffffff, own.least, distance));
    own.largest = fmax(own.largest, __shfl_xor_sync(0xffffffff, own.largest, distance));
  }
  own.sum = km_warp_sum(own.sum);
  return own;
}

/* Each thread measures every `stride`-th orbit from `first` on, and gets its warp's result. */
static __device__ inline probe_part probe_with_warp(int64_t orbits, const int32_t *members,
                                                    const km_field_probe probe, int first,
                                                    int stride) {
  probe_part own = {INFINITY, -INFINITY, 0};
#pragma unroll 8
  for (int64_t orbit = first; orbit < orbits; orbit += stride) {
    const double value = km_probe_value(&probe, orbit);
    own = {fmin(own.least, value), fmax(own.largest, value),
           own.sum + value * (members == NULL ? 1 : members[orbit])};
  }
  return join_in_warp(own);
}

static __device__ inline void store_probe(probe_part whole, double points, double *results) {
  results[KM_PROBE_LEAST] = whole.least;
  results[KM_PROBE_LARGEST] = whole.largest;
  results[KM_PROBE_MEAN] = whole.sum / points;
}

#endif
