#include "fixture.h"

#include <math.h>
#include <stdlib.h>

km_fts_options simulation_options(double monomer_volume, double epsilon) {
  km_fts_options options;
  km_fts_options_init(&options);
  options.ds = 0.1;
  options.monomer_volume = monomer_volume;
  options.epsilon = epsilon;
  options.seed = 2718;
  return options;
}

simulation open_simulation(const problem *given, km_fts_options options, double amplitude) {
  simulation made = {.monomers = given->monomers, .points = mesh_points(&given->mesh)};
  made.length = made.monomers * made.points;
  made.w = new_reals(made.length);
  made.c = new_reals(made.length);
  km_mixture *mixture = make_mixture(given);
  assert_ok(
      km_fts_create(given->context, mixture, &given->mesh, &given->cell, &options, &made.fts));
  km_mixture_destroy(mixture);
  uint64_t seed = 5;
  for (int64_t i = 0; i < made.length; i++) {
    made.w[i] = amplitude * test_random(&seed);
  }
  assert_ok(km_fts_set_w(made.fts, made.w));
  return made;
}

void close_simulation(simulation *made) {
  km_fts_destroy(made->fts);
  free(made->w);
  free(made->c);
}

problem ternary(km_chain_model model) {
  problem given =
      blend(model, (km_mesh){2, {8, 5}}, (km_cell){KM_LATTICE_OBLIQUE, {2.9, 2.2, 1.3}});
  const double scale = model == KM_CHAIN_BEAD ? 0.1 : 1;
  given.chi[0] = 3 * scale;
  given.chi[1] = 2 * scale;
  given.chi[2] = 2.6 * scale;
  return given;
}

double measured(const simulation *made, km_fts_quantity which) {
  double value = NAN;
  assert_ok(km_fts_get_quantity(made->fts, which, &value));
  return value;
}

double counted(const simulation *made, km_fts_statistic which) {
  return km_fts_statistic_value(made->fts, which);
}

double excess_norm(simulation *made) {
  assert_ok(km_fts_get_c(made->fts, made->c));
  double sum = 0;
  for (int64_t at = 0; at < made->points; at++) {
    double excess = -1;
    for (int m = 0; m < made->monomers; m++) {
      excess += made->c[m * made->points + at];
    }
    sum += excess * excess;
  }
  return sqrt(sum);
}
