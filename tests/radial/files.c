/* Inputs of pscf_1d through the program. The numbers are those of pscf_1d in PSCF 1.3.3, on
 * examples/micelle with the edits shown. */
#include "pscf/program.h"

static void put_micelle(const char *commands) {
  put_file("param", file_text(MICELLE "param"));
  put_file("guess.w", file_text(MICELLE "guess.w"));
  put_file("command", commands);
}

static void a_micelle_has_the_numbers_of_pscf(void **state) {
  (void)state;
  const char *const iterators[] = {"AmIterator{", "NrIterator{",
                                   "BinaryRelaxIterator{ maxIter 999 lambdaPlus 1 lambdaMinus 1"};
  for (int index = 0; index < 3; index++) {
    put_micelle("READ_W guess.w\nITERATE\nCOMPARE_HOMOGENEOUS 1 excess\nWRITE_C c\n"
                "WRITE_BLOCK_C b\nWRITE_Q_VERTEX 0 1 v\nWRITE_Q_ALL q\n");
    edit_file("param", "AmIterator{", iterators[index]);
    assert_runs("");
    assert_near(result("fHelmholtz"), -1.43291906615, 1e-9);
    assert_near(result("pressure"), 1.97140269464, 1e-8);
    assert_near(result("mu/0"), 5.40378411964, 1e-8);
  }
  assert_near(result("homogeneous/phi/0"), 8.32921345141e-4, 1e-10);
  assert_near(number_after("excess", "Phi (ex)   =", 0), 18.3123438565, 1e-6);
  assert_near(number_after("excess", "F (ex)     =", 0), 377.600805655, 1e-6);
  assert_near(number_after("c", "\n   10 ", 0), 0.991818247580, 1e-9);
  assert_near(number_after("b", "\n   10 ", 0), 0.991818247580, 1e-8);
  assert_near(number_after("v", "\n   10 ", 0), 2.25949075e-1, 1e-8);
  assert_near(number_after("v", "\n   10 ", 2), 1.71519507e-3, 1e-10);
  assert_int_equal(count_words("q_0_0_1", "slice "), 27);
}

static void shells_and_planes_have_the_numbers_of_pscf(void **state) {
  (void)state;
  const struct {
    const char *mode, *diblock, *homopolymer;
    double helmholtz, pressure;
  } cases[] = {
      {"cylindrical xMin 0.1", "phi 0.3", "phi 0.7", -2.77736296391e-01, 2.12339100390e+00},
      {"planar", "phi 0.7", "phi 0.3", 2.78665415235e+00, 4.01024898165e+00}};
  for (int index = 0; index < 2; index++) {
    put_micelle("READ_W guess.w\nITERATE\n");
    edit_file("param", "spherical", cases[index].mode);
    edit_file("param", "phi     0.1", cases[index].diblock);
    edit_file("param", "phi     0.9", cases[index].homopolymer);
    assert_runs("");
    assert_near(result("fHelmholtz"), cases[index].helmholtz, 1e-9);
    assert_near(result("pressure"), cases[index].pressure, 1e-8);
  }
}

static void the_cpu_serves_whatever_the_device(void **state) {
  (void)state;
  put_micelle("READ_W guess.w\nCOMPUTE\n");
  assert_exits(start_scft("--device cuda"), 0, "runs on the CPU");
  assert_holds("result.json", "\"cpu\"");
}

static void a_field_is_remeshed_and_extended(void **state) {
  (void)state;
  put_micelle("READ_W guess.w\nREMESH_W 121 fine\nEXTEND_W 4 wide\n");
  assert_runs("");
  const double below = number_after("guess.w", "\n16 ", 0);
  const double above = number_after("guess.w", "\n17 ", 0);
  assert_near(number_after("fine", "\n   33 ", 0), (below + above) / 2, 1e-10);
  assert_near(number_after("wide", "\n   16 ", 0), below, 1e-10);
  assert_near(number_after("wide", "\n   64 ", 0), 50, 1e-10);
  assert_holds("wide", "nx     65\n");
}

static void a_state_of_a_sweep_reads_back(void **state) {
  (void)state;
  put_micelle("READ_W guess.w\nSWEEP\nREAD_W s1.w\n");
  edit_file("param", "  AmIterator{",
            "Sweep{ ns 2 baseFileName s homogeneousMode 1 nParameter 1 parameters[ chi 0 1 4 ] }\n"
            "AmIterator{");
  assert_runs("");
  assert_near(result("states"), 3, 0);
  assert_near(result("states/0/homogeneous/phi/0"), 8.32921345141e-4, 1e-10);
  assert_holds("s2.stt", "Phi (ex)");
  const double last = result("fHelmholtz");
  put_file("param", file_text("s2.stt"));
  put_file("command", "READ_W s2.w\nCOMPUTE\n");
  assert_runs("");
  assert_near(result("fHelmholtz"), last, 1e-9);
}

static void a_failure_keeps_the_best_field(void **state) {
  (void)state;
  put_micelle("READ_W guess.w\nITERATE\nWRITE_W w\n");
  edit_file("param", "epsilon", "maxItr 1 epsilon");
  assert_exits(start_scft(""), 1, "unconverged.w");
  assert_true(file_exists("unconverged.w") && !file_exists("w"));
}

static void mistakes_are_named(void **state) {
  (void)state;
  const struct {
    const char *file, *old, *replacement, *message;
  } mistakes[] = {
      {"param", "spherical", "conical", "param:28: "},
      {"param", "xMax", "xMin 3 xMax", "param:29: the domain runs from 3 to 2"},
      {"param", "epsilon", "isFlexible 0 epsilon", "'isFlexible' belongs to periodic inputs"},
      {"param", "AmIterator{", "NrIterator{ epsilon 1 } AmIterator{", "a second iterator"},
      {"command", "ITERATE", "WRITE_STRESS s", "command:2: WRITE_STRESS is a command for periodic"},
      {"command", "ITERATE", "WRITE_Q_SLICE q 0 0 0 27", "give one from 0 to 26"},
      {"command", "ITERATE", "COMPARE_HOMOGENEOUS 3 h", "command:2: the mode"},
      {"command", "READ_W guess.w", "", "put READ_W before it"},
      {"guess.w", "nx 61", "nx 62", "guess.w:1: nx is 62"},
      {"guess.w", "\n16 ", "\n", "guess.w:19: "},
  };
  for (size_t index = 0; index < sizeof mistakes / sizeof *mistakes; index++) {
    put_micelle("READ_W guess.w\nITERATE\n");
    edit_file(mistakes[index].file, mistakes[index].old, mistakes[index].replacement);
    assert_exits(start_scft(""), 2, mistakes[index].message);
  }
  put_lamellae("READ_W w.bf\n");
  assert_exits(start_scft(""), 2, "READ_W is a command of pscf_1d");
}

TEST_MAIN(FOLDER_TEST(a_micelle_has_the_numbers_of_pscf),
          FOLDER_TEST(shells_and_planes_have_the_numbers_of_pscf),
          FOLDER_TEST(the_cpu_serves_whatever_the_device),
          FOLDER_TEST(a_field_is_remeshed_and_extended), FOLDER_TEST(a_state_of_a_sweep_reads_back),
          FOLDER_TEST(a_failure_keeps_the_best_field), FOLDER_TEST(mistakes_are_named))
