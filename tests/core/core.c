#include <math.h>

#include "core/arithmetic.h"
#include "core/buffer.h"
#include "numeric/fft.h"
#include "support/support.h"

static void buffer_keeps_its_bytes_and_its_bounds(void **state) {
  (void)state;
  const double values[3] = {1, 2, 3};
  double back[2] = {0};
  km_buffer *buffer = test_buffer(values, sizeof values);
  assert_ok(km_buffer_read(buffer, sizeof(double), sizeof back, back));
  assert_memory_equal(back, values + 1, sizeof back);
  assert_fails(km_buffer_read(buffer, 16, 16, back), KM_ERROR_INPUT, "24 bytes");
  assert_fails(km_buffer_check(test_context, buffer, "w", 4, 8), KM_ERROR_INPUT, "w holds");
  assert_fails(km_buffer_copy(buffer, buffer), KM_ERROR_INPUT, "overlap");
  km_buffer_destroy(buffer);
}

static void wrapped_memory_is_shared(void **state) {
  (void)state;
  const double values[2] = {4, 5};
  km_buffer *owner = test_buffer(values, sizeof values);
  km_buffer *view = NULL;
  assert_ok(km_buffer_wrap(test_context, (double *)km_buffer_data(owner) + 1, 8, &view));
  assert_ok(km_buffer_write(view, 0, 8, values));
  double back[2];
  assert_ok(km_buffer_read(owner, 0, sizeof back, back));
  assert_near(back[1], 4, 0);
  km_buffer_destroy(view);
  km_buffer_destroy(owner);
}

static void options_of_an_older_caller_get_the_defaults(void **state) {
  (void)state;
  km_context_options options = {.cuda_ordinal = 99, .threads = -1};
  km_context_options_fill(&options, offsetof(km_context_options, threads));
  km_context *context = NULL;
  assert_int_equal(km_context_create(&options, &context), KM_OK);
  km_context_destroy(context);
  options.size = 0;
  assert_int_equal(km_context_create(&options, &context), KM_ERROR_INPUT);
  km_context_destroy(context);
}

static void fft_finds_a_sine(void **state) {
  (void)state;
  double values[3][10];
  for (int i = 0; i < 3; i++) {
    for (int j = 0; j < 10; j++) {
      values[i][j] = sin(2 * KM_PI * (i / 3.0 + 2 * j / 10.0));
    }
  }
  km_complex waves[3][6] = {0};
  km_buffer *input = test_buffer(values, sizeof values);
  km_buffer *output = test_buffer(waves, sizeof waves);
  km_fft fft;
  const km_fft_shape shape = {.rank = 2, .size = {3, 10}, .batch = 1};
  assert_ok(km_fft_create(test_context, &shape, &fft));
  assert_ok(km_fft_forward(&fft, input->data, output->data));
  assert_ok(km_buffer_read(output, 0, sizeof waves, waves));
  for (int i = 0; i < 3; i++) {
    for (int j = 0; j < 6; j++) {
      assert_near(waves[i][j].re, 0, 1e-13);
      assert_near(waves[i][j].im, i == 1 && j == 2 ? -15 : 0, 1e-13);
    }
  }
  km_fft_destroy(&fft);
  km_buffer_destroy(input);
  km_buffer_destroy(output);
}

TEST_MAIN(cmocka_unit_test(buffer_keeps_its_bytes_and_its_bounds),
          cmocka_unit_test(wrapped_memory_is_shared),
          cmocka_unit_test(options_of_an_older_caller_get_the_defaults),
          cmocka_unit_test(fft_finds_a_sine))
