#include "core/room.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/address_cap.h"
#include "core/arithmetic.h"

enum {
  SPARE_BYTES = 32 << 20 /* for FFTW's plans, spglib, and the stack */
};

/* How each version of control groups states its limit on memory, and the part of what is used that
 * cannot be dropped as cached files can. */
static const struct hierarchy {
  const char *label, *mount, *limit, *used;
} hierarchies[] = {
    {"0::", "/sys/fs/cgroup", "/memory.max", "anon "},
    {":memory:", "/sys/fs/cgroup/memory", "/memory.limit_in_bytes", "total_rss "},
};

/* Gives the rest of the first line of a system file that holds `label`, or else NULL. */
static char *find_line(const char *folder, const char *name, const char *label,
                       char line[PATH_MAX]) {
  FILE *file = snprintf(line, PATH_MAX, "%s%s", folder, name) < PATH_MAX ? fopen(line, "re") : NULL;
  if (file == NULL) {
    return NULL;
  }
  char *found = NULL;
  while (found == NULL && fgets(line, PATH_MAX, file) != NULL) {
    line[strcspn(line, "\n")] = '\0';
    found = strstr(line, label);
  }
  fclose(file);
  return found == NULL ? NULL : found + strlen(label);
}

static int64_t find_number(const char *folder, const char *name, const char *label,
                           int64_t otherwise) {
  char line[PATH_MAX];
  const char *text = find_line(folder, name, label, line);
  const int64_t value = text == NULL ? 0 : strtoll(text, NULL, 10);
  return value > 0 ? value : otherwise;
}

/* A batch system sets its limit on some group above the process's own, and a container on the top
 * one, which may be the only one that it shows. */
static int64_t group_room(const char *root, const struct hierarchy *kind, int64_t physical) {
  char line[PATH_MAX];
  char folder[PATH_MAX];
  const char *own = find_line(root, "/proc/self/cgroup", kind->label, line);
  const size_t top = strlen(root) + strlen(kind->mount);
  if (own == NULL || snprintf(folder, PATH_MAX, "%s%s%s/", root, kind->mount, own) >= PATH_MAX) {
    return physical;
  }
  int64_t room = physical;
  for (char *slash = strrchr(folder + top, '/'); slash != NULL;
       slash = strrchr(folder + top, '/')) {
    *slash = '\0';
    const int64_t limit = find_number(folder, kind->limit, "", physical);
    if (limit < physical) {
      room = km_min(room, limit - find_number(folder, "/memory.stat", kind->used, 0));
    }
  }
  return room;
}

int64_t km_resident_room(const char *root) {
  const int64_t physical = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  int64_t room = 1024 * find_number(root, "/proc/meminfo", "MemAvailable:", physical / 1024);
  for (size_t index = 0; index < sizeof hierarchies / sizeof *hierarchies; index++) {
    room = km_min(room, group_room(root, &hierarchies[index], physical));
  }
  return km_max(room, 0);
}

int64_t km_address_room(const km_context *context) {
  const int64_t cap = km_address_cap();
  if (cap == INT64_MAX) {
    return cap;
  }
  const int64_t mapped = find_number("", "/proc/self/statm", "", 0) * sysconf(_SC_PAGESIZE);
  const int64_t threads = km_threads_within_cap((int)km_max(context->threads, context->sharers));
  const int64_t kept =
      SPARE_BYTES + threads * KM_BLAS_BUFFER_BYTES + km_max(threads - 1, 0) * KM_THREAD_BYTES;
  return km_max(cap - mapped - kept, 0);
}

km_status km_check_address_room(km_context *context, int64_t bytes) {
  if (bytes <= km_address_room(context)) {
    return KM_OK;
  }
  return KM_FAIL(context, KM_ERROR_MEMORY,
                 "the job needs more memory than the %.0f MB that ulimit -v allows; raise that, or "
                 "use fewer threads or a smaller problem",
                 (double)km_address_cap() / 1e6);
}

const char *km_address_cap_advice(const km_context *context) {
  const bool binds = context->cuda == NULL && km_address_room(context) < km_resident_room("");
  return binds ? ", or raise ulimit -v, of which each thread takes 200 MB" : "";
}
