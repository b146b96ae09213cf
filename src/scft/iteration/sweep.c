/* Continuation along a straight line through the parameters. */
#include <string.h>

#include "scft/iteration/iterate.h"
#include "scft/path.h"

static const km_sweep_options default_options = {
    .size = sizeof default_options, .steps = 1, .history = 3, .reuse_response = true};

void km_sweep_options_fill(km_sweep_options *options, size_t size) {
  km_options_fill(options, size, &default_options, sizeof default_options);
}

typedef struct sweep {
  km_pool pool;
  km_scft *scft;
  km_sweep_options options;
  km_iteration iteration;
  double *origins; /* the parameters at s = 0 */
  /* The converged states; state n is in place n % capacity. */
  int capacity, converged;
  double *vectors;
  km_snapshot states[KM_MOST_PATH_HISTORY];
  double positions[KM_MOST_PATH_HISTORY];
  double callback_seconds;
} sweep;

static km_status set_parameters(const sweep *own, double s) {
  for (int i = 0; i < own->options.count; i++) {
    const km_parameter parameter = own->options.parameters[i];
    const double value = km_path_value(own->origins[i], own->options.changes[i], s);
    KM_TRY(km_scft_set(own->scft, parameter, value));
  }
  return KM_OK;
}

/* Refuses a sweep whose end is impossible before any work is done. */
static km_status check_path(sweep *own) {
  km_context *context = own->pool.context;
  const km_sweep_options *options = &own->options;
  KM_REQUIRE(context, options->steps >= 1 && options->history >= 1 && options->count >= 0,
             "a sweep has %d steps and a history of %d; give 1 or more of each", options->steps,
             options->history);
  KM_HOST_ARRAY(&own->pool, own->origins, options->count);
  for (int i = 0; i < options->count; i++) {
    const km_parameter parameter = options->parameters[i];
    KM_TRY(km_scft_get(own->scft, parameter, &own->origins[i]));
    const km_cell cell = km_scft_cell(own->scft);
    KM_REQUIRE(context,
               parameter.kind != KM_PARAMETER_CELL ||
                   !own->iteration.options.flexible[parameter.index[0]],
               "parameter %d of the %s cell is both swept and relaxed; make it rigid",
               parameter.index[0], km_lattice_name(cell.lattice));
  }
  km_status status = set_parameters(own, 1.0 / options->steps);
  status = status == KM_OK ? set_parameters(own, 1) : status;
  status = status == KM_OK ? km_mixture_check_amounts(own->scft->mixture) : status;
  status = status == KM_OK ? km_solver_prepare(own->scft) : status;
  if (status != KM_OK) {
    km_set_message(context, "along the sweep, %s", km_context_message(context));
  }
  KM_TRY(set_parameters(own, 0));
  return status;
}

static km_status allocate_states(sweep *own) {
  km_scft *scft = own->scft;
  KM_TRY(km_solver_prepare(scft));
  const int64_t vectors = km_solver_spare_bytes(scft, 0) / km_solver_vector_bytes(scft);
  own->capacity =
      (int)km_min(km_min(own->options.history, KM_MOST_PATH_HISTORY), km_max(1, vectors / 8));
  KM_DEVICE_ARRAY(&own->pool, own->vectors, own->capacity * scft->length);
  for (int i = 0; i < own->capacity; i++) {
    own->states[i].w = own->vectors + i * scft->length;
  }
  own->iteration.held = own->pool.device_bytes;
  return KM_OK;
}

static const km_snapshot *last_state(const sweep *own) {
  return &own->states[(own->converged - 1) % own->capacity];
}

/* Starts from the polynomial through the last few states. */
static km_status extrapolate(const sweep *own, double s) {
  km_scft *scft = own->scft;
  const int count = (int)km_min(own->converged, own->capacity);
  double weights[KM_MOST_PATH_HISTORY];
  km_cell cell = last_state(own)->cell;
  memset(scft->means, 0, sizeof scft->means);
  for (int i = 0; i < count; i++) {
    weights[i] = km_path_weight(count, own->positions, i, s);
    for (int m = 0; m < scft->mixture->monomers; m++) {
      scft->means[m] += weights[i] * own->states[i].means[m];
    }
    for (int p = 0; p < km_lattice_parameter_count(cell.lattice); p++) {
      cell.parameters[p] +=
          weights[i] * (own->states[i].cell.parameters[p] - last_state(own)->cell.parameters[p]);
    }
  }
  km_solver_forget_solution(scft);
  if (km_scft_set_cell(scft, &cell) != KM_OK) {
    return km_snapshot_restore(scft, last_state(own));
  }
  return KM_KERNELS(own->pool.context, mixer)
      ->combine(own->pool.context, (km_rows){own->vectors, count, scft->length, scft->length},
                weights, scft->w);
}

static km_status attempt(sweep *own, double s, bool *has_converged) {
  const km_sweep_options *options = &own->options;
  double start = km_seconds();
  if (options->on_attempt != NULL) {
    options->on_attempt(options->user, s);
  }
  own->callback_seconds += km_seconds() - start;
  if (own->converged > 0) {
    KM_TRY(extrapolate(own, s));
  }
  KM_TRY(set_parameters(own, s));
  km_status status = km_iteration_converge(&own->iteration, options->reuse_response);
  if (status == KM_ERROR_INPUT && own->converged > 0) {
    /* The path was checked, so the extrapolation has gone past any finite density. */
    KM_TRY(km_snapshot_restore(own->scft, last_state(own)));
    status = KM_ERROR_CONVERGENCE;
  }
  *has_converged = status == KM_OK;
  KM_TRY(status == KM_ERROR_CONVERGENCE ? KM_OK : status);
  if (*has_converged) {
    own->positions[own->converged % own->capacity] = s;
    KM_TRY(km_snapshot_take(own->scft, 0, &own->states[own->converged % own->capacity]));
  }
  start = km_seconds();
  if (options->on_result != NULL) {
    KM_TRY(options->on_result(options->user, own->converged, s, *has_converged));
  }
  own->callback_seconds += km_seconds() - start;
  own->converged += *has_converged;
  return KM_OK;
}

/* A bead count cannot follow a halved step to a fraction. */
static bool can_stop_at(const sweep *own, double s) {
  for (int i = 0; i < own->options.count; i++) {
    const double change = s * own->options.changes[i];
    if (own->scft->mixture->model == KM_CHAIN_BEAD &&
        own->options.parameters[i].kind == KM_PARAMETER_BLOCK_LENGTH &&
        fabs(change - round(change)) > 1e-9) {
      return false;
    }
  }
  return true;
}

static km_status follow_path(sweep *own) {
  km_context *context = own->pool.context;
  bool has_converged = false;
  KM_TRY(attempt(own, 0, &has_converged));
  if (!has_converged) {
    return KM_FAIL(context, KM_ERROR_CONVERGENCE,
                   "the first state of the sweep did not converge; allow more iterations, or start "
                   "from a closer field and cell");
  }
  const int64_t end = (int64_t)KM_PATH_PARTS * own->options.steps;
  for (int64_t reached = 0, step = KM_PATH_PARTS; reached < end;) {
    KM_TRY(km_report_progress(context, "the sweep", reached / KM_PATH_PARTS, own->options.steps));
    KM_TRY(attempt(own, (double)(reached + step) / (double)end, &has_converged));
    reached += has_converged ? step : 0;
    step /= has_converged ? 1 : 2;
    if (step == 0 || !can_stop_at(own, (double)step / (double)end)) {
      const double s = (double)reached / (double)end;
      KM_TRY(km_snapshot_restore(own->scft, last_state(own)));
      KM_TRY(set_parameters(own, s));
      return KM_FAIL(
          context, KM_ERROR_CONVERGENCE,
          "the sweep found no solution past s = %g even with its shortest step; use more "
          "steps, or end it before the phase ceases to exist",
          s);
    }
  }
  return KM_OK;
}

static km_status run(sweep *own, const km_sweep_options *options,
                     const km_iterate_options *iterate) {
  KM_TRY(km_options_read(own->pool.context, options, &own->options, sizeof own->options));
  KM_TRY(km_iteration_open(own->scft, iterate, &own->iteration));
  KM_TRY(check_path(own));
  KM_TRY(allocate_states(own));
  return follow_path(own);
}

km_status km_scft_sweep(km_scft *scft, const km_sweep_options *options,
                        const km_iterate_options *iterate) {
  const double start = km_seconds();
  sweep own = {.pool = {.context = scft->pool.context}, .scft = scft, .options = default_options};
  const km_status status = run(&own, options, iterate);
  km_iteration_close(&own.iteration);
  km_pool_release(&own.pool);
  scft->statistics.values[KM_SCFT_SECONDS] += km_seconds() - start - own.callback_seconds;
  return status;
}
