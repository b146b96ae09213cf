/* What every test program shares. A program takes the back end, cpu or cuda, as its argument, and
 * after that an optional pattern of the tests to run. */
#ifndef KM_TESTS_SUPPORT_H
#define KM_TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "kmatter/kmatter.h"

/* The context on the back end under test. */
extern km_context *test_context;

/* Opens test_context. Without a GPU, a cuda run says why and exits as skipped. */
void test_start(int argc, char **argv);
int test_finish(int failures);

#define TEST_MAIN(...)                                                                             \
  int main(int argc, char **argv) {                                                                \
    const struct CMUnitTest tests[] = {__VA_ARGS__};                                               \
    test_start(argc, argv);                                                                        \
    return test_finish(cmocka_run_group_tests(tests, NULL, NULL));                                 \
  }

void check_status(km_status got, km_status expected, const char *words, const char *file, int line);
void check_near(double got, double expected, double tolerance, const char *file, int line);

#define assert_ok(call) check_status(call, KM_OK, "", __FILE__, __LINE__)
/* The call gives this status, and the message holds these words. */
#define assert_fails(call, status, words) check_status(call, status, words, __FILE__, __LINE__)
#define assert_near(got, expected, tolerance)                                                      \
  check_near(got, expected, tolerance, __FILE__, __LINE__)

/* The next number of a seeded sequence, uniform in [-1, 1). */
double test_random(uint64_t *state);

/* A new buffer on test_context with a copy of these bytes. */
km_buffer *test_buffer(const void *host, int64_t bytes);

#endif
