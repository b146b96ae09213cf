/* The diffusion of folded panels in shared memory, in place, on the tensor cores. */
#ifndef KM_SCFT_PROPAGATION_CUDA_PANEL_DIFFUSION_CUH
#define KM_SCFT_PROPAGATION_CUDA_PANEL_DIFFUSION_CUH

#include "scft/propagation/cuda/panel.cuh"
#include "scft/propagation/cuda/product.cuh"

#if __CUDA_ARCH__ >= 800

/* An axis has two matrices: the circulants of the two fields, or the two ways of its transform. */
static __device__ inline const double *axis_matrix(const km_workspace &workspace,
                                                   const km_panel_axis &axis, int which) {
  return axis.transforms[0] != NULL ? axis.transforms[which]
                                    : km_field_table(&workspace, which, axis.table);
}

/* A thread's entries of one block of a matrix, which may have been staged in shared memory. */
template <bool IsStaged> struct matrix_block {
  const double2 *entries;
  int address;

  __device__ matrix_block(const km_workspace &workspace, const panel_side &side, int which,
                          int block, unsigned thread) {
    const int first = block * side.tiles * side.tiles * TILE_PAIRS + thread % 32;
    entries = (const double2 *)axis_matrix(workspace, side.axis, which) + first;
    address = shared_origin() + (which == 0 ? side.staged[0] : side.staged[1]) +
              first * (int)sizeof(double2);
  }
  __device__ double2 tile(int index) const {
    return IsStaged ? read_shared_pair(address + index * TILE_PAIRS * (int)sizeof(double2))
                    : __ldg(entries + index * TILE_PAIRS);
  }
};

/* A thread's entries of one block of 16 lines, which are the tensor cores' left operand. It has
 * every fourth entry of two lines. Past the end of the lines or of the block it reads the last
 * entry again, which the matrix's padding multiplies by zero, and it writes nothing. */
struct line_block {
  int upper, lower, step, last;
  bool has_upper, has_lower;

  __device__ line_block(const panel_side &along, const panel_side &across, int origin, int block,
                        int tile, unsigned thread)
      : step(along.step), last(along.sets - 1 - (int)(thread % 4)) {
    const int line = tile * PANEL_LINES + thread % 32 / 4;
    const int first = origin + (block * along.sets + thread % 4) * step;
    has_upper = line < across.length;
    has_lower = line + PANEL_LINES / 2 < across.length;
    upper = first + min(line, across.length - 1) * across.step;
    lower = first + min(line + PANEL_LINES / 2, across.length - 1) * across.step;
  }

  __device__ double2 read(int entry, bool may_end) const {
    const int offset = (may_end ? min(entry, last) : entry) * step;
    return {read_shared(upper + offset), read_shared(lower + offset)};
  }
  __device__ fragment inputs(int tile, bool may_end) const {
    return {read(tile * KM_PANEL_TILE, may_end), read(tile * KM_PANEL_TILE + 4, may_end)};
  }

  __device__ void write(int tile, bool may_end, const double2 (&sums)[2]) const {
#pragma unroll
    for (int half = 0; half < 2; half++) {
      const int entry = tile * KM_PANEL_TILE + 4 * half;
      const int offset = (may_end ? min(entry, last) : entry) * step;
      if (has_upper && (!may_end || entry <= last)) {
        write_shared(upper + offset, sums[half].x);
      }
      if (has_lower && (!may_end || entry <= last)) {
        write_shared(lower + offset, sums[half].y);
      }
    }
  }
};

/* The product of all lines `along` one side of one or two panels with a matrix each. It begins
 * with a barrier. The block has a multiple of eight warps. */
template <int MostTiles> struct side_product {
  const km_workspace &workspace;
  const panel_side &along, &across;
  int panel_bytes, first_matrix;
  bool has_two;

  /* Each warp keeps to one block of one matrix, and holds a small one in registers. */
  template <int Tiles> __device__ void by_whole_blocks() const {
    const unsigned thread = thread_index();
    const int block = thread / 32 % KM_FOLD;
    const int group = thread / (32 * KM_FOLD);
    const int copy = has_two ? group % 2 : 0;
    const matrix_block<MostTiles != LARGE_MESH> matrix(workspace, along, first_matrix + copy, block,
                                                       thread);
    constexpr bool is_held = Tiles <= SMALL_MESH;
    double2 held[Tiles * Tiles];
#pragma unroll
    for (int i = 0; is_held && i < Tiles * Tiles; i++) {
      held[i] = matrix.tile(i);
    }
    __syncthreads();
#pragma unroll 1
    for (int tile = group >> has_two; tile * PANEL_LINES < across.length;
         tile += blockDim.x / (32 * KM_FOLD) >> has_two) {
      const line_block lines(along, across, shared_origin() + copy * panel_bytes, block, tile,
                             thread);
      double2 sums[Tiles][2] = {};
#pragma unroll(is_held ? Tiles : 1)
      for (int k = 0; k < Tiles; k++) {
        const fragment inputs = lines.inputs(k, !is_held || k == Tiles - 1);
#pragma unroll
        for (int i = 0; i < Tiles; i++) {
          multiply_add(inputs, is_held ? held[k * Tiles + i] : matrix.tile(k * Tiles + i), sums[i]);
        }
      }
      __syncwarp();
#pragma unroll
      for (int i = 0; i < Tiles; i++) {
        lines.write(i, i == Tiles - 1, sums[i]);
      }
    }
  }

  /* Two or four warps share a block's outputs, so all must have read before any writes. */
  __device__ void by_split_blocks() const {
    const unsigned thread = thread_index();
    const int shift = along.tiles > 2 * KM_SPLIT_TILES ? 2 : 1;
    const int first = (thread / 32 & ((1 << shift) - 1)) * KM_SPLIT_TILES;
    const int jobs = (across.length + PANEL_LINES - 1) / PANEL_LINES * KM_FOLD << has_two;
    __syncthreads();
#pragma unroll 1
    for (int round = 0; round < jobs; round += blockDim.x / 32 >> shift) {
      const int job = round + (thread / 32 >> shift);
      const int copy = has_two ? job / KM_FOLD % 2 : 0;
      const bool has_work = job < jobs && first < along.tiles;
      const matrix_block<MostTiles != LARGE_MESH> matrix(workspace, along, first_matrix + copy,
                                                         job % KM_FOLD, thread);
      const line_block lines(along, across, shared_origin() + copy * panel_bytes, job % KM_FOLD,
                             job / KM_FOLD >> has_two, thread);
      double2 sums[KM_SPLIT_TILES][2] = {};
#pragma unroll 2
      for (int k = 0; k < (has_work ? (along.sets + KM_PANEL_TILE - 1) / KM_PANEL_TILE : 0); k++) {
        const fragment inputs = lines.inputs(k, true);
#pragma unroll
        for (int i = 0; i < KM_SPLIT_TILES; i++) {
          multiply_add(inputs, matrix.tile(k * along.tiles + first + i), sums[i]);
        }
      }
      __syncthreads();
#pragma unroll
      for (int i = 0; has_work && i < KM_SPLIT_TILES; i++) {
        lines.write(first + i, true, sums[i]);
      }
    }
  }

  template <int Tiles = 1> __device__ __forceinline__ void run() const {
    if constexpr (Tiles > KM_WARP_TILES) {
      by_split_blocks();
    } else if constexpr (Tiles == MostTiles) {
      by_whole_blocks<Tiles>();
    } else {
      along.tiles == Tiles ? by_whole_blocks<Tiles>() : run<Tiles + 1>();
    }
  }
};

/* Diffuses a slanted plane of sines and cosines. With M+ and M- the multipliers of the waves (k, l)
 * and (k, -l), each product of two sinusoids is scaled by their mean. Half their difference couples
 * it to the product of the two other sinusoids. `multipliers` is [l][k]. */
static __device__ inline void scale_waves(const panel_shape &shape, const double *multipliers) {
  const panel_side &rows = shape.first;
  const panel_side &columns = shape.second;
  const double scale = rows.axis.size * columns.axis.size / 2; /* The table has 1 / points. */
#pragma unroll 1
  for (int i = thread_index(); i < rows.sets * columns.length; i += blockDim.x) {
    const int quotient = shape.row_cells.divide(i);
    const int column = i - quotient * columns.sets;
    const int row = quotient / KM_FOLD;
    double own[KM_FOLD], means[KM_FOLD], couplings[KM_FOLD];
    int addresses[KM_FOLD];
#pragma unroll
    for (int block = 0; block < KM_FOLD; block++) {
      const int column_block = quotient % KM_FOLD ^ block % 2;
      const int k = km_fold_wave(rows.axis.size, block, row);
      const double *line =
          multipliers + km_fold_wave(columns.axis.size, column_block, column) * rows.axis.size;
      const double plus = __ldg(line + k);
      const double minus = __ldg(line + (k == 0 ? 0 : rows.axis.size - k));
      means[block] = plus + minus;
      couplings[block] =
          km_fold_is_sine(block) == km_fold_is_sine(column_block) ? minus - plus : plus - minus;
      addresses[block] = shared_origin() + (block * rows.sets + row) * rows.step +
                         (column_block * columns.sets + column) * (int)sizeof(double);
      own[block] = read_shared(addresses[block]);
    }
#pragma unroll
    for (int block = 0; block < KM_FOLD; block++) {
      write_shared(addresses[block],
                   scale * (means[block] * own[block] + couplings[block] * own[block ^ 1]));
    }
  }
}

/* Diffuses the panel of one field along its axes, and in a strip perhaps that of the next field. */
template <bool IsPlane, int MostTiles>
static __device__ __forceinline__ void
diffuse_panel(const km_workspace &workspace, const panel_shape &shape, int field, bool has_two) {
  const bool is_slanted = IsPlane && shape.first.axis.transforms[0] != NULL;
#pragma unroll 1
  for (int way = 0; way <= is_slanted; way++) {
    if (way == 1) {
      __syncthreads();
      scale_waves(shape, km_field_table(&workspace, field, 0));
    }
    const int matrix = is_slanted ? way : field;
    side_product<MostTiles>{workspace, shape.first, shape.second, shape.bytes, matrix, has_two}
        .run();
    if constexpr (IsPlane) {
      side_product<MostTiles>{workspace, shape.second, shape.first, shape.bytes, matrix, false}
          .run();
    }
  }
  __syncthreads();
}

#endif

#endif
