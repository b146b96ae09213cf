#include "claims.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/arithmetic.h"
#include "core/memory.h"
#include "start.h"

enum {
  ARMS = 9,
  LARGE_ITERATIONS = 3
};

static const int64_t large_cap = 16000000000;

static bench_case on_mesh(const char *name, int size) {
  bench_case system = *bench_find_case(name);
  system.mesh = (km_mesh){3, {size, size, size}};
  return system;
}

static void print_star(const char *name, bench_case system) {
  km_basis *basis = bench_basis(&system);
  double seconds[2];
  for (int i = 0; i < 2; i++) {
    km_scft *scft = bench_solver(&system, basis, i == 0 ? 1 : ARMS, NULL);
    seconds[i] = bench_time_solve(scft);
    km_scft_destroy(scft);
  }
  printf("| %s | %.3g | %.3g | %.2f |\n", name, 1e3 * seconds[0], 1e3 * seconds[1],
         seconds[1] / seconds[0]);
  km_basis_destroy(basis);
}

void bench_star(void) {
  printf("\n| One solve | Diblock, ms | Star of %d such arms, ms | Ratio |\n|---|---|---|---|\n",
         ARMS);
  print_star("64^3, Im-3m", on_mesh("bcc-48", 64));
  print_star("32^3, no symmetry", on_mesh("p1-grid-32", 32));
}

/* What is seen of an iteration from its callback. */
typedef struct record {
  int iterations;
  double first_time, last_time; /* of iterates 1 and `iterations` */
  int64_t free_before, least_free;
  double peak_bytes, error, helmholtz;
} record;

static int64_t free_bytes(void) {
  int64_t bytes = 0;
  bench_check(bench_context->memory->available(bench_context, &bytes));
  return bytes;
}

static void note_iterate(void *user, int iteration, double error) {
  (void)error;
  record *seen = user;
  seen->iterations = iteration;
  seen->last_time = bench_seconds();
  seen->first_time = iteration == 1 ? seen->last_time : seen->first_time;
  seen->least_free = km_min(seen->least_free, free_bytes());
}

typedef struct limits {
  double epsilon;
  int iterations;
  km_precision precision;
  int64_t memory;
} limits;

static record watch(const bench_case *system, bench_field start, limits allowed) {
  record seen = {.free_before = free_bytes(), .least_free = INT64_MAX};
  km_scft_options options;
  km_scft_options_init(&options);
  options.precision = allowed.precision;
  options.memory = allowed.memory;
  km_basis *basis = bench_basis(system);
  km_scft *scft = bench_solver(system, basis, 1, &options);
  bench_set_field(scft, basis, start);
  km_iterate_options iterate;
  km_iterate_options_init(&iterate);
  iterate.epsilon = allowed.epsilon;
  iterate.max_iterations = allowed.iterations;
  iterate.on_iteration = note_iterate;
  iterate.user = &seen;
  bench_iterate(scft, &iterate);
  seen.peak_bytes = km_scft_statistic_value(scft, KM_SCFT_PEAK_BYTES);
  seen.error = km_scft_statistic_value(scft, KM_SCFT_ERROR);
  if (allowed.iterations > LARGE_ITERATIONS) { /* on a large mesh this would cost another solve */
    bench_check(km_scft_get_quantity(scft, KM_SCFT_HELMHOLTZ, &seen.helmholtz));
  }
  km_scft_destroy(scft);
  km_basis_destroy(basis);
  return seen;
}

static double iteration_seconds(record seen) {
  return (seen.last_time - seen.first_time) / (seen.iterations - 1);
}

/* A few iterations with no symmetry, from the longest waves along all three axes. */
static record watch_large(int size, int64_t memory) {
  const bench_case system = on_mesh("p1-grid-32", size);
  double w[] = {0, 1, 1, 1, 1, 1, 1, 0, -1, -1, -1, -1, -1, -1};
  const bench_field start = {sizeof w / sizeof *w / 2, w};
  return watch(&system, start, (limits){1e-8, LARGE_ITERATIONS, KM_DOUBLE, memory});
}

static void print_memory(const char *name, record seen) {
  printf("| %s | %d | %.3g | %.1f |", name, seen.iterations, iteration_seconds(seen),
         1e-6 * seen.peak_bytes);
  if (bench_on_gpu()) {
    printf(" %.1f |", 1e-6 * (double)(seen.free_before - seen.least_free));
  }
  printf("\n");
}

void bench_memory(void) {
  printf("\n| Memory | Iterations | Seconds for each | Most held, MB |%s\n|---|---|---|---|%s\n",
         bench_on_gpu() ? " Fall in the GPU's free memory, MB |" : "",
         bench_on_gpu() ? "---|" : "");
  const bench_case *sigma = bench_find_case("sigma-128");
  const bench_field start = bench_start(sigma);
  print_memory(sigma->name, watch(sigma, start, (limits){1e-8, 1000, KM_DOUBLE, 0}));
  free(start.w);
  if (bench_on_gpu()) {
    print_memory("256^3, no symmetry, 16 GB cap", watch_large(256, large_cap));
  }
}

void bench_scaling(void) {
  if (bench_on_gpu()) {
    const double smaller = iteration_seconds(watch_large(128, 0));
    const double larger = iteration_seconds(watch_large(256, 0));
    printf("\n| One iteration | 128^3, s | 256^3, s | Ratio |\n|---|---|---|---|\n"
           "| no symmetry, no cap | %.3g | %.3g | %.1f |\n",
           smaller, larger, larger / smaller);
  }
}

void bench_single(void) {
  printf("\n| Single precision | Least error in 100 iterations | Error in the free energy "
         "|\n|---|---|---|\n");
  const bench_case *const systems[] = {&bench_lamella, bench_find_case("hex-64"),
                                       bench_find_case("gyroid-32")};
  for (size_t i = 0; i < 3; i++) {
    const bench_field start = bench_start(systems[i]);
    const record exact = watch(systems[i], start, (limits){1e-10, 1000, KM_DOUBLE, 0});
    const record single = watch(systems[i], start, (limits){1e-10, 100, KM_SINGLE, 0});
    printf("| %s | %.1e | %.1e |\n", systems[i]->name, single.error,
           fabs(single.helmholtz - exact.helmholtz));
    free(start.w);
  }
}
