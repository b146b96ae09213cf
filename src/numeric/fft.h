/* Fast Fourier transforms: FFTW on the CPU and cuFFT on the GPU, or our own. */
#ifndef KM_NUMERIC_FFT_H
#define KM_NUMERIC_FFT_H

#include "core/context.h"

/* `batch` real arrays, one after another, each with its last axis fastest. A spectrum has
 * its last axis cut to size / 2 + 1. */
typedef struct km_fft_shape {
  int rank;
  int64_t size[3];
  int64_t batch;
  km_precision precision;
  bool on_host;     /* host memory, whatever the context's device */
  int threads;      /* for FFTW; a plan with 0 or 1 may be run by several threads at once */
  bool prefers_own; /* use our own transforms if possible, since they load no library */
  /* On the host and with rank 1, this may ask for complex columns that lie side by side instead,
   * and are transformed in place. It counts the complex numbers from one row to the next. */
  int64_t column_pitch;
} km_fft_shape;

typedef struct km_fft_kernels {
  km_status (*create)(km_context *context, const km_fft_shape *shape, void **plan);
  km_status (*execute)(km_context *context, void *plan, bool forward, void *input, void *output);
  void (*destroy)(km_context *context, void *plan);
} km_fft_kernels;

extern const km_fft_kernels km_fftw_kernels;

typedef struct km_fft {
  km_context *context;
  const km_fft_kernels *kernels;
  void *plan;
} km_fft;

km_status km_fft_create(km_context *context, const km_fft_shape *shape, km_fft *fft);
/* Call this even if km_fft_create failed. It also accepts a zeroed struct. */
void km_fft_destroy(km_fft *fft);

/* The forward transform is F(G) = sum_r f(r) exp(-i G.r), and the backward one has the other sign;
 * neither is normalised. The arrays are separate and aligned to 16 bytes. The backward transform
 * overwrites its input. */
static inline km_status km_fft_forward(const km_fft *fft, const void *values, void *spectrum) {
  return fft->kernels->execute(fft->context, fft->plan, true, (void *)values, spectrum);
}

static inline km_status km_fft_backward(const km_fft *fft, void *spectrum, void *values) {
  return fft->kernels->execute(fft->context, fft->plan, false, spectrum, values);
}

static inline int64_t km_fft_points(const km_fft_shape *shape) {
  int64_t points = 1;
  for (int axis = 0; axis < shape->rank; axis++) {
    points *= shape->size[axis];
  }
  return points;
}

static inline int64_t km_fft_waves(const km_fft_shape *shape) {
  const int64_t last = shape->size[shape->rank - 1];
  return km_fft_points(shape) / last * (last / 2 + 1);
}

#endif
