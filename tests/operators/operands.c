#include "operands.h"

static int64_t bytes_of(const operand *array) {
  return array->count * (int64_t)sizeof(double);
}

operand operand_create(int64_t count) {
  static uint64_t seed = 3;
  operand array = {count, test_calloc((size_t)count + 1, sizeof(double)), NULL};
  for (int64_t i = 0; i < count; i++) {
    array.host[i] = test_random(&seed);
  }
  array.buffer = test_buffer(array.host, bytes_of(&array));
  return array;
}

void operand_destroy(operand *array) {
  test_free(array->host);
  km_buffer_destroy(array->buffer);
}

void operand_upload(const operand *array) {
  assert_ok(km_buffer_write(array->buffer, 0, bytes_of(array), array->host));
}

void operand_download(const operand *array) {
  assert_ok(km_buffer_read(array->buffer, 0, bytes_of(array), array->host));
}

exact operand_get(const operand *array, int64_t index) {
  return array->host[2 * index] + I * (long double)array->host[2 * index + 1];
}

void operand_set(const operand *array, int64_t index, exact value) {
  array->host[2 * index] = (double)creall(value);
  array->host[2 * index + 1] = (double)cimagl(value);
}

void check_operand(const operand *array, double tolerance, const char *file, int line) {
  double *got = test_calloc((size_t)array->count + 1, sizeof *got);
  assert_ok(km_buffer_read(array->buffer, 0, bytes_of(array), got));
  for (int64_t i = 0; i < array->count; i++) {
    check_near(got[i], array->host[i], tolerance, file, line);
  }
  test_free(got);
}

bool test_on_gpu(void) {
  return km_context_device(test_context) == KM_DEVICE_CUDA;
}

km_context *context_with(km_device device, int threads) {
  km_context_options options;
  km_context_options_init(&options);
  options.device = device;
  options.threads = threads;
  km_context *context = NULL;
  assert_int_equal(km_context_create(&options, &context), KM_OK);
  return context;
}
