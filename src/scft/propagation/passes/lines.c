#include "scft/propagation/passes/lines.h"

km_bundle km_bundle_of_lines(const km_lines *lines) {
  return (km_bundle){__builtin_ctz(lines->axes), lines->origin, lines};
}

km_pass km_matrix_pass(int64_t lines, int64_t inputs, int64_t outputs) {
  return (km_pass){.kind = KM_PASS_MATRIX,
                   .lines = (int32_t)lines,
                   .inputs = inputs,
                   .outputs = outputs,
                   .pitch = km_round_up(outputs, 2),
                   .multiplier = -1};
}

int64_t km_gather_size(const km_pass *pass) {
  return km_round_up(pass->lines, KM_TILE) * km_pass_depth(pass);
}

int km_gather_threads(const km_builder *builder, const km_pass *pass) {
  const int64_t threaded_entries = 30000;
  return km_gather_size(pass) > threaded_entries ? builder->kept->context->threads : 1;
}

km_status km_pass_gather_from(const km_builder *builder, km_pass *pass, km_bundle bundle,
                              const km_point_layout *source) {
  int32_t *gather = NULL;
  KM_HOST_ARRAY(builder->temporary, gather, km_gather_size(pass));
#pragma omp parallel for num_threads(km_gather_threads(builder, pass))
  for (int64_t line = 0; line < pass->lines; line++) {
    for (int64_t row = 0; row < pass->inputs; row++) {
      gather[km_gather_entry(pass, line, row)] =
          (int32_t)km_layout_position(builder, source, km_bundle_point(bundle, line, row));
    }
  }
  KM_UPLOADED_ARRAY(builder->kept, pass->gather, gather, km_gather_size(pass));
  return KM_OK;
}

km_status km_pass_scatter_to_orbits(const km_builder *builder, km_pass *pass, km_bundle bundle) {
  int32_t *scatter = NULL;
  bool *is_written = NULL;
  KM_HOST_ARRAY(builder->temporary, scatter, pass->lines * pass->pitch);
  KM_HOST_ARRAY(builder->temporary, is_written, builder->orbits->count);
  for (int64_t line = 0; line < pass->lines; line++) {
    int32_t *entries = scatter + line * pass->pitch;
    entries[pass->pitch - 1] = -1;
    for (int64_t row = 0; row < pass->outputs; row++) {
      const int64_t orbit = km_orbit_at(builder->orbits, km_bundle_point(bundle, line, row));
      entries[row] = is_written[orbit] ? -1 : (int32_t)orbit;
      is_written[orbit] = true;
    }
  }
  KM_UPLOADED_ARRAY(builder->kept, pass->scatter, scatter, pass->lines * pass->pitch);
  return KM_OK;
}

void *km_upload_reals(const km_builder *builder, const double *values, int64_t count) {
  const size_t size = (size_t)km_real_bytes(builder->precision);
  void *reals = km_pool_host(builder->temporary, count, size);
  for (int64_t i = 0; reals != NULL && i < count; i++) {
    km_store_real(reals, i, builder->precision == KM_SINGLE, values[i]);
  }
  return reals == NULL ? NULL : km_pool_upload(builder->kept, reals, count, size);
}

km_circulant km_circulant_along(const km_lines *lines) {
  const int axis = __builtin_ctz(lines->axes);
  return (km_circulant){.axis = axis,
                        .size = lines->orbits->size[axis],
                        .rows = lines->rows,
                        .row_width = lines->row_width,
                        .row_members = lines->row_members};
}

/* This is km_circulant_column in extended precision. For n^2 the terms are large and nearly cancel,
 * and their rounding in double would let a field's mean leak into its stress. */
static void precise_column(int size, const double *eigenvalues, double *column) {
  long double cosines[KM_MAX_MATRIX_SIZE];
  for (int j = 0; j < size; j++) {
    cosines[j] = cosl(2 * acosl(-1) * j / size);
  }
  for (int d = 0; d < size; d++) {
    long double sum = 0;
    for (int j = 0; j < size; j++) {
      sum += eigenvalues[j] * cosines[j * d % size];
    }
    column[d] = (double)(sum / size);
  }
}

km_status km_square_pass(const km_builder *builder, const km_lines *lines,
                         const km_point_layout *source, int only, int power, km_pass *pass) {
  const km_circulant circulant = km_circulant_along(lines);
  const int size = circulant.size;
  double eigenvalues[KM_MAX_MATRIX_SIZE];
  double column[KM_MAX_MATRIX_SIZE] = {0};
  for (int j = 0; j < size; j++) {
    const bool is_kept = only < 0 || j == only || j == size - only;
    eigenvalues[j] = !is_kept ? 0 : power == 2 ? km_axis_square(size, j) : 1;
  }
  precise_column(size, eigenvalues, column);
  *pass = km_matrix_pass(lines->count, lines->rows, lines->rows);
  KM_TRY(km_pass_gather_from(builder, pass, km_bundle_of_lines(lines), source));
  const int height = km_pass_height(pass);
  const int entries = km_pass_depth(pass) * height;
  double *matrix = NULL;
  KM_HOST_ARRAY(builder->temporary, matrix, entries);
  for (int i = 0; i < entries; i++) {
    matrix[i] = km_circulant_entry(&circulant, column, i % height, i / height);
  }
  KM_ALLOCATE(pass->matrix, km_upload_reals(builder, matrix, entries));
  return KM_OK;
}
