/* The vector type, macros and loops that the CPU's passes share, in the precision km_real. */
#ifndef KM_SCFT_PROPAGATION_CPU_VECTOR_H
#define KM_SCFT_PROPAGATION_CPU_VECTOR_H

#include <string.h>

#include "core/vector.h"
#include "scft/propagation/kernels.h"

typedef km_real vector __attribute__((vector_size(KM_VECTOR_BYTES), aligned(4), may_alias));

enum {
  WIDTH = KM_VECTOR_BYTES / sizeof(km_real)
};

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* Checking every load makes a matrix product ten times as slow. So under the sanitizers, a product
 * checks each span of memory that it touches once, and is otherwise left unchecked. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define CHECKED_BY_SPANS __attribute__((no_sanitize("address", "undefined"), optimize("O3")))
#define CHECK_SPAN(start, count)                                                                   \
  (__asan_region_is_poisoned((void *)(start), (size_t)(count) * sizeof *(start)) != NULL           \
       ? __builtin_trap()                                                                          \
       : (void)0)
#else
#define CHECKED_BY_SPANS
#define CHECK_SPAN(start, count) (void)0
#endif

typedef km_real quartet __attribute__((vector_size(4 * sizeof(km_real)), aligned(4), may_alias));

/* Picks four elements of two quartets by constant indices from 0 to 7. */
#if __has_builtin(__builtin_shufflevector)
#define SHUFFLE __builtin_shufflevector
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (__typeof__((a) < (b))){__VA_ARGS__})
#endif

/* Sets to[column][row] = from[row][column]. Both counts are multiples of four. */
CHECKED_BY_SPANS static void transpose(int64_t rows, int64_t columns, const km_real *from,
                                       int64_t from_pitch, km_real *to, int64_t to_pitch) {
  if (rows == 0 || columns == 0) {
    return;
  }
  CHECK_SPAN(from, (rows - 1) * from_pitch + columns);
  CHECK_SPAN(to, (columns - 1) * to_pitch + rows);
  for (int64_t row = 0; row < rows; row += 4) {
    for (int64_t column = 0; column < columns; column += 4) {
      quartet q[4];
      for (int i = 0; i < 4; i++) {
        q[i] = *(const quartet *)(from + (row + i) * from_pitch + column);
      }
      const quartet pairs[4] = {SHUFFLE(q[0], q[1], 0, 4, 2, 6), SHUFFLE(q[0], q[1], 1, 5, 3, 7),
                                SHUFFLE(q[2], q[3], 0, 4, 2, 6), SHUFFLE(q[2], q[3], 1, 5, 3, 7)};
      for (int i = 0; i < 2; i++) {
        const quartet a = pairs[i];
        const quartet b = pairs[i + 2];
        *(quartet *)(to + (column + i) * to_pitch + row) = SHUFFLE(a, b, 0, 1, 4, 5);
        *(quartet *)(to + (column + i + 2) * to_pitch + row) = SHUFFLE(a, b, 2, 3, 6, 7);
      }
    }
  }
}

/* Asks for cache lines that another core has read, so that the stores to them need not wait. */
ALWAYS_INLINE void claim_for_writing(const km_real *values, int64_t count) {
  for (int64_t i = 0; i < count; i += 64 / sizeof(km_real)) {
    __builtin_prefetch(values + i, 1);
  }
}

/* Applies the pass's multipliers, if it has any, to `count` reals of its output from `first` on. */
static void apply_multiplier(const km_pass *pass, const km_workspace *workspace, int field,
                             int64_t first, int64_t count, km_real *restrict values) {
  if (pass->multiplier >= 0) {
    const km_real *factors = km_field_table(workspace, field, pass->multiplier + first / 2);
    for (int64_t i = 0; i < count / 2; i++) {
      values[2 * i] *= factors[i];
      values[2 * i + 1] *= factors[i];
    }
  }
}

ALWAYS_INLINE void scatter_line(km_finish finish, km_workspace workspace, int field, int64_t count,
                                const int32_t *orbits, const km_real *values, int64_t stride) {
  for (int64_t row = 0; row < count; row++) {
    if (orbits[row] >= 0) {
      km_finish_orbit(&workspace, finish, field, orbits[row], values[row * stride]);
    }
  }
}

ALWAYS_INLINE void finish_orbits(km_finish finish, km_workspace workspace, int field, int64_t start,
                                 int64_t end, const km_real *values) {
#pragma omp simd
  for (int64_t orbit = start; orbit < end; orbit++) {
    km_finish_orbit(&workspace, finish, field, orbit, values[orbit]);
  }
}

/* Calls `loop` with stage->finish as a constant, so that it is compiled once for each km_finish. */
#define WITH_FINISH(stage, loop, ...)                                                              \
  ((stage)->finish == KM_FINISH_WEIGH         ? loop(KM_FINISH_WEIGH, __VA_ARGS__)                 \
   : (stage)->finish == KM_FINISH_EXTRAPOLATE ? loop(KM_FINISH_EXTRAPOLATE, __VA_ARGS__)           \
                                              : loop(KM_FINISH_SLICE, __VA_ARGS__))

#endif
