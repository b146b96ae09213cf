#include <math.h>
#include <string.h>

#include "plain_augmentation.h"

static void check_bare_sum(int64_t pairs, int64_t waves, int64_t q_leading, int64_t d_leading) {
  operand q = operand_create(waves == 0 ? 0 : (2 * waves - 1) * q_leading + pairs);
  operand d = operand_create(waves == 0 ? 0 : (2 * waves - 1) * d_leading + pairs);
  operand weights = operand_create(pairs);
  operand density = operand_create(2 * waves);
  assert_ok(km_augmentation_sum(test_context, pairs, waves, q.buffer, q_leading, d.buffer,
                                d_leading, weights.buffer, density.buffer));
  for (int64_t g = 0; g < waves; g++) {
    exact sum = operand_get(&density, g);
    for (int64_t p = 0; p < pairs; p++) {
      const exact charge = q.host[p + 2 * g * q_leading] + I * q.host[p + (2 * g + 1) * q_leading];
      const exact matrix = d.host[p + 2 * g * d_leading] + I * d.host[p + (2 * g + 1) * d_leading];
      sum += weights.host[p] * charge * matrix;
    }
    operand_set(&density, g, sum);
  }
  assert_operand(&density, 2e-16 * (double)(pairs + 4));
  operand_destroy(&q);
  operand_destroy(&d);
  operand_destroy(&weights);
  operand_destroy(&density);
}

static void bare_sum_follows_the_plain_loop(void **state) {
  (void)state;
  const int64_t pairs[] = {0, 1, 3, 10, 23, 36, 91, 171, 351};
  const int64_t waves[] = {0, 1, 37, 521};
  for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
    for (size_t j = 0; j < sizeof waves / sizeof *waves; j++) {
      check_bare_sum(pairs[i], waves[j], pairs[i], pairs[i]);
      check_bare_sum(pairs[i], waves[j], pairs[i] + 5, pairs[i] + 2);
    }
  }
}

/* A crystal with random inputs, and random starting values in its outputs. */
typedef struct problem {
  crystal made;
  operand n, potential, density, d;
} problem;

static void problem_create(problem *job) {
  const crystal *made = &job->made;
  crystal_create(&job->made);
  job->n = operand_create(made->components * made->atoms * made->pairs);
  job->d = operand_create(job->n.count);
  job->potential = operand_create(2 * made->waves * made->components);
  job->density = operand_create(job->potential.count);
}

static void problem_destroy(problem *job) {
  operand_destroy(&job->n);
  operand_destroy(&job->d);
  operand_destroy(&job->potential);
  operand_destroy(&job->density);
  crystal_destroy(&job->made);
}

static int wave_weight(const crystal *made, int64_t wave) {
  const int32_t *miller = made->miller + 3 * wave;
  return made->half_sphere && (miller[0] != 0 || miller[1] != 0 || miller[2] != 0) ? 2 : 1;
}

/* Adds a wave's density to the host's copy, and its part of the D matrices to `d`. */
static void add_plain_wave(const problem *job, int64_t wave, const exact *charges, long double *d) {
  const crystal *made = &job->made;
  for (int64_t component = 0; component < made->components; component++) {
    const int64_t index = component * made->waves + wave;
    const exact v =
        plain_volume(made) * wave_weight(made, wave) * operand_get(&job->potential, index);
    exact density = operand_get(&job->density, index);
    for (int64_t atom = 0; atom < made->atoms; atom++) {
      const exact phase = plain_phase(made, wave, atom);
      const exact shifted = v * phase;
      const int64_t first = (component * made->atoms + atom) * made->pairs;
      exact sum = 0;
      for (int64_t p = 0; p < made->pairs; p++) {
        sum += made->weights[p] * job->n.host[first + p] * charges[p];
        d[first + p] += creall(charges[p]) * creall(shifted) + cimagl(charges[p]) * cimagl(shifted);
      }
      density += sum * conjl(phase);
    }
    operand_set(&job->density, index, density);
  }
}

static void check_against_plain_loops(problem *job) {
  const crystal *made = &job->made;
  const int64_t leading = made->pairs + 3;
  operand q = operand_create(2 * made->waves * leading);
  assert_ok(km_augmentation_tabulate(made->plan, 0, made->waves, q.buffer, leading));
  assert_ok(km_augmentation_add_density(made->plan, job->n.buffer, job->density.buffer));
  assert_ok(km_augmentation_add_d_matrices(made->plan, job->potential.buffer, job->d.buffer));
  long double *d = test_calloc((size_t)job->d.count + 1, sizeof *d);
  for (int64_t wave = 0; wave < made->waves; wave++) {
    exact charges[MAX_PAIRS];
    plain_charges(made, wave, charges);
    add_plain_wave(job, wave, charges, d);
    for (int64_t p = 0; p < made->pairs; p++) {
      q.host[p + 2 * wave * leading] = (double)creall(charges[p]);
      q.host[p + (2 * wave + 1) * leading] = (double)cimagl(charges[p]);
    }
  }
  for (int64_t i = 0; i < job->d.count; i++) {
    job->d.host[i] += (double)d[i];
  }
  test_free(d);
  /* A phase of up to 15 turns is rounded to about 1e-14, and the sums are of random terms. */
  const double size = 1 / (double)plain_volume(made);
  assert_operand(&q, 5e-14 * size);
  assert_operand(&job->density, 5e-16 + 1e-13 * size * sqrt((double)(made->atoms * made->pairs)));
  assert_operand(&job->d, 1e-13 * sqrt((double)made->waves));
  operand_destroy(&q);
}

/* Between them: every size of tile and group, several batches, and shells out of order. */
static const crystal crystals[] = {
    {.shells = "s", .atoms = 1, .waves = 1, .components = 1},
    {.shells = "sp", .atoms = 0, .waves = 5, .components = 2},
    {.shells = "sp", .atoms = 3, .waves = 0, .components = 1},
    {.shells = "sspp", .atoms = 17, .waves = 2311, .components = 1, .half_sphere = true},
    {.shells = "pdd", .atoms = 37, .waves = 97, .components = 2},
    {.shells = "ssppdd", .atoms = 67, .waves = 131, .components = 2, .half_sphere = true},
    {.shells = "dpsdps", .atoms = 64, .waves = 64, .components = 1},
    {.shells = "f", .atoms = 131, .waves = 33, .components = 1},
    {.shells = "ssppddff", .atoms = 5, .waves = 67, .components = 4}};

static void for_each_crystal(void (*check)(problem *job)) {
  for (size_t i = 0; i < sizeof crystals / sizeof *crystals; i++) {
    problem job = {.made = crystals[i]};
    problem_create(&job);
    check(&job);
    problem_destroy(&job);
  }
}

static void operator_follows_the_plain_loops(void **state) {
  (void)state;
  for_each_crystal(check_against_plain_loops);
}

static void long_sums_follow_the_plain_loops(void **state) {
  (void)state;
  problem job = {.made = {.shells = "sp", .atoms = 2, .waves = 20011, .components = 1}};
  problem_create(&job);
  check_against_plain_loops(&job);
  problem_destroy(&job);
}

static void clear(const operand *array) {
  memset(array->host, 0, (size_t)array->count * sizeof(double));
  operand_upload(array);
}

/* E = sum w n D */
static double energy(const problem *job) {
  clear(&job->d);
  assert_ok(km_augmentation_add_d_matrices(job->made.plan, job->potential.buffer, job->d.buffer));
  operand_download(&job->d);
  long double sum = 0;
  for (int64_t i = 0; i < job->d.count; i++) {
    sum += job->made.weights[i % job->made.pairs] * job->n.host[i] * job->d.host[i];
  }
  return (double)sum;
}

/* The size of a sum of as many random terms as the energy has. */
static double energy_scale(const problem *job) {
  return sqrt((double)(job->n.count * job->made.waves));
}

static void check_adjoint(problem *job) {
  const crystal *made = &job->made;
  clear(&job->density);
  assert_ok(km_augmentation_add_density(made->plan, job->n.buffer, job->density.buffer));
  operand_download(&job->density);
  long double sum = 0;
  for (int64_t i = 0; i < made->components * made->waves; i++) {
    sum += wave_weight(made, i % made->waves) *
           creall(conjl(operand_get(&job->density, i)) * operand_get(&job->potential, i));
  }
  assert_near(energy(job), (double)(plain_volume(made) * sum), 1e-14 * energy_scale(job));
}

static void d_matrices_are_the_adjoint_of_the_density(void **state) {
  (void)state;
  for_each_crystal(check_adjoint);
}

static void check_overlaps(problem *job) {
  const crystal *made = &job->made;
  if (made->waves == 0) {
    return;
  }
  operand q = operand_create(2 * made->pairs);
  assert_ok(km_augmentation_tabulate(made->plan, 0, 1, q.buffer, made->pairs));
  const double volume = (double)plain_volume(made);
  for (int64_t p = 0; p < made->pairs; p++) {
    q.host[p] = km_species_overlaps(made->species)[p] / volume;
    q.host[made->pairs + p] = 0;
  }
  assert_operand(&q, 4e-15 / volume);
  operand_destroy(&q);
}

static void charges_at_the_origin_are_the_overlaps(void **state) {
  (void)state;
  for_each_crystal(check_overlaps);
}

/* An atom moves along each lattice vector, so -dE/dx is its force times that vector. */
static void check_forces(problem *job) {
  crystal *made = &job->made;
  const double step = 1e-7;
  double *forces = test_calloc(3 * (size_t)made->atoms + 1, sizeof *forces);
  assert_ok(km_augmentation_forces(made->plan, job->n.buffer, job->potential.buffer, forces));
  for (int64_t atom = made->atoms - 1; atom >= 0; atom -= 1 + made->atoms / 3) {
    for (int64_t axis = 0; axis < 3; axis++) {
      double *fraction = &made->positions[3 * atom + axis];
      const double start = *fraction;
      double slope = 0;
      for (int side = -1; side <= 1; side += 2) {
        *fraction = start + side * step;
        assert_ok(km_augmentation_set_positions(made->plan, made->positions));
        slope += side * energy(job) / (2 * step);
      }
      *fraction = start;
      const double *force = forces + 3 * atom;
      const double *edge = made->cell + 3 * axis;
      assert_near(force[0] * edge[0] + force[1] * edge[1] + force[2] * edge[2], -slope,
                  1e-7 * energy_scale(job));
    }
  }
  test_free(forces);
}

static void forces_follow_finite_differences(void **state) {
  (void)state;
  for_each_crystal(check_forces);
}

static void check_stress(problem *job) {
  const crystal *made = &job->made;
  const double step = 1e-7;
  double stress[9];
  assert_ok(km_augmentation_stress(made->plan, job->n.buffer, job->potential.buffer, stress));
  for (int entry = 0; entry < 9; entry++) {
    double slope = 0;
    for (int side = -1; side <= 1; side += 2) {
      double cell[9];
      memcpy(cell, made->cell, sizeof cell);
      for (int edge = 0; edge < 9; edge += 3) {
        cell[edge + entry / 3] += side * step / 2 * made->cell[edge + entry % 3];
        cell[edge + entry % 3] += side * step / 2 * made->cell[edge + entry / 3];
      }
      assert_ok(km_augmentation_set_cell(made->plan, cell));
      slope += side * energy(job) / (2 * step);
    }
    assert_near(stress[entry] * (double)plain_volume(made), -slope, 1e-7 * energy_scale(job));
  }
}

static void stress_follows_finite_differences(void **state) {
  (void)state;
  for_each_crystal(check_stress);
}

static void check_new_geometry(problem *job) {
  crystal *made = &job->made;
  for (int i = 0; i < 9; i++) {
    made->cell[i] = 1.1 * made->cell[i] + 0.03 * i;
  }
  for (int64_t i = 0; i < 3 * made->atoms; i++) {
    made->positions[i] *= -0.7;
  }
  assert_ok(km_augmentation_set_cell(made->plan, made->cell));
  assert_ok(km_augmentation_set_positions(made->plan, made->positions));
  check_against_plain_loops(job);
}

static void plan_follows_a_new_cell_and_new_positions(void **state) {
  (void)state;
  problem job = {.made = {.shells = "spd", .atoms = 3, .waves = 101, .components = 1}};
  problem_create(&job);
  check_new_geometry(&job);
  /* Wave 1 is (0, 0, 3), and now falls on the table's last point. */
  const double end = (double)(job.made.shape.table_points - 1) * job.made.shape.table_step;
  problem edge = {.made = {.shells = "sp", .atoms = 1, .waves = 2, .components = 1}};
  problem_create(&edge);
  edge.made.cell[8] = 3 * 2 * M_PI / end;
  assert_ok(km_augmentation_set_cell(edge.made.plan, edge.made.cell));
  check_against_plain_loops(&edge);
  problem_destroy(&edge);
  problem_destroy(&job);
}

static void bits_do_not_depend_on_the_run_or_the_threads(void **state) {
  (void)state;
  problem job = {.made = {.shells = "sspd", .atoms = 19, .waves = 9001, .components = 1}};
  problem_create(&job);
  double results[2][19 * 3 + 9];
  for (int run = 0; run < 2; run++) {
    km_context *context = context_with(km_context_device(test_context), 1 + 2 * run);
    km_augmentation *plan = NULL;
    assert_int_equal(crystal_plan(&job.made, context, &plan), KM_OK);
    operand d = operand_create(job.d.count);
    operand density = operand_create(job.density.count);
    clear(&d);
    clear(&density);
    assert_ok(km_augmentation_add_density(plan, job.n.buffer, density.buffer));
    assert_ok(km_augmentation_add_d_matrices(plan, job.potential.buffer, d.buffer));
    assert_ok(km_augmentation_stress(plan, job.n.buffer, job.potential.buffer, results[run]));
    assert_ok(km_augmentation_forces(plan, job.n.buffer, job.potential.buffer, results[run] + 9));
    if (run == 0) {
      assert_ok(km_buffer_copy(job.d.buffer, d.buffer));
      assert_ok(km_buffer_copy(job.density.buffer, density.buffer));
    }
    operand_download(&d);
    operand_download(&density);
    operand_download(&job.d);
    operand_download(&job.density);
    assert_memory_equal(d.host, job.d.host, d.count * sizeof(double));
    assert_memory_equal(density.host, job.density.host, density.count * sizeof(double));
    operand_destroy(&d);
    operand_destroy(&density);
    km_augmentation_destroy(plan);
    km_context_destroy(context);
  }
  assert_memory_equal(results[0], results[1], sizeof results[0]);
  problem_destroy(&job);
}

static void wrong_bare_sums_change_nothing(void **state) {
  (void)state;
  operand input = operand_create(60);
  operand output = operand_create(60);
  km_buffer *in = input.buffer;
  km_buffer *out = output.buffer;
  assert_refused(km_augmentation_sum(test_context, -1, 5, in, 6, in, 6, in, out), "-1 pairs");
  assert_refused(km_augmentation_sum(test_context, 6, 5, in, 5, in, 6, in, out),
                 "q has the leading");
  assert_refused(km_augmentation_sum(test_context, 6, 5, in, 6, in, 7, in, out), "d holds");
  assert_refused(km_augmentation_sum(test_context, 6, 5, in, INT64_MAX, in, 6, in, out), "q holds");
  assert_refused(km_augmentation_sum(test_context, 1, 31, in, 1, in, 1, in, out), "density holds");
  assert_refused(km_augmentation_sum(test_context, 6, 5, in, 6, in, 6, NULL, out),
                 "weights is NULL");
  assert_refused(km_augmentation_sum(test_context, 6, 5, in, 6, out, 6, in, out), "overlap");
  assert_operand(&output, 0);
  operand_destroy(&input);
  operand_destroy(&output);
}

static void wrong_calls_change_nothing(void **state) {
  (void)state;
  problem job = {.made = {.shells = "sp", .atoms = 2, .waves = 40, .components = 1}};
  problem_create(&job);
  km_augmentation *plan = job.made.plan;
  km_buffer *field = job.density.buffer;
  double stress[9];
  assert_refused(km_augmentation_add_density(plan, field, field), "overlap");
  assert_refused(km_augmentation_add_density(plan, NULL, field), "density_matrices is NULL");
  assert_refused(km_augmentation_add_d_matrices(plan, job.n.buffer, job.d.buffer),
                 "potential holds");
  assert_refused(km_augmentation_forces(plan, job.n.buffer, field, NULL), "forces is NULL");
  assert_refused(km_augmentation_stress(plan, field, job.n.buffer, stress), "potential holds");
  assert_refused(km_augmentation_tabulate(plan, 39, 2, field, 10), "out of range");
  assert_refused(km_augmentation_tabulate(plan, 0, 5, field, 10), "q holds");
  assert_refused(km_augmentation_set_cell(plan, (double[9]){1, 0, 0, 0, 1, 0, 0, 0, 1}),
                 "table's end");
  assert_refused(km_augmentation_set_cell(plan, (double[9]){9, 0, 0, 0, 9, 0, 9, 9, 0}), "volume");
  assert_refused(km_augmentation_set_cell(plan, (double[9]){NAN, 0, 0, 0, 9, 0, 0, 0, 9}),
                 "volume");
  assert_refused(km_augmentation_set_positions(plan, (double[6]){0, 0, 0, 0, NAN, 0}), "atom 1");
  if (test_on_gpu()) {
    km_context *host = context_with(KM_DEVICE_CPU, 1);
    km_buffer *foreign = NULL;
    assert_int_equal(km_buffer_create(host, 1000, &foreign), KM_OK);
    assert_refused(km_augmentation_add_density(plan, foreign, field), "another device");
    km_buffer_destroy(foreign);
    km_context_destroy(host);
  }
  check_against_plain_loops(&job);

  crystal wrong = job.made;
  wrong.components = 5;
  assert_refused(crystal_plan(&wrong, test_context, &plan), "5 components");
  wrong.components = 1;
  wrong.miller[7] = INT32_MAX;
  assert_refused(crystal_plan(&wrong, test_context, &plan), "table's end");
  wrong.atoms = -1;
  assert_refused(crystal_plan(&wrong, test_context, &plan), "-1 atoms");
  assert_null(plan);
  problem_destroy(&job);
}

TEST_MAIN(cmocka_unit_test(bare_sum_follows_the_plain_loop),
          cmocka_unit_test(operator_follows_the_plain_loops),
          cmocka_unit_test(long_sums_follow_the_plain_loops),
          cmocka_unit_test(d_matrices_are_the_adjoint_of_the_density),
          cmocka_unit_test(charges_at_the_origin_are_the_overlaps),
          cmocka_unit_test(forces_follow_finite_differences),
          cmocka_unit_test(stress_follows_finite_differences),
          cmocka_unit_test(plan_follows_a_new_cell_and_new_positions),
          cmocka_unit_test(bits_do_not_depend_on_the_run_or_the_threads),
          cmocka_unit_test(wrong_bare_sums_change_nothing),
          cmocka_unit_test(wrong_calls_change_nothing))
