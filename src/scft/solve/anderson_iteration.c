#include "scft/solve/anderson_iteration.h"

#include "scft/solve/safeguards.h"

/* A move is shortened if it multiplies the error by this much. */
static const double most_growth = 100;
/* One preconditioned move may change the cell and the field by at most these fractions. */
static const double trusted_cell = 0.05;
static const double trusted_field = 0.2;
/* A move may raise the free energy if it is shorter than this fraction of the field's amplitude. */
static const double long_move = 0.02;

enum {
  MAX_TRIALS = 9
};

/* Makes x the mixer's trial point. Its dot products come back in the same copy as the residual. */
static km_status try_point(void *client) {
  km_anderson_iteration *anderson = client;
  km_residual *residual = &anderson->residual;
  double *report = km_residual_attach(residual, km_anderson_report_size(&anderson->mixer));
  return km_anderson_try(&anderson->mixer, residual->x.device, report);
}

km_status km_anderson_iteration_open(km_scft *scft, const km_iterate_options *options,
                                     bool is_plain, int64_t held, km_anderson_iteration *anderson) {
  *anderson = (km_anderson_iteration){
      .pool = {.context = scft->pool.context}, .options = options, .is_plain = is_plain};
  km_pool *pool = &anderson->pool;
  km_residual *residual = &anderson->residual;
  const int64_t history = km_min(options->max_history, KM_MAX_HISTORY);
  KM_TRY(km_residual_open(pool, scft, options->flexible, 2 * (history + 1) * KM_MAX_DOT_PARTS,
                          residual));
  residual->on_queued = try_point;
  residual->client = anderson;
  residual->preconditioner = km_plain_preconditioner(options->scale_stress);
  KM_TRY(is_plain ? KM_OK : km_preconditioner_create(pool, scft, &residual->preconditioner));
  KM_DEVICE_ARRAY(pool, anderson->best.w, scft->length);
  KM_HOST_ARRAY(pool, anderson->host_move, residual->host_length);
  const int64_t vectors =
      km_solver_spare_bytes(scft, held + pool->device_bytes) / km_solver_vector_bytes(scft);
  const int64_t affordable = km_max(1, (vectors - km_anderson_vectors(0)) / 2);
  KM_TRY(km_anderson_create(pool, (int)km_min(history, affordable), residual->host_length,
                            residual->device_length, &anderson->mixer));
  km_solver_spare_bytes(scft, held + pool->device_bytes);
  return KM_OK;
}

/* Evaluates the residual at the start or at a new x. */
static km_status evaluate(km_anderson_iteration *anderson, bool is_start) {
  km_residual *residual = &anderson->residual;
  km_anderson *mixer = &anderson->mixer;
  const double start = km_seconds();
  residual->r.device = km_anderson_step(mixer);
  KM_TRY(is_start ? km_residual_start(residual) : km_residual_queue(1, &residual));
  KM_TRY(km_residual_collect(1, &residual));
  if (residual->coarse != NULL) {
    anderson->error = residual->is_finite ? sqrt(residual->sums[KM_SUM_STEP_SQUARED]) : INFINITY;
    return KM_OK;
  }
  residual->scft->statistics[KM_SCFT_SOLVE_SECONDS] += km_seconds() - start;
  return km_residual_error(residual, anderson->options, &anderson->error);
}

static km_status accept(km_anderson_iteration *anderson) {
  const km_residual *residual = &anderson->residual;
  km_anderson_accept(&anderson->mixer, residual->report, residual->x.host, residual->r.host);
  return anderson->error < anderson->best.error
             ? km_snapshot_take(residual->scft, anderson->error, &anderson->best)
             : KM_OK;
}

km_status km_anderson_iteration_start(km_anderson_iteration *anderson, km_coarse *coarse) {
  anderson->residual.coarse = coarse;
  km_anderson_break(&anderson->mixer);
  KM_TRY(evaluate(anderson, true));
  KM_TRY(km_snapshot_take(anderson->residual.scft, anderson->error, &anderson->best));
  return isfinite(anderson->error) ? accept(anderson) : KM_OK;
}

/* Limits a move, because along a soft mode the mixer proposes moves far beyond the linear range.
 * Only the host's part of the move is examined, which holds the cell and the longest waves. */
static km_status judge_move(void *client, double *fraction, bool *is_uphill) {
  const km_anderson_iteration *anderson = client;
  const km_residual *residual = &anderson->residual;
  const km_cell cell = km_scft_cell(residual->scft);
  const double *move = anderson->host_move;
  double along = 0;
  double square = 0;
  double field_square = 0;
  for (int64_t i = 0; i < residual->host_length; i++) {
    along += move[i] * residual->r.host[i];
    square += move[i] * move[i];
    field_square += i < residual->cell_count ? 0 : move[i] * move[i];
  }
  *is_uphill =
      !anderson->seeks_saddle && along < 0 && sqrt(square) > long_move * residual->amplitude;
  /* A few kT for each chain is a modest change even to a field that is nearly uniform. */
  const double field = residual->amplitude + 3 / km_mixture_chain_size(residual->scft->mixture);
  *fraction = fmin(1, trusted_field * field / sqrt(field_square));
  for (int i = 0; i < residual->cell_count; i++) {
    const int p = residual->parameters[i];
    const double unit = residual->preconditioner.cell_scales[p] * km_cell_unit(&cell, p);
    *fraction = fmin(*fraction, trusted_cell * unit / fabs(move[i]));
  }
  return KM_OK;
}

static km_status try_move(void *client, double fraction, double *error) {
  km_anderson_iteration *anderson = client;
  const km_split_vector x = anderson->residual.x;
  KM_TRY(km_anderson_move(&anderson->mixer, fraction, x.host, x.device));
  KM_TRY(evaluate(anderson, false));
  *error = anderson->error;
  return KM_OK;
}

/* Takes one safeguarded Anderson step. The error is infinite if even the shortest move fails. */
static km_status take_step(km_anderson_iteration *anderson) {
  const bool is_plain = anderson->is_plain;
  const km_safeguards rules = {.client = anderson,
                               .judge = is_plain ? NULL : judge_move,
                               .evaluate = try_move,
                               .beta = is_plain ? km_plain_beta(&anderson->mixer, anderson->options)
                                                : 1,
                               .host_move = anderson->host_move,
                               .error_limit = most_growth * anderson->error,
                               .shrink = 4,
                               .most_trials = MAX_TRIALS};
  double error = 0;
  KM_TRY(km_safeguarded_step(&anderson->mixer, &rules, &error));
  anderson->error = error < rules.error_limit ? error : INFINITY;
  return isfinite(anderson->error) ? accept(anderson) : KM_OK;
}

void km_anderson_iteration_count(const km_anderson_iteration *anderson, int *counter) {
  const km_iterate_options *options = anderson->options;
  if (counter != NULL && isfinite(anderson->error)) {
    ++*counter;
    if (options->on_iteration != NULL) {
      options->on_iteration(options->user, *counter, anderson->error);
    }
  }
}

static km_status iterate(km_anderson_iteration *anderson, km_stopping_rule rule) {
  double last_error = anderson->error; /* at the last step that made progress */
  double last_amplitude = anderson->residual.amplitude;
  for (int step = 0, stalled = 0; step < rule.most_steps && stalled < rule.stall_steps; step++) {
    if (anderson->error <= rule.error || !isfinite(anderson->error)) {
      break;
    }
    KM_TRY(km_report_progress(anderson->pool.context, "the iteration", step, 0));
    KM_TRY(take_step(anderson));
    /* Order that grows out of a nearly uniform field raises the error, but counts as progress. */
    const bool has_grown = anderson->residual.amplitude > 1.2 * last_amplitude;
    last_amplitude = has_grown ? anderson->residual.amplitude : last_amplitude;
    stalled = anderson->error < last_error / 2 || has_grown ? 0 : stalled + 1;
    last_error = stalled == 0 ? anderson->error : last_error;
    km_anderson_iteration_count(anderson, rule.counter);
  }
  return KM_OK;
}

km_status km_anderson_iteration_run(km_anderson_iteration *anderson, km_stopping_rule rule) {
  const km_status status = iterate(anderson, rule);
  anderson->went_back = anderson->error != anderson->best.error;
  if (anderson->went_back && (status == KM_OK || status == KM_CANCELLED)) {
    anderson->error = anderson->best.error;
    KM_TRY(km_snapshot_restore(anderson->residual.scft, &anderson->best));
  }
  return status;
}
