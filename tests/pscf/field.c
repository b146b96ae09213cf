/* Field files with no parameter file. tests/python has more cases. */
#include <math.h>

#include "folder.h"

static const char cosine[] = "format 1 0\ndim 1\ncrystal_system lamellar\nN_cell_param 1\n"
                             "cell_param 1.5\ngroup_name P_-1\nN_monomer 1\nN_basis 2\n"
                             "0.5 0 1\n0.25 3 2\n";

static void check_cosine(const km_field *field, int64_t points) {
  assert_int_equal(field->mesh.size[0], points);
  assert_string_equal(field->group, "P_-1");
  for (int64_t at = 0; at < points; at++) {
    const double angle = 6 * M_PI * (double)at / (double)points;
    assert_near(field->values[at], 0.5 + 0.25 * sqrt(2) * cos(angle), 1e-10);
  }
}

static void each_format_holds_a_cosine(void **state) {
  (void)state;
  put_file("w", cosine);
  km_field_options options;
  km_field_options_init(&options);
  options.mesh = (km_mesh){1, {10}};
  km_field *field = NULL;
  assert_ok(km_field_read(test_context, "w", &options, &field));
  check_cosine(field, 10);
  for (km_field_format format = KM_FIELD_BASIS; format < KM_FIELD_VTK; format++) {
    km_field *again = NULL;
    assert_ok(km_field_write(test_context, "copy", format, field));
    assert_ok(km_field_read(test_context, "copy", NULL, &again));
    check_cosine(again, 10);
    km_field_destroy(again);
  }
  km_field_destroy(field);
}

static void a_refused_file_leaves_no_field(void **state) {
  (void)state;
  km_field *field = NULL;
  assert_fails(km_field_read(test_context, "w", NULL, &field), KM_ERROR_INPUT, "w");
  put_file("w", cosine);
  edit_file("w", "3 2", "0 1");
  assert_fails(km_field_read(test_context, "w", NULL, &field), KM_ERROR_INPUT, "listed twice");
  assert_null(field);
}

TEST_MAIN(FOLDER_TEST(each_format_holds_a_cosine), FOLDER_TEST(a_refused_file_leaves_no_field))
