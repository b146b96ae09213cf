/* A quartered pass (program.h) on the CPU, in the precision km_real. It is a split pass whose lines
 * lie side by side in memory, so that it needs no index tables. */
#ifndef KM_SCFT_PROPAGATION_CPU_QUARTER_PASS_H
#define KM_SCFT_PROPAGATION_CPU_QUARTER_PASS_H

#include "scft/propagation/cpu/split_product.h"

enum {
  BUNDLE = 32 /* lines in one work item */
};

typedef km_real bundle_row[BUNDLE];

/* Splits four rows into the four blocks by sums and differences. The same call joins them. */
ALWAYS_INLINE void cross_rows(int count, km_real *const from[4], km_real *const to[4]) {
#pragma omp simd
  for (int line = 0; line < count; line++) {
    const km_real a = from[0][line] + from[1][line];
    const km_real b = from[0][line] - from[1][line];
    const km_real c = from[2][line] + from[3][line];
    const km_real d = from[2][line] - from[3][line];
    to[0][line] = a + c;
    to[1][line] = b + d;
    to[2][line] = a - c;
    to[3][line] = b - d;
  }
}

CHECKED_BY_SPANS static void multiply_quarter(int64_t rows, int count, const km_real *matrix,
                                              bundle_row *inputs, bundle_row *outputs) {
  for (int line = 0; line < count; line += 2 * WIDTH) {
    multiply_across_lines(2, BUNDLE / WIDTH, rows, matrix, (const vector *)(inputs[0] + line),
                          (vector *)(outputs[0] + line));
  }
}

/* Multiplies `count` adjacent lines, whose points are `stride` apart. `to` may be `from`. */
ALWAYS_INLINE void multiply_bundle(int64_t size, int count, const km_real *matrix, km_real *from,
                                   km_real *to, int64_t stride) {
  bundle_row inputs[KM_MAX_QUARTERED_SIZE] __attribute__((aligned(64)));
  bundle_row outputs[KM_MAX_QUARTERED_SIZE] __attribute__((aligned(64)));
  const int64_t rows = size / 4;
  if (count < BUNDLE) {
    memset(inputs, 0, (size_t)size * sizeof *inputs);
  }
  for (int is_back = 0; is_back < 2; is_back++) {
    bundle_row *blocks = is_back ? outputs : inputs;
    km_real *lines = is_back ? to : from;
    for (int64_t j = 0; j < rows; j++) {
      km_real *const points[4] = {lines + j * stride, lines + (size - 1 - j) * stride,
                                  lines + (size / 2 + j) * stride,
                                  lines + (size / 2 - 1 - j) * stride};
      km_real *const parts[4] = {blocks[j], blocks[rows + j], blocks[2 * rows + j],
                                 blocks[3 * rows + j]};
      is_back ? cross_rows(count, parts, points) : cross_rows(count, points, parts);
    }
    for (int64_t block = 0; !is_back && block < 4; block++) {
      multiply_quarter(rows, count, matrix + block * rows * rows, inputs + block * rows,
                       outputs + block * rows);
    }
  }
}

/* Counts bundles of lines. Lines along the last axis are contiguous; the others are interleaved. */
static int64_t quartered_items(const km_pass *pass) {
  return pass->stride == 1 ? km_divide_up(pass->lines, BUNDLE)
                           : pass->lines / pass->stride * km_divide_up(pass->stride, BUNDLE);
}

static void multiply_lines(int64_t size, int count, const km_real *matrix, km_real *from,
                           km_real *to, int64_t stride) {
  if (count == BUNDLE) {
    multiply_bundle(size, BUNDLE, matrix, from, to, stride);
  } else {
    multiply_bundle(size, count, matrix, from, to, stride);
  }
}

/* Multiplies one bundle of lines. The last axis ends a diffusion, so only its pass applies a
 * km_finish. Its lines are transposed first, so that each vector runs across lines. */
static void quartered_item(const km_stage *stage, const km_workspace *workspace, int field,
                           int64_t item) {
  const km_pass *pass = &stage->pass;
  const km_real *matrix = km_field_matrix(workspace, field, pass);
  km_real *source = km_field_array(workspace, field, stage->source);
  km_real *target = km_field_array(workspace, field, stage->target);
  const int64_t size = pass->inputs;
  if (pass->stride > 1) {
    const int64_t across = km_divide_up(pass->stride, BUNDLE);
    const int64_t line = item % across * BUNDLE;
    const int64_t first = item / across * size * pass->stride + line;
    multiply_lines(size, (int)km_min(BUNDLE, pass->stride - line), matrix, source + first,
                   target + first, pass->stride);
    return;
  }
  bundle_row turned[KM_MAX_QUARTERED_SIZE] __attribute__((aligned(64)));
  const int64_t first = item * BUNDLE * size;
  const int count = (int)km_min(BUNDLE, pass->lines - item * BUNDLE);
  transpose(count, size, source + first, size, turned[0], BUNDLE);
  multiply_lines(size, count, matrix, turned[0], turned[0], BUNDLE);
  transpose(size, count, turned[0], BUNDLE, target + first, size);
  if (stage->finish != KM_FINISH_STORE) {
    WITH_FINISH(stage, finish_orbits, *workspace, field, first, first + count * size, target);
  }
}

#endif
