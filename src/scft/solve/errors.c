/* Estimates how far the mesh and the contour step move a solution's free energy, in kT for each
 * chain. The free energy is stationary in w, so to first order the contour step h moves it only
 * through the partition functions. With n_s molecules of species s for each chain, and an error of
 * order p,
 *
 *   contour error = |sum_s n_s ln(Q_s(h / 2) / Q_s(h))| / (1 - 2^-p).
 *
 * The exact integrator measures its own error as it solves (propagation/series.h).
 *
 * A mesh lacks the waves beyond its Brillouin zone, and folds them back into it. Both errors are of
 * second order in those waves, and so is the energy that the mesh's own shortest waves have in free
 * chains. In d dimensions,
 *
 *   mesh error = 0.4^(d - 1) N sum over the outer shell of phi_i w_i^2 / (1/N + b_i^2 k^2/12).
 *
 * The factor is fitted to lamellae, cylinders, spheres and gyroids of diblocks, triblocks and
 * solutions, so that the estimate is rarely too low. The simpler measure |w c| would miss the
 * pressure field, which holds all even harmonics of symmetric lamellae. It is used under a mask,
 * though, because the strong fields inside a wall act on no chains. */
#include "scft/solver.h"

static const double factor_per_dimension = 0.4;
/* The outer shell starts at this fraction of the way to the zone's surface, or sooner if it would
 * hold fewer than least_harmonics, since a symmetric field can lack every other harmonic. */
static const double shell_start = 0.8;
static const double least_harmonics = 1.5;

/* Tells how far a wave lies towards the zone's surface, from 0 at its centre to 1. */
static double zone_fraction(const km_image_search *zone, const int32_t label[3]) {
  const double wave[3] = {label[0], label[1], label[2]};
  double fraction = 0;
  for (int a = 0; zone->is_diagonal && a < 3; a++) {
    fraction = fmax(fraction, 2 * fabs(wave[a]) / zone->size[a]);
  }
  for (int face = 0; !zone->is_diagonal && face < KM_IMAGE_SHIFTS; face++) {
    fraction = fmax(fraction, fabs(km_dot3(zone->normal[face], wave)) / zone->square[face]);
  }
  return fraction;
}

static km_status estimate_mesh_error(km_scft *scft, double *error) {
  KM_SCOPED_POOL(pool, scft->pool.context);
  const km_space_options *space = &scft->space->options;
  const int64_t monomers = scft->mixture->monomers;
  const double size = km_mixture_chain_size(scft->mixture);
  const bool has_walls = scft->confinement.mask.values != NULL;
  double *w = NULL;
  double *c = NULL;
  KM_TRY(km_solver_download_w(scft, &pool, &w));
  KM_TRY(km_solver_download_c(scft, &pool, &c));

  km_image_search zone;
  km_image_search_init(&zone, &space->mesh, &scft->space->metric);
  const double largest = fmax(zone.size[0], fmax(zone.size[1], zone.size[2]));
  const double start = fmin(shell_start, 1 - 2 * least_harmonics / largest) - 1e-9;
  double energy = 0;
  for (int64_t function = 1; function < scft->modes.count; function++) {
    if (zone_fraction(&zone, km_function_star(scft->basis, function).label) > start) {
      const double square = km_solver_square(scft, function);
      for (int64_t i = 0; i < monomers; i++) {
        const double field = w[function * monomers + i];
        const double response = c[i] / (1 / size + pow(scft->mixture->kuhn[i], 2) * square / 12);
        const double density = has_walls ? c[2 * function * monomers + i] : response * field;
        energy += fabs(field * density);
      }
    }
  }
  *error = pow(factor_per_dimension, space->mesh.dimension - 1) * size * energy;
  return KM_OK;
}

static km_status estimate_contour_error(km_scft *scft, double *error) {
  const km_mixture *mixture = scft->mixture;
  *error = 0;
  if (mixture->model == KM_CHAIN_BEAD || mixture->polymers == 0) {
    return KM_OK;
  }
  if (km_solver_is_exact(scft)) {
    *error = scft->molecules->series.error;
    return KM_OK;
  }
  double phi[KM_MAX_BLOCKS];
  double mu[KM_MAX_BLOCKS];
  double changes[KM_MAX_BLOCKS];
  KM_TRY(km_scft_get_species(scft, phi, mu));
  KM_TRY(km_molecules_halve_steps(scft->molecules, scft->totals, changes));
  double sum = 0;
  for (int polymer = 0; polymer < mixture->polymers; polymer++) {
    sum += changes[polymer] * phi[polymer] / km_species_size(mixture, polymer);
  }
  sum *= km_mixture_chain_size(mixture) / (1 - exp2(-KM_CONTOUR_ORDER));
  *error = isfinite(sum) ? fabs(sum) : INFINITY;
  return KM_OK;
}

km_status km_scft_get_errors(km_scft *scft, double *mesh_error, double *contour_error) {
  if (!scft->has_errors) {
    KM_TRY(km_solver_solve(scft, KM_STRESS_NONE));
    KM_TRY(estimate_mesh_error(scft, &scft->errors.mesh));
    KM_TRY(estimate_contour_error(scft, &scft->errors.contour));
    scft->has_errors = true;
  }
  *mesh_error = scft->errors.mesh;
  *contour_error = scft->errors.contour;
  return KM_OK;
}
