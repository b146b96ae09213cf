/* A group's part of a matrix pass in the resident interpreter (resident.cuh). Each warp does jobs,
 * and gathers a job's inputs straight into the registers from which it multiplies them.
 *
 * A job is so short that its time goes by the count of its instructions. So all offsets have 32
 * bits, and a held program has its own instances, which address only shared memory. */
#ifndef KM_SCFT_PROPAGATION_CUDA_RESIDENT_PASS_CUH
#define KM_SCFT_PROPAGATION_CUDA_RESIDENT_PASS_CUH

#include <type_traits>

#include "scft/propagation/cuda/product.cuh"
#include "scft/propagation/cuda/resident_plan.cuh"

extern __shared__ int4 resident_memory[];

/* The warps that take one range. `thread` counts from 0 within them. */
typedef struct warp_group {
  int threads, thread;
  int start; /* of its shared memory, in bytes */

  template <typename Entry> __device__ Entry *shared(int at) const {
    return (Entry *)((char *)resident_memory + start + at);
  }
} warp_group;

/* Hides how an address was made, or the compiler would add up its terms again at each use. */
template <typename Entry> static __device__ inline Entry *opaque(Entry *address) {
  asm("" : "+l"(address));
  return address;
}

/* A warp's product of `Rows` tiles of a matrix's rows with `Tiles` tiles of lines. */
template <typename Indices, int Tiles, int Rows> struct resident_job {
  const km_real *source;
  const Indices *indices[Tiles];
  const km_real2 *column;
  int pitch;
  km_real2 sums[Rows][Tiles][2] = {};

  /* Adds the next blocks of columns. All their inputs are gathered first, to overlap the waits. */
  template <int Blocks> __device__ void add() {
    km_real2 inputs[Blocks][Tiles];
#pragma unroll
    for (int i = 0; i < Blocks * Tiles; i++) {
      const Indices from = indices[i % Tiles][i / Tiles * TILE_PAIRS];
      inputs[i / Tiles][i % Tiles] = {source[(unsigned)from.x], source[(unsigned)from.y]};
    }
#pragma unroll
    for (int block = 0; block < Blocks; block++, column += KM_TILE * pitch) {
#pragma unroll
      for (int r = 0; r < Rows; r++) {
        const fragment a = load_fragment<false>(column + r * (KM_ROW_TILE / 2), pitch);
#pragma unroll
        for (int t = 0; t < Tiles; t++) {
          multiply_add(a, inputs[block][t], sums[r][t]);
        }
      }
    }
#pragma unroll
    for (int t = 0; t < Tiles; t++) {
      indices[t] += Blocks * TILE_PAIRS;
    }
  }

  __device__ void multiply(int blocks) {
#pragma unroll 1
    for (; blocks >= 4 / Tiles; blocks -= 4 / Tiles) {
      add<4 / Tiles>();
    }
    if (Tiles == 1 && blocks >= 2) {
      add<2>();
    }
    if (blocks % 2 == 1) {
      add<1>();
    }
  }

  /* Calls visit(sum, line, row) for the thread's outputs that lie inside the pass. */
  template <typename Visit>
  __device__ void each_output(const resident_stage &own, int line, int row, Visit visit) {
    const int lines = own.lines;
    const int rows = own.rows;
#pragma unroll
    for (int i = 0; i < 2 * Tiles; i++) {
#pragma unroll
      for (int r = 0; r < Rows; r++) {
        const int at_line = line + i / 2 * KM_TILE + i % 2;
        if (at_line < lines && row + r * KM_ROW_TILE < rows) {
          visit(sums[r][i / 2][i % 2], at_line, row + r * KM_ROW_TILE);
        }
      }
    }
  }
};

/* Does job `index` of a stage. A job that overhangs the last tile of lines reads that one twice. */
template <bool Holds, int Tiles, int Rows>
static __device__ inline void run_job(const km_stage &stage, const resident_stage &own,
                                      const km_workspace &workspace, const warp_group &group,
                                      int index) {
  using Indices = std::conditional_t<Holds, ushort2, int2>;
  const int lane = threadIdx.x % 32;
  const int field = index >= own.field_jobs;
  index -= field ? own.field_jobs : 0;
  const int bundle = (int)__umulhi(2 * index, own.reciprocal);
  const int row = (index - bundle * own.splits) * Rows * KM_ROW_TILE + lane / 4 * 2;
  km_real *array = (Holds ? group.shared<km_real>(0) : workspace.scratch) +
                   field * (unsigned)workspace.field_stride;
  const int matrix_at = own.matrix_at[field];
  const bool has_matrix = Holds || matrix_at >= 0;
  const km_real *matrix = has_matrix ? group.shared<km_real>(matrix_at)
                                     : km_field_matrix(&workspace, field, &stage.pass);
  const Indices *gather =
      Holds ? group.shared<Indices>(own.gather_at) : (const Indices *)stage.pass.gather;

  resident_job<Indices, Tiles, Rows> job;
  job.source = Holds ? array : opaque(array + stage.source);
  job.column = (const km_real2 *)(matrix + row);
  job.pitch = own.height + has_matrix;
#pragma unroll
  for (int t = 0; t < Tiles; t++) {
    job.indices[t] =
        gather + (min(bundle * Tiles + t, own.last_tile) * own.blocks * TILE_PAIRS + lane);
  }
  job.multiply(own.blocks);

  const int line = bundle * Tiles * KM_TILE + lane % 4 * 2;
  if (own.multiplier >= 0) {
    const km_real *factors = km_field_table(&workspace, field, own.multiplier);
    job.each_output(own, line, row, [&](km_real2 &sum, int at_line, int at_row) {
      const km_real factor = factors[(unsigned)(at_line * own.rows + at_row) / 2];
      sum = {sum.x * factor, sum.y * factor};
    });
  }
  km_real *target = array + own.target;
  const int pitch = own.pitch;
  job.each_output(own, line, row, [&](km_real2 &sum, int at_line, int at_row) {
    *(km_real2 *)(target + at_line * pitch + at_row) = sum;
  });
}

template <bool Holds, int Shape = 0>
static __device__ inline void run_pass(const km_stage &stage, const resident_stage &own,
                                       const km_workspace &workspace, const warp_group &group) {
  if constexpr (Shape + 1 < JOB_SHAPES) {
    if (own.shape != Shape) {
      return run_pass<Holds, Shape + 1>(stage, own, workspace, group);
    }
  }
#pragma unroll 1
  for (int index = group.thread / 32; index < own.jobs; index += group.threads / 32) {
    run_job<Holds, job_tiles(Shape), job_rows(Shape)>(stage, own, workspace, group, index);
  }
}

#endif
