/* Two rows are compared by their sequences of one-phase regions. */
#include "scft/diagram/landmarks.h"

#include <stdlib.h>

int km_row_central_monomer(const km_row *row, int branch, double x) {
  const km_sample *best = NULL;
  for (const km_curve *curve = row->curves; curve < row->curves + row->curve_count; curve++) {
    const km_sample *sample = curve->branch == branch ? km_curve_nearest(curve, x) : NULL;
    best =
        sample != NULL && (best == NULL || fabs(sample->x - x) < fabs(best->x - x)) ? sample : best;
  }
  return best == NULL ? -1 : best->monomer;
}

/* A row's regions without those in which phases coexist. */
typedef struct sequence {
  const km_row *row;
  int count;
  int regions[KM_MAX_REGIONS];
} sequence;

static sequence sequence_of(const km_row *row) {
  sequence found = {.row = row};
  for (int region = 0; region < row->region_count; region++) {
    found.regions[found.count] = region;
    found.count += row->regions[region].phases.count <= 1;
  }
  return found;
}

static const km_region *region_at(const sequence *regions, int place) {
  return &regions->row->regions[regions->regions[place]];
}

static int branch_of(const km_region *region) {
  return region->phases.count == 1 && region->cause == KM_KNOWN ? region->phases.branches[0]
                                                                : KM_NO_BRANCH;
}

static bool is_stable_in(const km_row *row, int branch) {
  bool is_stable = false;
  for (const km_region *region = row->regions; region < row->regions + row->region_count;
       region++) {
    is_stable |= km_phase_set_has(&region->phases, branch);
  }
  return is_stable;
}

/* Small packings such as fcc and hcp differ by about the accuracy, so either may name a region. */
static bool is_rival_packing(const km_row *row, const km_region *region, int branch) {
  const km_search_problem *problem = row->problem;
  km_equilibrium stable;
  km_member rival;
  km_row_equilibrium(row, km_region_middle(region), &stable);
  return km_branches_are_rival_packings(problem, branch_of(region), branch) &&
         km_equilibrium_rival(row, &stable, branch, &rival) < km_level_accuracy(problem, 0);
}

static bool can_stand_in(const km_row *row, const km_region *region, int branch) {
  return !is_stable_in(row, branch) &&
         (km_row_is_tied(row, branch, region->ends) || is_rival_packing(row, region, branch));
}

/* Two regions are alike if they hold one solution, or phases that are tied. A tie counts only if
 * one row lacks the other's phase, since a region about to close is tied with its neighbours. */
static bool are_alike(const km_row *row, const km_region *region, const km_row *other_row,
                      const km_region *other) {
  const int first = branch_of(region);
  const int second = branch_of(other);
  if (first == second || first < 0 || second < 0) {
    return first == second;
  }
  return km_phase_sets_are_equal(&region->phases, &other->phases) ||
         can_stand_in(row, region, second) || can_stand_in(other_row, other, first);
}

static bool match(const sequence *regions, int place, const sequence *other, int other_place) {
  return are_alike(regions->row, region_at(regions, place), other->row,
                   region_at(other, other_place));
}

/* Whether `row` has a region of coexistence, wider than km_near_distance, that `other` lacks. */
static bool coexists_otherwise(const km_row *row, const km_row *other) {
  for (const km_region *region = row->regions; region < row->regions + row->region_count;
       region++) {
    bool is_new = region->phases.count > 1 &&
                  region->ends[1] - region->ends[0] > km_near_distance(row->problem);
    for (int index = 0; index < other->region_count; index++) {
      is_new &= !km_phase_sets_are_equal(&other->regions[index].phases, &region->phases);
    }
    if (is_new) {
      return true;
    }
  }
  return false;
}

/* Pairs region i of `regions` with region i + shift of `other`, and tells whether all regions that
 * have no partner are narrow. */
static bool leaves_little(const sequence *regions, int shift, const sequence *other) {
  const double step = km_scan_spacing(regions->row->problem);
  bool does = true;
  for (int place = 0; place < regions->count; place++) {
    const double *ends = region_at(regions, place)->ends;
    does &= (place + shift >= 0 && place + shift < other->count) ||
            fmin(ends[1], other->row->range[1] + step / 2) - ends[0] < step / 8;
  }
  return does;
}

bool km_rows_differ(const km_row *below, const km_row *above) {
  const sequence low = sequence_of(below);
  const sequence high = sequence_of(above);
  const double far = 2 * km_scan_spacing(below->problem);
  if (coexists_otherwise(below, above) || coexists_otherwise(above, below)) {
    return true;
  }
  for (int shift = -1; shift <= 1; shift++) {
    bool is_match = abs(low.count + shift - high.count) <= 1 && leaves_little(&low, shift, &high) &&
                    leaves_little(&high, -shift, &low);
    int shared = 0;
    for (int place = 0; place < low.count && is_match; place++) {
      if (place + shift >= 0 && place + shift < high.count) {
        const double *ends[2] = {region_at(&low, place)->ends,
                                 region_at(&high, place + shift)->ends};
        is_match = match(&low, place, &high, place + shift) &&
                   fabs(ends[0][0] - ends[1][0]) < far &&
                   fabs(fmin(ends[0][1], above->range[1]) - ends[1][1]) < far;
        shared++;
      }
    }
    if (is_match && (shared > 0 || low.count + high.count == 0)) {
      return false;
    }
  }
  return true;
}

/* The gap of a branch at x, over the phases that would be stable without it. */
static double gap_without(const km_row *row, int branch, double x) {
  km_equilibrium others;
  km_member rival;
  km_row_equilibrium_without(row, x, branch, &others);
  if (branch == KM_LIQUID) {
    return km_equilibrium_gap(row, &others, &others.medium.liquid, NULL);
  }
  double gap = km_equilibrium_rival(row, &others, branch, &rival);
  for (const km_test *test = row->tests; test < row->tests + row->test_count && isinf(gap);
       test++) {
    const km_branch_result *result = &test->results[branch];
    if (fabs(test->x - x) <= km_near_distance(row->problem) && result->kind == KM_BRANCH_MEASURED) {
      gap = result->gap;
    }
  }
  return gap;
}

/* How far a region's phase lies below all others at most. Ternary search sets `x` to the place. */
static double depth_of(const km_row *row, const km_region *region, double *x) {
  double ends[2] = {region->ends[0], region->ends[1]};
  for (int step = 0; step < 24; step++) {
    const double third = (ends[1] - ends[0]) / 3;
    const bool falls = gap_without(row, branch_of(region), ends[0] + third) >
                       gap_without(row, branch_of(region), ends[1] - third);
    ends[!falls] += falls ? third : -third;
  }
  *x = (ends[0] + ends[1]) / 2;
  return -gap_without(row, branch_of(region), *x);
}

static double error_after(const km_row *row, int region, bool *is_limit) {
  km_equilibrium sides[2];
  const km_boundary boundary = km_row_boundary(row, region, sides);
  *is_limit |= boundary.is_limit;
  return km_boundary_error(&boundary);
}

/* The middle phase has a negative gap against its neighbours in one row, and a positive gap in the
 * other. The triple point is where linear interpolation in y takes that gap through zero. */
static km_triple_point locate(const sequence *regions, int place, const sequence *other,
                              int before) {
  const km_region *region = region_at(regions, place);
  double x = 0;
  const double other_x =
      (region_at(other, before)->ends[1] + region_at(other, before + 1)->ends[0]) / 2;
  const double gap = gap_without(other->row, branch_of(region), other_x);
  const double depth = fmax(0, depth_of(regions->row, region, &x));
  bool is_limit = false;
  const double blur = (error_after(regions->row, regions->regions[place] - 1, &is_limit) +
                       error_after(regions->row, regions->regions[place], &is_limit)) /
                      (region->ends[1] - region->ends[0]);
  const bool is_known = isfinite(gap + depth) && gap > 0 && !is_limit;
  const double part = is_known ? depth / (depth + gap) : 0.5;
  const double part_error =
      is_known ? fmin(fmax(part, 1 - part), part * (1 - part) + part * blur) : 0.5;
  const double rise = other->row->y - regions->row->y;
  km_triple_point point = {.x = x + part * (other_x - x),
                           .y = regions->row->y + part * rise,
                           .x_error = part_error * fabs(other_x - x) +
                                      error_after(other->row, other->regions[before], &is_limit),
                           .y_error = part_error * fabs(rise)};
  for (int index = 0; index < 3; index++) {
    point.branches[index] = branch_of(region_at(regions, place + index - 1));
  }
  return point;
}

bool km_find_triple_point(const km_row *row, int region, const km_row *other_row,
                          km_triple_point *point) {
  const sequence regions = sequence_of(row);
  const sequence other = sequence_of(other_row);
  int place = 0;
  while (place < regions.count && regions.regions[place] != region) {
    place++;
  }
  for (int index = place - 1; index <= place + 1; index++) {
    if (index < 0 || index >= regions.count ||
        branch_of(region_at(&regions, index)) == KM_NO_BRANCH) {
      return false;
    }
  }
  for (int there = 1; there + 1 < other.count; there++) {
    if (match(&regions, place - 1, &other, there - 1) && match(&regions, place, &other, there) &&
        match(&regions, place + 1, &other, there + 1)) {
      return false;
    }
  }
  for (int there = 0; there + 1 < other.count; there++) {
    if (match(&regions, place - 1, &other, there) &&
        match(&regions, place + 1, &other, there + 1) && !match(&regions, place, &other, there) &&
        !match(&regions, place, &other, there + 1)) {
      *point = locate(&regions, place, &other, there);
      return true;
    }
  }
  return false;
}
