/* The CPU's table, with the steps that are no more than a loop round a shared formula. */
#include <cblas.h>
#include <omp.h>

#include "operators/harmonics/cpu/loops.h"
#include "operators/harmonics/wigner.h"

enum {
  THREADED_DEGREE = 12,   /* below it, waking threads costs more than a Wigner transform */
  PRODUCT_COLUMNS = 1024, /* of one call to the BLAS */
  BLAS_CALLERS = 32       /* OpenBLAS has buffers for only so many threads at once */
};

static int64_t scratch_bytes(const km_context *context, const km_harmonics_work *work) {
  const int64_t method =
      work->grid.values != NULL
          ? KM_ISA_NAME(km_sort_bytes)(&work->grid)
          : context->threads * km_direct_thread_size(work) * (int64_t)sizeof(double);
  return km_max(method, KM_ISA_NAME(km_sum_sets_bytes)(context->threads, work->degree));
}

static km_status to_coefficients(km_context *context, const km_harmonics_work *work, bool is_mean,
                                 void *coefficients) {
  const int degree = work->degree;
#pragma omp parallel for num_threads(context->threads)                                             \
    schedule(dynamic) if (degree >= THREADED_DEGREE)
  for (int m = 0; m >= -degree; m--) {
    for (int n = -degree; n <= (m < 0 ? degree : 0); n++) {
      for (int l = (int)km_max(-m, km_max(n, -n)); l <= degree; l++) {
        km_wigner_coefficient(work, l, m, n, is_mean, coefficients);
      }
    }
  }
  return KM_OK;
}

static km_status to_moments(km_context *context, const km_harmonics_work *work,
                            const void *coefficients) {
#pragma omp parallel for num_threads(context->threads)                                             \
    schedule(dynamic) if (work->degree >= THREADED_DEGREE)
  for (int m = 0; m < work->extent; m++) {
    for (int n = 0; n < work->extent; n++) {
      km_wigner_moments(work, coefficients, m, n, 0, work->extent);
    }
  }
  return KM_OK;
}

static km_status add_moments(km_context *context, const km_harmonics_work *work,
                             km_orientations points) {
  (work->is_single ? KM_ISA_NAME(km_add_moments_float)
                   : KM_ISA_NAME(km_add_moments_double))(context->threads, work, points);
  return KM_OK;
}

static km_status evaluate_moments(km_context *context, const km_harmonics_work *work,
                                  km_orientations points, void *densities) {
  (work->is_single
       ? KM_ISA_NAME(km_evaluate_moments_float)
       : KM_ISA_NAME(km_evaluate_moments_double))(context->threads, work, points, densities);
  return KM_OK;
}

static void multiply_columns(const km_product *product, int batch, int first) {
  const km_strided left = product->left;
  const km_strided right = product->right;
  const km_strided result = product->result;
  /* One of a matrix's steps is 1, so their product is its leading dimension. */
  cblas_dgemm(CblasRowMajor, left.column_step == 1 ? CblasNoTrans : CblasTrans,
              right.column_step == 1 ? CblasNoTrans : CblasTrans, product->rows,
              (int)km_min(PRODUCT_COLUMNS, product->columns - first), product->inner, 1,
              left.data + batch * left.batch_step, (int)(left.row_step * left.column_step),
              right.data + batch * right.batch_step + first * right.column_step,
              (int)(right.row_step * right.column_step), product->adds ? 1 : 0,
              result.data + batch * result.batch_step + first, (int)result.row_step);
}

static km_status multiply(km_context *context, const km_product *product) {
#pragma omp parallel num_threads(km_min(context->threads, BLAS_CALLERS))
  {
    omp_set_num_threads(1); /* within this region: a team of one would not hold the BLAS back */
#pragma omp for collapse(2)
    for (int batch = 0; batch < product->batch; batch++) {
      for (int first = 0; first < product->columns; first += PRODUCT_COLUMNS) {
        multiply_columns(product, batch, first);
      }
    }
  }
  return KM_OK;
}

const km_harmonics_kernels KM_ISA_NAME(km_harmonics_kernels) = {
    .batch = KM_SORTED_BATCH,
    .scratch_bytes = scratch_bytes,
    .scale = KM_ISA_NAME(km_scale_sets),
    .sum = KM_ISA_NAME(km_sum_sets),
    .to_coefficients = to_coefficients,
    .to_moments = to_moments,
    .add_moments = add_moments,
    .spread = KM_ISA_NAME(km_spread),
    .evaluate_moments = evaluate_moments,
    .interpolate = KM_ISA_NAME(km_interpolate),
    .multiply = multiply,
};
