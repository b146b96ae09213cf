/* Free energy, in kT per monomer volume, with <> a mean over the cell:
 *
 *   ideal       = sum over species of phi (mu - 1) / N - sum_i <w_i c_i>
 *   interaction = sum_ij chi_ij <c_i c_j> / 2
 *   pressure    = sum over species of phi mu / N - ideal - interaction
 *
 * The basis is orthonormal, so a mean of a product is a sum over coefficients. */
#include "scft/solver.h"

/* As in PSCF, a species this rare is left out, since phi ln phi has no value at 0. */
static const double least_phi = 1e-8;

static void species_state(const km_scft *scft, int index, double *phi, double *mu) {
  const km_species *species = &scft->mixture->species[index];
  const double log_q = km_molecules_log_q(scft->level.molecules, scft->means, scft->totals, index);
  const bool has_phi = species->ensemble == KM_FIXED_PHI;
  *phi = has_phi ? species->amount : exp(species->amount + log_q);
  *mu = has_phi ? log(species->amount) - log_q : species->amount;
}

km_status km_scft_get_species(km_scft *scft, double *phi, double *mu) {
  KM_TRY(km_solver_solve(scft, KM_STRESS_NONE));
  for (int s = 0; s < km_species_count(scft->mixture); s++) {
    species_state(scft, s, &phi[s], &mu[s]);
  }
  return KM_OK;
}

km_status km_scft_get_stress(km_scft *scft, double *stress) {
  KM_TRY(km_solver_solve(scft, KM_STRESS_EXACT));
  km_molecules_stress(scft->level.molecules, scft->totals, KM_STRESS_EXACT, stress);
  return KM_OK;
}

static km_status find_overlaps(km_scft *scft, km_pool *pool) {
  const km_mixture *mixture = scft->mixture;
  double *w = NULL;
  double *c = NULL;
  KM_HOST_ARRAY(pool, w, scft->length);
  KM_HOST_ARRAY(pool, c, 2 * scft->length);
  KM_TRY(km_download(pool->context, w, scft->w, km_solver_vector_bytes(scft)));
  KM_TRY(km_download(pool->context, c, scft->c, 2 * km_solver_vector_bytes(scft)));
  scft->field_energy = 0;
  scft->interaction_energy = 0;
  /* From the shortest waves, so that small terms are not lost. */
  for (int64_t at = scft->length - mixture->monomers; at >= 0; at -= mixture->monomers) {
    for (int i = 0; i < mixture->monomers; i++) {
      scft->field_energy += (at == 0 ? scft->means[i] : w[at + i]) * c[2 * at + i];
      for (int j = 0; j < mixture->monomers; j++) {
        scft->interaction_energy += mixture->chi[i][j] * c[2 * at + i] * c[2 * at + j] / 2;
      }
    }
  }
  scft->has_overlaps = true;
  return KM_OK;
}

km_status km_scft_get_quantity(km_scft *scft, km_scft_quantity quantity, double *value) {
  KM_REQUIRE(scft->pool.context, (unsigned)quantity <= KM_SCFT_INTERACTION,
             "quantity %d is unknown; give a km_scft_quantity", (int)quantity);
  KM_TRY(km_solver_solve(scft, KM_STRESS_NONE));
  if (!scft->has_overlaps) {
    km_pool pool = {.context = scft->pool.context};
    const km_status status = find_overlaps(scft, &pool);
    km_pool_release(&pool);
    KM_TRY(status);
  }
  double molecules = 0;
  double potential = 0;
  for (int s = 0; s < km_species_count(scft->mixture); s++) {
    double phi = 0;
    double mu = 0;
    species_state(scft, s, &phi, &mu);
    if (phi > least_phi) {
      molecules += phi / km_species_size(scft->mixture, s);
      potential += phi * mu / km_species_size(scft->mixture, s);
    }
  }
  const double ideal = potential - molecules - scft->field_energy;
  const double values[] = {[KM_SCFT_HELMHOLTZ] = ideal + scft->interaction_energy,
                           [KM_SCFT_PRESSURE] = potential - ideal - scft->interaction_energy,
                           [KM_SCFT_IDEAL] = ideal,
                           [KM_SCFT_INTERACTION] = scft->interaction_energy};
  *value = values[quantity];
  return KM_OK;
}
