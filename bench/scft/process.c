#include "process.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <math.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "files.h"

/* Far less than lies between two phases, and more than epsilon leaves open. */
static const double helmholtz_tolerance = 1e-7;

double bench_time_process(const char *const *arguments, const char *log) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC,
                                   0666);
  const double start = bench_seconds();
  pid_t child = 0;
  int status = 0;
  errno = posix_spawn(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
  bench_require(errno == 0 && waitpid(child, &status, 0) == child, arguments[0]);
  const double seconds = bench_seconds() - start;
  posix_spawn_file_actions_destroy(&actions);
  if (status != 0) {
    fprintf(stderr, "%s failed; see %s in %s\n", arguments[0], log, getcwd(NULL, 0));
    exit(EXIT_FAILURE);
  }
  return seconds;
}

static void check_phase(const char *program, const bench_case *system, double helmholtz) {
  if (!(fabs(helmholtz - system->helmholtz) < helmholtz_tolerance)) {
    fprintf(stderr, "%s ends %s at a free energy of %.11g, not %.11g; see its log in %s\n", program,
            system->name, helmholtz, system->helmholtz, getcwd(NULL, 0));
    exit(EXIT_FAILURE);
  }
}

bench_run bench_run_kmatter(const char *program, const char *device, const bench_case *system) {
  const char *const arguments[] = {program,    "scft", "-p",     "param",       "-c", "command",
                                   "--device", device, "--json", "result.json", NULL};
  bench_run run = {.process_seconds = bench_time_process(arguments, "kmatter.log")};
  double helmholtz = NAN;
  json_t *result = json_load_file("result.json", 0, NULL);
  json_unpack(result, "{s:i, s:i, s:F, s:F}", "iterations", &run.iterations, "coarse_solves",
              &run.coarse_solves, "solve_seconds", &run.solve_seconds, "fHelmholtz", &helmholtz);
  json_decref(result);
  check_phase(program, system, helmholtz);
  return run;
}

double bench_last_value(const char *path, const char *label) {
  FILE *log = fopen(path, "r");
  bench_require(log != NULL, path);
  double value = NAN;
  char line[256];
  while (fgets(line, sizeof line, log) != NULL) {
    const char *found = strstr(line, label);
    value = found == NULL ? value : strtod(found + strlen(label), NULL);
  }
  fclose(log);
  return value;
}

bench_run bench_run_pscf(const char *program, const bench_case *system) {
  const char dimension[] = {(char)('0' + system->mesh.dimension), 0};
  const char *const arguments[] = {program, "-d", dimension, "-p", "param", "-c", "command", NULL};
  const double seconds = bench_time_process(arguments, "pscf.log");
  check_phase(program, system, bench_last_value("pscf.log", "fHelmholtz"));
  return (bench_run){.iterations = (int)bench_last_value("pscf.log", "Iteration "),
                     .process_seconds = seconds};
}
