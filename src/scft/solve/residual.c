/* Evaluates r(x), as residual.h defines it, from the field equations of equations.h. */
#include "scft/solve/residual.h"

#include <string.h>

#include "scft/model/interaction.h"
#include "scft/model/melt.h"
#include "scft/thermodynamics.h"

/* Far from a solution, a solve may err by this share of the residual, up to `most_leeway`. */
static const double leeway_share = 1e-3;
static const double most_leeway = 1e-3;

static int64_t bytes_of(int64_t count) {
  return count * (int64_t)sizeof(double);
}

static int64_t matrices_length(const km_scft *scft) {
  return (int64_t)KM_EQUATION_MATRICES * scft->mixture->monomers * scft->mixture->monomers;
}

/* Gives the number of w's coefficients that the host holds. */
static int64_t host_fields(const km_residual *residual) {
  return residual->host_length - residual->cell_count;
}

km_status km_residual_open(km_pool *pool, km_scft *scft, const bool *flexible, int64_t attachable,
                           km_residual *residual) {
  *residual = (km_residual){.scft = scft, .preconditioner = km_plain_preconditioner(1)};
  for (int p = 0; p < km_lattice_parameter_count(km_scft_cell(scft).lattice); p++) {
    if (flexible[p]) {
      residual->parameters[residual->cell_count++] = p;
      residual->form = km_solver_relaxing_form(scft);
    }
  }
  /* The device holds one set of equations, so the host takes all waves if they depend on k. */
  const bool is_local = km_interaction_of(scft->mixture)->is_local;
  residual->host_functions = is_local ? km_count_long_waves(scft) : scft->modes.count;
  const int64_t on_host = residual->host_functions * scft->mixture->monomers;
  residual->host_length = residual->cell_count + on_host;
  residual->device_length = scft->length - on_host;
  residual->x.device = scft->w + on_host;
  KM_HOST_ARRAY(pool, residual->x.host, residual->host_length);
  KM_HOST_ARRAY(pool, residual->r.host, residual->host_length);
  KM_HOST_ARRAY(pool, residual->equations.matrices, matrices_length(scft));
  KM_DEVICE_ARRAY(pool, residual->device_equations.matrices, matrices_length(scft));
  KM_HOST_ARRAY(pool, residual->report,
                attachable + (int64_t)KM_LOOP_MAX_PARTS * KM_RESIDUAL_SUMS +
                    (scft->c - scft->device_totals) + 2 * on_host);
  KM_HOST_ARRAY(pool, residual->host_modes, residual->host_functions);
  for (int64_t f = 0; f < residual->host_functions; f++) {
    const km_star star = km_function_star(scft->basis, f);
    memcpy(residual->host_modes[f].label, star.label, sizeof star.label);
  }
  return km_solver_solve(scft, residual->form);
}

void km_fix_gauge(km_scft *scft) {
  if (km_mixture_is_canonical(scft->mixture)) {
    const double *h = km_imposed_row(&scft->confinement.imposed, 0);
    double c[KM_MAX_MONOMERS];
    km_melt_fractions(scft->mixture, c);
    km_interaction_potential(scft->mixture, 0, c, scft->means);
    for (int i = 0; i < scft->mixture->monomers; i++) {
      scft->means[i] = km_solver_filled_fraction(scft) * scft->means[i] + (h == NULL ? 0 : h[i]);
    }
    scft->has_overlaps = false; /* The means change the free energy, but no density. */
  }
}

/* Moves the solver to x, or gives KM_ERROR_INPUT if x holds no valid cell. */
static km_status write_state(const km_residual *residual) {
  km_scft *scft = residual->scft;
  const double *w = residual->x.host + residual->cell_count;
  km_cell cell = km_scft_cell(scft);
  for (int i = 0; i < residual->cell_count; i++) {
    const int p = residual->parameters[i];
    cell.parameters[p] = residual->x.host[i] / residual->preconditioner.cell_scales[p];
  }
  km_solver_forget_solution(scft);
  KM_TRY(km_scft_set_cell(scft, &cell));
  if (!km_mixture_is_canonical(scft->mixture)) {
    memcpy(scft->means, w, (size_t)scft->mixture->monomers * sizeof *w);
  } else if (scft->confinement.imposed.has_moving_walls) {
    KM_TRY(km_film_refresh(scft));
    km_fix_gauge(scft);
  }
  return km_upload(scft->pool.context, scft->w, w, bytes_of(host_fields(residual)));
}

/* Queues the device part of r, for the densities of a solve that is queued or done. */
static km_status queue_device_part(km_residual *residual) {
  const km_scft *scft = residual->scft;
  km_context *context = scft->pool.context;
  const km_residual_kernels *kernels = KM_KERNELS(context, residual);
  const km_modes *modes = residual->coarse != NULL ? &residual->coarse->modes : &scft->modes;
  const int64_t count = modes->count - residual->host_functions;
  const int64_t parts = km_min(KM_LOOP_MAX_PARTS, 1 + count / kernels->part_functions);
  residual->parts = (km_parts){scft->device_totals - parts * KM_RESIDUAL_SUMS, (int)parts};
  residual->attached = 0;
  residual->is_queued = true;
  const km_residual_loop loop = {.first = residual->host_functions,
                                 .equations = residual->device_equations,
                                 .imposed = scft->confinement.device_imposed,
                                 .modes = scft->modes.modes,
                                 .gains = residual->preconditioner.device_gains,
                                 .w = scft->w,
                                 .c = scft->c,
                                 .step = residual->r.device};
  KM_TRY(kernels->residual(context, count, &loop, residual->parts));
  /* The waves that a coarse mesh lacks get no step. */
  const int64_t filled = count * scft->mixture->monomers;
  KM_TRY(km_device_zero(context, loop.step + filled, bytes_of(residual->device_length - filled)));
  return residual->on_queued != NULL ? residual->on_queued(residual->client) : KM_OK;
}

static km_status queue_solve(km_residual *residual) {
  KM_TRY(residual->coarse != NULL
             ? km_coarse_launch(residual->coarse, residual->scft, residual->form)
             : km_solver_launch(residual->scft, residual->form));
  residual->needs_review = true;
  return queue_device_part(residual);
}

km_status km_residual_start(km_residual *residual) {
  km_scft *scft = residual->scft;
  km_context *context = scft->pool.context;
  double *device_matrices = residual->device_equations.matrices;
  km_equations_fill(scft->mixture, 0, &residual->equations);
  residual->device_equations = residual->equations;
  residual->device_equations.matrices = device_matrices;
  KM_TRY(km_upload(context, device_matrices, residual->equations.matrices,
                   bytes_of(matrices_length(scft))));
  for (int i = 0; i < residual->cell_count; i++) {
    const int p = residual->parameters[i];
    residual->x.host[i] =
        residual->preconditioner.cell_scales[p] * km_scft_cell(scft).parameters[p];
  }
  double *w = residual->x.host + residual->cell_count;
  KM_TRY(km_download(context, w, scft->w, bytes_of(host_fields(residual))));
  memcpy(w, scft->means, (size_t)scft->mixture->monomers * sizeof *w);
  const bool is_solved = residual->coarse != NULL || km_solver_is_solved(scft, residual->form);
  residual->needs_review = false;
  return is_solved ? queue_device_part(residual) : queue_solve(residual);
}

km_status km_residual_queue(int count, km_residual *const *batch) {
  for (int problem = 0; problem < count; problem++) {
    km_residual *residual = batch[problem];
    residual->is_queued = false;
    km_status status = write_state(residual);
    status = status == KM_OK ? queue_solve(residual) : status;
    KM_TRY(status == KM_ERROR_INPUT ? KM_OK : status);
  }
  return KM_OK;
}

double *km_residual_attach(km_residual *residual, int64_t count) {
  residual->attached = count;
  return residual->parts.sums - count;
}

/* Runs the residual's loop over the basis functions first .. end - 1. The caller sets only the
 * loop's gains and its arrays, which are on the host. */
static void run_on_host(const km_residual *residual, km_residual_loop loop, int64_t first,
                        int64_t end, double *sums) {
  const km_scft *scft = residual->scft;
  const bool is_local = km_interaction_of(scft->mixture)->is_local;
  const double *w = loop.w;
  loop.equations = residual->equations;
  loop.imposed = scft->confinement.imposed;
  loop.fixes_means = km_mixture_is_canonical(scft->mixture);
  loop.modes = residual->host_modes;
  for (int64_t f = first; f < end; f++) {
    if (!is_local) {
      km_equations_fill(scft->mixture, km_solver_square(scft, f), &loop.equations);
    }
    loop.w = f == 0 ? scft->means : w;
    km_residual_at(&loop, f, sums);
  }
}

/* Sets the stress and the cell's entries of r. `c` holds the densities of the host's functions. */
static void finish_cell(km_residual *residual, const double *c) {
  const km_scft *scft = residual->scft;
  const km_coarse *coarse = residual->coarse;
  double *stress = residual->stress;
  double *sums = residual->sums;
  if (coarse != NULL) {
    memcpy(stress, coarse->stress, sizeof coarse->stress);
  } else {
    km_molecules_stress(scft->molecules, scft->totals, residual->form, stress);
  }
  if (!km_interaction_of(scft->mixture)->is_local) {
    km_solver_add_interaction_stress(scft, c, stress);
  }
  if (scft->confinement.imposed.has_moving_walls) {
    km_solver_add_wall_stress(scft, sums[KM_SUM_ENERGY], sums[KM_SUM_WALL_FORCE], stress);
    stress[scft->confinement.film.parameter] *= !residual->holds_walls;
  }
  for (int i = 0; i < residual->cell_count; i++) {
    const int p = residual->parameters[i];
    stress[p] += coarse != NULL ? coarse->stress_correction[p] : 0;
    residual->r.host[i] = -residual->preconditioner.cell_gains[p] * stress[p];
    sums[KM_SUM_STEP_SQUARED] += residual->r.host[i] * residual->r.host[i];
  }
}

/* The attached data, the partial sums, the totals and c are contiguous on the device, so one copy
 * brings back all that the host needs. */
static km_status collect(km_residual *residual, bool *must_repeat) {
  km_scft *scft = residual->scft;
  const double *first = residual->parts.sums - residual->attached;
  const double *c = residual->report + (scft->c - first);
  double *sums = residual->sums;
  KM_TRY(km_download(scft->pool.context, residual->report, first,
                     bytes_of(scft->c - first + 2 * host_fields(residual))));
  memcpy(scft->totals, residual->report + (scft->device_totals - first),
         (size_t)bytes_of(scft->c - scft->device_totals));
  km_finish_sums(residual->report + residual->attached, residual->parts.count, KM_RESIDUAL_SUMS,
                 sums);

  const km_residual_loop loop = {.gains = residual->preconditioner.gains,
                                 .w = residual->x.host + residual->cell_count,
                                 .c = c,
                                 .step = residual->r.host + residual->cell_count};
  run_on_host(residual, loop, 1, residual->host_functions, sums);
  residual->amplitude = sqrt(sums[KM_SUM_FIELD_SQUARED]);
  residual->rms = sqrt(sums[KM_SUM_RESIDUAL_SQUARED]);
  run_on_host(residual, loop, 0, 1, sums);
  const double leeway =
      fmin(most_leeway, leeway_share * residual->rms * km_mixture_chain_size(scft->mixture));
  *must_repeat = residual->needs_review &&
                 (residual->coarse != NULL ? km_coarse_must_repeat(residual->coarse, scft, leeway)
                                           : km_solver_must_repeat(scft, leeway));
  if (*must_repeat) {
    return queue_solve(residual);
  }
  const km_molecules *molecules =
      residual->coarse != NULL ? residual->coarse->molecules : scft->molecules;
  finish_cell(residual, c);
  residual->is_finite =
      isfinite(sums[KM_SUM_STEP_SQUARED] + sums[KM_SUM_RESIDUAL_SQUARED] +
               sums[KM_SUM_FIELD_SQUARED]) &&
      (!residual->needs_review || km_molecules_broken_species(molecules, scft->totals) < 0);
  scft->is_solved = residual->is_finite && residual->coarse == NULL;
  return KM_OK;
}

km_status km_residual_collect(int count, km_residual *const *batch) {
  for (int problem = 0; problem < count; problem++) {
    batch[problem]->is_finite = false;
    for (bool is_pending = batch[problem]->is_queued; is_pending;) {
      KM_TRY(collect(batch[problem], &is_pending));
    }
  }
  return KM_OK;
}

/* Gives the largest |residual| on the mesh. No other norm needs whole fields on the host. */
static km_status largest_on_grid(const km_residual *residual, double *largest) {
  const km_scft *scft = residual->scft;
  const int monomers = scft->mixture->monomers;
  KM_SCOPED_POOL(pool, scft->pool.context);
  double *w = NULL;
  double *c = NULL;
  double *values = NULL;
  double *grids = NULL;
  double sums[KM_RESIDUAL_SUMS] = {0};
  KM_TRY(km_solver_download_w(scft, &pool, &w));
  KM_TRY(km_solver_download_c(scft, &pool, &c));
  KM_HOST_ARRAY(&pool, values, scft->length);
  KM_HOST_ARRAY(&pool, grids, monomers * scft->space->orbits.points);
  run_on_host(residual, (km_residual_loop){.w = w, .c = c, .step = values}, 0, scft->modes.count,
              sums);
  KM_TRY(km_solver_scatter(scft, KM_FORM_GRID, monomers, values, monomers, grids));
  *largest = 0;
  for (int64_t at = 0; at < monomers * scft->space->orbits.points; at++) {
    *largest = fmax(*largest, fabs(grids[at]));
  }
  return KM_OK;
}

km_status km_residual_error(km_residual *residual, const km_iterate_options *options,
                            double *error) {
  const km_scft *scft = residual->scft;
  *error = INFINITY;
  if (!residual->is_finite) {
    return KM_OK;
  }
  /* The basis is orthonormal, so a sum of squares on the mesh is larger by the number of points. */
  const bool on_grid = options->norm_form == KM_FORM_GRID;
  const double points = (double)scft->space->orbits.points;
  double square = residual->sums[KM_SUM_RESIDUAL_SQUARED] * (on_grid ? points : 1);
  double state = residual->sums[KM_SUM_FIELD_SQUARED] * (on_grid ? points : 1);
  double largest = residual->sums[KM_LARGEST];
  KM_TRY(on_grid && options->norm == KM_NORM_MAX ? largest_on_grid(residual, &largest) : KM_OK);
  for (int i = 0; i < residual->cell_count; i++) {
    const int p = residual->parameters[i];
    const double stress = options->scale_stress * residual->stress[p];
    const double size = options->scale_stress * km_scft_cell(scft).parameters[p];
    square += stress * stress;
    state += size * size;
    largest = fmax(largest, fabs(stress));
  }
  const double length = (on_grid ? points : (double)scft->modes.count) * scft->mixture->monomers +
                        residual->cell_count;
  const double norms[] = {[KM_NORM_RELATIVE] = sqrt(state > 0 ? square / state : square),
                          [KM_NORM_EUCLIDEAN] = sqrt(square),
                          [KM_NORM_RMS] = sqrt(square / length),
                          [KM_NORM_MAX] = largest};
  *error = isfinite(square + state) ? norms[options->norm] : INFINITY;
  return KM_OK;
}
