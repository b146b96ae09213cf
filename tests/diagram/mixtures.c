/* Diagrams through the C interface, against theory and against the solver on its own. */
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "support/support.h"

static const km_parameter f_parameters[] = {{KM_PARAMETER_BLOCK_LENGTH, {0, 0}},
                                            {KM_PARAMETER_BLOCK_LENGTH, {0, 1}}};
static const km_parameter chi_parameter = {KM_PARAMETER_CHI, {0, 1}};
static const double rates[] = {1, -1};
static const char *const simple_phases[] = {"dis", "lam", "hex"};

static km_diagram_options options_for(int candidates, const char *const *names) {
  km_diagram_options options;
  km_diagram_options_init(&options);
  options.candidate_count = candidates;
  options.candidates = names;
  return options;
}

/* Destroys the mixture. */
static json_t *solve_with(km_mixture *mixture, const km_diagram_options *options, km_status status,
                          const char *words) {
  km_diagram *diagram = NULL;
  const char *text = NULL;
  assert_ok(km_diagram_create(test_context, mixture, options, &diagram));
  km_mixture_destroy(mixture);
  assert_fails(km_diagram_solve(diagram), status, words);
  assert_ok(km_diagram_text(diagram, KM_DIAGRAM_JSON, &text));
  json_t *result = json_loads(text, 0, NULL);
  assert_int_equal(json_array_size(json_object_get(result, "boundaries")),
                   km_diagram_boundary_count(diagram));
  km_diagram_destroy(diagram);
  return result;
}

static json_t *solve(km_mixture *mixture, const km_diagram_options *options) {
  return solve_with(mixture, options, KM_OK, "");
}

static json_t *entry(const json_t *result, const char *list, size_t index) {
  json_t *own = json_array_get(json_object_get(result, list), index);
  assert_non_null(own);
  return own;
}

static double number(const json_t *object, const char *key) {
  assert_true(json_is_number(json_object_get(object, key)));
  return json_number_value(json_object_get(object, key));
}

static json_t *boundary(const json_t *result, size_t index, const char *left, const char *right) {
  json_t *own = entry(result, "boundaries", index);
  assert_string_equal(json_string_value(entry(own, "between", 0)), left);
  assert_string_equal(json_string_value(entry(own, "between", 1)), right);
  return own;
}

static double tie_phi(const json_t *own, size_t side) {
  return json_number_value(
      json_array_get(entry(json_object_get(own, "coexistence"), "phi", side), 1));
}

static km_mixture *diblock(double f, double chi_n, double asymmetry) {
  km_mixture *mixture = NULL;
  assert_ok(km_mixture_create_diblock(test_context, f, chi_n, asymmetry, &mixture));
  return mixture;
}

static void spheres_meet_cylinders_where_pscf_has_it(void **state) {
  (void)state;
  /* PSCF 1.3.3 at ds = 0.005 crosses at f = 0.29982, to 2e-5; B's domains mirror that. */
  km_diagram_options options = options_for(2, (const char *[]){"hex", "BCC"});
  options.x = (km_diagram_axis){"f", 0.68, 0.71, 2, f_parameters, rates};
  options.scan_points = 3;
  options.tolerance = 2e-4;
  json_t *result = solve(diblock(0.68, 15, 1), &options);
  const json_t *own = boundary(result, 0, "hex", "bcc");
  assert_near(number(own, "f"), 1 - 0.29982, number(own, "error") + 2e-5);
  assert_true(number(own, "error") < 2e-4);
  assert_int_equal(json_integer_value(entry(own, "domain_monomers", 1)), 1);
  json_decref(result);
}

static void the_critical_point_is_where_cylinders_touch_the_spinodal(void **state) {
  (void)state;
  km_diagram_options options = options_for(1, simple_phases);
  options.x = (km_diagram_axis){"f", 0.3, 0.5, 2, f_parameters, rates};
  options.y = (km_diagram_axis){"chiN", 5, 20, 1, &chi_parameter, rates};
  json_t *result = solve_with(diblock(0.3, 5, 1), &options, KM_ERROR_CONVERGENCE, "spinodal");
  /* Leibler's: (q Rg)^2 = 3.785 */
  assert_near(number(entry(result, "critical_points", 0), "chiN"), 10.495, 5e-4);
  assert_near(number(entry(result, "critical_points", 0), "f"), 0.5, 1e-5);
  assert_near(number(entry(result, "critical_points", 0), "q"), sqrt(6 * 3.785), 2e-3);
  json_decref(result);

  /* Unequal segments move it. Just above it lie layers, which B's cylinders soon end. */
  options.x.to = 0.7;
  result = solve_with(diblock(0.3, 5, 2), &options, KM_ERROR_CONVERGENCE, "spinodal");
  const double f = number(entry(result, "critical_points", 0), "f");
  const double chi_n = number(entry(result, "critical_points", 0), "chiN");
  json_decref(result);
  assert_true(fabs(f - 0.5) > 0.01);
  options = options_for(3, simple_phases);
  options.x = (km_diagram_axis){"f", f - 0.02, f + 0.02, 2, f_parameters, rates};
  options.tolerance = 1e-3;
  options.scan_points = 3;
  result = solve(diblock(f - 0.02, chi_n + 0.05, 2), &options);
  const json_t *regions = entry(result, "rows", 0);
  int layers = 0;
  for (size_t index = 0; index < json_array_size(json_object_get(regions, "regions")); index++) {
    const json_t *own = entry(regions, "regions", index);
    if (strcmp(json_string_value(json_object_get(own, "phase")), "lam") == 0) {
      assert_true(number(own, "from") < f && f < number(own, "to"));
      assert_true(number(own, "to") - f < 0.01);
      layers++;
    }
  }
  assert_int_equal(layers, 1);
  json_decref(result);
}

/* At chi N = 10.5 the liquid is unstable for f within 0.008 of 0.5, which this scan steps over. */
static void order_is_found_just_above_the_critical_point(void **state) {
  (void)state;
  km_diagram_options options = options_for(3, simple_phases);
  options.x = (km_diagram_axis){"f", 0.44, 0.55, 2, f_parameters, rates};
  options.y = (km_diagram_axis){"chiN", 10, 11, 1, &chi_parameter, rates};
  options.rows = 3;
  options.refinements = 0;
  options.scan_points = 4;
  options.tolerance = 1e-2;
  json_t *result = solve(diblock(0.44, 10, 1), &options);
  const json_t *regions = json_object_get(entry(result, "rows", 1), "regions");
  const json_t *middle = json_array_get(regions, json_array_size(regions) / 2);
  assert_string_equal(json_string_value(json_object_get(middle, "phase")), "lam");
  assert_true(number(middle, "from") < 0.499 && number(middle, "to") > 0.501);
  /* By Leibler's theory hex lies 3e-7 kT a chain higher, which the solves resolve. */
  assert_int_equal(json_array_size(json_object_get(middle, "tied")), 0);
  assert_int_equal(json_array_size(json_object_get(result, "unstable_liquids")), 0);
  json_decref(result);
}

static km_mixture *blend(const km_block *first, int blocks, double length, double chi,
                         km_ensemble ensemble, double amounts[2]) {
  km_mixture *mixture = NULL;
  assert_ok(km_mixture_create(test_context, KM_CHAIN_THREAD, 2, (double[]){1, 1}, &mixture));
  assert_ok(km_mixture_add_polymer(mixture, blocks, first, ensemble, amounts[0]));
  assert_ok(
      km_mixture_add_polymer(mixture, 1, &(km_block){0, length, {0, 1}}, ensemble, amounts[1]));
  assert_ok(km_mixture_set(mixture, chi_parameter, chi));
  return mixture;
}

static void homopolymers_demix_as_flory_and_huggins_say(void **state) {
  (void)state;
  const km_block other = {1, 1, {0, 1}};
  const km_parameter phi = {KM_PARAMETER_PHI_POLYMER, {1}};
  km_diagram_options options = options_for(0, NULL);
  options.x = (km_diagram_axis){"phiA", 0, 1, 1, &phi, rates};
  options.y = (km_diagram_axis){"chi", 1, 2, 1, &chi_parameter, rates};
  options.rows = 3;
  json_t *result = solve(blend(&other, 1, 4, 1, KM_FIXED_PHI, (double[]){1, 0}), &options);
  assert_near(number(entry(result, "critical_points", 0), "phiA"), 1.0 / 3, 1e-5);
  assert_near(number(entry(result, "critical_points", 0), "chi"), 9.0 / 8, 1e-5);
  json_decref(result);

  /* Equal chains coexist at phi and 1 - phi, where ln(phi / (1 - phi)) = chi (2 phi - 1). */
  const km_parameter mu = {KM_PARAMETER_MU_POLYMER, {1}};
  options = options_for(0, NULL);
  options.x = (km_diagram_axis){"muA", -1, 2, 1, &mu, rates};
  result = solve(blend(&other, 1, 1, log(9) / 0.8, KM_FIXED_MU, (double[]){0, -1}), &options);
  assert_int_equal(json_array_size(json_object_get(result, "boundaries")), 1);
  assert_near(number(boundary(result, 0, "dis", "dis"), "muA"), 0, 1e-7);
  assert_near(tie_phi(entry(result, "boundaries", 0), 0), 0.1, 1e-7);
  assert_near(tie_phi(entry(result, "boundaries", 0), 1), 0.9, 1e-7);
  json_decref(result);
}

static const km_block copolymer[] = {{0, 0.45, {0, 1}}, {1, 0.55, {1, 2}}};

/* The canonical free energy on one side of a boundary, by the job that solves one phase. */
static double helmholtz(const json_t *own, size_t side, double chi, double phi) {
  km_mixture *mixture = blend(copolymer, 2, 1, chi, KM_FIXED_PHI, (double[]){1 - phi, phi});
  km_phase_options options;
  km_phase_options_init(&options);
  const json_t *tie = json_object_get(own, "coexistence");
  options.name = json_string_value(entry(tie, "phases", side));
  const json_t *core = entry(tie, "domain_monomers", side);
  options.core = json_is_null(core) ? 0 : UINT64_C(1) << json_integer_value(core);
  options.accuracy = 1e-7;
  km_phase *phase = NULL;
  double value = 0;
  assert_ok(km_phase_solve(test_context, mixture, &options, &phase));
  assert_ok(km_scft_get_quantity(km_phase_solver(phase), KM_SCFT_HELMHOLTZ, &value));
  km_phase_destroy(phase);
  km_mixture_destroy(mixture);
  return value;
}

/* The chord between the two ends has the slope of each free energy there. */
static void check_common_tangent(const json_t *own, double chi) {
  const double chord =
      (helmholtz(own, 1, chi, tie_phi(own, 1)) - helmholtz(own, 0, chi, tie_phi(own, 0))) /
      (tie_phi(own, 1) - tie_phi(own, 0));
  for (size_t side = 0; side < 2; side++) {
    const double phi = tie_phi(own, side);
    const double step = fmin(phi, 1 - phi) / 100;
    const double rise =
        helmholtz(own, side, chi, phi + step) - helmholtz(own, side, chi, phi - step);
    assert_near(rise / (2 * step), chord, 1e-4);
  }
  const json_t *tie = json_object_get(own, "coexistence");
  assert_near(json_number_value(entry(tie, "mu", 1)) - json_number_value(entry(tie, "mu", 0)),
              chord, 1e-4);
}

static void keep_warning(void *user, const char *message) {
  snprintf(user, 256, "%s", message);
}

static void the_result_lists_its_warnings_with_no_job_around_it(void **state) {
  (void)state;
  char warning[256] = "";
  km_diagram_options options = options_for(2, simple_phases + 1);
  options.x = (km_diagram_axis){"f", 0.4, 0.46, 2, f_parameters, rates};
  options.accuracy = 1e-2;
  options.tolerance = 1e-6;
  options.on_warning = keep_warning;
  options.user = warning;
  json_t *result = solve(diblock(0.4, 12, 1), &options);
  assert_non_null(strstr(warning, "exceed the tolerance"));
  assert_int_equal(json_array_size(json_object_get(result, "warnings")), 1);
  assert_string_equal(json_string_value(entry(result, "warnings", 0)), warning);
  json_decref(result);
}

/* A symmetric diblock orders from chi N = 10.495. */
static void a_liquid_past_its_spinodal_is_unknown(void **state) {
  (void)state;
  km_diagram_options options = options_for(1, simple_phases);
  options.x = (km_diagram_axis){"chi", 1, 10.49, 1, &chi_parameter, rates};
  json_t *result = solve(diblock(0.5, 1, 1), &options);
  assert_int_equal(json_array_size(json_object_get(result, "unstable_liquids")), 0);
  json_decref(result);

  options.x.to = 10.5;
  result = solve_with(diblock(0.5, 1, 1), &options, KM_ERROR_CONVERGENCE, "past its spinodal");
  assert_true(json_is_false(json_object_get(result, "converged")));
  assert_near(number(entry(result, "unstable_liquids", 0), "chi"), 10.5, 1e-9);
  assert_near(number(boundary(result, 0, "dis", "unknown"), "chi"), 10.495, 5e-4);
  const json_t *region = entry(entry(result, "rows", 0), "regions", 1);
  assert_string_equal(json_string_value(json_object_get(region, "cause")), "unstable liquid");
  json_decref(result);
}

/* Equal chains coexist at phi and 1 - phi, where ln(phi / (1 - phi)) = chi (2 phi - 1). */
static void a_symmetric_blend_has_one_binodal_along_chi_and_phi(void **state) {
  (void)state;
  const km_block other = {1, 1, {0, 1}};
  const km_parameter amount = {KM_PARAMETER_PHI_POLYMER, {1}};
  const double fractions[] = {0.01, 0.1, 0.3, 0.45};
  for (int index = 0; index < 4; index++) {
    const double phi = fractions[index];
    const double chi = log(phi / (1 - phi)) / (2 * phi - 1);
    km_diagram_options options = options_for(0, NULL);
    options.x = (km_diagram_axis){"chi", 1, 5, 1, &chi_parameter, rates};
    json_t *result =
        solve(blend(&other, 1, 1, 1, KM_FIXED_PHI, (double[]){1 - phi, phi}), &options);
    assert_int_equal(json_array_size(json_object_get(result, "boundaries")), 1);
    const json_t *own = boundary(result, 0, "dis", "dis + dis");
    assert_near(number(own, "chi"), chi, number(own, "error") + 1e-6);
    assert_true(number(own, "error") <= number(result, "tolerance"));
    json_decref(result);

    /* Both ends are given, whether the range holds both, one or neither. */
    const double ranges[][2] = {{0, 1}, {0, 0.5}, {0.48, 0.51}};
    for (int range = 0; range < 3; range++) {
      const double from = ranges[range][0];
      options.x = (km_diagram_axis){"phiA", from, ranges[range][1], 1, &amount, rates};
      result = solve(blend(&other, 1, 1, chi, KM_FIXED_PHI, (double[]){1 - from, from}), &options);
      assert_int_equal(json_array_size(json_object_get(result, "boundaries")), 1);
      own = boundary(result, 0, "dis", "dis");
      assert_near(tie_phi(own, 0), phi, number(own, "error") + 1e-6);
      assert_near(tie_phi(own, 1), 1 - phi, number(own, "error") + 1e-6);
      assert_true(number(own, "error") <= number(result, "tolerance"));
      json_decref(result);
    }
  }
}

/* Three equal chains that all repel alike part into three liquids. Each has 1 - 2 s of its own
 * chain and s of the others, where ln((1 - 2 s) / s) = chi (1 - 3 s). */
static void three_liquids_coexist_in_a_triangle(void **state) {
  (void)state;
  const double scarce = 0.05;
  const double chi = log((1 - 2 * scarce) / scarce) / (1 - 3 * scarce);
  km_mixture *mixture = NULL;
  km_parameter amounts[3];
  assert_ok(km_mixture_create(test_context, KM_CHAIN_THREAD, 3, (double[]){1, 1, 1}, &mixture));
  for (int i = 0; i < 3; i++) {
    amounts[i] = (km_parameter){KM_PARAMETER_PHI_POLYMER, {i}};
    assert_ok(km_mixture_add_polymer(mixture, 1, &(km_block){i, 1, {0, 1}}, KM_FIXED_PHI,
                                     i == 0 ? 0.02 : 0.49));
    assert_ok(km_mixture_set(mixture, (km_parameter){KM_PARAMETER_CHI, {i, (i + 1) % 3}}, chi));
  }
  km_diagram_options options = options_for(0, NULL);
  options.x = (km_diagram_axis){"phiA", 0.02, 0.98, 3, amounts, (double[]){1, -0.5, -0.5}};
  json_t *result = solve(mixture, &options);
  assert_int_equal(json_array_size(json_object_get(result, "boundaries")), 2);
  const json_t *edges[] = {boundary(result, 0, "dis + dis", "dis + dis + dis"),
                           boundary(result, 1, "dis + dis + dis", "dis")};
  assert_near(number(edges[0], "phiA"), scarce, 1e-6);
  assert_near(number(edges[1], "phiA"), 1 - 2 * scarce, 1e-6);

  /* By the lever rule, at the middle of the region. */
  const json_t *three = entry(entry(result, "rows", 0), "coexistences", 1);
  const double middle = (number(three, "from") + number(three, "to")) / 2;
  for (size_t phase = 0; phase < 3; phase++) {
    const json_t *phi = entry(three, "phi", phase);
    size_t rich = 0;
    for (size_t s = 0; s < 3; s++) {
      const double own = json_number_value(json_array_get(phi, s));
      assert_near(own, own > 0.5 ? 1 - 2 * scarce : scarce, 1e-6);
      rich = own > 0.5 ? s : rich;
    }
    assert_near(json_number_value(entry(three, "amounts", phase)),
                ((rich == 0 ? middle : (1 - middle) / 2) - scarce) / (1 - 3 * scarce), 1e-6);
  }
  json_decref(result);
}

static void a_diblock_with_homopolymer_has_a_common_tangent(void **state) {
  (void)state;
  const km_parameter amounts[] = {{KM_PARAMETER_PHI_POLYMER, {1}}, {KM_PARAMETER_MU_POLYMER, {1}}};
  km_diagram_options options = options_for(2, simple_phases);
  options.x = (km_diagram_axis){NULL, 0.1, 0.5, 1, &amounts[0], rates};
  json_t *closed = solve(blend(copolymer, 2, 1, 11, KM_FIXED_PHI, (double[]){0.9, 0.1}), &options);
  const json_t *own = boundary(closed, 0, "lam", "dis");
  check_common_tangent(own, 11);

  options.x = (km_diagram_axis){NULL, -4, 0, 1, &amounts[1], rates};
  json_t *open = solve(blend(copolymer, 2, 1, 11, KM_FIXED_MU, (double[]){0, -4}), &options);
  for (size_t side = 0; side < 2; side++) {
    assert_near(tie_phi(boundary(open, 0, "lam", "dis"), side), tie_phi(own, side), 4e-4);
  }
  json_decref(open);
  json_decref(closed);

  /* Along chi, two phases coexist until a tie line ends at the blend's own composition. */
  options = options_for(2, (const char *[]){"lam", "hex"});
  options.x = (km_diagram_axis){NULL, 9.6, 10.4, 1, &chi_parameter, rates};
  options.scan_points = 3;
  closed = solve(blend(copolymer, 2, 1, 9.6, KM_FIXED_PHI, (double[]){0.8, 0.2}), &options);
  own = boundary(closed, 0, "hex + lam", "lam");
  assert_near(tie_phi(own, 1), 0.2, 1e-6);
  assert_true(tie_phi(own, 0) < 0.19);
  check_common_tangent(own, number(own, "x"));
  json_decref(closed);
}

static void three_phases_of_a_blend_meet_at_one_chi_from_any_range(void **state) {
  (void)state;
  const double ranges[][2] = {{9.6, 10.4}, {8.5, 12}};
  double places[2];
  double error = 0;
  for (size_t index = 0; index < 2; index++) {
    km_diagram_options options = options_for(3, simple_phases);
    options.x =
        (km_diagram_axis){NULL, ranges[index][0], ranges[index][1], 1, &chi_parameter, rates};
    json_t *result = solve(
        blend(copolymer, 2, 1, ranges[index][0], KM_FIXED_PHI, (double[]){0.8, 0.2}), &options);
    const json_t *own = boundary(result, index, "hex + dis", "hex + lam");
    places[index] = number(own, "x");
    error += number(own, "error");
    json_decref(result);
  }
  assert_near(places[0], places[1], error);
}

/* A symmetric diblock with equal amounts of its two homopolymers, which are a fifth as long. By
 * symmetry the line passes through a corner of the three-phase triangle, where the layers are about
 * to unbind. They must touch the tangent plane of the two liquids there. */
static void swollen_layers_meet_two_liquids_at_one_point(void **state) {
  (void)state;
  const double ranges[][2] = {{0.3, 0.47}, {0.43, 0.46}};
  const km_parameter amounts[] = {{KM_PARAMETER_PHI_POLYMER, {1}},
                                  {KM_PARAMETER_PHI_POLYMER, {2}},
                                  {KM_PARAMETER_PHI_POLYMER, {0}}};
  double places[2];
  double error = 0;
  for (size_t index = 0; index < 2; index++) {
    const double phi = ranges[index][0];
    km_mixture *mixture = blend((km_block[]){{0, 0.5, {0, 1}}, {1, 0.5, {1, 2}}}, 2, 0.2, 13,
                                KM_FIXED_PHI, (double[]){1 - 2 * phi, phi});
    assert_ok(km_mixture_add_polymer(mixture, 1, &(km_block){1, 0.2, {0, 1}}, KM_FIXED_PHI, phi));
    km_diagram_options options = options_for(2, simple_phases);
    options.x = (km_diagram_axis){NULL, phi, ranges[index][1], 3, amounts, (double[]){1, 1, -2}};
    options.accuracy = 1e-4;
    options.scan_points = 3;
    json_t *result = solve(mixture, &options);
    assert_int_equal(json_array_size(json_object_get(result, "boundaries")), 1);
    const json_t *own = boundary(result, 0, "lam", "lam + dis + dis");
    places[index] = number(own, "x");
    error += number(own, "error");
    assert_near(tie_phi(own, 1) + tie_phi(own, 2),
                1 - json_number_value(
                        json_array_get(entry(json_object_get(own, "coexistence"), "phi", 1), 0)),
                1e-4);
    json_decref(result);
  }
  assert_near(places[0], places[1], error);
  assert_true(error < 4e-3);
}

/* A long homopolymer leaves a diblock's layers until their A block has grown enough to hold it. */
static void a_blend_along_its_block_lengths_comes_to_rest(void **state) {
  (void)state;
  km_diagram_options options = options_for(3, simple_phases);
  options.x = (km_diagram_axis){"f", 0.36, 0.6, 2, f_parameters, rates};
  options.accuracy = 1e-4;
  options.scan_points = 4;
  json_t *result = solve(blend((km_block[]){{0, 0.36, {0, 1}}, {1, 0.64, {1, 2}}}, 2, 0.75, 17,
                               KM_FIXED_PHI, (double[]){0.7, 0.3}),
                         &options);
  assert_int_equal(json_array_size(json_object_get(result, "boundaries")), 2);
  assert_near(tie_phi(boundary(result, 0, "lam + dis", "lam"), 0), 0.3, 1e-3);
  boundary(result, 1, "lam", "hex");
  assert_true(number(result, "rounds") < 80);
  json_decref(result);
}

/* The symmetric triblock, as both of its end blocks grow. */
static json_t *solve_triblock(double from, double to, km_diagram_options options) {
  km_mixture *mixture = NULL;
  const km_block blocks[] = {{0, from, {0, 1}}, {1, 1 - 2 * from, {1, 2}}, {2, from, {2, 3}}};
  assert_ok(km_mixture_create(test_context, KM_CHAIN_THREAD, 3, (double[]){1, 1, 1}, &mixture));
  assert_ok(km_mixture_add_polymer(mixture, 3, blocks, KM_FIXED_PHI, 1));
  km_parameter ends[3];
  for (int i = 0; i < 3; i++) {
    assert_ok(km_mixture_set(mixture, (km_parameter){KM_PARAMETER_CHI, {i, (i + 1) % 3}},
                             i == 2 ? 35 : 13));
    ends[i] = (km_parameter){KM_PARAMETER_BLOCK_LENGTH, {0, i}};
  }
  options.x = (km_diagram_axis){"fA", from, to, 3, ends, (double[]){1, -2, 1}};
  options.scan_points = 2;
  return solve(mixture, &options);
}

static void a_triblock_forms_the_alternating_gyroid(void **state) {
  (void)state;
  km_diagram_options options = options_for(2, (const char *[]){"lam", "alt-gyroid"});
  options.accuracy = 1e-3;
  options.tolerance = 5e-3;
  json_t *result = solve_triblock(0.235, 0.27, options);
  assert_true(number(boundary(result, 0, "alt-gyroid", "lam"), "error") < 5e-3);
  json_decref(result);
}

/* By symmetry, a single diamond of either end block has the other in its second network. */
static void one_solution_from_several_seeds_is_one_region(void **state) {
  (void)state;
  km_diagram_options options = options_for(2, (const char *[]){"single-diamond", "alt-diamond"});
  options.accuracy = 1e-4;
  json_t *result = solve_triblock(0.204, 0.215, options);
  const json_t *regions = json_object_get(entry(result, "rows", 0), "regions");
  assert_int_equal(json_array_size(regions), 1);
  assert_string_equal(json_string_value(json_object_get(json_array_get(regions, 0), "phase")),
                      "alt-diamond");
  json_decref(result);
}

/* In this star, monomer 2 gathers in the holes between spheres of monomer 1. That rock salt grows
 * from the seed of fcc, and lies far below bcc, which is fcc's usual relative. */
static void a_packing_with_filled_holes_is_found(void **state) {
  (void)state;
  const double chi[4][4] = {{0, 40.7, 45.8, 26.8}, {0, 0, 45.6, 38.9}, {0, 0, 0, 46.7}};
  const km_block arms[] = {
      {1, 0.31, {0, 1}}, {2, 0.24, {0, 2}}, {3, 0.225, {0, 3}}, {0, 0.225, {0, 4}}};
  km_mixture *mixture = NULL;
  assert_ok(km_mixture_create(test_context, KM_CHAIN_THREAD, 4, (double[]){1, 1, 1, 1}, &mixture));
  assert_ok(km_mixture_add_polymer(mixture, 4, arms, KM_FIXED_PHI, 1));
  for (int pair = 0; pair < 16; pair++) {
    const km_parameter parameter = {KM_PARAMETER_CHI, {pair / 4, pair % 4}};
    assert_ok(pair / 4 < pair % 4 ? km_mixture_set(mixture, parameter, chi[pair / 4][pair % 4])
                                  : KM_OK);
  }
  km_diagram_options options = options_for(
      5, (const char *[]){"hex:1", "bcc:1", "fcc:1", "alt-spheres:1:2", "tiling-6-6-6:1:2"});
  options.x = (km_diagram_axis){"f", 0.31, 0.315, 2, f_parameters, rates};
  options.scan_points = 2;
  options.accuracy = 1e-3;
  json_t *result = solve(mixture, &options);
  assert_string_equal(
      json_string_value(json_object_get(entry(entry(result, "rows", 0), "regions", 0), "phase")),
      "fcc");
  json_decref(result);
}

static void wrong_axes_are_refused(void **state) {
  (void)state;
  km_mixture *mixture = diblock(0.3, 15, 1);
  km_diagram *diagram = NULL;
  km_diagram_options options = options_for(0, NULL);
  assert_fails(km_diagram_create(test_context, mixture, NULL, &diagram), KM_ERROR_INPUT,
               "no range");
  options.x = (km_diagram_axis){"f", 0.3, 1.1, 2, f_parameters, rates};
  assert_fails(km_diagram_create(test_context, mixture, &options, &diagram), KM_ERROR_INPUT,
               "block 0 1 at f = 1.1");
  options.x = (km_diagram_axis){"between", 0.3, 0.5, 2, f_parameters, rates};
  assert_fails(km_diagram_create(test_context, mixture, &options, &diagram), KM_ERROR_INPUT,
               "name of an axis");
  assert_null(diagram);
  km_mixture_destroy(mixture);
}

TEST_MAIN(cmocka_unit_test(spheres_meet_cylinders_where_pscf_has_it),
          cmocka_unit_test(the_critical_point_is_where_cylinders_touch_the_spinodal),
          cmocka_unit_test(order_is_found_just_above_the_critical_point),
          cmocka_unit_test(the_result_lists_its_warnings_with_no_job_around_it),
          cmocka_unit_test(a_liquid_past_its_spinodal_is_unknown),
          cmocka_unit_test(a_symmetric_blend_has_one_binodal_along_chi_and_phi),
          cmocka_unit_test(three_liquids_coexist_in_a_triangle),
          cmocka_unit_test(homopolymers_demix_as_flory_and_huggins_say),
          cmocka_unit_test(a_diblock_with_homopolymer_has_a_common_tangent),
          cmocka_unit_test(three_phases_of_a_blend_meet_at_one_chi_from_any_range),
          cmocka_unit_test(swollen_layers_meet_two_liquids_at_one_point),
          cmocka_unit_test(a_blend_along_its_block_lengths_comes_to_rest),
          cmocka_unit_test(a_triblock_forms_the_alternating_gyroid),
          cmocka_unit_test(one_solution_from_several_seeds_is_one_region),
          cmocka_unit_test(a_packing_with_filled_holes_is_found),
          cmocka_unit_test(wrong_axes_are_refused))
