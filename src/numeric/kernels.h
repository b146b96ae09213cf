/* The mixer's loops over vectors of doubles on the device. */
#ifndef KM_NUMERIC_KERNELS_H
#define KM_NUMERIC_KERNELS_H

#include "core/context.h"

enum {
  KM_MAX_ROWS = 256, /* the most vectors in one call */
  KM_SUM_PARTS = 64  /* a sum comes back in this many parts, for the host to add in order */
};

/* `count` vectors of `length` doubles, `stride` apart. */
typedef struct km_rows {
  const double *first;
  int count;
  int64_t length, stride;
} km_rows;

typedef struct km_mixer_kernels {
  /* parts[KM_SUM_PARTS i ...] add up to the dot product of row i with `vector`. */
  km_status (*dots)(km_context *context, km_rows rows, const double *vector, double *parts);
  /* result = the sum of weights[i] row i. The weights are on the host. */
  km_status (*combine)(km_context *context, km_rows rows, const double *weights, double *result);
} km_mixer_kernels;

KM_DECLARE_KERNELS(mixer);

#endif
