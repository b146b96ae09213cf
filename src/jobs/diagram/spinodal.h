/* Where the uniform liquid turns unstable, and the critical points on that line. */
#ifndef KM_JOBS_DIAGRAM_SPINODAL_H
#define KM_JOBS_DIAGRAM_SPINODAL_H

#include "jobs/diagram/plane.h"

enum {
  KM_MAX_CRITICAL_POINTS = 8
};

typedef struct km_critical_point {
  double place[2];
  double wavenumber; /* 0 between two uniform liquids */
} km_critical_point;

/* Those of ordering in a melt, and of demixing in a blend whose fractions are all given. */
km_status km_find_critical_points(km_context *context, const km_plane *plane,
                                  km_critical_point points[KM_MAX_CRITICAL_POINTS], int *count);

#endif
