#include "scft/propagation/passes/box_transform.h"

km_status km_product_set_open(km_pool *pool, const km_box *box, km_product_set *set) {
  *set = (km_product_set){.box = box};
  for (int a = 0; a < 3; a++) {
    set->harmonics[a] = box->size[a] + 1;
    KM_HOST_ARRAY(pool, set->column_of[a], set->harmonics[a]);
  }
  KM_HOST_ARRAY(pool, set->line_of, (int64_t)set->harmonics[1] * set->harmonics[2]);
  return KM_OK;
}

void km_product_set_add(km_product_set *set, const int32_t wave[3]) {
  km_box_product products[KM_MAX_PRODUCTS];
  const int count = km_box_expand(set->box, wave, products);
  for (const km_box_product *product = products; product < products + count; product++) {
    *km_product_line(set, product) = 1;
    for (int a = 0; a < 3; a++) {
      set->column_of[a][product->harmonic[a]] = 1;
    }
  }
}

/* Replaces each mark by its number and each zero by -1, and counts the marks. */
static int32_t number_marks(int32_t *marks, int32_t length) {
  int32_t count = 0;
  for (int32_t i = 0; i < length; i++) {
    marks[i] = marks[i] != 0 ? count++ : -1;
  }
  return count;
}

void km_product_set_number(km_product_set *set) {
  for (int a = 0; a < 3; a++) {
    set->columns[a] = number_marks(set->column_of[a], set->harmonics[a]);
  }
  set->lines = number_marks(set->line_of, set->harmonics[1] * set->harmonics[2]);
}

/* Gives the pass its matrix of cosines and sines. Only the analysis weighs the rows of the box. */
static km_status build_matrix(const km_builder *builder, const km_product_set *set, int axis,
                              bool is_analysis, km_pass *pass) {
  const km_box *box = set->box;
  const int32_t size = box->size[axis];
  const int64_t height = km_pass_height(pass);
  double *roots = NULL;
  double *matrix = NULL;
  KM_HOST_ARRAY(builder->temporary, roots, 2L * size);
  KM_HOST_ARRAY(builder->temporary, matrix, km_pass_depth(pass) * height);
  for (int64_t j = 0; j < size; j++) {
    const double angle = 2 * KM_PI * (double)j / size;
    roots[2 * j] = cos(angle);
    roots[2 * j + 1] = 2 * j == size ? 0 : sin(angle);
  }
  for (int32_t harmonic = 0; harmonic < set->harmonics[axis]; harmonic++) {
    const int64_t column = set->column_of[axis][harmonic];
    for (int64_t row = 0; column >= 0 && row < box->points.rows[axis]; row++) {
      const double entry =
          roots[harmonic / 2 * box->points.coordinates[axis][row] % size * 2 + harmonic % 2];
      matrix[is_analysis ? row * height + column : column * height + row] =
          is_analysis ? box->points.weights[axis][row] * entry : entry;
    }
  }
  KM_ALLOCATE(pass->matrix, km_upload_reals(builder, matrix, km_pass_depth(pass) * height));
  return KM_OK;
}

/* Counts the lines of the pass along an axis. The axes before it are in the box, and those after it
 * have harmonics. */
static int64_t lines_along(const km_product_set *set, int axis) {
  const int32_t *rows = set->box->points.rows;
  return axis == 0 ? set->lines : (int64_t)rows[0] * (axis == 1 ? set->columns[2] : rows[1]);
}

/* Fills one line of a gather table with positions that are `stride` apart. */
static void gather_evenly(const km_pass *pass, int64_t line, int64_t first, int64_t stride,
                          int32_t *gather) {
  for (int64_t input = 0; input < pass->inputs; input++) {
    gather[km_gather_entry(pass, line, input)] = (int32_t)(first + input * stride);
  }
}

/* Fills the gather table of the analysis along an axis. The pass before it has left its outputs as
 * [row 0][row 1][column 2], or as [row 0][column 2][column 1]. */
static void gather_for_analysis(const km_builder *builder, const km_product_set *set, int axis,
                                const km_pass *pass, int32_t *gather) {
  const km_box *box = set->box;
  if (axis == builder->dimension - 1) {
    for (int32_t line = 0; line < pass->lines; line++) {
      const int32_t *orbits = builder->orbits->of_point + line * pass->inputs;
      for (int32_t row = 0; row < pass->inputs; row++) {
        gather[km_gather_entry(pass, line, row)] = orbits[row];
      }
    }
    return;
  }
  const int64_t pitch = pass[-1].pitch;
  const int64_t columns = set->columns[2];
  for (int64_t line = 0; axis == 1 && line < pass->lines; line++) {
    gather_evenly(pass, line, line / columns * box->points.rows[1] * pitch + line % columns, pitch,
                  gather);
  }
  for (int32_t pair = 0; axis == 0 && pair < set->harmonics[1] * set->harmonics[2]; pair++) {
    if (set->line_of[pair] >= 0) {
      const int64_t first = set->column_of[2][pair / set->harmonics[1]] * pitch +
                            set->column_of[1][pair % set->harmonics[1]];
      gather_evenly(pass, set->line_of[pair], first, columns * pitch, gather);
    }
  }
}

km_status km_box_analysis(const km_builder *builder, const km_product_set *set,
                          km_pass_list *list) {
  *list = (km_pass_list){0};
  for (int axis = builder->dimension - 1; axis >= 0; axis--) {
    km_pass *pass = &list->passes[list->count++];
    *pass = km_matrix_pass(lines_along(set, axis), set->box->points.rows[axis], set->columns[axis]);
    int32_t *gather = NULL;
    KM_HOST_ARRAY(builder->temporary, gather, km_gather_size(pass));
    gather_for_analysis(builder, set, axis, pass, gather);
    KM_UPLOADED_ARRAY(builder->kept, pass->gather, gather, km_gather_size(pass));
    KM_TRY(build_matrix(builder, set, axis, true, pass));
  }
  return KM_OK;
}

km_pass km_box_synthesis_start(const km_product_set *set) {
  return km_matrix_pass(set->lines + 1, set->columns[0], set->box->points.rows[0]);
}

/* The second pass of the synthesis has the lines [column 2][row 0]. A pair of harmonics that the
 * set lacks reads the first pass's extra line, which is zero. */
static void gather_pairs(const km_product_set *set, const km_pass *pass, int32_t *gather) {
  const int64_t rows = set->box->points.rows[0];
  for (int32_t pair = 0; pair < set->harmonics[1] * set->harmonics[2]; pair++) {
    const int64_t input = set->column_of[1][pair % set->harmonics[1]];
    const int64_t column = set->column_of[2][pair / set->harmonics[1]];
    const int64_t source = set->line_of[pair] < 0 ? set->lines : set->line_of[pair];
    for (int64_t row = 0; input >= 0 && column >= 0 && row < rows; row++) {
      gather[km_gather_entry(pass, column * rows + row, input)] =
          (int32_t)(source * pass[-1].pitch + row);
    }
  }
}

static km_status gather_for_synthesis(const km_builder *builder, const km_product_set *set,
                                      int axis, km_pass *pass) {
  const int32_t *rows = set->box->points.rows;
  const int64_t pitch = pass[-1].pitch;
  int32_t *gather = NULL;
  KM_HOST_ARRAY(builder->temporary, gather, km_gather_size(pass));
  if (axis == 1) {
    gather_pairs(set, pass, gather);
  }
  for (int64_t line = 0; axis == 2 && line < pass->lines; line++) {
    gather_evenly(pass, line, line / rows[1] * pitch + line % rows[1], rows[0] * pitch, gather);
  }
  KM_UPLOADED_ARRAY(builder->kept, pass->gather, gather, km_gather_size(pass));
  return KM_OK;
}

/* The first point of each orbit supplies its value. An extra line of the pass supplies nothing. */
static km_status scatter_to_orbits(const km_builder *builder, const km_product_set *set,
                                   km_pass *pass) {
  const int64_t lines = lines_along(set, builder->dimension - 1);
  int32_t *scatter = NULL;
  bool *is_written = NULL;
  KM_HOST_ARRAY(builder->temporary, scatter, pass->lines * pass->pitch);
  KM_HOST_ARRAY(builder->temporary, is_written, builder->orbits->count);
  for (int32_t line = 0; line < pass->lines; line++) {
    for (int32_t row = 0; row < pass->pitch; row++) {
      const bool is_point = line < lines && row < pass->outputs;
      const int32_t orbit = is_point ? builder->orbits->of_point[line * pass->outputs + row] : 0;
      scatter[line * pass->pitch + row] = is_point && !is_written[orbit] ? orbit : -1;
      is_written[orbit] |= is_point;
    }
  }
  KM_UPLOADED_ARRAY(builder->kept, pass->scatter, scatter, pass->lines * pass->pitch);
  return KM_OK;
}

km_status km_box_synthesis(const km_builder *builder, const km_product_set *set,
                           const int32_t *entries, km_pass_list *list) {
  *list = (km_pass_list){.count = builder->dimension, .passes = {km_box_synthesis_start(set)}};
  km_pass *passes = list->passes;
  KM_UPLOADED_ARRAY(builder->kept, passes[0].gather, entries, km_gather_size(&passes[0]));
  for (int axis = 1; axis < builder->dimension; axis++) {
    passes[axis] =
        km_matrix_pass(lines_along(set, axis), set->columns[axis], set->box->points.rows[axis]);
    KM_TRY(gather_for_synthesis(builder, set, axis, &passes[axis]));
  }
  for (int axis = 0; axis < builder->dimension; axis++) {
    KM_TRY(build_matrix(builder, set, axis, false, &passes[axis]));
  }
  return scatter_to_orbits(builder, set, &passes[builder->dimension - 1]);
}
