#include "harness.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef BENCH_HAS_CUBLAS
#include <driver_types.h>
#endif

enum {
  NAME_WIDTH = 58,
  FEWEST_SAMPLES = 3,
  MAX_SAMPLES = 11,
  RANDOM_PERIOD = 1000003 /* a prime, so that no two columns of a matrix repeat each other */
};

/* A sample queues calls for this long, so that the wait for the device is a small part of it. */
static const double sample_seconds = 0.005;
static const double case_seconds = 1;

km_context *bench_context;

void bench_open(km_device device, bool on_default_stream) {
  km_context_options options;
  km_context_options_init(&options);
  options.device = device;
  if (on_default_stream) {
#ifdef BENCH_HAS_CUBLAS
    options.cuda_stream = cudaStreamLegacy;
#endif
  }
  km_context_destroy(bench_context);
  bench_check(km_context_create(&options, &bench_context));
}

bool bench_on_gpu(void) {
  return km_context_device(bench_context) == KM_DEVICE_CUDA;
}

void bench_check(km_status status) {
  if (status != KM_OK) {
    fprintf(stderr, "%s\n", km_context_message(bench_context));
    exit(EXIT_FAILURE);
  }
}

double bench_random(void) {
  static unsigned short state[3] = {1, 2, 3};
  return 2 * erand48(state) - 1;
}

void *bench_host(int64_t count, size_t size) {
  void *data = calloc((size_t)count, size);
  if (data == NULL) {
    fprintf(stderr, "the host's memory is too small for this benchmark; free some\n");
    exit(EXIT_FAILURE);
  }
  return data;
}

km_buffer *bench_buffer(const void *host, int64_t bytes) {
  km_buffer *buffer = NULL;
  bench_check(km_buffer_create(bench_context, bytes, &buffer));
  bench_check(km_buffer_write(buffer, 0, bytes, host));
  return buffer;
}

km_buffer *bench_random_buffer(int64_t count) {
  const int64_t size = sizeof(double);
  const int64_t period = count < RANDOM_PERIOD ? count : RANDOM_PERIOD;
  double *values = bench_host(period, sizeof *values);
  for (int64_t i = 0; i < period; i++) {
    values[i] = bench_random();
  }
  km_buffer *buffer = NULL;
  bench_check(km_buffer_create(bench_context, count * size, &buffer));
  bench_check(km_buffer_write(buffer, 0, period * size, values));
  free(values);
  /* The rest is filled on the device, by doubling. */
  double *data = km_buffer_data(buffer);
  for (int64_t done = period; done < count; done *= 2) {
    const int64_t bytes = (done < count - done ? done : count - done) * size;
    km_buffer *source = NULL;
    km_buffer *target = NULL;
    bench_check(km_buffer_wrap(bench_context, data, bytes, &source));
    bench_check(km_buffer_wrap(bench_context, data + done, bytes, &target));
    bench_check(km_buffer_copy(target, source));
    km_buffer_destroy(source);
    km_buffer_destroy(target);
  }
  return buffer;
}

double bench_seconds(void) {
  bench_check(km_context_synchronize(bench_context));
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double sample(km_status (*work)(void *user), void *user, int calls) {
  const double start = bench_seconds();
  for (int call = 0; call < calls; call++) {
    bench_check(work(user));
  }
  return (bench_seconds() - start) / calls;
}

static int compare_doubles(const void *a, const void *b) {
  const double first = *(const double *)a;
  const double second = *(const double *)b;
  return (first > second) - (first < second);
}

double bench_time(km_status (*work)(void *user), void *user) {
  sample(work, user, 1); /* loads the kernels and touches the pages */
  const int calls = 1 + (int)(sample_seconds / (sample(work, user, 1) + 1e-7));
  double samples[MAX_SAMPLES];
  int count = 0;
  double spent = 0;
  while (count < FEWEST_SAMPLES || (count < MAX_SAMPLES && spent < case_seconds)) {
    samples[count] = sample(work, user, calls);
    spent += calls * samples[count++];
  }
  qsort(samples, (size_t)count, sizeof *samples, compare_doubles);
  return samples[count / 2];
}

static void print_name_and_time(double seconds, const char *format, va_list arguments) {
  char name[2 * NAME_WIDTH];
  vsnprintf(name, sizeof name, format, arguments);
  printf("  %-*s %10.4f ms", NAME_WIDTH, name, 1e3 * seconds);
}

void bench_report_bytes(double seconds, double bytes, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_name_and_time(seconds, format, arguments);
  va_end(arguments);
  const double rate = bytes / seconds;
  printf(" %9.1f GB/s    %4.0f %% of copy\n", rate / 1e9, 100 * rate / bench_copy_rate);
}

void bench_report_flops(double seconds, double flops, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_name_and_time(seconds, format, arguments);
  va_end(arguments);
  const double rate = flops / seconds;
  printf(" %9.1f GFLOP/s %4.0f %% of GEMM\n", rate / 1e9, 100 * rate / bench_gemm_rate);
}

void bench_report_rate(double seconds, double count, const char *unit, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_name_and_time(seconds, format, arguments);
  va_end(arguments);
  printf(" %9.3g %s/s\n", count / seconds, unit);
}
