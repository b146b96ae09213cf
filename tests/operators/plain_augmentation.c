#include "plain_augmentation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
  OUTER = 16, /* harmonics up to l = 3 */
  INNER = 49, /* and up to L = 6 */
  POLAR_NODES = 7,
  AZIMUTHS = 13,
  TABLE_POINTS = 200
};

static long double factorial(int n) {
  return n <= 1 ? 1 : n * factorial(n - 1);
}

/* The m-th derivative of Legendre's polynomial P_l. */
static long double legendre(int l, int m, long double z) {
  long double sum = 0;
  for (int k = (l + m + 1) / 2; k <= l; k++) {
    long double term =
        factorial(2 * k) / factorial(2 * k - l - m) / factorial(k) / factorial(l - k);
    for (int power = 0; power < 2 * k - l - m; power++) {
      term *= z;
    }
    sum += (l - k) % 2 == 0 ? term : -term;
  }
  return ldexpl(sum, -l);
}

long double plain_harmonic(int l, int m, const long double vector[3]) {
  const long double length = hypotl(hypotl(vector[0], vector[1]), vector[2]);
  const int order = abs(m);
  exact y = sqrtl((2 * l + 1) / (4 * PI_LONG) * factorial(l - order) / factorial(l + order)) *
            legendre(l, order, vector[2] / length);
  for (int power = 0; power < order; power++) {
    y *= -(vector[0] + I * vector[1]) / length;
  }
  if (m < 0) {
    return sqrtl(2) * cimagl(order % 2 == 0 ? conjl(y) : -conjl(y));
  }
  return m == 0 ? creall(y) : sqrtl(2) * creall(y);
}

static void all_harmonics(const long double vector[3], long double values[INNER]) {
  for (int l = 0; l * l < INNER; l++) {
    for (int m = -l; m <= l; m++) {
      values[l * l + l + m] = plain_harmonic(l, m, vector);
    }
  }
}

static long double gaunt[OUTER][OUTER][INNER];

/* By Gauss and Legendre's quadrature. */
static void fill_gaunt(void) {
  for (int node = 0; node < POLAR_NODES * AZIMUTHS; node++) {
    long double z = cosl(PI_LONG * (node % POLAR_NODES + 0.75L) / (POLAR_NODES + 0.5L));
    for (int step = 0; step < 8; step++) {
      z -= legendre(POLAR_NODES, 0, z) / legendre(POLAR_NODES, 1, z);
    }
    const long double slope = legendre(POLAR_NODES, 1, z);
    const long double weight = 4 * PI_LONG / AZIMUTHS / ((1 - z * z) * slope * slope);
    const long double phi = 2 * PI_LONG * (node % AZIMUTHS) / AZIMUTHS;
    const long double vector[3] = {sqrtl(1 - z * z) * cosl(phi), sqrtl(1 - z * z) * sinl(phi), z};
    long double r[INNER];
    all_harmonics(vector, r);
    for (int i = 0; i < OUTER * OUTER * INNER; i++) {
      gaunt[i / INNER / OUTER][i / INNER % OUTER][i % INNER] +=
          weight * r[i / INNER / OUTER] * r[i / INNER % OUTER] * r[i % INNER];
    }
  }
}

static int64_t radial_pairs(const crystal *made) {
  return made->shape.radial_functions * (made->shape.radial_functions + 1) / 2;
}

/* Smooth, but no polynomial, so that a cubic through other points would show. */
static void make_species(crystal *made, uint64_t *seed) {
  made->shape =
      (km_species_shape){(int)strlen(made->shells), made->angular_momenta, TABLE_POINTS, 0.1};
  static const char letters[] = "spdf";
  for (int n = 0; n < made->shape.radial_functions; n++) {
    made->angular_momenta[n] = (int)(strchr(letters, made->shells[n]) - letters);
  }
  const int64_t rows = 7 * radial_pairs(made);
  made->table = test_calloc((size_t)rows * TABLE_POINTS, sizeof(double));
  for (int64_t row = 0; row < rows; row++) {
    const double rate = 0.05 * test_random(seed);
    const double shift = 3 * test_random(seed);
    for (int point = 0; point < TABLE_POINTS; point++) {
      made->table[row * TABLE_POINTS + point] = sin(rate * point + shift);
    }
  }
  assert_ok(km_species_create(test_context, &made->shape, made->table, &made->species));
  made->pairs = 0;
  for (int high = 0; high < km_species_projectors(made->species); high++) {
    for (int low = 0; low <= high; low++) {
      made->weights[made->pairs++] = low == high ? 1 : 2;
    }
  }
  assert_int_equal(km_species_pairs(made->species), made->pairs);
}

km_status crystal_plan(const crystal *made, km_context *context, km_augmentation **plan) {
  km_augmentation_options options;
  km_augmentation_options_init(&options);
  options.components = made->components;
  options.half_sphere = made->half_sphere;
  return km_augmentation_create(context, made->species, made->waves, made->miller, made->cell,
                                made->atoms, made->positions, &options, plan);
}

void crystal_create(crystal *made) {
  static const double cell[9] = {7.1, 0.4, 0, -1.3, 6.2, 0, 0.9, 1.7, 8.3};
  uint64_t seed = 5;
  memcpy(made->cell, cell, sizeof cell);
  make_species(made, &seed);
  made->miller = test_calloc(3 * (size_t)made->waves + 9, sizeof *made->miller);
  made->miller[5] = 3;
  made->miller[8] = -2;
  for (int64_t i = 9; i < 3 * made->waves; i++) {
    made->miller[i] = (int32_t)(9.9 * test_random(&seed));
  }
  made->positions = test_calloc(3 * (size_t)made->atoms + 1, sizeof *made->positions);
  for (int64_t i = 0; i < 3 * made->atoms; i++) {
    made->positions[i] = 2 * test_random(&seed);
  }
  assert_ok(crystal_plan(made, test_context, &made->plan));
}

void crystal_destroy(crystal *made) {
  km_augmentation_destroy(made->plan);
  km_species_destroy(made->species);
  test_free(made->table);
  test_free(made->miller);
  test_free(made->positions);
}

static long double cofactor(const double *cell, int i, int j) {
  const int down = (i + 1) % 3 * 3;
  const int further = (i + 2) % 3 * 3;
  return (long double)cell[down + (j + 1) % 3] * cell[further + (j + 2) % 3] -
         (long double)cell[down + (j + 2) % 3] * cell[further + (j + 1) % 3];
}

static long double determinant(const double *cell) {
  return cell[0] * cofactor(cell, 0, 0) + cell[1] * cofactor(cell, 0, 1) +
         cell[2] * cofactor(cell, 0, 2);
}

long double plain_volume(const crystal *made) {
  return fabsl(determinant(made->cell));
}

static long double interpolate(const crystal *made, int64_t row, long double length) {
  const long double x = length / made->shape.table_step;
  const int first = (int)fminl(x, TABLE_POINTS - 4);
  long double sum = 0;
  for (int i = first; i < first + 4; i++) {
    long double term = made->table[row * TABLE_POINTS + i];
    for (int j = first; j < first + 4; j++) {
      term *= j == i ? 1 : (x - j) / (i - j);
    }
    sum += term;
  }
  return sum;
}

/* The sum over L and M for the harmonics a and b of the radial functions low <= high. */
static exact pair_charge(const crystal *made, int low, int high, int a, int b, long double length,
                         const long double harmonics[INNER]) {
  const int l_sum = made->angular_momenta[low] + made->angular_momenta[high];
  exact sum = 0;
  exact power = 1;
  for (int degree = 0; degree <= (length > 0 ? l_sum : 0); degree++, power *= -I) {
    long double angular = 0;
    for (int c = degree * degree; c < (degree + 1) * (degree + 1); c++) {
      angular += harmonics[c] * gaunt[a][b][c];
    }
    const int64_t row = degree * radial_pairs(made) + high * (high + 1) / 2 + low;
    sum += fabsl(angular) > 1e-17L ? power * angular * interpolate(made, row, length) : 0;
  }
  return 4 * PI_LONG / plain_volume(made) * sum;
}

void plain_charges(const crystal *made, int64_t wave, exact *charges) {
  if (gaunt[0][0][0] == 0) {
    fill_gaunt();
  }
  long double vector[3] = {0};
  for (int i = 0; i < 9; i++) {
    const int axis = i / 3;
    vector[i % 3] += 2 * PI_LONG * made->miller[3 * wave + axis] *
                     cofactor(made->cell, axis, i % 3) / determinant(made->cell);
  }
  const long double length = hypotl(hypotl(vector[0], vector[1]), vector[2]);
  long double harmonics[INNER];
  all_harmonics(length > 0 ? vector : (long double[]){0, 0, 1}, harmonics);
  int function[OUTER * 2];
  int harmonic[OUTER * 2];
  for (int n = 0, high = 0; n < made->shape.radial_functions; n++) {
    const int l = made->angular_momenta[n];
    for (int m = -l; m <= l; m++, high++) {
      function[high] = n;
      harmonic[high] = l * l + l + m;
      for (int low = 0; low <= high; low++) {
        *charges++ =
            pair_charge(made, function[low], n, harmonic[low], harmonic[high], length, harmonics);
      }
    }
  }
}

exact plain_phase(const crystal *made, int64_t wave, int64_t atom) {
  long double turns = 0;
  for (int i = 0; i < 3; i++) {
    turns += (long double)made->miller[3 * wave + i] * made->positions[3 * atom + i];
  }
  return cexpl(2 * PI_LONG * I * turns);
}
