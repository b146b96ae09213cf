#include "jobs/pscf/analyzers/growing.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static km_status cannot_write(const km_output *output) {
  return KM_FAIL(output->context, KM_ERROR_WRITE,
                 "%s: cannot be written (%s); check the folder and the free space", output->path,
                 strerror(errno));
}

km_status km_growing_open(km_context *context, const char *path, km_growing_file *file) {
  km_output *output = &file->output;
  if (file->length == 0) {
    KM_TRY(km_output_open(context, path, KM_REPLACE, output));
    if (output->temporary[0] == '\0') { /* a pipe or a device */
      return KM_OK;
    }
    KM_TRY(km_output_close(output, KM_OK));
  }
  struct stat facts;
  KM_REQUIRE(context, stat(path, &facts) == 0 && facts.st_size >= file->length,
             "%s has lost some of the %" PRId64 " bytes that it had at the checkpoint; restore "
             "it, or delete the checkpoint to start again",
             path, file->length);
  *output = (km_output){.context = context, .path = path};
  output->stream = truncate(path, file->length) == 0 ? fopen(path, "abe") : NULL;
  file->is_regular = output->stream != NULL;
  return file->is_regular ? KM_OK : cannot_write(output);
}

km_status km_growing_commit(km_growing_file *file) {
  FILE *stream = file->output.stream;
  if (fflush(stream) != 0 || ferror(stream)) {
    return km_growing_close(file, cannot_write(&file->output));
  }
  file->length = file->is_regular ? ftello(stream) : 0;
  return KM_OK;
}

km_status km_growing_sync(km_growing_file *file) {
  return !file->is_regular || fsync(fileno(file->output.stream)) == 0 ? KM_OK
                                                                      : cannot_write(&file->output);
}

km_status km_growing_close(km_growing_file *file, km_status status) {
  const bool was_regular = file->is_regular;
  file->is_regular = false;
  status = km_output_close(&file->output, status);
  if (was_regular && status != KM_OK && truncate(file->output.path, file->length) != 0) {
    km_set_message(file->output.context, "%s. The last record of %s may be cut short",
                   file->output.context->message, file->output.path);
  }
  return status;
}
