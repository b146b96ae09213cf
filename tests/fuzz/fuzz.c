#include "fuzz/fuzz.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  MAX_FILES = 32
};

int64_t fuzz_accepted;

static km_context *context;
static char folder[PATH_MAX / 2];
static char paths[MAX_FILES][PATH_MAX];

void fuzz_fail(const char *what) {
  fprintf(stderr, "expected: %s\nlast message: %s\n", what, km_context_message(context));
  abort();
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
  (void)facts;
  (void)kind;
  (void)place;
  return remove(path);
}

static void clean_up(void) {
  km_context_destroy(context);
  nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

km_context *fuzz_context(void) {
  if (context == NULL) {
    km_context_options options;
    km_context_options_init(&options);
    options.threads = 1;
    setenv("KMATTER_ISA", "portable", 1);
    fuzz_require(km_context_create(&options, &context) == KM_OK);
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/kmatter-fuzz-XXXXXX", parent ? parent : P_tmpdir);
    fuzz_require(mkdtemp(folder) != NULL && atexit(clean_up) == 0);
  }
  return context;
}

const char *fuzz_file(const char *name, const void *data, size_t size) {
  fuzz_context();
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  int slot = 0;
  while (paths[slot][0] != '\0' && strcmp(paths[slot], path) != 0) {
    slot++;
    fuzz_require(slot < MAX_FILES);
  }
  FILE *file = fopen(path, "wb");
  fuzz_require(file != NULL && fwrite(data, 1, size, file) == size && fclose(file) == 0);
  return memcpy(paths[slot], path, sizeof path);
}

const char *fuzz_text_file(const char *name, const char *text) {
  return fuzz_file(name, text, strlen(text));
}

void fuzz_judge(km_status status, const char *path) {
  if (status == KM_OK) {
    fuzz_accepted++;
    return;
  }
  const char *message = km_context_message(context);
  fuzz_require(status == KM_ERROR_INPUT || status == KM_ERROR_UNSUPPORTED);
  fuzz_require(strstr(message, path) != NULL);
  fuzz_require(strstr(message, "; ") != NULL);
  for (const char *next = message; *next != '\0'; next++) {
    fuzz_require((unsigned char)*next >= ' ' && *next != '\x7F');
  }
}
