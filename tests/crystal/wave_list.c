/* The wave list against an exhaustive search in long double. */
#include <math.h>
#include <stdlib.h>

#include "geometry.h"

typedef km_status (*getter)(km_wave_list *list, const km_buffer **buffer);

/* A list with what it was made from. */
typedef struct subject {
  km_wave_list *list;
  km_mesh mesh;
  km_cell cell;
  int64_t count;
  int32_t size[3], spectrum_size[3];
} subject;

static subject make_subject(km_cell cell, const int32_t size[3], km_spectrum spectrum) {
  subject made = {.cell = cell, .mesh = {km_lattice_dimension(cell.lattice), {0}}, .count = 1};
  for (int axis = 0; axis < 3; axis++) {
    const bool is_cut = spectrum == KM_SPECTRUM_HALF && axis == made.mesh.dimension - 1;
    made.mesh.size[axis] = size[axis];
    made.size[axis] = axis < made.mesh.dimension ? size[axis] : 1;
    made.spectrum_size[axis] = is_cut ? size[axis] / 2 + 1 : made.size[axis];
    made.count *= made.spectrum_size[axis];
  }
  km_wave_list_options options;
  km_wave_list_options_init(&options);
  options.spectrum = spectrum;
  assert_ok(km_wave_list_create(test_context, &made.mesh, &cell, &options, &made.list));
  assert_int_equal(km_wave_list_count(made.list), made.count);
  return made;
}

static void *to_host(const km_buffer *buffer, int64_t count, size_t size) {
  assert_int_equal(km_buffer_bytes(buffer), count * size);
  void *host = malloc((size_t)count * size);
  assert_ok(km_buffer_read(buffer, 0, km_buffer_bytes(buffer), host));
  return host;
}

static const km_buffer *ask(const subject *made, getter get) {
  const km_buffer *buffer = NULL;
  assert_ok(get(made->list, &buffer));
  return buffer;
}

static void wave_index(const subject *made, int64_t wave, int32_t index[3]) {
  for (int axis = 2; axis >= 0; axis--) {
    index[axis] = (int32_t)(wave % made->spectrum_size[axis]);
    wave /= made->spectrum_size[axis];
  }
}

/* An index is k.edge / 2 pi, so every image as short as `claimed` lies in a known box. The box is
 * searched in falling order, and a later image must be shorter by more than the tolerance. */
static void check_image(const subject *made, const geometry *shape, int64_t wave,
                        const int32_t claimed[3]) {
  int32_t top[3];
  int32_t reach[3];
  wave_index(made, wave, top);
  for (int axis = 0; axis < 3; axis++) {
    const long double *edge = shape->edge[axis];
    const long double length = hypotl(hypotl(edge[0], edge[1]), edge[2]);
    const long double bound = sqrtl(plain_square(shape, claimed)) * length / (2 * M_PIl) + 1;
    reach[axis] = axis < made->mesh.dimension ? (int32_t)bound : 0;
    top[axis] += reach[axis] / made->size[axis] * made->size[axis];
  }
  long double least = INFINITY;
  int32_t best[3] = {INT32_MAX};
  for (int32_t x = top[0]; x >= -reach[0]; x -= made->size[0]) {
    for (int32_t y = top[1]; y >= -reach[1]; y -= made->size[1]) {
      for (int32_t z = top[2]; z >= -reach[2]; z -= made->size[2]) {
        const long double square = plain_square(shape, (int32_t[3]){x, y, z});
        if (square < least - 1e-8L) {
          least = square;
          best[0] = x;
          best[1] = y;
          best[2] = z;
        }
      }
    }
  }
  assert_memory_equal(claimed, best, sizeof best);
}

/* Rounding scales with the terms of |k|^2, which in a sheared cell far exceed their sum. */
static double term_scale(const geometry *shape, const int32_t image[3]) {
  return (double)(plain_square(shape, (int32_t[3]){image[0], 0, 0}) +
                  plain_square(shape, (int32_t[3]){0, image[1], 0}) +
                  plain_square(shape, (int32_t[3]){0, 0, image[2]}));
}

static void check_values(const subject *made) {
  const int64_t n = made->count;
  const int dimension = made->mesh.dimension;
  const int parameters = km_lattice_parameter_count(made->cell.lattice);
  const geometry shape = cell_geometry(&made->cell);
  double *derivatives = to_host(ask(made, km_wave_list_derivatives), parameters * n, 8);
  int32_t *images = to_host(ask(made, km_wave_list_images), dimension * n, 4);
  double *squares = to_host(ask(made, km_wave_list_squares), n, 8);
  for (int64_t wave = 0; wave < n; wave++) {
    int32_t image[3] = {0};
    for (int axis = 0; axis < dimension; axis++) {
      image[axis] = images[axis * n + wave];
    }
    check_image(made, &shape, wave, image);
    const double scale = term_scale(&shape, image);
    assert_near(squares[wave], plain_square(&shape, image), 4e-15 * scale);
    for (int i = 0; wave % (1 + n / 8) == 0 && i < parameters; i++) {
      assert_near(derivatives[i * n + wave], plain_derivative(&made->cell, i, image), 1e-8 * scale);
    }
  }
  free(derivatives);
  free(images);
  free(squares);
}

static void check_weights(const subject *made) {
  const int last = made->mesh.dimension - 1;
  int32_t *weights = to_host(ask(made, km_wave_list_weights), made->count, 4);
  for (int64_t wave = 0; wave < made->count; wave++) {
    int32_t index[3];
    wave_index(made, wave, index);
    const int32_t conjugate = (made->size[last] - index[last]) % made->size[last];
    assert_int_equal(weights[wave], conjugate < made->spectrum_size[last] ? 1 : 2);
  }
  free(weights);
}

/* Returns the number of shells. */
static int64_t check_shells(const subject *made) {
  int64_t count = 0;
  const km_buffer *buffer = NULL;
  assert_ok(km_wave_list_shell_bounds(made->list, &count, &buffer));
  int32_t *bounds = to_host(buffer, count + 1, 4);
  int32_t *order = to_host(ask(made, km_wave_list_order), made->count, 4);
  int32_t *shells = to_host(ask(made, km_wave_list_shells), made->count, 4);
  double *squares = to_host(ask(made, km_wave_list_squares), made->count, 8);
  assert_true(bounds[0] == 0 && bounds[count] == made->count);
  double highest = -1;
  for (int64_t shell = 0; shell < count; shell++) {
    const double below = highest;
    const int32_t begin = bounds[shell];
    assert_true(begin < bounds[shell + 1]);
    for (int32_t i = begin; i < bounds[shell + 1]; i++) {
      const double square = squares[order[i]];
      assert_int_equal(shells[order[i]], shell);
      assert_true(i == begin || order[i] > order[i - 1]);
      assert_true(square > below + 1e-8);
      assert_near(square, squares[order[begin]], 1e-8 * (bounds[shell + 1] - begin - 1));
      highest = fmax(highest, square);
    }
  }
  free(bounds);
  free(order);
  free(shells);
  free(squares);
  return count;
}

static void check_cell(km_cell cell, const int32_t size[3]) {
  for (int spectrum = KM_SPECTRUM_HALF; spectrum <= KM_SPECTRUM_WHOLE; spectrum++) {
    const subject made = make_subject(cell, size, (km_spectrum)spectrum);
    check_values(&made);
    check_weights(&made);
    check_shells(&made);
    km_wave_list_destroy(made.list);
  }
}

static void every_lattice_at_awkward_sizes(void **state) {
  (void)state;
  const int32_t sizes[][3] = {{1, 1, 1}, {2, 2, 2}, {7, 1, 5}, {6, 6, 6}, {13, 4, 10}, {1, 31, 2}};
  for (int lattice = 0; lattice < KM_LATTICE_COUNT; lattice++) {
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
      check_cell(general_cell((km_lattice)lattice), sizes[i]);
    }
  }
}

/* Sheared descriptions of square, cubic, face- and body-centred lattices, where many images tie. */
static void ties_in_sheared_cells(void **state) {
  (void)state;
  const km_cell cells[] = {
      {KM_LATTICE_OBLIQUE, {3, 3 * sqrt(50), atan2(1, 7)}},
      {KM_LATTICE_RHOMBIC, {3, M_PI / 3}},
      {KM_LATTICE_MONOCLINIC, {3, 3, 3, M_PI / 2}},
      {KM_LATTICE_MONOCLINIC, {3, 3, 3 * sqrt(26), atan2(1, -5)}},
      {KM_LATTICE_RHOMBOHEDRAL, {3, M_PI / 3}},
      {KM_LATTICE_RHOMBOHEDRAL, {3, acos(-1.0 / 3)}},
      {KM_LATTICE_TRICLINIC,
       {3, 3 * sqrt(10), 3 * sqrt(21), atan2(-4, 2), acos(1 / sqrt(21)), atan2(1, 3)}}};
  for (size_t i = 0; i < sizeof cells / sizeof *cells; i++) {
    check_cell(cells[i], (int32_t[3]){12, 12, 12});
    check_cell(cells[i], (int32_t[3]){4, 8, 6});
  }
}

static void random_strongly_sheared_cells(void **state) {
  (void)state;
  uint64_t seed = 7;
  for (int trial = 0; trial < 60; trial++) {
    km_cell cell = {trial % 3 == 0 ? KM_LATTICE_OBLIQUE : KM_LATTICE_TRICLINIC, {0}};
    int32_t size[3];
    for (int axis = 0; axis < 3; axis++) {
      cell.parameters[axis] = 5 * exp(test_random(&seed));
      size[axis] = (int32_t)(6 + 4 * test_random(&seed));
    }
    cell.parameters[3] = 3 * test_random(&seed);
    cell.parameters[4] = 1.3 + 0.2 * test_random(&seed);
    const double gamma = 0.2 + 0.15 * test_random(&seed);
    cell.parameters[trial % 3 == 0 ? 2 : 5] = trial % 2 == 0 ? gamma : M_PI - gamma;
    check_cell(cell, size);
  }
}

/* In a cubic cell there is a shell for each distinct sum of three squares. */
static void shells_of_a_large_mesh(void **state) {
  (void)state;
  enum {
    HALF = 33
  };
  const int32_t size[3] = {2 * HALF + 1, 2 * HALF + 1, 2 * HALF + 1};
  bool is_sum[3 * HALF * HALF + 1] = {false};
  int64_t sums = 0;
  for (int x = 0; x <= HALF; x++) {
    for (int y = 0; y <= x; y++) {
      for (int z = 0; z <= y; z++) {
        sums += !is_sum[x * x + y * y + z * z];
        is_sum[x * x + y * y + z * z] = true;
      }
    }
  }
  subject made = make_subject(general_cell(KM_LATTICE_CUBIC), size, KM_SPECTRUM_HALF);
  assert_int_equal(check_shells(&made), sums);
  km_wave_list_destroy(made.list);
  made = make_subject(general_cell(KM_LATTICE_TRICLINIC), size, KM_SPECTRUM_HALF);
  assert_true(check_shells(&made) > made.count / 2);
  km_wave_list_destroy(made.list);
}

/* Whether an array is left alone by a change of cell, as seen by a mark written over its start. */
static bool survives(const subject *made, getter get, const km_cell *cell) {
  const km_buffer *buffer = ask(made, get);
  km_buffer *alias = NULL;
  int32_t start = 0;
  int32_t mark = 12345;
  assert_ok(km_buffer_wrap(test_context, km_buffer_data(buffer), sizeof mark, &alias));
  assert_ok(km_buffer_read(alias, 0, sizeof start, &start));
  assert_ok(km_buffer_write(alias, 0, sizeof mark, &mark));
  assert_ok(km_wave_list_set_cell(made->list, cell));
  assert_ptr_equal(km_buffer_data(ask(made, get)), km_buffer_data(alias));
  assert_ok(km_buffer_read(alias, 0, sizeof mark, &mark));
  assert_ok(km_buffer_write(alias, 0, sizeof start, &start));
  km_buffer_destroy(alias);
  return mark == 12345;
}

static void arrays_are_kept_until_the_cell_changes(void **state) {
  (void)state;
  const getter getters[] = {km_wave_list_images,      km_wave_list_weights, km_wave_list_squares,
                            km_wave_list_derivatives, km_wave_list_order,   km_wave_list_shells};
  for (int has_angle = 0; has_angle <= 1; has_angle++) {
    subject made =
        make_subject(general_cell(has_angle ? KM_LATTICE_RHOMBOHEDRAL : KM_LATTICE_HEXAGONAL),
                     (int32_t[3]){6, 6, 5}, KM_SPECTRUM_HALF);
    for (int i = 0; i < 6; i++) {
      assert_true(survives(&made, getters[i], &made.cell));
      made.cell.parameters[0] += 0.1;
      made.cell.parameters[1] += 0.1;
      assert_int_equal(survives(&made, getters[i], &made.cell), i == 1 || (i == 0 && !has_angle));
      check_values(&made);
      check_shells(&made);
    }
    km_wave_list_destroy(made.list);
  }
}

static void bad_arguments_are_refused(void **state) {
  (void)state;
  const subject made =
      make_subject(general_cell(KM_LATTICE_OBLIQUE), (int32_t[3]){5, 4, 1}, KM_SPECTRUM_HALF);
  km_wave_list *list = made.list;
  assert_fails(km_wave_list_set_cell(list, &(km_cell){KM_LATTICE_SQUARE, {1}}), KM_ERROR_INPUT,
               "lattice is oblique");
  assert_fails(km_wave_list_set_cell(list, &(km_cell){KM_LATTICE_OBLIQUE, {1, 1, 0}}),
               KM_ERROR_INPUT, "no volume");
  assert_fails(km_wave_list_set_cell(list, &(km_cell){KM_LATTICE_OBLIQUE, {1, 1e12, 1}}),
               KM_ERROR_UNSUPPORTED, "32 bits");
  assert_fails(km_wave_list_set_cell(list, NULL), KM_ERROR_INPUT, "NULL");
  assert_fails(km_wave_list_images(list, NULL), KM_ERROR_INPUT, "NULL");
  check_values(&made);
  km_wave_list_destroy(list);

  km_wave_list_options options;
  km_wave_list_options_init(&options);
  options.spectrum = (km_spectrum)2;
  assert_fails(km_wave_list_create(test_context, &made.mesh, &made.cell, &options, &list),
               KM_ERROR_INPUT, "no kind of spectrum");
  assert_fails(km_wave_list_create(test_context, &(km_mesh){2, {4, 0}}, &made.cell, NULL, &list),
               KM_ERROR_INPUT, "positive size");
  assert_null(list);
}

/* The derivatives of this mesh have more than 2^31 elements. With the images they take 22 GB. */
static void derivatives_past_32_bits(void **state) {
  (void)state;
  if (km_context_device(test_context) != KM_DEVICE_CUDA) {
    skip();
  }
  const subject made = make_subject(general_cell(KM_LATTICE_TRICLINIC), (int32_t[3]){719, 720, 721},
                                    KM_SPECTRUM_WHOLE);
  const km_buffer *derivatives = NULL;
  if (km_wave_list_derivatives(made.list, &derivatives) == KM_ERROR_MEMORY) {
    km_wave_list_destroy(made.list);
    skip();
  }
  const km_buffer *images = ask(&made, km_wave_list_images);
  const geometry shape = cell_geometry(&made.cell);
  for (int64_t wave = made.count - 1; wave > 0; wave -= 7654321) {
    int32_t image[3];
    double derivative = 0;
    for (int axis = 0; axis < 3; axis++) {
      assert_ok(km_buffer_read(images, 4 * (axis * made.count + wave), 4, &image[axis]));
    }
    check_image(&made, &shape, wave, image);
    assert_ok(km_buffer_read(derivatives, 8 * (5 * made.count + wave), 8, &derivative));
    assert_near(derivative, plain_derivative(&made.cell, 5, image),
                1e-8 * term_scale(&shape, image));
  }
  km_wave_list_destroy(made.list);
}

TEST_MAIN(cmocka_unit_test(every_lattice_at_awkward_sizes), cmocka_unit_test(ties_in_sheared_cells),
          cmocka_unit_test(random_strongly_sheared_cells), cmocka_unit_test(shells_of_a_large_mesh),
          cmocka_unit_test(arrays_are_kept_until_the_cell_changes),
          cmocka_unit_test(bad_arguments_are_refused), cmocka_unit_test(derivatives_past_32_bits))
