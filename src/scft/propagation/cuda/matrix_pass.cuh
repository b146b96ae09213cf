/* A thread block's part of a matrix pass. The pass is cut into items. For each of its items, a
 * block gathers some tiles of lines into shared memory. Each warp then does jobs: a job computes 16
 * rows of the product for one or more of those tiles. */
#ifndef KM_SCFT_PROPAGATION_CUDA_MATRIX_PASS_CUH
#define KM_SCFT_PROPAGATION_CUDA_MATRIX_PASS_CUH

#include "scft/propagation/cuda/product.cuh"
#include "scft/propagation/cuda/team.cuh"
#include "scft/propagation/kernels.h"

enum {
  MAX_WIDTH = 4
};

/* An item covers `tiles` tiles of lines by `row_tiles` tiles of rows, of one field. So a field's
 * lines fall into `groups`, and its rows into `splits`. A job covers `width` tiles of lines. */
typedef struct tiling {
  int tiles, row_tiles, groups, splits, items, width;
  int blocks, height; /* km_pass_depth / KM_TILE, and km_pass_height / 2 */
} tiling;

typedef struct item {
  int field, first_tile, tiles, first_row_tile, row_tiles;
} item;

static __device__ inline item item_at(const km_pass &pass, const tiling &t, int index) {
  item own;
  own.field = index >= t.groups * t.splits;
  index -= own.field * t.groups * t.splits;
  const int group = t.splits == 1 ? index : index / t.splits;
  own.first_row_tile = (index - group * t.splits) * t.row_tiles;
  own.first_tile = group * t.tiles;
  own.tiles = min(t.tiles, (pass.lines + KM_TILE - 1) / KM_TILE - own.first_tile);
  own.row_tiles = min(t.row_tiles, 2 * t.height / KM_ROW_TILE - own.first_row_tile);
  return own;
}

/* The inputs that one thread gathers, which are every THREADS-th pair from `first` on. */
template <int Count> struct gathering {
  int2 from[Count];
  int first, end;

  __device__ gathering(const km_pass &pass, const tiling &t, const item &own, int start)
      : first(start + threadIdx.x), end(own.tiles * t.blocks * TILE_PAIRS) {
    const int2 *table = (const int2 *)pass.gather + (int64_t)own.first_tile * t.blocks * TILE_PAIRS;
#pragma unroll
    for (int i = 0; i < Count; i++) {
      from[i] = first + i * THREADS < end ? __ldg(table + first + i * THREADS) : int2{0, 0};
    }
  }

  __device__ void stage(const km_real *source, km_real2 *staged) const {
    km_real2 values[Count];
#pragma unroll
    for (int i = 0; i < Count; i++) {
      if (first + i * THREADS < end) {
        values[i] = {__ldcg(source + from[i].x), __ldcg(source + from[i].y)};
      }
    }
#pragma unroll
    for (int i = 0; i < Count; i++) {
      if (first + i * THREADS < end) {
        staged[first + i * THREADS] = values[i];
      }
    }
  }
};

/* The field, lines and first row of the outputs that one thread computes. */
typedef struct place {
  int field, line, end_line, row;
} place;

template <int Width> struct job : place {
  int tile, tiles; /* within the item */
  const km_real2 *column;
  km_real2 sums[Width][2] = {};

  __device__ job(const km_stage &stage, const km_workspace &workspace, const item &own,
                 int row_tile, int first)
      : tile(first), tiles(min(Width, own.tiles - first)) {
    field = own.field;
    line = (own.first_tile + tile) * KM_TILE + threadIdx.x % 4 * 2;
    row = (own.first_row_tile + row_tile) * KM_ROW_TILE + threadIdx.x % 32 / 4 * 2;
    end_line = row < stage.pass.pitch
                   ? min(stage.pass.lines, (own.first_tile + tile + tiles) * KM_TILE)
                   : 0;
    column = (const km_real2 *)(km_field_matrix(&workspace, field, &stage.pass) + row);
  }

  __device__ fragment load(const tiling &t, int block) const {
    return load_fragment(column + block * KM_TILE * t.height, t.height);
  }

  __device__ void add(const tiling &t, const fragment &a, int block, const km_real2 *staged) {
#pragma unroll
    for (int i = 0; i < Width; i++) {
      if (i == 0 || i < tiles) {
        multiply_add(a, staged + ((tile + i) * t.blocks + block) * TILE_PAIRS, sums[i]);
      }
    }
  }

  __device__ void add_from(const tiling &t, int first, const km_real2 *staged) {
#pragma unroll(HELD_FRAGMENTS == 1 ? 1 : Width == MAX_WIDTH ? 2 : 4)
    for (int block = first; block < t.blocks; block++) {
      add(t, load(t, block), block, staged);
    }
  }
};

/* A thread's output addresses for `Width` tiles of a job, and the values that km_finish needs. */
template <int Width> struct outputs {
  int2 targets[2 * Width];
  km_real2 factors[2 * Width], wholes[2 * Width];

  __device__ void find_targets(const km_stage &stage, const km_workspace &workspace,
                               const place &own, int tile) {
    const km_pass &pass = stage.pass;
#pragma unroll
    for (int i = 0; i < 2 * Width; i++) {
      const int at = own.line + (tile + i / 2) * KM_TILE + i % 2;
      const int position = at * (int)pass.pitch + own.row;
      targets[i] = at >= own.end_line ? int2{-1, -1}
                   : stage.finish == KM_FINISH_STORE
                       ? int2{position, -1}
                       : __ldg((const int2 *)(pass.scatter + position));
    }
    const km_real *table = stage.finish != KM_FINISH_STORE ? workspace.boltzmann
                           : pass.multiplier >= 0
                               ? km_field_table(&workspace, own.field, pass.multiplier)
                               : NULL;
    const int shift = stage.finish == KM_FINISH_STORE;
#pragma unroll
    for (int i = 0; i < 2 * Width; i++) {
      factors[i].x =
          table != NULL && targets[i].x >= 0 ? __ldg(table + (targets[i].x >> shift)) : 1;
      factors[i].y = table != NULL && targets[i].y >= 0 ? __ldg(table + targets[i].y) : 1;
    }
  }

  __device__ void fetch_wholes(const km_stage &stage, const km_workspace &workspace) {
    const km_real *whole = km_field_array(&workspace, 1, 0);
    const bool is_needed = stage.finish == KM_FINISH_EXTRAPOLATE;
#pragma unroll
    for (int i = 0; i < 2 * Width; i++) {
      wholes[i].x = is_needed && targets[i].x >= 0 ? __ldcg(whole + targets[i].x) : 0;
      wholes[i].y = is_needed && targets[i].y >= 0 ? __ldcg(whole + targets[i].y) : 0;
    }
  }

  template <km_finish Finish>
  __device__ void finish_as(const km_stage &stage, const km_workspace &workspace, int field,
                            const km_real2 (*sums)[2]) const {
    km_real *target = km_field_array(&workspace, field, stage.target);
#pragma unroll
    for (int i = 0; i < 2 * Width; i++) {
      const km_real2 y = sums[i / 2][i % 2];
      if (Finish == KM_FINISH_STORE && targets[i].x >= 0) {
        *(km_real2 *)(target + targets[i].x) = {y.x * factors[i].x, y.y * factors[i].x};
      }
      if (Finish != KM_FINISH_STORE && targets[i].x >= 0) {
        km_finish_output(&workspace, Finish, field, targets[i].x, factors[i].x, wholes[i].x, y.x);
      }
      if (Finish != KM_FINISH_STORE && targets[i].y >= 0) {
        km_finish_output(&workspace, Finish, field, targets[i].y, factors[i].y, wholes[i].y, y.y);
      }
    }
  }

  __device__ void finish(const km_stage &stage, const km_workspace &workspace, int field,
                         const km_real2 (*sums)[2]) const {
    if (stage.finish == KM_FINISH_STORE) {
      finish_as<KM_FINISH_STORE>(stage, workspace, field, sums);
    } else if (stage.finish == KM_FINISH_WEIGH) {
      finish_as<KM_FINISH_WEIGH>(stage, workspace, field, sums);
    } else if (stage.finish == KM_FINISH_EXTRAPOLATE) {
      finish_as<KM_FINISH_EXTRAPOLATE>(stage, workspace, field, sums);
    } else {
      finish_as<KM_FINISH_SLICE>(stage, workspace, field, sums);
    }
  }
};

/* Applies the stage's km_finish to a job's tiles, `Some` tiles at a time. */
template <int Some, int Width>
static __device__ inline void finish_job(const km_stage &stage, const km_workspace &workspace,
                                         const job<Width> &work) {
#pragma unroll
  for (int tile = 0; tile < Width; tile += Some) {
    outputs<Some> results;
    results.find_targets(stage, workspace, work, tile);
    results.fetch_wholes(stage, workspace);
    results.finish(stage, workspace, work.field, work.sums + tile);
  }
}

/* The most pairs of inputs that a thread can gather in a light stage. */
__host__ __device__ constexpr int light_pairs(int width) {
  return 2 * width;
}

/* A light stage has at most one item for each block and one job for each warp, so latency sets its
 * time. Whatever does not depend on the previous pass is fetched before the barrier opens. */
template <int Width, bool HasSpareRegisters = false>
static __device__ inline void run_light_stage(const km_stage &stage, const tiling &t,
                                              const km_workspace &workspace, const block_team &team,
                                              km_real2 *staged) {
  if (team.rank >= t.items) {
    await(team);
    return;
  }
  const item own = item_at(stage.pass, t, team.rank);
  const gathering<light_pairs(Width)> inputs(stage.pass, t, own, 0);
  const km_real *source = km_field_array(&workspace, own.field, stage.source);
  const int warp = threadIdx.x / 32;
  job<Width> work(stage, workspace, own, warp % own.row_tiles, warp / own.row_tiles * Width);
  /* The widest jobs lack the registers to fetch much of the matrix, or their targets, early. */
  constexpr bool is_narrow = Width < MAX_WIDTH;
  constexpr int held_count = HasSpareRegisters ? 2 * HELD_FRAGMENTS
                             : is_narrow       ? HELD_FRAGMENTS
                                               : (HELD_FRAGMENTS + 2) / 2;
  fragment held[held_count];
  outputs<is_narrow ? Width : 1> results;
  if (work.tiles > 0) {
    if constexpr (is_narrow) {
      results.find_targets(stage, workspace, work, 0);
    }
#pragma unroll
    for (int block = 0; block < held_count; block++) {
      if (block < HELD_FRAGMENTS || t.blocks > HELD_FRAGMENTS) {
        held[block] = work.load(t, min(block, t.blocks - 1));
      }
    }
  }
  await(team);
  if (is_narrow && work.tiles > 0) {
    results.fetch_wholes(stage, workspace);
  }
  inputs.stage(source, staged);
  __syncthreads();
  if (work.tiles <= 0) {
    return;
  }
#pragma unroll
  for (int block = 0; block < held_count; block++) {
    if (block < t.blocks) {
      work.add(t, held[block], block, staged);
    }
  }
  work.add_from(t, held_count, staged);
  if constexpr (is_narrow) {
    results.finish(stage, workspace, own.field, work.sums);
  } else {
    finish_job<Width>(stage, workspace, work);
  }
}

/* A heavy stage has several items for each block. Two blocks share a multiprocessor, so that one
 * can compute while the other waits for memory. */
template <int Width>
static __device__ inline void run_heavy_stage(const km_stage &stage, const tiling &t,
                                              const km_workspace &workspace, const block_team &team,
                                              km_real2 *staged) {
  constexpr int at_once = 8;
  await(team);
  for (int index = team.rank; index < t.items; index += team.size) {
    const item own = item_at(stage.pass, t, index);
    for (int start = 0; start < own.tiles * t.blocks * TILE_PAIRS; start += at_once * THREADS) {
      gathering<at_once>(stage.pass, t, own, start)
          .stage(km_field_array(&workspace, own.field, stage.source), staged);
    }
    __syncthreads();
    for (int task = threadIdx.x / 32; task / own.row_tiles * Width < own.tiles; task += WARPS) {
      job<Width> work(stage, workspace, own, task % own.row_tiles, task / own.row_tiles * Width);
      work.add_from(t, 0, staged);

      finish_job<2>(stage, workspace, work);
    }
    __syncthreads();
  }
}

#endif
