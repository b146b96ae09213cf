/* Getting as far as main under `ulimit -v`. As OpenBLAS is loaded it maps a buffer for each core,
 * or for each of OMP_NUM_THREADS, and hangs if one does not fit. Only a function in the program's
 * .preinit_array runs before that, and only a new start can then change the environment. */
#include "core/address_cap.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"

enum {
  LEAST_CAP = 2 * KM_BLAS_BUFFER_BYTES /* one buffer, and all the libraries' code */
};

static const char variable[] = "OMP_NUM_THREADS=";

static bool sets_threads(const char *entry) {
  return strncmp(entry, variable, strlen(variable)) == 0;
}

static int wanted_threads(char *const *environment) {
  for (; *environment != NULL; environment++) {
    const long given =
        sets_threads(*environment) ? strtol(*environment + strlen(variable), NULL, 10) : 0;
    if (given > 0) {
      return given < INT_MAX ? (int)given : INT_MAX;
    }
  }
  return (int)sysconf(_SC_NPROCESSORS_CONF);
}

static void start_again(char *const *argv, char *const *environment, int threads) {
  char setting[sizeof variable + 16];
  snprintf(setting, sizeof setting, "%s%d", variable, threads);
  size_t count = 0;
  while (environment[count] != NULL) {
    count++;
  }
  char *changed[count + 2];
  char **next = changed;
  *next++ = setting;
  for (; *environment != NULL; environment++) {
    if (!sets_threads(*environment)) {
      *next++ = *environment;
    }
  }
  *next = NULL;
  char program[PATH_MAX];
  if (realpath("/proc/self/exe", program) != NULL) {
    execve(program, argv, changed);
  }
  complain("ulimit -v leaves room for %d threads; set %s", threads, setting);
  _exit(EXIT_FAILED);
}

static void fit_within_cap(int argc, char **argv, char **environment) {
  (void)argc;
  const int64_t cap = km_address_cap();
  if (cap == INT64_MAX) {
    return;
  }
  if (cap < LEAST_CAP) {
    complain("ulimit -v allows %.0f MB, which is too little to start; raise it to 1 GB or more",
             (double)cap / 1e6);
    _exit(EXIT_FAILED);
  }
  const int wanted = wanted_threads(environment);
  if (km_threads_within_cap(wanted) < wanted) {
    start_again(argv, environment, km_threads_within_cap(wanted));
  }
}

__attribute__((section(".preinit_array"),
               used)) static void (*const before_libraries)(int, char **, char **) = fit_within_cap;
