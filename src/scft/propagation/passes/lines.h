/* The index tables of passes along one axis. A pass treats only the lines that symmetry leaves
 * distinct (crystal/orbits.h), and finds each of their points through a table. */
#ifndef KM_SCFT_PROPAGATION_PASSES_LINES_H
#define KM_SCFT_PROPAGATION_PASSES_LINES_H

#include "crystal/orbits.h"
#include "scft/propagation/kernels.h"

/* The pools, costs and mesh that are needed to build passes. */
typedef struct km_builder {
  km_pool *kept;      /* This holds what the passes need in order to run. */
  km_pool *temporary; /* This is released once the passes are built. */
  const km_propagation_costs *costs;
  km_precision precision;
  int dimension;
  const km_orbits *orbits;
} km_builder;

/* Says where an array holds each mesh point. If `lines` is NULL, the index is the point's
 * orbit. Otherwise it is line x line_stride + the sum over axes of stride x coordinate. */
typedef struct km_point_layout {
  const km_lines *lines;
  int64_t line_stride, stride[3];
  bool is_folded; /* The rows of a folded line take the place of its coordinates. */
} km_point_layout;

static inline int64_t km_layout_position(const km_builder *builder, const km_point_layout *layout,
                                         km_mesh_point point) {
  const km_lines *lines = layout->lines;
  if (lines == NULL) {
    return km_orbit_at(builder->orbits, point);
  }
  int64_t position = km_lines_find(lines, &point) * layout->line_stride;
  for (int a = 0; a < 3; a++) {
    if (km_axes_has(lines->axes, a)) {
      const int32_t at = point.at[a];
      position += layout->stride[a] * (layout->is_folded ? lines->row_of[at] : at);
    }
  }
  return position;
}

/* Gives the layout in which a matrix pass along these lines leaves its outputs. */
static inline km_point_layout km_layout_after(const km_lines *lines, const km_pass *pass) {
  return (km_point_layout){lines, pass->pitch, {1, 1, 1}, true};
}

/* Parallel lines along one axis. Row r of a line is r points from its origin or, if `folded` is
 * set, is the first of the points that mirrors fold into that row. */
typedef struct km_bundle {
  int axis;
  const km_mesh_point *origins;
  const km_lines *folded;
} km_bundle;

km_bundle km_bundle_of_lines(const km_lines *lines);

static inline km_mesh_point km_bundle_point(km_bundle bundle, int64_t line, int64_t row) {
  km_mesh_point point = bundle.origins[line];
  const km_lines *folded = bundle.folded;
  point.at[bundle.axis] =
      folded == NULL ? (int32_t)row : folded->row_members[row * folded->row_width];
  return point;
}

/* These give a pass with no tables yet. */
km_pass km_matrix_pass(int64_t lines, int64_t inputs, int64_t outputs);
km_pass km_quartered_pass(const km_lines *lines);
int64_t km_gather_size(const km_pass *pass);
/* Gives how many threads are worth starting to fill its gather table. */
int km_gather_threads(const km_builder *builder, const km_pass *pass);

/* These give the pass a table that reads its lines from `source`, or writes them to the orbits. */
km_status km_pass_gather_from(const km_builder *builder, km_pass *pass, km_bundle bundle,
                              const km_point_layout *source);
km_status km_pass_scatter_to_orbits(const km_builder *builder, km_pass *pass, km_bundle bundle);

/* Uploads `values` in the builder's precision. Returns the device array, or NULL on failure. */
void *km_upload_reals(const km_builder *builder, const double *values, int64_t count);

/* Gives the number of blocks that the circulant along these lines is split into, or 1. */
int km_count_blocks(const km_lines *lines, const km_pass_costs *costs);

/* Splits that circulant, if it has more than one block. The members are in host memory. */
km_status km_split_along(const km_builder *builder, const km_lines *lines, km_split *split);

/* Describes the circulant along these lines. row_members is on the host, and cosines is unset. */
km_circulant km_circulant_along(const km_lines *lines);

/* Builds the pass along these lines that multiplies each wave by n^power, where the power is 0 or
 * 2. Unless `only` is -1, it also removes all waves but those with |n| = only. A NULL `source` asks
 * for a quartered pass. */
km_status km_square_pass(const km_builder *builder, const km_lines *lines,
                         const km_point_layout *source, int only, int power, km_pass *pass);

#endif
