/* The uniform melt: its composition, and the wave at which it starts to order. */
#ifndef KM_SCFT_PHASES_MELT_H
#define KM_SCFT_PHASES_MELT_H

#include "scft/phases/structure.h"

/* The uniform state: each species' volume fraction, and the field of each monomer. */
void km_melt_solve(const km_mixture *mixture, double *phi, double *w);

/* Each monomer's volume fraction in the uniform state. */
void km_melt_fractions(const km_mixture *mixture, double *fractions);

typedef struct km_onset {
  double spacing; /* 2 pi / q of the wave that grows first, swollen by the other species */
  double quench;  /* chi over its value at that wave's spinodal */
} km_onset;

/* By the random-phase approximation, for waves that part the domains from the rest. */
km_status km_melt_onset(const km_mixture *mixture, km_domains domains, km_onset *onset);

#endif
