/* Adds the rows and plans each round of their work. Some rows are scanned from cold starts, the
 * rest start from the rows on either side, and a new row goes between two rows that differ. */
#include "core/arithmetic.h"
#include "scft/diagram/landmarks.h"
#include "scft/diagram/unknown.h"
#include "scft/diagram/verify.h"

/* A round is due after about the time that it takes on a GPU, where a state's time goes as the root
 * of its cost on one core. That is `unit_ticks` for a second, and `side_by_side` states run at
 * once. */
static const double unit_ticks = 30;
static const double side_by_side = 12;
/* A thorough cold start may take this many times as long as a quick one. It may also run through a
 * thousand iterations, which takes `thorough_ticks` however small the state. */
static const double thorough_factor = 12;
static const double thorough_ticks = 50;

enum {
  MANY_ROWS = 24 /* From this many rows on, every eighth is scanned, not every fourth. */
};

static km_status add_row(km_search *search, int place, double y, int below, int above) {
  const km_search_problem *problem = &search->problem;
  KM_HOST_ARRAY(&search->pool, search->rows[search->row_count], 1);
  km_row *row = search->rows[search->row_count];
  *row = (km_row){search,
                  problem,
                  search->row_count,
                  y,
                  {problem->x[0], problem->x[1]},
                  {below, above},
                  .passed = KM_TIER_NONE,
                  .changed_at = ++search->clock};
  /* Loops add a count to these pointers, which C allows only if they are not NULL. */
  KM_HOST_ARRAY(&search->pool, row->curves, 1);
  KM_HOST_ARRAY(&search->pool, row->tests, 1);
  if (problem->is_triangle) {
    row->range[1] -=
        (problem->x[1] - problem->x[0]) * (y - problem->y[0]) / (problem->y[1] - problem->y[0]);
    const bool is_apex = row->range[1] - row->range[0] < 1e-9 * (problem->x[1] - problem->x[0]);
    row->range[1] = is_apex ? row->range[0] : row->range[1];
  }
  memmove(search->order + place + 1, search->order + place,
          (size_t)(search->row_count - place) * sizeof *search->order);
  search->order[place] = search->row_count++;
  return KM_OK;
}

static double row_step(const km_search_problem *problem) {
  return problem->rows == 1 ? 0 : (problem->y[1] - problem->y[0]) / (problem->rows - 1);
}

/* The y of a row is rounded, so that a row meant for 0.15 has exactly that number. */
static double row_place(const km_search_problem *problem, int index) {
  const double y = problem->y[0] + index * row_step(problem);
  const double rounded = round(y * 1e9) / 1e9;
  return fabs(rounded - y) <= 1e-14 * fabs(y) ? rounded : y;
}

km_status km_search_open(km_context *context, const km_search_problem *problem, km_search *search) {
  *search = (km_search){.pool = {.context = context}, .problem = *problem};
  const int64_t most = (int64_t)problem->rows << problem->refinements;
  const int stride = problem->rows < MANY_ROWS ? 4 : 8;
  double *flat = NULL;
  KM_ALLOCATE(search->rows, km_pool_host(&search->pool, most, sizeof(km_row *)));
  KM_HOST_ARRAY(&search->pool, search->order, most);
  KM_HOST_ARRAY(&search->pool, search->last_states, problem->branch_count + 1);
  KM_HOST_ARRAY(&search->pool, flat, (int64_t)problem->components * problem->components);
  search->flat = flat;
  for (int branch = 0; branch < problem->branch_count; branch++) {
    search->last_states[branch] = -1;
  }
  for (int index = 0; index < problem->rows; index++) {
    const int apart = index & -index;
    const bool is_scanned = index % stride == 0 || index == problem->rows - 1;
    KM_TRY(add_row(search, index, row_place(problem, index), is_scanned ? -1 : index - apart,
                   is_scanned ? -1 : (int)km_min(index + apart, problem->rows - 1)));
  }
  return KM_OK;
}

void km_search_close(km_search *search) {
  km_pool_release(&search->pool);
}

km_status km_search_inherit(km_search *search, const km_state *state) {
  km_state inherited = *state;
  inherited.row = -1;
  inherited.is_solved = true;
  return km_search_append(search, &inherited);
}

/* Whether one row is all liquid and the other so weakly ordered that a row between them could not
 * tell its phases apart. */
static bool is_weak_onset(const km_row *liquid, const km_row *ordered) {
  if (km_row_has_order(liquid) || !km_row_has_order(ordered)) {
    return false;
  }
  double depth = 0;
  for (int region = 0; region < ordered->region_count; region++) {
    km_equilibrium stable;
    km_row_equilibrium(ordered, km_region_middle(&ordered->regions[region]), &stable);
    depth = fmax(depth, km_equilibrium_depth(ordered, &stable));
  }
  return depth < 1000 * ordered->problem->accuracy;
}

/* Whether a branch of the first two tiers is pending at a test, with a gap up to `most` so far. */
static bool has_open_probe(const km_row *row, double most) {
  bool has = false;
  for (const km_test *test = row->tests; test < row->tests + row->test_count; test++) {
    for (int branch = 0; branch < row->problem->branch_count; branch++) {
      has |= row->problem->branches[branch].tier <= KM_TIER_SIMPLE &&
             test->results[branch].kind == KM_BRANCH_PENDING && test->results[branch].gap <= most;
    }
  }
  return has;
}

static bool has_late_phase(const km_row *row) {
  bool has = false;
  for (const km_region *region = row->regions; region < row->regions + row->region_count;
       region++) {
    for (int index = 0; index < region->phases.count; index++) {
      const int branch = region->phases.branches[index];
      has |= branch != KM_LIQUID && km_branch_at(row->problem, branch)->tier == KM_TIER_ALL;
    }
  }
  return has;
}

/* An unfinished row may yet find a phase of the last tier that its neighbour has already. */
static bool can_compare(const km_row *row, const km_row *other) {
  return km_row_is_finished(row) || (row->passed == KM_TIER_SIMPLE &&
                                     !has_open_probe(row, INFINITY) && !has_late_phase(other));
}

static int64_t last_news(const km_row *row) {
  return km_max(row->changed_at, row->settled_at);
}

/* Only rows that have changed after the clock stood at `since` are compared. */
static km_status insert_rows(km_search *search, int64_t since) {
  const double least = 1.5 * row_step(&search->problem) / (1 << search->problem.refinements);
  for (int place = search->row_count - 1; place > 0; place--) {
    const km_row *below = km_search_row(search, place - 1);
    const km_row *above = km_search_row(search, place);
    if (above->y - below->y > least && km_max(last_news(below), last_news(above)) > since &&
        can_compare(below, above) && can_compare(above, below) && km_rows_differ(below, above) &&
        !is_weak_onset(below, above) && !is_weak_onset(above, below)) {
      KM_TRY(add_row(search, place, (below->y + above->y) / 2, below->index, above->index));
    }
  }
  return KM_OK;
}

static km_status start_row(km_row *row) {
  const km_row *below = row->parents[0] < 0 ? NULL : row->search->rows[row->parents[0]];
  const km_row *above = row->parents[0] < 0 ? NULL : row->search->rows[row->parents[1]];
  if (below != NULL && !(below->can_guide && above->can_guide)) {
    return KM_OK;
  }
  row->has_started = true;
  row->needs_dividing = true;
  KM_TRY(below == NULL ? KM_OK : km_row_continue(row));
  return below != NULL && km_row_has_order(below) && km_row_has_order(above)
             ? KM_OK
             : km_row_place_scan(row);
}

/* Once a melt's row has its simple phases, its regions change only locally. So from then on no test
 * waits for another. In a blend any new phase moves the tie lines of all tests. */
static bool takes_all_tiers(const km_row *row) {
  return row->settled_at > 0 && row->problem->components == 1;
}

/* Advances the tests of a tier. Once they are done, it adds tests where a gap may dip below zero or
 * the liquid is unstable, and advances those too. */
static km_status pass_tier(km_row *row, km_tier tier, bool *is_pending) {
  *is_pending = false;
  for (bool has_added = true; has_added;) {
    bool has_asked = false;
    KM_TRY(km_row_verify(row, tier, &has_asked));
    *is_pending |= has_asked;
    has_added = false;
    const bool seeks_dips = !*is_pending || (takes_all_tiers(row) && !row->needs_dividing);
    KM_TRY(seeks_dips ? km_row_probe_dips(row, &has_added) : KM_OK);
    if (!*is_pending && !has_added && (tier == KM_TIER_SIMPLE || takes_all_tiers(row))) {
      KM_TRY(km_row_test_liquids(row, &has_added));
      KM_TRY(has_added ? km_row_place_tests(row) : KM_OK);
    }
  }
  return KM_OK;
}

/* Runs stages 2 to 5 of search.h, and stops at the first that asks for a state. `passed` gets the
 * new value of km_row.passed. */
static km_status take_steps(km_row *row, km_tier *passed) {
  const int64_t before = row->states;
  bool is_pending = false;
  *passed = KM_TIER_NONE;
  KM_TRY(km_row_follow(row));
  if (row->states > before || (row->rounds == 0 && row->test_count > 0)) {
    const km_tier early = row->can_guide ? KM_TIER_NONE : KM_TIER_SCAN;
    KM_TRY(km_row_verify(row, takes_all_tiers(row) ? KM_TIER_ALL : early, &is_pending));
  }
  if (row->states > before || is_pending) {
    return KM_OK;
  }
  if (!row->can_guide && row->test_count > 0) {
    KM_TRY(km_row_verify(row, KM_TIER_SCAN, &is_pending));
    if (is_pending) {
      return KM_OK;
    }
  }
  KM_TRY(km_row_place_tests(row));
  row->can_guide |= row->parents[0] >= 0;
  KM_TRY(takes_all_tiers(row) ? KM_OK : pass_tier(row, KM_TIER_SIMPLE, &is_pending));
  /* A melt's row goes on while probes are open, if none of them lies below its stable phases. */
  const bool has_probed = row->has_probed;
  row->has_probed = true;
  if (is_pending && (row->problem->components > 1 || !has_probed || row->needs_dividing ||
                     has_open_probe(row, 0))) {
    return KM_OK;
  }
  row->can_guide = true;
  *passed = KM_TIER_SIMPLE;
  KM_TRY(km_row_refine(row));
  KM_TRY(pass_tier(row, KM_TIER_ALL, &is_pending));
  KM_TRY(is_pending || row->states > before ? KM_OK
                                            : km_row_verify(row, KM_TIER_UNNAMED, &is_pending));
  *passed = is_pending || row->states > before ? KM_TIER_SIMPLE : KM_TIER_ALL;
  return KM_OK;
}

static km_status advance(km_row *row) {
  const int64_t before = row->states;
  const bool could_guide = row->can_guide;
  const bool has_news = row->changed_at > row->planned_at;
  row->planned_at = row->search->clock;
  KM_TRY(row->has_started ? KM_OK : start_row(row));
  if (!row->has_started) {
    return KM_OK;
  }
  if (row->needs_dividing) {
    km_row_divide(row, row->problem->tolerance / 256);
  }
  km_tier passed = KM_TIER_NONE;
  KM_TRY(row->states > before || row->rounds >= KM_MAX_ROW_ROUNDS ? KM_OK
                                                                  : take_steps(row, &passed));
  row->rounds += row->states > before || row->needs_dividing;
  passed = row->rounds >= KM_MAX_ROW_ROUNDS ? KM_TIER_ALL : passed;
  row->can_guide |= passed == KM_TIER_ALL;
  if (passed != row->passed || could_guide != row->can_guide || row->states > before) {
    row->changed_at = ++row->search->clock;
  }
  if (passed >= KM_TIER_SIMPLE && (passed != row->passed || (has_news && passed == KM_TIER_ALL))) {
    row->settled_at = ++row->search->clock;
  }
  row->passed = passed;
  return KM_OK;
}

/* Whether a row has changed since it was last planned, or a neighbour or a parent has settled. An
 * unfinished row may be waiting for any change in a parent. */
static bool is_outdated(const km_search *search, int place) {
  const km_row *row = km_search_row(search, place);
  int64_t last = row->changed_at;
  for (int side = 0; side < 2; side++) {
    const int next = place + 2 * side - 1;
    if (next >= 0 && next < search->row_count) {
      last = km_max(last, km_search_row(search, next)->settled_at);
    }
    if (row->parents[side] >= 0) {
      const km_row *parent = search->rows[row->parents[side]];
      last = km_max(last, km_row_is_finished(row) ? parent->settled_at : last_news(parent));
    }
  }
  return last > row->planned_at;
}

/* Advances a row, and sets the time at which the states that it asks for are due. */
static km_status open_round(km_row *row) {
  km_search *search = row->search;
  const km_search_problem *problem = row->problem;
  row->round[0] = row->round[1] = search->count;
  KM_TRY(advance(row));
  row->round[1] = search->count;
  double longest = 1;
  double sum = 0;
  for (km_state *state = search->states + row->round[0]; state < search->states + row->round[1];
       state++) {
    state->cost = problem->cost == NULL ? 0 : problem->cost(problem->user, state);
    const double usual = unit_ticks * sqrt(fmin(state->cost, 1e6));
    const double ticks = state->is_thorough ? fmax(thorough_factor * usual, thorough_ticks) : usual;
    longest = fmax(longest, ticks);
    sum += ticks;
  }
  row->due = search->due + (int64_t)ceil(fmax(longest, sum / side_by_side));
  return KM_OK;
}

static km_status close_round(km_row *row) {
  for (int index = row->round[0]; index < row->round[1]; index++) {
    row->search->states[index].is_solved = true;
  }
  for (; row->round[0] < row->round[1]; row->round[0]++) {
    KM_TRY(km_search_absorb(row->search, row->round[0]));
  }
  return KM_OK;
}

static km_status open_rounds(km_search *search) {
  for (int64_t clock = -1; clock != search->clock;) {
    clock = search->clock;
    for (int place = 0; place < search->row_count; place++) {
      km_row *row = km_search_row(search, place);
      KM_TRY(!km_row_is_busy(row) && is_outdated(search, place) ? open_round(row) : KM_OK);
    }
    KM_TRY(insert_rows(search, clock));
  }
  return KM_OK;
}

bool km_search_has_ended(const km_search *search) {
  bool has_ended = true;
  for (int index = 0; index < search->row_count; index++) {
    has_ended &= !km_row_is_busy(search->rows[index]);
  }
  return has_ended;
}

km_status km_search_plan(km_search *search) {
  search->planned = search->count;
  for (int index = 0; index < search->row_count; index++) {
    km_row *row = search->rows[index];
    KM_TRY(km_row_is_due(row) ? close_round(row) : KM_OK);
    /* Where y changes only volume fractions, a row may be waiting for any other's state. */
    if (search->problem.moves_only_amounts[1] && !km_row_is_finished(row)) {
      row->planned_at = -1;
    }
  }
  KM_TRY(open_rounds(search));
  /* The search ends only once every row has been held against the final state of all others. */
  if (km_search_has_ended(search)) {
    for (int index = 0; index < search->row_count; index++) {
      search->rows[index]->planned_at = -1;
    }
    KM_TRY(open_rounds(search));
  }
  int64_t due = INT64_MAX;
  for (int index = 0; index < search->row_count; index++) {
    const km_row *row = search->rows[index];
    due = km_row_is_busy(row) ? km_min(due, row->due) : due;
  }
  search->due = due;
  search->rounds += due < INT64_MAX;
  return KM_OK;
}

void km_search_finish(km_search *search) {
  const km_search_problem *problem = &search->problem;
  for (int index = 0; index < search->row_count; index++) {
    km_row *row = search->rows[index];
    if (km_row_is_finished(row)) {
      km_row_divide(row, 1e-10 * (problem->x[1] - problem->x[0]));
      km_row_mark_unknown(row);
    }
  }
}

int64_t km_search_forecast(const km_search *search) {
  /* The mean number of states in a finished row starts from a guess, which counts as one row. */
  double sum = 40 + 4.0 * search->problem.branch_count;
  int finished = 1;
  for (int index = 0; index < search->row_count; index++) {
    sum += km_row_is_finished(search->rows[index]) ? (double)search->rows[index]->states : 0;
    finished += km_row_is_finished(search->rows[index]);
  }
  double left = 0;
  for (int index = 0; index < search->row_count; index++) {
    const km_row *row = search->rows[index];
    left += km_row_is_finished(row) ? 0 : fmax(sum / finished - (double)row->states, 4);
  }
  return search->count + (int64_t)left;
}
