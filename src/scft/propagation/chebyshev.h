/* The exact contour integrator's formulas, which both back ends evaluate.
 *
 * Within a block the operator H = w - (b^2 / 6) laplacian does not depend on s, so
 * q(s) = exp(-s H) q(0). If H's eigenvalues lie between `low` and `high`, those of
 *
 *   X = (centre - H) / radius,    centre = (high + low) / 2,    radius = (high - low) / 2
 *
 * lie between -1 and 1, and with the modified Bessel functions I_m and z = s x radius,
 *
 *   q(s) = exp(-s centre) [I_0(z) u_0 + 2 I_1(z) u_1 + 2 I_2(z) u_2 + ...].
 *
 * The vectors u_m = T_m(X) q(0) follow from the recurrence of Chebyshev's polynomials,
 *
 *   u_0 = q(0),    u_1 = X u_0,    u_(m+1) = 2 X u_m - u_(m-1).
 *
 * They do not depend on s, so one recurrence gives every slice of the block. About
 * sqrt(2 z ln(1 / error)) terms are needed. series.h chooses the bounds and the terms. */
#ifndef KM_SCFT_PROPAGATION_CHEBYSHEV_H
#define KM_SCFT_PROPAGATION_CHEBYSHEV_H

#include "scft/propagation/step.h"

/* What one step of the recurrence needs. Step m finds u_m at the start of the workspace, and the
 * parts of its Laplacian where the passes left them. It moves u_m to the ring, which holds the last
 * KM_RING vectors, and puts u_(m+1) in its place. */
typedef struct km_recurrence {
  km_real *scratch, *ring;
  const km_real *w;
  km_laplacian laplacian;
  km_real weights[KM_LAPLACIAN_PARTS], centre, scale;
  int step;
} km_recurrence;

/* Gives the recurrence of any step, from that of step 0. */
KM_INLINE km_recurrence km_recurrence_at(km_recurrence first, int step) {
  first.scale *= step == 0 ? 1 : 2;
  first.step = step;
  return first;
}

KM_INLINE km_recurrence km_recurrence_open(const km_program *program, const km_run *run,
                                           const km_series *series, km_real *scratch, int step) {
  km_recurrence own;
  own.scratch = scratch;
  own.ring = scratch + program->laplacian.ring;
  own.w = (const km_real *)series->w;
  own.laplacian = program->laplacian;
  for (int part = 0; part < KM_LAPLACIAN_PARTS; part++) {
    own.weights[part] = (km_real)(series->diffusivity * run->laplacian_weights[part]);
  }
  own.centre = (km_real)series->centre;
  own.scale = (km_real)series->inverse_radius;
  return km_recurrence_at(own, step);
}

KM_INLINE km_real *km_ring_vector(const km_recurrence *own, int m) {
  return own->ring + (unsigned)m % KM_RING * own->laplacian.pitch;
}

/* The values at one orbit that do not depend on this step's passes. */
typedef struct km_recurrence_inputs {
  int32_t places[KM_LAPLACIAN_PARTS];
  km_real w, present, previous;
} km_recurrence_inputs;

/* `parts` is laplacian.count, which a caller may pass as a constant. */
KM_INLINE km_recurrence_inputs km_recurrence_fetch(const km_recurrence *own, int parts,
                                                   int64_t orbit) {
  km_recurrence_inputs inputs;
  for (int part = 0; part < KM_LAPLACIAN_PARTS; part++) {
    inputs.places[part] =
        part < parts ? own->laplacian.places[part * own->laplacian.pitch + orbit] : 0;
  }
  inputs.w = own->w[orbit];
  inputs.present = own->scratch[orbit];
  inputs.previous = own->step == 0 ? 0 : km_ring_vector(own, own->step - 1)[orbit];
  return inputs;
}

/* Gives u_(m+1) at one orbit, from the `values` of the Laplacian's parts, w, u_m and u_(m-1). */
KM_INLINE km_real km_next_term(const km_recurrence *own, int parts, const km_real *values,
                               km_real w, km_real present, km_real previous) {
  km_real sum = (own->centre - w) * present;
  for (int part = 0; part < KM_LAPLACIAN_PARTS; part++) {
    sum -= part < parts ? own->weights[part] * values[part] : 0;
  }
  return own->scale * sum - previous;
}

KM_INLINE void km_read_parts(const km_recurrence *own, int parts, km_recurrence_inputs inputs,
                             km_real *values) {
  for (int part = 0; part < KM_LAPLACIAN_PARTS; part++) {
    values[part] = part < parts ? own->scratch[inputs.places[part]] : 0;
  }
}

KM_INLINE void km_move_on(const km_recurrence *own, int parts, int64_t orbit,
                          km_recurrence_inputs inputs, const km_real *values) {
  km_ring_vector(own, own->step)[orbit] = inputs.present;
  own->scratch[orbit] = km_next_term(own, parts, values, inputs.w, inputs.present, inputs.previous);
}

KM_INLINE void km_recur(const km_recurrence *own, int parts, int64_t orbit,
                        km_recurrence_inputs inputs) {
  km_real values[KM_LAPLACIAN_PARTS];
  km_read_parts(own, parts, inputs, values);
  km_move_on(own, parts, orbit, inputs, values);
}

/* Tells whether the ring's vectors must be added to the slices after this step. */
KM_INLINE bool km_ring_is_due(const km_series *series, int step) {
  return step % KM_RING == KM_RING - 1 || step == series->terms - 1;
}

/* Gives one slice's KM_RING coefficients for the vectors that the ring holds after this step. */
KM_INLINE const double *km_ring_coefficients(const km_series *series, int step, int slice) {
  return series->coefficients + ((int64_t)(step / KM_RING) * series->slice_count + slice) * KM_RING;
}

/* A probe measures a field on the orbits, or the product of two. Its results show whether a
 * series was accurate, and which bounds suit the next one. */
enum {
  KM_PROBE_LEAST,
  KM_PROBE_LARGEST,
  KM_PROBE_MEAN,
  KM_PROBE_RESULTS
};

typedef struct km_field_probe {
  const void *first, *second; /* A NULL `second` counts as 1. */
  int32_t target;             /* The results go here, in the array that the kernel is given. */
} km_field_probe;

KM_INLINE double km_probe_value(const km_field_probe *probe, int64_t orbit) {
  const double value = ((const km_real *)probe->first)[orbit];
  return probe->second == NULL ? value : value * ((const km_real *)probe->second)[orbit];
}

#endif
