/* A case as objects of the public interface, on bench_context. */
#ifndef KM_BENCH_PROBLEM_H
#define KM_BENCH_PROBLEM_H

#include "cases.h"

/* The coefficients of w on a basis's first `count` functions, as [2][count]. */
typedef struct bench_field {
  int64_t count;
  double *w; /* to be released with free */
} bench_field;

/* Of the case's mesh and group, or of the identity if the case drops its symmetry. */
km_basis *bench_basis(const bench_case *system);

/* The case's cell, 3 % too small; without symmetry, one edge is that and another 3 % too long. */
km_cell bench_start_cell(const bench_case *system);

/* A solver in that cell with w = 0, for stars of `arms` diblocks joined at their A ends.
 * `options` may be NULL. */
km_scft *bench_solver(const bench_case *system, const km_basis *basis, int arms,
                      const km_scft_options *options);

/* The field on all the functions of a basis, to be released with free. */
double *bench_padded(bench_field field, const km_basis *basis);
void bench_set_field(km_scft *scft, const km_basis *basis, bench_field field);

/* The median seconds of one solve of the propagators, with densities and stress. */
double bench_time_solve(km_scft *scft);

/* Iterates for as long as the options allow, whether or not that is enough. */
void bench_iterate(km_scft *scft, const km_iterate_options *options);

#endif
