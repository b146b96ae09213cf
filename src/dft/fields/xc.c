#include "dft/fields/xc.h"

static const double rydbergs = 2; /* in the functionals' hartree */

km_status km_xc_create(km_pool *pool, const km_grid *grid, km_functional functional, int spins,
                       km_xc *xc) {
  *xc = (km_xc){.grid = grid, .functional = functional, .spins = spins};
  KM_DEVICE_ARRAY(pool, xc->values, km_xc_meshes(functional, spins) * grid->stride);
  xc->gradients = functional == KM_FUNCTIONAL_LDA ? NULL : xc->values + spins * grid->stride;
  return KM_OK;
}

static double *gradient_of(const km_xc *xc, int spin, int axis) {
  return xc->gradients + (3 * spin + axis) * xc->grid->stride;
}

static km_status spread_density(const km_xc *xc, int spin, const km_complex *density) {
  const km_grid *grid = xc->grid;
  KM_TRY(km_grid_to_mesh(grid, KM_GRID_DENSE, KM_NO_DERIVATIVE, density,
                         xc->values + spin * grid->stride));
  for (int axis = 0; xc->gradients != NULL && axis < 3; axis++) {
    KM_TRY(km_grid_to_mesh(grid, KM_GRID_DENSE, axis, density, gradient_of(xc, spin, axis)));
  }
  return KM_OK;
}

/* v = de/dn - div de/d(grad n) */
static km_status collect_potential(const km_xc *xc, int spin, km_complex *potential) {
  const km_grid *grid = xc->grid;
  KM_TRY(km_grid_from_mesh(grid, KM_GRID_DENSE, KM_NO_DERIVATIVE, rydbergs,
                           xc->values + spin * grid->stride, potential));
  for (int axis = 0; xc->gradients != NULL && axis < 3; axis++) {
    KM_TRY(km_grid_from_mesh(grid, KM_GRID_DENSE, axis, -rydbergs, gradient_of(xc, spin, axis),
                             potential));
  }
  return KM_OK;
}

/* dE/d(strain_ij) = (E - integral of v n) delta_ij - integral of (de/d(grad n))_i (grad n)_j */
km_status km_xc_evaluate(const km_xc *xc, const km_complex *density, const km_complex *core,
                         km_complex *potential, km_xc_result *result) {
  const km_grid *grid = xc->grid;
  const int64_t points = grid->meshes[KM_GRID_DENSE].points;
  for (int spin = 0; spin < xc->spins; spin++) {
    km_complex *total = potential + spin * grid->waves;
    KM_TRY(km_grid_blend(grid, 0, total, 1, density + spin * grid->waves));
    KM_TRY(km_grid_blend(grid, 1, total, 1.0 / xc->spins, core));
    KM_TRY(spread_density(xc, spin, total));
  }
  double sums[9] = {0};
  KM_TRY(xc->spins == 1 ? KM_GRID_SUM(grid, xc, points, sums, xc->functional, grid->stride,
                                      xc->values, xc->gradients)
                        : KM_GRID_SUM(grid, spin_xc, points, sums, xc->functional, grid->stride,
                                      xc->values, xc->gradients));
  double work = 0;
  for (int spin = 0; spin < xc->spins; spin++) {
    KM_TRY(collect_potential(xc, spin, potential + spin * grid->waves));
    KM_TRY(km_grid_add_integral(grid, 1, density + spin * grid->waves,
                                potential + spin * grid->waves, &work));
  }
  const double element = grid->volume / (double)points;
  *result = (km_xc_result){.energy = rydbergs * element * sums[0],
                           .magnetization = element * sums[7],
                           .absolute_moment = element * sums[8]};
  km_add_stress((work - result->energy) / grid->volume, rydbergs / (double)points, sums + 1,
                result->stress);
  return KM_OK;
}
