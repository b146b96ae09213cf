/* Runs the loops of core/loops.h on the CPU. The elements are split into contiguous parts, which
 * the threads share. The split depends on the loop's total cost, not on the thread count. */
#ifndef KM_CORE_CPU_LOOPS_H
#define KM_CORE_CPU_LOOPS_H

#include <string.h>

#include "core/loops.h"
#include "core/team.h"
#include "core/vector.h"

enum {
  KM_PART_NANOSECONDS = 2000 /* the least work in one part */
};

static inline int64_t km_count_parts(int64_t count, int64_t cost) {
  return km_min(km_divide_up(count * cost, KM_PART_NANOSECONDS), KM_LOOP_MAX_PARTS);
}

/* Shares the loop that follows between threads, if its nanoseconds on one core repay that. */
#define KM_PRAGMA(text) _Pragma(#text)
#define KM_IN_PARALLEL(context, nanoseconds)                                                       \
  KM_PRAGMA(omp parallel for schedule(static) num_threads(km_loop_threads(context, (double)(nanoseconds))))

/* Each part works on a copy of *loop, so the compiler knows that no store changes the copy. */
#define KM_DEFINE_MAP(name, cost)                                                                  \
  static km_status run_##name##_loop(km_context *context, int64_t count,                           \
                                     const km_##name##_loop *loop) {                               \
    const int64_t part_count = km_count_parts(count, cost);                                        \
    KM_IN_PARALLEL(context, count *(cost))                                                         \
    for (int64_t part = 0; part < part_count; part++) {                                            \
      const km_##name##_loop own = *loop;                                                          \
      const int64_t end = (part + 1) * count / part_count;                                         \
      for (int64_t i = part * count / part_count; i < end; i++) {                                  \
        km_##name##_at(&own, i);                                                                   \
      }                                                                                            \
    }                                                                                              \
    return KM_OK;                                                                                  \
  }

#define KM_DEFINE_SUM(name, cost, width)                                                           \
  static km_status run_##name##_loop(km_context *context, int64_t count,                           \
                                     const km_##name##_loop *loop, double *parts,                  \
                                     double sums[width]) {                                         \
    const int64_t part_count = km_count_parts(count, cost);                                        \
    KM_IN_PARALLEL(context, count *(cost))                                                         \
    for (int64_t part = 0; part < part_count; part++) {                                            \
      const km_##name##_loop own = *loop;                                                          \
      const int64_t end = (part + 1) * count / part_count;                                         \
      double own_sums[width] = {0};                                                                \
      for (int64_t i = part * count / part_count; i < end; i++) {                                  \
        km_##name##_at(&own, i, own_sums);                                                         \
      }                                                                                            \
      memcpy(parts + part * (width), own_sums, sizeof own_sums);                                   \
    }                                                                                              \
    km_add_parts(parts, part_count, width, sums);                                                  \
    return KM_OK;                                                                                  \
  }

#define KM_LOOP_ENTRY(name, ...) .name = run_##name##_loop,

/* KM_DEFINE_LOOPS defines a function for each loop, and KM_LOOP_ENTRIES puts them in a table. */
#define KM_DEFINE_LOOPS(LIST) LIST(KM_DEFINE_MAP, KM_DEFINE_SUM)
#define KM_LOOP_ENTRIES(LIST) LIST(KM_LOOP_ENTRY, KM_LOOP_ENTRY)

#endif
