/* Finds the modes of the uniform melt. rpa.h defines the matrices S, P and u. */
#include "scft/model/rpa.h"

#include <string.h>

#include "core/arithmetic.h"
#include "numeric/dense.h"
#include "scft/model/interaction.h"
#include "scft/model/melt.h"

enum {
  OCTAVES = 26, /* The scan in q^2 spans this many octaves, from far below 1 / coil size^2. */
  HALVINGS = 12,
  ONSET_STEPS = 48 /* The search for an onset takes this many quarter octaves of q^2. */
};

/* Along a continuous block, da/ds = v - rate a, with rate = b^2 q^2 / 6. From one bead to the next,
 * a becomes exp(-rate) (a + v), and half a bond joins each end bead to its vertex. */
static km_block_response exact_form_factor(const km_contour *contour, double kuhn, double square,
                                           double head, double v) {
  const double length = contour->length;
  const double rate = square * kuhn * kuhn / 6;
  const double lost = -expm1(-rate * length);
  if (rate == 0) {
    return (km_block_response){head + v * length, (head + v * length / 2) * length};
  }
  if (!contour->integrator->has_beads) {
    const double span = lost / rate; /* the integral of exp(-rate s) over the block */
    return (km_block_response){head + (v - rate * head) * span,
                               head * span + v * (length - span) / rate};
  }
  const double half_bond = exp(-rate / 2);
  const double span = lost / -expm1(-rate);
  return (km_block_response){head * (1 - lost) + half_bond * v * span,
                             half_bond * head * span +
                                 v * ((length - span) / expm1(rate) + length / 2)};
}

km_status km_rpa_open_on(km_pool *pool, const km_mixture *mixture, const km_chains *chains,
                         km_form_factor form_factor, km_rpa *rpa) {
  const int64_t n = mixture->monomers;
  *rpa = (km_rpa){.mixture = mixture,
                  .kuhn = mixture->kuhn,
                  .chains = *chains,
                  .form_factor = form_factor != NULL ? form_factor : exact_form_factor};
  KM_HOST_ARRAY(pool, rpa->responses, chains->propagator_count);
  KM_HOST_ARRAY(pool, rpa->phi, km_species_count(mixture));
  KM_HOST_ARRAY(pool, rpa->work, 3 * n * n);
  return KM_OK;
}

km_status km_rpa_open(km_pool *pool, const km_mixture *mixture, km_rpa *rpa) {
  km_chains chains;
  double w[KM_MAX_MONOMERS];
  KM_TRY(km_chains_build(pool, mixture, km_mixture_chain_size(mixture), &chains));
  KM_TRY(km_rpa_open_on(pool, mixture, &chains, NULL, rpa));
  km_melt_solve(mixture, rpa->phi, w);
  return KM_OK;
}

/* Sets density = S v for the species' fractions `phi`, and returns its sum over the monomers. */
static double respond(const km_rpa *rpa, const double *phi, double square, const double *v,
                      double *density) {
  const km_mixture *mixture = rpa->mixture;
  const km_chains *chains = &rpa->chains;
  km_block_response *responses = rpa->responses;
  for (int p = 0; p < chains->propagator_count; p++) {
    const km_unique_propagator *own = &chains->propagators[p];
    double head = 0;
    for (int i = 0; i < own->source_count; i++) {
      head += own->sources[i].power * responses[own->sources[i].propagator].tail;
    }
    responses[p] =
        rpa->form_factor(&own->contour, rpa->kuhn[own->monomer], square, head, v[own->monomer]);
  }
  memset(density, 0, (size_t)mixture->monomers * sizeof *density);
  double total = 0;
  for (int b = 0; b < chains->unique_block_count; b++) {
    const km_unique_block *own = &chains->unique_blocks[b];
    if (square == 0 && mixture->species[own->species].ensemble == KM_FIXED_PHI) {
      continue; /* A uniform field cannot change an amount that is given. */
    }
    const double size = km_species_size(mixture, own->species);
    const double integral = own->propagators[0] < 0 ? size * size * v[own->monomer]
                                                    : responses[own->propagators[0]].integral +
                                                          responses[own->propagators[1]].integral;
    const double part = own->copies * phi[own->species] / size * integral;
    density[own->monomer] += part;
    total += part;
  }
  return total;
}

double km_rpa_pressure_response(const km_rpa *rpa, const double *phi, double square,
                                double *density) {
  double ones[KM_MAX_MONOMERS] = {0};
  for (int i = 0; i < rpa->mixture->monomers; i++) {
    ones[i] = 1;
  }
  return respond(rpa, phi, square, ones, density);
}

/* Sets shares = S 1 / (1' S 1 + kappa). A field v then raises the pressure field -shares . v. */
static void find_shares(const km_rpa *rpa, const double *phi, double square, double *shares) {
  const double total = km_rpa_pressure_response(rpa, phi, square, shares) +
                       km_interaction_compressibility(rpa->mixture, square);
  for (int i = 0; i < rpa->mixture->monomers; i++) {
    shares[i] /= total;
  }
}

/* Sets wave = P v, which is S v plus the response to the pressure field that v raises. */
static void respond_with_pressure(const km_rpa *rpa, const double *phi, double square,
                                  const double *shares, const double *v, double *wave) {
  const double total = respond(rpa, phi, square, v, wave);
  for (int i = 0; i < rpa->mixture->monomers; i++) {
    wave[i] -= shares[i] * total;
  }
}

static double dot(int n, const double *a, const double *b) {
  double sum = 0;
  for (int i = 0; i < n; i++) {
    sum += a[i] * b[i];
  }
  return sum;
}

/* With P = R' R, the symmetric matrix -R u R' has the eigenvalues of -P u. Its eigenvector e
 * gives the mode c = R' e. */
km_rpa_mode km_rpa_mode_at(const km_rpa *rpa, double square, int rank) {
  const km_mixture *mixture = rpa->mixture;
  const int n = mixture->monomers;
  double(*root)[n] = (double(*)[n])rpa->work;
  double(*fields)[n] = root + n;
  double(*matrix)[n] = fields + n;
  double shares[KM_MAX_MONOMERS];
  double values[KM_MAX_MONOMERS];
  find_shares(rpa, rpa->phi, square, shares);
  for (int i = 0; i < n; i++) {
    double unit[KM_MAX_MONOMERS] = {0};
    unit[i] = 1;
    respond_with_pressure(rpa, rpa->phi, square, shares, unit, root[i]);
  }
  bool is_solved = km_symmetric_eigen(n, root[0], values);
  for (int k = 0; k < n; k++) {
    for (int i = 0; i < n; i++) {
      root[k][i] *= sqrt(fmax(values[k], 0));
    }
    km_interaction_potential(mixture, square, root[k], fields[k]);
    for (int l = 0; l <= k; l++) {
      matrix[k][l] = matrix[l][k] = -dot(n, fields[k], root[l]);
    }
  }
  is_solved &= km_symmetric_eigen(n, matrix[0], values);
  km_rpa_mode mode = {square, is_solved ? values[n - 1 - rank] : NAN, {0}, {0}};
  for (int k = 0; k < n; k++) {
    for (int i = 0; i < n; i++) {
      mode.c[i] += matrix[n - 1 - rank][k] * root[k][i];
      mode.w[i] += matrix[n - 1 - rank][k] * fields[k][i];
    }
  }
  const double pressure = -dot(n, shares, mode.w);
  for (int i = 0; i < n; i++) {
    mode.w[i] += pressure;
  }
  return mode;
}

/* Gives the sum of length x b^2 over a species' blocks, which measures the coil's squared size. */
static double extent_of(const km_mixture *mixture, int species) {
  const km_block *blocks = mixture->blocks + mixture->species[species].first_block;
  double extent = 0;
  for (int b = 0; b < mixture->species[species].block_count; b++) {
    extent += blocks[b].length * pow(mixture->kuhn[blocks[b].monomer], 2);
  }
  return extent;
}

/* A scan by octaves finds the peak, and bisection then refines it. */
km_rpa_mode km_rpa_softest_mode(const km_rpa *rpa, int rank) {
  double first = INFINITY;
  for (int s = 0; s < km_species_count(rpa->mixture); s++) {
    first = fmin(first, 1e-2 / extent_of(rpa->mixture, s));
  }
  km_rpa_mode best = km_rpa_mode_at(rpa, first, rank);
  for (int octave = 1; octave <= OCTAVES; octave++) {
    const km_rpa_mode next = km_rpa_mode_at(rpa, first * exp2(octave), rank);
    best = next.chi_over_spinodal > best.chi_over_spinodal ? next : best;
  }
  if (best.square == first) {
    best = km_rpa_mode_at(rpa, 1e-5 * first, rank);
    best.square = 0;
    return best;
  }
  for (int halving = 1; halving <= HALVINGS; halving++) {
    const double middle = best.square;
    for (int side = -1; side <= 1; side += 2) {
      const km_rpa_mode next = km_rpa_mode_at(rpa, middle * exp2(side * exp2(-halving)), rank);
      best = next.chi_over_spinodal > best.chi_over_spinodal ? next : best;
    }
  }
  return best;
}

/* Sets wave = P v, and returns v . wave, which is twice the wave's cost in entropy. */
static double raise_wave(const km_rpa *rpa, const double *phi, double square, const double *v,
                         double *wave) {
  double shares[KM_MAX_MONOMERS];
  find_shares(rpa, phi, square, shares);
  respond_with_pressure(rpa, phi, square, shares, v, wave);
  return dot(rpa->mixture->monomers, v, wave);
}

/* Finds the q^2 at which the liquid responds most to a field in proportion to `contrast`. The scan
 * starts at the longest chain's coil, and a parabola through the best three samples refines it. */
static double most_responsive_square(const km_rpa *rpa, const double *phi, const double *contrast) {
  double first = INFINITY;
  for (int s = 0; s < rpa->mixture->polymers; s++) {
    first = phi[s] > 0 ? fmin(first, 6 / extent_of(rpa->mixture, s)) : first;
  }
  double values[ONSET_STEPS];
  double wave[KM_MAX_MONOMERS];
  int best = 0;
  for (int i = 0; i < ONSET_STEPS; i++) {
    values[i] = raise_wave(rpa, phi, first * exp2(i / 4.0), contrast, wave);
    best = values[i] > values[best] ? i : best;
  }
  double offset = 0;
  if (best > 0 && best < ONSET_STEPS - 1) {
    offset = (values[best + 1] - values[best - 1]) /
             (2 * (2 * values[best] - values[best - 1] - values[best + 1]));
  }
  return first * exp2((best + offset) / 4);
}

static bool spans_interface(const km_mixture *mixture, const double *contrast, int species) {
  const km_block *blocks = mixture->blocks + mixture->species[species].first_block;
  for (int b = 1; b < mixture->species[species].block_count; b++) {
    if (contrast[blocks[b].monomer] != contrast[blocks[0].monomer]) {
      return true;
    }
  }
  return false;
}

/* The wavenumber comes only from the chains that span the interface, since with the other species
 * the strongest response could be macroscopic separation at q = 0. The wave d saves the energy
 * -d.u.d / 2, and at the spinodal that equals its cost in entropy. */
km_onset km_rpa_onset(const km_rpa *rpa, const double *contrast) {
  const km_mixture *mixture = rpa->mixture;
  double spanning[KM_MAX_BLOCKS] = {0};
  double share = 0;
  for (int s = 0; s < km_species_count(mixture); s++) {
    spanning[s] = spans_interface(mixture, contrast, s) ? rpa->phi[s] : 0;
    share += spanning[s];
  }
  if (!(share > 1e-6)) {
    return (km_onset){0};
  }
  const double square = most_responsive_square(rpa, spanning, contrast) * pow(share, 2.0 / 3);
  double wave[KM_MAX_MONOMERS];
  const double cost = raise_wave(rpa, rpa->phi, square, contrast, wave);
  double potential[KM_MAX_MONOMERS];
  km_interaction_potential(mixture, square, wave, potential);
  const double saved = -dot(mixture->monomers, wave, potential);
  return (km_onset){2 * KM_PI / sqrt(square), saved / cost};
}
