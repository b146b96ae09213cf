/* The public block propagator against plain loops. */
#include <math.h>

#include "plain.h"

enum {
  MAX_SLICES = 7,
  MAX_VALUES = MAX_SLICES * PLAIN_POINTS
};

/* Random inputs, and what the plain loops make of them. */
typedef struct sample {
  int64_t points, steps;
  double w[PLAIN_POINTS], forward[MAX_VALUES], backward[MAX_VALUES], density[PLAIN_POINTS];
  double stress[KM_MAX_CELL_PARAMETERS];
} sample;

static const double factor = 0.7;
static sample expected;

static void work_out(km_mesh mesh, km_cell cell, double length, double kuhn, int64_t steps) {
  static uint64_t seed = 1;
  const plain_block block = {plain_space_of(&mesh, &cell), length, kuhn, steps};
  expected = (sample){.points = block.space->points, .steps = steps};
  for (int i = 0; i < expected.points; i++) {
    expected.w[i] = 10 * test_random(&seed);
    expected.forward[i] = 1 + test_random(&seed);
    expected.backward[i] = expected.forward[i] + test_random(&seed) / 2;
  }
  plain_solve(&block, expected.w, expected.forward);
  plain_solve(&block, expected.w, expected.backward);
  plain_density(&block, expected.forward, expected.backward, factor, expected.density);
  plain_add_stress(&block, expected.forward, expected.backward, factor, 1, expected.stress);
}

/* A buffer of `slices` slices, the first of which holds `values`. */
static km_buffer *upload(km_precision precision, const double *values, int64_t slices) {
  float singles[PLAIN_POINTS];
  for (int i = 0; i < expected.points; i++) {
    singles[i] = (float)values[i];
  }
  const int64_t bytes = expected.points * (precision == KM_SINGLE ? 4 : 8);
  km_buffer *buffer = NULL;
  assert_ok(km_buffer_create(test_context, slices * bytes, &buffer));
  assert_ok(km_buffer_write(buffer, 0, bytes, precision == KM_SINGLE ? (void *)singles : values));
  return buffer;
}

static void check_buffer(km_precision precision, const km_buffer *buffer, const double *values) {
  static float singles[MAX_VALUES];
  static double got[MAX_VALUES];
  const bool is_single = precision == KM_SINGLE;
  const int64_t count = km_buffer_bytes(buffer) / (is_single ? 4 : 8);
  assert_ok(km_buffer_read(buffer, 0, km_buffer_bytes(buffer), is_single ? (void *)singles : got));
  for (int64_t i = 0; is_single && i < count; i++) {
    got[i] = singles[i];
  }
  assert_all_near(got, values, count, is_single ? 1e-5 : 1e-13);
}

static void set_field(km_propagator *propagator, km_precision precision) {
  km_buffer *w = upload(precision, expected.w, 1);
  assert_ok(km_propagator_set_field(propagator, w));
  km_buffer_destroy(w);
}

static void check_results(km_propagator *propagator, km_precision precision) {
  assert_int_equal(km_propagator_steps(propagator), expected.steps);
  km_buffer *head = upload(precision, expected.forward, 1);
  km_buffer *slice = upload(precision, expected.w, 1);
  km_buffer *forward = upload(precision, expected.w, expected.steps + 1);
  km_buffer *backward = upload(precision, expected.backward, expected.steps + 1);
  assert_ok(km_propagator_step(propagator, head, slice));
  check_buffer(precision, slice, expected.forward + expected.points);
  assert_ok(km_propagator_step(propagator, slice, slice));
  check_buffer(precision, slice, expected.forward + 2 * expected.points);

  assert_ok(km_propagator_solve(propagator, head, forward));
  assert_ok(km_propagator_solve(propagator, backward, backward));
  assert_ok(km_propagator_density(propagator, forward, backward, factor, slice));
  check_buffer(precision, forward, expected.forward);
  check_buffer(precision, backward, expected.backward);
  check_buffer(precision, slice, expected.density);

  double stress[KM_MAX_CELL_PARAMETERS] = {0};
  assert_ok(km_propagator_stress(propagator, forward, backward, factor, stress));
  if (precision == KM_DOUBLE) {
    assert_all_near(stress, expected.stress, COUNT(stress), 1e-11);
  }
  /* Rounding errors scale with the slices, however small the stress that they give. */
  for (int p = 0; p < COUNT(stress); p++) {
    assert_near(stress[p], expected.stress[p], 1e-6);
  }
  km_buffer_destroy(head);
  km_buffer_destroy(slice);
  km_buffer_destroy(forward);
  km_buffer_destroy(backward);
}

static km_propagator *make(km_mesh mesh, km_cell cell, km_precision precision, int diffusion) {
  km_propagator_options options;
  km_propagator_options_init(&options);
  options.length = 0.021;
  options.kuhn = 1.3;
  options.precision = precision;
  options.diffusion = (km_diffusion)diffusion;
  km_propagator *propagator = NULL;
  assert_ok(km_propagator_create(test_context, &mesh, &cell, &options, &propagator));
  return propagator;
}

static void check_every_method(km_mesh mesh, km_lattice lattice) {
  work_out(mesh, general_cell(lattice), 0.021, 1.3, 2);
  for (int diffusion = KM_DIFFUSION_AUTO; diffusion <= KM_DIFFUSION_PLANES; diffusion++) {
    for (km_precision precision = KM_DOUBLE; precision <= KM_SINGLE; precision++) {
      km_propagator *propagator = make(mesh, general_cell(lattice), precision, diffusion);
      set_field(propagator, precision);
      check_results(propagator, precision);
      km_propagator_destroy(propagator);
    }
  }
}

static void every_lattice_matches_plain_loops(void **state) {
  (void)state;
  for (km_lattice lattice = 0; (int)lattice < KM_LATTICE_COUNT; lattice++) {
    check_every_method((km_mesh){km_lattice_dimension(lattice), {6, 5, 4}}, lattice);
  }
}

static void awkward_sizes_match_plain_loops(void **state) {
  (void)state;
  const km_mesh meshes[] = {{1, {1}},        {1, {2}},        {1, {3}},       {1, {17}},
                            {1, {64}},       {1, {37}},       {2, {1, 1}},    {2, {1, 7}},
                            {2, {9, 1}},     {2, {2, 2}},     {2, {17, 33}},  {2, {67, 2}},
                            {3, {1, 1, 1}},  {3, {2, 2, 2}},  {3, {1, 5, 1}}, {3, {3, 1, 19}},
                            {3, {17, 2, 3}}, {3, {7, 11, 5}}, {3, {2, 33, 2}}};
  const km_lattice lattices[3][3] = {
      {KM_LATTICE_LAMELLAR},
      {KM_LATTICE_RECTANGULAR, KM_LATTICE_OBLIQUE},
      {KM_LATTICE_ORTHORHOMBIC, KM_LATTICE_MONOCLINIC, KM_LATTICE_TRICLINIC}};
  for (int i = 0; i < COUNT(meshes); i++) {
    for (int l = 0; l < meshes[i].dimension; l++) {
      check_every_method(meshes[i], lattices[meshes[i].dimension - 1][l]);
    }
  }
}

static void a_live_plan_follows_each_change(void **state) {
  (void)state;
  const km_mesh mesh = {3, {5, 3, 6}};
  const km_cell cell = general_cell(KM_LATTICE_MONOCLINIC);
  const km_cell sheared = {KM_LATTICE_MONOCLINIC, {2.2, 1.4, 1.9, 1.05}}; /* with other images */
  const struct {
    km_cell cell;
    double length, kuhn;
    int64_t steps;
  } changes[] = {{cell, 0.021, 1.3, 2},    {cell, 0.021, 0.8, 2},    {sheared, 0.021, 0.8, 2},
                 {sheared, 0.062, 0.8, 6}, {sheared, 0.055, 0.8, 6}, {sheared, 0.001, 0.8, 2}};
  for (int diffusion = KM_DIFFUSION_FFT; diffusion <= KM_DIFFUSION_PLANES; diffusion++) {
    km_propagator *propagator = make(mesh, cell, KM_DOUBLE, diffusion);
    for (int i = 0; i < COUNT(changes); i++) {
      work_out(mesh, changes[i].cell, changes[i].length, changes[i].kuhn, changes[i].steps);
      set_field(propagator, KM_DOUBLE);
      km_buffer *slice = upload(KM_DOUBLE, expected.forward, 1);
      assert_ok(km_propagator_step(propagator, slice, slice)); /* This fills the cached tables. */
      km_buffer_destroy(slice);
      assert_ok(i == 1   ? km_propagator_set_kuhn(propagator, changes[i].kuhn)
                : i == 2 ? km_propagator_set_cell(propagator, &sheared)
                         : km_propagator_set_length(propagator, changes[i].length));
      check_results(propagator, KM_DOUBLE);
    }
    km_propagator_destroy(propagator);
  }
}

static void with_no_field_a_wave_decays_exactly(void **state) {
  (void)state;
  const km_mesh mesh = {1, {600}};
  const km_cell cell = {KM_LATTICE_LAMELLAR, {30}};
  km_propagator *propagator = NULL;
  assert_ok(km_propagator_create(test_context, &mesh, &cell, NULL, &propagator));
  assert_int_equal(km_propagator_steps(propagator), 100);
  expected.points = 600;
  for (int i = 0; i < 600; i++) {
    expected.forward[i] = sin(2 * M_PI * (7 * i % 600) / 600);
    expected.density[i] = expected.forward[i] * exp(-pow(2 * M_PI * 7 / 30, 2) / 6);
  }
  km_buffer *slice = upload(KM_DOUBLE, expected.forward, 1);
  for (int step = 0; step < 100; step++) {
    assert_ok(km_propagator_step(propagator, slice, slice));
  }
  check_buffer(KM_DOUBLE, slice, expected.density);
  km_buffer_destroy(slice);
  km_propagator_destroy(propagator);
}

static void bad_plans_are_refused(void **state) {
  (void)state;
  const km_cell cell = general_cell(KM_LATTICE_LAMELLAR);
  const size_t size = sizeof(km_propagator_options);
  const struct {
    km_mesh mesh;
    km_propagator_options options;
    const char *words;
  } cases[] = {{{1, {8}}, {size, 0, 1, 0.01, KM_DOUBLE, 0}, "length"},
               {{1, {8}}, {size, 1, -1, 0.01, KM_DOUBLE, 0}, "segment length"},
               {{1, {8}}, {size, 1, 1, NAN, KM_DOUBLE, 0}, "ds"},
               {{1, {8}}, {size, 1, 1, 1e-300, KM_DOUBLE, 0}, "larger ds"},
               {{1, {8}}, {size, 1, 1, 0.01, 2, 0}, "precision"},
               {{1, {8}}, {size, 1, 1, 0.01, KM_DOUBLE, 4}, "diffusion"},
               {{1, {0}}, {size, 1, 1, 0.01, KM_DOUBLE, 0}, "mesh"},
               {{2, {8, 8}}, {size, 1, 1, 0.01, KM_DOUBLE, 0}, "mesh"}};
  km_propagator *propagator = NULL;
  for (int i = 0; i < COUNT(cases); i++) {
    assert_fails(
        km_propagator_create(test_context, &cases[i].mesh, &cell, &cases[i].options, &propagator),
        KM_ERROR_INPUT, cases[i].words);
    assert_null(propagator);
  }
  const km_propagator_options lines = {size, 1, 1, 0.01, KM_DOUBLE, KM_DIFFUSION_LINES};
  assert_fails(
      km_propagator_create(test_context, &(km_mesh){1, {5000}}, &cell, &lines, &propagator),
      KM_ERROR_UNSUPPORTED, "KM_DIFFUSION_AUTO");
  km_propagator_destroy(NULL);
}

static void a_refused_call_changes_nothing(void **state) {
  (void)state;
  const km_mesh mesh = {1, {8}};
  const km_cell cell = general_cell(KM_LATTICE_LAMELLAR);
  work_out(mesh, cell, 0.021, 1.3, 2);
  km_propagator *plan = make(mesh, cell, KM_DOUBLE, KM_DIFFUSION_AUTO);
  set_field(plan, KM_DOUBLE);
  km_buffer *half = upload(KM_SINGLE, expected.w, 1);
  km_buffer *one = upload(KM_DOUBLE, expected.w, 1);
  km_buffer *all = upload(KM_DOUBLE, expected.w, 3);
  km_buffer *second = NULL;
  assert_ok(km_buffer_wrap(test_context, (double *)km_buffer_data(all) + 8, 64, &second));
  double stress = 0;
  assert_fails(km_propagator_set_length(plan, INFINITY), KM_ERROR_INPUT, "length");
  assert_fails(km_propagator_set_length(plan, 1e9), KM_ERROR_INPUT, "larger ds");
  assert_fails(km_propagator_set_kuhn(plan, 0), KM_ERROR_INPUT, "segment length");
  assert_fails(km_propagator_set_cell(plan, &(km_cell){KM_LATTICE_SQUARE, {2}}), KM_ERROR_INPUT,
               "lamellar");
  assert_fails(km_propagator_set_cell(plan, &(km_cell){KM_LATTICE_LAMELLAR, {-2}}), KM_ERROR_INPUT,
               "-2");
  assert_fails(km_propagator_set_field(plan, half), KM_ERROR_INPUT, "w holds");
  assert_fails(km_propagator_step(plan, half, one), KM_ERROR_INPUT, "slice holds");
  assert_fails(km_propagator_step(plan, one, half), KM_ERROR_INPUT, "next holds");
  assert_fails(km_propagator_solve(plan, one, one), KM_ERROR_INPUT, "slices holds");
  assert_fails(km_propagator_solve(plan, second, all), KM_ERROR_INPUT, "overlaps");
  assert_fails(km_propagator_density(plan, all, one, 1, one), KM_ERROR_INPUT, "backward holds");
  assert_fails(km_propagator_density(plan, all, all, 1, second), KM_ERROR_INPUT, "overlaps");
  assert_fails(km_propagator_stress(plan, one, all, 1, &stress), KM_ERROR_INPUT, "forward holds");
  check_results(plan, KM_DOUBLE);
  km_buffer_destroy(second);
  km_buffer_destroy(half);
  km_buffer_destroy(one);
  km_buffer_destroy(all);
  km_propagator_destroy(plan);
}

/* Gives the last slice of a short block whose w and head are both `values`. The caller frees it. */
static double *solve_tail(km_mesh mesh, km_diffusion diffusion, const km_buffer *values) {
  const km_cell cell = {KM_LATTICE_ORTHORHOMBIC, {20, 11, 23}};
  const int64_t bytes = km_buffer_bytes(values);
  km_propagator *plan = make(mesh, cell, KM_DOUBLE, diffusion);
  const int64_t steps = km_propagator_steps(plan);
  km_buffer *slices = NULL;
  double *tail = test_malloc((size_t)bytes);
  assert_ok(km_buffer_create(test_context, (steps + 1) * bytes, &slices));
  assert_ok(km_propagator_set_field(plan, values));
  assert_ok(km_propagator_solve(plan, values, slices));
  assert_ok(km_buffer_read(slices, steps * bytes, bytes, tail));
  km_buffer_destroy(slices);
  km_propagator_destroy(plan);
  return tail;
}

/* On a GPU, the second mesh has many panels for each thread block, and the planes of the third do
 * not fit in shared memory. */
static void large_meshes_match_the_fft(void **state) {
  (void)state;
  const km_mesh meshes[] = {{3, {28, 20, 36}}, {3, {150, 70, 100}}, {3, {62, 60, 500}}};
  const int count = km_context_device(test_context) == KM_DEVICE_CPU ? 1 : COUNT(meshes);
  uint64_t seed = 2;
  for (int m = 0; m < count; m++) {
    const int64_t points = mesh_points(&meshes[m]);
    double *random = test_malloc((size_t)points * sizeof *random);
    for (int64_t i = 0; i < points; i++) {
      random[i] = 5 + 5 * test_random(&seed);
    }
    km_buffer *values = test_buffer(random, points * (int64_t)sizeof *random);
    double *plain = solve_tail(meshes[m], KM_DIFFUSION_FFT, values);
    double *fast = solve_tail(meshes[m], KM_DIFFUSION_LINES, values);
    assert_all_near(fast, plain, points, 1e-13);
    km_buffer_destroy(values);
    test_free(random);
    test_free(plain);
    test_free(fast);
  }
}

TEST_MAIN(cmocka_unit_test(every_lattice_matches_plain_loops),
          cmocka_unit_test(awkward_sizes_match_plain_loops),
          cmocka_unit_test(large_meshes_match_the_fft),
          cmocka_unit_test(a_live_plan_follows_each_change),
          cmocka_unit_test(with_no_field_a_wave_decays_exactly),
          cmocka_unit_test(bad_plans_are_refused), cmocka_unit_test(a_refused_call_changes_nothing))
