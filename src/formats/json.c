#include "formats/json.h"

#include <math.h>
#include <string.h>

#include "core/file.h"
#include "core/input.h"
#include "core/job.h"
#include "core/memory_stream.h"

enum {
  RESULT_FORMAT = 1
};

km_status km_json_check(km_context *context, bool has_succeeded) {
  return has_succeeded
             ? KM_OK
             : KM_FAIL(context, KM_ERROR_MEMORY, "the result does not fit in memory; free some");
}

km_status km_json_put(km_context *context, json_t *parent, const char *key, json_t *value) {
  const int code =
      key == NULL ? json_array_append_new(parent, value) : json_object_set_new(parent, key, value);
  return km_json_check(context, code == 0);
}

json_t *km_json_real(double value) {
  return isfinite(value) ? json_real(value) : json_null();
}

void km_json_append(json_t **array, json_t *value) {
  if (json_array_append_new(*array, value) != 0) {
    json_decref(*array);
    *array = NULL;
  }
}

void km_json_add(json_t **object, const char *key, json_t *value) {
  if (json_object_set_new(*object, key, value) != 0) {
    json_decref(*object);
    *object = NULL;
  }
}

json_t *km_json_reals(int64_t count, const double *values) {
  json_t *array = json_array();
  for (int64_t index = 0; index < count && array != NULL; index++) {
    km_json_append(&array, km_json_real(values[index]));
  }
  return array;
}

json_t *km_json_integers(int64_t count, const int64_t *values) {
  json_t *array = json_array();
  for (int64_t index = 0; index < count; index++) {
    km_json_append(&array, json_integer(values[index]));
  }
  return array;
}

json_t *km_json_text(const char *text) {
  /* Jansson takes only valid UTF-8, and finds that out far sooner than a conversion. */
  json_t *plain = text != NULL && strlen(text) < PATH_MAX ? json_string(text) : NULL;
  if (plain != NULL || text == NULL) {
    return plain;
  }
  char utf8[KM_UTF8_BYTES];
  return km_to_utf8(text, strlen(text), utf8) ? json_string(utf8) : NULL;
}

km_status km_json_print(km_context *context, FILE *stream, const json_t *value, size_t flags) {
  return km_json_check(context, json_dumpf(value, stream, flags) == 0 || ferror(stream));
}

/* Jansson's json_dumps is avoided: when memory runs out it drops a key, yet reports success. */
km_status km_json_dump(km_context *context, const json_t *value, size_t flags, char **text) {
  KM_SCOPED(km_memory_stream_close) km_memory_stream memory = {0};
  *text = NULL;
  KM_TRY(km_memory_stream_open(context, "the result", &memory));
  KM_TRY(km_json_print(context, memory.stream, value, flags));
  return km_memory_stream_take(&memory, text);
}

json_t *km_json_warnings(const km_context *context) {
  const km_job_record *job = context->job;
  json_t *list = job != NULL && job->has_lost_warning ? NULL : json_array();
  for (const km_text_list *warning = job == NULL ? NULL : job->warnings; warning != NULL;
       warning = warning->next) {
    km_json_append(&list, km_json_text(warning->text));
  }
  return list;
}

json_t *km_json_result(const km_context *context, const char *job, bool converged,
                       double solve_seconds, json_t *details) {
  json_auto_t *result =
      json_pack("{si ss ss ss so sb sf so}", "format", RESULT_FORMAT, "version", km_version(),
                "job", job, "device", km_context_device(context) == KM_DEVICE_CUDA ? "cuda" : "cpu",
                "device_description", km_json_text(km_context_description(context)), "converged",
                converged, "solve_seconds", solve_seconds, "warnings", km_json_warnings(context));
  return json_object_update(result, details) == 0 ? json_incref(result) : NULL;
}

km_status km_json_write_result(km_context *context, const char *path, const char *job,
                               bool converged, double solve_seconds, json_t *details) {
  json_auto_t *result = km_json_result(context, job, converged, solve_seconds, details);
  KM_TRY(km_json_check(context, result != NULL));
  km_output output;
  KM_TRY(km_output_open(context, path, KM_REPLACE, &output));
  const km_status status = km_json_print(context, output.stream, result, JSON_INDENT(2));
  fputc('\n', output.stream);
  return km_output_close(&output, status);
}
