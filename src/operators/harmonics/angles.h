/* Euler angles as phases, and as places on the grid. */
#ifndef KM_OPERATORS_HARMONICS_ANGLES_H
#define KM_OPERATORS_HARMONICS_ANGLES_H

#include <math.h>

#include "core/arithmetic.h"
#include "operators/harmonics/kernels.h"

/* The axes of the moments and of the grid are phi2, phi1, Phi; the caller has phi1, Phi, phi2. */
KM_INLINE double km_load_turns(const void *angles, int64_t point, int axis, bool is_single) {
  return km_load_real(angles, 3 * point + (axis + 2) % 3, is_single) * (0.5 / KM_PI);
}

/* exp(2 pi i turns), from Taylor's series within an eighth of a turn of the nearest quarter. Unlike
 * sincos it has no branch, so compilers make vector code of it. */
KM_INLINE km_complex km_phase_factor(double turns) {
  const double quarters = 4 * turns;
  const double whole = rint(quarters);
  const double x = (KM_PI / 2) * (quarters - whole);
  double factorial =
      20922789888000; /* of 16; once the loop is unrolled, each factor is a constant */
  double cosine = 1 / factorial;
  double sine = 1 / (17 * factorial);
  for (int power = 14; power >= 0; power -= 2) {
    factorial /= (power + 1) * (power + 2);
    cosine = 1 / factorial - x * x * cosine;
    sine = 1 / ((power + 1) * factorial) - x * x * sine;
  }
  const double quadrant = whole - 4 * rint(whole / 4); /* -2 .. 2 */
  const km_complex rotation = {1 - fabs(quadrant), quadrant * (2 - fabs(quadrant))};
  const km_complex near = {cosine, x * sine};
  return km_complex_product(rotation, near);
}

/* Along each axis, the first grid point under the window, and how far the orientation lies from the
 * window's middle: -1 to 1 over one step. Point j is at j + 1 - width / 2 steps. */
typedef struct km_location {
  double offset[3];
  int16_t first[3];
} km_location;

KM_INLINE km_location km_locate(int size, const void *angles, int64_t point, bool is_single) {
  double tilt = km_load_turns(angles, point, 2, is_single);
  tilt -= rint(tilt);
  km_location location;
  for (int axis = 0; axis < 3; axis++) {
    /* (phi1, -Phi, phi2) is the orientation (phi1 + pi, Phi, phi2 + pi). */
    const double turns = axis == 2
                             ? fabs(tilt)
                             : km_load_turns(angles, point, axis, is_single) + (tilt < 0 ? 0.5 : 0);
    const double steps = size * (turns - floor(turns));
    /* Written so that no input, not even NaN, leads outside the grid. */
    const int last = axis == 2 ? size / 2 : size - 1;
    const int first = steps >= last ? last : steps > 0 ? (int)steps : 0;
    location.first[axis] = (int16_t)first;
    location.offset[axis] = 2 * (steps - first) - 1;
  }
  return location;
}

KM_INLINE double km_window_value(const km_euler_grid *grid, int point, double offset) {
  double value = 0;
  for (int term = 0; term < grid->terms; term++) {
    value = value * offset + grid->window[term * KM_WINDOW_STRIDE + point];
  }
  return value;
}

KM_INLINE double *km_grid_at(const km_euler_grid *grid, int plane, int row, int column) {
  return grid->values + ((int64_t)plane * grid->rows + row) * grid->columns + column;
}

#endif
