/* The powder pattern: each star's intensity is the sum over its waves of |rho(G)|^2, with
 * rho = sum_i contrast_i c_i. The basis is orthonormal, so that is its coefficient squared. */
#include <stdlib.h>
#include <string.h>

#include "core/number.h"
#include "crystal/basis.h"
#include "jobs/phase/job.h"
#include "scft/propagation/modes.h"

static const double most_q_ratio =
    5; /* Peaks are listed up to this times the strongest peak's q. */

static int compare_peaks(const void *first, const void *second) {
  const km_peak *a = first;
  const km_peak *b = second;
  if (fabs(a->q - b->q) > 1e-9 * a->q) {
    return a->q < b->q ? -1 : 1;
  }
  const int axis = a->hkl[0] != b->hkl[0] ? 0 : a->hkl[1] != b->hkl[1] ? 1 : 2;
  return b->hkl[axis] - a->hkl[axis];
}

/* Labels a star as tables do, by its first wave with no negative index if it has one. */
static void choose_indices(const km_basis *basis, int64_t function, int32_t hkl[3]) {
  km_star_wave waves[KM_MAX_ROTATIONS];
  const int count = km_basis_star_waves(basis, basis->function_stars[function], waves);
  int chosen = 0;
  for (int i = count - 1; i >= 0; i--) {
    const int32_t *wave = waves[i].image;
    chosen = wave[0] >= 0 && wave[1] >= 0 && wave[2] >= 0 ? i : chosen;
  }
  memcpy(hkl, waves[chosen].image, sizeof waves[chosen].image);
}

static double intensity_of(const km_phase *phase, const double *c, int64_t function) {
  const km_phase_options *options = &phase->options;
  double amplitude = 0;
  for (int i = 0; i < phase->mixture->monomers; i++) {
    amplitude += c[i * km_basis_count(phase->solver.basis) + function] *
                 (options->contrast_count > 0 ? options->contrast[i]
                                              : km_domains_contrast(phase->target.domains, i));
  }
  return amplitude * amplitude;
}

static const km_peak *strongest_peak(const km_phase *phase) {
  const km_peak *strongest = phase->peaks;
  for (int64_t p = 1; p < phase->peak_count; p++) {
    strongest = phase->peaks[p].intensity > strongest->intensity ? &phase->peaks[p] : strongest;
  }
  return strongest;
}

/* An open pair of stars is one ring, as G and -G scatter alike. */
static double ring_intensity(const km_phase *phase, const double *c, const km_star *star) {
  return intensity_of(phase, c, star->function) +
         (star->invert > 0 ? intensity_of(phase, c, star->function + 1) : 0);
}

/* Gives the |G|^2 below which peaks are listed. */
static double end_of_peaks(const km_phase *phase, const km_metric *metric, const double *c) {
  const double resolved = km_mesh_reach(&phase->solver.resolution.mesh, metric) * (1 - 1e-9);
  double strongest = -1;
  double last = 0;
  for (int64_t f = 1; f < km_basis_count(phase->solver.basis); f++) {
    const km_star star = km_function_star(phase->solver.basis, f);
    const double square = km_wave_square(metric, star.label);
    const double intensity = ring_intensity(phase, c, &star);
    if (square < resolved && star.invert >= 0 && intensity > strongest) {
      strongest = intensity;
      last = square * most_q_ratio * most_q_ratio * (1 + 2e-9);
    }
  }
  return fmin(last, resolved);
}

km_status km_phase_find_peaks(km_phase *phase) {
  const km_basis *basis = phase->solver.basis;
  const int64_t count = km_basis_count(basis);
  const km_metric metric = km_cell_metric(&phase->thermo.cell);
  double *c = NULL;
  KM_HOST_ARRAY(&phase->pool, c, count * phase->mixture->monomers);
  KM_HOST_ARRAY(&phase->pool, phase->peaks, count);
  KM_TRY(km_scft_get_c(phase->solver.scft, KM_FORM_BASIS, c));
  const double end = end_of_peaks(phase, &metric, c);
  for (int64_t f = 1; f < count; f++) {
    const km_star star = km_function_star(basis, f);
    const double square = km_function_square(basis, &metric, f);
    if (square >= end || star.invert < 0) {
      continue;
    }
    km_peak *peak = &phase->peaks[phase->peak_count++];
    choose_indices(basis, f, peak->hkl);
    peak->multiplicity = (int32_t)(star.end - star.begin) * (1 + star.invert);
    peak->q = sqrt(square);
    peak->intensity = ring_intensity(phase, c, &star);
  }
  qsort(phase->peaks, (size_t)phase->peak_count, sizeof *phase->peaks, compare_peaks);
  return KM_OK;
}

void km_phase_write_peaks(FILE *stream, const km_phase *phase) {
  const km_peak *strongest = strongest_peak(phase);
  fputs("h,k,l,q,q_relative,multiplicity,intensity,intensity_relative\n", stream);
  for (const km_peak *peak = phase->peaks; peak < phase->peaks + phase->peak_count; peak++) {
    km_print(stream, "%d,%d,%d,%.8g,%.8g,%d,%.6e,%.6e\n", peak->hkl[0], peak->hkl[1], peak->hkl[2],
             peak->q, peak->q / strongest->q, peak->multiplicity, peak->intensity,
             peak->intensity > 0 ? peak->intensity / strongest->intensity : 0);
  }
}
