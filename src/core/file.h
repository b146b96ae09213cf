/* Writing a file so that a failure never leaves half of one: the text goes to a new file beside the
 * target, which takes the target's name when it is complete. Until then it has no name where the
 * file system allows that, so that even a kill leaves nothing behind. Pipes, devices and the file
 * behind standard output or error are written directly. */
#ifndef KM_CORE_FILE_H
#define KM_CORE_FILE_H

#include <limits.h>
#include <stdio.h>

#include "core/context.h"

typedef struct km_output {
  km_context *context;
  const char *path;
  FILE *stream; /* write here; km_output_close reports any failure */
  char target[PATH_MAX];
  char temporary[PATH_MAX]; /* empty when writing directly */
  bool is_unnamed;          /* `temporary` is still the descriptor's path in /proc */
  bool is_durable;
} km_output;

typedef enum km_output_mode {
  KM_REPLACE,
  KM_APPEND,
  /* Waits for the disk, so that after a power cut the file is the old one or the new one. */
  KM_REPLACE_DURABLY
} km_output_mode;

/* `path` must outlive the output. After a failure there is nothing to close. */
km_status km_output_open(km_context *context, const char *path, km_output_mode mode,
                         km_output *output);

/* Keeps what was written if `status` is KM_OK; otherwise drops it and returns `status`. */
km_status km_output_close(km_output *output, km_status status);

/* The status and message after a call on `path` has failed and set errno. */
km_status km_cannot_write(km_context *context, const char *path);
km_status km_cannot_read(km_context *context, const char *path);

/* Fails with KM_ERROR_INPUT if writing to `path` is sure to fail. Changes nothing. */
km_status km_output_check(km_context *context, const char *path);

/* The length of the folder at the start of `path`, with its slash; 0 if it names none. */
int km_folder_length(const char *path);

/* One spelling for all the paths to a file, which need not exist yet. */
void km_path_resolve(const char *path, char resolved[PATH_MAX]);
bool km_is_same_file(const char *first, const char *second);

#endif
