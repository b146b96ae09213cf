#include "geometry.h"

#include <math.h>

km_group *moved_group(km_context *context, int dimension, const char *name, const int origin[3]) {
  km_group *group = NULL;
  assert_ok(km_group_create(context, dimension, name, &group));
  if (origin[0] == 0 && origin[1] == 0 && origin[2] == 0) {
    return group;
  }
  km_symmetry operations[192];
  const int64_t order = km_group_order(group);
  for (int64_t i = 0; i < order; i++) {
    km_symmetry *own = &operations[i];
    *own = km_group_operations(group)[i];
    for (int a = 0; a < dimension; a++) {
      own->translation[a] = own->translation[a] * 24 / own->denominator + origin[a];
      for (int b = 0; b < dimension; b++) {
        own->translation[a] -= own->rotation[a][b] * origin[b];
      }
    }
    own->denominator = 24;
  }
  km_group_destroy(group);
  assert_ok(km_group_generate(context, dimension, name, order, operations, &group));
  return group;
}

km_cell general_cell(km_lattice lattice) {
  switch (lattice) {
  case KM_LATTICE_RHOMBIC:
  case KM_LATTICE_RHOMBOHEDRAL:
    return (km_cell){lattice, {1.7, 1.25}};
  case KM_LATTICE_OBLIQUE:
    return (km_cell){lattice, {1.7, 2.1, 1.2}};
  case KM_LATTICE_MONOCLINIC:
    return (km_cell){lattice, {1.7, 2.1, 2.4, 1.85}};
  default:
    return (km_cell){lattice, {1.7, 2.1, 2.4, 0.5, 0.3, 1.3}};
  }
}

/* Every lattice as a triclinic one: a b c phi theta gamma. */
static geometry from_triclinic(long double a, long double b, long double c, long double phi,
                               long double theta, long double gamma) {
  geometry shape = {
      .edge = {{a, 0, 0},
               {b * cosl(gamma), b * sinl(gamma), 0},
               {c * sinl(theta) * cosl(phi), c * sinl(theta) * sinl(phi), c * cosl(theta)}}};
  const long double volume = shape.edge[0][0] * shape.edge[1][1] * shape.edge[2][2];
  for (int i = 0; i < 3; i++) {
    const long double *u = shape.edge[(i + 1) % 3];
    const long double *v = shape.edge[(i + 2) % 3];
    for (int j = 0; j < 3; j++) {
      shape.reciprocal[i][j] =
          2 * M_PIl * (u[(j + 1) % 3] * v[(j + 2) % 3] - u[(j + 2) % 3] * v[(j + 1) % 3]) / volume;
    }
  }
  return shape;
}

geometry cell_geometry(const km_cell *cell) {
  const double *p = cell->parameters;
  const long double right = M_PIl / 2;
  switch (cell->lattice) {
  case KM_LATTICE_LAMELLAR:
    return from_triclinic(p[0], 1, 1, 0, 0, right);
  case KM_LATTICE_SQUARE:
    return from_triclinic(p[0], p[0], 1, 0, 0, right);
  case KM_LATTICE_HEXAGONAL_2D:
    return from_triclinic(p[0], p[0], 1, 0, 0, 2 * M_PIl / 3);
  case KM_LATTICE_RECTANGULAR:
    return from_triclinic(p[0], p[1], 1, 0, 0, right);
  case KM_LATTICE_RHOMBIC:
    return from_triclinic(p[0], p[0], 1, 0, 0, p[1]);
  case KM_LATTICE_OBLIQUE:
    return from_triclinic(p[0], p[1], 1, 0, 0, p[2]);
  case KM_LATTICE_CUBIC:
    return from_triclinic(p[0], p[0], p[0], 0, 0, right);
  case KM_LATTICE_TETRAGONAL:
    return from_triclinic(p[0], p[0], p[1], 0, 0, right);
  case KM_LATTICE_HEXAGONAL:
    return from_triclinic(p[0], p[0], p[1], 0, 0, 2 * M_PIl / 3);
  case KM_LATTICE_ORTHORHOMBIC:
    return from_triclinic(p[0], p[1], p[2], 0, 0, right);
  case KM_LATTICE_RHOMBOHEDRAL: /* c lies over the bisector of a and b */
    return from_triclinic(p[0], p[0], p[0], p[1] / 2, asinl(cosl(p[1]) / cosl(p[1] / 2)), p[1]);
  case KM_LATTICE_MONOCLINIC:
    return from_triclinic(p[0], p[1], p[2], 0, right - p[3], right);
  default:
    return from_triclinic(p[0], p[1], p[2], p[3], p[4], p[5]);
  }
}

long double plain_square(const geometry *shape, const int32_t wave[3]) {
  long double square = 0;
  for (int j = 0; j < 3; j++) {
    const long double component = wave[0] * shape->reciprocal[0][j] +
                                  wave[1] * shape->reciprocal[1][j] +
                                  wave[2] * shape->reciprocal[2][j];
    square += component * component;
  }
  return square;
}

long double plain_derivative(const km_cell *cell, int parameter, const int32_t wave[3]) {
  const double step = 0x1p-18;
  const int weights[5] = {1, -8, 0, 8, -1};
  long double sum = 0;
  for (int i = 0; i < 5; i++) {
    km_cell moved = *cell;
    moved.parameters[parameter] += (i - 2) * step;
    const geometry shape = cell_geometry(&moved);
    sum += weights[i] * plain_square(&shape, wave);
  }
  return sum / (12 * step);
}
