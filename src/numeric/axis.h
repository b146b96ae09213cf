/* The plan of our own Fourier transform along one axis; butterflies.h has its steps. */
#ifndef KM_NUMERIC_AXIS_H
#define KM_NUMERIC_AXIS_H

#include "core/memory.h"

enum {
  KM_MAX_PASSES = 12,
  KM_CPU_TILE_BYTES = 128 << 10, /* on a thread's stack */
  KM_LONGEST_AXIS = 8184         /* a place among eight such lines fits 16 bits */
};

/* A line of size = spans x radix x stride points, as one pass of butterflies sees it. */
typedef struct km_butterfly_pass {
  int16_t radix, spans, stride;
} km_butterfly_pass;

typedef struct km_axis {
  int size, passes;
  km_butterfly_pass list[KM_MAX_PASSES];
  const km_complex *roots; /* [size]: exp(2 pi i j / size) */
  const int32_t *places;   /* [size]: where a transform leaves each point */
} km_axis;

/* Whether a positive size has no prime factor but 2, 3 and 5. */
bool km_has_small_primes(int64_t size);

/* Whether it has, and is from 2 to KM_LONGEST_AXIS. */
bool km_axis_is_possible(int64_t size);

/* The tables are put on the device. */
km_status km_axis_create(km_pool *pool, int size, km_axis *axis);

/* Real transforms of a whole mesh, with the arguments of km_fft_kernels. */
typedef struct km_mesh_fft_kernels {
  int point_bytes; /* of a tile, for each point of an axis */
  km_status (*execute)(km_context *context, const km_axis axes[3], bool forward, void *input,
                       void *output);
} km_mesh_fft_kernels;

KM_DECLARE_KERNELS(mesh_fft);

#endif
