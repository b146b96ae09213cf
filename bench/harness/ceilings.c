/* The two rates that every operator is set beside: a large copy and a large double GEMM. */
#include <cblas.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef BENCH_HAS_CUBLAS
#include <cublas_v2.h>
#endif

#include "harness.h"

double bench_copy_rate;
double bench_gemm_rate;

typedef struct operands {
  km_buffer *source, *target;
  int order;
  void *cublas;
} operands;

static km_status copy(void *user) {
  const operands *job = user;
  return km_buffer_copy(job->target, job->source);
}

static km_status host_gemm(void *user) {
  const operands *job = user;
  const int n = job->order;
  const double *a = km_buffer_data(job->source);
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, a, n, 0,
              km_buffer_data(job->target), n);
  return KM_OK;
}

#ifdef BENCH_HAS_CUBLAS
static void check_cublas(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    fprintf(stderr, "cuBLAS reports: %s\n", cublasGetStatusString(status));
    exit(EXIT_FAILURE);
  }
}

static km_status gpu_gemm(void *user) {
  const operands *job = user;
  const int n = job->order;
  const double one = 1;
  const double zero = 0;
  const double *a = km_buffer_data(job->source);
  check_cublas(cublasDgemm(job->cublas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a, n, a, n, &zero,
                           km_buffer_data(job->target), n));
  return KM_OK;
}
#endif

static double time_gemm(operands *job) {
#ifdef BENCH_HAS_CUBLAS
  if (bench_on_gpu()) {
    cublasHandle_t handle = NULL;
    check_cublas(cublasCreate(&handle));
    job->cublas = handle;
    const double seconds = bench_time(gpu_gemm, job);
    cublasDestroy(handle);
    return seconds;
  }
#endif
  return bench_time(host_gemm, job);
}

void bench_ceilings(void) {
  const int64_t count = bench_on_gpu() ? 1 << 28 : 1 << 26;
  operands job = {.source = bench_random_buffer(count),
                  .target = bench_random_buffer(count),
                  .order = bench_on_gpu() ? 4096 : 1024};
  const double bytes = 2.0 * (double)count * sizeof(double);
  const double copy_seconds = bench_time(copy, &job);
  bench_copy_rate = bytes / copy_seconds;
  bench_report_bytes(copy_seconds, bytes, "copy of %.0f MB", bytes / 2e6);

  const double flops = 2.0 * job.order * job.order * job.order;
  const double gemm_seconds = time_gemm(&job);
  bench_gemm_rate = flops / gemm_seconds;
  bench_report_flops(gemm_seconds, flops, "double GEMM of order %d", job.order);
  km_buffer_destroy(job.source);
  km_buffer_destroy(job.target);
}
