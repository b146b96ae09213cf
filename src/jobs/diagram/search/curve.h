/* The free energy of one phase along a row, from its knots. */
#ifndef KM_JOBS_DIAGRAM_SEARCH_CURVE_H
#define KM_JOBS_DIAGRAM_SEARCH_CURVE_H

#include "jobs/diagram/search/search.h"

typedef struct km_estimate {
  int curve; /* KM_NO_CURVE if there is no estimate; the value is then infinite */
  double value, slope;
  km_tangent doubt; /* the error of interpolation */
  bool is_extrapolated;
} km_estimate;

km_estimate km_no_estimate(void);

void km_curve_absorb(km_row *row, const km_state *state, int64_t index);

/* An estimate exists between found knots with no proven absence between them, and a little
 * beyond. */
km_estimate km_curve_estimate(const km_row *row, int curve, double x);

/* Where a curve leads past the knot that ends a stretch of it, however far. */
km_estimate km_curve_extend(const km_row *row, int curve, int knot, int direction, double x);

/* Where the estimates past such a knot stop. `direction` is 1 or -1. */
double km_curve_tip(const km_row *row, int curve, int knot, int direction);

/* The next found knot of the same stretch, or -1. */
int km_curve_next(const km_curve *curve, int knot, int direction);

/* The found knot nearest to x, or NULL. */
const km_knot *km_curve_nearest(const km_curve *curve, double x);

/* To the nearest knot, found or not; infinite if there is none. */
double km_curve_distance(const km_curve *curve, double x);

/* Whether a knot shows that its phase does not exist there. It stops doing so once a much closer
 * start is known than the one that it had. */
bool km_curve_is_barrier(const km_curve *curve, int knot);

#endif
