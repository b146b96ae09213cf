/* Elastic averages of a crystal's stiffness C over the ODF f(g):
 *
 *   Voigt = <g C>,    Reuss = <g C^-1>^-1,    Hill = (Voigt + Reuss) / 2.
 *
 * A tensor of rank 4 depends on the ODF only up to degree 4, so a small quadrature gives its mean
 * exactly. Tensors are held in Mandel's form, in which a rotation is an orthogonal 6 x 6 matrix and
 * the tensor's inverse is that of its matrix. */
#include "numeric/gauss.h"
#include "operators/harmonics/wigner.h"
#include "texture/components.h"
#include "texture/rotation.h"
#include "texture/texture.h"

enum {
  RANK = 4,
  TURNS = 2 * RANK + 1,
  WIGNER_COUNT = 95 /* km_wigner_count(RANK) */
};

typedef struct tensor {
  double at[6][6];
} tensor;

static const int pairs[6][2] = {{0, 0}, {1, 1}, {2, 2}, {1, 2}, {0, 2}, {0, 1}};

static double mandel_factor(int i, int j) {
  return sqrt((i < 3 ? 1 : 2) * (j < 3 ? 1 : 2));
}

static void add_rotated(const tensor *source, const double r[3][3], double weight, tensor *sum) {
  double turn[6][6];
  for (int i = 0; i < 6; i++) {
    for (int j = 0; j < 6; j++) {
      const int *p = pairs[i];
      const int *q = pairs[j];
      turn[i][j] =
          mandel_factor(i, j) / 2 * (r[p[0]][q[0]] * r[p[1]][q[1]] + r[p[0]][q[1]] * r[p[1]][q[0]]);
    }
  }
  for (int i = 0; i < 6; i++) {
    for (int k = 0; k < 6; k++) {
      double half = 0;
      for (int j = 0; j < 6; j++) {
        half += turn[i][j] * source->at[j][k];
      }
      for (int j = 0; j < 6; j++) {
        sum->at[i][j] += weight * half * turn[j][k];
      }
    }
  }
}

/* Inverts in place by Gauss-Jordan elimination. Gives false unless the tensor is positive
 * definite. */
static bool invert(tensor *matrix) {
  for (int pivot = 0; pivot < 6; pivot++) {
    const double value = matrix->at[pivot][pivot];
    if (!(value > 0 && value < INFINITY)) {
      return false;
    }
    matrix->at[pivot][pivot] = 1;
    for (int j = 0; j < 6; j++) {
      matrix->at[pivot][j] /= value;
    }
    for (int i = (pivot + 1) % 6; i != pivot; i = (i + 1) % 6) {
      const double factor = matrix->at[i][pivot];
      matrix->at[i][pivot] = 0;
      for (int j = 0; j < 6; j++) {
        matrix->at[i][j] -= factor * matrix->at[pivot][j];
      }
    }
  }
  return true;
}

static double low_density(const double *set, const double *wigner, const double angles[3]) {
  double density = 0;
  for (int l = 0; l <= RANK; l++) {
    km_complex matrix[TURNS * TURNS];
    km_series_matrix(wigner, l, 1, angles, matrix);
    const km_complex *next = matrix;
    for (int m = -l; m <= l; m++) {
      for (int n = -l; n <= l; n++) {
        density += km_complex_product(km_coefficients_get(set, l, m, n), km_conjugate(*next++)).re;
      }
    }
  }
  return density;
}

/* Averages a tensor over the ODF, with even steps in phi1 and phi2, and five Gauss-Legendre points
 * in cos Phi. */
static tensor average(const double *set, const tensor *crystal) {
  double nodes[5];
  double weights[5];
  km_gauss_legendre(5, nodes, weights);
  double wigner[WIGNER_COUNT];
  km_wigner_fill(RANK, wigner);
  tensor mean = {0};
  for (int node = 0; node < 5; node++) {
    for (int first = 0; first < TURNS; first++) {
      for (int last = 0; last < TURNS; last++) {
        const double angles[3] = {2 * KM_PI * first / TURNS, acos(2 * nodes[node] - 1),
                                  2 * KM_PI * last / TURNS};
        const double volume = weights[node] / (TURNS * TURNS);
        double rotation[3][3];
        km_rotation_from_angles(angles, rotation);
        add_rotated(crystal, rotation, volume * low_density(set, wigner, angles), &mean);
      }
    }
  }
  return mean;
}

/* Refuses a stiffness that lacks the crystal's symmetry by over 1 %, which allows for rounding. */
static km_status check_symmetry(km_context *context, const km_laue_crystal *symmetry,
                                const tensor *crystal) {
  double rotations[KM_MAX_LAUE_ROTATIONS][3][3];
  const int count = km_laue_rotations(symmetry, rotations);
  tensor mean = {0};
  for (int i = 0; i < count; i++) {
    add_rotated(crystal, rotations[i], 1.0 / count, &mean);
  }
  double largest = 0;
  double departure = 0;
  for (int i = 0; i < 6; i++) {
    for (int j = 0; j < 6; j++) {
      largest = fmax(largest, fabs(crystal->at[i][j]));
      departure = fmax(departure, fabs(crystal->at[i][j] - mean.at[j][i]));
    }
  }
  KM_REQUIRE(context, departure <= 0.01 * largest,
             "the stiffness departs by %.1f %% from the symmetry %s; check its order and its frame",
             100 * departure / largest, km_laue_symbol(symmetry));
  return KM_OK;
}

/* Checks a stiffness given in `frame`, and gives it and its inverse in the crystal's frame. */
static km_status take_stiffness(km_context *context, const km_laue_crystal *symmetry,
                                const double stiffness[6][6], km_crystal_frame frame,
                                tensor *crystal, tensor *compliance) {
  KM_TRY(km_crystal_frame_check(context, frame));
  tensor given;
  for (int i = 0; i < 6; i++) {
    for (int j = 0; j < 6; j++) {
      given.at[i][j] = stiffness[i][j] * mandel_factor(i, j);
    }
  }
  double change[3][3];
  km_frame_change(symmetry, frame, change);
  *crystal = (tensor){0};
  add_rotated(&given, change, 1, crystal);
  *compliance = *crystal;
  KM_REQUIRE(context, invert(compliance),
             "the stiffness is not positive definite; check its constants and their order");
  return check_symmetry(context, symmetry, crystal);
}

/* `places` fills the stiffness's upper triangle, row by row: 'a' is the first given constant, 'b'
 * the second, and so on. A capital is the negative, 'z' is (C11 - C12) / 2 and '.' is zero. */
static const struct {
  km_laue first, last;
  int count;
  const char *names, *places;
} layouts[] = {
    {KM_LAUE_M3, KM_LAUE_M3M, 3, "C11,C12,C44", "abb...ab...a...c..c.c"},
    {KM_LAUE_6M, KM_LAUE_6MMM, 5, "C11,C12,C13,C33,C44", "abc...ac...d...e..e.z"},
    {KM_LAUE_3, KM_LAUE_3M, 6, "C11,C12,C13,C14,C33,C44", "abcd..acD..e...f..fdz"},
    {KM_LAUE_4M, KM_LAUE_4MMM, 6, "C11,C12,C13,C33,C44,C66", "abc...ac...d...e..e.f"},
    {KM_LAUE_MMM, KM_LAUE_MMM, 9, "C11,C12,C13,C22,C23,C33,C44,C55,C66", "abc...de...f...g..h.i"},
    {KM_LAUE_1, KM_LAUE_M3M, 21, "C11,C12,...,C16,C22,...,C66", "abcdefghijklmnopqrstu"},
};

static double constant_at(char place, const double *constants) {
  if (place == '.' || place == 'z') {
    return place == '.' ? 0 : (constants[0] - constants[1]) / 2;
  }
  return place >= 'a' ? constants[place - 'a'] : -constants[place - 'A'];
}

km_status km_stiffness_parse(km_context *context, const km_laue_crystal *crystal, const char *text,
                             double stiffness[6][6]) {
  KM_TRY(km_laue_check(context, crystal));
  KM_REQUIRE(context, text != NULL, "the stiffness's text is NULL");
  double constants[21] = {0};
  const int count = km_parse_reals(text, 21, constants);
  int layout = 0;
  while (crystal->laue < layouts[layout].first || crystal->laue > layouts[layout].last ||
         (count == 21 && layouts[layout].count != 21)) {
    layout++;
  }
  KM_REQUIRE(context, count == layouts[layout].count,
             "'%.80s' is no stiffness of %s; give the %d constants %s", text,
             km_laue_name(crystal->laue), layouts[layout].count, layouts[layout].names);
  const char *place = layouts[layout].places;
  for (int i = 0; i < 6; i++) {
    for (int j = i; j < 6; j++) {
      stiffness[i][j] = stiffness[j][i] = constant_at(*place++, constants);
    }
  }
  tensor own;
  tensor compliance;
  return take_stiffness(context, crystal, stiffness, crystal->frame, &own, &compliance);
}

km_status km_texture_elasticity(km_texture *texture, const double stiffness[6][6],
                                km_crystal_frame frame, km_elastic_average averages[3]) {
  tensor crystal;
  tensor compliance;
  KM_TRY(
      take_stiffness(texture->context, &texture->crystal, stiffness, frame, &crystal, &compliance));
  KM_TRY(km_texture_require(texture, RANK, "elastic averages"));
  tensor means[3] = {average(texture->coefficients, &crystal),
                     average(texture->coefficients, &compliance)};
  KM_REQUIRE(texture->context, invert(&means[1]),
             "the mean compliance is not positive definite; the coefficients are of no texture");
  for (int i = 0; i < 6; i++) {
    for (int j = 0; j < 6; j++) {
      means[2].at[i][j] = (means[0].at[i][j] + means[1].at[i][j]) / 2;
    }
  }
  for (int kind = 0; kind < 3; kind++) { /* Voigt, Reuss and Hill, from Mandel's form to Voigt's */
    tensor inverse = means[kind];
    invert(&inverse);
    for (int i = 0; i < 6; i++) {
      for (int j = 0; j < 6; j++) {
        averages[kind].stiffness[i][j] = means[kind].at[i][j] / mandel_factor(i, j);
        averages[kind].compliance[i][j] = inverse.at[i][j] * mandel_factor(i, j);
      }
    }
  }
  return KM_OK;
}

/* 1 / E = s . S s, where S is the compliance and s a unit tensile stress along (x, y, z). */
double km_young_modulus(const km_elastic_average *average, double x, double y, double z) {
  const double stress[6] = {x * x, y * y, z * z, y * z, x * z, x * y};
  double strain = 0;
  for (int i = 0; i < 6; i++) {
    for (int j = 0; j < 6; j++) {
      strain += stress[i] * average->compliance[i][j] * stress[j];
    }
  }
  return 1 / strain;
}

/* Sums the normal, the coupling and the shear terms, from which isotropic moduli follow. */
static void sum_terms(const double matrix[6][6], double sums[3]) {
  sums[0] = matrix[0][0] + matrix[1][1] + matrix[2][2];
  sums[1] = matrix[0][1] + matrix[0][2] + matrix[1][2];
  sums[2] = matrix[3][3] + matrix[4][4] + matrix[5][5];
}

void km_isotropic_moduli(const km_elastic_average averages[3], double bulk[3], double shear[3]) {
  double c[3];
  double s[3];
  sum_terms(averages[0].stiffness, c);
  sum_terms(averages[1].compliance, s);
  bulk[0] = (c[0] + 2 * c[1]) / 9;
  bulk[1] = 1 / (s[0] + 2 * s[1]);
  bulk[2] = (bulk[0] + bulk[1]) / 2;
  shear[0] = (c[0] - c[1] + 3 * c[2]) / 15;
  shear[1] = 15 / (4 * s[0] - 4 * s[1] + 3 * s[2]);
  shear[2] = (shear[0] + shear[1]) / 2;
}
