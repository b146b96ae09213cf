/* The resident interpreter of programs (program.h), which needs only one thread block.
 *
 * A crew of warps takes a range through all of its steps, in shared memory as far as that fits
 * (resident_plan.cuh). It waits only at a barrier of its own, which is far faster than a team's
 * (team.cuh). A block may have several crews, each with its own range. Every sum is taken in the
 * same order under any plan.
 *
 * In a batch the same launch also writes the tables, so nothing here reads through __ldg. */
#ifndef KM_SCFT_PROPAGATION_CUDA_RESIDENT_CUH
#define KM_SCFT_PROPAGATION_CUDA_RESIDENT_CUH

#include "scft/propagation/cuda/resident_tables.cuh"
#include "scft/propagation/cuda/slices.cuh"

/* What a crew knows of its range. It lies in shared memory, which leaves the registers to jobs. */
typedef struct range_state {
  km_workspace workspace;
  km_series series;
  km_recurrence recurrence; /* of step 0 */
  int orbits, pass_count;
} range_state;

/* Applies a stage's km_finish to the outputs that its pass has stored. This is apart from the pass
 * so that all threads share it, and so that a pass may go from orbits to orbits. */
template <bool Holds>
static __device__ inline void finish_stage(const km_stage &stage, const resident_stage own,
                                           const range_state &state, void *slice,
                                           const warp_crew &crew) {
  km_workspace workspace = state.workspace;
  workspace.scratch = Holds ? crew.shared<km_real>(0) : workspace.scratch;
  workspace.slice = (km_real *)slice;
  const int32_t *scatter = Holds ? NULL : stage.pass.scatter;
  const int count = Holds ? state.orbits : own.lines * own.rows;
#pragma unroll 1
  for (int i = crew.thread; i < count; i += crew.threads) {
    const int orbit = Holds ? i : scatter[i];
    const int place = Holds ? crew.shared<uint16_t>(own.places_at)[i] : own.target + i;
#pragma unroll
    for (int field = 0; field < 2; field++) {
      if (orbit >= 0 && field < own.fields) {
        km_finish_orbit(&workspace, (km_finish)own.finish, field, orbit,
                        *km_field_array(&workspace, field, place));
      }
    }
  }
}

static __device__ inline void add_ring_to_slices(const range_state &state,
                                                 const km_step_range *range, int step, int warp,
                                                 int warps) {
  const km_series series = state.series;
  const vector_batch batch = {state.recurrence.ring, (int)state.recurrence.laplacian.pitch,
                              state.orbits, step / KM_RING * KM_RING, step};
  for (int tile = warp; tile * KM_ROW_TILE < batch.orbits; tile += warps) {
    add_to_slices(series, range->slices, batch, tile);
  }
}

template <bool Holds>
static __device__ inline void recur(const range_state &state, int places_at, int step,
                                    const warp_crew &crew) {
  km_recurrence own = km_recurrence_at(state.recurrence, step);
  if (Holds) {
    own.scratch = crew.shared<km_real>(0);
    own.laplacian.places = crew.shared<int32_t>(places_at);
  }
  const int parts = own.laplacian.count;
  const int orbits = state.orbits;
#pragma unroll 1
  for (int orbit = crew.thread; orbit < orbits; orbit += 2 * crew.threads) {
    const int next = orbit + crew.threads;
    const km_recurrence_inputs inputs = km_recurrence_fetch(&own, parts, orbit);
    if (next < orbits) {
      km_recur(&own, parts, next, km_recurrence_fetch(&own, parts, next));
    }
    km_recur(&own, parts, orbit, inputs);
  }
}

template <bool Holds>
static __device__ inline void
run_steps(const km_program &program, const resident_stage *stages, const range_state &state,
          int places_at, const km_step_range *range, int steps, const warp_crew &crew) {
  for (int step = 0; step < steps; step++) {
    void *slice = state.workspace.slices == NULL ? NULL : state.workspace.slices[step];
    for (int s = 0; s < state.pass_count; s++) {
      run_pass<Holds>(program.stages[s], stages[s], state.workspace, crew);
      if (stages[s].is_awaited) {
        await(crew);
      }
      if (stages[s].finish != KM_FINISH_STORE) {
        finish_stage<Holds>(program.stages[s], stages[s], state, slice, crew);
        await(crew);
      }
    }
    if (state.series.terms > 0) {
      recur<Holds>(state, places_at, step, crew);
      await(crew);
      if (km_ring_is_due(&state.series, step)) {
        add_ring_to_slices(state, range, step, crew.thread / 32, crew.threads / 32);
      }
    }
  }
}

/* Opens a range's recurrence, with the arrays that the plan keeps in shared memory. The ring starts
 * as zeros, since a short series multiplies parts of it that it has not written. */
static __device__ inline km_recurrence open_recurrence(const km_program &program, const km_run &run,
                                                       const resident_plan &plan,
                                                       const km_series &series, km_real *scratch,
                                                       const warp_crew &crew) {
  km_recurrence own = km_recurrence_open(&program, &run, &series, scratch, 0);
  if (plan.holds) {
    own.ring = plan.ring_at >= 0 ? crew.shared<km_real>(plan.ring_at) : own.ring;
    own.w = keep_field(own.w, (int)program.orbits, plan.field_at, crew);
    own.laplacian.pitch = plan.ring_pitch;
  }
  for (int i = crew.thread; i < KM_RING * own.laplacian.pitch; i += crew.threads) {
    own.ring[i] = 0;
  }
  return own;
}

/* Fills the crew's shared memory for a range, and loads its first slice. */
static __device__ inline void open_range(const km_program &program, const km_run &run,
                                         const resident_plan &plan, int index, bool is_first,
                                         const warp_crew &crew, range_state *state) {
  const int orbits = (int)program.orbits;
  km_workspace workspace = km_workspace_open(&program, &run, index);
  copy_matrices(program, plan, workspace, crew, is_first);
  const km_series *series = run.ranges[index].series;
  if (series != NULL) {
    const km_recurrence own = open_recurrence(program, run, plan, *series, workspace.scratch, crew);
    if (crew.thread == 0) {
      state->recurrence = own;
    }
  }
  if (plan.holds) {
    workspace.scratch = crew.shared<km_real>(0);
    workspace.field_stride = plan.field_stride;
    workspace.boltzmann = keep_field(workspace.boltzmann, orbits, plan.field_at, crew);
  }
  for (int orbit = crew.thread; orbit < (program.loads ? orbits : 0); orbit += crew.threads) {
    km_load_slice(&workspace, orbit, km_boltzmann_factor(&workspace, orbit),
                  workspace.start[orbit]);
  }
  if (crew.thread == 0) {
    state->workspace = workspace;
    state->series = series != NULL ? *series : km_series{};
    state->orbits = orbits;
    state->pass_count = plan.pass_count;
  }
  __pipeline_wait_prior(0);
}

/* Takes the ranges first .. end - 1 through the program. All threads of the block must call it. A
 * kernel that gets only plans that hold can leave out the code for the others. */
template <bool AlwaysHolds>
static __device__ __forceinline__ void run_resident(const km_program &program, const km_run &run,
                                                    const resident_plan &plan, int first, int end) {
  __shared__ resident_stage stages[KM_MAX_STAGES];
  __shared__ range_state states[MOST_CREWS];
  if ((int)threadIdx.x < plan.pass_count) {
    stages[threadIdx.x] = plan.stages[threadIdx.x];
  }
  __syncthreads();
  const int threads = RESIDENT_THREADS / plan.crews;
  const int number = threadIdx.x / threads;
  const warp_crew crew = {number, threads, (int)threadIdx.x - number * threads,
                          number * plan.crew_bytes};
  if (plan.holds) {
    translate_tables(program, plan, stages, crew);
  }
  for (int index = first + number; index < end; index += plan.crews) {
    open_range(program, run, plan, index, index == first + number, crew, &states[number]);
    await(crew);
    const int steps = km_range_steps(&run, index);
    if (AlwaysHolds || plan.holds) {
      run_steps<true>(program, stages, states[number], plan.places_at, &run.ranges[index], steps,
                      crew);
    } else {
      run_steps<false>(program, stages, states[number], -1, &run.ranges[index], steps, crew);
    }
    await(crew);
  }
}

#endif
