#include "scft/iteration/response.h"

#include <string.h>

/* To first order in a wave of w, a step maps q's own wave a to decay a + source w. */
typedef struct linear_step {
  double decay, source;
} linear_step;

static linear_step step_of(const km_chains *chains, const km_strand *strand, double kuhn,
                           double square, int j) {
  const double step = km_strand_step(chains, strand);
  double rates[2];
  km_step_rates(kuhn, step, rates);
  const double half = exp(-rates[0] * square);
  if (chains->model == KM_CHAIN_THREAD) {
    return (linear_step){half * half, step / 6 * (1 + 4 * half + half * half)};
  }
  const double decay = km_step_is_half(chains, strand, j) ? half : half * half;
  return (linear_step){decay, j == 0 ? 0 : decay};
}

/* What a strand makes of its head's wave and of its own monomer's: at its tail, and in the
 * integral for density. */
typedef struct transfer {
  double head_to_tail, own_to_tail, head_to_density, own_to_density;
} transfer;

static transfer transfer_of(const km_chains *chains, const km_strand *strand, double kuhn,
                            double square) {
  transfer t = {.head_to_tail = 1};
  linear_step step = {0};
  for (int j = 0; j <= strand->steps; j++) {
    const double weight = km_density_weight(chains, strand, j);
    t.head_to_density += weight * t.head_to_tail;
    /* A bead's own weight is shared between the two strands. */
    t.own_to_density += weight * (t.own_to_tail + (km_slice_is_bead(chains, strand, j) ? 0.5 : 0));
    if (j < strand->steps) {
      step = j < 2 || j == strand->steps - 1 ? step_of(chains, strand, kuhn, square, j) : step;
      t.head_to_tail *= step.decay;
      t.own_to_tail = step.decay * t.own_to_tail + step.source;
    }
  }
  return t;
}

/* row += head_factor x (the strand's head) + own_factor x (its monomer) */
static void add_waves(const km_chains *chains, const km_strand *strand, int monomers,
                      const double *tails, double head_factor, double own_factor, double *row) {
  for (int i = 0; i < strand->source_count; i++) {
    const km_source source = chains->sources[strand->first_source + i];
    for (int m = 0; m < monomers; m++) {
      row[m] += head_factor * source.power * tails[source.strand * monomers + m];
    }
  }
  row[strand->monomer] += own_factor;
}

void km_uniform_response(const km_mixture *mixture, const km_chains *chains, const double *phi,
                         double square, double *tails, double *g) {
  const int64_t monomers = mixture->monomers;
  memset(g, 0, (size_t)(monomers * monomers) * sizeof *g);
  memset(tails, 0, (size_t)(chains->strand_count * monomers) * sizeof *tails);
  for (int s = 0; s < chains->strand_count; s++) {
    const km_strand *strand = &chains->strands[s];
    const transfer t = transfer_of(chains, strand, mixture->kuhn[strand->monomer], square);
    add_waves(chains, strand, mixture->monomers, tails, t.head_to_tail, t.own_to_tail,
              tails + s * monomers);
  }
  for (int s = 0; s < chains->segment_count; s++) {
    const km_segment *segment = &chains->segments[s];
    double *row = g + segment->monomer * monomers;
    if (square == 0 && mixture->species[segment->species].ensemble == KM_FIXED_PHI) {
      continue;
    }
    if (segment->strands[0] < 0) {
      row[segment->monomer] += phi[segment->species] * segment->length;
      continue;
    }
    const double scale =
        segment->copies * phi[segment->species] / km_species_size(mixture, segment->species);
    for (int side = 0; side < 2; side++) {
      const km_strand *strand = &chains->strands[segment->strands[side]];
      const transfer t = transfer_of(chains, strand, mixture->kuhn[strand->monomer], square);
      add_waves(chains, strand, mixture->monomers, tails, scale * t.head_to_density,
                scale * t.own_to_density, row);
    }
  }
}
