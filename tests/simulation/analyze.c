/* ANALYZE on a small trajectory. The numbers are those of PSCF 1.3.3's pscf_pc on the same files,
 * with a compressor's epsilon of 1e6 so that it leaves the first frame as it is. */
#include <math.h>
#include <stdio.h>

#include "simulation/melt.h"

static const char commands[] = "ANALYZE 1 4 RGridTrajectoryReader frames";

static void assert_digits(double got, double expected) {
  assert_near(got, expected, 6e-8 * fabs(expected));
}

static void check_averages(void) {
  assert_near(result("frames"), 4, 0);
  assert_digits(result("hamiltonian/ideal/mean"), -9.6100453e+02);
  assert_digits(result("hamiltonian/field/mean"), 2.0496280e+03);
  assert_digits(result("hamiltonian/total/mean"), 8.0594475e+02);
  assert_digits(result("max_order_parameter/mean"), 5.2621751e-02);
  /* PSCF gives 2.4393751e-01, as it counts the waves at the mesh's edge twice. NumPy's FFT gives
   * that figure with its weights, and this one with half the sum over the whole spectrum. */
  assert_digits(result("fourth_order_parameter/mean"), 2.4218162e-01);
  assert_digits(result("chi_derivative/mean"), 2.2359689e+02);
  assert_digits(result("concentration_derivative/mean"), 1.5878895e+00);
  assert_digits(result("perturbation_derivative/mean"), 9.4226225e+02);
}

static void every_analyzer_agrees_with_pscf(void **state) {
  (void)state;
  put_melt(commands);
  assert_runs("");
  check_averages();
  assert_holds("energy.ave", " total     8.0594475e+02   +- 1.84e+00 \n");
  assert_holds("chi.ave", "Average =   2.2359689e+02 +-  2.252e-01\n");
  assert_string_equal(file_text("energy.dat"),
                      "              1 -9.7324994e+02  2.0493140e+03  8.0470372e+02\n");
  assert_holds("max.dat", "              4   (   1   0  )    5.8198110e-02\n");
  assert_near(result("structure_factor"), 12, 0);
  assert_holds("structure", "\tq\t\tS(q)\n    0.00000000e+00    8.18288823e+01\n"
                            "    4.18879020e+00    2.64565285e+02\n"
                            "    5.23598776e+00   -2.50010536e+01\n"
                            "    6.70533602e+00    2.59248060e+01\n");
  assert_holds("structure", "    1.63577487e+01    1.05269038e+01\n");
  assert_near(number_after("c_frames", "i = 2\nmesh", 2), 3.1264580895471e-01, 1e-12);
  assert_near(number_after("c_frames", "i = 2\nmesh", 5), 5.5332166409767e-01, 1e-12);
}

static void faults_in_a_trajectory_are_located(void **state) {
  (void)state;
  static const char *const faults[][4] = {
      {"frames", "i = 200\nmesh 6 4", "i = 200\nmesh 6 5", "frames:60: a mesh size is 5"},
      {"frames", "i = 200\n", "1.0\ni = 200\n", "frames:59: the file goes on after its last row"},
      {"frames", "i = 200\nmesh 6 4", "i = 200\nmesh 6 4\ni = 201",
       "frames:60: the header promises"},
      {"frames", "N_monomer 2", "N_monomer 3", "frames:6: N_monomer is 3"},
      {"command", "frames", "w.rf", "w.rf:1: the file has no frame"},
      {"command", "frames", "absent", "command:1: absent cannot be read"},
      {"command", "1 4", "6 9", "command:1: frames has 6 frames"},
      {"command", "RGridTrajectoryReader", "", "command:1: 'frames' is no reader"},
  };
  for (size_t index = 0; index < sizeof faults / sizeof *faults; index++) {
    put_melt(commands);
    edit_file(faults[index][0], faults[index][1], faults[index][2]);
    assert_exits(start_scft(""), 2, faults[index][3]);
  }
}

TEST_MAIN(FOLDER_TEST(every_analyzer_agrees_with_pscf),
          FOLDER_TEST(faults_in_a_trajectory_are_located))
