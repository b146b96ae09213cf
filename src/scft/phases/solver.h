/* Solving one named phase of a mixture: the solver with its group and basis, and the choice of its
 * cell, mesh and contour step. Many threads may read a target or a field at once.
 *
 *   const km_effort effort = {.accuracy = 1e-5};
 *   km_structure_solve_cold(mixture, &target, effort, &solver, &classification);
 *   km_miller_field_get(solver.scft, &field);
 *   km_structure_solver_close(&solver);
 *   ... and at a state nearby, in any thread:
 *   km_structure_solve_from(other_mixture, &target, &field, effort, &solver, &classification);
 *
 * Work runs on the mixture's context; km_mixture_copy moves a mixture to another. An accuracy is in
 * kT for each chain of km_mixture_chain_size. */
#ifndef KM_SCFT_PHASES_SOLVER_H
#define KM_SCFT_PHASES_SOLVER_H

#include "scft/phases/domains.h"
#include "scft/solve/copy.h"
#include "scft/solve/miller_field.h"

typedef struct km_target {
  const km_morphology *structure;
  km_domains domains; /* from km_domains_choose */
  /* Both are NULL for a structure in the table. `group` replaces the structure's named group, and
   * `guess`, if it is set, replaces the structure's cell, sites and terms. */
  const km_group *group;
  const km_miller_field *guess;
} km_target;

static inline bool km_target_site_is_partner(const km_target *target, const km_site *site) {
  return site->is_partner && target->domains.partner != 0;
}

/* What a seed copies from the solution of a related phase at the same state. */
typedef struct km_likeness {
  double stretch;   /* that phase's cell size, divided by its first guess */
  double amplitude; /* that phase's km_miller_field_amplitude */
} km_likeness;

typedef struct km_effort {
  double accuracy;
  /* A quick solve only has to tell whether a phase could be the lowest. It tries one seed, with few
   * iterations. Its km_potential_measure meets the accuracy, but its field does not. */
  bool is_quick;
  const km_scft_options *options; /* may be NULL */
  const km_likeness *like;        /* If this is set, a cold start seeds at the mixture's own chi. */
  bool takes_steps;               /* The chains are solved in steps of ds, as PSCF solves them. */
  bool is_brief; /* A brief solve keeps the full accuracy, but tries one seed and stops early. */
} km_effort;

/* The roughest accuracy, which only shows whether a seed keeps its form. */
#define KM_SKETCH_ACCURACY 0.2

/* Close a solver after any call that opens it, even a call that failed. */
typedef struct km_structure_solver {
  km_target target;
  km_resolution resolution;
  km_group *group;
  km_basis *basis;
  km_scft *scft;
  int max_iterations; /* if not 0, km_structure_converge stops here and does not retry */
  double amplitude;   /* of w after the last iteration, in kT a chain */
} km_structure_solver;

typedef enum km_outcome {
  KM_OUTCOME_PHASE, /* the field is the target */
  KM_OUTCOME_MELTED,
  KM_OUTCOME_CHANGED,
  KM_OUTCOME_LOST /* the phase exists at another chi, and could not be followed from there */
} km_outcome;

typedef struct km_classification {
  km_outcome outcome;
  /* What the field is: the target, "dis", another phase, or NULL for none that has a name here. */
  const km_morphology *found;
  bool is_inverted; /* The domains and the matrix traded places. */
  /* It changed into a structure that has no name, and that varies along every edge of the cell. */
  bool is_new;
  int central_monomer; /* the monomer of the copolymers that the cores are most enriched in */
} km_classification;

km_status km_target_group(km_context *context, const km_target *target, km_group **group);

/* The least stable wave that separates the target's domains from their matrix. */
km_onset km_target_wave(const km_rpa *rpa, const km_target *target);

/* Gives that wave in the mixture's uniform melt. Fails if there is none. */
km_status km_target_onset(const km_mixture *mixture, const km_target *target, km_onset *onset);

/* Whether a blend's domains have swollen so far past their first guess that they will not stop. */
bool km_cell_is_unbound(const km_cell *cell, const km_cell *guess);

/* A first guess at the cell, from the size of the chains and the strength of segregation. */
km_status km_target_cell(const km_mixture *mixture, const km_target *target, km_cell *cell);

/* The coarsest mesh and contour step that are expected to give the free energy this accuracy. */
km_status km_target_resolution(const km_mixture *mixture, const km_target *target,
                               const km_cell *cell, double accuracy, km_resolution *resolution);

/* Fails if the resolution has more contour steps than the limit. */
km_status km_resolution_check(const km_mixture *mixture, const km_resolution *resolution);

/* Gives the solver's options for this effort and resolution. They ask for the exact integrator, so
 * ds matters only in single precision, and to the files that PSCF reads. */
km_scft_options km_effort_options(km_effort effort, const km_resolution *resolution);

/* Opens a solver with w = 0. */
km_status km_structure_solver_open(const km_mixture *mixture, const km_target *target,
                                   const km_cell *cell, const km_resolution *resolution,
                                   km_effort effort, km_structure_solver *solver);
void km_structure_solver_close(km_structure_solver *solver);

/* The next mesh that fits the space group and is enough finer to be worth a solve. */
km_mesh km_structure_finer_mesh(const km_structure_solver *solver);

/* Sets w to a guess of the target, in the solver's cell. */
km_status km_structure_seed(km_structure_solver *solver);

/* Tells which phase the solver's field is. This costs far less than a solve. */
km_status km_structure_classify(km_structure_solver *solver, km_classification *classification);

/* Iterates at the solver's own resolution. The solution may be the melt. A quick or brief solve
 * does not restart after a failure. */
km_status km_structure_iterate(km_structure_solver *solver, km_effort effort,
                               const km_iterate_options *options);

/* Iterates field and cell until F is well within the accuracy, and classifies the field. */
km_status km_structure_converge(km_structure_solver *solver, km_effort effort,
                                km_classification *classification);

/* Opens a solver and converges from `start`, on a finer mesh if the interfaces get pinned. */
km_status km_structure_solve_on(const km_mixture *mixture, const km_target *target,
                                const km_miller_field *start, km_resolution resolution,
                                km_effort effort, km_structure_solver *solver,
                                km_classification *classification);

/* Like km_structure_solve_on, at the resolution that the accuracy calls for. */
km_status km_structure_solve_from(const km_mixture *mixture, const km_target *target,
                                  const km_miller_field *start, km_effort effort,
                                  km_structure_solver *solver, km_classification *classification);

/* Solves with no starting field. KM_OK means that the classification is set. The solver holds a
 * solution if the outcome is KM_OUTCOME_PHASE, or if a quick solve finds a new structure. */
km_status km_structure_solve_cold(const km_mixture *mixture, const km_target *target,
                                  km_effort effort, km_structure_solver *solver,
                                  km_classification *classification);

/* Solves cold with each choice of domains, and sets target->domains to the lowest. If no choice
 * gives the phase, the structure's variant is tried and replaces it in `target`. After a failure,
 * the classification is that of the choice whose wave is least stable. */
km_status km_structure_solve_lowest(const km_mixture *mixture, const km_domain_choices *choices,
                                    km_effort effort, km_target *target,
                                    km_structure_solver *solver, km_classification *classification);

#endif
