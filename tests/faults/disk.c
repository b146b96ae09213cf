/* The ways in which the library opens and writes files. A write is made to fail by the kernel
 * itself, through the limit on the size of files. A lasting fault also stands for a file system
 * such as NFS, which has no unnamed files. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "faults/injection.h"

enum {
  LAST_BYTES = 7 /* that still fit, so that a record is cut */
};

static struct rlimit usual_limit;
static bool is_limited;

void lift_file_limit(void) {
  if (is_limited) {
    setrlimit(RLIMIT_FSIZE, &usual_limit);
    is_limited = false;
  }
}

FRAMELESS void may_fill_up(FILE *stream) {
  struct stat facts;
  const int descriptor = stream == NULL ? -1 : fileno(stream);
  if (descriptor >= 0 && (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY && !is_limited &&
      fstat(descriptor, &facts) == 0 && strikes(FAULT_DISK)) {
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &usual_limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){facts.st_size + LAST_BYTES, usual_limit.rlim_max});
    is_limited = true;
  }
}

FRAMELESS bool fails_with(fault_kind kind, int error) {
  const bool fails = strikes(kind);
  errno = fails ? error : errno;
  return fails;
}

FRAMELESS bool is_full(void) {
  return fails_with(FAULT_DISK, ENOSPC);
}

FRAMELESS FILE *opened(FILE *stream) {
  count_held(stream != NULL);
  may_fill_up(stream);
  return stream;
}

WRAP(FILE *, fopen, (const char *name, const char *mode)) {
  return fails_with(FAULT_MEMORY, ENOMEM) || (mode[0] != 'r' && is_full())
             ? NULL
             : opened(real_fopen(name, mode));
}

WRAP(FILE *, fdopen, (int descriptor, const char *mode)) {
  return fails_with(FAULT_MEMORY, ENOMEM) ? NULL : opened(real_fdopen(descriptor, mode));
}

WRAP(int, open, (const char *name, int flags, ...)) {
  const bool is_unnamed = (flags & O_TMPFILE) == O_TMPFILE;
  if (!is_unnamed && (flags & O_CREAT) == 0) {
    return real_open(name, flags);
  }
  if (is_unnamed && is_lasting(FAULT_DISK)) {
    errno = EOPNOTSUPP;
    return -1;
  }
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = va_arg(rest, mode_t);
  va_end(rest);
  return is_full() ? -1 : real_open(name, flags, mode);
}

WRAP(int, fflush, (FILE * stream)) {
  may_fill_up(stream);
  const int result = real_fflush(stream);
  if (result != 0 && !is_lasting(FAULT_DISK)) {
    lift_file_limit();
  }
  return result;
}

/* NFS tells of a full disk only now. */
WRAP(int, fclose, (FILE * stream)) {
  const int descriptor = fileno(stream);
  const bool was_written = descriptor >= 0 && (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
  count_held(-1);
  return real_fclose(stream) != 0 || (was_written && is_full()) ? EOF : 0;
}

/* Really waiting for the disk would only slow the test. */
WRAP(int, fsync, (int descriptor)) {
  (void)descriptor;
  return is_full() ? -1 : 0;
}

WRAP(int, linkat, (int from_folder, const char *from, int to_folder, const char *to, int flags)) {
  return is_full() ? -1 : real_linkat(from_folder, from, to_folder, to, flags);
}

WRAP(int, rename, (const char *from, const char *to)) {
  return is_full() ? -1 : real_rename(from, to);
}
