#include "scft/propagation/passes/transform.h"

/* A transform that is being built. `size` is the shape of a plane, and `count` that of its half
 * spectrum. */
typedef struct plan {
  const km_builder *builder;
  const km_lines *planes;
  const km_point_layout *source;
  km_transform *transform;
  int rank, axes[3];
  int64_t size[3], count[3];
  bool is_whole;
} plan;

/* Turns `index`, in a stack of planes of shape `extent`, into a mesh point and a plane number.
 * Unless `skipped` is -1, that axis is left out, so that `index` counts the lines along it. */
static km_mesh_point decode(const plan *p, const int64_t *extent, int skipped, int64_t index,
                            int64_t *plane) {
  int32_t at[3] = {0};
  for (int i = p->rank - 1; i >= 0; i--) {
    if (i != skipped) {
      at[i] = (int32_t)(index % extent[i]);
      index /= extent[i];
    }
  }
  *plane = index;
  km_mesh_point point = p->planes->origin[index];
  for (int i = 0; i < p->rank; i++) {
    point.at[p->axes[i]] = at[i];
  }
  return point;
}

static km_wave wave_at(const plan *p, km_mesh_point point, int64_t plane) {
  km_wave wave = {{0}, 0};
  for (int i = 0; i < p->rank; i++) {
    wave.index[p->axes[i]] = point.at[p->axes[i]];
  }
  const int32_t last = point.at[p->axes[p->rank - 1]];
  wave.weight =
      p->planes->copies[plane] * km_half_spectrum_weight(last, (int32_t)p->size[p->rank - 1]);
  return wave;
}

/* Gives the layout of planes of real values whose rows, along the last axis, are `pitch` apart. */
static km_point_layout real_layout(const plan *p, int64_t pitch, int64_t alignment) {
  km_point_layout layout = {.lines = p->planes};
  int64_t stride = 1;
  for (int i = p->rank - 1; i >= 0; i--) {
    layout.stride[p->axes[i]] = stride;
    stride *= i == p->rank - 1 ? pitch : p->size[i];
  }
  layout.line_stride = km_round_up(stride, alignment);
  return layout;
}

static km_pass pick_pass(int64_t outputs) {
  return (km_pass){
      .kind = KM_PASS_PICK, .lines = 1, .outputs = outputs, .pitch = outputs, .multiplier = -1};
}

/* Builds the passes that copy from orbits to dense planes and back. A whole mesh with no symmetry
 * is dense already, and needs no tables. */
static km_status build_picks(const plan *p, km_pass *expand, km_pass *reduce) {
  const km_builder *builder = p->builder;
  const km_orbits *orbits = builder->orbits;
  const km_transform *transform = p->transform;
  const int64_t stride = transform->layout.line_stride;
  *expand = pick_pass(p->planes->count * stride);
  *reduce = pick_pass(orbits->count);
  if (p->is_whole && orbits->of_point != NULL) {
    expand->outputs = orbits->points;
    int32_t *of_point = NULL;
    KM_HOST_ARRAY(builder->temporary, of_point, orbits->points);
    km_orbits_spread(orbits, of_point);
    KM_UPLOADED_ARRAY(builder->kept, expand->gather, of_point, orbits->points);
    KM_UPLOADED_ARRAY(builder->kept, reduce->gather, orbits->first, orbits->count);
  } else if (!p->is_whole) {
    int32_t *gather = NULL;
    KM_HOST_ARRAY(builder->temporary, gather, expand->outputs);
    for (int64_t i = 0; i < p->planes->count * transform->plane_points; i++) {
      int64_t plane = 0;
      const km_mesh_point point = decode(p, p->size, -1, i, &plane);
      gather[plane * stride + i % transform->plane_points] =
          (int32_t)km_layout_position(builder, p->source, point);
    }
    KM_UPLOADED_ARRAY(builder->kept, expand->gather, gather, expand->outputs);
  }
  return KM_OK;
}

static void append_pass(km_pass_list *list, km_pass_kind kind, int64_t lines, int64_t inputs,
                        int64_t outputs, int64_t pitch, const km_fft *fft) {
  list->passes[list->count++] = (km_pass){.kind = kind,
                                          .lines = (int32_t)lines,
                                          .inputs = inputs,
                                          .outputs = outputs,
                                          .pitch = pitch,
                                          .multiplier = -1,
                                          .fft = fft};
}

static km_status append_whole_ffts(const plan *p, const km_fft_shape *shape) {
  km_transform *transform = p->transform;
  const int64_t lines = p->planes->count;
  const int64_t values = transform->layout.line_stride;
  const int64_t pitch = 2 * transform->wave_count / lines;
  append_pass(&transform->forward, KM_PASS_FORWARD, lines, values, 2 * km_fft_waves(shape), pitch,
              transform->fft);
  append_pass(&transform->backward, KM_PASS_BACKWARD, lines, pitch, transform->plane_points, values,
              transform->fft);
  return km_fft_create(p->builder->kept->context, shape, transform->fft);
}

/* FFTW needs each layer across the first axis to start on 16 bytes. */
static bool takes_two_passes(const plan *p) {
  const int64_t least = p->builder->costs->split_fft_points;
  const int64_t real = km_real_bytes(p->builder->precision);
  const bool is_aligned =
      p->size[1] * p->size[2] * real % 16 == 0 && 2 * p->count[1] * p->count[2] * real % 16 == 0;
  return least > 0 && p->transform->plane_points >= least && p->planes->count == 1 && p->rank > 1 &&
         is_aligned;
}

static km_status append_split_ffts(const plan *p) {
  km_context *context = p->builder->kept->context;
  km_transform *transform = p->transform;
  km_fft *plans = transform->fft;
  const km_fft_shape layer = {.rank = p->rank - 1,
                              .size = {p->size[1], p->size[2]},
                              .batch = 1,
                              .precision = p->builder->precision};
  const int64_t lines = p->size[0];
  const int64_t values = km_fft_points(&layer);
  const int64_t waves = p->count[1] * p->count[2];
  const int64_t pitch = 2 * waves;
  append_pass(&transform->forward, KM_PASS_FORWARD, lines, values, pitch, pitch, plans);
  append_pass(&transform->forward, KM_PASS_FORWARD_COLUMNS, lines, pitch, pitch, pitch, plans + 1);
  append_pass(&transform->backward, KM_PASS_BACKWARD_COLUMNS, lines, pitch, pitch, pitch,
              plans + 1);
  append_pass(&transform->backward, KM_PASS_BACKWARD, lines, pitch, values, values, plans);
  km_fft_shape columns = {.rank = 1,
                          .size = {lines},
                          .batch = KM_FFT_COLUMNS,
                          .precision = layer.precision,
                          .column_pitch = waves};
  KM_TRY(km_fft_create(context, &layer, &plans[0]));
  KM_TRY(waves >= KM_FFT_COLUMNS ? km_fft_create(context, &columns, &plans[1]) : KM_OK);
  columns.batch = waves % KM_FFT_COLUMNS;
  return columns.batch > 0 ? km_fft_create(context, &columns, &plans[2]) : KM_OK;
}

static km_status build_ffts(const plan *p) {
  km_transform *transform = p->transform;
  const km_propagation_costs *costs = p->builder->costs;
  const km_fft_shape shape = {.rank = p->rank,
                              .size = {p->size[0], p->size[1], p->size[2]},
                              .batch = costs->batches_ffts ? p->planes->count : 1,
                              .precision = p->builder->precision};
  const int64_t alignment = costs->fft_alignment;
  const int64_t waves = km_fft_waves(&shape);
  const int64_t wave_pitch = km_round_up(waves, alignment);
  transform->layout = real_layout(p, p->size[p->rank - 1], alignment);
  transform->wave_count = p->planes->count * wave_pitch;
  KM_HOST_ARRAY(p->builder->kept, transform->waves, transform->wave_count);
  for (int64_t i = 0; i < p->planes->count * waves; i++) {
    int64_t plane = 0;
    const km_mesh_point point = decode(p, p->count, -1, i, &plane);
    transform->waves[plane * wave_pitch + i % waves] = wave_at(p, point, plane);
  }

  km_pass expand;
  km_pass reduce;
  KM_TRY(build_picks(p, &expand, &reduce));
  if (expand.gather != NULL) {
    transform->forward.passes[transform->forward.count++] = expand;
  }
  KM_TRY(takes_two_passes(p) ? append_split_ffts(p) : append_whole_ffts(p, &shape));
  if (p->is_whole) {
    transform->backward.passes[transform->backward.count++] = reduce;
  }
  return KM_OK;
}

static int64_t lines_along(const plan *p, int along) {
  return p->planes->count * p->count[0] * p->count[1] * p->count[2] / p->count[along];
}

/* Gives the index of a wave's real part in the output of the pass along axes[along]. */
static int64_t wave_position(const plan *p, int along, int64_t plane, km_mesh_point point) {
  int64_t line = plane;
  for (int i = 0; i < p->rank; i++) {
    line = i == along ? line : line * p->count[i] + point.at[p->axes[i]];
  }
  return 2 * (line * p->count[along] + point.at[p->axes[along]]);
}

/* Makes the pass along axes[along] read the output of the pass along axes[from]. */
static km_status gather_waves(const plan *p, km_pass *pass, int along, int from) {
  int32_t *gather = NULL;
  KM_HOST_ARRAY(p->builder->temporary, gather, km_gather_size(pass));
#pragma omp parallel for num_threads(km_gather_threads(p->builder, pass))
  for (int64_t line = 0; line < pass->lines; line++) {
    int64_t plane = 0;
    km_mesh_point point = decode(p, p->count, along, line, &plane);
    const int64_t first = wave_position(p, from, plane, point);
    point.at[p->axes[along]] = 1;
    const int64_t stride = wave_position(p, from, plane, point) - first;
    for (int64_t input = 0; input < pass->inputs; input++) {
      gather[km_gather_entry(pass, line, input)] =
          (int32_t)(first + input / 2 * stride + input % 2);
    }
  }
  KM_UPLOADED_ARRAY(p->builder->kept, pass->gather, gather, km_gather_size(pass));
  return KM_OK;
}

/* The DFT along an axis as a real matrix: complex numbers are pairs of rows or columns. The last
 * axis has real values on one side, and on the way back counts each wave with its conjugate. */
static km_status build_dft_matrix(const plan *p, km_pass *pass, int along, bool forward) {
  const int64_t size = p->size[along];
  const int input_parts = along == p->rank - 1 && forward ? 1 : 2;
  const int output_parts = along == p->rank - 1 && !forward ? 1 : 2;
  const int64_t height = km_pass_height(pass);
  km_complex *roots = NULL;
  double *matrix = NULL;
  KM_HOST_ARRAY(p->builder->temporary, roots, size);
  KM_HOST_ARRAY(p->builder->temporary, matrix, km_pass_depth(pass) * height);
  for (int64_t j = 0; j < size; j++) {
    const double angle = (forward ? -2 : 2) * KM_PI * (double)j / (double)size;
    roots[j] = (km_complex){cos(angle), 2 * j == size ? 0 : sin(angle)};
  }
  for (int64_t input = 0; input < pass->inputs; input++) {
    const int64_t j = input / input_parts;
    const double weight = output_parts == 1 && j != 0 && 2 * j != size ? 2 : 1;
    const km_complex unit = input % input_parts == 0 ? (km_complex){1, 0} : (km_complex){0, 1};
    int64_t turn = 0; /* This is j k modulo the size. */
    for (int64_t k = 0; k < pass->outputs / output_parts; k++) {
      const km_complex entry = km_complex_product(roots[turn], unit);
      turn += turn + j < size ? j : j - size;
      matrix[input * height + k * output_parts] = weight * entry.re;
      if (output_parts == 2) {
        matrix[input * height + 2 * k + 1] = entry.im;
      }
    }
  }
  KM_ALLOCATE(pass->matrix, km_upload_reals(p->builder, matrix, km_pass_depth(pass) * height));
  return KM_OK;
}

static km_status build_real_passes(const plan *p) {
  km_transform *transform = p->transform;
  const int last = p->rank - 1;
  const int64_t lines = lines_along(p, last);
  km_mesh_point *origins = NULL;
  KM_HOST_ARRAY(p->builder->temporary, origins, lines);
  for (int64_t line = 0; line < lines; line++) {
    int64_t plane = 0;
    origins[line] = decode(p, p->count, last, line, &plane);
  }
  const km_bundle bundle = {p->axes[last], origins, NULL};
  km_pass *forward = &transform->forward.passes[0];
  *forward = km_matrix_pass(lines, p->size[last], 2 * p->count[last]);
  KM_TRY(km_pass_gather_from(p->builder, forward, bundle, p->source));
  KM_TRY(build_dft_matrix(p, forward, last, true));

  km_pass *backward = &transform->backward.passes[last];
  *backward = km_matrix_pass(lines, 2 * p->count[last], p->size[last]);
  KM_TRY(gather_waves(p, backward, last, last > 0 ? last - 1 : 0));
  KM_TRY(build_dft_matrix(p, backward, last, false));
  transform->layout = real_layout(p, backward->pitch, 1);
  return p->is_whole ? km_pass_scatter_to_orbits(p->builder, backward, bundle) : KM_OK;
}

/* The forward transform runs from the last axis to the first, whose pass leaves the spectrum. */
static km_status build_matrices(const plan *p) {
  km_transform *transform = p->transform;
  transform->forward.count = p->rank;
  transform->backward.count = p->rank;
  KM_TRY(build_real_passes(p));
  for (int along = 0; along < p->rank - 1; along++) {
    km_pass *forward = &transform->forward.passes[p->rank - 1 - along];
    km_pass *backward = &transform->backward.passes[along];
    *forward = km_matrix_pass(lines_along(p, along), 2 * p->size[along], 2 * p->size[along]);
    *backward = *forward;
    KM_TRY(gather_waves(p, forward, along, along + 1));
    KM_TRY(gather_waves(p, backward, along, along > 0 ? along - 1 : 0));
    KM_TRY(build_dft_matrix(p, forward, along, true));
    KM_TRY(build_dft_matrix(p, backward, along, false));
  }
  transform->wave_count = lines_along(p, 0) * p->count[0];
  KM_HOST_ARRAY(p->builder->kept, transform->waves, transform->wave_count);
  km_wave *wave = transform->waves;
  for (int64_t line = 0; line < lines_along(p, 0); line++) {
    int64_t plane = 0;
    km_mesh_point point = decode(p, p->count, 0, line, &plane);
    for (int32_t *at = &point.at[p->axes[0]]; *at < p->count[0]; ++*at) {
      *wave++ = wave_at(p, point, plane);
    }
  }
  return KM_OK;
}

km_status km_transform_build(const km_builder *builder, const km_lines *planes,
                             const km_point_layout *source, bool by_matrices,
                             km_transform *transform) {
  *transform = (km_transform){.plane_points = 1};
  plan p = {builder, planes, source, transform, .size = {1, 1, 1}, .count = {1, 1, 1}};
  km_axes left = planes->axes;
  do {
    const int axis = __builtin_ctz(left);
    left &= left - 1;
    p.axes[p.rank] = axis;
    p.size[p.rank] = builder->orbits->size[axis];
    p.count[p.rank] = left == 0 ? p.size[p.rank] / 2 + 1 : p.size[p.rank];
    transform->plane_points *= p.size[p.rank++];
  } while (left != 0 && p.rank < 3);
  p.is_whole = p.rank == builder->dimension;
  return by_matrices ? build_matrices(&p) : build_ffts(&p);
}
