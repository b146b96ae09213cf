/* Whole runs of a program on the inputs in the working directory. Each ends the benchmark unless it
 * reaches the case's free energy. */
#ifndef KM_BENCH_PROCESS_H
#define KM_BENCH_PROCESS_H

#include "cases.h"

typedef struct bench_run {
  int iterations, coarse_solves;
  double solve_seconds, process_seconds;
} bench_run;

/* The wall seconds of a process, whose output goes to `log`. */
double bench_time_process(const char *const *arguments, const char *log);

/* The number after the last `label` in a log, or NaN. */
double bench_last_value(const char *path, const char *label);

bench_run bench_run_kmatter(const char *program, const char *device, const bench_case *system);

/* Gives the iterations and the process's seconds. */
bench_run bench_run_pscf(const char *program, const bench_case *system);

#endif
