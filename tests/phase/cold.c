/* Every named phase from no start, on coarse meshes. The verdict looks at waves, so the tests look
 * at the topology of the domains. */
#include <stdlib.h>
#include <string.h>

#include "crystal/cell.h"
#include "scft/phases/shape.h"
#include "scft/phases/trial.h"
#include "support/support.h"

/* A diblock or, for an alternating phase, an ABC triblock with ends of length f. */
typedef struct sample {
  const char *name;
  double f, chi_n, asymmetry;
  /* Of the domains in one cell: a sphere counts 1, and a network its nodes less its struts. */
  int euler;
} sample;

static km_mixture *mixture_of(const sample *given, bool is_triblock) {
  km_mixture *mixture = NULL;
  if (!is_triblock) {
    assert_ok(km_mixture_create_diblock(test_context, given->f, given->chi_n, given->asymmetry,
                                        &mixture));
    return mixture;
  }
  const km_block blocks[] = {
      {0, given->f, {0, 1}}, {1, 1 - 2 * given->f, {1, 2}}, {2, given->f, {2, 3}}};
  assert_ok(km_mixture_create(test_context, KM_CHAIN_THREAD, 3, (double[]){1, 1, 1}, &mixture));
  assert_ok(km_mixture_add_polymer(mixture, 3, blocks, KM_FIXED_PHI, 1));
  for (int i = 0; i < 3; i++) {
    assert_ok(
        km_mixture_set(mixture, (km_parameter){KM_PARAMETER_CHI, {i, (i + 1) % 3}}, given->chi_n));
  }
  return mixture;
}

static km_verdict solve(const sample *given, double accuracy, km_trial *trial) {
  km_target target = {0};
  km_verdict verdict;
  assert_ok(km_morphology_find(test_context, given->name, &target.structure));
  km_mixture *mixture = mixture_of(given, target.structure->is_alternating);
  assert_ok(km_domains_complete(mixture, target.structure, &target.domains));
  assert_ok(km_trial_solve_cold(mixture, &target, accuracy, NULL, trial, &verdict));
  km_mixture_destroy(mixture);
  return verdict;
}

/* Points, less edges, plus faces, less cubes that lie wholly above the middle of the range. */
static int euler_characteristic(const km_mesh *mesh, const double *density) {
  int32_t size[3];
  km_spectrum_size(mesh, false, size);
  double low = INFINITY;
  double high = 0;
  for (int64_t i = 0; i < km_mesh_points(mesh); i++) {
    low = fmin(low, density[i]);
    high = fmax(high, density[i]);
  }
  int sum = 0;
  for (int32_t i = 0; i < km_mesh_points(mesh); i++) {
    int32_t at[3];
    km_unravel(size, i, at);
    for (int axes = 0; axes < 1 << mesh->dimension; axes++) {
      bool is_inside = true;
      for (int corner = 0; corner < 8 && is_inside; corner++) {
        int point = 0;
        for (int a = 0; a < 3; a++) {
          point = point * size[a] + (at[a] + ((corner & axes) >> a & 1)) % size[a];
        }
        is_inside = density[point] > (low + high) / 2;
      }
      sum += is_inside * (__builtin_parity((unsigned)axes) ? -1 : 1);
    }
  }
  return sum;
}

/* On a mesh twice as fine, so that no strut falls between the points. */
static int euler_of_core(km_trial *trial) {
  km_pattern pattern = {0};
  km_basis *basis = NULL;
  const km_mesh mesh = km_trial_finer_mesh(trial, 2);
  const int64_t points = km_mesh_points(&mesh);
  assert_ok(km_pattern_take(trial->scft, &pattern));
  assert_ok(km_scft_get_c(trial->scft, KM_FORM_BASIS, pattern.w));
  assert_ok(km_basis_create(test_context, trial->group, &mesh, &pattern.cell, &basis));
  double *grid = calloc((size_t)(points + pattern.monomers * km_basis_count(basis)), sizeof *grid);
  assert_non_null(grid);
  km_pattern_spread(&pattern, basis, grid + points);
  const int core = __builtin_ctzll(trial->target.domains.core);
  assert_ok(km_basis_to_grid(basis, grid + points + core * km_basis_count(basis), grid));
  const int euler = euler_characteristic(&mesh, grid);
  free(grid);
  km_basis_destroy(basis);
  km_pattern_release(&pattern);
  return euler;
}

static void test_every_phase_converges_to_its_topology(void **state) {
  (void)state;
  static const sample samples[] = {
      {"lam", 0.5, 60, 1, 1},
      {"hex", 0.75, 40, 1, 1},
      {"bcc", 0.097, 50, 1, 2}, /* small spheres far apart, next to the melt */
      {"fcc", 0.79, 22, 1, 4},
      {"hcp", 0.21, 22, 1, 2},
      {"gyroid", 0.62, 16, 1, 16 - 24},
      {"fddd", 0.4, 14, 1, 16 - 24},
      {"double-diamond", 0.38, 17, 1, 2 - 4},
      {"perforated-lam", 0.4, 15, 1, 4 - 6},
      {"a15", 0.29, 17, 1.5, 8},
      {"sigma", 0.29, 17, 1.5, 30},
      {"c14", 0.71, 17, 1 / 1.5, 12},
      {"c15", 0.29, 17, 1.5, 24},
      {"double-primitive", 0.4, 20, 1, 2 - 6},
      {"alt-gyroid", 0.24, 28, 1, 8 - 12},
      {"alt-spheres", 0.15, 40, 1, 1},
      {"alt-cylinders", 0.19, 35, 1, 1},
  };
  for (int i = 1; km_morphology_at(i) != NULL; i++) {
    assert_true((size_t)i <= sizeof samples / sizeof *samples);
    assert_string_equal(samples[i - 1].name, km_morphology_at(i)->name);
    km_trial trial;
    const km_verdict verdict = solve(&samples[i - 1], 2e-2, &trial);
    assert_ptr_equal(verdict.found, km_morphology_at(i));
    const int euler = euler_of_core(&trial);
    if (euler != samples[i - 1].euler) {
      fail_msg("the domains of %s have Euler characteristic %d", samples[i - 1].name, euler);
    }
    km_trial_close(&trial);
  }
}

static double helmholtz_of(const sample *given) {
  km_trial trial;
  double helmholtz = 0;
  assert_int_equal(solve(given, 1e-4, &trial).outcome, KM_OUTCOME_PHASE);
  assert_ok(km_scft_get_quantity(trial.scft, KM_SCFT_HELMHOLTZ, &helmholtz));
  km_trial_close(&trial);
  return helmholtz;
}

/* Its group holds other solutions, none of which is ever the stable phase. */
static void test_fddd_is_the_stable_one(void **state) {
  (void)state;
  const double own = helmholtz_of(&(sample){"fddd", 0.43, 12, 1, 0});
  assert_true(own < helmholtz_of(&(sample){"gyroid", 0.43, 12, 1, 0}));
  assert_true(own < helmholtz_of(&(sample){"lam", 0.43, 12, 1, 0}));
  assert_true(own < helmholtz_of(&(sample){"hex", 0.43, 12, 1, 0}));
}

static void check_verdict(sample given, km_outcome outcome, const char *found) {
  km_trial trial;
  const km_verdict verdict = solve(&given, 1e-5, &trial);
  assert_int_equal(verdict.outcome, outcome);
  assert_non_null(verdict.found);
  assert_string_equal(verdict.found->name, found);
  km_trial_close(&trial);
}

/* The critical point is at chi N = 10.495. */
static void test_verdicts(void **state) {
  (void)state;
  check_verdict((sample){"lam", 0.5, 10.5, 1, 0}, KM_OUTCOME_PHASE, "lam");
  check_verdict((sample){"lam", 0.5, 10.49, 1, 0}, KM_OUTCOME_MELTED, "dis");
  check_verdict((sample){"hex", 0.3, 13, 1, 0}, KM_OUTCOME_MELTED, "dis");
  check_verdict((sample){"dis", 0.3, 30, 1, 0}, KM_OUTCOME_PHASE, "dis");
  check_verdict((sample){"perforated-lam", 0.5, 15, 1, 0}, KM_OUTCOME_CHANGED, "lam");
  /* Far on the disordered side, past a turn of the branch at which the iteration stalls. */
  check_verdict((sample){"gyroid", 0.2, 20, 1, 0}, KM_OUTCOME_MELTED, "dis");
}

/* With the uniform liquid's gain for the pressure, this takes 47 iterations. */
static void test_unequal_segments_converge_briskly(void **state) {
  (void)state;
  km_trial trial;
  km_verdict verdict = solve(&(sample){"bcc", 0.3, 40, 3, 2}, 2e-2, &trial);
  assert_int_equal(verdict.outcome, KM_OUTCOME_PHASE);
  assert_ok(km_trial_converge(&trial, 1e-6, &verdict));
  assert_in_range(km_scft_statistic_value(trial.scft, KM_SCFT_ITERATIONS), 1, 36);
  km_trial_close(&trial);
}

/* Of these, the International Tables give free coordinates to the sites of sigma and C14 alone. */
static void test_free_sites_are_told_from_fixed_ones(void **state) {
  (void)state;
  static const char *const names[] = {"sigma", "c14", "hex", "bcc", "hcp", "a15", "c15"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    km_target target = {0};
    km_group *group = NULL;
    assert_ok(km_morphology_find(test_context, names[i], &target.structure));
    assert_ok(km_target_group(test_context, &target, &group));
    assert_int_equal(km_sites_can_slide(group, target.structure->sites), i < 2);
    km_group_destroy(group);
  }
}

TEST_MAIN(cmocka_unit_test(test_unequal_segments_converge_briskly),
          cmocka_unit_test(test_free_sites_are_told_from_fixed_ones),
          cmocka_unit_test(test_every_phase_converges_to_its_topology),
          cmocka_unit_test(test_fddd_is_the_stable_one), cmocka_unit_test(test_verdicts))
