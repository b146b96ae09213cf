#include "dft/bands/cpu/transform.h"
#include "dft/bands/formulas.h"

enum {
  RUN = 256,              /* waves whose phases are kept at once */
  THREADED_WORK = 1 << 15 /* elements; waking threads for fewer does not pay */
};

static int threads_for(const km_context *context, int64_t elements) {
  return elements < THREADED_WORK ? 1 : context->threads;
}

static km_status arrange(km_context *context, const km_band_mesh *mesh, double scale,
                         const double *field, double *arranged) {
  const km_axis *axes = mesh->axes;
#pragma omp parallel for num_threads(threads_for(context, km_arranged_size(mesh)))
  for (int j = 0; j < axes[1].size; j++) {
    for (int i = 0; i < axes[0].size; i++) {
      const double *line = field + ((int64_t)i * axes[1].size + j) * axes[2].size;
      for (int k = 0; k < axes[2].size; k++) {
        arranged[km_arranged_index(mesh, i, j, k)] = scale * line[k];
      }
    }
  }
  return KM_OK;
}

static km_status collect(km_context *context, const km_band_mesh *mesh, double scale,
                         const double *arranged, double *field) {
  const km_axis *axes = mesh->axes;
#pragma omp parallel for num_threads(threads_for(context, km_arranged_size(mesh)))
  for (int j = 0; j < axes[1].size; j++) {
    for (int i = 0; i < axes[0].size; i++) {
      double *line = field + ((int64_t)i * axes[1].size + j) * axes[2].size;
      for (int k = 0; k < axes[2].size; k++) {
        line[k] += scale * arranged[km_arranged_index(mesh, i, j, k)];
      }
    }
  }
  return KM_OK;
}

static km_status shape(km_context *context, const km_waves *waves, const km_family *family,
                       bool with_gradient, double *shapes) {
#pragma omp parallel for num_threads(threads_for(context, 16 * waves->extent.waves))
  for (int64_t wave = 0; wave < waves->extent.waves; wave++) {
    km_shape_wave(waves, family, with_gradient, wave, shapes);
  }
  return KM_OK;
}

static km_status place(km_context *context, const km_waves *waves, const km_family *family,
                       const double *shapes, km_complex *columns) {
  const int64_t count = waves->extent.waves;
#pragma omp parallel for collapse(2) num_threads(threads_for(context, count * family->atoms))
  for (int64_t atom = 0; atom < family->atoms; atom++) {
    for (int64_t first = 0; first < count; first += RUN) {
      const int64_t length = km_min(RUN, count - first);
      km_complex phases[RUN];
      for (int64_t i = 0; i < length; i++) {
        phases[i] = km_atom_phase(waves, family, atom, first + i);
      }
      for (int f = 0; f < family->functions; f++) {
        const km_complex turn = km_momentum_phase(family->list[f].momentum);
        const double *values = shapes + f * waves->extent.stride + first;
        km_complex *column =
            columns + (atom * family->functions + f) * waves->extent.stride + first;
        for (int64_t i = 0; i < length; i++) {
          const km_complex phase = km_complex_product(phases[i], turn);
          column[i] = (km_complex){values[i] * phase.re, values[i] * phase.im};
        }
      }
    }
  }
  return KM_OK;
}

static km_status differentiate(km_context *context, const km_waves *waves, const km_family *family,
                               const double *shapes, const km_complex *partners, double *sums) {
#pragma omp parallel for num_threads(threads_for(context, waves->extent.waves * family->atoms))
  for (int64_t atom = 0; atom < family->atoms; atom++) {
    double own[KM_ATOM_SUMS] = {0};
    for (int64_t wave = 0; wave < waves->extent.waves; wave++) {
      km_differentiate_wave(waves, family, shapes, partners, atom, wave, own);
    }
    for (int i = 0; i < KM_ATOM_SUMS; i++) {
      sums[atom * KM_ATOM_SUMS + i] = own[i];
    }
  }
  return KM_OK;
}

static km_status couple(km_context *context, const km_coupling *coupling) {
  const km_projections *from = &coupling->projections;
#pragma omp parallel for num_threads(threads_for(context, (int64_t)from->rows * from->columns))
  for (int column = 0; column < from->columns; column++) {
    for (int row = 0; row < from->rows; row++) {
      km_couple_element(coupling, row, column);
    }
  }
  return KM_OK;
}

static km_status add_pairs(km_context *context, const km_projections *from, const double *weights,
                           double *pairs) {
#pragma omp parallel for num_threads(threads_for(context, (int64_t)from->rows * from->columns))
  for (int row = 0; row < from->rows; row++) {
    for (int other = 0; other < from->layout[row].count; other++) {
      km_add_pair(from, weights, row, other, pairs);
    }
  }
  return KM_OK;
}

static km_status add_noise(km_context *context, const km_waves *waves, uint64_t seed,
                           double amplitude, int columns, km_complex *block) {
#pragma omp parallel for num_threads(threads_for(context, columns * waves->extent.waves))
  for (int column = 0; column < columns; column++) {
    for (int64_t wave = 0; wave < waves->extent.waves; wave++) {
      km_add_noise(waves, seed, amplitude, column, wave, block);
    }
  }
  return KM_OK;
}

static km_status copy_pencil(km_context *context, const km_pencil_copy *copy) {
  (void)context;
  for (int column = 0; column < copy->size; column++) {
    for (int row = 0; row < copy->size; row++) {
      km_copy_pencil_element(copy, row, column);
    }
  }
  return KM_OK;
}

static km_status choose(km_context *context, const km_choice *choice) {
  (void)context;
  for (int column = 0; column < choice->count; column++) {
    for (int index = 0; index < choice->size * choice->width; index++) {
      km_choose_element(choice, index, column);
    }
  }
  return KM_OK;
}

static km_status precondition(km_context *context, const km_waves *waves, const double *kinetic,
                              const double *bands, int columns, km_complex *block) {
  const km_waves own = *waves; /* so that the loop need not read it again after each store */
#pragma omp parallel for num_threads(threads_for(context, own.extent.waves *columns))
  for (int column = 0; column < columns; column++) {
    const double band_kinetic = kinetic[(int)bands[column]];
    for (int64_t wave = 0; wave < own.extent.waves; wave++) {
      km_precondition_element(&own, band_kinetic, wave, block + column * own.extent.stride);
    }
  }
  return KM_OK;
}

static km_status populate(km_context *context, const km_waves *waves, const double *weights,
                          int columns, const km_complex *block, double *result) {
#pragma omp parallel for num_threads(threads_for(context, columns * waves->extent.waves))
  for (int64_t wave = 0; wave < waves->extent.waves; wave++) {
    result[wave] = km_wave_population(waves, weights, columns, block, wave);
  }
  return KM_OK;
}

const km_bands_kernels KM_ISA_NAME(km_bands_kernels) = {
    .lanes = KM_BAND_LANES,
    .scratch_size = KM_ISA_NAME(km_band_scratch_size),
    .apply = KM_ISA_NAME(km_band_apply),
    .accumulate = KM_ISA_NAME(km_band_accumulate),
    .arrange = arrange,
    .collect = collect,
    .shape = shape,
    .place = place,
    .differentiate = differentiate,
    .couple = couple,
    .add_pairs = add_pairs,
    .add_noise = add_noise,
    .copy_pencil = copy_pencil,
    .choose = choose,
    .precondition = precondition,
    .populate = populate,
};
