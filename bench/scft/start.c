#include "start.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "crystal/cell.h"

static const double chi_part = 0.9;
static const double sphere_edge = 0.15; /* the width of a sphere's surface, over its radius */

/* From a site to the nearest image of a mesh point, in a cubic or tetragonal cell. */
static double distance(const km_mesh *mesh, const double edges[3], const bench_site *site,
                       int64_t point) {
  double square = 0;
  for (int a = 2; a >= 0; a--) {
    const double position = (double)(point % mesh->size[a]) / (double)mesh->size[a];
    square += pow(edges[a] * remainder(position - site->position[a], 1), 2);
    point /= mesh->size[a];
  }
  return sqrt(square);
}

/* Equal spheres that hold all of A. Projecting on the basis shares each site out among its images.
 */
static void place_spheres(const bench_case *system, const km_basis *basis, double *density) {
  const bench_site *sites = system->phase->sites;
  const double *lengths = system->cell.parameters;
  const double edges[3] = {lengths[0], lengths[0],
                           lengths[km_lattice_parameter_count(system->cell.lattice) - 1]};
  int spheres = 0;
  for (int s = 0; s < BENCH_SEED_SITES; s++) {
    spheres += sites[s].multiplicity;
  }
  const double volume = system->phase->fraction * edges[0] * edges[1] * edges[2] / spheres;
  const double radius = cbrt(3 * volume / (4 * M_PI));
  const int64_t points = km_mesh_points(&system->mesh);
  double *grid = bench_host(points, sizeof *grid);
  for (int s = 0; s < BENCH_SEED_SITES && sites[s].multiplicity > 0; s++) {
    for (int64_t i = 0; i < points; i++) {
      const double outside = distance(&system->mesh, edges, &sites[s], i) / radius - 1;
      grid[i] += sites[s].multiplicity / (1 + exp(outside / sphere_edge));
    }
  }
  bench_check(km_basis_from_grid(basis, grid, density));
  free(grid);
}

/* w = chi c, as if there were no pressure. */
static bench_field seed(const bench_case *system, const km_basis *basis) {
  const int64_t count = km_basis_count(basis);
  double *w = bench_host(2 * count, sizeof *w);
  double *density = w + count;
  if (system->phase->sites[0].multiplicity > 0) {
    place_spheres(system, basis, density);
  } else {
    memcpy(density + 1, system->phase->stars, sizeof system->phase->stars);
  }
  density[0] = system->phase->fraction;
  for (int64_t f = 0; f < count; f++) {
    w[f] = system->chi * ((f == 0) - density[f]);
    w[count + f] = system->chi * density[f];
  }
  return (bench_field){count, w};
}

/* The functions before the first that reaches the edge of the mesh's spectrum. */
static int64_t unaliased_count(const km_basis *basis, const km_mesh *mesh) {
  for (int64_t f = 0; f < km_basis_count(basis); f++) {
    int32_t label[3];
    int64_t waves = 0;
    bench_check(km_basis_star(basis, f, label, &waves));
    for (int a = 0; a < mesh->dimension; a++) {
      if (2L * abs(label[a]) >= mesh->size[a]) {
        return f;
      }
    }
  }
  return km_basis_count(basis);
}

bench_field bench_start(const bench_case *system) {
  bench_case coarse = *system;
  coarse.mesh = system->coarse;
  coarse.chi *= chi_part;
  coarse.drops_symmetry = false;
  km_basis *basis = bench_basis(&coarse);
  km_scft *scft = bench_solver(&coarse, basis, 1, NULL);
  bench_field field = seed(&coarse, basis);
  bench_set_field(scft, basis, field);
  km_iterate_options options;
  km_iterate_options_init(&options);
  options.epsilon = 1e-6;
  options.max_iterations = 1000;
  bench_check(km_scft_iterate(scft, &options));
  bench_check(km_scft_get_w(scft, KM_FORM_BASIS, field.w));
  const int64_t kept = unaliased_count(basis, &coarse.mesh);
  memmove(field.w + kept, field.w + field.count, (size_t)kept * sizeof *field.w);
  field.count = kept;
  km_scft_destroy(scft);
  km_basis_destroy(basis);
  return field;
}
