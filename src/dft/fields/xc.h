/* Exchange and correlation of the valence and core densities, summed on the dense mesh. */
#ifndef KM_DFT_FIELDS_XC_H
#define KM_DFT_FIELDS_XC_H

#include "dft/fields/grid.h"

typedef struct km_xc {
  const km_grid *grid;
  km_functional functional;
  int spins;
  double *values;    /* [spins][stride]; free for others between calls */
  double *gradients; /* [spins][3][stride], or NULL */
} km_xc;

typedef struct km_xc_result {
  double energy;
  double stress[3][3]; /* at fixed V n(G) and fixed core(G) */
  double magnetization, absolute_moment;
} km_xc_result;

/* How many arrays of the grid's stride it takes. */
static inline int km_xc_meshes(km_functional functional, int spins) {
  return spins * (functional == KM_FUNCTIONAL_LDA ? 1 : 4);
}

km_status km_xc_create(km_pool *pool, const km_grid *grid, km_functional functional, int spins,
                       km_xc *xc);

/* Overwrites the potential of each spin. */
km_status km_xc_evaluate(const km_xc *xc, const km_complex *density, const km_complex *core,
                         km_complex *potential, km_xc_result *result);

#endif
