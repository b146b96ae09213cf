/* Solves a list of SCFT states at once. On a GPU hundreds of small states advance in one launch,
 * and on the CPU each thread takes one state at a time. */
#ifndef KMATTER_BATCH_H
#define KMATTER_BATCH_H

#include "kmatter/scft.h"

/* One state: the arguments of km_scft_create, km_scft_set_w and km_scft_iterate. Problems may share
 * anything that they point to, and it may come from any context. */
typedef struct km_scft_problem {
  size_t size;
  const km_mixture *mixture;
  km_mesh mesh;
  km_cell cell;
  const km_basis *basis; /* NULL for no symmetry */
  const km_scft_options *options;
  km_field_form form;                /* of `w`; default KM_FORM_GRID */
  const double *w;                   /* the start */
  const km_iterate_options *iterate; /* Its on_iteration must be NULL. */
} km_scft_problem;

KM_API void km_scft_problem_fill(km_scft_problem *problem, size_t size);
#define km_scft_problem_init(problem) km_scft_problem_fill(problem, sizeof *(problem))

/* What became of a problem. It lasts as long as its batch. */
typedef struct km_scft_outcome {
  km_status status;
  const char *message; /* empty for KM_OK */

  /* The solution or, after KM_ERROR_CONVERGENCE, the best state that was met. If there is neither,
   * the arrays are NULL. The fields are in the problem's basis, or on the grid if it has none. */
  const double *w, *c;
  const double *phi, *mu; /* as from km_scft_get_species */
  km_cell cell;
  double stress[KM_MAX_CELL_PARAMETERS];
  double helmholtz, pressure, ideal, interaction; /* as from km_scft_get_quantity */
  double ds;                                      /* as from km_scft_contour_step */
  double error;
  int iterations;
  double seconds; /* from its start to its end, while it shared the device with the others */

  /* These are set only for KM_OK. */
  km_order order;
  double mesh_error, contour_error;
} km_scft_outcome;

typedef struct km_scft_batch km_scft_batch;

/* Solves the problems, in turns if they do not all fit in memory. A problem's failure shows in its
 * outcome and stops no other, so the call may give KM_OK although none converged. A problem's
 * result does not depend on the others in the list, or on the number of threads.
 *
 * Progress counts the finished problems. After KM_CANCELLED, *batch holds those, and the rest have
 * that status. After any other failure *batch may be NULL; destroy it either way. */
KM_API km_status km_scft_batch_solve(km_context *context, int64_t count,
                                     const km_scft_problem *problems, km_scft_batch **batch);
KM_API void km_scft_batch_destroy(km_scft_batch *batch);

/* The outcome of problems[index], or NULL if there is no such problem. */
KM_API const km_scft_outcome *km_scft_batch_outcome(const km_scft_batch *batch, int64_t index);

#endif
