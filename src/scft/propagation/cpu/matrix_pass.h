/* A matrix pass (program.h) whose matrix is whole, on the CPU, in the precision km_real. */
#ifndef KM_SCFT_PROPAGATION_CPU_MATRIX_PASS_H
#define KM_SCFT_PROPAGATION_CPU_MATRIX_PASS_H

#include "scft/propagation/cpu/vector.h"

enum {
  /* multiply_block keeps BLOCK_VECTORS x BLOCK_LINES sums, in three quarters of the registers. */
  BLOCK_VECTORS = 3,
  BLOCK_LINES = KM_VECTOR_BYTES == 64 ? 8 : 4
};

/* Multiplies the matrix by BLOCK_LINES lines of a packed tile, for as many rows as fit in `vectors`
 * registers. */
CHECKED_BY_SPANS ALWAYS_INLINE void multiply_block(int vectors, int inputs, int64_t height,
                                                   const km_real *matrix, const km_real *packed,
                                                   km_real *product) {
  CHECK_SPAN(matrix, (inputs - 1) * height + vectors * WIDTH);
  CHECK_SPAN(packed, (inputs - 1) / KM_TILE * KM_TILE * (KM_TILE - 1) + inputs +
                         (BLOCK_LINES - 1) * KM_TILE);
  CHECK_SPAN(product, (BLOCK_LINES - 1) * height + vectors * WIDTH);
  vector sums[BLOCK_LINES][BLOCK_VECTORS] = {0};
  /* Unrolled, this loop would run out of registers. */
#pragma GCC unroll 1
  for (unsigned k = 0; k < (unsigned)inputs; k++) {
    const km_real *values = packed + (k + k / KM_TILE * (KM_TILE * (KM_TILE - 1)));
    const vector *column = (const vector *)(matrix + k * height);
    for (int64_t line = 0; line < BLOCK_LINES; line++) {
      for (int v = 0; v < vectors; v++) {
        sums[line][v] += column[v] * values[line * KM_TILE];
      }
    }
  }
  for (int line = 0; line < BLOCK_LINES; line++) {
    for (int v = 0; v < vectors; v++) {
      ((vector *)(product + line * height))[v] = sums[line][v];
    }
  }
}

/* Fills product[line][height] for the first `lines` lines of a packed tile. */
CHECKED_BY_SPANS static void multiply_tile(const km_pass *pass, int lines, const km_real *matrix,
                                           const km_real *packed, km_real *product) {
  const int64_t height = km_pass_height(pass);
  const int inputs = (int)pass->inputs;
  int64_t row = 0;
  for (int left = (int)km_divide_up(pass->pitch, WIDTH); left > 0;) {
    /* A lone vector cannot hide the latency of an addition, so 4 are split 2 + 2, not 3 + 1. */
    const int vectors = left == 4 ? 2 : (int)km_min(left, BLOCK_VECTORS);
    for (int64_t line = 0; line < lines; line += BLOCK_LINES) {
      const km_real *from = packed + line * KM_TILE;
      km_real *to = product + line * height + row;
      if (vectors == 3) {
        multiply_block(3, inputs, height, matrix + row, from, to);
      } else if (vectors == 2) {
        multiply_block(2, inputs, height, matrix + row, from, to);
      } else {
        multiply_block(1, inputs, height, matrix + row, from, to);
      }
    }
    left -= vectors;
    row += (int64_t)vectors * WIDTH;
  }
}

/* Multiplies one line, as in 1D, where a tile would be nearly empty. Each row has several sums, to
 * hide the latency of an addition. */
CHECKED_BY_SPANS static void multiply_line(const km_pass *pass, const km_real *matrix,
                                           const km_real *inputs, km_real *product) {
  enum {
    VECTORS = KM_ROW_TILE / WIDTH,
    SUMS = VECTORS < 8 ? 8 / VECTORS : 1
  };
  const int64_t height = km_pass_height(pass);
  CHECK_SPAN(matrix, km_pass_depth(pass) * height);
  for (int64_t row = 0; row < height; row += KM_ROW_TILE) {
    vector sums[SUMS][VECTORS] = {0};
    for (int64_t k = 0; k < pass->inputs; k += SUMS) {
      for (int i = 0; i < SUMS; i++) {
        for (int v = 0; v < VECTORS; v++) {
          sums[i][v] += ((const vector *)(matrix + (k + i) * height + row))[v] * inputs[k + i];
        }
      }
    }
    for (int v = 0; v < VECTORS; v++) {
      for (int i = 1; i < SUMS; i++) {
        sums[0][v] += sums[i][v];
      }
      ((vector *)(product + row))[v] = sums[0][v];
    }
  }
}

static void matrix_tile(const km_stage *stage, const km_workspace *workspace, int field,
                        int64_t tile) {
  const km_pass *pass = &stage->pass;
  km_real packed[KM_TILE * KM_MAX_INPUTS] __attribute__((aligned(64)));
  km_real product[KM_TILE * (KM_MAX_INPUTS + KM_ROW_TILE)] __attribute__((aligned(64)));
  const int64_t entries = (int64_t)KM_TILE * km_pass_depth(pass);
  const int32_t *gather = pass->gather + tile * entries;
  const km_real *source = km_field_array(workspace, field, stage->source);
  const km_real *matrix = km_field_matrix(workspace, field, pass);
  const int lines = (int)km_min(KM_TILE, pass->lines - tile * KM_TILE);
  if (lines <= 2) {
    for (int64_t line = 0; line < lines; line++) {
      for (int64_t input = 0; input < km_pass_depth(pass); input++) {
        packed[input] =
            source[gather[input / KM_TILE * KM_TILE * KM_TILE + line * KM_TILE + input % KM_TILE]];
      }
      multiply_line(pass, matrix, packed, product + line * km_pass_height(pass));
    }
  } else {
    for (int64_t i = 0; i < entries; i++) {
      packed[i] = source[gather[i]];
    }
    multiply_tile(pass, lines, matrix, packed, product);
  }
  for (int i = 0; i < lines; i++) {
    const int64_t line = tile * KM_TILE + i;
    km_real *values = product + (int64_t)i * km_pass_height(pass);
    if (stage->finish == KM_FINISH_STORE) {
      apply_multiplier(pass, workspace, field, line * pass->pitch, pass->outputs, values);
      memcpy(km_field_array(workspace, field, stage->target + line * pass->pitch), values,
             (size_t)pass->pitch * sizeof(km_real));
    } else {
      WITH_FINISH(stage, scatter_line, *workspace, field, pass->outputs,
                  pass->scatter + line * pass->pitch, values, 1);
    }
  }
}

#endif
