/* Solves r(x) = 0 (residual.h) by Anderson mixing, in place on the solver's field and cell. */
#ifndef KM_SCFT_SOLVE_ANDERSON_ITERATION_H
#define KM_SCFT_SOLVE_ANDERSON_ITERATION_H

#include "scft/solve/copy.h"
#include "scft/solve/residual.h"

typedef struct km_anderson_iteration {
  km_pool pool;
  const km_iterate_options *options;
  bool is_plain;     /* PSCF's plain mixing has no preconditioner, and no limit on a move. */
  bool seeks_saddle; /* Moves that raise the free energy are allowed. */
  km_residual residual;
  km_anderson mixer;
  double *host_move;
  km_snapshot best;
  /* The error of the last evaluation. PSCF's norms mean nothing for a coarse approximation, so its
   * error is the length of the preconditioned step. */
  double error;
  bool went_back; /* The last run ended by going back to an earlier state. */
} km_anderson_iteration;

/* The mixer gets as long a history as the options ask and memory allows, while the caller holds
 * `held` bytes on the device. Release the pool afterwards, whatever the status. */
km_status km_anderson_iteration_open(km_scft *scft, const km_iterate_options *options,
                                     bool is_plain, int64_t held, km_anderson_iteration *anderson);

/* Takes the solver's state and parameters as the start, and finds its error. The mixer keeps its
 * history. `coarse` is as in km_residual. */
km_status km_anderson_iteration_start(km_anderson_iteration *anderson, km_coarse *coarse);

typedef struct km_stopping_rule {
  double error;
  int most_steps;
  int stall_steps; /* The iteration stops if the error has not halved in this many steps. */
  int *counter;    /* If this is not NULL, the steps are counted here and reported. */
} km_stopping_rule;

/* Counts the present state as a step and reports it, unless `counter` is NULL. */
void km_anderson_iteration_count(const km_anderson_iteration *anderson, int *counter);

/* Iterates until the rule stops it, and leaves the solver at the state of least error. */
km_status km_anderson_iteration_run(km_anderson_iteration *anderson, km_stopping_rule rule);

#endif
