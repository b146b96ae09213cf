#include "reference.h"

#include <math.h>
#include <stdlib.h>

#include "fixture.h"

/* roots[l][m] = sqrt(l^2 - m^2) */
static long double roots[KM_MAX_DEGREE + 2][KM_MAX_DEGREE + 2];

/* d[l] = d^l_mn(Phi) from the lowest l, where it is a single product, by the recurrence of the
 * Jacobi polynomials. Returns that l. */
static int wigner_d(int degree, int m, int n, long double tilt, long double *d) {
  const int sines = abs(m - n);
  const int cosines = abs(m + n);
  const int lowest = (sines + cosines) / 2;
  long double binomial = 1;
  for (int i = 1; i <= sines; i++) {
    binomial *= (long double)(cosines + i) / i;
  }
  d[lowest] = (m > n && sines % 2 == 1 ? -1 : 1) * sqrtl(binomial) * powl(sinl(tilt / 2), sines) *
              powl(cosl(tilt / 2), cosines);
  const long double x = cosl(tilt);
  for (int l = lowest; l < degree; l++) {
    const long double before = l > lowest ? roots[l][abs(m)] * roots[l][abs(n)] * d[l - 1] : 0;
    d[l + 1] = l == 0 ? x
                      : ((2 * l + 1) * (l * (l + 1) * x - m * n) * d[l] - (l + 1) * before) /
                            (l * roots[l + 1][abs(m)] * roots[l + 1][abs(n)]);
  }
  return lowest;
}

/* Adds the terms of one stored (m, n) at one orientation to `sums`, and gives its density. */
static long double add_terms(int degree, int m, int n, const double *angles, double weight,
                             const double *set, long double sums[][2]) {
  long double d[KM_MAX_DEGREE + 1];
  const long double phase =
      m * (long double)angles[2] + n * (long double)angles[0] + (m - n) * M_PI_2l;
  const long double re = cosl(phase);
  const long double im = sinl(phase);
  long double density = 0;
  for (int l = wigner_d(degree, m, n, angles[1], d); l <= degree; l++) {
    sums[l][0] += (2 * l + 1) * d[l] * weight * re;
    sums[l][1] -= (2 * l + 1) * d[l] * weight * im;
    const km_complex value = km_coefficients_get(set, l, m, n);
    density += d[l] * (value.re * re - value.im * im);
  }
  return m == 0 && n == 0 ? density : 2 * density;
}

void plain_transforms(int degree, int64_t count, const double *angles, const double *weights,
                      const double *set, reference *result) {
  for (int l = 0; l <= degree; l++) {
    for (int m = 0; m <= l; m++) {
      roots[l][m] = sqrtl(l * l - m * m);
    }
  }
  *result = (reference){new_reals(set_reals(degree)), new_reals(count)};
  long double *densities = (long double *)new_reals(2 * count);
  for (int m = -degree; m <= 0; m++) {
    for (int n = -degree; n <= (m < 0 ? degree : 0); n++) {
      long double sums[KM_MAX_DEGREE + 1][2] = {0};
      for (int64_t i = 0; i < count; i++) {
        densities[i] += add_terms(degree, m, n, angles + 3 * i, weights[i], set, sums);
      }
      for (int l = -m > abs(n) ? -m : abs(n); l <= degree; l++) {
        km_coefficients_set(result->coefficients, l, m, n,
                            (km_complex){(double)sums[l][0], (double)sums[l][1]});
      }
    }
  }
  for (int64_t i = 0; i < count; i++) {
    result->densities[i] = (double)densities[i];
  }
}
