/* The pointwise parts of a contour step, which both back ends evaluate. integrator.h has the
 * equations, and the meaning of E and of each finish. */
#ifndef KM_SCFT_PROPAGATION_STEP_H
#define KM_SCFT_PROPAGATION_STEP_H

#include <math.h>

#include "scft/propagation/program.h"

/* A request for target = exp(-scale w), which is a block's factor E or a solvent's density. */
typedef struct km_exponential {
  const void *w;
  void *target;
  double scale;
} km_exponential;

typedef struct km_boltzmann_loop {
  int count;
  const km_exponential *list;
} km_boltzmann_loop;

KM_INLINE void km_boltzmann_at(const km_boltzmann_loop *loop, int64_t orbit) {
  for (const km_exponential *item = loop->list; item < loop->list + loop->count; item++) {
    const km_real w = ((const km_real *)item->w)[orbit];
    ((km_real *)item->target)[orbit] = (km_real)exp(-item->scale * w);
  }
}

typedef struct km_power {
  const void *slice;
  int power;
} km_power;

/* A propagator's head is the product of powers of other propagators' tails, or 1 with none. */
typedef struct km_join_loop {
  int count;
  const km_power *powers;
  void *head;
} km_join_loop;

KM_INLINE void km_join_at(const km_join_loop *loop, int64_t orbit) {
  km_real product = 1;
  for (int i = 0; i < loop->count; i++) {
    km_real factor = ((const km_real *)loop->powers[i].slice)[orbit];
    for (int power = loop->powers[i].power; power > 0; power /= 2) {
      product *= power % 2 == 1 ? factor : 1;
      factor *= factor;
    }
  }
  ((km_real *)loop->head)[orbit] = product;
}

/* The pointers that a kernel needs to run one km_step_range. */
typedef struct km_workspace {
  km_real *scratch;
  const km_real *start, *boltzmann, *tables;
  km_real *slice; /* The present step's result goes here, unless it is NULL. */
  int64_t field_stride, table_size;
  void *const *slices;
  int fields;
  km_real extrapolation;
} km_workspace;

KM_INLINE km_workspace km_workspace_open(const km_program *program, const km_run *run, int index) {
  const km_step_range *range = &run->ranges[index];
  km_workspace workspace;
  workspace.scratch = (km_real *)run->scratch + index * km_workspace_size(program);
  workspace.start = (const km_real *)range->start;
  workspace.boltzmann = (const km_real *)range->boltzmann;
  workspace.tables = (const km_real *)range->tables;
  workspace.slices = range->series == NULL ? range->slices : NULL;
  workspace.slice = NULL;
  workspace.field_stride = program->field_stride;
  workspace.table_size = run->table_size;
  workspace.fields = program->fields;
  workspace.extrapolation = (km_real)program->extrapolation;
  return workspace;
}

KM_INLINE void km_begin_step(km_workspace *workspace, int step) {
  if (workspace->slices != NULL) {
    workspace->slice = (km_real *)workspace->slices[step];
  }
}

KM_INLINE km_real *km_field_array(const km_workspace *workspace, int field, int64_t offset) {
  return workspace->scratch + field * workspace->field_stride + offset;
}

KM_INLINE const km_real *km_field_table(const km_workspace *workspace, int field, int64_t offset) {
  return workspace->tables + field * workspace->table_size + offset;
}

KM_INLINE const km_real *km_field_matrix(const km_workspace *workspace, int field,
                                         const km_pass *pass) {
  return pass->matrix != NULL ? (const km_real *)pass->matrix
                              : km_field_table(workspace, field, pass->table);
}

KM_INLINE km_real km_boltzmann_factor(const km_workspace *workspace, int64_t orbit) {
  return workspace->boltzmann == NULL ? 1 : workspace->boltzmann[orbit];
}

KM_INLINE void km_load_slice(const km_workspace *workspace, int64_t orbit, km_real e, km_real q) {
  workspace->scratch[orbit] = e * q;
  if (workspace->fields == 2) {
    workspace->scratch[workspace->field_stride + orbit] = e * e * q;
  }
}

/* Richardson's extrapolation is written as a correction, so that rounding does not build up. */
KM_INLINE km_real km_extrapolate(const km_workspace *workspace, km_real halves, km_real whole) {
  return halves + (halves - whole) * workspace->extrapolation;
}

/* Applies a km_finish other than STORE to a pass's output y at one orbit. `e` is the Boltzmann
 * factor there, and `whole` is field 1, which holds S(h) q. */
KM_INLINE void km_finish_output(const km_workspace *workspace, km_finish finish, int field,
                                int64_t orbit, km_real e, km_real whole, km_real y) {
  if (finish == KM_FINISH_WEIGH) {
    workspace->scratch[field * workspace->field_stride + orbit] = e * e * y;
    return;
  }
  const km_real q = finish == KM_FINISH_SLICE ? y : km_extrapolate(workspace, e * y, whole);
  km_load_slice(workspace, orbit, e, q);
  if (workspace->slice != NULL) {
    workspace->slice[orbit] = q;
  }
}

/* Calls km_finish_output, for a kernel that has not fetched E and field 1 in advance. */
KM_INLINE void km_finish_orbit(const km_workspace *workspace, km_finish finish, int field,
                               int64_t orbit, km_real y) {
  const km_real whole = finish == KM_FINISH_EXTRAPOLATE ? *km_field_array(workspace, 1, orbit) : 0;
  km_finish_output(workspace, finish, field, orbit, km_boltzmann_factor(workspace, orbit), whole,
                   y);
}

#endif
