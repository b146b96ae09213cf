/* The phases that compete in a diagram: one for each name and each monomer that may form its
 * domains. They are the search's curves, the uniform liquids first. */
#ifndef KM_JOBS_DIAGRAM_CANDIDATES_H
#define KM_JOBS_DIAGRAM_CANDIDATES_H

#include "jobs/diagram/plane.h"
#include "jobs/phase/custom.h"

typedef struct km_candidate {
  const char *name;
  km_target target;
  km_custom *custom; /* for a field file */
  bool is_forced;    /* the user chose its domains, so it is tried however much they fill */
} km_candidate;

typedef struct km_candidates {
  int count, uniform_count;
  km_candidate list[KM_MAX_CURVES];
} km_candidates;

/* `candidates` starts as {0}; release it even after a failure, and before the pool. */
km_status km_candidates_gather(km_pool *pool, const km_plane *plane, int count,
                               const char *const *given, km_candidates *candidates);
void km_candidates_release(km_candidates *candidates);

/* As km_search_problem.promise has it. It fails only for want of memory. */
km_status km_candidate_promise(const km_candidate *candidate, const km_mixture *mixture,
                               double *promise);

/* -1 for a phase with no domains. */
static inline int km_candidate_monomer(const km_candidate *candidate) {
  const uint64_t core = candidate->target.domains.core;
  return core == 0 ? -1 : __builtin_ctzll(core);
}

#endif
