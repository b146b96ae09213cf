/* A cheap approximation to the map from w to c, on a coarser mesh or a cheaper contour. A constant
 * makes it exact at one state w0, so that near there it errs only in its derivative:
 *
 *   c(w) = c_coarse(w) + c_fine(w0) - c_coarse(w0).
 *
 * The stress is corrected in the same way. */
#ifndef KM_SCFT_SOLVE_COARSE_H
#define KM_SCFT_SOLVE_COARSE_H

#include "scft/solver.h"

/* Counts the leading basis functions that every coarse mesh keeps, which are at most 128. */
int64_t km_count_long_waves(const km_scft *scft);

typedef struct km_coarse {
  km_pool pool;
  km_space *own_space; /* This is NULL if the mesh is the solver's. */
  km_modes modes;
  km_molecules *molecules; /* This is NULL if no approximation would pay or fit in memory. */
  int64_t length;          /* of the coarse c */
  double *vectors;         /* device: the coarse c, the correction, and the fine c at w0 */
  double stress[KM_MAX_CELL_PARAMETERS]; /* of the last solve, uncorrected */
  double stress_correction[KM_MAX_CELL_PARAMETERS];
  double cost; /* the time of a solve, over that of a full one */
} km_coarse;

/* Plans the approximation within `spare` bytes. Call km_coarse_close even if this fails. */
km_status km_coarse_open(km_scft *scft, int64_t spare, km_coarse *coarse);
void km_coarse_close(km_coarse *coarse);
int64_t km_coarse_bytes(const km_coarse *coarse);

/* Finds the correction at the solver's present solution. Afterwards c is what km_coarse_launch
 * would give. `is_solved` says that the approximation's last solve was at this same state. */
km_status km_coarse_correct(km_coarse *coarse, km_scft *scft, km_stress_form form, bool is_solved);

/* Queues a solve as km_solver_launch does, but with the corrected coarse approximation. */
km_status km_coarse_launch(km_coarse *coarse, km_scft *scft, km_stress_form form);

/* Takes `stress` from the solver's totals, reviews them, and tells whether the solve must be
 * repeated (km_molecules_review). */
bool km_coarse_must_repeat(km_coarse *coarse, const km_scft *scft, double leeway);

#endif
