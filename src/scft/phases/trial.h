/* One phase of one mixture on one mesh: a solver with its group and basis. Nothing here is global,
 * and a target or a pattern may be read by many threads at once.
 *
 *   km_trial_solve_cold(mixture, &target, 1e-5, NULL, &trial, &verdict);
 *   km_pattern_take(trial.scft, &pattern);
 *   km_trial_close(&trial);
 *   ... and at a state nearby, in any thread:
 *   km_trial_solve_from(other_mixture, &target, &pattern, 1e-5, NULL, &trial, &verdict);
 *
 * Work runs on the mixture's context; km_mixture_copy moves a mixture to another. An accuracy is in
 * kT for each chain of km_mixture_chain_size. */
#ifndef KM_SCFT_PHASES_TRIAL_H
#define KM_SCFT_PHASES_TRIAL_H

#include "scft/phases/morphology.h"
#include "scft/phases/pattern.h"

typedef struct km_target {
  const km_morphology *structure;
  km_domains domains; /* completed by km_domains_complete */
  /* NULL for a structure in the table. The group stands in for the structure's name of one, and
   * the guess, if there is one, for its cell, sites and terms. */
  const km_group *group;
  const km_pattern *guess;
} km_target;

/* The power of ds by which the free energy errs, at the steps that are of use. */
#define KM_CONTOUR_ORDER 3.5

/* The least step from a mesh to a finer one that is worth a solve. */
#define KM_MESH_GROWTH 1.12

typedef struct km_resolution {
  km_mesh mesh;
  double ds;
} km_resolution;

/* Close it after any call that opens it, whatever the status. */
typedef struct km_trial {
  km_target target;
  km_resolution resolution;
  km_group *group;
  km_basis *basis;
  km_scft *scft;
  int max_iterations; /* of km_trial_converge; 0 for the default of km_iterate_options */
} km_trial;

typedef enum km_outcome {
  KM_OUTCOME_PHASE, /* the field is the target */
  KM_OUTCOME_MELTED,
  KM_OUTCOME_CHANGED
} km_outcome;

typedef struct km_verdict {
  km_outcome outcome;
  /* What the field is: the target, "dis", another phase, or NULL for none that has a name here. */
  const km_morphology *found;
  bool is_inverted; /* it changed by domains and matrix trading places */
} km_verdict;

km_status km_target_group(km_context *context, const km_target *target, km_group **group);

/* A first guess, from the size of the chains and the strength of segregation. */
km_status km_target_cell(const km_mixture *mixture, const km_target *target, km_cell *cell);

/* The coarsest mesh and contour step that are expected to give the free energy this accuracy. */
km_status km_target_resolution(const km_mixture *mixture, const km_target *target,
                               const km_cell *cell, double accuracy, km_resolution *resolution);

/* Fails if the resolution has more contour steps than the limit. */
km_status km_resolution_check(const km_mixture *mixture, const km_resolution *resolution);

/* With w = 0. The resolution's ds replaces that of `options`, which may be NULL. */
km_status km_trial_open(const km_mixture *mixture, const km_target *target, const km_cell *cell,
                        const km_resolution *resolution, const km_scft_options *options,
                        km_trial *trial);
void km_trial_close(km_trial *trial);

/* The next mesh that fits the group and is at least this many times as fine along every axis. */
km_mesh km_trial_finer_mesh(const km_trial *trial, double growth);

/* Sets w to a guess of the target, in the solver's cell. */
km_status km_trial_seed(km_trial *trial);

/* What the solver's field is. It costs far less than a solve. */
km_status km_trial_judge(km_trial *trial, km_verdict *verdict);

/* Iterates field and cell until the free energy is well within the accuracy, and judges. */
km_status km_trial_converge(km_trial *trial, double accuracy, km_verdict *verdict);

/* Opens a trial, starts from the pattern, and converges. If the interfaces catch on the mesh, it
 * takes a finer one. */
km_status km_trial_solve_on(const km_mixture *mixture, const km_target *target,
                            const km_pattern *start, km_resolution resolution, double accuracy,
                            const km_scft_options *options, km_trial *trial, km_verdict *verdict);

/* The same at the resolution for this accuracy. */
km_status km_trial_solve_from(const km_mixture *mixture, const km_target *target,
                              const km_pattern *start, double accuracy,
                              const km_scft_options *options, km_trial *trial, km_verdict *verdict);

/* The same with no start: it seeds on a coarse mesh, at a friendlier chi if need be, and follows
 * the phase from there. KM_OK means that the verdict is set; the trial holds a solution at this
 * accuracy only if the outcome is KM_OUTCOME_PHASE. */
km_status km_trial_solve_cold(const km_mixture *mixture, const km_target *target, double accuracy,
                              const km_scft_options *options, km_trial *trial, km_verdict *verdict);

#endif
