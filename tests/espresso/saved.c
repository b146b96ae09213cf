/* Inputs and pseudopotentials as editors save them, and runs where decimals have a comma. */
#include <ctype.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "kmatter/espresso.h"
#include "pscf/folder.h"

static const char input[] = "&control tprnfor = .true., tstress = .true., disk_io = 'none' /\n"
                            "&system ibrav = 1, celldm(1) = 4.5, nat = 1, ntyp = 1 ! a comment\n"
                            "  ecutwfc = 3.5e0, ecutrho = 12.5 /\n"
                            "&electrons conv_thr = 1.5e-3 /\n"
                            "ATOMIC_SPECIES\n"
                            "He 4.0 ./he.upf\n"
                            "ATOMIC_POSITIONS crystal\n"
                            "He 2.5e-1 0 0\n"
                            "K_POINTS tpiba\n"
                            "1\n"
                            "0.25 0 0 1\n";

static const char pseudo[] =
    "<UPF version=\"2.0.1\">\n<PP_INFO>\nA made-up atom. ! a comment\n</PP_INFO>\n"
    "<PP_HEADER element=\"He\" functional=\"SLA PZ\" z_valence=\"2.0e0\"\n"
    "  mesh_size=\"7\" number_of_proj=\"0\"/>\n"
    "<PP_MESH>\n<PP_R>\n0 5.0e-1 1 1.5 2 2.5 3\n</PP_R>\n"
    "<PP_RAB>\n0.5 0.5 0.5 0.5 0.5 0.5 0.5\n</PP_RAB>\n</PP_MESH>\n"
    "<PP_LOCAL>\n-4.5e0 -4.16 -3.37 -2.58 -1.99 -1.6 -1.33\n</PP_LOCAL>\n"
    "<PP_RHOATOM>\n0 0.9 1.7 1.1 0.3 0 0\n</PP_RHOATOM>\n</UPF>\n";

static char said[16384];

static void listen_to(void *user, const char *text) {
  (void)user;
  snprintf(said + strlen(said), sizeof said - strlen(said), "%s", text);
}

static km_status run(km_espresso_options options) {
  said[0] = '\0';
  options.pseudo_dir = ".";
  options.on_log = options.on_warning = listen_to;
  return km_espresso_run(test_context, "pw.in", &options);
}

static km_status run_plainly(void) {
  km_espresso_options options;
  km_espresso_options_init(&options);
  return run(options);
}

typedef struct log_line {
  char text[64];
} log_line;

static log_line energy_line(void) {
  log_line line = {""};
  const char *start = strstr(said, "\n!");
  assert_non_null(start);
  snprintf(line.text, sizeof line.text, "%.52s", start);
  return line;
}

/* How a text is saved: what comes before and after it, and what stands for each `old`. */
typedef struct habit {
  const char *before, *old, *replacement, *after;
  bool is_utf16, is_upper_case;
} habit;

static void put_bytes(FILE *file, const habit *way, const char *bytes, size_t count) {
  for (size_t at = 0; at < count; at++) {
    fputc(way->is_upper_case ? toupper(bytes[at]) : bytes[at], file);
    if (way->is_utf16) {
      fputc(0, file);
    }
  }
}

static void save(const char *path, const char *text, const habit *way) {
  FILE *file = fopen(path, "wb");
  assert_non_null(file);
  fputs(way->before, file);
  for (const char *next = text; next[1] != '\0';) { /* up to the last line's end */
    const bool is_replaced = strncmp(next, way->old, strlen(way->old)) == 0;
    put_bytes(file, way, is_replaced ? way->replacement : next,
              is_replaced ? strlen(way->replacement) : 1);
    next += is_replaced ? strlen(way->old) : 1;
  }
  put_bytes(file, way, way->after, strlen(way->after));
  assert_int_equal(fclose(file), 0);
}

static void every_habit_gives_the_clean_result(void **state) {
  (void)state;
  static const habit habits[] = {
      {"", "\n", "\r\n", "\r\n", false, false},
      {"", "\n", "\r", "\r", false, false},
      {"\xEF\xBB\xBF", "\n", "\n", "", false, false},
      {"\xFF\xFE", "\n", "\r\n", "\r\n", true, false},
      {"", "\n", "\r\n", "\r\n\x1A", false, false},
      {"", " ", "\t", "\n", false, false},
      {"", " ", "\xC2\xA0", "\n", false, false},
      {"", "a comment", "\xC5ngstr\xF6m", "\n", false, false},
      {"", "e-", "D-", "\n", false, false},
      {"", "e0", "d+00", "\n", false, false},
      {"", "\n", "\n", "\n", false, true},
  };
  put_file("pw.in", input);
  put_file("he.upf", pseudo);
  put_file("HE.UPF", pseudo);
  assert_ok(run_plainly());
  const log_line clean = energy_line();
  for (size_t index = 0; index < sizeof habits / sizeof *habits; index++) {
    save("pw.in", input, &habits[index]);
    save(habits[index].is_upper_case ? "HE.UPF" : "he.upf", pseudo, &habits[index]);
    assert_ok(run_plainly());
    assert_string_equal(energy_line().text, clean.text);
  }
}

static void a_pseudopotential_s_decimal_commas_are_named(void **state) {
  (void)state;
  put_file("pw.in", input);
  put_file("he.upf", pseudo);
  edit_file("he.upf", "-4.5e0 -4.16", "-4,5e0 -4,16");
  assert_fails(run_plainly(), KM_ERROR_INPUT,
               "he.upf:16: a value in PP_LOCAL is '-4,5e0', which has a decimal comma");
}

static void assert_no_decimal_comma(const char *text) {
  assert_non_null(strchr(text, '.'));
  for (const char *comma = text; (comma = strchr(comma + 1, ',')) != NULL;) {
    assert_false(isdigit((unsigned char)comma[-1]) && isdigit((unsigned char)comma[1]));
  }
}

static void the_locale_changes_nothing(void **state) {
  (void)state;
  km_espresso_options options;
  km_espresso_options_init(&options);
  options.json_path = "result.json";
  options.density_path = "density.cube";
  options.average_path = "average.dat";
  options.dos_path = "dos.dat";
  put_file("pw.in", input);
  put_file("he.upf", pseudo);
  assert_ok(run(options));
  const log_line clean = energy_line();
  if (setlocale(LC_ALL, "de_DE.UTF-8") == NULL) {
    skip();
  }
  const km_status status = run(options);
  setlocale(LC_ALL, "C");
  assert_ok(status);
  assert_string_equal(energy_line().text, clean.text);
  assert_no_decimal_comma(said);
  const char *const paths[] = {options.json_path, options.density_path, options.average_path,
                               options.dos_path};
  for (size_t index = 0; index < sizeof paths / sizeof *paths; index++) {
    assert_no_decimal_comma(file_text(paths[index]));
  }
}

TEST_MAIN(FOLDER_TEST(every_habit_gives_the_clean_result),
          FOLDER_TEST(a_pseudopotential_s_decimal_commas_are_named),
          FOLDER_TEST(the_locale_changes_nothing))
