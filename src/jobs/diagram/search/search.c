/* The rows, and the order in which they start. Every fourth is scanned whole; those between
 * continue from these two; and where two neighbours differ, a new row goes between them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/arithmetic.h"
#include "jobs/diagram/search/landmarks.h"
#include "jobs/diagram/search/requests.h"

enum {
  STRIDE = 4,
  PATIENCE = 7, /* rounds for which a row waits for the scan of another */
  MAX_ROW_ROUNDS = 80
};

static km_status add_row(km_search *search, int place, double y, int below, int above) {
  const km_search_problem *problem = &search->problem;
  km_row *row = &search->rows[search->row_count];
  *row = (km_row){.problem = problem,
                  .index = search->row_count,
                  .y = y,
                  .range = {problem->x[0], problem->x[1]},
                  .parents = {below, above}};
  if (problem->is_triangle) {
    row->range[1] -=
        (problem->x[1] - problem->x[0]) * (y - problem->y[0]) / (problem->y[1] - problem->y[0]);
  }
  memcpy(row->limits, problem->has_coexistence ? problem->limits : row->range, sizeof row->limits);
  row->range[0] = fmax(row->range[0], row->limits[0]);
  row->range[1] = fmin(row->range[1], row->limits[1]);
  KM_HOST_ARRAY(&search->pool, row->curves, problem->curves);
  for (int curve = 0; curve < problem->curves; curve++) {
    row->curves[curve].longest_span = 2.6 * km_scan_spacing(problem);
  }
  memmove(search->order + place + 1, search->order + place,
          (size_t)(search->row_count - place) * sizeof *search->order);
  search->order[place] = search->row_count++;
  return KM_OK;
}

static double row_step(const km_search_problem *problem) {
  return problem->rows == 1 ? 0 : (problem->y[1] - problem->y[0]) / (problem->rows - 1);
}

/* Rounded, so that a row meant for 0.15 is found under that number. */
static double row_place(const km_search_problem *problem, int index) {
  const double y = problem->y[0] + index * row_step(problem);
  const double rounded = round(y * 1e9) / 1e9;
  return fabs(rounded - y) <= 1e-14 * fabs(y) ? rounded : y;
}

km_status km_search_open(km_context *context, const km_search_problem *problem, km_search *search) {
  *search = (km_search){.pool = {.context = context}, .problem = *problem};
  const int last = problem->rows - 1 - problem->is_triangle; /* a triangle's tip is no row */
  KM_HOST_ARRAY(&search->pool, search->rows, (int64_t)problem->rows << problem->refinements);
  KM_HOST_ARRAY(&search->pool, search->order, (int64_t)problem->rows << problem->refinements);
  for (int index = 0; index <= last; index++) {
    const int below = index - index % STRIDE;
    const bool is_whole = index == below || index == last;
    KM_TRY(add_row(search, index, row_place(problem, index), is_whole ? -1 : below,
                   is_whole ? -1 : (int)km_min(below + STRIDE, last)));
  }
  return KM_OK;
}

void km_search_close(km_search *search) {
  free(search->states);
  km_pool_release(&search->pool);
}

static bool can_guide(const km_row *row) {
  return row->stage > KM_ROW_SCANNING || row->rounds > PATIENCE;
}

/* Whether order sets in between two rows, and is still so weak in the second that halfway its
 * phases could not be told apart. */
static bool is_weak_onset(const km_row *liquid, const km_row *ordered) {
  const km_search_problem *problem = liquid->problem;
  double depth = 0;
  for (int region = 0; region < ordered->region_count; region++) {
    const double *ends = ordered->regions[region].ends;
    depth = fmax(depth, km_row_depth(ordered, (ends[0] + ends[1]) / 2));
  }
  return !problem->has_coexistence && !km_row_has_order(liquid) && km_row_has_order(ordered) &&
         depth < 1000 * problem->accuracy;
}

static km_status insert_rows(km_search *search) {
  const double least = 1.5 * row_step(&search->problem) / (1 << search->problem.refinements);
  for (int place = search->row_count - 1; place > 0; place--) {
    const km_row *below = km_search_row(search, place - 1);
    const km_row *above = km_search_row(search, place);
    if (above->y - below->y > least && below->stage > KM_ROW_SCANNING &&
        above->stage > KM_ROW_SCANNING && km_rows_differ(below, above) &&
        !is_weak_onset(below, above) && !is_weak_onset(above, below)) {
      KM_TRY(add_row(search, place, (below->y + above->y) / 2, below->index, above->index));
    }
  }
  return KM_OK;
}

static km_status advance(km_search *search, km_row *row) {
  const int64_t before = row->states;
  km_row_divide(row);
  const bool may_go_on = ++row->rounds < MAX_ROW_ROUNDS;
  KM_TRY(may_go_on ? km_row_explore(search, row) : KM_OK);
  const bool is_settled = row->states == before;
  KM_TRY(may_go_on && is_settled ? km_row_refine(search, row) : KM_OK);
  if (is_settled && row->stage == KM_ROW_SCANNING) {
    /* Ties are judged more strictly from now on, which may bring out further boundaries. */
    row->stage = KM_ROW_REFINING;
    return row->states == before ? advance(search, row) : KM_OK;
  }
  row->stage = row->states == before ? KM_ROW_DONE : row->stage;
  return KM_OK;
}

static km_status borrow(km_search *search, int place) {
  km_row *row = &search->rows[search->order[place]];
  const int64_t before = row->states;
  for (int other = place - 1; other <= place + 1; other += 2) {
    if (other >= 0 && other < search->row_count &&
        km_search_row(search, other)->stage > KM_ROW_SCANNING) {
      KM_TRY(km_row_borrow(search, row, km_search_row(search, other)));
    }
  }
  row->stage = row->states > before ? KM_ROW_REFINING : row->stage;
  return KM_OK;
}

/* Starts the rows that can start, and says whether there were any. */
static km_status start_rows(km_search *search, bool *has_started) {
  KM_TRY(insert_rows(search));
  *has_started = false;
  for (km_row *row = search->rows; row < search->rows + search->row_count; row++) {
    if (row->stage == KM_ROW_WAITING &&
        (row->parents[0] < 0 || (can_guide(&search->rows[row->parents[0]]) &&
                                 can_guide(&search->rows[row->parents[1]])))) {
      row->stage = KM_ROW_SCANNING;
      *has_started = true;
      KM_TRY(km_row_seed(search, row));
      KM_TRY(row->states == 0 ? advance(search, row) : KM_OK);
    }
  }
  return KM_OK;
}

km_status km_search_plan(km_search *search) {
  for (; search->solved < search->count; search->solved++) {
    const km_state *state = &search->states[search->solved];
    km_curve_absorb(&search->rows[state->row], state, search->solved);
  }
  for (km_row *row = search->rows; row < search->rows + search->row_count; row++) {
    if (row->stage == KM_ROW_SCANNING || row->stage == KM_ROW_REFINING) {
      KM_TRY(advance(search, row));
    }
  }
  for (int place = 0; place < search->row_count; place++) {
    KM_TRY(km_search_row(search, place)->stage > KM_ROW_SCANNING ? borrow(search, place) : KM_OK);
  }
  for (bool has_started = true; has_started;) {
    KM_TRY(start_rows(search, &has_started));
  }
  search->rounds += search->count > search->solved;
  return KM_OK;
}

int64_t km_search_forecast(const km_search *search) {
  const km_search_problem *problem = &search->problem;
  /* A guess stands in as one more finished row. */
  double sum = 8.0 * (problem->curves - problem->uniform_curves);
  int finished = 1;
  for (const km_row *row = search->rows; row < search->rows + search->row_count; row++) {
    if (row->stage == KM_ROW_DONE && row->states > 0) {
      sum += (double)row->states;
      finished++;
    }
  }
  double left = 0;
  for (const km_row *row = search->rows; row < search->rows + search->row_count; row++) {
    const double least = row->stage == KM_ROW_SCANNING ? 4.0 * row->region_count : 0;
    left += row->stage > KM_ROW_SCANNING ? 0 : fmax(sum / finished - (double)row->states, least);
  }
  return search->count + (int64_t)left;
}
