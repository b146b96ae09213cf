/* The wave list's loops over arrays on the device, with the layouts of kmatter/wave_list.h. */
#ifndef KM_CRYSTAL_KERNELS_H
#define KM_CRYSTAL_KERNELS_H

#include "crystal/shells.h"

typedef struct km_wave_layout {
  int dimension;
  int32_t size[3];   /* of the spectrum */
  int32_t last_size; /* of the mesh's last axis */
  bool is_half;
  int64_t count;
} km_wave_layout;

typedef struct km_wave_kernels {
  km_status (*images)(km_context *context, km_wave_layout layout, const km_image_search *search,
                      int32_t *images);
  /* With a metric's derivative, this gives the derivative of |k|^2. */
  km_status (*squares)(km_context *context, km_wave_layout layout, const km_metric *metric,
                       const int32_t *images, double *squares);
  km_status (*weights)(km_context *context, km_wave_layout layout, int32_t *weights);
  /* km_sort_into_shells on the device, and the bytes of scratch that it needs. */
  km_status (*sort)(km_context *context, int64_t count, const double *squares, void *scratch,
                    km_shells *shells);
  km_status (*sort_bytes)(km_context *context, int64_t count, int64_t *bytes);
} km_wave_kernels;

KM_DECLARE_KERNELS(wave);

/* What those loops do for one wave. */

KM_INLINE void km_store_image(const km_wave_layout *layout, const km_image_search *search,
                              int64_t wave, int32_t *images) {
  int32_t image[3];
  km_unravel(layout->size, (int32_t)wave, image);
  km_shortest_image(search, image, image);
  for (int axis = 0; axis < 3; axis++) {
    if (axis < layout->dimension) {
      images[axis * layout->count + wave] = image[axis];
    }
  }
}

KM_INLINE double km_stored_square(const km_wave_layout *layout, const km_metric *metric,
                                  const int32_t *images, int64_t wave) {
  const int32_t image[3] = {images[wave], layout->dimension > 1 ? images[layout->count + wave] : 0,
                            layout->dimension > 2 ? images[2 * layout->count + wave] : 0};
  return km_wave_square(metric, image);
}

KM_INLINE int32_t km_wave_weight(const km_wave_layout *layout, int64_t wave) {
  const int32_t last_index = (int32_t)wave % (layout->last_size / 2 + 1);
  return layout->is_half ? km_half_spectrum_weight(last_index, layout->last_size) : 1;
}

#endif
