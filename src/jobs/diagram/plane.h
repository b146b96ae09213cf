/* The mixtures that a diagram's two axes span, and the potential that their phases compete in. */
#ifndef KM_JOBS_DIAGRAM_PLANE_H
#define KM_JOBS_DIAGRAM_PLANE_H

#include "formats/pscf/parameter.h"
#include "jobs/diagram/search/search.h"
#include "kmatter/diagram.h"
#include "scft/mixture.h"

enum {
  KM_MAX_PLANE_SPECIES = 16
};

typedef enum km_equilibrium {
  KM_EQUILIBRIUM_MELT,    /* one species: free energies cross */
  KM_EQUILIBRIUM_TANGENT, /* two, and x is their composition: a common tangent */
  KM_EQUILIBRIUM_GRAND,   /* each species has a mu: pressures cross, and a tie line is solved for */
  /* Any other blend: free energies cross, and the tie line there is solved for afterwards. */
  KM_EQUILIBRIUM_SPLIT
} km_equilibrium;

typedef struct km_plane_term {
  km_parameter parameter;
  double start, rates[2];
} km_plane_term;

typedef struct km_plane {
  km_mixture *mixture; /* at the start of both axes */
  const char *names[2];
  double ranges[2][2];
  bool is_triangle;
  int count;
  km_plane_term *terms;
  km_equilibrium equilibrium;
  double size; /* of the chain that potentials are given for */
} km_plane;

/* The plane lies in the pool. */
km_status km_plane_build(km_pool *pool, const km_mixture *mixture,
                         const km_diagram_options *options, km_plane *plane);

/* For KM_EQUILIBRIUM_TANGENT: the x of the two pure species, or next to it. */
void km_plane_composition_limits(const km_plane *plane, double limits[2]);

/* Sets the moving parameters in a copy of the plane's mixture. */
km_status km_plane_place(const km_plane *plane, double x, double y, km_mixture *mixture);

static inline int km_parameter_species(const km_mixture *mixture, km_parameter phi) {
  return phi.index[0] + (phi.kind == KM_PARAMETER_PHI_SOLVENT ? mixture->polymers : 0);
}

#endif
