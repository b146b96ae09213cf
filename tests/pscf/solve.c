/* The commands that solve, through the program. Numbers marked PSCF are from pscf_pc 1.3.3 on the
 * same input. */
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>

#include "pscf/program.h"

static const double lamellar_helmholtz = 2.38804115184; /* PSCF */
static const double lamellar_period = 1.49044276936;    /* PSCF */

static void add_sweep(const char *labels) {
  char block[256];
  snprintf(block, sizeof block, "  }\nLinearSweep{ baseFileName out/s %s }\n}", labels);
  edit_file("param", "  }\n}", block);
}

static void lamellae_converge_and_are_written(void **state) {
  (void)state;
  put_lamellae(
      "READ_W_BASIS w.bf ITERATE WRITE_W_BASIS out/w.bf WRITE_C_BASIS out/c.bf\n"
      "WRITE_C_RGRID out/c.rf WRITE_BLOCK_C_RGRID out/blocks.rf WRITE_PARAM out/state\n"
      "WRITE_THERMO out/state WRITE_STRESS out/state WRITE_Q out/q 0 1 0 WRITE_Q_ALL out/q\n"
      "WRITE_Q_SLICE out/slice 0 1 0 3 WRITE_Q_TAIL out/tail 0 1 0 WRITE_TIMERS out/timers\n"
      "CLEAR_TIMERS WRITE_TIMERS out/cleared FINISH");
  assert_runs("-d 1");
  assert_holds("result.json", km_context_device(test_context) == KM_DEVICE_CUDA
                                  ? "\"device\": \"cuda\""
                                  : "\"device\": \"cpu\"");
  assert_near(result("converged"), 1, 0);
  assert_near(result("fHelmholtz"), lamellar_helmholtz, 1e-9);
  assert_near(result("cell/0"), lamellar_period, 1e-8);
  assert_near(result("pressure"), 3.13679252670, 1e-8); /* PSCF, and so are those below */
  assert_near(result("mu/0"), 5.52483367855, 1e-8);
  assert_near(number_after("out/c.bf", " 17\n", 4), 0.30714806986, 1e-8);
  assert_near(number_after("out/blocks.rf", " 32\n", 3), 0.12907122350561, 1e-8);
  assert_near(number_after("out/c.rf", " 32\n", 3), 0.12907122350561, 1e-8);
  assert_near(number_after("out/slice", " 32\n", 0), 0.094042134203213, 1e-8);
  assert_near(number_after("out/q", "slice 3\n", 0), 0.094042134203213, 1e-8);
  assert_near(number_after("out/tail", " 32\n", 0), 8.6843128582061e-04, 1e-10);
  assert_string_equal(file_text("out/q"), file_text("out/q_0_1_0.rq"));
  assert_holds("out/q_0_0_1.rq", "mesh\n                  32\nnslice\n          21\nslice 0\n");
  assert_holds("log", "ITERATE\n\n\n Iteration     0,  error  =   1.1475043e-01\n");
  assert_holds("log", " Converged\n\nfHelmholtz     2.38804115");
  assert_holds("out/state", "  }\n}\n\nfHelmholtz     2.38804115");
  assert_holds("out/state", "polymers:\n             phi                 mu          \n"
                            "    0   1.00000000000e+00   5.524833");
  assert_near(number_after("out/state", "stress:", 1), 0, 1e-9);
  assert_near(number_after("out/w.bf", "cell_param    ", 0), lamellar_period, 1e-8);
  assert_near(number_after("out/timers", "total time:", 0) / result("solve_seconds"), 1, 1e-3);
  assert_near(number_after("out/cleared", "total time:", 0), 0, 0);
}

static void error_norms_start_as_in_pscf(void **state) {
  (void)state;
  const struct {
    const char *iterator;
    double error; /* PSCF */
  } cases[] = {
      {"AmIteratorBasis{ errorType max", 1.5613226},
      {"Iterator{ errorType rmsResid", 0.37158084},
      {"AmIteratorGrid{ errorType norm", 10.074295},
  };
  for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
    put_lamellae("READ_W_BASIS w.bf ITERATE");
    edit_file("param", "AmIteratorBasis{", cases[index].iterator);
    edit_file("param", "1e-11", "100");
    assert_runs("");
    assert_near(number_after("log", "error  =", 0) / cases[index].error, 1, 1e-7);
  }
}

static void a_rigid_cell_reports_its_stress(void **state) {
  (void)state;
  put_lamellae("READ_W_BASIS w.bf SET_UNIT_CELL lamellar 1.4 ITERATE\n"
               "SET_UNIT_CELL lamellar 1.6 ITERATE");
  edit_file("param", "maxItr 1000", "maxItr 1000 maxHist 15 isFlexible 0 verbose 0");
  assert_runs("--plain-mixing");
  assert_int_equal(count_words("log", "Iteration"), 0);
  assert_near(number_after("log", "stress:", 1), -0.108431642064, 1e-8); /* PSCF */
  assert_near(result("stress/0"), 0.119199972493, 1e-8);                 /* PSCF */
  assert_near(result("cell/0"), 1.6, 0);
  assert_near(result("coarse_solves"), 0, 0);
}

static void a_star_of_beads_in_solvent(void **state) {
  (void)state;
  put_lamellae("READ_W_BASIS w.bf ITERATE");
  put_file("param",
           "System{ polymerModel bead Mixture{ nMonomer 2 monomers 0.2 0.22 nPolymer 1 nSolvent 1\n"
           "Polymer{ type branched nBlock 3 blocks 0 12 0 3 1 7 3 1 1 6 2 3 phi 0.9 }\n"
           "Solvent{ monomerId 1 size 1 phi 0.1 } } Interaction{ chi( 0 1 0.8 ) }\n"
           "Domain{ mesh 32 lattice lamellar groupName P_-1 }\n"
           "Iterator{ epsilon 1e-11 maxItr 1000 } }");
  edit_file("w.bf", " 9.0 6.0 0 1\n-4.0 3.0", "0.36 0.24 0 1\n-0.2 0.16");
  edit_file("w.bf", "1.5", "1.4");
  assert_runs("");
  assert_near(result("fHelmholtz"), -0.186457676083, 1e-9); /* PSCF, and so are those below */
  assert_near(result("mu/1"), -1.98691724772, 1e-8);
  assert_near(result("cell/0"), 1.37386574219, 1e-7);
}

static void an_absent_species_has_no_mu(void **state) {
  (void)state;
  put_lamellae("READ_W_BASIS w.bf ITERATE");
  edit_file("param", "ds 0.02", "ds 0.02 nSolvent 1 Solvent{ monomerId 0 size 0.1 phi 0 }");
  assert_runs("--precision=double --memory 1GB");
  assert_near(result("fHelmholtz"), lamellar_helmholtz, 1e-9);
  assert_true(isnan(result("mu/1")));
}

static void a_blend_follows_its_chemical_potential(void **state) {
  (void)state;
  put_lamellae("READ_W_BASIS w.bf SWEEP");
  edit_file("param", "nPolymer 1", "nPolymer 2");
  edit_file("param", "phi 1.0", "mu 5.6 } Polymer{ nBlock 1 blocks[ 0 0.3 ] mu -0.75");
  edit_file("w.bf", " 9.0 6.0 0 1\n-4.0 3.0", "8.1 6.9 0 1\n-5.7 4.5");
  add_sweep("ns 3 nParameter 2 parameters[ mu_polymer 1 0.3 kuhn 0 0.1 ]");
  assert_runs("");
  assert_near(result("states/0/phi/1"), 0.088875721555, 1e-8); /* PSCF, and so are those below */
  assert_near(result("phi/1"), 0.132295414187, 1e-8);
  assert_near(result("fHelmholtz"), 1.07604314140, 1e-8);
  assert_near(number_after("out/s3.stt", "mu                   -", 0), 0.45, 1e-12);
}

static void a_grid_needs_no_group(void **state) {
  (void)state;
  put_lamellae("BASIS_TO_RGRID w.bf w.rf READ_W_RGRID w.rf ITERATE WRITE_W_RGRID out/w.rf");
  edit_file("param", "AmIteratorBasis", "AmIteratorGrid");
  assert_runs("");
  assert_near(result("fHelmholtz"), lamellar_helmholtz, 1e-9);
  assert_int_equal(count_words("out/w.rf", "group_name"), 0);
  put_lamellae("READ_W_RGRID w.rf SWEEP READ_W_RGRID out/s1_w.rf");
  edit_file("param", "groupName P_-1", "");
  add_sweep("ns 1 nParameter 1 parameters[ kuhn 0 0.01 ]");
  assert_runs("");
  assert_near(result("states/0/fHelmholtz"), lamellar_helmholtz, 1e-9);
}

static void a_sweep_outlives_its_solver(void **state) {
  (void)state;
  put_lamellae("READ_W_BASIS w.bf SWEEP READ_W_RGRID out/s3_w.rf COMPUTE WRITE_PARAM out/param");
  add_sweep("ns 3 writeCRGrid 1 writeCBasis 1 writeWRGrid 1 nParameter 2\n"
            "parameters[ block 0 0 0.03 block 0 1 -0.03 ]");
  assert_runs("");
  const double end = 2.41057627881; /* PSCF */
  assert_near(result("states"), 4, 0);
  assert_near(result("states/1/s"), 1 / 3.0, 1e-15);
  assert_near(result("states/3/fHelmholtz"), end, 1e-8);
  assert_near(result("fHelmholtz"), end, 1e-8); /* from the second solver, with no symmetry */
  assert_holds("out/param", "0    4.300000000000e-01\n");
  assert_holds("out/s1.stt", "0    4.100000000000e-01\n");
  assert_holds("out/s1.stt", "  }\n}\n\n\nfHelmholtz     2.396830");
  assert_holds("out/ssweep.log", " step             ds     free_energy        pressure\n"
                                 "    0  0.0000000e+00   2.3880412e+00   3.1367925e+00\n"
                                 "    1  3.3333333e-01   2.3968303e+00   3.1100815e+00\n");
  assert_int_equal(count_files("out"), 4 * 5 + 2);
}

static void a_sweep_moves_a_rigid_cell(void **state) {
  (void)state;
  put_lamellae("READ_W_BASIS w.bf SWEEP");
  edit_file("param", "maxItr 1000", "isFlexible 0");
  add_sweep("ns 3 nParameter 2 parameters[ cell_param 0 0.15 chi 0 1 2 ]");
  assert_runs("");
  assert_near(result("fHelmholtz"), 2.65273478798, 1e-9); /* PSCF */
  assert_near(number_after("out/s3_w.bf", "cell_param    ", 0), 1.65, 1e-10);
}

static void no_convergence_keeps_the_best_field(void **state) {
  (void)state;
  put_lamellae("READ_W_BASIS w.bf\nITERATE\nWRITE_W_BASIS out/w.bf");
  edit_file("param", "maxItr 1000", "maxItr 4");
  put_file("out/w.bf", "earlier");
  put_file("out/unconverged_w.bf", "earlier");
  assert_exits(start_scft("--plain-mixing"), 1, "best field so far is in out/unconverged_2_w.bf");
  assert_holds("errors", "command:2: ");
  assert_holds("log", "Iterator failed to converge.");
  assert_string_equal(file_text("out/w.bf"), "earlier");
  assert_string_equal(file_text("out/unconverged_w.bf"), "earlier");
  assert_near(result("converged"), 0, 0);
  const double error = result("error");
  assert_true(error <= number_after("log", "error  =", 0) * (1 + 1e-7));
  put_lamellae("READ_W_BASIS out/unconverged_2_w.bf ITERATE");
  assert_runs("");
  assert_near(number_after("log", "error  =", 0) / error, 1, 1e-6);
  assert_near(result("fHelmholtz"), lamellar_helmholtz, 1e-9);
}

static void an_interrupt_keeps_the_states_so_far(void **state) {
  (void)state;
  put_lamellae("READ_W_BASIS w.bf SWEEP");
  add_sweep("ns 1000000 nParameter 1 parameters[ chi 0 1 1 ]");
  const pid_t process = start_scft("--quiet");
  for (int wait = 0; wait < 6000 && !file_exists("out/s1.stt"); wait++) {
    nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
  }
  kill(process, SIGINT);
  assert_exits(process, 128 + SIGINT, "The last converged field is in out/s");
  assert_near(result("converged"), 0, 0);
  assert_near(count_files("out"), 2 * result("states") + 1, 0);
}

TEST_MAIN(FOLDER_TEST(lamellae_converge_and_are_written), FOLDER_TEST(error_norms_start_as_in_pscf),
          FOLDER_TEST(a_rigid_cell_reports_its_stress), FOLDER_TEST(a_star_of_beads_in_solvent),
          FOLDER_TEST(an_absent_species_has_no_mu),
          FOLDER_TEST(a_blend_follows_its_chemical_potential), FOLDER_TEST(a_grid_needs_no_group),
          FOLDER_TEST(a_sweep_outlives_its_solver), FOLDER_TEST(a_sweep_moves_a_rigid_cell),
          FOLDER_TEST(no_convergence_keeps_the_best_field),
          FOLDER_TEST(an_interrupt_keeps_the_states_so_far))
