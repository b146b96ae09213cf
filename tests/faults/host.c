/* The ways in which the library takes host memory. */
#include <errno.h>
#include <jansson.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/memory.h"
#include "faults/injection.h"

FRAMELESS bool runs_out(void) {
  const bool fails = strikes(FAULT_MEMORY);
  errno = fails ? ENOMEM : errno;
  return fails;
}

static void *counted(void *block) {
  count_held(block != NULL);
  return block;
}

WRAP(void *, malloc, (size_t size)) {
  return runs_out() ? NULL : counted(real_malloc(size));
}

WRAP(void *, calloc, (size_t count, size_t size)) {
  return !is_pool_record() && runs_out() ? NULL : counted(real_calloc(count, size));
}

WRAP(void *, realloc, (void *old, size_t size)) {
  if (runs_out()) {
    return NULL;
  }
  count_held(old == NULL);
  return real_realloc(old, size);
}

WRAP(int, posix_memalign, (void **block, size_t alignment, size_t size)) {
  const int error = runs_out() ? ENOMEM : real_posix_memalign(block, alignment, size);
  count_held(error == 0);
  return error;
}

WRAP(char *, strdup, (const char *text)) {
  return runs_out() ? NULL : counted(real_strdup(text));
}

WRAP(void, free, (void *block)) {
  count_held(-(block != NULL));
  real_free(block);
}

#define WRAP_POOL(name, parameters, arguments)                                                     \
  WRAP(void *, name, parameters) {                                                                 \
    set_pool_caller(__builtin_return_address(0));                                                  \
    void *array = real_##name arguments;                                                           \
    set_pool_caller(NULL);                                                                         \
    return array;                                                                                  \
  }

WRAP_POOL(km_pool_host, (km_pool * pool, int64_t count, size_t size), (pool, count, size))
WRAP_POOL(km_pool_device, (km_pool * pool, int64_t count, size_t size), (pool, count, size))
WRAP_POOL(km_pool_upload, (km_pool * pool, const void *host, int64_t count, size_t size),
          (pool, host, count, size))

WRAP(FILE *, fopencookie, (void *cookie, const char *mode, cookie_io_functions_t functions)) {
  return runs_out() ? NULL : counted(real_fopencookie(cookie, mode, functions));
}

WRAP(int, pthread_create,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*work)(void *), void *user)) {
  return runs_out() ? EAGAIN : real_pthread_create(thread, attributes, work, user);
}

/* Jansson's parser does not notice when the buffer for a token fails to double, and then reads past
 * its end. No caller can guard against that, so blocks of such sizes are granted while it runs. */
static _Thread_local bool is_parsing;

static void *allocate_for_jansson(size_t size) {
  const bool may_be_token = is_parsing && size >= 32 && (size & (size - 1)) == 0;
  return !may_be_token && runs_out() ? NULL : counted(real_malloc(size));
}

WRAP(json_t *, json_loadb, (const char *text, size_t bytes, size_t flags, json_error_t *error)) {
  is_parsing = true;
  json_t *value = real_json_loadb(text, bytes, flags, error);
  is_parsing = false;
  return value;
}

WRAP(json_t *, json_loadf, (FILE * stream, size_t flags, json_error_t *error)) {
  is_parsing = true;
  json_t *value = real_json_loadf(stream, flags, error);
  is_parsing = false;
  return value;
}

void watch_jansson(void) {
  json_set_alloc_funcs(allocate_for_jansson, wrap_free);
}
