/* Problems written as plain data, and solvers made from them. */
#ifndef KM_TESTS_SCFT_FIXTURE_H
#define KM_TESTS_SCFT_FIXTURE_H

#include "../crystal/geometry.h"

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

enum {
  MAX_SPECIES = 4,
  MAX_BLOCKS = 18
};

/* Its blocks end at the first of no length. A solvent is one block. */
typedef struct species {
  km_block blocks[MAX_BLOCKS];
  double amount;
  km_ensemble ensemble;
  bool is_solvent;
} species;

/* The species end at the first with no block, and polymers come first. */
typedef struct problem {
  km_context *context;
  km_chain_model model;
  int monomers;
  double kuhn[3];
  double chi[3]; /* of monomers 0 and 1, 0 and 2, 1 and 2 */
  species species[MAX_SPECIES];
  const char *group; /* NULL for no basis */
  km_mesh mesh;
  km_cell cell;
  km_scft_options options;
  int origin[3]; /* of the group, as for moved_group */
} problem;

int block_count(const species *molecule);
int species_count(const problem *given);
double species_size(const species *molecule);
int64_t mesh_points(const km_mesh *mesh);

/* A diblock melt of length 1, with a fraction f of monomer 0. */
problem diblock(double f, double chi, km_mesh mesh, km_cell cell);
/* The same with f = 1/2 and chi N = 20, in a lamellar cell with a centre of inversion. */
problem lamella(int64_t points, double ds);
/* With f = 0.3 and chi N = 20, in a hexagonal cell with its full symmetry. */
problem cylinders(int64_t side, double ds);
/* A linear and a branched polymer and a solvent, of three monomers with unequal segments. */
problem blend(km_chain_model model, km_mesh mesh, km_cell cell);

km_mixture *make_mixture(const problem *given);

typedef struct solver {
  km_scft *scft;
  km_basis *basis;
  int monomers;
  int64_t points, length; /* of one field, and of all */
  double *w, *c;          /* arrays on the host for all fields */
} solver;

/* Close the solver whatever the status. */
km_status try_solver(const problem *given, solver *made);
solver open_solver(const problem *given);
void close_solver(solver *made);

/* These set the field, and leave it in `w` as the solver holds it. */
void set_random_w(solver *made, double amplitude, uint64_t seed);
/* The first star's function times `amplitude` for monomer 1, and minus that for monomer 0. */
void set_star_w(solver *made, double amplitude);

km_iterate_options iterate_to(double epsilon);
/* A sweep of the first chi by *change, which must outlive it. */
km_sweep_options sweep_of_chi(int steps, const double *change);
/* A new solver, converged from the first star. */
solver converged(const problem *given, double epsilon);

const double *density(solver *made);
double quantity(const solver *made, km_scft_quantity which);
double statistic(const solver *made, km_scft_statistic which);

double *new_reals(int64_t count);
double mean_of(const double *values, int64_t count);

void check_all_near(const double *got, const double *expected, int64_t count, double tolerance,
                    const char *file, int line);
void check_same_solution(solver *got, solver *expected, double tolerance, const char *file,
                         int line);

/* To within this part of the largest expected value. */
#define assert_all_near(got, expected, count, tolerance)                                           \
  check_all_near(got, expected, count, tolerance, __FILE__, __LINE__)
/* The same density, free energy and stress. */
#define assert_same_solution(got, expected, tolerance)                                             \
  check_same_solution(got, expected, tolerance, __FILE__, __LINE__)

#endif
