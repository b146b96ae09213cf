/* One evaluation in a descent: a solve, its residual and step, and the one read-back. */
#ifndef KM_SCFT_ITERATION_MEASURE_H
#define KM_SCFT_ITERATION_MEASURE_H

#include "scft/iteration/descent.h"

/* Solves at the descent's level, into the solver's c and totals on the device. */
km_status km_descent_solve(km_descent *descent);

/* From that solve: the error, the stress and the step, with the point on trial in the mixer. The
 * mixer's report is then at the start of descent->report. */
km_status km_descent_measure(km_descent *descent);

#endif
