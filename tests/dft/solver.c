/* The solver's interface: invariants, restarts, changes of geometry and refusals. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "dft/systems.h"

static void *export_state(km_dft *dft, bool with_wavefunctions, int64_t *bytes) {
  *bytes = km_dft_state_bytes(dft, with_wavefunctions);
  void *state = malloc(*bytes);
  assert_ok(km_dft_export(dft, with_wavefunctions, state));
  return state;
}

/* Displaced along [111], the crystal keeps 12 operations, of which half have translations. */
static void symmetry_changes_nothing(void **state) {
  (void)state;
  double results[2][16];
  for (int uses = 0; uses < 2; uses++) {
    test_system system = silicon();
    system.positions[0] = system.positions[1] = system.positions[2] = 0.12;
    system.positions[3] = system.positions[4] = system.positions[5] = 0.38;
    memset(system.options.k_shift, 0, sizeof system.options.k_shift);
    system.options.mesh[0] = system.options.mesh[1] = system.options.mesh[2] = 30;
    system.options.uses_symmetry = uses;
    km_dft *dft = new_solver(&system);
    assert_int_equal(km_dft_count_value(dft, KM_DFT_SYMMETRIES), uses ? 12 : 1);
    results[uses][0] = converge(dft);
    assert_ok(km_dft_get_forces(dft, results[uses] + 1));
    assert_ok(km_dft_get_stress(dft, results[uses] + 7));
    km_dft_destroy(dft);
  }
  for (int i = 0; i < 16; i++) {
    assert_near(results[1][i], results[0][i], 2e-6);
  }
}

static void gamma_is_a_grid_of_one(void **state) {
  (void)state;
  double energies[2];
  for (int is_grid = 0; is_grid < 2; is_grid++) {
    test_system system = hydroxyl();
    system.options.sampling = is_grid ? KM_SAMPLING_GRID : KM_SAMPLING_GAMMA;
    system.options.k_grid[0] = system.options.k_grid[1] = system.options.k_grid[2] = 1;
    km_dft *dft = new_solver(&system);
    energies[is_grid] = converge(dft);
    km_dft_destroy(dft);
  }
  assert_near(energies[1], energies[0], 1e-8);
}

/* The empty spin's density must stay at 0: below that, the gradient correction jumps. */
static void a_fully_polarized_atom_converges(void **state) {
  (void)state;
  test_system system = hydroxyl();
  system.atoms = 1;
  system.files[0] = "H.pz-vbc.UPF";
  system.files[1] = NULL;
  system.options.functional = KM_FUNCTIONAL_PBE;
  system.options.charge = 0;
  system.options.fixes_magnetization = false;
  system.options.starting_moments = (double[]){0.5};
  system.options.occupations = KM_OCCUPATIONS_GAUSSIAN;
  system.options.smearing = 0.005;
  km_dft *dft = new_solver(&system);
  converge(dft);
  assert_in_range(km_dft_statistic_value(dft, KM_DFT_ITERATIONS), 2, 12);
  assert_near(quantity_of(dft, KM_DFT_ABSOLUTE_MOMENT), 1, 1e-9);
  km_dft_destroy(dft);
}

/* pw.x 7.5 gives these total and Ewald energies in 41 iterations. It cuts its Ewald sum short. */
static void a_metal_slab_does_not_slosh(void **state) {
  (void)state;
  test_system system = aluminium();
  memcpy(system.cell, (double[9]){5.4, 0, 0, 0, 5.4, 0, 0, 0, 60}, sizeof system.cell);
  system.options.functional = KM_FUNCTIONAL_LDA;
  system.options.cutoff = 6;
  system.options.occupations = KM_OCCUPATIONS_GAUSSIAN;
  system.options.smearing = 0.05;
  memcpy(system.options.k_grid, (int64_t[3]){2, 2, 1}, sizeof system.options.k_grid);
  system.options.k_shift[0] = system.options.k_shift[1] = 1;
  system.atoms = 10;
  for (int64_t layer = 0; layer < system.atoms; layer++) {
    system.positions[3 * layer] = system.positions[3 * layer + 1] = 0.5 * (double)(layer % 2);
    system.positions[3 * layer + 2] = (double)layer * (0.06 + 0.0004 * (double)layer);
  }
  km_dft *dft = new_solver(&system);
  const double energy = converge(dft);
  assert_near(energy - quantity_of(dft, KM_DFT_EWALD), -40.59315865 - 207.70987343, 1e-7);
  assert_in_range(km_dft_statistic_value(dft, KM_DFT_ITERATIONS), 2, 20);
  km_dft_destroy(dft);
}

static void restarts_where_it_stopped(void **state) {
  (void)state;
  const test_system system = hydroxyl();
  km_dft *first = new_solver(&system);
  const double energy = converge(first);
  for (int with_wavefunctions = 0; with_wavefunctions < 2; with_wavefunctions++) {
    int64_t bytes = 0;
    void *saved = export_state(first, with_wavefunctions, &bytes);
    km_dft *second = new_solver(&system);
    assert_fails(km_dft_import(second, bytes - 8, saved), KM_ERROR_INPUT, "cut off");
    assert_ok(km_dft_import(second, bytes, saved));
    assert_near(converge(second), energy, 1e-9);
    assert_in_range(km_dft_statistic_value(second, KM_DFT_ITERATIONS), 1,
                    with_wavefunctions ? 1 : 3);
    km_dft_destroy(second);
    free(saved);
  }
  km_dft_destroy(first);
}

/* Each byte of the header, and then a sample of the density and the wavefunctions. */
static void a_damaged_state_changes_nothing(void **state) {
  (void)state;
  const test_system system = silicon();
  km_dft *dft = new_solver(&system);
  const double energy = converge(dft);
  int64_t bytes = 0;
  char *saved = export_state(dft, true, &bytes);
  for (int64_t at = 0; at < bytes; at += at < 200 || at > bytes - 300 ? 1 : 251) {
    saved[at] ^= 4;
    assert_fails(km_dft_import(dft, bytes, saved), KM_ERROR_INPUT, "converge the density again");
    saved[at] ^= 4;
    assert_fails(km_dft_import(dft, at, saved), KM_ERROR_INPUT, "converge the density again");
  }
  assert_fails(km_dft_import(dft, bytes, NULL), KM_ERROR_INPUT, "no state");
  assert_near(quantity_of(dft, KM_DFT_ENERGY), energy, 0);
  assert_ok(km_dft_import(dft, bytes, saved));
  km_dft_destroy(dft);
  free(saved);
}

static void bands_follow_from_an_imported_density(void **state) {
  (void)state;
  test_system system = silicon();
  km_dft *dft = new_solver(&system);
  converge(dft);
  double points[6];
  double expected[8];
  int64_t bytes = 0;
  km_dft_get_kpoints(dft, points, NULL, NULL);
  assert_ok(km_dft_get_bands(dft, expected, NULL));
  void *saved = export_state(dft, true, &bytes);
  km_dft_destroy(dft);

  system.options.sampling = KM_SAMPLING_PATH;
  system.options.k_count = 1;
  system.options.k_points = points + 3;
  system.options.bands = 6;
  system.options.density_cutoff = 60;
  dft = new_solver(&system);
  assert_ok(km_dft_import(dft, bytes, saved));
  assert_fails(km_dft_converge(dft, NULL), KM_ERROR_INPUT, "path");
  assert_ok(km_dft_solve_bands(dft, NULL));
  double eigenvalues[6];
  assert_ok(km_dft_get_bands(dft, eigenvalues, NULL));
  for (int band = 0; band < 4; band++) {
    assert_near(eigenvalues[band], expected[4 + band], 2e-5);
  }
  assert_fails(km_dft_get_stress(dft, (double[9]){0}), KM_ERROR_INPUT, "no stress");
  km_dft_destroy(dft);

  system = aluminium();
  dft = new_solver(&system);
  assert_fails(km_dft_import(dft, bytes, saved), KM_ERROR_INPUT, "same system");
  km_dft_destroy(dft);
  free(saved);
}

static double integrate(km_dft *dft, km_dft_field first, km_dft_field second, double volume) {
  int64_t mesh[3];
  km_dft_get_meshes(dft, mesh, NULL);
  const int64_t points = mesh[0] * mesh[1] * mesh[2];
  double *values = malloc(2 * points * sizeof *values);
  assert_ok(km_dft_get_field(dft, first, values));
  assert_ok(km_dft_get_field(dft, second, values + points));
  double sum = 0;
  for (int64_t point = 0; point < points; point++) {
    sum += values[point] * (first == second ? 1 : values[points + point]);
  }
  free(values);
  return sum * volume / (double)points;
}

/* Slater's exchange has an integral of v n that is 4 / 3 of its energy, and correlation is small.
 */
static void fields_have_their_integrals(void **state) {
  (void)state;
  const test_system system = hydroxyl();
  const double volume = 6 * 6.2 * 6.5;
  km_dft *dft = new_solver(&system);
  converge(dft);
  assert_near(integrate(dft, KM_DFT_FIELD_DENSITY, KM_DFT_FIELD_DENSITY, volume), 6, 1e-9);
  assert_near(integrate(dft, KM_DFT_FIELD_MAGNETIZATION, KM_DFT_FIELD_MAGNETIZATION, volume), 2,
              1e-6);
  const double work = integrate(dft, KM_DFT_FIELD_DENSITY, KM_DFT_FIELD_POTENTIAL, volume) -
                      integrate(dft, KM_DFT_FIELD_DENSITY, KM_DFT_FIELD_ELECTROSTATIC, volume);
  assert_near(work / quantity_of(dft, KM_DFT_EXCHANGE_CORRELATION), 4.0 / 3, 0.1);
  km_dft_destroy(dft);
}

static void a_moved_solver_finds_the_same_state(void **state) {
  (void)state;
  const test_system system = silicon();
  km_dft *dft = new_solver(&system);
  const double energy = converge(dft);
  test_system moved = system;
  moved.positions[0] = 0.01;
  assert_fails(km_dft_set_geometry(dft, NULL, moved.positions), KM_ERROR_INPUT, "symmetries");
  assert_near(quantity_of(dft, KM_DFT_ENERGY), energy, 0);
  for (int i = 0; i < 9; i++) {
    moved.cell[i] *= 0.9;
  }
  assert_ok(km_dft_set_geometry(dft, moved.cell, NULL));
  assert_fails(km_dft_get_forces(dft, (double[6]){0}), KM_ERROR_INPUT, "no forces");
  assert_true(converge(dft) > energy + 0.05);
  for (int i = 0; i < 9; i++) {
    moved.cell[i] *= 0.7;
  }
  assert_fails(km_dft_set_geometry(dft, moved.cell, NULL), KM_ERROR_INPUT, "shrunk");
  assert_ok(km_dft_set_geometry(dft, system.cell, NULL));
  assert_near(converge(dft), energy, 1e-9);
  km_dft_destroy(dft);
}

static km_status stop_at_two(void *user, const km_dft_iteration *iteration) {
  *(km_dft_iteration *)user = *iteration;
  return iteration->number == 2 ? KM_CANCELLED : KM_OK;
}

static void goes_on_after_a_stop(void **state) {
  (void)state;
  const test_system system = silicon();
  km_dft *dft = new_solver(&system);
  km_dft_iteration last = {0};
  km_converge_options options;
  km_converge_options_init(&options);
  options.on_iteration = stop_at_two;
  options.user = &last;
  assert_int_equal(km_dft_converge(dft, &options), KM_CANCELLED);
  options.max_iterations = 1;
  options.threshold = 1e-12;
  assert_fails(km_dft_converge(dft, &options), KM_ERROR_CONVERGENCE, "after 1 iterations");
  assert_near(quantity_of(dft, KM_DFT_ENERGY), last.energy, 0);
  assert_near(converge(dft), last.energy, 2 * last.accuracy);
  km_dft_destroy(dft);
}

static bool allow_some(void *user, const char *task, int64_t done, int64_t total) {
  (void)task;
  (void)done;
  (void)total;
  return --*(int *)user != 0;
}

/* One k-point has new bands and the other has not, in the first iteration and in the second. */
static void goes_on_after_a_stop_among_the_kpoints(void **state) {
  (void)state;
  const test_system system = silicon();
  int reports = 0;
  km_context_options options;
  km_context_options_init(&options);
  options.device = KM_DEVICE_CPU;
  options.threads = 1;
  options.progress = allow_some;
  options.progress_user = &reports;
  km_context *context = NULL;
  assert_ok(km_context_create(&options, &context));
  for (int stop = 2; stop <= 7; stop++) {
    km_dft *dft = NULL;
    assert_ok(try_solver(context, &system, &dft));
    reports = stop;
    assert_int_equal(km_dft_converge(dft, NULL), KM_CANCELLED);
    int64_t bytes = 0;
    void *saved = export_state(dft, true, &bytes);
    assert_ok(km_dft_import(dft, bytes, saved));
    assert_near(converge(dft), -15.79660300, 2e-7); /* pw.x 7.5 */
    km_dft_destroy(dft);
    free(saved);
  }
  km_context_destroy(context);
}

#define REFUSES(change, words)                                                                     \
  do {                                                                                             \
    test_system system = silicon();                                                                \
    km_dft *dft = NULL;                                                                            \
    change;                                                                                        \
    assert_fails(try_solver(test_context, &system, &dft), KM_ERROR_INPUT, words);                  \
    assert_null(dft);                                                                              \
  } while (0)

static void refuses_bad_problems(void **state) {
  (void)state;
  REFUSES(system.atoms = 0, "no atoms");
  REFUSES(system.cell[1] = NAN, "volume");
  REFUSES(system.positions[4] = INFINITY, "atom 2");
  REFUSES(system.options.cutoff = 0, "cutoff");
  REFUSES(system.options.cutoff = 1e9, "at most 100000");
  REFUSES((system.options.cutoff = 20000, system.cell[0] = 40), "the limit is 1000000000");
  REFUSES(system.cell[0] = 5000, "at most 4000");
  REFUSES(system.options.bands = KM_MAX_BANDS + 1, "1 to 15000 bands");
  REFUSES(system.options.k_grid[0] = KM_MAX_KPOINTS, "at most 16000000");
  REFUSES(system.options.mesh[0] = system.options.mesh[1] = system.options.mesh[2] = 4096,
          "at most 1000000000");
  REFUSES(system.options.cutoff = 0.1, "plane waves for 4 bands");
  REFUSES(system.options.density_cutoff = 5, "more than the wavefunctions");
  REFUSES(system.options.charge = 8, "leaves 0 electrons");
  REFUSES(system.options.spins = 3, "spins");
  REFUSES(system.options.fixes_magnetization = true, "without spin");
  REFUSES(system.options.k_grid[1] = 0, "axis 2");
  REFUSES(system.options.sampling = KM_SAMPLING_LIST, "empty");
}

/* These would take some petabytes. */
static void refuses_what_cannot_fit_before_planning_it(void **state) {
  (void)state;
  test_system system = silicon();
  km_dft *dft = NULL;
  system.options.cutoff = 2000;
  system.options.bands = KM_MAX_BANDS;
  system.options.k_grid[0] = system.options.k_grid[1] = system.options.k_grid[2] = 100;
  assert_fails(try_solver(test_context, &system, &dft), KM_ERROR_MEMORY, "needs over");
}

TEST_MAIN(cmocka_unit_test(symmetry_changes_nothing), cmocka_unit_test(gamma_is_a_grid_of_one),
          cmocka_unit_test(a_fully_polarized_atom_converges),
          cmocka_unit_test(a_metal_slab_does_not_slosh),
          cmocka_unit_test(restarts_where_it_stopped),
          cmocka_unit_test(a_damaged_state_changes_nothing),
          cmocka_unit_test(bands_follow_from_an_imported_density),
          cmocka_unit_test(fields_have_their_integrals),
          cmocka_unit_test(a_moved_solver_finds_the_same_state),
          cmocka_unit_test(goes_on_after_a_stop),
          cmocka_unit_test(goes_on_after_a_stop_among_the_kpoints),
          cmocka_unit_test(refuses_bad_problems),
          cmocka_unit_test(refuses_what_cannot_fit_before_planning_it))
