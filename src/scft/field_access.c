/* Copies fields between a solver and the caller's arrays: w, c, and the propagators. */
#include <string.h>

#include "scft/solver.h"

static km_status check_form(const km_scft *scft, km_field_form form) {
  KM_REQUIRE(scft->pool.context,
             form == KM_FORM_GRID || (form == KM_FORM_BASIS && scft->has_symmetry),
             "this solver's fields have no such form; use KM_FORM_GRID, or make the solver with a "
             "basis");
  return KM_OK;
}

km_status km_solver_gather(const km_scft *scft, const char *name, km_field_form form, int count,
                           const double *fields, int64_t width, double *vector) {
  KM_SCOPED_POOL(pool, scft->pool.context);
  KM_TRY(check_form(scft, form));
  const int64_t functions = scft->modes.count;
  const int64_t length = form == KM_FORM_GRID ? scft->space->orbits.points : functions;
  for (int64_t i = 0; i < count * length; i++) {
    KM_REQUIRE(pool.context, isfinite(fields[i]), "%s %d holds %g; give finite numbers", name,
               (int)(i / length), fields[i]);
  }
  double *projected = NULL;
  KM_HOST_ARRAY(&pool, projected, form == KM_FORM_GRID ? functions : 0);
  for (int64_t m = 0; m < count; m++) {
    const double *coefficients = fields + m * length;
    if (form == KM_FORM_GRID) {
      KM_TRY(km_basis_from_grid(scft->basis, coefficients, projected));
      coefficients = projected;
    }
    for (int64_t f = 0; f < functions; f++) {
      vector[f * width + m] = coefficients[f];
    }
  }
  return KM_OK;
}

km_status km_solver_scatter(const km_scft *scft, km_field_form form, int count,
                            const double *vector, int64_t width, double *fields) {
  KM_SCOPED_POOL(pool, scft->pool.context);
  KM_TRY(check_form(scft, form));
  const int64_t functions = scft->modes.count;
  double *separate = NULL;
  KM_HOST_ARRAY(&pool, separate, form == KM_FORM_GRID ? functions : 0);
  for (int64_t m = 0; m < count; m++) {
    double *coefficients = form == KM_FORM_GRID ? separate : fields + m * functions;
    for (int64_t f = 0; f < functions; f++) {
      coefficients[f] = vector[f * width + m];
    }
    if (form == KM_FORM_GRID) {
      KM_TRY(km_basis_to_grid(scft->basis, coefficients, fields + m * scft->space->orbits.points));
    }
  }
  return KM_OK;
}

km_status km_solver_download_w(const km_scft *scft, km_pool *pool, double **w) {
  KM_HOST_ARRAY(pool, *w, scft->length);
  KM_TRY(km_download(pool->context, *w, scft->w, km_solver_vector_bytes(scft)));
  memcpy(*w, scft->means, (size_t)scft->mixture->monomers * sizeof **w);
  return KM_OK;
}

km_status km_solver_download_c(const km_scft *scft, km_pool *pool, double **c) {
  KM_HOST_ARRAY(pool, *c, 2 * scft->length);
  return km_download(pool->context, *c, scft->c, 2 * km_solver_vector_bytes(scft));
}

km_status km_solver_upload_w(km_scft *scft, const double *w) {
  km_solver_forget_solution(scft);
  memcpy(scft->means, w, (size_t)scft->mixture->monomers * sizeof *w);
  memset(scft->bounds, 0, (size_t)scft->mixture->monomers * sizeof *scft->bounds);
  return km_upload(scft->pool.context, scft->w, w, km_solver_vector_bytes(scft));
}

km_status km_solver_resolve_roughness(km_scft *scft, const double *vector, int64_t width) {
  if (!km_solver_is_exact(scft)) {
    return KM_OK;
  }
  KM_SCOPED_POOL(pool, scft->pool.context);
  const double planned = km_solver_field_range(scft);
  const int64_t count = scft->modes.count - 1;
  km_wave_of_field *waves = NULL;
  KM_HOST_ARRAY(&pool, waves, count);
  double range = planned;
  for (int m = 0; m < scft->mixture->monomers; m++) {
    const double diffusivity = pow(scft->mixture->kuhn[m], 2) / 6;
    for (int64_t i = 0; i < count; i++) {
      waves[i] = (km_wave_of_field){vector[(i + 1) * width + m],
                                    diffusivity * km_solver_square(scft, i + 1)};
    }
    range = km_series_range_for_waves(waves, count, range, scft->options.contour_tolerance);
  }
  if (range > planned) {
    scft->field_range = range;
    km_molecules_close(&scft->molecules);
  }
  return KM_OK;
}

km_status km_scft_set_w(km_scft *scft, km_field_form form, const double *w) {
  KM_SCOPED_POOL(pool, scft->pool.context);
  const int monomers = scft->mixture->monomers;
  double *vector = NULL;
  KM_HOST_ARRAY(&pool, vector, scft->length);
  KM_TRY(km_solver_gather(scft, "w of monomer", form, monomers, w, monomers, vector));
  KM_TRY(km_solver_resolve_roughness(scft, vector, monomers));
  return km_solver_upload_w(scft, vector);
}

km_status km_scft_get_w(km_scft *scft, km_field_form form, double *w) {
  KM_SCOPED_POOL(pool, scft->pool.context);
  double *vector = NULL;
  KM_TRY(km_solver_download_w(scft, &pool, &vector));
  return km_solver_scatter(scft, form, scft->mixture->monomers, vector, scft->mixture->monomers, w);
}

km_status km_scft_get_c(km_scft *scft, km_field_form form, double *c) {
  KM_SCOPED_POOL(pool, scft->pool.context);
  double *vector = NULL;
  KM_TRY(km_solver_solve(scft, KM_STRESS_NONE));
  KM_TRY(km_solver_download_c(scft, &pool, &vector));
  return km_solver_scatter(scft, form, scft->mixture->monomers, vector,
                           2L * scft->mixture->monomers, c);
}

km_status km_scft_get_block_c(km_scft *scft, double *c) {
  KM_TRY(km_solver_solve(scft, KM_STRESS_NONE));
  const km_molecules *molecules = scft->molecules;
  const int64_t points = scft->space->orbits.points;
  for (int b = 0; b < scft->mixture->block_count; b++) {
    const int block = molecules->chains.unique_block_of[b];
    const double scale = km_molecules_scale(molecules, scft->totals, block) /
                         molecules->chains.unique_blocks[block].copies;
    double *grid = c + b * points;
    KM_TRY(km_space_download(scft->space, km_molecules_density(molecules, block), grid));
    for (int64_t i = 0; i < points; i++) {
      grid[i] *= scale;
    }
  }
  return KM_OK;
}

km_status km_scft_get_slice_count(const km_scft *scft, int polymer, int block, int64_t *count) {
  double length = 0;
  const km_parameter parameter = {KM_PARAMETER_BLOCK_LENGTH, {polymer, block}};
  KM_TRY(km_mixture_get(scft->mixture, parameter, &length));
  *count =
      (int64_t)km_integrator_for(scft->mixture->model)->step_count(length, scft->options.ds) + 1;
  return KM_OK;
}

/* Sums length x mean of w over all blocks that flow into a propagator's head. */
static double energy_behind(const km_scft *scft, const km_chains *chains, int index) {
  const km_unique_propagator *propagator = &chains->propagators[index];
  double energy = 0;
  for (int i = 0; i < propagator->source_count; i++) {
    const km_source source = propagator->sources[i];
    const km_unique_propagator *behind = &chains->propagators[source.propagator];
    energy += source.power * (behind->contour.length * scft->means[behind->monomer] +
                              energy_behind(scft, chains, source.propagator));
  }
  return energy;
}

/* An ordinary solve keeps no whole propagator, so this replans to keep the wanted slices. It then
 * applies the Boltzmann factors that a solve omits: that of the mean of w, and a bead's own. */
static km_status get_slices(km_scft *scft, int index, int64_t first, int64_t count,
                            double *slices) {
  const km_schedule_options pins = {
      .pinned_propagator = index, .pinned_first = (int)first, .pinned_count = (int)count};
  KM_TRY(km_solver_plan_molecules(scft, pins));
  KM_TRY(km_solver_solve(scft, KM_STRESS_NONE));
  const km_molecules *molecules = scft->molecules;
  const km_chains *chains = &molecules->chains;
  const km_unique_propagator *propagator = &chains->propagators[index];
  const int64_t points = scft->space->orbits.points;
  double *w = NULL;
  KM_SCOPED_POOL(pool, scft->pool.context);
  KM_HOST_ARRAY(&pool, w, points);
  KM_TRY(km_space_download(scft->space, km_molecules_w(molecules, propagator->monomer), w));
  const double behind = energy_behind(scft, chains, index);
  for (int i = 0; i < count; i++) {
    const int j = (int)first + i;
    const double contour =
        fmin(j * km_contour_step(&propagator->contour), propagator->contour.length);
    const double scale = exp(-behind - contour * scft->means[propagator->monomer]);
    double *grid = slices + i * points;
    KM_TRY(km_space_download(scft->space,
                             km_molecules_slot(molecules, molecules->schedule.pinned[i]), grid));
    for (int64_t at = 0; at < points; at++) {
      grid[at] *= km_slice_is_bead(&propagator->contour, j) ? scale * exp(-w[at]) : scale;
    }
  }
  return KM_OK;
}

km_status km_scft_get_propagator(km_scft *scft, int polymer, int block, int direction,
                                 int64_t first, int64_t count, double *slices) {
  km_context *context = scft->pool.context;
  int64_t total = 0;
  KM_TRY(km_scft_get_slice_count(scft, polymer, block, &total));
  KM_TRY(km_check_slices(context, block, direction, first, count, total));
  KM_TRY(km_solver_prepare(scft));
  const int index = scft->mixture->species[polymer].first_block + block;
  const km_chains *chains = &scft->molecules->chains;
  const int propagator = chains->propagator_of[index][direction];
  /* A bead chain has no half bond at a free end, so there the tail is the last bead. */
  const bool ends_on_bead =
      scft->mixture->model == KM_CHAIN_BEAD && count > 0 && first + count == total &&
      chains->propagators[chains->propagator_of[index][1 - direction]].source_count == 0;
  const km_status status = get_slices(scft, propagator, first, count, slices);
  if (km_solver_is_exact(scft)) { /* Equal steps are no rule for its densities. */
    km_molecules_close(&scft->molecules);
    km_solver_forget_solution(scft);
  }
  KM_TRY(status);
  return ends_on_bead ? get_slices(scft, propagator, total - 2, 1,
                                   slices + (count - 1) * scft->space->orbits.points)
                      : KM_OK;
}
