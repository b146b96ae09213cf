/* Fourier transforms by FFTW. */
#include "numeric/fft.h"

#include <fftw3.h>
#include <stdlib.h>

#include "core/fork.h"
#include "core/memory.h"

/* FFTW's planner is not thread-safe. */
KM_DEFINE_LOCK(planner_lock)

typedef struct fftw_pair {
  km_fft_shape shape;
  void *forward;
  void *backward;
} fftw_pair;

/* Gives FFTW the size and strides of each axis, and then those of the batch. */
static void describe(const km_fft_shape *shape, bool forward, fftw_iodim64 axes[4]) {
  if (shape->column_pitch > 0) {
    axes[0] = (fftw_iodim64){shape->size[0], shape->column_pitch, shape->column_pitch};
    axes[1] = (fftw_iodim64){shape->batch, 1, 1};
    return;
  }
  ptrdiff_t values = 1;
  ptrdiff_t waves = 1;
  for (int axis = shape->rank - 1; axis >= 0; axis--) {
    const ptrdiff_t size = shape->size[axis];
    axes[axis] = (fftw_iodim64){size, forward ? values : waves, forward ? waves : values};
    values *= size;
    waves *= axis == shape->rank - 1 ? size / 2 + 1 : size;
  }
  axes[shape->rank] =
      (fftw_iodim64){shape->batch, forward ? values : waves, forward ? waves : values};
}

/* FFTW has one set of functions for each precision, alike but for a prefix. */
#define DEFINE_FOR(prefix)                                                                         \
  static void *prefix##_make(const km_fft_shape *shape, bool forward, void *in, void *out) {       \
    fftw_iodim64 axes[4];                                                                          \
    describe(shape, forward, axes);                                                                \
    const int rank = shape->rank;                                                                  \
    const unsigned flags = FFTW_ESTIMATE;                                                          \
    prefix##_init_threads();                                                                       \
    prefix##_plan_with_nthreads(shape->threads > 1 ? shape->threads : 1);                          \
    if (shape->column_pitch > 0) {                                                                 \
      return prefix##_plan_guru64_dft(1, axes, 1, axes + 1, in, in,                                \
                                      forward ? FFTW_FORWARD : FFTW_BACKWARD, flags);              \
    }                                                                                              \
    return forward ? prefix##_plan_guru64_dft_r2c(rank, axes, 1, axes + rank, in, out, flags)      \
                   : prefix##_plan_guru64_dft_c2r(rank, axes, 1, axes + rank, in, out, flags);     \
  }                                                                                                \
  static void prefix##_run(const fftw_pair *pair, bool forward, void *in, void *out) {             \
    if (pair->shape.column_pitch > 0) {                                                            \
      prefix##_execute_dft(forward ? pair->forward : pair->backward, in, out);                     \
    } else if (forward) {                                                                          \
      prefix##_execute_dft_r2c(pair->forward, in, out);                                            \
    } else {                                                                                       \
      prefix##_execute_dft_c2r(pair->backward, in, out);                                           \
    }                                                                                              \
  }
DEFINE_FOR(fftw)
DEFINE_FOR(fftwf)

static km_status create(km_context *context, const km_fft_shape *shape, void **plan) {
  KM_ALLOCATE(*plan, km_new_object(context, sizeof(fftw_pair)));
  fftw_pair *pair = *plan;
  pair->shape = *shape;
  /* FFTW's planner needs arrays, though FFTW_ESTIMATE does not touch them. FFTW_MEASURE would take
   * longer than most solves, and change the rounding from run to run. */
  const int64_t pitch = shape->column_pitch;
  const int64_t waves = pitch > 0 ? shape->size[0] * pitch : km_fft_waves(shape) * shape->batch;
  const int64_t bytes = 2 * km_real_bytes(shape->precision) * waves;
  void *values = NULL;
  void *spectrum = NULL;
  km_status status = km_host_memory.allocate(context, bytes, &values);
  status = status == KM_OK ? km_host_memory.allocate(context, bytes, &spectrum) : status;
  if (status == KM_OK) {
    void *(*make)(const km_fft_shape *, bool, void *, void *) =
        shape->precision == KM_SINGLE ? fftwf_make : fftw_make;
    pthread_mutex_lock(&planner_lock);
    pair->forward = make(shape, true, values, spectrum);
    pair->backward = make(shape, false, spectrum, values);
    pthread_mutex_unlock(&planner_lock);
  }
  km_host_memory.release(context, values);
  km_host_memory.release(context, spectrum);
  KM_TRY(status);
  if (pair->forward == NULL || pair->backward == NULL) {
    return KM_FAIL(context, KM_ERROR_MEMORY,
                   "FFTW could not plan a transform of %.4g MB; use a smaller mesh",
                   (double)bytes / 1e6);
  }
  return KM_OK;
}

static km_status execute(km_context *context, void *plan, bool forward, void *input, void *output) {
  (void)context;
  const fftw_pair *pair = plan;
  (pair->shape.precision == KM_SINGLE ? fftwf_run : fftw_run)(pair, forward, input, output);
  return KM_OK;
}

static void destroy(km_context *context, void *plan) {
  (void)context;
  fftw_pair *pair = plan;
  pthread_mutex_lock(&planner_lock);
  if (pair->shape.precision == KM_SINGLE) {
    fftwf_destroy_plan(pair->forward);
    fftwf_destroy_plan(pair->backward);
  } else {
    fftw_destroy_plan(pair->forward);
    fftw_destroy_plan(pair->backward);
  }
  pthread_mutex_unlock(&planner_lock);
  free(pair);
}

const km_fft_kernels km_fftw_kernels = {.create = create, .execute = execute, .destroy = destroy};
