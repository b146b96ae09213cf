/* What a row needs solved next. Each function appends states to the search's present round. */
#ifndef KM_JOBS_DIAGRAM_SEARCH_REQUESTS_H
#define KM_JOBS_DIAGRAM_SEARCH_REQUESTS_H

#include "jobs/diagram/search/floor.h"

/* A state of the scan, unless the curve has or awaits one there. */
km_status km_request_scan(km_search *search, km_row *row, int curve, double x);

/* The next level at a knot, unless it has no next or awaits it. */
km_status km_request_refinement(km_search *search, km_row *row, int curve, const km_knot *knot);

/* rules.c: the first states of a row; those that settle which phases are where; and those that
 * bring its boundaries to the tolerance. */
km_status km_row_seed(km_search *search, km_row *row);
km_status km_row_explore(km_search *search, km_row *row);
km_status km_row_refine(km_search *search, km_row *row);

#endif
