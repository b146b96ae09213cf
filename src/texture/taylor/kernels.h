/* The loops of the Taylor model over its grains. */
#ifndef KM_TEXTURE_TAYLOR_KERNELS_H
#define KM_TEXTURE_TAYLOR_KERNELS_H

#include "core/context.h"
#include "texture/taylor/systems.h"

/* The grains' state is [field][stride] reals. These are the first fields of its parts. */
enum {
  KM_GRAIN_QUATERNION = 0, /* from crystal to sample */
  KM_GRAIN_STRESS = 4,     /* in the crystal's frame, at unit rate; the start of the next solve */
  KM_GRAIN_WEIGHT = 9,     /* relative to the mean */
  KM_GRAIN_RESISTANCE = 10 /* one for each slip system */
};

/* A row holds the weighted sums over the grains at one time. */
enum {
  KM_ROW_STRESS = 0, /* in the sample's frame, at unit rate */
  KM_ROW_SLIP = 5,   /* the sum of |slip rate|, at unit rate */
  KM_ROW_RESISTANCE = 6,
  KM_ROW_FAILURES = 7, /* solves that did not converge; not weighted */
  KM_ROW_SIZE = 8
};

enum {
  KM_GRAIN_ALIGNMENT = 32, /* of the stride; the grains past the last weigh nothing */
  KM_MAX_RUN_STEPS = 31
};

/* All pointers are to the device. */
typedef struct km_grain_arrays {
  int64_t count, stride;
  void *state;
  double *angles;  /* [count][3] */
  double *weights; /* [count], or NULL for ones */
  /* Each part of the grains is summed by one thread or warp, so the order of addition is fixed. */
  int parts;
  double *part_rows; /* [parts][steps + 1][KM_ROW_SIZE] */
  double *rows;      /* [steps + 1][KM_ROW_SIZE] */
} km_grain_arrays;

/* Equal steps under one velocity gradient. A run of no steps leaves the state as it is. */
typedef struct km_taylor_run {
  double direction[5]; /* the stretching, of unit length, in the basis of km_deviator */
  double strain;       /* its length times the time step */
  double turn[3];      /* the spin's axial vector times the time step */
  int steps;
  bool is_warm; /* the stored stresses are those of this direction */
} km_taylor_run;

typedef struct km_taylor_loops {
  /* Fills the state from the angles, or else with the random orientations of `seed`. */
  km_status (*start)(km_context *context, const km_slip_systems *systems,
                     const km_grain_arrays *grains, bool is_random, uint64_t seed);
  km_status (*advance)(km_context *context, const km_slip_systems *systems,
                       const km_grain_arrays *grains, const km_taylor_run *run);
  km_status (*find_angles)(km_context *context, const km_grain_arrays *grains);
} km_taylor_loops;

typedef struct km_taylor_kernels {
  int most_parts;
  const km_taylor_loops *loops[2]; /* by km_precision */
} km_taylor_kernels;

KM_DECLARE_KERNELS(taylor);

#endif
