/* The search on free energies in closed form, whose boundaries are known exactly. */
#include "scft/diagram/landmarks.h"
#include "support/support.h"

enum {
  MAX_BRANCHES = 7
};

/* A phase has the free energy height + tilt x + lift y + bend x^2 + a wave that all phases share,
 * which no cubic follows. It exists for x from `from` to `to`. The liquid has only the wave. */
typedef struct toy_phase {
  double height, tilt, lift, bend, from, to;
} toy_phase;

typedef struct toy {
  int count;
  toy_phase phases[MAX_BRANCHES];
  double noise;  /* of level 0, up to km_sample_error; each level has a tenth of the last's */
  double reach;  /* if not 0, starts from more scan steps away than this melt */
  double seeded; /* cold starts of phase 1 miss it at any x below this */
  /* If this is not 0, phase 2 has a second solution, this much higher. Seeds reach it below y =
   * 0.3, and a warm start keeps to the solution of its source. */
  double decoy;
  bool fails;      /* states fail where they would be absent */
  unsigned late;   /* a bit for each phase that is tested after the others */
  double spinodal; /* if not 0, the x beyond which the liquid is unstable */
  km_branch branches[MAX_BRANCHES];
  km_search search;
} toy;

static double wave(double x) {
  return sin(9 * x) / 10;
}

static void describe(void *user, double x, double y, km_medium *medium) {
  (void)user, (void)y;
  *medium = (km_medium){.overall = {1}, .weights = {1}};
  medium->liquid =
      (km_surface){1, {1}, {wave(x)}, medium->weights, medium->curvature, .radius = INFINITY};
}

static double instability(void *user, int branch, double x, double y, const double *phi) {
  (void)y, (void)phi;
  const toy *own = user;
  return branch != KM_LIQUID ? 1 : own->spinodal > 0 ? x / own->spinodal : 0.5;
}

/* Costs differ a thousandfold, so that the rows get far out of step. */
static double cost(void *user, const km_state *state) {
  (void)user;
  return pow(10, 1.5 * sin(40 * state->y + 7 * state->level + state->branch) - 1.5);
}

static km_search_problem problem_of(toy *own) {
  for (int branch = 0; branch < own->count; branch++) {
    const km_tier tier = (own->late >> branch & 1) != 0 ? KM_TIER_ALL : KM_TIER_SCAN;
    own->branches[branch] = (km_branch){tier, branch, branch, .core = 1, .starts_everywhere = true};
  }
  return (km_search_problem){.x = {0, 1},
                             .rows = 1,
                             .nodes = 9,
                             .refinements = 2,
                             .tolerance = 2e-4,
                             .accuracy = 1e-5,
                             .species = 1,
                             .components = 1,
                             .has_liquid = true,
                             .branch_count = own->count,
                             .branches = own->branches,
                             .user = own,
                             .describe = describe,
                             .instability = instability,
                             .cost = cost};
}

static bool is_decoy(const toy *own, const km_state *state) {
  while (state->sources[0] >= 0) {
    state = &own->search.states[state->sources[0]];
  }
  return state->branch == 2 && state->y < 0.3;
}

static km_answer solve(const toy *own, const km_state *state) {
  const toy_phase *phase = &own->phases[state->branch];
  const double x = state->x;
  const bool is_too_far = own->reach > 0 && state->start_distance > own->reach && x < 0.5;
  const bool is_missed = state->branch == 1 && state->sources[0] < 0 && x < own->seeded;
  if (x < phase->from || x > phase->to || is_too_far || is_missed) {
    return (km_answer){own->fails ? KM_STATE_FAILED : KM_STATE_ABSENT, !own->fails,
                       .branch = state->branch};
  }
  const double exact = (is_decoy(own, state) ? own->decoy : 0) + wave(x) + phase->height +
                       phase->lift * state->y + x * (phase->tilt + x * phase->bend);
  return (km_answer){
      KM_STATE_FOUND, .branch = state->branch,
      .mu = {exact + own->noise * pow(0.1, state->level) * cos(3 * state->branch + x)},
      .slope = 0.9 * cos(9 * x) + phase->tilt + 2 * x * phase->bend, .ordering = 1};
}

static const km_row *run(toy *own, const km_search_problem *problem) {
  km_search *search = &own->search;
  assert_ok(km_search_open(test_context, problem, search));
  do {
    assert_ok(km_search_plan(search));
    for (km_state *next = search->states + search->planned; next < search->states + search->count;
         next++) {
      for (int source = 0; source < 2; source++) {
        assert_true(next->sources[source] < 0 || search->states[next->sources[source]].is_solved);
      }
      next->answer = solve(own, next);
    }
  } while (!km_search_has_ended(search));
  km_search_finish(search);
  assert_int_equal(km_search_forecast(search), search->count);
  return km_search_row(search, 0);
}

static int stable_in(const km_row *row, int region) {
  assert_true(region < row->region_count);
  assert_int_equal(row->regions[region].cause, KM_KNOWN);
  assert_int_equal(row->regions[region].phases.count, 1);
  return row->regions[region].phases.branches[0];
}

static km_boundary boundary_after(const km_row *row, int region) {
  km_equilibrium sides[2];
  assert_true(region + 1 < row->region_count);
  return km_row_boundary(row, region, sides);
}

/* The boundary is where it should be, and its error bar is true and within the tolerance. */
static void check_crossing(const km_row *row, int region, int left, int right, double x) {
  const km_boundary found = boundary_after(row, region);
  assert_int_equal(stable_in(row, region), left);
  assert_int_equal(stable_in(row, region + 1), right);
  assert_false(found.is_limit);
  assert_near(found.x, x, km_boundary_error(&found) + 1e-6);
  assert_true(km_boundary_error(&found) <= row->problem->tolerance);
}

static int states_of(const km_search *search, int branch) {
  int count = 0;
  for (int index = 0; index < search->count; index++) {
    count += search->states[index].branch == branch;
  }
  return count;
}

static void finds_a_region_far_narrower_than_its_scan(void **state) {
  (void)state;
  /* Phase 2 lies 5e-4 under the crossing of 0 and 1 at 0.56, and exists at no point of the scan. */
  for (unsigned late = 0; late <= 4; late += 4) {
    toy own = {.count = 3,
               .phases = {{0.3, -1, 0, 0, 0.27, 1},
                          {0.86, -2, 0, 0, 0.4, 1},
                          {0.5795, -1.5, 0, 0, 0.53, 0.6}},
               .noise = 3e-5,
               .late = late};
    const km_search_problem problem = problem_of(&own);
    const km_row *row = run(&own, &problem);
    assert_int_equal(row->region_count, 4);
    check_crossing(row, 0, KM_LIQUID, 0, 0.3);
    check_crossing(row, 1, 0, 2, 0.559);
    check_crossing(row, 2, 2, 1, 0.561);
    assert_true(own.search.count < 70);
    km_search_close(&own.search);
  }
}

static void finds_the_lowest_of_random_lines(void **state) {
  (void)state;
  uint64_t seed = 5;
  for (unsigned trial = 0; trial < 200; trial++) {
    toy own = {.count = 5, .noise = 3e-5, .late = trial & 0x1f};
    double crossings[5];
    toy_phase last = {0};
    for (int branch = 0; branch < own.count; branch++) {
      const double turn = 0.8 + 0.6 * test_random(&seed);
      crossings[branch] =
          (branch == 0 ? 0 : crossings[branch - 1]) + 0.002 + 0.19 * pow(test_random(&seed), 2);
      own.phases[branch] = last =
          (toy_phase){last.height + turn * crossings[branch], last.tilt - turn,
                      .from = crossings[branch] - 0.2, .to = 1};
    }
    const km_search_problem problem = problem_of(&own);
    const km_row *row = run(&own, &problem);
    assert_int_equal(row->region_count, own.count + 1);
    for (int branch = 0; branch < own.count; branch++) {
      check_crossing(row, branch, branch - 1, branch, crossings[branch]);
    }
    km_search_close(&own.search);
  }
}

static void creeps_up_on_a_phase_that_melts_from_far_starts(void **state) {
  (void)state;
  toy own = {.count = 1, .phases = {{0.3, -1, 0, 0, 0.29, 1}}, .reach = 0.32};
  const km_search_problem problem = problem_of(&own);
  check_crossing(run(&own, &problem), 0, KM_LIQUID, 0, 0.3);
  km_search_close(&own.search);
}

/* Phase 1 is the lower up to the crossing, but its seeds take only where it is the higher. */
static void follows_a_slope_past_cold_starts_that_missed(void **state) {
  (void)state;
  uint64_t seed = 7;
  for (unsigned trial = 0; trial < 60; trial++) {
    const double crossing = 0.4 + 0.35 * test_random(&seed);
    toy own = {.count = 2,
               .phases = {{-1, .to = 1}, {-1 - crossing / 2, 0.5, .to = 1}},
               .noise = 3e-5,
               .seeded = crossing + (1 - crossing) * (0.5 + 0.49 * test_random(&seed)),
               .fails = trial % 2,
               .late = trial & 2};
    km_search_problem problem = problem_of(&own);
    problem.nodes = 3 + 2 * (int)(trial % 5);
    const km_row *row = run(&own, &problem);
    assert_int_equal(row->region_count, 2);
    check_crossing(row, 0, 1, 0, crossing);
    km_search_close(&own.search);
  }
}

/* The phase lies under the liquid from 0.45 to 0.55, by up to a 400th of the accuracy or by all. */
static void a_faint_island_gives_way_to_a_stable_liquid(void **state) {
  (void)state;
  for (int is_faint = 0; is_faint <= 1; is_faint++) {
    const double bend = is_faint ? 1e-5 : 4e-3;
    toy own = {.count = 1, .phases = {{0.2475 * bend, -bend, 0, bend, 0, 1}}};
    km_search_problem problem = problem_of(&own);
    problem.nodes = KM_MAX_SCAN_POINTS;
    const km_row *row = run(&own, &problem);
    assert_int_equal(row->region_count, is_faint ? 1 : 3);
    assert_int_equal(stable_in(row, 0), KM_LIQUID);
    km_search_close(&own.search);
  }
}

static void a_chosen_candidate_that_ends_bounds_its_region(void **state) {
  (void)state;
  toy own = {.count = 1, .phases = {{0.1, -1, 0, 0, 0.31, 1}}};
  const km_search_problem problem = problem_of(&own);
  const km_row *row = run(&own, &problem);
  const km_boundary found = boundary_after(row, 0);
  assert_int_equal(stable_in(row, 0), KM_LIQUID);
  assert_true(found.is_limit && !found.has_failure);
  assert_near(found.x, 0.31, found.interpolation_error);
  assert_true(found.interpolation_error <= problem.tolerance);
  km_search_close(&own.search);
}

/* It ends at 0.31, and would have crossed the liquid at 0.1. */
static void a_lost_phase_leaves_an_unknown_region(void **state) {
  (void)state;
  for (int fails = 0; fails <= 1; fails++) {
    toy own = {.count = 1, .phases = {{0.1, -1, 0, 0, 0.31, 1}}, .fails = fails};
    km_search_problem problem = problem_of(&own);
    problem.is_complete = !fails;
    const km_row *row = run(&own, &problem);
    assert_int_equal(row->region_count, 3);
    assert_int_equal(row->regions[1].cause, KM_UNKNOWN_LOST_PHASE);
    assert_int_equal(row->regions[1].lost_branch, 0);
    assert_near(row->regions[1].ends[0], 0.1, 1e-3);
    assert_near(row->regions[1].ends[1], 0.31, problem.tolerance);
    assert_int_equal(stable_in(row, 2), 0);
    km_search_close(&own.search);
  }
}

static void a_liquid_is_unknown_from_its_spinodal_on(void **state) {
  (void)state;
  toy own = {.count = 1, .phases = {{0.7, -1, 0, 0, 0.2, 1}}, .spinodal = 0.4};
  const km_search_problem problem = problem_of(&own);
  const km_row *row = run(&own, &problem);
  assert_int_equal(row->region_count, 3);
  assert_int_equal(stable_in(row, 0), KM_LIQUID);
  assert_int_equal(row->regions[1].cause, KM_UNKNOWN_UNSTABLE_LIQUID);
  assert_near(row->regions[1].ends[0], 0.4, 1e-5);
  assert_near(row->regions[1].ends[1], 0.7, problem.tolerance);
  km_search_close(&own.search);
}

static void a_relative_dismisses_a_phase_only_beyond_its_advantage(void **state) {
  (void)state;
  /* 1 lies `height` over 0, and 2 lies 0.008 under its relative 1. */
  for (int is_far = 0; is_far <= 1; is_far++) {
    const double height = is_far ? 0.02 : 0.005;
    toy own = {.count = 3,
               .phases = {{-1, .to = 1}, {-1 + height, .to = 1}, {-1.008 + height, .to = 1}},
               .noise = 3e-5,
               .late = 4};
    const km_search_problem problem = problem_of(&own);
    own.branches[2].starts_everywhere = false;
    own.branches[2].relative_count = 1;
    own.branches[2].relatives[0] = (km_branch_relative){1, 1, 0.01, KM_RELATIVE_NEEDED};
    const km_row *row = run(&own, &problem);
    assert_int_equal(row->region_count, 1);
    assert_int_equal(stable_in(row, 0), is_far ? 0 : 2);
    assert_int_equal(states_of(&own.search, 2) == 0, is_far);
    km_search_close(&own.search);
  }
}

static void tied_phases_share_a_region(void **state) {
  (void)state;
  /* 0 and 1 cross at 0.305, and differ by under 2e-7 where they are stable. */
  toy own = {.count = 3,
             .phases = {{0.3, -1, 0, 0, 0.2, 1},
                        {0.3 + 3.05e-6, -1 - 1e-5, 0, 0, 0.2, 1},
                        {0.62, -2, 0, 0, 0.2, 1}},
             .noise = 3e-5};
  const km_search_problem problem = problem_of(&own);
  const km_row *row = run(&own, &problem);
  assert_int_equal(row->region_count, 3);
  assert_in_range(stable_in(row, 1), 0, 1);
  assert_true(km_row_is_tied(row, 1 - stable_in(row, 1), row->regions[1].ends));
  assert_near(row->regions[1].ends[0], 0.3, 1e-5);
  assert_near(row->regions[1].ends[1], 0.32, 2e-5);
  km_search_close(&own.search);
}

/* 1 lies under its rival 0 by a little over the accuracy, and their cubics err by more than that.
 */
static void the_lower_of_two_packings_takes_their_whole_region(void **state) {
  (void)state;
  uint64_t seed = 3;
  for (int trial = 0; trial < 40; trial++) {
    const double start = 0.3 + 0.1 * test_random(&seed);
    const double end = start + 0.1 + 0.05 * test_random(&seed);
    toy own = {.count = 3,
               .phases = {{start, -1, 0, 0, 0.2, 1},
                          {start - 1.5e-5, -1, 0, 0, 0.2, 1},
                          {start + 0.2 * end, -1.2, 0, 0, 0.2, 1}},
               .noise = 3e-5,
               .late = 3};
    const km_search_problem problem = problem_of(&own);
    own.branches[0].is_small_packing = own.branches[1].is_small_packing = true;
    const km_row *row = run(&own, &problem);
    assert_int_equal(row->region_count, 3);
    assert_near(row->regions[1].ends[0], start, problem.tolerance);
    assert_near(row->regions[1].ends[1], end, problem.tolerance);
    km_search_close(&own.search);
  }
}

static void follows_boundaries_through_a_triple_point(void **state) {
  (void)state;
  /* 0 and 1 cross at x = 0.6 - 0.2 y, and 2 lies under them there by 0.02 (y - 0.37). */
  toy own = {.count = 3,
             .phases = {{0.2, -1, 0, 0, 0.1, 1},
                        {0.8, -2, -0.2, 0, 0.1, 1},
                        {0.5074, -1.5, -0.12, 0, 0.3, 0.8}},
             .noise = 3e-5};
  km_search_problem problem = problem_of(&own);
  problem.y[1] = 1;
  problem.rows = 11;
  own.branches[2].tier = KM_TIER_SIMPLE;
  run(&own, &problem);
  assert_int_equal(own.search.row_count, 13);
  int found = 0;
  for (int place = 0; place < own.search.row_count; place++) {
    const km_row *row = km_search_row(&own.search, place);
    const double half = 0.04 * (row->y - 0.37);
    check_crossing(row, 1, 0, half > 0 ? 2 : 1, 0.6 - 0.2 * row->y - fmax(half, 0));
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

static void takes_a_solution_from_the_rows_in_which_it_is_stable(void **state) {
  (void)state;
  /* 2 lies 0.002 under the crossing of 0 and 1, at x = 0.6 in every row. */
  toy own = {
      .count = 3,
      .phases = {{0.2, -1, 0, 0, 0.1, 1}, {0.8, -2, 0, 0, 0.1, 1}, {0.498, -1.5, 0, 0, 0.3, 0.8}},
      .noise = 3e-5,
      .decoy = 0.015};
  km_search_problem problem = problem_of(&own);
  problem.y[1] = 1;
  problem.rows = 9;
  own.branches[2].tier = KM_TIER_SIMPLE;
  run(&own, &problem);
  for (int place = 0; place < own.search.row_count; place++) {
    check_crossing(km_search_row(&own.search, place), 1, 0, 2, 0.596);
  }
  km_search_close(&own.search);
}

static void a_narrow_region_gives_way_to_a_tied_neighbour(void **state) {
  (void)state;
  /* 0 lies under the crossing of the liquid and 1, at x = 0.3, by 1e-4 (y - 0.45). That is a tie at
   * y = 0.5, and none at 1. */
  for (int is_tied = 0; is_tied <= 1; is_tied++) {
    toy own = {
        .count = 2,
        .phases = {{0.3 - 0.003 + 4.5e-5, -0.99, -1e-4, 0, 0.2, 1}, {0.3, -1, 0, 0, 0.2, 1}}};
    km_search_problem problem = problem_of(&own);
    problem.y[1] = is_tied ? 0.5 : 1;
    problem.rows = 2;
    problem.refinements = 0;
    const km_row *below = run(&own, &problem);
    const km_row *above = km_search_row(&own.search, 1);
    assert_int_equal(above->region_count, 3 - is_tied);
    km_triple_point point;
    assert_int_equal(km_find_triple_point(above, 1, below, &point), !is_tied);
    if (!is_tied) {
      assert_near(point.y, 0.45, 0.01);
      assert_near(point.x, 0.3, point.x_error);
    }
    km_search_close(&own.search);
  }
}

static void finds_a_phase_that_returns_at_the_end_of_the_range(void **state) {
  (void)state;
  /* The gap of 1 over 0 is 0.2 - 2 (x - 0.6)^2: it widens from the boundary, and later closes. */
  toy own = {
      .count = 2, .phases = {{0.4, -1, 0, 0, 0.3, 1}, {-0.12, 1.4, 0, -2, 0.35, 1}}, .late = 2};
  const km_search_problem problem = problem_of(&own);
  check_crossing(run(&own, &problem), 1, 0, 1, 0.6 + sqrt(0.1));
  km_search_close(&own.search);
}

static void finds_an_island_between_two_tests(void **state) {
  (void)state;
  /* The gap of 1 over 0 is (x - middle)^2 - 1e-4. */
  for (int place = 0; place < 40; place++) {
    const double middle = 0.05 + 0.023 * place;
    toy own = {.count = 2,
               .phases = {{-1, .to = 1}, {-1 + middle * middle - 1e-4, -2 * middle, 0, 1, 0, 1}},
               .noise = 1e-5,
               .late = 2};
    km_search_problem problem = problem_of(&own);
    problem.tolerance = 1e-3;
    const km_row *row = run(&own, &problem);
    assert_int_equal(row->region_count, 3);
    assert_int_equal(stable_in(row, 1), 1);
    assert_near(row->regions[1].ends[0], middle - 0.01, problem.tolerance);
    assert_near(row->regions[1].ends[1], middle + 0.01, problem.tolerance);
    km_search_close(&own.search);
  }
}

static void adds_no_row_where_order_is_too_weak_to_resolve(void **state) {
  (void)state;
  for (int is_weak = 0; is_weak <= 1; is_weak++) {
    /* 0 is stable from y = 0.5 on, and at y = 1 lies `depth` under the liquid at x = 0.5. */
    const double depth = is_weak ? 0.003 : 0.03;
    toy own = {.count = 1, .phases = {{0.25 + depth, -1, -2 * depth, 1, 0, 1}}};
    km_search_problem problem = problem_of(&own);
    problem.y[1] = 1;
    problem.rows = 2;
    run(&own, &problem);
    assert_int_equal(own.search.row_count > 2, !is_weak);
    km_search_close(&own.search);
  }
}

TEST_MAIN(cmocka_unit_test(finds_a_region_far_narrower_than_its_scan),
          cmocka_unit_test(finds_the_lowest_of_random_lines),
          cmocka_unit_test(creeps_up_on_a_phase_that_melts_from_far_starts),
          cmocka_unit_test(follows_a_slope_past_cold_starts_that_missed),
          cmocka_unit_test(a_faint_island_gives_way_to_a_stable_liquid),
          cmocka_unit_test(a_chosen_candidate_that_ends_bounds_its_region),
          cmocka_unit_test(a_lost_phase_leaves_an_unknown_region),
          cmocka_unit_test(a_liquid_is_unknown_from_its_spinodal_on),
          cmocka_unit_test(a_relative_dismisses_a_phase_only_beyond_its_advantage),
          cmocka_unit_test(tied_phases_share_a_region),
          cmocka_unit_test(the_lower_of_two_packings_takes_their_whole_region),
          cmocka_unit_test(follows_boundaries_through_a_triple_point),
          cmocka_unit_test(takes_a_solution_from_the_rows_in_which_it_is_stable),
          cmocka_unit_test(a_narrow_region_gives_way_to_a_tied_neighbour),
          cmocka_unit_test(finds_a_phase_that_returns_at_the_end_of_the_range),
          cmocka_unit_test(finds_an_island_between_two_tests),
          cmocka_unit_test(adds_no_row_where_order_is_too_weak_to_resolve))
