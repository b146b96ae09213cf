/* The C side of bench/python/run: solves a named phase whenever it reads a line, and prints the
 * seconds and the free energy. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "kmatter/kmatter.h"

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static km_status solve(km_context *context, const km_mixture *mixture, const char *name) {
  km_phase_options options;
  km_phase_options_init(&options);
  options.name = name;
  km_phase *phase = NULL;
  const double start = now();
  const km_status status = km_phase_solve(context, mixture, &options, &phase);
  const double seconds = now() - start;
  if (status == KM_OK) {
    printf("%.9f %.17g\n", seconds, km_phase_value(phase, KM_PHASE_ABOVE_MELT));
  }
  km_phase_destroy(phase);
  fflush(stdout);
  return status;
}

int main(int count, char **words) {
  if (count != 6) {
    fprintf(stderr, "usage: %s cpu|cuda phase f chiN asymmetry\n", words[0]);
    return 2;
  }
  km_context_options options;
  km_context_options_init(&options);
  options.device = strcmp(words[1], "cuda") == 0 ? KM_DEVICE_CUDA : KM_DEVICE_CPU;
  km_context *context = NULL;
  km_mixture *mixture = NULL;
  km_status status = km_context_create(&options, &context);
  if (status == KM_OK) {
    status = km_mixture_create_diblock(context, strtod(words[3], NULL), strtod(words[4], NULL),
                                       strtod(words[5], NULL), &mixture);
  }
  while (status == KM_OK && getchar() == '\n') {
    status = solve(context, mixture, words[2]);
  }
  if (status != KM_OK) {
    fprintf(stderr, "%s\n", km_context_message(context));
  }
  km_mixture_destroy(mixture);
  km_context_destroy(context);
  return status == KM_OK ? 0 : 1;
}
