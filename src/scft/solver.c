/* Creates a periodic solver, changes its parameters, and solves its propagators once. */
#include "scft/solver.h"

#include <stdlib.h>

#include "scft/propagation/footprint.h"

enum {
  /* The propagators use checkpoints if they would otherwise leave memory for fewer vectors than
   * this, which is what an iteration with a history of 10 needs. */
  WANTED_VECTORS = 8 + 2 * 10
};

static const double least_tolerance = 1e-12;

static const km_scft_options default_options = {.size = sizeof default_options, .ds = 0.01};

void km_scft_options_fill(km_scft_options *options, size_t size) {
  km_options_fill(options, size, &default_options, sizeof default_options);
}

int64_t km_solver_spare_bytes(km_scft *scft, int64_t held) {
  const km_molecules *molecules = scft->molecules;
  if (scft->pool.context->memory == &km_host_memory) { /* Fields and tables then share memory. */
    held += scft->basis->pool.host_bytes + scft->space->pool.host_bytes +
            scft->confinement.pool.host_bytes;
  }
  held += scft->pool.device_bytes + scft->confinement.pool.device_bytes +
          km_space_bytes(scft->space) + (molecules == NULL ? 0 : molecules->pool.device_bytes);
  double *peak = &scft->statistics[KM_SCFT_PEAK_BYTES];
  *peak = fmax(*peak, (double)held);
  return scft->options.memory - held;
}

/* In an ordered melt, w spans about 1.25 times chi. */
double km_solver_field_range(const km_scft *scft) {
  return fmax(scft->field_range, 1.25 * km_mixture_segregation(scft->mixture));
}

km_status km_solver_plan_molecules(km_scft *scft, km_schedule_options pins) {
  km_molecules_close(&scft->molecules);
  km_solver_forget_solution(scft);
  const int64_t spare = km_solver_spare_bytes(scft, 0);
  const int64_t vector = km_solver_vector_bytes(scft);
  const km_molecules_options options = {.ds = scft->options.ds,
                                        .modes = scft->modes,
                                        .memory_budget = spare - WANTED_VECTORS * vector,
                                        .pins = pins,
                                        .tolerance = scft->options.contour_tolerance,
                                        .field_range = km_solver_field_range(scft),
                                        .bounds = scft->bounds};
  KM_SCOPED(km_molecules_close) km_molecules *planned = NULL;
  KM_TRY(km_molecules_plan(scft->space, scft->mixture, &options, &planned));
  const int64_t shortfall = planned->bytes + KM_LEAST_VECTORS * vector - spare;
  if (shortfall > 0) {
    return KM_FAIL(scft->pool.context, KM_ERROR_MEMORY,
                   "this problem needs %.4g MB even with checkpoints and a short history, and "
                   "%.4g MB may be used; allow more memory, or use a smaller mesh, a space group "
                   "or single precision",
                   1.001e-6 * (double)(scft->options.memory + shortfall),
                   1e-6 * (double)scft->options.memory);
  }
  KM_TRY(km_molecules_allocate(planned));
  scft->molecules = planned;
  planned = NULL;
  km_solver_spare_bytes(scft, 0);
  return KM_OK;
}

km_status km_solver_prepare(km_scft *scft) {
  KM_TRY(km_film_refresh(scft));
  return scft->molecules != NULL ? KM_OK : km_solver_plan_molecules(scft, (km_schedule_options){0});
}

static km_status choose_basis(km_scft *scft, const km_mesh *mesh, const km_cell *cell,
                              const km_basis *basis) {
  km_context *context = scft->pool.context;
  if (basis == NULL) {
    km_group *identity = NULL;
    KM_TRY(km_group_create(context, mesh->dimension, "I", &identity));
    const km_status status = km_basis_create(context, identity, mesh, cell, scft->own_bases);
    km_group_destroy(identity);
    scft->basis = scft->own_bases[0];
    scft->own_basis_count = 1;
    return status;
  }
  const km_mesh *own = &basis->mesh;
  for (int a = 0; a < 3; a++) {
    KM_REQUIRE(context,
               own->dimension == mesh->dimension && km_mesh_size(own, a) == km_mesh_size(mesh, a),
               "the basis is on another mesh than the solver; make both with the same one");
  }
  scft->basis = basis;
  scft->has_symmetry = true;
  return KM_OK;
}

static km_status allocate_fields(km_scft *scft) {
  km_pool *pool = &scft->pool;
  scft->length = scft->modes.count * scft->mixture->monomers;
  KM_DEVICE_ARRAY(pool, scft->w, scft->length);
  KM_HOST_ARRAY(pool, scft->bounds, scft->mixture->monomers);
  const int64_t totals = km_totals_length(scft->mixture);
  double *results = NULL;
  KM_DEVICE_ARRAY(pool, results, KM_REPORT_CAPACITY + totals + 2 * scft->length);
  KM_TRY(km_device_zero(pool->context, results,
                        (KM_REPORT_CAPACITY + totals) * (int64_t)sizeof(double)));
  scft->device_totals = results + KM_REPORT_CAPACITY;
  scft->c = scft->device_totals + totals;
  KM_HOST_ARRAY(pool, scft->totals, totals);
  return km_device_zero(pool->context, scft->w, km_solver_vector_bytes(scft));
}

static km_status choose_integrator(const km_scft *scft, const km_integrator **integrator) {
  km_context *context = scft->pool.context;
  const double tolerance = scft->options.contour_tolerance;
  KM_REQUIRE(context, tolerance == 0 || (tolerance >= least_tolerance && tolerance <= 1e-3),
             "the contour's tolerance is %g; give 1e-12 to 1e-3, or 0 for steps of ds", tolerance);
  KM_REQUIRE(context, tolerance == 0 || !scft->options.relaxes_as_pscf,
             "a cell relaxes as in PSCF only with PSCF's contour steps; give a tolerance of 0");
  *integrator = km_integrator_choose(scft->mixture->model, scft->options.precision, tolerance);
  return KM_OK;
}

km_status km_scft_create(km_context *context, const km_mixture *mixture, const km_mesh *mesh,
                         const km_cell *cell, const km_basis *basis, const km_scft_options *options,
                         km_scft **scft) {
  *scft = NULL;
  KM_SCOPED(km_solver_close) km_scft *own = NULL;
  KM_ALLOCATE(own, km_new_object(context, sizeof *own));
  *own = (km_scft){.pool = {.context = context}, .options = default_options};
  KM_TRY(km_options_read(context, options, &own->options, sizeof own->options));
  KM_REQUIRE(context, own->options.memory >= 0, "the memory cap is negative; give 0 for none");
  KM_REQUIRE(context, km_species_count(mixture) > 0, "the mixture has no species; add one");
  KM_TRY(km_mixture_copy(context, mixture, &own->mixture));
  KM_TRY(km_cell_check(context, cell));
  KM_TRY(km_mesh_check(context, mesh, cell->lattice));
  KM_TRY(km_mixture_check_contour(own->mixture, own->options.ds));
  const km_integrator *integrator = NULL;
  KM_TRY(choose_integrator(own, &integrator));
  const int64_t order = basis == NULL ? 1 : km_group_order(basis->group);
  const km_footprint footprint =
      km_scft_footprint(mixture, mesh, order, basis != NULL, &own->options);
  KM_TRY(km_footprint_check(context, footprint));
  int64_t available = 0;
  KM_TRY(km_available_for(context, context->memory, footprint.host + footprint.device, &available));
  available -= available / 20; /* A twentieth is left for the driver and the allocator. */
  own->options.memory =
      own->options.memory > 0 ? km_min(own->options.memory, available) : available;
  KM_TRY(choose_basis(own, mesh, cell, basis));
  const km_space_options space = {.group = own->basis->group,
                                  .mesh = *mesh,
                                  .cell = *cell,
                                  .integrator = integrator,
                                  .precision = own->options.precision,
                                  .diffusion = own->options.diffusion,
                                  .has_edge = own->options.relaxes_as_pscf,
                                  .has_spectra = true};
  KM_TRY(km_space_create(context, &space, &own->space));
  KM_TRY(km_modes_build(own->space, own->basis, &own->modes));
  KM_TRY(allocate_fields(own));
  KM_TRY(km_solver_prepare(own));
  *scft = own;
  own = NULL;
  return KM_OK;
}

void km_scft_destroy(km_scft *scft) {
  if (scft != NULL) {
    km_molecules_close(&scft->molecules);
    km_fft_destroy(&scft->confinement.film.fft);
    km_pool_release(&scft->confinement.pool);
    km_space_destroy(scft->space);
    for (int i = 0; i < scft->own_basis_count; i++) {
      km_basis_destroy(scft->own_bases[i]);
    }
    km_mixture_destroy(scft->mixture);
    km_pool_release(&scft->pool);
    free(scft);
  }
}

km_basis *km_solver_hand_over_basis(km_scft *scft) {
  km_basis *basis = scft->own_bases[0];
  scft->own_bases[0] = NULL;
  return basis;
}

km_status km_scft_hold_errors(km_scft *scft, double mesh_error, double contour_error) {
  KM_REQUIRE(scft->pool.context, mesh_error >= 0 && contour_error >= 0,
             "the bounds on the errors are %g and %g; give 0 or more", mesh_error, contour_error);
  scft->tolerated = (km_errors){mesh_error, contour_error};
  const double tolerance = fmax(contour_error / 10, least_tolerance);
  if (contour_error > 0 && km_solver_is_exact(scft) &&
      tolerance < scft->options.contour_tolerance) {
    scft->options.contour_tolerance = tolerance;
    km_molecules_close(&scft->molecules);
    km_solver_forget_solution(scft);
  }
  return KM_OK;
}

km_mesh km_scft_mesh(const km_scft *scft) {
  return scft->space->options.mesh;
}

const km_basis *km_scft_basis(const km_scft *scft) {
  return scft->has_symmetry ? scft->basis : NULL;
}

double km_scft_contour_step(const km_scft *scft) {
  return scft->options.ds;
}

km_cell km_scft_cell(const km_scft *scft) {
  return scft->space->options.cell;
}

km_status km_scft_set_cell(km_scft *scft, const km_cell *cell) {
  const int64_t version = scft->space->cell_version;
  KM_TRY(km_film_check_cell(scft->pool.context, &scft->confinement.film, cell));
  KM_TRY(km_space_set_cell(scft->space, cell));
  if (scft->space->cell_version != version) {
    km_solver_forget_solution(scft);
  }
  return KM_OK;
}

km_status km_scft_get(const km_scft *scft, km_parameter parameter, double *value) {
  return km_parameter_is_of_wall(parameter)
             ? km_film_get(scft, parameter, value)
             : km_parameter_get(scft->mixture, &scft->space->options.cell, parameter, value);
}

km_status km_scft_set(km_scft *scft, km_parameter parameter, double value) {
  double present = 0;
  KM_TRY(km_scft_get(scft, parameter, &present));
  if (value == present) {
    return KM_OK;
  }
  if (parameter.kind == KM_PARAMETER_CELL) {
    km_cell cell = km_scft_cell(scft);
    cell.parameters[parameter.index[0]] = value;
    return km_scft_set_cell(scft, &cell);
  }
  KM_TRY(km_parameter_is_of_wall(parameter) ? km_film_set(scft, parameter, value)
                                            : km_mixture_set(scft->mixture, parameter, value));
  scft->confinement.film.is_current = false;
  km_solver_forget_solution(scft);
  if (km_parameter_shapes_chains(parameter)) {
    km_molecules_close(&scft->molecules);
  }
  return KM_OK;
}

km_status km_solver_launch(km_scft *scft, km_stress_form form) {
  KM_TRY(km_solver_prepare(scft));
  km_solver_forget_solution(scft);
  scft->stress_form = form;
  scft->molecules->mask = scft->confinement.mask;
  scft->statistics[KM_SCFT_SOLVES]++;
  return km_molecules_solve_in_basis(scft->molecules, scft->w, scft->means, form, scft->c,
                                     scft->device_totals);
}

bool km_solver_must_repeat(km_scft *scft, double leeway) {
  const km_review review = km_molecules_review(scft->molecules, scft->totals, leeway);
  if (review == KM_REVIEW_REPLAN) {
    scft->field_range = scft->molecules->series.field_range;
    km_molecules_close(&scft->molecules);
  }
  return review != KM_REVIEW_STANDS;
}

km_status km_solver_solve(km_scft *scft, km_stress_form form) {
  if (km_solver_is_solved(scft, form)) {
    return KM_OK;
  }
  KM_TIME_SCOPE(scft->statistics[KM_SCFT_SOLVE_SECONDS]);
  do {
    KM_TRY(km_solver_launch(scft, form));
    KM_TRY(km_molecules_read_totals(scft->molecules, scft->device_totals, scft->totals));
  } while (km_solver_must_repeat(scft, 0));
  KM_TRY(km_molecules_check(scft->molecules, scft->totals));
  scft->is_solved = true;
  return KM_OK;
}

km_status km_scft_compute(km_scft *scft) {
  KM_TIME_SCOPE(scft->statistics[KM_SCFT_SECONDS]);
  km_solver_forget_solution(scft);
  return km_solver_solve(scft, KM_STRESS_EXACT);
}

double km_scft_statistic_value(const km_scft *scft, km_scft_statistic statistic) {
  return (unsigned)statistic <= KM_SCFT_PEAK_BYTES ? scft->statistics[statistic] : NAN;
}
