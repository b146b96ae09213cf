/* Following a solution along a line through the parameters. */
#include <math.h>

#include "fixture.h"

enum {
  MAX_ATTEMPTS = 64
};

static const km_parameter chi = {KM_PARAMETER_CHI, {0, 1}};

typedef struct journal {
  int attempts, successes;
  int stop_after; /* successes; 0 for never */
  double s[MAX_ATTEMPTS], first_error[MAX_ATTEMPTS];
  bool has_converged[MAX_ATTEMPTS];
  int iterations;
} journal;

static void note_attempt(void *user, double s) {
  journal *log = user;
  assert_true(log->attempts < MAX_ATTEMPTS);
  log->s[log->attempts] = s;
}

static void note_iteration(void *user, int iteration, double error) {
  journal *log = user;
  log->iterations += iteration > 0;
  if (iteration == 0) {
    log->first_error[log->attempts] = error;
  }
}

static km_status note_result(void *user, int index, double s, bool has_converged) {
  journal *log = user;
  assert_int_equal(index, log->successes);
  assert_near(s, log->s[log->attempts], 0);
  log->has_converged[log->attempts++] = has_converged;
  log->successes += has_converged;
  return has_converged && log->successes == log->stop_after ? KM_ERROR_WRITE : KM_OK;
}

typedef struct route {
  km_sweep_options sweep;
  km_iterate_options iterate;
} route;

static route route_of(int steps, int count, const km_parameter *parameters, const double *changes,
                      journal *log) {
  route made = {.iterate = iterate_to(1e-9)};
  *log = (journal){0};
  km_sweep_options_init(&made.sweep);
  made.sweep.steps = steps;
  made.sweep.count = count;
  made.sweep.parameters = parameters;
  made.sweep.changes = changes;
  made.sweep.on_attempt = note_attempt;
  made.sweep.on_result = note_result;
  made.iterate.on_iteration = note_iteration;
  made.sweep.user = made.iterate.user = log;
  return made;
}

static km_status follow(const solver *made, const route *way) {
  return km_scft_sweep(made->scft, &way->sweep, &way->iterate);
}

static double value_of(const solver *made, km_parameter parameter) {
  double value = NAN;
  assert_ok(km_scft_get(made->scft, parameter, &value));
  return value;
}

static void a_sweep_ends_where_a_direct_iteration_does(void **state) {
  (void)state;
  problem start = lamella(32, 0.025);
  start.species[0].amount = 0.9;
  start.species[1] = (species){{{0, 0.4, {0, 1}}}, .amount = 0.1};
  problem end = start;
  end.chi[0] += 4;
  end.kuhn[1] += 0.2;
  end.species[0].blocks[0].length += 0.06;
  end.species[0].amount = 1;
  end.species[1].amount = 0;
  solver direct = converged(&end, 1e-9);
  const km_parameter parameters[] = {chi,
                                     {KM_PARAMETER_KUHN, {1}},
                                     {KM_PARAMETER_BLOCK_LENGTH, {0, 0}},
                                     {KM_PARAMETER_PHI_POLYMER, {0}},
                                     {KM_PARAMETER_PHI_POLYMER, {1}}};
  const double changes[] = {4, 0.2, 0.06, 0.1, -0.1};
  for (int i = 0; i < 4; i++) {
    solver made = converged(&start, 1e-9);
    journal log;
    route way = route_of(5, COUNT(changes), parameters, changes, &log);
    way.sweep.reuse_response = i % 2 == 0;
    way.iterate.accelerate = i < 2;
    assert_ok(follow(&made, &way));
    assert_int_equal(log.attempts, 6);
    for (int k = 0; k < 6; k++) {
      assert_near(log.s[k], k / 5.0, 1e-15);
    }
    assert_same_solution(&made, &direct, 1e-6);
    close_solver(&made);
  }
  close_solver(&direct);
}

static journal sweep_chi(int history, bool reuses) {
  const problem given = cylinders(18, 0.04);
  solver made = converged(&given, 1e-9);
  journal log;
  const double change = 2;
  route way = route_of(8, 1, &chi, &change, &log);
  way.sweep.history = history;
  way.sweep.reuse_response = reuses;
  assert_ok(follow(&made, &way));
  assert_int_equal(log.attempts, 9);
  close_solver(&made);
  return log;
}

static void each_earlier_state_improves_the_start(void **state) {
  (void)state;
  double error = sweep_chi(1, false).first_error[8];
  for (int history = 2; history <= 4; history++) {
    const double better = sweep_chi(history, false).first_error[8];
    assert_true(better < error / 5);
    error = better;
  }
}

static void reuse_saves_iterations(void **state) {
  (void)state;
  assert_in_range(sweep_chi(3, true).iterations, 1, sweep_chi(3, false).iterations - 1);
}

/* Checks that each failure halved the step for good, and gives the last s that converged. */
static double check_halving(const journal *log) {
  double reached = 0;
  double step = 1;
  assert_true(log->has_converged[0]);
  for (int k = 1; k < log->attempts; k++) {
    assert_true(step > 0.1);
    assert_near(log->s[k], reached + step, 0);
    reached += log->has_converged[k] ? step : 0;
    step /= log->has_converged[k] ? 1 : 2;
  }
  assert_true(reached == 1 || step < 0.1);
  return reached;
}

/* As more iterations are allowed, a sweep first gives up, then gets through by halving. */
static void a_failure_halves_the_step_until_it_is_too_short(void **state) {
  (void)state;
  const problem given = lamella(32, 0.025);
  const double change = 20;
  int given_up = 0;
  int rescued = 0;
  for (int most = 0; most < 100 && rescued == 0; most++) {
    solver made = converged(&given, 1e-9);
    journal log;
    route way = route_of(1, 1, &chi, &change, &log);
    way.iterate.epsilon = 1e-4;
    way.iterate.max_iterations = most;
    const km_status status = follow(&made, &way);
    const double reached = check_halving(&log);
    assert_fails(status, reached == 1 ? KM_OK : KM_ERROR_CONVERGENCE,
                 reached == 1 ? "" : "shortest step");
    given_up += reached < 1;
    rescued += reached == 1 && log.successes < log.attempts;
    /* Either way, the solver holds the last converged state. */
    assert_near(value_of(&made, chi), given.chi[0] + reached * change, 0);
    way.iterate.max_iterations = 0;
    assert_ok(km_scft_iterate(made.scft, &way.iterate));
    close_solver(&made);
  }
  assert_true(given_up > 0 && rescued > 0);
}

static void a_callback_can_end_a_sweep(void **state) {
  (void)state;
  const problem given = lamella(16, 0.05);
  solver made = converged(&given, 1e-9);
  journal log;
  const km_parameter period = {KM_PARAMETER_CELL, {0}};
  const double start = value_of(&made, period);
  const double change = 0.2;
  route way = route_of(4, 1, &period, &change, &log);
  way.iterate.flexible[0] = false;
  log.stop_after = 3;
  assert_int_equal(follow(&made, &way), KM_ERROR_WRITE);
  assert_near(value_of(&made, period), start + 0.1, 1e-15);
  close_solver(&made);
}

static void beads_are_swept_in_whole_numbers(void **state) {
  (void)state;
  problem given = lamella(4, 0);
  given.model = KM_CHAIN_BEAD;
  given.chi[0] = 0.001; /* uniform, so that only the path is on trial */
  given.species[0].blocks[0].length = given.species[0].blocks[1].length = 1;
  solver made = open_solver(&given);
  const km_parameter length = {KM_PARAMETER_BLOCK_LENGTH, {0, 0}};
  journal log;
  const double change = 294;
  route way = route_of(4, 1, &length, &change, &log);
  assert_fails(follow(&made, &way), KM_ERROR_INPUT, "whole number");
  way.sweep.steps = 49; /* 294 k / 49 is seldom whole in floating point */
  assert_ok(follow(&made, &way));
  assert_near(value_of(&made, length), 295, 0);
  close_solver(&made);
}

static void impossible_paths_are_refused_before_any_work(void **state) {
  (void)state;
  const problem given = lamella(16, 0.05);
  solver made = open_solver(&given);
  set_star_w(&made, 5);
  const struct {
    km_parameter parameter;
    int steps;
    double change;
    const char *words;
  } cases[] = {{chi, 0, 1, "1 or more"},
               {chi, 2, NAN, "finite"},
               {{KM_PARAMETER_CHI, {0, 2}}, 2, 1, "no monomer 2"},
               {{KM_PARAMETER_KUHN, {0}}, 2, -1, "along the sweep"},
               {{KM_PARAMETER_BLOCK_LENGTH, {0, 1}}, 2, -0.6, "along the sweep"},
               {{KM_PARAMETER_PHI_POLYMER, {0}}, 2, -0.1, "add up to 0.9"},
               {{KM_PARAMETER_MU_POLYMER, {0}}, 2, 1, "given by its phi"},
               {{KM_PARAMETER_CELL, {0}}, 2, 0.1, "both swept and relaxed"}};
  const double helmholtz = quantity(&made, KM_SCFT_HELMHOLTZ);
  for (int i = 0; i < COUNT(cases); i++) {
    journal log;
    const route way = route_of(cases[i].steps, 1, &cases[i].parameter, &cases[i].change, &log);
    assert_fails(follow(&made, &way), KM_ERROR_INPUT, cases[i].words);
    assert_int_equal(log.attempts, 0);
    assert_near(quantity(&made, KM_SCFT_HELMHOLTZ), helmholtz, 0);
  }
  journal log;
  route way = route_of(2, 1, &chi, &cases[0].change, &log);
  way.iterate.max_iterations = 1;
  assert_fails(follow(&made, &way), KM_ERROR_CONVERGENCE, "first state");
  close_solver(&made);
}

TEST_MAIN(cmocka_unit_test(a_sweep_ends_where_a_direct_iteration_does),
          cmocka_unit_test(each_earlier_state_improves_the_start),
          cmocka_unit_test(reuse_saves_iterations),
          cmocka_unit_test(a_failure_halves_the_step_until_it_is_too_short),
          cmocka_unit_test(a_callback_can_end_a_sweep),
          cmocka_unit_test(beads_are_swept_in_whole_numbers),
          cmocka_unit_test(impossible_paths_are_refused_before_any_work))
