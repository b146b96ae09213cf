#include "jobs/diagram/search/requests.h"

#include <math.h>
#include <stdlib.h>

static km_status append(km_search *search, km_row *row, const km_state *state) {
  if (search->count == search->capacity) {
    const int64_t capacity = 2 * search->capacity + 256;
    km_state *states = realloc(search->states, (size_t)capacity * sizeof *states);
    if (states == NULL) {
      return KM_FAIL(search->pool.context, KM_ERROR_MEMORY,
                     "the diagram's states do not fit in memory; ask for fewer rows");
    }
    search->states = states;
    search->capacity = capacity;
  }
  search->states[search->count++] = *state;
  row->states++;
  return KM_OK;
}

/* How many states of this curve the row has asked for in this round, within a distance of x. */
static int awaited(const km_search *search, const km_row *row, int curve, double x,
                   double distance) {
  int count = 0;
  for (int64_t index = search->solved; index < search->count; index++) {
    const km_state *state = &search->states[index];
    count += state->row == row->index && state->curve == curve && fabs(state->x - x) <= distance;
  }
  return count;
}

bool km_request_is_open(const km_search *search, const km_row *row, int curve) {
  return awaited(search, row, curve, 0, INFINITY) > 0;
}

/* Starts from the nearest knot of the row, along the line through its neighbour. */
static bool start_from_row(const km_row *row, km_state *state) {
  const km_curve *curve = &row->curves[state->curve];
  const km_knot *nearest = km_curve_nearest(curve, state->x);
  if (nearest == NULL || fabs(nearest->x - state->x) > 1.5 * km_scan_spacing(row->problem)) {
    return false;
  }
  state->sources[0] = nearest->scan_state;
  state->reach = fabs(nearest->x - state->x);
  const int direction = state->x > nearest->x ? 1 : -1;
  int other = km_curve_next(curve, (int)(nearest - curve->knots), direction);
  other = other >= 0 ? other : km_curve_next(curve, (int)(nearest - curve->knots), -direction);
  if (other >= 0) {
    state->sources[1] = curve->knots[other].scan_state;
    state->weight = fmax(-1, (state->x - nearest->x) / (curve->knots[other].x - nearest->x));
  }
  return true;
}

static void start_from_parents(const km_search *search, const km_row *row, km_state *state) {
  double ys[2] = {0};
  int count = 0;
  for (int side = 0; side < 2 && row->parents[0] >= 0; side++) {
    const km_row *parent = &search->rows[row->parents[side]];
    const km_knot *nearest = km_curve_nearest(&parent->curves[state->curve], state->x);
    if (nearest != NULL && fabs(nearest->x - state->x) <= km_scan_spacing(row->problem)) {
      ys[count] = parent->y;
      state->sources[count++] = nearest->scan_state;
    }
  }
  state->weight = count == 2 ? (row->y - ys[0]) / (ys[1] - ys[0]) : 0;
}

km_status km_request_scan(km_search *search, km_row *row, int curve, double x) {
  const km_search_problem *problem = row->problem;
  const km_curve *own = &row->curves[curve];
  const double least = fmin(problem->tolerance, km_near_distance(problem)) / 4;
  x = fmin(fmax(x, row->limits[0]), row->limits[1]);
  for (int knot = 0; knot < own->count; knot++) {
    if (fabs(own->knots[knot].x - x) < least) {
      if (own->knots[knot].finding == KM_STATE_FOUND || km_curve_is_barrier(own, knot)) {
        return KM_OK;
      }
      x = own->knots[knot].x;
    }
  }
  if (curve < problem->uniform_curves ||
      awaited(search, row, curve, x, km_near_distance(problem) / 2) > 0 ||
      own->count + awaited(search, row, curve, x, INFINITY) >= KM_MAX_KNOTS) {
    return KM_OK;
  }
  km_state state = {.row = row->index,
                    .curve = curve,
                    .x = x,
                    .y = row->y,
                    .sources = {-1, -1},
                    .reach = 2 * km_scan_spacing(problem)};
  if (!start_from_row(row, &state)) {
    start_from_parents(search, row, &state);
  }
  return append(search, row, &state);
}

km_status km_request_from(km_search *search, km_row *row, int curve, double x,
                          const km_knot *start) {
  if (km_request_is_open(search, row, curve) || row->curves[curve].count == KM_MAX_KNOTS) {
    return KM_OK;
  }
  const km_state state = {.row = row->index,
                          .curve = curve,
                          .x = x,
                          .y = row->y,
                          .sources = {start == NULL ? -1 : start->scan_state, -1},
                          .reach = 2 * km_scan_spacing(row->problem)};
  return append(search, row, &state);
}

km_status km_request_refinement(km_search *search, km_row *row, int curve, const km_knot *knot) {
  if (knot == NULL || knot->is_stuck || knot->level == KM_TOP_LEVEL ||
      awaited(search, row, curve, knot->x, 0) > 0) {
    return KM_OK;
  }
  const km_state state = {.row = row->index,
                          .curve = curve,
                          .level = knot->level + 1,
                          .x = knot->x,
                          .y = row->y,
                          .sources = {knot->state, -1}};
  return append(search, row, &state);
}
