/* Where a row is tested. The stable free energy has a concave kink at each boundary, so the gap of
 * any other phase is nearly convex in x. A missing phase therefore shows first at a boundary or at
 * an end of the row. */
#include "scft/diagram/verify.h"

enum {
  MAX_TESTS = 192
};

/* The most scan steps between two tests of all branches. */
static const double widest_step = 4;

km_status km_row_place_scan(km_row *row) {
  const double width = row->range[1] - row->range[0];
  const int steps = (int)fmax(1, ceil(width / km_scan_spacing(row->problem) - 1e-9));
  for (int step = 0; step <= steps; step++) {
    km_test *test = NULL;
    const double x = step == steps ? row->range[1] : row->range[0] + width * step / steps;
    KM_TRY(km_row_find_test(row, x, &test));
    test->tier = test->least_tier = KM_TIER_SIMPLE;
  }
  return KM_OK;
}

/* Finds or adds a test of all branches within `slack` of x, and prefers the test with the most
 * probes. A test for a boundary or an end of the row is moved to x. Two boundaries share a test
 * only if they lie within the tolerance. */
static km_status require_test(km_row *row, double x, double slack, const km_region *left,
                              const km_region *right, int place) {
  km_test *test = NULL;
  for (km_test *other = row->tests; other < row->tests + row->test_count; other++) {
    const bool is_taken = other->tier == KM_TIER_ALL && left != right;
    if (fabs(other->x - x) <= (is_taken ? fmin(slack, row->problem->tolerance) : slack) &&
        (test == NULL || other->probe_count > test->probe_count)) {
      test = other;
    }
  }
  if (test == NULL && row->test_count >= MAX_TESTS) {
    row->rounds = KM_MAX_ROW_ROUNDS;
    return KM_OK;
  }
  KM_TRY(test == NULL ? km_row_find_test(row, x, &test) : KM_OK);
  if (test->tier < KM_TIER_ALL) {
    test->x = slack < km_near_distance(row->problem) ? x : test->x;
    test->tier = KM_TIER_ALL;
    test->sides[0] = left->phases;
    test->sides[1] = right->phases;
    test->place = place;
  }
  return KM_OK;
}

km_status km_row_place_tests(km_row *row) {
  const double spacing = km_scan_spacing(row->problem);
  const double near = km_near_distance(row->problem);
  const km_region *first = row->regions;
  const km_region *last = first + row->region_count - 1;
  for (km_test *test = row->tests; test < row->tests + row->test_count; test++) {
    const km_region *region = first;
    while (region < last && region->ends[1] < test->x) {
      region++;
    }
    test->tier = test->least_tier;
    test->sides[0] = test->sides[1] = region->phases;
    test->place = 1;
  }
  for (const km_region *region = first; region < last; region++) {
    KM_TRY(require_test(row, region->ends[1], near / 2, region, region + 1, 1));
  }
  KM_TRY(require_test(row, row->range[0], near / 2, first, first, 0));
  KM_TRY(require_test(row, row->range[1], near / 2, last, last, 2));
  for (const km_region *region = first; region <= last; region++) {
    const double width = region->ends[1] - region->ends[0];
    const int steps =
        width < 2 * near ? 0 : (int)fmax(2, ceil(width / (widest_step * spacing) - 1e-9));
    for (int step = 1; step < steps; step++) {
      KM_TRY(require_test(row, region->ends[0] + width * step / steps,
                          fmax(width / steps / 3, near), region, region, 1));
    }
  }
  return KM_OK;
}

/* Whether all starts of a branch missed it at a test, and all were cold or came from afar. */
static bool is_merely_missed(const km_test *test, int branch) {
  const km_branch_result *result = &test->results[branch];
  bool is = (result->kind == KM_BRANCH_ABSENT || result->kind == KM_BRANCH_FAILED) &&
            result->first_probe >= 0;
  for (int index = result->first_probe; index >= 0; index = test->probes[index].next) {
    is &= !test->probes[index].was_continued;
  }
  return is;
}

/* The next test in a direction at which the branch has been tested, or NULL. */
static const km_test *next_test(const km_row *row, const km_test *from, int branch, int direction) {
  const km_test *best = NULL;
  for (const km_test *test = row->tests; test < row->tests + row->test_count; test++) {
    if (direction * (test->x - from->x) > 0 && test->results[branch].kind != KM_BRANCH_UNTESTED &&
        (best == NULL || direction * (test->x - best->x) < 0)) {
      best = test;
    }
  }
  return best;
}

/* The distance from a test within which a gap's tangent must reach zero, for the gap to do so
 * before `next`. A convex gap lies above its tangents, so their zeros must not have passed each
 * other. If `next` has no gap, it is two thirds of the way, and with no `next` it is the rest of
 * the row. */
static double room_for_dip(const km_row *row, const km_test *test, const km_test *next, int branch,
                           int direction) {
  if (next == NULL) {
    return fabs(row->range[direction > 0] - test->x);
  }
  const km_branch_result *other = &next->results[branch];
  const double way = fabs(next->x - test->x);
  if (other->kind != KM_BRANCH_MEASURED) {
    return other->kind == KM_BRANCH_PENDING ? 0 : 2 * way / 3;
  }
  const double back = direction * other->slopes[direction < 0];
  return back > 0 && other->gap > other->error ? way - other->gap / back : 0;
}

/* Gives the x at which to probe a gap that falls from a test towards zero, or NaN. Tests that
 * merely missed the branch do not stop it: it is followed up to them and beyond, in short steps. */
static double find_dip(const km_row *row, const km_test *test, int branch, int direction) {
  const km_branch_result *result = &test->results[branch];
  const double fall = -direction * result->slopes[direction > 0];
  if (result->kind != KM_BRANCH_MEASURED || result->is_duplicate || !(fall > 0)) {
    return NAN;
  }
  const km_test *next = next_test(row, test, branch, direction);
  const km_test *telling = next;
  while (telling != NULL && is_merely_missed(telling, branch)) {
    telling = next_test(row, telling, branch, direction);
  }
  const double zero = fmax(result->gap, result->error) / fall;
  const double room = room_for_dip(row, test, telling, branch, direction);
  if (next == NULL || !(zero < room)) {
    return NAN;
  }
  const double way = fabs(next->x - test->x);
  const double stride = KM_CONTINUATION_STEP * km_scan_spacing(row->problem);
  if (telling != next) {
    const double step = fmin(fmax(1.5 * zero, stride / 4), stride);
    return way < 1.01 * step ? next->x : test->x + direction * step;
  }
  const double step = next->results[branch].kind == KM_BRANCH_MEASURED ? (zero + room) / 2
                                                                       : fmin(1.5 * zero, stride);
  return way > row->problem->tolerance ? test->x + direction * fmin(step, way / 2) : NAN;
}

km_status km_row_probe_dips(km_row *row, bool *has_added) {
  *has_added = false;
  const int count = row->test_count;
  for (int index = 0; index < 2 * count; index++) {
    for (int branch = 0; branch < row->problem->branch_count && row->test_count < MAX_TESTS / 2;
         branch++) {
      const double x = find_dip(row, &row->tests[index / 2], branch, 2 * (index % 2) - 1);
      if (isnan(x)) {
        continue;
      }
      const double *phi = row->tests[index / 2].results[branch].sample->phi;
      km_test *test = NULL;
      KM_TRY(km_row_find_test(row, x, &test));
      KM_TRY(km_test_add_probe(row->search, test, branch, phi));
      /* The source may lie a little further off than its test, but no nearer start will come. */
      test->probes[test->probe_count - 1].was_continued = true;
      test->results[branch].kind = KM_BRANCH_PENDING;
      *has_added = true;
    }
  }
  return KM_OK;
}
