/* Spherical Bessel transforms of functions on a radial mesh, as tables at even steps in q. */
#ifndef KM_NUMERIC_HANKEL_H
#define KM_NUMERIC_HANKEL_H

#include "core/context.h"

typedef struct km_hankel {
  int64_t points;
  const double *radii; /* [points], none negative */
  int rows;
  const int *degrees;     /* [rows]: l, up to KM_SPHERICAL_DEGREE */
  const double *weighted; /* [rows][points]: the functions times the quadrature's weights */
} km_hankel;

/* table[n point_stride + row row_stride] = sum_i weighted[row][i] j_l(n step radii[i]), for n from
 * 0 to count - 1. */
km_status km_hankel_tabulate(km_context *context, const km_hankel *functions, double step,
                             int64_t count, int64_t point_stride, int64_t row_stride,
                             double *table);

#endif
