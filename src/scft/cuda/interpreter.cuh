/* Runs programs on the GPU, in the precision km_real.
 *
 * After symmetry a pass is a few microseconds of work, so launching each would cost more than doing
 * it. Instead one launch takes all lanes through all their steps: a lane belongs to a team of
 * resident blocks, which meet at a barrier after each pass. Programs with FFTs cannot do that, and
 * are launched a pass at a time. */
#ifndef KM_SCFT_CUDA_INTERPRETER_CUH
#define KM_SCFT_CUDA_INTERPRETER_CUH

#include "scft/cuda/matrix_pass.cuh"

enum {
  COUNTER_SPACING = 32, /* one cache line for each team */
  MOST_SHARED_BYTES = 64 << 10,
  ROOMY_SHARED_BYTES = 32 << 10
};

/* Which stages one launch runs, and how. */
typedef struct launch {
  int team, first_stage, end_stage, first_step, end_step;
  bool loads;
  tiling tilings[KM_MAX_STAGES];
} launch;

/* The release publishes the block's writes. Readers take all that other blocks write from L2, so
 * there is no acquire, which would also empty L1 of the matrices and index tables. */
static __device__ inline void meet(int team, uint32_t *counter, uint32_t *arrivals) {
  __syncthreads();
  if (team == 1) {
    return;
  }
  *arrivals += team;
  if (threadIdx.x == 0) {
    asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(counter) : "memory");
    uint32_t seen;
    do {
      asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(counter) : "memory");
    } while (seen < *arrivals);
  }
  __syncthreads();
}

static __global__ void __launch_bounds__(THREADS, 2)
    program_kernel(const __grid_constant__ km_program program, const __grid_constant__ km_run run,
                   const __grid_constant__ launch plan) {
  extern __shared__ km_real2 staged[];
  const int index = blockIdx.x / plan.team;
  const int rank = blockIdx.x % plan.team;
  uint32_t *counter = run.counters + (plan.team == 1 ? 0 : index * COUNTER_SPACING);
  uint32_t arrivals = 0;
  km_lane lane = km_lane_open(&program, &run, index);
  bool must_meet = plan.loads;
  if (plan.loads) {
    for (int orbit = rank * THREADS + threadIdx.x; orbit < program.orbits;
         orbit += plan.team * THREADS) {
      km_lane_load(&lane, orbit, km_lane_boltzmann(&lane, orbit), lane.start[orbit]);
    }
  }
  for (int step = plan.first_step; step < plan.end_step; step++) {
    km_lane_begin_step(&lane, step);
    for (int s = plan.first_stage; s < plan.end_stage; s++) {
      if (must_meet) {
        meet(plan.team, counter, &arrivals);
      }
      must_meet = true;
      for (int item = rank; item < plan.tilings[s].items; item += plan.team) {
        if (item != rank) {
          __syncthreads();
        }
        run_item(program.stages[s], plan.tilings[s], lane, item, staged);
      }
    }
  }
}

/* Lane blockIdx.z, field blockIdx.y. */
static __global__ void pick_kernel(const __grid_constant__ km_program program,
                                   const __grid_constant__ km_run run, int index, int step) {
  const km_stage &stage = program.stages[index];
  const int64_t i = (int64_t)blockIdx.x * THREADS + threadIdx.x;
  if (i >= stage.pass.outputs) {
    return;
  }
  km_lane lane = km_lane_open(&program, &run, blockIdx.z);
  km_lane_begin_step(&lane, step);
  const int field = blockIdx.y;
  const km_real y = km_lane_array(
      &lane, field, stage.source)[stage.pass.gather == NULL ? i : stage.pass.gather[i]];
  if (stage.finish == KM_FINISH_STORE) {
    km_lane_array(&lane, field, stage.target)[i] = y;
    return;
  }
  const km_real whole = stage.finish == KM_FINISH_EXTRAPOLATE ? *km_lane_array(&lane, 1, i) : 0;
  km_lane_finish(&lane, stage.finish, field, i, km_lane_boltzmann(&lane, i), whole, y);
}

static __global__ void multiplier_kernel(const __grid_constant__ km_program program,
                                         const __grid_constant__ km_run run, int index) {
  const km_stage &stage = program.stages[index];
  const int64_t i = (int64_t)blockIdx.x * THREADS + threadIdx.x;
  if (i < stage.pass.lines * stage.pass.pitch / 2) {
    const km_lane lane = km_lane_open(&program, &run, blockIdx.z);
    const km_real factor = km_lane_table(&lane, blockIdx.y, stage.pass.multiplier)[i];
    km_real2 *wave = (km_real2 *)km_lane_array(&lane, blockIdx.y, stage.target) + i;
    *wave = {wave->x * factor, wave->y * factor};
  }
}

static int tile_bytes(const km_pass *pass) {
  return KM_TILE * km_pass_depth(pass) * (int)sizeof(km_real);
}

/* Spreads a stage evenly over a team. When there are blocks to spare, a tile's rows are split too,
 * down to one row tile for each of a multiprocessor's four matrix units. */
static tiling tile_stage(const km_stage *stage, int team) {
  const km_pass *pass = &stage->pass;
  const int tiles = (int)km_divide_up(pass->lines, KM_TILE);
  const int row_tiles = km_pass_height(pass) / KM_ROW_TILE;
  const int per_field = (int)km_max(1, team / stage->fields);
  const int most = (int)km_max(1, ROOMY_SHARED_BYTES / tile_bytes(pass));
  const int64_t turns = km_divide_up(tiles, (int64_t)per_field * most);
  tiling t = {};
  t.tiles = (int)km_divide_up(tiles, turns * per_field);
  t.groups = (int)km_divide_up(tiles, t.tiles);
  /* A pass from orbits to orbits works in place, so one block must read its one line. */
  const bool is_in_place = stage->source == 0 && stage->finish != KM_FINISH_STORE;
  const int splits = is_in_place ? 1 : (int)km_max(1, km_min(per_field / t.groups, row_tiles / 4));
  t.row_tiles = (int)km_divide_up(row_tiles, splits);
  t.splits = (int)km_divide_up(row_tiles, t.row_tiles);
  t.items = stage->fields * t.groups * t.splits;
  t.width = 1;
  while (t.width < 4 && t.row_tiles * km_divide_up(t.tiles, 2 * t.width) >= WARPS &&
         t.tiles > t.width + t.width / 2) {
    t.width *= 2;
  }
  return t;
}

/* The blocks for each lane: as many as have work, and one on each multiprocessor unless there is
 * enough work for two to hide each other's waits. */
static int choose_team(const km_context *context, const km_program *program, const launch *plan,
                       int lanes, int resident) {
  const int one_each = (int)km_max(1, context->gpu.multiprocessors / lanes);
  int64_t wanted = plan->loads ? km_divide_up(program->orbits, 8 * THREADS) : 1;
  for (int s = plan->first_stage; s < plan->end_stage; s++) {
    wanted = km_max(wanted, tile_stage(&program->stages[s], INT32_MAX / 1024).items);
  }
  if (wanted >= knob("TWO", 6) * one_each) {
    return (int)km_max(1, km_min(2, resident) * context->gpu.multiprocessors / lanes);
  }
  return (int)km_min(km_min(wanted, one_each), knob("TEAM", 1000));
}

static km_status launch_stages(km_context *context, const km_program *program, const km_run *run,
                               launch plan) {
  const int lanes = run->leg_count;
  const cudaStream_t stream = km_cuda_stream(context);
  int most_shared = ROOMY_SHARED_BYTES;
  for (int s = plan.first_stage; s < plan.end_stage; s++) {
    most_shared = (int)km_max(most_shared, tile_bytes(&program->stages[s].pass));
  }
  if (most_shared > ROOMY_SHARED_BYTES) {
    KM_TRY(KM_CUDA(context,
                   cudaFuncSetAttribute(program_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                        MOST_SHARED_BYTES)));
  }
  int resident = 0;
  KM_TRY(KM_CUDA(context, cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, program_kernel,
                                                                        THREADS, most_shared)));
  plan.team = choose_team(context, program, &plan, lanes, resident);
  plan.team = lanes * COUNTER_SPACING > KM_COUNTERS ? 1 : plan.team;
  int shared = 0;
  for (int s = plan.first_stage; s < plan.end_stage; s++) {
    plan.tilings[s] = tile_stage(&program->stages[s], plan.team);
    shared = (int)km_max(shared, plan.tilings[s].tiles * tile_bytes(&program->stages[s].pass));
  }
  const int phases =
      plan.loads + (plan.end_stage - plan.first_stage) * (plan.end_step - plan.first_step);
  if (plan.team == 1 || phases == 1) {
    program_kernel<<<lanes * plan.team, THREADS, shared, stream>>>(*program, *run, plan);
    return KM_LAUNCHED(context);
  }
  KM_TRY(KM_CUDA(context, cudaMemsetAsync(run->counters, 0,
                                          sizeof(uint32_t) * lanes * COUNTER_SPACING, stream)));
  void *arguments[] = {(void *)program, (void *)run, &plan};
  return KM_CUDA(context, cudaLaunchCooperativeKernel((void *)program_kernel, lanes * plan.team,
                                                      THREADS, arguments, shared, stream));
}

static km_status launch_ffts(km_context *context, const km_program *program, const km_run *run,
                             int index) {
  const km_stage *stage = &program->stages[index];
  const int lanes = run->leg_count;
  for (int64_t i = 0; i < (int64_t)lanes * stage->fields; i++) {
    km_real *room = (km_real *)run->scratch + i / stage->fields * km_lane_size(program) +
                    i % stage->fields * program->room;
    KM_TRY(stage->pass.kind == KM_PASS_FORWARD
               ? km_fft_forward(stage->pass.fft, room + stage->source, room + stage->target)
               : km_fft_backward(stage->pass.fft, room + stage->source, room + stage->target));
  }
  if (stage->pass.multiplier >= 0) {
    const dim3 grid(km_divide_up(stage->pass.lines * stage->pass.pitch / 2, THREADS), stage->fields,
                    lanes);
    multiplier_kernel<<<grid, THREADS, 0, km_cuda_stream(context)>>>(*program, *run, index);
  }
  return KM_LAUNCHED(context);
}

static km_status launch_stage(km_context *context, const km_program *program, const km_run *run,
                              int index, int step) {
  const km_stage *stage = &program->stages[index];
  if (stage->pass.kind == KM_PASS_MATRIX) {
    return launch_stages(context, program, run, {0, index, index + 1, step, step + 1, false, {}});
  }
  if (stage->pass.kind != KM_PASS_PICK) {
    return launch_ffts(context, program, run, index);
  }
  const dim3 grid(km_divide_up(stage->pass.outputs, THREADS), stage->fields, run->leg_count);
  pick_kernel<<<grid, THREADS, 0, km_cuda_stream(context)>>>(*program, *run, index, step);
  return KM_LAUNCHED(context);
}

static km_status run_program(km_context *context, const km_program *program, const km_run *run) {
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
