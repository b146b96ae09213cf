/* A job's files as Windows, editors and Fortran save them, and a caller with a decimal comma. */
#include <ctype.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "simulation/melt.h"

static const char commands[] = "READ_W_RGRID w.rf # the start\nSIMULATE 2\nWRITE_THERMO thermo\n"
                               "WRITE_PARAM end\nRGRID_TO_KGRID w.rf w.kf\n";
static const char *const inputs[] = {"param", "command", "w.rf", "crystal.rf", "frames"};
static const char *const outputs[] = {"energy.dat", "energy.aer", "chi.ave", "structure",
                                      "w_frames",   "thermo",     "end",     "w.kf"};

enum {
  OUTPUTS = sizeof outputs / sizeof *outputs
};

typedef enum habit {
  CLEAN,
  WINDOWS, /* a byte-order mark, CRLF, tabs, and Ctrl-Z for the last line's end */
  OLD_MAC, /* lone CRs, and Latin-1 in comments */
  UTF16,
  PASTED,  /* no-break spaces */
  FORTRAN, /* a D exponent on each number that ends a line */
  HABITS
} habit;

static void save_character(FILE *file, habit how, const char *next, bool has_point) {
  const char *plain = (char[]){*next, '\0'};
  if (*next == '\n' && how == WINDOWS) {
    plain = next[1] == '\0' ? "\x1A" : "\r\n";
  } else if (*next == '\n') {
    plain = how == OLD_MAC ? " # caf\xE9\r" : how == FORTRAN && has_point ? "D+00\n" : "\n";
  } else if (*next == ' ') {
    plain = how == WINDOWS ? "\t" : how == PASTED ? "\xC2\xA0" : " ";
  }
  fwrite(plain, 1, how == UTF16 ? 2 : strlen(plain), file);
}

static void save_again(const char *path, habit how) {
  const char *text = file_text(path);
  FILE *file = fopen(path, "wb");
  assert_non_null(file);
  fputs(how == WINDOWS ? "\xEF\xBB\xBF" : how == UTF16 ? "\xFF\xFE" : "", file);
  bool has_point = false; /* whether a number with one ends here */
  for (const char *next = text; *next != '\0'; next++) {
    save_character(file, how, next, has_point);
    has_point = *next == '.' || (has_point && isdigit((unsigned char)*next));
  }
  assert_int_equal(fclose(file), 0);
}

static void run_saved(const char *text, habit how) {
  km_pscf_options options;
  km_pscf_options_init(&options);
  options.json_path = "result.json";
  edit_file("command", commands, text);
  for (size_t index = 0; index < sizeof inputs / sizeof *inputs; index++) {
    save_again(inputs[index], how);
  }
  remove("thermo");
  assert_ok(km_pscf_run(test_context, "param", "command", &options));
}

/* Analyses the trajectory, then simulates, and gives what the two wrote. */
static void run_both(habit how, const char *locale, const char *written[OUTPUTS + 1]) {
  put_melt(commands);
  assert_non_null(setlocale(LC_NUMERIC, locale));
  run_saved("ANALYZE 0 5 RGridTrajectoryReader frames\n", how);
  setlocale(LC_NUMERIC, "C");
  written[OUTPUTS] = file_text("energy.aer");
  put_melt(commands);
  setlocale(LC_NUMERIC, locale);
  run_saved(commands, how);
  setlocale(LC_NUMERIC, "C");
  for (int index = 0; index < OUTPUTS; index++) {
    written[index] = file_text(outputs[index]);
  }
}

static void check_against_clean(habit first, habit end, const char *locale) {
  const char *expected[OUTPUTS + 1];
  const char *written[OUTPUTS + 1];
  run_both(CLEAN, "C", expected);
  const double mean = result("hamiltonian/total/mean");
  for (habit how = first; how < end; how++) {
    run_both(how, locale, written);
    for (int index = 0; index <= OUTPUTS; index++) {
      assert_string_equal(written[index], expected[index]);
    }
    assert_near(result("hamiltonian/total/mean"), mean, 0);
  }
}

static void each_way_of_saving_gives_the_clean_result(void **state) {
  (void)state;
  check_against_clean(WINDOWS, HABITS, "C");
}

static void a_decimal_comma_in_the_locale_changes_nothing(void **state) {
  (void)state;
  if (setlocale(LC_NUMERIC, "de_DE.UTF-8") == NULL) {
    skip();
  }
  setlocale(LC_NUMERIC, "C");
  check_against_clean(CLEAN, WINDOWS, "de_DE.UTF-8");
}

TEST_MAIN(FOLDER_TEST(each_way_of_saving_gives_the_clean_result),
          FOLDER_TEST(a_decimal_comma_in_the_locale_changes_nothing))
