/* The radial table, checked through the Fourier transforms of Gaussians. */
#include <math.h>

#include "operands.h"

enum {
  MESH = 200,
  DEGREES = 3,
  RADIAL_PAIRS = 3,
  PAIRS = 10
};

static const int s_and_p[2] = {0, 1};
static const km_species_shape shape = {2, s_and_p, 3000, 0.002};

/* The projectors exp(-r^2 / 2) R_00 and r exp(-r^2 / 2) R_1m, whose products are the charges. */
typedef struct gaussians {
  double radii[MESH], weights[MESH];
  double charges[DEGREES][RADIAL_PAIRS][MESH];
} gaussians;

static gaussians make_gaussians(void) {
  gaussians mesh;
  for (int i = 0; i < MESH; i++) {
    const double r = mesh.radii[i] = 0.04 * i;
    mesh.weights[i] = 0.04;
    for (int degree = 0; degree < DEGREES; degree++) {
      for (int pair = 0; pair < RADIAL_PAIRS; pair++) {
        const bool is_read = degree <= pair && (pair + degree) % 2 == 0;
        mesh.charges[degree][pair][i] = is_read ? pow(r, 2 + pair) * exp(-r * r) : NAN;
      }
    }
  }
  return mesh;
}

static km_status integrate(const km_species_shape *given, const gaussians *mesh,
                           km_species **species) {
  return km_species_integrate(test_context, given, MESH, mesh->radii, mesh->weights,
                              (const double *)mesh->charges, species);
}

/* The transform of exp(-r^2) is pi^(3/2) exp(-G^2 / 4), and a factor x_i turns into i d/dG_i. */
static exact transform(int low, int high, const double g[3]) {
  const double along[4] = {0, -g[1], g[2], -g[0]};
  const double base = sqrt(M_PI) / 4 * exp(-(g[0] * g[0] + g[1] * g[1] + g[2] * g[2]) / 4);
  if (low == 0) {
    return high == 0 ? base : -I * sqrt(3) / 2 * along[high] * base;
  }
  return 3 * ((low == high ? 0.5 : 0) - along[low] * along[high] / 4) * base;
}

static void charges_of_gaussians_are_their_transforms(void **state) {
  (void)state;
  const gaussians mesh = make_gaussians();
  km_species *species = NULL;
  assert_ok(integrate(&shape, &mesh, &species));
  assert_int_equal(km_species_projectors(species), 4);
  const double cell[9] = {9, 0, 0, 0, 11, 0, 0, 0, -10}; /* left-handed */
  const int32_t miller[4][3] = {{0, 0, 0}, {1, -2, 3}, {0, 0, 1}, {-4, 5, 2}};
  km_augmentation *plan = NULL;
  assert_ok(km_augmentation_create(test_context, species, 4, (const int32_t *)miller, cell, 0, NULL,
                                   NULL, &plan));
  operand q = operand_create(2L * PAIRS);
  for (int wave = 0; wave < 4; wave++) {
    double g[3];
    for (int64_t i = 0; i < 3; i++) {
      g[i] = 2 * M_PI * miller[wave][i] / cell[4 * i];
    }
    for (int high = 0, pair = 0; high < 4; high++) {
      for (int low = 0; low <= high; low++, pair++) {
        q.host[pair] = (double)creall(transform(low, high, g)) / 990;
        q.host[PAIRS + pair] = (double)cimagl(transform(low, high, g)) / 990;
        assert_near(km_species_overlaps(species)[pair],
                    (double)creall(transform(low, high, (double[3]){0})), 1e-15);
      }
    }
    assert_ok(km_augmentation_tabulate(plan, wave, 1, q.buffer, PAIRS));
    assert_operand(&q, 2e-12 / 990);
  }
  operand_destroy(&q);
  km_augmentation_destroy(plan);
  km_species_destroy(species);
}

static void wrong_species_are_refused(void **state) {
  (void)state;
  gaussians mesh = make_gaussians();
  km_species *species = NULL;
  const struct {
    km_species_shape shape;
    km_status status;
    const char *words;
  } cases[] = {{{0, s_and_p, 10, 0.1}, KM_ERROR_INPUT, "0 radial functions"},
               {{33, s_and_p, 10, 0.1}, KM_ERROR_INPUT, "1 to 32"},
               {{2, NULL, 10, 0.1}, KM_ERROR_INPUT, "NULL"},
               {{2, (int[]){0, 4}, 10, 0.1}, KM_ERROR_UNSUPPORTED, "angular momentum 4"},
               {{2, (int[]){-1, 0}, 10, 0.1}, KM_ERROR_INPUT, "angular momentum -1"},
               {{2, s_and_p, 3, 0.1}, KM_ERROR_INPUT, "3 points"},
               {{2, s_and_p, 10, NAN}, KM_ERROR_INPUT, "step"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    assert_fails(integrate(&cases[i].shape, &mesh, &species), cases[i].status, cases[i].words);
  }
  assert_fails(km_species_create(test_context, &shape, NULL, &species), KM_ERROR_INPUT, "NULL");
  mesh.charges[1][1][7] = INFINITY;
  assert_fails(integrate(&shape, &mesh, &species), KM_ERROR_INPUT,
               "point 7 of radial functions 0 and 1");
  mesh.radii[3] = -1;
  assert_fails(integrate(&shape, &mesh, &species), KM_ERROR_INPUT, "mesh point 3");
  assert_null(species);
}

TEST_MAIN(cmocka_unit_test(charges_of_gaussians_are_their_transforms),
          cmocka_unit_test(wrong_species_are_refused))
