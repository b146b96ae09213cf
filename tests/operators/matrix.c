#include <math.h>

#include "operands.h"

typedef struct array {
  operand numbers;
  km_matrix matrix;
} array;

/* `padding` is both the offset and what the leading dimension has to spare. */
static array array_create(int64_t rows, int64_t columns, int64_t padding) {
  const int64_t end = columns == 0 ? 0 : columns * (rows + padding);
  const operand numbers = operand_create(2 * end);
  return (array){numbers, {numbers.buffer, rows, columns, rows + padding, padding}};
}

static exact get(const array *a, int64_t i, int64_t j) {
  return operand_get(&a->numbers, a->matrix.offset + i + j * a->matrix.leading);
}

static void set(const array *a, int64_t i, int64_t j, exact value) {
  operand_set(&a->numbers, a->matrix.offset + i + j * a->matrix.leading, value);
}

static void for_each_shape(void (*check)(int64_t rows, int64_t columns, int64_t padding)) {
  static const int64_t shapes[][2] = {{0, 0},     {0, 3},   {3, 0},    {1, 1},    {1, 523},  {7, 1},
                                      {18, 2003}, {37, 41}, {257, 13}, {1031, 3}, {20011, 3}};
  for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
    check(shapes[i][0], shapes[i][1], 0);
    check(shapes[i][0], shapes[i][1], 3);
  }
}

static void check_slices(km_slice rows, km_slice columns, int64_t padding) {
  array whole = array_create(rows.start + rows.step * rows.count,
                             columns.start + columns.step * columns.count, padding);
  array part = array_create(rows.count, columns.count, padding);
  array copy = array_create(rows.count, columns.count, 2 * padding);
  assert_ok(km_matrix_add(test_context, &whole.matrix, rows, columns, &part.matrix));
  assert_ok(km_matrix_get(test_context, &whole.matrix, rows, columns, &copy.matrix));
  assert_ok(km_matrix_set(test_context, &whole.matrix, rows, columns, &part.matrix));
  for (int64_t j = 0; j < columns.count; j++) {
    for (int64_t i = 0; i < rows.count; i++) {
      const int64_t row = rows.start + i * rows.step;
      const int64_t column = columns.start + j * columns.step;
      set(&copy, i, j, get(&whole, row, column) + get(&part, i, j));
      set(&whole, row, column, get(&part, i, j));
    }
  }
  assert_operand(&copy.numbers, 0);
  assert_operand(&whole.numbers, 0);
  assert_operand(&part.numbers, 0);
  operand_destroy(&whole.numbers);
  operand_destroy(&part.numbers);
  operand_destroy(&copy.numbers);
}

static void check_submatrices(int64_t rows, int64_t columns, int64_t padding) {
  check_slices((km_slice){padding, 1, rows}, (km_slice){0, 1, columns}, padding);
  check_slices((km_slice){1, 2, rows}, (km_slice){2, 3, columns}, padding);
}

static void submatrices_follow_the_plain_loop(void **state) {
  (void)state;
  for_each_shape(check_submatrices);
}

static void check_product(const array *matrix, bool by_rows, km_diagonal_kind kind,
                          const array *result) {
  const int64_t count = by_rows ? matrix->matrix.rows : matrix->matrix.columns;
  operand diagonal = operand_create(kind == KM_DIAGONAL_REAL ? count : 2 * count);
  assert_ok((by_rows ? km_matrix_scale_rows : km_matrix_scale_columns)(
      test_context, &matrix->matrix, kind, diagonal.buffer, &result->matrix));
  for (int64_t j = 0; j < matrix->matrix.columns; j++) {
    for (int64_t i = 0; i < matrix->matrix.rows; i++) {
      const int64_t k = by_rows ? i : j;
      const exact factor = kind == KM_DIAGONAL_REAL ? diagonal.host[k] : operand_get(&diagonal, k);
      set(result, i, j, factor * get(matrix, i, j));
    }
  }
  assert_operand(&result->numbers, 5e-16);
  operand_destroy(&diagonal);
}

static void check_products(int64_t rows, int64_t columns, int64_t padding) {
  for (int variant = 0; variant < 4; variant++) {
    const km_diagonal_kind kind = variant < 2 ? KM_DIAGONAL_REAL : KM_DIAGONAL_COMPLEX;
    array matrix = array_create(rows, columns, padding);
    array result = array_create(rows, columns, 2 * padding);
    check_product(&matrix, variant % 2, kind, &result);
    check_product(&matrix, variant % 2, kind, &matrix);
    operand_destroy(&matrix.numbers);
    operand_destroy(&result.numbers);
  }
}

static void diagonal_products_follow_the_plain_loop(void **state) {
  (void)state;
  for_each_shape(check_products);
}

/* The CPU writes a result of this size past its caches. */
static void large_product_follows_the_plain_loop(void **state) {
  (void)state;
  array matrix = array_create(2053, 1031, 0);
  array result = array_create(2053, 1031, 1);
  check_product(&matrix, true, KM_DIAGONAL_COMPLEX, &result);
  operand_destroy(&matrix.numbers);
  operand_destroy(&result.numbers);
}

static km_matrix_plan *new_plan(km_context *context) {
  km_matrix_plan *plan = NULL;
  assert_int_equal(km_matrix_plan_create(context, &plan), KM_OK);
  return plan;
}

static void check_dots(int64_t rows, int64_t columns, int64_t padding) {
  km_matrix_plan *plan = new_plan(test_context);
  array x = array_create(rows, columns, padding);
  array y = array_create(rows, columns, 2 * padding);
  operand dots = operand_create(columns);
  assert_ok(km_matrix_column_dots(plan, &x.matrix, &y.matrix, dots.buffer));
  for (int64_t j = 0; j < columns; j++) {
    exact sum = 0;
    for (int64_t i = 0; i < rows; i++) {
      sum += conjl(get(&x, i, j)) * get(&y, i, j);
    }
    dots.host[j] = (double)creall(sum);
  }
  assert_operand(&dots, 3e-16 * (double)rows);
  operand_destroy(&x.numbers);
  operand_destroy(&y.numbers);
  operand_destroy(&dots);
  km_matrix_plan_destroy(plan);
}

static void column_dots_follow_the_plain_loop(void **state) {
  (void)state;
  for_each_shape(check_dots);
  check_dots(3, 100003, 0);
  check_dots(300007, 1, 0);
}

static double hermiticity_error(const array *a) {
  km_matrix_plan *plan = new_plan(test_context);
  double error = -1;
  operand_upload(&a->numbers);
  assert_ok(km_matrix_hermiticity_error(plan, &a->matrix, &error));
  km_matrix_plan_destroy(plan);
  return error;
}

static void check_hermiticity(const array *a) {
  long double difference = 0;
  long double norm = 0;
  for (int64_t j = 0; j < a->matrix.rows; j++) {
    for (int64_t i = 0; i < a->matrix.rows; i++) {
      const exact gap = get(a, i, j) - conjl(get(a, j, i));
      difference += creall(gap * conjl(gap));
      norm += creall(get(a, i, j) * conjl(get(a, i, j)));
    }
  }
  const double expected = norm == 0 ? 0 : (double)sqrtl(difference / norm / a->matrix.rows);
  assert_near(hermiticity_error(a), expected, 1e-14 * expected);
}

static void hermiticity_error_follows_the_plain_loop(void **state) {
  (void)state;
  const int64_t orders[] = {0, 1, 2, 31, 32, 33, 64, 131, 331};
  for (size_t k = 0; k < sizeof orders / sizeof *orders; k++) {
    const int64_t order = orders[k];
    array a = array_create(order, order, (int64_t)k % 3);
    check_hermiticity(&a);
    for (int64_t j = 0; j < order; j++) {
      for (int64_t i = 0; i <= j; i++) {
        set(&a, i, j, i == j ? creall(get(&a, i, i)) : conjl(get(&a, j, i)));
      }
    }
    assert_near(hermiticity_error(&a), 0, 0);
    if (order > 0) {
      set(&a, order - 1, 0, get(&a, order - 1, 0) + 1e-12 * I);
      check_hermiticity(&a);
    }
    operand_destroy(&a.numbers);
  }
}

static void hermiticity_error_holds_at_any_scale(void **state) {
  (void)state;
  const double scales[] = {1e-200, 1e200, 0};
  for (int k = 0; k < 3; k++) {
    array a = array_create(37, 37, 0);
    const double unscaled = hermiticity_error(&a);
    for (int64_t i = 0; i < a.numbers.count; i++) {
      a.numbers.host[i] *= scales[k];
    }
    assert_near(hermiticity_error(&a), scales[k] == 0 ? 0 : unscaled, 1e-14 * unscaled);
    a.numbers.host[71] = k == 0 ? NAN : INFINITY;
    assert_true(isnan(hermiticity_error(&a)));
    operand_destroy(&a.numbers);
  }
}

static void bits_do_not_depend_on_the_run_or_the_threads(void **state) {
  (void)state;
  array square = array_create(401, 401, 0);
  const km_matrix tall = {square.matrix.buffer, 50021, 3, 50021, 0};
  operand dots = operand_create(3);
  double errors[2];
  for (int run = 0; run < 2; run++) {
    km_context *context = context_with(km_context_device(test_context), 1 + 2 * run);
    km_matrix_plan *plan = new_plan(context);
    assert_ok(km_matrix_column_dots(plan, &tall, &tall, dots.buffer));
    assert_ok(km_matrix_hermiticity_error(plan, &square.matrix, &errors[run]));
    if (run == 0) {
      operand_download(&dots);
    }
    km_matrix_plan_destroy(plan);
    km_context_destroy(context);
  }
  assert_operand(&dots, 0);
  assert_near(errors[1], errors[0], 0);
  operand_destroy(&square.numbers);
  operand_destroy(&dots);
}

static void blocks_of_one_matrix_can_be_copied(void **state) {
  (void)state;
  array a = array_create(6, 4, 1);
  const km_matrix lower = {a.matrix.buffer, 3, 4, 7, a.matrix.offset + 3};
  const km_slice columns = {0, 1, 4};
  assert_fails(km_matrix_get(test_context, &a.matrix, (km_slice){1, 1, 3}, columns, &lower),
               KM_ERROR_INPUT, "overlap");
  assert_ok(km_matrix_get(test_context, &a.matrix, (km_slice){0, 1, 3}, columns, &lower));
  for (int i = 0; i < 12; i++) {
    set(&a, 3 + i % 3, i / 3, get(&a, i % 3, i / 3));
  }
  assert_operand(&a.numbers, 0);
  operand_destroy(&a.numbers);
}

/* On the CPU, a caller's complex numbers need only the alignment of a double. */
static void callers_host_memory_is_used_in_place(void **state) {
  (void)state;
  _Alignas(16) double numbers[6] = {3, 0, 0, 1, 2, 0};
  km_buffer *diagonal = NULL;
  km_buffer *elements = NULL;
  if (test_on_gpu()) {
    assert_fails(km_buffer_wrap(test_context, numbers, 8, &diagonal), KM_ERROR_INPUT, "not memory");
    return;
  }
  assert_ok(km_buffer_wrap(test_context, numbers, 8, &diagonal));
  assert_ok(km_buffer_wrap(test_context, numbers + 1, 32, &elements));
  const km_matrix column = {elements, 2, 1, 2, 0};
  assert_ok(km_matrix_scale_columns(test_context, &column, KM_DIAGONAL_REAL, diagonal, &column));
  assert_memory_equal(numbers, ((double[]){3, 0, 0, 3, 6, 0}), sizeof numbers);
  km_buffer_destroy(diagonal);
  km_buffer_destroy(elements);
}

static void wrong_submatrices_change_nothing(void **state) {
  (void)state;
  array whole = array_create(5, 4, 0);
  array part = array_create(3, 2, 0);
  const km_slice rows = {0, 2, 3};
  const km_slice columns = {1, 2, 2};
  const km_slice outside[] = {{1, 2, 3},  {-1, 1, 3},        {5, 1, 1},        {6, 1, 0},
                              {0, 1, -1}, {0, INT64_MAX, 3}, {INT64_MAX, 1, 3}};
  for (size_t i = 0; i < sizeof outside / sizeof *outside; i++) {
    assert_refused(km_matrix_set(test_context, &whole.matrix, outside[i], columns, &part.matrix),
                   "out of range");
  }
  assert_refused(
      km_matrix_get(test_context, &whole.matrix, rows, (km_slice){0, 0, 2}, &part.matrix),
      "step of the columns");
  km_buffer *buffer = part.matrix.buffer;
  const struct {
    km_matrix part;
    const char *words;
  } cases[] = {
      {{buffer, 2, 3, 2, 0}, "wrong shape"},         {{buffer, 3, 2, 2, 0}, "leading dimension"},
      {{buffer, 3, 2, 3, 1}, "part holds"},          {{buffer, 3, 2, INT64_MAX, 0}, "part holds"},
      {{buffer, 3, 2, 3, -1}, "negative"},           {{NULL, 3, 2, 3, 0}, "NULL"},
      {{whole.matrix.buffer, 3, 2, 3, 4}, "overlap"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    assert_refused(km_matrix_add(test_context, &whole.matrix, rows, columns, &cases[i].part),
                   cases[i].words);
  }
  if (test_on_gpu()) {
    km_context *host = context_with(KM_DEVICE_CPU, 1);
    km_matrix foreign = part.matrix;
    assert_int_equal(km_buffer_create(host, 96, &foreign.buffer), KM_OK);
    assert_refused(km_matrix_set(test_context, &whole.matrix, rows, columns, &foreign),
                   "another device");
    km_buffer_destroy(foreign.buffer);
    km_context_destroy(host);
  }
  assert_operand(&whole.numbers, 0);
  assert_operand(&part.numbers, 0);
  operand_destroy(&whole.numbers);
  operand_destroy(&part.numbers);
}

static void wrong_products_change_nothing(void **state) {
  (void)state;
  km_matrix_plan *plan = new_plan(test_context);
  array a = array_create(5, 4, 1);
  operand vector = operand_create(4);
  const km_matrix *m = &a.matrix;
  const km_matrix shifted = {m->buffer, 5, 4, 6, 0};
  const km_matrix narrow = {m->buffer, 5, 3, 6, 0};
  const km_diagonal_kind real = KM_DIAGONAL_REAL;
  double error = -1;
  assert_refused(km_matrix_scale_rows(test_context, m, real, vector.buffer, m), "diagonal holds");
  assert_refused(km_matrix_scale_columns(test_context, m, 2, vector.buffer, m), "kind 2");
  assert_refused(km_matrix_scale_columns(test_context, m, real, vector.buffer, &shifted),
                 "overlap");
  assert_refused(km_matrix_scale_columns(test_context, m, real, vector.buffer, &narrow), "shape");
  assert_refused(km_matrix_scale_columns(test_context, m, real, m->buffer, m), "diagonal overlap");
  assert_refused(km_matrix_column_dots(plan, m, &narrow, vector.buffer), "shape");
  assert_refused(km_matrix_column_dots(plan, m, m, m->buffer), "overlap");
  assert_refused(km_matrix_hermiticity_error(plan, m, &error), "square");
  assert_near(error, -1, 0);
  assert_operand(&a.numbers, 0);
  assert_operand(&vector, 0);
  operand_destroy(&a.numbers);
  operand_destroy(&vector);
  km_matrix_plan_destroy(plan);
}

TEST_MAIN(cmocka_unit_test(submatrices_follow_the_plain_loop),
          cmocka_unit_test(diagonal_products_follow_the_plain_loop),
          cmocka_unit_test(large_product_follows_the_plain_loop),
          cmocka_unit_test(column_dots_follow_the_plain_loop),
          cmocka_unit_test(hermiticity_error_follows_the_plain_loop),
          cmocka_unit_test(hermiticity_error_holds_at_any_scale),
          cmocka_unit_test(bits_do_not_depend_on_the_run_or_the_threads),
          cmocka_unit_test(blocks_of_one_matrix_can_be_copied),
          cmocka_unit_test(callers_host_memory_is_used_in_place),
          cmocka_unit_test(wrong_submatrices_change_nothing),
          cmocka_unit_test(wrong_products_change_nothing))
