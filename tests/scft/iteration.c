/* Converging a field and its cell, and what is left when that fails. */
#include <math.h>
#include <stdlib.h>

#include "fixture.h"

static double period(const solver *made) {
  return km_scft_cell(made->scft).parameters[0];
}

/* The error of a diblock melt in a cell of one free parameter, as docs/conventions.md has it. With
 * two monomers, R_0 = chi c_1 - (w_0 - w_1) / 2 - chi / 2, whose mean the gauge leaves out. */
static double plain_error(const problem *given, solver *made, const km_iterate_options *options) {
  const bool on_grid = options->norm_form == KM_FORM_GRID;
  const int64_t count = on_grid ? made->points : km_basis_count(made->basis);
  double stress = 0;
  assert_ok(km_scft_get_stress(made->scft, &stress));
  assert_ok(km_scft_get_w(made->scft, options->norm_form, made->w));
  assert_ok(km_scft_get_c(made->scft, options->norm_form, made->c));
  double largest = fabs(options->scale_stress * stress);
  double norm = largest;
  double size = options->scale_stress * period(made);
  double *residual = new_reals(count);
  for (int64_t own = 0, other = count; other >= 0; own += count, other -= count) {
    for (int64_t i = 0; i < count; i++) {
      residual[i] =
          given->chi[0] * made->c[other + i] - (made->w[own + i] - made->w[other + i]) / 2;
      size = hypot(size, made->w[own + i]);
    }
    const double mean = on_grid ? mean_of(residual, count) : 0;
    for (int64_t i = on_grid ? 0 : 1; i < count; i++) {
      norm = hypot(norm, residual[i] - mean);
      largest = fmax(largest, fabs(residual[i] - mean));
    }
  }
  free(residual);
  const double errors[] = {[KM_NORM_RELATIVE] = norm / size,
                           [KM_NORM_EUCLIDEAN] = norm,
                           [KM_NORM_RMS] = norm / sqrt(2 * (double)count + 1),
                           [KM_NORM_MAX] = largest};
  return errors[options->norm];
}

typedef struct history {
  int count;
  double first, last, least;
} history;

static void note_error(void *user, int iteration, double error) {
  history *errors = user;
  assert_int_equal(iteration, errors->count++);
  assert_true(isfinite(error));
  errors->first = iteration == 0 ? error : errors->first;
  errors->least = iteration == 0 ? error : fmin(errors->least, error);
  errors->last = error;
}

static km_iterate_options noting(double epsilon, history *errors) {
  km_iterate_options options = iterate_to(epsilon);
  *errors = (history){0};
  options.on_iteration = note_error;
  options.user = errors;
  return options;
}

static void every_norm_is_as_documented(void **state) {
  (void)state;
  const problem given = cylinders(30, 0.04); /* with more functions than the host takes */
  for (int i = 0; i < 8; i++) {
    solver made = open_solver(&given);
    set_star_w(&made, 5);
    history errors;
    km_iterate_options options = noting(1e-6, &errors);
    options.norm = (km_error_norm)(i / 2);
    options.norm_form = (km_field_form)(i % 2);
    options.scale_stress = 7;
    const double first = plain_error(&given, &made, &options);
    assert_ok(km_scft_iterate(made.scft, &options));
    assert_near(errors.first, first, 1e-11 * first);
    assert_near(errors.last, plain_error(&given, &made, &options), 1e-10);
    assert_true(errors.last < 1e-6);
    assert_near(statistic(&made, KM_SCFT_ERROR), errors.last, 0);
    assert_near(statistic(&made, KM_SCFT_ITERATIONS), errors.count - 1, 0);
    errors.count = 0;
    options.epsilon = 1e-5;
    assert_ok(km_scft_iterate(made.scft, &options));
    assert_int_equal(errors.count, 1);
    close_solver(&made);
  }
}

static void rigid_parameters_stay_and_free_ones_lose_their_stress(void **state) {
  (void)state;
  problem given = cylinders(0, 0.04);
  given.group = "c_2_m_m";
  given.mesh = (km_mesh){2, {12, 20}};
  given.cell = (km_cell){KM_LATTICE_RECTANGULAR, {1.65, 3.0}};
  for (int choice = 0; choice < 4; choice++) {
    solver made = open_solver(&given);
    for (int i = 0; i < made.points; i++) {
      const double x = 2 * M_PI * floor(i / 20.0) / 12;
      const double y = 2 * M_PI * (i % 20) / 20;
      made.w[made.points + i] = 4 * (2 * cos(x) * cos(y) + cos(2 * y));
      made.w[i] = -made.w[made.points + i];
    }
    assert_ok(km_scft_set_w(made.scft, KM_FORM_GRID, made.w));
    km_iterate_options options = iterate_to(1e-9);
    options.flexible[0] = choice % 2 == 1;
    options.flexible[1] = choice / 2 == 1;
    assert_ok(km_scft_iterate(made.scft, &options));
    double stress[2];
    assert_ok(km_scft_get_stress(made.scft, stress));
    for (int p = 0; p < 2; p++) {
      const bool has_moved = km_scft_cell(made.scft).parameters[p] != given.cell.parameters[p];
      assert_true(has_moved == options.flexible[p]);
      assert_true(options.flexible[p] ? fabs(stress[p]) < 1e-8 : fabs(stress[p]) > 1e-4);
    }
    close_solver(&made);
  }
}

static void acceleration_halves_the_iterations_to_the_same_state(void **state) {
  (void)state;
  problem given = diblock(0.25, 20, (km_mesh){3, {24, 24, 24}}, (km_cell){KM_LATTICE_CUBIC, {1.9}});
  given.group = "I_m_-3_m";
  given.options.ds = 0.0125;
  solver fast = converged(&given, 1e-9);
  solver plain = open_solver(&given);
  set_star_w(&plain, 5);
  km_iterate_options options = iterate_to(1e-9);
  options.accelerate = false;
  options.max_iterations = 500;
  assert_ok(km_scft_iterate(plain.scft, &options));
  assert_true(density(&plain)[0] > 0.8);
  assert_same_solution(&fast, &plain, 1e-6);
  assert_near(period(&fast), period(&plain), 1e-6);
  assert_in_range((int)statistic(&fast, KM_SCFT_ITERATIONS), 1,
                  (int)statistic(&plain, KM_SCFT_ITERATIONS) / 2);
  assert_near(statistic(&plain, KM_SCFT_COARSE_SOLVES), 0, 0);
  close_solver(&fast);
  close_solver(&plain);
}

/* Monomer 2 is monomer 1 by another name, so two rows of chi are equal. */
static void a_singular_chi_matrix_is_solved(void **state) {
  (void)state;
  problem given = lamella(32, 0.025);
  solver two = converged(&given, 1e-10);
  given.monomers = 3;
  given.kuhn[2] = 1;
  given.chi[1] = given.chi[0];
  given.species[0].blocks[1].length = 0.2;
  given.species[0].blocks[2] = (km_block){2, 0.3, {2, 3}};
  solver three = converged(&given, 1e-10);
  assert_near(period(&three), period(&two), 1e-7);
  assert_near(quantity(&three, KM_SCFT_HELMHOLTZ), quantity(&two, KM_SCFT_HELMHOLTZ), 1e-7);
  assert_all_near(density(&three), density(&two), two.points, 1e-7);
  close_solver(&two);
  close_solver(&three);
}

static void an_absent_species_changes_nothing(void **state) {
  (void)state;
  problem given = lamella(32, 0.025);
  solver pure = converged(&given, 1e-10);
  given.species[1] = (species){{{0, 0.4, {0, 1}}}, .amount = 0};
  given.species[2] = (species){{{1, 0.1, {0, 1}}}, .amount = 0, .is_solvent = true};
  solver mixed = converged(&given, 1e-10);
  assert_same_solution(&mixed, &pure, 1e-7);
  double phi[3], mu[3];
  assert_ok(km_scft_get_species(mixed.scft, phi, mu));
  assert_true(phi[1] == 0 && mu[1] == -INFINITY && phi[2] == 0 && mu[2] == -INFINITY);
  close_solver(&pure);
  close_solver(&mixed);
}

static void given_mu_and_given_phi_reach_the_same_state(void **state) {
  (void)state;
  problem given = lamella(32, 0.025);
  given.species[0].amount = 0.8;
  given.species[1] = (species){{{0, 0.4, {0, 1}}}, .amount = 0.15};
  given.species[2] = (species){{{1, 0.1, {0, 1}}}, .amount = 0.05, .is_solvent = true};
  solver closed = converged(&given, 1e-10);
  double phi[3], mu[3], found_phi[3], found_mu[3];
  assert_ok(km_scft_get_species(closed.scft, phi, mu));
  assert_ok(km_scft_get_w(closed.scft, KM_FORM_GRID, closed.w));
  /* With one mu, that only sets the gauge; with more, fractions are unknowns too. */
  for (int s = 0; s < 3; s++) {
    given.species[s].ensemble = KM_FIXED_MU;
    given.species[s].amount = mu[s];
    solver open = open_solver(&given);
    for (int64_t i = 0; i < open.length; i++) {
      open.w[i] = 0.97 * closed.w[i];
    }
    assert_ok(km_scft_set_w(open.scft, KM_FORM_GRID, open.w));
    const km_iterate_options options = iterate_to(1e-10);
    assert_ok(km_scft_iterate(open.scft, &options));
    assert_ok(km_scft_get_species(open.scft, found_phi, found_mu));
    assert_all_near(found_phi, phi, 3, 1e-7);
    assert_all_near(found_mu, mu, 3, 1e-7);
    assert_same_solution(&open, &closed, 1e-7);
    assert_near(quantity(&open, KM_SCFT_PRESSURE), quantity(&closed, KM_SCFT_PRESSURE), 1e-6);
    close_solver(&open);
  }
  close_solver(&closed);
}

static void check_finite(solver *made) {
  assert_ok(km_scft_get_w(made->scft, KM_FORM_GRID, made->w));
  assert_true(isfinite(mean_of(made->w, made->length) + mean_of(density(made), made->length)));
  assert_true(isfinite(quantity(made, KM_SCFT_HELMHOLTZ) + statistic(made, KM_SCFT_ERROR)));
  assert_true(isfinite(period(made)) && period(made) > 0);
}

static void without_convergence_the_best_state_is_left(void **state) {
  (void)state;
  const problem given = cylinders(18, 0.04);
  for (int i = 0; i < 12; i++) {
    solver made = open_solver(&given);
    set_star_w(&made, 12);
    history errors;
    km_iterate_options options = noting(1e-12, &errors);
    options.norm = KM_NORM_EUCLIDEAN;
    options.max_iterations = i / 2;
    options.accelerate = i % 2 == 0;
    options.lambda = 6; /* so that some steps make it worse */
    assert_fails(km_scft_iterate(made.scft, &options), KM_ERROR_CONVERGENCE, "allow more");
    check_finite(&made);
    assert_near(statistic(&made, KM_SCFT_ERROR), errors.least, 0);
    assert_near(plain_error(&given, &made, &options), errors.least, 1e-10 * errors.least);
    close_solver(&made);
  }
}

static void more_iterations_are_advised_only_if_they_can_help(void **state) {
  (void)state;
  const problem given = cylinders(18, 0.04);
  solver made = open_solver(&given);
  set_star_w(&made, 12);
  km_iterate_options options;
  km_iterate_options_init(&options);
  options.epsilon = 1e-30;
  options.max_iterations = 60;
  assert_fails(km_scft_iterate(made.scft, &options), KM_ERROR_CONVERGENCE, "so raise epsilon");
  set_star_w(&made, 12);
  options.accelerate = false;
  options.lambda = 1e6;
  assert_fails(km_scft_iterate(made.scft, &options), KM_ERROR_CONVERGENCE, "it diverges");
  close_solver(&made);
}

static void wild_starts_never_give_nan(void **state) {
  (void)state;
  problem given = lamella(16, 0.05);
  uint64_t seed = 1;
  int tried = 0;
  for (int trial = 0; trial < 48; trial++) {
    given.chi[0] = 20 * pow(30, test_random(&seed));
    given.cell.parameters[0] = 1.6 * pow(30, test_random(&seed));
    given.species[0].ensemble = trial % 3 == 0 ? KM_FIXED_MU : KM_FIXED_PHI;
    given.options.precision = trial % 4 == 3 ? KM_SINGLE : KM_DOUBLE;
    solver made = open_solver(&given);
    set_random_w(&made, 30 * pow(30, test_random(&seed)), seed);
    km_iterate_options options = iterate_to(1e-8);
    options.max_iterations = 40;
    options.accelerate = trial % 2 == 0;
    const bool has_start = km_scft_compute(made.scft) == KM_OK;
    const km_status status = km_scft_iterate(made.scft, &options);
    if (has_start) {
      assert_true(status == KM_OK || status == KM_ERROR_CONVERGENCE);
      check_finite(&made);
      tried++;
    } else {
      assert_fails(status, KM_ERROR_INPUT, "weaker field");
    }
    close_solver(&made);
  }
  assert_true(tried >= 24);
}

static bool count_down(void *user, const char *task, int64_t done, int64_t total) {
  (void)task, (void)done, (void)total;
  return --*(int *)user != 0;
}

static void a_cancelled_iteration_can_be_taken_up_again(void **state) {
  (void)state;
  problem given = cylinders(36, 0.01);
  solver whole = converged(&given, 1e-9);
  int calls = 0;
  km_context_options settings;
  km_context_options_init(&settings);
  settings.device = km_context_device(test_context);
  settings.progress = count_down;
  settings.progress_user = &calls;
  assert_int_equal(km_context_create(&settings, &given.context), KM_OK);
  const km_iterate_options options = iterate_to(1e-9);
  for (int last = 3; last <= 9; last += 6) {
    solver made = open_solver(&given);
    set_star_w(&made, 5);
    calls = last;
    assert_int_equal(km_scft_iterate(made.scft, &options), KM_CANCELLED);
    assert_int_equal(calls, 0);
    check_finite(&made);
    assert_int_equal(km_scft_iterate(made.scft, &options), KM_OK);
    assert_same_solution(&made, &whole, 1e-6);
    close_solver(&made);
  }
  km_context_destroy(given.context);
  close_solver(&whole);
}

static void impossible_iterations_are_refused(void **state) {
  (void)state;
  problem given = diblock(0.5, 20, (km_mesh){2, {4, 4}}, (km_cell){KM_LATTICE_RECTANGULAR, {2, 2}});
  given.group = "p_4_m_m";
  solver made = open_solver(&given);
  assert_fails(km_scft_iterate(made.scft, NULL), KM_ERROR_INPUT, "would break group p_4_m_m");
  km_iterate_options options = iterate_to(0);
  options.flexible[0] = options.flexible[1] = false;
  assert_fails(km_scft_iterate(made.scft, &options), KM_ERROR_INPUT, "epsilon");
  options.epsilon = 1e-6;
  options.max_history = -1;
  assert_fails(km_scft_iterate(made.scft, &options), KM_ERROR_INPUT, "negative");
  options.max_history = 0;
  assert_ok(km_scft_iterate(made.scft, &options));
  assert_ok(km_scft_set(made.scft, (km_parameter){KM_PARAMETER_PHI_POLYMER, {0}}, 0.9));
  assert_fails(km_scft_iterate(made.scft, &options), KM_ERROR_INPUT, "add up to 0.9");
  close_solver(&made);
}

/* Starts are one star, within 30 % of its amplitude in the solution, in a cell within 10 %. */
static void check_rough_starts(const problem *given) {
  solver made = converged(given, 1e-8);
  const double helmholtz = quantity(&made, KM_SCFT_HELMHOLTZ);
  const km_cell cell = km_scft_cell(made.scft);
  assert_true(density(&made)[0] > 0.8);
  assert_ok(km_scft_get_w(made.scft, KM_FORM_BASIS, made.w));
  const double amplitude = (made.w[km_basis_count(made.basis) + 1] - made.w[1]) / 2;
  const km_iterate_options options = iterate_to(1e-6);
  uint64_t seed = 1;
  int ordered = 0;
  for (int trial = 0; trial < 100; trial++) {
    km_cell rough = cell;
    rough.parameters[0] *= 1 + 0.1 * test_random(&seed);
    assert_ok(km_scft_set_cell(made.scft, &rough));
    set_star_w(&made, amplitude * (1 + 0.3 * test_random(&seed)));
    ordered += km_scft_iterate(made.scft, &options) == KM_OK &&
               fabs(quantity(&made, KM_SCFT_HELMHOLTZ) - helmholtz) < 1e-4 &&
               fabs(period(&made) - cell.parameters[0]) < 1e-2;
  }
  assert_in_range(ordered, 98, 100);
  close_solver(&made);
}

static void rough_lamellae_converge(void **state) {
  (void)state;
  const problem given = lamella(32, 0.025);
  check_rough_starts(&given);
}

static void rough_cylinders_converge(void **state) {
  (void)state;
  const problem given = cylinders(18, 0.04);
  check_rough_starts(&given);
}

/* The stress is far from its final value until the pressure settles, and must not run away with the
 * cell. Strong-stretching theory has a period of 1.10 (chi N)^(1/6) = 2.37 here. */
static void a_strongly_segregated_cell_relaxes_promptly(void **state) {
  (void)state;
  problem given = lamella(96, 0.005);
  given.chi[0] = 100;
  solver made = open_solver(&given);
  set_star_w(&made, 30);
  const km_iterate_options options = iterate_to(1e-8);
  assert_ok(km_scft_iterate(made.scft, &options));
  assert_near(period(&made), 2.37, 0.1);
  assert_in_range(km_scft_statistic_value(made.scft, KM_SCFT_ITERATIONS), 1, 70);
  close_solver(&made);
}

/* The melt, with a free energy of chi N / 4 - 1, solves the equations too, but is unstable. */
static void weak_order_grows_above_the_spinodal(void **state) {
  (void)state;
  problem given = lamella(16, 0.02);
  given.chi[0] = 11;
  given.cell.parameters[0] = 1.35;
  solver made = open_solver(&given);
  set_star_w(&made, 0.1);
  const km_iterate_options options = iterate_to(1e-8);
  assert_ok(km_scft_iterate(made.scft, &options));
  assert_true(quantity(&made, KM_SCFT_HELMHOLTZ) < 11.0 / 4 - 1 - 0.005);
  close_solver(&made);
}

TEST_MAIN(cmocka_unit_test(every_norm_is_as_documented),
          cmocka_unit_test(rigid_parameters_stay_and_free_ones_lose_their_stress),
          cmocka_unit_test(acceleration_halves_the_iterations_to_the_same_state),
          cmocka_unit_test(a_singular_chi_matrix_is_solved),
          cmocka_unit_test(an_absent_species_changes_nothing),
          cmocka_unit_test(given_mu_and_given_phi_reach_the_same_state),
          cmocka_unit_test(without_convergence_the_best_state_is_left),
          cmocka_unit_test(more_iterations_are_advised_only_if_they_can_help),
          cmocka_unit_test(wild_starts_never_give_nan),
          cmocka_unit_test(a_cancelled_iteration_can_be_taken_up_again),
          cmocka_unit_test(impossible_iterations_are_refused),
          cmocka_unit_test(a_strongly_segregated_cell_relaxes_promptly),
          cmocka_unit_test(weak_order_grows_above_the_spinodal),
          cmocka_unit_test(rough_lamellae_converge), cmocka_unit_test(rough_cylinders_converge))
