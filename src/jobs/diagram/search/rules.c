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

static double promise_at(const km_row *row, int curve, double x) {
  return row->problem->promise(row->problem->user, curve, x, row->y);
}

static bool is_costly(const km_row *row, int curve) {
  return (row->problem->costly >> curve & 1) != 0;
}

static double distance_to_knots(const km_curve *curve, double x) {
  double distance = INFINITY;
  for (int knot = 0; knot < curve->count; knot++) {
    distance = fmin(distance, fabs(curve->knots[knot].x - x));
  }
  return distance;
}

/* Tries a phase at one place: the middle of where it is promising, or the best that there is. After
 * one try in vain, the promising place that is furthest from that. */
static km_status try_best_place(km_search *search, km_row *row, int curve) {
  const km_curve *own = &row->curves[curve];
  double good[FINE_PROBES + 1];
  int count = 0;
  double best = own->count == 0 ? 0 : km_scan_spacing(row->problem);
  double best_x = NAN;
  for (int step = 0; step <= FINE_PROBES; step++) {
    const double x = row->range[0] + (row->range[1] - row->range[0]) * step / FINE_PROBES;
    const double promise = promise_at(row, curve, x);
    const double merit = own->count == 0 ? promise : (promise >= 1) * distance_to_knots(own, x);
    good[count] = x;
    count += promise >= 1;
    best_x = merit > best ? x : best_x;
    best = fmax(best, merit);
  }
  best_x = own->count == 0 && count > 0 ? good[count / 2] : best_x;
  return isnan(best_x) ? KM_OK : km_request_scan(search, row, curve, best_x);
}

static km_status scan_whole(km_search *search, km_row *row, int curve) {
  const double width = row->range[1] - row->range[0];
  const int steps = (int)ceil(width / km_scan_spacing(row->problem) - 1e-9);
  const int64_t before = row->states;
  if (is_costly(row, curve)) {
    return KM_OK;
  }
  for (int step = 0; step <= steps; step++) {
    const double x = row->range[0] + width * step / steps;
    KM_TRY(promise_at(row, curve, x) >= 1 ? km_request_scan(search, row, curve, x) : KM_OK);
  }
  return row->states == before ? try_best_place(search, row, curve) : KM_OK;
}

/* What a row knows of a phase: its gap, and the ends of its regions or else its closest place. */
typedef struct footprint {
  double gap, ends[2];
} footprint;

static footprint footprint_of(const km_row *row, int curve) {
  footprint own = {0, {INFINITY, -INFINITY}};
  for (const km_region *region = row->regions; region < row->regions + row->region_count;
       region++) {
    if (region->curve == curve || (region->tied >> curve & 1) != 0) {
      own.ends[0] = fmin(own.ends[0], region->ends[0]);
      own.ends[1] = region->ends[1];
    }
  }
  if (own.ends[0] > own.ends[1]) {
    own.gap = km_row_closest(row, curve, &own.ends[0]);
    own.ends[1] = own.ends[0];
  }
  return own;
}

static km_status continue_curve(km_search *search, km_row *row, int curve) {
  const km_row *below = &search->rows[row->parents[0]];
  const km_row *above = &search->rows[row->parents[1]];
  const footprint low = footprint_of(below, curve);
  const footprint high = footprint_of(above, curve);
  const double least = fmin(low.gap, high.gap);
  if (!isfinite(least)) {
    row->curves[curve].is_ruled_out =
        below->curves[curve].is_ruled_out && above->curves[curve].is_ruled_out;
    return KM_OK;
  }
  /* A gap that is wide on both sides, for what it changes by, does not close between them. */
  if (least > fabs(high.gap - low.gap) / 2 + 10 * row->problem->scan_accuracy) {
    row->curves[curve].is_ruled_out = true;
    return KM_OK;
  }
  const double part = (row->y - below->y) / (above->y - below->y);
  for (int end = 0; end < 2; end++) {
    const double from = isfinite(low.gap) ? low.ends[end] : high.ends[end];
    const double to = isfinite(high.gap) ? high.ends[end] : from;
    KM_TRY(km_request_scan(search, row, curve, from + part * (to - from)));
  }
  return KM_OK;
}

static bool has_order(const km_row *row) {
  bool has = false;
  for (int region = 0; region < row->region_count; region++) {
    has |= row->regions[region].curve >= row->problem->uniform_curves;
  }
  return has;
}

km_status km_row_seed(km_search *search, km_row *row) {
  row->is_continued = row->parents[0] >= 0 && has_order(&search->rows[row->parents[0]]) &&
                      has_order(&search->rows[row->parents[1]]);
  for (int curve = row->problem->uniform_curves; curve < row->problem->curves; curve++) {
    KM_TRY(row->is_continued ? continue_curve(search, row, curve) : scan_whole(search, row, curve));
  }
  return KM_OK;
}

/* The boundary of a row that is nearest to where the lender's region of a phase would go: next to
 * the phases that surround it there, if the row has them. NaN if it has no boundary. */
static double place_for(const km_row *row, const km_row *lender, int region) {
  const km_region *lent = &lender->regions[region];
  const int left = region > 0 ? lent[-1].curve : KM_NO_CURVE;
  const int right = region + 1 < lender->region_count ? lent[1].curve : KM_NO_CURVE;
  const double width = row->limits[1] - row->limits[0];
  double best = NAN;
  double least = INFINITY;
  for (const km_region *own = row->regions; own + 1 < row->regions + row->region_count; own++) {
    const double x = (own->ends[1] + own[1].ends[0]) / 2;
    const double cost = fabs(x - (lent->ends[0] + lent->ends[1]) / 2) +
                        width * ((own->curve != left) + (own[1].curve != right));
    best = cost < least ? x : best;
    least = fmin(least, cost);
  }
  return best;
}

km_status km_row_borrow(km_search *search, km_row *row, const km_row *lender) {
  const double distance = fabs(lender->y - row->y);
  for (int region = 0; region < lender->region_count; region++) {
    const km_region *lent = &lender->regions[region];
    const double x = place_for(row, lender, region);
    if (lent->curve < row->problem->uniform_curves || isnan(x)) {
      continue;
    }
    km_curve *own = &row->curves[lent->curve];
    if (km_curve_nearest(own, x) == NULL &&
        (own->nearest_lender == 0 || distance < 0.75 * own->nearest_lender)) {
      own->nearest_lender = distance;
      KM_TRY(km_request_loan(
          search, row, lent->curve, x,
          km_curve_nearest(&lender->curves[lent->curve], (lent->ends[0] + lent->ends[1]) / 2)));
    }
  }
  return KM_OK;
}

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
  if (is_costly(row, curve) && !has_curvature) {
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
       (is_costly(row, curve) && km_request_is_open(search, row, under)))) {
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
    if (floor.curve != curve && own.value - floor.value < own.doubt.value + floor.doubt.value &&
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
    const double distance = distance_to_knots(own, x);
    const km_estimate estimate = km_curve_estimate(row, curve, x);
    bool is_wanted = distance > km_near_distance(problem);
    if (curve == boundary->curves[side]) {
      is_wanted |= boundary->interpolation_error > problem->tolerance / 5 ||
                   (estimate.is_extrapolated && distance > problem->tolerance);
    } else if (km_curve_nearest(own, x) == NULL) {
      is_wanted &= !own->is_ruled_out && promise_at(row, curve, x) >= 0.5;
    } else if (estimate.curve == KM_NO_CURVE) {
      is_wanted = !row->is_continued && distance > km_scan_spacing(problem) &&
                  promise_at(row, curve, x) >= 1;
    } else {
      is_wanted &= is_rival(row, curve, x);
    }
    if (is_wanted) {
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
    const km_curve *own = &row->curves[curve];
    if (is_late && !row->is_continued && own->count < 2 && km_curve_nearest(own, 0) == NULL &&
        !km_request_is_open(search, row, curve)) {
      KM_TRY(try_best_place(search, row, curve));
    }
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
