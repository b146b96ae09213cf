/* Sets of coefficients: their order, access, and arithmetic. */
#include <math.h>

#include "fixture.h"

static void the_order_is_by_degree_then_m_then_n(void **state) {
  (void)state;
  int index = 0;
  for (int l = 0; l <= KM_MAX_DEGREE; l++) {
    assert_int_equal(km_coefficients_start(l), index);
    for (int m = -l; m <= 0; m++) {
      for (int n = -l; n <= (m < 0 ? l : 0); n++, index++) {
        assert_true(km_coefficients_stores(m, n) && km_coefficients_has(l, l, m, n));
        assert_true(km_coefficients_index(l, m, n) == index &&
                    km_coefficients_index(l, -m, -n) == index);
      }
    }
    assert_int_equal(KM_COEFFICIENTS_COUNT(l), index);
  }
  assert_int_equal(KM_COEFFICIENTS_COUNT(4), 1 + 5 + 13 + 25 + 41);
}

static void the_inline_functions_work_on_the_host(void **state) {
  (void)state;
  double set[KM_COEFFICIENTS_REALS(2)] = {0};
  double sum[KM_COEFFICIENTS_REALS(2)] = {1};
  km_coefficients_set(set, 2, 2, -1, (km_complex){3, 4});
  km_coefficients_set(set, 2, 0, 0, (km_complex){5, 6});
  km_coefficients_add(2, 2, set, sum);
  km_coefficients_scale(2, 0.5, sum);
  const double expected[KM_COEFFICIENTS_REALS(2)] = {0.5, [18] = -3, [19] = 4, [36] = 5};
  assert_memory_equal(sum, expected, sizeof sum);
  float floats[KM_COEFFICIENTS_REALS(2)] = {0};
  km_coefficients_set_single(floats, 2, -1, 1, (km_complex){3, 4});
  assert_near(km_coefficients_get_single(floats, 2, 1, -1).im, -4, 0);
}

static void setting_one_half_sets_the_other(void **state) {
  (void)state;
  const int l = 3;
  km_harmonics *plan = new_plan(l + 1, KM_HARMONICS_DIRECT, 0);
  km_buffer *sets = poisoned(3 * set_reals(l + 1));
  for (int m = -l; m <= l; m++) {
    for (int n = -l; n <= l; n++) {
      const km_complex value = {m + 0.5, m == 0 && n == 0 ? 0 : n + 0.25};
      const double sign = pow(-1, m + n);
      km_complex same;
      km_complex other;
      assert_ok(km_harmonics_set(plan, sets, 1, l, m, n, value));
      assert_ok(km_harmonics_get(plan, sets, 1, l, m, n, &same));
      assert_ok(km_harmonics_get(plan, sets, 1, l, -m, -n, &other));
      assert_true(same.re == value.re && same.im == value.im);
      assert_true(other.re == sign * value.re && other.im == -sign * value.im);
    }
  }
  const double *all = to_host(sets);
  for (int64_t i = 0; i < 3 * set_reals(l + 1); i++) {
    const int64_t in_set = i - set_reals(l + 1);
    assert_true(isfinite(all[i]) == (in_set >= set_reals(l - 1) && in_set < set_reals(l)));
  }
}

static void degrees_are_read_and_written_as_reals(void **state) {
  (void)state;
  const int64_t reals = set_reals(4);
  km_harmonics *plan = new_plan(4, KM_HARMONICS_DIRECT, 0);
  const double *values = random_reals(2 * reals, 1);
  const km_buffer *sets = to_device(values, 2 * reals);
  km_buffer *copy = poisoned(2 * reals);
  double *back = new_reals(reals);
  assert_ok(km_harmonics_read(plan, sets, 0, KM_ALL_DEGREES, back));
  assert_ok(km_harmonics_write(plan, copy, 0, KM_ALL_DEGREES, back));
  for (int l = 4; l >= 0; l--) {
    assert_ok(km_harmonics_read(plan, sets, 1, l, back));
    assert_memory_equal(back, values + reals + set_reals(l - 1),
                        (4 * l * (l + 1) + 2) * sizeof *back);
    assert_ok(km_harmonics_write(plan, copy, 1, l, back));
  }
  assert_memory_equal(to_host(copy), values, 2 * reals * sizeof *values);
}

static const int sizes[][2] = {{0, 1}, {0, 70001}, {1, 3},   {4, 0},  {4, 1},
                               {4, 2}, {4, 6007},  {9, 131}, {33, 7}, {64, 2}}; /* degree, count */

static void sets_are_added_and_scaled(void **state) {
  for (int size = 0; size < COUNT_OF(sizes); size++) {
    km_harmonics *plan = new_plan(sizes[size][0], KM_HARMONICS_DIRECT, 0);
    const int64_t count = sizes[size][1];
    const int64_t reals = count * set_reals(sizes[size][0]);
    const double *x = random_reals(reals, 1);
    const double *y = random_reals(reals + 1, 1);
    km_buffer *target = to_device(y, reals + 1);
    assert_ok(km_harmonics_add(plan, count, 0.75, to_device(x, reals), target));
    assert_ok(km_harmonics_scale(plan, count, -3, target));
    assert_ok(km_harmonics_add(plan, count, 1, target, target));
    const double *got = to_host(target);
    for (int64_t i = 0; i < reals; i++) {
      assert_near(got[i], (double)(-6 * (y[i] + 0.75L * x[i])), 30 * rounding());
    }
    assert_near(got[reals], y[reals], 0);
    release_all(state);
  }
}

static void check_sum(km_harmonics *plan, int64_t count, int64_t reals, const double *sets,
                      const double *weights, km_harmonics_total total) {
  const km_buffer *terms = to_device(sets, count * reals);
  const km_buffer *factors = weights == NULL ? NULL : to_device(weights, count);
  km_buffer *results[2] = {poisoned(reals), poisoned(reals)};
  for (int run = 0; run < 2; run++) {
    assert_ok(km_harmonics_sum(plan, count, terms, factors, total, results[run]));
  }
  const double *got = to_host(results[0]);
  assert_memory_equal(got, to_host(results[1]), reals * sizeof *got);
  for (int64_t i = 0; i < reals; i++) {
    long double sum = 0;
    long double weight = 0;
    for (int64_t set = 0; set < count; set++) {
      const long double factor = weights == NULL ? 1 : weights[set];
      sum += factor * sets[set * reals + i];
      weight += factor;
    }
    const long double divisor = total == KM_HARMONICS_MEAN && count > 0 ? weight : 1;
    /* Whatever the precision, only the last rounding is in it. */
    assert_near(got[i], (double)(sum / divisor),
                (double)((fabsl(sum) * rounding() + weight * 0x1p-51) / divisor));
  }
}

static void sums_and_means_match_a_plain_loop(void **state) {
  for (int size = 0; size < COUNT_OF(sizes); size++) {
    km_harmonics *plan = new_plan(sizes[size][0], KM_HARMONICS_DIRECT, 0);
    const int64_t count = sizes[size][1];
    const int64_t reals = set_reals(sizes[size][0]);
    const double *sets = random_reals(count * reals, 1);
    double *weights = random_reals(count, 2);
    for (int64_t i = 0; i < count; i++) {
      weights[i] = fabs(weights[i]);
    }
    check_sum(plan, count, reals, sets, NULL, KM_HARMONICS_SUM);
    check_sum(plan, count, reals, sets, NULL, KM_HARMONICS_MEAN);
    check_sum(plan, count, reals, sets, weights, KM_HARMONICS_MEAN);
    release_all(state);
  }
}

TEST_MAIN(IN_DOUBLE(the_order_is_by_degree_then_m_then_n),
          IN_DOUBLE(the_inline_functions_work_on_the_host),
          IN_BOTH_PRECISIONS(setting_one_half_sets_the_other),
          IN_BOTH_PRECISIONS(degrees_are_read_and_written_as_reals),
          IN_BOTH_PRECISIONS(sets_are_added_and_scaled),
          IN_BOTH_PRECISIONS(sums_and_means_match_a_plain_loop))
