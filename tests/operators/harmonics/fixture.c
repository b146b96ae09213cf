#include "fixture.h"

#include <math.h>
#include <stdlib.h>

enum {
  MAX_OBJECTS = 512
};

typedef struct object {
  km_harmonics *plan;
  km_buffer *buffer;
  void *host;
} object;

km_precision precision;
static object objects[MAX_OBJECTS];
static int object_count;
static uint64_t seed;

static object *new_object(void) {
  assert_true(object_count < MAX_OBJECTS);
  objects[object_count] = (object){0};
  return &objects[object_count++];
}

int release_all(void **state) {
  (void)state;
  while (object_count > 0) {
    const object last = objects[--object_count];
    km_harmonics_destroy(last.plan);
    km_buffer_destroy(last.buffer);
    free(last.host);
  }
  return 0;
}

static int use(km_precision chosen) {
  precision = chosen;
  seed = 5;
  return 0;
}

int use_double(void **state) {
  (void)state;
  return use(KM_DOUBLE);
}

int use_single(void **state) {
  (void)state;
  return use(KM_SINGLE);
}

int64_t real_bytes(void) {
  return precision == KM_SINGLE ? sizeof(float) : sizeof(double);
}

int64_t set_reals(int degree) {
  return KM_COEFFICIENTS_REALS((int64_t)degree);
}

double least_tolerance(void) {
  return precision == KM_SINGLE ? 1e-6 : 1e-12;
}

double rounding(void) {
  return precision == KM_SINGLE ? 0x1p-24 : 0x1p-53;
}

km_harmonics *new_plan(int degree, km_harmonics_method method, double tolerance) {
  km_harmonics_options options;
  km_harmonics_options_init(&options);
  options.precision = precision;
  options.method = method;
  options.tolerance = tolerance;
  object *made = new_object();
  assert_ok(km_harmonics_create(test_context, degree, &options, &made->plan));
  return made->plan;
}

double *new_reals(int64_t count) {
  object *made = new_object();
  made->host = calloc((size_t)count + 1, sizeof(double));
  assert_non_null(made->host);
  return made->host;
}

double *random_reals(int64_t count, double size) {
  double *values = new_reals(count);
  for (int64_t i = 0; i < count; i++) {
    const double value = size * test_random(&seed);
    values[i] = precision == KM_SINGLE ? (float)value : value;
  }
  return values;
}

km_buffer *to_device(const double *values, int64_t count) {
  const void *bytes = values;
  if (precision == KM_SINGLE) {
    float *floats = (float *)new_reals(count);
    for (int64_t i = 0; i < count; i++) {
      floats[i] = (float)values[i];
    }
    bytes = floats;
  }
  object *made = new_object();
  made->buffer = test_buffer(bytes, count * real_bytes());
  return made->buffer;
}

km_buffer *poisoned(int64_t count) {
  double *values = new_reals(count);
  for (int64_t i = 0; i < count; i++) {
    values[i] = NAN;
  }
  return to_device(values, count);
}

km_buffer *view(const km_buffer *buffer, int64_t first, int64_t count) {
  object *made = new_object();
  assert_ok(km_buffer_wrap(test_context, (char *)km_buffer_data(buffer) + first * real_bytes(),
                           count * real_bytes(), &made->buffer));
  return made->buffer;
}

double *to_host(const km_buffer *buffer) {
  const int64_t count = km_buffer_bytes(buffer) / real_bytes();
  double *values = new_reals(count);
  void *bytes = precision == KM_SINGLE ? new_reals(count) : values;
  assert_ok(km_buffer_read(buffer, 0, km_buffer_bytes(buffer), bytes));
  for (int64_t i = 0; precision == KM_SINGLE && i < count; i++) {
    values[i] = ((const float *)bytes)[i];
  }
  return values;
}
