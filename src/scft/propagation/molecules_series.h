/* What molecules_plan.c and molecules.c need for the exact integrator. */
#ifndef KM_SCFT_PROPAGATION_MOLECULES_SERIES_H
#define KM_SCFT_PROPAGATION_MOLECULES_SERIES_H

#include "scft/propagation/molecules.h"

km_status km_series_allocate(km_molecules *molecules, km_pool *temporary);

/* Brings the series up to date with the bounds and the cell. If no bounds are known yet, it
 * measures the fields, waits for the device, and uses `totals` there as scratch. */
km_status km_series_prepare(km_molecules *molecules, double *totals);

/* Gives the number of steps in the longest series of an action that advances. */
int km_series_most_terms(const km_molecules *molecules, const km_action *action);

/* Measures the slices of an action that integrates. The results follow the totals on the device. */
km_status km_series_probe(const km_molecules *molecules, int64_t action, double *totals);

/* Estimates the terms of a propagator's series from the plan alone. */
double km_series_estimate_steps(const km_molecules *molecules, int index);

#endif
