/* The RQM4 step (integrator.c) on a cubic mesh with no symmetry, on double-precision tensor cores.
 *
 * Diffusions along different axes commute, so they can be reordered for a step to need two barriers
 * in place of six. Let x be the first axis, K a diffusion over half a step, and L one over a whole
 * step. With whole planes in shared memory, the two phases are:
 *
 *   on each plane of one x:  finish the last step with Ky Kz;  then Ky Kz E q, and Ly Lz E^2 q
 *   on each plane of one y:  Kx E^2 Kx on field 0, and Lx on field 1 */
#ifndef KM_SCFT_PROPAGATION_CUDA_CUBE_CUH
#define KM_SCFT_PROPAGATION_CUDA_CUBE_CUH

#include "scft/propagation/cuda/product.cuh"
#include "scft/propagation/cuda/team.cuh"
#include "scft/propagation/kernels.h"

enum {
  CUBE_PLANES = 4, /* Shared memory holds this many planes. */
  CUBE_PADDING = 2 /* Padding their rows spreads a product's reads over the memory banks. */
};

#if __CUDA_ARCH__ >= 800

/* One thread's share of an N x N plane, held in registers as pairs along the contiguous axis. It
 * has the entries that multiply() computes, at [line][row] if IsTurned and else at [row][line]. */
template <int N, bool IsTurned> struct patch {
  static constexpr int row_tiles = N / KM_ROW_TILE, pitch = N + CUBE_PADDING;
  static constexpr int groups = N == KM_ROW_TILE ? 2 : WARPS / row_tiles;
  static constexpr int width = N / KM_TILE / groups;
  double2 values[width][2];

  static __device__ bool is_held() {
    return row_tiles * groups == WARPS || threadIdx.x / 32 < row_tiles * groups;
  }
  static __device__ int first_row() {
    return threadIdx.x / 32 % row_tiles * KM_ROW_TILE + threadIdx.x % 32 / 4 * 2;
  }
  static __device__ int first_line() {
    return threadIdx.x / 32 / row_tiles * width * KM_TILE;
  }

  /* Calls visit(pair, its offset in a plane whose rows are `stride` apart). */
  template <typename Visit> __device__ void each(int stride, Visit visit) {
    const int line = first_line() + threadIdx.x % 4 * 2;
#pragma unroll
    for (int i = 0; i < 2 * width && is_held(); i++) {
      const int own = line + i / 2 * KM_TILE;
      visit(values[i / 2][i % 2],
            IsTurned ? (own + i % 2) * stride + first_row() : (first_row() + i % 2) * stride + own);
    }
  }

  __device__ void load(const double *plane, int stride) {
    each(stride, [&](double2 &pair, int at) { pair = __ldcg((const double2 *)(plane + at)); });
  }
  __device__ void store(double *plane, int stride = pitch) {
    each(stride, [&](double2 &pair, int at) { *(double2 *)(plane + at) = pair; });
  }

  /* Loads from a slice that need not be aligned to double2. A NULL slice reads as 1. */
  __device__ void load_slice(const double *slice, int first, int stride) {
    each(stride, [&](double2 &pair, int at) {
      pair = slice == NULL ? double2{1, 1} : double2{slice[first + at], slice[first + at + 1]};
    });
  }
  __device__ void store_slice(double *plane, int stride) {
    if ((uintptr_t)plane % sizeof(double2) == 0) {
      store(plane, stride);
    } else {
      each(stride, [&](double2 &pair, int at) { plane[at] = pair.x, plane[at + 1] = pair.y; });
    }
  }

  template <typename Rule> __device__ void combine(const patch &other, Rule rule) {
#pragma unroll
    for (int i = 0; i < 2 * width; i++) {
      double2 &own = values[i / 2][i % 2];
      own = {rule(own.x, other.values[i / 2][i % 2].x), rule(own.y, other.values[i / 2][i % 2].y)};
    }
  }
  __device__ void weigh(const patch &other) {
    combine(other, [](double a, double b) { return a * b; });
  }

  /* Sets the patch to its part of the matrix times a plane [input][line] in shared memory. */
  __device__ void multiply(const double *matrix, const double *plane) {
    if (!is_held()) {
      return;
    }
    const double *inputs =
        plane + threadIdx.x % 4 * 2 * pitch + first_line() + threadIdx.x % 32 / 4;
    double2 sums[width][2] = {};
#pragma unroll
    for (int k = 0; k < N; k += KM_TILE) {
      const fragment a = load_fragment((const double2 *)(matrix + k * N + first_row()), N / 2);
#pragma unroll
      for (int i = 0; i < width; i++) {
        const double *own = inputs + k * pitch + i * KM_TILE;
        multiply_add(a, double2{own[0], own[pitch]}, sums[i]);
      }
    }
#pragma unroll
    for (int i = 0; i < width; i++) {
      values[i][0] = IsTurned ? sums[i][0] : double2{sums[i][0].x, sums[i][1].x};
      values[i][1] = IsTurned ? sums[i][1] : double2{sums[i][0].y, sums[i][1].y};
    }
  }
};

template <int N> struct cube {
  const km_program &program;
  km_workspace workspace;
  double *shared;

  __device__ const double *matrix(int field, int axis) const {
    return km_field_table(&workspace, field, program.stages[axis].pass.table);
  }
  __device__ double *plane(int index) const {
    return shared + index * N * (N + CUBE_PADDING);
  }

  __device__ void along_y_and_z(int x, bool is_first, bool is_last) const {
    double *const fields[2] = {km_field_array(&workspace, 0, x * N * N),
                               km_field_array(&workspace, 1, x * N * N)};
    patch<N, true> e, q, whole;
    e.load_slice(workspace.boltzmann, x * N * N, N);
    if (is_first) {
      q.load_slice(workspace.start, x * N * N, N);
    } else {
      q.load(fields[0], N);
      whole.load(fields[1], N);
      q.store(plane(0));
      __syncthreads();
      q.multiply(matrix(0, 1), plane(0));
      q.store(plane(1));
      __syncthreads();
      q.multiply(matrix(0, 2), plane(1));
      whole.weigh(e);
      q.combine(whole, [&](double a, double b) { return km_extrapolate(&workspace, a, b); });
      q.weigh(e);
      if (workspace.slice != NULL) {
        q.store_slice(workspace.slice + x * N * N, N);
      }
    }
    if (is_last) {
      return;
    }
#pragma unroll
    for (int field = 0; field < 2; field++) {
      q.weigh(e);
      q.store(plane(2 * field));
    }
#pragma unroll 1
    for (int axis = 1; axis < 3; axis++) {
      __syncthreads();
#pragma unroll
      for (int field = 0; field < 2; field++) {
        q.multiply(matrix(field, axis), plane(2 * field + axis - 1));
        axis == 1 ? q.store(plane(2 * field + 1)) : q.store(fields[field], N);
      }
    }
  }

  __device__ void along_x(int y) const {
    double *const fields[2] = {km_field_array(&workspace, 0, y * N),
                               km_field_array(&workspace, 1, y * N)};
    patch<N, false> e, half, whole;
    half.load(fields[0], N * N);
    whole.load(fields[1], N * N);
    e.load_slice(workspace.boltzmann, y * N, N * N);
    half.store(plane(0));
    whole.store(plane(2));
    __syncthreads();
    half.multiply(matrix(0, 0), plane(0));
    half.combine(e, [](double a, double b) { return a * b * b; });
    half.store(plane(1));
    whole.multiply(matrix(1, 0), plane(2));
    whole.store(fields[1], N * N);
    __syncthreads();
    half.multiply(matrix(0, 0), plane(1));
    half.store(fields[0], N * N);
  }
};

#endif

template <int N>
static __global__ void __launch_bounds__(THREADS, 1)
    cube_kernel(const __grid_constant__ km_program program, const __grid_constant__ km_run run,
                int size) {
#if __CUDA_ARCH__ >= 800
  extern __shared__ double2 staged[];
  const int index = blockIdx.x / size;
  block_team team = {size, (int)blockIdx.x % size, run.counters + index * COUNTER_SPACING, 0};
  cube<N> own = {program, km_workspace_open(&program, &run, index), (double *)staged};
  for (int step = 0;; step++) {
    for (int x = team.rank; x < N; x += size) {
      own.along_y_and_z(x, step == 0, step == run.steps);
    }
    if (step == run.steps) {
      leave(team);
      return;
    }
    arrive(team);
    km_begin_step(&own.workspace, step);
    await(team);
    for (int y = team.rank; y < N; y += size) {
      own.along_x(y);
    }
    arrive(team);
    await(team);
  }
#else
  __trap(); /* suits_cube never lets an older architecture launch this kernel. */
#endif
}

static int cube_shared_bytes(int edge) {
  return CUBE_PLANES * edge * (edge + CUBE_PADDING) * (int)sizeof(double);
}

/* Tells whether cube_kernel can do this run. Each range needs at least one multiprocessor. */
static bool suits_cube(const km_gpu *gpu, const km_program *program, const km_run *run,
                       int multiprocessors) {
  const int edge = program->cube_edge;
  const bool is_rqm4 = program->stage_count == 6 && program->stages[2].finish == KM_FINISH_WEIGH &&
                       program->stages[5].finish == KM_FINISH_EXTRAPOLATE;
  return is_rqm4 && edge > 0 && edge % KM_ROW_TILE == 0 && edge <= 64 && gpu->architecture >= 80 &&
         gpu->has_fast_double && cube_shared_bytes(edge) <= gpu->shared_bytes &&
         run->range_count <= multiprocessors && run->range_count * COUNTER_SPACING <= KM_COUNTERS;
}

static km_status launch_cube(km_context *context, const km_program *program, const km_run *run,
                             int multiprocessors) {
  const int edge = program->cube_edge;
  const auto chosen = edge == 16   ? cube_kernel<16>
                      : edge == 32 ? cube_kernel<32>
                      : edge == 48 ? cube_kernel<48>
                                   : cube_kernel<64>;
  const km_cuda_stream stream(context);
  const int shared = cube_shared_bytes(edge);
  int size = (int)km_divide_up(edge, km_divide_up(edge, multiprocessors / run->range_count));
  void *arguments[] = {(void *)program, (void *)run, &size};
  KM_TRY(
      KM_CUDA(context, cudaFuncSetAttribute((const void *)chosen,
                                            cudaFuncAttributeMaxDynamicSharedMemorySize, shared)));

  return KM_CUDA(context, cudaLaunchCooperativeKernel((const void *)chosen, run->range_count * size,
                                                      THREADS, arguments, shared, stream));
}

#endif
