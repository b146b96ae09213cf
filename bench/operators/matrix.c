/* Complex matrices. Bytes are those that an operator must read and write, each counted once. */
#include <inttypes.h>

#include "families.h"

typedef struct operands {
  km_matrix_plan *plan;
  km_matrix x, y;
  km_buffer *vector;
  km_diagonal_kind kind;
  km_slice rows, columns;
} operands;

static km_status column_dots(void *user) {
  operands *job = user;
  return km_matrix_column_dots(job->plan, &job->x, &job->y, job->vector);
}

static km_status hermiticity_error(void *user) {
  operands *job = user;
  double error = 0;
  return km_matrix_hermiticity_error(job->plan, &job->x, &error);
}

static km_status scale_columns(void *user) {
  operands *job = user;
  return km_matrix_scale_columns(bench_context, &job->x, job->kind, job->vector, &job->y);
}

static km_status scale_rows(void *user) {
  operands *job = user;
  return km_matrix_scale_rows(bench_context, &job->x, job->kind, job->vector, &job->y);
}

static km_status get(void *user) {
  operands *job = user;
  return km_matrix_get(bench_context, &job->x, job->rows, job->columns, &job->y);
}

static km_status set(void *user) {
  operands *job = user;
  return km_matrix_set(bench_context, &job->x, job->rows, job->columns, &job->y);
}

static km_status add(void *user) {
  operands *job = user;
  return km_matrix_add(bench_context, &job->x, job->rows, job->columns, &job->y);
}

/* `passes` is how often the work reads or writes as many elements as y has. */
static void time_case(const char *name, km_status (*work)(void *user), operands *job, int passes) {
  const km_matrix *y = &job->y;
  const double bytes = (double)(passes * y->rows * y->columns) * sizeof(km_complex);
  bench_report_bytes(bench_time(work, job), bytes, "%s, %" PRId64 " x %" PRId64, name, y->rows,
                     y->columns);
}

static void time_products(operands job, int64_t rows, int64_t columns) {
  job.x = (km_matrix){job.x.buffer, rows, columns, rows, 0};
  job.y = (km_matrix){job.y.buffer, rows, columns, rows, 0};
  job.vector = bench_random_buffer(2 * (rows > columns ? rows : columns));
  job.kind = KM_DIAGONAL_REAL;
  time_case("M diag(real)", scale_columns, &job, 2);
  time_case("diag(real) M", scale_rows, &job, 2);
  job.kind = KM_DIAGONAL_COMPLEX;
  time_case("M diag(complex)", scale_columns, &job, 2);
  time_case("diag(complex) M", scale_rows, &job, 2);
  time_case("column dots", column_dots, &job, 2);
  km_buffer_destroy(job.vector);
}

/* The submatrix lies inside a matrix with `margin` more rows and columns on each side. */
static void time_square(operands job, int64_t order, int64_t margin) {
  job.x = (km_matrix){job.x.buffer, order, order, order, 0};
  job.y = (km_matrix){job.y.buffer, order, order, order, 0};
  time_case("hermiticity error", hermiticity_error, &job, 1);
  job.x.rows = job.x.columns = job.x.leading = order + 2 * margin;
  job.rows = job.columns = (km_slice){margin, 1, order};
  time_case("submatrix get", get, &job, 2);
  time_case("submatrix set", set, &job, 2);
  time_case("submatrix add", add, &job, 3);
}

void bench_matrix(void) {
  const int64_t columns = bench_on_gpu() ? 512 : 128;
  const int64_t elements = 200000 * columns;
  operands job = {.x.buffer = bench_random_buffer(2 * elements),
                  .y.buffer = bench_random_buffer(2 * elements)};
  bench_check(km_matrix_plan_create(bench_context, &job.plan));
  time_products(job, 200000, columns);
  time_products(job, columns, 100000);
  time_products(job, 18, 1000000);
  time_products(job, 64, 64);
  time_square(job, bench_on_gpu() ? 8192 : 4096, 8);
  time_square(job, bench_on_gpu() ? 8191 : 4095, 3);
  time_square(job, 64, 8);
  km_matrix_plan_destroy(job.plan);
  km_buffer_destroy(job.x.buffer);
  km_buffer_destroy(job.y.buffer);
}
