/* Two phases of a binary blend coexist where one line touches the free energies of both. Its slope
 * is the exchange chemical potential, and its height gives the pressure. The convex hull of points
 * on the lowest curves shows which phases do; Newton's method then finds where they touch. */
#include <math.h>
#include <string.h>

#include "jobs/diagram/search/floor.h"

enum {
  GRID = 512,
  MAX_POINTS = GRID + 3 * KM_MAX_REGIONS,
  NEWTON_STEPS = 30,
  HALVINGS = 48
};

typedef struct point {
  double x, value;
  int curve;
} point;

static int sample(const km_row *row, point *points) {
  int count = 0;
  for (const km_region *own = row->regions; own < row->regions + row->region_count; own++) {
    const double width = own->ends[1] - own->ends[0];
    const int steps = 2 + (int)(GRID * width / (row->limits[1] - row->limits[0]));
    for (int step = 0; step <= steps && own->curve != KM_NO_CURVE; step++) {
      const double x = fmin(own->ends[0] + width * step / steps, own->ends[1]);
      points[count] = (point){x, km_curve_estimate(row, own->curve, x).value, own->curve};
      count += isfinite(points[count].value) && (count == 0 || x > points[count - 1].x);
    }
  }
  return count;
}

static double height_over_chord(const point *left, const point *middle, const point *right) {
  const double part = (middle->x - left->x) / (right->x - left->x);
  return middle->value - (left->value + part * (right->value - left->value));
}

/* Andrew's monotone chain. */
static int lower_hull(const point *points, int count, int *hull) {
  int size = 0;
  for (int index = 0; index < count; index++) {
    while (size >= 2 && height_over_chord(&points[hull[size - 2]], &points[hull[size - 1]],
                                          &points[index]) > 0) {
      size--;
    }
    hull[size++] = index;
  }
  return size;
}

/* An edge of the hull within one phase is a tie line only if it passes under more than noise. */
static bool is_tie_line(const km_row *row, const point *left, const point *right) {
  const km_search_problem *problem = row->problem;
  const double noise = left->curve < problem->uniform_curves ? 1e-12 : problem->scan_accuracy;
  bool is_tie = left->curve != right->curve;
  for (const point *middle = left + 1; middle < right && !is_tie; middle++) {
    is_tie = height_over_chord(left, middle, right) > noise;
  }
  return is_tie;
}

/* The nearest point downhill from x, in F - slope x, where a curve has this slope or stops. */
static double touch(const km_row *row, int curve, double x, double slope) {
  const int direction = km_curve_estimate(row, curve, x).slope < slope ? 1 : -1;
  double step = (row->limits[1] - row->limits[0]) / GRID;
  for (int halvings = 0; halvings < HALVINGS;) {
    const km_estimate next = km_curve_estimate(row, curve, x + direction * step);
    if (next.curve != KM_NO_CURVE && direction * (next.slope - slope) < 0) {
      x += direction * step;
    } else {
      step /= 2;
      halvings++;
      step = x + direction * step == x ? 0 : step;
    }
    if (step == 0) {
      break;
    }
  }
  return x;
}

/* Newton's step for the slope that makes two tangents one is the chord between their points. */
static void join(const km_row *row, km_region *left, km_region *right) {
  double *from = &left->ends[1];
  double *to = &right->ends[0];
  for (int step = 0; step < NEWTON_STEPS; step++) {
    const double chord = (km_curve_estimate(row, right->curve, *to).value -
                          km_curve_estimate(row, left->curve, *from).value) /
                         (*to - *from);
    const double new_from = touch(row, left->curve, *from, chord);
    const double new_to = touch(row, right->curve, *to, chord);
    if (!(new_from < new_to)) {
      return;
    }
    const double moved = fabs(new_from - *from) + fabs(new_to - *to);
    *from = new_from;
    *to = new_to;
    if (moved < 1e-10) {
      return;
    }
  }
}

static void join_regions(km_row *row) {
  for (int index = 0; index + 1 < row->region_count; index++) {
    km_region *own = &row->regions[index];
    join(row, own, own + 1);
    if (index > 0 && own->ends[1] < own->ends[0] - 1e-9) {
      /* The tangents on its two sides have passed each other, so this phase is never stable. */
      memmove(own, own + 1, (size_t)(--row->region_count - index) * sizeof *own);
      index -= 2;
    }
  }
}

void km_row_construct_tangents(km_row *row) {
  point points[MAX_POINTS + 1];
  int hull[MAX_POINTS];
  const int size = lower_hull(points, sample(row, points), hull);
  for (int corner = 0, count = 0; corner < size; corner++) {
    const point *own = &points[hull[corner]];
    if (corner == 0 ||
        (count < KM_MAX_REGIONS && is_tie_line(row, &points[hull[corner - 1]], own))) {
      row->regions[count++] = (km_region){own->curve, 0, {own->x}, {own->curve, own->curve}};
    }
    row->regions[count - 1].ends[1] = own->x;
    row->region_count = count;
  }
  join_regions(row);
}
