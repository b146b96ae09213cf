/* A team's part of the exact integrator's recurrence (chebyshev.h). */
#ifndef KM_SCFT_PROPAGATION_CUDA_RECURRENCE_CUH
#define KM_SCFT_PROPAGATION_CUDA_RECURRENCE_CUH

#include "scft/propagation/cuda/team.cuh"
#include "scft/propagation/kernels.h"

enum {
  SLICES_AT_ONCE = 8
};

/* Adds the ring's vectors to every slice at one orbit. Several slices are loaded before any is
 * stored, so that their waits for memory overlap. */
static __device__ __noinline__ void add_ring(const km_real *ring, int64_t pitch,
                                             const km_step_range *range, int step, int64_t orbit) {
  const km_series series = *range->series;
  km_real values[KM_RING];
#pragma unroll
  for (int i = 0; i < KM_RING; i++) {
    values[i] = i <= step % KM_RING ? ring[i * pitch + orbit] : 0;
  }
  for (int first = 0; first < series.slice_count; first += SLICES_AT_ONCE) {
    km_real *slices[SLICES_AT_ONCE];
    km_real sums[SLICES_AT_ONCE];
#pragma unroll
    for (int j = 0; j < SLICES_AT_ONCE; j++) {
      slices[j] = first + j < series.slice_count ? (km_real *)range->slices[first + j] : NULL;
      sums[j] = slices[j] != NULL && step >= KM_RING ? slices[j][orbit] : 0;
    }
#pragma unroll
    for (int j = 0; j < SLICES_AT_ONCE; j++) {
      const double *coefficients =
          km_ring_coefficients(&series, step, min(first + j, series.slice_count - 1));
#pragma unroll
      for (int i = 0; i < KM_RING; i++) {
        sums[j] += (km_real)__ldg(coefficients + i) * values[i];
      }
    }
#pragma unroll
    for (int j = 0; j < SLICES_AT_ONCE; j++) {
      if (slices[j] != NULL) {
        slices[j][orbit] = sums[j];
      }
    }
  }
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
    km_recur(&own, parts, orbit, present);
  }
  for (int orbit = first; km_ring_is_due(&series, step) && orbit <= last; orbit += stride) {
    add_ring(own.ring, own.laplacian.pitch, &run.ranges[index], step, orbit);
  }
}

#endif
