/* Density mixing. Anderson's method finds the combination of past densities whose residual has the
 * least Hartree energy; the step from there is that residual, screened by a model of the system. */
#ifndef KM_DFT_FIELDS_MIXING_H
#define KM_DFT_FIELDS_MIXING_H

#include "dft/fields/grid.h"
#include "numeric/anderson.h"

typedef struct km_mixing {
  km_pool pool;
  const km_grid *grid;
  int spins;
  km_anderson anderson;
  km_complex *point, *step; /* [spins][waves], in the mixer's variables */
  double *report, *host_report;
  km_screening_model model;
  double *states, *values;                             /* on the coarse mesh */
  double *polarization;                                /* likewise; NULL without spin */
  km_complex *residual, *direction, *image, *screened; /* on the coarse sphere */
} km_mixing;

/* How many fields it takes for each spin. */
static inline int64_t km_mixing_fields(int history) {
  return km_anderson_vectors(history) + 2;
}

/* Starts with no history; `mixing` is zeroed or has been started before. */
km_status km_mixing_start(km_mixing *mixing, const km_grid *grid, int spins, int history);
void km_mixing_release(km_mixing *mixing);

/* Takes a density and the one that its bands gave. `accuracy` is the Hartree energy of their
 * difference. Only the last such pair before km_mixing_advance enters the history. */
km_status km_mixing_measure(km_mixing *mixing, km_complex *density, const km_complex *output,
                            double *accuracy);

/* Replaces that density by the next. `fermi_states` is the states at the Fermi level, in a cell and
 * for each rydberg. */
km_status km_mixing_advance(km_mixing *mixing, double beta, double fermi_states,
                            km_complex *density);

#endif
