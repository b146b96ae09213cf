/* The free energy and the stress of a periodic cell. thermodynamics.h has the definitions. */
#include "scft/thermodynamics.h"

#include "scft/model/interaction.h"

static double log_q(const km_scft *scft, int species) {
  return km_molecules_log_q(scft->molecules, scft->means, scft->totals, species);
}

km_status km_scft_get_species(km_scft *scft, double *phi, double *mu) {
  KM_TRY(km_solver_solve(scft, KM_STRESS_NONE));
  for (int s = 0; s < km_species_count(scft->mixture); s++) {
    phi[s] = km_species_phi(scft->mixture, s, log_q(scft, s));
    mu[s] = km_species_mu(scft->mixture, s, log_q(scft, s));
  }
  return KM_OK;
}

static void add_species(const km_scft *scft, km_free_energy *f) {
  for (int s = 0; s < km_species_count(scft->mixture); s++) {
    km_free_energy_add(f, scft->mixture, s, log_q(scft, s));
  }
}

/* Adds one basis function's terms to `sums`. Its waves have |k|^2 = `square`. */
static void add_overlaps(const km_scft *scft, int64_t function, double square, const double *w,
                         const double *c, km_overlaps *sums) {
  const km_mixture *mixture = scft->mixture;
  const int monomers = mixture->monomers;
  const double *row = km_imposed_row(&scft->confinement.imposed, function);
  const double mask = km_mask_coefficient(row, monomers, function);
  const double energy = km_interaction_energy(mixture, square, c, mask);
  double potential[KM_MAX_MONOMERS];
  km_interaction_potential(mixture, square, c, potential);
  double xi = 0;
  double excess = -mask;
  for (int i = 0; i < monomers; i++) {
    sums->field += w[i] * c[i];
    sums->external += row == NULL ? 0 : row[i] * c[i];
    xi += (km_own_field(w, row, i) - potential[i]) / monomers;
    excess += c[i];
  }
  sums->interaction += energy;
  sums->ordering -= function == 0 ? 0 : energy;
  sums->constraint += km_interaction_compressibility(mixture, square) > 0 ? 0 : xi * excess;
  sums->wall_force += scft->confinement.film.is_present ? km_wall_force(row, monomers, c, xi) : 0;
}

static km_status sum_overlaps(const km_scft *scft, km_overlaps *overlaps) {
  KM_SCOPED_POOL(pool, scft->pool.context);
  const int64_t monomers = scft->mixture->monomers;
  const bool is_local = km_interaction_of(scft->mixture)->is_local;
  double *w = NULL;
  double *c = NULL;
  *overlaps = (km_overlaps){0};
  KM_TRY(km_solver_download_w(scft, &pool, &w));
  KM_TRY(km_solver_download_c(scft, &pool, &c));
  /* The sums start from the shortest waves, so that their small terms are not lost to rounding. */
  for (int64_t f = scft->modes.count - 1; f >= 0; f--) {
    const double square = is_local ? 0 : km_solver_square(scft, f);
    add_overlaps(scft, f, square, w + f * monomers, c + 2 * f * monomers, overlaps);
  }
  return KM_OK;
}

km_status km_solver_free_energy(km_scft *scft, double least_phi, km_free_energy *f) {
  KM_TRY(km_solver_solve(scft, KM_STRESS_NONE));
  KM_TRY(scft->has_overlaps ? KM_OK : sum_overlaps(scft, &scft->overlaps));
  scft->has_overlaps = true;
  const double filled = km_solver_filled_fraction(scft);
  *f = (km_free_energy){.least_phi = least_phi,
                        .field = scft->overlaps.field / filled,
                        .interaction = scft->overlaps.interaction / filled,
                        .external = scft->overlaps.external / filled};
  add_species(scft, f);
  return KM_OK;
}

km_status km_scft_get_quantity(km_scft *scft, km_scft_quantity quantity, double *value) {
  KM_REQUIRE(scft->pool.context, (unsigned)quantity <= KM_SCFT_EXTERNAL,
             "quantity %d is unknown; give a km_scft_quantity", (int)quantity);
  km_free_energy f;
  KM_TRY(km_solver_free_energy(scft, KM_PSCF_LEAST_PHI, &f));
  *value = km_free_energy_quantity(&f, quantity);
  return KM_OK;
}

/* At fixed coefficients, dU/dp = sum over waves of dU/d|k|^2 x d|k|^2/dp. */
void km_solver_add_interaction_stress(const km_scft *scft, const double *c, double *stress) {
  const km_cell *cell = &scft->space->options.cell;
  const int monomers = scft->mixture->monomers;
  for (int p = 0; p < km_lattice_parameter_count(cell->lattice); p++) {
    const km_metric derivative = km_cell_metric_derivative(cell, p);
    for (int64_t f = 1; f < scft->modes.count; f++) {
      const double *row = km_imposed_row(&scft->confinement.imposed, f);
      const double slope =
          km_interaction_energy_slope(scft->mixture, km_solver_square(scft, f),
                                      c + 2 * f * monomers, km_mask_coefficient(row, monomers, f));
      stress[p] +=
          slope * km_function_square(scft->basis, &derivative, f) / km_solver_filled_fraction(scft);
    }
  }
}

km_status km_solver_get_stress(km_scft *scft, km_stress_form form, double *stress) {
  KM_TRY(km_solver_solve(scft, form));
  km_molecules_stress(scft->molecules, scft->totals, form, stress);
  if (!km_interaction_of(scft->mixture)->is_local) {
    KM_SCOPED_POOL(pool, scft->pool.context);
    double *c = NULL;
    KM_TRY(km_solver_download_c(scft, &pool, &c));
    km_solver_add_interaction_stress(scft, c, stress);
  }
  return KM_OK;
}

km_status km_scft_get_stress(km_scft *scft, double *stress) {
  return km_solver_get_stress(scft, KM_STRESS_EXACT, stress);
}

/* A film of thickness L between walls of thickness T has the excess free energy (L - T) (f - bulk)
 * per area. With m the mean of the mask, df/dL = stress + (force + pressure dm/dL) / m. PSCF takes
 * dm/dL = T / L^2, which holds for a wall with a sharp edge. */
void km_solver_add_wall_stress(const km_scft *scft, double energy, double force, double *stress) {
  const km_film *film = &scft->confinement.film;
  const km_imposed *imposed = &scft->confinement.imposed;
  const double filled = km_solver_filled_fraction(scft);
  km_free_energy f = {.least_phi = KM_PSCF_LEAST_PHI, .interaction = energy / filled};
  add_species(scft, &f);
  const double wall = film->options.excluded_thickness;
  const double mask_slope = scft->options.relaxes_as_pscf
                                ? wall / (film->thickness * film->thickness)
                                : km_imposed_row(imposed, 0)[imposed->width - 1];
  const double slope = stress[film->parameter] + (force + km_pressure(&f) * mask_slope) / filled;
  stress[film->parameter] =
      (film->thickness - wall) * slope + km_helmholtz(&f) - film->options.bulk_free_energy;
}

km_status km_scft_get_film_stress(km_scft *scft, double *stress) {
  km_free_energy f;
  KM_TRY(km_film_require(scft));
  KM_TRY(km_solver_get_stress(scft, km_solver_relaxing_form(scft), stress));
  KM_TRY(km_solver_free_energy(scft, KM_PSCF_LEAST_PHI, &f));
  const km_overlaps *sums = &scft->overlaps;
  km_solver_add_wall_stress(scft, sums->interaction + sums->external - sums->field,
                            sums->wall_force, stress);
  return KM_OK;
}

/* Gives the step of the finite difference. It is negative if a step forwards would change a block's
 * number of contour steps, which would make the free energy jump. */
static double step_along(const km_scft *scft, const km_direction *direction) {
  const double ds = scft->options.ds;
  for (int index = 0; index < direction->count; index++) {
    double length = 0;
    if (direction->parameters[index].kind == KM_PARAMETER_BLOCK_LENGTH &&
        !km_solver_is_exact(scft) &&
        km_mixture_get(scft->mixture, direction->parameters[index], &length) == KM_OK &&
        km_continuous_steps(length, ds) !=
            km_continuous_steps(length + direction->step * direction->rates[index], ds)) {
      return -direction->step;
    }
  }
  return direction->step;
}

/* The energy is linear in chi, so a step of `rate` at fixed densities gives its exact slope. */
static km_status add_chi_slope(km_scft *scft, km_parameter chi, double rate, double energy,
                               double *slope) {
  double value = 0;
  km_overlaps moved;
  KM_TRY(km_mixture_get(scft->mixture, chi, &value));
  KM_TRY(km_mixture_set(scft->mixture, chi, value + rate));
  KM_TRY(sum_overlaps(scft, &moved));
  *slope += moved.interaction - energy;
  return km_mixture_set(scft->mixture, chi, value);
}

/* Adds the slope of L (km_potential). Chi enters through U, and the other parameters through Q. */
static km_status find_slope(km_scft *scft, const km_direction *direction,
                            const km_free_energy *before, double *slope) {
  const double step = step_along(scft, direction);
  for (int index = 0; index < direction->count; index++) {
    const km_parameter parameter = direction->parameters[index];
    const double rate = direction->rates[index];
    if (rate != 0 && parameter.kind == KM_PARAMETER_CHI) {
      KM_TRY(add_chi_slope(scft, parameter, rate, before->interaction, slope));
    } else if (rate != 0 && !km_parameter_is_phi(parameter)) {
      double value = 0;
      KM_TRY(km_scft_get(scft, parameter, &value));
      KM_TRY(km_scft_set(scft, parameter, value + rate * step));
    }
  }
  KM_TRY(km_solver_solve(scft, KM_STRESS_NONE));
  km_free_energy after = {0};
  add_species(scft, &after);
  *slope += ((after.closed - after.molecules) - (before->closed - before->molecules)) / step;
  return KM_OK;
}

km_status km_potential_measure(km_scft *scft, const km_direction *direction, double *phi,
                               double *mu, km_potential *result) {
  km_free_energy f;
  KM_TRY(km_solver_free_energy(scft, 0, &f));
  KM_TRY(km_scft_get_species(scft, phi, mu));
  const double constraint = scft->overlaps.constraint;
  *result = (km_potential){.value = km_grand_potential(&f) + constraint,
                           .helmholtz = km_helmholtz(&f) + constraint,
                           .pressure = km_pressure(&f) - constraint,
                           .ordering = scft->overlaps.ordering};
  return direction == NULL ? KM_OK : find_slope(scft, direction, &f, &result->slope);
}
