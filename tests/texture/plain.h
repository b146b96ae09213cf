/* Rotations and groups written out plainly, with nothing from the library. */
#ifndef KM_TESTS_TEXTURE_PLAIN_H
#define KM_TESTS_TEXTURE_PLAIN_H

#include <math.h>

#include "support/support.h"

#define PI 3.14159265358979323846
#define DEGREE (PI / 180)

typedef struct rotation {
  double at[3][3];
} rotation;

/* Z(phi1) X(Phi) Z(phi2). */
rotation from_angles(const double angles[3]);
rotation product(rotation a, rotation b);
/* The cosine of the angle between two rotations. */
double closeness(rotation a, rotation b);
/* s . R h, for unit vectors. */
double alignment(const double s[3], rotation r, const double h[3]);

typedef struct group {
  int count;
  rotation members[24];
} group;

/* A crystal, with Euler angles in degrees of rotations that generate its group. */
typedef struct crystal_case {
  km_laue_crystal crystal;
  int order;
  double generators[2][3];
} crystal_case;

enum {
  CRYSTAL_CASES = 16
};

/* All eleven groups, in each setting and frame that changes them. */
extern const crystal_case crystal_cases[CRYSTAL_CASES];

group crystal_group(const crystal_case *own);
/* Not for KM_SAMPLE_AXIAL. */
group sample_group(km_sample_symmetry symmetry);

/* Uniform orientations, and weights from 0.5 to 1.5 unless `weights` is NULL. */
void random_orientations(uint64_t *state, int64_t count, double *angles, double *weights);
void random_direction(uint64_t *state, double direction[3]);

/* A texture on test_context, with a tolerance of 1e-10. `sample` may be NULL. */
km_texture *make_texture(const km_laue_crystal *crystal, int degree, const km_sample_frame *sample,
                         int64_t count, const double *angles, const double *weights);

#endif
