/* The C side of bench/python/run: solves whenever it reads a line, and prints the seconds and the
 * free energy. A name with a slash is a field file to iterate from. */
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

static km_status report(km_scft *solver, double seconds) {
  double energy = 0;
  const km_status status = km_scft_get_quantity(solver, KM_SCFT_HELMHOLTZ, &energy);
  printf("%.9f %.17g\n", seconds, energy);
  return status;
}

static km_status solve_phase(km_context *context, const km_mixture *mixture, const char *name) {
  km_phase_options options;
  km_phase_options_init(&options);
  options.name = name;
  km_phase *phase = NULL;
  const double start = now();
  km_status status = km_phase_solve(context, mixture, &options, &phase);
  status = status != KM_OK ? status : report(km_phase_solver(phase), now() - start);
  km_phase_destroy(phase);
  return status;
}

static km_status iterate(km_context *context, const km_mixture *mixture, const char *path) {
  km_field *w = NULL;
  km_group *group = NULL;
  km_basis *basis = NULL;
  km_scft *solver = NULL;
  km_status status = km_field_read(context, path, NULL, &w);
  status = status != KM_OK ? status : km_group_create(context, w->mesh.dimension, w->group, &group);
  status = status != KM_OK ? status : km_basis_create(context, group, &w->mesh, &w->cell, &basis);
  if (status == KM_OK) {
    status = km_scft_create(context, mixture, &w->mesh, &w->cell, basis, NULL, &solver);
  }
  status = status != KM_OK ? status : km_scft_set_w(solver, KM_FORM_GRID, w->values);
  const double start = now();
  status = status != KM_OK ? status : km_scft_iterate(solver, NULL);
  status = status != KM_OK ? status : report(solver, now() - start);
  km_scft_destroy(solver);
  km_basis_destroy(basis);
  km_group_destroy(group);
  km_field_destroy(w);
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
    status = (strchr(words[2], '/') ? iterate : solve_phase)(context, mixture, words[2]);
    fflush(stdout); /* Python starts now, so not before the clean-up */
  }
  if (status != KM_OK) {
    fprintf(stderr, "%s\n", km_context_message(context));
  }
  km_mixture_destroy(mixture);
  km_context_destroy(context);
  return status == KM_OK ? 0 : 1;
}
