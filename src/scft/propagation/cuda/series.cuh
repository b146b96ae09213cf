/* The exact integrator's series (chebyshev.h) on the tensor cores, with one exchange for each term.
 *
 * A thread block owns some of the Laplacian's lines. Its threads keep u_m and u_(m-1) at the points
 * of those lines in registers, so each orbit is held once for each line through it. For each term a
 * block multiplies its lines, publishes the products, and reads those of the lines that cross its
 * own. All holders of an orbit read the same numbers, and so stay equal to the last bit.
 *
 * Waiting at a barrier and then reading would take two trips to memory. Instead the last bit of a
 * product tells which term it belongs to, and a reader simply reads until that bit is right. Terms
 * use two arrays in turn. A barrier that lags one term behind, and so is nearly always open, keeps
 * a block from writing over products that another has yet to read. */
#ifndef KM_SCFT_PROPAGATION_CUDA_SERIES_CUH
#define KM_SCFT_PROPAGATION_CUDA_SERIES_CUH

#include "scft/propagation/cuda/recurrence.cuh"

enum {
  SERIES_PASSES = 3,
  MOST_SERIES_PAIRS = 6, /* A thread holds at most this many pairs of points. */
  MOST_KEPT_VECTORS = 64
};

/* A team's memory has two arrays of products, and then `kept` vectors that await the slices. */
typedef struct series_plan {
  int team_size, pairs, shared_bytes;
  int tiles[SERIES_PASSES];      /* of lines, for each block of a pass */
  int first_rank[SERIES_PASSES]; /* the team's first block that has this pass */
  int products, kept;
  int64_t team_reals;
} series_plan;

#if __CUDA_ARCH__ >= 800

static __device__ inline long long tag_of(int step) {
  return step >> 1 & 1;
}

static __device__ inline void publish(double *place, double2 values, long long tag) {
  asm volatile("st.relaxed.gpu.global.v2.b64 [%0], {%1, %2};" ::"l"(place),
               "l"((__double_as_longlong(values.x) & ~1LL) | tag),
               "l"((__double_as_longlong(values.y) & ~1LL) | tag)
               : "memory");
}

static __device__ inline long long look_at(const double *place) {
  long long bits = 0;
  asm volatile("ld.relaxed.gpu.global.b64 %0, [%1];" : "=l"(bits) : "l"(place) : "memory");
  return bits;
}

/* Tells whether every block has come by its last `pass_by`, with no promise about memory. Only the
 * thread that signals looks. */
static __device__ inline bool has_caught_up(const block_team &team) {
  uint32_t seen = team.arrivals;
  if (signals_for_block(team)) {
    asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(team.counter) : "memory");
  }
  return seen >= team.arrivals;
}

/* A block's lines, and the products of them that one warp computes. */
template <int Width> struct line_products {
  static constexpr int held_count = Width == 1 ? HELD_FRAGMENTS : 2;
  const km_pass &pass;
  int first_tile, tiles, blocks, row_tiles, target;
  fragment held[held_count]; /* the start of the matrix, for the warp's first job */

  __device__ line_products(const km_stage &stage, int first, int most, int origin)
      : pass(stage.pass), first_tile(first),
        tiles(min(most, (stage.pass.lines + KM_TILE - 1) / KM_TILE - first)),
        blocks(km_pass_depth(&stage.pass) / KM_TILE),
        row_tiles(km_pass_height(&stage.pass) / KM_ROW_TILE), target((int)stage.target - origin) {
#pragma unroll
    for (int block = 0; block < held_count; block++) {
      held[block] = load(threadIdx.x / 32 % row_tiles, min(block, blocks - 1));
    }
  }

  __device__ static int row_in(int row_tile) {
    return row_tile * KM_ROW_TILE + threadIdx.x % 32 / 4 * 2;
  }

  __device__ fragment load(int row_tile, int block) const {
    const int height = row_tiles * KM_ROW_TILE / 2;
    return load_fragment(
        (const double2 *)pass.matrix + row_in(row_tile) / 2 + block * KM_TILE * height, height);
  }

  /* Computes and publishes one tile of rows for up to Width tiles of lines.  */
  template <bool IsFirstJob>
  __device__ void run_job(int row_tile, int tile, const double2 *staged, double *products,
                          long long tag) const {
    double2 sums[Width][2] = {};
    const auto add = [&](const fragment &a, int block) {
#pragma unroll
      for (int i = 0; i < Width; i++) {
        multiply_add(a, staged + (min(tile + i, tiles - 1) * blocks + block) * TILE_PAIRS, sums[i]);
      }
    };
#pragma unroll
    for (int block = 0; IsFirstJob && block < held_count; block++) {
      if (block < blocks) {
        add(held[block], block);
      }
    }
#pragma unroll 4
    for (int block = IsFirstJob ? held_count : 0; block < blocks; block++) {
      add(load(row_tile, block), block);
    }
#pragma unroll
    for (int i = 0; i < 2 * Width; i++) {
      const int line = (first_tile + tile + i / 2) * KM_TILE + threadIdx.x % 4 * 2 + i % 2;
      if (tile + i / 2 < tiles && line < pass.lines && row_in(row_tile) < pass.pitch) {
        publish(products + target + line * (int)pass.pitch + row_in(row_tile), sums[i / 2][i % 2],
                tag);
      }
    }
  }

  /* `first` is the warp's first job, as its tile of rows and its first tile of lines. */
  __device__ void run(int2 first, const double2 *staged, double *products, long long tag) const {
    if (first.y >= tiles) {
      return;
    }
    run_job<true>(first.x, first.y, staged, products, tag);
    const int jobs = row_tiles * ((tiles + Width - 1) / Width);
    for (int job = threadIdx.x / 32 + WARPS; job < jobs; job += WARPS) {
      run_job<false>(job % row_tiles, job / row_tiles * Width, staged, products, tag);
    }
  }
};

/* The points that one thread holds. A point in the padding has no places, and stays 0. */
template <int Pairs, int Parts> struct held_points {
  int places[2 * Pairs][Parts];
  int kept_at[2 * Pairs]; /* The orbit, if this is the one holder that stores it, or else -1. */
  double w[2 * Pairs], present[2 * Pairs], previous[2 * Pairs];

  template <typename Lines>
  __device__ held_points(const km_laplacian &laplacian, const Lines &lines, int origin,
                         const double *field, const double *start) {
    const km_pass &pass = lines.pass;
#pragma unroll
    for (int i = 0; i < 2 * Pairs; i++) {
      const int entry = 2 * (i / 2 * THREADS + threadIdx.x) + i % 2;
      const int square = entry / (KM_TILE * KM_TILE);
      const int line =
          (lines.first_tile + square / lines.blocks) * KM_TILE + entry / KM_TILE % KM_TILE;
      const int row = square % lines.blocks * KM_TILE + entry % KM_TILE;
      const bool is_real =
          square < lines.tiles * lines.blocks && line < pass.lines && row < pass.inputs;
      const int orbit = is_real ? pass.gather[km_gather_entry(&pass, line, row)] : 0;
#pragma unroll
      for (int part = 0; part < Parts; part++) {
        places[i][part] = is_real && part < laplacian.count
                              ? laplacian.places[part * laplacian.pitch + orbit] - origin
                              : -1;
      }
      kept_at[i] = places[i][0] == lines.target + line * (int)pass.pitch + row ? orbit : -1;
      w[i] = field[orbit];
      present[i] = is_real ? start[orbit] : 0;
      previous[i] = 0;
    }
  }

  __device__ void stage(double2 *staged, int count) const {
#pragma unroll
    for (int i = 0; i < Pairs; i++) {
      if (i * THREADS + threadIdx.x < count) {
        staged[i * THREADS + threadIdx.x] = {present[2 * i], present[2 * i + 1]};
      }
    }
  }

  __device__ void keep(double *vector) const {
#pragma unroll
    for (int i = 0; i < 2 * Pairs; i++) {
      if (kept_at[i] >= 0) {
        vector[kept_at[i]] = present[i];
      }
    }
  }

  /* Reads the products of `Count` points from `First` on until all have come and the team has
   * caught up, and moves those points on. */
  template <int First, int Count>
  __device__ void advance(const km_recurrence &recurrence, const block_team &team,
                          const double *products, long long tag) {
    long long bits[Count][Parts];
#pragma unroll
    for (int i = 0; i < Count * Parts; i++) {
      bits[i / Parts][i % Parts] = places[First + i / Parts][i % Parts] < 0 ? tag : 1 - tag;
    }
    for (int missing = 1; missing != 0;) {
#pragma unroll
      for (int i = 0; i < Count * Parts; i++) {
        if (((int)bits[i / Parts][i % Parts] ^ (int)tag) & 1) {
          bits[i / Parts][i % Parts] = look_at(products + places[First + i / Parts][i % Parts]);
        }
      }
      missing = First == 0 && !has_caught_up(team);
#pragma unroll
      for (int i = 0; i < Count * Parts; i++) {
        missing |= ((int)bits[i / Parts][i % Parts] ^ (int)tag) & 1;
      }
    }
#pragma unroll
    for (int i = First; i < First + Count; i++) {
      double values[KM_LAPLACIAN_PARTS] = {};
#pragma unroll
      for (int part = 0; part < Parts; part++) {
        values[part] = without_last_bit(__longlong_as_double(bits[i - First][part]));
      }
      const double next =
          km_next_term(&recurrence, KM_LAPLACIAN_PARTS, values, w[i], present[i], previous[i]);
      previous[i] = present[i];
      present[i] = next;
    }
  }
};

static __device__ inline void pass_by(block_team &team) {
  __syncthreads();
  team.arrivals += team.size;
  if (signals_for_block(team)) {
    asm volatile("red.relaxed.gpu.global.add.u32 [%0], 1;" ::"l"(team.counter) : "memory");
  }
}

static __device__ __noinline__ void add_kept_vectors(const km_step_range *range, vector_batch batch,
                                                     int first_tile, int warps) {
  const km_series series = *range->series;
  for (int tile = first_tile; tile * KM_ROW_TILE < batch.orbits; tile += warps) {
    add_to_slices(series, range->slices, batch, tile);
  }
}

#endif

template <int Pairs, int Parts>
static __global__ void __launch_bounds__(THREADS, 1)
    series_kernel(const __grid_constant__ km_program program, const __grid_constant__ km_run run,
                  const __grid_constant__ series_plan plan) {
#if __CUDA_ARCH__ >= 800
  extern __shared__ double2 staged[];
  constexpr int width = Pairs <= 2 ? 1 : 2;
  const int index = blockIdx.x / plan.team_size;
  block_team team = {plan.team_size, (int)blockIdx.x % plan.team_size,
                     run.counters + index * COUNTER_SPACING, 0};
  const int s = (team.rank >= plan.first_rank[1]) + (team.rank >= plan.first_rank[2]);
  const int origin = (int)program.stages[0].target;
  const km_step_range *range = &run.ranges[index];
  const int terms = range->series->terms;
  double *products = (double *)run.scratch + index * plan.team_reals;
  double *kept = products + 2 * plan.products;
  const int pitch = (int)program.laplacian.pitch;
  const km_recurrence first = km_recurrence_open(&program, &run, range->series, NULL, 0);
  const line_products<width> lines(
      program.stages[s], (team.rank - plan.first_rank[s]) * plan.tiles[s], plan.tiles[s], origin);
  const int2 first_job = {(int)threadIdx.x / 32 % lines.row_tiles,
                          (int)threadIdx.x / 32 / lines.row_tiles * width};
  held_points<Pairs, Parts> points(program.laplacian, lines, origin, first.w,
                                   (const double *)range->start);
  const int staged_pairs = lines.tiles * lines.blocks * TILE_PAIRS;
  /* No product may look like one of the first two terms, and no kept vector may be NaN. */
  const int thread = team.rank * THREADS + threadIdx.x;
  for (int at = thread; at < plan.products; at += team.size * THREADS) {
    ((longlong2 *)products)[at] = {1, 1};
  }
  const int last_turn = (terms - 1) % plan.kept / KM_RING * KM_RING;
  for (int at = thread; at < KM_RING / 2 * pitch; at += team.size * THREADS) {
    ((double2 *)(kept + (int64_t)last_turn * pitch))[at] = {0, 0};
  }
  points.stage(staged, staged_pairs);
  arrive(team);
  await(team);
  for (int step = 0, slot = 0;; step++, slot++) {
    const bool is_last = step == terms - 1;
    double *own_products = products + step % 2 * plan.products;
    if (!is_last) {
      lines.run(first_job, staged + step % 2 * staged_pairs, own_products, tag_of(step));
    }
    points.keep(kept + (int64_t)slot * pitch);
    if (is_last || slot == plan.kept - 1) {
      while (!has_caught_up(team)) {
      }
      arrive(team);
      await(team);
      add_kept_vectors(range, {kept, pitch, (int)program.orbits, step - slot, step},
                       threadIdx.x / 32 * team.size + team.rank, WARPS * team.size);
      if (is_last) {
        break;
      }
      arrive(team);
      await(team);
      slot = -1;
    }
    const km_recurrence recurrence = km_recurrence_at(first, step);
    if constexpr (Pairs <= 4) {
      points.template advance<0, 2 * Pairs>(recurrence, team, own_products, tag_of(step));
    } else {
      points.template advance<0, Pairs>(recurrence, team, own_products, tag_of(step));
      points.template advance<Pairs, Pairs>(recurrence, team, own_products, tag_of(step));
    }
    points.stage(staged + (1 - step % 2) * staged_pairs, staged_pairs);
    pass_by(team);
  }
  leave(team);
#else
  __trap(); /* plan_series never lets an older architecture launch this kernel. */
#endif
}

/* Shares out the lines so that no block has more than `points`, and gives the team's size. */
static int share_lines(const km_program *program, int points, series_plan *plan) {
  int size = 0;
  plan->pairs = 0;
  plan->shared_bytes = 0;
  for (int s = 0; s < SERIES_PASSES; s++) {
    plan->first_rank[s] = s < program->stage_count - 1 ? size : INT_MAX;
    if (s < program->stage_count - 1) {
      const km_pass *pass = &program->stages[s].pass;
      const int tile = KM_TILE * km_pass_depth(pass);
      plan->tiles[s] = (int)km_max(1, points / tile);
      size += (int)km_divide_up(km_divide_up(pass->lines, KM_TILE), plan->tiles[s]);
      plan->pairs = (int)km_max(plan->pairs, km_divide_up(plan->tiles[s] * tile, 2 * THREADS));
      plan->shared_bytes =
          (int)km_max(plan->shared_bytes, 2 * plan->tiles[s] * tile * sizeof(double));
    }
  }
  return size;
}

/* Tells whether series_kernel can do this run on this many multiprocessors, and if so plans it. */
static bool plan_series(const km_gpu *gpu, const km_program *program, const km_run *run,
                        int multiprocessors, series_plan *plan) {
  if (program->laplacian.count == 0 || program->laplacian.has_planes || gpu->architecture < 80 ||
      !gpu->has_fast_double || run->range_count * COUNTER_SPACING > KM_COUNTERS) {
    return false;
  }
  plan->products = (int)(program->laplacian.ring - program->stages[0].target);
  plan->team_reals = run->scratch_size / run->range_count / KM_ARRAY_ALIGNMENT * KM_ARRAY_ALIGNMENT;
  const int64_t vectors = (plan->team_reals - 2L * plan->products) / program->laplacian.pitch;
  plan->kept = (int)km_min(MOST_KEPT_VECTORS, vectors / KM_RING * KM_RING);
  for (int points = THREADS; plan->kept > 0 && points <= 2 * MOST_SERIES_PAIRS * THREADS;
       points += THREADS / 2) {
    plan->team_size = share_lines(program, points, plan);
    if (plan->team_size * run->range_count <= multiprocessors) {
      return plan->pairs <= MOST_SERIES_PAIRS;
    }
  }
  return false;
}

template <int Parts> static const void *series_kernel_for(int pairs) {
  return (const void *)(pairs == 1   ? series_kernel<1, Parts>
                        : pairs == 2 ? series_kernel<2, Parts>
                        : pairs <= 4 ? series_kernel<4, Parts>
                                     : series_kernel<MOST_SERIES_PAIRS, Parts>);
}

static km_status launch_series(km_context *context, const km_program *program, const km_run *run,
                               series_plan *plan) {
  const void *kernel = program->laplacian.count <= 3
                           ? series_kernel_for<3>(plan->pairs)
                           : series_kernel_for<KM_LAPLACIAN_PARTS>(plan->pairs);
  void *arguments[] = {(void *)program, (void *)run, plan};
  return KM_CUDA(context, cudaLaunchCooperativeKernel(kernel, run->range_count * plan->team_size,
                                                      THREADS, arguments, plan->shared_bytes,
                                                      km_cuda_stream(context)));
}

#endif
