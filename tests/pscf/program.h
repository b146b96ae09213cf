/* Running the kmatter program as a user would, in the test's folder. */
#ifndef KM_TESTS_PSCF_PROGRAM_H
#define KM_TESTS_PSCF_PROGRAM_H

#include <sys/types.h>

#include "pscf/folder.h"

/* Writes `param` and `w.bf` for lamellae of a diblock, and these commands to `command`. */
void put_lamellae(const char *commands);

/* Starts kmatter with these arguments, split at spaces. Its standard output goes to the file `log`
 * and its standard error to `errors`. */
pid_t start_kmatter(const char *arguments);

/* The same, but the new process first calls `before`, and exits with NOT_STARTED if that fails. */
pid_t start_kmatter_after(bool (*before)(void), const char *arguments);

enum {
  NOT_STARTED = 127
};

/* The exit status or, as a shell has it, 128 plus the signal that ended the program. */
int wait_for(pid_t process);

/* Starts kmatter scft on `param` and `command`, on the back end under test, with these further
 * flags and its result in `result.json`. */
pid_t start_scft(const char *flags);

void check_exit(pid_t process, int expected, const char *words, const char *file, int line);

/* The program exits with this status, with these words on its standard error. */
#define assert_exits(process, status, words) check_exit(process, status, words, __FILE__, __LINE__)
#define assert_runs(flags) assert_exits(start_scft(flags), 0, "")

/* A number of result.json by its path, such as "states/2/cell/0". True counts as 1, false as 0,
 * null as NaN, and an array as its length. */
double result(const char *path);

/* Number `index`, from 0, of those that follow the first `words` in a file. */
double number_after(const char *path, const char *words, int index);

#endif
