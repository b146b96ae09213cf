/* The uniform melt: its composition, and the wave at which it starts to order. */
#ifndef KM_SCFT_PHASES_MELT_H
#define KM_SCFT_PHASES_MELT_H

#include "scft/phases/morphology.h"

/* The uniform state: each species' volume fraction, and the field of each monomer. */
void km_melt_solve(const km_mixture *mixture, double *phi, double *w);

/* The uniform state nearest to the given `phi`, in which NaN stands for an equal share. */
void km_melt_relax(const km_mixture *mixture, double *phi, double *w);

/* Each monomer's volume fraction in the uniform state, and for these fractions of the species. */
void km_melt_fractions(const km_mixture *mixture, double *fractions);
void km_melt_sum_fractions(const km_mixture *mixture, const double *phi, double *fractions);

/* Those of each two monomers along free Gaussian chains, at q^2 = square. */
km_status km_melt_correlations(const km_mixture *mixture, double square, double *correlations);

typedef struct km_onset {
  double spacing; /* 2 pi / q of the wave that grows first, swollen by the other species */
  double quench;  /* chi over its value at that wave's spinodal */
} km_onset;

/* By the random-phase approximation, for waves that part the domains from the rest. */
km_status km_melt_onset(const km_mixture *mixture, km_domains domains, km_onset *onset);

#endif
