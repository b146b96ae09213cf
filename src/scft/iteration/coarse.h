/* A coarser mesh and contour, for early iterations and for the Jacobian of the long waves. */
#ifndef KM_SCFT_ITERATION_COARSE_H
#define KM_SCFT_ITERATION_COARSE_H

#include "scft/iteration/preconditioner.h"

typedef struct km_coarse {
  km_space *own_space; /* NULL if the mesh is the solver's */
  km_space *space;
  km_modes modes;
  km_level level; /* closed if no coarse level fits the memory */
  double ds;
  double cost;             /* of a solve, against one of the solver's */
  int64_t dense_functions; /* how many are worth a Jacobian */
} km_coarse;

/* For the solver's present state, within `spare` bytes. Close it whatever the status. */
km_status km_coarse_open(km_scft *scft, int64_t spare, km_coarse *coarse);
void km_coarse_close(km_coarse *coarse);
int64_t km_coarse_bytes(const km_coarse *coarse);

/* Fills the derivatives that km_preconditioner_factorise takes, at the solver's present state, by
 * finite differences. `held` is what the caller has on the device, the coarse level included. */
km_status km_coarse_differentiate(km_scft *scft, km_coarse *coarse, const km_head *head,
                                  int64_t held, double *derivatives);

#endif
