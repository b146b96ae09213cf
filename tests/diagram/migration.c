/* Journals of older formats, for the commands below. kmatter 0.1.0 wrote journals/named and usual,
 * in format 1. named_2 is in format 2, and named_1_2 is `named` with records of format 2 after it.
 */
#include <stdio.h>

#include "pscf/program.h"

#define PHASES "phases --device cpu -t 1 --json result.json --scan 2 --accuracy 1e-3 "
#define NAMED PHASES "--chiN 12 --f 0.4:0.46 --candidates lam,hex"
#define USUAL PHASES "--chiN 10:12 --f 0.5"

#define BETWEEN(first, second) "\"between\": [\n        \"" first "\",\n        \"" second "\""

/* The one boundary of a line, along this axis. Its phases are read from the result, since the log
 * also names ties, and at the critical point rounding decides which phases are found to tie. */
static double boundary_of(const char *call, const char *axis, const char *between) {
  char key[32];
  snprintf(key, sizeof key, "boundaries/0/%s", axis);
  assert_int_equal(wait_for(start_kmatter(call)), 0);
  assert_int_equal(result("boundaries"), 1);
  assert_holds("result.json", between);
  return result(key);
}

static void resumes_to_the_boundary_of_a_fresh_run(void **state) {
  (void)state;
  const double fresh = boundary_of(NAMED, "f", BETWEEN("hex", "lam"));
  const int melts = count_words("result.json", "\"phase\": \"dis\"");
  copy_file(JOURNALS "named", "j", 0);
  const double resumed = boundary_of(NAMED " --journal j", "f", BETWEEN("hex", "lam"));
  assert_near(resumed, fresh, 0);
  assert_int_equal(result("resumed_states"), 8);
  assert_int_equal(count_words("result.json", "\"phase\": \"dis\""),
                   melts); /* no old state is of the melt */
  /* The new states have gone after the old ones, and both kinds are read. */
  assert_near(boundary_of(NAMED " --journal j", "f", BETWEEN("hex", "lam")), resumed, 0);
  assert_true(result("resumed_states") > 8);
}

static void drops_a_state_that_was_cut_short(void **state) {
  (void)state;
  copy_file(JOURNALS "named", "j", 100);
  const double resumed = boundary_of(NAMED " --journal j", "f", BETWEEN("hex", "lam"));
  assert_int_equal(result("resumed_states"), 7);
  assert_near(boundary_of(NAMED " --journal j", "f", BETWEEN("hex", "lam")), resumed, 0);
  assert_true(result("resumed_states") > 7);
}

/* That release had another list of candidates, and so another name for the job. */
static void finds_the_journal_in_the_working_directory(void **state) {
  (void)state;
  const double fresh = boundary_of(USUAL, "chiN", BETWEEN("dis", "lam"));
  copy_file(JOURNALS "usual", "kmatter-b6c60d84d3ff0217.journal", 0);
  const double resumed = boundary_of(USUAL, "chiN", BETWEEN("dis", "lam"));
  assert_near(resumed, fresh, result("boundaries/0/error"));
  assert_int_equal(result("resumed_states"), 16);
  assert_false(file_exists("kmatter-b6c60d84d3ff0217.journal"));
}

/* The file is refused for another job, then read, and then read again as it was rewritten. */
static void takes_up_format_2(void **state) {
  (void)state;
  const double fresh = boundary_of(NAMED, "f", BETWEEN("hex", "lam"));
  for (int is_mixed = 0; is_mixed < 2; is_mixed++) {
    copy_file(is_mixed ? JOURNALS "named_1_2" : JOURNALS "named_2", "j", 0);
    assert_exits(start_kmatter(USUAL " --journal j"), 2, "belongs to another job");
    const double resumed = boundary_of(NAMED " --journal j", "f", BETWEEN("hex", "lam"));
    assert_near(resumed, fresh, result("boundaries/0/error"));
    assert_int_equal(result("resumed_states"), is_mixed ? 25 : 17);
    assert_near(boundary_of(NAMED " --journal j", "f", BETWEEN("hex", "lam")), resumed, 0);
  }
}

/* diblock_diagram((0.41, 0.47), 12, candidates=["lam"], accuracy=1e-3) of 0.1.0 wrote this one. */
static void takes_up_a_journal_from_python(void **state) {
  (void)state;
  copy_file(JOURNALS "python", "j", 0);
  assert_int_equal(
      wait_for(start_kmatter("phases --device cpu -t 1 --json result.json --accuracy 1e-3 --chiN "
                             "12 --f 0.41:0.47 --candidates lam --journal j")),
      0);
  assert_true(result("resumed_states") >= 3);
}

static void refuses_the_journal_of_another_job(void **state) {
  (void)state;
  copy_file(JOURNALS "named", "j", 0);
  assert_exits(start_kmatter(USUAL " --journal j"), 2, "belongs to another job");
  boundary_of(NAMED " --journal j", "f", BETWEEN("hex", "lam"));
  assert_int_equal(result("resumed_states"), 8);
}

TEST_MAIN(FOLDER_TEST(resumes_to_the_boundary_of_a_fresh_run),
          FOLDER_TEST(drops_a_state_that_was_cut_short),
          FOLDER_TEST(finds_the_journal_in_the_working_directory), FOLDER_TEST(takes_up_format_2),
          FOLDER_TEST(takes_up_a_journal_from_python),
          FOLDER_TEST(refuses_the_journal_of_another_job))
