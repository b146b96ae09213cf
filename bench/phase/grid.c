/* How often lam, hex, bcc and gyroid converge cold, across their regions of the diblock's diagram.
 *
 *   bench_phase cpu|cuda [ACCURACY [PHASE]] */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/worker_pool.h"
#include "kmatter/phase.h"

enum {
  PHASES = 4,
  ROWS = 10,
  COLUMNS = 5, /* states in a row of a region, from one edge to the other */
  MAX_STATES = PHASES * ROWS * COLUMNS
};

static const char *const names[PHASES] = {"bcc", "hex", "gyroid", "lam"};

/* Roughly where each region starts in f; the last ends at 0.5. That of bcc starts at the melt, and
 * so takes in the narrow band of close-packed spheres. */
static const struct {
  double chi_n, edges[PHASES + 1];
} rows[ROWS] = {
    {60, {0.084, 0.141, 0.305, 0.328, 0.5}}, {50, {0.097, 0.151, 0.310, 0.332, 0.5}},
    {40, {0.117, 0.166, 0.315, 0.337, 0.5}}, {30, {0.148, 0.191, 0.323, 0.348, 0.5}},
    {25, {0.173, 0.212, 0.329, 0.358, 0.5}}, {20, {0.211, 0.243, 0.338, 0.375, 0.5}},
    {15, {0.277, 0.300, 0.368, 0.403, 0.5}}, {12, {0.361, 0.372, 0.420, 0.430, 0.5}},
    {11, {0.417, 0.423, 0.457, 0.457, 0.5}}, {10.6, {0.462, 0.464, 0.480, 0.480, 0.5}},
};

typedef struct state {
  int phase;
  double f, chi_n;
  bool has_converged;
  double seconds;
} state;

typedef struct grid {
  double accuracy;
  int count;
  state states[MAX_STATES];
} grid;

/* Every other state is mirrored, so that each monomer forms the domains. `only` may be NULL. */
static void lay_out(const char *only, grid *all) {
  for (int row = 0; row < ROWS; row++) {
    for (int phase = 0; phase < PHASES; phase++) {
      const double *edges = rows[row].edges + phase;
      const bool is_wanted =
          edges[1] > edges[0] && (only == NULL || strcmp(only, names[phase]) == 0);
      for (int column = 0; column < COLUMNS && is_wanted; column++) {
        const double f = edges[0] + (edges[1] - edges[0]) * column / (COLUMNS - 1);
        all->states[all->count] =
            (state){.phase = phase, .f = all->count % 2 == 0 ? f : 1 - f, .chi_n = rows[row].chi_n};
        all->count++;
      }
    }
  }
}

static km_status solve(km_context *worker, void *user, int64_t index) {
  grid *all = user;
  state *own = &all->states[index];
  km_phase_options options;
  km_phase_options_init(&options);
  options.name = names[own->phase];
  options.accuracy = all->accuracy;
  km_mixture *mixture = NULL;
  km_phase *phase = NULL;
  KM_TRY(km_mixture_create_diblock(worker, own->f, own->chi_n, 1, &mixture));
  const km_status status = km_phase_solve(worker, mixture, &options, &phase);
  own->has_converged = status == KM_OK;
  if (status == KM_OK) {
    own->seconds = km_phase_quantity_value(phase, KM_PHASE_SECONDS);
  } else {
    printf("f = %.4f, chi N = %g: %s\n", own->f, own->chi_n, km_context_message(worker));
  }
  km_phase_destroy(phase);
  km_mixture_destroy(mixture);
  return status == KM_ERROR_CONVERGENCE ? KM_OK : status;
}

static void report(const grid *all) {
  for (int phase = 0; phase < PHASES; phase++) {
    int tried = 0;
    int converged = 0;
    double longest = 0;
    for (const state *own = all->states; own < all->states + all->count; own++) {
      if (own->phase == phase) {
        tried++;
        converged += own->has_converged;
        longest = own->seconds > longest ? own->seconds : longest;
      }
    }
    if (tried > 0) {
      printf("%-7s %d of %d converged; the slowest took %.2f s\n", names[phase], converged, tried,
             longest);
    }
  }
}

int main(int argc, char **argv) {
  if (argc < 2 || argc > 4 || (strcmp(argv[1], "cpu") != 0 && strcmp(argv[1], "cuda") != 0)) {
    fputs("Usage: bench_phase cpu|cuda [ACCURACY [PHASE]]\n", stderr);
    return 2;
  }
  static grid all;
  all.accuracy = argc > 2 ? strtod(argv[2], NULL) : 1e-5;
  lay_out(argc > 3 ? argv[3] : NULL, &all);
  km_context_options options;
  km_context_options_init(&options);
  options.device = strcmp(argv[1], "cuda") == 0 ? KM_DEVICE_CUDA : KM_DEVICE_CPU;
  km_context *context = NULL;
  km_worker_pool *workers = NULL;
  km_status status = km_context_create(&options, &context);
  const double start = km_seconds();
  status = status == KM_OK ? km_worker_pool_create(context, 0, false, &workers) : status;
  status = status == KM_OK ? km_worker_pool_run(workers, (km_task_counts){.large = all.count},
                                                solve, NULL, NULL, &all)
                           : status;
  if (status == KM_OK) {
    report(&all);
    printf("%d states to %g kT in %.1f s, %d at a time, on %s\n", all.count, all.accuracy,
           km_seconds() - start, km_worker_pool_size(workers), km_context_description(context));
  } else {
    fprintf(stderr, "%s\n", km_context_message(context));
  }
  km_worker_pool_destroy(workers);
  km_context_destroy(context);
  return status != KM_OK;
}
