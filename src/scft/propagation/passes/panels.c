/* The layout of a contour step in panels (../panels.h). */
#include <string.h>

#include "scft/propagation/passes/method.h"

static bool plane_fits(const km_builder *builder, int first, int second) {
  const int32_t *size = builder->orbits->size;
  return km_plane_reals(size[first], size[second]) <= builder->costs->panel_reals;
}

/* Orders the axes as km_panels does. Unless some are slanted, the planes are the smallest that
 * include the contiguous axis. */
static void order_axes(const km_builder *builder, km_axes slanted, int order[3]) {
  const int32_t *size = builder->orbits->size;
  const int first =
      slanted != 0 ? __builtin_ctz(~slanted) : builder->dimension == 3 && size[1] > size[0];
  order[0] = first;
  order[1] = first == 0 ? 1 : 0;
  order[2] = first == 2 ? 1 : 2;
}

bool km_panels_suit(const km_builder *builder, km_axes slanted) {
  bool suit = builder->costs->panel_reals > 0 && builder->dimension > 1 &&
              builder->orbits->of_point == NULL;
  for (int a = 0; a < builder->dimension; a++) {
    suit &= builder->orbits->size[a] % 2 == 0;
  }
  if (!suit || slanted == 0) {
    return suit;
  }
  if (__builtin_popcount(slanted) == builder->dimension) {
    return false;
  }
  int order[3];
  order_axes(builder, slanted, order);
  return plane_fits(builder, order[1], order[2]);
}

/* Gives the orthonormal sine or cosine that is one output of a block, at one point. */
static double sinusoid(int size, int block, int output, int point) {
  const int wave = km_fold_wave(size, block, output);
  const double angle = KM_PI * (wave * (2 * point + 1) % (2 * size)) / size;
  const double norm = sqrt((wave == 0 || 2 * wave == size ? 1.0 : 2.0) / size);
  return norm * (km_fold_is_sine(block) ? sin(angle) : cos(angle));
}

static km_status build_transforms(const km_builder *builder, km_panel_axis *axis) {
  const int size = axis->size;
  const int reals = km_panel_matrix_reals(size);
  double *matrices = NULL;
  KM_HOST_ARRAY(builder->temporary, matrices, 2L * reals);
  for (int i = 0; i < reals; i++) {
    const km_panel_entry entry = km_panel_entry_at(size, i);
    if (!entry.is_padding) {
      matrices[i] = sinusoid(size, entry.block, entry.output, entry.input) *
                    km_fold_weight(size, entry.input);
      matrices[reals + i] = sinusoid(size, entry.block, entry.input, entry.output);
    }
  }
  KM_UPLOADED_ARRAY(builder->kept, axis->transforms[0], matrices, 2L * reals);
  axis->transforms[1] = axis->transforms[0] + reals;
  return KM_OK;
}

km_status km_panels_lay_out(const km_builder *builder, km_axes slanted, const int64_t tables[3],
                            km_panels *panels) {
  const int32_t *size = builder->orbits->size;
  const int32_t strides[3] = {size[1] * size[2], size[2], 1};
  int order[3];
  order_axes(builder, slanted, order);
  *panels =
      (km_panels){.dimension = builder->dimension,
                  .has_planes = builder->dimension == 3 && plane_fits(builder, order[1], order[2]),
                  .is_permuted = order[2] != 2};
  int32_t permuted = 1;
  for (int i = 2; i >= 0; i--) {
    const int a = order[i];
    km_panel_axis *axis = &panels->axes[i];
    *axis = (km_panel_axis){.size = size[a],
                            .stride = strides[a],
                            .work_stride = panels->is_permuted ? permuted : strides[a],
                            .table = tables[a]};
    permuted *= size[a];
  }
  if (slanted != 0) {
    km_panel_axis *plane = panels->axes + 1;
    KM_TRY(build_transforms(builder, &plane[0]));
    memcpy(plane[1].transforms, plane[0].transforms, sizeof plane->transforms);
    KM_TRY(plane[1].size == plane[0].size ? KM_OK : build_transforms(builder, &plane[1]));
  }
  return KM_OK;
}
