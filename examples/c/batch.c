/* Converges the lamellae of a symmetric diblock melt at 21 values of chi N, all in one batch. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <kmatter/kmatter.h>

enum {
  POINTS = 32,
  STATES = 21
};

static km_context *context;

static void check(km_status status) {
  if (status != KM_OK) {
    fprintf(stderr, "%s\n", km_context_message(context));
    km_context_destroy(context);
    exit(status);
  }
}

int main(int argc, char **argv) {
  km_context_options options;
  km_context_options_init(&options);
  options.device = argc > 1 && strcmp(argv[1], "cuda") == 0 ? KM_DEVICE_CUDA : KM_DEVICE_CPU;
  check(km_context_create(&options, &context));

  double w[2][POINTS];
  for (int i = 0; i < POINTS; i++) {
    w[1][i] = 8 * cos(2 * acos(-1) * i / POINTS);
    w[0][i] = -w[1][i];
  }
  km_mixture *mixtures[STATES];
  km_scft_problem problems[STATES];
  for (int i = 0; i < STATES; i++) {
    check(km_mixture_create_diblock(context, 0.5, 15 + 0.5 * i, 1, &mixtures[i]));
    km_scft_problem_init(&problems[i]);
    problems[i].mixture = mixtures[i];
    problems[i].mesh = (km_mesh){1, {POINTS}};
    problems[i].cell = (km_cell){KM_LATTICE_LAMELLAR, {1.6}};
    problems[i].w = (const double *)w;
  }

  km_scft_batch *batch = NULL;
  check(km_scft_batch_solve(context, STATES, problems, &batch));
  for (int i = 0; i < STATES; i++) {
    const km_scft_outcome *outcome = km_scft_batch_outcome(batch, i);
    if (outcome->status == KM_OK) {
      printf("chi N %.1f: period %.5f\n", 15 + 0.5 * i, outcome->cell.parameters[0]);
    } else {
      printf("chi N %.1f: %s\n", 15 + 0.5 * i, outcome->message);
    }
    km_mixture_destroy(mixtures[i]);
  }
  const double period = km_scft_batch_outcome(batch, 10)->cell.parameters[0];
  km_scft_batch_destroy(batch);
  km_context_destroy(context);
  return !(fabs(period - 1.65131) < 1e-4);
}
