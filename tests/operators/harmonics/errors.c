/* A wrong call gives a status and a message, and changes nothing. */
#include <math.h>

#include "fixture.h"

#define assert_refused(call, words) assert_fails(call, KM_ERROR_INPUT, words)

static const km_harmonics_total sum = KM_HARMONICS_SUM;

static void wrong_options_make_no_plan(void **state) {
  (void)state;
  const size_t size = sizeof(km_harmonics_options);
  const struct {
    km_harmonics_options options;
    int degree;
    km_status status;
    const char *words;
  } cases[] = {
      {{.size = size}, -1, KM_ERROR_INPUT, "degree is -1"},
      {{.size = size}, 129, KM_ERROR_UNSUPPORTED, "0 to 128"},
      {{.size = 0}, 4, KM_ERROR_INPUT, "init macro"},
      {{size, .precision = 2}, 4, KM_ERROR_INPUT, "precision 2"},
      {{size, .method = 3}, 4, KM_ERROR_INPUT, "method 3"},
      {{size, .tolerance = -1e-6}, 4, KM_ERROR_INPUT, "tolerance"},
      {{size, .tolerance = NAN}, 4, KM_ERROR_INPUT, "tolerance"},
      {{size, .tolerance = 1e-13}, 4, KM_ERROR_UNSUPPORTED, "1e-12 or more"},
      {{size, KM_SINGLE, .tolerance = 1e-7}, 4, KM_ERROR_UNSUPPORTED, "single precision"},
      {{size, .orientations = -5}, 4, KM_ERROR_INPUT, "-5 orientations"},
  };
  for (int i = 0; i < COUNT_OF(cases); i++) {
    km_harmonics *plan = NULL;
    assert_fails(km_harmonics_create(test_context, cases[i].degree, &cases[i].options, &plan),
                 cases[i].status, cases[i].words);
    assert_null(plan);
  }
}

static void wrong_calls_on_sets_change_nothing(void **state) {
  (void)state;
  const int64_t reals = set_reals(2);
  km_harmonics *plan = new_plan(2, KM_HARMONICS_DIRECT, 0);
  double *values = random_reals(3 * reals, 1);
  km_buffer *sets = to_device(values, 3 * reals);
  km_buffer *last = view(sets, 2 * reals, reals);
  km_complex value = {1, 1};
  assert_refused(km_harmonics_get(plan, sets, 0, 3, 0, 0, &value), "(3, 0, 0) is out of range");
  assert_refused(km_harmonics_get(plan, sets, 0, -1, 0, 0, &value), "out of range");
  assert_refused(km_harmonics_get(plan, sets, 0, 1, 0, 0, NULL), "value is NULL");
  assert_refused(km_harmonics_set(plan, sets, 0, 1, 2, 0, value), "out of range");
  assert_refused(km_harmonics_set(plan, sets, 0, 1, 0, INT32_MIN, value), "out of range");
  assert_refused(km_harmonics_set(plan, sets, 0, 1, 0, 0, value), "imaginary part");
  assert_refused(km_harmonics_set(plan, sets, 3, 1, 1, 0, value), "no set 3");
  assert_refused(km_harmonics_set(plan, sets, -1, 1, 1, 0, value), "give 0 to 2");
  assert_refused(km_harmonics_read(plan, sets, 0, 3, values), "l = 3");
  assert_refused(km_harmonics_write(plan, sets, 0, -2, values), "KM_ALL_DEGREES");
  assert_refused(km_harmonics_write(plan, sets, 0, 0, NULL), "reals is NULL");
  assert_refused(km_harmonics_scale(plan, 4, 2, sets), "sets holds");
  assert_refused(km_harmonics_scale(plan, -1, 2, sets), "count is -1");
  assert_refused(km_harmonics_scale(plan, INT64_MAX, 2, sets), "count is");
  assert_refused(km_harmonics_add(plan, 1, 2, NULL, sets), "source is NULL");
  assert_refused(km_harmonics_add(plan, 2, 2, view(sets, reals, 2 * reals), sets), "overlap");
  assert_refused(km_harmonics_sum(plan, 3, sets, NULL, sum, last), "result and sets overlap");
  assert_refused(km_harmonics_sum(plan, 2, sets, last, sum, last), "result and weights overlap");
  assert_refused(km_harmonics_sum(plan, 2, sets, poisoned(1), sum, last), "weights holds");
  assert_refused(km_harmonics_sum(plan, 2, sets, NULL, 2, last), "total 2");
  assert_true(value.re == 1 && value.im == 1);
  assert_memory_equal(to_host(sets), values, 3 * reals * sizeof *values);
}

static void wrong_transforms_keep_the_analysis(void **state) {
  (void)state;
  const int64_t reals = set_reals(1);
  km_harmonics *plan = new_plan(1, KM_HARMONICS_DIRECT, 0);
  km_buffer *angles = to_device(random_reals(30, 3), 30);
  km_buffer *set = poisoned(reals);
  km_buffer *small = poisoned(9);
  assert_refused(km_harmonics_accumulate(plan, 10, angles, NULL), "km_harmonics_begin");
  assert_refused(km_harmonics_collect(plan, sum, set), "km_harmonics_begin");
  assert_ok(km_harmonics_begin(plan));
  assert_ok(km_harmonics_accumulate(plan, 10, angles, NULL));
  assert_refused(km_harmonics_evaluate(plan, 9, angles, small), "km_harmonics_load");
  assert_refused(km_harmonics_accumulate(plan, 11, angles, NULL), "angles holds");
  assert_refused(km_harmonics_accumulate(plan, 10, angles, small), "weights holds");
  assert_refused(km_harmonics_collect(plan, sum, small), "coefficients holds");
  assert_refused(km_harmonics_load(plan, small), "coefficients holds");
  assert_refused(km_harmonics_analyse(plan, 10, angles, NULL, sum, small), "coefficients holds");
  assert_refused(km_harmonics_analyse(plan, 10, angles, NULL, 7, set), "total 7");
  assert_refused(km_harmonics_analyse(plan, 10, angles, NULL, sum, angles), "and angles overlap");
  assert_refused(km_harmonics_analyse(plan, 10, angles, set, sum, set), "and weights overlap");
  assert_refused(km_harmonics_synthesise(plan, set, 10, angles, small), "densities holds");
  assert_refused(km_harmonics_synthesise(plan, set, 10, angles, angles), "and angles overlap");
  assert_refused(km_harmonics_synthesise(plan, set, 10, angles, set), "and coefficients overlap");
  assert_true(isnan(to_host(set)[0]) && isnan(to_host(small)[0]));
  assert_ok(km_harmonics_collect(plan, sum, set));
  assert_near(to_host(set)[0], 10, 0);
  assert_ok(km_harmonics_load(plan, set));
  assert_refused(km_harmonics_accumulate(plan, 10, angles, NULL), "km_harmonics_begin");
}

static bool refuse_to_go_on(void *user, const char *task, int64_t done, int64_t total) {
  (void)task;
  *(bool *)user = done > 0 && done < total;
  return false;
}

static void a_cancelled_analysis_cannot_be_collected(void **state) {
  (void)state;
  bool was_asked = false;
  km_context_options settings;
  km_context_options_init(&settings);
  settings.device = km_context_device(test_context);
  settings.progress = refuse_to_go_on;
  settings.progress_user = &was_asked;
  km_context *context = NULL;
  assert_ok(km_context_create(&settings, &context));
  const km_harmonics_options options = {sizeof options, .method = KM_HARMONICS_GRID,
                                        .tolerance = 0.1};
  km_harmonics *plan = NULL;
  assert_ok(km_harmonics_create(context, 1, &options, &plan));
  const int64_t count = 5000000;
  km_buffer *angles = NULL;
  assert_ok(km_buffer_create(context, 3 * count * real_bytes(), &angles));
  assert_ok(km_harmonics_begin(plan));
  assert_int_equal(km_harmonics_accumulate(plan, count, angles, NULL), KM_CANCELLED);
  assert_true(was_asked);
  assert_int_equal(km_harmonics_collect(plan, sum, angles), KM_ERROR_INPUT);
  km_buffer_destroy(angles);
  km_harmonics_destroy(plan);
  km_context_destroy(context);
}

TEST_MAIN(IN_DOUBLE(wrong_options_make_no_plan),
          IN_BOTH_PRECISIONS(wrong_calls_on_sets_change_nothing),
          IN_BOTH_PRECISIONS(wrong_transforms_keep_the_analysis),
          IN_DOUBLE(a_cancelled_analysis_cannot_be_collected))
