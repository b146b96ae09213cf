/* The self-consistency equations, which are linear in c and w:
 *
 *   R = on_c c - on_w w - constant,    the constant in function 0 alone. */
#ifndef KM_SCFT_ITERATION_EQUATIONS_H
#define KM_SCFT_ITERATION_EQUATIONS_H

#include "scft/mixture.h"

typedef struct km_equations {
  double *matrices; /* on_c then on_w, each [monomers][monomers] */
  double constant;
} km_equations;

/* R_i = d_i - mean(d) + sum(c) - 1, with d = chi c - w. This suits any chi, and keeps the exchange
 * equations apart from incompressibility, so preconditioners act on it. */
void km_equations_split(const km_mixture *mixture, km_equations *equations);

/* PSCF's R, which defines the error; the split one if chi is singular. */
void km_equations_of_pscf(const km_mixture *mixture, km_equations *equations);

/* Solves a x = b for row-major a[n][n] and b[n][columns], in place; false if a is singular. */
bool km_solve_small(int n, double *a, int columns, double *b);

#endif
