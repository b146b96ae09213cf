/* A straight path through the parameters, from s = 0 to 1, as any solver's sweep follows it. */
#ifndef KM_SCFT_PATH_H
#define KM_SCFT_PATH_H

#include <math.h>

#include "kmatter/scft.h"

enum {
  KM_MOST_PATH_HISTORY = 8, /* a polynomial of higher degree only amplifies the states' errors */
  /* Steps are counted in eighths of the first, since a sixteenth is under the tenth that ends a
   * sweep. */
  KM_PATH_PARTS = 8
};

/* Rounding must not push a fraction that ends at 0 below it, or a bead count off a whole one. */
static inline double km_path_value(double origin, double change, double s) {
  const double value = origin + s * change;
  const double whole = round(value);
  return fabs(value - whole) < 1e-14 * fmax(1, fabs(origin) + fabs(change)) ? whole : value;
}

/* The weight at s of state i in the polynomial through `count` states. */
static inline double km_path_weight(int count, const double *positions, int i, double s) {
  double weight = 1;
  for (int j = 0; j < count; j++) {
    weight *= j == i ? 1 : (s - positions[j]) / (positions[i] - positions[j]);
  }
  return weight;
}

#endif
