#include "numeric/spherical.h"

#include "numeric/phase.h"
#include "plain_augmentation.h"

static void random_direction(uint64_t *seed, double direction[3]) {
  const double z = test_random(seed);
  const double phi = KM_PI * test_random(seed);
  direction[0] = sqrt(1 - z * z) * cos(phi);
  direction[1] = sqrt(1 - z * z) * sin(phi);
  direction[2] = z;
}

static void harmonics_follow_rodrigues_formula(void **state) {
  (void)state;
  uint64_t seed = 1;
  for (int trial = 0; trial < 50; trial++) {
    double direction[3] = {0, 0, trial == 0 ? 1 : -1};
    if (trial >= 2) {
      random_direction(&seed, direction);
    }
    double values[KM_SPHERICAL_HARMONICS];
    km_spherical_harmonics(direction, values);
    const long double vector[3] = {direction[0], direction[1], direction[2]};
    for (int l = 0; l <= KM_SPHERICAL_DEGREE; l++) {
      for (int m = -l; m <= l; m++) {
        assert_near(values[l * l + l + m], (double)plain_harmonic(l, m, vector), 5e-15);
      }
    }
  }
}

static void harmonics_have_the_stated_signs(void **state) {
  (void)state;
  const double x = 2.0 / 7;
  const double y = 3.0 / 7;
  const double z = 6.0 / 7;
  double values[KM_SPHERICAL_HARMONICS];
  km_spherical_harmonics((double[]){x, y, z}, values);
  const double p = sqrt(3 / (4 * KM_PI));
  const double d = sqrt(15 / (4 * KM_PI));
  const double expected[] = {-p * y,     p * z,
                             -p * x,     -d * x * y,
                             -d * y * z, d * (3 * z * z - 1) / sqrt(12),
                             -d * x * z, d * (x * x - y * y) / 2};
  for (int i = 0; i < 8; i++) {
    assert_near(values[1 + i], expected[i], 1e-15);
  }
}

/* R_a R_b = sum_c <a|c|b> R_c in every direction, which fixes all the coefficients. */
static void gaunt_coefficients_expand_products(void **state) {
  (void)state;
  static km_gaunt gaunt;
  km_gaunt_fill(&gaunt);
  assert_near(gaunt.values[2][2][6], 1 / sqrt(5 * KM_PI), 1e-15);
  assert_near(gaunt.values[2][2][2], 0, 0);
  uint64_t seed = 2;
  for (int trial = 0; trial < 100; trial++) {
    double direction[3];
    double values[KM_SPHERICAL_HARMONICS];
    random_direction(&seed, direction);
    km_spherical_harmonics(direction, values);
    for (int a = 0; a < KM_GAUNT_HARMONICS; a++) {
      for (int b = 0; b < KM_GAUNT_HARMONICS; b++) {
        double sum = 0;
        for (int c = 0; c < KM_SPHERICAL_HARMONICS; c++) {
          sum += gaunt.values[a][b][c] * values[c];
        }
        assert_near(sum, values[a] * values[b], 5e-15);
      }
    }
  }
}

/* Poisson's integral: j_l(x) = x^l / (2^(l+1) l!) int_0^pi cos(x cos t) sin^(2l+1) t dt, here by
 * the substitution cos t = tanh(sinh u), under which the trapezoid rule converges very fast. */
static double plain_bessel(int l, long double x) {
  const long double step = 1.0L / 128;
  long double sum = 0;
  for (int i = -600; i <= 600; i++) {
    const long double inner = sinhl(i * step);
    sum += cosl(x * tanhl(inner)) * powl(coshl(inner), -2 * l - 2) * coshl(i * step) * step / 2;
  }
  for (int k = 1; k <= l; k++) {
    sum *= x / (2 * k);
  }
  return (double)sum;
}

static void bessel_functions_follow_their_integral(void **state) {
  (void)state;
  const double arguments[] = {0,    1e-300, 1e-9, 0.03, 0.9,  1.01, 2,
                              2.01, KM_PI,  4.01, 6,    6.01, 17.3};
  for (size_t i = 0; i < sizeof arguments / sizeof *arguments; i++) {
    const double x = arguments[i];
    for (int l = 0; l <= KM_SPHERICAL_DEGREE; l++) {
      const double expected = plain_bessel(l, x);
      for (int degree = l; degree <= KM_SPHERICAL_DEGREE; degree++) {
        double values[KM_SPHERICAL_DEGREE + 1];
        km_spherical_bessel(degree, x, values);
        assert_near(values[l], expected, x < 1 ? 4e-15 * expected : 2e-15);
      }
    }
  }
}

static void phases_follow_sine_and_cosine(void **state) {
  (void)state;
  uint64_t seed = 4;
  for (int trial = -8; trial < 20000; trial++) {
    const double turns = trial <= 8 ? trial / 8.0 : 100 * test_random(&seed);
    const km_complex phase = km_phase_factor(turns);
    assert_near(phase.re, (double)cosl(2 * PI_LONG * turns), 2e-15);
    assert_near(phase.im, (double)sinl(2 * PI_LONG * turns), 2e-15);
  }
}

TEST_MAIN(cmocka_unit_test(harmonics_follow_rodrigues_formula),
          cmocka_unit_test(harmonics_have_the_stated_signs),
          cmocka_unit_test(gaunt_coefficients_expand_products),
          cmocka_unit_test(bessel_functions_follow_their_integral),
          cmocka_unit_test(phases_follow_sine_and_cosine))
