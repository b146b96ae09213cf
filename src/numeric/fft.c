#include "numeric/fft.h"

km_status km_fft_create(km_context *context, const km_fft_shape *shape, km_fft *fft) {
  *fft = (km_fft){.context = context, .kernels = &km_fftw_kernels};
  if (context->cuda != NULL && !shape->on_host) {
    const void *table = NULL;
    KM_TRY(km_plugin_load(context, "cufft", &table));
    fft->kernels = table;
  }
  const km_status status = fft->kernels->create(context, shape, &fft->plan);
  if (status != KM_OK) {
    km_fft_destroy(fft);
  }
  return status;
}

void km_fft_destroy(km_fft *fft) {
  if (fft->plan != NULL) {
    fft->kernels->destroy(fft->context, fft->plan);
    fft->plan = NULL;
  }
}
