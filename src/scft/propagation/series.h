/* The plan of the exact integrator (chebyshev.h): the contour's nodes, the bounds on each monomer's
 * spectrum, and the coefficients of each series.
 *
 * A series for exp(-s H) that is cut short errs by e exp(-s low) on the whole spectrum, where e is
 * the sum of the terms left out. With q and q' the heads of a block's two propagators, the block
 * then puts a relative error of at most e A into Q and c, with the amplification
 *
 *   A = exp(-L low) |q| |q'| / Q.
 *
 * A amplifies rounding too. So `low` must be close to H's lowest eigenvalue, which lies about
 * chi / 3 above the least w of an interface. No cheap bound gives that eigenvalue, but a solve
 * shows it, as the rate at which q grows. Each solve is therefore probed and reviewed. If its error
 * is too large, it is repeated with better bounds. Bounds that serve are kept, so that near a
 * solution c is one smooth function of w. */
#ifndef KM_SCFT_PROPAGATION_SERIES_H
#define KM_SCFT_PROPAGATION_SERIES_H

#include "scft/propagation/chains.h"
#include "scft/propagation/chebyshev.h"

/* A block's probes are five slices of each propagator, the product of one's head with the other's
 * tail, and the field. */
enum {
  KM_PROBED_SLICES = 5,
  KM_PROBE_OF_ENDS = 2 * KM_PROBED_SLICES,
  KM_PROBE_OF_FIELD,
  KM_BLOCK_PROBES,
  KM_BLOCK_PROBE_RESULTS = KM_BLOCK_PROBES * KM_PROBE_RESULTS
};

/* What is known of one monomer's operator H. All is 0 until a field has been measured. */
typedef struct km_bounds {
  double low, high;
  double largest_field;
  double log_amplification; /* The series allow for an amplification of up to exp of this. */
  double margin;            /* `low` is put this many times 1 / L under the measured eigenvalue. */
} km_bounds;

/* Gives every continuous block Gauss-Legendre nodes, enough for a field whose values span
 * `field_range`. With `is_even` the slices stay at their equal steps instead. */
km_status km_chains_make_exact(km_pool *pool, km_chains *chains, double field_range,
                               double tolerance, bool is_even);

/* A wave of w, and the rate b^2 k^2 / 6 at which diffusion damps it. */
typedef struct km_wave_of_field {
  double amplitude, rate;
} km_wave_of_field;

/* Widens `field_range` until its nodes also resolve what these waves do to q. */
double km_series_range_for_waves(const km_wave_of_field *waves, int64_t count, double field_range,
                                 double tolerance);

/* Gives the index of the slice that probe i of a propagator measures. */
int km_probed_slice(const km_contour *contour, int i);

/* Guesses bounds from the probe of a field. `kinetic` is the largest b^2 |k|^2 / 6 on the mesh, and
 * `length` that of the monomer's longest block. */
km_bounds km_bounds_guess(const double *field, double kinetic, double length);

/* Raises the upper bound if the cell has shrunk too far for it. */
void km_bounds_cover(km_bounds *bounds, double kinetic);

/* Estimates the terms that give this error over this length of contour. */
double km_series_estimate_terms(const km_bounds *bounds, double length, double error);

/* Fills in the terms, the bounds and the coefficients, on the host, of a series that leads from
 * slice `from` to the next series->slice_count. `tolerance` is the error allowed in unit length. */
km_status km_series_fill(km_pool *pool, const km_bounds *bounds, const km_contour *contour,
                         int from, double tolerance, km_series *series);

/* The evidence that a solve gives on one monomer's bounds. */
typedef struct km_evidence {
  double length; /* of the longest block */
  double field[KM_PROBE_RESULTS];
  double eigenvalue; /* the lowest that any propagator shows */
  double log_amplification;
  double mismatch; /* the largest relative difference of Q within a block, in unit length */
} km_evidence;

/* Adds what one block's probes show, and returns that block's error in unit length. `partition` is
 * Q as the block's density gives it. The evidence starts as zeros. */
double km_evidence_add(km_evidence *evidence, const km_bounds *bounds, const km_contour *contour,
                       const double *probes, double partition, double tolerance);

/* Changes the bounds if they were wrong or wasteful, and returns whether they were wrong. */
bool km_bounds_revise(km_bounds *bounds, const km_evidence *evidence, double kinetic,
                      double tolerance);

#endif
