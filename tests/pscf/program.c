#include "pscf/program.h"

#include <fcntl.h>
#include <jansson.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
  MAX_ARGUMENTS = 32
};

/* Tests of messages rely on the numbers of these lines. */
static const char lamellar_param[] = "System{\n"
                                     "  Mixture{\n"
                                     "    nMonomer 2\n"
                                     "    monomers[ 1.0 1.0 ]\n"
                                     "    nPolymer 1\n" /* 5 */
                                     "    Polymer{\n"
                                     "      nBlock 2\n"
                                     "      blocks[ 0 0.4 1 0.6 ]\n"
                                     "      phi 1.0\n"
                                     "    }\n" /* 10 */
                                     "    ds 0.02\n"
                                     "  }\n"
                                     "  Interaction{\n"
                                     "    chi( 0 1 15.0 )\n"
                                     "  }\n" /* 15 */
                                     "  Domain{\n"
                                     "    mesh 32\n"
                                     "    lattice lamellar\n"
                                     "    groupName P_-1\n"
                                     "  }\n" /* 20 */
                                     "  AmIteratorBasis{\n"
                                     "    epsilon 1e-11\n"
                                     "    maxItr 1000\n"
                                     "  }\n"
                                     "}\n";

static const char lamellar_field[] = "format 1 0\n"
                                     "dim 1\n"
                                     "crystal_system lamellar\n"
                                     "N_cell_param 1\n"
                                     "cell_param 1.5\n" /* 5 */
                                     "group_name P_-1\n"
                                     "N_monomer 2\n"
                                     "N_basis 2\n"
                                     " 9.0 6.0 0 1\n"
                                     "-4.0 3.0 1 2\n"; /* 10 */

void put_lamellae(const char *commands) {
  put_file("param", lamellar_param);
  put_file("w.bf", lamellar_field);
  put_file("command", commands);
}

/* The program lies in the folder above the test's own, wherever the build has been moved to. */
static void find_program(char path[PATH_MAX]) {
  char own[PATH_MAX];
  assert_non_null(realpath("/proc/self/exe", own));
  snprintf(path, PATH_MAX, "%.*s/../kmatter", (int)(strrchr(own, '/') - own), own);
}

static bool redirect(int descriptor, const char *path) {
  return dup2(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), descriptor) >= 0;
}

pid_t start_kmatter(const char *arguments) {
  return start_kmatter_after(NULL, arguments);
}

pid_t start_kmatter_after(bool (*before)(void), const char *arguments) {
  char program[PATH_MAX];
  char words[512];
  char *argv[MAX_ARGUMENTS] = {program};
  find_program(program);
  snprintf(words, sizeof words, "%s", arguments);
  int count = 1;
  for (char *word = strtok(words, " "); word != NULL; word = strtok(NULL, " ")) {
    argv[count++] = word;
  }
  signal(SIGINT, SIG_DFL); /* a shell has its background jobs ignore it, and the child would too */
  const pid_t process = fork();
  assert_true(process >= 0);
  if (process == 0) {
    if (redirect(STDOUT_FILENO, "log") && redirect(STDERR_FILENO, "errors") &&
        (before == NULL || before())) {
      execv(program, argv);
    }
    _exit(NOT_STARTED);
  }
  return process;
}

int wait_for(pid_t process) {
  int status = 0;
  assert_int_equal(waitpid(process, &status, 0), process);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

pid_t start_scft(const char *flags) {
  char arguments[512];
  snprintf(arguments, sizeof arguments,
           "scft -p param -c command --json result.json -t 1 --device=%s %s",
           km_context_device(test_context) == KM_DEVICE_CUDA ? "cuda" : "cpu", flags);
  remove("result.json");
  return start_kmatter(arguments);
}

void check_exit(pid_t process, int expected, const char *words, const char *file, int line) {
  const int status = wait_for(process);
  const char *errors = file_text("errors");
  const bool is_as_expected = words[0] == '\0' ? errors[0] == '\0' : strstr(errors, words) != NULL;
  if (status != expected || !is_as_expected || strstr(errors, "Sanitizer") != NULL) {
    fprintf(stderr, "exit status %d, expected %d with \"%s\"; it said: %s\n", status, expected,
            words, errors);
    _fail(file, line);
  }
}

double result(const char *path) {
  json_t *root = json_load_file("result.json", 0, NULL);
  assert_non_null(root);
  char keys[128];
  snprintf(keys, sizeof keys, "%s", path);
  const json_t *value = root;
  for (char *key = strtok(keys, "/"); key != NULL; key = strtok(NULL, "/")) {
    value = json_is_array(value) ? json_array_get(value, strtoul(key, NULL, 10))
                                 : json_object_get(value, key);
  }
  if (value == NULL) {
    fail_msg("the result has no %s", path);
  }
  const double number = json_is_number(value)    ? json_number_value(value)
                        : json_is_array(value)   ? (double)json_array_size(value)
                        : json_is_boolean(value) ? (double)json_is_true(value)
                                                 : NAN;
  json_decref(root);
  return number;
}

double number_after(const char *path, const char *words, int index) {
  assert_holds(path, words);
  const char *next = strstr(file_text(path), words) + strlen(words);
  double number = NAN;
  for (int count = 0; count <= index; count++) {
    char *end = NULL;
    number = strtod(next, &end);
    assert_ptr_not_equal(end, next);
    next = end;
  }
  return number;
}
