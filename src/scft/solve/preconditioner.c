#include "scft/solve/preconditioner.h"

#include "scft/model/melt.h"
#include "scft/model/rpa.h"
#include "scft/solver.h"

/* Stretching a cell by a fraction e changes N w by about weight x e. At fixed w it costs a chain
 * about stiffness x chi N e^2 / 2 kT. The stiffness is too high on purpose: the stress is
 * unreliable until the pressure field has converged, and a cell that moves first can diverge. */
static const double cell_weight = 30;
static const double cell_stiffness = 0.7;
static const double local_onset = 4;

/* The km_form_factor of a discretised block, from the integrator's own steps and weights. */
static km_block_response discrete_form_factor(const km_contour *contour, double kuhn, double square,
                                              double head, double v) {
  km_block_response wave = {.tail = head};
  km_linear_step step = {0};
  for (int j = 0; j <= contour->steps; j++) {
    /* A slice lacks its own bead's Boltzmann factor, so each propagator adds half of its effect. */
    const double own = km_slice_is_bead(contour, j) ? v / 2 : 0;
    wave.integral += km_density_weight(contour, j) * (wave.tail + own);
    if (j < contour->steps) {
      const bool may_differ = j < 2 || j == contour->steps - 1; /* from the step before */
      step = may_differ ? km_linearise_step(contour, kuhn, square, j) : step;
      wave.tail = step.decay * wave.tail + step.source * v;
    }
  }
  return wave;
}

static km_status open_rpa(km_pool *pool, const km_molecules *molecules, km_rpa *rpa) {
  return km_rpa_open_on(pool, molecules->mixture, &molecules->chains,
                        km_molecules_are_exact(molecules) ? NULL : discrete_form_factor, rpa);
}

static double bin_square(const km_pressure_gains *gains, int bin) {
  return gains->lowest_square * exp2((double)bin / KM_BINS_PER_OCTAVE);
}

km_status km_pressure_gains_fill(const km_molecules *molecules, const double *phi, double factor,
                                 km_pressure_gains *gains, double *values) {
  KM_SCOPED_POOL(pool, molecules->pool.context);
  km_rpa rpa;
  double density[KM_MAX_MONOMERS];
  KM_TRY(open_rpa(&pool, molecules, &rpa));
  for (int bin = 0; bin < gains->bins; bin++) {
    values[bin] = factor / km_rpa_pressure_response(&rpa, phi, bin_square(gains, bin), density);
  }
  const double mean_response = km_rpa_pressure_response(&rpa, phi, 0, density);
  gains->mean = mean_response > 0 ? 1 / mean_response : 0;
  return KM_OK;
}

/* Fills in L_i (preconditioner.h). It sets in around b^2 k^2 / 6 = local_onset x chi, and is left
 * at 0 for much longer waves. */
static km_status fill_local_gains(const km_molecules *molecules, const double *phi,
                                  const km_pressure_gains *gains, double *local) {
  KM_SCOPED_POOL(pool, molecules->pool.context);
  const km_mixture *mixture = molecules->mixture;
  const double onset =
      6 * local_onset * km_mixture_segregation(mixture) / km_mean_square_kuhn(mixture);
  double kuhn[KM_MAX_MONOMERS];
  double density[KM_MAX_MONOMERS];
  km_rpa rpa;
  KM_TRY(open_rpa(&pool, molecules, &rpa));
  rpa.kuhn = kuhn;
  for (int m = 0; m < mixture->monomers; m++) {
    for (int other = 0; other < mixture->monomers; other++) {
      kuhn[other] = mixture->kuhn[m];
    }
    for (int bin = 0; bin < gains->bins; bin++) {
      const double square = bin_square(gains, bin);
      if (square > onset / 8) {
        const double alone = 1 / km_rpa_pressure_response(&rpa, phi, square, density);
        local[bin * mixture->monomers + m] =
            (alone - gains->values[bin]) / (1 + pow(onset / square, 2));
      }
    }
  }
  return KM_OK;
}

double km_cell_unit(const km_cell *cell, int parameter) {
  return km_lattice_parameter_is_angle(cell->lattice, parameter) ? 1 : cell->parameters[parameter];
}

km_preconditioner km_plain_preconditioner(double scale_stress) {
  km_preconditioner plain = {0};
  for (int p = 0; p < KM_MAX_CELL_PARAMETERS; p++) {
    plain.cell_scales[p] = plain.cell_gains[p] = scale_stress;
  }
  return plain;
}

static void scale_cell(const km_scft *scft, km_preconditioner *preconditioner) {
  const km_cell cell = km_scft_cell(scft);
  const km_film *film = &scft->confinement.film;
  const double size = km_mixture_chain_size(scft->mixture);
  const double stiffness = cell_stiffness * km_mixture_segregation(scft->mixture) * size;
  for (int p = 0; p < km_lattice_parameter_count(cell.lattice); p++) {
    const double unit = km_cell_unit(&cell, p);
    preconditioner->cell_scales[p] = cell_weight / (unit * size);
    preconditioner->cell_gains[p] = cell_weight * unit / stiffness;
    if (film->is_present && p == film->parameter) {
      /* The stress along a film's normal is an energy per area, not per volume. */
      preconditioner->cell_gains[p] /= unit - film->options.excluded_thickness;
    }
  }
}

/* Short waves need a gain in proportion to the local b^2, but a uniform liquid's response gives the
 * harmonic mean of b^2. In an ordered phase, the pressure in domains of long segments then lags so
 * far that the exchange fields overshoot. The factor <b^2> <1 / b^2> gives the arithmetic mean. */
static double asymmetry_factor(const km_mixture *mixture, const double *phi) {
  double amount = 0;
  double square = 0;
  double inverse = 0;
  for (int s = 0; s < mixture->polymers; s++) {
    const km_mixture_species *species = &mixture->species[s];
    for (int b = species->first_block; b < species->first_block + species->block_count; b++) {
      const double kuhn = mixture->kuhn[mixture->blocks[b].monomer];
      const double share = phi[s] * mixture->blocks[b].length / km_species_size(mixture, s);
      amount += share;
      square += share * kuhn * kuhn;
      inverse += share / (kuhn * kuhn);
    }
  }
  return amount > 0 ? square * inverse / (amount * amount) : 1;
}

km_status km_preconditioner_create(km_pool *pool, km_scft *scft,
                                   km_preconditioner *preconditioner) {
  *preconditioner = (km_preconditioner){0};
  scale_cell(scft, preconditioner);
  const int64_t last = scft->modes.count - 1;
  km_pressure_gains gains = {
      .metric = scft->space->metric,
      .hexagon = scft->space->has_three_directions ? scft->space->orbits.size[0] : 0};
  /* The bins reach an octave further at each end, since the basis was sorted in another cell. */
  gains.lowest_square = last == 0 ? 1 : km_solver_square(scft, 1) / 2;
  const double range = km_solver_square(scft, last) / gains.lowest_square;
  gains.bins = (int)(KM_BINS_PER_OCTAVE * (log2(fmax(range, 1)) + 1));

  double phi[KM_MAX_BLOCKS];
  double mu[KM_MAX_BLOCKS];
  double *values = NULL;
  const int64_t count = gains.bins * (1L + scft->mixture->monomers);
  KM_HOST_ARRAY(pool, values, count);
  KM_TRY(km_scft_get_species(scft, phi, mu));
  km_melt_fill(scft->mixture, phi);
  const double factor = asymmetry_factor(scft->mixture, phi);
  KM_TRY(km_pressure_gains_fill(scft->molecules, phi, factor, &gains, values));
  gains.values = values;
  /* Inside a wall the excess is not made of the monomers that are there. */
  const bool is_local = factor > 1.01 && scft->confinement.mask.values == NULL;
  KM_TRY(is_local ? fill_local_gains(scft->molecules, phi, &gains, values + gains.bins) : KM_OK);
  preconditioner->gains = preconditioner->device_gains = gains;
  KM_UPLOADED_ARRAY(pool, preconditioner->device_gains.values, values, count);
  if (is_local) {
    preconditioner->gains.local = values + gains.bins;
    preconditioner->device_gains.local = preconditioner->device_gains.values + gains.bins;
  }
  return KM_OK;
}
