/* Times the public operators on one back end: bench_operators cpu|cuda [family ...] */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "families.h"

typedef struct family {
  const char *name;
  void (*run)(void);
} family;

static const family families[] = {
    /* In the order of docs/c-interface.md. */
    {"waves", bench_waves},
    {"propagator", bench_propagator},
    {"augmentation", bench_augmentation},
    {"matrix", bench_matrix},
    {"harmonics", bench_harmonics},
    {NULL, NULL},
};

static const family *find_family(const char *name) {
  const family *found = families;
  while (found->name != NULL && strcmp(found->name, name) != 0) {
    found++;
  }
  return found->name != NULL ? found : NULL;
}

static bool arguments_are_valid(int argc, char **argv) {
  bool valid = argc > 1 && (strcmp(argv[1], "cpu") == 0 || strcmp(argv[1], "cuda") == 0);
  for (int i = 2; i < argc; i++) {
    valid = valid && find_family(argv[i]) != NULL;
  }
  return valid;
}

static void run_family(const family *chosen) {
  printf("%s\n", chosen->name);
  chosen->run();
}

int main(int argc, char **argv) {
  if (!arguments_are_valid(argc, argv)) {
    fprintf(stderr, "usage: %s cpu|cuda [family ...]\nfamilies:", argv[0]);
    for (const family *each = families; each->name != NULL; each++) {
      fprintf(stderr, " %s", each->name);
    }
    fprintf(stderr, "\n");
    return 2;
  }
  bench_open(strcmp(argv[1], "cuda") == 0 ? KM_DEVICE_CUDA : KM_DEVICE_CPU, true);
  setvbuf(stdout, NULL, _IOLBF, 0);
  printf("%s\n", km_context_description(bench_context));
  bench_ceilings();
  for (const family *each = families; argc == 2 && each->name != NULL; each++) {
    run_family(each);
  }
  for (int i = 2; i < argc; i++) {
    run_family(find_family(argv[i]));
  }
  km_context_destroy(bench_context);
  return EXIT_SUCCESS;
}
