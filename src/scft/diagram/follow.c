/* A boundary is only as accurate as the samples near it, so each phase is solved at the ends of its
 * region. */
#include "scft/diagram/follow.h"

enum {
  MAX_SAMPLES = 96, /* the most samples and absences of a curve */
  MAX_MOVES = 12,   /* the most moves of one sample's composition */
  MAX_REPEATS = 3
};

/* A phase that ends at some composition is followed to within this distance of it. */
static const double least_radius = 1e-3;
/* The accuracy to which layers swollen by another species are solved, in kT. */
static const double swollen_accuracy = 1e-6;

/* The x in the row `other` of the boundary that ends `region` in `parent`; NaN if it has none. */
static double matching_boundary(const km_row *parent, int region, const km_row *other) {
  const km_region *current = &parent->regions[region];
  double best = NAN;
  for (const km_region *next = other->regions; next + 1 < other->regions + other->region_count;
       next++) {
    if (km_phase_sets_are_equal(&current[0].phases, &next[0].phases) &&
        km_phase_sets_are_equal(&current[1].phases, &next[1].phases) &&
        !(fabs(best - current->ends[1]) < fabs(next->ends[1] - current->ends[1]))) {
      best = next->ends[1];
    }
  }
  return best;
}

/* The x in `row` at which an end of a parent's region is expected, by interpolation in y. */
static double expected_end(const km_row *row, const km_row *parent, const km_row *other, int region,
                           int end) {
  const int before = region + end - 1;
  if (before < 0 || before + 1 == parent->region_count) {
    return row->range[end];
  }
  const double x = parent->regions[region].ends[end];
  const double there = matching_boundary(parent, before, other);
  const double move =
      isnan(there) ? 0 : (there - x) * (row->y - parent->y) / (other->y - parent->y);
  return fmin(fmax(x + move, row->range[0]), row->range[1]);
}

static km_status continue_region(const km_row *row, const km_row *parent, const km_row *other,
                                 int region) {
  const km_search_problem *problem = row->problem;
  const double *given = parent->regions[region].ends;
  const double ends[2] = {expected_end(row, parent, other, region, 0),
                          expected_end(row, parent, other, region, 1)};
  const int steps = 1 + (int)(fabs(ends[1] - ends[0]) / (2.5 * km_scan_spacing(problem)));
  for (int step = 0; step <= steps && given[0] < row->range[1]; step++) {
    const double x = ends[0] + (ends[1] - ends[0]) * step / steps;
    km_equilibrium model;
    km_medium medium;
    km_row_equilibrium(parent, given[0] + (given[1] - given[0]) * step / steps, &model);
    problem->describe(problem->user, x, row->y, &medium);
    for (const km_member *member = model.members; member < model.members + model.count; member++) {
      if (member->estimate.branch != KM_LIQUID) {
        km_state state = km_state_at(row, member->estimate.branch, 0, x,
                                     model.count == 1 ? medium.overall : member->phi);
        km_state_find_start(row->search, KM_COLD_DISTANCE, &state);
        KM_TRY(km_request_sample(row->search, &state, 4 * km_near_distance(problem)));
      }
    }
  }
  return KM_OK;
}

km_status km_row_continue(const km_row *row) {
  for (int side = 0; side < 2; side++) {
    const km_row *parent = row->search->rows[row->parents[side]];
    for (int region = 0; region < parent->region_count; region++) {
      KM_TRY(continue_region(row, parent, row->search->rows[row->parents[1 - side]], region));
    }
  }
  return KM_OK;
}

/* Whether a sample's composition is close enough to a member's: within ten times the level's
 * accuracy, or within the change of the blend's composition over `distance` in x. A sample that has
 * been moved too often is accepted as it is. */
static bool has_composition(const km_row *row, double x, const km_member *member,
                            const km_sample *sample, double distance) {
  const km_search_problem *problem = row->problem;
  const double shift = km_distance(problem->components, member->phi, sample->phi);
  if (shift < fmin(10 * km_level_accuracy(problem, sample->level), 0.01)) {
    return true;
  }
  km_medium media[2];
  problem->describe(problem->user, x, row->y, &media[0]);
  problem->describe(problem->user, x + copysign(distance, row->range[0] + row->range[1] - 2 * x),
                    row->y, &media[1]);
  return shift <= km_distance(problem->components, media[0].overall, media[1].overall) ||
         sample->moves >= (shift < 0.03 ? 1 : 2) * MAX_MOVES;
}

/* Whether a member's branch has a sample close enough in x and phi, or a curve that is full. */
static bool has_sample_near(const km_row *row, double x, const km_member *member, double distance) {
  const bool is_tie_line_end = km_row_is_tie_line_end(row, x, member->phi);
  const km_estimate *estimate = &member->estimate;

  for (const km_curve *curve = row->curves; curve < row->curves + row->curve_count; curve++) {
    for (int index = 0; index < curve->count && curve->branch == estimate->branch &&
                        (is_tie_line_end || !curve->is_tie_line_end);
         index++) {
      const km_sample *sample = &curve->samples[index];
      /* Where x moves only amounts, a sample holds at any x, but only if the estimate rests on it.
       */
      const bool is_anywhere = row->problem->moves_only_amounts[0] && sample == estimate->sample;
      if (curve->count + curve->absence_count >= MAX_SAMPLES ||
          ((is_anywhere || fabs(sample->x - x) <= distance) &&
           (has_composition(row, x, member, sample, distance) ||
            (sample == estimate->sample && estimate->surface.radius < least_radius)))) {
        return true;
      }
    }
  }
  return false;
}

/* How often the curves of a row have asked for a branch at about this x and composition. */
static int times_asked(const km_search *search, const km_state *state, double distance,
                       double in_phi) {
  const km_search_problem *problem = &search->problem;
  int times = 0;
  for (int64_t index = search->last_states[state->branch % problem->branch_count]; index >= 0;
       index = search->states[index].previous) {
    const km_state *other = &search->states[index];
    times += other->row == state->row && other->test < 0 && other->branch == state->branch &&
             !other->is_refinement &&
             (problem->moves_only_amounts[0] || fabs(other->x - state->x) <= distance) &&
             km_distance(problem->components, other->phi, state->phi) < in_phi;
  }
  return times;
}

km_status km_row_request_near(const km_row *row, double x, const km_member *given,
                              double distance) {
  const km_search_problem *problem = row->problem;
  km_member member = *given;
  if (given->amount > 0.999 && given->estimate.sample != NULL) {
    km_medium medium;
    problem->describe(problem->user, x, row->y, &medium);
    memcpy(member.phi, medium.overall, sizeof member.phi);
  }
  const km_estimate *estimate = &given->estimate;
  if (estimate->sample == NULL || has_sample_near(row, x, &member, distance)) {
    return KM_OK;
  }
  const bool is_near = (problem->moves_only_amounts[0] ||
                        fabs(estimate->sample->x - x) < km_near_distance(problem)) &&
                       km_distance(problem->components, member.phi, estimate->sample->phi) <
                           (estimate->sample->is_swollen ? 2e-3 : 0.04);
  double phi[KM_MAX_PLANE_SPECIES];
  const km_surface *surface = &estimate->surface;
  const double part =
      fmin(1, surface->radius / km_distance(surface->count, member.phi, surface->phi));
  for (int c = 0; c < problem->components; c++) {
    phi[c] = part * member.phi[c] + (1 - part) * surface->phi[c];
  }
  /* The end of a tie line is solved again at its old x, so that the new sample replaces the old. */
  const bool keeps_x =
      fabs(estimate->sample->x - x) <= distance && km_row_is_tie_line_end(row, x, phi);
  km_state state = km_state_at(row, estimate->branch, is_near ? estimate->sample->level : 0,
                               keeps_x ? estimate->sample->x : x, phi);
  state.index = estimate->curve;
  km_state_find_start(row->search, INFINITY, &state);
  /* Changes of phi as small as the solver's noise could go back and forth for ever. */
  const bool is_repeat =
      problem->components > 1 &&
      (times_asked(row->search, &state, 0, 1e-6) > 0 ||
       times_asked(row->search, &state, problem->tolerance / 4, 2e-4) >= MAX_REPEATS);
  return is_repeat ? KM_OK
                   : km_request_sample(row->search, &state,
                                       fmax(distance, km_near_distance(problem)) / 2);
}

km_status km_row_request_all_near(const km_row *row, const km_equilibrium *stable,
                                  double distance) {
  for (int index = 0; index < stable->count; index++) {
    KM_TRY(km_row_request_near(row, stable->x, &stable->members[index], distance));
  }
  return KM_OK;
}

/* Asks for a sample between two compositions of one branch, which coexist only if F rises there. */
static km_status request_between(const km_row *row, const km_equilibrium *stable) {
  const km_search_problem *problem = row->problem;
  for (const km_member *member = stable->members + 1; member < stable->members + stable->count;
       member++) {
    if (member->estimate.branch == KM_LIQUID ||
        member->estimate.branch != member[-1].estimate.branch) {
      continue;
    }
    const double part = member->amount / (member->amount + member[-1].amount);
    double phi[KM_MAX_PLANE_SPECIES];
    for (int c = 0; c < problem->components; c++) {
      phi[c] = stable->count == 2 ? stable->medium.overall[c]
                                  : part * member->phi[c] + (1 - part) * member[-1].phi[c];
    }
    km_state state = km_state_at(row, member->estimate.branch, 0, stable->x, phi);
    km_state_find_start(row->search, INFINITY, &state);
    KM_TRY(times_asked(row->search, &state, problem->tolerance, 5e-3) > 0
               ? KM_OK
               : km_search_append(row->search, &state));
  }
  return KM_OK;
}

/* A phase that is nearly tied with its neighbour would creep across that region in many rounds. So
 * if the region is narrow and the boundary's error is much of it, it is also asked for at the far
 * end. */
static km_status reach_across(const km_row *row, int region, int side, const km_boundary *boundary,
                              const km_member *member) {
  const double *ends = row->regions[region].ends;
  const bool creeps = row->problem->components == 1 && !boundary->is_limit &&
                      member->estimate.is_extrapolated &&
                      ends[1] - ends[0] < 2 * km_near_distance(row->problem) &&
                      boundary->interpolation_error > (ends[1] - ends[0]) / 4;
  return creeps ? km_row_request_near(row, ends[1 - side], member, row->problem->tolerance) : KM_OK;
}

/* Asks for samples on both sides of a boundary. In a melt they must be near enough that
 * interpolation moves the boundary by under a fifth of the tolerance, and in a blend they must lie
 * within the boundary's error. A phase that ends at a limit is followed to half the tolerance. */
static km_status follow_boundary(const km_row *row, int region) {
  const km_search_problem *problem = row->problem;
  km_equilibrium sides[2];
  const km_boundary boundary = km_row_boundary(row, region, sides);
  const double near = km_near_distance(problem);
  const double blur = fmin(fmax(problem->tolerance / 8, boundary.resolution_error), near);
  for (int side = 0; side < 2; side++) {
    for (const km_member *member = sides[side].members;
         member < sides[side].members + sides[side].count; member++) {
      double distance = problem->species > 1 ? blur : near;
      if (boundary.is_limit) {
        const bool is_lost =
            side == boundary.lost_side && member->estimate.branch == boundary.lost_branch;
        distance = is_lost ? fmin(problem->tolerance / 2, near) : km_scan_spacing(problem) / 2;
      } else if (boundary.interpolation_error > problem->tolerance / 5 &&
                 member->estimate.uncertainty >= sides[1 - side].uncertainty / 3) {
        distance = fmin(distance, problem->tolerance / 4);
      }
      KM_TRY(km_row_request_near(row, sides[side].x, member, distance));
      KM_TRY(reach_across(row, region + 1 - side, side, &boundary, member));
    }
  }
  return KM_OK;
}

/* The free energy of swollen layers is so flat that the error between two levels would move their
 * tie lines far. So all their samples go to one fine level, which costs little in one dimension. */
static km_status refine_swollen_layers(const km_row *row) {
  int level = 1;
  while (level < KM_TOP_LEVEL && km_level_accuracy(row->problem, level) > 2 * swollen_accuracy) {
    level++;
  }
  for (int index = 0; index < row->curve_count; index++) {
    const km_curve *curve = &row->curves[index];
    for (const km_sample *sample = curve->samples; sample < curve->samples + curve->count;
         sample++) {
      if (sample->is_swollen && sample->level < level && !sample->is_stuck) {
        km_state state = km_state_refining(row, curve->branch, sample, level);
        state.index = index;
        KM_TRY(km_search_append(row->search, &state));
      }
    }
  }
  return KM_OK;
}

km_status km_row_follow(const km_row *row) {
  const int64_t before = row->states;
  KM_TRY(refine_swollen_layers(row));
  if (row->states > before) {
    return KM_OK;
  }
  for (int region = 0; region + 1 < row->region_count; region++) {
    KM_TRY(follow_boundary(row, region));
  }
  for (int region = 0; region < row->region_count && row->problem->components > 1; region++) {
    km_equilibrium stable;
    km_row_equilibrium(row, km_region_middle(&row->regions[region]), &stable);
    KM_TRY(request_between(row, &stable));
  }
  for (int end = 0; end < 2; end++) {
    km_equilibrium stable;
    km_row_equilibrium(row, row->range[end], &stable);
    KM_TRY(km_row_request_all_near(row, &stable, km_near_distance(row->problem)));
  }
  return KM_OK;
}

/* Brings all phases at a boundary to one level, at least 1, so that they share a contour step and
 * most of its error cancels. If they have one level already, `is_vague` asks for the next. */
static km_status refine_members(const km_row *row, int count, const km_equilibrium *sides,
                                bool is_vague) {
  int lowest = KM_TOP_LEVEL;
  int highest = 1;
  for (int pass = 0; pass < 2; pass++) {
    const int wanted = highest + (lowest == highest && is_vague);
    for (const km_equilibrium *side = sides; side < sides + count; side++) {
      for (const km_member *member = side->members; member < side->members + side->count;
           member++) {
        const km_sample *sample = member->estimate.sample;
        if (sample == NULL || sample->is_swollen) {
          continue;
        }
        if (pass == 0) {
          lowest = sample->level < lowest ? sample->level : lowest;
          highest = sample->level > highest ? sample->level : highest;
        } else if (sample->level < wanted) {
          KM_TRY(km_request_refinement(row, &member->estimate));
        }
      }
    }
  }
  return KM_OK;
}

km_status km_row_refine(const km_row *row) {
  const double tolerance = 0.8 * row->problem->tolerance;
  km_equilibrium sides[2];
  for (int region = 0; region + 1 < row->region_count; region++) {
    const km_boundary boundary = km_row_boundary(row, region, sides);
    KM_TRY(boundary.is_limit ? KM_OK
                             : refine_members(row, 2, sides,
                                              boundary.resolution_error > tolerance &&
                                                  boundary.least_error < tolerance));
  }
  for (int end = 0; end < 2; end++) {
    km_row_equilibrium(row, row->range[end], sides);
    KM_TRY(sides->count > 1 ? refine_members(row, 1, sides, false) : KM_OK);
  }
  return KM_OK;
}
