/* The integrators' descriptions, run on a mesh of two points, where the exact answer is known. */
#include "scft/propagation/step.h"

#include "support/support.h"

static const double kuhn = 1.5;
static const double square = 8; /* This is |k|^2 of the one wave, (1, -1). */

static void diffuse(double rate, double u[2]) {
  const double mean = (u[0] + u[1]) / 2;
  const double wave = exp(-rate * square) * (u[0] - u[1]) / 2;
  u[0] = mean + wave;
  u[1] = mean - wave;
}

/* Takes step j as a back end does, knowing nothing but the description. */
static void take_step(const km_contour *contour, int j, const double w[2], double q[2]) {
  const km_integrator *integrator = contour->integrator;
  double fields[KM_STEP_TABLES][2] = {0};
  double rates[KM_STEP_TABLES];
  km_step_rates(contour, kuhn, rates);
  const double exponent = km_step_exponent(contour);
  const double e[2] = {exp(-exponent * w[0]), exp(-exponent * w[1])};
  const km_workspace workspace = {.scratch = (double *)fields,
                                  .boltzmann = km_step_is_weighted(contour, j) ? e : NULL,
                                  .slice = q,
                                  .field_stride = 2,
                                  .fields = integrator->diffusions[0].fields,
                                  .extrapolation = integrator->extrapolation};
  for (int at = 0; at < 2; at++) {
    km_load_slice(&workspace, at, km_boltzmann_factor(&workspace, at), q[at]);
  }
  for (int i = 0; i < integrator->diffusion_count; i++) {
    for (int field = 0; field < integrator->diffusions[i].fields; field++) {
      diffuse(rates[km_step_table(contour, j) + field], fields[field]);
      for (int at = 0; at < 2; at++) {
        km_finish_orbit(&workspace, integrator->diffusions[i].finish, field, at, fields[field][at]);
      }
    }
  }
}

/* With w = (v, -v), the equation is dq/ds = -d q + [[-v, d], [d, v]] q, where d = b^2 k^2 / 12. */
static double error_after(int steps) {
  const double v = 2;
  const double d = kuhn * kuhn * square / 12;
  const double root = hypot(v, d);
  const km_contour contour = {km_integrator_for(KM_CHAIN_THREAD), 1, .steps = steps};
  double q[2] = {1, 1};
  for (int j = 0; j < steps; j++) {
    take_step(&contour, j, (const double[]){v, -v}, q);
  }
  return q[1] - exp(-d) * (cosh(root) + sinh(root) * (d + v) / root);
}

static void the_continuous_step_is_of_fourth_order(void **state) {
  (void)state;
  assert_near(error_after(64), 0, 1e-7);
  assert_near(error_after(32) / error_after(64), 16, 0.5);
}

static void one_bead_is_its_boltzmann_factor_and_half_a_bond(void **state) {
  (void)state;
  const km_integrator *beads = km_integrator_for(KM_CHAIN_BEAD);
  const km_contour contour = {beads, 1, .steps = (int)beads->step_count(1, 0)};
  double q[2] = {1, 1};
  for (int j = 0; j < contour.steps; j++) {
    take_step(&contour, j, (const double[]){0.7, -0.7}, q);
  }
  assert_near(q[1], cosh(0.7) + exp(-kuhn * kuhn * square / 12) * sinh(0.7), 1e-15);
}

static void the_linear_step_is_the_derivative_of_the_step(void **state) {
  (void)state;
  const km_contour contours[] = {{km_integrator_for(KM_CHAIN_THREAD), 0.8, .steps = 4},
                                 {km_integrator_for(KM_CHAIN_BEAD), 3, .steps = 4}};
  const double small = 1e-5;
  for (int i = 0; i < 2; i++) {
    for (int j = 0; j < 4; j++) {
      const km_linear_step linear = km_linearise_step(&contours[i], kuhn, square, j);
      double q[2] = {1 + 3 * small, 1 - 3 * small};
      take_step(&contours[i], j, (const double[]){-small, small}, q);
      assert_near((q[0] - q[1]) / (2 * small), 3 * linear.decay + linear.source, 1e-9);
    }
  }
}

static void the_quadratures_are_exact_for_what_they_should_be(void **state) {
  (void)state;
  const km_contour continuous = {km_integrator_for(KM_CHAIN_THREAD), 3, .steps = 6};
  const km_contour beads = {km_integrator_for(KM_CHAIN_BEAD), 5, .steps = 6};
  double sums[4] = {0};
  for (int j = 0; j <= 6; j++) {
    sums[0] += km_density_weight(&continuous, j) * pow(j / 2.0, 3);
    sums[1] += km_stress_weight(&continuous, j) * pow(j / 2.0, 3);
    sums[2] += km_density_weight(&beads, j);
    sums[3] += km_stress_weight(&beads, j);
  }
  assert_near(sums[0], 81.0 / 4, 1e-14);
  assert_near(sums[1], 81.0 / 4, 1e-14);
  assert_near(sums[2], 5, 1e-15); /* There are five beads, */
  assert_near(sums[3], 5, 1e-15); /* and four bonds with two half bonds. */
}

TEST_MAIN(cmocka_unit_test(the_continuous_step_is_of_fourth_order),
          cmocka_unit_test(one_bead_is_its_boltzmann_factor_and_half_a_bond),
          cmocka_unit_test(the_linear_step_is_the_derivative_of_the_step),
          cmocka_unit_test(the_quadratures_are_exact_for_what_they_should_be))
