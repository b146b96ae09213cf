/* The formulas of docs/conventions.md as plain loops in long double, with direct Fourier sums. */
#ifndef KM_TESTS_SCFT_PLAIN_H
#define KM_TESTS_SCFT_PLAIN_H

#include "fixture.h"

enum {
  PLAIN_POINTS = 1024
};

typedef struct plain_space {
  int size[3], dimension, points, parameters;
  long double squares[PLAIN_POINTS];
  long double derivatives[KM_MAX_CELL_PARAMETERS][PLAIN_POINTS];
} plain_space;

typedef struct plain_block {
  const plain_space *space;
  double length, kuhn;
  int64_t steps;
} plain_block;

/* Valid until the next call. */
const plain_space *plain_space_of(const km_mesh *mesh, const km_cell *cell);

/* q <- exp(-rate |G|^2) q */
void plain_diffuse(const plain_space *space, long double rate, long double *q);

/* Fills all the slices from the first. */
void plain_solve(const plain_block *block, const double *w, double *slices);

void plain_density(const plain_block *block, const double *forward, const double *backward,
                   double factor, double *result);

/* Waves whose last index is +-(N - 1) / 2, rounded down, count `edge` times. */
void plain_add_stress(const plain_block *block, const double *forward, const double *backward,
                      double factor, double edge, double *stress);

#endif
