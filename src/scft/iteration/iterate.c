#include "scft/iteration/iterate.h"

#include <limits.h>
#include <string.h>

#include "crystal/group.h"
#include "scft/iteration/knob.h"

static const km_iterate_options default_options = {.size = sizeof default_options,
                                                   .epsilon = 1e-8,
                                                   .max_iterations = 200,
                                                   .max_history = 50,
                                                   .norm_form = KM_FORM_BASIS,
                                                   .flexible = {true, true, true, true, true, true},
                                                   .scale_stress = 10,
                                                   .accelerate = true,
                                                   .lambda = 1,
                                                   .ramp = 0.9};

void km_iterate_options_fill(km_iterate_options *options, size_t size) {
  km_options_fill(options, size, &default_options, sizeof default_options);
}

static km_status check_options(const km_scft *scft, const km_iterate_options *options) {
  km_context *context = scft->pool.context;
  KM_TRY(km_check_positive(context, "epsilon", options->epsilon));
  KM_TRY(km_check_positive(context, "the weight of stress", options->scale_stress));
  KM_TRY(km_check_positive(context, "lambda", options->lambda));
  KM_REQUIRE(context, options->ramp >= 0 && options->ramp < 1,
             "the ramp of lambda is %g; give at least 0 and less than 1", options->ramp);
  KM_REQUIRE(context, options->max_iterations >= 0 && options->max_history >= 0,
             "the most iterations or the history is negative; give 0 or more");
  KM_REQUIRE(context,
             (unsigned)options->norm <= KM_NORM_MAX &&
                 (unsigned)options->norm_form <= KM_FORM_BASIS,
             "the error norm is unknown; give a km_error_norm and a km_field_form");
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
  *iteration = (km_iteration){
      .pool = {.context = scft->pool.context}, .scft = scft, .options = default_options};
  KM_TRY(
      km_options_read(scft->pool.context, options, &iteration->options, sizeof iteration->options));
  KM_TRY(check_options(scft, &iteration->options));
  KM_DEVICE_ARRAY(&iteration->pool, iteration->start.w, scft->length);
  return KM_OK;
}

static void drop_attempt(km_iteration *iteration) {
  km_pool_release(&iteration->descent.pool);
  km_pool_release(&iteration->preconditioner.pool);
  km_coarse_close(&iteration->coarse);
  iteration->is_reusable = false;
}

void km_iteration_close(km_iteration *iteration) {
  drop_attempt(iteration);
  km_pool_release(&iteration->pool);
}

static int64_t held_bytes(const km_iteration *iteration) {
  return iteration->held + iteration->pool.device_bytes + km_coarse_bytes(&iteration->coarse) +
         iteration->preconditioner.pool.device_bytes + iteration->descent.pool.device_bytes;
}

static bool needs_stress(const km_iteration *iteration) {
  bool any = false;
  for (int p = 0; p < km_lattice_parameter_count(km_scft_cell(iteration->scft).lattice); p++) {
    any |= iteration->options.flexible[p];
  }
  return any;
}

/* PSCF's gauge for a canonical system: mean w = chi mean c. */
static void fix_gauge(km_scft *scft) {
  const km_mixture *mixture = scft->mixture;
  if (!km_mixture_is_canonical(mixture)) {
    return;
  }
  memset(scft->means, 0, sizeof scft->means);
  for (int s = 0; s < km_species_count(mixture); s++) {
    const km_species *species = &mixture->species[s];
    const double density = species->amount / km_species_size(mixture, s);
    for (int b = species->first_block; b < species->first_block + species->block_count; b++) {
      for (int i = 0; i < mixture->monomers; i++) {
        scft->means[i] +=
            mixture->chi[i][mixture->blocks[b].monomer] * density * mixture->blocks[b].length;
      }
    }
  }
  scft->has_overlaps = false;
}

static km_status open_descent(km_iteration *iteration, const km_level *level) {
  km_pool_release(&iteration->descent.pool);
  KM_TRY(km_descent_create(iteration->scft, &iteration->options, level, &iteration->preconditioner,
                           held_bytes(iteration), &iteration->descent));
  return km_descent_begin(&iteration->descent);
}

static km_status open_plain(km_iteration *iteration) {
  drop_attempt(iteration);
  KM_TRY(km_preconditioner_create(iteration->scft, &iteration->options, true, 1,
                                  &iteration->preconditioner));
  return open_descent(iteration, &iteration->scft->level);
}

static km_status run_fine(km_iteration *iteration, int most_steps, int patience) {
  const km_goal goal = {iteration->options.epsilon, most_steps, patience, &iteration->count};
  return km_descent_run(&iteration->descent, goal);
}

static bool has_converged(const km_iteration *iteration) {
  return iteration->descent.error < iteration->options.epsilon;
}

static km_status renew_jacobian(km_iteration *iteration, double shift) {
  km_preconditioner *preconditioner = &iteration->preconditioner;
  const int64_t size = km_head_length(&preconditioner->head);
  double *derivatives = preconditioner->factors;
  int *pivots = preconditioner->pivots;
  if (derivatives == NULL) {
    KM_HOST_ARRAY(&preconditioner->pool, derivatives, size * size);
    KM_HOST_ARRAY(&preconditioner->pool, pivots, size);
  }
  double t0 = km_seconds();
  KM_TRY(km_coarse_differentiate(iteration->scft, &iteration->coarse, &preconditioner->head,
                                 held_bytes(iteration), derivatives));
  double t1 = km_seconds();
  km_equations_split(iteration->scft->mixture, &preconditioner->split);
  km_preconditioner_factorise(preconditioner, iteration->scft->mixture, derivatives, pivots, shift);
  if (knob("INFO", 0))
    fprintf(stderr, "[J %.1f LU %.1f ms] ", (t1 - t0) * 1e3, (km_seconds() - t1) * 1e3);
  return KM_OK;
}

static km_status run_accelerated(km_iteration *iteration) {
  km_scft *scft = iteration->scft;
  km_coarse *coarse = &iteration->coarse;
  km_descent *descent = &iteration->descent;
  drop_attempt(iteration);
  KM_TRY(km_coarse_open(scft, km_solver_spare_bytes(scft, held_bytes(iteration)) / 4, coarse));
  const bool has_coarse = coarse->level.molecules != NULL;
  KM_TRY(km_solver_solve(scft, needs_stress(iteration)));
  KM_TRY(km_preconditioner_create(scft, &iteration->options, false,
                                  has_coarse ? coarse->dense_functions : 100,
                                  &iteration->preconditioner));
  if (has_coarse) {
    if (knob("J0", 1)) {
      KM_TRY(renew_jacobian(iteration, knob("S0", 0.1)));
      scft->is_solved = true;
    }
    KM_TRY(open_descent(iteration, &coarse->level));
    descent->warm = (int)knob("WARM", 0);
    double n0 = scft->statistics.values[KM_SCFT_COARSE_SOLVES];
    KM_TRY(km_descent_run(
        descent, (km_goal){descent->error * knob("RED", 0.01), (int)knob("CMAX", 100), 30, NULL}));
    if (knob("INFO", 0))
      fprintf(stderr, "[early %.0f err %.1e] ", scft->statistics.values[KM_SCFT_COARSE_SOLVES] - n0,
              descent->error);
    if (knob("J1", 1))
      KM_TRY(renew_jacobian(iteration, knob("S1", 0.01)));
    km_solver_forget_solution(scft);
    if (knob("MID", 0) > 0) {
      KM_TRY(km_solver_solve(scft, true));
      KM_TRY(open_descent(iteration, &coarse->level));
      KM_TRY(km_descent_run(descent, (km_goal){descent->error * knob("MID", 0), 100, 30, NULL}));
      km_solver_forget_solution(scft);
    }
  }
  KM_TRY(open_descent(iteration, &scft->level));
  return run_fine(iteration, iteration->options.max_iterations, 60);
}

km_status km_iteration_converge(km_iteration *iteration, bool reuses) {
  km_scft *scft = iteration->scft;
  const km_iterate_options *options = &iteration->options;
  (void)reuses;
  KM_TRY(km_mixture_check_amounts(scft->mixture));
  iteration->count = 0;
  KM_TRY(km_solver_solve(scft, needs_stress(iteration)));
  KM_TRY(open_plain(iteration));
  if (options->on_iteration != NULL) {
    options->on_iteration(options->user, 0, iteration->descent.error);
  }
  fix_gauge(scft);
  KM_TRY(km_snapshot_take(scft, scft->length, iteration->descent.error, &iteration->start));
  if (!has_converged(iteration) && options->accelerate && !knob("PLAIN", 0)) {
    KM_TRY(run_accelerated(iteration));
    if (!has_converged(iteration)) {
      KM_TRY(km_snapshot_restore(scft, scft->length, &iteration->start));
      KM_TRY(open_plain(iteration));
    }
  }
  if (!knob("NOFALL", 0))
    KM_TRY(run_fine(iteration, options->max_iterations, INT_MAX));
  scft->statistics.values[KM_SCFT_ITERATIONS] = iteration->count;
  scft->statistics.values[KM_SCFT_ERROR] = iteration->descent.error;
  if (!has_converged(iteration)) {
    return KM_FAIL(scft->pool.context, KM_ERROR_CONVERGENCE,
                   "the error is still %.3g after %d iterations; allow more, or start from a "
                   "closer field and cell",
                   iteration->descent.error, iteration->count);
  }
  return KM_OK;
}

km_status km_scft_iterate(km_scft *scft, const km_iterate_options *options) {
  const double start = km_seconds();
  km_iteration iteration;
  km_status status = km_iteration_open(scft, options, &iteration);
  if (status == KM_OK) {
    status = km_iteration_converge(&iteration, false);
  }
  km_iteration_close(&iteration);
  scft->statistics.values[KM_SCFT_SECONDS] += km_seconds() - start;
  return status;
}
