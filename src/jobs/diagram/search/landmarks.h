/* What shows only between rows: where the sequence of phases changes. */
#ifndef KM_JOBS_DIAGRAM_SEARCH_LANDMARKS_H
#define KM_JOBS_DIAGRAM_SEARCH_LANDMARKS_H

#include "jobs/diagram/search/floor.h"

/* Whether two rows differ by more than a boundary that leaves the range at either end. */
bool km_rows_differ(const km_row *below, const km_row *above);

typedef struct km_triple_point {
  int curves[3]; /* by rising x, in the row that has all three */
  double x, y;
  double x_error, y_error;
} km_triple_point;

/* Whether a region of `row` closes on the way to the row `other`, and if so, where. */
bool km_find_triple_point(const km_row *row, int region, const km_row *other,
                          km_triple_point *point);

#endif
