#include "formats/pscf/trajectory.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static km_status cannot_read(const km_text *text) {
  return KM_FAIL(text->context, KM_ERROR_INPUT, "%s: cannot be read (%s); check the path",
                 text->path, strerror(errno));
}

/* What follows "i =" in a line that starts a frame, or NULL for any other line. */
static const char *after_mark(const char *line) {
  line += strspn(line, " \t");
  if (*line != 'i' && *line != 'I') {
    return NULL;
  }
  line += 1 + strspn(line + 1, " \t");
  return *line == '=' ? line + 1 : NULL;
}

/* Adds the lines up to the next frame's mark to those gathered, and makes them the text. */
static km_status gather(km_pscf_trajectory *trajectory, int64_t first_line) {
  km_text *text = &trajectory->file.text;
  trajectory->has_frame = false;
  ssize_t length = 0;
  while (!trajectory->has_frame &&
         (length = getline(&trajectory->line, &trajectory->line_room, trajectory->stream)) > 0) {
    const char *line = trajectory->line;
    KM_REQUIRE(text->context, strlen(line) == (size_t)length,
               "%s: the file is binary, compressed or UTF-16; save it as plain text (UTF-8)",
               text->path);
    line += trajectory->lines++ == 0 && strncmp(line, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    trajectory->has_frame = after_mark(line) != NULL && trajectory->lines > 1;
    fputs(trajectory->has_frame ? "" : line, trajectory->frame);
  }
  if (ferror(trajectory->stream)) {
    return cannot_read(text);
  }
  if (fflush(trajectory->frame) != 0 || ferror(trajectory->frame)) {
    return KM_FAIL(text->context, KM_ERROR_MEMORY, "%s: a frame does not fit in memory; free some",
                   text->path);
  }
  text->data[trajectory->frame_bytes] = '\0';
  text->next = text->data;
  text->end = text->data + trajectory->frame_bytes;
  text->line = first_line;
  return KM_OK;
}

km_status km_pscf_open_trajectory(const km_pscf_param *param, const char *path,
                                  km_pscf_trajectory *trajectory) {
  *trajectory = (km_pscf_trajectory){.param = param};
  km_text *text = &trajectory->file.text;
  *text = (km_text){.context = param->text.context, .path = path};
  trajectory->stream = fopen(path, "rbe");
  trajectory->frame = open_memstream(&text->data, &trajectory->frame_bytes);
  if (trajectory->stream == NULL || trajectory->frame == NULL) {
    return cannot_read(text);
  }
  KM_TRY(gather(trajectory, 1));
  KM_REQUIRE_AT(text, 1, trajectory->has_frame,
                "the file has no frame, which starts with a line such as 'i = 0'; give the file of "
                "a TrajectoryWriter");
  KM_TRY(km_pscf_read_trajectory_header(param, &trajectory->file));
  KM_REQUIRE_AT(text, trajectory->file.columns_line,
                trajectory->file.field.columns == param->monomers,
                "N_monomer is %d, but nMonomer is %d in %s; give a trajectory of that mixture",
                trajectory->file.field.columns, param->monomers, param->text.path);
  return KM_OK;
}

void km_pscf_close_trajectory(km_pscf_trajectory *trajectory) {
  if (trajectory->stream != NULL) {
    fclose(trajectory->stream);
  }
  if (trajectory->frame != NULL) {
    fclose(trajectory->frame);
  }
  km_text_close(&trajectory->file.text);
  free(trajectory->line);
}

km_status km_pscf_read_frame(km_pscf_trajectory *trajectory, km_pool *pool) {
  km_text *text = &trajectory->file.text;
  rewind(trajectory->frame);
  fputs(after_mark(trajectory->line), trajectory->frame);
  KM_TRY(gather(trajectory, trajectory->lines));
  if (pool == NULL) {
    return KM_OK;
  }
  int64_t step = 0;
  KM_TRY(km_text_integer(text, "a frame's step", 0, INT64_MAX, &step));
  KM_TRY(km_pscf_read_frame_header(trajectory->param, &trajectory->file));
  return km_pscf_read_field(&trajectory->file, pool);
}
