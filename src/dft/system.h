/* The atoms in their cell, and the sampling of their electrons: plain host data that the parts of
 * the solver share. Lengths are in bohr and energies in rydberg. */
#ifndef KM_DFT_SYSTEM_H
#define KM_DFT_SYSTEM_H

#include "dft/pseudo.h"

/* No number in a file or a saved state comes near this, and products of a few stay finite. */
#define KM_DFT_MAX_STORED_VALUE 1e40

typedef struct km_atoms {
  double cell[3][3]; /* cell[i] is lattice vector i */
  int kinds;
  const km_pseudo *const *pseudos; /* [kinds] */
  int64_t count;
  int *kind;              /* [count] */
  double (*positions)[3]; /* [count], in fractions of the lattice vectors */
} km_atoms;

typedef struct km_kpoints {
  int64_t count;
  double (*points)[3]; /* [count], in fractions of the reciprocal vectors */
  double *weights;     /* [count]; they sum to 1 */
  bool is_gamma_only;  /* one point, k = 0, with real wavefunctions */
} km_kpoints;

#endif
