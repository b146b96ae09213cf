/* Where the phases of a row start: from a scan, from the rows that it lies between, or from a
 * neighbour that has a phase which it lacks. */
#include <math.h>

#include "jobs/diagram/search/landmarks.h"
#include "jobs/diagram/search/requests.h"

enum {
  FINE_PROBES = 64,
  HALVINGS = 6
};

/* Tries a phase at one place: the middle of where it is promising, or the best that there is. After
 * one try in vain, the promising place that is furthest from that. */
km_status km_row_try_best_place(km_search *search, km_row *row, int curve) {
  const km_curve *own = &row->curves[curve];
  double good[FINE_PROBES + 1];
  int count = 0;
  double best = own->count == 0 ? 0 : km_scan_spacing(row->problem);
  double best_x = NAN;
  for (int step = 0; step <= FINE_PROBES; step++) {
    const double x = row->range[0] + (row->range[1] - row->range[0]) * step / FINE_PROBES;
    const double promise = km_row_promise(row, curve, x);
    const double merit = own->count == 0 ? promise : (promise >= 1) * km_curve_distance(own, x);
    good[count] = x;
    count += promise >= 1;
    best_x = merit > best ? x : best_x;
    best = fmax(best, merit);
  }
  best_x = own->count == 0 && count > 0 ? good[count / 2] : best_x;
  return isnan(best_x) ? KM_OK : km_request_scan(search, row, curve, best_x);
}

static double find_peak(const km_row *row, int curve, double *promise) {
  double step = (row->range[1] - row->range[0]) / FINE_PROBES;
  double peak = row->range[0];
  *promise = 0;
  for (int pass = 0; pass <= HALVINGS; pass++, step /= 2) {
    const double from = pass == 0 ? peak : peak - step;
    for (int index = 0; index <= (pass == 0 ? FINE_PROBES : 2); index++) {
      const double x = fmin(fmax(from + index * step, row->range[0]), row->range[1]);
      const double own = km_row_promise(row, curve, x);
      peak = own > *promise ? x : peak;
      *promise = fmax(*promise, own);
    }
  }
  return peak;
}

/* Just past a critical point, order is so narrow that a scan steps over it, and so weak that a
 * start from another row melts. */
km_status km_row_try_peak(km_search *search, km_row *row, int curve) {
  km_curve *own = &row->curves[curve];
  if (own->has_tried_peak || km_row_is_costly(row, curve)) {
    return KM_OK;
  }
  own->has_tried_peak = true;
  double promise = 0;
  double x = find_peak(row, curve, &promise);
  bool is_wanted = promise >= 1 && km_row_depth(row, x) < row->problem->scan_accuracy;
  for (const km_knot *knot = own->knots; knot < own->knots + own->count; knot++) {
    if (fabs(knot->x - x) < row->problem->tolerance) {
      is_wanted &=
          knot->finding != KM_STATE_FOUND && search->states[knot->scan_state].sources[0] >= 0;
      x = knot->x;
    }
  }
  return is_wanted && km_curve_estimate(row, curve, x).curve == KM_NO_CURVE
             ? km_request_from(search, row, curve, x, NULL)
             : KM_OK;
}

static km_status scan_whole(km_search *search, km_row *row, int curve) {
  const double width = row->range[1] - row->range[0];
  const int steps = (int)ceil(width / km_scan_spacing(row->problem) - 1e-9);
  const int64_t before = row->states;
  if (km_row_is_costly(row, curve)) {
    return KM_OK;
  }
  for (int step = 0; step <= steps; step++) {
    const double x = row->range[0] + width * step / steps;
    KM_TRY(km_row_promise(row, curve, x) >= 1 ? km_request_scan(search, row, curve, x) : KM_OK);
  }
  return row->states == before ? km_row_try_best_place(search, row, curve) : KM_OK;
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
        row->is_continued && below->curves[curve].is_ruled_out && above->curves[curve].is_ruled_out;
    return KM_OK;
  }
  /* A gap that is wide on both sides, for what it changes by, does not close between them. */
  if (least > fabs(high.gap - low.gap) / 2 + 10 * row->problem->scan_accuracy) {
    row->curves[curve].is_ruled_out = row->is_continued;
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

km_status km_row_seed(km_search *search, km_row *row) {
  const km_row *below = row->parents[0] < 0 ? NULL : &search->rows[row->parents[0]];
  const km_row *above = row->parents[0] < 0 ? NULL : &search->rows[row->parents[1]];
  const bool has_guides = below != NULL && km_row_has_order(below) && km_row_has_order(above);
  /* Between rows that differ, there may be phases that neither has. */
  row->is_continued = has_guides && !km_rows_differ(below, above);
  for (int curve = row->problem->uniform_curves; curve < row->problem->curves; curve++) {
    KM_TRY(has_guides ? continue_curve(search, row, curve) : KM_OK);
    KM_TRY(row->is_continued ? KM_OK : scan_whole(search, row, curve));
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
      KM_TRY(km_request_from(
          search, row, lent->curve, x,
          km_curve_nearest(&lender->curves[lent->curve], (lent->ends[0] + lent->ends[1]) / 2)));
    }
  }
  return KM_OK;
}
