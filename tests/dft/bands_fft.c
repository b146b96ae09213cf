/* Our own transforms of a mesh, against FFTW's. */
#include "numeric/fft.h"

#include "core/memory.h"
#include "support/support.h"

static void compare_with_fftw(km_fft_shape shape, uint64_t *seed) {
  const int64_t points = km_fft_points(&shape);
  const int64_t doubles = 2 * km_fft_waves(&shape);
  km_pool pool = {.context = test_context};
  double *values = km_pool_host(&pool, points, sizeof(double));
  double *expected = km_pool_host(&pool, doubles, sizeof(double));
  double *found = km_pool_host(&pool, doubles, sizeof(double));
  for (int64_t i = 0; i < points; i++) {
    values[i] = test_random(seed);
  }
  double *mesh = km_pool_upload(&pool, values, points, sizeof(double));
  double *spectrum = km_pool_device(&pool, doubles, sizeof(double));
  km_fft own;
  km_fft fftw;
  assert_ok(km_fft_create(test_context, &shape, &own));
  shape.on_host = true;
  assert_ok(km_fft_create(test_context, &shape, &fftw));
  assert_ptr_not_equal(own.kernels, fftw.kernels);
  assert_ok(km_fft_forward(&fftw, values, expected));
  assert_ok(km_fft_forward(&own, mesh, spectrum));
  assert_ok(km_download(test_context, found, spectrum, doubles * (int64_t)sizeof(double)));
  for (int64_t i = 0; i < doubles; i++) {
    assert_near(found[i], expected[i], 1e-12);
  }
  assert_ok(km_fft_backward(&own, spectrum, mesh));
  assert_ok(km_download(test_context, found, mesh, points * (int64_t)sizeof(double)));
  for (int64_t i = 0; i < points; i++) {
    assert_near(found[i] / (double)points, values[i], 1e-14);
  }
  km_fft_destroy(&own);
  km_fft_destroy(&fftw);
  km_pool_release(&pool);
}

static void every_radix_on_every_axis(void **state) {
  (void)state;
  static const int64_t sizes[] = {2, 3, 64, 5, 6, 75, 8, 4, 108, 15, 20, 96};
  const int count = sizeof sizes / sizeof *sizes;
  uint64_t seed = 7;
  for (int i = 0; i < count; i++) {
    const km_fft_shape shape = {.rank = 3,
                                .size = {sizes[i], sizes[(i + 1) % count], sizes[(i + 2) % count]},
                                .batch = 1,
                                .prefers_own = true};
    compare_with_fftw(shape, &seed);
  }
}

TEST_MAIN(cmocka_unit_test(every_radix_on_every_axis))
