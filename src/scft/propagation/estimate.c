#include "scft/propagation/estimate.h"

#include "crystal/cell.h"
#include "scft/model/mixture.h"
#include "scft/propagation/series.h"

/* The rest of an iteration, with its transforms, sums and mixing, takes these nanoseconds. */
static const double rest_for_orbit = 150;
static const double rest_on_core = 1e4;
static const double rest_on_gpu = 1.5e5;

/* A GPU takes at least the first of these nanoseconds for a pass, and beyond that is the second
 * times as fast as a core. */
static const double gpu_pass = 2000;
static const double gpu_speed = 150;

/* A pass needs this much work for each thread that shares it. */
static const double shared_nanoseconds = 2000;

/* Gives the nanoseconds on one core of one linear map of a field, along all of the axes. */
static double map_nanoseconds(const km_mesh *mesh, km_lattice lattice, double order) {
  const double points = (double)km_mesh_points(mesh);
  const double by_fft = 200 + 7 * points / fmax(1, 0.2 * order);
  if (km_lattice_slanted_axes(lattice) != 0) {
    return by_fft;
  }
  double by_matrices = 0;
  for (int a = 0; a < mesh->dimension; a++) {
    const double size = (double)mesh->size[a];
    const double rows = order > 1 ? 0.7 * size : size / 4;
    by_matrices += 50 + fmax(points / order, 4 * rows) * (1 + 0.03 * rows);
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
  const double orbits = (double)km_mesh_points(mesh) / (double)order;
  const double map = (map_nanoseconds(mesh, cell->lattice, (double)order) + 2 * orbits) /
                     (options->precision == KM_SINGLE ? 1.6 : 1);
  const double passes = is_exact ? 2 : mesh->dimension;
  const double rest = rest_for_orbit * orbits * mixture->monomers / 2;

  /* The two directions of a chain advance side by side. */
  const double sharers = fmax(1, map / passes / shared_nanoseconds);
  const double threads = fmin(mixture->context->threads, maps * map > 5e4 ? 2 * sharers : 1);
  const double in_turn = maps / (is_exact || mixture->model == KM_CHAIN_BEAD ? 2 : 3);
  return (km_duration){
      .one_core = 1e-9 * (rest_on_core + rest + maps * map),
      .all_cores = 1e-9 * (rest_on_core + (rest + maps * map) / pow(threads, 0.8)),
      .gpu = 1e-9 * (rest_on_gpu + in_turn * passes * gpu_pass + (rest + maps * map) / gpu_speed)};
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

void km_duration_choose_device(km_context *context, km_duration job) {
  km_context_choose_device(context, job.all_cores - job.gpu);
}
