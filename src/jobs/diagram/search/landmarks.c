#include "jobs/diagram/search/landmarks.h"

#include <math.h>
#include <stdlib.h>

static uint64_t bit_of(const km_region *region) {
  return region->curve == KM_NO_CURVE ? 0 : (uint64_t)1 << region->curve;
}

/* The phases that a region may be named after in another row. One that is about to close is tied
 * with its neighbours, and next to a critical point all phases are, which makes none of them alike.
 */
static uint64_t members(const km_row *row, int region) {
  const km_region *own = &row->regions[region];
  uint64_t tied = own->tied;
  for (int other = 0; other < row->region_count; other++) {
    tied &= ~bit_of(&row->regions[other]);
  }
  return bit_of(own) | (__builtin_popcountll(tied) <= 2 ? tied : 0);
}

static bool are_alike(const km_row *row, int region, const km_row *other, int place) {
  return row->regions[region].curve == other->regions[place].curve ||
         (members(row, region) & members(other, place)) != 0;
}

bool km_rows_differ(const km_row *below, const km_row *above) {
  for (int shift = -1; shift <= 1; shift++) {
    bool is_match = abs(below->region_count + shift - above->region_count) <= 1;
    int shared = 0;
    for (int region = 0; region < below->region_count; region++) {
      if (region + shift >= 0 && region + shift < above->region_count) {
        is_match &= are_alike(below, region, above, region + shift);
        shared++;
      }
    }
    if (is_match && shared > 0) {
      return false;
    }
  }
  return true;
}

/* How far a narrow region lies under the floor that its two neighbours would make. */
static double depth_of(const km_row *row, const km_boundary *left, const km_boundary *right) {
  const km_estimate outer_left = km_curve_estimate(row, left->curves[0], left->x[0]);
  const km_estimate outer_right = km_curve_estimate(row, right->curves[1], right->x[1]);
  const km_estimate inner_left = km_curve_estimate(row, left->curves[1], left->x[1]);
  if (row->problem->has_coexistence) {
    const double part = (left->x[1] - left->x[0]) / (right->x[1] - left->x[0]);
    return outer_left.value + part * (outer_right.value - outer_left.value) - inner_left.value;
  }
  const double first = fabs(outer_left.slope - inner_left.slope);
  const double second =
      fabs(outer_right.slope - km_curve_estimate(row, right->curves[0], right->x[0]).slope);
  return (right->x[0] - left->x[1]) * first * second / (first + second);
}

static double error_of(const km_boundary *boundary) {
  return boundary->interpolation_error + boundary->resolution_error;
}

/* The middle phase is under the floor of the others in one row and over it in the next. The point
 * is where a straight line takes that gap through zero. */
static km_triple_point locate(const km_row *row, int region, const km_row *other, int place) {
  const km_region *own = &row->regions[region];
  const km_boundary left = km_row_boundary(row, region - 1);
  const km_boundary right = km_row_boundary(row, region);
  const km_boundary beyond = km_row_boundary(other, place);
  const double x = (own->ends[0] + own->ends[1]) / 2;
  double other_x = row->problem->has_coexistence ? x : beyond.x[0];
  const double gap = row->problem->has_coexistence
                         ? km_row_closest(other, own->curve, &other_x)
                         : km_curve_estimate(other, own->curve, other_x).value -
                               km_row_floor(other, other_x).value;
  const double depth = fmax(0, depth_of(row, &left, &right));
  double part = 0.5;
  double part_error = 0.5;
  if (isfinite(gap) && gap > 0 && !left.is_limit && !right.is_limit) {
    part = depth / (depth + gap);
    const double blur = (error_of(&left) + error_of(&right)) / (right.x[1] - left.x[0]);
    part_error = fmin(fmax(part, 1 - part), part * (1 - part) + part * blur);
  }
  return (km_triple_point){.curves = {own[-1].curve, own->curve, own[1].curve},
                           .x = x + part * (other_x - x),
                           .y = row->y + part * (other->y - row->y),
                           .x_error = part_error * fabs(other_x - x) + error_of(&beyond),
                           .y_error = part_error * fabs(other->y - row->y)};
}

bool km_find_triple_point(const km_row *row, int region, const km_row *other,
                          km_triple_point *point) {
  if (region == 0 || region + 1 >= row->region_count) {
    return false;
  }
  const km_region *own = &row->regions[region];
  if (own[-1].curve == KM_NO_CURVE || own->curve == KM_NO_CURVE || own[1].curve == KM_NO_CURVE) {
    return false;
  }
  for (int place = 1; place + 1 < other->region_count; place++) {
    if (are_alike(row, region - 1, other, place - 1) && are_alike(row, region, other, place) &&
        are_alike(row, region + 1, other, place + 1)) {
      return false;
    }
  }
  for (int place = 0; place + 1 < other->region_count; place++) {
    if (are_alike(row, region - 1, other, place) && are_alike(row, region + 1, other, place + 1) &&
        !are_alike(row, region, other, place) && !are_alike(row, region, other, place + 1)) {
      *point = locate(row, region, other, place);
      return point->x >= row->range[0] && point->x <= row->range[1];
    }
  }
  return false;
}
