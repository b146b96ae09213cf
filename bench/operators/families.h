/* Each times one family of operators. */
#ifndef KM_BENCH_FAMILIES_H
#define KM_BENCH_FAMILIES_H

#include "harness.h"

void bench_waves(void);
void bench_propagator(void);
void bench_augmentation(void);
void bench_matrix(void);
void bench_harmonics(void);

#endif
