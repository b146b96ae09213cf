/* The functionals against libxc, and their derivatives against finite differences. */
#include "dft/fields/functionals.h"

#include <xc.h>

#include "support/support.h"

/* Densities up and down, then the squares of the gradients of up, down and their sum. */
typedef struct sample {
  double values[5];
} sample;

static sample random_sample(uint64_t *seed) {
  const double density = pow(10, 2 * test_random(seed) - 1.5);
  const double zeta = 0.95 * test_random(seed);
  const double up = 0.5 * density * (1 + zeta);
  const double down = 0.5 * density * (1 - zeta);
  const double up_slope = pow(up, 4.0 / 3) * (10 + 9 * test_random(seed));
  const double down_slope = pow(down, 4.0 / 3) * (10 + 9 * test_random(seed));
  const double cross = 0.9 * test_random(seed) * up_slope * down_slope;
  return (sample){{up, down, up_slope * up_slope, down_slope * down_slope,
                   up_slope * up_slope + down_slope * down_slope + 2 * cross}};
}

static km_xc_point evaluate(km_functional functional, int spins, sample at) {
  return spins == 2 ? km_xc_polarized(functional, at.values, at.values + 2)
                    : km_xc_unpolarized(functional, at.values[0], at.values[4]);
}

static void add_libxc(int identifier, int spins, sample at, km_xc_point *point) {
  const double *values = at.values;
  const double sigma[3] = {spins == 2 ? values[2] : values[4],
                           0.5 * (values[4] - values[2] - values[3]), values[3]};
  double energy = 0;
  double by_density[2] = {0};
  double by_sigma[3] = {0};
  xc_func_type functional;
  assert_int_equal(xc_func_init(&functional, identifier, spins), 0);
  if (functional.info->family == XC_FAMILY_LDA) {
    xc_lda_exc_vxc(&functional, 1, values, &energy, by_density);
  } else {
    xc_gga_exc_vxc(&functional, 1, values, sigma, &energy, by_density, by_sigma);
  }
  xc_func_end(&functional);
  point->energy += energy * (values[0] + (spins - 1) * values[1]);
  point->by_density[0] += by_density[0];
  point->by_density[1] += by_density[1];
}

/* libxc's gradient corrections rest on longer constants of the uniform gas, which differ by 1e-5 of
 * the correlation energy. */
static void agree_with_libxc(void **state) {
  (void)state;
  const int parts[3][2] = {
      {XC_LDA_X, XC_LDA_C_PZ}, {XC_GGA_X_PBE, XC_GGA_C_PBE}, {XC_GGA_X_PBE_SOL, XC_GGA_C_PBE_SOL}};
  uint64_t seed = 1;
  for (int trial = 0; trial < 300; trial++) {
    const km_functional functional = trial % 3;
    const int spins = 1 + trial % 2;
    const sample at = random_sample(&seed);
    km_xc_point expected = {0};
    add_libxc(parts[functional][0], spins, at, &expected);
    add_libxc(parts[functional][1], spins, at, &expected);
    const km_xc_point got = evaluate(functional, spins, at);
    const double tolerance = functional == KM_FUNCTIONAL_LDA ? 1e-12 : 1e-5;
    assert_near(got.energy / expected.energy, 1, tolerance);
    for (int spin = 0; spin < spins; spin++) {
      assert_near(got.by_density[spin] / expected.by_density[spin], 1, tolerance);
    }
  }
}

static void have_their_derivatives(void **state) {
  (void)state;
  uint64_t seed = 2;
  for (int trial = 0; trial < 300; trial++) {
    const km_functional functional = trial % 3;
    const int spins = 1 + trial % 2;
    const sample at = random_sample(&seed);
    const km_xc_point point = evaluate(functional, spins, at);
    const double slopes[5] = {point.by_density[0], point.by_density[1], point.by_own_square[0],
                              point.by_own_square[1], point.by_square};
    for (int variable = 0; variable < 5; variable++) {
      sample above = at;
      sample below = at;
      above.values[variable] *= 1 + 1e-5;
      below.values[variable] *= 1 - 1e-5;
      const double change =
          evaluate(functional, spins, above).energy - evaluate(functional, spins, below).energy;
      assert_near(change / 2e-5, slopes[variable] * at.values[variable], 1e-8 * fabs(point.energy));
    }
  }
}

static void stay_finite_at_the_edges(void **state) {
  (void)state;
  const double densities[] = {-1e-3, -1e-12, 0, 1e-300, 2e-10, 2e-6, 1e-3, 1e3};
  const double squares[] = {0, 1e-18, 1e-9, 1e4};
  for (int i = 0; i < 8 * 8 * 4 * 6; i++) {
    const double square = squares[i / 64 % 4];
    const sample at = {{densities[i % 8], densities[i / 8 % 8], square, square, square}};
    const km_xc_point point = evaluate(i / 256 % 3, 1 + i / 768, at);
    assert_true(isfinite(point.energy + point.by_density[0] + point.by_density[1] +
                         point.by_own_square[0] + point.by_own_square[1] + point.by_square));
  }
}

TEST_MAIN(cmocka_unit_test(agree_with_libxc), cmocka_unit_test(have_their_derivatives),
          cmocka_unit_test(stay_finite_at_the_edges))
