/* The state of the periodic solver, for the files that implement kmatter/scft.h. A "solve" takes
 * the fields w to the densities c, once. The iteration to self-consistency is in solve/. */
#ifndef KM_SCFT_SOLVER_H
#define KM_SCFT_SOLVER_H

#include "kmatter/scft.h"
#include "numeric/anderson.h"
#include "scft/confinement/confinement.h"
#include "scft/propagation/molecules.h"
#include "scft/solve/kernels.h"

enum {
  KM_MAX_OWN_BASES = 128, /* Ample, since a refinement grows the mesh by a fifth or more. */
  /* This many doubles stay free in front of the totals and c on the device. An iteration puts its
   * sums there, so that one copy reads everything back. */
  KM_REPORT_CAPACITY = KM_MAX_ANDERSON_REPORT + KM_LOOP_MAX_PARTS * KM_RESIDUAL_SUMS
};

/* Over the practical range of ds, the error in the free energy scales as this power of ds. */
#define KM_CONTOUR_ORDER 3.5

/* The errors that the mesh and the contour step cause in the free energy, in kT for each chain. */
typedef struct km_errors {
  double mesh, contour;
} km_errors;

/* The terms of the free energy that are means of products of fields over the cell. */
typedef struct km_overlaps {
  double field, interaction, external; /* as in km_free_energy */
  double constraint, ordering;         /* as in thermodynamics.h */
  double wall_force;
} km_overlaps;

struct km_scft {
  km_pool pool;
  km_scft_options options; /* `memory` is the actual cap here, and never 0. */
  km_mixture *mixture;
  const km_basis *basis;
  bool has_symmetry; /* If false, the caller gave no basis, and `basis` has no symmetry. */
  km_basis *own_bases[KM_MAX_OWN_BASES]; /* bases that the solver made, the latest first */
  int own_basis_count;
  km_space *space; /* the mesh and the cell */
  km_modes modes;
  km_molecules *molecules; /* NULL from a change to the chains until the next solve */
  /* For the exact integrator: what is known of each monomer's spectrum, and the widest range of w
   * that has needed more nodes than chi calls for. */
  km_bounds *bounds;
  double field_range;

  int64_t length; /* of w: basis functions x monomers */
  double *w;      /* device: [functions][monomers]; `means` overrides function 0 */
  double means[KM_MAX_MONOMERS];
  km_confinement confinement;
  km_errors tolerated; /* see km_scft_hold_errors */
  bool retries_finer;  /* An iteration that fails may try a finer resolution. */

  /* These hold the results of the last solve, if nothing has changed since. */
  bool is_solved;
  km_stress_form stress_form; /* the stress that the last queued solve computes */
  double *c;                  /* device: [functions][densities, then normalised densities] */
  double *totals;             /* host: [unique blocks][KM_TOTALS], and then any probes */
  double *device_totals;
  bool has_overlaps, has_errors;
  km_overlaps overlaps;
  km_errors errors;

  double statistics[KM_SCFT_PEAK_BYTES + 1];
};

static inline void km_solver_close(km_scft **scft) {
  km_scft_destroy(*scft);
}

/* Plans the propagators anew, so that a solve keeps the pinned slices. */
km_status km_solver_plan_molecules(km_scft *scft, km_schedule_options pins);

/* Plans the propagators if they have no plan, and brings a film's walls up to date. */
km_status km_solver_prepare(km_scft *scft);

/* Solves the propagators in the present field, unless that is done already. */
km_status km_solver_solve(km_scft *scft, km_stress_form form);

/* Queues a solve, whose c and totals stay on the device. */
km_status km_solver_launch(km_scft *scft, km_stress_form form);

/* Calls km_molecules_review on the solver's totals, and tells whether the solve must be repeated.
 */
bool km_solver_must_repeat(km_scft *scft, double leeway);

/* Gives the range of w that the exact integrator plans for. */
double km_solver_field_range(const km_scft *scft);

static inline bool km_solver_is_exact(const km_scft *scft) {
  return scft->space->options.integrator->is_exact;
}

static inline bool km_solver_is_solved(const km_scft *scft, km_stress_form form) {
  return scft->is_solved && scft->stress_form >= form;
}

static inline void km_solver_forget_solution(km_scft *scft) {
  scft->is_solved = scft->has_overlaps = scft->has_errors = false;
}

/* Gives the stress with which a flexible cell is relaxed: the exact one or PSCF's. */
static inline km_stress_form km_solver_relaxing_form(const km_scft *scft) {
  return scft->options.relaxes_as_pscf ? KM_STRESS_PSCF : KM_STRESS_EXACT;
}

/* Gives the fraction of the cell that the liquid fills, which is the mean of the mask. */
static inline double km_solver_filled_fraction(const km_scft *scft) {
  return 1 - scft->confinement.mask.excluded;
}

/* Gives |k|^2 of a basis function in the present cell. */
static inline double km_solver_square(const km_scft *scft, int64_t function) {
  return km_function_square(scft->basis, &scft->space->metric, function);
}

static inline int64_t km_solver_vector_bytes(const km_scft *scft) {
  return scft->length * (int64_t)sizeof(double);
}

/* Gives options.memory minus the bytes in use, `held` included, and records the peak usage. */
int64_t km_solver_spare_bytes(km_scft *scft, int64_t held);

/* Gives the caller the basis that the solver made. Destroy that basis only after the solver. */
km_basis *km_solver_hand_over_basis(km_scft *scft);

/* These copy `count` fields in the caller's form to or from the first columns of a host vector,
 * [functions][width]. `name` is what a message calls the fields. */
km_status km_solver_gather(const km_scft *scft, const char *name, km_field_form form, int count,
                           const double *fields, int64_t width, double *vector);
km_status km_solver_scatter(const km_scft *scft, km_field_form form, int count,
                            const double *vector, int64_t width, double *fields);

/* These copy w, with its means as function 0, or c between the device and the host. */
km_status km_solver_download_w(const km_scft *scft, km_pool *pool, double **w);
km_status km_solver_download_c(const km_scft *scft, km_pool *pool, double **c);
km_status km_solver_upload_w(km_scft *scft, const double *w);

/* Gives the exact integrator more nodes if a field from the caller has strong short waves, as noise
 * and steps do. `vector` is [functions][width], and its first columns are the monomers'. */
km_status km_solver_resolve_roughness(km_scft *scft, const double *vector, int64_t width);

#endif
