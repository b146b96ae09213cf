#include "scft/solve/iterate.h"

#include <limits.h>

#include "scft/solve/instability.h"
#include "scft/solve/safeguards.h"

/* The coarse approximation is used until its error falls by this factor, and trusted no further.
 * Later cycles start closer, where the waves that it lacks hold more of the error. */
static const double coarse_reduction = 1e-3;
static const double later_reduction = 2e-2;
/* A step at full resolution lowers the logarithm of the error by no more than about this. */
static const double fine_progress = 0.6;
/* A film's thickness is held until the error has fallen to this fraction of the start's. */
static const double wall_reduction = 1e-4;
/* A field whose amplitude has fallen to this fraction of the start's has melted. */
static const double melted_part = 0.01;
/* A stall below this error comes from rounding or from the mesh, not from the start. */
static const double small_error = 1e-5;
/* Below this error, double precision has few digits left to gain. */
static const double rounding_error = 1e-13;

enum {
  COARSE_STEPS = 100,
  MOST_HALVINGS = 4,
  /* An attempt ends if its error has not halved in this many steps. */
  COARSE_STALL_STEPS = 15,
  FINE_STALL_STEPS = 60,
  BRIEF_STALL_STEPS = 25 /* if is_single_attempt, or if a solution is known already */
};

static km_status check_flexible(const km_scft *scft, const km_iterate_options *options) {
  km_context *context = scft->pool.context;
  const km_space_options *space = &scft->space->options;
  for (int p = 0; p < km_lattice_parameter_count(space->cell.lattice); p++) {
    km_cell moved = space->cell;
    moved.parameters[p] *= 1.001;
    KM_REQUIRE(context,
               !options->flexible[p] || km_group_check_cell(context, space->group, &moved) == KM_OK,
               "relaxing parameter %d of the %s cell would break group %s; use the group's own "
               "lattice, or keep that parameter rigid",
               p, km_lattice_name(moved.lattice), km_group_name(space->group));
  }
  return KM_OK;
}

km_status km_iteration_open(km_scft *scft, const km_iterate_options *options,
                            km_iteration *iteration) {
  *iteration = (km_iteration){.pool = {.context = scft->pool.context}, .scft = scft};
  KM_TRY(km_iterate_options_read(scft->pool.context, options, &iteration->options));
  km_film_hold_cell(&scft->confinement.film, &scft->space->options.cell,
                    iteration->options.flexible);
  KM_TRY(check_flexible(scft, &iteration->options));
  KM_DEVICE_ARRAY(&iteration->pool, iteration->start.w, scft->length);
  return KM_OK;
}

void km_iteration_close(km_iteration *iteration) {
  km_pool_release(&iteration->anderson.pool);
  km_pool_release(&iteration->pool);
}

static int64_t held_bytes(const km_iteration *iteration) {
  return iteration->held + iteration->pool.device_bytes;
}

/* Starts a new mixer from the solver's state. The caller holds `held` extra device bytes. */
static km_status open_anderson(km_iteration *iteration, bool is_plain, int64_t held) {
  km_pool_release(&iteration->anderson.pool);
  iteration->is_reusable = false;
  KM_TRY(km_anderson_iteration_open(iteration->scft, &iteration->options, is_plain,
                                    held_bytes(iteration) + held, &iteration->anderson));
  iteration->anderson.seeks_saddle = iteration->seeks_saddle;
  return km_anderson_iteration_start(&iteration->anderson, NULL);
}

static bool has_converged(const km_iteration *iteration) {
  return iteration->anderson.error < iteration->options.epsilon;
}

static bool is_limited_by_single(const km_iteration *iteration) {
  return iteration->scft->options.precision == KM_SINGLE && iteration->anderson.error < small_error;
}

static const char *remedy(const km_iteration *iteration) {
  if (is_limited_by_single(iteration)) {
    return "single precision reaches little further, so raise epsilon or use double";
  }
  if (iteration->anderson.error < rounding_error) {
    return "rounding lets it fall little further, so raise epsilon";
  }
  if (iteration->scft->space->orbits.move_count == 1 && iteration->anderson.error < small_error) {
    return "allow more or, as a field with no symmetry can catch on the mesh, use a finer mesh, a "
           "space group or a larger epsilon";
  }
  if (iteration->count < iteration->options.max_iterations) {
    return "it diverges, so start from a closer field and cell, or reach this state by a sweep";
  }
  return "allow more, or start from a closer field and cell";
}

/* `taken` of the attempt's steps have been taken already. */
static km_status run_fine(km_iteration *iteration, int taken, int stall_steps) {
  const km_stopping_rule rule = {nextafter(iteration->options.epsilon, 0),
                                 iteration->options.max_iterations - taken, stall_steps,
                                 &iteration->count};
  return km_anderson_iteration_run(&iteration->anderson, rule);
}

/* Corrects the approximation at the present state and iterates on it, while the waves that it lacks
 * take one plain step. It ends with a full solve, and tells whether another cycle would pay. */
static km_status run_cycle(km_iteration *iteration, km_coarse *coarse, bool is_first, bool *pays) {
  km_scft *scft = iteration->scft;
  km_anderson_iteration *anderson = &iteration->anderson;
  const km_residual *residual = &anderson->residual;
  const double before = anderson->error;
  const double first_solve = scft->statistics[KM_SCFT_COARSE_SOLVES];
  const double start = km_seconds();
  KM_TRY(km_coarse_correct(coarse, scft, residual->form, !is_first && !anderson->went_back));
  KM_TRY(km_anderson_step_tail(
      &anderson->mixer, (coarse->modes.count - residual->host_functions) * scft->mixture->monomers,
      residual->x.device));
  KM_TRY(km_anderson_iteration_start(anderson, coarse));
  const double coarse_before = anderson->error;
  const double reduction = fmax(is_first ? coarse_reduction : later_reduction,
                                0.3 * iteration->options.epsilon / before);
  const km_stopping_rule rule = {coarse_before * reduction,
                                 (int)km_min(COARSE_STEPS, iteration->options.max_iterations),
                                 COARSE_STALL_STEPS, NULL};
  const km_status status = km_anderson_iteration_run(anderson, rule);
  const double solves = scft->statistics[KM_SCFT_COARSE_SOLVES] - first_solve;
  const double coarse_progress = log(coarse_before / anderson->error) / solves;
  const bool has_stalled = !(anderson->error <= rule.error);
  scft->statistics[KM_SCFT_COARSE_SECONDS] += km_seconds() - start;
  /* Even after a cancellation, the error to report is the one at full resolution. */
  KM_TRY(status == KM_OK || status == KM_CANCELLED ? km_anderson_iteration_start(anderson, NULL)
                                                   : status);
  const double progress = log(before / anderson->error) / (1 + solves * coarse->cost);
  *pays = !has_stalled && progress > fmin(fine_progress, coarse_progress) / (is_first ? 3 : 1);
  return status;
}

/* The coarse approximation takes as many of the steps as it can. Their history stays in the mixer,
 * where it serves any later steps as an inverse Jacobian of the slowest modes. */
static km_status run_coarse(km_iteration *iteration) {
  KM_SCOPED(km_coarse_close) km_coarse coarse = {0};
  km_scft *scft = iteration->scft;
  km_anderson_iteration *anderson = &iteration->anderson;
  const int64_t held = held_bytes(iteration) + anderson->pool.device_bytes;
  const double start = km_seconds();
  KM_TRY(km_coarse_open(scft, km_solver_spare_bytes(scft, held), &coarse));
  km_solver_spare_bytes(scft, held + km_coarse_bytes(&coarse));
  scft->statistics[KM_SCFT_COARSE_SECONDS] += km_seconds() - start;
  bool pays = coarse.molecules != NULL;
  for (int cycle = 0;
       pays && cycle < iteration->options.max_iterations && !has_converged(iteration); cycle++) {
    KM_TRY(run_cycle(iteration, &coarse, cycle == 0, &pays));
    km_anderson_iteration_count(anderson, &iteration->count);
  }
  return KM_OK;
}

/* The force on a film's walls comes from the pressure field inside them, and means nothing until
 * that has converged. So a free thickness is held fixed at first. */
static km_status converge_between_fixed_walls(km_iteration *iteration) {
  km_scft *scft = iteration->scft;
  km_anderson_iteration *anderson = &iteration->anderson;
  const km_film *film = &scft->confinement.film;
  const km_stopping_rule rule = {anderson->error * wall_reduction,
                                 iteration->options.max_iterations, FINE_STALL_STEPS,
                                 &iteration->count};
  KM_TRY(km_add_wall_pressure(scft));
  km_fix_gauge(scft);
  if (film->is_present && iteration->options.flexible[film->parameter]) {
    anderson->residual.holds_walls = true;
    KM_TRY(km_anderson_iteration_start(anderson, NULL));
    KM_TRY(km_anderson_iteration_run(anderson, rule));
    anderson->residual.holds_walls = false;
    km_anderson_forget(&anderson->mixer, 0);
  }
  return km_anderson_iteration_start(anderson, NULL);
}

static km_status run_preconditioned(km_iteration *iteration) {
  km_scft *scft = iteration->scft;
  km_anderson_iteration *anderson = &iteration->anderson;
  /* Later states of a sweep start from earlier ones, whose fields already respect the walls. */
  if (scft->confinement.mask.values != NULL && iteration->fresh_count == 0 &&
      iteration->options.max_iterations > 0) {
    KM_TRY(converge_between_fixed_walls(iteration));
  }
  const int earlier = iteration->count;
  const bool is_far = anderson->error * coarse_reduction > iteration->options.epsilon;
  KM_TRY(is_far && !iteration->is_reusable ? run_coarse(iteration) : KM_OK);
  return run_fine(iteration, iteration->count - earlier,
                  iteration->is_single_attempt ? BRIEF_STALL_STEPS : FINE_STALL_STEPS);
}

/* Runs plain mixing from the start, so that nothing fails that PSCF would solve. If this does no
 * better, the first attempt's result stands. */
static km_status fall_back(km_iteration *iteration) {
  KM_SCOPED_POOL(pool, iteration->pool.context);
  km_scft *scft = iteration->scft;
  km_anderson_iteration *anderson = &iteration->anderson;
  const int stall_steps = has_converged(iteration) ? BRIEF_STALL_STEPS : INT_MAX;
  const double amplitude = anderson->residual.amplitude;
  const double rms = anderson->residual.rms;
  km_snapshot first;
  km_pool_release(&anderson->pool);
  KM_DEVICE_ARRAY(&pool, first.w, scft->length);
  KM_TRY(km_snapshot_take(scft, anderson->error, &first));
  KM_TRY(km_snapshot_restore(scft, &iteration->start));
  KM_TRY(open_anderson(iteration, true, pool.device_bytes));
  const km_status status = run_fine(iteration, 0, stall_steps);
  if (!has_converged(iteration) && first.error < anderson->error) {
    anderson->error = first.error;
    anderson->residual.amplitude = amplitude;
    anderson->residual.rms = rms;
    KM_TRY(km_snapshot_restore(scft, &first));
  }
  return status;
}

static km_status solve(km_iteration *iteration) {
  km_anderson_iteration *anderson = &iteration->anderson;
  if (has_converged(iteration) || !iteration->options.accelerate) {
    return run_fine(iteration, 0, INT_MAX);
  }
  const bool was_reused = iteration->is_reusable;
  KM_TRY(run_preconditioned(iteration));
  if (iteration->is_single_attempt) {
    return KM_OK;
  }
  if (has_converged(iteration) &&
      anderson->residual.amplitude >= melted_part * iteration->start_amplitude) {
    iteration->fresh_count = was_reused ? iteration->fresh_count : iteration->count;
    iteration->is_reusable = iteration->count <= iteration->fresh_count + 2;
    return KM_OK;
  }
  const bool is_hopeless = !has_converged(iteration) && is_limited_by_single(iteration);
  return is_hopeless ? KM_OK : fall_back(iteration);
}

static bool is_beyond_series(const km_scft *scft) {
  return km_solver_is_exact(scft) && scft->molecules != NULL && scft->molecules->series.has_failed;
}

/* A start can have wells so much deeper than a solution's that the series loses all its digits.
 * Half of that field has the same shape, and is as good a start. If no fraction serves, the solver
 * gets its field back, and the first failure stands. */
static km_status open_from_weaker_start(km_iteration *iteration) {
  KM_SCOPED_POOL(pool, iteration->pool.context);
  km_scft *scft = iteration->scft;
  double *w = NULL;
  KM_TRY(km_solver_download_w(scft, &pool, &w));
  KM_TRY(km_snapshot_take(scft, INFINITY, &iteration->start));
  for (int halvings = 0; halvings < MOST_HALVINGS; halvings++) {
    for (int64_t i = scft->mixture->monomers; i < scft->length; i++) {
      w[i] /= 2;
    }
    KM_TRY(km_solver_upload_w(scft, w));
    const km_status status = open_anderson(iteration, !iteration->options.accelerate, 0);
    if (!is_beyond_series(scft)) {
      return status;
    }
  }
  KM_TRY(km_snapshot_restore(scft, &iteration->start));
  return open_anderson(iteration, !iteration->options.accelerate, 0);
}

km_status km_iteration_converge(km_iteration *iteration, bool reuses) {
  km_scft *scft = iteration->scft;
  const km_iterate_options *options = &iteration->options;
  km_anderson_iteration *anderson = &iteration->anderson;
  KM_TRY(km_mixture_check_amounts(scft->mixture));
  iteration->count = 0;
  /* Changed chains need a new plan, so the old history is kept only if it leaves ample memory. */
  const int64_t spare =
      km_solver_spare_bytes(scft, held_bytes(iteration) + anderson->pool.device_bytes);
  iteration->is_reusable &= reuses && (scft->molecules != NULL || spare > scft->options.memory / 2);
  const km_status opened = iteration->is_reusable
                               ? km_anderson_iteration_start(anderson, NULL)
                               : open_anderson(iteration, !options->accelerate, 0);
  const bool may_move = options->max_iterations > 0 && !iteration->is_single_attempt;
  KM_TRY(may_move && is_beyond_series(scft) ? open_from_weaker_start(iteration) : opened);
  if (options->on_iteration != NULL && isfinite(anderson->error)) {
    options->on_iteration(options->user, 0, anderson->error);
  }
  if (km_mixture_is_canonical(scft->mixture)) {
    km_fix_gauge(scft);
    KM_TRY(km_snapshot_take(scft, anderson->error, &anderson->best));
  }
  KM_TRY(km_snapshot_take(scft, anderson->error, &iteration->start));
  iteration->start_amplitude = anderson->residual.amplitude;
  const km_status status = solve(iteration);
  scft->statistics[KM_SCFT_ITERATIONS] = iteration->count;
  scft->statistics[KM_SCFT_ERROR] = anderson->error;
  KM_TRY(status);
  if (!has_converged(iteration)) {
    return KM_FAIL(scft->pool.context, KM_ERROR_CONVERGENCE,
                   "the error is still %.3g after %d iterations; %s", anderson->error,
                   iteration->count, remedy(iteration));
  }
  return KM_OK;
}

bool km_iteration_has_melted(const km_iteration *iteration) {
  const km_scft *scft = iteration->scft;
  return scft->confinement.imposed.rows == NULL &&
         km_is_melt(scft->mixture, iteration->anderson.residual.amplitude,
                    iteration->anderson.residual.rms);
}
