/* The exact integrator's recurrence (chebyshev.h) on the CPU, in the precision km_real. */
#ifndef KM_SCFT_PROPAGATION_CPU_RECURRENCE_H
#define KM_SCFT_PROPAGATION_CPU_RECURRENCE_H

#include "scft/propagation/cpu/vector.h"

enum {
  RECURRENCE_CHUNK = 64, /* orbits in one work item */
  RING_CHUNK = 256       /* The ring of this many orbits fits in the first-level cache. */
};

ALWAYS_INLINE void recur_orbits(km_recurrence own, int parts, int64_t start, int64_t end) {
#pragma omp simd
  for (int64_t orbit = start; orbit < end; orbit++) {
    km_recur(&own, parts, orbit, km_recurrence_fetch(&own, parts, orbit));
  }
}

ALWAYS_INLINE km_real next_in_order(const km_recurrence *own, int parts, const km_real *const *part,
                                    int64_t orbit, km_real previous) {
  const km_real values[KM_LAPLACIAN_PARTS] = {part[0][orbit], part[1][orbit], part[2][orbit]};
  return km_next_term(own, parts, values, own->w[orbit], own->scratch[orbit], previous);
}

/* Quartered passes leave the parts in the order of the orbits, so they need no index table. */
ALWAYS_INLINE void recur_in_order(km_recurrence own, int parts, const km_stage *stages,
                                  int64_t start, int64_t end) {
  const km_real *part[3] = {own.scratch + stages[0].target, own.scratch + stages[1].target,
                            own.scratch + stages[parts - 1].target};
  km_real *present = km_ring_vector(&own, own.step);
  if (own.step == 0) {
    memset(km_ring_vector(&own, -1) + start, 0, (size_t)(end - start) * sizeof(km_real));
  }
  const km_real *previous = km_ring_vector(&own, own.step - 1);
#pragma omp simd
  for (int64_t orbit = start; orbit < end; orbit++) {
    present[orbit] = own.scratch[orbit];
    own.scratch[orbit] = next_in_order(&own, parts, part, orbit, previous[orbit]);
  }
}

static bool has_slots(const km_program *program) {
  return program->stages[0].pass.slot_outputs != NULL;
}

/* Copies the present vector to the slots (slots.h). */
ALWAYS_INLINE void fill_slots(km_laplacian laplacian, int parts, km_real *scratch, int64_t start,
                              int64_t end) {
  for (int64_t orbit = start; orbit < end; orbit++) {
    const km_real value = scratch[orbit];
    for (int part = 0; part < parts; part++) {
      scratch[laplacian.places[part * laplacian.pitch + orbit]] = value;
    }
  }
}

ALWAYS_INLINE void claim_slots(km_recurrence own, int parts, int64_t start, int64_t end) {
  for (int64_t orbit = start; orbit < end; orbit++) {
    for (int part = 0; part < parts; part++) {
      claim_for_writing(own.scratch + own.laplacian.places[part * own.laplacian.pitch + orbit], 1);
    }
  }
}

/* Takes one work item's orbits through a step. In a team it first claims the next item's slots. */
ALWAYS_INLINE void recur_item(const km_program *program, km_recurrence own, int parts,
                              int64_t start, int64_t limit, bool is_shared) {
  const int64_t end = km_min(start + RECURRENCE_CHUNK, limit);
  if (program->stages[0].pass.kind == KM_PASS_QUARTERED) {
    parts == 2 ? recur_in_order(own, 2, program->stages, start, end)
               : recur_in_order(own, 3, program->stages, start, end);
    return;
  }
  if (is_shared && has_slots(program)) {
    claim_slots(own, parts, end, km_min(end + RECURRENCE_CHUNK, limit));
  } else if (is_shared) {
    claim_for_writing(own.scratch + start, end - start);
  }
  recur_orbits(own, parts, start, end);
  if (has_slots(program)) {
    fill_slots(own.laplacian, parts, own.scratch, start, end);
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

static void add_to_slices(const km_recurrence *own, const km_step_range *range, int64_t start,
                          int64_t end) {
  const int step = own->step;
  for (int slice = 0; slice < range->series->slice_count; slice++) {
    const double *coefficients = km_ring_coefficients(range->series, step, slice);
    if (range->slices[slice] != NULL && step % KM_RING == KM_RING - 1) {
      add_ring(own, KM_RING, coefficients, start, end, range->slices[slice]);
    } else if (range->slices[slice] != NULL) {
      add_ring(own, step % KM_RING + 1, coefficients, start, end, range->slices[slice]);
    }
  }
}

/* Takes the work items from `first` to before `last` through one step. */
static void recur_chunks(const km_program *program, const km_run *run, int index, int step,
                         int64_t first, int64_t last, bool is_shared) {
  const km_step_range *range = &run->ranges[index];
  const km_recurrence own =
      km_recurrence_open(program, run, range->series,
                         (km_real *)run->scratch + index * km_workspace_size(program), step);
  const int64_t limit = km_min(last * RECURRENCE_CHUNK, program->orbits);
  if (is_shared && has_slots(program)) {
    claim_slots(own, own.laplacian.count, first * RECURRENCE_CHUNK,
                km_min((first + 1) * RECURRENCE_CHUNK, limit));
  }
  for (int64_t start = first * RECURRENCE_CHUNK; start < limit; start += RING_CHUNK) {
    const int64_t end = km_min(start + RING_CHUNK, limit);
    for (int64_t item = start; item < end; item += RECURRENCE_CHUNK) {
      own.laplacian.count == 3
          ? recur_item(program, own, 3, item, limit, is_shared)
          : recur_item(program, own, own.laplacian.count, item, limit, is_shared);
    }
    for (int64_t orbit = end; orbit % WIDTH != 0; orbit++) {
      km_ring_vector(&own, step)[orbit] = 0;
    }
    if (km_ring_is_due(range->series, step)) {
      add_to_slices(&own, range, start, end);
    }
  }
}

#endif
