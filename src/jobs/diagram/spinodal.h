/* Where the uniform liquid turns unstable, and the critical points on that line. */
#ifndef KM_JOBS_DIAGRAM_SPINODAL_H
#define KM_JOBS_DIAGRAM_SPINODAL_H

#include "jobs/diagram/plane.h"

enum {
  KM_MAX_CRITICAL_POINTS = 8
};

/* A place in the plane, and the wave that grows first there. */
typedef struct km_soft_point {
  double place[2];
  double wavenumber; /* 0 between two uniform liquids */
} km_soft_point;

/* Those of ordering in a melt, and of demixing in a blend whose fractions are all given. */
km_status km_find_critical_points(km_context *context, const km_plane *plane,
                                  km_soft_point points[KM_MAX_CRITICAL_POINTS], int *count);

/* Where from x[0] to x[1] a uniform liquid of given fractions is most unstable, if anywhere. */
km_status km_find_instability(const km_plane *plane, const double x[2], double y,
                              km_soft_point *point, bool *is_found);

#endif
