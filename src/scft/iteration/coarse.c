#include "scft/iteration/coarse.h"

#include "crystal/basis.h"
#include "crystal/group.h"
#include "scft/iteration/knob.h"

static double largest_chi(const km_mixture *mixture) {
  double largest = 0;
  for (int i = 0; i < mixture->monomers; i++) {
    for (int j = 0; j < i; j++) {
      const double chi = mixture->chi[i][j] - (mixture->chi[i][i] + mixture->chi[j][j]) / 2;
      largest = fmax(largest, fabs(chi));
    }
  }
  /* Below the spinodal the chain's own size sets the scale. */
  return fmax(largest, 15 / km_mixture_chain_size(mixture));
}

/* The mean of b^2 along the chains. */
static double mean_square_kuhn(const km_mixture *mixture) {
  double sum = 0;
  double length = 0;
  for (int b = 0; b < mixture->block_count - mixture->solvents; b++) {
    const km_block *block = &mixture->blocks[b];
    sum += block->length * mixture->kuhn[block->monomer] * mixture->kuhn[block->monomer];
    length += block->length;
  }
  return length > 0 ? sum / length : 1;
}

/* The smallest mesh that holds waves up to this |G|^2 and fits the group; at most the solver's. */
static km_mesh mesh_for(const km_scft *scft, double square) {
  const km_space_options *fine = &scft->space->options;
  const km_metric metric = km_cell_metric(&fine->cell);
  static const int multiples[] = {2, 4, 6, 8, 12, 24};
  km_mesh best = fine->mesh;
  for (size_t i = 0; i < sizeof multiples / sizeof *multiples; i++) {
    km_mesh mesh = fine->mesh;
    for (int a = 0; a < mesh.dimension; a++) {
      const double least = fmin(2 * sqrt(square / metric.g[a][a]), (double)mesh.size[a]);
      mesh.size[a] = km_min(mesh.size[a], km_round_up((int64_t)ceil(least - 1e-6), multiples[i]));
    }
    if (km_mesh_points(&mesh) < km_mesh_points(&best) && km_group_fits_mesh(fine->group, &mesh)) {
      best = mesh;
    }
  }
  return best;
}

static double solve_nanoseconds(const km_molecules *molecules) {
  const km_space *space = molecules->space;
  double steps = 0;
  for (int s = 0; s < molecules->chains.strand_count; s++) {
    steps += molecules->chains.strands[s].steps;
  }
  return steps * space->step.nanoseconds +
         2.0 * molecules->mixture->monomers * space->analysis.nanoseconds + 1000;
}

static km_status open_space(km_scft *scft, double square, int64_t spare, km_coarse *coarse) {
  km_space_options options = scft->space->options;
  options.mesh = mesh_for(scft, square);
  const double share = (double)km_mesh_points(&options.mesh) / (double)scft->space->orbits.points;
  coarse->space = scft->space;
  coarse->modes = scft->modes;
  if (share > knob("SHARE", 0.6) ||
      2 * share * (double)km_space_bytes(scft->space) > (double)spare) {
    return KM_OK;
  }
  KM_TRY(km_space_create(scft->pool.context, &options, &coarse->own_space));
  coarse->space = coarse->own_space;
  return km_modes_build(coarse->space, scft->basis, &coarse->modes);
}

/* As many functions as are soft, if their columns and their factorisation are cheap enough. */
static int64_t choose_dense_functions(const km_scft *scft, const km_coarse *coarse, double square) {
  const km_cell cell = km_scft_cell(scft);
  const km_metric metric = km_cell_metric(&cell);
  const int64_t monomers = scft->mixture->monomers;
  const double unknowns = fmin(knob("BUDGET", 40) / coarse->cost, knob("NMAX", 1200));
  return km_min(km_min(km_functions_below(scft->basis, &metric, square), coarse->modes.count),
                km_max(1, (int64_t)unknowns / monomers));
}

km_status km_coarse_open(km_scft *scft, int64_t spare, km_coarse *coarse) {
  *coarse = (km_coarse){0};
  const km_mixture *mixture = scft->mixture;
  /* Interfaces are b / sqrt(6 chi) wide, and their soft modes reach to waves about that short. */
  const double chi = largest_chi(mixture);
  const double square = knob("K2", 4) * chi * 6 / mean_square_kuhn(mixture);
  KM_TRY(open_space(scft, square * knob("MESHK", 1), spare, coarse));
  coarse->ds = fmax(scft->options.ds, knob("CDS", 2) / chi);
  const km_molecules_options options = {.ds = coarse->ds, .states = 1, .roomy = INT64_MAX};
  KM_TRY(km_molecules_plan(coarse->space, mixture, &options, &coarse->level.molecules));
  if (km_coarse_bytes(coarse) + coarse->level.molecules->bytes > spare) {
    km_coarse_close(coarse);
    return KM_OK;
  }
  KM_TRY(km_level_open(&coarse->level, &coarse->modes, coarse->level.molecules));
  coarse->cost =
      solve_nanoseconds(coarse->level.molecules) / solve_nanoseconds(scft->level.molecules);
  coarse->dense_functions = choose_dense_functions(scft, coarse, square);
  if (knob("INFO", 0))
    fprintf(stderr, "[mesh %ld ds %.3f cost %.4f modes %ld dense %ld] ",
            coarse->space->options.mesh.size[0], coarse->ds, coarse->cost, coarse->modes.count,
            coarse->dense_functions);
  return KM_OK;
}

void km_coarse_close(km_coarse *coarse) {
  km_level_close(&coarse->level);
  km_space_destroy(coarse->own_space);
  *coarse = (km_coarse){0};
}

int64_t km_coarse_bytes(const km_coarse *coarse) {
  return (coarse->own_space == NULL ? 0 : km_space_bytes(coarse->own_space)) +
         (coarse->level.molecules == NULL ? 0 : coarse->level.molecules->pool.device_bytes);
}
