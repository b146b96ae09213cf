/* The ODF and pole densities against direct sums of the kernel over the orientations. With a whole
 * exponent kappa the kernel is a polynomial, and the series of that degree is exact. */
#include "texture/plain.h"

enum {
  KAPPA = 12,
  GRAINS = 5,
  PROBES = 4
};

typedef struct grains {
  double angles[3 * GRAINS], weights[GRAINS];
  group crystal, sample;
  km_sample_frame frame;
  int kappa;
} grains;

static double half_width_of(int kappa) {
  return 2 * acos(pow(0.5, 0.5 / kappa));
}

/* The kernel's sum at an orientation or, with a pole h, along the sample direction s. */
static double direct_sum(const grains *own, const double *angles, const double *h,
                         const double *s) {
  const double kappa = own->kappa;
  const double peak = sqrt(PI) * tgamma(kappa + 2) / tgamma(kappa + 0.5);
  const int copies = own->crystal.count * own->sample.count;
  double sum = 0;
  double total = 0;
  for (int64_t i = 0; i < GRAINS; i++) {
    const rotation turned = product(from_angles(own->frame.turn), from_angles(own->angles + 3 * i));
    for (int copy = 0; copy < copies; copy++) {
      const rotation image =
          product(own->sample.members[copy / own->crystal.count],
                  product(turned, own->crystal.members[copy % own->crystal.count]));
      const double cosine =
          h == NULL ? closeness(image, from_angles(angles)) : alignment(s, image, h);
      const double near = pow((1 + cosine) / 2, kappa);
      const double far = pow((1 - cosine) / 2, kappa);
      sum += own->weights[i] * (h == NULL ? peak * near : (kappa + 1) * (near + far) / 2);
      total += own->weights[i];
    }
  }
  return sum / total;
}

static void compare_with_sums(const crystal_case *crystal, km_sample_symmetry symmetry, int kappa,
                              uint64_t seed) {
  grains own = {.crystal = crystal_group(crystal),
                .sample = sample_group(symmetry),
                .frame.symmetry = symmetry,
                .kappa = kappa};
  random_orientations(&seed, GRAINS, own.angles, own.weights);
  random_orientations(&seed, 1, own.frame.turn, NULL);
  km_texture *texture =
      make_texture(&crystal->crystal, kappa, &own.frame, GRAINS, own.angles, own.weights);
  const double width = half_width_of(kappa);
  for (int probe = 0; probe < PROBES; probe++) {
    double angles[3];
    double h[3];
    double s[3];
    double density = 0;
    random_orientations(&seed, 1, angles, NULL);
    random_direction(&seed, h);
    random_direction(&seed, s);
    assert_ok(km_texture_densities(texture, width, 1, angles, &density));
    assert_near(density, direct_sum(&own, angles, NULL, NULL), 1e-7);
    assert_ok(km_texture_pole_figure(texture, width, h, 1, s, &density));
    assert_near(density, direct_sum(&own, NULL, h, s), 1e-8);
    assert_ok(km_texture_inverse_pole_figure(texture, width, s, 1, h, &density));
    assert_near(density, direct_sum(&own, NULL, h, s), 1e-8);
  }
  km_texture_destroy(texture);
}

static void every_group_matches_kernel_sums(void **state) {
  (void)state;
  for (int i = 0; i < CRYSTAL_CASES; i++) {
    compare_with_sums(&crystal_cases[i], (km_sample_symmetry)(i % 5), KAPPA, 100 + i);
  }
}

static void a_narrow_kernel_matches_its_sums(void **state) {
  (void)state;
  compare_with_sums(&crystal_cases[CRYSTAL_CASES - 1], KM_SAMPLE_TRICLINIC, 36, 7);
}

/* Fejer's rule in the polar angle is exact for these polynomials. */
static void pole_figures_average_to_one(void **state) {
  (void)state;
  enum {
    RINGS = 2 * KAPPA,
    POINTS = RINGS * RINGS
  };
  static double directions[POINTS][3];
  static double areas[POINTS];
  static double densities[2][POINTS];
  for (int i = 0; i < POINTS; i++) {
    const int ring = i / RINGS;
    const double polar = PI * (ring + 0.5) / RINGS;
    directions[i][0] = sin(polar) * cos(2 * PI * i / RINGS);
    directions[i][1] = sin(polar) * sin(2 * PI * i / RINGS);
    directions[i][2] = cos(polar);
    areas[i] = 1.0 / POINTS;
    for (int k = 1; k <= RINGS / 2; k++) {
      areas[i] -= 2 * cos(2 * k * polar) / (4 * k * k - 1) / POINTS;
    }
  }
  uint64_t seed = 3;
  for (int c = 0; c < CRYSTAL_CASES; c++) {
    double angles[3 * GRAINS];
    double fixed[3];
    random_orientations(&seed, GRAINS, angles, NULL);
    random_direction(&seed, fixed);
    km_texture *texture =
        make_texture(&crystal_cases[c].crystal, KAPPA, NULL, GRAINS, angles, NULL);
    assert_ok(
        km_texture_pole_figure(texture, 0, fixed, POINTS, (double *)directions, densities[0]));
    assert_ok(km_texture_inverse_pole_figure(texture, 20 * DEGREE, fixed, POINTS,
                                             (double *)directions, densities[1]));
    for (int kind = 0; kind < 2; kind++) {
      double mean = 0;
      for (int i = 0; i < POINTS; i++) {
        mean += areas[i] * densities[kind][i];
      }
      assert_near(mean, 1, 1e-12);
    }
    km_texture_destroy(texture);
  }
}

/* The square of the kernel of kappa is a multiple of that of 2 kappa. */
static void one_crystal_has_the_kernels_peak_and_index(void **state) {
  (void)state;
  const double given[3] = {0.6, 0.01, 2.5};
  const double peak = sqrt(PI) * tgamma(KAPPA + 2) / tgamma(KAPPA + 0.5);
  const double doubled = sqrt(PI) * tgamma(2 * KAPPA + 2) / tgamma(2 * KAPPA + 0.5);
  km_texture *texture = make_texture(&crystal_cases[0].crystal, KAPPA, NULL, 1, given, NULL);
  double angles[3];
  double value = 0;
  assert_ok(km_texture_index(texture, half_width_of(KAPPA), &value));
  assert_near(value, peak * peak / doubled, 1e-7);
  assert_ok(km_texture_peak(texture, half_width_of(KAPPA), angles, &value));
  assert_near(value, peak, 1e-3);
  assert_true(closeness(from_angles(angles), from_angles(given)) > cos(0.05 * DEGREE));
  assert_int_equal(km_kernel_degree(half_width_of(KAPPA), 1e-12), KAPPA);
  km_texture_destroy(texture);
}

static void axial_symmetry_is_the_mean_over_turns(void **state) {
  (void)state;
  enum {
    TURNS = 9,
    REALS = KM_COEFFICIENTS_REALS(TURNS - 1)
  };
  double angles[2][TURNS][3];
  for (int i = 0; i < TURNS; i++) {
    for (int flip = 0; flip < 2; flip++) {
      angles[flip][i][0] = 2 * PI * i / TURNS;
      angles[flip][i][1] = 0.7 + PI * flip;
      angles[flip][i][2] = 0.3;
    }
  }
  const km_sample_frame axial = {.symmetry = KM_SAMPLE_AXIAL};
  const km_laue_crystal *crystal = &crystal_cases[0].crystal;
  km_texture *textures[2] = {
      make_texture(crystal, TURNS - 1, &axial, 1, angles[0][0], NULL),
      make_texture(crystal, TURNS - 1, NULL, 2L * TURNS, (double *)angles, NULL)};
  static double sets[2][REALS];
  for (int i = 0; i < 2; i++) {
    assert_ok(km_texture_coefficients(textures[i], TURNS - 1, sets[i]));
    km_texture_destroy(textures[i]);
  }
  for (int i = 0; i < REALS; i++) {
    assert_near(sets[0][i], sets[1][i], 1e-8);
  }
}

static void every_way_of_adding_gives_the_same(void **state) {
  (void)state;
  enum {
    COUNT = 300000, /* more than a batch */
    REALS = KM_COEFFICIENTS_REALS(4)
  };
  double *angles = test_calloc(4L * COUNT, sizeof *angles);
  double *weights = angles + 3L * COUNT;
  uint64_t seed = 11;
  random_orientations(&seed, COUNT, angles, weights);
  km_texture *texture = make_texture(&crystal_cases[7].crystal, 4, NULL, COUNT, angles, weights);
  double whole[REALS];
  double parts[REALS];
  assert_ok(km_texture_coefficients(texture, 4, whole));
  assert_ok(km_texture_clear(texture));
  assert_fails(km_texture_power(texture, parts), KM_ERROR_INPUT, "weight is 0");
  km_buffer *on_device[2] = {test_buffer(angles, 3000 * sizeof *angles),
                             test_buffer(weights, 1000 * sizeof *weights)};
  assert_ok(km_texture_add_buffer(texture, 1000, on_device[0], on_device[1]));
  assert_ok(km_texture_coefficients(texture, 4, parts));
  assert_ok(km_texture_add(texture, 7, angles + 3000, weights + 1000));
  assert_ok(km_texture_trim(texture));
  assert_ok(km_texture_add(texture, COUNT - 1007, angles + 3021, weights + 1007));
  assert_ok(km_texture_add_coefficients(texture, 0, 500, whole));
  angles[1] = NAN;
  assert_fails(km_texture_add(texture, 1, angles, NULL), KM_ERROR_INPUT, "not finite");
  assert_int_equal(km_texture_count(texture), COUNT);
  assert_ok(km_texture_coefficients(texture, 4, parts));
  for (int i = 0; i < REALS; i++) {
    assert_near(parts[i], whole[i], 1e-9);
  }
  km_buffer_destroy(on_device[0]);
  km_buffer_destroy(on_device[1]);
  km_texture_destroy(texture);
  test_free(angles);
}

static void samples_stand_for_the_odf(void **state) {
  (void)state;
  enum {
    SAMPLES = 4000
  };
  static double angles[3 * SAMPLES];
  static double weights[SAMPLES];
  static const int chosen[] = {1, 7, 9, 15};
  uint64_t seed = 5;
  for (int c = 0; c < 4; c++) {
    const km_laue_crystal *crystal = &crystal_cases[chosen[c]].crystal;
    random_orientations(&seed, 2, angles, weights);
    km_texture *texture = make_texture(crystal, KAPPA, NULL, 2, angles, weights);
    assert_ok(km_texture_sample(texture, half_width_of(KAPPA), SAMPLES, angles, weights));
    km_texture *sampled = make_texture(crystal, 4, NULL, SAMPLES, angles, weights);
    double sets[2][KM_COEFFICIENTS_REALS(4)];
    assert_ok(km_texture_coefficients(texture, 4, sets[0]));
    assert_ok(km_texture_coefficients(sampled, 4, sets[1]));
    double factor = 1;
    for (int l = 1; l <= 4; l++) {
      factor *= (KAPPA - l + 1.0) / (KAPPA + l + 1);
      for (int i = 2 * km_coefficients_start(l); i < 2 * km_coefficients_start(l + 1); i++) {
        assert_near(sets[1][i], factor * sets[0][i], 0.005 * (2 * l + 1));
      }
    }
    km_texture_destroy(texture);
    km_texture_destroy(sampled);
  }
}

TEST_MAIN(cmocka_unit_test(every_group_matches_kernel_sums),
          cmocka_unit_test(a_narrow_kernel_matches_its_sums),
          cmocka_unit_test(pole_figures_average_to_one),
          cmocka_unit_test(one_crystal_has_the_kernels_peak_and_index),
          cmocka_unit_test(axial_symmetry_is_the_mean_over_turns),
          cmocka_unit_test(every_way_of_adding_gives_the_same),
          cmocka_unit_test(samples_stand_for_the_odf))
