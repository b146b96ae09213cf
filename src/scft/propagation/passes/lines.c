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

km_pass km_quartered_pass(const km_lines *lines) {
  km_pass pass = {.kind = KM_PASS_QUARTERED,
                  .lines = (int32_t)lines->count,
                  .inputs = lines->rows,
                  .stride = 1};
  for (int a = __builtin_ctz(lines->axes) + 1; a < 3; a++) {
    pass.stride *= lines->orbits->size[a];
  }
  return pass;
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

/* Gives the row to which the shift by half a line takes this one. */
static int32_t shifted_row(const km_lines *lines, int32_t row) {
  const int32_t size = lines->orbits->size[__builtin_ctz(lines->axes)];
  return lines->row_of[(lines->row_members[(int64_t)row * lines->row_width] + size / 2) % size];
}

/* A line that is folded already has lost its mirror. Few lines would not fill a vector. */
int km_count_blocks(const km_lines *lines, const km_pass_costs *costs) {
  const int32_t size = lines->orbits->size[__builtin_ctz(lines->axes)];
  if (!costs->splits_circulants || lines->count < 4 || lines->rows < 4) {
    return 1;
  }
  const bool has_shift =
      size % 2 == 0 && (shifted_row(lines, 0) != 0 || shifted_row(lines, 1) != 1);
  return (lines->rows == size ? 2 : 1) * (has_shift ? 2 : 1);
}

km_status km_split_along(const km_builder *builder, const km_lines *lines, km_split *split) {
  const int blocks = km_count_blocks(lines, &builder->costs->nanoseconds);
  *split = (km_split){0};
  if (blocks == 1) {
    return KM_OK;
  }
  const bool has_mirror = lines->rows == lines->orbits->size[__builtin_ctz(lines->axes)];
  int32_t *members = NULL;
  KM_HOST_ARRAY(builder->kept, members, (int64_t)lines->rows * blocks);
  *split = (km_split){.blocks = blocks, .members = members};
  for (int32_t row = 0; row < lines->rows; row++) {
    int32_t *set = members + (int64_t)split->sets * blocks;
    bool is_first = true;
    set[0] = row;
    for (int m = 1; m < blocks; m++) {
      set[m] = has_mirror && m % 2 == 1 ? lines->rows - 1 - set[m - 1] : shifted_row(lines, row);
      is_first &= set[m] >= row;
    }
    split->sets += is_first;
  }
  return KM_OK;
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
  km_circulant circulant = km_circulant_along(lines);
  KM_TRY(km_split_along(builder, lines, &circulant.split));
  const int size = circulant.size;
  double eigenvalues[KM_MAX_MATRIX_SIZE];
  double column[KM_MAX_MATRIX_SIZE] = {0};
  for (int j = 0; j < size; j++) {
    const bool is_kept = only < 0 || j == only || j == size - only;
    eigenvalues[j] = !is_kept ? 0 : power == 2 ? km_axis_square(size, j) : 1;
  }
  precise_column(size, eigenvalues, column);
  *pass = source == NULL ? km_quartered_pass(lines)
                         : km_matrix_pass(lines->count, lines->rows, lines->rows);
  KM_TRY(source == NULL ? KM_OK
                        : km_pass_gather_from(builder, pass, km_bundle_of_lines(lines), source));
  pass->split = circulant.split;
  const bool is_split = pass->split.blocks > 0;
  const int height = km_pass_height(pass);
  const int entries = is_split ? (int)km_split_size(&pass->split) : km_pass_depth(pass) * height;
  double *matrix = NULL;
  KM_HOST_ARRAY(builder->temporary, matrix, entries);
  for (int i = 0; i < entries; i++) {
    matrix[i] = is_split ? km_split_entry(&circulant, column, i)
                         : km_circulant_entry(&circulant, column, i % height, i / height);
  }
  KM_ALLOCATE(pass->matrix, km_upload_reals(builder, matrix, entries));
  return KM_OK;
}
