/* Finding the gap of one branch at one test, as cheaply as possible. A probe starts at the coarsest
 * level, and goes on only while its gap may be negative:
 *
 *   it moves its composition while  gap - 2.5 x (the gain expected of the move) < error,
 *   it goes up a level while        gap < error.
 *
 * If gap < error still holds at level 0, the probe's sample joins a curve. */
#include "core/arithmetic.h"
#include "scft/diagram/verify.h"

/* A branch is not probed where chi / chi_spinodal for the wave of its domains is under this. */
static const double least_instability = 0.2;
static const double coarsest_accuracy = 3e-2;
/* Probes whose compositions are this close are taken to reach the same minimum of the gap. */
static const double same_composition = 0.04;
/* The F(phi) of swollen layers and cylinders may have no curvature. So F is taken to fall in a
 * straight line until the composition has changed by this much, which measures the curvature. */
static const double first_move = 0.02;

/* A lattice swells as its copolymer is diluted, and soon takes longer to solve than all else. So
 * probes of all but layers start with at least least_share of copolymer, or least_near_share if
 * they start from a single stable phase. */
static const double least_share = 0.2;
static const double least_near_share = 0.02;
/* A test may copy the samples of another test, its donor, within this many scan steps. */
static const double donor_distance = 0.75;
/* Another solution of a structure is sought if the first has a gap under this part of its ordering
 * energy, and from a source within this km_search_distance. */
static const double other_solution = 0.03;
static const double longest_lead = 1.5;
/* A warm start from within this distance that misses a phase is not followed by a cold one. */
static const double near_start = 0.4;

enum {
  N = KM_MAX_PLANE_SPECIES,
  MAX_MOVES = 10,
  MAX_ATTEMPTS = 4
};

static km_branch_probe *probe_at(const km_active_test *active, int index) {
  return &km_test_of(active)->probes[index];
}

static double copolymer_share(const km_search_problem *problem, const double *phi) {
  double share = 0;
  for (int c = 0; c < problem->components; c++) {
    share += (problem->copolymers >> c & 1) * phi[c];
  }
  return share;
}

/* Adds copolymers equally to `phi` until their total fraction is `least`. Layers need none. */
static void add_copolymer(const km_search_problem *problem, int branch, double least, double *phi) {
  const double share = copolymer_share(problem, phi);
  if (share >= least || problem->copolymers == 0 || km_branch_at(problem, branch)->is_layered) {
    return;
  }
  const double part = (least - share) / (1 - share);
  for (int c = 0; c < problem->components; c++) {
    phi[c] = (1 - part) * phi[c] +
             part * (problem->copolymers >> c & 1) / __builtin_popcount(problem->copolymers);
  }
}

/* The gap of a probe's sample, as its surface predicts it. */
typedef struct probe_gap {
  double gap, gain, error; /* the gap at `phi`, its fall from the sample's, and its error */
  double phi[N];           /* the composition at which the gap is least */
  bool is_at_edge;
} probe_gap;

static probe_gap gap_of_probe(const km_active_test *active, const km_branch_probe *probe) {
  const km_search_problem *problem = active->problem;
  const km_sample *sample = &probe->sample;
  km_surface surface = km_sample_surface(problem, &active->stable.medium, sample, probe->radius);
  /* The test moves with its boundary, so the sample is extrapolated to the test's present x. */
  const double way = problem->moves_only_amounts[0] ? 0 : active->stable.x - sample->x;
  for (int c = 0; c < surface.count; c++) {
    surface.mu[c] += way * sample->slope;
  }
  probe_gap result = {.error =
                          km_sample_error(problem, sample) +
                          0.2 * fabs(sample->ordering) * pow(way / km_scan_spacing(problem), 2)};
  result.gap = km_equilibrium_gap(active->row, &active->stable, &surface, result.phi);
  result.gain =
      active->stable.count == 0
          ? 0
          : km_surface_gap(&surface, surface.count, active->stable.plane, surface.phi) - result.gap;
  result.is_at_edge = km_distance(surface.count, result.phi, surface.phi) > surface.radius;
  return result;
}

void km_probes_measure(const km_active_test *active, int branch) {
  const int components = active->problem->components;
  km_branch_result *result = &km_test_of(active)->results[branch];
  bool is_awaited = false;
  for (int index = result->first_probe; index >= 0; index = probe_at(active, index)->next) {
    const km_branch_probe *probe = probe_at(active, index);
    is_awaited |= probe->is_awaited;
    if (!probe->has_sample) {
      result->has_melted |= probe->has_melted;
      if (result->kind != KM_BRANCH_MEASURED && result->kind != KM_BRANCH_FAILED) {
        result->kind = probe->finding == KM_STATE_FAILED ? KM_BRANCH_FAILED : KM_BRANCH_ABSENT;
      }
      continue;
    }
    const probe_gap found = gap_of_probe(active, probe);
    const bool has_curve = result->gap < INFINITY && probe->is_closed && !probe->is_duplicate;
    if (found.gap < result->gap && !has_curve) {
      result->kind = KM_BRANCH_MEASURED;
      result->is_duplicate = probe->is_duplicate;
      result->gap = found.gap;
      result->error = found.error + found.gain;
      result->ordering = probe->sample.ordering;
      result->sample = &probe->sample;
      for (int side = 0; side < 2; side++) {
        result->slopes[side] =
            probe->sample.slope - km_dot(components, active->plane_slopes[side], found.phi);
      }
    }
  }
  result->kind = is_awaited ? KM_BRANCH_PENDING : result->kind;
}

static km_status request(km_active_test *active, int index, const km_state *state, double slack) {
  active->is_pending = true;
  km_test_of(active)->results[state->branch].kind = KM_BRANCH_PENDING;
  return km_request_probe(active->row->search, active->index, index, *state, slack);
}

static double instability_at(const km_active_test *active, int branch, const double *phi) {
  const km_search_problem *problem = active->problem;
  return problem->instability(problem->user, branch, active->stable.x, active->row->y, phi);
}

/* Whether the test has a solution of the same structure with other domains. */
static bool has_other_domains(const km_active_test *active, const km_branch *branch) {
  const km_search_problem *problem = active->problem;
  bool has = false;
  for (int other = 0; other < problem->branch_count; other++) {
    has |= problem->branches[other].structure == branch->structure &&
           km_test_of(active)->results[other].gap < INFINITY;
  }
  return has;
}

static km_state first_state(const km_active_test *active, const km_branch_probe *probe) {
  const int level = (int)fmin(0, ceil(1 - log10(coarsest_accuracy / active->problem->accuracy)));
  return km_state_at(active->row, probe->branch, level, active->stable.x, probe->sample.phi);
}

/* Asks for a probe's next attempt at a first sample. The first attempt is warm if a solution is
 * near, and otherwise seeded like a relative. After a miss, the first of these that applies
 * follows:
 *
 *   - a cold start, if the warm start failed or came from afar;
 *   - a warm start, if the cold one failed at a melt's boundary and a solution is near by now;
 *   - a plain seed, if the seed made like a relative melted;
 *   - all seeds, if the branch's wave is nearly unstable and either the liquid is unstable, or
 *     layers or cylinders failed and no other choice of domains has found them;
 *   - a much nearer warm start, if the branch is stable in a neighbouring row. */
static km_status find_first_solution(km_active_test *active, int index) {
  const km_search_problem *problem = active->problem;
  const km_branch_probe *probe = probe_at(active, index);
  km_state state = first_state(active, probe);
  if (probe->needs_all_seeds && !probe->was_thorough) {
    state.is_thorough = true;
    state.level = 0;
    return request(active, index, &state, 0);
  }
  if (probe->attempts >= MAX_ATTEMPTS) {
    return KM_OK;
  }
  const bool has_failed = probe->finding == KM_STATE_FAILED;
  const bool was_warm = probe->start_distance < KM_COLD_DISTANCE;
  if (probe->attempts == 0) {
    km_state_find_start(active->row->search, 1.05, &state);
    state.relative = state.sources[0] < 0 ? probe->relative : -1;
    return request(active, index, &state, 0);
  }
  if (probe->attempts == 1 && was_warm && (has_failed || probe->start_distance > near_start)) {
    state.relative = probe->relative;
    return request(active, index, &state, 0);
  }
  const km_test *test = km_test_of(active);
  if (probe->attempts == 1 && !was_warm && has_failed && problem->components == 1 &&
      !km_phase_sets_are_equal(&test->sides[0], &test->sides[1])) {
    km_state_find_start(active->row->search, 1.05, &state);
    if (state.sources[0] >= 0) {
      return request(active, index, &state, 0);
    }
  }
  if (probe->was_guided && probe->has_melted) {
    return request(active, index, &state, 0);
  }
  const bool is_needed = test->is_thorough;
  const km_branch *branch = km_branch_at(problem, probe->branch);
  if (!probe->was_thorough && branch->starts_everywhere &&
      (is_needed ||
       (has_failed && branch->tier == KM_TIER_SCAN && !has_other_domains(active, branch))) &&
      instability_at(active, probe->branch, probe->sample.phi) > 0.95) {
    state.is_thorough = true;
    state.level = is_needed ? 0 : state.level;
    return request(active, index, &state, 0);
  }
  if (km_is_stable_nearby(active, probe->branch)) {
    km_state_find_start(active->row->search, probe->start_distance / 1.5, &state);
    return state.sources[0] >= 0 ? request(active, index, &state, 0) : KM_OK;
  }
  return KM_OK;
}

/* Whether another sample is the probe's own solution. Their best compositions must agree. A sample
 * of another branch must also have the same space group, central monomer, ordering energy and gap,
 * and a name that is no worse. */
static bool is_same_solution(const km_active_test *active, const km_branch_probe *probe,
                             const probe_gap *found, int branch, const km_sample *sample,
                             const probe_gap *other) {
  const km_search_problem *problem = active->problem;
  if (km_distance(problem->components, found->phi, other->phi) > same_composition) {
    return false;
  }
  return branch == probe->branch ||
         (km_branches_share_group(problem, branch, probe->branch) &&
          sample->monomer == probe->sample.monomer &&
          km_samples_order_alike(problem, sample, &probe->sample) &&
          fabs(found->gap - other->gap) < found->error + other->error + found->gain + other->gain &&
          !km_branch_is_better_name(problem, probe->branch, branch));
}

/* The branch of a curve or of an earlier probe that has this probe's solution already, or
 * KM_NO_BRANCH. A curve of the probe's own branch counts only if it has a sample at the test. */
static int find_owner(const km_active_test *active, int index, const probe_gap *found) {
  const km_search_problem *problem = active->problem;
  const km_branch_probe *probe = probe_at(active, index);
  for (int curve = 0; curve < active->row->curve_count; curve++) {
    km_estimate estimate;
    if (!km_branches_share_group(problem, active->row->curves[curve].branch, probe->branch) ||
        !km_curve_estimate(active->row, curve, &active->stable.medium, active->stable.x,
                           &estimate) ||
        ((estimate.is_extrapolated || estimate.branch == probe->branch) &&
         !km_is_near(problem, estimate.sample->x, active->stable.x))) {
      continue;
    }
    probe_gap other = {.error = km_sample_error(problem, estimate.sample) + estimate.uncertainty};
    other.gap = km_equilibrium_gap(active->row, &active->stable, &estimate.surface, other.phi);
    if (is_same_solution(active, probe, found, estimate.branch, estimate.sample, &other)) {
      return estimate.branch;
    }
  }
  for (int earlier = 0; earlier < km_test_of(active)->probe_count; earlier++) {
    const km_branch_probe *next = probe_at(active, earlier);
    const bool is_first =
        next->branch != probe->branch ? next->branch < probe->branch : earlier < index;
    if (is_first && next->has_sample && !next->is_closed &&
        km_branches_share_group(problem, next->branch, probe->branch)) {
      const probe_gap other = gap_of_probe(active, next);
      if (is_same_solution(active, probe, found, next->branch, &next->sample, &other)) {
        return next->branch;
      }
    }
  }
  return KM_NO_BRANCH;
}

static km_status move_composition(km_active_test *active, int index, const probe_gap *found,
                                  double least) {
  const km_search_problem *problem = active->problem;
  const km_branch_probe *probe = probe_at(active, index);
  km_state state =
      km_state_at(active->row, probe->branch, probe->sample.level, active->stable.x, found->phi);
  const km_surface surface =
      km_sample_surface(problem, &active->stable.medium, &probe->sample, INFINITY);
  km_surface_lengthen(&surface, least, state.phi);
  if (found->gap + found->gain > 0) {
    add_copolymer(problem, probe->branch, least_near_share, state.phi);
  }
  km_state_find_start(active->row->search, INFINITY, &state);
  return request(active, index, &state,
                 km_distance(problem->components, state.phi, probe->sample.phi) / 4);
}

static km_status join_curve(km_active_test *active, km_branch_probe *probe) {
  int curve = 0;
  probe->is_closed = true;
  active->row->changed_at = ++active->row->search->clock;
  KM_TRY(
      km_row_find_curve(active->row, probe->branch, active->stable.x, probe->sample.phi, &curve));
  return km_curve_add_sample(active->row, curve, &probe->sample);
}

/* Whether diluting a lattice of micelles cannot make it stable. With a fraction s of copolymer,
 *
 *   gap = e s + a s^p, where p >= 2 for the repulsion between micelles.
 *
 * The gap's tangent reaches s = 0 at -(p - 1) a s^p. If the gap is larger than the size of that
 * intercept, then e > 0, and the gap stays positive at any dilution. */
static bool is_diluted_in_vain(const km_active_test *active, const km_branch_probe *probe,
                               const probe_gap *found) {
  const km_search_problem *problem = active->problem;
  const km_sample *sample = &probe->sample;
  const double share = copolymer_share(problem, sample->phi);
  const double loss = share - copolymer_share(problem, found->phi);
  const double gap = found->gap + found->gain;
  if (km_branch_at(problem, probe->branch)->is_layered || !(loss > 0) || share > 0.5) {
    return false;
  }
  double intercept = 0;
  for (int c = 0; c < problem->components; c++) {
    intercept += (problem->copolymers >> c & 1) != 0
                     ? 0
                     : sample->phi[c] / (1 - share) * (sample->mu[c] - active->stable.plane[c]);
  }
  return (share < 1.01 * least_near_share && gap > 0) ||
         (loss > 0.7 * km_distance(problem->components, found->phi, sample->phi) &&
          gap + fmin(intercept, 0) > found->error);
}

/* Small packings of spheres are nearly tied where they border on the liquid or on each other. */
static bool is_likely_tied(const km_active_test *active, const km_branch_probe *probe,
                           const probe_gap *found) {
  const km_search_problem *problem = active->problem;
  bool borders = false;
  for (const km_phase_set *side = km_test_of(active)->sides; side < km_test_of(active)->sides + 2;
       side++) {
    borders |= side->count == 1 && (side->branches[0] == KM_LIQUID ||
                                    km_branch_at(problem, side->branches[0])->tier == KM_TIER_ALL);
  }
  return borders && km_branch_at(problem, probe->branch)->is_small_packing &&
         found->gap < active->gap_bound + found->error / 10;
}

/* Moves, refines or closes a probe that has a sample. An unnamed structure must be clearly lower to
 * count, as it may be a named one that was not recognised. A probe that cannot be refined joins a
 * curve as it is, if its gap is surely negative. */
static km_status advance_probe(km_active_test *active, int index) {
  const km_search_problem *problem = active->problem;
  km_branch_probe *probe = probe_at(active, index);
  const km_sample *sample = &probe->sample;
  const probe_gap found = gap_of_probe(active, probe);
  const int owner = find_owner(active, index, &found);
  if (owner != KM_NO_BRANCH) {
    probe->is_closed = true;
    probe->is_duplicate = owner != probe->branch;
    return KM_OK;
  }
  const bool is_unnamed = km_branch_is_unnamed(problem, probe->branch);
  const double bound =
      is_unnamed ? fmin(active->gap_bound + found.error, -found.error / 3 - problem->accuracy)
                 : active->gap_bound + found.error + 2 * active->stable.uncertainty;
  const double way = km_distance(problem->components, found.phi, sample->phi);
  const bool may_be_flat = sample->moves == 0 && way > 0 && way < first_move && !is_unnamed &&
                           problem->branches[probe->branch].tier == KM_TIER_SCAN;
  if (is_diluted_in_vain(active, probe, &found)) {
    return KM_OK;
  }
  const double gain = may_be_flat ? found.gain * KM_LONGEST_MOVE / way : found.gain;
  const bool is_elsewhere = !km_is_near(problem, sample->x, active->stable.x);
  if ((gain > found.error / 3 || is_elsewhere) &&
      found.gap - gain * (found.is_at_edge ? 3 : 1.5) < bound && sample->moves < MAX_MOVES &&
      probe->radius > 5e-3) {
    return move_composition(active, index, &found, may_be_flat ? first_move : 0);
  }
  if (!(found.gap < bound)) {
    return KM_OK;
  }
  /* The probe is not lowest unless the stable phases' interpolation errs, so solve those here. */
  if (found.gap > active->gap_bound + found.error) {
    return km_row_request_all_near(active->row, &active->stable, problem->tolerance / 4);
  }
  if (sample->level >= 0 || sample->is_stuck) {
    const bool is_lower = found.gap < -found.error && !is_unnamed;
    return sample->level >= 0 || is_lower ? join_curve(active, probe) : KM_OK;
  }
  const bool is_lowest = found.gap + found.error <= active->gap_bound;
  const bool skips =
      probe->has_stalled || (sample->level < -1 && is_likely_tied(active, probe, &found));
  km_state state = km_state_refining(active->row, probe->branch, sample,
                                     is_lowest ? 0 : (int)km_min(sample->level + 1 + skips, 0));
  state.x = active->stable.x;
  return request(active, index, &state, 0);
}

/* A network, a tiling or a large packing may have several solutions. So in a melt a probe starts
 * again
 *
 *   - from a seed, if its warm start turned into another structure when it was refined;
 *   - from a neighbouring row in which the branch is stable, unless it has a wide gap or has
 *     melted. If that row is close, this is its first start.
 *
 * Gives false if neither applies, or if each has been tried. */
static bool find_restart(const km_active_test *active, km_branch_probe *probe, km_state *state) {
  const km_search_problem *problem = active->problem;
  if (problem->components > 1 || km_branch_is_unnamed(problem, probe->branch) ||
      problem->branches[probe->branch].tier == KM_TIER_SCAN ||
      problem->branches[probe->branch].is_small_packing ||
      (probe->is_closed && probe->has_sample)) {
    return false;
  }
  *state = first_state(active, probe);
  state->is_restart = true;
  if (probe->needs_seed && !probe->was_reseeded) {
    state->relative = probe->relative;
    probe->was_reseeded = true;
    return true;
  }
  const km_branch_result *result = &km_test_of(active)->results[probe->branch];
  if (probe->was_led || (probe->has_sample ? result->gap > other_solution * fabs(result->ordering)
                                           : probe->has_melted)) {
    return false;
  }
  const km_search *search = active->row->search;
  const int64_t source = km_find_stable_source(active, probe->branch);
  if (source < 0) {
    return false;
  }
  state->sources[0] = source;
  state->start_distance =
      km_search_distance(search, &search->states[source], state->x, state->y, state->phi);
  probe->was_led = state->start_distance < (probe->attempts == 0 ? near_start : longest_lead);
  return probe->was_led;
}

km_status km_probes_advance(km_active_test *active, int branch) {
  for (int index = km_test_of(active)->results[branch].first_probe; index >= 0;
       index = probe_at(active, index)->next) {
    km_branch_probe *probe = probe_at(active, index);
    km_state restart;
    if (!probe->is_awaited && find_restart(active, probe, &restart)) {
      KM_TRY(request(active, index, &restart, 0));
    } else if (!probe->is_closed && !probe->is_awaited) {
      KM_TRY(probe->has_sample ? advance_probe(active, index) : find_first_solution(active, index));
    }
  }
  return KM_OK;
}

/* Adds a probe at `phi`, unless the branch has one within `apart` or fails least_instability. */
static km_status start_at(km_active_test *active, int branch, const double *phi, double apart) {
  const int components = active->problem->components;
  km_test *test = km_test_of(active);
  for (int index = test->results[branch].first_probe; index >= 0;
       index = probe_at(active, index)->next) {
    if (km_distance(components, probe_at(active, index)->sample.phi, phi) < apart) {
      return KM_OK;
    }
  }
  return instability_at(active, branch, phi) < least_instability
             ? KM_OK
             : km_test_add_probe(active->row->search, test, branch, phi);
}

/* Whether a restarted probe or a curve has a state's branch at about its composition already. */
static bool is_covered(const km_active_test *active, const km_state *state) {
  const km_row *row = active->row;
  const int count = active->problem->components;
  bool is = false;
  for (int index = km_test_of(active)->results[state->branch].first_probe; index >= 0;
       index = probe_at(active, index)->next) {
    const int64_t earlier = probe_at(active, index)->restarted_from;
    is |= earlier >= 0 &&
          km_distance(count, row->search->states[earlier].phi, state->phi) < same_composition;
  }
  for (int curve = 0; curve < row->curve_count && !is; curve++) {
    km_estimate estimate;
    is = row->curves[curve].branch == state->branch &&
         km_curve_estimate(row, curve, &active->stable.medium, active->stable.x, &estimate) &&
         km_distance(count, estimate.surface.phi, state->phi) < same_composition;
  }
  return is;
}

km_status km_probes_restart(km_active_test *active, int branch) {
  km_search *search = active->row->search;
  const km_search_problem *problem = &search->problem;
  const int count = problem->components;
  for (int64_t index = search->last_states[branch];
       index >= 0 && count > 1 && active->stable.count > 0;
       index = search->states[index].previous) {
    const km_state *state = &search->states[index];
    const double way = problem->moves_only_amounts[0] ? 0 : active->stable.x - state->x;
    if (!state->is_solved || state->test < 0 || state->row != active->row->index ||
        state->branch != branch || state->answer.finding != KM_STATE_FOUND ||
        state->answer.branch != branch || fabs(way) > km_near_distance(problem)) {
      continue;
    }
    const double height = km_dot(count, state->answer.mu, state->phi) + way * state->answer.slope -
                          km_dot(count, active->stable.plane, state->phi);
    const int before = km_test_of(active)->probe_count;
    if (height < km_level_error(problem, state->level, state->answer.ordering) &&
        !is_covered(active, state)) {
      KM_TRY(start_at(active, branch, state->phi, same_composition));
    }
    if (km_test_of(active)->probe_count > before) {
      probe_at(active, before)->restarted_from = index;
    }
  }
  return KM_OK;
}

/* Starts probes next to each pure component, and between each two: at thirds for two components,
 * and half way for three or four. */
static km_status start_everywhere(km_active_test *active, int branch) {
  const int count = active->problem->components;
  const double margin = 0.06;
  for (int first = 0; first < count; first++) {
    for (int second = 0; second < count; second++) {
      const double part = count == 2 ? 2.0 / 3 : 0.5;
      double phi[N] = {0};
      for (int c = 0; c < count; c++) {
        phi[c] = margin / count + (1 - margin) * (part * (c == first) + (1 - part) * (c == second));
      }
      add_copolymer(active->problem, branch, least_share, phi);
      KM_TRY(count <= 4 || first == second ? start_at(active, branch, phi, 0.1) : KM_OK);
    }
  }
  return KM_OK;
}

/* The nearest test that has itself probed a branch from all compositions, or NULL. */
static const km_test *find_donor(const km_active_test *active, int branch) {
  const km_test *best = NULL;
  double least = donor_distance * km_scan_spacing(active->problem);
  for (const km_test *test = active->row->tests;
       test < active->row->tests + active->row->test_count; test++) {
    if (test->results[branch].has_started_everywhere && fabs(test->x - active->stable.x) < least) {
      least = fabs(test->x - active->stable.x);
      best = test;
    }
  }
  return km_test_of(active)->is_thorough ? NULL : best;
}

bool km_probes_await_donor(const km_active_test *active, int branch) {
  const km_test *donor = find_donor(active, branch);
  return donor != NULL && donor < km_test_of(active) &&
         donor->results[branch].kind == KM_BRANCH_PENDING;
}

/* Covers all compositions of a blend with probes. The minima of a gap move little between two close
 * tests, so the second test copies the samples that the first has found. */
static km_status spread(km_active_test *active, int branch) {
  const km_test *donor = find_donor(active, branch);
  km_test *test = km_test_of(active);
  if (donor == NULL) {
    test->results[branch].has_started_everywhere = true;
    return start_everywhere(active, branch);
  }
  for (int index = donor->results[branch].first_probe; index >= 0 && donor != test;
       index = donor->probes[index].next) {
    const km_branch_probe *given = &donor->probes[index];
    const int count = test->probe_count;
    KM_TRY(given->has_sample && !given->is_duplicate
               ? start_at(active, branch, given->sample.phi, same_composition)
               : KM_OK);
    if (test->probe_count > count) {
      test->probes[count].sample = given->sample;
      test->probes[count].sample.moves = 0;
      test->probes[count].has_sample = true;
    }
  }
  return KM_OK;
}

km_status km_probes_start(km_active_test *active, int branch, const km_guide *guide) {
  const km_search_problem *problem = active->problem;
  const int components = problem->components;
  if (guide->is_known && (components == 1 || !problem->branches[branch].starts_everywhere)) {
    KM_TRY(start_at(active, branch, guide->phi, same_composition));
    const int index = km_test_of(active)->results[branch].first_probe;
    if (index >= 0) {
      probe_at(active, index)->relative = guide->state;
    }
    return KM_OK;
  }
  for (int index = 0; index < active->stable.count; index++) {
    const km_member *member = &active->stable.members[index];
    double sums[N];
    km_sum_components(member->estimate.surface.count, member->phi, components, sums);
    const bool is_alone = member->amount == 1;
    if (is_alone || problem->branches[branch].is_layered ||
        copolymer_share(problem, sums) > least_near_share) {
      add_copolymer(problem, branch, is_alone ? least_near_share : least_share, sums);
      KM_TRY(start_at(active, branch, sums, same_composition));
    }
  }
  KM_TRY(active->stable.count == 0
             ? start_at(active, branch, active->stable.medium.overall, same_composition)
             : KM_OK);
  const bool spreads = km_test_of(active)->results[branch].has_spread ||
                       !problem->branches[branch].starts_everywhere;
  return components > 1 && spreads ? spread(active, branch) : KM_OK;
}
