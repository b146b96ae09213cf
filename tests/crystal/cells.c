/* Lattices, their metrics, and the checks on cells and meshes. */
#include <math.h>

#include "core/words.h"
#include "crystal/image.h"
#include "geometry.h"

static const int32_t probes[6][3] = {{1, 0, 0},  {0, 1, 0}, {0, 0, 1},
                                     {1, -2, 0}, {3, 0, 1}, {0, 2, -1}};

static bool lies_within(const int32_t wave[3], int dimension) {
  return (dimension > 1 || wave[1] == 0) && (dimension > 2 || wave[2] == 0);
}

static void metrics_and_derivatives_match_edge_vectors(void **state) {
  (void)state;
  for (int lattice = 0; lattice < KM_LATTICE_COUNT; lattice++) {
    const km_cell cell = general_cell((km_lattice)lattice);
    const geometry shape = cell_geometry(&cell);
    const km_metric metric = km_cell_metric(&cell);
    assert_ok(km_cell_check(test_context, &cell));
    for (int i = 0; i < 6; i++) {
      if (!lies_within(probes[i], km_lattice_dimension(cell.lattice))) {
        continue;
      }
      assert_near(km_wave_square(&metric, probes[i]), plain_square(&shape, probes[i]), 1e-13);
      for (int parameter = 0; parameter < km_lattice_parameter_count(cell.lattice); parameter++) {
        const km_metric derivative = km_cell_metric_derivative(&cell, parameter);
        assert_near(km_wave_square(&derivative, probes[i]),
                    plain_derivative(&cell, parameter, probes[i]), 1e-8);
      }
    }
  }
}

static void orthogonal_axes_have_exact_zeros(void **state) {
  (void)state;
  for (int lattice = 0; lattice < KM_LATTICE_COUNT; lattice++) {
    const km_cell cell = general_cell((km_lattice)lattice);
    const km_metric metric = km_cell_metric(&cell);
    for (int a = 0; a < 3; a++) {
      for (int b = 0; b < a; b++) {
        assert_int_equal(km_lattice_axes_are_orthogonal(cell.lattice, a, b), metric.g[a][b] == 0);
      }
    }
  }
}

/* A cubic lattice on very sheared axes. With whole numbers in the metric all ties are exact; a
 * change of scale brings rounding errors in |G|^2 above 1e-8, and must not break them. */
static void ties_survive_rounding(void **state) {
  (void)state;
  const km_metric exact = {{{1, 7, -40}, {7, 50, -274}, {-40, -274, 1637}}};
  const km_mesh mesh = {3, {600, 600, 600}};
  km_image_search search;
  km_image_search scaled_search;
  km_image_search_init(&search, &mesh, &exact);
  for (int trial = 1; trial <= 20; trial++) {
    km_metric scaled = exact;
    for (int i = 0; i < 9; i++) {
      scaled.g[i / 3][i % 3] *= exp(0.3 * trial);
    }
    km_image_search_init(&scaled_search, &mesh, &scaled);
    for (int32_t i = 0; i < 64; i++) {
      const int32_t index[3] = {i / 16 * 150, i / 4 % 4 * 150, i % 4 * 150};
      int32_t image[3];
      int32_t scaled_image[3];
      km_shortest_image(&search, index, image);
      km_shortest_image(&scaled_search, index, scaled_image);
      assert_memory_equal(image, scaled_image, sizeof image);
    }
  }
}

static void lattices_are_found_by_name(void **state) {
  (void)state;
  km_lattice found = KM_LATTICE_LAMELLAR;
  for (int i = 0; i < KM_LATTICE_COUNT; i++) {
    const km_lattice lattice = (km_lattice)i;
    assert_ok(km_lattice_find(test_context, km_lattice_dimension(lattice), km_lattice_name(lattice),
                              &found));
    assert_int_equal(found, lattice);
  }
  assert_ok(km_lattice_find(test_context, 2, "HexaGonal", &found));
  assert_int_equal(found, KM_LATTICE_HEXAGONAL_2D);
  assert_fails(km_lattice_find(test_context, 2, "cubic", &found), KM_ERROR_INPUT, "square, hex");
  assert_fails(km_lattice_find(test_context, 4, "cubic", &found), KM_ERROR_INPUT, "1, 2 or 3");
  assert_null(km_lattice_name((km_lattice)-1));
  assert_int_equal(km_lattice_parameter_count((km_lattice)KM_LATTICE_COUNT), 0);
  assert_true(km_lattice_parameter_is_angle(KM_LATTICE_MONOCLINIC, 3));
  assert_false(km_lattice_parameter_is_angle(KM_LATTICE_MONOCLINIC, 2));
}

static void bad_cells_and_meshes_are_refused(void **state) {
  (void)state;
  const struct {
    km_cell cell;
    const char *words;
  } bad[] = {{{KM_LATTICE_TETRAGONAL, {1, 0}}, "positive length"},
             {{KM_LATTICE_CUBIC, {NAN}}, "positive length"},
             {{KM_LATTICE_RHOMBIC, {1, INFINITY}}, "angle in radians"},
             {{KM_LATTICE_OBLIQUE, {1, 2, M_PI}}, "no volume"},
             {{KM_LATTICE_RHOMBOHEDRAL, {1, 2.2}}, "no volume"},
             {{KM_LATTICE_TRICLINIC, {1, 1, 1, 0.3, M_PI / 2, 1}}, "no volume"},
             {{(km_lattice)40, {1}}, "no lattice"}};
  for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
    assert_fails(km_cell_check(test_context, &bad[i].cell), KM_ERROR_INPUT, bad[i].words);
  }
  assert_fails(km_mesh_check(test_context, &(km_mesh){2, {4, 4}}, KM_LATTICE_CUBIC), KM_ERROR_INPUT,
               "is 2D");
  assert_fails(km_mesh_check(test_context, &(km_mesh){2, {4, 0}}, KM_LATTICE_SQUARE),
               KM_ERROR_INPUT, "positive size");
  assert_fails(km_mesh_check(test_context, &(km_mesh){2, {1L << 40, 1L << 40}}, KM_LATTICE_SQUARE),
               KM_ERROR_UNSUPPORTED, "at most 1000000000");
}

static void word_distance_counts_edits(void **state) {
  (void)state;
  assert_int_equal(km_word_distance("nMonomer", "NMONOMER"), 0);
  assert_int_equal(km_word_distance("kitten", "sitting"), 3);
  assert_int_equal(km_word_distance("mesh", "mseh"), 1);
  assert_int_equal(km_word_distance("", "chi"), 3);
}

TEST_MAIN(cmocka_unit_test(metrics_and_derivatives_match_edge_vectors),
          cmocka_unit_test(orthogonal_axes_have_exact_zeros),
          cmocka_unit_test(ties_survive_rounding), cmocka_unit_test(lattices_are_found_by_name),
          cmocka_unit_test(bad_cells_and_meshes_are_refused),
          cmocka_unit_test(word_distance_counts_edits))
