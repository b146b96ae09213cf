/* The field that a case starts from. */
#ifndef KM_BENCH_START_H
#define KM_BENCH_START_H

#include "problem.h"

/* The phase's seed, converged on the case's coarse mesh at 10 % lower chi. It keeps the functions
 * that every finer mesh has too, in the basis of the phase's group. */
bench_field bench_start(const bench_case *system);

#endif
