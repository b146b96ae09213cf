/* The host's plan for the resident interpreter (resident.cuh): what lies in shared memory, how
 * warps share each pass, and how long that should take.
 *
 * A plan "holds" its program if the workspace, the matrices and the index tables all lie in shared
 * memory. Otherwise only matrices do, as far as they fit. */
#ifndef KM_SCFT_PROPAGATION_CUDA_RESIDENT_PLAN_CUH
#define KM_SCFT_PROPAGATION_CUDA_RESIDENT_PLAN_CUH

#include "core/cuda.cuh"
#include "scft/propagation/kernels.h"

enum {
  RESIDENT_WARPS = 16,
  RESIDENT_THREADS = 32 * RESIDENT_WARPS,
  MOST_GROUPS = 8,
  STATIC_SHARED_BYTES = 4096, /* are left for the kernel's own variables */
  JOB_SHAPES = 5
};

/* In tiles of lines by tiles of rows, a job is 1 x 1, 1 x 2, 1 x 3, 2 x 2 or 2 x 3. */
__host__ __device__ constexpr int job_tiles(int shape) {
  return shape < 3 ? 1 : 2;
}

__host__ __device__ constexpr int job_rows(int shape) {
  return shape < 3 ? shape + 1 : shape - 1;
}

/* All that the warps need to know of a matrix pass. A member that ends in _at is a byte offset into
 * a group's shared memory, or -1 for an array that stays in global memory. */
typedef struct alignas(16) resident_stage {
  int shape, jobs, field_jobs;
  int splits;          /* the jobs that share the rows of the same lines */
  uint32_t reciprocal; /* 2^31 / splits, rounded up */
  int lines, last_tile, blocks;
  int rows;   /* the pass's own pitch */
  int pitch;  /* that of the outputs here */
  int height; /* of the matrix, in pairs */
  int target; /* the outputs' offset in a field's part of the workspace */
  int matrix_at[2], gather_at, multiplier;
  int places_at; /* For a km_finish, this table has the offset of each orbit's output. */
  int fields, finish;
  int is_awaited; /* The next stage needs this one's outputs. */
} resident_stage;

/* Names the stage and field that first use a matrix. */
typedef struct held_matrix {
  int16_t stage, field;
} held_matrix;

typedef struct resident_plan {
  int groups, group_bytes;
  bool holds;
  int field_stride; /* A held workspace starts the group's shared memory. */
  /* Where a series has its places and its ring, with their pitch; and where w or E is. */
  int places_at, ring_at, ring_pitch, field_at;
  int pass_count, matrix_count;
  uint32_t copied_tables; /* a bit for each stage that shares no earlier stage's index tables */
  double step_cycles;     /* an estimate for an H100 */
  held_matrix matrices[2 * KM_MAX_STAGES];
  resident_stage stages[KM_MAX_STAGES];
} resident_plan;

static inline int resident_shared_bytes(const resident_plan *plan) {
  return plan->groups * plan->group_bytes;
}

/* Reserves part of each group's shared memory and gives its offset. If it does not fit, this gives
 * -1, and if it `is_needed` the plan no longer holds its program. */
static inline int reserve(const km_gpu *gpu, resident_plan *plan, int64_t bytes, bool is_needed) {
  const int at = plan->group_bytes;
  const int64_t end = at + km_round_up(bytes, 128);
  if (plan->groups * end > gpu->shared_bytes - STATIC_SHARED_BYTES) {
    plan->holds &= !is_needed;
    return -1;
  }
  plan->group_bytes = (int)end;
  return at;
}

/* In shared memory each column has a pair of padding, which spreads a fragment over the banks. A
 * job may read past the last row, so some spare rows follow the matrix. */
static inline int place_matrix(const km_gpu *gpu, const km_program *program, int stage, int field,
                               resident_plan *plan) {
  const km_pass *pass = &program->stages[stage].pass;
  for (int m = 0; m < plan->matrix_count; m++) {
    const held_matrix held = plan->matrices[m];
    const km_pass *other = &program->stages[held.stage].pass;
    if (pass->matrix == other->matrix &&
        (pass->matrix != NULL || (pass->table == other->table && field == held.field))) {
      return plan->stages[held.stage].matrix_at[held.field];
    }
  }
  const int64_t reals = km_pass_depth(pass) * (km_pass_height(pass) + 2L) + 2 * KM_ROW_TILE;
  const int at = reserve(gpu, plan, reals * sizeof(km_real), true);
  if (at >= 0) {
    plan->matrices[plan->matrix_count++] = {(int16_t)stage, (int16_t)field};
  }
  return at;
}

/* Lays out a held workspace. Lines lie an odd number of pairs apart, so that a warp's accesses do
 * not meet in one bank. Stages that write the same array in global memory also share one here. */
static inline void place_workspace(const km_gpu *gpu, const km_program *program,
                                   resident_plan *plan) {
  int64_t stride = km_round_up(program->orbits, KM_ARRAY_ALIGNMENT);
  for (int s = 0; s < plan->pass_count; s++) {
    int64_t size = 0;
    int first = s;
    for (int other = plan->pass_count - 1; other >= 0; other--) {
      const km_stage *stage = &program->stages[other];
      if (stage->target == program->stages[s].target) {
        size = km_max(size, stage->pass.lines * (stage->pass.pitch | 2));
        first = other;
      }
    }
    plan->stages[s].pitch |= 2;
    plan->stages[s].target = first < s ? plan->stages[first].target : (int)stride;
    stride += first < s ? 0 : size;
  }
  plan->field_stride = (int)stride;
  reserve(gpu, plan, program->fields * stride * sizeof(km_real), true);
}

/* Offsets into a held workspace fit 16 bits. A pass that a step repeats has its tables only once.
 */
static inline void place_tables(const km_gpu *gpu, const km_program *program, int s,
                                resident_plan *plan) {
  const km_stage *stage = &program->stages[s];
  resident_stage *own = &plan->stages[s];
  for (int earlier = 0; earlier < s; earlier++) {
    const km_stage *other = &program->stages[earlier];
    if (other->pass.gather == stage->pass.gather && other->source == stage->source &&
        other->target == stage->target) {
      own->gather_at = plan->stages[earlier].gather_at;
      own->places_at = plan->stages[earlier].places_at;
      return;
    }
  }
  plan->copied_tables |= 1U << s;
  const int64_t entries = (own->last_tile + 1L) * own->blocks * KM_TILE * KM_TILE;
  own->gather_at = reserve(gpu, plan, entries * sizeof(uint16_t), true);
  if (stage->finish != KM_FINISH_STORE) {
    own->places_at = reserve(gpu, plan, program->orbits * sizeof(uint16_t), true);
  }
}

/* The field and the ring are read only once a step, so they get what memory is left. */
static inline void place_pointwise_arrays(const km_gpu *gpu, const km_program *program,
                                          resident_plan *plan) {
  const int parts = program->laplacian.count;
  const int64_t padded = program->laplacian.pitch + 2;
  plan->places_at = reserve(gpu, plan, parts * padded * sizeof(int32_t), true);
  plan->field_at = reserve(gpu, plan, program->orbits * sizeof(km_real), false);
  plan->ring_at = parts > 0 ? reserve(gpu, plan, KM_RING * padded * sizeof(km_real), false) : -1;
  plan->ring_pitch = (int)(plan->ring_at >= 0 ? padded : program->laplacian.pitch);
}

static inline resident_stage describe_stage(const km_program *program, int s) {
  const km_stage *stage = &program->stages[s];
  resident_stage own = {};
  own.lines = stage->pass.lines;
  own.last_tile = (own.lines - 1) / KM_TILE;
  own.blocks = km_pass_depth(&stage->pass) / KM_TILE;
  own.rows = own.pitch = (int)stage->pass.pitch;
  own.height = km_pass_height(&stage->pass) / 2;
  own.target = (int)stage->target;
  own.multiplier = (int)stage->pass.multiplier;
  own.gather_at = own.places_at = -1;
  own.fields = stage->fields;
  own.finish = stage->finish;
  own.is_awaited = s + 1 == program->stage_count || !stage[1].is_independent;
  return own;
}

/* Cuts a stage into jobs of one shape, and gives a lower bound on its cycles on an H100. That is
 * the time for which the groups keep shared memory busy, or that of one warp's jobs in turn. */
static inline double cut_into_jobs(int shape, int groups, resident_stage *own) {
  const int tiles = job_tiles(shape);
  const int rows = job_rows(shape);
  const int row_tiles = 2 * own->height / KM_ROW_TILE;
  own->shape = shape;
  own->splits = (int)km_divide_up(row_tiles, rows);
  own->reciprocal = (uint32_t)km_divide_up(1L << 31, own->splits);
  own->field_jobs = (own->last_tile / tiles + 1) * own->splits;
  own->jobs = own->fields * own->field_jobs;
  if (row_tiles % rows != 0 && (own->matrix_at[0] < 0 || own->matrix_at[own->fields - 1] < 0)) {
    return INFINITY;
  }
  const double gather = own->gather_at >= 0 ? 11 : 40;
  const double traffic = own->blocks * (8.0 * rows + gather * tiles) + 8.0 * tiles * rows;
  const double latency = 350 + own->blocks * (30 + 32.0 * tiles * rows);
  const double turns = (double)km_divide_up(own->jobs, RESIDENT_WARPS / groups);
  return fmax(300 + groups * own->jobs * traffic, turns * latency);
}

static inline double choose_jobs(int groups, resident_stage *own) {
  int best = 0;
  for (int shape = 1; shape < JOB_SHAPES; shape++) {
    best = cut_into_jobs(shape, groups, own) < cut_into_jobs(best, groups, own) ? shape : best;
  }
  return cut_into_jobs(best, groups, own);
}

/* Plans a program without FFTs for a block of `groups` groups. With `holds` the plan is valid only
 * if it comes back with `holds` still set. */
static inline resident_plan try_plan(const km_gpu *gpu, const km_program *program, int groups,
                                     bool holds) {
  resident_plan plan = {};
  plan.groups = groups;
  plan.holds = holds;
  plan.pass_count = program->stage_count - (program->laplacian.count > 0);
  for (int s = 0; s < plan.pass_count; s++) {
    plan.stages[s] = describe_stage(program, s);
  }
  if (holds) {
    place_workspace(gpu, program, &plan);
  }
  for (int s = 0; s < plan.pass_count && plan.holds == holds; s++) {
    for (int field = 0; field < program->stages[s].fields; field++) {
      plan.stages[s].matrix_at[field] = place_matrix(gpu, program, s, field, &plan);
    }
    if (holds) {
      place_tables(gpu, program, s, &plan);
    }
    plan.step_cycles += 250 + 1.35 * choose_jobs(groups, &plan.stages[s]);
  }
  if (holds) {
    place_pointwise_arrays(gpu, program, &plan);
  }
  plan.step_cycles += 1000 + 2.4 * groups * (double)program->orbits; /* the pointwise work */
  return plan;
}

/* Holding a program pays over several steps, whose input and results are slices. */
static inline bool is_worth_holding(const km_program *program, const km_run *run) {
  return run->steps > 2 && program->loads;
}

/* Plans one block for all ranges of a run. Groups share the time of each barrier, so it takes as
 * many as can keep in shared memory all that a single one could. */
static inline resident_plan plan_groups(const km_gpu *gpu, const km_program *program,
                                        const km_run *run) {
  resident_plan plan = try_plan(gpu, program, 1, is_worth_holding(program, run));
  if (is_worth_holding(program, run) && !plan.holds) {
    plan = try_plan(gpu, program, 1, false);
  }
  int groups = 1;
  while (groups < km_min(run->range_count, MOST_GROUPS) &&
         2 * groups * plan.group_bytes <= gpu->shared_bytes - STATIC_SHARED_BYTES) {
    groups *= 2;
  }
  plan.groups = groups;
  for (int s = 0; s < plan.pass_count && groups > 1; s++) {
    choose_jobs(groups, &plan.stages[s]);
  }
  return plan;
}

#endif
