/* The GPU's table of field kernels, in the precision km_real, under the name KM_FIELD_KERNELS. */
#ifndef KM_SCFT_PROPAGATION_CUDA_FIELDS_CUH
#define KM_SCFT_PROPAGATION_CUDA_FIELDS_CUH

#include "core/cuda/loops.cuh"
#include "scft/propagation/cuda/interpreter.cuh"

enum {
  CIRCULANT_BLOCKS = 8
};

/* Launches a thread for each of `count` entries, in each of y by z rows of blocks. */
#define LAUNCH(context, kernel, count, y, z, ...)                                                  \
  ((count) * (y) * (z) == 0 ? KM_OK                                                                \
                            : (kernel<<<dim3(km_divide_up(count, THREADS), y, z), THREADS, 0,      \
                                        km_cuda_stream(context)>>>(__VA_ARGS__),                   \
                               KM_LAUNCHED(context)))

static __device__ inline int64_t entry_index() {
  return (int64_t)blockIdx.x * THREADS + threadIdx.x;
}

static __global__ void multipliers_kernel(const __grid_constant__ km_table_layout layout,
                                          const __grid_constant__ km_metric metric,
                                          const double *rates, km_real *tables) {
  if (entry_index() < layout.wave_count) {
    tables[blockIdx.y * layout.size + entry_index()] =
        (km_real)km_multiplier(&layout, &metric, rates[blockIdx.y], entry_index());
  }
}

/* Fills circulant blockIdx.z for rate blockIdx.y. Each block works out the first column itself. */
static __global__ void circulants_kernel(const __grid_constant__ km_table_layout layout,
                                         const __grid_constant__ km_metric metric,
                                         const double *rates, km_real *tables) {
  __shared__ double eigenvalues[KM_MAX_MATRIX_SIZE];
  __shared__ double cosines[KM_MAX_MATRIX_SIZE];
  __shared__ double column[KM_MAX_MATRIX_SIZE];
  const km_circulant &circulant = layout.circulants[blockIdx.z];
  const double rate = rates[blockIdx.y] * metric.g[circulant.axis][circulant.axis];
  for (int j = threadIdx.x; j < circulant.size; j += THREADS) {
    eigenvalues[j] = exp(-rate * km_axis_square(circulant.size, j));
    cosines[j] = circulant.cosines[j];
  }
  __syncthreads();
  for (int d = threadIdx.x; d < circulant.size; d += THREADS) {
    column[d] = km_circulant_column(circulant.size, cosines, eigenvalues, d);
  }
  __syncthreads();
  const int height = (int)km_round_up(circulant.rows, KM_ROW_TILE);
  const int entries = (int)km_round_up(circulant.rows, KM_TILE) * height;
  km_real *matrix = tables + blockIdx.y * layout.size + circulant.offset;
  for (int i = (int)entry_index(); i < entries; i += CIRCULANT_BLOCKS * THREADS) {
    matrix[i] = (km_real)km_circulant_entry(&circulant, column, i % height, i / height);
  }
}

static km_status fill_tables(km_context *context, const km_table_layout *layout,
                             const km_metric *metric, int count, const double *rates,
                             void *tables) {
  KM_TRY(LAUNCH(context, multipliers_kernel, layout->wave_count, count, 1, *layout, *metric, rates,
                (km_real *)tables));
  return LAUNCH(context, circulants_kernel, CIRCULANT_BLOCKS * THREADS, count,
                layout->circulant_count, *layout, *metric, rates, (km_real *)tables);
}

/* `ways` warps share the slice pairs of each 32 orbits, so that a small mesh fills the GPU. */
static __global__ void density_kernel(int64_t orbits, int count, int ways,
                                      const km_slice_pair *pairs, bool adds, km_real *density) {
  __shared__ km_real sums[THREADS];
  const int warp = threadIdx.x / 32;
  const int64_t orbit = ((int64_t)blockIdx.x * WARPS + warp) / ways * 32 + threadIdx.x % 32;

  km_real sum = 0;
  if (orbit < orbits) {
#pragma unroll 4
    for (int p = warp % ways; p < count; p += ways) {
      sum += km_pair_density(&pairs[p], orbit);
    }
  }
  sums[threadIdx.x] = sum;
  __syncthreads();
  if (orbit < orbits && warp % ways == 0) {
    for (int way = 1; way < ways; way++) {
      sum += sums[threadIdx.x + 32 * way];
    }
    density[orbit] = adds ? density[orbit] + sum : sum;
  }
}

static km_status add_density(km_context *context, int64_t orbits, int count,
                             const km_slice_pair *pairs, bool adds, void *density) {
  const int ways = orbits < 100000 && count >= WARPS ? WARPS : 1;
  return LAUNCH(context, density_kernel, km_round_up(orbits, 32) * ways, 1, 1, orbits, count, ways,
                pairs, adds, (km_real *)density);
}

static __device__ inline void add_block_sum(double value, double *target) {
  const double sum = km_block_sum(value);
  if (threadIdx.x == 0) {
    *target += sum;
  }
}

/* Each slice pair's stress terms are cut into pieces of THREADS terms. The thread blocks take the
 * pieces in turn, and each block adds to its own partial sums in `parts`. */
static __global__ void stress_sums_kernel(const __grid_constant__ km_stress_sum stress,
                                          const km_real *scratch, int count,
                                          const km_slice_pair *pairs, double *parts) {
  double sums[KM_STRESS_COMPONENTS] = {};
  double edge_sums[KM_STRESS_COMPONENTS] = {};
  const int pieces = (int)km_divide_up(stress.count, THREADS);
#pragma unroll 2
  for (int piece = blockIdx.x; piece < pieces * count; piece += gridDim.x) {
    const int p = piece / pieces;
    const int64_t i = (int64_t)(piece - p * pieces) * THREADS + threadIdx.x;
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
      add_block_sum(sums[m], parts + blockIdx.x * KM_TOTALS + stress.total + m);
    }
    if (stress.edge_size > 0) {
      add_block_sum(edge_sums[m], parts + blockIdx.x * KM_TOTALS + KM_TOTAL_EDGE + m);
    }
  }
}

static km_status add_stress_sums(km_context *context, const km_stress_sum *stress,
                                 const void *scratch, int count, const km_slice_pair *pairs,
                                 km_parts parts) {
  return LAUNCH(context, stress_sums_kernel, (int64_t)parts.count * THREADS, 1, 1, *stress,
                (const km_real *)scratch, count, pairs, parts.sums);
}

/* Computes partial sum blockIdx.x of the mean density of polymer block blockIdx.y. */
static __global__ void mean_density_kernel(int64_t orbits, const int32_t *members, double points,
                                           const km_density_contribution *blocks, km_parts parts) {
  const km_real *density = (const km_real *)blocks[blockIdx.y].density;
  double sum = 0;
#pragma unroll 4
  for (int64_t orbit = entry_index(); orbit < orbits; orbit += gridDim.x * THREADS) {
    sum += (double)density[orbit] * (members == NULL ? 1 : members[orbit]);
  }
  sum = km_block_sum(sum);
  if (threadIdx.x == 0) {
    parts.sums[(blockIdx.y * parts.count + blockIdx.x) * KM_TOTALS + KM_TOTAL_DENSITY] =
        sum / points;
  }
}

/* One warp adds up the partial sums of each total. */
static __global__ void total_kernel(km_parts parts, double *totals) {
  const int which = (int)entry_index() / 32;
  const double *sums = parts.sums + (int64_t)blockIdx.y * parts.count * KM_TOTALS;
  double sum = 0;
#pragma unroll 8
  for (int part = threadIdx.x % 32; part < parts.count; part += 32) {
    sum += sums[part * KM_TOTALS + which];
  }
  sum = km_warp_sum(sum);
  if (threadIdx.x % 32 == 0) {
    totals[blockIdx.y * KM_TOTALS + which] = sum;
  }
}

static km_status total(km_context *context, int64_t orbits, const int32_t *members, int64_t points,
                       int count, const km_density_contribution *blocks, km_parts parts,
                       double *totals) {
  KM_TRY(LAUNCH(context, mean_density_kernel, km_min(orbits, (int64_t)parts.count * THREADS), count,
                1, orbits, members, (double)points, blocks, parts));
  return LAUNCH(context, total_kernel, 32 * KM_TOTALS, count, 1, parts, totals);
}

/* One thread block takes each probe. */
static __global__ void probe_kernel(int64_t orbits, const int32_t *members, double points,
                                    const km_field_probe *probes, double *results) {
  __shared__ double extremes[2][32];
  const km_field_probe probe = probes[blockIdx.x];
  double own[2] = {-INFINITY, -INFINITY}; /* the largest of minus the value, and of the value */
  double sum = 0;
#pragma unroll 8
  for (int64_t orbit = threadIdx.x; orbit < orbits; orbit += blockDim.x) {
    const double value = km_probe_value(&probe, orbit);
    own[0] = fmax(own[0], -value);
    own[1] = fmax(own[1], value);
    sum += value * (members == NULL ? 1 : members[orbit]);
  }
  for (int side = 0; side < 2; side++) {
    for (int distance = 16; distance > 0; distance /= 2) {
      own[side] = fmax(own[side], __shfl_xor_sync(0xffffffff, own[side], distance));
    }
    if (threadIdx.x % 32 == 0) {
      extremes[side][threadIdx.x / 32] = own[side];
    }
  }
  sum = km_block_sum(sum);
  if (threadIdx.x == 0) {
    for (unsigned warp = 1; warp < blockDim.x / 32; warp++) {
      own[0] = fmax(own[0], extremes[0][warp]);
      own[1] = fmax(own[1], extremes[1][warp]);
    }
    results[probe.target + KM_PROBE_LEAST] = -own[0];
    results[probe.target + KM_PROBE_LARGEST] = own[1];
    results[probe.target + KM_PROBE_MEAN] = sum / points;
  }
}

static km_status probe(km_context *context, int64_t orbits, const int32_t *members, int64_t points,
                       int count, const km_field_probe *probes, double *results) {
  if (count > 0) {
    const int threads = orbits > 8 * THREADS ? 1024 : THREADS;
    probe_kernel<<<count, threads, 0, km_cuda_stream(context)>>>(orbits, members, (double)points,
                                                                 probes, results);
  }
  return KM_LAUNCHED(context);
}

extern const km_field_kernels KM_FIELD_KERNELS = {.run = run_program,
                                                  .fill_tables = fill_tables,
                                                  .add_density = add_density,
                                                  .add_stress_sums = add_stress_sums,
                                                  .total = total,
                                                  .probe = probe,
                                                  KM_LOOP_ENTRIES(KM_PROPAGATION_LOOPS)};

#endif
