/* A team's part of the exact integrator's recurrence (chebyshev.h). */
#ifndef KM_SCFT_PROPAGATION_CUDA_RECURRENCE_CUH
#define KM_SCFT_PROPAGATION_CUDA_RECURRENCE_CUH

#include "scft/propagation/cuda/slices.cuh"
#include "scft/propagation/cuda/team.cuh"
#include "scft/propagation/kernels.h"

/* series.cuh has another use for the last bit of a product. It is dropped here too, so that a
 * result does not depend on which of the two kernels had room to run. */
static __device__ inline km_real without_last_bit(km_real value) {
  return (km_real)__longlong_as_double(__double_as_longlong(value) & ~1LL);
}

/* Adds the ring to the slices, on the orbits of one warp. */
static __device__ __noinline__ void add_ring(km_real *ring, int pitch, int orbits,
                                             const km_step_range *range, int step, int first) {
  const km_series series = *range->series;
  for (int m = step + 1; m < KM_RING; m++) {
    ring[m * (int64_t)pitch + first + threadIdx.x % 32] = 0;
  }
  __syncwarp();
  const vector_batch batch = {ring, pitch, orbits, step / KM_RING * KM_RING, step};
  add_to_slices(series, range->slices, batch, first / KM_ROW_TILE);
  add_to_slices(series, range->slices, batch, first / KM_ROW_TILE + 1);
}

/* Warps take the orbits 32 at a time, in turn over the team's blocks. A thread has the same orbits
 * in every step, so it can fetch the first one's own values before the barrier opens. */
static __device__ inline void run_recurrence(const km_program &program, const km_run &run,
                                             int index, const km_series &series, km_real *scratch,
                                             int step, const block_team &team) {
  const km_recurrence own = km_recurrence_open(&program, &run, &series, scratch, step);
  const int parts = program.laplacian.count;
  const int first = (threadIdx.x / 32 * team.size + team.rank) * 32 + threadIdx.x % 32;
  const int stride = team.size * THREADS;
  const int last = (int)program.orbits - 1;
  km_recurrence_inputs inputs = {};
  if (first <= last) {
    inputs = km_recurrence_fetch(&own, parts, first);
  }
  await(team);
  for (int orbit = first; orbit <= last; orbit += stride) {
    const km_recurrence_inputs present = inputs;
    if (orbit + stride <= last) {
      inputs = km_recurrence_fetch(&own, parts, orbit + stride);
    }
    km_real values[KM_LAPLACIAN_PARTS];
    km_read_parts(&own, parts, present, values);
    for (km_real &value : values) {
      value = without_last_bit(value);
    }
    km_move_on(&own, KM_LAPLACIAN_PARTS, orbit, present, values);
  }
  for (int orbit = first / 32 * 32; km_ring_is_due(&series, step) && orbit <= last;
       orbit += stride) {
    add_ring(own.ring, (int)own.laplacian.pitch, last + 1, &run.ranges[index], step, orbit);
  }
}

#endif
