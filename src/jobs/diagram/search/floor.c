#include "jobs/diagram/search/floor.h"

#include <math.h>
#include <string.h>

enum {
  GRID = 128,
  PROBES = 8
};

/* Ends of regions are found to this part of the row. */
static const double resolution = 1e-10;
/* Near a critical point all free energies are within any accuracy, and so are their errors. Phases
 * are merged only if they also differ by less than this part of what ordering gains. */
static const double tied_depth = 0.05;

km_estimate km_row_lowest(const km_row *row, double x, int skipped) {
  km_estimate lowest = km_no_estimate();
  for (int curve = 0; curve < row->problem->curves; curve++) {
    const km_estimate own = curve == skipped ? lowest : km_curve_estimate(row, curve, x);
    lowest = own.value < lowest.value - 1e-12 ? own : lowest;
  }
  return lowest;
}

km_estimate km_row_floor(const km_row *row, double x) {
  for (const km_region *own = row->regions; own + 1 < row->regions + row->region_count; own++) {
    if (x > own->ends[1] && x < own[1].ends[0] && row->problem->has_coexistence) {
      const double left = km_curve_estimate(row, own->end_curves[1], own->ends[1]).value;
      const double right = km_curve_estimate(row, own[1].end_curves[0], own[1].ends[0]).value;
      const double slope = (right - left) / (own[1].ends[0] - own->ends[1]);
      return (km_estimate){
          .curve = KM_NO_CURVE, .value = left + slope * (x - own->ends[1]), .slope = slope};
    }
  }
  return km_row_lowest(row, x, KM_NO_CURVE);
}

double km_row_depth(const km_row *row, double x) {
  const km_search_problem *problem = row->problem;
  return fmax(0, problem->uniform(problem->user, 0, x, row->y).value - km_row_floor(row, x).value);
}

/* Halves the way between two points with different lowest curves. That also meets any third curve
 * that is lower where those two cross, however narrow its region. */
static void divide_between(km_row *row, double left, int left_curve, double right,
                           int right_curve) {
  if (left_curve == right_curve || row->region_count == KM_MAX_REGIONS) {
    return;
  }
  if (right - left > resolution * (row->limits[1] - row->limits[0])) {
    const double middle = (left + right) / 2;
    const int curve = km_row_lowest(row, middle, KM_NO_CURVE).curve;
    divide_between(row, left, left_curve, middle, curve);
    divide_between(row, middle, curve, right, right_curve);
    return;
  }
  row->regions[row->region_count - 1].ends[1] = left;
  row->regions[row->region_count++] =
      (km_region){right_curve, 0, {right, row->limits[1]}, {right_curve, right_curve}};
}

/* The next point of the grid, or knot of any curve, after x. */
static double next_point(const km_row *row, double x) {
  double next = fmin(x + (row->limits[1] - row->limits[0]) / GRID, row->limits[1]);
  for (const km_curve *curve = row->curves; curve < row->curves + row->problem->curves; curve++) {
    for (const km_knot *knot = curve->knots; knot < curve->knots + curve->count; knot++) {
      next = knot->x > x ? fmin(next, knot->x) : next;
    }
  }
  return next;
}

static void find_lowest_curves(km_row *row) {
  double x = row->limits[0];
  int curve = km_row_lowest(row, x, KM_NO_CURVE).curve;
  row->regions[0] = (km_region){curve, 0, {x, row->limits[1]}, {curve, curve}};
  row->region_count = 1;
  while (x < row->limits[1]) {
    const double next = next_point(row, x);
    const int next_curve = km_row_lowest(row, next, KM_NO_CURVE).curve;
    divide_between(row, x, curve, next, next_curve);
    x = next;
    curve = next_curve;
  }
}

static double probe(double from, double to, int index) {
  return from + (to - from) * (index + 0.5) / PROBES;
}

/* The most that two curves differ by over a stretch; infinite if either lacks much of it. */
static double distance_between(const km_row *row, int first, int second, double from, double to) {
  double distance = 0;
  int lacking = 0;
  for (int index = 0; index < PROBES; index++) {
    const double x = probe(from, to, index);
    const km_estimate a = km_curve_estimate(row, first, x);
    const km_estimate b = km_curve_estimate(row, second, x);
    const double gap =
        fabs(a.value - b.value) - fmin(a.doubt.value + b.doubt.value, row->problem->accuracy);
    lacking += !isfinite(gap);
    distance = isfinite(gap) ? fmax(distance, gap) : distance;
  }
  return lacking > PROBES / 4 ? INFINITY : distance;
}

static bool are_one_region(const km_row *row, const km_region *left, const km_region *right) {
  const km_search_problem *problem = row->problem;
  const int first = left->end_curves[1];
  const int second = right->end_curves[0];
  if (first == KM_NO_CURVE || second == KM_NO_CURVE) {
    return false;
  }
  if (first < problem->uniform_curves && second < problem->uniform_curves) {
    /* Two searches for a uniform liquid, which end in the same one. */
    return !problem->has_coexistence &&
           fabs(km_curve_estimate(row, first, left->ends[1]).slope -
                km_curve_estimate(row, second, right->ends[0]).slope) < 1e-5;
  }
  if (first == second) {
    return false;
  }
  double depth = 0;
  for (int index = 0; index < PROBES; index++) {
    depth = fmax(depth, km_row_depth(row, probe(left->ends[0], right->ends[1], index)));
  }
  const double accuracy =
      row->stage <= KM_ROW_SCANNING ? problem->scan_accuracy : problem->accuracy;
  return distance_between(row, left->curve, right->curve, left->ends[0], right->ends[1]) <
         fmin(accuracy, tied_depth * depth);
}

static double width_of(const km_region *region) {
  return region->ends[1] - region->ends[0];
}

/* A crossing of two tied phases is no boundary. Their region takes the name of the wider part. */
static void merge_ties(km_row *row) {
  km_region *last = row->regions;
  for (int index = 1; index < row->region_count; index++) {
    const km_region next = row->regions[index];
    if (are_one_region(row, last, &next)) {
      last->curve = width_of(&next) > width_of(last) ? next.curve : last->curve;
      last->ends[1] = next.ends[1];
      last->end_curves[1] = next.end_curves[1];
    } else {
      *++last = next;
    }
  }
  row->region_count = (int)(last - row->regions) + 1;
}

void km_row_divide(km_row *row) {
  const km_search_problem *problem = row->problem;
  find_lowest_curves(row);
  if (problem->has_coexistence) {
    km_row_construct_tangents(row);
  }
  merge_ties(row);
  for (km_region *own = row->regions; own < row->regions + row->region_count; own++) {
    for (int curve = problem->uniform_curves; curve < problem->curves; curve++) {
      const bool is_tied =
          curve != own->curve &&
          distance_between(row, own->curve, curve, own->ends[0], own->ends[1]) < problem->accuracy;
      own->tied |= (uint64_t)is_tied << curve;
    }
  }
}

bool km_row_has_order(const km_row *row) {
  bool has = false;
  for (int region = 0; region < row->region_count; region++) {
    has |= row->regions[region].curve >= row->problem->uniform_curves;
  }
  return has;
}

static bool reaches_range(const km_row *row, int region) {
  return row->regions[region + 1].ends[0] > row->range[0] &&
         row->regions[region].ends[1] < row->range[1];
}

void km_row_focus(const km_row *row, double focus[2]) {
  memcpy(focus, row->range, sizeof row->range);
  for (int region = 0; region + 1 < row->region_count; region++) {
    if (reaches_range(row, region)) {
      focus[0] = fmin(focus[0], row->regions[region].ends[1]);
      focus[1] = fmax(focus[1], row->regions[region + 1].ends[0]);
    }
  }
}

static void try_place(const km_row *row, int curve, double x, double *gap, double *best) {
  const double own = km_curve_estimate(row, curve, x).value - km_row_floor(row, x).value;
  if (own < *gap) {
    *gap = own;
    *best = x;
  }
}

double km_row_closest(const km_row *row, int curve, double *x) {
  double gap = INFINITY;
  const km_curve *own = &row->curves[curve];
  for (int knot = 0; knot < own->count; knot++) {
    const double from = own->knots[knot].x;
    try_place(row, curve, from, &gap, x);
    for (int index = 0; index < PROBES && knot + 1 < own->count; index++) {
      try_place(row, curve, probe(from, own->knots[knot + 1].x, index), &gap, x);
    }
  }
  for (int region = 1; region < row->region_count; region++) {
    try_place(row, curve, row->regions[region].ends[0], &gap, x);
  }
  return gap;
}

/* Notes if the phase on one side of a boundary stops there, and how well that place is known. */
static void find_limit(const km_row *row, int side, km_boundary *boundary) {
  const int curve = boundary->curves[side];
  const int direction = side == 0 ? 1 : -1;
  const double x = boundary->x[side];
  const double beyond = x + direction * 4 * resolution * (row->limits[1] - row->limits[0]);
  if (curve < row->problem->uniform_curves ||
      km_curve_estimate(row, curve, beyond).curve != KM_NO_CURVE) {
    boundary->is_limit |= curve == KM_NO_CURVE;
    return;
  }
  const km_curve *own = &row->curves[curve];
  const km_knot *last = km_curve_nearest(own, x - direction * resolution);
  const int next = (int)(last - own->knots) + direction;
  const bool is_bounded = next >= 0 && next < own->count;
  const double bound = is_bounded ? own->knots[next].x : row->limits[1 - side];
  boundary->is_limit = true;
  boundary->has_failure |= is_bounded && own->knots[next].finding == KM_STATE_FAILED;
  boundary->interpolation_error = fmax(boundary->interpolation_error, fabs(bound - last->x));
}

/* What the last refinement changed in a curve near x, which bounds the error that is left. */
static km_tangent last_change(const km_row *row, int curve, double x, int *level) {
  const km_knot *knot = km_curve_nearest(&row->curves[curve], x);
  *level = knot != NULL && knot->level < *level ? knot->level : *level;
  return knot == NULL ? (km_tangent){0} : knot->change;
}

static double curvature_at(const km_row *row, int curve, double x, int direction) {
  const double step = direction * fmin(km_near_distance(row->problem) / 4,
                                       fabs(x - row->limits[direction > 0]) / 2);
  const double rise =
      km_curve_estimate(row, curve, x + step).slope - km_curve_estimate(row, curve, x).slope;
  return step == 0 ? INFINITY : fabs(rise / step);
}

/* How far a boundary moves if the difference of the free energies errs by `value`, and their slopes
 * by `slopes`. A crossing moves by value / (difference of slopes). A common tangent turns by
 * value / (its length), and each end moves by the change of slope over the curvature. */
static double displacement(const km_row *row, const km_boundary *boundary,
                           const km_estimate sides[2], double value, const double slopes[2]) {
  double most = value / fabs(sides[0].slope - sides[1].slope);
  if (row->problem->has_coexistence) {
    const double turn = value / (boundary->x[1] - boundary->x[0]);
    most = 0;
    for (int side = 0; side < 2; side++) {
      const double curvature =
          curvature_at(row, boundary->curves[side], boundary->x[side], 2 * side - 1);
      most = fmax(most, (turn + fabs(slopes[side])) / curvature);
    }
  }
  return fmin(most, row->limits[1] - row->limits[0]);
}

km_boundary km_row_boundary(const km_row *row, int region) {
  const km_region *left = &row->regions[region];
  km_boundary boundary = {.is_in_range = reaches_range(row, region),
                          .x = {left->ends[1], left[1].ends[0]},
                          .curves = {left->end_curves[1], left[1].end_curves[0]}};
  find_limit(row, 0, &boundary);
  find_limit(row, 1, &boundary);
  if (boundary.is_limit) {
    return boundary;
  }
  km_estimate sides[2];
  km_tangent changes[2];
  int level = KM_TOP_LEVEL;
  for (int side = 0; side < 2; side++) {
    sides[side] = km_curve_estimate(row, boundary.curves[side], boundary.x[side]);
    changes[side] = last_change(row, boundary.curves[side], boundary.x[side], &level);
  }
  boundary.interpolation_error =
      displacement(row, &boundary, sides, sides[0].doubt.value + sides[1].doubt.value,
                   (double[]){sides[0].doubt.slope, sides[1].doubt.slope});
  /* Errors that two phases share cancel. The other terms are for a cancellation by accident, for
   * the error that the level allows in strong order, and for that of the iteration. */
  const double allowed = row->problem->scan_accuracy * pow(0.1, level);
  const double change = fabs(changes[0].value - changes[1].value) +
                        (fabs(changes[0].value) + fabs(changes[1].value)) / 20 +
                        allowed * fmin(1, km_row_depth(row, boundary.x[0])) +
                        row->problem->accuracy / 50;
  boundary.resolution_error = displacement(row, &boundary, sides, level > 0 ? change : allowed,
                                           (double[]){changes[0].slope, changes[1].slope});
  return boundary;
}
