/* Sizes past the limits, and within them but past any machine's memory. */
#include <stdio.h>
#include <string.h>

#include "pscf/program.h"

static const char iterate[] = "READ_W_BASIS w.bf ITERATE\n";

/* Puts so many copies of `text` before the first `place` of a file. */
static void repeat_before(const char *path, const char *place, const char *text, int copies) {
  const char *old = file_text(path);
  const char *rest = strstr(old, place);
  FILE *file = fopen(path, "w");
  assert_true(rest != NULL && file != NULL);
  fwrite(old, 1, (size_t)(rest - old), file);
  for (int copy = 0; copy < copies; copy++) {
    fputs(text, file);
  }
  fputs(rest, file);
  assert_int_equal(fclose(file), 0);
}

/* In this process, which is quicker than the program under a sanitizer. */
static km_status run(void) {
  return km_pscf_run(test_context, "param", "command", NULL);
}

static void sizes_past_a_limit_are_refused(void **state) {
  (void)state;
  static const char *const edits[][3] = {
      {"nMonomer 2", "nMonomer 65", "param:3: nMonomer is '65'; give a whole number from 1 to 64"},
      {"nBlock 2", "nBlock 4097", "param:7: nBlock is '4097'; give a whole number from 1 to 4096"},
      {"nPolymer 1", "nPolymer 4097", "param:5: nPolymer is '4097'"},
      {"ds 0.02", "ds 9e-7", "param:11: the blocks take 1.11e+06 contour steps"},
      {"ds 0.02", "ds 1e-320", "param:11: the blocks take inf contour steps"},
      {"0.6", "-0.6", "param:8: a block's length is -0.6"},
      {"15.0", "inf", "param:14: chi is 'inf'"},
      {"15.0", "1e999", "param:14: chi is '1e999'"},
      {"  }\n}", "} Sweep{ ns 1000001 nParameter 1 parameters[ chi 0 1 1 ] } }", "ns is '1000001'"},
      {"mesh 32\n    lattice lamellar\n    groupName P_-1\n  }\n  AmIteratorBasis",
       "mode planar xMax 1 nx 1000001 } AmIterator", "param:17: nx is '1000001'"},
  };
  for (size_t index = 0; index < sizeof edits / sizeof *edits; index++) {
    put_lamellae(iterate);
    edit_file("param", edits[index][0], edits[index][1]);
    assert_fails(run(), KM_ERROR_INPUT, edits[index][2]);
  }
  put_lamellae(iterate);
  edit_file("param", "mesh 32", "mesh 1000000002");
  assert_fails(run(), KM_ERROR_UNSUPPORTED, "param:17: the mesh has 1e+09 points");
  put_lamellae("READ_W_BASIS w.bf SWEEP");
  edit_file("param", "  }\n}", "} Sweep{ ns 1 nParameter 1 parameters[ block 0 0 1e5 ] } }");
  assert_fails(run(), KM_ERROR_INPUT, "at the end of the sweep, the blocks take 5e+06");
}

static void long_lists_are_refused(void **state) {
  (void)state;
  put_lamellae(iterate);
  repeat_before("command", "ITERATE", "COMPUTE\n", KM_MAX_COMMANDS - 1);
  assert_fails(run(), KM_ERROR_INPUT, "command:100000: the file has over 100000 commands");
  put_lamellae(iterate);
  repeat_before("param", "1.0 ]", "1 ", 40000);
  assert_fails(run(), KM_ERROR_INPUT, "param:4: the list monomers has over");
  put_lamellae(iterate);
  edit_file("param", "  }\n}",
            "} Simulator{ McMoveManager{ #\n} AnalyzerManager{ StepLogger{} } } }");
  repeat_before("param", "StepLogger", "StepLogger{}", KM_MAX_ANALYZERS);
  assert_fails(run(), KM_ERROR_INPUT, "param:25: there are over 256 analyzers");
  repeat_before("param", "#", "RealMove{ probability 1 sigma 1 }", KM_MAX_ANALYZERS + 1);
  assert_fails(run(), KM_ERROR_INPUT, "param:24: there are 257 moves");
  repeat_before("param", "StepLogger", "StepLogger{}", 9000);
  assert_fails(run(), KM_ERROR_INPUT, "the AnalyzerManager block has over");
}

/* 64 monomers on 5e8 points take terabytes. */
static void a_job_too_large_for_memory_ends_before_it_starts(void **state) {
  (void)state;
  static const char *const commands[] = {iterate, "READ_W_BASIS w.bf COMPRESS"};
  for (int index = 0; index < 2; index++) {
    put_lamellae(commands[index]);
    edit_file("param", "nMonomer 2", "nMonomer 64");
    repeat_before("param", "1.0 ]", "1 ", 62);
    edit_file("param", "mesh 32", "mesh 500000000");
    edit_file("param", "  }\n}", "} Simulator{ Compressor{ epsilon 1 } } }");
    assert_fails(run(), KM_ERROR_MEMORY, "param:17: this problem needs over");
  }
}

static void a_lone_file_may_not_claim_a_huge_mesh(void **state) {
  (void)state;
  km_field *field = NULL;
  put_lamellae("");
  edit_file("w.bf", "3.0 1 2", "3.0 100000000 2");
  assert_fails(km_field_read(test_context, "w.bf", NULL, &field), KM_ERROR_INPUT,
               "w.bf:8: these stars need a mesh of 2e+08 points");
  put_file("w.rf", "dim 3 crystal_system cubic cell_param 1 N_monomer 4096 mesh 700 700 700 1 2");
  assert_fails(km_field_read(test_context, "w.rf", NULL, &field), KM_ERROR_INPUT,
               "w.rf:1: the header promises");
  put_lamellae("");
  edit_file("w.bf", "-4.0", "1.7e308");
  assert_fails(km_field_read(test_context, "w.bf", NULL, &field), KM_ERROR_INPUT, "overflow");
}

TEST_MAIN(FOLDER_TEST(sizes_past_a_limit_are_refused), FOLDER_TEST(long_lists_are_refused),
          FOLDER_TEST(a_job_too_large_for_memory_ends_before_it_starts),
          FOLDER_TEST(a_lone_file_may_not_claim_a_huge_mesh))
