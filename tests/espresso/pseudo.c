/* The UPF reader, on the files of Debian's quantum-espresso-data. */
#include "dft/pseudo.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/number.h"
#include "pscf/folder.h"

static const char *in_folder(const char *name) {
  static char path[1024];
  const char *folder = getenv("ESPRESSO_PSEUDO");
  snprintf(path, sizeof path, "%s/%s", folder != NULL ? folder : "/usr/share/espresso/pseudo",
           name);
  return path;
}

static km_status try_reading(const char *path) {
  km_pseudo *pseudo = NULL;
  const km_status status = km_pseudo_read(test_context, path, &pseudo);
  assert_true((status == KM_OK) == (pseudo != NULL));
  km_pseudo_destroy(pseudo);
  return status;
}

static double integral(const km_pseudo *pseudo, int64_t points, const double *first,
                       const double *second) {
  double sum = 0;
  for (int64_t point = 0; point < points; point++) {
    sum += first[point] * (second != NULL ? second[point] : 1) * pseudo->spacing[point];
  }
  return sum;
}

/* <chi|S|chi> = <chi|chi> + sum <chi|beta_n> q_nm <beta_m|chi>, which ties all the parts together.
 */
static double orbital_norm(const km_pseudo *pseudo, int orbital) {
  const int64_t points = pseudo->points;
  const int64_t inner = pseudo->projector_points;
  const double *chi = pseudo->orbital_values + orbital * points;
  double norm = integral(pseudo, points, chi, chi);
  for (int m = 0; pseudo->charges != NULL && m < pseudo->projectors; m++) {
    for (int n = 0; n <= m; n++) {
      if (pseudo->projector_momenta[n] == pseudo->orbital_momenta[orbital] &&
          pseudo->projector_momenta[m] == pseudo->orbital_momenta[orbital]) {
        norm += (n == m ? 1 : 2) *
                integral(pseudo, inner, pseudo->charges + (m * (m + 1) / 2 + n) * points, NULL) *
                integral(pseudo, inner, chi, pseudo->projector_values + n * points) *
                integral(pseudo, inner, chi, pseudo->projector_values + m * points);
      }
    }
  }
  return norm;
}

static void each_kind_of_file_holds_a_whole_atom(void **state) {
  (void)state;
  static const struct {
    const char *name, *element;
    double valence;
    km_functional functional;
    bool is_ultrasoft, has_core;
    int normal_orbital; /* one that the file holds normalised, or -1 */
  } files[] = {
      {"Si.pz-vbc.UPF", "Si", 4, KM_FUNCTIONAL_LDA, false, false, 0},
      {"H.pz-vbc.UPF", "H", 1, KM_FUNCTIONAL_LDA, false, false, -1},
      {"H.coulomb-ae.UPF", "H", 1, KM_FUNCTIONAL_PBE, false, false, -1},
      {"C.UPF", "C", 4, KM_FUNCTIONAL_LDA, false, false, 1},
      {"Rh.pbe-rrkjus_lb.UPF", "Rh", 9, KM_FUNCTIONAL_PBE, true, false, 1},
      {"C.pbe-van_bm.UPF", "C", 4, KM_FUNCTIONAL_PBE, true, false, 1},
      {"Fe.pbe-nd-rrkjus.UPF", "Fe", 8, KM_FUNCTIONAL_PBE, true, true, 1},
      {"O.pbesol-n-rrkjus_psl.0.1.UPF", "O", 6, KM_FUNCTIONAL_PBESOL, true, true, 1},
  };
  for (size_t index = 0; index < sizeof files / sizeof *files; index++) {
    km_pseudo *pseudo = NULL;
    km_functional functional = KM_FUNCTIONAL_LDA;
    assert_ok(km_pseudo_read(test_context, in_folder(files[index].name), &pseudo));
    assert_ok(km_pseudo_functional(pseudo, &functional));
    assert_int_equal(functional, files[index].functional);
    assert_string_equal(km_pseudo_element(pseudo), files[index].element);
    assert_near(km_pseudo_valence(pseudo), files[index].valence, 0);
    assert_int_equal(pseudo->charges != NULL, files[index].is_ultrasoft);
    assert_int_equal(pseudo->core != NULL, files[index].has_core);
    assert_near(integral(pseudo, pseudo->points, pseudo->density, NULL), pseudo->valence, 1e-3);
    const int64_t last = pseudo->points - 1;
    assert_near(pseudo->local[last] * pseudo->radii[last], -2 * pseudo->valence, 1e-3);
    if (files[index].normal_orbital >= 0) {
      assert_near(orbital_norm(pseudo, files[index].normal_orbital), 1, 1e-3);
    }
    km_pseudo_destroy(pseudo);
  }
}

static void every_upf_file_is_read_or_refused_for_its_physics(void **state) {
  (void)state;
  DIR *folder = opendir(in_folder(""));
  int count = 0;
  assert_non_null(folder);
  for (const struct dirent *entry; folder != NULL && (entry = readdir(folder)) != NULL;) {
    if (strstr(entry->d_name, ".UPF") != NULL) {
      const km_status status = try_reading(in_folder(entry->d_name));
      assert_true(status == KM_OK || status == KM_ERROR_UNSUPPORTED);
      count += status == KM_OK;
    }
  }
  assert_true(folder != NULL && closedir(folder) == 0 && count > 30);
}

static void missing_physics_is_named(void **state) {
  (void)state;
  km_pseudo *pseudo = NULL;
  km_functional functional = KM_FUNCTIONAL_LDA;
  assert_fails(try_reading(in_folder("O.pz-kjpaw.UPF")), KM_ERROR_UNSUPPORTED, "PAW");
  assert_fails(try_reading(in_folder("Si_r.upf")), KM_ERROR_UNSUPPORTED, "spin-orbit");
  assert_fails(try_reading(in_folder("Si.rel-pbe-rrkj.UPF")), KM_ERROR_UNSUPPORTED, "spin-orbit");
  assert_fails(try_reading(in_folder("Si.bhs")), KM_ERROR_INPUT, "no UPF file");
  assert_ok(km_pseudo_read(test_context, in_folder("H.blyp-vbc.UPF"), &pseudo));
  assert_fails(km_pseudo_functional(pseudo, &functional), KM_ERROR_UNSUPPORTED, "BLYP");
  km_pseudo_destroy(pseudo);
}

static void damage_is_named(void **state) {
  (void)state;
  static const char *const names[] = {"Al.pz-vbc.UPF", "C.UPF"};
  for (int version = 0; version < 2; version++) {
    const char *whole = file_text(in_folder(names[version]));
    put_file("cut.UPF", whole);
    for (off_t size = (off_t)strlen(whole) - 30; size > 30; size -= size > 3000 ? 997 : 13) {
      assert_int_equal(truncate("cut.UPF", size), 0);
      assert_fails(try_reading("cut.UPF"), KM_ERROR_INPUT, "cut off");
    }
  }
  put_file("bad.UPF", file_text(in_folder("C.UPF")));
  edit_file("bad.UPF", "<PP_LOCAL>", "<PP_LOCAL> NaN");
  assert_fails(try_reading("bad.UPF"), KM_ERROR_INPUT, "PP_LOCAL is 'NaN'");
  put_file("empty.UPF", "");
  assert_fails(try_reading("empty.UPF"), KM_ERROR_INPUT, "empty");
}

static void false_sizes_and_wild_numbers_are_refused(void **state) {
  (void)state;
  static const char *const cases[][3] = {
      {"mesh=\"", "mesh=\"100001\" old=\"", "not a whole number from 4 to 100000"},
      {"mesh=\"", "mesh=\"100000\" old=\"", "of 100000 numbers"},
      {"number_of_proj=\"", "number_of_proj=\"33\" old=\"", "from 0 to 32"},
      {"number_of_proj=\"", "number_of_proj=\"32\" old=\"", "PP_DIJ ends after"},
      {"z_valence=\"", "z_valence=\"-4\" old=\"", "the valence is -4"},
      {"<PP_MESH", "<PP_RAB>-1 1 1 1</PP_RAB><PP_MESH mesh='4'", "the spacing -1"},
      {"<PP_MESH", "<PP_R>0 2 1 3</PP_R><PP_MESH mesh='4'", "point 3 of the mesh"},
      {"<PP_LOCAL", "<PP_LOCAL>1e300</PP_LOCAL><PP_OLD", "far too large"},
      {"<PP_AUGMENTATION", "<PP_AUGMENTATION/><PP_OLD", "too short for the charges"},
      {"<PP_QIJ.1.2", "<PP_QIJ.1.99", "PP_QIJ.1.2 is missing"},
  };
  const char *whole = file_text(in_folder("C.pbe-van_bm.UPF"));
  for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
    put_file("bad.UPF", whole);
    edit_file("bad.UPF", cases[index][0], cases[index][1]);
    assert_fails(try_reading("bad.UPF"), KM_ERROR_INPUT, cases[index][2]);
  }
}

static void free_text_may_break_xml(void **state) {
  (void)state;
  put_file("odd.UPF", file_text(in_folder("Al.pz-vbc.UPF")));
  edit_file("odd.UPF", "<PP_INFO>", "<PP_INFO> &input r<2 </a> <PP_R> 1 </PP_R>");
  edit_file("odd.UPF", "comment=\"", "comment=\"the \"soft\"one, r > 1 & z_valence=9");
  km_pseudo *pseudo = NULL;
  assert_ok(km_pseudo_read(test_context, "odd.UPF", &pseudo));
  assert_near(km_pseudo_valence(pseudo), 3, 0);
  km_pseudo_destroy(pseudo);
}

static void long_numbers_are_rounded_as_by_strtod(void **state) {
  (void)state;
  uint64_t seed = 7;
  double value = 0;
  for (int trial = 0; trial < 100000; trial++) {
    char text[64];
    const int length = snprintf(text, sizeof text, "%.*fe%d", 15 + trial % 5,
                                9 * test_random(&seed), (int)(70 * test_random(&seed)));
    assert_true(km_parse_real(text, length, &value) && value == strtod(text, NULL));
  }
  assert_true(km_parse_real("9007199254740993", 16, &value) && value == 0x1p53);
  assert_true(km_parse_fortran_real("-1.5-101", 8, &value) && value == -1.5e-101);
  assert_false(km_parse_fortran_real("1e5-3", 5, &value));
}

TEST_MAIN(cmocka_unit_test(each_kind_of_file_holds_a_whole_atom),
          cmocka_unit_test(every_upf_file_is_read_or_refused_for_its_physics),
          cmocka_unit_test(missing_physics_is_named), FOLDER_TEST(damage_is_named),
          FOLDER_TEST(false_sizes_and_wild_numbers_are_refused),
          FOLDER_TEST(free_text_may_break_xml),
          cmocka_unit_test(long_numbers_are_rounded_as_by_strtod))
