#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "core/unroll.h"
#include "core/vector.h"
#include "operators/matrix/kernels.h"

enum {
  LANES = KM_VECTOR_BYTES / sizeof(double),
  THREADED_ELEMENTS = 1 << 15, /* below this, waking threads costs more than it saves */
  UNCACHED_ELEMENTS = 1 << 21, /* a target this large would leave the caches anyway */
  CHUNK_ELEMENTS = 1 << 13,
  LINE_ELEMENTS = 4, /* in a cache line */
  TILE = 64,
  COLUMNS_AHEAD = 4
};

/* A store that passes the caches, and so need not first read the line that it overwrites. */
KM_SPECIALISED void store_uncached(km_complex *target, km_complex value) {
#ifdef __SSE2__
  _mm_stream_pd(&target->re, _mm_set_pd(value.im, value.re));
#else
  *target = value;
#endif
}

static void finish_uncached_stores(void) {
#ifdef __SSE2__
  _mm_sfence();
#endif
}

/* Rows first .. end - 1 of a column. */
KM_SPECIALISED void map_rows(km_map_kind kind, const km_map *job, bool uncached, int64_t column,
                             int64_t first, int64_t end) {
  const km_complex *source = km_view_at(&job->source, 0, column);
  km_complex *target = km_view_at(&job->target, 0, column);
  const int64_t source_step = job->source.row_step;
  const int64_t target_step = job->target.row_step;
  const double *diagonal = job->diagonal;
  if (uncached) {
    for (int64_t i = first; i < end; i++) {
      store_uncached(target + i, km_map_element(kind, source[i * source_step], target + i, diagonal,
                                                i, column));
    }
  } else if (source_step == 1 && target_step == 1) {
#pragma omp simd
    for (int64_t i = first; i < end; i++) {
      target[i] = km_map_element(kind, source[i], target + i, diagonal, i, column);
    }
  } else {
    for (int64_t i = first; i < end; i++) {
      km_complex *element = target + i * target_step;
      *element = km_map_element(kind, source[i * source_step], element, diagonal, i, column);
    }
  }
}

/* `count` elements from number `start`, counted down the columns. */
KM_SPECIALISED void map_elements(km_map_kind kind, km_map job, bool uncached, int64_t start,
                                 int64_t count) {
  int64_t column = start / job.target.rows;
  for (int64_t first = start % job.target.rows; count > 0; first = 0) {
    const int64_t end = km_min(job.target.rows, first + count);
    map_rows(kind, &job, uncached, column++, first, end);
    count -= end - first;
  }
}

static void map_chunk(const km_map *job, bool uncached, int64_t start, int64_t count) {
  switch (job->kind) {
  case KM_MAP_COPY:
    map_elements(KM_MAP_COPY, *job, uncached, start, count);
    break;
  case KM_MAP_ADD:
    map_elements(KM_MAP_ADD, *job, false, start, count);
    break;
  case KM_MAP_REAL_ROWS:
    map_elements(KM_MAP_REAL_ROWS, *job, uncached, start, count);
    break;
  case KM_MAP_REAL_COLUMNS:
    map_elements(KM_MAP_REAL_COLUMNS, *job, uncached, start, count);
    break;
  case KM_MAP_COMPLEX_ROWS:
    map_elements(KM_MAP_COMPLEX_ROWS, *job, uncached, start, count);
    break;
  case KM_MAP_COMPLEX_COLUMNS:
    map_elements(KM_MAP_COMPLEX_COLUMNS, *job, uncached, start, count);
    break;
  }
  if (uncached) {
    finish_uncached_stores();
  }
}

static km_status map(km_context *context, const km_map *job) {
  const km_view *target = &job->target;
  const int64_t total = target->rows * target->columns;
  if (total < THREADED_ELEMENTS) {
    map_chunk(job, false, 0, total);
    return KM_OK;
  }
  const bool fills_lines =
      target->row_step == 1 && (target->column_step == target->rows || target->rows >= 256);
  const bool uncached = total >= UNCACHED_ELEMENTS && fills_lines &&
                        target->data != job->source.data &&
                        (uintptr_t)target->data % sizeof(km_complex) == 0;
#pragma omp parallel for num_threads(context->threads)
  for (int64_t start = 0; start < total; start += CHUNK_ELEMENTS) {
    map_chunk(job, uncached, start, km_min(CHUNK_ELEMENTS, total - start));
  }
  return KM_OK;
}

static inline double lane_sum(km_vector_double vector) {
  double sum = 0;
  for (int lane = 0; lane < LANES; lane++) {
    sum += vector[lane];
  }
  return sum;
}

static inline double dot(const double *x, const double *y, int64_t count) {
  km_vector_double sums[2] = {{0}, {0}};
  int64_t i = 0;
  for (; i + 2L * LANES <= count; i += 2L * LANES) {
    const km_vector_double *left = (const km_vector_double *)(x + i);
    const km_vector_double *right = (const km_vector_double *)(y + i);
    sums[0] += left[0] * right[0];
    sums[1] += left[1] * right[1];
  }
  double sum = lane_sum(sums[0] + sums[1]);
  for (; i < count; i++) {
    sum += x[i] * y[i];
  }
  return sum;
}

static km_status dots(km_context *context, const km_dots *job) {
  const int64_t rows = job->x.rows;
  const int64_t columns = job->x.columns;
  const int64_t splits = job->splits;
  const int64_t share = km_divide_up(rows, splits);
  double *parts = splits > 1 ? job->parts : job->result;
#pragma omp parallel for collapse(2)                                                               \
    num_threads(context->threads) if (rows * columns >= THREADED_ELEMENTS)
  for (int64_t column = 0; column < columns; column++) {
    for (int64_t split = 0; split < splits; split++) {
      const int64_t first = km_min(split * share, rows);
      parts[column * splits + split] =
          dot((const double *)km_view_at(&job->x, first, column),
              (const double *)km_view_at(&job->y, first, column), 2 * km_min(share, rows - first));
    }
  }
  for (int64_t column = 0; splits > 1 && column < columns; column++) {
    double sum = 0;
    for (int64_t split = 0; split < splits; split++) {
      sum += parts[column * splits + split];
    }
    job->result[column] = sum;
  }
  return KM_OK;
}

/* The short runs of a tile end before the processor's own prefetching has found them. */
static inline void prefetch_run(const km_view *a, int64_t row, int64_t column, int64_t count) {
  for (int64_t i = 0; column < a->columns && i < count; i += LINE_ELEMENTS) {
    __builtin_prefetch(km_view_at(a, row + i, column));
  }
}

/* Adds the sums of the tile at (top, left) and of its mirror image. */
static void add_tile_pair(const km_view *a, double scale, int64_t top, int64_t left,
                          double sums[2]) {
  const int64_t height = km_min(TILE, a->rows - top);
  const int64_t width = km_min(TILE, a->rows - left);
  /* The padding spreads a row of this array over the cache's sets. */
  km_complex mirror[TILE][TILE + LINE_ELEMENTS] __attribute__((aligned(64)));
  for (int64_t i = 0; i < height; i++) {
    if (i + COLUMNS_AHEAD < height) {
      prefetch_run(a, left, top + i + COLUMNS_AHEAD, width);
    } else {
      prefetch_run(a, top, left + i + COLUMNS_AHEAD - height, height);
    }
    const km_complex *column = km_view_at(a, left, top + i);
    for (int64_t j = 0; j < width; j++) {
      mirror[j][i] = (km_complex){scale * column[j].re, -scale * column[j].im};
    }
  }
  double difference = 0;
  double norm = 0;
  for (int64_t j = 0; j < width; j++) {
    prefetch_run(a, top, left + j + COLUMNS_AHEAD, height);
    const double *column = (const double *)km_view_at(a, top, left + j);
    const double *image = (const double *)mirror[j];
#pragma omp simd reduction(+ : difference, norm)
    for (int64_t i = 0; i < 2 * height; i++) {
      const double value = scale * column[i];
      difference += (value - image[i]) * (value - image[i]);
      norm += value * value + image[i] * image[i];
    }
  }
  const double weight = top == left ? 0.5 : 1; /* a tile on the diagonal is its own image */
  sums[0] += 2 * weight * difference;
  sums[1] += weight * norm;
}

static km_status asymmetry(km_context *context, const km_view *a, double scale, double *parts,
                           double sums[2]) {
  const int64_t tiles = km_divide_up(a->rows, TILE);
  const int64_t pairs = tiles * (tiles + 1) / 2;
  const int64_t count = km_min(pairs, KM_MATRIX_PARTS / 2);
#pragma omp parallel for num_threads(context->threads) if (a->rows * a->rows >= THREADED_ELEMENTS)
  for (int64_t part = 0; part < count; part++) {
    double own[2] = {0, 0};
    for (int64_t pair = part * pairs / count; pair < (part + 1) * pairs / count; pair++) {
      const int64_t column = km_triangle_column(pair);
      add_tile_pair(a, scale, (pair - column * (column + 1) / 2) * TILE, column * TILE, own);
    }
    parts[2 * part] = own[0];
    parts[2 * part + 1] = own[1];
  }
  sums[0] = sums[1] = 0;
  for (int64_t part = 0; part < count; part++) {
    sums[0] += parts[2 * part];
    sums[1] += parts[2 * part + 1];
  }
  return KM_OK;
}

const km_matrix_kernels KM_ISA_NAME(km_matrix_kernels) = {
    .map = map, .dots = dots, .asymmetry = asymmetry};
