#include "core/arithmetic.h"
#include "core/vector.h"
#include "numeric/kernels.h"

/* Below this many products, waking threads costs more than it saves. */
static const int64_t threaded_work = 100000;

static km_status dots(km_context *context, km_rows rows, const double *vector, int parts,
                      double *sums) {
  const int64_t share = km_round_up(km_divide_up(rows.length, parts), 64);
#pragma omp parallel for num_threads(context->threads) if (rows.length * rows.count > threaded_work)
  for (int part = 0; part < parts; part++) {
    const int64_t end = km_min((part + 1) * share, rows.length);
    for (int64_t row = 0; row < rows.count; row++) {
      const double *values = rows.first + row * rows.stride;
      double sum = 0;
#pragma omp simd reduction(+ : sum)
      for (int64_t i = part * share; i < end; i++) {
        sum += values[i] * vector[i];
      }
      sums[row * parts + part] = sum;
    }
  }
  return KM_OK;
}

static km_status combine(km_context *context, km_rows rows, const double *weights, double *result) {
  enum {
    CHUNK = 1024
  };
#pragma omp parallel for num_threads(context->threads) if (rows.length * rows.count > threaded_work)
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
