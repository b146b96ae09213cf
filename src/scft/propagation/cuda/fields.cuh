/* The GPU's table of field kernels, in the precision km_real, under the name KM_FIELD_KERNELS. */
#ifndef KM_SCFT_PROPAGATION_CUDA_FIELDS_CUH
#define KM_SCFT_PROPAGATION_CUDA_FIELDS_CUH

#include "core/cuda/loops.cuh"
#include "scft/propagation/cuda/block_fields.cuh"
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

static __device__ inline block_share share_along_x() {
  return {(int)blockIdx.x, (int)gridDim.x};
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
  __shared__ circulant_scratch scratch;
  fill_circulant(layout.circulants[blockIdx.z], metric, rates[blockIdx.y], share_along_x(),
                 &scratch, tables + blockIdx.y * layout.size);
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

static __global__ void stress_sums_kernel(const __grid_constant__ km_stress_sum stress,
                                          const km_real *scratch, int count,
                                          const km_slice_pair *pairs, double *parts) {
  add_stress_part(stress, scratch, count, pairs, share_along_x(), parts + blockIdx.x * KM_TOTALS);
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
  const double sum = sum_density(orbits, members, density, share_along_x());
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
  __shared__ probe_part parts[32];
  const km_field_probe probe = probes[blockIdx.x];
  const probe_part own = probe_with_warp(orbits, members, probe, threadIdx.x, blockDim.x);
  if (threadIdx.x % 32 == 0) {
    parts[threadIdx.x / 32] = own;
  }
  __syncthreads();
  if (threadIdx.x < 32) {
    const probe_part none = {INFINITY, -INFINITY, 0};
    const probe_part whole =
        join_in_warp(threadIdx.x < blockDim.x / 32 ? parts[threadIdx.x] : none);
    if (threadIdx.x == 0) {
      store_probe(whole, points, results + probe.target);
    }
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
