/* Analysis and synthesis as plain loops in long double, by another route than the library's. */
#ifndef KM_TESTS_HARMONICS_REFERENCE_H
#define KM_TESTS_HARMONICS_REFERENCE_H

#include <stdint.h>

typedef struct reference {
  double *coefficients; /* the sum over the weighted orientations */
  double *densities;    /* of the given set, at the orientations */
} reference;

void plain_transforms(int degree, int64_t count, const double *angles, const double *weights,
                      const double *set, reference *result);

#endif
