#include "jobs/diagram/search/curve.h"

#include <math.h>
#include <string.h>

km_estimate km_no_estimate(void) {
  return (km_estimate){.curve = KM_NO_CURVE, .value = INFINITY};
}

static km_tangent difference(km_tangent a, km_tangent b) {
  return (km_tangent){a.value - b.value, a.slope - b.slope};
}

/* Knots hold what is left without this, as no polynomial follows the entropy of mixing. */
static km_tangent baseline(const km_row *row, double x) {
  const km_search_problem *problem = row->problem;
  return problem->has_baseline ? problem->uniform(problem->user, 0, x, row->y) : (km_tangent){0};
}

/* The error of the scan varies slowly, so the refined knots on either side correct the others. */
static km_tangent correction_at(const km_curve *curve, double x) {
  const km_knot *left = NULL;
  const km_knot *right = NULL;
  for (const km_knot *knot = curve->knots; knot < curve->knots + curve->count; knot++) {
    left = knot->level > 0 && knot->x <= x ? knot : left;
    right = knot->level > 0 && knot->x > x && right == NULL ? knot : right;
  }
  if (left == NULL || right == NULL) {
    return left != NULL ? left->correction : right != NULL ? right->correction : (km_tangent){0};
  }
  const double part = (x - left->x) / (right->x - left->x);
  const km_tangent rise = difference(right->correction, left->correction);
  return (km_tangent){left->correction.value + part * rise.value,
                      left->correction.slope + part * rise.slope};
}

void km_curve_absorb(km_row *row, const km_state *state, int64_t index) {
  km_curve *curve = &row->curves[state->curve];
  const km_tangent own =
      difference((km_tangent){state->value, state->slope}, baseline(row, state->x));
  km_knot *knot = curve->knots;
  km_knot *end = knot + curve->count;
  while (knot < end && knot->x < state->x) {
    knot++;
  }
  if (state->level == 0) {
    if (knot == end || knot->x != state->x) {
      memmove(knot + 1, knot, (size_t)(end - knot) * sizeof *knot);
      curve->count++;
    }
    *knot = (km_knot){.x = state->x,
                      .reach = state->reach,
                      .finding = state->finding,
                      .scan_state = index,
                      .state = index,
                      .scanned = own};
  } else if (state->finding == KM_STATE_FOUND) {
    const km_tangent correction = difference(own, knot->scanned);
    knot->change = difference(correction, knot->correction);
    knot->correction = correction;
    knot->level = state->level;
    knot->state = index;
  } else {
    knot->is_stuck = true;
  }
  for (knot = curve->knots; knot < curve->knots + curve->count; knot++) {
    const km_tangent correction = correction_at(curve, knot->x);
    knot->best = (km_tangent){knot->scanned.value + correction.value,
                              knot->scanned.slope + correction.slope};
  }
}

const km_knot *km_curve_nearest(const km_curve *curve, double x) {
  const km_knot *nearest = NULL;
  for (const km_knot *knot = curve->knots; knot < curve->knots + curve->count; knot++) {
    if (knot->finding == KM_STATE_FOUND &&
        (nearest == NULL || fabs(knot->x - x) < fabs(nearest->x - x))) {
      nearest = knot;
    }
  }
  return nearest;
}

double km_curve_distance(const km_curve *curve, double x) {
  double distance = INFINITY;
  for (int knot = 0; knot < curve->count; knot++) {
    distance = fmin(distance, fabs(curve->knots[knot].x - x));
  }
  return distance;
}

bool km_curve_is_barrier(const km_curve *curve, int knot) {
  const km_knot *own = &curve->knots[knot];
  if (own->finding == KM_STATE_FOUND) {
    return false;
  }
  const km_knot *nearest = km_curve_nearest(curve, own->x);
  return nearest == NULL || fabs(nearest->x - own->x) > own->reach / 3;
}

int km_curve_next(const km_curve *curve, int knot, int direction) {
  for (int next = knot + direction; next >= 0 && next < curve->count; next += direction) {
    if (curve->knots[next].finding == KM_STATE_FOUND) {
      return fabs(curve->knots[next].x - curve->knots[knot].x) <= curve->longest_span ? next : -1;
    }
    if (km_curve_is_barrier(curve, next)) {
      break;
    }
  }
  return -1;
}

/* Hermite's cubic through two knots, in Newton's form:
 *   F(x) = F(a) + F'(a) (x - a) + second (x - a)^2 + third (x - a)^2 (x - b) */
typedef struct cubic {
  const km_knot *a, *b;
  double second, third;
} cubic;

static cubic cubic_through(const km_knot *a, const km_knot *b) {
  const double width = b->x - a->x;
  const double chord = (b->best.value - a->best.value) / width;
  return (cubic){a, b, (chord - a->best.slope) / width,
                 (a->best.slope + b->best.slope - 2 * chord) / (width * width)};
}

static km_tangent cubic_at(const cubic *own, double x) {
  const double from_a = x - own->a->x;
  const double from_b = x - own->b->x;
  const double bend = own->second + own->third * from_b;
  return (km_tangent){own->a->best.value + from_a * (own->a->best.slope + from_a * bend),
                      own->a->best.slope + from_a * (2 * bend + from_a * own->third)};
}

/* The first knot of the stretch that is at least this far on, or else its last; -1 if none. Closer
 * knots would turn the noise of the mesh into curvature. */
static int knot_beyond(const km_curve *curve, int knot, int direction, double distance) {
  int last = -1;
  for (int next = km_curve_next(curve, knot, direction); next >= 0;
       next = km_curve_next(curve, next, direction)) {
    last = next;
    if (fabs(curve->knots[next].x - curve->knots[knot].x) >= distance) {
      break;
    }
  }
  return last;
}

/* The cubic's error is fourth (x - a)^2 (x - b)^2. The slopes at the next knots give `fourth`. */
static double fourth_order(const km_row *row, const km_curve *curve, const cubic *own) {
  const double least = (own->b->x - own->a->x) / 24;
  double fourth = 0;
  int sides = 0;
  for (int direction = -1; direction <= 1; direction += 2) {
    const km_knot *end = direction < 0 ? own->a : own->b;
    const int next = knot_beyond(curve, (int)(end - curve->knots), direction, least);
    if (next >= 0 && fabs(curve->knots[next].x - end->x) >= least) {
      const km_knot *knot = &curve->knots[next];
      const double from_a = knot->x - own->a->x;
      const double from_b = knot->x - own->b->x;
      const double miss = knot->best.slope - cubic_at(own, knot->x).slope;
      fourth = fmax(fourth, fabs(miss / (from_a * from_b * (from_a + from_b))));
      sides++;
    }
  }
  /* Curves bend most near their ends. There each order is taken to exceed the last by twice as much
   * as that did the one before. */
  const double scale = fmin(fabs(own->second / own->third), 2 * km_scan_spacing(row->problem));
  return sides == 2 ? fourth
                    : fmax(fourth, 2 * fabs(own->third) / fmax(scale, own->b->x - own->a->x));
}

static km_estimate with_baseline(const km_row *row, int curve, double x, km_tangent own) {
  const km_tangent base = baseline(row, x);
  return (km_estimate){
      .curve = curve, .value = own.value + base.value, .slope = own.slope + base.slope};
}

static km_estimate interpolate(const km_row *row, int curve, int left, int right, double x) {
  const km_curve *own = &row->curves[curve];
  const km_knot *a = &own->knots[left];
  const km_knot *b = &own->knots[right];
  const cubic fit = cubic_through(a, b);
  const double width = b->x - a->x;
  km_tangent tangent = cubic_at(&fit, x);
  if (width < km_near_distance(row->problem) / 2) {
    /* Over so short a way, the slopes are known better than the difference of the values. */
    tangent.slope = a->best.slope + (b->best.slope - a->best.slope) * (x - a->x) / width;
  }
  km_estimate estimate = with_baseline(row, curve, x, tangent);
  const double fourth = fourth_order(row, own, &fit);
  const double product = (x - a->x) * (b->x - x);
  estimate.doubt = (km_tangent){fourth * product * product, 2 * fourth * product * width};
  return estimate;
}

km_estimate km_curve_extend(const km_row *row, int curve, int knot, int direction, double x) {
  const km_curve *own = &row->curves[curve];
  const km_knot *end = &own->knots[knot];
  const int inner = knot_beyond(own, knot, -direction, km_near_distance(row->problem));
  const km_knot *other = inner < 0 ? NULL : &own->knots[inner];
  const double curvature =
      other == NULL ? 0 : (end->best.slope - other->best.slope) / (end->x - other->x);
  const double way = x - end->x;
  km_estimate estimate =
      with_baseline(row, curve, x,
                    (km_tangent){end->best.value + way * (end->best.slope + way * curvature / 2),
                                 end->best.slope + way * curvature});
  estimate.doubt = (km_tangent){fabs(curvature) * way * way / 4, fabs(curvature * way) / 2};
  estimate.is_extrapolated = way != 0;
  return estimate;
}

double km_curve_tip(const km_row *row, int curve, int knot, int direction) {
  const km_curve *own = &row->curves[curve];
  const double x = own->knots[knot].x;
  double way = km_curve_next(own, knot, -direction) < 0 ? 0 : km_near_distance(row->problem) / 2;
  if (knot + direction >= 0 && knot + direction < own->count) {
    way = fmin(way, fabs(own->knots[knot + direction].x - x) / 2);
  }
  return fmin(fmax(x + direction * way, row->limits[0]), row->limits[1]);
}

km_estimate km_curve_estimate(const km_row *row, int curve, double x) {
  const km_search_problem *problem = row->problem;
  if (curve == KM_NO_CURVE || x < row->limits[0] || x > row->limits[1]) {
    return km_no_estimate();
  }
  if (curve < problem->uniform_curves) {
    const km_tangent exact = problem->uniform(problem->user, curve, x, row->y);
    return (km_estimate){.curve = curve, .value = exact.value, .slope = exact.slope};
  }
  const km_curve *own = &row->curves[curve];
  int left = -1;
  int right = -1;
  for (int knot = 0; knot < own->count && right < 0; knot++) {
    if (own->knots[knot].finding == KM_STATE_FOUND) {
      *(own->knots[knot].x <= x ? &left : &right) = knot;
    }
  }
  if (left >= 0 && right >= 0 && km_curve_next(own, left, 1) == right) {
    return interpolate(row, curve, left, right, x);
  }
  if (left >= 0 && x <= km_curve_tip(row, curve, left, 1)) {
    return km_curve_extend(row, curve, left, 1, x);
  }
  if (right >= 0 && x >= km_curve_tip(row, curve, right, -1)) {
    return km_curve_extend(row, curve, right, -1, x);
  }
  return km_no_estimate();
}
