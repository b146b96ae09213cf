/* Films, masks and external fields, through the program. Numbers marked PSCF are from pscf_pc 1.3.3
 * on the same parameters; it fails from this start, so it was given a converged field. */
#include <stdio.h>

#include "pscf/program.h"

static const double film_helmholtz = 2.95871664451; /* PSCF */

#define START "READ_W_BASIS w.bf SET_UNIT_CELL lamellar 1.9\n"

static void put_film(const char *commands) {
  put_lamellae(commands);
  edit_file("param", "  AmIteratorBasis{",
            "FilmEnvironment{ normalVecId 0\n" /* line 21 */
            "interfaceThickness 0.3 excludedThickness 0.5\n"
            "chiBottom[ 0 4 ] chiTop[ 0 4 ] }\n"
            "AmIteratorBasis{");
}

static void add_sweep(const char *rows) {
  char block[256];
  snprintf(block, sizeof block,
           "  }\nSweep{ ns 2 baseFileName out/ nParameter 2 parameters[ %s ] }\n}", rows);
  edit_file("param", "  }\n}", block);
}

static void a_film_keeps_its_thickness_and_is_written(void **state) {
  (void)state;
  put_film(START "ITERATE WRITE_PARAM out/param");
  assert_runs("");
  assert_near(result("cell/0"), 1.9, 0);
  assert_near(result("fHelmholtz"), film_helmholtz, 1e-8);
  assert_near(result("fExt"), 3.70574760846e-02, 1e-8); /* PSCF, and so are those below */
  assert_near(result("pressure"), -7.12615281483, 1e-6);
  assert_near(number_after("log", "\nstress:", 1), -8.83137226504e-01, 1e-7);
  assert_holds("log", "\nfExt           3.70574");
  put_file("param", file_text("out/param"));
  assert_runs("");
  assert_near(result("fHelmholtz"), film_helmholtz, 1e-8);
}

static void a_bulk_free_energy_frees_the_thickness(void **state) {
  (void)state;
  put_film(START "ITERATE WRITE_STRESS out/stress");
  edit_file("param", "chiBottom", "fBulk 2.388 chiBottom");
  assert_runs("");
  assert_near(result("cell/0"), 1.96808581101, 1e-7); /* PSCF, and so is the next */
  assert_near(result("fHelmholtz"), 2.93008164991, 1e-8);
  assert_near(number_after("out/stress", "environment-modified stress:", 1), 0, 1e-8);
}

static void a_sweep_changes_both_walls(void **state) {
  (void)state;
  put_film(START "SWEEP");
  add_sweep("chi_bottom 1 2 chi_top 1 2");
  assert_runs("");
  assert_near(result("states/2/fHelmholtz"), 2.97634506331, 1e-8); /* PSCF */
  assert_near(number_after("out/1.stt", "chiTop[", 1), 5, 1e-12);
  /* A wall that repels more costs more at once, in the middle of the sweep too. */
  assert_true(result("states/1/fHelmholtz") > (film_helmholtz + 2.97634506331) / 2);
}

static void a_sweep_moves_a_thickness_that_the_film_holds(void **state) {
  (void)state;
  put_film(START "SET_UNIT_CELL lamellar 2 SWEEP");
  add_sweep("cell_param 0 -0.1 kuhn 0 0");
  assert_runs("");
  assert_near(result("states/2/fHelmholtz"), film_helmholtz, 1e-8);
  assert_string_equal(file_text("errors"), "");
}

static void written_walls_read_back_in_every_form(void **state) {
  (void)state;
  put_film(START "WRITE_MASK_BASIS mask.bf WRITE_MASK_RGRID mask.rf WRITE_H_BASIS h.bf\n"
                 "WRITE_H_RGRID h.rf");
  assert_runs("");
  const char *const scripts[] = {
      "READ_MASK_BASIS mask.bf READ_H_RGRID h.rf " START "ITERATE WRITE_H_BASIS out/h.bf",
      START "COMPUTE READ_H_BASIS h.bf READ_MASK_RGRID mask.rf ITERATE",
      START "WRITE_W_RGRID w.rf READ_H_BASIS h.bf READ_MASK_RGRID mask.rf COMPUTE\n"
            "READ_W_RGRID w.rf ITERATE"};
  for (int index = 0; index < 3; index++) {
    put_lamellae(scripts[index]);
    edit_file("param", "AmIteratorBasis{", "AmIteratorGrid{ isFlexible 0");
    assert_runs("");
    assert_near(result("fHelmholtz"), film_helmholtz, 1e-7);
  }
  assert_near(number_after("out/h.bf", " 17\n", 1), number_after("h.bf", " 17\n", 1), 1e-10);
}

static void mistakes_are_named(void **state) {
  (void)state;
  static const char *const mistakes[][4] = {
      {"param", "normalVecId 0", "normalVecId 1", "param:21: normalVecId is '1'"},
      {"param", "0.3 ex", "0.6 ex", "param:22: walls 0.5 thick cannot hold an interface"},
      {"param", "Top[ 0 4", "Top[ 4", "param:23: chiTop has 1 values"},
      {"param", "Top[ 0 4", "Top[ 0 5", "param:21: group P_-1 exchanges the two walls"},
      {"param", "top 1 2", "top 1 3", "param:28: along the sweep, group P_-1 exchanges"},
      {"command", "1.9", "0.4", "param:21: the walls take 0.5 of a cell that is 0.4 thick"},
      {"command", "ITERATE", "READ_H_BASIS w.bf", "command:2: READ_H_BASIS would replace"},
  };
  for (size_t row = 0; row < sizeof mistakes / sizeof *mistakes; row++) {
    put_film(START "ITERATE");
    add_sweep("chi_bottom 1 2 chi_top 1 2");
    edit_file(mistakes[row][0], mistakes[row][1], mistakes[row][2]);
    assert_exits(start_scft(""), 2, mistakes[row][3]);
  }
  put_lamellae(START "WRITE_MASK_RGRID out/mask");
  assert_exits(start_scft(""), 2, "command:2: WRITE_MASK_RGRID has nothing to write");
  put_lamellae(START "READ_MASK_BASIS w.bf");
  assert_exits(start_scft(""), 2, "command:2: N_monomer is 2 in w.bf; give a mask with one column");
}

TEST_MAIN(FOLDER_TEST(a_film_keeps_its_thickness_and_is_written),
          FOLDER_TEST(a_bulk_free_energy_frees_the_thickness),
          FOLDER_TEST(a_sweep_changes_both_walls),
          FOLDER_TEST(a_sweep_moves_a_thickness_that_the_film_holds),
          FOLDER_TEST(written_walls_read_back_in_every_form), FOLDER_TEST(mistakes_are_named))
