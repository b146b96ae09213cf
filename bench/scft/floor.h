/* One solve of the propagators, beside what its contour steps alone must cost. */
#ifndef KM_BENCH_FLOOR_H
#define KM_BENCH_FLOOR_H

#include "cases.h"

/* Prints a table. bench_ceilings must have run. */
void bench_floors(int count, const bench_case *const *systems);

#endif
