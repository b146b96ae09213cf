/* Runs the loops of partial_sums.h on the CPU. Each partial sum covers a contiguous range. */
#ifndef KM_SCFT_SOLVE_CPU_PARTIAL_SUMS_H
#define KM_SCFT_SOLVE_CPU_PARTIAL_SUMS_H

#include "core/cpu/loops.h"
#include "scft/solve/partial_sums.h"

#define KM_DEFINE_PARTIAL_SUM(name, cost, width)                                                   \
  static km_status run_##name##_loop(km_context *context, int64_t count,                           \
                                     const km_##name##_loop *loop, km_parts parts) {               \
    const int64_t length = km_divide_up(count, parts.count);                                       \
    KM_IN_PARALLEL(context, count *(cost))                                                         \
    for (int64_t part = 0; part < parts.count; part++) {                                           \
      const km_##name##_loop own = *loop;                                                          \
      double sums[width] = {0};                                                                    \
      for (int64_t i = part * length; i < km_min((part + 1) * length, count); i++) {               \
        km_##name##_at(&own, i, sums);                                                             \
      }                                                                                            \
      memcpy(parts.sums + part * (width), sums, sizeof sums);                                      \
    }                                                                                              \
    return KM_OK;                                                                                  \
  }

#endif
