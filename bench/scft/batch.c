/* Many different gyroids in one batch, against some of them solved one at a time. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "claims.h"
#include "start.h"

enum {
  GPU_STATES = 1000,
  CPU_STATES = 100,
  CHECKED_STATES = 20,
  RUNS = 3
};

/* The states lie at random within these distances of the case's f and chi N. */
static const double fraction_range = 0.02;
static const double chi_range = 2;

static km_scft_problem *list_problems(const bench_case *system, int count, const km_basis *basis,
                                      const double *start) {
  km_scft_problem *problems = bench_host(count, sizeof *problems);
  for (km_scft_problem *own = problems; own < problems + count; own++) {
    const double fraction = system->phase->fraction + fraction_range * bench_random();
    const double chi = system->chi + chi_range * bench_random();
    km_mixture *mixture = NULL;
    bench_check(km_mixture_create_diblock(bench_context, fraction, chi, 1, &mixture));
    km_scft_problem_init(own);
    own->mixture = mixture;
    own->mesh = system->mesh;
    own->cell = bench_start_cell(system);
    own->basis = basis;
    own->form = KM_FORM_BASIS;
    own->w = start;
  }
  return problems;
}

static double solve_alone(const km_scft_problem *problem) {
  km_scft *scft = NULL;
  double helmholtz = 0;
  bench_check(km_scft_create(bench_context, problem->mixture, &problem->mesh, &problem->cell,
                             problem->basis, NULL, &scft));
  bench_check(km_scft_set_w(scft, problem->form, problem->w));
  bench_check(km_scft_iterate(scft, NULL));
  bench_check(km_scft_get_quantity(scft, KM_SCFT_HELMHOLTZ, &helmholtz));
  km_scft_destroy(scft);
  return helmholtz;
}

static void print_run(int count, const km_scft_problem *problems) {
  const double start = bench_seconds();
  km_scft_batch *batch = NULL;
  bench_check(km_scft_batch_solve(bench_context, count, problems, &batch));
  const double middle = bench_seconds();
  double difference = 0;
  for (int i = 0; i < count; i += count / CHECKED_STATES) {
    difference = fmax(difference,
                      fabs(solve_alone(&problems[i]) - km_scft_batch_outcome(batch, i)->helmholtz));
  }
  const double each = (bench_seconds() - middle) / CHECKED_STATES;
  int converged = 0;
  for (int i = 0; i < count; i++) {
    const km_scft_outcome *outcome = km_scft_batch_outcome(batch, i);
    converged += outcome->status == KM_OK && outcome->order == KM_ORDER_PATTERNED;
  }
  printf("| %d | %d | %.3g | %.3g | %.3g | %.1e |\n", count, converged, middle - start,
         1e3 * (middle - start) / count, 1e3 * each, difference);
  km_scft_batch_destroy(batch);
}

void bench_batch(void) {
  const bench_case *system = bench_find_case("gyroid-32");
  const int count = bench_on_gpu() ? GPU_STATES : CPU_STATES;
  km_basis *basis = bench_basis(system);
  const bench_field field = bench_start(system);
  double *start = bench_padded(field, basis);
  km_scft_problem *problems = list_problems(system, count, basis, start);
  printf("\n| Gyroids | Converged | Batch, s | Each, ms | Each alone, ms | Largest difference in F "
         "|\n|---|---|---|---|---|---|\n");
  for (int run = 0; run < RUNS; run++) {
    print_run(count, problems);
  }
  for (int i = 0; i < count; i++) {
    km_mixture_destroy((km_mixture *)problems[i].mixture);
  }
  free(problems);
  free(start);
  free(field.w);
  km_basis_destroy(basis);
}
