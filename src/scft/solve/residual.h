/* SCFT as a system of nonlinear equations r(x) = 0, which is all that an iteration needs to see.
 *
 *   x = (free cell parameters, means of w, other coefficients of w)
 *   r = (-stress,              residuals of equations.h for the same basis functions)
 *
 * If every phi is given, a gauge fixes the means: their entries of x are ignored, and those of r
 * are 0. A preconditioner, if the client sets one, scales the cell's entries of x and turns r into
 * a step towards the solution.
 *
 * Any number of problems, each with its own solver, are evaluated as a batch:
 *
 *   set x of each;  km_residual_queue(count, batch);  km_residual_collect(count, batch);  read r
 *
 * The first call only queues work on the device, and the second reads each problem back once. */
#ifndef KM_SCFT_SOLVE_RESIDUAL_H
#define KM_SCFT_SOLVE_RESIDUAL_H

#include "scft/solve/coarse.h"

/* A vector's leading entries are on the host: the cell, the means and the longest waves. From these
 * the iteration can judge the size and direction of a move without waiting for the device. */
typedef struct km_split_vector {
  double *host, *device;
} km_split_vector;

typedef struct km_residual {
  km_scft *scft;
  int cell_count;
  int parameters[KM_MAX_CELL_PARAMETERS]; /* which cell parameters are free */
  km_stress_form form;                    /* the kind of stress that r needs */
  int64_t host_length, device_length;
  km_split_vector x; /* Its device part is the solver's own w. */
  km_split_vector r; /* The caller points r.device at memory of its own. */

  /* The caller may set these members before km_residual_start. */
  km_preconditioner preconditioner;
  km_coarse *coarse; /* If not NULL, this cheap approximation gives the densities. */
  bool holds_walls;  /* The stress on a film's walls counts as zero. */
  /* If not NULL, this is called whenever r has been queued, and may call km_residual_attach. */
  km_status (*on_queued)(void *client);
  void *client;

  /* These describe the last evaluation. */
  bool is_queued; /* If false, x held an impossible cell, and nothing was done. */
  bool is_finite; /* If false, there is no r, as when the propagators overflow. */
  double sums[KM_RESIDUAL_SUMS];
  double stress[KM_MAX_CELL_PARAMETERS];
  double amplitude, rms; /* the rms of w and of its residual, both about their means */
  double *report;        /* all that was read back, km_residual_attach's data first */

  /* The rest is private. */
  km_equations equations, device_equations;
  int64_t host_functions, attached;
  km_mode *host_modes;
  km_parts parts;
  bool needs_review;
} km_residual;

/* Sets up a problem in the pool. `flexible` says which cell parameters are unknowns, and
 * `attachable` is the largest count that km_residual_attach will be given. */
km_status km_residual_open(km_pool *pool, km_scft *scft, const bool *flexible, int64_t attachable,
                           km_residual *residual);

/* Reads the solver's parameters, sets x to the solver's state, and queues r(x). Call it before
 * km_residual_queue, and again after any change to the solver. If there is a coarse approximation,
 * km_coarse_correct must just have been called at this state. */
km_status km_residual_start(km_residual *residual);

/* Moves each solver to its x, and queues r(x). */
km_status km_residual_queue(int count, km_residual *const *batch);

/* Gives a place on the device for `count` doubles, which km_residual_collect copies to `report` at
 * no extra cost. The count may be at most KM_MAX_ANDERSON_REPORT. */
double *km_residual_attach(km_residual *residual, int64_t count);

/* Waits for the queued work, and fills in r, is_finite, sums, stress, amplitude and rms. A solve
 * that fails its review (km_molecules_review) is queued again. */
km_status km_residual_collect(int count, km_residual *const *batch);

/* Gives the last evaluation's error in one of PSCF's norms (docs/conventions.md), or infinity. Each
 * free cell parameter p adds scale_stress x p to the state, and scale_stress x stress to R. */
km_status km_residual_error(km_residual *residual, const km_iterate_options *options,
                            double *error);

/* If every phi is given, this sets the means of w to those of u c + h, which is PSCF's gauge. */
void km_fix_gauge(km_scft *scft);

#endif
