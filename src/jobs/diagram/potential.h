/* The potential that phases compete in, and its slope along x, for the plane's chain. It is the
 * free energy, less phi mu / N for each species that has a given mu. */
#ifndef KM_JOBS_DIAGRAM_POTENTIAL_H
#define KM_JOBS_DIAGRAM_POTENTIAL_H

#include "jobs/diagram/plane.h"
#include "kmatter/scft.h"

typedef struct km_thermodynamics {
  km_tangent potential;
  double helmholtz, pressure; /* in kT per monomer volume */
  double phi[KM_MAX_PLANE_SPECIES], mu[KM_MAX_PLANE_SPECIES];
} km_thermodynamics;

/* Of a converged solver with a basis. With a plane the potential gets its slope, and the solver is
 * left a little way along x; with NULL it stays as it is, and the potential is per monomer. */
km_status km_potential_measure(const km_plane *plane, km_scft *scft, km_thermodynamics *result);

/* The same of the uniform liquid, which species with a mu reach from the fractions in `result`. */
km_status km_potential_uniform(const km_plane *plane, km_mixture *mixture,
                               km_thermodynamics *result);

#endif
