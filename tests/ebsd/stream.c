/* Files longer than the reader's window, on any threads, through pipes and in UTF-16. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "reading.h"

enum {
  ROWS = 60000, /* about 10 MB */
  UNINDEXED_EVERY = 7,
  DAMAGES = 600
};

/* What strtod makes of the rows that are indexed. */
static double expected[ROWS][3];
static int64_t expected_count;

static void put_bytes(const char *path, const char *bytes, size_t count) {
  FILE *file = fopen(path, "wb");
  assert_non_null(file);
  assert_int_equal(fwrite(bytes, 1, count, file), count);
  fclose(file);
}

/* Rows with 0 to 17 decimals, and a wide column that is not read. */
static char *make_rows(const char *heading, const char *ending, size_t *length) {
  char *text = NULL;
  FILE *file = open_memstream(&text, length);
  uint64_t seed = 5;
  fprintf(file, "%s%s", heading, ending);
  expected_count = 0;
  for (int row = 0; row < ROWS; row++) {
    const bool is_indexed = row % UNINDEXED_EVERY != 0;
    for (int angle = 0; angle < 3; angle++) {
      char number[32];
      snprintf(number, sizeof number, "%.*f", (row + angle) % 18, 3 * test_random(&seed));
      expected[expected_count][angle] = strtod(number, NULL);
      fprintf(file, "%s\t", is_indexed ? number : "NaN");
    }
    fprintf(file, "%d\tµ%0130d%s", 1 + row / 25000, row, ending);
    expected_count += is_indexed;
  }
  fclose(file);
  return text;
}

static void start(void) {
  reset_options();
  options.laue = "m-3m";
  options.unit = KM_UNIT_RADIAN;
}

/* Gives a hash of the chunks' sizes. */
static uint64_t check_rows(const char *path, int threads) {
  km_context_options settings;
  km_context_options_init(&settings);
  settings.threads = threads;
  km_context *context = NULL;
  km_orientation_reader *reader = NULL;
  assert_ok(km_context_create(&settings, &context));
  assert_int_equal(km_orientation_reader_create(context, path, &options, &reader), KM_OK);
  int64_t count = 0;
  uint64_t hash = 0;
  km_orientation_chunk chunk;
  do {
    assert_int_equal(km_orientation_reader_next(reader, &chunk), KM_OK);
    assert_true(count + chunk.count <= expected_count && chunk.count < expected_count);
    for (int64_t at = 0; at < 3 * chunk.count; at++) {
      assert_true(chunk.angles[at] == expected[count + at / 3][at % 3]);
    }
    count += chunk.count;
    hash = 1000003 * hash + (uint64_t)chunk.count;
  } while (chunk.count > 0);
  assert_int_equal(count, expected_count);
  assert_int_equal(km_orientation_reader_tally(reader, KM_FATE_UNINDEXED), ROWS - count);
  assert_int_equal(km_orientation_reader_phase_count(reader), options.phase_column != NULL ? 3 : 1);
  km_orientation_reader_destroy(reader);
  km_context_destroy(context);
  return hash;
}

static void rows_are_exact_on_any_threads_and_through_a_pipe(void **state) {
  (void)state;
  size_t length = 0;
  char *text = make_rows("phi1\tPhi\tphi2\tphase\tnote", "\r\n", &length);
  put_bytes("long.txt", text, length);
  start();
  options.phase_column = "phase";
  const uint64_t hash = check_rows("long.txt", 1);
  assert_int_equal(check_rows("long.txt", 3), hash);

  assert_int_equal(mkfifo("pipe", 0600), 0);
  const pid_t writer = fork();
  if (writer == 0) {
    put_bytes("pipe", text, length);
    _exit(0);
  }
  assert_non_null(freopen("pipe", "rb", stdin));
  assert_int_equal(check_rows("-", 2), hash);
  assert_int_equal(waitpid(writer, NULL, 0), writer);
  free(text);
}

static void a_tex_block_may_outlast_the_window(void **state) {
  (void)state;
  size_t length = 0;
  char *text = make_rows("a\rb\rc\rB 60000", "\r", &length);
  put_bytes("long.tex", text, length);
  free(text);
  start();
  check_rows("long.tex", 2);
}

static void lines_are_counted_across_windows(void **state) {
  (void)state;
  static const char *const endings[] = {"\r\n", "\r"};
  start();
  for (int index = 0; index < 2; index++) {
    size_t length = 0;
    char *text = make_rows("phi1\tPhi\tphi2\tphase\tnote", endings[index], &length);
    char *row = (char *)memrchr(text, '\r', length - 2) + strlen(endings[index]);
    *row = 'x';
    put_bytes("long.txt", text, length);
    free(text);
    assert_fails(read_file("long.txt"), KM_ERROR_INPUT, "long.txt:60001: phi1");
  }
}

static void a_decimal_mark_is_remembered_across_pieces(void **state) {
  (void)state;
  FILE *file = fopen("long.csv", "wb");
  assert_non_null(file);
  fputs("phi1;Phi;phi2\n1,5;2;3\n", file);
  for (int row = 0; row < ROWS; row++) {
    fputs("1;2;3\n", file);
  }
  fputs("1.500;2;3\n", file);
  fclose(file);
  start();
  assert_fails(read_file("long.csv"), KM_ERROR_INPUT, "long.csv:60003: the row '1.500;2;3' mixes");
}

/* The text holds nothing beyond Latin-1, whose letters take two bytes in UTF-8. */
static void put_utf16(const char *path, const char *text, size_t length, int low) {
  char *wide = calloc(length + 1, 2);
  assert_non_null(wide);
  wide[low] = '\xFF';
  wide[1 - low] = '\xFE';
  size_t count = 2;
  for (size_t at = 0; at < length; at++) {
    if (text[at] != '\xC2') {
      wide[count + (size_t)low] = text[at];
      count += 2;
    }
  }
  put_bytes(path, wide, count);
  free(wide);
}

static void utf16_is_read_in_either_byte_order(void **state) {
  (void)state;
  size_t length = 0;
  char *text = make_rows("phi1\tPhi\tphi2\tphase\tnote", "\r\n", &length);
  put_utf16("long.txt", text, length, 0);
  free(text);
  start();
  check_rows("long.txt", 2);
  static const char small[] = "phi1 (°)\tPhi (°)\tphi2 (°)\r\n10,5\t20\t30";
  put_utf16("small.txt", small, strlen(small), 1);
  options.unit = KM_UNIT_OF_FILE;
  assert_ok(read_file("small.txt"));
  assert_degrees(0, 10.5, 20, 30);
  put_bytes("map.gz", "\x1F\x8B\x08\0\0\0", 6);
  assert_fails(read_file("map.gz"), KM_ERROR_INPUT, "binary or compressed");
}

static size_t draw(uint64_t *seed, size_t count) {
  return (size_t)((test_random(seed) + 1) / 2 * (double)count);
}

static void a_damaged_file_is_read_or_refused_by_name(void **state) {
  (void)state;
  static const char *const texts[] = {
      "# Phase 1\n# MaterialName a\n# Symmetry 43\n# LatticeConstants 1 1 1 90 90 90\n# Phase 2\n"
      "# Symmetry 62\n1 1 1 0 0 9 0.9 2\n2 2 2 1 0 9 0.9 1\n",
      "Channel Text File\nXCells\t2\nPhases\t1\n3;3;3\t90;90;90\tCu\t11\t225\n"
      "Phase\tX\tY\tEuler1\tEuler2\tEuler3\n1\t0\t0\t1.5\t2\t3\n0\t1\t0\t0\t0\t0\n",
      "a\nb\nc\nK 2\n1 2 3 1\n4 5 6 1\na\nb\nc\nB 1\n1 2 3 1\n",
      "Title\n\"phi1\",Phi (rad),phi2,phase\n1,2,3,\"a b\"\n0.5,1e0,3,c\n"};
  static const char strays[] = "\0\r\n\t ,;\"#-.e09\x1A\xC3\xFF(";
  uint64_t seed = 11;
  start();
  for (int trial = 0; trial < DAMAGES; trial++) {
    char text[256];
    const size_t length = (size_t)snprintf(text, sizeof text, "%s", texts[trial % 4]);
    for (int count = 0; count <= trial % 3; count++) {
      text[draw(&seed, length)] = strays[draw(&seed, sizeof strays - 1)];
    }
    put_bytes("damaged", text, trial % 5 == 0 ? draw(&seed, length) : length);
    options.phase = trial % 8 == 3 ? "c" : trial % 4 == 0 ? "1" : NULL;
    const km_status status = read_file("damaged");
    if (status != KM_OK) {
      assert_fails(status, KM_ERROR_INPUT, "damaged:");
    }
    for (int64_t row = 0; row < got.count; row++) {
      assert_true(isfinite(got.angles[row][0] + got.angles[row][1] + got.angles[row][2]));
    }
  }
}

TEST_MAIN(FOLDER_TEST(rows_are_exact_on_any_threads_and_through_a_pipe),
          FOLDER_TEST(a_tex_block_may_outlast_the_window),
          FOLDER_TEST(lines_are_counted_across_windows),
          FOLDER_TEST(a_decimal_mark_is_remembered_across_pieces),
          FOLDER_TEST(utf16_is_read_in_either_byte_order),
          FOLDER_TEST(a_damaged_file_is_read_or_refused_by_name))
