/* Self-consistent field theory of a mixture in a periodic cell (docs/conventions.md).
 * Arrays here are host memory in double precision; fields are stored one monomer after another. */
#ifndef KMATTER_SCFT_H
#define KMATTER_SCFT_H

#include "kmatter/crystal.h"
#include "kmatter/mixture.h"
#include "kmatter/propagator.h"

typedef struct km_scft km_scft;

typedef struct km_scft_options {
  size_t size;
  double ds;              /* the contour step aimed at; default 0.01; beads have none */
  km_precision precision; /* of the propagators; default KM_DOUBLE */
  km_diffusion diffusion; /* default KM_DIFFUSION_AUTO */
  int64_t memory;         /* most bytes to hold on the device; 0 (default) for what is free */
  /* PSCF 1.3 gives one plane of the shortest waves half its weight in the stress. True makes cells
   * relax as they do there, which matters only on a mesh too coarse for the field. Reported stress
   * is exact either way. Default false. */
  bool relaxes_as_pscf;
  /* If this is not 0 (the default), continuous chains in double precision take no steps of ds. They
   * are solved by a series, whose error in the free energy is at most this, in kT for each chain.
   * Rounding can add to it in a very strong field, and km_scft_get_errors then says so. The series
   * is several times faster. Give 1e-12 to 1e-3. ds then only spaces the slices of
   * km_scft_get_propagator. */
  double contour_tolerance;
} km_scft_options;

KM_API void km_scft_options_fill(km_scft_options *options, size_t size);
#define km_scft_options_init(options) km_scft_options_fill(options, sizeof *(options))

/* Plans a solver with w = 0. It keeps its own copy of the mixture. With a basis, which must be on
 * this mesh and outlive the solver, all fields have that symmetry; with NULL they have none. */
KM_API km_status km_scft_create(km_context *context, const km_mixture *mixture, const km_mesh *mesh,
                                const km_cell *cell, const km_basis *basis,
                                const km_scft_options *options, km_scft **scft);
KM_API void km_scft_destroy(km_scft *scft);

/* A rough guess, made without planning, of the seconds that one solve of the propagators takes on
 * one CPU core. `order` is the number of operations in the space group. */
KM_API double km_scft_estimate_seconds(const km_mixture *mixture, const km_mesh *mesh,
                                       int64_t order, double ds);

/* The present mesh, basis (NULL if none was given) and ds; see km_scft_hold_errors. A basis that
 * the solver has made lasts as long as the solver does. */
KM_API km_mesh km_scft_mesh(const km_scft *scft);
KM_API const km_basis *km_scft_basis(const km_scft *scft);
KM_API double km_scft_contour_step(const km_scft *scft);

KM_API km_cell km_scft_cell(const km_scft *scft);
KM_API km_status km_scft_set_cell(km_scft *scft, const km_cell *cell);
KM_API km_status km_scft_get(const km_scft *scft, km_parameter parameter, double *value);
KM_API km_status km_scft_set(km_scft *scft, km_parameter parameter, double value);

typedef enum km_field_form {
  KM_FORM_GRID = 0, /* [monomers][mesh points] */
  KM_FORM_BASIS = 1 /* [monomers][basis functions]; needs a solver with a basis */
} km_field_form;

/* A solver with a basis projects a grid on it. */
KM_API km_status km_scft_set_w(km_scft *scft, km_field_form form, const double *w);
KM_API km_status km_scft_get_w(km_scft *scft, km_field_form form, double *w);

/* Confinement (docs/films.md). The mask is one field: the total density to reach, in place of 1.
 * External fields, one for each monomer, add to the energy. Both stretch with the cell, and a
 * solver with a basis projects them on it. NULL removes them, after which they read as 1 and 0. */
KM_API km_status km_scft_set_mask(km_scft *scft, km_field_form form, const double *mask);
KM_API km_status km_scft_get_mask(km_scft *scft, km_field_form form, double *mask);
KM_API km_status km_scft_set_external(km_scft *scft, km_field_form form, const double *h);
KM_API km_status km_scft_get_external(km_scft *scft, km_field_form form, double *h);

/* Two flat walls. In the periodic cell they lie back to back at the origin, and they keep their
 * profile when the cell changes. */
typedef struct km_film_options {
  size_t size;
  int normal;                 /* the edge of the cell that is normal to the walls; default 0 */
  double interface_thickness; /* default 0.2 */
  double excluded_thickness;  /* of both walls together; default 0.4 */
  /* Each monomer's chi with the wall above the origin, and with the one below. NULL for zeros. */
  const double *chi_bottom;
  const double *chi_top;
  /* False (default) holds the film's thickness, whatever km_iterate_options says. True relaxes it
   * to minimise the excess free energy per area, relative to a bulk phase with
   * `bulk_free_energy`. */
  bool relaxes;
  double bulk_free_energy;
} km_film_options;

KM_API void km_film_options_fill(km_film_options *options, size_t size);
#define km_film_options_init(options) km_film_options_fill(options, sizeof *(options))

/* The walls replace any mask and external fields. NULL removes all three. */
KM_API km_status km_scft_set_film(km_scft *scft, const km_film_options *film);

/* Solves the propagators once in the present field. The functions from here to
 * km_scft_get_propagator do so themselves if anything has changed since the last solve. */
KM_API km_status km_scft_compute(km_scft *scft);

KM_API km_status km_scft_get_c(km_scft *scft, km_field_form form, double *c);

/* The density on the mesh of each block of each polymer, then of each solvent. */
KM_API km_status km_scft_get_block_c(km_scft *scft, double *c);

/* In kT per monomer volume. */
typedef enum km_scft_quantity {
  KM_SCFT_HELMHOLTZ = 0,
  KM_SCFT_PRESSURE,
  KM_SCFT_IDEAL,
  KM_SCFT_INTERACTION,
  KM_SCFT_EXTERNAL
} km_scft_quantity;

KM_API km_status km_scft_get_quantity(km_scft *scft, km_scft_quantity quantity, double *value);

/* One value for each polymer, then for each solvent. A species with phi = 0 has mu = -infinity. */
KM_API km_status km_scft_get_species(km_scft *scft, double *phi, double *mu);

/* The derivative of the free energy by each cell parameter. */
KM_API km_status km_scft_get_stress(km_scft *scft, double *stress);

/* The quantities that the iteration of a film brings to zero. They are the stresses, except for the
 * thickness L, whose entry is the derivative of (L - excluded thickness) (f - bulk free energy) as
 * the walls move. */
KM_API km_status km_scft_get_film_stress(km_scft *scft, double *stress);

/* Estimates of how far the mesh and the contour step move a solution's free energy, in kT for each
 * chain of the longest polymer. They take about as long as one solve, which no statistic counts. */
KM_API km_status km_scft_get_errors(km_scft *scft, double *mesh_error, double *contour_error);

typedef enum km_order {
  KM_ORDER_PATTERNED = 0, /* not uniform; always so under a mask or in external fields */
  KM_ORDER_UNIFORM,       /* the uniform melt, for which the cell is arbitrary */
  KM_ORDER_PAST_SPINODAL  /* uniform, but unstable to a wave that does not fit the cell */
} km_order;

KM_API km_status km_scft_get_order(km_scft *scft, km_order *order);

/* The number of slices in either propagator of a block: its contour steps plus one, or its beads
 * plus two. */
KM_API km_status km_scft_get_slice_count(const km_scft *scft, int polymer, int block,
                                         int64_t *count);

/* Slices first .. first + count - 1 of a propagator, as [count][mesh points]. */
KM_API km_status km_scft_get_propagator(km_scft *scft, int polymer, int block, int direction,
                                        int64_t first, int64_t count, double *slices);

typedef enum km_error_norm {
  KM_NORM_RELATIVE = 0, /* |residual| / |state| */
  KM_NORM_EUCLIDEAN,
  KM_NORM_RMS,
  KM_NORM_MAX
} km_error_norm;

typedef struct km_iterate_options {
  size_t size;
  double epsilon;     /* stop when the error is below this; default 1e-8 */
  int max_iterations; /* of each attempt (see `accelerate`); default 200 */
  int max_history;    /* default 50; at most 250 are used */
  km_error_norm norm; /* default KM_NORM_RELATIVE */
  /* Whether the norm runs over basis functions (default) or over mesh points. */
  km_field_form norm_form;
  bool flexible[KM_MAX_CELL_PARAMETERS]; /* which cell parameters relax; default all */
  double scale_stress;                   /* the weight of stress in the norm; default 10 */
  /* True (default) first tries a preconditioned iteration, and plain Anderson mixing only if that
   * fails. False uses plain mixing alone. */
  bool accelerate;
  /* Plain mixing adds lambda (1 - ramp^n) times the predicted residual, with n vectors in its
   * history. Defaults 1 and 0.9; ramp = 0 turns the ramp off. */
  double lambda;
  double ramp;
  /* Called with the error of the start, as 0, and of each step at full resolution. May be NULL. */
  void (*on_iteration)(void *user, int iteration, double error);
  void *user;
} km_iterate_options;

KM_API void km_iterate_options_fill(km_iterate_options *options, size_t size);
#define km_iterate_options_init(options) km_iterate_options_fill(options, sizeof *(options))

/* From now on, iterations and sweeps refine the mesh and ds until each estimate of
 * km_scft_get_errors is within its bound here. A bound of 0, the default, keeps the mesh or ds that
 * was given. The mesh is also kept under a mask or external fields that the caller has set. */
KM_API km_status km_scft_hold_errors(km_scft *scft, double mesh_error, double contour_error);

/* Converges the field and the cell. If an ordered field becomes uniform, the cell goes back to its
 * starting value. If that melt is unstable to a wave that fits the cell, the iteration goes on to
 * an ordered solution. After KM_ERROR_CONVERGENCE or KM_CANCELLED the solver holds the best state
 * that it met. */
KM_API km_status km_scft_iterate(km_scft *scft, const km_iterate_options *options);

typedef struct km_sweep_options {
  size_t size;
  int steps;           /* default 1 */
  int history;         /* states that the next start is extrapolated from; default 3 */
  bool reuse_response; /* keep the mixer's history from state to state; default true */
  int count;           /* how many parameters move */
  const km_parameter *parameters;
  const double *changes; /* the total change of each */
  /* Called before each attempt, with s from 0 to 1. May be NULL. */
  void (*on_attempt)(void *user, double s);
  /* Called after each attempt, with the solver in that state; `index` counts the converged states
   * before it. Anything but KM_OK ends the sweep with that status. May be NULL. */
  km_status (*on_result)(void *user, int index, double s, bool converged);
  void *user;
} km_sweep_options;

KM_API void km_sweep_options_fill(km_sweep_options *options, size_t size);
#define km_sweep_options_init(options) km_sweep_options_fill(options, sizeof *(options))

/* Follows a straight line through the parameters. A failure halves the step for the rest of the
 * sweep; a step under a tenth of the first gives KM_ERROR_CONVERGENCE and leaves the last converged
 * state. */
KM_API km_status km_scft_sweep(km_scft *scft, const km_sweep_options *options,
                               const km_iterate_options *iterate);

typedef enum km_scft_statistic {
  /* Of the last iteration: */
  KM_SCFT_ITERATIONS = 0,
  KM_SCFT_ERROR,
  /* Totals since the solver was made: */
  KM_SCFT_SOLVES,         /* propagator solves at full resolution */
  KM_SCFT_COARSE_SOLVES,  /* those on a coarser mesh or contour */
  KM_SCFT_SECONDS,        /* inside compute, iterate and sweep, less the sweep's callbacks */
  KM_SCFT_SOLVE_SECONDS,  /* the part of that in solves at full resolution, with their residuals */
  KM_SCFT_COARSE_SECONDS, /* the part in coarse problems and the preconditioner */
  KM_SCFT_PEAK_BYTES      /* most bytes held on the device */
} km_scft_statistic;

KM_API double km_scft_statistic_value(const km_scft *scft, km_scft_statistic statistic);

#endif
