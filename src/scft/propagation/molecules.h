/* The interface of the propagation engine. It solves for ideal molecules in given fields:
 *
 *   the fields w  ->  the concentrations c, each species' partition function Q, and the stress.
 *
 * It knows nothing of the interactions, or of how w is iterated. Its parts are:
 *
 *   integrator.h   the modified diffusion equation, and one contour step
 *   chebyshev.h    the exact integrator, whose series are planned in series.h
 *   density.h      c, Q and the stress as integrals over the contour
 *   chains.h       which propagators a mixture has
 *   schedule.h     the order in which they are solved, and the memory that this needs
 *   space.h        the mesh, group and cell, and a step there as a list of passes (passes/)
 *   kernels.h      what the back ends in cpu/ and cuda/ supply */
#ifndef KM_SCFT_PROPAGATION_MOLECULES_H
#define KM_SCFT_PROPAGATION_MOLECULES_H

#include "scft/propagation/modes.h"
#include "scft/propagation/schedule.h"
#include "scft/propagation/series.h"

typedef struct km_molecules_options {
  double ds;
  km_modes modes;           /* Only km_molecules_solve_in_basis needs these. */
  int64_t memory_budget;    /* A plan that would take more bytes than this uses checkpoints. */
  km_schedule_options pins; /* Names any slices that must still be in memory after a solve. */
  /* The rest is for a space with the exact integrator. */
  double tolerance;   /* the error allowed in ln Q of a chain */
  double field_range; /* The nodes suit a w whose values span this much. */
  km_bounds *bounds;  /* [monomers]: the owner's, so that they outlast a plan */
} km_molecules_options;

/* The exact integrator's state. */
typedef struct km_molecule_series {
  km_pool pool;             /* This holds the coefficients. */
  km_bounds *bounds;        /* [monomers]: those that the series were made for */
  km_series *host, *device; /* [the schedule's ranges] */
  km_field_probe *probes;   /* on the device */
  int *first_probes;        /* [the schedule's actions + 1] */
  /* These come from the last review. The error is in ln Q of a chain. */
  double error, field_range;
  int repeats;
  bool has_failed;
} km_molecule_series;

typedef struct km_molecules {
  km_pool pool;
  km_space *space;
  const km_mixture *mixture; /* Its interactions and amounts may change, but not its chains. */
  km_molecules_options options;
  km_chains chains;
  km_schedule_options scheduling;
  km_schedule schedule;
  int64_t bytes; /* the device memory that the plan needs */
  km_mask mask;  /* The owner may set this before a solve. */

  /* All fields on orbits lie in one array, `pitch` apart: w, c and the normalised densities by
   * monomer, then the Boltzmann factors, the unique blocks' densities, and the schedule's slots. */
  void *slices;
  int64_t pitch;
  int weight_count; /* distinct Boltzmann factors, each with its own diffusion tables */
  int *weight_of;   /* [propagators] */
  int table_count;
  double *rates;
  void *tables;
  int64_t table_version; /* This is the space's cell_version when the tables were filled. */
  km_scratch scratch;

  /* These are the schedule's lists on the device, with pointers in place of slot numbers. */
  km_exponential *exponentials;
  km_power *powers;
  km_step_range *ranges, *stress_ranges;
  km_step_range *to_w, *from_c; /* [monomers] and [2 x monomers] */
  km_slice_pair *pairs;
  km_density_contribution *contributions, *host_contributions;
  km_parts parts;
  void *graphs[KM_STRESS_PSCF + 1]; /* the recorded solve for each km_stress_form */
  km_molecule_series series;
} km_molecules;

static inline bool km_molecules_are_exact(const km_molecules *molecules) {
  return molecules->space->options.integrator->is_exact;
}

/* Gives the most doubles that a solve's totals take, with the exact integrator's probes. */
static inline int64_t km_totals_length(const km_mixture *mixture) {
  return (int64_t)mixture->block_count * (KM_TOTALS + KM_BLOCK_PROBE_RESULTS);
}

/* Chooses a schedule and counts its bytes, without allocating on the device. Sets *molecules even
 * on failure; close it either way. */
km_status km_molecules_plan(km_space *space, const km_mixture *mixture,
                            const km_molecules_options *options, km_molecules **molecules);
km_status km_molecules_allocate(km_molecules *molecules);
/* Frees *handle, which may be NULL, and sets it to NULL. */
void km_molecules_close(km_molecules **handle);

/* Estimates the time of a solve, as the work that one CPU core would do if it kept the device's
 * pace. */
double km_molecules_nanoseconds(const km_molecules *molecules);

/* These give the device address of a field that has one value for each orbit. */
static inline void *km_molecules_slice(const km_molecules *molecules, int64_t index) {
  return km_space_offset(molecules->space, molecules->slices, index * molecules->pitch);
}

static inline void *km_molecules_w(const km_molecules *molecules, int monomer) {
  return km_molecules_slice(molecules, monomer);
}

static inline void *km_molecules_c(const km_molecules *molecules, int monomer) {
  return km_molecules_slice(molecules, molecules->mixture->monomers + monomer);
}

static inline int64_t km_molecules_first_density(const km_molecules *molecules) {
  return 3L * molecules->mixture->monomers + molecules->weight_count;
}

static inline void *km_molecules_density(const km_molecules *molecules, int block) {
  return km_molecules_slice(molecules, km_molecules_first_density(molecules) + block);
}

static inline void *km_molecules_slot(const km_molecules *molecules, int slot) {
  return km_molecules_density(molecules, molecules->chains.unique_block_count + slot);
}

/* Brings the diffusion tables up to date with the cell. A solve does that itself. */
km_status km_molecules_fill_tables(km_molecules *molecules);

/* Computes km_molecules_c from km_molecules_w, and fills totals[unique blocks][KM_TOTALS] on the
 * device. The mean of each w is passed apart, in the host array `means`, because it only scales Q
 * and could make the propagators overflow. */
km_status km_molecules_solve(km_molecules *molecules, const double *means, km_stress_form form,
                             double *totals);

/* Calls km_molecules_solve on coefficients in the basis, which are doubles on the device. `w` is
 * [functions][monomers], and `means` take the place of its function 0. Each function of `c` has the
 * concentrations by monomer and then the normalised densities (density.h). */
km_status km_molecules_solve_in_basis(km_molecules *molecules, const double *w, const double *means,
                                      km_stress_form form, double *c, double *totals);

/* Copies a solve's totals to the host. */
km_status km_molecules_read_totals(const km_molecules *molecules, const double *device,
                                   double *totals);

typedef enum km_review {
  KM_REVIEW_STANDS,
  KM_REVIEW_REPEAT, /* The solve was not accurate enough, and the next one will be better. */
  KM_REVIEW_REPLAN  /* It must be repeated with a plan for series.field_range. */
} km_review;

/* Call this once after each solve, with its totals on the host. A solve with steps always stands.
 * An exact one stands if its error is within the tolerance, or within `leeway`. */
km_review km_molecules_review(km_molecules *molecules, const double *totals, double leeway);

/* Fails unless each Q is finite and positive. */
km_status km_molecules_check(const km_molecules *molecules, const double *totals);

/* The functions below read the results of a solve from its totals on the host. */
double km_molecules_log_q(const km_molecules *molecules, const double *means, const double *totals,
                          int species);
void km_molecules_stress(const km_molecules *molecules, const double *totals, km_stress_form form,
                         double *stress);
/* Gives the factor from a unique block's density to the concentration of all its copies. */
double km_molecules_scale(const km_molecules *molecules, const double *totals, int block);
/* Gives a species whose partition function overflowed or is not positive, or else -1. */
int km_molecules_broken_species(const km_molecules *molecules, const double *totals);
/* Gives how ln Q of each polymer changes when the contour step is halved. */
km_status km_molecules_halve_steps(km_molecules *molecules, const double *totals, double *changes);

#endif
