/* Formulas in double precision that the host and both back ends share. */
#ifndef KM_SCFT_MODAL_H
#define KM_SCFT_MODAL_H

#include <math.h>

#include "scft/kernels.h"

enum {
  KM_BINS_PER_OCTAVE = 8
};

/* The squared index of the shortest image of wave j along one axis. */
KM_INLINE double km_axis_square(int size, int j) {
  const double shortest = j <= size / 2 ? j : size - j;
  return shortest * shortest;
}

/* Entry d of the first column of the circulant with these eigenvalues. */
KM_INLINE double km_circulant_column(int size, const double *cosines, const double *eigenvalues,
                                     int d) {
  double sum = 0;
  int angle = 0;
  for (int j = 0; j < size; j++) {
    sum += eigenvalues[j] * cosines[angle];
    angle += angle + d < size ? d : d - size;
  }
  return sum / size;
}

/* What row `input` of a folded line gives to row `output`; zero in the padding. */
KM_INLINE double km_circulant_entry(const km_circulant *circulant, const double *column, int output,
                                    int input) {
  if (output >= circulant->rows || input >= circulant->rows) {
    return 0;
  }
  const int32_t at = circulant->row_members[(int64_t)output * circulant->row_width];
  const int32_t *members = circulant->row_members + (int64_t)input * circulant->row_width;
  double sum = 0;
  for (int m = 0; m < circulant->row_width && members[m] >= 0; m++) {
    sum += column[at >= members[m] ? at - members[m] : members[m] - at];
  }
  return sum;
}

KM_INLINE double km_multiplier(const km_table_layout *layout, const km_metric *metric, double rate,
                               int64_t wave) {
  return layout->normalisation * exp(-rate * km_wave_square(metric, layout->images[wave].index));
}

KM_INLINE km_wave km_wave_image(const km_image_search *search, km_wave wave) {
  km_wave image = wave;
  km_shortest_image(search, wave.index, image.index);
  return image;
}

/* Adds a wave's part to the moments, given its Re(q conj q'). */
KM_INLINE void km_add_wave_moments(const km_wave *wave, double product, double *moments) {
  for (int a = 0; a < 3; a++) {
    moments[a] += product * wave->index[a] * wave->index[a];
    moments[3 + a] += product * wave->index[(a + 1) % 3] * wave->index[(a + 2) % 3];
  }
}

KM_INLINE double km_share_scale(const km_share *share, const double *totals) {
  return share->is_normalised ? share->amount / totals[KM_TOTAL_DENSITY] : share->amount;
}

KM_INLINE double km_bumped(const double *vector, km_bump bump, int state, int64_t entry) {
  return vector[entry] + (entry == bump.first + state ? bump.size : 0);
}

KM_INLINE km_complex km_amplitude_value(const km_amplitude *term, const double *vector,
                                        km_bump bump, int state, int monomer, int monomers) {
  km_complex value = {0, 0};
  if (term->function >= 0) {
    const int64_t entry = (int64_t)term->function * monomers + monomer;
    value.re = km_bumped(vector, bump, state, entry);
    value.im = term->turn == 0 ? 0 : term->turn * km_bumped(vector, bump, state, entry + monomers);
  }
  return km_complex_product(term->factor, value);
}

KM_INLINE int km_response_bin(const km_mode_map *map, const int32_t label[3]) {
  const float ratio = (float)(km_wave_square(&map->metric, label) / map->lowest_square);
  const float bin = KM_BINS_PER_OCTAVE * log2f(ratio) + 0.5F;
  return (int)fminf(fmaxf(bin, 0), (float)(map->bins - 1));
}

/* Output i of one bin of a km_mode_map. */
KM_INLINE double km_map_mode(const double *matrices, int monomers, int i, const double *c,
                             const double *w) {
  const double *on_c = matrices + (int64_t)i * monomers;
  const double *on_w = on_c + (int64_t)monomers * monomers;
  double sum = 0;
  for (int j = 0; j < monomers; j++) {
    sum += on_c[j] * c[j] - on_w[j] * w[j];
  }
  return sum;
}

/* One function's part of the norms, and of the step. */
KM_INLINE void km_residual_of_function(const km_residual_work *work, int64_t function,
                                       double *norms) {
  const int monomers = work->monomers;
  const double *c = work->c + function * monomers;
  const double *w = work->w + function * monomers;
  const km_mode_map *map = &work->preconditioner;
  const int64_t bin = map->bins == 1 ? 0 : km_response_bin(map, work->modes[function].label);
  for (int i = 0; i < monomers; i++) {
    const double residual = km_map_mode(work->equations, monomers, i, c, w);
    norms[KM_NORM_RESIDUAL_SQUARED] += residual * residual;
    norms[KM_NORM_STATE_SQUARED] += w[i] * w[i];
    norms[KM_NORM_LARGEST] = fmax(norms[KM_NORM_LARGEST], fabs(residual));
    work->step[(function - work->first) * monomers + i] =
        km_map_mode(map->matrices + 2 * bin * monomers * monomers, monomers, i, c, w);
  }
}

#endif
