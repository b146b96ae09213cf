/* A case as the files that kmatter and PSCF read. */
#ifndef KM_BENCH_FILES_H
#define KM_BENCH_FILES_H

#include <stdio.h>

#include "cases.h"

/* Ends the program, with the system's reason, unless the work on `name` succeeded. */
void bench_require(bool succeeded, const char *name);

/* Goes into a folder, which is made if need be. */
void bench_enter(const char *folder);

/* Writes `param`, `command` and the start into the working directory. */
void bench_write_inputs(const bench_case *system);

#endif
