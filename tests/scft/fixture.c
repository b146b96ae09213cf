#include "fixture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int block_count(const species *molecule) {
  int count = 0;
  while (count < MAX_BLOCKS && molecule->blocks[count].length > 0) {
    count++;
  }
  return count;
}

int species_count(const problem *given) {
  int count = 0;
  while (count < MAX_SPECIES && block_count(&given->species[count]) > 0) {
    count++;
  }
  return count;
}

double species_size(const species *molecule) {
  double size = 0;
  for (int b = 0; b < MAX_BLOCKS; b++) {
    size += molecule->blocks[b].length;
  }
  return size;
}

int64_t mesh_points(const km_mesh *mesh) {
  int64_t points = 1;
  for (int a = 0; a < mesh->dimension; a++) {
    points *= mesh->size[a];
  }
  return points;
}

problem diblock(double f, double chi, km_mesh mesh, km_cell cell) {
  problem made = {.context = test_context,
                  .monomers = 2,
                  .kuhn = {1, 1},
                  .chi = {chi},
                  .species = {{{{0, f, {0, 1}}, {1, 1 - f, {1, 2}}}, .amount = 1}},
                  .mesh = mesh,
                  .cell = cell};
  km_scft_options_init(&made.options);
  return made;
}

problem lamella(int64_t points, double ds) {
  problem made = diblock(0.5, 20, (km_mesh){1, {points}}, (km_cell){KM_LATTICE_LAMELLAR, {1.6}});
  made.group = "P_-1";
  made.options.ds = ds;
  return made;
}

problem cylinders(int64_t side, double ds) {
  problem made =
      diblock(0.3, 20, (km_mesh){2, {side, side}}, (km_cell){KM_LATTICE_HEXAGONAL_2D, {1.7}});
  made.group = "p_6_m_m";
  made.options.ds = ds;
  return made;
}

problem blend(km_chain_model model, km_mesh mesh, km_cell cell) {
  /* Ten beads make a continuous chain of length 1, with the same size and the same chi N. */
  const double n = model == KM_CHAIN_BEAD ? 10 : 1;
  problem made = {
      .context = test_context,
      .model = model,
      .monomers = 3,
      .kuhn = {1 / sqrt(n), 1.2 / sqrt(n), 0.9 / sqrt(n)},
      .chi = {8 / n, 5 / n, 3 / n},
      .species = {{{{0, 3 * n / 10, {0, 1}}, {1, 5 * n / 10, {1, 2}}}, .amount = 0.5},
                  {{{0, n / 10, {0, 1}}, {1, 2 * n / 10, {2, 1}}, {2, 4 * n / 10, {1, 3}}},
                   .amount = 0.3},
                  {{{2, 0.25 * n, {0, 1}}}, .amount = 0.2, .is_solvent = true}},
      .mesh = mesh,
      .cell = cell};
  km_scft_options_init(&made.options);
  return made;
}

km_mixture *make_mixture(const problem *given) {
  km_mixture *mixture = NULL;
  assert_ok(
      km_mixture_create(given->context, given->model, given->monomers, given->kuhn, &mixture));
  for (int i = 0; i < given->monomers; i++) {
    for (int j = 0; j < i; j++) {
      const km_parameter chi = {KM_PARAMETER_CHI, {i, j}};
      assert_ok(km_mixture_set(mixture, chi, given->chi[i + j - 1]));
    }
  }
  for (const species *s = given->species; s < given->species + species_count(given); s++) {
    assert_ok(s->is_solvent ? km_mixture_add_solvent(mixture, s->blocks[0].monomer,
                                                     s->blocks[0].length, s->ensemble, s->amount)
                            : km_mixture_add_polymer(mixture, block_count(s), s->blocks,
                                                     s->ensemble, s->amount));
  }
  return mixture;
}

km_status try_solver(const problem *given, solver *made) {
  *made = (solver){.monomers = given->monomers, .points = mesh_points(&given->mesh)};
  made->length = made->monomers * made->points;
  made->w = new_reals(made->length);
  made->c = new_reals(made->length);
  if (given->group != NULL) {
    km_group *group =
        moved_group(given->context, given->mesh.dimension, given->group, given->origin);
    assert_ok(km_basis_create(given->context, group, &given->mesh, &given->cell, &made->basis));
    km_group_destroy(group);
  }
  km_mixture *mixture = make_mixture(given);
  const km_status status = km_scft_create(given->context, mixture, &given->mesh, &given->cell,
                                          made->basis, &given->options, &made->scft);
  km_mixture_destroy(mixture);
  return status;
}

solver open_solver(const problem *given) {
  solver made;
  assert_ok(try_solver(given, &made));
  return made;
}

void close_solver(solver *made) {
  km_scft_destroy(made->scft);
  km_basis_destroy(made->basis);
  free(made->w);
  free(made->c);
}

void set_random_w(solver *made, double amplitude, uint64_t seed) {
  for (int64_t i = 0; i < made->length; i++) {
    made->w[i] = amplitude * test_random(&seed);
  }
  assert_ok(km_scft_set_w(made->scft, KM_FORM_GRID, made->w));
  assert_ok(km_scft_get_w(made->scft, KM_FORM_GRID, made->w));
}

void set_star_w(solver *made, double amplitude) {
  memset(made->w, 0, (size_t)made->length * sizeof *made->w);
  made->w[1] = -amplitude;
  made->w[km_basis_count(made->basis) + 1] = amplitude;
  assert_ok(km_scft_set_w(made->scft, KM_FORM_BASIS, made->w));
  assert_ok(km_scft_get_w(made->scft, KM_FORM_GRID, made->w));
}

km_iterate_options iterate_to(double epsilon) {
  km_iterate_options options;
  km_iterate_options_init(&options);
  options.epsilon = epsilon;
  return options;
}

km_sweep_options sweep_of_chi(int steps, const double *change) {
  static const km_parameter chi = {KM_PARAMETER_CHI, {0, 1}};
  km_sweep_options sweep;
  km_sweep_options_init(&sweep);
  sweep.steps = steps;
  sweep.count = 1;
  sweep.parameters = &chi;
  sweep.changes = change;
  return sweep;
}

solver converged(const problem *given, double epsilon) {
  solver made = open_solver(given);
  set_star_w(&made, 5);
  const km_iterate_options options = iterate_to(epsilon);
  assert_ok(km_scft_iterate(made.scft, &options));
  return made;
}

const double *density(solver *made) {
  assert_ok(km_scft_get_c(made->scft, KM_FORM_GRID, made->c));
  return made->c;
}

double quantity(const solver *made, km_scft_quantity which) {
  double value = NAN;
  assert_ok(km_scft_get_quantity(made->scft, which, &value));
  return value;
}

double statistic(const solver *made, km_scft_statistic which) {
  return km_scft_statistic_value(made->scft, which);
}

double *new_reals(int64_t count) {
  double *values = calloc((size_t)count, sizeof *values);
  assert_non_null(values);
  return values;
}

double mean_of(const double *values, int64_t count) {
  long double sum = 0;
  for (int64_t i = 0; i < count; i++) {
    sum += values[i];
  }
  return (double)(sum / count);
}

void check_all_near(const double *got, const double *expected, int64_t count, double tolerance,
                    const char *file, int line) {
  double largest = 0;
  for (int64_t i = 0; i < count; i++) {
    largest = fmax(largest, fabs(expected[i]));
  }
  for (int64_t i = 0; i < count; i++) {
    check_near(got[i], expected[i], tolerance * largest, file, line);
  }
}

void check_same_solution(solver *got, solver *expected, double tolerance, const char *file,
                         int line) {
  double stress[2][KM_MAX_CELL_PARAMETERS] = {0};
  assert_ok(km_scft_get_stress(got->scft, stress[0]));
  assert_ok(km_scft_get_stress(expected->scft, stress[1]));
  check_all_near(density(got), density(expected), expected->length, tolerance, file, line);
  check_near(quantity(got, KM_SCFT_HELMHOLTZ), quantity(expected, KM_SCFT_HELMHOLTZ),
             10 * tolerance, file, line);
  for (int p = 0; p < KM_MAX_CELL_PARAMETERS; p++) {
    check_near(stress[0][p], stress[1][p], tolerance * fmax(1, fabs(stress[1][p])), file, line);
  }
}
