/* Reaching a phase with no starting field. A seed converges most surely a little way past the
 * spinodal: nearer, it melts, and further, the first steps are too violent. So the search seeds
 * there, on a coarse mesh, and follows the phase in chi to the state asked for. */
#include <stdlib.h>

#include "crystal/cell.h"
#include "scft/phases/melt.h"
#include "scft/phases/trial.h"
#include "scft/solver.h"

static const double rough_accuracy = 3e-3;
/* In ln chi. */
static const double longest_stride = 0.5;
static const double shortest_stride = 0.02;

/* The attempts, in order: the range of chi over its spinodal value, and the cell over its guess. */
static const struct {
  double least_quench, most_quench, stretch;
} attempts[] = {{1.05, 2.5, 1}, {1.4, 1.4, 1.06}, {1.12, 1.12, 0.97}, {2, 2, 1.12}};

typedef struct search {
  const km_mixture *goal;
  const km_target *target;
  const km_scft_options *options;
  km_mixture *mixture; /* canonical, with chi scaled */
  km_trial trial;
  km_pattern pattern; /* the last field that was the phase */
  km_verdict verdict;
} search;

static void scale_chi(const search *state, double scale, km_mixture *mixture) {
  for (int i = 0; i < mixture->monomers; i++) {
    for (int j = 0; j < mixture->monomers; j++) {
      mixture->chi[i][j] = scale * state->goal->chi[i][j];
    }
  }
}

static void stretch_cell(km_cell *cell, double factor) {
  for (int p = 0; p < km_lattice_parameter_count(cell->lattice); p++) {
    cell->parameters[p] *= km_lattice_parameter_is_angle(cell->lattice, p) ? 1 : factor;
  }
}

static bool has_phase(const search *state, km_status status) {
  return status == KM_OK && state->verdict.outcome == KM_OUTCOME_PHASE;
}

/* Whether another start might do better. A field that overflows is reported as wrong input. */
static bool is_setback(km_status status) {
  return status == KM_OK || status == KM_ERROR_CONVERGENCE;
}

/* The stress of a seed means little, so the cell waits until the field has settled. */
static km_status grow(search *state, double stretch) {
  km_cell cell;
  km_resolution resolution;
  km_trial_close(&state->trial);
  KM_TRY(km_target_cell(state->mixture, state->target, &cell));
  stretch_cell(&cell, stretch);
  KM_TRY(km_target_resolution(state->mixture, state->target, &cell, rough_accuracy, &resolution));
  KM_TRY(km_trial_open(state->mixture, state->target, &cell, &resolution, state->options,
                       &state->trial));
  KM_TRY(km_trial_seed(&state->trial));
  km_iterate_options rigid;
  km_iterate_options_init(&rigid);
  rigid.epsilon = 3e-3;
  rigid.max_iterations = 40;
  for (int p = 0; p < KM_MAX_CELL_PARAMETERS; p++) {
    rigid.flexible[p] = false;
  }
  const km_status status = km_scft_iterate(state->trial.scft, &rigid);
  return is_setback(status) ? km_trial_converge(&state->trial, rough_accuracy, &state->verdict)
                            : status;
}

/* Solves at chi = scale x the goal's, from the pattern at `from` x the goal's. */
static km_status stride_to(search *state, double from, double scale) {
  km_pattern start = state->pattern;
  stretch_cell(&start.cell, pow(scale / from, 0.2));
  scale_chi(state, scale, state->mixture);
  km_trial_close(&state->trial);
  return km_trial_solve_from(state->mixture, state->target, &start, rough_accuracy, state->options,
                             &state->trial, &state->verdict);
}

/* Leaves the pattern at the goal's chi, unless the phase ends on the way. */
static km_status follow(search *state, double scale) {
  double stride = longest_stride;
  KM_TRY(km_pattern_take(state->trial.scft, &state->pattern));
  while (scale != 1) {
    const double left = -log(scale);
    stride = fmin(stride, fabs(left));
    const double next = stride == fabs(left) ? 1 : scale * exp(copysign(stride, left));
    const km_status status = stride_to(state, scale, next);
    if (has_phase(state, status)) {
      KM_TRY(km_pattern_take(state->trial.scft, &state->pattern));
      scale = next;
    } else if (!is_setback(status) || stride < shortest_stride) {
      return status;
    } else {
      stride /= 2;
    }
  }
  return KM_OK;
}

static km_status find_rough(search *state) {
  km_onset onset;
  KM_TRY(km_melt_onset(state->mixture, state->target->domains, &onset));
  km_status status = KM_ERROR_CONVERGENCE;
  km_verdict first = {KM_OUTCOME_PHASE, NULL};
  for (size_t i = 0; i < sizeof attempts / sizeof *attempts && is_setback(status); i++) {
    const double quench =
        fmin(fmax(onset.quench, attempts[i].least_quench), attempts[i].most_quench);
    const bool is_as_given = onset.quench < 0.05 || (state->target->guess != NULL && i == 0);
    const double scale = is_as_given ? 1 : quench / onset.quench;
    scale_chi(state, scale, state->mixture);
    status = grow(state, attempts[i].stretch);
    if (has_phase(state, status)) {
      status = follow(state, scale);
      if (status == KM_OK && (state->verdict.outcome != KM_OUTCOME_CHANGED)) {
        return KM_OK;
      }
    }
    first = status == KM_OK && first.outcome == KM_OUTCOME_PHASE ? state->verdict : first;
  }
  if (is_setback(status) && first.outcome != KM_OUTCOME_PHASE) {
    state->verdict = first;
    return KM_OK;
  }
  return status;
}

static km_status search_phase(search *state, double accuracy, km_trial *trial) {
  KM_TRY(km_mixture_check_amounts(state->goal));
  if (km_structure_is_melt(state->target->structure)) {
    km_resolution resolution;
    const km_cell *cell = &state->target->structure->cell;
    KM_TRY(km_target_resolution(state->goal, state->target, cell, accuracy, &resolution));
    KM_TRY(km_trial_open(state->goal, state->target, cell, &resolution, state->options, trial));
    KM_TRY(km_trial_seed(trial));
    return km_trial_converge(trial, accuracy, &state->verdict);
  }
  KM_TRY(km_mixture_copy(state->goal->context, state->goal, &state->mixture));
  KM_TRY(find_rough(state));
  km_trial_close(&state->trial);
  if (state->verdict.outcome != KM_OUTCOME_PHASE) {
    return KM_OK;
  }
  return km_trial_solve_from(state->goal, state->target, &state->pattern, accuracy, state->options,
                             trial, &state->verdict);
}

km_status km_trial_solve_cold(const km_mixture *mixture, const km_target *target, double accuracy,
                              const km_scft_options *options, km_trial *trial,
                              km_verdict *verdict) {
  *trial = (km_trial){0};
  search state = {.goal = mixture, .target = target, .options = options};
  const km_status status = search_phase(&state, accuracy, trial);
  *verdict = state.verdict;
  km_trial_close(&state.trial);
  km_pattern_release(&state.pattern);
  km_mixture_destroy(state.mixture);
  return status;
}
