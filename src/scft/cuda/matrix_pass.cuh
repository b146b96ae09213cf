/* A block's part of a matrix pass. It gathers some tiles of lines into shared memory, and each warp
 * then makes 16 rows of one or more tiles.
 *
 * A thread holds rows 2g and 2g + 1 of lines 2t and 2t + 1, with g = lane / 4 and t = lane % 4.
 * That is the tensor cores' layout with rows and inputs renumbered so that every load is of two
 * adjacent reals, which a product does not mind. */
#ifndef KM_SCFT_CUDA_MATRIX_PASS_CUH
#define KM_SCFT_CUDA_MATRIX_PASS_CUH

#include "core/cuda.cuh"
#include "scft/formulas.h"
#include "scft/iteration/knob.h"

enum {
  WARPS = 8,
  THREADS = 32 * WARPS,
  TILE_PAIRS = KM_TILE * KM_TILE / 2
};

/* An item is one field's `tiles` tiles of lines by `row_tiles` tiles of rows. A field has `groups`
 * of the first and `splits` of the second. A warp takes `width` tiles of lines at once. */
typedef struct tiling {
  int tiles, row_tiles, groups, splits, items, width;
} tiling;

/* sums[tile][line] += the next 8 inputs' part. `column` points at this thread's rows in the first
 * of 8 columns, and tile i's inputs are at staged[offsets[i]]. */
template <int Width>
static __device__ inline void multiply_add(const km_real2 *column, int pitch,
                                           const km_real2 *staged, const int (&offsets)[Width],
                                           km_real2 (&sums)[Width][2]) {
  const int lane = threadIdx.x % 32;
#if __CUDA_ARCH__ >= 800 && defined(KM_REAL_IS_DOUBLE)
  const km_real2 even = __ldg(column + 2 * (lane % 4) * pitch);
  const km_real2 odd = __ldg(column + (2 * (lane % 4) + 1) * pitch);
#pragma unroll
  for (int i = 0; i < Width; i++) {
    const km_real2 b = staged[offsets[i] + lane];
    double c[4] = {sums[i][0].x, sums[i][1].x, sums[i][0].y, sums[i][1].y};
    const double a[4] = {even.x, even.y, odd.x, odd.y};
    const double v[2] = {b.x, b.y};
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
        : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(v[0]), "d"(v[1]));
#else
#pragma unroll
    for (int part = 0; part < 4; part++) {
      asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
          : "+d"(c[part % 2 * 2]), "+d"(c[part % 2 * 2 + 1])
          : "d"(a[part]), "d"(v[part / 2]));
    }
#endif
    sums[i][0] = {c[0], c[2]};
    sums[i][1] = {c[1], c[3]};
  }
#else
#pragma unroll
  for (int k = 0; k < KM_TILE / 2; k++) {
    const km_real2 even = __ldg(column + 2 * k * pitch);
    const km_real2 odd = __ldg(column + (2 * k + 1) * pitch);
#pragma unroll
    for (int i = 0; i < 2 * Width; i++) {
      const km_real2 b = staged[offsets[i / 2] + (2 * (lane % 4) + i % 2) * (KM_TILE / 2) + k];
      km_real2 &sum = sums[i / 2][i % 2];
      sum.x += even.x * b.x + odd.x * b.y;
      sum.y += even.y * b.x + odd.y * b.y;
    }
  }
#endif
}

/* What finishing one output needs, fetched before the product so that the waits overlap. */
typedef struct destination {
  int orbit;
  km_real e, whole;
} destination;

static __device__ inline destination find_destination(const km_stage &stage, const km_lane &lane,
                                                      int orbit) {
  destination to = {orbit, 1, 0};
  if (orbit >= 0) {
    to.e = lane.boltzmann == NULL ? 1 : __ldg(lane.boltzmann + orbit);
    to.whole = stage.finish == KM_FINISH_EXTRAPOLATE ? __ldcg(km_lane_array(&lane, 1, orbit)) : 0;
  }
  return to;
}

/* Rows `row` and the next, of `count` tiles of lines from `line` on. */
template <int Width>
static __device__ inline void multiply_tiles(const km_stage &stage, const km_lane &lane, int field,
                                             int line, int row, int count, const km_real2 *staged) {
  const km_pass &pass = stage.pass;
  const int blocks = km_pass_depth(&pass) / KM_TILE;
  const int pitch = (int)pass.pitch;
  const int lines = row < pitch ? min(pass.lines, line - line % KM_TILE + count * KM_TILE) : 0;
  constexpr bool fetches_early = Width == 1;
  destination early[2][2];
  const auto fetch = [&](int at, destination(&to)[2]) {
    const int2 orbits = __ldg((const int2 *)(pass.scatter + at * pitch + row));
    to[0] = find_destination(stage, lane, orbits.x);
    to[1] = find_destination(stage, lane, orbits.y);
  };
#pragma unroll
  for (int i = 0; i < 2; i++) {
    if (fetches_early && stage.finish != KM_FINISH_STORE && line + i < lines) {
      fetch(line + i, early[i]);
    }
  }

  km_real2 sums[Width][2] = {};
  int offsets[Width];
#pragma unroll
  for (int i = 0; i < Width; i++) {
    offsets[i] = min(i, count - 1) * blocks * TILE_PAIRS;
  }
  const int height = km_pass_height(&pass) / 2;
  const km_real2 *column = (const km_real2 *)(km_lane_matrix(&lane, field, &pass) + row);
#pragma unroll(Width == 1 ? 4 : 2)
  for (int block = 0; block < blocks; block++) {
    multiply_add<Width>(column + block * KM_TILE * height, height, staged + block * TILE_PAIRS,
                        offsets, sums);
  }

#pragma unroll
  for (int i = 0; i < 2 * Width; i++) {
    const int at = line + i / 2 * KM_TILE + i % 2;
    km_real2 y = sums[i / 2][i % 2];
    if (at < lines && stage.finish == KM_FINISH_STORE) {
      const int position = at * pitch + row;
      if (pass.multiplier >= 0) {
        const km_real factor = __ldg(km_lane_table(&lane, field, pass.multiplier) + position / 2);
        y = {y.x * factor, y.y * factor};
      }
      *(km_real2 *)(km_lane_array(&lane, field, stage.target) + position) = y;
    } else if (at < lines) {
      destination(&to)[2] = early[i % 2];
      if (!fetches_early) {
        fetch(at, to);
      }
#pragma unroll
      for (int j = 0; j < 2; j++) {
        if (to[j].orbit >= 0) {
          km_lane_finish(&lane, stage.finish, field, to[j].orbit, to[j].e, to[j].whole,
                         j == 0 ? y.x : y.y);
        }
      }
    }
  }
}

static __device__ inline void gather_tiles(const km_stage &stage, const km_lane &lane, int field,
                                           int first_tile, int count, km_real2 *staged) {
  const int per_tile = km_pass_depth(&stage.pass) / KM_TILE * TILE_PAIRS;
  const int2 *gather = (const int2 *)stage.pass.gather + (int64_t)first_tile * per_tile;
  const km_real *source = km_lane_array(&lane, field, stage.source);
  constexpr int at_once = 4;
  for (int first = threadIdx.x; first < count * per_tile; first += at_once * THREADS) {
    km_real2 values[at_once];
#pragma unroll
    for (int i = 0; i < at_once; i++) {
      if (first + i * THREADS < count * per_tile) {
        const int2 from = __ldg(gather + first + i * THREADS);
        values[i] = {__ldcg(source + from.x), __ldcg(source + from.y)};
      }
    }
#pragma unroll
    for (int i = 0; i < at_once; i++) {
      if (first + i * THREADS < count * per_tile) {
        staged[first + i * THREADS] = values[i];
      }
    }
  }
}

static __device__ inline void run_item(const km_stage &stage, const tiling &t, const km_lane &lane,
                                       int item, km_real2 *staged) {
  const km_pass &pass = stage.pass;
  const int field = item >= t.groups * t.splits;
  item -= field * t.groups * t.splits;
  const int group = t.splits == 1 ? item : item / t.splits;
  const int first_row_tile = (item - group * t.splits) * t.row_tiles;
  const int first_tile = group * t.tiles;
  const int tiles = min(t.tiles, (pass.lines + KM_TILE - 1) / KM_TILE - first_tile);
  const int row_tiles = min(t.row_tiles, km_pass_height(&pass) / KM_ROW_TILE - first_row_tile);
  gather_tiles(stage, lane, field, first_tile, tiles, staged);
  __syncthreads();
  int tile = 0;
  for (int row_tile = threadIdx.x / 32;; row_tile += WARPS) {
    for (; row_tile >= row_tiles; row_tile -= row_tiles) {
      tile += t.width;
    }
    if (tile >= tiles) {
      return;
    }
    const int line = (first_tile + tile) * KM_TILE + threadIdx.x % 4 * 2;
    const int row = (first_row_tile + row_tile) * KM_ROW_TILE + threadIdx.x % 32 / 4 * 2;
    const int count = min(t.width, tiles - tile);
    const km_real2 *from = staged + tile * (km_pass_depth(&pass) / KM_TILE) * TILE_PAIRS;
    if (t.width == 1) {
      multiply_tiles<1>(stage, lane, field, line, row, count, from);
    } else if (t.width == 2) {
      multiply_tiles<2>(stage, lane, field, line, row, count, from);
    } else {
      multiply_tiles<4>(stage, lane, field, line, row, count, from);
    }
  }
}

#endif
