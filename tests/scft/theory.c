/* The solver against closed forms, its own derivatives, and a published solution. */
#include <math.h>

#include "fixture.h"

static const km_mesh small_mesh = {2, {4, 3}};

/* In a uniform field w, Q = exp(-sum of length x w), and f is that of Flory and Huggins. */
static void check_uniform(const problem *given, const double *w) {
  solver made = open_solver(given);
  for (int64_t i = 0; i < made.length; i++) {
    made.w[i] = w[i / made.points];
  }
  assert_ok(km_scft_set_w(made.scft, KM_FORM_GRID, made.w));
  double phis[MAX_SPECIES], mus[MAX_SPECIES], c[3] = {0}, ideal = 0, potential = 0;
  assert_ok(km_scft_get_species(made.scft, phis, mus));
  for (int s = 0; s < species_count(given); s++) {
    const species *molecule = &given->species[s];
    const double size = species_size(molecule);
    double energy = 0;
    for (int b = 0; b < block_count(molecule); b++) {
      energy += molecule->blocks[b].length * w[molecule->blocks[b].monomer];
    }
    const double phi =
        molecule->ensemble == KM_FIXED_PHI ? molecule->amount : exp(molecule->amount - energy);
    assert_near(phis[s], phi, 1e-13);
    assert_near(mus[s], log(phi) + energy, 1e-12);
    for (int b = 0; b < block_count(molecule); b++) {
      c[molecule->blocks[b].monomer] += phi * molecule->blocks[b].length / size;
    }
    ideal += phi * (log(phi) - 1) / size;
    potential += phi * (log(phi) + energy) / size;
  }
  const double interaction =
      given->chi[0] * c[0] * c[1] + given->chi[1] * c[0] * c[2] + given->chi[2] * c[1] * c[2];
  assert_near(quantity(&made, KM_SCFT_IDEAL), ideal, 1e-12);
  assert_near(quantity(&made, KM_SCFT_INTERACTION), interaction, 1e-12);
  assert_near(quantity(&made, KM_SCFT_HELMHOLTZ), ideal + interaction, 1e-12);
  assert_near(quantity(&made, KM_SCFT_PRESSURE), potential - ideal - interaction, 1e-12);
  density(&made);
  for (int64_t i = 0; i < made.length; i++) {
    assert_near(made.c[i], c[i / made.points], 1e-13);
  }
  double stress[KM_MAX_CELL_PARAMETERS] = {0};
  assert_ok(km_scft_get_stress(made.scft, stress));
  assert_near(fabs(stress[0]) + fabs(stress[1]) + fabs(stress[2]), 0, 1e-12);
  close_solver(&made);
}

static void a_uniform_liquid_has_its_closed_form(void **state) {
  (void)state;
  const km_cell cell = general_cell(KM_LATTICE_OBLIQUE);
  const double w[3] = {0.3, -0.1, 0.2};
  const problem melt = diblock(0.35, 12, small_mesh, cell);
  check_uniform(&melt, w);
  check_uniform(&melt, (const double[]){0, 0, 0});
  for (km_chain_model model = KM_CHAIN_THREAD; model <= KM_CHAIN_BEAD; model++) {
    problem given = blend(model, small_mesh, cell);
    check_uniform(&given, w);
    for (int s = 2; s >= 0; s--) {
      given.species[s].ensemble = KM_FIXED_MU;
      given.species[s].amount = -1.1 - 0.2 * s;
      check_uniform(&given, w);
    }
  }
}

static void a_melt_below_its_spinodal_becomes_uniform(void **state) {
  (void)state;
  const problem given = diblock(0.3, 8, small_mesh, general_cell(KM_LATTICE_RECTANGULAR));
  solver made = open_solver(&given);
  set_random_w(&made, 0.5, 1);
  km_iterate_options options = iterate_to(1e-10);
  options.flexible[0] = options.flexible[1] = false;
  assert_ok(km_scft_iterate(made.scft, &options));
  assert_near(quantity(&made, KM_SCFT_HELMHOLTZ), 8 * 0.3 * 0.7 - 1, 1e-9);
  assert_ok(km_scft_get_w(made.scft, KM_FORM_GRID, made.w));
  for (int64_t i = 0; i < made.length; i++) {
    assert_near(made.w[i], 8 * (i < made.points ? 0.7 : 0.3), 1e-7);
  }
  close_solver(&made);
}

/* Minus the change of c_i with w_j in the first star, from a central difference. */
static void check_response(const problem *given, const double expected[2][2], double tolerance) {
  const double weak = 1e-5;
  solver made = open_solver(given);
  const int64_t functions = km_basis_count(made.basis);
  for (int j = 0; j < 2; j++) {
    double response[2] = {0};
    for (int sign = -1; sign <= 1; sign += 2) {
      made.w[j * functions + 1] = sign * weak;
      assert_ok(km_scft_set_w(made.scft, KM_FORM_BASIS, made.w));
      assert_ok(km_scft_get_c(made.scft, KM_FORM_BASIS, made.c));
      response[0] -= sign * made.c[1] / (2 * weak);
      response[1] -= sign * made.c[functions + 1] / (2 * weak);
    }
    made.w[j * functions + 1] = 0;
    assert_all_near(response, expected[j], 2, tolerance);
  }
  close_solver(&made);
}

static void a_weak_field_gives_debyes_function(void **state) {
  (void)state;
  problem given = lamella(8, 0.0025);
  const double f[2] = {0.3, 0.7};
  given.kuhn[1] = 1.4;
  double expected[2][2];
  double cross = 1;
  for (int i = 0; i < 2; i++) {
    given.species[0].blocks[i].length = f[i];
    const double x = pow(2 * M_PI * given.kuhn[i] / given.cell.parameters[0], 2) / 6;
    expected[i][i] = 2 * (f[i] * x + expm1(-f[i] * x)) / (x * x);
    cross *= -expm1(-f[i] * x) / x;
  }
  expected[0][1] = expected[1][0] = cross;
  check_response(&given, (const double(*)[2])expected, 1e-8);
}

/* Beads i and j are correlated by the product of the bonds between them. */
static void a_weak_field_on_beads_gives_the_discrete_sum(void **state) {
  (void)state;
  problem given = lamella(8, 0.01);
  given.model = KM_CHAIN_BEAD;
  given.kuhn[0] = 0.3;
  given.kuhn[1] = 0.45;
  const double square = pow(2 * M_PI / given.cell.parameters[0], 2);
  for (int first = 1; first <= 4; first++) {
    given.species[0].blocks[0].length = first;
    given.species[0].blocks[1].length = 9 - first;
    double expected[2][2] = {0};
    double position[9] = {0};
    for (int i = 1; i < 9; i++) {
      position[i] = position[i - 1] +
                    (pow(given.kuhn[i - 1 >= first], 2) + pow(given.kuhn[i >= first], 2)) / 2;
    }
    for (int i = 0; i < 9; i++) {
      for (int j = 0; j < 9; j++) {
        expected[i >= first][j >= first] += exp(-square * fabs(position[i] - position[j]) / 6) / 9;
      }
    }
    check_response(&given, (const double(*)[2])expected, 1e-8);
  }
}

static void errors_are_of_fourth_order_in_ds(void **state) {
  (void)state;
  double values[3][3];
  for (int i = 0; i < 3; i++) {
    const problem given = lamella(32, 0.0125 / (1 << i));
    solver made = open_solver(&given);
    set_star_w(&made, 6);
    values[i][0] = quantity(&made, KM_SCFT_HELMHOLTZ);
    values[i][1] = density(&made)[0];
    assert_ok(km_scft_get_stress(made.scft, &values[i][2]));
    close_solver(&made);
  }
  for (int k = 0; k < 3; k++) {
    assert_near(log2((values[0][k] - values[1][k]) / (values[1][k] - values[2][k])), 4, 0.1);
  }
}

/* The part of the free energy that changes with the cell at fixed w: -sum of phi ln Q / N for
 * species with a given phi, and -phi / N for the others. */
static double chain_energy(const problem *given, const solver *made, int parameter, double change) {
  double phi[MAX_SPECIES], mu[MAX_SPECIES], energy = 0;
  km_cell cell = given->cell;
  cell.parameters[parameter] += change;
  assert_ok(km_scft_set_cell(made->scft, &cell));
  assert_ok(km_scft_get_species(made->scft, phi, mu));
  for (int s = 0; s < species_count(given); s++) {
    const double per_chain = given->species[s].ensemble == KM_FIXED_PHI ? mu[s] : -1;
    energy += phi[s] * per_chain / species_size(&given->species[s]);
  }
  return energy;
}

static void check_stress(const problem *given, double amplitude, double tolerance) {
  const double change = 1e-4;
  solver made = open_solver(given);
  set_random_w(&made, amplitude, 4);
  double stress[KM_MAX_CELL_PARAMETERS] = {0};
  double slope[KM_MAX_CELL_PARAMETERS] = {0};
  assert_ok(km_scft_get_stress(made.scft, stress));
  for (int p = 0; p < km_lattice_parameter_count(given->cell.lattice); p++) {
    slope[p] = (chain_energy(given, &made, p, change) - chain_energy(given, &made, p, -change)) /
               (2 * change);
  }
  assert_all_near(stress, slope, COUNT(stress), tolerance);
  close_solver(&made);
}

static void stress_is_the_derivative_of_the_free_energy(void **state) {
  (void)state;
  for (km_lattice lattice = 0; (int)lattice < KM_LATTICE_COUNT; lattice++) {
    const km_mesh mesh = {km_lattice_dimension(lattice), {3, 5, 4}};
    problem given = blend(KM_CHAIN_THREAD, mesh, general_cell(lattice));
    given.options.ds = 0.0025;
    given.species[1].ensemble = lattice % 2 == 0 ? KM_FIXED_PHI : KM_FIXED_MU;
    check_stress(&given, 6, 1e-6);
  }
}

static void stress_of_beads_is_the_derivative_too(void **state) {
  (void)state;
  for (km_lattice lattice = 0; (int)lattice < KM_LATTICE_COUNT; lattice++) {
    const km_mesh mesh = {km_lattice_dimension(lattice), {3, 5, 4}};
    problem given = blend(KM_CHAIN_BEAD, mesh, general_cell(lattice));
    given.species[1].ensemble = lattice % 2 == 1 ? KM_FIXED_PHI : KM_FIXED_MU;
    check_stress(&given, 0.6, 1e-6);
  }
}

static void the_lamella_has_its_known_period_and_free_energy(void **state) {
  (void)state;
  const problem given = lamella(64, 0.001);
  solver made = converged(&given, 1e-10);
  assert_near(km_scft_cell(made.scft).parameters[0], 1.6513069, 1e-7);
  assert_near(quantity(&made, KM_SCFT_HELMHOLTZ), 2.9846826, 1e-7);
  close_solver(&made);
}

TEST_MAIN(cmocka_unit_test(a_uniform_liquid_has_its_closed_form),
          cmocka_unit_test(a_melt_below_its_spinodal_becomes_uniform),
          cmocka_unit_test(a_weak_field_gives_debyes_function),
          cmocka_unit_test(a_weak_field_on_beads_gives_the_discrete_sum),
          cmocka_unit_test(errors_are_of_fourth_order_in_ds),
          cmocka_unit_test(stress_is_the_derivative_of_the_free_energy),
          cmocka_unit_test(stress_of_beads_is_the_derivative_too),
          cmocka_unit_test(the_lamella_has_its_known_period_and_free_energy))
