/* The time of one solve of the propagators, guessed before anything is planned. Jobs choose their
 * device by it, and a diagram orders its states by it. Expect it to be off by a factor of two. */
#ifndef KM_SCFT_PROPAGATION_ESTIMATE_H
#define KM_SCFT_PROPAGATION_ESTIMATE_H

#include "kmatter/scft.h"

/* The seconds that some work takes. */
typedef struct km_duration {
  double one_core;
  double all_cores; /* on the threads of the mixture's context */
  double gpu;       /* once it has started */
} km_duration;

/* `order` is the space group's. `options` choose the integrator, as they do for a solver. If the
 * cell's parameters are 0, the cell is taken to be one that suits the mesh. */
km_duration km_estimate_solve(const km_mixture *mixture, const km_mesh *mesh, const km_cell *cell,
                              int64_t order, const km_scft_options *options);

/* Adds `count` times `each` to *total. */
void km_duration_add(km_duration *total, double count, km_duration each);

#endif
