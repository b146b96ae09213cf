/* Reaching a phase with no starting field. A seed converges best at fixed composition, a little
 * past the spinodal: closer to it the seed melts, and further away the first steps overshoot. So
 * the seed is solved there, on a coarse mesh, and then followed in chi and mu to the goal. */
#include <string.h>

#include "crystal/cell.h"
#include "scft/model/interaction.h"
#include "scft/model/melt.h"
#include "scft/phases/solver.h"
#include "scft/solver.h"

static const double rough_accuracy = 2e-2;
/* When solves keep failing, the error allowed in mesh and contour is multiplied by this. */
static const double tightening = 0.03;
/* The longest and shortest steps on the path from seed to goal, in ln chi and in kT for mu. */
static const double longest_stride = 0.5;
static const double shortest_stride = 0.02;

typedef struct attempt {
  double weakest, strongest; /* the range allowed for the seed's chi over its spinodal value */
  double stretch;            /* the cell over its first guess */
  double evenness;           /* the phi of species with a mu: 0 as in the melt, 1 all equal */
  double accuracy;           /* in units of rough_accuracy */
} attempt;

static const attempt attempts[] = {{1.05, 2.5, 1, 0.1, 1},
                                   {1.4, 1.4, 1.06, 0.6, 0.2},
                                   {1.12, 1.12, 0.97, 0.1, 0.1},
                                   {2, 2, 1.2, 1, 1},
                                   {1.8, 1.8, 0.9, 0.6, 0.1}};

/* The largest factor by which chi is raised for a seed, in a quick solve and in a full one. */
static const double most_quick_scale = 1.4;
static const double most_scale = 4;

enum {
  ATTEMPTS = sizeof attempts / sizeof *attempts,
  RIGID_ITERATIONS = 40,
  QUICK_RIGID_ITERATIONS = 8,
  MAX_STALLS = 2,
  MAX_QUICK_SETBACKS = 2,
  MAX_PATHS = 2 /* A third path from a good seed would only end where the first two did. */
};

typedef struct cold_start {
  km_pool pool;
  const km_mixture *goal;
  const km_target *target;
  km_effort effort;
  km_effort rough;     /* the effort for the seed and for the path from it */
  km_mixture *mixture; /* the state being solved */
  double *phi, *mu;    /* [species], of the seed */
  double log_scale;    /* ln of the seed's chi over the goal's */
  km_structure_solver solver;
  km_miller_field field; /* the last field that was classified as the target */
  km_classification classification;
} cold_start;

static bool is_open(const cold_start *state, int species) {
  return state->goal->species[species].ensemble == KM_FIXED_MU;
}

/* A quick solve also follows a new structure, which might be lower than all that have names. */
static bool has_solution(const cold_start *state, km_status status) {
  return status == KM_OK && (state->classification.outcome == KM_OUTCOME_PHASE ||
                             (state->effort.is_quick && state->classification.is_new));
}

/* Whether this status allows another attempt: success, or a failure to converge. */
static bool may_go_on(km_status status) {
  return status == KM_OK || status == KM_ERROR_CONVERGENCE;
}

static km_status choose_seed_state(cold_start *state, const attempt *plan, bool keeps_chi) {
  double w[KM_MAX_MONOMERS];
  km_melt_solve(state->goal, state->phi, w);
  double available = 0;
  int open = 0;
  for (int s = 0; s < km_species_count(state->goal); s++) {
    available += is_open(state, s) ? state->phi[s] : 0;
    open += is_open(state, s);
  }
  for (int s = 0; s < km_species_count(state->goal); s++) {
    state->phi[s] += is_open(state, s) ? plan->evenness * (available / open - state->phi[s]) : 0;
    state->mixture->species[s].ensemble = KM_FIXED_PHI;
    state->mixture->species[s].amount = state->phi[s];
  }
  km_interaction_scale(state->mixture, state->goal, 1);
  km_onset onset;
  KM_TRY(km_target_onset(state->mixture, state->target, &onset));
  const double wanted = fmin(fmax(onset.chi_over_spinodal, plan->weakest), plan->strongest);
  const double most = state->effort.is_quick ? most_quick_scale : most_scale;
  state->log_scale = keeps_chi || onset.chi_over_spinodal < 0.05
                         ? 0
                         : log(fmin(wanted / onset.chi_over_spinodal, most));
  km_interaction_scale(state->mixture, state->goal, exp(state->log_scale));
  return KM_OK;
}

static km_status match_amplitude(cold_start *state, double amplitude) {
  km_miller_field *seed = &state->field;
  KM_TRY(km_miller_field_get(state->solver.scft, seed));
  const double scale = amplitude / fmax(km_miller_field_amplitude(seed), amplitude / 2);
  for (int64_t at = 0; at < seed->count * seed->monomers; at++) {
    seed->w[at] *= at % seed->count == 0 ? 1 : scale;
  }
  return km_miller_field_set(seed, state->solver.scft);
}

/* Solves from a seed. A seed's stress means little, so the cell is held fixed at first. */
static km_status grow(cold_start *state, double stretch) {
  km_cell cell;
  km_resolution resolution;
  km_structure_solver_close(&state->solver);
  KM_TRY(km_target_cell(state->mixture, state->target, &cell));
  const km_likeness *like = state->effort.like;
  km_cell_stretch(&cell, like != NULL ? like->stretch : stretch);
  KM_TRY(km_target_resolution(state->mixture, state->target, &cell, state->rough.accuracy,
                              &resolution));
  KM_TRY(km_structure_solver_open(state->mixture, state->target, &cell, &resolution, state->rough,
                                  &state->solver));
  KM_TRY(km_structure_seed(&state->solver));
  KM_TRY(like != NULL ? match_amplitude(state, like->amplitude) : KM_OK);
  km_iterate_options rigid;
  km_iterate_options_init(&rigid);
  rigid.epsilon = state->effort.is_quick ? 3e-2 : 3e-3;
  rigid.max_iterations = state->effort.is_quick ? QUICK_RIGID_ITERATIONS : RIGID_ITERATIONS;
  memset(rigid.flexible, 0, sizeof rigid.flexible);
  const km_status status = km_structure_iterate(&state->solver, state->rough, &rigid);
  KM_TRY(may_go_on(status)
             ? km_structure_converge(&state->solver, state->rough, &state->classification)
             : status);
  const km_cell grown = km_scft_cell(state->solver.scft);
  if (state->effort.is_quick && km_cell_is_unbound(&grown, &cell)) {
    state->classification = (km_classification){.outcome = KM_OUTCOME_LOST};
  }
  return KM_OK;
}

/* Prepares the path from the seed to the goal, and gives its length. A constant added to w adds N
 * times as much to each mu, and is chosen to bring the seed's mu nearest to the goal's. */
static km_status lay_path(cold_start *state, double *length) {
  const km_mixture *goal = state->goal;
  KM_TRY(km_miller_field_get(state->solver.scft, &state->field));
  KM_TRY(km_scft_get_species(state->solver.scft, state->phi, state->mu));
  double gap = 0;
  double weight = 0;
  for (int s = 0; s < km_species_count(goal); s++) {
    const double share = is_open(state, s) ? state->phi[s] : 0;
    gap += share > 0 ? share * (goal->species[s].amount - state->mu[s]) : 0;
    weight += share * km_species_size(goal, s);
  }
  const double shift = weight > 0 ? gap / weight : 0;
  for (int i = 0; i < goal->monomers; i++) {
    state->field.w[i * state->field.count] += shift;
  }
  *length = fabs(state->log_scale);
  for (int s = 0; s < km_species_count(goal); s++) {
    state->mu[s] += shift * km_species_size(goal, s);
    *length = fmax(*length, is_open(state, s) ? fabs(goal->species[s].amount - state->mu[s]) : 0);
  }
  return KM_OK;
}

/* Weak order needs more accuracy: its free energy goes as the fourth power of its amplitude, so a
 * rough mesh or contour could decide whether it exists at all. */
static km_effort next_effort(const cold_start *state) {
  const km_miller_field *field = &state->field;
  const double size = km_mixture_chain_size(state->goal);
  double square = 0;
  for (int64_t at = 0; at < field->count * field->monomers; at++) {
    square += at % field->count == 0 ? 0 : pow(size * field->w[at], 2) / field->monomers;
  }
  km_effort effort = state->rough;
  const double resolved = fmax(state->effort.accuracy, 3e-5 * square * square);
  effort.accuracy = resolved > rough_accuracy ? effort.accuracy : fmin(effort.accuracy, resolved);
  return effort;
}

/* Steps from seed to goal. The fraction of the path that remains goes from `before` to `left`. */
static km_status stride_to(cold_start *state, double before, double left) {
  km_miller_field start = state->field;
  km_cell_stretch(&start.cell, exp(0.2 * (left - before) * state->log_scale));
  km_interaction_scale(state->mixture, state->goal, exp(left * state->log_scale));
  for (int s = 0; s < km_species_count(state->goal); s++) {
    km_mixture_species *species = &state->mixture->species[s];
    *species = state->goal->species[s];
    species->amount += is_open(state, s) ? left * (state->mu[s] - species->amount) : 0;
  }
  km_structure_solver_close(&state->solver);
  return km_structure_solve_from(state->mixture, state->target, &start, next_effort(state),
                                 &state->solver, &state->classification);
}

/* Follows the field to the goal, unless the phase ends on the way. A step that fails is halved, and
 * after the second that stalls, or the first in a quick solve, the mesh is refined. If long steps
 * melt and short ones stall, the solution has a turning point in chi, and counts as melted. */
static km_status follow(cold_start *state) {
  double length = 0;
  KM_TRY(lay_path(state, &length));
  double stride = longest_stride;
  bool was_easy = false;
  bool has_melted = false;
  int stalls = 0;
  int setbacks = 0;
  for (double left = length; left > 0;) {
    stride = fmin(stride, left);
    const km_status status = stride_to(state, left / length, (left - stride) / length);
    KM_TRY(may_go_on(status) ? KM_OK : status);
    if (has_solution(state, status)) {
      KM_TRY(km_miller_field_get(state->solver.scft, &state->field));
      left -= stride;
      stride *= was_easy ? 1.5 : 1;
      was_easy = true;
      continue;
    }
    has_melted |= status == KM_OK && state->classification.outcome == KM_OUTCOME_MELTED &&
                  state->log_scale > 0;
    stalls += status != KM_OK;
    if (stride < shortest_stride || (has_melted && stalls >= MAX_STALLS) ||
        (state->effort.is_quick && ++setbacks == MAX_QUICK_SETBACKS)) {
      const km_classification melted = {KM_OUTCOME_MELTED, .found = km_morphology_at(0)};
      const km_classification lost = {.outcome = KM_OUTCOME_LOST};
      state->classification = status == KM_OK ? state->classification : has_melted ? melted : lost;
      return KM_OK;
    }
    const bool refines = status != KM_OK && (stalls == MAX_STALLS || state->effort.is_quick);
    state->rough.accuracy *= refines ? tightening : 1;
    stride /= 2;
    was_easy = false;
  }
  return KM_OK;
}

/* Tries seeds until one reaches the goal, or melts on the way and so shows that the phase does not
 * exist. If all fail, it reports how the first path ended, or what the first seed became. */
static km_status find_rough(cold_start *state) {
  km_status status = KM_OK;
  km_classification best = {.outcome = KM_OUTCOME_PHASE};
  int paths = 0;
  const int count = state->effort.is_quick || state->effort.is_brief ? 1 : ATTEMPTS;
  for (int i = 0; i < count && paths < MAX_PATHS && may_go_on(status); i++) {
    state->rough.accuracy =
        state->effort.is_quick ? KM_SKETCH_ACCURACY : rough_accuracy * attempts[i].accuracy;
    const bool keeps_chi = state->effort.like != NULL || (state->target->guess != NULL && i == 0);
    KM_TRY(choose_seed_state(state, &attempts[i], keeps_chi));
    status = grow(state, attempts[i].stretch);
    if (has_solution(state, status)) {
      KM_TRY(follow(state));
      if (has_solution(state, KM_OK) || state->classification.outcome == KM_OUTCOME_MELTED) {
        return KM_OK;
      }
      best = paths++ == 0 ? state->classification : best;
    }
    best = status == KM_OK && best.outcome == KM_OUTCOME_PHASE ? state->classification : best;
  }
  if (may_go_on(status) && best.outcome != KM_OUTCOME_PHASE) {
    state->classification = best;
    return KM_OK;
  }
  return status;
}

static km_status solve_melt(cold_start *state, km_structure_solver *solver) {
  km_resolution resolution;
  const km_cell *cell = &state->target->structure->cell;
  KM_TRY(
      km_target_resolution(state->goal, state->target, cell, state->effort.accuracy, &resolution));
  KM_TRY(km_structure_solver_open(state->goal, state->target, cell, &resolution, state->effort,
                                  solver));
  KM_TRY(km_structure_seed(solver));
  return km_structure_converge(solver, state->effort, &state->classification);
}

static km_status search_phase(cold_start *state, km_structure_solver *solver) {
  KM_TRY(km_mixture_check_amounts(state->goal));
  if (km_morphology_is_melt(state->target->structure)) {
    return solve_melt(state, solver);
  }
  KM_TRY(km_mixture_copy(state->pool.context, state->goal, &state->mixture));
  KM_HOST_ARRAY(&state->pool, state->phi, km_species_count(state->goal));
  KM_HOST_ARRAY(&state->pool, state->mu, km_species_count(state->goal));
  KM_TRY(find_rough(state));
  if (!has_solution(state, KM_OK)) {
    return KM_OK;
  }
  km_structure_solver_close(&state->solver);
  km_effort effort = state->effort;
  effort.accuracy = fmin(effort.accuracy, state->rough.accuracy);
  return km_structure_solve_from(state->goal, state->target, &state->field, effort, solver,
                                 &state->classification);
}

km_status km_structure_solve_cold(const km_mixture *mixture, const km_target *target,
                                  km_effort effort, km_structure_solver *solver,
                                  km_classification *classification) {
  *solver = (km_structure_solver){0};
  cold_start state = {.pool = {.context = mixture->context},
                      .goal = mixture,
                      .target = target,
                      .effort = effort,
                      .rough = effort};
  const km_status status = search_phase(&state, solver);
  *classification = state.classification;
  km_structure_solver_close(&state.solver);
  km_miller_field_release(&state.field);
  km_mixture_destroy(state.mixture);
  km_pool_release(&state.pool);
  return status;
}
