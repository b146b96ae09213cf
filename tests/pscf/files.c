/* The file formats, and the commands that need no solver. Layouts are those of pscf_pc 1.3.3 on the
 * same inputs; values follow from the definitions. */
#include <math.h>
#include <stdio.h>

#include "pscf/program.h"

#define PLANE_HEADER(group)                                                                        \
  "format   1   0\ndim\n          2\ncrystal_system\n              rectangular\nN_cell_param\n"    \
  "              2\ncell_param    \n      3.0000000000e+00      4.1000000000e+00\n" group
#define P1_HEADER PLANE_HEADER("group_name\n          p_1\n")

/* On a 3 x 4 mesh, w_0 = 0.1 + sqrt 2 (0.1 cos + 0.3 sin)(2 pi y): an open pair of stars. */
static void put_plane(const char *commands) {
  put_lamellae(commands);
  edit_file("param", "32\n    lattice lamellar\n    groupName P_-1",
            "3 4 lattice rectangular groupName p_1");
  put_file("w.bf",
           P1_HEADER "N_monomer 2 N_basis 3\n0.1 0.2 0 0 1\n0.1 -0.2 0 1 1\n0.3 0.1 0 -1 1\n");
}

static void fields_have_pscf_layout(void **state) {
  (void)state;
  put_plane("READ_W_BASIS w.bf WRITE_W_BASIS out/w.bf WRITE_W_RGRID out/w.rf\n"
            "BASIS_TO_KGRID w.bf out/w.kf WRITE_STARS out/stars WRITE_WAVES out/waves");
  assert_runs("");
  assert_holds("out/w.bf",
               P1_HEADER "N_monomer\n          2\nN_basis      \n             12\n"
                         "    1.0000000000e-01    2.0000000000e-01       0    0    1\n"
                         "    1.0000000000e-01   -2.0000000000e-01       0    1    1\n"
                         "    3.0000000000e-01    1.0000000000e-01       0   -1    1\n");
  assert_holds("out/w.rf",
               P1_HEADER "N_monomer\n          2\nmesh \n                    3         4\n"
                         "    2.4142135623731e-01   -8.2842712474619e-02\n"
                         "    2.4142135623731e-01   -8.2842712474619e-02\n"
                         "    2.4142135623731e-01   -8.2842712474619e-02\n"
                         "    5.2426406871193e-01    3.4142135623731e-01\n");
  assert_holds("out/w.kf", "\n    1    7.0710678118655e-02 -2.1213203435596e-01"
                           "   -1.4142135623731e-01 -7.0710678118655e-02\n    2  ");
  assert_holds("out/stars", P1_HEADER "N_basis\n                 12\n"
                                      "     0     0    1       0       1   0     0     0\n"
                                      "     1     1    1       1       2   1     0     1\n"
                                      "     2     2    1       2       3  -1     0    -1\n");
  assert_holds("out/waves",
               P1_HEADER "N_wave\n             12\n"
                         "       0       0    0    0     0    1.0000000e+00    0.0000000e+00\n"
                         "       1       1    0    1     1    1.0000000e+00    0.0000000e+00\n");
  assert_holds("log", "dimension   2\nREAD_W_BASIS\n                 w.bf\nWRITE_W_BASIS\n");
}

static void conversions_come_back_to_the_start(void **state) {
  (void)state;
  put_plane("BASIS_TO_KGRID w.bf a.kf KGRID_TO_RGRID a.kf b.rf RGRID_TO_BASIS b.rf c.bf\n"
            "BASIS_TO_RGRID c.bf d.rf RGRID_TO_KGRID d.rf e.kf KGRID_TO_BASIS e.kf f.bf\n"
            "COMPARE_BASIS w.bf f.bf");
  assert_runs("");
  assert_near(result("max_abs_difference"), 0, 1e-13);
  assert_near(number_after("f.bf", "12\n", 5), 0.1, 1e-13);
}

static void an_open_pair_may_come_swapped(void **state) {
  (void)state;
  put_plane("COMPARE_BASIS w.bf swapped.bf");
  put_file("swapped.bf", P1_HEADER "N_monomer 2 N_basis 2\n0.1 -0.2 0 -1 1\n-0.3 -0.1 0 1 1\n");
  assert_runs("");
  assert_near(result("max_abs_difference"), 0, 1e-15);
}

static void stars_are_matched_by_label(void **state) {
  (void)state;
  put_lamellae("SCALE_BASIS w.bf out/w.bf -2");
  edit_file("w.bf", "N_basis 2\n", "N_basis 5\n1 1 40 2\n7 8 3 2\n5 5 -2 2\n");
  assert_exits(start_scft(""), 0, "warning: w.bf:11: this star is skipped (1 in all)");
  const double expected[] = {-18, -12, 0, 1, 8, -6, 1, 2, 0, 0, 2, 2, -14, -16, 3, 2};
  for (int index = 0; index < 16; index++) {
    assert_near(number_after("out/w.bf", " 17\n", index), expected[index], 0);
  }
  edit_file("w.bf", "N_basis 5", "N_basis 2");
  assert_exits(start_scft(""), 0, "warning: w.bf:11: the lines from here on were not read");
}

static void fields_are_compared_and_estimated(void **state) {
  (void)state;
  put_lamellae("SCALE_BASIS w.bf b.bf 2 COMPARE_BASIS w.bf b.bf ESTIMATE_W_BASIS w.bf e.bf");
  assert_runs("");
  assert_near(result("max_abs_difference"), 4, 1e-15); /* the constants do not count */
  assert_near(result("rms_difference"), sqrt(25.0 / 34), 1e-15);
  assert_near(number_after("e.bf", " 17\n", 0), 15 * 6, 0);
  assert_near(number_after("e.bf", " 17\n", 5), 15 * -4, 0);
  put_file("command", "BASIS_TO_RGRID w.bf a.rf SCALE_RGRID a.rf b.rf 2 COMPARE_RGRID a.rf b.rf");
  assert_runs("");
  assert_near(result("max_abs_difference"), 9 + 4 * sqrt(2), 1e-11);
  assert_near(result("rms_difference"), sqrt((81 + 16 + 36 + 9) / 2.0), 1e-11);
}

static void asymmetry_is_found(void **state) {
  (void)state;
  put_plane("BASIS_TO_RGRID w.bf w.rf CHECK_RGRID_SYMMETRY w.rf 1e-8");
  assert_runs("");
  assert_holds("log", "Symmetry of r-grid file matches this space group");
  edit_file("param", "p_1", "p_2");
  edit_file("w.rf", "p_1", "p_2");
  put_file("command", "CHECK_RGRID_SYMMETRY w.rf 1e-8\nRGRID_TO_BASIS w.rf out/w.bf");
  assert_exits(start_scft(""), 0, "warning: command:2: w.rf lacks the symmetry p_2");
  assert_holds("log", "does not match");
  assert_near(result("symmetric"), 0, 0);
  assert_near(result("asymmetry"), 0.3 / sqrt(2), 1e-12);
}

static void fields_are_expanded_and_replicated(void **state) {
  (void)state;
  put_plane("BASIS_TO_RGRID w.bf w.rf EXPAND_RGRID_DIMENSION w.rf e.rf 3 2\n"
            "REPLICATE_UNIT_CELL w.rf r.rf 2 3");
  assert_runs("");
  assert_holds("e.rf", "orthorhombic\nN_cell_param\n              3\ncell_param    \n"
                       "      3.0000000000e+00      4.1000000000e+00      2.0000000000e+00\nN_mon");
  assert_holds("r.rf", "      6.0000000000e+00      1.2300000000e+01\nN_mon");
  for (int point = 0; point < 72; point++) {
    const int y = point / 6;
    assert_near(number_after("r.rf", "mesh", 2 + 2 * point),
                number_after("w.rf", "mesh", 2 + 2 * 3 * (y % 4)), 0);
    assert_near(number_after("e.rf", "mesh", 3 + point % 48),
                number_after("w.rf", "mesh", 2 + point % 24), 0);
  }
  put_lamellae("BASIS_TO_RGRID w.bf w.rf EXPAND_RGRID_DIMENSION w.rf e.rf 3 32 8");
  assert_runs("");
  assert_holds("e.rf", "tetragonal");
  assert_near(number_after("e.rf", "cell_param    ", 1), 1.5 / 4, 0);
}

static void a_group_file_reads_back(void **state) {
  (void)state;
  put_lamellae("SET_UNIT_CELL cubic 3 WRITE_GROUP out/group WRITE_STARS out/stars");
  edit_file("param", "32\n    lattice lamellar\n    groupName P_-1",
            "8 8 8 lattice cubic groupName I_41_3_2");
  assert_runs("");
  assert_holds("out/group", "dim  3\nsize 48\n\n  1  0  0\n  0  1  0\n  0  0  1\n  0  0  0\n\n");
  assert_holds("out/group", "\n  1/2  1/2  1/2\n");
  edit_file("out/stars", "I_41_3_2", "out/group");
  const char *stars = file_text("out/stars");
  edit_file("param", "I_41_3_2", "out/group");
  assert_runs("");
  assert_string_equal(file_text("out/stars"), stars);
  edit_file("out/group", "size 48", "size 49");
  assert_exits(start_scft(""), 2, "the file ends where an entry of a rotation should be");
}

static void parameters_may_be_written_loosely(void **state) {
  (void)state;
  put_lamellae("WRITE_PARAM out/param");
  assert_runs("");
  const char *clean = file_text("out/param");
  assert_holds("out/param",
               "SystemTmpl{\n  Mixture{\n    nMonomer                               2\n"
               "    monomers[           \n                         1.00000000e+00\n");
  assert_holds("out/param", "\n                           1    0   1.500000000000e+01\n");
  put_file("param", "\xEF\xBB\xBF# lamellae\r\nsystem {\r\n"
                    "AMITERATORBASIS{maxitr 1000#enough\r\n\tepsilon 1.0D-11}\r\n"
                    "Domain{lattice Lamellar mesh 32 groupName P_-1}Interaction{chi(1 0 +15)}\r\n"
                    "Mixture{ds .02 Polymer{phi 1 blocks 0 0.4\r\n1 0.6 nBlock 2}nPolymer 1\r\n"
                    "monomers 1 1 nMonomer 2}} unitCell lamellar 1.5");
  put_file("command", "\xEF\xBB\xBF# one command\r\nwrite_param\tout/param\r\nFinish\r\nno more");
  assert_runs("");
  assert_string_equal(file_text("out/param"), clean);
}

static void written_parameters_read_back(void **state) {
  (void)state;
  put_file("command", "WRITE_PARAM out/param");
  put_file("param",
           "System{ polymerModel bead Mixture{ nMonomer 2 monomers 1 1.2 nPolymer 1 nSolvent 1\n"
           "Polymer{ type branched nBlock 3 blocks 0 2 0 3 1 3 1 3 1 2 2 3 phi 0.5 }\n"
           "Solvent{ monomerId 1 size 1.5 mu -2 } vMonomer 0.1 useBatchedFFT 0 }\n"
           "Interaction{ chi( 0 1 0.5 ) } Domain{ mesh 3 4 lattice oblique }\n"
           "AmIteratorGrid{ epsilon 1e-3 maxItr 9 maxHist 5 verbose 0 hasAmTest 0 errorType rms\n"
           "isFlexible 1 flexibleParams 1 0 1 scaleStress 3 lambda 0.9 useLambdaRamp 1 r 0.8 }\n"
           "Sweep{ parameters kuhn 0 0.1 mu_solvent 0 1 ns 1 nParameter 2 } }");
  assert_exits(start_scft("-e"), 0, "warning: param:3: useBatchedFFT has no effect");
  assert_holds("log", "      phi                           [ absent ]\n      mu  ");
  assert_holds("log", "                                  mu_solvent  0 1.000000000000e+00\n");
  assert_holds("out/param", "                                              1  3  1  3\n");
  const char *written = file_text("out/param");
  assert_exits(start_scft("-p out/param"), 0, "useBatchedFFT");
  assert_string_equal(file_text("out/param"), written);
}

static void prefixes_and_standard_output(void **state) {
  (void)state;
  put_lamellae("READ_W_BASIS bf WRITE_W_BASIS copy");
  assert_runs("-i w. -o out/run_ --quiet");
  assert_holds("out/run_copy", "N_basis");
  assert_string_equal(file_text("log"), "");
  put_file("command", "WRITE_GROUP /dev/stdout FINISH");
  assert_runs("");
  assert_holds("log", "/dev/stdout\ndim  1\nsize 2\n\n  1\n  0\n\n -1\n  0\nFINISH\n");
}

TEST_MAIN(FOLDER_TEST(fields_have_pscf_layout), FOLDER_TEST(conversions_come_back_to_the_start),
          FOLDER_TEST(an_open_pair_may_come_swapped), FOLDER_TEST(stars_are_matched_by_label),
          FOLDER_TEST(fields_are_compared_and_estimated), FOLDER_TEST(asymmetry_is_found),
          FOLDER_TEST(fields_are_expanded_and_replicated), FOLDER_TEST(a_group_file_reads_back),
          FOLDER_TEST(parameters_may_be_written_loosely), FOLDER_TEST(written_parameters_read_back),
          FOLDER_TEST(prefixes_and_standard_output))
