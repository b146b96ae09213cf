/* The systems that are timed: melts of AB diblocks of length 1, with ds = 0.01. */
#ifndef KM_BENCH_CASES_H
#define KM_BENCH_CASES_H

#include "harness.h"

enum {
  BENCH_CASES = 8,
  BENCH_SEED_STARS = 2,
  BENCH_SEED_SITES = 5
};

/* One of a set of equivalent spheres, in fractions of the cell's edges. */
typedef struct bench_site {
  int multiplicity;
  double position[3];
} bench_site;

/* A phase, and a seed of the density of A: its first stars, or spheres if it has sites. */
typedef struct bench_phase {
  const char *group;
  double fraction, kuhn; /* of the A block; B's segments have length 1 */
  double stars[BENCH_SEED_STARS];
  bench_site sites[BENCH_SEED_SITES];
} bench_phase;

typedef struct bench_case {
  const char *name;
  const bench_phase *phase;
  double chi;
  km_cell cell; /* the relaxed one, to three digits */
  km_mesh mesh;
  km_mesh coarse;      /* where the start is made */
  bool drops_symmetry; /* it is solved on the grid, from a cell with three unequal edges */
  double helmholtz;    /* from PSCF 1.3.3 */
  /* Seconds on one H100 80GB HBM3 with CUDA 13.0, or 0 for no figure. */
  struct {
    double pscf_solve, pscf_process; /* pscf_pg 1.3.3, the best of four runs (two for sigma-128) */
    double langevin_solve;           /* langevin-fts, commit 03969ab, one run */
  } h100;
} bench_case;

extern const bench_case bench_cases[BENCH_CASES];

/* Too short for timing; it serves the accuracy of single precision. */
extern const bench_case bench_lamella;

/* One of bench_cases, or NULL. */
const bench_case *bench_find_case(const char *name);

#endif
