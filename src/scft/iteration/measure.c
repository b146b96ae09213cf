#include "scft/iteration/measure.h"

#include <string.h>

#include "scft/modal.h"

static bool is_coarse(const km_descent *descent) {
  return descent->uncorrected != NULL;
}

km_status km_descent_solve(km_descent *descent) {
  km_scft *scft = descent->scft;
  const km_evaluation evaluation = {.w = scft->w,
                                    .means = scft->means,
                                    .states = 1,
                                    .with_stress = descent->preconditioner->head.cell_count > 0,
                                    .functions = descent->level->modes->count,
                                    .c = is_coarse(descent) ? descent->uncorrected : scft->c,
                                    .totals = scft->device_totals};
  km_solver_forget_solution(scft);
  scft->statistics.values[is_coarse(descent) ? KM_SCFT_COARSE_SOLVES : KM_SCFT_SOLVES]++;
  KM_TRY(km_level_evaluate(descent->level, &evaluation));
  if (!is_coarse(descent)) {
    return KM_OK;
  }
  const int64_t length = evaluation.functions * scft->mixture->monomers;
  return KM_KERNELS(scft->pool.context, mixer)
      ->combine(scft->pool.context, (km_rows){descent->uncorrected, 2, length, length},
                (const double[]){1, 1}, scft->c);
}

/* Adds the part of function 0, which is ignored where a gauge fixes the means. */
static void add_means(const km_descent *descent, const double *c, double *residuals,
                      double *norms) {
  const km_scft *scft = descent->scft;
  const int monomers = scft->mixture->monomers;
  for (int i = 0; i < monomers; i++) {
    residuals[i] = km_mixture_is_canonical(scft->mixture)
                       ? 0
                       : km_map_mode(descent->equations.matrices, monomers, i, c, scft->means) -
                             descent->equations.constant;
    norms[KM_NORM_RESIDUAL_SQUARED] += residuals[i] * residuals[i];
    norms[KM_NORM_STATE_SQUARED] += scft->means[i] * scft->means[i];
    norms[KM_NORM_LARGEST] = fmax(norms[KM_NORM_LARGEST], fabs(residuals[i]));
  }
}

/* Only this one norm needs the residual on the mesh, so it alone brings the fields to the host. */
static km_status largest_on_grid(const km_descent *descent, km_pool *pool, const double *means,
                                 double *largest) {
  const km_scft *scft = descent->scft;
  const int monomers = scft->mixture->monomers;
  const int64_t points = scft->space->orbits.points;
  double *c = NULL;
  double *w = NULL;
  double *residual = NULL;
  double *grid = NULL;
  KM_HOST_ARRAY(pool, c, scft->length);
  KM_HOST_ARRAY(pool, w, scft->length);
  KM_HOST_ARRAY(pool, residual, scft->modes.count);
  KM_HOST_ARRAY(pool, grid, points);
  KM_TRY(km_download(pool->context, c, scft->c, scft->length * (int64_t)sizeof(double)));
  KM_TRY(km_download(pool->context, w, scft->w, scft->length * (int64_t)sizeof(double)));
  *largest = 0;
  for (int i = 0; i < monomers; i++) {
    residual[0] = means[i];
    for (int64_t f = 1; f < scft->modes.count; f++) {
      residual[f] =
          km_map_mode(descent->equations.matrices, monomers, i, c + f * monomers, w + f * monomers);
    }
    KM_TRY(km_basis_to_grid(scft->basis, residual, grid));
    for (int64_t at = 0; at < points; at++) {
      *largest = fmax(*largest, fabs(grid[at]));
    }
  }
  return KM_OK;
}

/* PSCF's norms. A sum over mesh points is that over the orthonormal basis times their number. */
static double error_of(const km_descent *descent, const double *norms) {
  const km_scft *scft = descent->scft;
  const km_iterate_options *options = descent->options;
  const km_head *head = &descent->preconditioner->head;
  const bool on_grid = options->norm_form == KM_FORM_GRID;
  const double points = (double)scft->space->orbits.points;
  double residual = norms[KM_NORM_RESIDUAL_SQUARED] * (on_grid ? points : 1);
  double state = norms[KM_NORM_STATE_SQUARED] * (on_grid ? points : 1);
  double largest = norms[KM_NORM_LARGEST];
  for (int i = 0; i < head->cell_count; i++) {
    const double stress = options->scale_stress * descent->stress[head->parameters[i]];
    const double size = options->scale_stress * km_scft_cell(scft).parameters[head->parameters[i]];
    residual += stress * stress;
    state += size * size;
    largest = fmax(largest, fabs(stress));
  }
  const double length =
      (on_grid ? points : (double)scft->modes.count) * head->monomers + head->cell_count;
  if (!isfinite(residual + state)) {
    return INFINITY;
  }
  switch (options->norm) {
  case KM_NORM_EUCLIDEAN:
    return sqrt(residual);
  case KM_NORM_RMS:
    return sqrt(residual / length);
  case KM_NORM_MAX:
    return largest;
  default:
    return sqrt(state > 0 ? residual / state : residual);
  }
}

/* The host's part of the work, given the body's norms. */
static km_status finish(km_descent *descent, const double *c, double *norms) {
  km_scft *scft = descent->scft;
  const km_preconditioner *preconditioner = descent->preconditioner;
  const km_head *head = &preconditioner->head;
  const km_residual_work work = {.first = 1,
                                 .monomers = head->monomers,
                                 .modes = descent->head_modes,
                                 .c = c,
                                 .w = descent->head + head->cell_count,
                                 .equations = descent->equations.matrices,
                                 .preconditioner = preconditioner->host_map,
                                 .step = descent->head_step + head->cell_count + head->monomers};
  for (int64_t function = 1; function < head->functions; function++) {
    km_residual_of_function(&work, function, norms);
  }
  descent->amplitude = sqrt(norms[KM_NORM_STATE_SQUARED]);
  double mean_residuals[KM_MAX_MONOMERS];
  add_means(descent, c, mean_residuals, norms);
  km_molecules_stress(descent->level->molecules, scft->totals, descent->stress);
  for (int p = 0; p < KM_MAX_CELL_PARAMETERS; p++) {
    descent->stress[p] += descent->stress_correction[p];
  }
  km_preconditioner_head_step(preconditioner, scft->mixture, &descent->equations, c, work.w,
                              descent->stress, descent->head_step);
  if (descent->options->norm == KM_NORM_MAX && descent->options->norm_form == KM_FORM_GRID &&
      !is_coarse(descent)) {
    km_pool pool = {.context = scft->pool.context};
    const km_status status =
        largest_on_grid(descent, &pool, mean_residuals, &norms[KM_NORM_LARGEST]);
    km_pool_release(&pool);
    KM_TRY(status);
  }
  const bool is_sound = km_molecules_broken_species(descent->level->molecules, scft->totals) < 0;
  descent->error = is_sound ? error_of(descent, norms) : INFINITY;
  scft->is_solved = !is_coarse(descent) && isfinite(descent->error);
  scft->has_stress = scft->is_solved && head->cell_count > 0;
  return KM_OK;
}

km_status km_descent_measure(km_descent *descent) {
  km_scft *scft = descent->scft;
  km_context *context = scft->pool.context;
  const km_head *head = &descent->preconditioner->head;
  const int64_t functions = descent->level->modes->count;
  const int64_t in_head = head->functions * head->monomers;
  const int64_t per_part = context->cuda != NULL ? 256 : 2048;
  const int64_t parts = km_min(KM_MAX_NORM_PARTS, 1 + (functions - head->functions) / per_part);
  /* On the device: the mixer's sums, the norms, the totals, c. */
  double *norms = scft->device_totals - parts * KM_NORM_SUMS;
  double *report = norms - km_anderson_report_size(&descent->anderson);
  const km_residual_work work = {.first = head->functions,
                                 .end = functions,
                                 .monomers = head->monomers,
                                 .parts = (int)parts,
                                 .modes = scft->modes.modes,
                                 .c = scft->c,
                                 .w = scft->w,
                                 .equations = descent->device_equations,
                                 .preconditioner = descent->preconditioner->map,
                                 .step = km_anderson_step(&descent->anderson),
                                 .norms = norms};
  KM_TRY(KM_KERNELS(context, scft)->residual(context, &work));
  KM_TRY(km_anderson_try(&descent->anderson, scft->w + in_head, report));
  KM_TRY(km_download(context, descent->report, report,
                     (scft->c + in_head - report) * (int64_t)sizeof(double)));

  memcpy(scft->totals, descent->report + (scft->device_totals - report),
         (size_t)(scft->c - scft->device_totals) * sizeof(double));
  double sums[KM_NORM_SUMS] = {0};
  for (int64_t part = 0; part < parts; part++) {
    const double *own = descent->report + (norms - report) + part * KM_NORM_SUMS;
    sums[KM_NORM_RESIDUAL_SQUARED] += own[KM_NORM_RESIDUAL_SQUARED];
    sums[KM_NORM_STATE_SQUARED] += own[KM_NORM_STATE_SQUARED];
    sums[KM_NORM_LARGEST] = fmax(sums[KM_NORM_LARGEST], own[KM_NORM_LARGEST]);
  }
  return finish(descent, descent->report + (scft->c - report), sums);
}
