/* What turns a residual into a step.
 *
 * Short waves answer a field nearly as in a uniform liquid, so for each the step undoes that
 * answer. Long waves and the cell are coupled by the structure, and get a dense Jacobian. */
#ifndef KM_SCFT_ITERATION_PRECONDITIONER_H
#define KM_SCFT_ITERATION_PRECONDITIONER_H

#include "scft/iteration/equations.h"
#include "scft/solver.h"

/* The unknowns that live on the host: the free cell parameters, each times its scale, then w's
 * first few functions. */
typedef struct km_head {
  int cell_count;
  int parameters[KM_MAX_CELL_PARAMETERS];
  double scales[KM_MAX_CELL_PARAMETERS];
  int64_t functions;
  int monomers;
} km_head;

static inline int64_t km_head_length(const km_head *head) {
  return head->cell_count + head->functions * head->monomers;
}

typedef struct km_preconditioner {
  km_pool pool;
  km_head head;
  bool is_plain; /* the step is PSCF's residual */
  km_equations split;
  km_mode_map map, host_map;
  double *inverses;      /* host: [bins + 1][monomers][monomers], the last for function 0 */
  double *mean_response; /* host: G at k = 0 */
  double cell_gains[KM_MAX_CELL_PARAMETERS]; /* a step of the head, for a stress of -1 */
  /* The dense block, factorised; NULL until there is one. */
  double *factors;
  int *pivots;
} km_preconditioner;

/* For the solver's present cell and amounts, which must be solved. Release the pool afterwards. */
km_status km_preconditioner_create(km_scft *scft, const km_iterate_options *options, bool is_plain,
                                   int64_t head_functions, km_preconditioner *preconditioner);

/* Brings the device's map up to date with chi. `error` holds PSCF's equations. */
km_status km_preconditioner_refresh(km_preconditioner *preconditioner, const km_mixture *mixture,
                                    const km_equations *error);

/* The derivatives of the head's c and stress, by the head's unknowns:
 * column-major [km_head_length][km_head_length]. It becomes the factors, so it must be from the
 * preconditioner's pool. `shift` damps the soft modes. Returns false if the block is singular. */
bool km_preconditioner_factorise(km_preconditioner *preconditioner, const km_mixture *mixture,
                                 double *derivatives, int *pivots, double shift);

/* The head's step. On entry `step` holds the map's output for functions from 1 on. */
void km_preconditioner_head_step(const km_preconditioner *preconditioner, const km_mixture *mixture,
                                 const km_equations *error, const double *c, const double *w,
                                 const double *stress, double *step);

#endif
