/* A matrix pass whose circulant is split into blocks (km_split), in the precision km_real. */
#ifndef KM_SCFT_PROPAGATION_CPU_SPLIT_PASS_H
#define KM_SCFT_PROPAGATION_CPU_SPLIT_PASS_H

#include "scft/propagation/cpu/split_product.h"

enum {
  SPLIT_LINES = 64 / sizeof(km_real), /* lines in one work item */
  SPLIT_VECTORS = SPLIT_LINES / WIDTH,
  MOST_SPLIT_ROWS = KM_MAX_MATRIX_SIZE + 4
};

/* One row of all the lines in a work item. */
typedef vector split_row[SPLIT_VECTORS];

/* Takes the members of a set to its sums and differences, one for each block, or back. */
ALWAYS_INLINE void cross(int blocks, vector values[4]) {
  for (int bit = 1; bit < blocks; bit *= 2) {
    for (int i = 0; i < blocks; i++) {
      if ((i & bit) == 0) {
        const vector sum = values[i] + values[i + bit];
        values[i + bit] = values[i] - values[i + bit];
        values[i] = sum;
      }
    }
  }
}

/* `tiles` has the gather table's tile for each KM_TILE lines. */
ALWAYS_INLINE vector gather_row(const km_real *source, const int32_t *const *tiles, unsigned row,
                                int first_line) {
  const size_t entry = row + row / KM_TILE * (KM_TILE * (KM_TILE - 1));
  vector values = {0};
  KM_UNROLL
  for (int i = 0; i < WIDTH; i++) {
    const int line = first_line + i;
    values[i] = source[tiles[line / KM_TILE][entry + (size_t)line % KM_TILE * KM_TILE]];
  }
  return values;
}

CHECKED_BY_SPANS static void multiply_split_block(int64_t sets, const km_real *matrix,
                                                  split_row *inputs, split_row *outputs) {
  multiply_across_lines(SPLIT_VECTORS, SPLIT_VECTORS, sets, matrix, inputs[0], outputs[0]);
}

/* Gathers the lines, multiplies them, and leaves the result in `rows`. Meanwhile it claims the
 * `next` item's target, bit by bit, unless that is NULL. */
ALWAYS_INLINE void multiply_split(int blocks, const km_split *split, const km_real *matrix,
                                  const km_real *source, const int32_t *const *tiles,
                                  split_row *rows, const km_real *next) {
  split_row outputs[MOST_SPLIT_ROWS] __attribute__((aligned(64)));
  const int64_t sets = split->sets;
  const int32_t *members = split->members;
  vector values[4];
  for (int64_t set = 0; set < sets; set++) {
    KM_UNROLL
    for (int v = 0; v < SPLIT_VECTORS; v++) {
      KM_UNROLL
      for (int m = 0; m < blocks; m++) {
        values[m] = gather_row(source, tiles, (unsigned)members[set * blocks + m], v * WIDTH);
      }
      cross(blocks, values);
      for (int block = 0; block < blocks; block++) {
        rows[block * sets + set][v] = values[block];
      }
    }
  }
  for (int block = 0; block < blocks; block++) {
    if (next != NULL) {
      claim_for_writing(next + block * sets * SPLIT_LINES, sets * SPLIT_LINES);
    }
    multiply_split_block(sets, matrix + block * sets * sets, rows + block * sets,
                         outputs + block * sets);
  }
  for (int64_t set = 0; set < sets; set++) {
    for (int v = 0; v < SPLIT_VECTORS; v++) {
      for (int block = 0; block < blocks; block++) {
        values[block] = outputs[block * sets + set][v];
      }
      cross(blocks, values);
      for (int m = 0; m < blocks; m++) {
        rows[members[set * blocks + m]][v] = values[m];
      }
    }
  }
}

/* Copies `lines` lines from the rows to consecutive lines of `target`. */
static void store_lines(const km_real *rows, int64_t pitch, int lines, km_real *target) {
  const int whole = lines / 4 * 4;
  transpose(pitch / 4 * 4, whole, rows, SPLIT_LINES, target, pitch);
  if (pitch % 4 != 0) {
    transpose(4, whole, rows + (pitch - 4) * SPLIT_LINES, SPLIT_LINES, target + pitch - 4, pitch);
  }
  for (int line = whole; line < lines; line++) {
    for (int64_t row = 0; row < pitch; row++) {
      target[line * pitch + row] = rows[row * SPLIT_LINES + line];
    }
  }
}

static void store_slots(const km_real *rows, const uint16_t *outputs, int64_t count,
                        km_real *restrict slots) {
  for (int64_t slot = 0; slot < count; slot += WIDTH) {
    vector values = {0};
    KM_UNROLL
    for (int i = 0; i < WIDTH; i++) {
      values[i] = rows[outputs[slot + i]];
    }
    *(vector *)(slots + slot) = values;
  }
}

/* The place of a work item among those of one thread. */
typedef struct turn {
  bool is_shared; /* Other threads do other items of the stage. */
  bool is_first, is_last;
} turn;

static void split_item(const km_stage *stage, const km_workspace *workspace, int field,
                       int64_t item, turn own) {
  const km_pass *pass = &stage->pass;
  const int64_t first = item * SPLIT_LINES;
  const int lines = (int)km_min(SPLIT_LINES, pass->lines - first);
  const int32_t *const tiles[2] = {
      pass->gather + km_gather_entry(pass, first, 0),
      pass->gather + km_gather_entry(pass, first + (lines > KM_TILE ? KM_TILE : 0), 0)};
  const km_real *matrix = km_field_matrix(workspace, field, pass);
  const km_real *source = km_field_array(workspace, field, stage->source);
  km_real *target = km_field_array(workspace, field, stage->target + first * pass->pitch);
  split_row rows[MOST_SPLIT_ROWS] __attribute__((aligned(64)));
  const bool stores = stage->finish == KM_FINISH_STORE;
  if (stores && own.is_shared && own.is_first) {
    claim_for_writing(target, lines * pass->pitch);
  }
  const km_real *next =
      stores && own.is_shared && !own.is_last ? target + SPLIT_LINES * pass->pitch : NULL;
  if (pass->split.blocks == 4) {
    multiply_split(4, &pass->split, matrix, source, tiles, rows, next);
  } else {
    multiply_split(2, &pass->split, matrix, source, tiles, rows, next);
  }
  if (pass->slot_outputs != NULL) {
    store_slots((const km_real *)rows, pass->slot_outputs + first * pass->pitch,
                lines * pass->pitch, target);
  } else if (stores) {
    memset(rows + pass->outputs, 0, sizeof *rows);
    store_lines((const km_real *)rows, pass->pitch, lines, target);
  }
  for (int line = 0; !stores && line < lines; line++) {
    WITH_FINISH(stage, scatter_line, *workspace, field, pass->outputs,
                pass->scatter + (first + line) * pass->pitch, (const km_real *)rows + line,
                SPLIT_LINES);
  }
}

#endif
