/* The self-consistency equations, which are linear in c and w:
 *
 *   R = on_c c - on_w w - constant,    the constant in function 0 alone. */
#ifndef KM_SCFT_ITERATION_EQUATIONS_H
#define KM_SCFT_ITERATION_EQUATIONS_H

#include "scft/mixture.h"

/* Fills `matrices` as km_residual_work has them, and returns the constant. R is PSCF's, which
 * defines the error. If chi is singular it is d_i - mean(d) + sum(c) - 1, with d = chi c - w. */
double km_equations_fill(const km_mixture *mixture, double *matrices);

/* PSCF's gauge for a canonical system: mean w = chi mean c. */
void km_equations_fix_gauge(const km_mixture *mixture, double *means);

#endif
