#include <string.h>

#include "core/vector.h"
#include "dft/fields/kernels.h"

enum {
  PART_NANOSECONDS = 20000 /* less work than this does not repay a thread */
};

static int64_t count_parts(int64_t count, int64_t cost) {
  return km_min(km_divide_up(count * cost, PART_NANOSECONDS), KM_FIELD_MAX_PARTS);
}

#define SHARE_PARTS _Pragma("omp parallel for num_threads(context->threads) if (shares > 2)")

/* Each part copies the arguments, so that the compiler knows that no store changes them. */
#define DEFINE_MAP(name, cost)                                                                     \
  static km_status run_##name(km_context *context, int64_t count, const km_##name##_loop *loop) {  \
    const int64_t shares = count_parts(count, cost);                                               \
    SHARE_PARTS                                                                                    \
    for (int64_t part = 0; part < shares; part++) {                                                \
      const km_##name##_loop own = *loop;                                                          \
      const int64_t end = (part + 1) * count / shares;                                             \
      for (int64_t i = part * count / shares; i < end; i++) {                                      \
        km_##name##_at(&own, i);                                                                   \
      }                                                                                            \
    }                                                                                              \
    return KM_OK;                                                                                  \
  }

#define DEFINE_SUM(name, cost, width)                                                              \
  static km_status run_##name(km_context *context, int64_t count, const km_##name##_loop *loop,    \
                              double *parts, double sums[width]) {                                 \
    const int64_t shares = count_parts(count, cost);                                               \
    SHARE_PARTS                                                                                    \
    for (int64_t part = 0; part < shares; part++) {                                                \
      const km_##name##_loop own = *loop;                                                          \
      const int64_t end = (part + 1) * count / shares;                                             \
      double own_sums[width] = {0};                                                                \
      for (int64_t i = part * count / shares; i < end; i++) {                                      \
        km_##name##_at(&own, i, own_sums);                                                         \
      }                                                                                            \
      memcpy(parts + part * (width), own_sums, sizeof own_sums);                                   \
    }                                                                                              \
    km_field_add_parts(parts, shares, width, sums);                                                \
    return KM_OK;                                                                                  \
  }

KM_FIELD_LOOPS(DEFINE_MAP, DEFINE_SUM)

#define ENTRY(name, ...) run_##name,
const km_grid_kernels KM_ISA_NAME(km_grid_kernels) = {KM_FIELD_LOOPS(ENTRY, ENTRY)};
