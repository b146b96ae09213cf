/* The search on free energies in closed form, whose boundaries are known exactly. */
#include <math.h>

#include "jobs/diagram/search/landmarks.h"
#include "support/support.h"

/* A phase has the free energy height + tilt x + lift y + bend x^2 + a wave that all phases share,
 * which no cubic follows. It exists for x from `from` to `to`. Phase 0 is the uniform one. */
typedef struct toy_phase {
  double height, tilt, lift, bend, from, to;
} toy_phase;

typedef struct toy {
  int count;
  toy_phase phases[8];
  double noise; /* of the scan, in the free energy; each level has a tenth of the last's */
  double reach; /* if not 0, starts from further away than this melt */
  int failing;  /* a phase that fails where others would be absent */
  int doubtful; /* a phase that promises too little to be scanned */
  double chi;   /* if not 0, all phases have Flory and Huggins's free energy in x as well */
  km_search search;
} toy;

static km_tangent energy(const toy *own, int curve, double x, double y) {
  const toy_phase *phase = &own->phases[curve];
  const km_tangent shared =
      own->chi == 0 ? (km_tangent){sin(9 * x) / 10, 0.9 * cos(9 * x)}
                    : (km_tangent){x * log(x) + (1 - x) * log(1 - x) + own->chi * x * (1 - x),
                                   log(x / (1 - x)) + own->chi * (1 - 2 * x)};
  return (km_tangent){shared.value + phase->height + phase->lift * y +
                          x * (phase->tilt + x * phase->bend),
                      shared.slope + phase->tilt + 2 * x * phase->bend};
}

static km_tangent uniform(void *user, int curve, double x, double y) {
  return energy(user, curve, x, y);
}

static double promise(void *user, int curve, double x, double y) {
  (void)x, (void)y;
  const toy *own = user;
  return curve == own->doubtful ? 0.9 : 1;
}

static km_search_problem problem_of(toy *own) {
  return (km_search_problem){.x = {0, 1},
                             .rows = 1,
                             .nodes = 9,
                             .refinements = 2,
                             .tolerance = 2e-4,
                             .accuracy = 1e-5,
                             .scan_accuracy = 1e-4,
                             .has_coexistence = own->chi != 0,
                             .has_baseline = own->chi != 0,
                             .limits = {1e-9, 1 - 1e-9},
                             .curves = own->count,
                             .uniform_curves = 1,
                             .user = own,
                             .uniform = uniform,
                             .promise = promise};
}

static void solve(const toy *own, km_state *state) {
  const toy_phase *phase = &own->phases[state->curve];
  const km_tangent exact = energy(own, state->curve, state->x, state->y);
  const bool is_too_far = own->reach > 0 && state->reach > own->reach && state->x < 0.5;
  state->finding = state->x >= phase->from && state->x <= phase->to && !is_too_far ? KM_STATE_FOUND
                   : state->curve == own->failing                                  ? KM_STATE_FAILED
                                                  : KM_STATE_ABSENT;
  state->value =
      exact.value + own->noise * pow(0.1, state->level) * cos(3 * state->curve + state->x);
  state->slope = exact.slope;
}

static const km_row *run(toy *own, const km_search_problem *problem) {
  km_search *search = &own->search;
  assert_ok(km_search_open(test_context, problem, search));
  do {
    assert_ok(km_search_plan(search));
    for (int64_t index = search->solved; index < search->count; index++) {
      assert_true(search->states[index].sources[0] < search->solved);
      solve(own, &search->states[index]);
    }
  } while (search->solved < search->count);
  assert_int_equal(km_search_forecast(search), search->count);
  return km_search_row(search, 0);
}

/* The boundary is where it should be, and its error bar is true and within the tolerance. */
static void check_crossing(const km_row *row, int region, int left, int right, double x) {
  assert_true(region + 1 < row->region_count);
  const km_boundary found = km_row_boundary(row, region);
  const double error = found.interpolation_error + found.resolution_error;
  assert_int_equal(row->regions[region].curve, left);
  assert_int_equal(row->regions[region + 1].curve, right);
  assert_false(found.is_limit);
  assert_near(found.x[0], x, error + 1e-6);
  assert_true(error <= row->problem->tolerance);
}

static void finds_a_region_far_narrower_than_its_scan(void **state) {
  (void)state;
  /* Phase 3 lies 5e-4 under the crossing of 1 and 2 at 0.56, and exists at no point of the scan. */
  for (uint64_t costly = 0; costly <= 8; costly += 8) {
    toy own = {.count = 4,
               .phases = {{.height = 0},
                          {0.3, -1, 0, 0, 0.27, 1},
                          {0.86, -2, 0, 0, 0.4, 1},
                          {0.5795, -1.5, 0, 0, 0.53, 0.6}},
               .noise = 1e-4};
    km_search_problem problem = problem_of(&own);
    problem.costly = costly;
    const km_row *row = run(&own, &problem);
    assert_int_equal(row->region_count, 4);
    check_crossing(row, 0, 0, 1, 0.3);
    check_crossing(row, 1, 1, 3, 0.559);
    check_crossing(row, 2, 3, 2, 0.561);
    assert_true(own.search.count < 70);
    km_search_close(&own.search);
  }
}

static void finds_the_lowest_of_random_lines(void **state) {
  (void)state;
  uint64_t seed = 5;
  for (int trial = 0; trial < 200; trial++) {
    toy own = {.count = 6, .noise = 1e-4};
    double crossings[6] = {0};
    for (int curve = 1; curve < own.count; curve++) {
      const toy_phase *last = &own.phases[curve - 1];
      const double turn = 0.8 + 0.6 * test_random(&seed);
      crossings[curve] = crossings[curve - 1] + 0.002 + 0.19 * pow(test_random(&seed), 2);
      own.phases[curve] = (toy_phase){last->height + turn * crossings[curve], last->tilt - turn,
                                      .from = crossings[curve] - 0.2, .to = 1};
    }
    km_search_problem problem = problem_of(&own);
    problem.costly = (uint64_t)trial & 0x3e;
    const km_row *row = run(&own, &problem);
    assert_int_equal(row->region_count, own.count);
    for (int curve = 1; curve < own.count; curve++) {
      check_crossing(row, curve - 1, curve - 1, curve, crossings[curve]);
    }
    km_search_close(&own.search);
  }
}

static void creeps_up_on_a_phase_that_melts_from_far_starts(void **state) {
  (void)state;
  toy own = {.count = 2, .phases = {{.height = 0}, {0.3, -1, 0, 0, 0.29, 1}}, .reach = 0.04};
  const km_search_problem problem = problem_of(&own);
  check_crossing(run(&own, &problem), 0, 0, 1, 0.3);
  km_search_close(&own.search);
}

static void a_phase_that_ends_bounds_its_region(void **state) {
  (void)state;
  for (int failing = 0; failing <= 1; failing++) {
    toy own = {.count = 2, .phases = {{.height = 0}, {0.1, -1, 0, 0, 0.31, 1}}, .failing = failing};
    const km_search_problem problem = problem_of(&own);
    const km_boundary found = km_row_boundary(run(&own, &problem), 0);
    assert_true(found.is_limit);
    assert_int_equal(found.has_failure, failing);
    assert_near(found.x[0], 0.31, found.interpolation_error);
    assert_true(found.interpolation_error <= problem.tolerance);
    km_search_close(&own.search);
  }
}

static void tied_phases_share_a_region(void **state) {
  (void)state;
  /* 1 and 2 cross at 0.305, and differ by under 2e-7 where they are stable. */
  toy own = {.count = 4,
             .phases = {{.height = 0},
                        {0.3, -1, 0, 0, 0.2, 1},
                        {0.3 + 3.05e-6, -1 - 1e-5, 0, 0, 0.2, 1},
                        {0.62, -2, 0, 0, 0.2, 1}},
             .noise = 3e-5};
  const km_search_problem problem = problem_of(&own);
  const km_row *row = run(&own, &problem);
  assert_int_equal(row->region_count, 3);
  assert_int_equal(row->regions[1].tied | 1 << row->regions[1].curve, 6);
  assert_near(row->regions[1].ends[0], 0.3, 1e-5);
  assert_near(row->regions[1].ends[1], 0.32, 2e-5);
  km_search_close(&own.search);
}

static void follows_boundaries_through_a_triple_point(void **state) {
  (void)state;
  /* 1 and 2 cross at x = 0.6 - 0.2 y, and 3 lies under them there by 0.02 (y - 0.37). */
  toy own = {.count = 4,
             .phases = {{.height = 0},
                        {0.2, -1, 0, 0, 0.1, 1},
                        {0.8, -2, -0.2, 0, 0.1, 1},
                        {0.5074, -1.5, -0.12, 0, 0.3, 0.8}},
             .noise = 3e-5};
  km_search_problem problem = problem_of(&own);
  problem.y[1] = 1;
  problem.rows = 11;
  problem.costly = 8;
  run(&own, &problem);
  assert_int_equal(own.search.row_count, 13);
  int found = 0;
  for (int place = 0; place < own.search.row_count; place++) {
    const km_row *row = km_search_row(&own.search, place);
    const double half = 0.04 * (row->y - 0.37);
    check_crossing(row, 1, 1, half > 0 ? 3 : 2, 0.6 - 0.2 * row->y - fmax(half, 0));
    km_triple_point point;
    if (place > 0 && km_find_triple_point(row, 2, km_search_row(&own.search, place - 1), &point)) {
      assert_near(point.y, 0.37, point.y_error);
      assert_near(point.x, 0.526, point.x_error);
      assert_true(point.y_error < 0.015);
      found++;
    }
  }
  assert_int_equal(found, 1);
  km_search_close(&own.search);
}

static void a_region_that_is_tied_with_its_neighbour_closes_at_a_triple_point(void **state) {
  (void)state;
  /* 1 lies under the crossing of 0 and 2, at x = 0.3, by 1e-4 (y - 0.45): a tie at y = 0.5. */
  toy own = {.count = 3,
             .phases = {{.height = 0},
                        {0.3 - 0.003 + 4.5e-5, -0.99, -1e-4, 0, 0.2, 1},
                        {0.3, -1, 0, 0, 0.2, 1}}};
  km_search_problem problem = problem_of(&own);
  problem.y[1] = 0.5;
  problem.rows = 2;
  problem.refinements = 0;
  const km_row *below = run(&own, &problem);
  const km_row *above = km_search_row(&own.search, 1);
  assert_int_equal(above->region_count, 3);
  assert_int_equal(above->regions[1].tied, 1 << 2);
  km_triple_point point;
  assert_true(km_find_triple_point(above, 1, below, &point));
  assert_near(point.y, 0.45, 0.01);
  assert_near(point.x, 0.3, 1e-3);
  km_search_close(&own.search);
}

static void finds_a_phase_that_returns_at_the_end_of_the_range(void **state) {
  (void)state;
  /* The gap of 2 over 1 is 0.2 - 2 (x - 0.6)^2: it widens from the boundary, and later closes. */
  toy own = {.count = 3,
             .phases = {{.height = 0}, {0.4, -1, 0, 0, 0.3, 1}, {-0.12, 1.4, 0, -2, 0.35, 1}},
             .doubtful = 2};
  km_search_problem problem = problem_of(&own);
  problem.costly = 4;
  check_crossing(run(&own, &problem), 1, 1, 2, 0.6 + sqrt(0.1));
  km_search_close(&own.search);
}

static void adds_no_row_where_order_is_too_weak_to_resolve(void **state) {
  (void)state;
  for (int is_weak = 0; is_weak <= 1; is_weak++) {
    /* 1 is stable from y = 0.5 on, and at y = 1 lies `depth` under the liquid at x = 0.5. */
    const double depth = is_weak ? 0.003 : 0.03;
    toy own = {.count = 2, .phases = {{.height = 0}, {0.25 + depth, -1, -2 * depth, 1, 0, 1}}};
    km_search_problem problem = problem_of(&own);
    problem.y[1] = 1;
    problem.rows = 2;
    run(&own, &problem);
    assert_int_equal(own.search.row_count > 2, !is_weak);
    km_search_close(&own.search);
  }
}

static void a_blend_splits_along_common_tangents(void **state) {
  (void)state;
  /* Two liquids coexist where ln(x / (1 - x)) = chi (2 x - 1), even outside the range. */
  toy own = {.count = 1, .chi = log(9) / 0.8};
  km_search_problem problem = problem_of(&own);
  problem.x[1] = 0.5;
  const km_row *row = run(&own, &problem);
  assert_int_equal(row->region_count, 2);
  assert_near(row->regions[0].ends[1], 0.1, 1e-8);
  assert_near(row->regions[1].ends[0], 0.9, 1e-8);
  km_search_close(&own.search);

  /* An ordered phase in the middle has one tangent with each of them. */
  own.count = 2;
  own.phases[1] = (toy_phase){0.8, -4, 0, 4, 0.2, 0.8};
  own.noise = 1e-4;
  problem = problem_of(&own);
  row = run(&own, &problem);
  assert_int_equal(row->region_count, 3);
  for (int region = 0; region < 2; region++) {
    const km_boundary found = km_row_boundary(row, region);
    const km_tangent left = energy(&own, found.curves[0], found.x[0], 0);
    const km_tangent right = energy(&own, found.curves[1], found.x[1], 0);
    assert_int_equal(found.curves[1 - region], 1);
    assert_near(left.slope, right.slope, 2e-4);
    assert_near(left.value + left.slope * (found.x[1] - found.x[0]), right.value, 2e-5);
    assert_true(found.interpolation_error + found.resolution_error <= problem.tolerance);
  }
  km_search_close(&own.search);
}

TEST_MAIN(cmocka_unit_test(finds_a_region_far_narrower_than_its_scan),
          cmocka_unit_test(finds_the_lowest_of_random_lines),
          cmocka_unit_test(creeps_up_on_a_phase_that_melts_from_far_starts),
          cmocka_unit_test(a_phase_that_ends_bounds_its_region),
          cmocka_unit_test(tied_phases_share_a_region),
          cmocka_unit_test(follows_boundaries_through_a_triple_point),
          cmocka_unit_test(a_region_that_is_tied_with_its_neighbour_closes_at_a_triple_point),
          cmocka_unit_test(finds_a_phase_that_returns_at_the_end_of_the_range),
          cmocka_unit_test(adds_no_row_where_order_is_too_weak_to_resolve),
          cmocka_unit_test(a_blend_splits_along_common_tangents))
