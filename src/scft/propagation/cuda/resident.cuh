/* The resident interpreter of programs (program.h), which needs only one thread block.
 *
 * A group of warps takes a range through all of its steps, in shared memory as far as that fits
 * (resident_plan.cuh). It waits only at the block's barrier, which is far faster than a team's
 * (team.cuh). A block may have several groups, each with its own range. Every sum is taken in the
 * same order under any plan.
 *
 * In a batch the same launch also writes the tables, so nothing here reads through __ldg. */
#ifndef KM_SCFT_PROPAGATION_CUDA_RESIDENT_CUH
#define KM_SCFT_PROPAGATION_CUDA_RESIDENT_CUH

#include "scft/propagation/cuda/resident_tables.cuh"
#include "scft/propagation/cuda/slices.cuh"

/* What the steps need of the plan, and what a group knows of its range. Both lie in shared memory,
 * which leaves the registers to the jobs. */
typedef struct shared_plan {
  resident_stage stages[KM_MAX_STAGES];
  int orbits, pass_count, places_at;
  bool has_series;
} shared_plan;

typedef struct range_state {
  km_workspace workspace;
  km_series series;
  km_recurrence recurrence; /* of step 0 */
  void *const *slices;
  int steps;
} range_state;

/* Applies a stage's km_finish to the outputs that its pass has stored. This is apart from the pass
 * so that all threads share it, and so that a pass may go from orbits to orbits. */
template <bool Holds>
static __device__ inline void finish_stage(const km_stage &stage, const resident_stage own,
                                           km_workspace workspace, int orbits, void *slice,
                                           const warp_group &group) {
  workspace.scratch = Holds ? group.shared<km_real>(0) : workspace.scratch;
  workspace.slice = (km_real *)slice;
  const int32_t *scatter = Holds ? NULL : stage.pass.scatter;
#pragma unroll 1
  for (int i = group.thread; i < (Holds ? orbits : own.lines * own.rows); i += group.threads) {
    const int orbit = Holds ? i : scatter[i];
    const int place = Holds ? group.shared<uint16_t>(own.places_at)[i] : own.target + i;
#pragma unroll
    for (int field = 0; field < 2; field++) {
      if (orbit >= 0 && field < own.fields) {
        km_finish_orbit(&workspace, (km_finish)own.finish, field, orbit,
                        *km_field_array(&workspace, field, place));
      }
    }
  }
}

template <bool Holds>
static __device__ inline void recur(km_recurrence own, const shared_plan &plan,
                                    const warp_group &group) {
  if (Holds) {
    own.scratch = group.shared<km_real>(0);
    own.laplacian.places = group.shared<int32_t>(plan.places_at);
  }
  const int parts = own.laplacian.count;
  const int orbits = plan.orbits;
#pragma unroll 1
  for (int orbit = group.thread; orbit < orbits; orbit += 2 * group.threads) {
    const int next = orbit + group.threads;
    const km_recurrence_inputs inputs = km_recurrence_fetch(&own, parts, orbit);
    if (next < orbits) {
      km_recur(&own, parts, next, km_recurrence_fetch(&own, parts, next));
    }
    km_recur(&own, parts, orbit, inputs);
  }
}

/* A group whose own range has ended, or that has none, still takes part in the barriers. */
template <bool Holds>
static __device__ inline void run_step(const km_program &program, const shared_plan &plan,
                                       const range_state &state, int step,
                                       const warp_group &group) {
  const bool works = step < state.steps;
  void *slice = works && state.workspace.slices != NULL ? state.workspace.slices[step] : NULL;
  for (int s = 0; s < plan.pass_count; s++) {
    const resident_stage &own = plan.stages[s];
    if (works) {
      run_pass<Holds>(program.stages[s], own, state.workspace, group);
    }
    if (own.is_awaited) {
      __syncthreads();
    }
    if (own.finish != KM_FINISH_STORE) {
      if (works) {
        finish_stage<Holds>(program.stages[s], own, state.workspace, plan.orbits, slice, group);
      }
      __syncthreads();
    }
  }
  if (!plan.has_series) {
    return;
  }
  if (works) {
    recur<Holds>(km_recurrence_at(state.recurrence, step), plan, group);
  }
  __syncthreads();
  if (works && km_ring_is_due(&state.series, step)) {
    const km_recurrence &own = state.recurrence;
    const vector_batch ring = {own.ring, (int)own.laplacian.pitch, plan.orbits,
                               step / KM_RING * KM_RING, step};
    const km_series series = state.series;
    for (int tile = group.thread / 32; tile * KM_ROW_TILE < ring.orbits;
         tile += group.threads / 32) {
      add_to_slices(series, state.slices, ring, tile);
    }
  }
}

/* Opens a range's recurrence, with the arrays that the plan keeps in shared memory. The ring starts
 * as zeros, since a short series multiplies parts of it that it has not written. */
static __device__ inline km_recurrence open_recurrence(const km_program &program, const km_run &run,
                                                       const resident_plan &plan,
                                                       const km_series &series, km_real *scratch,
                                                       const warp_group &group) {
  km_recurrence own = km_recurrence_open(&program, &run, &series, scratch, 0);
  if (plan.holds) {
    own.ring = plan.ring_at >= 0 ? group.shared<km_real>(plan.ring_at) : own.ring;
    own.w = keep_field(own.w, (int)program.orbits, plan.field_at, group);
    own.laplacian.pitch = plan.ring_pitch;
  }
  for (int i = group.thread; i < KM_RING * own.laplacian.pitch; i += group.threads) {
    own.ring[i] = 0;
  }
  return own;
}

/* Fills the group's shared memory for a range, and loads its first slice. */
static __device__ inline void open_range(const km_program &program, const km_run &run,
                                         const resident_plan &plan, int index, bool is_first,
                                         const warp_group &group, range_state *state) {
  const int orbits = (int)program.orbits;
  km_workspace workspace = km_workspace_open(&program, &run, index);
  copy_matrices(program, plan, workspace, group, is_first);
  const km_series *series = run.ranges[index].series;
  if (series != NULL) {
    const km_recurrence own =
        open_recurrence(program, run, plan, *series, workspace.scratch, group);
    if (group.thread == 0) {
      state->recurrence = own;
      state->series = *series;
    }
  }
  if (plan.holds) {
    workspace.scratch = group.shared<km_real>(0);
    workspace.field_stride = plan.field_stride;
    workspace.boltzmann = keep_field(workspace.boltzmann, orbits, plan.field_at, group);
  }
  for (int orbit = group.thread; orbit < (program.loads ? orbits : 0); orbit += group.threads) {
    km_load_slice(&workspace, orbit, km_boltzmann_factor(&workspace, orbit),
                  workspace.start[orbit]);
  }
  if (group.thread == 0) {
    state->workspace = workspace;
    state->slices = run.ranges[index].slices;
    state->steps = km_range_steps(&run, index);
  }
  __pipeline_wait_prior(0);
}

static __device__ inline void share_plan(const km_program &program, const resident_plan &plan,
                                         shared_plan *shared) {
  if ((int)threadIdx.x < plan.pass_count) {
    shared->stages[threadIdx.x] = plan.stages[threadIdx.x];
  }
  if (threadIdx.x == 0) {
    shared->orbits = (int)program.orbits;
    shared->pass_count = plan.pass_count;
    shared->places_at = plan.places_at;
    shared->has_series = program.laplacian.count > 0;
  }
  __syncthreads();
}

/* Takes the ranges first .. end - 1 through the program. All threads of the block must call it. A
 * kernel that gets only plans that hold can leave out the code for the others. */
template <bool AlwaysHolds>
static __device__ __forceinline__ void run_resident(const km_program &program, const km_run &run,
                                                    const resident_plan &plan, int first, int end) {
  __shared__ shared_plan shared;
  __shared__ range_state states[MOST_GROUPS];
  share_plan(program, plan, &shared);
  const int threads = RESIDENT_THREADS / plan.groups;
  const int number = threadIdx.x / threads;
  const warp_group group = {threads, (int)threadIdx.x - number * threads,
                            number * plan.group_bytes};
  const bool holds = AlwaysHolds || plan.holds;
  if (holds) {
    translate_tables(program, plan, shared.stages, group);
  }
  for (int turn = first; turn < end; turn += plan.groups) {
    if (turn + number < end) {
      open_range(program, run, plan, turn + number, turn == first, group, &states[number]);
    } else if (group.thread == 0) {
      states[number].steps = 0;
    }
    __syncthreads();
    int steps = 0;
    for (int other = 0; other < plan.groups; other++) {
      steps = max(steps, states[other].steps);
    }
    for (int step = 0; step < steps; step++) {
      holds ? run_step<true>(program, shared, states[number], step, group)
            : run_step<false>(program, shared, states[number], step, group);
    }
    __syncthreads();
  }
}

#endif
