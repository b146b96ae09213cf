/* The product of one block of a split circulant (km_split) with several lines, in the precision
 * km_real. Each element of a vector belongs to a different line, so the block needs no padding. */
#ifndef KM_SCFT_PROPAGATION_CPU_SPLIT_PRODUCT_H
#define KM_SCFT_PROPAGATION_CPU_SPLIT_PRODUCT_H

#include "core/unroll.h"
#include "scft/propagation/cpu/vector.h"

enum {
  MOST_SUMS = KM_VECTOR_BYTES == 64 ? 16 : 12 /* This many vectors fit in the registers. */
};

CHECKED_BY_SPANS ALWAYS_INLINE void multiply_rows(int rows, int vectors, int pitch, int64_t sets,
                                                  const km_real *matrix, const vector *inputs,
                                                  vector *outputs) {
  vector sums[MOST_SUMS] = {0};
  KM_KEEP_LOOP
  for (int64_t j = 0; j < sets; j++) {
    KM_UNROLL
    for (int i = 0; i < rows * vectors; i++) {
      sums[i] += matrix[j * sets + i / vectors] * inputs[j * pitch + i % vectors];
    }
  }
  KM_UNROLL
  for (int i = 0; i < rows * vectors; i++) {
    outputs[i / vectors * pitch + i % vectors] = sums[i];
  }
}

/* A row of `inputs` or `outputs` has `vectors` vectors, and the next is `pitch` vectors on. Both
 * must be constants. The rows are taken in groups of nearly equal size, because a few sums could
 * not hide the latency of an addition. */
CHECKED_BY_SPANS ALWAYS_INLINE void multiply_across_lines(int vectors, int pitch, int64_t sets,
                                                          const km_real *matrix,
                                                          const vector *inputs, vector *outputs) {
  CHECK_SPAN(matrix, sets * sets);
  const int most = MOST_SUMS / vectors;
  int64_t row = 0;
  for (int groups = (int)km_divide_up(sets, most); groups > 0; groups--) {
    const int count = groups == 1 ? (int)(sets - row) : (int)(sets - row) / groups;
    KM_UNROLL
    for (int rows = 1; rows <= most; rows++) {
      if (count == rows) {
        multiply_rows(rows, vectors, pitch, sets, matrix + row, inputs, outputs + row * pitch);
      }
    }
    row += count;
  }
}

#endif
