#include "scft/phases/melt.h"

#include <string.h>

#include "core/arithmetic.h"
#include "scft/chains.h"

enum {
  MAX_ROUNDS = 2000,
  SCAN_STEPS = 96 /* of q^2, by eighths of an octave */
};

void km_melt_sum_fractions(const km_mixture *mixture, const double *phi, double *fractions) {
  memset(fractions, 0, (size_t)mixture->monomers * sizeof *fractions);
  for (int s = 0; s < km_species_count(mixture); s++) {
    const km_block *blocks = mixture->blocks + mixture->species[s].first_block;
    const double density = phi[s] / km_species_size(mixture, s);
    for (int b = 0; b < mixture->species[s].block_count; b++) {
      fractions[blocks[b].monomer] += density * blocks[b].length;
    }
  }
}

/* ln phi = mu - sum over blocks of length x w */
static double log_fraction(const km_mixture *mixture, int species, const double *w) {
  const km_species *own = &mixture->species[species];
  double sum = own->amount;
  for (int b = own->first_block; b < own->first_block + own->block_count; b++) {
    sum -= mixture->blocks[b].length * w[mixture->blocks[b].monomer];
  }
  return sum;
}

/* Adds the pressure to w at which the species with a mu fill the room that the others leave. The
 * logarithm of their sum is convex in it, so Newton's method converges. */
static void fill_room(const km_mixture *mixture, double room, double *w) {
  for (int round = 0; round < MAX_ROUNDS; round++) {
    double largest = -INFINITY;
    for (int s = 0; s < km_species_count(mixture); s++) {
      if (mixture->species[s].ensemble == KM_FIXED_MU) {
        largest = fmax(largest, log_fraction(mixture, s, w));
      }
    }
    double sum = 0;
    double slope = 0;
    for (int s = 0; s < km_species_count(mixture); s++) {
      if (mixture->species[s].ensemble == KM_FIXED_MU) {
        const double part = exp(log_fraction(mixture, s, w) - largest);
        sum += part;
        slope += part * km_species_size(mixture, s);
      }
    }
    const double excess = largest + log(sum / room);
    if (!(fabs(excess) > 1e-12)) {
      return;
    }
    for (int i = 0; i < mixture->monomers; i++) {
      w[i] += excess * sum / slope;
    }
  }
}

/* Each round lowers the grand potential. */
void km_melt_relax(const km_mixture *mixture, double *phi, double *w) {
  double room = 1;
  int open = 0;
  for (int s = 0; s < km_species_count(mixture); s++) {
    const bool is_given = mixture->species[s].ensemble == KM_FIXED_PHI;
    room -= is_given ? mixture->species[s].amount : 0;
    open += !is_given;
  }
  for (int s = 0; s < km_species_count(mixture); s++) {
    const double start = isnan(phi[s]) ? room / open : phi[s];
    phi[s] = mixture->species[s].ensemble == KM_FIXED_PHI ? mixture->species[s].amount : start;
  }
  double change = 1;
  for (int round = 0; round < MAX_ROUNDS && change > 1e-12; round++) {
    double fractions[KM_MAX_MONOMERS];
    km_melt_sum_fractions(mixture, phi, fractions);
    for (int i = 0; i < mixture->monomers; i++) {
      w[i] = 0;
      for (int j = 0; j < mixture->monomers; j++) {
        w[i] += mixture->chi[i][j] * fractions[j];
      }
    }
    if (open == 0) {
      return;
    }
    fill_room(mixture, room, w);
    change = 0;
    for (int s = 0; s < km_species_count(mixture); s++) {
      if (mixture->species[s].ensemble == KM_FIXED_MU) {
        const double step = exp(log_fraction(mixture, s, w)) - phi[s];
        change = fmax(change, fabs(step));
        phi[s] += step / 2;
      }
    }
  }
}

void km_melt_solve(const km_mixture *mixture, double *phi, double *w) {
  for (int s = 0; s < km_species_count(mixture); s++) {
    phi[s] = NAN;
  }
  km_melt_relax(mixture, phi, w);
}

void km_melt_fractions(const km_mixture *mixture, double *fractions) {
  double phi[KM_MAX_BLOCKS];
  double w[KM_MAX_MONOMERS];
  km_melt_solve(mixture, phi, w);
  km_melt_sum_fractions(mixture, phi, fractions);
}

typedef struct liquid {
  const km_mixture *mixture;
  km_chains chains;
  double contrast[KM_MAX_MONOMERS], ones[KM_MAX_MONOMERS];
  double *tails, *integrals; /* [strands] */
} liquid;

/* S u, where S_ij is the correlation of monomers i and j along free Gaussian chains. Along a strand
 * the wave a of the propagator obeys da/ds = u - (b^2 q^2 / 6) a. */
static void respond(const liquid *melt, const double *phi, double square, const double *u,
                    double *density) {
  const km_mixture *mixture = melt->mixture;
  const km_chains *chains = &melt->chains;
  for (int s = 0; s < chains->strand_count; s++) {
    const km_strand *strand = &chains->strands[s];
    const double rate = square * pow(mixture->kuhn[strand->monomer], 2) / 6;
    const double reach = -expm1(-rate * strand->length) / rate;
    double head = 0;
    for (int i = strand->first_source; i < strand->first_source + strand->source_count; i++) {
      head += chains->sources[i].power * melt->tails[chains->sources[i].strand];
    }
    melt->tails[s] = head + (u[strand->monomer] - rate * head) * reach;
    melt->integrals[s] = head * reach + u[strand->monomer] * (strand->length - reach) / rate;
  }
  memset(density, 0, (size_t)mixture->monomers * sizeof *density);
  for (const km_segment *own = chains->segments; own < chains->segments + chains->segment_count;
       own++) {
    const double size = km_species_size(mixture, own->species);
    const double integral =
        own->strands[0] < 0 ? size * size * u[own->monomer]
                            : melt->integrals[own->strands[0]] + melt->integrals[own->strands[1]];
    density[own->monomer] += own->copies * phi[own->species] / size * integral;
  }
}

/* The wave d that the contrast u raises at constant total density. Returns u.d. */
static double incompressible_wave(const liquid *melt, const double *phi, double square, double *d) {
  const int monomers = melt->mixture->monomers;
  double pressed[KM_MAX_MONOMERS];
  respond(melt, phi, square, melt->contrast, d);
  respond(melt, phi, square, melt->ones, pressed);
  double total = 0;
  double total_pressed = 0;
  for (int i = 0; i < monomers; i++) {
    total += d[i];
    total_pressed += pressed[i];
  }
  double work = 0;
  for (int i = 0; i < monomers; i++) {
    d[i] -= pressed[i] * total / total_pressed;
    work += melt->contrast[i] * d[i];
  }
  return work;
}

/* The wave costs u.d of entropy and gains -d.chi.d of energy; at the spinodal the two are equal. */
static double quench_at(const liquid *melt, const double *phi, double square) {
  double d[KM_MAX_MONOMERS];
  const double cost = incompressible_wave(melt, phi, square, d);
  double gain = 0;
  for (int i = 0; i < melt->mixture->monomers; i++) {
    for (int j = 0; j < melt->mixture->monomers; j++) {
      gain -= d[i] * melt->mixture->chi[i][j] * d[j];
    }
  }
  return gain / cost;
}

/* The q^2 at which a liquid answers the contrast most, between that of the longest chain's coil
 * and 4096 times as much. A parabola through the best three samples places it. */
static double softest_square(const liquid *melt, const double *phi) {
  const km_mixture *mixture = melt->mixture;
  double first = INFINITY;
  for (int s = 0; s < mixture->polymers; s++) {
    const km_block *blocks = mixture->blocks + mixture->species[s].first_block;
    double extent = 0;
    for (int b = 0; b < mixture->species[s].block_count; b++) {
      extent += blocks[b].length * pow(mixture->kuhn[blocks[b].monomer], 2);
    }
    first = phi[s] > 0 ? fmin(first, 6 / extent) : first;
  }
  double values[SCAN_STEPS];
  double d[KM_MAX_MONOMERS];
  int best = 0;
  for (int i = 0; i < SCAN_STEPS; i++) {
    values[i] = incompressible_wave(melt, phi, first * exp2(i / 8.0), d);
    best = values[i] > values[best] ? i : best;
  }
  double offset = 0;
  if (best > 0 && best < SCAN_STEPS - 1) {
    offset = (values[best + 1] - values[best - 1]) /
             (2 * (2 * values[best] - values[best - 1] - values[best + 1]));
  }
  return first * exp2((best + offset) / 8);
}

static bool spans_interface(const liquid *melt, int species) {
  const km_block *blocks = melt->mixture->blocks + melt->mixture->species[species].first_block;
  for (int b = 1; b < melt->mixture->species[species].block_count; b++) {
    if (melt->contrast[blocks[b].monomer] != melt->contrast[blocks[0].monomer]) {
      return true;
    }
  }
  return false;
}

static km_status open_liquid(km_pool *pool, liquid *melt, double **phi) {
  const km_mixture *mixture = melt->mixture;
  double w[KM_MAX_MONOMERS];
  KM_TRY(km_chains_build(pool, mixture, km_mixture_chain_size(mixture), &melt->chains));
  KM_HOST_ARRAY(pool, melt->tails, melt->chains.strand_count);
  KM_HOST_ARRAY(pool, melt->integrals, melt->chains.strand_count);
  KM_HOST_ARRAY(pool, *phi, km_species_count(mixture));
  km_melt_solve(mixture, *phi, w);
  return KM_OK;
}

km_status km_melt_correlations(const km_mixture *mixture, double square, double *correlations) {
  km_pool pool = {.context = mixture->context};
  liquid melt = {.mixture = mixture};
  double *phi = NULL;
  const km_status status = open_liquid(&pool, &melt, &phi);
  for (int64_t i = 0; i < mixture->monomers && status == KM_OK; i++) {
    double unit[KM_MAX_MONOMERS] = {0};
    unit[i] = 1;
    respond(&melt, phi, square, unit, correlations + i * mixture->monomers);
  }
  km_pool_release(&pool);
  return status;
}

/* The chains that span the interface set the wave. With the other species it could be one of
 * macroscopic separation, which has no length. */
static km_status find_onset(km_pool *pool, liquid *melt, km_onset *onset) {
  const km_mixture *mixture = melt->mixture;
  double *phi = NULL;
  double *spanning = NULL;
  KM_TRY(open_liquid(pool, melt, &phi));
  KM_HOST_ARRAY(pool, spanning, km_species_count(mixture));
  double share = 0;
  for (int s = 0; s < mixture->polymers; s++) {
    spanning[s] = spans_interface(melt, s) ? phi[s] : 0;
    share += spanning[s];
  }
  KM_REQUIRE(pool->context, share > 1e-6,
             "the mixture holds next to no copolymer that joins the domains to the matrix; raise "
             "its phi or mu, or choose other monomers for the domains");
  const double square = softest_square(melt, spanning) * pow(share, 2.0 / 3);
  *onset = (km_onset){2 * KM_PI / sqrt(square), quench_at(melt, phi, square)};
  return KM_OK;
}

km_status km_melt_onset(const km_mixture *mixture, km_domains domains, km_onset *onset) {
  km_pool pool = {.context = mixture->context};
  liquid melt = {.mixture = mixture};
  for (int i = 0; i < mixture->monomers; i++) {
    melt.contrast[i] = km_domains_contrast(domains, i);
    melt.ones[i] = 1;
  }
  const km_status status = find_onset(&pool, &melt, onset);
  km_pool_release(&pool);
  return status;
}
