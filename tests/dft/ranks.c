/* Under mpirun, the ranks together give what each gives alone. */
#include <stdlib.h>

#include "dft/systems.h"

enum {
  RESULTS = 1 + 6 + 9
};

static void solve(km_dft *dft, double results[RESULTS]) {
  results[0] = converge(dft);
  assert_ok(km_dft_get_forces(dft, results + 1));
  assert_ok(km_dft_get_stress(dft, results + 7));
}

static void compare(km_context *shared, const test_system *system) {
  double alone[RESULTS] = {0};
  double together[RESULTS] = {0};
  km_dft *own = new_solver(system);
  km_dft *joint = NULL;
  assert_ok(try_solver(shared, system, &joint));
  solve(own, alone);
  solve(joint, together);
  for (int i = 0; i < RESULTS; i++) {
    assert_near(together[i], alone[i], i == 0 ? 1e-9 : 2e-6);
  }
  const int64_t bytes = km_dft_state_bytes(joint, true);
  void *state = malloc(bytes);
  assert_ok(km_dft_export(joint, true, state));
  assert_ok(km_dft_import(own, bytes, state));
  assert_near(converge(own), alone[0], 1e-9);
  assert_int_equal(km_dft_statistic_value(own, KM_DFT_ITERATIONS), 1);
  free(state);
  km_dft_destroy(joint);
  km_dft_destroy(own);
}

/* At Gamma the second rank has no k-point. */
static void share_the_kpoints(void **state) {
  (void)state;
  km_context_options options;
  km_context_options_init(&options);
  options.device = km_context_device(test_context);
  options.use_mpi = true;
  km_context *shared = NULL;
  assert_ok(km_context_create(&options, &shared));
  const char *expected = getenv("EXPECTED_RANKS");
  assert_int_equal(km_context_rank_count(shared),
                   expected == NULL ? 1 : strtol(expected, NULL, 10));
  const test_system systems[] = {boron_nitride(), iron(), hydroxyl()};
  for (int i = 0; i < 3; i++) {
    compare(shared, &systems[i]);
  }
  km_context_destroy(shared);
}

TEST_MAIN(cmocka_unit_test(share_the_kpoints))
