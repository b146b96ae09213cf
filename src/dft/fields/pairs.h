/* What belongs to pairs of projectors on one atom: the strengths D, and the augmentation charges of
 * the ultrasoft kinds. Values for pairs are laid out as in dft/bands/bands.h.
 *
 * A term of an atom's own, such as PAW's, enters here: it reads `density_matrices`, and adds its
 * derivative to `strengths` in km_pairs_set_potential. */
#ifndef KM_DFT_FIELDS_PAIRS_H
#define KM_DFT_FIELDS_PAIRS_H

#include "dft/fields/sites.h"

typedef struct km_pair_kind {
  int64_t first, count; /* of its values */
  km_species *species;  /* these two are NULL for a norm-conserving kind */
  km_augmentation *augmentation;
} km_pair_kind;

typedef struct km_pairs {
  const km_sites *sites;
  int spins;
  km_pair_kind *kinds;
  const double **overlaps; /* [kinds], as km_bands_shape takes them */
  double (*vectors)[3];    /* scratch on the host, for each atom */
  int64_t count;
  double *bare, *strengths, *density_matrices; /* [count], on the device */
} km_pairs;

/* The tables reach |G| = `limit`. Release the result after a failure too. */
km_status km_pairs_create(km_pool *pool, const km_sites *sites, int spins, double limit,
                          km_pairs *pairs);
/* Frees what the pool does not hold. Accepts a zeroed struct. */
void km_pairs_release(km_pairs *pairs);

/* Follows the atoms and the cell of the sites. */
km_status km_pairs_move(km_pairs *pairs);

/* D = bare D + the integral of Q times the potential. */
km_status km_pairs_set_potential(km_pairs *pairs, const km_complex *potential);

/* These add what the present density matrices give. */
km_status km_pairs_add_density(km_pairs *pairs, km_complex *density);
km_status km_pairs_add_forces(km_pairs *pairs, const km_complex *potential, double (*forces)[3]);
km_status km_pairs_add_stress(km_pairs *pairs, const km_complex *potential, double stress[3][3]);

#endif
