/* Following the stable phases of a row to their boundaries. Each function appends states to the
 * row's open round. */
#ifndef KM_SCFT_DIAGRAM_FOLLOW_H
#define KM_SCFT_DIAGRAM_FOLLOW_H

#include "scft/diagram/requests.h"

/* Asks for the first states of a row between two others: the stable phases of those two, at the
 * places where their regions are expected in this row. */
km_status km_row_continue(const km_row *row);

/* Asks for a solve of a member's branch at x and at the member's composition, unless it has such a
 * sample within `distance` of x. km_row_request_all_near does so for every stable phase. */
km_status km_row_request_near(const km_row *row, double x, const km_member *given, double distance);
km_status km_row_request_all_near(const km_row *row, const km_equilibrium *stable, double distance);

/* Asks for samples of the stable phases at both ends of each region. */
km_status km_row_follow(const km_row *row);

/* Asks for finer levels at each boundary, until its error is within the tolerance. */
km_status km_row_refine(const km_row *row);

#endif
