/* The exact integrator's recurrence (chebyshev.h) on the CPU, in the precision km_real. */
#ifndef KM_SCFT_PROPAGATION_CPU_RECURRENCE_H
#define KM_SCFT_PROPAGATION_CPU_RECURRENCE_H

#include "scft/propagation/cpu/vector.h"

enum {
  RECURRENCE_CHUNK = 256 /* The ring of this many orbits fits in the first-level cache. */
};

ALWAYS_INLINE void recur_orbits(km_recurrence own, int parts, int64_t start, int64_t end) {
  for (int64_t orbit = start; orbit < end; orbit++) {
    km_recur(&own, parts, orbit, km_recurrence_fetch(&own, parts, orbit));
  }
}

/* Adds the ring's vectors to one slice. Slices and vectors are padded to whole registers. */
ALWAYS_INLINE void add_ring(const km_recurrence *own, int count, const double *coefficients,
                            int64_t start, int64_t end, km_real *slice) {
  km_real factors[KM_RING];
  for (int i = 0; i < KM_RING; i++) {
    factors[i] = (km_real)coefficients[i];
  }
  const km_real *ring = own->ring;
  const int64_t pitch = own->laplacian.pitch;
  const bool adds = own->step >= KM_RING;
  for (int64_t orbit = start; orbit < end; orbit += WIDTH) {
    vector sum = adds ? *(vector *)(slice + orbit) : (vector){0};
    for (int i = 0; i < count; i++) {
      sum += factors[i] * *(const vector *)(ring + i * pitch + orbit);
    }
    *(vector *)(slice + orbit) = sum;
  }
}

static void recur_chunk(const km_program *program, const km_run *run, int index, int step,
                        int64_t chunk) {
  const km_step_range *range = &run->ranges[index];
  const km_series *series = range->series;
  const km_recurrence own = km_recurrence_open(
      program, run, series, (km_real *)run->scratch + index * km_workspace_size(program), step);
  const int64_t start = chunk * RECURRENCE_CHUNK;
  const int64_t end = km_min(start + RECURRENCE_CHUNK, program->orbits);
  if (own.laplacian.count == 3) {
    recur_orbits(own, 3, start, end);
  } else {
    recur_orbits(own, own.laplacian.count, start, end);
  }
  for (int64_t orbit = end; orbit % WIDTH != 0; orbit++) {
    km_ring_vector(&own, step)[orbit] = 0;
  }
  for (int slice = 0; km_ring_is_due(series, step) && slice < series->slice_count; slice++) {
    const double *coefficients = km_ring_coefficients(series, step, slice);
    if (range->slices[slice] != NULL && step % KM_RING == KM_RING - 1) {
      add_ring(&own, KM_RING, coefficients, start, end, range->slices[slice]);
    } else if (range->slices[slice] != NULL) {
      add_ring(&own, step % KM_RING + 1, coefficients, start, end, range->slices[slice]);
    }
  }
}

#endif
