/* Tangent planes of surfaces, and the search along a blend, against Flory and Huggins's theory. */
#include "scft/diagram/hull.h"

#include "scft/diagram/regions.h"
#include "support/support.h"

static const double ones[] = {1, 1, 1};

/* Equal chains that all repel alike:
 *
 *   F = sum_s phi_s ln phi_s + chi sum_(s < t) phi_s phi_t. */
static km_surface liquid_of(int count, double chi, double *curvature) {
  km_surface surface = {count, .weights = ones, curvature, INFINITY};
  for (int s = 0; s < count; s++) {
    surface.phi[s] = 1.0 / count;
    surface.mu[s] = chi * (count - 1) / (2 * count) - log(count);
    for (int t = 0; t < count; t++) {
      curvature[s * count + t] = s == t ? 0 : chi;
    }
  }
  return surface;
}

/* The parts add up to the blend and touch the plane, and no point of a lattice lies below it. */
static km_hull find_hull(const double *overall, int count, const km_surface *const *surfaces) {
  const int components = surfaces[0]->count;
  km_hull hull;
  km_hull_find(components, overall, count, surfaces, &hull);
  double sums[3] = {0};
  for (const km_part *part = hull.parts; part < hull.parts + hull.count; part++) {
    assert_true(part->amount > 0);
    assert_near(km_surface_gap(surfaces[part->surface], components, hull.plane, part->phi), 0,
                1e-8);
    for (int c = 0; c < components; c++) {
      sums[c] += part->amount * part->phi[c];
    }
  }
  assert_near(km_distance(components, sums, overall), 0, 1e-6);
  const int steps = 60;
  for (int first = 1; first < steps; first++) {
    for (int third = components - 2; third < (components == 2 ? 1 : steps - first); third++) {
      const double phi[] = {1.0 * first / steps, 1.0 * (steps - first - third) / steps,
                            1.0 * third / steps};
      for (int index = 0; index < count; index++) {
        assert_true(km_surface_gap(surfaces[index], components, hull.plane, phi) > -1e-8);
      }
    }
  }
  return hull;
}

/* A response is made from Flory and Huggins's liquid. The surface that is fitted to it must lie
 * above that liquid, and closely so, even at a chi that leaves one direction with next to no
 * curvature. */
static void a_fitted_surface_lies_just_above_its_phase(void **state) {
  (void)state;
  uint64_t seed = 3;
  for (int draw = 0; draw < 200; draw++) {
    const int count = 2 + draw % 2;
    double exact_curvature[9];
    const km_surface exact = liquid_of(count, 1 + test_random(&seed), exact_curvature);
    km_surface fitted = {count,
                         {0.5 + 0.02 * test_random(&seed), 0, count == 3 ? 0.2 : 0},
                         .weights = ones,
                         .radius = 1};
    fitted.phi[1] = 1 - fitted.phi[0] - fitted.phi[2];
    km_surface_value(&exact, fitted.phi, fitted.mu);
    km_response response = {.step = 1e-5};
    for (int c = 1; c < count; c++) {
      double phi[3] = {fitted.phi[0] - response.step, fitted.phi[1], fitted.phi[2]};
      phi[c] += response.step;
      km_surface_value(&exact, phi, response.mu[c]);
    }
    double weights[3];
    double curvature[9] = {0};
    double stiff_error[9] = {0};
    fitted.cubic_error = km_surface_fit(&fitted, &response, 1, weights, curvature, stiff_error);
    fitted.curvature_error = 1e-3;
    fitted.weights = weights;
    fitted.curvature = curvature;
    fitted.stiff_error = stiff_error;
    double phi[3] = {0, fitted.phi[1] + 0.01 * test_random(&seed),
                     fitted.phi[2] * (1 + 0.05 * test_random(&seed))};
    phi[0] = 1 - phi[1] - phi[2];
    const double excess =
        km_surface_value(&fitted, phi, NULL) - km_surface_value(&exact, phi, NULL);
    assert_true(excess > -1e-9 && excess < 1e-4);
  }
}

/* They coexist at phi and 1 - phi, where ln(phi / (1 - phi)) = chi (2 phi - 1). */
static void two_liquids_part_inside_their_binodal(void **state) {
  (void)state;
  const double ends[] = {1e-6, 0.01, 0.1, 0.3, 0.45};
  for (int index = 0; index < 5; index++) {
    const double end = ends[index];
    double curvature[4];
    const double chi = log(end / (1 - end)) / (2 * end - 1);
    const km_surface liquid = liquid_of(2, chi, curvature);
    /* The hull is found to 1e-10 kT, and so a composition to the root of that over F'' / 2. */
    const double blur = sqrt(2e-10 / (1 / (end * (1 - end)) - 2 * chi));
    const double blends[] = {0.99 * end, 1.01 * end, 0.5, 1 - 1.01 * end, 1 - 0.99 * end};
    for (int place = 0; place < 5; place++) {
      const km_hull hull = find_hull((double[]){blends[place], 1 - blends[place]}, 1,
                                     (const km_surface *[]){&liquid});
      assert_int_equal(hull.count, place % 4 == 0 ? 1 : 2);
      for (int part = 0; part < 2 && hull.count == 2; part++) {
        assert_near(fmin(hull.parts[part].phi[0], hull.parts[part].phi[1]), end, 2 * blur);
      }
    }
  }
}

/* Each of three liquids has s of the other two chains, where ln((1 - 2 s) / s) = chi (1 - 3 s). */
static void three_liquids_part_inside_their_triangle(void **state) {
  (void)state;
  const double scarce = 0.08;
  double curvature[9];
  const km_surface liquid =
      liquid_of(3, log((1 - 2 * scarce) / scarce) / (1 - 3 * scarce), curvature);
  uint64_t seed = 2;
  int seen[4] = {0};
  for (int trial = 0; trial < 200; trial++) {
    const double cuts[] = {(1 + test_random(&seed)) / 2, (1 + test_random(&seed)) / 2};
    const double overall[] = {fmin(cuts[0], cuts[1]), fabs(cuts[0] - cuts[1]),
                              1 - fmax(cuts[0], cuts[1])};
    const km_hull hull = find_hull(overall, 1, (const km_surface *[]){&liquid});
    assert_int_equal(hull.count == 3, fmin(overall[0], fmin(overall[1], overall[2])) > scarce);
    seen[hull.count]++;
    for (int index = 0; index < 9 && hull.count == 3; index++) {
      const double phi = hull.parts[index / 3].phi[index % 3];
      assert_near(phi, phi > 0.5 ? 1 - 2 * scarce : scarce, 1e-5);
    }
  }
  assert_true(seen[1] > 0 && seen[2] > 0 && seen[3] > 0);
}

/* Two liquids that would coexist at 0.1 and 0.9, and between them a phase with the free energy of
 * an ideal mixture, plus height + 2 (phi - 1/2)^2. */
static const double blend_chi = 2.7465307216702745;

static km_surface ordered_of(double height) {
  static const double curvature[] = {2, 0, 0, 2};
  return (km_surface){2,    {0.5, 0.5}, {height - log(2), height - log(2)},
                      ones, curvature,  .radius = 0.35};
}

/* The height at which that phase touches the tangent of the two liquids. */
static double touching_height(void) {
  return log(2) + 0.1 * log(0.1) + 0.9 * log(0.9) + 0.09 * blend_chi;
}

static void a_phase_under_the_tangent_of_two_liquids_parts_them(void **state) {
  (void)state;
  double curvature[4];
  const km_surface liquid = liquid_of(2, blend_chi, curvature);
  for (int is_under = 0; is_under <= 1; is_under++) {
    const km_surface ordered = ordered_of(touching_height() + (is_under ? -1e-6 : 1e-6));
    const km_hull hull =
        find_hull((double[]){0.3, 0.7}, 2, (const km_surface *[]){&liquid, &ordered});
    assert_int_equal(hull.count, 2);
    assert_int_equal(hull.parts[0].surface + hull.parts[1].surface, is_under);
  }
  km_hull hull;
  km_hull_find(2, (double[]){0.3, 0.7}, 0, NULL, &hull);
  assert_int_equal(hull.count, 0);
}

static void describe(void *user, double x, double y, km_medium *medium) {
  (void)user, (void)y;
  const double phi = fmin(fmax(x, 1e-9), 1 - 1e-9);
  *medium = (km_medium){.overall = {phi, 1 - phi}, .weights = {1, 1}};
  medium->liquid = liquid_of(2, blend_chi, medium->curvature);
}

static double instability(void *user, int branch, double x, double y, const double *phi) {
  (void)user, (void)x, (void)y;
  return branch == KM_LIQUID ? 2 * blend_chi * phi[0] * phi[1] : 1;
}

/* The ordered phase exists from 0.2 to 0.8. */
static const km_row *search_blend(const km_surface *ordered, double from, double to,
                                  km_search *search) {
  static const km_branch branch = {KM_TIER_SCAN, .core = 1, .starts_everywhere = true};
  const km_search_problem problem = {.x = {from, to},
                                     .rows = 1,
                                     .nodes = 9,
                                     .tolerance = 2e-4,
                                     .accuracy = 1e-5,
                                     .species = 2,
                                     .components = 2,
                                     .moves_only_amounts = {true, true},
                                     .has_liquid = true,
                                     .is_complete = true,
                                     .branch_count = 1,
                                     .branches = &branch,
                                     .describe = describe,
                                     .instability = instability};
  km_surface exact = *ordered;
  exact.radius = INFINITY;
  assert_ok(km_search_open(test_context, &problem, search));
  do {
    assert_ok(km_search_plan(search));
    for (km_state *next = search->states + search->planned; next < search->states + search->count;
         next++) {
      const bool exists = fabs(next->phi[0] - 0.5) < 0.3;
      next->answer = (km_answer){exists ? KM_STATE_FOUND : KM_STATE_ABSENT, !exists, .ordering = 1};
      km_surface_value(&exact, next->phi, next->answer.mu);
    }
  } while (!km_search_has_ended(search));
  km_search_finish(search);
  return km_search_row(search, 0);
}

static void the_search_finds_the_same_tie_lines_from_any_range(void **state) {
  (void)state;
  double curvature[4];
  const km_surface liquid = liquid_of(2, blend_chi, curvature);
  const km_surface ordered = ordered_of(touching_height() - 0.1);
  const km_hull hull =
      find_hull((double[]){0.25, 0.75}, 2, (const km_surface *[]){&liquid, &ordered});
  const double low = fmin(hull.parts[0].phi[0], hull.parts[1].phi[0]);
  const double high = fmax(hull.parts[0].phi[0], hull.parts[1].phi[0]);
  const double edges[] = {0, low, high, 1 - high, 1 - low, 1};
  const double ranges[][2] = {{0, 1}, {0, 0.15}, {0.12, 0.18}, {0.3, 0.5}, {0.55, 0.99}};
  for (int range = 0; range < 5; range++) {
    km_search search;
    const double *ends = ranges[range];
    const km_row *row = search_blend(&ordered, ends[0], ends[1], &search);
    const km_region *region = row->regions;
    for (int index = 0; index < 5; index++) {
      if (edges[index] < ends[1] && edges[index + 1] > ends[0]) {
        assert_true(region < row->regions + row->region_count);
        assert_int_equal(region->cause, KM_KNOWN);
        assert_int_equal(region->phases.count, 1 + index % 2);
        assert_int_equal(km_phase_set_has(&region->phases, 0), index % 4 != 0);
        assert_near(region->ends[1], fmin(edges[index + 1], ends[1]), 2e-4);
        region++;
      }
    }
    assert_int_equal(region - row->regions, row->region_count);
    km_search_close(&search);
  }
}

TEST_MAIN(cmocka_unit_test(a_fitted_surface_lies_just_above_its_phase),
          cmocka_unit_test(two_liquids_part_inside_their_binodal),
          cmocka_unit_test(three_liquids_part_inside_their_triangle),
          cmocka_unit_test(a_phase_under_the_tangent_of_two_liquids_parts_them),
          cmocka_unit_test(the_search_finds_the_same_tie_lines_from_any_range))
