/* Sets of coefficients, analysis and synthesis. */
#include <math.h>
#include <stdlib.h>

#include "families.h"

typedef struct job {
  km_harmonics *plan;
  int64_t count;
  km_buffer *many; /* sets, or angles */
  km_buffer *other, *weights, *set;
} job;

static km_status sum(void *user) {
  const job *work = user;
  return km_harmonics_sum(work->plan, work->count, work->many, work->weights, KM_HARMONICS_MEAN,
                          work->set);
}

static km_status add(void *user) {
  const job *work = user;
  return km_harmonics_add(work->plan, work->count, 0.5, work->many, work->other);
}

static km_status scale(void *user) {
  const job *work = user;
  return km_harmonics_scale(work->plan, work->count, -1, work->many);
}

static km_status analyse(void *user) {
  const job *work = user;
  return km_harmonics_analyse(work->plan, work->count, work->many, NULL, KM_HARMONICS_MEAN,
                              work->set);
}

static km_status synthesise(void *user) {
  const job *work = user;
  return km_harmonics_synthesise(work->plan, work->set, work->count, work->many, work->other);
}

static int64_t real_bytes(km_precision precision) {
  return precision == KM_SINGLE ? sizeof(float) : sizeof(double);
}

static const char *precision_name(km_precision precision) {
  return precision == KM_SINGLE ? "single" : "double";
}

static void store(void *reals, int64_t i, km_precision precision, double value) {
  if (precision == KM_SINGLE) {
    ((float *)reals)[i] = (float)value;
  } else {
    ((double *)reals)[i] = value;
  }
}

typedef enum filling {
  NUMBERS,
  UNIFORM, /* orientations */
  SHARP    /* orientations within 5 degrees of one */
} filling;

/* `count` reals, which repeat after about three million. */
static km_buffer *filled(int64_t count, km_precision precision, filling kind) {
  const int64_t period = 3L * 1000003;
  const int64_t size = real_bytes(precision);
  void *host = bench_host(period, (size_t)size);
  for (int64_t i = 0; i < period; i++) {
    const double x = bench_random();
    const double angle = i % 3 == 1 ? acos(x) : M_PI * (x + 1);
    store(host, i, precision, kind == NUMBERS ? x : kind == UNIFORM ? angle : 0.7 + x * M_PI / 108);
  }
  km_buffer *buffer = NULL;
  bench_check(km_buffer_create(bench_context, count * size, &buffer));
  for (int64_t done = 0; done < count; done += period) {
    bench_check(km_buffer_write(buffer, done * size,
                                (count - done < period ? count - done : period) * size, host));
  }
  free(host);
  return buffer;
}

static job new_job(int degree, int64_t count, km_precision precision, km_harmonics_method method,
                   double tolerance) {
  km_harmonics_options options;
  km_harmonics_options_init(&options);
  options.precision = precision;
  options.method = method;
  options.tolerance = tolerance;
  options.orientations = count;
  job work = {.count = count};
  bench_check(km_harmonics_create(bench_context, degree, &options, &work.plan));
  bench_check(km_buffer_create(
      bench_context, real_bytes(precision) * 2 * KM_COEFFICIENTS_COUNT(degree), &work.set));
  return work;
}

static void destroy_job(job *work) {
  km_harmonics_destroy(work->plan);
  km_buffer_destroy(work->many);
  km_buffer_destroy(work->other);
  km_buffer_destroy(work->weights);
  km_buffer_destroy(work->set);
}

static void time_sets(int degree, int64_t count, km_precision precision) {
  job work = new_job(degree, count, precision, KM_HARMONICS_DIRECT, 0);
  const int64_t reals = 2 * count * KM_COEFFICIENTS_COUNT(degree);
  const double bytes = (double)(reals * real_bytes(precision));
  const char *format = "%s %g sets of degree %d, %s";
  const char *name = precision_name(precision);
  work.many = filled(reals, precision, NUMBERS);
  bench_check(km_buffer_create(bench_context, km_buffer_bytes(work.many), &work.other));
  bench_report_bytes(bench_time(sum, &work), bytes, format, "sum of", (double)count, degree, name);
  work.weights = filled(count, precision, NUMBERS);
  bench_report_bytes(bench_time(sum, &work), bytes + (double)km_buffer_bytes(work.weights), format,
                     "weighted mean of", (double)count, degree, name);
  bench_report_bytes(bench_time(add, &work), 3 * bytes, format, "add", (double)count, degree, name);
  bench_report_bytes(bench_time(scale, &work), 2 * bytes, format, "scale", (double)count, degree,
                     name);
  destroy_job(&work);
}

static void time_transforms(int degree, int64_t count, km_precision precision, double tolerance,
                            filling kind) {
  job work = new_job(degree, count, precision, KM_HARMONICS_AUTO, tolerance);
  work.many = filled(3 * count, precision, kind);
  bench_check(km_buffer_create(bench_context, count * real_bytes(precision), &work.other));
  const char *method =
      km_harmonics_chosen_method(work.plan) == KM_HARMONICS_GRID ? "grid" : "direct";
  for (int way = 0; way < 2; way++) {
    bench_report_rate(
        bench_time(way == 0 ? analyse : synthesise, &work), (double)count, "orientations",
        "%s, %.0e %s, degree %d, %s, %s %.0e", way == 0 ? "analysis" : "synthesis", (double)count,
        kind == SHARP ? "sharp" : "uniform", degree, precision_name(precision), method, tolerance);
  }
  destroy_job(&work);
}

void bench_harmonics(void) {
  const int64_t sets = bench_on_gpu() ? 10000000 : 400000;
  time_sets(4, sets, KM_DOUBLE);
  time_sets(4, sets, KM_SINGLE);
  time_sets(32, sets / 500, KM_DOUBLE);
  const int64_t count = bench_on_gpu() ? 100000000 : 2000000;
  time_transforms(4, count, KM_DOUBLE, 1e-12, UNIFORM);
  time_transforms(4, count, KM_SINGLE, 1e-6, UNIFORM);
  time_transforms(32, count, KM_DOUBLE, 1e-6, UNIFORM);
  time_transforms(32, count, KM_DOUBLE, 1e-6, SHARP);
  time_transforms(32, count, KM_DOUBLE, 1e-12, UNIFORM);
  time_transforms(128, count, KM_DOUBLE, 1e-6, UNIFORM);
}
