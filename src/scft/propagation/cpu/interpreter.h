/* The CPU's interpreter of programs (program.h), in the precision km_real. */
#ifndef KM_SCFT_PROPAGATION_CPU_INTERPRETER_H
#define KM_SCFT_PROPAGATION_CPU_INTERPRETER_H

#include "scft/propagation/cpu/quarter_pass.h"
#include "scft/propagation/cpu/recurrence.h"

enum {
  /* multiply_block keeps BLOCK_VECTORS x BLOCK_LINES sums, in three quarters of the registers. */
  BLOCK_VECTORS = 3,
  BLOCK_LINES = KM_VECTOR_BYTES == 64 ? 8 : 4,
  PICK_CHUNK = 4096
};

/* A run or a stage that takes less time than these is not worth sharing between threads. */
static const double threaded_run_nanoseconds = 2.5e5;
static const double threaded_stage_nanoseconds = 5e3;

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

ALWAYS_INLINE void scatter_line(km_finish finish, km_workspace workspace, int field, int64_t count,
                                const int32_t *orbits, const km_real *values) {
  for (int64_t row = 0; row < count; row++) {
    if (orbits[row] >= 0) {
      km_finish_orbit(&workspace, finish, field, orbits[row], values[row]);
    }
  }
}

static void apply_multiplier(const km_pass *pass, const km_workspace *workspace, int field,
                             int64_t line, km_real *restrict values) {
  if (pass->multiplier >= 0) {
    const km_real *factors =
        km_field_table(workspace, field, pass->multiplier + line * pass->pitch / 2);
    for (int64_t i = 0; i < pass->outputs / 2; i++) {
      values[2 * i] *= factors[i];
      values[2 * i + 1] *= factors[i];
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
  for (int64_t i = 0; i < entries; i++) {
    packed[i] = source[gather[i]];
  }
  const int lines = (int)km_min(KM_TILE, pass->lines - tile * KM_TILE);
  multiply_tile(pass, lines, km_field_matrix(workspace, field, pass), packed, product);
  for (int i = 0; i < lines; i++) {
    const int64_t line = tile * KM_TILE + i;
    km_real *values = product + (int64_t)i * km_pass_height(pass);
    if (stage->finish == KM_FINISH_STORE) {
      apply_multiplier(pass, workspace, field, line, values);
      memcpy(km_field_array(workspace, field, stage->target + line * pass->pitch), values,
             (size_t)pass->pitch * sizeof(km_real));
    } else {
      WITH_FINISH(stage, scatter_line, *workspace, field, pass->outputs,
                  pass->scatter + line * pass->pitch, values);
    }
  }
}

ALWAYS_INLINE void pick_orbits(km_finish finish, km_workspace workspace, int field, int64_t start,
                               int64_t end, const int32_t *gather, const km_real *source) {
  if (gather == NULL) {
    finish_orbits(finish, workspace, field, start, end, source);
    return;
  }
  for (int64_t i = start; i < end; i++) {
    km_finish_orbit(&workspace, finish, field, i, source[gather[i]]);
  }
}

static void pick_chunk(const km_stage *stage, const km_workspace *workspace, int field,
                       int64_t chunk) {
  const int64_t start = chunk * PICK_CHUNK;
  const int64_t end = km_min(start + PICK_CHUNK, stage->pass.outputs);
  const int32_t *gather = stage->pass.gather;
  const km_real *source = km_field_array(workspace, field, stage->source);
  if (stage->finish != KM_FINISH_STORE) {
    WITH_FINISH(stage, pick_orbits, *workspace, field, start, end, gather, source);
    return;
  }
  km_real *restrict target = km_field_array(workspace, field, stage->target);
  for (int64_t i = start; i < end; i++) {
    target[i] = source[gather[i]];
  }
}

static void transform_line(const km_stage *stage, const km_fft *fft, const km_workspace *workspace,
                           int field, int64_t line) {
  const km_pass *pass = &stage->pass;
  km_real *source = km_field_array(workspace, field, stage->source + line * pass->inputs);
  km_real *target = km_field_array(workspace, field, stage->target + line * pass->pitch);
  /* FFTW's execution cannot fail. */
  if (pass->kind == KM_PASS_FORWARD) {
    km_fft_forward(fft, source, target);
    apply_multiplier(pass, workspace, field, line, target);
  } else {
    km_fft_backward(fft, source, target);
  }
}

/* Counts the independent work items in a pass over one field. One thread does each item. */
static int64_t item_count(const km_pass *pass) {
  return pass->kind == KM_PASS_QUARTERED    ? quartered_items(pass)
         : pass->kind == KM_PASS_RECURRENCE ? km_divide_up(pass->outputs, RECURRENCE_CHUNK)
         : pass->kind == KM_PASS_MATRIX     ? km_divide_up(pass->lines, KM_TILE)
         : pass->kind == KM_PASS_PICK       ? km_divide_up(pass->outputs, PICK_CHUNK)
                                            : pass->lines;
}

static void run_item(const km_stage *stage, const km_workspace *workspace, int field,
                     int64_t item) {
  if (stage->pass.kind == KM_PASS_MATRIX) {
    matrix_tile(stage, workspace, field, item);
  } else if (stage->pass.kind == KM_PASS_QUARTERED) {
    quartered_item(stage, workspace, field, item);
  } else if (stage->pass.kind == KM_PASS_PICK) {
    pick_chunk(stage, workspace, field, item);
  } else {
    transform_line(stage, &stage->pass.fft[0], workspace, field, item);
  }
}

static void load_chunk(km_workspace workspace, int64_t start, int64_t end) {
#pragma omp simd
  for (int64_t orbit = start; orbit < end; orbit++) {
    km_load_slice(&workspace, orbit, km_boltzmann_factor(&workspace, orbit),
                  workspace.start[orbit]);
  }
}

/* Takes one km_step_range through all its steps on one thread, so its workspace stays in cache. */
static void run_range(const km_program *program, const km_run *run, int index) {
  km_workspace workspace = km_workspace_open(program, run, index);
  if (program->loads) {
    load_chunk(workspace, 0, program->orbits);
  }
  for (int step = 0; step < km_range_steps(run, index); step++) {
    km_begin_step(&workspace, step);
    for (int s = 0; s < program->stage_count; s++) {
      const km_stage *stage = &program->stages[s];
      const int64_t items = item_count(&stage->pass);
      for (int field = 0; field < stage->fields; field++) {
        for (int64_t item = 0; item < items; item++) {
          stage->pass.kind == KM_PASS_RECURRENCE ? recur_chunk(program, run, index, step, item)
                                                 : run_item(stage, &workspace, field, item);
        }
      }
    }
  }
}

/* Runs one stage of all ranges on all threads. If FFTs are too few, each FFT is threaded. */
static void run_stage_together(const km_program *program, const km_run *run, const km_stage *stage,
                               int step, int threads) {
  const int ranges = run->range_count;
  const int64_t items = item_count(&stage->pass);
  const int64_t per_range = stage->fields * items;
  if (stage->pass.fft != NULL && stage->pass.fft[1].plan != NULL && ranges * per_range < threads) {
    for (int64_t task = 0; task < ranges * per_range; task++) {
      const km_workspace workspace = km_workspace_open(program, run, (int)(task / per_range));
      transform_line(stage, &stage->pass.fft[1], &workspace, (int)(task % per_range / items),
                     task % items);
    }
    return;
  }
#pragma omp parallel for num_threads(threads) schedule(static)
  for (int64_t task = 0; task < ranges * per_range; task++) {
    const int index = (int)(task / per_range);
    if (step >= km_range_steps(run, index)) {
      continue;
    }
    km_workspace workspace = km_workspace_open(program, run, index);
    km_begin_step(&workspace, step);
    stage->pass.kind == KM_PASS_RECURRENCE
        ? recur_chunk(program, run, index, step, task % items)
        : run_item(stage, &workspace, (int)(task % per_range / items), task % items);
  }
}

static void run_together(const km_program *program, const km_run *run, int threads) {
  const int64_t chunks = program->loads ? km_divide_up(program->orbits, PICK_CHUNK) : 0;
#pragma omp parallel for num_threads(threads) schedule(static)
  for (int64_t task = 0; task < chunks * run->range_count; task++) {
    const int64_t start = task % chunks * PICK_CHUNK;
    load_chunk(km_workspace_open(program, run, (int)(task / chunks)), start,
               km_min(start + PICK_CHUNK, program->orbits));
  }
  for (int step = 0; step < run->steps; step++) {
    for (int s = 0; s < program->stage_count; s++) {
      run_stage_together(program, run, &program->stages[s], step, threads);
    }
  }
}

static km_status run_program(km_context *context, const km_program *program, const km_run *run) {
  const int ranges = run->range_count;
  const double step_work = ranges * program->nanoseconds;
  const int threads = step_work * run->steps > threaded_run_nanoseconds ? context->threads : 1;
  const int useful =
      (int)fmin(threads, step_work / program->stage_count / threaded_stage_nanoseconds);
  /* Sharing each stage pays only if one thread for each range would leave many threads idle. */
  if (1.3 * ranges < (double)km_divide_up(ranges, threads) * useful) {
    run_together(program, run, useful);
    return KM_OK;
  }
#pragma omp parallel for num_threads(threads) schedule(static) if (threads > 1 && ranges > 1)
  for (int index = 0; index < ranges; index++) {
    run_range(program, run, index);
  }
  return KM_OK;
}

#endif
