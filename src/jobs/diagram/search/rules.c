/* The gap of a phase is its height above the floor. The floor bends down at each boundary, so gaps
 * are close to convex, and least at boundaries. A phase is therefore followed only while a straight
 * line takes its gap to zero, and one that is nowhere yet is tried at the boundaries. */
#include <math.h>

#include "jobs/diagram/search/requests.h"

enum {
  PROBES = 8,
  FINE_PROBES = 64,
  LATE_ROUND = 3 /* by when the boundaries of the scanned phases have shown */
};

static bool is_on_floor(const km_row *row, int curve, double x) {
  return km_curve_estimate(row, curve, x).value - km_row_floor(row, x).value < 1e-11;
}

/* Gaps under this may be errors of the scan, which shrink with the strength of the order. */
static double margin_at(const km_row *row, double x) {
  return fmin(2 * row->problem->scan_accuracy, km_row_depth(row, x) / 20);
}

/* How far a curve can go past a knot: to the first barrier, or the end of the row. */
static double free_way(const km_row *row, const km_curve *curve, int knot, int direction) {
  for (int next = knot + direction; next >= 0 && next < curve->count; next += direction) {
    if (km_curve_is_barrier(curve, next)) {
      return fabs(curve->knots[next].x - curve->knots[knot].x);
    }
  }
  return fabs(row->limits[direction > 0] - curve->knots[knot].x);
}

/* The way from a knot to the next likely boundary, if that is shorter than `most`. */
static double way_to_boundary(const km_row *row, int curve, int knot, int direction, bool is_stable,
                              double most) {
  const double x = row->curves[curve].knots[knot].x;
  if (!is_stable) {
    const double least = fabs(km_curve_tip(row, curve, knot, direction) - x) +
                         fmin(row->problem->tolerance, km_near_distance(row->problem));
    for (int region = 1; region < row->region_count; region++) {
      const double way = direction * (row->regions[region].ends[0] - x);
      const bool counts = way > 0 && !km_row_boundary(row, region - 1).is_limit;
      most = counts ? fmin(most, fmax(way, least)) : most;
    }
    return most;
  }
  const bool has_curvature = km_curve_next(&row->curves[curve], knot, -direction) >= 0;
  if (km_row_is_costly(row, curve) && !has_curvature) {
    most = fmin(most, 2 * km_near_distance(row->problem)); /* its region may well be narrow */
  }
  for (int step = 1; step < FINE_PROBES && !row->problem->has_coexistence; step++) {
    const double way = most * step / FINE_PROBES;
    const double there = x + direction * way;
    if (km_curve_extend(row, curve, knot, direction, there).value >
        km_row_lowest(row, there, curve).value) {
      const double tip = fabs(km_curve_tip(row, curve, knot, direction) - x);
      return fmax(way, has_curvature ? tip : fmin(most, km_near_distance(row->problem)));
    }
  }
  return most;
}

/* The gap of a phase this far on from a knot. It is taken straight on, falling half as fast again
 * for safety, and turns upwards at each boundary. */
static double gap_ahead(const km_row *row, int curve, double x, int direction, double way) {
  const km_estimate own = km_curve_estimate(row, curve, x);
  const km_estimate floor = km_row_floor(row, x);
  const double rise = direction * (own.slope - floor.slope);
  double gap = own.value - floor.value + way * fmin(rise, 1.5 * rise);
  for (int region = 0; region + 1 < row->region_count; region++) {
    const km_boundary next = km_row_boundary(row, region);
    const double there = direction * (next.x[0] - x);
    if (there >= 0 && there < way && !next.is_limit) {
      const double turn = km_curve_estimate(row, next.curves[0], next.x[0]).slope -
                          km_curve_estimate(row, next.curves[1], next.x[1]).slope;
      gap += (way - there) * fmax(turn, fmin(1.5 * turn, -1.5 * rise));
    }
  }
  return gap;
}

/* Whether a phase that is not stable at a knot may be so, or be tied, within this way. */
static bool may_close(const km_row *row, int curve, double x, int direction, double way) {
  const double margin = margin_at(row, x);
  const double close = fmin(way, km_near_distance(row->problem) / 2);
  bool may = gap_ahead(row, curve, x, direction, close) < margin / 8 ||
             gap_ahead(row, curve, x, direction, way) < margin / 8;
  for (int region = 1; region < row->region_count; region++) {
    const double there = direction * (row->regions[region].ends[0] - x);
    may |= there > 0 && there < way &&
           gap_ahead(row, curve, x, direction, there) < (there > close ? margin / 2 : 0);
  }
  return may;
}

/* Takes a curve on past the end of a stretch: in one pass those that are stable there, and in the
 * next those that may become so. A costly one waits until the floor under it has stopped moving. */
static km_status walk(km_search *search, km_row *row, int curve, int knot, int direction,
                      bool is_stable) {
  const km_search_problem *problem = row->problem;
  const km_curve *own = &row->curves[curve];
  const double x = own->knots[knot].x;
  double focus[2];
  km_row_focus(row, focus);
  const double free = free_way(row, own, knot, direction);
  const double tip = km_curve_tip(row, curve, knot, direction);
  const double ahead = direction * (focus[direction > 0] - tip);
  const bool is_blocked = knot + direction >= 0 && knot + direction < own->count;
  if (tip == row->limits[direction > 0] || ahead < -1e-9 ||
      (is_blocked && free < problem->tolerance / 2) || is_on_floor(row, curve, tip) != is_stable) {
    return KM_OK;
  }
  const int under = km_row_floor(row, x).curve;
  if (!is_stable &&
      (is_on_floor(row, curve, x) || !may_close(row, curve, x, direction, fmin(free, ahead)) ||
       (km_row_is_costly(row, curve) && km_request_is_open(search, row, under)))) {
    return KM_OK;
  }
  double most = fmin(km_scan_spacing(problem), free);
  bool is_barred = false;
  if (is_blocked && fabs(own->knots[knot + direction].x - x) <= most * (1 + 1e-9)) {
    most = fabs(own->knots[knot + direction].x - x);
    is_barred = km_curve_is_barrier(own, knot + direction);
  }
  const double step = way_to_boundary(row, curve, knot, direction, is_stable, most);
  return km_request_scan(search, row, curve,
                         x + direction * (is_barred && step > 0.8 * most ? most / 2 : step));
}

/* Adds a knot between two, if the error of interpolation could hide a region there. */
static km_status fill_in(km_search *search, km_row *row, int curve, double from, double to) {
  double focus[2];
  km_row_focus(row, focus);
  km_estimate worst = {.curve = KM_NO_CURVE, .doubt.value = row->problem->accuracy};
  double worst_x = 0;
  for (int index = 1; index < PROBES + row->region_count - 1; index++) {
    const double x = index < PROBES ? from + (to - from) * index / PROBES
                                    : row->regions[index - PROBES + 1].ends[0];
    if (x <= fmax(from, focus[0]) || x >= fmin(to, focus[1])) {
      continue;
    }
    const km_estimate own = km_curve_estimate(row, curve, x);
    const km_estimate floor = km_row_floor(row, x);
    const km_estimate vaguer = own.doubt.value > floor.doubt.value ? own : floor;
    if (floor.curve != curve &&
        own.value - floor.value < 2 * (own.doubt.value + floor.doubt.value) &&
        vaguer.doubt.value > worst.doubt.value) {
      worst = vaguer;
      worst_x = x;
    }
  }
  return worst.curve == KM_NO_CURVE ? KM_OK : km_request_scan(search, row, worst.curve, worst_x);
}

static km_status explore_curve(km_search *search, km_row *row, int curve, bool is_first_pass) {
  const km_curve *own = &row->curves[curve];
  for (int knot = 0; knot < own->count; knot++) {
    if (own->knots[knot].finding != KM_STATE_FOUND) {
      continue;
    }
    if (km_curve_next(own, knot, -1) < 0) {
      KM_TRY(walk(search, row, curve, knot, -1, is_first_pass));
    }
    const int next = km_curve_next(own, knot, 1);
    if (next < 0) {
      KM_TRY(walk(search, row, curve, knot, 1, is_first_pass));
    } else if (!is_first_pass) {
      KM_TRY(fill_in(search, row, curve, own->knots[knot].x, own->knots[next].x));
    }
  }
  return KM_OK;
}

/* Whether a curve is so close to the floor at x that the scan cannot tell which is lower. */
static bool is_rival(const km_row *row, int curve, double x) {
  const km_search_problem *problem = row->problem;
  const double near = km_near_distance(problem);
  const double depth = fmax(km_row_depth(row, fmax(x - near, row->limits[0])),
                            km_row_depth(row, fmin(x + near, row->limits[1])));
  return curve >= problem->uniform_curves &&
         km_curve_estimate(row, curve, x).value - km_row_floor(row, x).value <
             fmin(2 * problem->scan_accuracy, depth / 4);
}

static km_status explore_end(km_search *search, km_row *row, const km_boundary *boundary,
                             int side) {
  const km_search_problem *problem = row->problem;
  const double x = boundary->x[side];
  for (int curve = problem->uniform_curves; curve < problem->curves; curve++) {
    const km_curve *own = &row->curves[curve];
    const double distance = km_curve_distance(own, x);
    const km_estimate estimate = km_curve_estimate(row, curve, x);
    bool is_wanted = distance > km_near_distance(problem);
    if (curve == boundary->curves[side]) {
      is_wanted |= boundary->interpolation_error > problem->tolerance / 5 ||
                   (estimate.is_extrapolated && distance > problem->tolerance);
    } else if (km_curve_nearest(own, x) == NULL) {
      is_wanted &= !own->is_ruled_out && km_row_promise(row, curve, x) >= 0.5;
    } else if (estimate.curve == KM_NO_CURVE) {
      is_wanted = !row->is_continued && distance > km_scan_spacing(problem) &&
                  km_row_promise(row, curve, x) >= 1;
    } else {
      is_wanted &= is_rival(row, curve, x);
    }
    if (is_wanted) {
      KM_TRY(km_request_scan(search, row, curve, x));
    }
  }
  return KM_OK;
}

/* Away from the boundaries: a phase that is nowhere yet, and any that promises at an end of the
 * range, where the floor is cut off. With order there, it needs no more promise than at a boundary.
 */
static km_status look_elsewhere(km_search *search, km_row *row, int curve) {
  const km_curve *own = &row->curves[curve];
  if (own->count < 2 && km_curve_nearest(own, 0) == NULL) {
    return km_row_try_best_place(search, row, curve);
  }
  for (int end = 0; end < 2; end++) {
    const double x = row->range[end];
    const bool has_order = km_row_floor(row, x).curve >= row->problem->uniform_curves;
    if (km_curve_distance(own, x) > 2 * km_scan_spacing(row->problem) &&
        km_row_promise(row, curve, x) >= (has_order ? 0.5 : 1)) {
      KM_TRY(km_request_scan(search, row, curve, x));
    }
  }
  return KM_OK;
}

km_status km_row_explore(km_search *search, km_row *row) {
  const int64_t before = row->states;
  for (int region = 0; region + 1 < row->region_count; region++) {
    const km_boundary boundary = km_row_boundary(row, region);
    for (int side = 0; side < 2 && boundary.is_in_range && !boundary.is_limit; side++) {
      KM_TRY(explore_end(search, row, &boundary, side));
    }
  }
  for (int pass = 0; pass < 2; pass++) {
    for (int curve = row->problem->uniform_curves; curve < row->problem->curves; curve++) {
      KM_TRY(explore_curve(search, row, curve, pass == 0));
    }
  }
  const bool is_late = row->states == before || row->rounds > LATE_ROUND;
  for (int curve = row->problem->uniform_curves; curve < row->problem->curves; curve++) {
    if (is_late && !row->is_continued && !km_request_is_open(search, row, curve)) {
      KM_TRY(look_elsewhere(search, row, curve));
    }
  }
  const bool is_settled = row->states == before;
  for (int curve = row->problem->uniform_curves; curve < row->problem->curves; curve++) {
    KM_TRY(is_settled ? km_row_try_peak(search, row, curve) : KM_OK);
  }
  return KM_OK;
}

/* The level that the phases at a boundary should reach next, or have reached. Both go to the same,
 * as they then share a contour step, and most of its error. */
static int level_wanted(const km_row *row, const km_boundary *boundary) {
  int lowest = KM_TOP_LEVEL;
  int highest = 1;
  for (int side = 0; side < 2; side++) {
    const km_knot *knot = km_curve_nearest(&row->curves[boundary->curves[side]], boundary->x[side]);
    lowest = knot != NULL && knot->level < lowest ? knot->level : lowest;
    highest = knot != NULL && knot->level > highest ? knot->level : highest;
  }
  const double error = boundary->interpolation_error + boundary->resolution_error;
  return lowest == highest && error > row->problem->tolerance ? highest + 1 : highest;
}

km_status km_row_refine(km_search *search, km_row *row) {
  for (int region = 0; region + 1 < row->region_count; region++) {
    const km_boundary boundary = km_row_boundary(row, region);
    if (!boundary.is_in_range || boundary.is_limit) {
      continue;
    }
    const int level = level_wanted(row, &boundary);
    for (int side = 0; side < 2; side++) {
      for (int curve = row->problem->uniform_curves; curve < row->problem->curves; curve++) {
        const double x = boundary.x[side];
        const km_knot *knot = km_curve_nearest(&row->curves[curve], x);
        const int wanted = curve == boundary.curves[side] ? level : is_rival(row, curve, x);
        if (knot != NULL && knot->level < wanted) {
          KM_TRY(km_request_refinement(search, row, curve, knot));
        }
      }
    }
  }
  return KM_OK;
}
