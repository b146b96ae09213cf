#include "dft/fields/hartree.h"

/* dE/d(strain_ij) = -E delta_ij + V sum_G conj(n) v G_i G_j / G^2 */
km_status km_hartree_add(const km_grid *grid, int spins, const km_complex *density, int targets,
                         km_complex *potential, km_hartree *result) {
  double sums[7];
  KM_TRY(KM_GRID_SUM(grid, hartree, grid->waves, sums, grid->list, grid->waves, spins, targets,
                     density, potential));
  *result = (km_hartree){.energy = 0.5 * grid->volume * sums[0]};
  km_add_stress(0.5 * sums[0], -1, sums + 1, result->stress);
  return KM_OK;
}
