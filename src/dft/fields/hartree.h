/* The electrons' own Coulomb energy, (V / 2) sum_G 8 pi |n(G)|^2 / G^2 without G = 0. */
#ifndef KM_DFT_FIELDS_HARTREE_H
#define KM_DFT_FIELDS_HARTREE_H

#include "dft/fields/grid.h"

typedef struct km_hartree {
  double energy;
  double stress[3][3]; /* at fixed V n(G) */
} km_hartree;

/* Adds the potential of the density of all spins to each of `targets` fields. */
km_status km_hartree_add(const km_grid *grid, int spins, const km_complex *density, int targets,
                         km_complex *potential, km_hartree *result);

#endif
