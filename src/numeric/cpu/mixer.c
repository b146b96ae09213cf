#include "core/arithmetic.h"
#include "core/cpu/loops.h"
#include "numeric/kernels.h"

/* One product takes about this long, since the rows seldom fit the first cache. */
static const double product_nanoseconds = 0.3;

static km_status dots(km_context *context, km_rows rows, const double *vector, int parts,
                      double *sums) {
  const int64_t share = km_round_up(km_divide_up(rows.length, parts), 64);
  KM_IN_PARALLEL(context, product_nanoseconds * rows.length * rows.count)
  for (int64_t task = 0; task < (int64_t)parts * rows.count; task++) {
    const int64_t part = task / rows.count;
    const int64_t row = task % rows.count;
    const int64_t end = km_min((part + 1) * share, rows.length);
    const double *values = rows.first + row * rows.stride;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = part * share; i < end; i++) {
      sum += values[i] * vector[i];
    }
    sums[row * parts + part] = sum;
  }
  return KM_OK;
}

static km_status combine(km_context *context, km_rows rows, const double *weights, double *result) {
  enum {
    CHUNK = 512
  };
  KM_IN_PARALLEL(context, product_nanoseconds * rows.length * rows.count)
  for (int64_t start = 0; start < rows.length; start += CHUNK) {
    const int64_t length = km_min(CHUNK, rows.length - start);
    double *restrict sums = result + start;
    for (int64_t i = 0; i < length; i++) {
      sums[i] = 0;
    }
    for (int row = 0; row < rows.count; row++) {
      const double *restrict values = rows.first + row * rows.stride + start;
      for (int64_t i = 0; weights[row] != 0 && i < length; i++) {
        sums[i] += weights[row] * values[i];
      }
    }
  }
  return KM_OK;
}

const km_mixer_kernels KM_ISA_NAME(km_mixer_kernels) = {.dots = dots, .combine = combine};
