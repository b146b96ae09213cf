/* Numbers, the scanner and safe writing. The C library is the oracle for numbers. */
#include <float.h>
#include <locale.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/file.h"
#include "core/input.h"
#include "core/number.h"
#include "core/rows.h"
#include "core/text.h"
#include "formats/clean_text.h"
#include "formats/json.h"
#include "pscf/folder.h"

static void check_number(double value, int decimals) {
  char expected[32];
  char got[32];
  const int length = snprintf(expected, sizeof expected, "%.*e", decimals, value);
  km_format(got, sizeof got, "%.*e", decimals, value);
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

static void a_link_leads_to_a_file_that_is_yet_to_be_made(void **state) {
  (void)state;
  assert_int_equal(symlink("out/next", "link"), 0);
  assert_int_equal(symlink("file", "out/next"), 0);
  assert_true(km_is_same_file("link", "out/file"));
  assert_ok(write_text("link", KM_REPLACE, "one", KM_OK));
  assert_string_equal(file_text("out/file"), "one");
  assert_true(km_delete("link"));
  assert_int_not_equal(access("out/file", F_OK), 0);
  assert_ok(write_text("link", KM_APPEND, "two", KM_OK));
  assert_string_equal(file_text("out/file"), "two");
  assert_int_equal(mkfifo("pipe", 0600), 0);
  assert_true(km_delete("pipe"));
  assert_int_equal(access("pipe", F_OK), 0);
  assert_int_equal(symlink("absent/file", "astray"), 0);
  assert_fails(km_output_check(test_context, "astray"), KM_ERROR_INPUT, "mkdir -p absent");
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

static void put_bytes(const char *path, const char *bytes, size_t count) {
  FILE *file = fopen(path, "wb");
  assert_non_null(file);
  assert_int_equal(fwrite(bytes, 1, count, file), count);
  assert_int_equal(fclose(file), 0);
}

/* Each holds "é" on line 1 and "b" on line 2. */
static void each_encoding_gives_the_same_words(void **state) {
  (void)state;
  static const struct {
    const char *bytes;
    size_t count;
  } files[] = {
      {"\xEF\xBB\xBF\xC3\xA9\rb", 7},
      {"\xC2\xA0\xC3\xA9\xC2\xA0\r\nb\x1A", 10},
      {"\xFF\xFE\xE9\0\r\0\n\0b\0", 10},
      {"\xFE\xFF\0\xE9\0\n\0b", 8},
  };
  for (size_t index = 0; index < sizeof files / sizeof *files; index++) {
    put_bytes("file", files[index].bytes, files[index].count);
    km_text text;
    assert_ok(km_text_open(test_context, "file", &text));
    assert_true(km_word_is(km_text_word(&text), "\xC3\xA9"));
    const km_word second = km_text_word(&text);
    assert_true(km_word_is(second, "b") && second.line == 2);
    assert_int_equal(km_text_word(&text).length, 0);
    km_text_close(&text);
  }
}

static void a_no_break_space_may_straddle_two_reads(void **state) {
  (void)state;
  put_file("file", "abc\xC2\xA0z\xC2\xB0\xC2");
  km_input input;
  assert_ok(km_input_open(test_context, "file", "file", &input));
  char text[16] = "";
  for (size_t used = 0, count = 0; !input.is_drained; used += count) {
    assert_ok(km_input_read(&input, text + used, KM_LONGEST_CHARACTER, &count));
  }
  km_input_close(&input);
  assert_string_equal(text, "abc  z\xC2\xB0\xC2");
}

static void names_become_valid_utf8(void **state) {
  (void)state;
  static const char *const names[][2] = {
      {"", ""},
      {"caf\xE9", "caf\xC3\xA9"},
      {" caf\xC3\xA9 \t\x01x ", "caf\xC3\xA9 x"},
      {"\xB5m", "\xC2\xB5m"},
      {"0123456789abcd\xC3\xA9", "0123456789abcd"}, /* the last letter does not fit */
  };
  for (size_t index = 0; index < sizeof names / sizeof *names; index++) {
    char clean[16];
    km_clean_text((km_word){names[index][0], (int)strlen(names[index][0]), 1}, clean, sizeof clean);
    assert_string_equal(clean, names[index][1]);
  }
  json_t *beyond_unicode = km_json_text("\xF4\xA0\xA1\xA2");
  assert_non_null(beyond_unicode);
  json_decref(beyond_unicode);
  char longest[2 * PATH_MAX] = "";
  json_t *cut = km_json_text(memset(longest, '\xE9', sizeof longest - 1));
  assert_int_equal(json_string_length(cut), 2 * (PATH_MAX - 1));
  json_decref(cut);
}

static void a_line_may_be_as_long_as_the_limit(void **state) {
  (void)state;
  const size_t size = KM_MAX_LINE_BYTES + 6;
  char *bytes = memset(test_malloc(size), 'x', size);
  bytes[1] = bytes[size - 1] = '\n';
  bytes[3] = '\r';
  put_bytes("over", bytes, size);
  bytes[size - 2] = '\r';
  put_bytes("within", bytes, size);
  test_free(bytes);
  km_text text;
  assert_fails(km_text_open(test_context, "over", &text), KM_ERROR_INPUT,
               "over:3: the line is over");
  km_text_close(&text);
  assert_ok(km_text_open_long_lines(test_context, "over", &text));
  assert_int_equal(text.end - text.next, size);
  km_text_close(&text);
  assert_ok(km_text_open(test_context, "within", &text));
  assert_int_equal(text.end - text.next, size);
  km_text_close(&text);
}

static void messages_hold_no_control_characters(void **state) {
  (void)state;
  km_set_message(test_context, "'%s' is odd", "\033[2J\ta\n");
  assert_string_equal(km_context_message(test_context), "'?[2J a?' is odd");
}

static void a_long_message_keeps_its_remedy(void **state) {
  (void)state;
  km_set_message(test_context, "'%*s' is odd; give less", 5 * KM_MESSAGE_BYTES, "x");
  assert_fails(km_locate(test_context, "file", 3, KM_ERROR_INPUT), KM_ERROR_INPUT, "file:3: '");
  assert_non_null(strstr(km_context_message(test_context), "x' is odd; give less"));
}

static void numbers_ignore_a_locale_with_a_decimal_comma(void **state) {
  (void)state;
  if (setlocale(LC_NUMERIC, "de_DE.UTF-8") == NULL) {
    skip();
  }
  char own[8];
  char callers[8];
  double value = 0;
  const bool is_read = km_parse_real("1.5D-1", 6, &value);
  km_format(own, sizeof own, "%g", 0.5);
  km_set_message(test_context, "%g", 0.25);
  snprintf(callers, sizeof callers, "%g", 0.5);
  setlocale(LC_NUMERIC, "C");
  assert_true(is_read && value == 0.15);
  assert_string_equal(own, "0.5");
  assert_string_equal(km_context_message(test_context), "0.25");
  assert_string_equal(callers, "0,5");
}

static int format_eighths(const void *table, int64_t row, char *text) {
  (void)table;
  return km_format(text, 400, "%.3f\n", (double)row / 8);
}

static void a_long_table_keeps_its_order_on_several_threads(void **state) {
  (void)state;
  enum {
    ROWS = 12345
  };
  static km_word words[ROWS];
  static double values[ROWS];
  km_context context = *test_context;
  context.threads = 3;
  FILE *stream = fopen("table", "w");
  assert_ok(km_write_rows(&context, stream, ROWS, 400, format_eighths, NULL));
  assert_int_equal(fclose(stream), 0);
  KM_SCOPED(km_text_close) km_text text = {0};
  assert_ok(km_text_open(&context, "table", &text));
  for (int row = 0; row < ROWS; row++) {
    words[row] = km_text_word(&text);
  }
  assert_int_equal(km_text_word(&text).length, 0);
  assert_ok(km_words_real(&text, words, ROWS, "a value", values));
  for (int row = 0; row < ROWS; row++) {
    assert_true(values[row] == row / 8.0);
  }
  words[5000].start = words[11000].start = "nonsense";
  assert_int_equal(km_words_real(&text, words, ROWS, "a value", values), KM_ERROR_INPUT);
  assert_non_null(strstr(context.message, "table:5001: a value is"));
}

TEST_MAIN(cmocka_unit_test(numbers_match_the_c_library),
          cmocka_unit_test(only_whole_finite_numbers_are_read), FOLDER_TEST(words_keep_their_lines),
          FOLDER_TEST(each_encoding_gives_the_same_words),
          FOLDER_TEST(a_no_break_space_may_straddle_two_reads),
          cmocka_unit_test(names_become_valid_utf8),
          FOLDER_TEST(a_line_may_be_as_long_as_the_limit),
          cmocka_unit_test(messages_hold_no_control_characters),
          cmocka_unit_test(a_long_message_keeps_its_remedy),
          cmocka_unit_test(numbers_ignore_a_locale_with_a_decimal_comma),
          FOLDER_TEST(a_long_table_keeps_its_order_on_several_threads),
          FOLDER_TEST(binary_files_are_refused), FOLDER_TEST(writing_keeps_links_and_permissions),
          FOLDER_TEST(a_link_leads_to_a_file_that_is_yet_to_be_made),
          FOLDER_TEST(a_failed_write_leaves_the_old_file))
