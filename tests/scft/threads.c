/* A solve on the CPU gives the same bits on any number of threads. */
#include <stdlib.h>
#include <string.h>

#include "fixture.h"

static km_context *open_context(int threads) {
  km_context_options options;
  km_context_options_init(&options);
  options.device = KM_DEVICE_CPU;
  options.threads = threads;
  km_context *context = NULL;
  assert_ok(km_context_create(&options, &context));
  return context;
}

typedef struct outcome {
  double *c;
  int64_t length;
  double stress[KM_MAX_CELL_PARAMETERS];
} outcome;

static outcome solve_on(problem given, int threads) {
  given.context = open_context(threads);
  solver made = open_solver(&given);
  set_random_w(&made, 1, 11);
  outcome own = {new_reals(made.length), made.length, {0}};
  memcpy(own.c, density(&made), (size_t)made.length * sizeof(double));
  assert_ok(km_scft_get_stress(made.scft, own.stress));
  close_solver(&made);
  km_context_destroy(given.context);
  return own;
}

/* Three threads cannot be split evenly, and sixteen make teams of several. */
static void check_threads(problem given) {
  const outcome alone = solve_on(given, 1);
  for (int threads = 3; threads <= 16; threads += 13) {
    const outcome shared = solve_on(given, threads);
    assert_memory_equal(shared.c, alone.c, (size_t)alone.length * sizeof(double));
    assert_memory_equal(shared.stress, alone.stress, sizeof alone.stress);
    free(shared.c);
  }
  free(alone.c);
}

static const struct {
  const char *group;
  km_mesh mesh;
  km_cell cell;
} spaces[] = {
    {"I_a_-3_d", {3, {56, 56, 56}}, {KM_LATTICE_CUBIC, {12}}},
    {"P_42%m_n_m", {3, {38, 38, 22}}, {KM_LATTICE_TETRAGONAL, {9, 5}}},
    {"P_63%m_m_c", {3, {36, 36, 30}}, {KM_LATTICE_HEXAGONAL, {8, 7}}},
    {"P_-1", {3, {18, 20, 15}}, {KM_LATTICE_ORTHORHOMBIC, {4, 5, 4}}},
    {"p_6", {2, {126, 126}}, {KM_LATTICE_HEXAGONAL_2D, {30}}},
    {NULL, {3, {20, 16, 28}}, {KM_LATTICE_ORTHORHOMBIC, {5, 4, 6}}},
    {NULL, {2, {84, 100}}, {KM_LATTICE_RECTANGULAR, {20, 24}}},
};

static void check_spaces(km_chain_model model, km_precision precision, double tolerance) {
  for (int i = 0; i < COUNT(spaces); i++) {
    problem given = i % 2 == 1 || model == KM_CHAIN_BEAD
                        ? blend(model, spaces[i].mesh, spaces[i].cell)
                        : diblock(0.3, 20, spaces[i].mesh, spaces[i].cell);
    given.group = spaces[i].group;
    given.options.ds = 0.1;
    given.options.precision = precision;
    given.options.contour_tolerance = tolerance;
    check_threads(given);
  }
}

static void series_do_not_depend_on_the_threads(void **state) {
  (void)state;
  check_spaces(KM_CHAIN_THREAD, KM_DOUBLE, 1e-4);
}

static void steps_do_not_depend_on_the_threads(void **state) {
  (void)state;
  check_spaces(KM_CHAIN_THREAD, KM_DOUBLE, 0);
  check_spaces(KM_CHAIN_BEAD, KM_SINGLE, 0);
}

static void large_transforms_do_not_depend_on_the_threads(void **state) {
  (void)state;
  const km_mesh meshes[] = {{3, {24, 30, 25}}, {3, {32, 32, 32}}, {2, {180, 94}}};
  for (int i = 0; i < COUNT(meshes); i++) {
    const km_cell cell = {i < 2 ? KM_LATTICE_CUBIC : KM_LATTICE_SQUARE, {10}};
    problem given = diblock(0.3, 20, meshes[i], cell);
    given.options.ds = 0.5;
    given.options.diffusion = KM_DIFFUSION_FFT;
    check_threads(given);
  }
}

TEST_MAIN(cmocka_unit_test(series_do_not_depend_on_the_threads),
          cmocka_unit_test(steps_do_not_depend_on_the_threads),
          cmocka_unit_test(large_transforms_do_not_depend_on_the_threads))
