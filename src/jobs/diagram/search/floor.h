/* The lowest free energy along a row, and the regions that it falls into. */
#ifndef KM_JOBS_DIAGRAM_SEARCH_FLOOR_H
#define KM_JOBS_DIAGRAM_SEARCH_FLOOR_H

#include "jobs/diagram/search/curve.h"

/* The lowest curve at x, leaving out `skipped`. */
km_estimate km_row_lowest(const km_row *row, double x, int skipped);

/* Sets the row's regions from its curves. */
void km_row_divide(km_row *row);

/* The same as km_row_lowest, but on a tie line that line, as KM_NO_CURVE with a finite value. */
km_estimate km_row_floor(const km_row *row, double x);

/* How far the floor lies below the uniform liquid. */
double km_row_depth(const km_row *row, double x);

bool km_row_has_order(const km_row *row);

/* The part of the row that bears on its range: that, and the tie lines that reach into it. */
void km_row_focus(const km_row *row, double focus[2]);

/* Where a curve comes closest to the floor, and by how much it misses; infinite if it is absent. */
double km_row_closest(const km_row *row, int curve, double *x);

/* What lies between a region and the next. */
typedef struct km_boundary {
  bool is_in_range;
  /* One of the phases stops here while it is still the lowest, so no free energies cross. */
  bool is_limit;
  bool has_failure; /* it stops at a state that failed */
  double x[2];      /* the same, unless phases coexist */
  int curves[2];
  double interpolation_error, resolution_error; /* in x */
} km_boundary;

km_boundary km_row_boundary(const km_row *row, int region);

/* coexistence.c: turns the regions of the lowest curves into those of their convex hull. */
void km_row_construct_tangents(km_row *row);

#endif
