#include "support/support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  EXIT_SKIPPED = 77
};

km_context *test_context;

void test_start(int argc, char **argv) {
  km_context_options options;
  km_context_options_init(&options);
  options.device = argc > 1 && strcmp(argv[1], "cuda") == 0 ? KM_DEVICE_CUDA : KM_DEVICE_CPU;
  if (argc > 2) {
    cmocka_set_test_filter(argv[2]);
  }
  const km_status status = km_context_create(&options, &test_context);
  if (status != KM_OK) {
    const bool skipped = status == KM_ERROR_DEVICE;
    printf("%s: %s\n", skipped ? "Skipped" : "Failed", km_context_message(test_context));
    km_context_destroy(test_context);
    exit(skipped ? EXIT_SKIPPED : EXIT_FAILURE);
  }
}

int test_finish(int failures) {
  km_context_destroy(test_context);
  return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

void check_status(km_status got, km_status expected, const char *words, const char *file,
                  int line) {
  const char *message = km_context_message(test_context);
  if (got != expected || strstr(message, words) == NULL) {
    print_error("status %d, expected %d with \"%s\"; the message is: %s\n", got, expected, words,
                message);
    _fail(file, line);
  }
}

void check_near(double got, double expected, double tolerance, const char *file, int line) {
  if (!(fabs(got - expected) <= tolerance)) {
    print_error("%.17g is %.3g from %.17g, beyond %.3g\n", got, got - expected, expected,
                tolerance);
    _fail(file, line);
  }
}

/* SplitMix64 (Steele, Lea and Flood 2014). */
double test_random(uint64_t *state) {
  *state += 0x9e3779b97f4a7c15U;
  uint64_t bits = *state;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
  return (double)((bits ^ (bits >> 31)) >> 11) * 0x1p-52 - 1;
}

km_buffer *test_buffer(const void *host, int64_t bytes) {
  km_buffer *buffer = NULL;
  assert_ok(km_buffer_create(test_context, bytes, &buffer));
  assert_ok(km_buffer_write(buffer, 0, bytes, host));
  return buffer;
}
