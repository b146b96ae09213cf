/* A first guess at the field: domains of the right shape and volume with blurred surfaces give the
 * densities c, and w = chi c. The blur is the width of an interface, b / sqrt(6 chi). */
#include <string.h>

#include "crystal/cell.h"
#include "scft/model/interaction.h"
#include "scft/model/melt.h"
#include "scft/phases/shape.h"
#include "scft/solver.h"

enum {
  BISECTIONS = 30
};

typedef struct seeding {
  km_pool *pool;
  km_structure_solver *solver;
  int64_t count;
  km_metric metric;
  double width;
  double fractions[KM_MAX_MONOMERS];
} seeding;

/* This spares the calls of fmin and fmax, which would take most of a seed's time. */
static double ramp(double height) {
  return height < -0.5 ? 0 : height > 0.5 ? 1 : 0.5 + height;
}

/* Sets `region` to the coefficients of the volume `fraction` where sign x level set is highest. */
static km_status fill_level_set(seeding *seed, double sign, double fraction, double *region) {
  const km_structure_solver *solver = seed->solver;
  const int64_t points = km_mesh_points(&solver->resolution.mesh);
  double *grid = NULL;
  KM_HOST_ARRAY(seed->pool, grid, points);
  km_shape_level(solver, seed->count, region);
  KM_TRY(km_basis_to_grid(solver->basis, region, grid));
  double high = 0;
  for (int64_t i = 0; i < points; i++) {
    grid[i] *= sign;
    high = fmax(high, fabs(grid[i]));
  }
  /* A ramp in place of a step lets the volume vary smoothly on a coarse mesh. */
  const double slope = 4 / high;
  double low = -high;
  for (int round = 0; round < BISECTIONS; round++) {
    const double middle = (low + high) / 2;
    double volume = 0;
    for (int64_t i = 0; i < points; i++) {
      volume += ramp(slope * (grid[i] - middle));
    }
    *(volume > fraction * (double)points ? &low : &high) = middle;
  }
  for (int64_t i = 0; i < points; i++) {
    grid[i] = ramp(slope * (grid[i] - low));
  }
  KM_TRY(km_basis_from_grid(solver->basis, grid, region));

  for (int64_t f = 0; f < seed->count; f++) {
    region[f] *=
        exp(-km_function_square(solver->basis, &seed->metric, f) * seed->width * seed->width / 2);
  }
  return KM_OK;
}

/* Sets the coefficients of domains that are just large enough for a set of monomers. */
static km_status make_region(seeding *seed, uint64_t set, bool of_partner, double **region) {
  KM_HOST_ARRAY(seed->pool, *region, seed->count);
  const double fraction = km_set_sum(seed->solver->scft->mixture, set, seed->fractions);
  if (fraction == 0) {
    return KM_OK;
  }
  if (seed->solver->target.structure->sites[0].volume > 0) {
    km_shape_spheres(seed->solver, of_partner, fraction, seed->width, seed->count, *region);
    return KM_OK;
  }
  return fill_level_set(seed, of_partner ? -1 : 1, fraction, *region);
}

/* Adds to w the field of the monomers in `set`, spread evenly over `region`. */
static void occupy(const seeding *seed, uint64_t set, const double *region, double *w) {
  const km_mixture *mixture = seed->solver->scft->mixture;
  const double fraction = km_set_sum(mixture, set, seed->fractions);
  double c[KM_MAX_MONOMERS];
  double potential[KM_MAX_MONOMERS];
  for (int i = 0; i < mixture->monomers; i++) {
    c[i] = km_set_has(set, i) && fraction > 0 ? seed->fractions[i] / fraction : 0;
  }
  for (int64_t f = 1; f < seed->count; f++) {
    km_interaction_potential(mixture, km_function_square(seed->solver->basis, &seed->metric, f), c,
                             potential);
    for (int i = 0; i < mixture->monomers; i++) {
      w[i * seed->count + f] += potential[i] * region[f];
    }
  }
}

static km_status add_domains(seeding *seed, double *w) {
  const km_domains domains = seed->solver->target.domains;
  const uint64_t inside = domains.core | domains.shell;
  double *core = NULL;
  double *shell = NULL;
  double *partner = NULL;
  double *matrix = NULL;
  KM_TRY(make_region(seed, domains.core, false, &core));
  KM_TRY(make_region(seed, domains.shell != 0 ? inside : 0, false, &shell));
  KM_TRY(make_region(seed, domains.partner, true, &partner));
  KM_HOST_ARRAY(seed->pool, matrix, seed->count);
  for (int64_t f = 0; f < seed->count; f++) {
    shell[f] -= domains.shell != 0 ? core[f] : 0;
    matrix[f] = -core[f] - shell[f] - partner[f];
  }
  occupy(seed, domains.core, core, w);
  occupy(seed, domains.shell, shell, w);
  occupy(seed, domains.partner, partner, w);
  occupy(seed, ~(inside | domains.partner), matrix, w);
  return KM_OK;
}

km_status km_structure_seed(km_structure_solver *solver) {
  km_scft *scft = solver->scft;
  const km_mixture *mixture = scft->mixture;
  const km_cell cell = km_scft_cell(scft);
  if (solver->target.guess != NULL) {
    km_miller_field guess = *solver->target.guess;
    guess.cell = cell;
    return km_miller_field_set(&guess, scft);
  }
  KM_SCOPED_POOL(pool, scft->pool.context);
  seeding seed = {&pool, solver, km_basis_count(solver->basis), .metric = km_cell_metric(&cell)};
  double *w = NULL;
  double *phi = NULL;
  double means[KM_MAX_MONOMERS];
  KM_HOST_ARRAY(&pool, w, seed.count * mixture->monomers);
  KM_HOST_ARRAY(&pool, phi, km_species_count(mixture));
  km_melt_solve(mixture, phi, means);
  km_melt_fractions(mixture, seed.fractions);
  double kuhn = 0;
  for (int i = 0; i < mixture->monomers; i++) {
    w[i * seed.count] = means[i];
    kuhn += seed.fractions[i] * mixture->kuhn[i];
  }
  seed.width = kuhn / sqrt(6 * km_mixture_segregation(mixture));
  KM_TRY(km_morphology_is_melt(solver->target.structure) ? KM_OK : add_domains(&seed, w));
  return km_scft_set_w(scft, KM_FORM_BASIS, w);
}
