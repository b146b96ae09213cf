/* Ruling a branch out at a test with no solve, by related phases or by neighbouring rows. */
#include "scft/diagram/verify.h"

/* A gap counts as wide if it is over this fraction of the ordering energy. */
static const double wide_gap = 0.01;
/* A packing whose holes hold a second kind of sphere lies below alternating spheres by at most this
 * fraction of their ordering energy. */
static const double filled_advantage = 0.05;

static bool is_stable_near(const km_row *row, int branch, double x) {
  const double margin = km_scan_spacing(row->problem);
  bool is = false;
  for (const km_region *region = row->regions; region < row->regions + row->region_count;
       region++) {
    is |= km_phase_set_has(&region->phases, branch) && region->ends[0] - margin < x &&
          x < region->ends[1] + margin;
  }
  return is && row->passed >= KM_TIER_SIMPLE;
}

int64_t km_find_stable_source(const km_active_test *active, int branch) {
  const km_search *search = active->row->search;
  const double x = active->stable.x;
  int place = 0;
  while (search->order[place] != active->row->index) {
    place++;
  }
  int64_t source = -1;
  double least = INFINITY;
  for (int other = place - 1; other <= place + 1; other += 2) {
    const km_row *row =
        other < 0 || other >= search->row_count ? NULL : km_search_row(search, other);
    const int curves = row != NULL && is_stable_near(row, branch, x) ? row->curve_count : 0;
    for (int curve = 0; curve < curves; curve++) {
      const km_sample *sample =
          row->curves[curve].branch == branch ? km_curve_nearest(&row->curves[curve], x) : NULL;
      if (sample != NULL) {
        const km_state *state = &search->states[sample->state];
        const double distance = km_search_distance(search, state, x, active->row->y, sample->phi);
        source = distance < least ? sample->state : source;
        least = fmin(least, distance);
      }
    }
  }
  return source;
}

static bool has_gap(const km_branch_result *result) {
  return result->kind == KM_BRANCH_MEASURED || result->kind == KM_BRANCH_INFERRED;
}

/* The result with the lowest gap among a relative's branches. A pending result comes first. */
static const km_branch_result *lowest_result(const km_test *test,
                                             const km_branch_relative *relative) {
  const km_branch_result *best = &test->results[relative->first];
  for (const km_branch_result *result = best;
       result < test->results + relative->first + relative->count; result++) {
    if (result->kind == KM_BRANCH_PENDING) {
      return result;
    }
    best = result->gap < best->gap ? result : best;
  }
  return best;
}

/* A relative rules a branch out if the relative's gap > advantage x ordering energy, or if it is
 * needed and does not exist. For the last tier, a needed relative also counts as missing if it
 * turned into the solution of another branch. */
static bool rules_out(const km_branch *branch, const km_branch_relative *relative,
                      const km_branch_result *result) {
  if (relative->kinship == KM_RELATIVE_MAY_MELT && result->has_melted) {
    return false;
  }
  const bool is_missing = result->kind == KM_BRANCH_ABSENT || result->kind == KM_BRANCH_DISMISSED ||
                          result->kind == KM_BRANCH_FAILED;
  if (relative->kinship != KM_RELATIVE_OPTIONAL && result->kind != KM_BRANCH_PENDING &&
      (is_missing || (result->is_duplicate && branch->tier == KM_TIER_ALL))) {
    return true;
  }
  return has_gap(result) &&
         result->gap - result->error / 2 > relative->advantage * fabs(result->ordering);
}

/* Where spheres of two kinds are nearly stable, the second kind can also gather in the holes of a
 * packing of the first, as in rock salt. The packing's usual relatives say nothing about that. */
static bool may_fill_holes(const km_search_problem *problem, const km_test *test,
                           const km_branch *packing) {
  bool may = false;
  for (int index = 0;
       index < problem->branch_count && packing->is_small_packing && packing->partner == 0;
       index++) {
    const km_branch *pair = &problem->branches[index];
    const km_branch_result *result = &test->results[index];
    may |= pair->is_small_packing && pair->partner != 0 &&
           (pair->core == packing->core || pair->partner == packing->core) && has_gap(result) &&
           result->gap < filled_advantage * fabs(result->ordering);
  }
  return may && packing->tier == KM_TIER_ALL;
}

void km_dismiss_by_relatives(km_active_test *active, int branch, km_guide *guide) {
  const km_search_problem *problem = active->problem;
  const km_branch *given = &problem->branches[branch];
  const km_test *test = km_test_of(active);
  km_branch_result *result = &test->results[branch];
  if (may_fill_holes(problem, test, given)) {
    return;
  }
  bool is_waiting = false;
  int count = 0;
  for (int index = 0; index < given->relative_count; index++) {
    const km_branch_result *other = lowest_result(test, &given->relatives[index]);
    if (rules_out(given, &given->relatives[index], other)) {
      result->kind = KM_BRANCH_DISMISSED;
      return;
    }
    is_waiting |= other->kind == KM_BRANCH_PENDING;
    if (other->sample == NULL) {
      continue;
    }
    count++;
    for (int c = 0; c < problem->components; c++) {
      guide->phi[c] += (other->sample->phi[c] - guide->phi[c]) / count;
    }
    guide->is_known = true;
    if (count == 1 && other->kind == KM_BRANCH_MEASURED &&
        given->relatives[index].kinship != KM_RELATIVE_OPTIONAL) {
      guide->state = other->sample->state;
    }
  }
  result->kind = is_waiting ? KM_BRANCH_PENDING : result->kind;
}

/* The nearest test in a parent row that is of the same boundary or region as `test`, or NULL. */
static const km_test *find_counterpart(const km_row *parent, const km_test *test, km_tier tier) {
  const km_test *best = NULL;
  for (const km_test *other = parent->tests; other < parent->tests + parent->test_count; other++) {
    if (other->tier >= tier && other->place == test->place &&
        km_phase_sets_are_equal(&other->sides[0], &test->sides[0]) &&
        km_phase_sets_are_equal(&other->sides[1], &test->sides[1]) &&
        (best == NULL || fabs(other->x - test->x) < fabs(best->x - test->x))) {
      best = other;
    }
  }
  return best;
}

/* A summary of a branch's results at tests of the parent rows. */
typedef struct gap_range {
  int counterparts, gaps, absences;
  int results, open; /* all that are included, and those among them that are still to come */
  bool has_melted;
  const km_branch_result *least, *most;
} gap_range;

static void include_result(const km_branch_result *result, gap_range *range) {
  if (has_gap(result)) {
    range->least = range->gaps == 0 || result->gap < range->least->gap ? result : range->least;
    range->most = range->gaps == 0 || result->gap > range->most->gap ? result : range->most;
    range->gaps++;
  }
  range->results++;
  range->open += result->kind == KM_BRANCH_UNTESTED || result->kind == KM_BRANCH_PENDING;
  range->absences += result->kind == KM_BRANCH_ABSENT || result->kind == KM_BRANCH_FAILED;
  range->has_melted |= result->has_melted;
}

/* Includes the results at a parent's nearest tests on both sides of x. */
static void include_neighbours(const km_row *parent, double x, km_tier tier, int branch,
                               gap_range *range) {
  for (int direction = -1; direction <= 1; direction += 2) {
    const km_test *best = NULL;
    for (const km_test *test = parent->tests; test < parent->tests + parent->test_count; test++) {
      if (test->tier >= tier && direction * (test->x - x) >= 0 &&
          (best == NULL || fabs(test->x - x) < fabs(best->x - x))) {
        best = test;
      }
    }
    if (best != NULL) {
      include_result(&best->results[branch], range);
    }
  }
}

/* Includes a parent's results for a test, or gives false if they are still to come. An unfinished
 * parent may yet change them, and then this row is planned again. */
static bool include_parent(const km_active_test *active, int side, int branch, gap_range *range) {
  const km_row *parent = active->row->search->rows[active->row->parents[side]];
  const km_tier tier = active->problem->branches[branch].tier;
  const km_test *test = km_test_of(active);
  const km_test *counterpart = find_counterpart(parent, test, tier);
  gap_range wider = *range;
  if (counterpart != NULL) {
    wider.counterparts++;
    include_result(&counterpart->results[branch], &wider);
  } else if (parent->settled_at > 0) {
    include_neighbours(parent, test->x, tier, branch, &wider);
  }
  const bool is_ready =
      km_row_is_finished(parent) || (wider.results > range->results && wider.open == range->open);
  *range = is_ready ? wider : *range;
  return is_ready;
}

/* If both parent rows have a test of the same boundary or region, a gap stays positive if
 *
 *   the smaller of its two values > a quarter of their difference,
 *
 * and a branch that is absent in both is absent between them. If only one parent has such a test,
 * or has the branch, the smaller gap must be wide, and over half of the difference. A gap within
 * its error of zero meets neither condition, so the other parent is then not waited for. Nor is any
 * for a melt's layers and cylinders, which are solved sooner. */
void km_dismiss_by_parents(km_active_test *active, int branch) {
  const km_test *test = km_test_of(active);
  km_branch_result *result = &test->results[branch];
  if (active->row->parents[0] < 0 || test->is_thorough || result->kind != KM_BRANCH_UNTESTED) {
    return;
  }
  gap_range range = {0};
  const bool has_first = include_parent(active, 0, branch, &range);
  if (!include_parent(active, 1, branch, &range) || !has_first) {
    const bool is_close =
        range.gaps > 0 && !range.least->is_duplicate && range.least->gap <= range.least->error / 2;
    const bool is_cheap =
        active->problem->branches[branch].tier == KM_TIER_SCAN && active->problem->components == 1;
    result->kind = is_close || is_cheap ? result->kind : KM_BRANCH_PENDING;
    return;
  }
  const int counterparts = range.counterparts;
  result->has_melted = range.has_melted;
  if (range.gaps == 0) {
    result->kind = counterparts == 2 && range.absences > 0 ? KM_BRANCH_ABSENT : result->kind;
    return;
  }
  const double gap = range.least->gap - range.least->error / 2;
  const double spread = range.most->gap - range.least->gap;
  const bool is_wide = gap > wide_gap * fabs(range.least->ordering);
  const bool is_borne_out = counterparts == 2 || (counterparts == 1 && range.absences == 0);
  if (counterparts == 2 && range.absences == 0 ? gap > spread / 4
                                               : is_borne_out && is_wide && gap > spread / 2) {
    result->kind = KM_BRANCH_INFERRED;
    result->is_duplicate = range.least->is_duplicate;
    result->gap = range.least->gap;
    result->error = range.least->error;
    result->ordering = range.most->ordering;
    result->sample = range.least->sample;
  } else if (counterparts == 2 && range.least->is_duplicate && range.most->is_duplicate) {
    result->kind = KM_BRANCH_INFERRED;
    result->is_duplicate = true;
    result->gap = 0;
    result->ordering = range.most->ordering;
  }
}
