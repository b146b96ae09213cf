/* The diffusion operator K = exp(-rate |k|^2), as a table that passes read.
 *
 * Along an axis that is orthogonal to the others, K is a factor exp(-rate g n^2), with n the wave's
 * index and g the metric's entry. On the mesh that factor is a symmetric circulant matrix. Along
 * slanted axes, K is one multiplier for each wave of a Fourier transform. */
#ifndef KM_SCFT_PROPAGATION_DIFFUSION_H
#define KM_SCFT_PROPAGATION_DIFFUSION_H

#include "crystal/image.h"
#include "scft/propagation/program.h"

/* One complex entry of a half spectrum. `weight` counts the waves it stands for; 0 is padding. */
typedef struct km_wave {
  int32_t index[3];
  int32_t weight;
} km_wave;

/* The circulant matrix along one axis. Points that mirror symmetry makes equal share one row. */
typedef struct km_circulant {
  int axis, size, rows, row_width;
  const int32_t *row_members; /* as in km_lines */
  const double *cosines;      /* [size]: cos(2 pi j / size) */
  int64_t offset;             /* The matrix starts here in a table. */
  bool has_panels;            /* It is stored as four blocks for panels (panels.h). */
  km_split split;
} km_circulant;

/* A table has `size` reals: the multipliers of `wave_count` waves, and then the circulants. */
typedef struct km_table_layout {
  int64_t size;
  int circulant_count;
  km_circulant circulants[3];
  int64_t wave_count;
  km_wave *images;
  double normalisation;
  bool is_laplacian; /* The multipliers are |k|^2 itself, and there are no circulants. */
} km_table_layout;

/* Gives n^2 for entry j of an axis, with n taken between -size / 2 and size / 2. */
KM_INLINE double km_axis_square(int size, int j) {
  const double shortest = j <= size / 2 ? j : size - j;
  return shortest * shortest;
}

/* Gives how much three directions (passes/laplacian.c) understate a wave's |k|^2 on a hexagonal
 * mesh of this size, in units of g_00. A size of 0 gives 0. */
KM_INLINE double km_hexagon_deficit(int32_t size, const int32_t wave[3]) {
  double deficit = 0;
  for (int i = 0; i < 3 && size > 0; i++) {
    const int32_t n = i < 2 ? wave[i] : wave[0] + wave[1];
    deficit += (double)n * n - km_axis_square(size, (int)km_wrap(n, size));
  }
  return deficit / 2;
}

/* Gives entry d of the first column of the circulant that has these eigenvalues. */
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

/* Gives an entry of the folded matrix, or zero in its padding. */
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

/* Gives entry i of the split matrix. A row that a set repeats is counted only once in all. */
KM_INLINE double km_split_entry(const km_circulant *circulant, const double *column, int64_t i) {
  const km_split *split = &circulant->split;
  const int64_t block = i / split->sets / split->sets;
  const int32_t output = split->members[i % split->sets * split->blocks];
  const int32_t *inputs = split->members + i / split->sets % split->sets * split->blocks;
  double sum = 0;
  int repeats = 0;
  for (int m = 0; m < split->blocks; m++) {
    const double entry = km_circulant_entry(circulant, column, output, inputs[m]);
    sum += (m & block) == 1 || (m & block) == 2 ? -entry : entry;
    repeats += inputs[m] == inputs[0];
  }
  return sum / (split->blocks * repeats);
}

KM_INLINE double km_multiplier(const km_table_layout *layout, const km_metric *metric, double rate,
                               int64_t wave) {
  const double square = km_wave_square(metric, layout->images[wave].index);
  return layout->normalisation * (layout->is_laplacian ? square : exp(-rate * square));
}

/* Finds each wave's image: its shortest alias on the mesh, whose |k| is used for the wave. */
typedef struct km_images_loop {
  km_image_search search;
  const km_wave *waves;
  km_wave *images;
} km_images_loop;

KM_INLINE void km_images_at(const km_images_loop *loop, int64_t i) {
  const km_wave wave = loop->waves[i];
  km_wave image = wave;
  km_shortest_image(&loop->search, wave.index, image.index);
  loop->images[i] = image;
}

#endif
