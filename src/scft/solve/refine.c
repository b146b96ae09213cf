/* Refines the mesh and the contour step, either to meet the error tolerances or to retry an
 * iteration that failed because they were too coarse. */
#include <string.h>

#include "core/print.h"
#include "scft/solve/iterate.h"

/* A refinement aims at this fraction of the tolerance, so that it lasts through part of a sweep. */
static const double target_share = 0.2;
/* When the mesh or ds is refined, so is the other if its error is over this share of tolerance. */
static const double joint_share = 0.5;
/* Each further digit of the free energy needs mesh_reach() to rise by this much. */
static const double reach_per_digit = 0.55;
static const double least_growth = 1.2;
/* Rounding in the propagators hides a contour error below these, in kT for each chain. */
static const double least_contour_errors[] = {[KM_DOUBLE] = 1e-11, [KM_SINGLE] = 1e-5};
/* An iteration may fail if mesh_reach() < safe_reach, or if ds x chi > safe_step. A retry uses
 * 1.5 x safe_reach, and safe_step / 2. */
static const double safe_reach = 2;
static const double safe_step = 0.5;

enum {
  MAX_ROUNDS = 8,
  /* If max_iterations is below this, a failure to converge is not blamed on the mesh or ds. */
  LEAST_STALL = 50
};

/* Gives the mesh's largest wavenumber times an interface's width, b / sqrt(6 chi). Axes of one or
 * two points are ignored. */
static double mesh_reach(const km_scft *scft) {
  const km_space_options *space = &scft->space->options;
  double wave = INFINITY;
  for (int a = 0; a < space->mesh.dimension; a++) {
    const double size = (double)space->mesh.size[a];
    wave = size > 2 ? fmin(wave, sqrt(scft->space->metric.g[a][a]) * size / 2) : wave;
  }
  return wave * km_interface_width(scft->mixture);
}

static km_mesh safer_mesh(const km_scft *scft) {
  return km_finer_mesh(scft->basis->group, &scft->space->options.mesh,
                       1.5 * safe_reach / mesh_reach(scft));
}

static void release_propagators(km_scft *scft) {
  km_molecules_close(&scft->molecules);
  km_solver_forget_solution(scft);
}

/* Converges a copy of `from` at another resolution. Meanwhile iteration->scft frees its propagators
 * and its mixer, and afterwards its statistics include the copy's work. */
static km_status solve_copy(km_iteration *iteration, km_scft *from, const km_resolution *resolution,
                            km_scft **copy) {
  km_scft *scft = iteration->scft;
  km_pool_release(&iteration->anderson.pool);
  iteration->is_reusable = false;
  release_propagators(scft);
  release_propagators(from);
  const int64_t held = iteration->held + iteration->pool.device_bytes;
  const int64_t spare = km_solver_spare_bytes(from, from == scft ? held : 0);
  KM_TRY(km_solver_copy(from, resolution, spare, copy));
  const km_cell rest_cell = km_scft_cell(from);
  KM_SCOPED(km_iteration_close) km_iteration own = {0};
  KM_TRY(km_iteration_open(*copy, &iteration->options, &own));
  const km_status status = km_iteration_converge_stable(&own, false, &rest_cell);
  const km_scft_statistic counts[] = {KM_SCFT_ITERATIONS, KM_SCFT_SOLVES, KM_SCFT_COARSE_SOLVES,
                                      KM_SCFT_SOLVE_SECONDS, KM_SCFT_COARSE_SECONDS};
  for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
    scft->statistics[counts[i]] += (*copy)->statistics[counts[i]];
  }
  km_solver_spare_bytes(scft, held + (int64_t)(*copy)->statistics[KM_SCFT_PEAK_BYTES]);
  return status;
}

/* Replaces the iteration's solver by a converged copy. */
static km_status adopt(km_iteration *iteration, km_scft *copy) {
  km_scft *scft = iteration->scft;
  const km_iterate_options options = iteration->options;
  const int64_t held = iteration->held;
  scft->statistics[KM_SCFT_ERROR] = copy->statistics[KM_SCFT_ERROR];
  km_solver_replace(scft, copy);
  km_iteration_close(iteration);
  KM_TRY(km_iteration_open(scft, &options, iteration));
  km_order order = KM_ORDER_PATTERNED;
  KM_TRY(km_scft_get_order(scft, &order));
  iteration->is_uniform = order != KM_ORDER_PATTERNED;
  iteration->held = held;
  return KM_OK;
}

/* Tells whether a solution's errors exceed the tolerances, and which resolution would meet them. */
static km_status find_needed(km_scft *solved, km_errors tolerated, km_resolution *needed,
                             bool *is_finer) {
  km_errors errors;
  KM_TRY(km_scft_get_errors(solved, &errors.mesh, &errors.contour));
  *needed = (km_resolution){km_scft_mesh(solved), solved->options.ds};
  const double contour = fmax(tolerated.contour, least_contour_errors[solved->options.precision]);
  const double contour_share =
      tolerated.contour > 0 && !km_solver_is_exact(solved) ? errors.contour / contour : 0;
  const double mesh_share =
      tolerated.mesh > 0 && km_solver_can_change_mesh(solved) ? errors.mesh / tolerated.mesh : 0;
  *is_finer = contour_share > 1 || mesh_share > 1;
  if (contour_share > joint_share) {
    needed->ds = km_longest_step(solved->mixture, solved->options.ds) *
                 fmax(0.25, pow(target_share / contour_share, 1 / KM_CONTOUR_ORDER));
  }
  if (mesh_share > joint_share) {
    const double digits = log10(mesh_share / target_share);
    const double growth = 1 + reach_per_digit * digits / mesh_reach(solved);
    needed->mesh =
        km_finer_mesh(solved->basis->group, &needed->mesh, fmin(fmax(growth, least_growth), 2));
  }
  return KM_OK;
}

/* Solves ever finer copies until one is within the tolerances, and adopts that copy. */
static km_status hold_accuracy(km_iteration *iteration) {
  km_scft *scft = iteration->scft;
  km_context *context = scft->pool.context;
  if ((scft->tolerated.mesh == 0 && scft->tolerated.contour == 0) || iteration->is_uniform) {
    return KM_OK;
  }
  KM_SCOPED(km_solver_close) km_scft *finest = NULL;
  for (int round = 0; round < MAX_ROUNDS; round++) {
    km_scft *solved = round > 0 ? finest : scft;
    km_resolution needed;
    bool is_finer = false;
    KM_TRY(find_needed(solved, scft->tolerated, &needed, &is_finer));
    if (!is_finer) {
      return round > 0 ? adopt(iteration, finest) : KM_OK;
    }
    KM_SCOPED(km_solver_close) km_scft *finer = NULL;
    const km_status status = solve_copy(iteration, solved, &needed, round > 0 ? &finer : &finest);
    if (status != KM_OK && status != KM_CANCELLED) {
      return KM_FAIL(context, status, "on refining to hold the accuracy, %s", context->message);
    }
    KM_TRY(status);
    if (round > 0) {
      km_solver_replace(finest, finer);
    }
  }
  return KM_FAIL(context, KM_ERROR_CONVERGENCE,
                 "%d refinements of the mesh and ds did not reach the accuracy; ask for less, or "
                 "lower epsilon",
                 MAX_ROUNDS);
}

static bool has_long_steps(const km_scft *scft) {
  return !km_solver_is_exact(scft) &&
         km_longest_step(scft->mixture, scft->options.ds) * km_mixture_segregation(scft->mixture) >
             safe_step;
}

/* Adds advice to the message of a failure after which no finer resolution was tried. */
static km_status suggest_resolution(const km_scft *scft, km_status status) {
  km_context *context = scft->pool.context;
  if (status == KM_ERROR_CONVERGENCE && has_long_steps(scft)) {
    km_set_message(context, "%s. At this chi the cause may be ds; try %.2g", context->message,
                   safe_step / 2 / km_mixture_segregation(scft->mixture));
  }
  if (status == KM_ERROR_CONVERGENCE && mesh_reach(scft) < safe_reach) {
    const km_mesh mesh = safer_mesh(scft);
    km_set_message(context, "%s. The mesh is coarse for these interfaces; try %s", context->message,
                   km_mesh_show(&mesh).text);
  }
  return status;
}

/* Describes a failed iteration while finer resolutions are tried. */
typedef struct failure {
  km_iteration *iteration;
  const km_cell *rest_cell;
  km_status status; /* A retry that succeeds sets this to KM_OK. */
  km_snapshot start;
  char message[KM_MESSAGE_BYTES];
} failure;

static bool is_failure(km_status status) {
  return status == KM_ERROR_CONVERGENCE || status == KM_ERROR_INPUT;
}

/* Converges at a finer resolution, and from that solution at the original resolution. If only the
 * finer one converges, the solver adopts it, unless the caller has fixed the mesh. */
static km_status retry_at(failure *own, const km_resolution *finer) {
  km_scft *scft = own->iteration->scft;
  KM_SCOPED(km_solver_close) km_scft *copy = NULL;
  KM_TRY(km_snapshot_restore(scft, &own->start));
  km_status status = solve_copy(own->iteration, scft, finer, &copy);
  km_order order = KM_ORDER_UNIFORM;
  status = status == KM_OK ? km_scft_get_order(copy, &order) : status;
  if (status != KM_OK || order != KM_ORDER_PATTERNED) {
    return is_failure(status) ? KM_OK : status;
  }
  const double count = scft->statistics[KM_SCFT_ITERATIONS];
  release_propagators(copy);
  KM_TRY(km_solver_pass_state(copy, scft));
  status = km_iteration_converge_stable(own->iteration, false, own->rest_cell);
  scft->statistics[KM_SCFT_ITERATIONS] += count;
  if (status == KM_OK ? !own->iteration->is_uniform : !is_failure(status)) {
    own->status = KM_OK;
    return status;
  }
  if (copy->basis == scft->basis || scft->tolerated.mesh > 0) {
    own->status = KM_OK;
    return adopt(own->iteration, copy);
  }
  km_format(own->message, sizeof own->message,
            "the mesh is too coarse for these interfaces, and no solution was found on it; the "
            "same start converges with mesh %s and ds %.3g, so use those",
            km_mesh_show(&finer->mesh).text, finer->ds);
  return KM_OK;
}

/* Tries a shorter contour step first, since that leaves the caller's mesh as it is, and then a
 * finer mesh. If neither helps, the solver goes back to the best state of the failed iteration. */
static km_status recover(failure *own) {
  km_scft *scft = own->iteration->scft;
  KM_SCOPED_POOL(pool, scft->pool.context);
  memcpy(own->message, pool.context->message, sizeof own->message);
  km_snapshot best;
  KM_DEVICE_ARRAY(&pool, best.w, scft->length);
  KM_TRY(km_snapshot_take(scft, scft->statistics[KM_SCFT_ERROR], &best));
  KM_TRY(km_snapshot_restore(scft, &own->start));
  km_resolution finer = {km_scft_mesh(scft), scft->options.ds};
  const bool has_coarse_mesh = mesh_reach(scft) < safe_reach && km_solver_can_change_mesh(scft);
  const km_mesh mesh = safer_mesh(scft);
  km_status status = KM_OK;
  if (has_long_steps(scft)) {
    finer.ds = safe_step / 2 / km_mixture_segregation(scft->mixture);
    status = retry_at(own, &finer);
  }
  if (status == KM_OK && own->status != KM_OK && has_coarse_mesh) {
    finer.mesh = mesh;
    status = retry_at(own, &finer);
  }
  if (own->status == KM_OK) {
    return status;
  }
  KM_TRY(km_snapshot_restore(scft, &best));
  scft->statistics[KM_SCFT_ERROR] = best.error;
  /* If the finer mesh does not fit in memory, the first failure is the one to report. */
  KM_TRY(status == KM_ERROR_MEMORY ? KM_OK : status);
  return KM_FAIL(pool.context, own->status, "%s", own->message);
}

static km_status converge_or_recover(km_iteration *iteration, bool reuses,
                                     const km_cell *rest_cell) {
  km_scft *scft = iteration->scft;
  const bool is_suspect = iteration->options.max_iterations >= LEAST_STALL &&
                          (has_long_steps(scft) || mesh_reach(scft) < safe_reach);
  if (!is_suspect) {
    return km_iteration_converge_stable(iteration, reuses, rest_cell);
  }
  if (!scft->retries_finer || !iteration->options.accelerate) {
    return suggest_resolution(scft, km_iteration_converge_stable(iteration, reuses, rest_cell));
  }
  KM_SCOPED_POOL(pool, scft->pool.context);
  failure own = {.iteration = iteration, .rest_cell = rest_cell};
  KM_DEVICE_ARRAY(&pool, own.start.w, scft->length);
  KM_TRY(km_snapshot_take(scft, 0, &own.start));
  iteration->held += pool.device_bytes;
  own.status = km_iteration_converge_stable(iteration, reuses, rest_cell);
  iteration->held -= pool.device_bytes;
  return is_failure(own.status) ? recover(&own) : own.status;
}

km_status km_iteration_converge_refined(km_iteration *iteration, bool reuses,
                                        const km_cell *rest_cell) {
  KM_TRY(converge_or_recover(iteration, reuses, rest_cell));
  return hold_accuracy(iteration);
}

km_status km_scft_iterate(km_scft *scft, const km_iterate_options *options) {
  KM_TIME_SCOPE(scft->statistics[KM_SCFT_SECONDS]);
  const km_cell rest_cell = km_scft_cell(scft);
  KM_SCOPED(km_iteration_close) km_iteration iteration = {0};
  KM_TRY(km_iteration_open(scft, options, &iteration));
  return km_iteration_converge_refined(&iteration, false, &rest_cell);
}
