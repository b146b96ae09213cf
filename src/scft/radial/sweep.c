/* A finite-difference solver along a straight line through the parameters. */
#include <string.h>

#include "core/arithmetic.h"
#include "scft/path.h"
#include "scft/radial/iteration.h"

typedef struct sweep {
  km_pool pool;
  km_radial *radial;
  km_sweep_options options;
  km_radial_iteration iteration;
  double *origins;
  int capacity, converged;
  double *fields; /* state n is in place n % capacity */
  double positions[KM_MOST_PATH_HISTORY];
} sweep;

static km_status move_to(const sweep *own, double s) {
  for (int i = 0; i < own->options.count; i++) {
    KM_TRY(km_radial_set(own->radial, own->options.parameters[i],
                         km_path_value(own->origins[i], own->options.changes[i], s)));
  }
  return km_mixture_check_amounts(own->radial->mixture);
}

static void extrapolate(const sweep *own, double s) {
  km_radial *radial = own->radial;
  const int count = (int)km_min(own->converged, own->capacity);
  memset(radial->w, 0, (size_t)radial->length * sizeof *radial->w);
  for (int i = 0; i < count; i++) {
    const double weight = km_path_weight(count, own->positions, i, s);
    for (int64_t at = 0; at < radial->length; at++) {
      radial->w[at] += weight * own->fields[i * radial->length + at];
    }
  }
  radial->is_solved = false;
}

static km_status attempt(sweep *own, double s, bool *has_converged) {
  const km_sweep_options *options = &own->options;
  if (options->on_attempt != NULL) {
    options->on_attempt(options->user, s);
  }
  KM_TRY(move_to(own, s));
  if (own->converged > 0) {
    extrapolate(own, s);
  }
  const km_status status = km_radial_converge(&own->iteration, options->reuse_response);
  KM_TRY(status == KM_ERROR_CONVERGENCE ? KM_OK : status);
  *has_converged = status == KM_OK;
  if (*has_converged) {
    const int place = own->converged % own->capacity;
    own->positions[place] = s;
    KM_TRY(km_radial_get_w(own->radial, own->fields + place * own->radial->length));
  }
  if (options->on_result != NULL) {
    KM_TRY(options->on_result(options->user, own->converged, s, *has_converged));
  }
  own->converged += *has_converged;
  return own->converged == 0 ? status : KM_OK;
}

static km_status follow_path(sweep *own) {
  bool has_converged = false;
  KM_TRY(attempt(own, 0, &has_converged));
  const int64_t end = (int64_t)KM_PATH_PARTS * own->options.steps;
  int64_t reached = 0;
  for (int64_t step = KM_PATH_PARTS; reached < end && step > 0; step /= has_converged ? 1 : 2) {
    KM_TRY(attempt(own, (double)(reached + step) / (double)end, &has_converged));
    reached += has_converged ? step : 0;
  }
  if (reached == end) {
    return KM_OK;
  }
  const double s = (double)reached / (double)end;
  KM_TRY(move_to(own, s));
  extrapolate(own, s);
  return KM_FAIL(own->pool.context, KM_ERROR_CONVERGENCE,
                 "the sweep found no solution past s = %g even with its shortest step; use more "
                 "steps, or end it before the structure ceases to exist",
                 s);
}

static km_status run(sweep *own, const km_sweep_options *given, const km_iterate_options *iterate) {
  km_context *context = own->pool.context;
  km_sweep_options *options = &own->options;
  km_sweep_options_init(options);
  KM_TRY(km_options_read(context, given, options, sizeof *options));
  KM_REQUIRE(context, options->steps >= 1 && options->history >= 1 && options->count >= 0,
             "a sweep has %d steps and a history of %d; give 1 or more of each", options->steps,
             options->history);
  own->capacity = (int)km_min(options->history, KM_MOST_PATH_HISTORY);
  KM_HOST_ARRAY(&own->pool, own->fields, own->capacity * own->radial->length);
  KM_HOST_ARRAY(&own->pool, own->origins, options->count);
  for (int i = 0; i < options->count; i++) {
    KM_TRY(km_radial_get(own->radial, options->parameters[i], &own->origins[i]));
  }
  const km_status at_end = move_to(own, 1);
  KM_TRY(move_to(own, 0));
  if (at_end != KM_OK) {
    return KM_FAIL(context, at_end, "along the sweep, %s", km_context_message(context));
  }
  KM_TRY(km_radial_iteration_open(own->radial, iterate, &own->iteration));
  return follow_path(own);
}

km_status km_radial_sweep(km_radial *radial, const km_sweep_options *options,
                          const km_iterate_options *iterate) {
  sweep own = {.pool = {.context = radial->pool.context}, .radial = radial};
  const km_status status = run(&own, options, iterate);
  km_radial_iteration_close(&own.iteration);
  km_pool_release(&own.pool);
  return status;
}
