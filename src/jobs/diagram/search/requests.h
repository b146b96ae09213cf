/* What a row needs solved next. Each function appends states to the search's present round. */
#ifndef KM_JOBS_DIAGRAM_SEARCH_REQUESTS_H
#define KM_JOBS_DIAGRAM_SEARCH_REQUESTS_H

#include "jobs/diagram/search/floor.h"

bool km_request_is_open(const km_search *search, const km_row *row, int curve);

/* A state of the scan, unless the curve has or awaits one there. */
km_status km_request_scan(km_search *search, km_row *row, int curve, double x);

/* A state of the scan that starts from a knot of another row, or cold from NULL, even where others
 * found nothing. */
km_status km_request_from(km_search *search, km_row *row, int curve, double x,
                          const km_knot *start);

/* The next level at a knot, unless it has no next or awaits it. */
km_status km_request_refinement(km_search *search, km_row *row, int curve, const km_knot *knot);

/* seeds.c: the first states of a row, and one more for a phase that it has not found. */
km_status km_row_seed(km_search *search, km_row *row);
km_status km_row_try_best_place(km_search *search, km_row *row, int curve);

/* Once for each scanned phase: a cold start where it promises most, if the order there is weak. */
km_status km_row_try_peak(km_search *search, km_row *row, int curve);

/* Continues into a row the phases that are stable in its neighbour, and that it has not found. */
km_status km_row_borrow(km_search *search, km_row *row, const km_row *lender);

/* rules.c: the states that settle which phases are where, and those that bring the boundaries to
 * the tolerance. */
km_status km_row_explore(km_search *search, km_row *row);
km_status km_row_refine(km_search *search, km_row *row);

#endif
