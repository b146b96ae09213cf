/* The loops over waves and mesh points. Each is a struct km_<name>_loop of arguments and a function
 * km_<name>_at for one element, both in loops/; a back end supplies only the loop around it. */
#ifndef KM_DFT_FIELDS_KERNELS_H
#define KM_DFT_FIELDS_KERNELS_H

#include "core/context.h"
#include "dft/fields/loops/hartree.h"
#include "dft/fields/loops/mixing.h"
#include "dft/fields/loops/sites.h"
#include "dft/fields/loops/xc.h"

/* MAP(name, cost) and SUM(name, cost, sums); the cost is an element's rough time in nanoseconds. */
#define KM_FIELD_LOOPS(MAP, SUM)                                                                   \
  MAP(scatter, 4)                                                                                  \
  MAP(gather, 4)                                                                                   \
  MAP(symmetrize, 100)                                                                             \
  MAP(blend, 1)                                                                                    \
  SUM(overlap, 1, 1)                                                                               \
  MAP(superpose, 50)                                                                               \
  SUM(site_strain, 50, 7)                                                                          \
  MAP(site_weigh, 20)                                                                              \
  MAP(site_pull, 1000)                                                                             \
  SUM(hartree, 5, 7)                                                                               \
  SUM(xc, 50, 7)                                                                                   \
  SUM(spin_xc, 200, 9)                                                                             \
  SUM(to_metric, 5, 1)                                                                             \
  MAP(from_metric, 5)                                                                              \
  MAP(blur, 10)                                                                                    \
  SUM(states, 20, 1)                                                                               \
  MAP(recast, 5)                                                                                   \
  MAP(product, 1)                                                                                  \
  MAP(screen_aim, 10)                                                                              \
  SUM(screen_apply, 10, 1)                                                                         \
  SUM(screen_move, 10, 1)

enum {
  KM_FIELD_MAX_SUMS = 9,
  KM_FIELD_MAX_PARTS = 512
};

/* A loop runs over elements 0 .. count - 1, at least one. `parts` is device scratch for
 * [KM_FIELD_MAX_PARTS][KM_FIELD_MAX_SUMS], and `sums` is on the host. */
#define KM_FIELD_MAP_MEMBER(name, cost)                                                            \
  km_status (*(name))(km_context * context, int64_t count, const km_##name##_loop *loop);
#define KM_FIELD_SUM_MEMBER(name, cost, width)                                                     \
  km_status (*(name))(km_context * context, int64_t count, const km_##name##_loop *loop,           \
                      double *parts, double sums[width]);

typedef struct km_grid_kernels {
  KM_FIELD_LOOPS(KM_FIELD_MAP_MEMBER, KM_FIELD_SUM_MEMBER)
} km_grid_kernels;

KM_DECLARE_KERNELS(grid);

/* In a fixed order, so that the bits do not depend on the threads. */
static inline void km_field_add_parts(const double *parts, int64_t count, int width, double *sums) {
  for (int sum = 0; sum < width; sum++) {
    sums[sum] = 0;
    for (int64_t part = 0; part < count; part++) {
      sums[sum] += parts[part * width + sum];
    }
  }
}

#endif
