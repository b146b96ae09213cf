/* The loop over basis functions that follows a solve of the propagators. It joins the residual
 * (equations.h), the sums that its norms need, and the preconditioner (preconditioner.h), because a
 * launch on a GPU costs more than any of the three. */
#ifndef KM_SCFT_SOLVE_KERNELS_H
#define KM_SCFT_SOLVE_KERNELS_H

#include "scft/solve/partial_sums.h"
#include "scft/solve/preconditioner.h"

enum {
  KM_SUM_RESIDUAL_SQUARED = KM_LARGEST + 1, /* Entry KM_LARGEST holds max |residual|. */
  KM_SUM_FIELD_SQUARED,
  KM_SUM_STEP_SQUARED,
  /* Between walls that move, these two are the arguments of km_solver_add_wall_stress. */
  KM_SUM_ENERGY,
  KM_SUM_WALL_FORCE,
  KM_RESIDUAL_SUMS
};

/* Element i of the loop is basis function first + i. */
typedef struct km_residual_loop {
  int64_t first;
  km_equations equations;
  km_imposed imposed;
  bool fixes_means; /* A gauge fixes function 0, which then has no residual. */
  const km_mode *modes;
  km_pressure_gains gains;
  const double *w; /* [functions][monomers] */
  const double *c; /* [functions][2][monomers]: the densities, then the normalised densities */
  double *step;    /* [elements][monomers] */
} km_residual_loop;

KM_INLINE void km_add_wall_terms(const km_equations *equations, const double *c, const double *w,
                                 const double *row, double *sums) {
  const double xi = km_pressure_field(equations, c, w, row);
  for (int i = 0; i < equations->monomers; i++) {
    sums[KM_SUM_ENERGY] += c[i] * (km_potential_at(equations, i, c) / 2 - km_own_field(w, row, i));
  }
  sums[KM_SUM_ENERGY] += equations->compressibility * xi * xi / 2;
  sums[KM_SUM_WALL_FORCE] += km_wall_force(row, equations->monomers, c, xi);
}

KM_INLINE void km_residual_at(const km_residual_loop *loop, int64_t element, double *sums) {
  const km_equations *equations = &loop->equations;
  const int monomers = equations->monomers;
  const int64_t function = loop->first + element;
  const double *w = loop->w + function * monomers;
  const double *c = loop->c + 2 * function * monomers;
  const double *row = km_imposed_row(&loop->imposed, function);
  const double mask = km_mask_coefficient(row, monomers, function);
  const bool is_fixed = function == 0 && loop->fixes_means;
  double *step = loop->step + element * monomers;
  for (int i = 0; i < monomers; i++) {
    step[i] = is_fixed ? 0 : km_equation_residual(equations, i, c, w, row, mask);
    sums[KM_LARGEST] = fmax(sums[KM_LARGEST], fabs(step[i]));
    sums[KM_SUM_RESIDUAL_SQUARED] += step[i] * step[i];
    sums[KM_SUM_FIELD_SQUARED] += w[i] * w[i];
  }
  if (loop->gains.values != NULL && !is_fixed) {
    const int bin = km_pressure_bin(&loop->gains, loop->modes[function].label);
    km_precondition(equations, &loop->gains, bin, c, w, row, mask, step);
  }
  for (int i = 0; i < monomers; i++) {
    sums[KM_SUM_STEP_SQUARED] += step[i] * step[i];
  }
  if (loop->imposed.has_moving_walls) {
    km_add_wall_terms(equations, c, w, row, sums);
  }
}

#define KM_RESIDUAL_LOOPS(PARTIAL_SUM) PARTIAL_SUM(residual, 20, KM_RESIDUAL_SUMS)

typedef struct km_residual_kernels {
  int part_functions; /* basis functions in one partial sum, roughly */
  KM_RESIDUAL_LOOPS(KM_PARTIAL_SUM_SLOT)
} km_residual_kernels;

KM_DECLARE_KERNELS(residual);

#endif
