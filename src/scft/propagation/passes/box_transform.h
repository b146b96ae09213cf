/* The transform between a field and its products of cosines and sines (box.h), as one matrix pass
 * for each axis. The analysis runs from the last axis to the first, and the synthesis back. Each
 * treats only the harmonics and the lines that hold a product which is needed. */
#ifndef KM_SCFT_PROPAGATION_PASSES_BOX_TRANSFORM_H
#define KM_SCFT_PROPAGATION_PASSES_BOX_TRANSFORM_H

#include "scft/propagation/passes/box.h"
#include "scft/propagation/passes/lines.h"

/* The products that one direction of the transform needs. They lie on lines along the first axis,
 * one for each pair of harmonics along the other two. Numbers are -1 where nothing is needed. */
typedef struct km_product_set {
  const km_box *box;
  int32_t harmonics[3];  /* how many each axis has */
  int32_t *column_of[3]; /* [harmonics]: the number of each among those that are needed */
  int32_t columns[3];
  int32_t *line_of; /* [harmonics[2]][harmonics[1]] */
  int32_t lines;
} km_product_set;

/* Open a set, add the products of some waves, and then number them. */
km_status km_product_set_open(km_pool *pool, const km_box *box, km_product_set *set);
void km_product_set_add(km_product_set *set, const int32_t wave[3]);
void km_product_set_number(km_product_set *set);

static inline int32_t *km_product_line(const km_product_set *set, const km_box_product *product) {
  return &set->line_of[product->harmonic[2] * set->harmonics[1] + product->harmonic[1]];
}

static inline int32_t km_product_column(const km_product_set *set, const km_box_product *product) {
  return set->column_of[0][product->harmonic[0]];
}

/* Lists the passes from the orbits to the weighted sums over the box of the field times each
 * product. The last pass leaves those in the set's lines and columns. */
km_status km_box_analysis(const km_builder *builder, const km_product_set *set, km_pass_list *list);

/* Gives the first pass of a synthesis, with no tables. It has one line more than the set. */
km_pass km_box_synthesis_start(const km_product_set *set);

/* Lists the passes from the products' amplitudes to the orbits. `entries` is the first pass's
 * gather table on the host. Wherever the set has no product, it must name an entry that is zero. */
km_status km_box_synthesis(const km_builder *builder, const km_product_set *set,
                           const int32_t *entries, km_pass_list *list);

#endif
