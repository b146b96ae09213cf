/* Two phases are tied where |F1 - F2| < the accuracy + twice the error of interpolation. Five
 * rules below say which phase then gives way. */
#include "scft/diagram/ties.h"

enum {
  PROBES = 8
};

/* Near a critical point all free energies lie within the accuracy. So phases are merged only if
 * they also differ by less than this fraction of their depth below the liquid. */
static const double tied_depth = 0.05;
/* An ordering energy below this, in kT, varies too fast to show whether two solutions differ. */
static const double faint_order = 0.2;

/* The difference between two free energies, over several values of x. */
typedef struct comparison {
  int lacking;       /* the number of points at which either is unknown */
  bool are_apart;    /* At some point they differ by more than their errors. */
  bool is_below;     /* At some point the first is the lower by more than that. */
  double difference; /* the sum over the points, weighted by 1 / error^2 */
} comparison;

/* Adds one point to a comparison. If `second` is KM_NO_BRANCH, it stands for the stable phases. */
static void compare_at(const km_row *row, int first, int second, double x, double depth,
                       comparison *result) {
  const km_search_problem *problem = row->problem;
  km_equilibrium equilibrium;
  km_member rivals[2] = {0};
  km_row_equilibrium(row, x, &equilibrium);
  const bool is_plane = second == KM_NO_BRANCH;
  const double difference =
      km_equilibrium_rival(row, &equilibrium, first, &rivals[0]) -
      (is_plane ? 0 : km_equilibrium_rival(row, &equilibrium, second, &rivals[1]));
  const double uncertainty = rivals[0].estimate.uncertainty +
                             (is_plane ? equilibrium.uncertainty : rivals[1].estimate.uncertainty);
  const double most = is_plane ? km_level_accuracy(problem, 0) : 3 * problem->accuracy;
  if (!isfinite(difference) ||
      ((rivals[0].estimate.is_extrapolated || !is_plane) && uncertainty > most)) {
    result->lacking++;
    return;
  }
  const bool is_refined =
      is_plane || (rivals[0].estimate.sample->level > 0 && rivals[1].estimate.sample->level > 0);
  const double least = fmin(km_level_accuracy(problem, is_refined), tied_depth * depth);
  const double bound = least + fmin(2 * uncertainty, 30 * least);
  result->is_below |= difference < -bound;
  result->are_apart |=
      !(fabs(difference) < bound) ||
      (!is_plane && km_distance(problem->components, rivals[0].phi, rivals[1].phi) > 0.03);
  result->difference += difference / pow(uncertainty + problem->accuracy / 100, 2);
}

/* Whether two branches are tied between `ends`. They are compared at evenly spaced points, and at
 * their samples, where interpolation hides no difference. `difference` is positive if the first
 * branch lies higher. */
static bool are_tied(const km_row *row, int first, int second, const double ends[2], double depth,
                     double *difference) {
  comparison result = {0};
  for (int index = 0; index <= PROBES && !result.are_apart && result.lacking <= PROBES / 4;
       index++) {
    compare_at(row, first, second, ends[0] + (ends[1] - ends[0]) * index / PROBES, depth, &result);
  }
  const bool is_known = result.lacking <= PROBES / 4;
  const double margin = row->problem->tolerance / 8;
  for (const km_curve *curve = row->curves; curve < row->curves + row->curve_count; curve++) {
    for (int index = 0; index < curve->count && is_known && !result.are_apart &&
                        (curve->branch == first || curve->branch == second);
         index++) {
      const double x = curve->samples[index].x;
      if (ends[0] - margin <= x && x <= ends[1] + margin) {
        compare_at(row, first, second, x, depth, &result);
      }
    }
  }
  *difference = result.difference;
  return !result.are_apart && is_known;
}

/* Where ordering gains less than the accuracy, only the middle of the stretch is compared. */
bool km_row_is_tied(const km_row *row, int branch, const double ends[2]) {
  bool has_curve = false;
  for (int curve = 0; curve < row->curve_count; curve++) {
    has_curve |= row->curves[curve].branch == branch;
  }
  if (!has_curve) {
    return false;
  }
  const double accuracy = row->problem->accuracy;
  km_equilibrium middle;
  km_member rival;
  km_row_equilibrium(row, (ends[0] + ends[1]) / 2, &middle);
  const double depth = km_equilibrium_depth(row, &middle);
  double difference = 0;
  return (depth > 0 && depth < accuracy &&
          km_equilibrium_rival(row, &middle, branch, &rival) < accuracy) ||
         are_tied(row, branch, KM_NO_BRANCH, ends, INFINITY, &difference);
}

bool km_branch_is_better_name(const km_search_problem *problem, int branch, int than) {
  if (km_branch_is_unnamed(problem, branch) || km_branch_is_unnamed(problem, than)) {
    return !km_branch_is_unnamed(problem, branch);
  }
  const km_branch *given = &problem->branches[branch];
  const km_branch *other = &problem->branches[than];
  return given->group == other->group && given->partner != 0 && other->partner == 0;
}

/* Sets `ends` to the unbroken run of regions around `region` in which either branch is stable. */
static void find_run(const km_row *row, int region, int first, int second, double ends[2]) {
  for (int direction = -1; direction <= 1; direction += 2) {
    for (int index = region; index >= 0 && index < row->region_count; index += direction) {
      const km_region *current = &row->regions[index];
      if (!km_phase_set_has(&current->phases, first) &&
          !km_phase_set_has(&current->phases, second)) {
        break;
      }
      ends[direction > 0] = current->ends[direction > 0];
    }
  }
}

/* Whether two branches are one solution at an equilibrium's x. Their space groups, compositions,
 * ordering energies and free energies must agree, and so must their central monomers unless the
 * second has two kinds of domain. */
static bool are_one_solution(const km_row *row, const km_equilibrium *at, int first, int second) {
  const km_search_problem *problem = row->problem;
  km_member member[2];
  if (!km_branches_share_group(problem, first, second)) {
    return false;
  }
  const double difference = km_equilibrium_rival(row, at, first, &member[0]) -
                            km_equilibrium_rival(row, at, second, &member[1]);
  if (!isfinite(difference)) {
    return false;
  }
  const km_sample *samples[2] = {member[0].estimate.sample, member[1].estimate.sample};
  const bool is_faint = fmax(fabs(samples[0]->ordering), fabs(samples[1]->ordering)) < faint_order;
  const bool has_partner = km_branch_at(problem, second)->partner != 0;
  return (has_partner || samples[0]->monomer == samples[1]->monomer) &&
         km_distance(problem->components, member[0].phi, member[1].phi) < 0.03 &&
         (is_faint || km_samples_order_alike(problem, samples[0], samples[1])) &&
         fabs(difference) <
             problem->accuracy / 3 + km_sample_error(problem, samples[0]) +
                 km_sample_error(problem, samples[1]) +
                 4 * (member[0].estimate.uncertainty + member[1].estimate.uncertainty);
}

/* Rule 1: of two branches that reach one solution, the one with the worse name gives way, or else
 * the later one. The tie covers the adjoining regions of their space group. The branches must agree
 * at each sample there, since two different solutions also agree where they cross. */
static bool find_duplicate(const km_row *row, int region, int branch, km_tie *tie) {
  const km_search_problem *problem = row->problem;
  *tie = (km_tie){branch, .ends = {0}};
  for (int direction = -1; direction <= 1; direction += 2) {
    bool holds = true;
    for (int index = region; index >= 0 && index < row->region_count && holds; index += direction) {
      const km_region *current = &row->regions[index];
      holds = false;
      for (int member = 0; member < current->phases.count; member++) {
        holds |= km_branches_share_group(problem, branch, current->phases.branches[member]);
      }
      tie->ends[direction > 0] = holds ? current->ends[direction > 0] : tie->ends[direction > 0];
    }
  }
  const double middle = km_region_middle(&row->regions[region]);
  for (const km_curve *curve = row->curves; curve < row->curves + row->curve_count; curve++) {
    tie->preferred = curve->branch;
    bool is_duplicate =
        km_branches_share_group(problem, branch, tie->preferred) &&
        (km_branch_is_better_name(problem, tie->preferred, branch) ||
         (tie->preferred < branch && !km_branch_is_better_name(problem, branch, tie->preferred))) &&
        !km_row_gives_way(row, tie->preferred, middle);
    for (int index = -1; index < curve->count && is_duplicate; index++) {
      const double x = index < 0 ? middle : curve->samples[index].x;
      km_equilibrium at;
      if (index < 0 || (tie->ends[0] <= x && x <= tie->ends[1] && km_row_knows(row, branch, x))) {
        km_row_equilibrium(row, x, &at);
        is_duplicate = are_one_solution(row, &at, branch, tie->preferred);
      }
    }
    if (is_duplicate) {
      return true;
    }
  }
  return false;
}

/* Whether `branch` is nowhere clearly below `other` at their samples between `ends`, and higher on
 * the whole. Both halves of the stretch must have a sample at which the two are well known. */
static bool is_outdone(const km_row *row, int branch, int other, const double ends[2],
                       double depth) {
  const double margin = km_near_distance(row->problem) / 4;
  comparison result = {0};
  bool is_known[2] = {false, false};
  for (const km_curve *curve = row->curves; curve < row->curves + row->curve_count; curve++) {
    for (int index = 0; index < curve->count && (curve->branch == branch || curve->branch == other);
         index++) {
      const double x = curve->samples[index].x;
      const int lacking = result.lacking;
      if (ends[0] - margin <= x && x <= ends[1] + margin) {
        compare_at(row, branch, other, x, depth, &result);
        is_known[x > (ends[0] + ends[1]) / 2] |= result.lacking == lacking;
      }
    }
  }
  return is_known[0] && is_known[1] && !result.is_below && result.difference > 0;
}

/* Rule 2: two small packings, such as fcc and hcp, differ by less than the errors of their cubics,
 * which may cross at false places. So their samples alone decide, for all that either holds. */
static bool find_lower_packing(const km_row *row, int region, int branch, km_tie *tie) {
  const km_search_problem *problem = row->problem;
  for (const km_curve *curve = row->curves; curve < row->curves + row->curve_count; curve++) {
    if (problem->components > 1 ||
        !km_branches_are_rival_packings(problem, branch, curve->branch)) {
      continue;
    }
    km_equilibrium middle;
    km_row_equilibrium(row, km_region_middle(&row->regions[region]), &middle);
    *tie = (km_tie){branch, .preferred = curve->branch};
    find_run(row, region, branch, curve->branch, tie->ends);
    if (!km_row_gives_way(row, curve->branch, middle.x) &&
        is_outdone(row, branch, curve->branch, tie->ends, km_equilibrium_depth(row, &middle))) {
      return true;
    }
  }
  return false;
}

/* Rule 3: two tied phases have no boundary between them. The one that gives way has the worse name,
 * or else the later tier, or else the higher free energy. A phase also gives way to a wider
 * neighbour of its tier, if they are tied wherever the narrower is stable. */
static bool find_tie(const km_row *row, int region, int branch, km_tie *tie) {
  const km_search_problem *problem = row->problem;
  const double x = km_region_middle(&row->regions[region]);
  km_equilibrium middle;
  km_row_equilibrium(row, x, &middle);
  const double depth = km_equilibrium_depth(row, &middle);
  for (const km_curve *curve = row->curves; curve < row->curves + row->curve_count; curve++) {
    const int other = curve->branch;
    const bool has_better_name = km_branch_is_better_name(problem, other, branch);
    const int later =
        (int)km_branch_at(problem, branch)->tier - (int)km_branch_at(problem, other)->tier;
    km_member rival;
    if (other == branch || km_row_gives_way(row, other, x) ||
        km_branch_is_better_name(problem, branch, other) || (later < 0 && !has_better_name) ||
        km_equilibrium_rival(row, &middle, other, &rival) > 30 * km_level_accuracy(problem, 0)) {
      continue;
    }
    double difference = 0;
    *tie = (km_tie){branch, .preferred = other};
    find_run(row, region, branch, has_better_name ? branch : other, tie->ends);
    if (are_tied(row, branch, other, tie->ends, depth, &difference) &&
        (has_better_name || later > 0 || difference > 0 || (difference == 0 && other < branch))) {
      return true;
    }
    const double width = tie->ends[1] - tie->ends[0];
    find_run(row, region, branch, branch, tie->ends);
    if (later == 0 && tie->ends[1] - tie->ends[0] < width / 2 &&
        are_tied(row, branch, other, tie->ends, depth, &difference)) {
      return true;
    }
  }
  return false;
}

/* Rule 4: near a continuous transition, many phases cross within their errors. A phase gives way if
 * it is stable over less than the tolerance, gains under a hundredth of the accuracy, and borders
 * on an ordered phase of the same or an earlier tier. */
static bool find_sliver(const km_row *row, int region, int branch, km_tie *tie) {
  const km_search_problem *problem = row->problem;
  *tie = (km_tie){branch, .preferred = KM_NO_BRANCH, .is_sliver = true};
  find_run(row, region, branch, branch, tie->ends);
  const double margin = problem->tolerance / 64;
  for (const km_region *current = row->regions; current < row->regions + row->region_count;
       current++) {
    for (int index = 0; index < current->phases.count; index++) {
      const int other = current->phases.branches[index];
      if (other != branch && other != KM_LIQUID && current->ends[0] < tie->ends[1] + margin &&
          current->ends[1] > tie->ends[0] - margin &&
          km_branch_at(problem, other)->tier <= km_branch_at(problem, branch)->tier) {
        tie->preferred = other;
      }
    }
  }
  if (tie->preferred == KM_NO_BRANCH || tie->ends[1] - tie->ends[0] > problem->tolerance) {
    return false;
  }
  km_equilibrium others;
  km_member rival;
  km_row_equilibrium_without(row, (tie->ends[0] + tie->ends[1]) / 2, branch, &others);
  tie->ends[0] -= problem->tolerance;
  tie->ends[1] += problem->tolerance;
  return km_equilibrium_rival(row, &others, branch, &rival) > -problem->accuracy / 100;
}

static bool is_liquid_or_outside(const km_row *row, int region) {
  return region < 0 || region == row->region_count ||
         (row->regions[region].phases.count == 1 &&
          row->regions[region].phases.branches[0] == KM_LIQUID);
}

/* Rule 5: a field that is about to melt has the liquid's free energy, to within the solver's noise.
 * So an island in a liquid gives way to it, if the liquid is short of its spinodal and the island
 * gains under a hundredth of the accuracy. */
static bool find_faint_island(const km_row *row, int region, int branch, km_tie *tie) {
  const km_search_problem *problem = row->problem;
  const km_region *island = &row->regions[region];
  if (problem->species > 1 || row->region_count == 1 || !is_liquid_or_outside(row, region - 1) ||
      !is_liquid_or_outside(row, region + 1)) {
    return false;
  }
  *tie = (km_tie){branch, {island->ends[0], island->ends[1]}, KM_LIQUID, .is_sliver = true};
  bool is_faint = true;
  for (int index = 0; index <= PROBES && is_faint; index++) {
    const double x = island->ends[0] + (island->ends[1] - island->ends[0]) * index / PROBES;
    km_equilibrium stable;
    km_row_equilibrium(row, x, &stable);
    is_faint = km_equilibrium_depth(row, &stable) < problem->accuracy / 100 &&
               problem->instability(problem->user, KM_LIQUID, x, row->y, stable.medium.overall) < 1;
  }
  return is_faint;
}

/* Keeps the tie that a rule finds, if it takes effect in the middle of the region. Otherwise the
 * same tie would be found for ever. */
static bool try_rule(km_row *row, bool (*rule)(const km_row *, int, int, km_tie *), int region,
                     int branch, double resolution) {
  const double middle = km_region_middle(&row->regions[region]);
  km_tie *tie = &row->ties[row->tie_count];
  if (branch == KM_LIQUID || km_row_gives_way(row, branch, middle) ||
      !rule(row, region, branch, tie)) {
    return false;
  }
  tie->ends[0] -= 2 * resolution;
  tie->ends[1] += 2 * resolution;
  row->tie_count++;
  const bool holds = km_row_gives_way(row, branch, middle);
  row->tie_count -= !holds;
  return holds;
}

bool km_row_add_tie(km_row *row, double resolution) {
  bool (*const rules[])(const km_row *, int, int, km_tie *) = {
      find_duplicate, find_lower_packing, find_tie, find_sliver, find_faint_island};
  for (size_t rule = 0; rule < sizeof rules / sizeof *rules && row->tie_count < KM_MAX_TIES;
       rule++) {
    for (int region = 0; region < row->region_count; region++) {
      const km_phase_set *phases = &row->regions[region].phases;
      for (int index = 0; index < phases->count; index++) {
        if (try_rule(row, rules[rule], region, phases->branches[index], resolution)) {
          return true;
        }
      }
    }
  }
  return false;
}
