/* Arrays of doubles that a test keeps on both the host and the device. */
#ifndef KM_TESTS_OPERATORS_OPERANDS_H
#define KM_TESTS_OPERATORS_OPERANDS_H

#include <complex.h>

#include "support/support.h"

typedef long double complex exact;

typedef struct operand {
  int64_t count;
  double *host;
  km_buffer *buffer;
} operand;

/* Seeded random numbers. The buffer has just their size, so a sanitizer sees any step outside. */
operand operand_create(int64_t count);
void operand_destroy(operand *array);

void operand_upload(const operand *array);
void operand_download(const operand *array);

/* Elements of the host's copy, read as complex numbers. */
exact operand_get(const operand *array, int64_t index);
void operand_set(const operand *array, int64_t index, exact value);

/* Every number on the device is within `tolerance` of the host's. */
void check_operand(const operand *array, double tolerance, const char *file, int line);
#define assert_operand(array, tolerance) check_operand(array, tolerance, __FILE__, __LINE__)

#define assert_refused(call, words) assert_fails(call, KM_ERROR_INPUT, words)

bool test_on_gpu(void);

/* Another context: on the back end under test, or on the CPU. */
km_context *context_with(km_device device, int threads);

#endif
