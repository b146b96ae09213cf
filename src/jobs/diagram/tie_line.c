/* The coexistence next to a crossing of two free energies in a blend. Both phases are solved at the
 * same chemical potentials, and Newton's method makes their pressures equal, by
 * dP = sum over species of phi d(mu) / N. */
#include <string.h>

#include "jobs/diagram/job.h"

enum {
  NEWTON_STEPS = 16
};

static const double longest_move = 0.3; /* of a chemical potential */

typedef struct side {
  const km_record *source; /* NULL for the uniform liquid */
  km_trial trial;
  km_thermodynamics state;
} side;

/* Raising w by P raises the pressure by P and each mu by N P, and changes nothing else. */
static km_status open_side(const km_diagram *diagram, const km_mixture *mixture, side *own) {
  const bool is_open = diagram->plane.equilibrium == KM_EQUILIBRIUM_GRAND;
  const km_record *source = own->source;
  const km_pattern pattern = km_record_pattern(source);
  KM_TRY(km_trial_open(mixture, &diagram->candidates.list[source->curve].target, &source->cell,
                       &source->resolution, NULL, &own->trial));
  km_pool pool = {.context = mixture->context};
  const int64_t functions = km_basis_count(own->trial.basis);
  double *w = NULL;
  KM_HOST_ARRAY(&pool, w, functions * mixture->monomers);
  km_pattern_spread(&pattern, own->trial.basis, w);
  for (int i = 0; i < mixture->monomers; i++) {
    w[i * functions] -= is_open ? 0 : source->state.pressure;
  }
  const km_status status = km_scft_set_w(own->trial.scft, KM_FORM_BASIS, w);
  km_pool_release(&pool);
  return status;
}

static km_status solve_side(const km_diagram *diagram, km_mixture *mixture, side *own) {
  if (own->source == NULL) {
    return km_potential_uniform(NULL, mixture, &own->state);
  }
  for (int s = 0; s < km_species_count(mixture); s++) {
    const km_parameter mu = s < mixture->polymers
                                ? (km_parameter){KM_PARAMETER_MU_POLYMER, {s}}
                                : (km_parameter){KM_PARAMETER_MU_SOLVENT, {s - mixture->polymers}};
    KM_TRY(km_scft_set(own->trial.scft, mu, mixture->species[s].amount));
  }
  km_verdict verdict;
  KM_TRY(km_trial_converge(&own->trial, diagram->options.accuracy / 10, &verdict));
  if (verdict.outcome != KM_OUTCOME_PHASE) {
    return KM_FAIL(mixture->context, KM_ERROR_CONVERGENCE,
                   "%s does not last to the end of the tie line",
                   diagram->candidates.list[own->source->curve].name);
  }
  return km_potential_measure(NULL, own->trial.scft, &own->state);
}

/* Moves each mu as an ideal mixture's would between the two compositions, which keeps the middle of
 * the tie line close to the blend's own composition. */
static void move_potentials(km_mixture *mixture, const side sides[2], double excess) {
  double moves[KM_MAX_PLANE_SPECIES] = {0};
  double response = 0;
  double longest = 0;
  for (int s = 0; s < km_species_count(mixture); s++) {
    const double difference = sides[0].state.phi[s] - sides[1].state.phi[s];
    moves[s] = difference / (sides[0].state.phi[s] + sides[1].state.phi[s] + 1e-300);
    response += difference * moves[s] / km_species_size(mixture, s);
    longest = fmax(longest, fabs(moves[s]));
  }
  const double scale = copysign(fmin(fabs(excess) / response, longest_move / longest), -excess);
  for (int s = 0; s < km_species_count(mixture) && longest > 0; s++) {
    mixture->species[s].amount += scale * moves[s];
  }
}

static km_status equalize(const km_diagram *diagram, km_mixture *mixture, side sides[2]) {
  const bool is_open = diagram->plane.equilibrium == KM_EQUILIBRIUM_GRAND;
  for (int s = 0; s < km_species_count(mixture) && !is_open; s++) {
    const double pressure = (sides[0].state.pressure + sides[1].state.pressure) / 2;
    const double mu = (sides[0].state.mu[s] + sides[1].state.mu[s]) / 2;
    mixture->species[s].ensemble = KM_FIXED_MU;
    mixture->species[s].amount = fmax(mu - km_species_size(mixture, s) * pressure, -500);
  }
  for (int index = 0; index < 2; index++) {
    KM_TRY(sides[index].source == NULL ? KM_OK : open_side(diagram, mixture, &sides[index]));
  }
  for (int step = 0; step < NEWTON_STEPS; step++) {
    KM_TRY(solve_side(diagram, mixture, &sides[0]));
    KM_TRY(solve_side(diagram, mixture, &sides[1]));
    const double excess = sides[0].state.pressure - sides[1].state.pressure;
    if (fabs(excess) * diagram->plane.size < diagram->options.accuracy / 100) {
      return KM_OK;
    }
    move_potentials(mixture, sides, excess);
  }
  return KM_FAIL(mixture->context, KM_ERROR_CONVERGENCE,
                 "the pressures at the ends of the tie line still differ after %d steps",
                 NEWTON_STEPS);
}

km_status km_diagram_solve_tie_line(const km_diagram *diagram, const km_state *state,
                                    km_mixture *mixture, km_record *head) {
  side sides[2] = {0};
  for (int index = 0; index < 2; index++) {
    side *own = &sides[index];
    if (state->sources[index] >= 0) {
      own->source = diagram->records[state->sources[index]];
      own->state = own->source->state;
    } else {
      own->state.phi[-1 - state->sources[index]] =
          diagram->plane.equilibrium == KM_EQUILIBRIUM_GRAND;
      KM_TRY(km_potential_uniform(NULL, mixture, &own->state));
    }
  }
  const km_status status = equalize(diagram, mixture, sides);
  head->state = sides[0].state;
  memcpy(head->other_phi, sides[1].state.phi, sizeof head->other_phi);
  km_trial_close(&sides[0].trial);
  km_trial_close(&sides[1].trial);
  return status;
}
