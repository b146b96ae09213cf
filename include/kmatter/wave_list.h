/* The waves of a mesh in a cell: their shortest images, |k|^2, its derivatives, and their order by
 * |k|^2 (docs/conventions.md). Waves are numbered as in a spectrum, the last axis fastest.
 *
 * Each array is computed on the context's device when first asked for, and is kept until the cell
 * changes. Its buffer belongs to the list and keeps its address for the list's life; after a change
 * of cell, ask for it again to bring it up to date. */
#ifndef KMATTER_WAVE_LIST_H
#define KMATTER_WAVE_LIST_H

#include "kmatter/buffer.h"
#include "kmatter/crystal.h"

typedef struct km_wave_list km_wave_list;

typedef enum km_spectrum {
  KM_SPECTRUM_HALF = 0, /* of real fields: the last axis is cut to size / 2 + 1 */
  KM_SPECTRUM_WHOLE = 1 /* of complex fields */
} km_spectrum;

typedef struct km_wave_list_options {
  size_t size;
  km_spectrum spectrum; /* default KM_SPECTRUM_HALF */
} km_wave_list_options;

KM_API void km_wave_list_options_fill(km_wave_list_options *options, size_t size);
#define km_wave_list_options_init(options) km_wave_list_options_fill(options, sizeof *(options))

KM_API km_status km_wave_list_create(km_context *context, const km_mesh *mesh, const km_cell *cell,
                                     const km_wave_list_options *options, km_wave_list **list);
KM_API void km_wave_list_destroy(km_wave_list *list);

/* The number of waves, n. */
KM_API int64_t km_wave_list_count(const km_wave_list *list);

/* A new cell keeps the lattice. The images are kept unless the lattice has an angle among its
 * parameters. On failure the list is as it was. */
KM_API km_status km_wave_list_set_cell(km_wave_list *list, const km_cell *cell);

/* int32_t [dimension][n]: the indices, equal to the wave's modulo the mesh, with the least |k|^2.
 * Ties (1e-8) go to the lexicographically greatest. */
KM_API km_status km_wave_list_images(km_wave_list *list, const km_buffer **images);

/* double [n]: |k|^2 of the shortest image. */
KM_API km_status km_wave_list_squares(km_wave_list *list, const km_buffer **squares);

/* double [cell parameters][n]: the derivatives of |k|^2, without the weights. */
KM_API km_status km_wave_list_derivatives(km_wave_list *list, const km_buffer **derivatives);

/* int32_t [n]: 2 for a wave whose conjugate is left out of the list, else 1. */
KM_API km_status km_wave_list_weights(km_wave_list *list, const km_buffer **weights);

/* int32_t [n]: the waves' numbers by rising |k|^2, and by rising number within a shell. A shell is
 * a run of waves, each within 1e-8 of the next in |k|^2. */
KM_API km_status km_wave_list_order(km_wave_list *list, const km_buffer **order);

/* int32_t [count + 1]: shell s is entries bounds[s] to bounds[s + 1] - 1 of the order. */
KM_API km_status km_wave_list_shell_bounds(km_wave_list *list, int64_t *count,
                                           const km_buffer **bounds);

/* int32_t [n]: each wave's shell. */
KM_API km_status km_wave_list_shells(km_wave_list *list, const km_buffer **shells);

#endif
