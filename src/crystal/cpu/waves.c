#include "core/vector.h"
#include "crystal/kernels.h"

/* Below this many waves, waking threads costs more than it saves. */
static const int64_t threaded_waves = 30000;

static km_status find_images(km_context *context, km_wave_layout layout,
                             const km_image_search *search, int32_t *images) {
#pragma omp parallel for num_threads(context->threads) if (layout.count > threaded_waves)
  for (int64_t wave = 0; wave < layout.count; wave++) {
    km_store_image(&layout, search, wave, images);
  }
  return KM_OK;
}

static km_status find_squares(km_context *context, km_wave_layout layout, const km_metric *metric,
                              const int32_t *images, double *squares) {
#pragma omp parallel for num_threads(context->threads) if (layout.count > threaded_waves)
  for (int64_t wave = 0; wave < layout.count; wave++) {
    squares[wave] = km_stored_square(&layout, metric, images, wave);
  }
  return KM_OK;
}

static km_status find_weights(km_context *context, km_wave_layout layout, int32_t *weights) {
#pragma omp parallel for num_threads(context->threads) if (layout.count > threaded_waves)
  for (int64_t wave = 0; wave < layout.count; wave++) {
    weights[wave] = km_wave_weight(&layout, wave);
  }
  return KM_OK;
}

static km_status sort(km_context *context, int64_t count, const double *squares, void *scratch,
                      km_shells *shells) {
  (void)context;
  km_sort_into_shells(count, squares, scratch, shells);
  return KM_OK;
}

static km_status sort_bytes(km_context *context, int64_t count, int64_t *bytes) {
  (void)context;
  *bytes = 2 * count * (int64_t)sizeof(double);
  return KM_OK;
}

const km_wave_kernels KM_ISA_NAME(km_wave_kernels) = {.images = find_images,
                                                      .squares = find_squares,
                                                      .weights = find_weights,
                                                      .sort = sort,
                                                      .sort_bytes = sort_bytes};
