/* The texture object, as its own files see it. */
#ifndef KM_TEXTURE_TEXTURE_H
#define KM_TEXTURE_TEXTURE_H

#include "texture/series.h"

/* A plan of the harmonics with the buffers that go with it, made when first needed. */
typedef struct km_texture_plan {
  km_harmonics *harmonics;
  int64_t orientations; /* that it was made for */
  km_buffer *set;
  km_buffer *angles, *values;
  int64_t capacity; /* of those two */
} km_texture_plan;

struct km_texture {
  km_context *context;
  km_laue_crystal crystal;
  km_texture_options options;
  int64_t count;

  /* An orientation is in one of three places: waiting, in the analysis, or in `sums`. */
  km_pool waiting_pool;
  double *waiting_angles, *waiting_weights;
  int64_t waiting, waiting_capacity;
  km_texture_plan analysis;
  bool is_analysing;
  km_pool pool;
  double *sums; /* with no symmetry, and not normalised; NULL until it is needed */

  double *coefficients; /* the result, if is_current */
  bool is_current;
  km_texture_plan synthesis;
  double loaded_half_width; /* of the ODF in the synthesis; NaN for none */
};

/* Fails unless these will do for km_texture_options. */
km_status km_texture_accuracy_check(km_context *context, int degree, double tolerance);

/* km_texture_trim, unless the orientations take less memory than their coefficients would. */
km_status km_texture_shrink(km_texture *texture);
/* What the texture will take for good, beyond what it has, once it is asked for a result. */
int64_t km_texture_bytes_to_come(const km_texture *texture);

/* Makes `coefficients` current. */
km_status km_texture_update(km_texture *texture);

/* The same, for `what`, which needs this degree. */
km_status km_texture_require(km_texture *texture, int degree, const char *what);

/* Makes the plan unless it exists, and gives its buffers room for `capacity` orientations. */
km_status km_texture_plan_prepare(km_texture *texture, int64_t orientations, int64_t capacity,
                                  km_texture_plan *plan);

/* How many orientations go to the device at once. */
#define KM_TEXTURE_BATCH ((int64_t)1 << 18)

/* Fails unless the angles are finite, and the weights, if any, finite and not negative. */
km_status km_orientations_check(km_context *context, int64_t count, const double *angles,
                                const double *weights);

/* Fails unless the directions are finite and not zero. */
km_status km_directions_check(km_context *context, int64_t count, const double *directions);

#endif
