/* Cells for the tests, and their geometry worked out plainly from edge vectors. */
#ifndef KM_TESTS_GEOMETRY_H
#define KM_TESTS_GEOMETRY_H

#include "support/support.h"

/* A cell whose parameters are in no way special. */
km_cell general_cell(km_lattice lattice);

/* A named group, with its origin moved by these twenty-fourths of the edges. */
km_group *moved_group(km_context *context, int dimension, const char *name, const int origin[3]);

/* The edges and the reciprocal edges, as rows. Past the dimension, an edge is a unit vector. */
typedef struct geometry {
  long double edge[3][3], reciprocal[3][3];
} geometry;

geometry cell_geometry(const km_cell *cell);
long double plain_square(const geometry *shape, const int32_t wave[3]);

/* The derivative of |k|^2 by a parameter, from a fourth-order difference. */
long double plain_derivative(const km_cell *cell, int parameter, const int32_t wave[3]);

#endif
