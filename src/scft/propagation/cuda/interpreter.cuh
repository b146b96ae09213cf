/* The GPU's interpreter of programs (program.h), in the precision km_real.
 *
 * With symmetry, a pass is only a few microseconds of work, so launching it would cost more than
 * doing it. Instead, one launch takes all ranges through all of their steps. Each range belongs to
 * a team of resident thread blocks, which wait at a barrier after each pass. A kernel cannot call
 * cuFFT, so programs with FFTs are launched one pass at a time. */
#ifndef KM_SCFT_PROPAGATION_CUDA_INTERPRETER_CUH
#define KM_SCFT_PROPAGATION_CUDA_INTERPRETER_CUH

#include "scft/propagation/cuda/matrix_pass.cuh"
#include "scft/propagation/cuda/panels.cuh"
#include "scft/propagation/cuda/recurrence.cuh"
#include "scft/propagation/cuda/resident.cuh"
#ifdef KM_REAL_IS_DOUBLE
#include "scft/propagation/cuda/series.cuh"
#endif

enum {
  /* Enough shared memory for any light stage (matrix_pass.cuh). The rest is left as L1 cache. */
  AMPLE_SHARED_BYTES = 32 << 10
};

/* The stages that one launch runs, and how its thread blocks share them. */
typedef struct launch {
  int team_size, first_stage, end_stage, first_step, end_step;
  bool loads;
  tiling tilings[KM_MAX_STAGES];
} launch;

/* If all stages are light (matrix_pass.cuh), LightWidth is the largest of their widths, and
 * otherwise it is 0. A smaller width needs fewer registers. */
template <int LightWidth, bool HasSeries>
static __global__ void __launch_bounds__(THREADS, LightWidth > 0 ? 1 : 2)
    program_kernel(const __grid_constant__ km_program program, const __grid_constant__ km_run run,
                   const __grid_constant__ launch plan) {
  extern __shared__ km_real2 staged[];
  const int index = blockIdx.x / plan.team_size;
  block_team team = {plan.team_size, (int)blockIdx.x % plan.team_size,
                     run.counters + (plan.team_size == 1 ? 0 : index * COUNTER_SPACING), 0};
  km_workspace workspace = km_workspace_open(&program, &run, index);
  for (int orbit = team.rank * THREADS + threadIdx.x; plan.loads && orbit < program.orbits;
       orbit += plan.team_size * THREADS) {
    km_load_slice(&workspace, orbit, km_boltzmann_factor(&workspace, orbit),
                  workspace.start[orbit]);
  }
  bool has_written = plan.loads;
  const km_series series = HasSeries ? *run.ranges[index].series : km_series{};
  const int end_step = HasSeries ? min(plan.end_step, series.terms) : plan.end_step;
  for (int step = plan.first_step; step < end_step; step++) {
    km_begin_step(&workspace, step);
    for (int s = plan.first_stage; s < plan.end_stage; s++) {
      const km_stage &stage = program.stages[s];
      if (has_written && !(HasSeries && stage.is_independent)) {
        arrive(team);
      }
      has_written = true;
      const tiling &t = plan.tilings[s];
      if (HasSeries && stage.pass.kind == KM_PASS_RECURRENCE) {
        run_recurrence(program, run, index, series, workspace.scratch, step, team);
      } else if constexpr (LightWidth == 0) {
        t.width <= 2 ? run_heavy_stage<2>(stage, t, workspace, team, staged)
                     : run_heavy_stage<MAX_WIDTH>(stage, t, workspace, team, staged);
      } else if (LightWidth != 2 || t.width == 2) {
        /* Only program_kernel<2> has enough registers to hold the code for width 1 as well. */
        run_light_stage<LightWidth, LightWidth == 1 && !HasSeries>(stage, t, workspace, team,
                                                                   staged);
      } else {
        run_light_stage<1>(stage, t, workspace, team, staged);
      }
    }
  }
  leave(team);
}

/* In this kernel and the next, blockIdx.z is the range and blockIdx.y is the field. */
static __global__ void pick_kernel(const __grid_constant__ km_program program,
                                   const __grid_constant__ km_run run, int index, int step) {
  const km_stage &stage = program.stages[index];
  const int64_t i = (int64_t)blockIdx.x * THREADS + threadIdx.x;
  if (i >= stage.pass.outputs) {
    return;
  }
  km_workspace workspace = km_workspace_open(&program, &run, blockIdx.z);
  km_begin_step(&workspace, step);
  const int field = blockIdx.y;
  const km_real y = km_field_array(
      &workspace, field, stage.source)[stage.pass.gather == NULL ? i : stage.pass.gather[i]];
  if (stage.finish == KM_FINISH_STORE) {
    km_field_array(&workspace, field, stage.target)[i] = y;
  } else {
    km_finish_orbit(&workspace, stage.finish, field, i, y);
  }
}

static __global__ void multiplier_kernel(const __grid_constant__ km_program program,
                                         const __grid_constant__ km_run run, int index) {
  const km_stage &stage = program.stages[index];
  const int64_t i = (int64_t)blockIdx.x * THREADS + threadIdx.x;
  if (i < stage.pass.lines * stage.pass.pitch / 2) {
    const km_workspace workspace = km_workspace_open(&program, &run, blockIdx.z);
    const km_real factor = km_field_table(&workspace, blockIdx.y, stage.pass.multiplier)[i];
    km_real2 *wave = (km_real2 *)km_field_array(&workspace, blockIdx.y, stage.target) + i;
    *wave = {wave->x * factor, wave->y * factor};
  }
}

static int tile_bytes(const km_pass *pass) {
  return KM_TILE * km_pass_depth(pass) * (int)sizeof(km_real);
}

/* Gives the most tiles of lines in one item (matrix_pass.cuh). Each item reads the whole matrix, so
 * long lines get extra shared memory, up to MAX_WIDTH tiles. */
static int most_tiles(const km_gpu *gpu, const km_pass *pass) {
  const int64_t filling = km_min(MAX_WIDTH, gpu->shared_bytes / 2 / tile_bytes(pass));
  return (int)km_max(km_max(1, filling), AMPLE_SHARED_BYTES / tile_bytes(pass));
}

/* Spreads a stage evenly over a team of `size` thread blocks. If there are blocks to spare, the
 * matrix's rows are split among them too, so that each block reads less of it. */
static tiling tile_stage(const km_gpu *gpu, const km_stage *stage, int size) {
  const km_pass *pass = &stage->pass;
  if (pass->kind == KM_PASS_RECURRENCE) {
    tiling t = {};
    t.items = (int)km_min(size, km_divide_up(pass->outputs, THREADS));
    t.width = 1;
    return t;
  }
  const int tiles = (int)km_divide_up(pass->lines, KM_TILE);
  const int row_tiles = km_pass_height(pass) / KM_ROW_TILE;
  const int per_field = (int)km_max(1, size / stage->fields);
  const int most = most_tiles(gpu, pass);
  const int64_t turns = km_divide_up(tiles, (int64_t)per_field * most);
  tiling t = {};
  t.blocks = km_pass_depth(pass) / KM_TILE;
  t.height = km_pass_height(pass) / 2;
  t.tiles = (int)km_divide_up(tiles, turns * per_field);
  t.groups = (int)km_divide_up(tiles, t.tiles);
  /* A pass from orbits to orbits works in place, so its rows must not be split between blocks. */
  const bool is_in_place = stage->source == 0 && stage->finish != KM_FINISH_STORE;
  const int splits =
      is_in_place ? 1 : (int)km_min(per_field / t.groups, km_divide_up(row_tiles, 2));
  t.row_tiles = (int)km_divide_up(row_tiles, km_max(1, splits));
  t.splits = (int)km_divide_up(row_tiles, t.row_tiles);
  t.items = stage->fields * t.groups * t.splits;
  t.width = 1;
  while (t.width < MAX_WIDTH &&
         (t.row_tiles * km_divide_up(t.tiles, t.width) > WARPS ||
          t.tiles * t.blocks * TILE_PAIRS > light_pairs(t.width) * THREADS)) {
    t.width *= 2;
  }
  return t;
}

/* Fills plan->tilings for a team of `size` blocks, and returns program_kernel's LightWidth. */
static int tile_stages(const km_gpu *gpu, const km_program *program, int size, launch *plan) {
  bool is_light = true;
  int width = 1;
  plan->team_size = size;
  for (int s = plan->first_stage; s < plan->end_stage; s++) {
    const tiling t = tile_stage(gpu, &program->stages[s], size);
    plan->tilings[s] = t;
    width = (int)km_max(width, t.width);
    is_light &= t.items <= size && t.row_tiles * km_divide_up(t.tiles, t.width) <= WARPS &&
                t.tiles * t.blocks * TILE_PAIRS <= light_pairs(t.width) * THREADS;
  }
  return is_light ? width : 0;
}

/* Gives the size of the largest team in which every thread block would have work. */
static int64_t useful_blocks(const km_gpu *gpu, const km_program *program, const launch *plan) {
  int64_t useful = plan->loads ? km_divide_up(program->orbits, 8 * THREADS) : 1;
  for (int s = plan->first_stage; s < plan->end_stage; s++) {
    useful = km_max(useful, tile_stage(gpu, &program->stages[s], INT32_MAX).items);
  }
  return useful;
}

template <bool HasSeries> static const void *kernel_for(int width) {
  return (const void *)(width == 0   ? program_kernel<0, HasSeries>
                        : width == 1 ? program_kernel<1, HasSeries>
                        : width == 2 ? program_kernel<2, HasSeries>
                                     : program_kernel<MAX_WIDTH, HasSeries>);
}

static km_status launch_stages(km_context *context, const km_program *program, const km_run *run,
                               launch plan) {
  const km_gpu *gpu = &context->gpu;
  const int ranges = run->range_count;
  const km_cuda_stream stream(context);
  const int multiprocessors = km_cuda_share(gpu);
  const auto team_for = [&](int resident) {
    const int64_t size =
        km_min(useful_blocks(gpu, program, &plan), resident * multiprocessors / ranges);
    return ranges * COUNTER_SPACING > KM_COUNTERS ? 1 : (int)km_max(1, size);
  };
  const int width = tile_stages(gpu, program, team_for(1), &plan);
  constexpr bool may_have_series = sizeof(km_real) == sizeof(double);
  const void *kernel =
      program->laplacian.count > 0 ? kernel_for<may_have_series>(width) : kernel_for<false>(width);

  if (width == 0) {
    int most_shared = 0;
    for (int s = plan.first_stage; s < plan.end_stage; s++) {
      const km_pass *pass = &program->stages[s].pass;
      if (pass->kind == KM_PASS_MATRIX) {
        most_shared = (int)km_max(most_shared, (int64_t)most_tiles(gpu, pass) * tile_bytes(pass));
      }
    }
    int resident = 0;
    KM_TRY(
        KM_CUDA(context, cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                              gpu->shared_bytes)));
    KM_TRY(KM_CUDA(context, cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel,
                                                                          THREADS, most_shared)));
    tile_stages(gpu, program, team_for(resident), &plan);
  }
  int shared = 0;
  for (int s = plan.first_stage; s < plan.end_stage; s++) {
    shared =
        (int)km_max(shared, (int64_t)plan.tilings[s].tiles * tile_bytes(&program->stages[s].pass));
  }
  void *arguments[] = {(void *)program, (void *)run, &plan};
  const int phases =
      plan.loads + (plan.end_stage - plan.first_stage) * (plan.end_step - plan.first_step);
  if (plan.team_size == 1 || phases == 1) {
    return KM_CUDA(context, cudaLaunchKernel(kernel, ranges * plan.team_size, THREADS, arguments,
                                             shared, stream));
  }

  return KM_CUDA(context, cudaLaunchCooperativeKernel(kernel, ranges * plan.team_size, THREADS,
                                                      arguments, shared, stream));
}

static km_status launch_ffts(km_context *context, const km_program *program, const km_run *run,
                             int index) {
  const km_stage *stage = &program->stages[index];
  const int ranges = run->range_count;
  for (int64_t i = 0; i < (int64_t)ranges * stage->fields; i++) {
    km_real *field = (km_real *)run->scratch + i / stage->fields * km_workspace_size(program) +
                     i % stage->fields * program->field_stride;
    KM_TRY(stage->pass.kind == KM_PASS_FORWARD
               ? km_fft_forward(stage->pass.fft, field + stage->source, field + stage->target)
               : km_fft_backward(stage->pass.fft, field + stage->source, field + stage->target));
  }
  if (stage->pass.multiplier >= 0) {
    const dim3 grid(km_divide_up(stage->pass.lines * stage->pass.pitch / 2, THREADS), stage->fields,
                    ranges);
    multiplier_kernel<<<grid, THREADS, 0, km_cuda_stream(context)>>>(*program, *run, index);
  }
  return KM_LAUNCHED(context);
}

static km_status launch_stage(km_context *context, const km_program *program, const km_run *run,
                              int index, int step) {
  const km_stage *stage = &program->stages[index];
  if (stage->pass.kind == KM_PASS_MATRIX || stage->pass.kind == KM_PASS_RECURRENCE) {
    return launch_stages(context, program, run, {0, index, index + 1, step, step + 1, false, {}});
  }
  if (stage->pass.kind != KM_PASS_PICK) {
    return launch_ffts(context, program, run, index);
  }
  const dim3 grid(km_divide_up(stage->pass.outputs, THREADS), stage->fields, run->range_count);
  pick_kernel<<<grid, THREADS, 0, km_cuda_stream(context)>>>(*program, *run, index, step);
  return KM_LAUNCHED(context);
}

static __global__ void __launch_bounds__(RESIDENT_THREADS, 1)
    resident_kernel(const __grid_constant__ km_program program, const __grid_constant__ km_run run,
                    const __grid_constant__ resident_plan plan) {
  run_resident<true>(program, run, plan, blockIdx.x, blockIdx.x + 1);
}

/* One block for each range is faster than a team if it holds the program, and ends a step in less
 * time than the team's barriers take, or the exchanges of series.cuh. */
static bool suits_one_block(const km_program *program, const resident_plan *plan) {
  const bool takes_series = program->laplacian.count > 0 && !program->laplacian.has_planes;
  const double barrier_cycles = takes_series ? 1000 : 3500;
  int barriers = 0;
  for (int s = 0; s < program->stage_count; s++) {
    barriers += !program->stages[s].is_independent;
  }
  return plan->holds && plan->step_cycles < barrier_cycles * barriers;
}

static km_status launch_resident(km_context *context, const km_program *program, const km_run *run,
                                 const resident_plan *plan) {
  const km_cuda_stream stream(context);
  KM_TRY(KM_CUDA(context,
                 cudaFuncSetAttribute(resident_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                      context->gpu.shared_bytes - STATIC_SHARED_BYTES)));
  resident_kernel<<<run->range_count, RESIDENT_THREADS, resident_shared_bytes(plan), stream>>>(
      *program, *run, *plan);
  return KM_LAUNCHED(context);
}

static km_status run_program(km_context *context, const km_program *program, const km_run *run) {
  if (program->panels.dimension > 0) {
    return km_cuda_run_panels(context, program, run);
  }
  if (!program->has_fft && is_worth_holding(program, run)) {
    const resident_plan plan = try_plan(&context->gpu, program, 1, true);
    if (suits_one_block(program, &plan)) {
      return launch_resident(context, program, run, &plan);
    }
  }
#ifdef KM_REAL_IS_DOUBLE
  series_plan series;
  if (plan_series(&context->gpu, program, run, km_cuda_share(&context->gpu), &series)) {
    return launch_series(context, program, run, &series);
  }
#endif
  if (!program->has_fft) {
    return launch_stages(context, program, run,
                         {0, 0, program->stage_count, 0, run->steps, program->loads, {}});
  }
  if (program->loads) {
    KM_TRY(launch_stages(context, program, run, {0, 0, 0, 0, 0, true, {}}));
  }
  for (int step = 0; step < run->steps; step++) {
    for (int index = 0; index < program->stage_count; index++) {
      KM_TRY(launch_stage(context, program, run, index, step));
    }
  }
  return KM_OK;
}

#endif
