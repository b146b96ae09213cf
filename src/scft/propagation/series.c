#include "scft/propagation/series.h"

#include <float.h>

#include "numeric/gauss.h"

/* The density's error is about density_share x tolerance with this many nodes in a block of length
 * L, in a field that spans W: node_factor x sqrt(W L + 4) x error^-node_power. The law is fitted to
 * ordered diblocks from chi N = 12 to 1000. That error enters the free energy only as its square.
 */
static const double density_share = 30;
static const double node_factor = 0.62;
static const double node_power = 0.1;

/* The upper bound has this much room, as a share of the spectrum's width. */
static const double headroom = 0.03;
static const double first_margin = 2;
static const double sum_rounding = 20 * DBL_EPSILON;
/* The series allow for exp of this times the amplification that was measured. */
static const double log_slack = 2.5;
/* Bounds that serve are changed only to save this share of the terms. */
static const double least_saving = 0.12;

enum {
  MOST_NODES = 400,
  MOST_WIDENINGS = 40
};

static double nodes_per_root(double tolerance) {
  return node_factor * pow(density_share * tolerance, -node_power);
}

/* A wave of w that diffusion damps at the rate r gives q a layer of height w / r and width 1 / r at
 * the start of each block. G nodes miss about (2 w / r^2) exp(-4 G^2 / (r L)) of the density. */
double km_series_range_for_waves(const km_wave_of_field *waves, int64_t count, double field_range,
                                 double tolerance) {
  const double exponent = -4 * pow(nodes_per_root(tolerance), 2);
  const double allowed = density_share * tolerance;
  for (int round = 0; round < MOST_WIDENINGS; round++) {
    double missed = 0;
    for (int64_t i = 0; i < count; i++) {
      const double rate = waves[i].rate;
      const double layer = 2 * fabs(waves[i].amplitude) / (rate * rate);
      missed += rate > field_range ? layer * exp(exponent * field_range / rate) : 0;
    }
    if (missed <= allowed) {
      break;
    }
    field_range = 1.3 * field_range + 1;
  }
  return field_range;
}

km_status km_chains_make_exact(km_pool *pool, km_chains *chains, double field_range,
                               double tolerance, bool is_even) {
  const double factor = nodes_per_root(tolerance);
  chains->most_steps = 0;
  for (int p = 0; p < chains->propagator_count; p++) {
    km_contour *contour = &chains->propagators[p].contour;
    contour->integrator = &km_exact_integrator;
    if (!is_even) {
      const int count = (int)fmin(MOST_NODES, 1 + factor * sqrt(field_range * contour->length + 4));
      double *nodes = NULL;
      KM_HOST_ARRAY(pool, nodes, 2 * (count + 2L));
      km_gauss_legendre(count, nodes + 1, nodes + count + 3);
      nodes[count + 1] = 1;
      contour->steps = count + 1;
      contour->nodes = nodes;
      contour->weights = nodes + count + 2;
    }
    chains->most_steps = (int)km_max(chains->most_steps, contour->steps);
  }
  return KM_OK;
}

int km_probed_slice(const km_contour *contour, int i) {
  static const double fractions[KM_PROBED_SLICES] = {0, 0.03, 0.2, 0.6, 1};
  int slice = 0;
  while (slice < contour->steps - 1 &&
         km_slice_position(contour, slice) < fractions[i] * contour->length) {
    slice++;
  }
  return i == KM_PROBED_SLICES - 1 ? contour->steps : slice;
}

void km_bounds_cover(km_bounds *bounds, double kinetic) {
  const double needed = kinetic + bounds->largest_field;
  if (needed > bounds->high) {
    bounds->high = needed + headroom * (needed - bounds->low);
  }
}

/* In an ordered melt the lowest eigenvalue is 0.6 to 0.8 times the least w, whose mean is 0. */
km_bounds km_bounds_guess(const double *field, double kinetic, double length) {
  const double least = fmin(field[KM_PROBE_LEAST], 0);
  km_bounds bounds = {.low = 0.75 * least - first_margin / length,
                      .high = -INFINITY,
                      .largest_field = fmax(field[KM_PROBE_LARGEST], 0),
                      .log_amplification = first_margin + log_slack + 2 - 0.2 * least * length,
                      .margin = first_margin};
  km_bounds_cover(&bounds, kinetic);
  return bounds;
}

/* Gives the sum of the terms that may be left out. Less would be lost in rounding. */
static double truncation(const km_bounds *bounds, double error) {
  return fmax(error * exp(-bounds->log_amplification), DBL_EPSILON / 4);
}

double km_series_estimate_terms(const km_bounds *bounds, double length, double error) {
  const double digits = -log(truncation(bounds, error));
  return sqrt((bounds->high - bounds->low) * length * digits) + digits / 4;
}

/* Gives the error by which the operator's own rounding shifts its eigenvalues, times the length.
 * Unlike the rounding of the series' sum, this error is seldom amplified. */
static double operator_rounding(const km_bounds *bounds, double length) {
  return DBL_EPSILON * (bounds->high - bounds->low) * length;
}

/* Sets values[m] = exp(-z) I_m(z), doubled for m > 0, so that they add up to 1. The ratios of
 * successive I_m come from their recurrence, which is stable downwards. */
static void fill_bessel(double z, int count, double *values) {
  double ratio = 0;
  for (int m = count - 1; m > 0; m--) {
    values[m] = ratio = z / (2 * m + z * ratio);
  }
  double sum = values[0] = 1;
  for (int m = 1; m < count; m++) {
    values[m] *= m == 1 ? 2 : values[m - 1];
    values[m] = values[m] < 1e-100 ? 0 : values[m];
    sum += values[m];
  }
  for (int m = 0; m < count; m++) {
    values[m] /= sum;
  }
}

/* Stores one slice's coefficients. The first is corrected so that the series is exactly 1 at H = 0,
 * and so has no error in a uniform field and little in a weak one. */
static void store_slice(const km_series *series, int slice, double scale, const double *values) {
  const double x = series->centre * series->inverse_radius;
  double polynomials[2] = {1, x};
  double sum = 0;
  for (int m = 1; m < series->terms; m++) {
    ((double *)km_ring_coefficients(series, m, slice))[m % KM_RING] = scale * values[m];
    sum += scale * values[m] * polynomials[m % 2];
    polynomials[1 - m % 2] = 2 * x * polynomials[m % 2] - polynomials[1 - m % 2];
  }
  *(double *)km_ring_coefficients(series, 0, slice) = 1 - sum;
}

km_status km_series_fill(km_pool *pool, const km_bounds *bounds, const km_contour *contour,
                         int from, double tolerance, km_series *series) {
  const double start = km_slice_position(contour, from);
  const double length = km_slice_position(contour, from + series->slice_count) - start;
  const double radius = (bounds->high - bounds->low) / 2;
  const double ample = 1.3 * km_series_estimate_terms(bounds, length, 0) + 10;
  KM_REQUIRE(pool->context, ample <= KM_MAX_CONTOUR_STEPS,
             "the field is so strong, or the mesh so fine, that a block needs over %d terms of its "
             "series; give a weaker field or a coarser mesh",
             KM_MAX_CONTOUR_STEPS);
  const int count = (int)ample;
  double *values = NULL;
  KM_HOST_ARRAY(pool, values, count);
  fill_bessel(radius * length, count, values);
  series->terms = count;
  for (double left = truncation(bounds, tolerance * length);
       series->terms > 2 && left > values[series->terms - 1];) {
    left -= values[--series->terms];
  }
  series->centre = bounds->low + radius;
  series->inverse_radius = 1 / radius;
  KM_HOST_ARRAY(pool, series->coefficients,
                km_round_up(series->terms, KM_RING) * series->slice_count);
  for (int slice = 0; slice < series->slice_count; slice++) {
    const double s = km_slice_position(contour, from + 1 + slice) - start;
    fill_bessel(radius * s, count, values);
    store_slice(series, slice, exp(-s * bounds->low), values);
  }
  return KM_OK;
}

/* Gives a bound on the logarithm of a positive slice's rms. Its square could overflow. */
static double log_norm(const double *probe) {
  return (log(fabs(probe[KM_PROBE_MEAN])) + log(fabs(probe[KM_PROBE_LARGEST]))) / 2;
}

/* Gives a propagator's rate of decay between the last two probes that stand clear of the series'
 * error. If even the first is lost in that error, the rate is at least what took it there. */
static double decay_rate(const km_bounds *bounds, const km_contour *contour, const double *probes,
                         double log_noise) {
  const double head = log_norm(probes);
  double rate = INFINITY;
  double last = 0;
  double last_size = head;
  for (int64_t i = 1; i < KM_PROBED_SLICES; i++) {
    const double s = km_slice_position(contour, km_probed_slice(contour, (int)i));
    const double size = log_norm(probes + i * KM_PROBE_RESULTS);
    if (!(isfinite(size) && size + s * bounds->low > head + log_noise)) {
      return i > 1 || !isfinite(size) ? rate : bounds->low - log_noise / s;
    }
    rate = s > last ? (last_size - size) / (s - last) : rate;
    last = s;
    last_size = size;
  }
  return rate;
}

double km_evidence_add(km_evidence *evidence, const km_bounds *bounds, const km_contour *contour,
                       const double *probes, double partition, double tolerance) {
  const double length = contour->length;
  const double *opposite = probes + (int64_t)KM_PROBED_SLICES * KM_PROBE_RESULTS;
  const double noise = truncation(bounds, tolerance * length) + sum_rounding;
  const double worst = noise + operator_rounding(bounds, length);
  const double rate = fmin(decay_rate(bounds, contour, probes, log(30 * worst)),
                           decay_rate(bounds, contour, opposite, log(30 * worst)));
  const double ends = probes[KM_PROBE_OF_ENDS * KM_PROBE_RESULTS + KM_PROBE_MEAN];
  const double log_amplification =
      partition > 0 ? log_norm(probes) + log_norm(opposite) - length * bounds->low - log(partition)
                    : -log(noise);
  const double mismatch = fabs(ends / partition - 1);
  const double expected = noise * exp(log_amplification) + operator_rounding(bounds, length);
  const bool is_unexplained = mismatch > 4 * worst * exp(log_amplification);
  evidence->eigenvalue = fmin(evidence->eigenvalue, rate);
  evidence->log_amplification = fmax(evidence->log_amplification, log_amplification);
  evidence->mismatch = fmax(evidence->mismatch, is_unexplained ? mismatch / length : 0);
  evidence->length = fmax(evidence->length, length);
  for (int i = 0; i < KM_PROBE_RESULTS; i++) {
    evidence->field[i] = probes[KM_PROBE_OF_FIELD * KM_PROBE_RESULTS + i];
  }
  return isfinite(mismatch + expected) ? fmax(mismatch, expected) / length : INFINITY;
}

/* A mismatch beyond what the amplification explains means that an eigenvalue lay under `low`. But
 * if all seem to lie far above it, the solve was lost in rounding, and its amplification is
 * unknown. */
bool km_bounds_revise(km_bounds *bounds, const km_evidence *evidence, double kinetic,
                      double tolerance) {
  const double length = evidence->length;
  const double largest = evidence->field[KM_PROBE_LARGEST];
  if (kinetic + largest > bounds->high) {
    const km_bounds guess = km_bounds_guess(evidence->field, kinetic, length);
    const bool has_blown_up = !(evidence->mismatch * length < 1e-3);
    bounds->largest_field = largest;
    km_bounds_cover(bounds, kinetic);
    *bounds = has_blown_up || guess.high > 1.2 * bounds->high ? guess : *bounds;
    return true;
  }
  const bool is_far_too_low = (evidence->eigenvalue - bounds->low) * length > bounds->margin + 10;
  const bool is_too_high = evidence->mismatch > tolerance && !is_far_too_low;
  km_bounds best = {.high = -INFINITY, .largest_field = largest, .margin = bounds->margin};
  best.low = evidence->eigenvalue - best.margin / length;
  if (is_too_high && best.low > bounds->low - 1 / length) {
    best.margin += first_margin;
    best.low = fmin(evidence->eigenvalue - best.margin / length, bounds->low - 1 / length);
  }
  best.low = fmax(best.low, fmin(evidence->field[KM_PROBE_LEAST], 0) - first_margin / length);
  best.log_amplification =
      fmax(evidence->log_amplification + length * (bounds->low - best.low), best.margin) +
      log_slack;
  if (is_far_too_low) {
    best.log_amplification = fmax(best.log_amplification, fmin(bounds->log_amplification, 16));
  }
  km_bounds_cover(&best, kinetic);

  const double error = tolerance * length;
  const bool is_short = evidence->log_amplification > bounds->log_amplification &&
                        truncation(&best, error) * exp(length * (bounds->low - best.low)) <
                            truncation(bounds, error) / 2;
  const bool is_too_low = sum_rounding * exp(evidence->log_amplification) > error &&
                          length * (best.low - bounds->low) > 1;
  const bool is_wrong = is_too_high || is_far_too_low || is_short || is_too_low;
  if (is_wrong || km_series_estimate_terms(&best, length, error) <
                      (1 - least_saving) * km_series_estimate_terms(bounds, length, error)) {
    *bounds = best;
  }
  return is_wrong;
}
