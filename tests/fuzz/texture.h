/* What the targets for texture and deformation share. */
#ifndef KM_TESTS_FUZZ_TEXTURE_H
#define KM_TESTS_FUZZ_TEXTURE_H

#include <string.h>

#include "fuzz/fuzz.h"
#include "kmatter/texture_job.h"

/* An input may start with a line of "!" and letters, which choose options as flags would. */
typedef struct letters {
  char text[16];
} letters;

static inline letters take_letters(const uint8_t **data, size_t *size) {
  letters given = {""};
  if (*size == 0 || **data != '!') {
    return given;
  }
  size_t length = 0;
  for (; length + 1 < sizeof given.text && length < *size && (*data)[length] != '\n'; length++) {
    given.text[length] = (char)(*data)[length];
  }
  length += length < *size;
  *data += length;
  *size -= length;
  return given;
}

static inline bool has(const letters *given, char letter) {
  return strchr(given->text, letter) != NULL;
}

static inline void check_warning(void *user, const char *message) {
  (void)user;
  fuzz_require(strstr(message, "; ") != NULL);
}

static inline void check_log(void *user, const char *text) {
  (void)user;
  fuzz_require(strpbrk(text, "\x1B\r\b") == NULL);
}

/* Reads the file into a small job, and with the letter f finishes that. Whatever is read must give
 * a result in which every number is finite; JSON has null for any other. */
static inline void analyse(const char *path, const letters *given, int degree,
                           const km_orientation_options *reading) {
  static const char *const none[] = {"none", NULL};
  km_texture_job_options options;
  km_texture_job_options_init(&options);
  options.degree = degree;
  options.tolerance = 0.1;
  options.half_width = 45;
  options.step = 30;
  options.map_size = 8;
  options.rotation = has(given, 't') ? "x:180,z:30" : NULL;
  options.components = degree < 0 ? none : NULL; /* from an ODF they take seconds */
  options.on_warning = check_warning;
  options.on_log = check_log;
  km_texture_job *job = NULL;
  fuzz_require(km_texture_job_create(fuzz_context(), &options, &job) == KM_OK);
  const km_status status = km_texture_job_read(job, path, reading);
  fuzz_judge(status, path);
  if (status == KM_OK && has(given, 'f') && km_texture_job_phase_count(job) <= 4) {
    fuzz_require(km_texture_job_finish(job) == KM_OK);
    const char *json = km_texture_job_json(job);
    fuzz_require(strstr(json, "\":null") == NULL && strstr(json, "[null,") == NULL);
  }
  km_texture_job_destroy(job);
}

#endif
