/* A level is one resolution of the problem: it takes the coefficients of w to those of c. Vectors
 * of coefficients are doubles on the device, [functions][monomers], the same at every level. */
#ifndef KM_SCFT_LEVEL_H
#define KM_SCFT_LEVEL_H

#include "scft/modes.h"
#include "scft/molecules.h"

typedef struct km_level {
  const km_modes *modes;
  km_molecules *molecules;
  km_leg *to_w, *from_c; /* device: [monomers] */
} km_level;

/* Allocates planned molecules, which the level then owns, whether or not it succeeds. */
km_status km_level_open(km_level *level, const km_modes *modes, km_molecules *molecules);
void km_level_close(km_level *level);

typedef struct km_evaluation {
  const double *w;
  const double *means; /* host: they stand in for function 0 of w */
  int states;
  km_bump bump;
  bool with_stress;
  int64_t functions; /* of c that are wanted */
  double *c;         /* [states][functions][monomers] */
  double *totals;    /* as for km_molecules_solve */
} km_evaluation;

km_status km_level_evaluate(const km_level *level, const km_evaluation *evaluation);

#endif
