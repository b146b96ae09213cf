/* The maps between a field's coefficients v in a symmetry-adapted basis and its Fourier spectrum,
 * as both back ends evaluate them. modes.c builds their tables. */
#ifndef KM_SCFT_PROPAGATION_SPECTRA_H
#define KM_SCFT_PROPAGATION_SPECTRA_H

#include "scft/propagation/program.h"

/* One term of a sum, which is factor x the value at `index`. Unless `next` is 0, the sum goes on
 * with the term more[next - 1] of its km_sums. */
typedef struct km_summand {
  double factor;
  int32_t index, next;
} km_summand;

/* A sparse matrix, as a list of sums. Most have a single term. */
typedef struct km_sums {
  int64_t count;
  const km_summand *first; /* [count] */
  const km_summand *more;
} km_sums;

/* `label` is one of a basis function's waves. */
typedef struct km_mode {
  int32_t label[3];
} km_mode;

/* Spectrum i of `count` belongs to column first + i of the coefficients, [functions][width]. */
typedef struct km_spectra {
  void *data;
  int64_t stride;
  int first, count, width;
} km_spectra;

/* Each real number of a spectrum is a sum over coefficients. */
typedef struct km_synthesis_loop {
  km_spectra spectra;
  km_sums sums;
  const double *coefficients;
} km_synthesis_loop;

KM_INLINE void km_synthesis_at(const km_synthesis_loop *loop, int64_t entry) {
  const km_spectra *spectra = &loop->spectra;
  const km_summand first = loop->sums.first[entry];
  for (int i = 0; i < spectra->count; i++) {
    const double *column = loop->coefficients + spectra->first + i;
    km_summand term = first;
    double sum = term.factor * column[(int64_t)term.index * spectra->width];
    while (term.next != 0) {
      term = loop->sums.more[term.next - 1];
      sum += term.factor * column[(int64_t)term.index * spectra->width];
    }
    ((km_real *)spectra->data)[i * spectra->stride + entry] = (km_real)sum;
  }
}

/* Each coefficient is a sum over the real numbers of a spectrum. */
typedef struct km_analysis_loop {
  km_spectra spectra;
  km_sums sums;
  double *coefficients;
} km_analysis_loop;

KM_INLINE void km_analysis_at(const km_analysis_loop *loop, int64_t function) {
  const km_spectra *spectra = &loop->spectra;
  const km_summand first = loop->sums.first[function];
  for (int i = 0; i < spectra->count; i++) {
    const km_real *spectrum = (const km_real *)spectra->data + i * spectra->stride;
    km_summand term = first;
    double sum = term.factor * spectrum[term.index];
    while (term.next != 0) {
      term = loop->sums.more[term.next - 1];
      sum += term.factor * spectrum[term.index];
    }
    loop->coefficients[function * spectra->width + spectra->first + i] = sum;
  }
}

#endif
