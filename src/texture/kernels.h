/* Counting orientations by component. It runs on the CPU, where they arrive. */
#ifndef KM_TEXTURE_KERNELS_H
#define KM_TEXTURE_KERNELS_H

#include "core/context.h"
#include "kmatter/laue.h"

/* An orientation is in a region if, for one of its targets, least <= |target . v| <= most. For a
 * ball, v is the orientation's quaternion in the fundamental zone. For a fibre, it is the sample
 * direction `axis` in the crystal's frame, followed by 0. */
typedef struct km_region {
  int component; /* a component's regions are neighbours */
  bool is_fibre;
  double axis[3];
  double least, most;
  int target_count;
  double targets[KM_MAX_LAUE_ROTATIONS][4];
} km_region;

typedef struct km_census_plan {
  int symmetry_count;
  double symmetries[KM_MAX_LAUE_ROTATIONS][4];
  int region_count;
  km_region *regions;
} km_census_plan;

typedef struct km_census_kernels {
  /* Adds the weight in each component to sums[component]. NULL weights stand for ones. */
  void (*count)(const km_census_plan *plan, int64_t count, const double *angles,
                const double *weights, double *sums);
} km_census_kernels;

KM_DECLARE_KERNELS(census);

#endif
