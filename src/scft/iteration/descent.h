/* Anderson iteration at one level. It works in place on the solver's w, means and cell. */
#ifndef KM_SCFT_ITERATION_DESCENT_H
#define KM_SCFT_ITERATION_DESCENT_H

#include "numeric/anderson.h"
#include "scft/iteration/preconditioner.h"

/* A copy of the solver's unknowns. */
typedef struct km_snapshot {
  double *w; /* device */
  double means[KM_MAX_MONOMERS];
  km_cell cell;
  double error;
} km_snapshot;

/* These copy the first `length` entries of w. */
km_status km_snapshot_take(const km_scft *scft, int64_t length, double error,
                           km_snapshot *snapshot);
km_status km_snapshot_restore(km_scft *scft, int64_t length, const km_snapshot *snapshot);

typedef struct km_descent {
  km_pool pool;
  km_scft *scft;
  const km_iterate_options *options;
  const km_level *level;
  const km_preconditioner *preconditioner;
  km_equations equations; /* PSCF's, on the host */
  double *device_equations;
  km_anderson anderson;
  int warm;
  km_snapshot best;
  /* On a coarse level: c before its correction, then the correction, [2][level's vector]. */
  double *uncorrected;
  double stress_correction[KM_MAX_CELL_PARAMETERS];

  km_mode *head_modes;
  double *report; /* host */
  double *head, *head_step, *head_move;
  double stress[KM_MAX_CELL_PARAMETERS];
  double error;     /* of the last evaluation; infinite if that broke down */
  double amplitude; /* the rms of w about its means */
} km_descent;

/* The history is as long as asked and as memory allows, beside `held` bytes of the caller's.
 * Release the pool afterwards. */
km_status km_descent_create(km_scft *scft, const km_iterate_options *options, const km_level *level,
                            const km_preconditioner *preconditioner, int64_t held,
                            km_descent *descent);

/* Takes the solver's state and parameters as the start, and finds its error. A coarse level is
 * corrected to agree there with the solver's own solution, which must be up to date. */
km_status km_descent_begin(km_descent *descent);

typedef struct km_goal {
  double error;
  int most_steps;
  int patience; /* give up after this many steps in which the best error has not halved */
  int *counter; /* counts the steps and reports them, if not NULL */
} km_goal;

/* Leaves the solver at the goal or, if descent->error says that it was missed, at the best state.
 */
km_status km_descent_run(km_descent *descent, km_goal goal);

#endif
