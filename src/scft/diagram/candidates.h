/* The ordered phases that compete in a diagram: one for each structure and each choice of domains
 * that the melt's modes suggest anywhere in the plane. They are the search's branches. */
#ifndef KM_SCFT_DIAGRAM_CANDIDATES_H
#define KM_SCFT_DIAGRAM_CANDIDATES_H

#include "scft/diagram/plane.h"
#include "scft/phases/solver.h"

typedef struct km_candidate {
  const char *name;
  km_target target;
  int64_t order; /* of its space group */
} km_candidate;

/* All its arrays are allocated from `pool`. */
typedef struct km_candidates {
  km_pool *pool;
  const km_plane *plane;
  km_domain_choices suggested;
  bool has_liquid;
  bool is_complete; /* true unless the user chose the candidates */
  int count, capacity;
  km_candidate *list;
  km_branch *branches; /* [count], set by km_candidates_link */
} km_candidates;

/* Starts an empty list, and collects the domains that the melt's modes suggest on a grid over the
 * plane. `scratch` is a copy of the plane's mixture. */
km_status km_candidates_open(km_pool *pool, const km_plane *plane, km_mixture *scratch,
                             km_candidates *candidates);

/* Adds a structure once for each of `choices` that is not listed with it yet. */
km_status km_candidates_add(km_candidates *candidates, const char *name, const km_target *target,
                            const km_domain_choices *choices);

/* Adds the liquid, and every structure that the mixture can form. */
km_status km_candidates_add_all(km_candidates *candidates);

/* Fills in `branches`: each candidate's relatives, tier and shared space group. */
km_status km_candidates_link(km_candidates *candidates);

/* The index of the candidate with this structure and these domains, or -1. */
int km_candidates_find(const km_candidates *candidates, const km_morphology *structure,
                       km_domains domains);

/* Gives chi / chi_spinodal for the wave of a candidate's domains, or 0 if other domains are far
 * less stable. With two kinds of domain it is at most twice the ratio for either kind alone. */
km_status km_candidate_instability(const km_candidates *candidates, int index,
                                   const km_mixture *mixture, double *instability);

#endif
