/* Charge augmentation: the bare sum on stored arrays, and the whole operator from a plan. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "families.h"

enum {
  TABLE_POINTS = 2400,
  MAX_ATOMS = 256
};

/* With a million waves, a cutoff of 480 Ry in a cube of 17.8 bohr. */
static const double longest_wave = 21.9;

/* `channels` counts the (n, n', L, M) that the selection rules leave. */
typedef struct element {
  int radial_functions;
  int angular_momenta[8];
  int channels;
} element;

static const element oxygen = {4, {0, 0, 1, 1}, 33};
static const element iron = {6, {0, 0, 1, 1, 2, 2}, 138};
static const element cerium = {8, {0, 0, 1, 1, 2, 2, 3, 3}, 390};

typedef struct wave_set {
  int64_t count;
  int32_t (*miller)[3];
  double cell[9];
  const char *order;
} wave_set;

typedef struct operands {
  int64_t pairs, waves;
  km_buffer *q, *d, *weights, *matrices, *field;
  km_augmentation *plan;
} operands;

static km_status bare_sum(void *user) {
  operands *job = user;
  return km_augmentation_sum(bench_context, job->pairs, job->waves, job->q, job->pairs, job->d,
                             job->pairs, job->weights, job->field);
}

static km_status density(void *user) {
  operands *job = user;
  return km_augmentation_add_density(job->plan, job->matrices, job->field);
}

static km_status d_matrices(void *user) {
  operands *job = user;
  return km_augmentation_add_d_matrices(job->plan, job->field, job->matrices);
}

static km_status forces(void *user) {
  operands *job = user;
  double result[MAX_ATOMS * 3];
  return km_augmentation_forces(job->plan, job->matrices, job->field, result);
}

static km_status stress(void *user) {
  operands *job = user;
  double result[9];
  return km_augmentation_stress(job->plan, job->matrices, job->field, result);
}

static km_status tabulate(void *user) {
  operands *job = user;
  return km_augmentation_tabulate(job->plan, 0, job->waves, job->q, job->pairs);
}

static void time_bare_sum(int64_t projectors, int64_t waves) {
  operands job = {.pairs = projectors * (projectors + 1) / 2, .waves = waves};
  job.q = bench_random_buffer(2 * job.pairs * waves);
  job.d = bench_random_buffer(2 * job.pairs * waves);
  job.weights = bench_random_buffer(job.pairs);
  job.field = bench_random_buffer(2 * waves);
  bench_report_bytes(bench_time(bare_sum, &job), 32.0 * (double)((job.pairs + 1) * waves),
                     "bare sum, %" PRId64 " projectors, %" PRId64 " waves", projectors, waves);
  km_buffer_destroy(job.q);
  km_buffer_destroy(job.d);
  km_buffer_destroy(job.weights);
  km_buffer_destroy(job.field);
}

static int32_t square_length(const int32_t miller[3]) {
  return miller[0] * miller[0] + miller[1] * miller[1] + miller[2] * miller[2];
}

static int compare_lengths(const void *a, const void *b) {
  return square_length(a) - square_length(b);
}

/* The first `count` waves of a sphere that holds a few more, in the order of an FFT's columns. */
static wave_set make_waves(int64_t count) {
  const double radius = cbrt(3 * (double)count / (4 * M_PI)) + 0.1;
  const double edge = 2 * M_PI * radius / longest_wave;
  wave_set set = {
      0, bench_host(count, sizeof *set.miller), {edge, 0, 0, 0, edge, 0, 0, 0, edge}, "by columns"};
  const int32_t reach = (int32_t)radius;
  const int32_t side = 2 * reach + 1;
  for (int32_t i = 0; i < side * side * side && set.count < count; i++) {
    int32_t *miller = set.miller[set.count];
    miller[0] = i / (side * side) - reach;
    miller[1] = i / side % side - reach;
    miller[2] = i % side - reach;
    set.count += square_length(miller) <= radius * radius;
  }
  return set;
}

static km_species *make_species(const element *kind) {
  const km_species_shape shape = {kind->radial_functions, kind->angular_momenta, TABLE_POINTS,
                                  0.01};
  const int64_t functions = kind->radial_functions;
  const int64_t count = 7 * functions * (functions + 1) / 2 * TABLE_POINTS;
  double *table = bench_host(count, sizeof *table);
  for (int64_t i = 0; i < count; i++) {
    table[i] = bench_random();
  }
  km_species *species = NULL;
  bench_check(km_species_create(bench_context, &shape, table, &species));
  free(table);
  return species;
}

/* The operations counted are those of the one real product, atoms x channels x waves. */
static void time_operator(const element *kind, int64_t atoms, const wave_set *set, bool in_full) {
  double positions[MAX_ATOMS * 3];
  for (int64_t i = 0; i < 3 * atoms; i++) {
    positions[i] = bench_random();
  }
  km_species *species = make_species(kind);
  operands job = {.pairs = km_species_pairs(species), .waves = set->count};
  bench_check(km_augmentation_create(bench_context, species, set->count, set->miller[0], set->cell,
                                     atoms, positions, NULL, &job.plan));
  job.matrices = bench_random_buffer(atoms * job.pairs);
  job.field = bench_random_buffer(2 * job.waves);
  printf("  %d projectors, %" PRId64 " atoms, %" PRId64 " waves %s; the plan holds %.1f MB\n",
         km_species_projectors(species), atoms, job.waves, set->order,
         (double)km_augmentation_bytes(job.plan) / 1e6);
  const double flops = 2.0 * kind->channels * (double)(atoms * job.waves);
  bench_report_flops(bench_time(density, &job), flops, "  density");
  bench_report_flops(bench_time(d_matrices, &job), flops, "  D matrices");
  if (in_full) {
    bench_report_flops(bench_time(forces, &job), 3 * flops, "  forces");
    bench_report_flops(bench_time(stress, &job), 6 * flops, "  stress");
    job.q = bench_random_buffer(2 * job.pairs * job.waves);
    bench_report_rate(bench_time(tabulate, &job), (double)job.waves, "waves", "  table of Q");
  }
  km_buffer_destroy(job.q);
  km_buffer_destroy(job.matrices);
  km_buffer_destroy(job.field);
  km_augmentation_destroy(job.plan);
  km_species_destroy(species);
}

void bench_augmentation(void) {
  const int64_t waves = bench_on_gpu() ? 1000000 : 100000;
  time_bare_sum(8, bench_on_gpu() ? waves : 4 * waves);
  time_bare_sum(13, waves);
  time_bare_sum(18, waves);
  wave_set set = make_waves(waves);
  time_operator(&iron, 64, &set, false);
  qsort(set.miller, (size_t)set.count, sizeof *set.miller, compare_lengths);
  set.order = "by length";
  time_operator(&iron, 64, &set, true);
  time_operator(&iron, 2, &set, false);
  time_operator(&oxygen, MAX_ATOMS, &set, false);
  time_operator(&cerium, 32, &set, false);
  free(set.miller);
}
