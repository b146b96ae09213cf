/* Numbers, the scanner and safe writing. The C library is the oracle for numbers. */
#include <float.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/file.h"
#include "core/number.h"
#include "core/text.h"
#include "pscf/folder.h"

static void check_number(double value, int decimals) {
  char expected[KM_NUMBER_BYTES];
  char got[KM_NUMBER_BYTES];
  const int length = snprintf(expected, sizeof expected, "%.*e", decimals, value);
  *km_format_real(got, 0, decimals, value) = '\0';
  assert_string_equal(got, expected);
  const double nearest = strtod(expected, NULL);
  double back = 0;
  assert_int_equal(km_parse_real(expected, length, &back), isfinite(nearest) != 0);
  if (isfinite(nearest)) {
    assert_memory_equal(&back, &nearest, sizeof back);
  }
}

static void numbers_match_the_c_library(void **state) {
  (void)state;
  const double edges[] = {0,    -0.0,    1,       0.125,        2.5,      9.9999999999999995,
                          1e22, DBL_MAX, DBL_MIN, DBL_TRUE_MIN, INFINITY, 0.99999999999995};
  for (int decimals = 1; decimals <= 15; decimals++) {
    for (size_t index = 0; index < sizeof edges / sizeof *edges; index++) {
      check_number(edges[index], decimals);
    }
    for (int power = -307; power <= 307; power++) {
      check_number(pow(10, power), decimals);
      check_number(nextafter(pow(10, power), 0), decimals);
    }
  }
  uint64_t seed = 1;
  for (int trial = 0; trial < 100000; trial++) {
    const double power = test_random(&seed) * (trial % 2 == 0 ? 12 : 300);
    check_number(test_random(&seed) * pow(10, power), 1 + trial % 15);
  }
}

static void only_whole_finite_numbers_are_read(void **state) {
  (void)state;
  const char *const good[] = {"+1.5D+02", "150", "15d1", ".15E3", "150.", "0000000000000000150.0"};
  const char *const bad[] = {"",    "-",   ".",     "1e",  "1e+",  "1,5", "1.5.0",
                             "nan", "inf", "1e999", "0x1", "1.0f", "e5",  "--1"};
  double value = 0;
  for (size_t index = 0; index < sizeof good / sizeof *good; index++) {
    assert_true(km_parse_real(good[index], (int64_t)strlen(good[index]), &value));
    assert_near(value, 150, 0);
  }
  for (size_t index = 0; index < sizeof bad / sizeof *bad; index++) {
    assert_false(km_parse_real(bad[index], (int64_t)strlen(bad[index]), &value));
  }
  int64_t whole = 0;
  assert_false(km_parse_integer("9223372036854775808", 19, &whole));
  assert_true(km_parse_integer("-9223372036854775807", 20, &whole));
  assert_true(whole == -INT64_MAX);
}

static void words_keep_their_lines(void **state) {
  (void)state;
  put_file("text", "\xEF\xBB\xBFone{\t2# note\r\n\r\n# three\rFOUR]\nout/(a)#1 # more\n\n");
  const struct {
    const char *text;
    int line;
  } words[] = {{"one", 1}, {"{", 1}, {"2", 1}, {"four", 4}, {"]", 4}};
  km_text text;
  assert_ok(km_text_open(test_context, "text", &text));
  for (size_t index = 0; index < sizeof words / sizeof *words; index++) {
    const km_word word = km_text_word(&text);
    assert_true(km_word_is(word, words[index].text));
    assert_int_equal(word.line, words[index].line);
  }
  assert_true(km_word_is(km_text_name(&text), "out/(a)#1"));
  double value = 0;
  assert_fails(km_text_real(&text, "x", &value), KM_ERROR_INPUT, "text:5: the file ends where x");
  km_text_close(&text);
}

static void binary_files_are_refused(void **state) {
  (void)state;
  put_file("binary", "");
  assert_int_equal(truncate("binary", 100), 0);
  km_text text;
  assert_fails(km_text_open(test_context, "binary", &text), KM_ERROR_INPUT, "plain text");
  km_text_close(&text);
}

static km_status write_text(const char *path, km_output_mode mode, const char *text,
                            km_status status) {
  km_output output;
  KM_TRY(km_output_open(test_context, path, mode, &output));
  fputs(text, output.stream);
  return km_output_close(&output, status);
}

static void writing_keeps_links_and_permissions(void **state) {
  (void)state;
  assert_ok(write_text("out/file", KM_APPEND, "one", KM_OK));
  assert_int_equal(chmod("out/file", 0640), 0);
  assert_int_equal(symlink("out/file", "link"), 0);
  assert_ok(write_text("link", KM_APPEND, " two", KM_OK));
  assert_string_equal(file_text("out/file"), "one two");
  assert_ok(write_text("link", KM_REPLACE, "three", KM_OK));
  assert_string_equal(file_text("out/file"), "three");
  struct stat facts;
  assert_int_equal(stat("out/file", &facts), 0);
  assert_int_equal(facts.st_mode & 0777, 0640);
}

static void a_failed_write_leaves_the_old_file(void **state) {
  (void)state;
  put_file("out/file", "old");
  assert_int_equal(write_text("out/file", KM_REPLACE, "new", KM_CANCELLED), KM_CANCELLED);
  /* A limit on the size of files stands in for a full disk. */
  struct rlimit usual;
  getrlimit(RLIMIT_FSIZE, &usual);
  signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){5, usual.rlim_max});
  const km_status status = write_text("out/file", KM_APPEND, " and new", KM_OK);
  setrlimit(RLIMIT_FSIZE, &usual);
  assert_fails(status, KM_ERROR_WRITE, "out/file: cannot be written");
  assert_string_equal(file_text("out/file"), "old");
  assert_int_equal(count_files("out"), 1);
  assert_fails(write_text("none/file", KM_REPLACE, "", KM_OK), KM_ERROR_WRITE, "mkdir -p none/");
}

TEST_MAIN(cmocka_unit_test(numbers_match_the_c_library),
          cmocka_unit_test(only_whole_finite_numbers_are_read), FOLDER_TEST(words_keep_their_lines),
          FOLDER_TEST(binary_files_are_refused), FOLDER_TEST(writing_keeps_links_and_permissions),
          FOLDER_TEST(a_failed_write_leaves_the_old_file))
