#include "core/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
  NAME_ATTEMPTS = 1000
};

int km_folder_length(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash == NULL ? 0 : (int)(slash - path) + 1;
}

static void folder_of(const char *path, char folder[PATH_MAX]) {
  const int length = km_folder_length(path);
  snprintf(folder, PATH_MAX, "%.*s", length > 0 ? length : 1, length > 0 ? path : ".");
}

void km_path_resolve(const char *path, char resolved[PATH_MAX]) {
  if (realpath(path, resolved) != NULL) {
    return;
  }
  char folder[PATH_MAX];
  char real_folder[PATH_MAX];
  folder_of(path, folder);
  if (realpath(folder, real_folder) == NULL ||
      snprintf(resolved, PATH_MAX, "%s/%s", real_folder, path + km_folder_length(path)) >=
          PATH_MAX) {
    snprintf(resolved, PATH_MAX, "%s", path);
  }
}

/* The descriptor of standard output or error if it leads to this file, or else -1. Replacing such a
 * file would cut off all that the program prints later. */
static int standard_descriptor(const struct stat *file) {
  for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
    struct stat facts;
    if (fstat(descriptor, &facts) == 0 && facts.st_dev == file->st_dev &&
        facts.st_ino == file->st_ino) {
      return descriptor;
    }
  }
  return -1;
}

km_status km_output_check(km_context *context, const char *path) {
  struct stat facts;
  if (stat(path, &facts) == 0) {
    KM_REQUIRE(context, !S_ISDIR(facts.st_mode), "%s is a folder; name a file to write", path);
    if (standard_descriptor(&facts) >= 0) {
      return KM_OK;
    }
    KM_REQUIRE(context, access(path, W_OK) == 0,
               "%s cannot be written (%s); change its permissions, or name another file", path,
               strerror(errno));
    if (!S_ISREG(facts.st_mode)) {
      return KM_OK;
    }
  } else {
    KM_REQUIRE(context, errno == ENOENT && path[0] != '\0',
               "'%s' cannot be written (%s); name another file", path, strerror(errno));
  }
  char target[PATH_MAX];
  char folder[PATH_MAX];
  km_path_resolve(path, target);
  folder_of(target, folder);
  KM_REQUIRE(context, access(folder, F_OK) == 0,
             "the folder of %s does not exist; create it with: mkdir -p %s", path, folder);
  KM_REQUIRE(context, access(folder, W_OK | X_OK) == 0,
             "the folder of %s cannot be written (%s); change its permissions, or name another",
             path, strerror(errno));
  return KM_OK;
}

static km_status cannot_write(const km_output *output) {
  return KM_FAIL(output->context, KM_ERROR_WRITE,
                 "%s: cannot be written (%s); check the folder and the free space", output->path,
                 strerror(errno));
}

static int create_temporary(km_output *output) {
  km_path_resolve(output->path, output->target);
  for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
    snprintf(output->temporary, PATH_MAX, "%.*s.kmatter-%ld-%d.part",
             km_folder_length(output->target), output->target, (long)getpid(), attempt);
    const int descriptor = open(output->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor >= 0) {
      return descriptor;
    }
    if (errno != EEXIST) {
      break;
    }
  }
  output->temporary[0] = '\0';
  return -1;
}

static km_status copy_old_text(km_output *output) {
  FILE *old = fopen(output->target, "rbe");
  if (old == NULL) {
    return cannot_write(output);
  }
  char chunk[BUFSIZ];
  size_t count = sizeof chunk;
  while (count == sizeof chunk) {
    count = fread(chunk, 1, sizeof chunk, old);
    fwrite(chunk, 1, count, output->stream);
  }
  const km_status status = ferror(old) ? cannot_write(output) : KM_OK;
  fclose(old);
  return status;
}

km_status km_output_open(km_context *context, const char *path, km_output_mode mode,
                         km_output *output) {
  *output = (km_output){.context = context, .path = path};
  if (km_output_check(context, path) != KM_OK) {
    return KM_ERROR_WRITE;
  }
  struct stat old;
  const bool exists = stat(path, &old) == 0;
  const int standard = exists ? standard_descriptor(&old) : -1;
  const int descriptor = standard >= 0                     ? fcntl(standard, F_DUPFD_CLOEXEC, 0)
                         : exists && !S_ISREG(old.st_mode) ? open(path, O_WRONLY | O_CLOEXEC)
                                                           : create_temporary(output);
  if (descriptor < 0) {
    return cannot_write(output);
  }
  output->stream = fdopen(descriptor, "wb");
  if (output->stream == NULL) {
    const km_status status = cannot_write(output);
    close(descriptor);
    return km_output_close(output, status);
  }
  if (!exists || output->temporary[0] == '\0') {
    return KM_OK;
  }
  fchmod(descriptor, old.st_mode & ACCESSPERMS); /* some file systems keep no permissions */
  const km_status status = mode == KM_APPEND ? copy_old_text(output) : KM_OK;
  return status == KM_OK ? KM_OK : km_output_close(output, status);
}

km_status km_output_close(km_output *output, km_status status) {
  if (output->stream != NULL) {
    const bool failed = ferror(output->stream) != 0;
    if ((fclose(output->stream) != 0 || failed) && status == KM_OK) {
      status = cannot_write(output);
    }
    output->stream = NULL;
  }
  if (output->temporary[0] == '\0') {
    return status;
  }
  if (status == KM_OK && rename(output->temporary, output->target) != 0) {
    status = cannot_write(output);
  }
  if (status != KM_OK) {
    unlink(output->temporary);
  }
  return status;
}

bool km_is_same_file(const char *first, const char *second) {
  char resolved[2][PATH_MAX];
  km_path_resolve(first, resolved[0]);
  km_path_resolve(second, resolved[1]);
  return strcmp(resolved[0], resolved[1]) == 0;
}
