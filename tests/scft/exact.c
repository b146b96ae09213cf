/* The exact integrator, against the exponential of the operator as a dense matrix, against short
 * RQM4 steps, and against closed forms. */
#include <math.h>
#include <string.h>

#include "core/arithmetic.h"
#include "numeric/gauss.h"
#include "plain.h"

enum {
  POINTS = 24,
  STEPS = 2048
};

static void gauss_rules_integrate_their_polynomials(void **state) {
  (void)state;
  static double nodes[400];
  static double weights[400];
  for (int count = 1; count <= 400; count += 1 + count / 3) {
    km_gauss_legendre(count, nodes, weights);
    for (int power = 0; power < 2 * count; power += 1 + count / 2) {
      double sum = 0;
      for (int i = 0; i < count; i++) {
        sum += weights[i] * pow(nodes[i], power);
      }
      assert_near(sum, 1.0 / (power + 1), 1e-14);
    }
  }
}

typedef long double slice[POINTS];

/* Sets step[i] to exp(-h H) applied to point i, by Taylor's series. */
static void fill_step(const problem *given, int monomer, const double *w, long double h,
                      slice step[POINTS]) {
  const plain_space *space = plain_space_of(&given->mesh, &given->cell);
  slice column = {0};
  for (int d = 0; d < POINTS; d++) {
    for (int k = 0; k < POINTS; k++) {
      column[d] += space->squares[k] * cosl(2 * acosl(-1) * k * d / POINTS) / POINTS *
                   given->kuhn[monomer] * given->kuhn[monomer] / 6;
    }
  }
  for (int i = 0; i < POINTS; i++) {
    slice terms[2] = {{0}};
    memset(step[i], 0, sizeof(slice));
    terms[0][i] = step[i][i] = 1;
    for (int order = 1; order < 20; order++) {
      const long double *last = terms[1 - order % 2];
      for (int at = 0; at < POINTS; at++) {
        long double sum = w[at] * last[at];
        for (int from = 0; from < POINTS; from++) {
          sum += column[(at - from + POINTS) % POINTS] * last[from];
        }
        terms[order % 2][at] = -h * sum / order;
        step[i][at] += terms[order % 2][at];
      }
    }
  }
}

static void propagate(slice step[POINTS], slice *q) {
  for (int j = 0; j < STEPS; j++) {
    for (int at = 0; at < POINTS; at++) {
      q[j + 1][at] = 0;
      for (int from = 0; from < POINTS; from++) {
        q[j + 1][at] += step[at][from] * q[j][from];
      }
    }
  }
}

/* Gives ln Q of a diblock of length 1, and its densities by Simpson's rule. */
static double solve_densely(const problem *given, const double *w, double *c) {
  static slice q[2][2][STEPS + 1]; /* by the end that they start from, then by block */
  static slice steps[2][POINTS];
  const km_block *blocks = given->species[0].blocks;
  for (int64_t b = 0; b < 2; b++) {
    fill_step(given, (int)b, w + b * POINTS, blocks[b].length / STEPS, steps[b]);
  }
  for (int end = 0; end < 2; end++) {
    for (int at = 0; at < POINTS; at++) {
      q[end][end][0][at] = 1;
    }
    propagate(steps[end], q[end][end]);
    memcpy(q[end][1 - end][0], q[end][end][STEPS], sizeof(slice));
    propagate(steps[1 - end], q[end][1 - end]);
  }
  long double partition = 0;
  for (int at = 0; at < POINTS; at++) {
    partition += q[0][1][STEPS][at] / POINTS;
  }
  for (int i = 0; i < 2 * POINTS; i++) {
    const int b = i / POINTS;
    long double sum = 0;
    for (int j = 0; j <= STEPS; j++) {
      const int weight = j == 0 || j == STEPS ? 1 : 2 + 2 * (j % 2);
      sum += weight * q[0][b][j][i % POINTS] * q[1][b][STEPS - j][i % POINTS];
    }
    c[i] = (double)(sum * blocks[b].length / STEPS / 3 / partition);
  }
  return (double)logl(partition);
}

static double mu_of(const solver *made) {
  double phi[MAX_SPECIES];
  double mu[MAX_SPECIES];
  assert_ok(km_scft_get_species(made->scft, phi, mu));
  return mu[0];
}

/* Sets a smooth random field of this strength, which attracts each monomer to its own place. */
static void set_wavy_w(solver *made, double strength, uint64_t *seed) {
  memset(made->w, 0, (size_t)made->length * sizeof(double));
  for (int wave = 1; wave <= 3; wave++) {
    const double phase = KM_PI * test_random(seed);
    for (int m = 0; m < 2; m++) {
      const double amplitude = strength * (wave == 1 ? 1 - 2 * m : 0.3 * test_random(seed));
      for (int at = 0; at < POINTS; at++) {
        made->w[m * POINTS + at] += amplitude * cos(2 * KM_PI * wave * at / POINTS + phase);
      }
    }
  }
  assert_ok(km_scft_set_w(made->scft, KM_FORM_GRID, made->w));
}

static void random_fields_meet_the_tolerance(void **state) {
  (void)state;
  uint64_t seed = 5;
  for (int trial = 0; trial < 24; trial++) {
    const km_cell cell = {KM_LATTICE_LAMELLAR, {1.6 + 0.5 * test_random(&seed)}};
    problem given = diblock(0.5 + 0.45 * test_random(&seed), 20, (km_mesh){1, {POINTS}}, cell);
    const double tolerance = given.options.contour_tolerance = pow(10, -4 - 2 * (trial % 3));
    given.kuhn[1] = 1 + 0.5 * test_random(&seed);
    solver made = open_solver(&given);
    set_wavy_w(&made, 0.3 * pow(1.28, trial), &seed);
    double c[2 * POINTS];
    const double log_q = solve_densely(&given, made.w, c);
    assert_near(mu_of(&made), -log_q, tolerance);
    assert_all_near(density(&made), c, made.length, 300 * tolerance);
    double errors[2];
    assert_ok(km_scft_get_errors(made.scft, &errors[0], &errors[1]));
    assert_true(fabs(mu_of(&made) + log_q) <= errors[1] + 1e-13 && errors[1] <= tolerance);
    close_solver(&made);
  }
}

/* The bounds that suit one field must be found wrong for the next, with no word from the caller. */
static void a_field_that_changes_under_the_bounds_is_solved_again(void **state) {
  (void)state;
  uint64_t seed = 6;
  problem given = diblock(0.4, 20, (km_mesh){1, {POINTS}}, (km_cell){KM_LATTICE_LAMELLAR, {1.7}});
  given.options.contour_tolerance = 1e-8;
  solver made = open_solver(&given);
  set_wavy_w(&made, 40, &seed);
  for (int trial = 0; trial < 6; trial++) {
    given.cell.parameters[0] = trial % 2 == 0 ? 1.1 + 0.1 * trial : 4;
    assert_ok(km_scft_set_cell(made.scft, &given.cell));
    double c[2 * POINTS];
    assert_near(mu_of(&made), -solve_densely(&given, made.w, c), 1e-8);
    assert_all_near(density(&made), c, made.length, 3e-6);
  }
  close_solver(&made);
}

static void a_uniform_field_has_no_error(void **state) {
  (void)state;
  problem given = lamella(32, 0.01);
  given.options.contour_tolerance = 1e-3;
  solver made = open_solver(&given);
  assert_near(mu_of(&made), 0, 1e-13);
  assert_near(density(&made)[3], 0.5, 1e-13);
  close_solver(&made);
}

static problem short_blend(km_mesh mesh, km_lattice lattice) {
  problem given = blend(KM_CHAIN_THREAD, mesh, general_cell(lattice));
  given.species[1].ensemble = KM_FIXED_MU;
  given.species[1].amount = -1;
  given.options.ds = 0.001;
  return given;
}

static void blends_of_branched_chains_match_short_steps(void **state) {
  (void)state;
  const problem cases[] = {short_blend((km_mesh){1, {15}}, KM_LATTICE_LAMELLAR),
                           short_blend((km_mesh){2, {6, 7}}, KM_LATTICE_OBLIQUE),
                           short_blend((km_mesh){3, {4, 5, 6}}, KM_LATTICE_ORTHORHOMBIC),
                           short_blend((km_mesh){3, {5, 4, 4}}, KM_LATTICE_MONOCLINIC)};
  for (int i = 0; i < COUNT(cases); i++) {
    problem given = cases[i];
    solver stepped = open_solver(&given);
    given.options.contour_tolerance = 1e-11;
    solver exact = open_solver(&given);
    set_random_w(&stepped, 4, 1);
    set_random_w(&exact, 4, 1);
    assert_same_solution(&exact, &stepped, 2e-8);
    assert_ok(km_scft_get_propagator(stepped.scft, 1, 2, 1, 170, 2, stepped.c));
    assert_ok(km_scft_get_propagator(exact.scft, 1, 2, 1, 170, 2, exact.c));
    assert_all_near(exact.c, stepped.c, 2 * exact.points, 2e-8);
    assert_same_solution(&exact, &stepped, 2e-8);
    close_solver(&stepped);
    close_solver(&exact);
  }
}

static void checkpoints_meet_the_tolerance_in_less_memory(void **state) {
  (void)state;
  problem given = short_blend((km_mesh){2, {48, 40}}, KM_LATTICE_RECTANGULAR);
  given.cell.parameters[0] *= 6;
  given.cell.parameters[1] *= 6;
  given.options.contour_tolerance = 1e-9;
  solver uncapped = open_solver(&given);
  given.options.memory = (int64_t)statistic(&uncapped, KM_SCFT_PEAK_BYTES);
  solver tight = open_solver(&given);
  set_random_w(&uncapped, 3, 1);
  set_random_w(&tight, 3, 1);
  assert_same_solution(&tight, &uncapped, 1e-9);
  assert_true(statistic(&tight, KM_SCFT_PEAK_BYTES) < 0.9 * (double)given.options.memory);
  close_solver(&uncapped);
  close_solver(&tight);
}

/* On a GPU these meshes take one thread block or a team. They have one, two and three different
 * passes, and the last has a matrix that is too large for shared memory. */
static void matrices_match_an_fft_on_meshes_of_any_size(void **state) {
  (void)state;
  static const struct {
    const char *group;
    km_mesh mesh;
    km_cell cell;
  } places[] = {{"I_m_-3_m", {3, {10, 10, 10}}, {KM_LATTICE_CUBIC, {2}}},
                {"I_a_-3_d", {3, {36, 36, 36}}, {KM_LATTICE_CUBIC, {7}}},
                {"P_42%m_n_m", {3, {30, 30, 18}}, {KM_LATTICE_TETRAGONAL, {6, 4}}},
                {"F_d_d_d:1", {3, {12, 20, 44}}, {KM_LATTICE_ORTHORHOMBIC, {2, 4, 8}}},
                {"P_-1", {3, {15, 22, 17}}, {KM_LATTICE_ORTHORHOMBIC, {3, 4, 3}}},
                {"p_2_g_g", {2, {186, 70}}, {KM_LATTICE_RECTANGULAR, {40, 15}}}};
  for (int i = 0; i < COUNT(places); i++) {
    problem given = diblock(0.4, 10, places[i].mesh, places[i].cell);
    given.group = places[i].group;
    given.options.contour_tolerance = 1e-12;
    given.options.diffusion = KM_DIFFUSION_LINES;
    solver fast = open_solver(&given);
    given.options.diffusion = KM_DIFFUSION_FFT;
    solver plain = open_solver(&given);
    set_random_w(&fast, 8, (uint64_t)i + 1);
    set_random_w(&plain, 8, (uint64_t)i + 1);
    assert_same_solution(&fast, &plain, 1e-11);
    close_solver(&fast);
    close_solver(&plain);
  }
}

/* On a mesh that resolves the field, three directions give what |k|^2 itself does. */
static void a_hexagonal_plane_takes_three_directions(void **state) {
  (void)state;
  problem cases[] = {cylinders(36, 0.01), cylinders(24, 0.01), cylinders(24, 0.01)};
  cases[1].group = "p_3";
  cases[2].group = "P_61_2_2";
  cases[2].mesh = (km_mesh){3, {24, 24, 18}};
  cases[2].cell = (km_cell){KM_LATTICE_HEXAGONAL, {1.7, 1.2}};
  for (int i = 0; i < COUNT(cases); i++) {
    cases[i].options.contour_tolerance = 1e-10;
    solver fast = open_solver(&cases[i]);
    cases[i].options.diffusion = KM_DIFFUSION_FFT;
    solver plain = open_solver(&cases[i]);
    set_star_w(&fast, 1);
    set_star_w(&plain, 1);
    assert_same_solution(&fast, &plain, 1e-9);
    close_solver(&fast);
    close_solver(&plain);
  }
}

/* On a rough field the three directions are an operator of their own, and the stress is its. */
static void the_stress_of_three_directions_is_the_slope_of_mu(void **state) {
  (void)state;
  problem given = cylinders(12, 0.01);
  given.options.contour_tolerance = 1e-12;
  solver made = open_solver(&given);
  set_random_w(&made, 20, 3);
  double stress[KM_MAX_CELL_PARAMETERS];
  assert_ok(km_scft_get_stress(made.scft, stress));
  double slope = 0;
  for (int sign = -1; sign <= 1; sign += 2) {
    km_cell cell = given.cell;
    cell.parameters[0] += sign * 1e-4;
    assert_ok(km_scft_set_cell(made.scft, &cell));
    slope += sign * mu_of(&made) / 2e-4;
  }
  assert_near(stress[0], slope, 1e-7);
  close_solver(&made);
}

static void the_iteration_converges_past_the_tolerance(void **state) {
  (void)state;
  problem given = cylinders(24, 0.002);
  given.options.diffusion = KM_DIFFUSION_FFT;
  solver stepped = converged(&given, 1e-11);
  given.options.contour_tolerance = 1e-7;
  solver exact = converged(&given, 1e-11);
  assert_near(quantity(&exact, KM_SCFT_HELMHOLTZ), quantity(&stepped, KM_SCFT_HELMHOLTZ), 1e-7);
  assert_near(km_scft_cell(exact.scft).parameters[0], km_scft_cell(stepped.scft).parameters[0],
              3e-6);
  close_solver(&stepped);
  close_solver(&exact);
}

static double all_solves(const solver *made) {
  return statistic(made, KM_SCFT_SOLVES) + statistic(made, KM_SCFT_COARSE_SOLVES);
}

/* The mean of w is then an unknown, whose step needs the chains' response at k = 0. */
static void an_open_blend_converges_as_fast_as_with_steps(void **state) {
  (void)state;
  problem given = lamella(32, 0.005);
  given.species[0].ensemble = KM_FIXED_MU;
  given.species[0].amount = 0;
  given.species[1] = (species){{{0, 1, {0, 1}}}, .amount = -4, .ensemble = KM_FIXED_MU};
  solver stepped = converged(&given, 1e-9);
  given.options.contour_tolerance = 1e-9;
  solver exact = converged(&given, 1e-9);
  assert_same_solution(&exact, &stepped, 1e-6);
  assert_true(all_solves(&exact) < all_solves(&stepped) + 8);
  close_solver(&stepped);
  close_solver(&exact);
}

static void bad_tolerances_and_hopeless_fields_are_refused(void **state) {
  (void)state;
  problem given = diblock(0.5, 20, (km_mesh){1, {POINTS}}, (km_cell){KM_LATTICE_LAMELLAR, {1.7}});
  solver made;
  const double bad[] = {-1e-6, 1e-13, 0.1, NAN};
  for (int i = 0; i < COUNT(bad); i++) {
    given.options.contour_tolerance = bad[i];
    assert_fails(try_solver(&given, &made), KM_ERROR_INPUT, "give 1e-12 to 1e-3");
    close_solver(&made);
  }
  given.options.contour_tolerance = 1e-8;
  given.options.relaxes_as_pscf = true;
  assert_fails(try_solver(&given, &made), KM_ERROR_INPUT, "PSCF's contour steps");
  close_solver(&made);
  given.options.relaxes_as_pscf = false;
  made = open_solver(&given);
  uint64_t seed = 1;
  const double strengths[] = {1e4, 1e14};
  for (int i = 0; i < COUNT(strengths); i++) {
    set_wavy_w(&made, strengths[i], &seed);
    assert_fails(km_scft_compute(made.scft), KM_ERROR_INPUT, "weaker field");
  }
  set_wavy_w(&made, 3, &seed);
  assert_ok(km_scft_compute(made.scft));
  close_solver(&made);
}

TEST_MAIN(cmocka_unit_test(gauss_rules_integrate_their_polynomials),
          cmocka_unit_test(random_fields_meet_the_tolerance),
          cmocka_unit_test(a_field_that_changes_under_the_bounds_is_solved_again),
          cmocka_unit_test(a_uniform_field_has_no_error),
          cmocka_unit_test(blends_of_branched_chains_match_short_steps),
          cmocka_unit_test(checkpoints_meet_the_tolerance_in_less_memory),
          cmocka_unit_test(matrices_match_an_fft_on_meshes_of_any_size),
          cmocka_unit_test(a_hexagonal_plane_takes_three_directions),
          cmocka_unit_test(the_stress_of_three_directions_is_the_slope_of_mu),
          cmocka_unit_test(the_iteration_converges_past_the_tolerance),
          cmocka_unit_test(an_open_blend_converges_as_fast_as_with_steps),
          cmocka_unit_test(bad_tolerances_and_hopeless_fields_are_refused))
