#include "texture/plain.h"

/* The diad along x is 0, 180, 0, that along y is 180, 180, 0, and the triad is 90, 90, 0. */
const crystal_case crystal_cases[CRYSTAL_CASES] = {
    {{.laue = KM_LAUE_1}, 1, {{0}}},
    {{.laue = KM_LAUE_2M}, 2, {{180, 180, 0}}},
    {{.laue = KM_LAUE_2M, .setting = KM_SETTING_UNIQUE_A}, 2, {{0, 180, 0}}},
    {{.laue = KM_LAUE_2M, .setting = KM_SETTING_UNIQUE_C}, 2, {{180, 0, 0}}},
    {{.laue = KM_LAUE_MMM}, 4, {{180, 0, 0}, {0, 180, 0}}},
    {{.laue = KM_LAUE_4M}, 4, {{90, 0, 0}}},
    {{.laue = KM_LAUE_4MMM}, 8, {{90, 0, 0}, {0, 180, 0}}},
    {{.laue = KM_LAUE_3}, 3, {{120, 0, 0}}},
    {{.laue = KM_LAUE_3M}, 6, {{120, 0, 0}, {0, 180, 0}}},
    {{.laue = KM_LAUE_3M, .frame = KM_FRAME_X_ALONG_A_STAR}, 6, {{120, 0, 0}, {180, 180, 0}}},
    {{.laue = KM_LAUE_3M, .setting = KM_SETTING_31M}, 6, {{120, 0, 0}, {180, 180, 0}}},
    {{.laue = KM_LAUE_3M, .setting = KM_SETTING_31M, .frame = KM_FRAME_X_ALONG_A_STAR},
     6,
     {{120, 0, 0}, {0, 180, 0}}},
    {{.laue = KM_LAUE_6M}, 6, {{60, 0, 0}}},
    {{.laue = KM_LAUE_6MMM}, 12, {{60, 0, 0}, {0, 180, 0}}},
    {{.laue = KM_LAUE_M3}, 12, {{180, 0, 0}, {90, 90, 0}}},
    {{.laue = KM_LAUE_M3M}, 24, {{90, 0, 0}, {90, 90, 0}}},
};

rotation product(rotation a, rotation b) {
  rotation c = {0};
  for (int i = 0; i < 3; i++) {
    for (int j = 0; j < 3; j++) {
      c.at[i][j] = a.at[i][0] * b.at[0][j] + a.at[i][1] * b.at[1][j] + a.at[i][2] * b.at[2][j];
    }
  }
  return c;
}

static rotation about_z(double angle) {
  return (rotation){{{cos(angle), -sin(angle), 0}, {sin(angle), cos(angle), 0}, {0, 0, 1}}};
}

rotation from_angles(const double angles[3]) {
  const double tilt = angles[1];
  const rotation about_x = {{{1, 0, 0}, {0, cos(tilt), -sin(tilt)}, {0, sin(tilt), cos(tilt)}}};
  return product(about_z(angles[0]), product(about_x, about_z(angles[2])));
}

double closeness(rotation a, rotation b) {
  double trace = 0;
  for (int i = 0; i < 9; i++) {
    trace += a.at[i / 3][i % 3] * b.at[i / 3][i % 3];
  }
  return (trace - 1) / 2;
}

double alignment(const double s[3], rotation r, const double h[3]) {
  double sum = 0;
  for (int i = 0; i < 9; i++) {
    sum += s[i / 3] * r.at[i / 3][i % 3] * h[i % 3];
  }
  return sum;
}

group crystal_group(const crystal_case *own) {
  group all = {1, {about_z(0)}};
  for (int i = 0; i < 2 * all.count; i++) {
    const double *degrees = own->generators[i % 2];
    const double angles[3] = {degrees[0] * DEGREE, degrees[1] * DEGREE, degrees[2] * DEGREE};
    const rotation next = product(all.members[i / 2], from_angles(angles));
    int known = 0;
    while (known < all.count && closeness(all.members[known], next) < 0.999) {
      known++;
    }
    if (known == all.count && all.count < 24) {
      all.members[all.count++] = next;
    }
  }
  assert_int_equal(all.count, own->order);
  return all;
}

group sample_group(km_sample_symmetry symmetry) {
  static const int same_as[] = {0, 2, 1, 3, 4};
  return crystal_group(&crystal_cases[same_as[symmetry]]);
}

void random_orientations(uint64_t *state, int64_t count, double *angles, double *weights) {
  for (int64_t i = 0; i < count; i++) {
    angles[3 * i] = PI * test_random(state);
    angles[3 * i + 1] = acos(test_random(state));
    angles[3 * i + 2] = PI * test_random(state);
    if (weights != NULL) {
      weights[i] = 1 + test_random(state) / 2;
    }
  }
}

void random_direction(uint64_t *state, double direction[3]) {
  const double azimuth = PI * test_random(state);
  direction[2] = test_random(state);
  direction[0] = sqrt(1 - direction[2] * direction[2]) * cos(azimuth);
  direction[1] = sqrt(1 - direction[2] * direction[2]) * sin(azimuth);
}

km_texture *make_texture(const km_laue_crystal *crystal, int degree, const km_sample_frame *sample,
                         int64_t count, const double *angles, const double *weights) {
  km_texture_options options;
  km_texture_options_init(&options);
  options.degree = degree;
  options.tolerance = 1e-10;
  if (sample != NULL) {
    options.sample = *sample;
  }
  km_texture *texture = NULL;
  assert_ok(km_texture_create(test_context, crystal, &options, &texture));
  assert_ok(km_texture_add(texture, count, angles, weights));
  return texture;
}
