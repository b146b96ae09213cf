#include "scft/propagation/estimate.h"

#include "crystal/cell.h"
#include "scft/model/mixture.h"
#include "scft/propagation/series.h"

/* The figures here are nanoseconds on a 16-core Xeon server and its H100. The rest of an iteration,
 * with its transforms, sums and mixing, adds a share of the propagators' work and these times. */
static const double rest_share = 0.25;
static const double rest_for_orbit = 100;
static const double rest_on_cpu = 2e4;
static const double rest_on_gpu = 1.5e5;

/* A GPU waits this long for a pass, and is otherwise this many times as fast as a core. */
static const double gpu_pass = 2000;
static const double gpu_speed = 120;

/* A team of threads meets after each pass, and moving data between caches multiplies its work. */
static const double team_pass = 1800;
static const double team_work = 2.1;

/* Gives the time on one core of one linear map of a field, along all of the axes. */
static double map_nanoseconds(const km_mesh *mesh, km_lattice lattice, int64_t order,
                              bool is_exact) {
  const double points = (double)km_mesh_points(mesh);
  const bool is_hexagonal = lattice == KM_LATTICE_HEXAGONAL || lattice == KM_LATTICE_HEXAGONAL_2D;
  if (km_lattice_slanted_axes(lattice) != 0 && !(is_exact && is_hexagonal && order % 3 == 0)) {
    return 200 +
           7 * points / (is_hexagonal && mesh->dimension == 3 ? fmax(1, (double)order / 6) : 1);
  }
  /* A field that has diffused along one axis has lost the operations that exchange axes. */
  const double lost = is_exact ? 1 : order > 16 ? 4 : order > 8 ? 1.7 : 1;
  const double values = lost * points / (double)order;
  double by_matrices = order > 1 && is_exact ? 2 * values : 0;
  for (int a = 0; a < mesh->dimension; a++) {
    const double products = (double)mesh->size[a] / (mesh->dimension == 1 ? 1 : 4);
    by_matrices += 100 + values * ((order > 1 ? 1 : 0.4) + 0.04 * products);
  }
  return fmin(by_matrices, 200 + 7 * points);
}

/* Gives the largest |k|^2 on the mesh. A mesh that suits the field reaches b^2 k^2 / 6 = 8 chi
 * along each axis. */
static double largest_square(const km_mixture *mixture, const km_mesh *mesh, const km_cell *cell) {
  if (cell->parameters[0] == 0) {
    return mesh->dimension * 8 * 6 * km_mixture_segregation(mixture) / km_mean_square_kuhn(mixture);
  }
  const km_metric metric = km_cell_metric(cell);
  double square = 0;
  for (int a = 0; a < mesh->dimension; a++) {
    square += metric.g[a][a] * pow((double)mesh->size[a] / 2, 2);
  }
  return square;
}

/* Counts the linear maps of one propagator along a block. */
static double count_maps(const km_mixture *mixture, int block, double square,
                         const km_scft_options *options) {
  const km_integrator *integrator =
      km_integrator_choose(mixture->model, options->precision, options->contour_tolerance);
  const double length = mixture->blocks[block].length;
  if (!integrator->is_exact) {
    return (integrator->has_beads ? 1 : 3) * integrator->step_count(length, options->ds);
  }
  const double kuhn = mixture->kuhn[mixture->blocks[block].monomer];
  const double half = 0.6 * km_mixture_segregation(mixture);
  const km_bounds bounds =
      km_bounds_guess((const double[]){-half, half, 0}, kuhn * kuhn / 6 * square, length);
  return km_series_estimate_terms(
      &bounds, length, options->contour_tolerance * length / km_mixture_chain_size(mixture));
}

km_duration km_estimate_solve(const km_mixture *mixture, const km_mesh *mesh, const km_cell *cell,
                              int64_t order, const km_scft_options *options) {
  const double square = largest_square(mixture, mesh, cell);
  double maps = 0;
  for (int b = 0; b < mixture->block_count - mixture->solvents; b++) {
    maps += 2 * count_maps(mixture, b, square, options);
  }
  const bool is_exact =
      km_integrator_choose(mixture->model, options->precision, options->contour_tolerance)
          ->is_exact;
  const double map = (1 + rest_share) * map_nanoseconds(mesh, cell->lattice, order, is_exact) /
                     (options->precision == KM_SINGLE ? 1.6 : 1);
  const double rest =
      rest_for_orbit * (double)km_mesh_points(mesh) / (double)order * mixture->monomers / 2;
  const double work = maps * map + rest;

  /* The two directions of a chain advance side by side, and so do two of a step's three maps. */
  const double in_turn = maps / (is_exact || mixture->model == KM_CHAIN_BEAD ? 2 : 3);
  const double passes = in_turn * (is_exact ? 2 : mesh->dimension);
  const int threads = mixture->context->threads;
  const double on_cpu =
      fmin(work / (threads > 1 ? 1.6 : 1), passes * team_pass + work * team_work / threads);
  return (km_duration){.one_core = 1e-9 * (rest_on_cpu + work),
                       .all_cores = 1e-9 * (rest_on_cpu + on_cpu),
                       .gpu = 1e-9 * (rest_on_gpu + passes * gpu_pass + work / gpu_speed)};
}

double km_scft_estimate_seconds(const km_mixture *mixture, const km_mesh *mesh, int64_t order,
                                double ds) {
  const km_cell cell = {.lattice = KM_LATTICE_CUBIC};
  return km_estimate_solve(mixture, mesh, &cell, km_max(order, 1), &(km_scft_options){.ds = ds})
      .one_core;
}

void km_duration_add(km_duration *total, double count, km_duration each) {
  total->one_core += count * each.one_core;
  total->all_cores += count * each.all_cores;
  total->gpu += count * each.gpu;
}
