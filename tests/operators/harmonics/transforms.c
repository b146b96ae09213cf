/* Analysis and synthesis, by both methods. */
#include <math.h>
#include <string.h>

#include "fixture.h"
#include "reference.h"

static const km_harmonics_method methods[] = {KM_HARMONICS_DIRECT, KM_HARMONICS_GRID};

/* Weighted orientations and a set, with what the plain loops make of them. */
typedef struct problem {
  int degree;
  int64_t count;
  double *angles, *weights, *set;
  reference expected;
} problem;

static problem random_problem(int degree, int64_t count) {
  return (problem){degree, count, .angles = random_reals(3 * count, 8),
                   .weights = random_reals(count, 1), .set = random_reals(set_reals(degree), 1)};
}

static void solve_plainly(problem *task) {
  for (int64_t i = 0; precision == KM_SINGLE && i < 3 * task->count; i++) {
    task->angles[i] = (float)task->angles[i];
  }
  plain_transforms(task->degree, task->count, task->angles, task->weights, task->set,
                   &task->expected);
}

static double *analysed(km_harmonics *plan, const problem *task, km_harmonics_total total) {
  km_buffer *result = poisoned(set_reals(task->degree));
  assert_ok(km_harmonics_analyse(
      plan, task->count, to_device(task->angles, 3 * task->count),
      task->weights == NULL ? NULL : to_device(task->weights, task->count), total, result));
  return to_host(result);
}

static double *synthesised(km_harmonics *plan, const problem *task) {
  km_buffer *result = poisoned(task->count + 1);
  assert_ok(km_harmonics_synthesise(plan, to_device(task->set, set_reals(task->degree)),
                                    task->count, to_device(task->angles, 3 * task->count), result));
  double *densities = to_host(result);
  assert_true(isnan(densities[task->count]));
  return densities;
}

static double sum_of_sizes(const double *values, int64_t count) {
  double sum = 0;
  for (int64_t i = 0; i < count; i++) {
    sum += fabs(values[i]);
  }
  return sum;
}

/* Each coefficient is within tolerance (2 l + 1) of `factor` times the expected one. */
static void compare_sets(int degree, const double *got, const double *expected, double factor,
                         double tolerance) {
  for (int l = 0; l <= degree; l++) {
    for (int64_t i = set_reals(l - 1); i < set_reals(l); i += 2) {
      assert_near(hypot(got[i] - factor * expected[i], got[i + 1] - factor * expected[i + 1]), 0,
                  (2 * l + 1) * tolerance);
    }
  }
}

/* The errors of a random set's terms add up as a random walk, so the densities are held to its
 * length, which is far less than the promised sum of sizes. */
static void check_plan(km_harmonics *plan, const problem *task, double tolerance) {
  compare_sets(task->degree, analysed(plan, task, KM_HARMONICS_SUM), task->expected.coefficients, 1,
               tolerance * sum_of_sizes(task->weights, task->count));
  const double *densities = synthesised(plan, task);
  for (int64_t i = 0; i < task->count; i++) {
    assert_near(densities[i], task->expected.densities[i],
                tolerance * sqrt((double)set_reals(task->degree)));
  }
}

static void awkward_sizes_match_the_plain_loops(void **state) {
  static const int cases[][2] = {{0, 1},    {0, 67}, {1, 2},   {2, 0},   {3, 257}, {4, 1},
                                 {4, 1031}, {5, 33}, {9, 131}, {10, 31}, {17, 7},  {33, 3}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    problem task = random_problem(cases[i][0], cases[i][1]);
    solve_plainly(&task);
    for (int method = 0; method < COUNT_OF(methods); method++) {
      km_harmonics *plan = new_plan(task.degree, methods[method], 0);
      assert_int_equal(km_harmonics_chosen_method(plan), methods[method]);
      check_plan(plan, &task, least_tolerance());
    }
    release_all(state);
  }
}

static void the_ends_of_the_grid_are_right(void **state) {
  (void)state;
  static const double edges[] = {0, -1e-20, 1e-9, PI, -PI, 2 * PI - 1e-9, 2 * PI};
  const int count = COUNT_OF(edges);
  problem task = random_problem(6, (int64_t)count * count * count);
  for (int64_t i = 0; i < task.count; i++) {
    task.angles[3 * i] = edges[i % count];
    task.angles[3 * i + 1] = edges[i / count % count];
    task.angles[3 * i + 2] = edges[i / count / count];
  }
  solve_plainly(&task);
  for (int method = 0; method < COUNT_OF(methods); method++) {
    check_plan(new_plan(task.degree, methods[method], 0), &task, least_tolerance());
  }
}

static void degree_128_is_accurate_also_at_the_poles(void **state) {
  (void)state;
  problem task = random_problem(128, 4);
  task.angles[1] = 0;
  task.angles[4] = PI;
  task.angles[7] = 0.004;
  solve_plainly(&task);
  check_plan(new_plan(128, KM_HARMONICS_DIRECT, 0), &task, 2e-13);
  check_plan(new_plan(128, KM_HARMONICS_GRID, 1e-6), &task, 1e-6);
}

/* One orientation is the worst case, since errors cannot cancel. */
static void every_tolerance_is_met(void **state) {
  for (int digits = 1; pow(10, -digits) > least_tolerance() / 2; digits++) {
    const double tolerance = fmax(pow(10, -digits), least_tolerance());
    const int degree = digits % 2 == 0 ? 12 : 7;
    km_harmonics *plan = new_plan(degree, KM_HARMONICS_GRID, tolerance);
    for (int trial = 0; trial < 6; trial++) {
      problem task = random_problem(degree, 1);
      task.angles[1] *= trial % 2; /* at a pole the highest frequencies count the most */
      solve_plainly(&task);
      check_plan(plan, &task, tolerance);
      compare_sets(degree, analysed(plan, &task, KM_HARMONICS_MEAN), task.expected.coefficients,
                   1 / task.weights[0], tolerance);
    }
    release_all(state);
  }
}

static problem one_crystal(int degree, double phi1, double tilt, double phi2) {
  const problem task = {degree, 1, .angles = new_reals(3)};
  task.angles[0] = phi1 * PI / 180;
  task.angles[1] = tilt * PI / 180;
  task.angles[2] = phi2 * PI / 180;
  return task;
}

/* From Wigner's finite sum in 120-digit arithmetic, rounded to double. */
static void known_values_come_out(void **state) {
  static const struct {
    double angles[3];
    int l, m, n;
    km_complex value;
  } known[] = {
      {{35, 45, 20}, 1, -1, 0, {-0.5130302149885031, 1.4095389311788626}},
      {{35, 45, 20}, 2, -2, -1, {-2.9149390375918838, 0.7810555611086992}},
      {{301, 117, 74}, 4, -3, 3, {-3.182038754197749, -2.576764176157069}},
      {{301, 117, 74}, 16, 7, -2, {-7.176644441107727, 0.7542957257562957}},
      {{12.5, 0.25, 200}, 32, -31, -30, {-1.585260700261123, -0.13869234000601605}},
      {{35, 45, 20}, 64, -32, 16, {3.582537875419261, 20.31758192095711}},
  };
  for (int i = 0; i < COUNT_OF(known); i++) {
    const int l = known[i].l;
    const problem task = one_crystal(l, known[i].angles[0], known[i].angles[1], known[i].angles[2]);
    const double *set = analysed(new_plan(l, KM_HARMONICS_DIRECT, 0), &task, KM_HARMONICS_MEAN);
    const km_complex got = km_coefficients_get(set, l, known[i].m, known[i].n);
    assert_near(got.re, known[i].value.re, 1e-12);
    assert_near(got.im, known[i].value.im, 1e-12);
    release_all(state);
  }
}

/* At a turn of omega from one crystal, the density is the sum of (2 l + 1) times the character
 * sin((l + 1/2) omega) / sin(omega / 2); at the crystal itself, 1 + 9 + 25 + 49 + 81. */
static void one_crystal_gives_165_and_the_characters(void **state) {
  (void)state;
  for (int method = 0; method < COUNT_OF(methods); method++) {
    km_harmonics *plan = new_plan(4, methods[method], 0);
    problem task = one_crystal(4, 35, 45, 20);
    task.set = analysed(plan, &task, KM_HARMONICS_MEAN);
    assert_near(task.set[0], 1, 0);
    assert_near(synthesised(plan, &task)[0], 165, 165 * least_tolerance());
    const double omega = 0.75;
    double expected = 0;
    for (int l = 0; l <= 4; l++) {
      expected += (2 * l + 1) * sin((l + 0.5) * omega) / sin(omega / 2);
    }
    for (int axis = 0; axis < 3; axis++) {
      task.angles[axis] += omega;
      assert_near(synthesised(plan, &task)[0], expected, 165 * least_tolerance());
      task.angles[axis] -= omega;
    }
  }
}

/* Even with a coarse grid, whose two directions make the same error. */
static void analysis_and_synthesis_are_adjoint(void **state) {
  (void)state;
  const problem task = random_problem(11, 1009);
  for (int method = 0; method < COUNT_OF(methods); method++) {
    km_harmonics *plan = new_plan(task.degree, methods[method], 1e-2);
    const double *set = analysed(plan, &task, KM_HARMONICS_SUM);
    const double *densities = synthesised(plan, &task);
    long double difference = 0;
    double squares = 0;
    for (int64_t i = 0; i < task.count; i++) {
      difference += task.weights[i] * densities[i];
      squares += pow(task.weights[i] * densities[i], 2);
    }
    for (int l = 0; l <= task.degree; l++) {
      for (int i = 0; i < (2 * l + 1) * (2 * l + 1); i++) {
        const km_complex a = km_coefficients_get(set, l, i / (2 * l + 1) - l, i % (2 * l + 1) - l);
        const km_complex b =
            km_coefficients_get(task.set, l, i / (2 * l + 1) - l, i % (2 * l + 1) - l);
        difference -= (a.re * b.re + a.im * b.im) / (2 * l + 1);
      }
    }
    assert_near((double)difference, 0, 100 * rounding() * sqrt(squares));
  }
}

/* Many copies of a few orientations, more than a back end sorts at once: a sharp texture. */
static void a_long_sharp_texture_is_as_accurate(void **state) {
  (void)state;
  problem few = random_problem(4, 7);
  for (int i = 0; i < 3 * few.count; i++) {
    few.angles[i] = 1 + few.angles[i] / 200;
  }
  solve_plainly(&few);
  const int64_t copies = km_context_device(test_context) == KM_DEVICE_CUDA ? 600011 : 40009;
  problem many = {few.degree, few.count * copies, .set = few.set};
  many.angles = new_reals(3 * many.count);
  many.weights = new_reals(many.count);
  for (int64_t copy = 0; copy < copies; copy++) {
    memcpy(many.angles + 3 * few.count * copy, few.angles, 3 * sizeof(double) * few.count);
    memcpy(many.weights + few.count * copy, few.weights, sizeof(double) * few.count);
  }
  const double tolerance = fmax(1e-8, least_tolerance());
  for (int method = 0; method < COUNT_OF(methods); method++) {
    km_harmonics *plan = new_plan(few.degree, methods[method], tolerance);
    compare_sets(few.degree, analysed(plan, &many, KM_HARMONICS_SUM), few.expected.coefficients,
                 (double)copies, tolerance * sum_of_sizes(many.weights, many.count));
    const double *densities = synthesised(plan, &many);
    for (int64_t i = 0; i < many.count; i++) {
      assert_near(densities[i], few.expected.densities[i % few.count], 13 * tolerance);
    }
  }
}

static void chunks_give_what_one_call_gives(void **state) {
  (void)state;
  static const int64_t ends[] = {0, 1, 1, 300, 701};
  const problem task = random_problem(7, 701);
  const km_buffer *angles = to_device(task.angles, 3 * task.count);
  const km_buffer *weights = to_device(task.weights, task.count);
  for (int method = 0; method < COUNT_OF(methods); method++) {
    km_harmonics *plan = new_plan(task.degree, methods[method], 1e-4);
    km_buffer *set = poisoned(set_reals(task.degree));
    km_buffer *densities = poisoned(task.count);
    assert_ok(km_harmonics_begin(plan));
    for (int i = 1; i < COUNT_OF(ends); i++) {
      const int64_t count = ends[i] - ends[i - 1];
      assert_ok(km_harmonics_accumulate(plan, count, view(angles, 3 * ends[i - 1], 3 * count),
                                        view(weights, ends[i - 1], count)));
      /* Neither of these may disturb the analysis. */
      assert_ok(km_harmonics_sum(plan, 1, angles, NULL, KM_HARMONICS_SUM, set));
      assert_ok(km_harmonics_collect(plan, KM_HARMONICS_SUM, set));
    }
    assert_ok(km_harmonics_load(plan, to_device(task.set, set_reals(task.degree))));
    for (int i = 1; i < COUNT_OF(ends); i++) {
      const int64_t count = ends[i] - ends[i - 1];
      assert_ok(km_harmonics_evaluate(plan, count, view(angles, 3 * ends[i - 1], 3 * count),
                                      view(densities, ends[i - 1], count)));
    }
    compare_sets(task.degree, to_host(set), analysed(plan, &task, KM_HARMONICS_SUM), 1,
                 (double)task.count * rounding());
    assert_memory_equal(to_host(densities), synthesised(plan, &task), task.count * sizeof(double));
  }
}

static void a_mean_of_nothing_is_zero(void **state) {
  (void)state;
  for (int method = 0; method < COUNT_OF(methods); method++) {
    problem task = random_problem(3, 5);
    task.weights = new_reals(task.count);
    compare_sets(3, analysed(new_plan(3, methods[method], 1e-3), &task, KM_HARMONICS_MEAN),
                 task.set, 0, 0);
  }
}

static void an_angle_that_is_no_number_spoils_only_its_own_results(void **state) {
  (void)state;
  problem task = random_problem(3, 5);
  solve_plainly(&task);
  task.angles[0] = NAN;
  task.angles[4] = -INFINITY;
  task.angles[8] = 4e29;
  for (int method = 0; method < COUNT_OF(methods); method++) {
    km_harmonics *plan = new_plan(3, methods[method], 0);
    assert_true(isnan(analysed(plan, &task, KM_HARMONICS_SUM)[2]));
    const double *densities = synthesised(plan, &task);
    assert_true(isnan(densities[0]) && isnan(densities[1]) && isfinite(densities[2]));
    assert_near(densities[3], task.expected.densities[3], 10 * least_tolerance());
  }
}

/* All but spreading on a GPU, which adds to the grid in no fixed order. */
static void the_bits_are_the_same_from_run_to_run(void **state) {
  (void)state;
  const problem task = random_problem(6, 20011);
  for (int method = 0; method < COUNT_OF(methods); method++) {
    km_harmonics *first = new_plan(task.degree, methods[method], 1e-5);
    km_harmonics *second = new_plan(task.degree, methods[method], 1e-5);
    assert_memory_equal(synthesised(first, &task), synthesised(second, &task),
                        task.count * sizeof(double));
    if (methods[method] == KM_HARMONICS_DIRECT ||
        km_context_device(test_context) == KM_DEVICE_CPU) {
      assert_memory_equal(analysed(first, &task, KM_HARMONICS_SUM),
                          analysed(second, &task, KM_HARMONICS_SUM),
                          set_reals(task.degree) * sizeof(double));
    }
  }
}

static void the_plan_chooses_by_degree_and_count(void **state) {
  (void)state;
  assert_int_equal(km_harmonics_chosen_method(new_plan(4, KM_HARMONICS_AUTO, 1e-6)),
                   KM_HARMONICS_DIRECT);
  km_harmonics *for_many = new_plan(32, KM_HARMONICS_AUTO, 1e-6);
  assert_int_equal(km_harmonics_chosen_method(for_many), KM_HARMONICS_GRID);
  km_harmonics_options options;
  km_harmonics_options_init(&options);
  options.orientations = 24;
  km_harmonics *for_few = NULL;
  assert_ok(km_harmonics_create(test_context, 32, &options, &for_few));
  assert_int_equal(km_harmonics_chosen_method(for_few), KM_HARMONICS_DIRECT);
  assert_true(km_harmonics_bytes(for_few) > 0);
  km_harmonics_destroy(for_few);
}

TEST_MAIN(IN_BOTH_PRECISIONS(awkward_sizes_match_the_plain_loops),
          IN_BOTH_PRECISIONS(the_ends_of_the_grid_are_right),
          IN_DOUBLE(degree_128_is_accurate_also_at_the_poles),
          IN_BOTH_PRECISIONS(every_tolerance_is_met), IN_DOUBLE(known_values_come_out),
          IN_BOTH_PRECISIONS(one_crystal_gives_165_and_the_characters),
          IN_BOTH_PRECISIONS(analysis_and_synthesis_are_adjoint),
          IN_BOTH_PRECISIONS(a_long_sharp_texture_is_as_accurate),
          IN_BOTH_PRECISIONS(chunks_give_what_one_call_gives), IN_DOUBLE(a_mean_of_nothing_is_zero),
          IN_BOTH_PRECISIONS(an_angle_that_is_no_number_spoils_only_its_own_results),
          IN_BOTH_PRECISIONS(the_bits_are_the_same_from_run_to_run),
          IN_DOUBLE(the_plan_chooses_by_degree_and_count))
