/* The block propagator on a whole mesh, without symmetry. */
#include "families.h"

typedef struct operands {
  km_propagator *propagator;
  km_buffer *head, *slices, *result;
} operands;

static km_status step(void *user) {
  operands *job = user;
  return km_propagator_step(job->propagator, job->head, job->result);
}

static km_status solve(void *user) {
  operands *job = user;
  return km_propagator_solve(job->propagator, job->head, job->slices);
}

static km_status density(void *user) {
  operands *job = user;
  return km_propagator_density(job->propagator, job->slices, job->slices, 1, job->result);
}

static km_status stress(void *user) {
  operands *job = user;
  double result[KM_MAX_CELL_PARAMETERS];
  return km_propagator_stress(job->propagator, job->slices, job->slices, 1, result);
}

static void time_block(km_cell cell, int size) {
  const km_mesh mesh = {3, {size, size, size}};
  const int64_t points = (int64_t)size * size * size;
  km_propagator_options options;
  km_propagator_options_init(&options);
  options.length = 0.5;
  operands job = {.head = bench_random_buffer(points), .result = bench_random_buffer(points)};
  bench_check(km_propagator_create(bench_context, &mesh, &cell, &options, &job.propagator));
  bench_check(km_propagator_set_field(job.propagator, job.result));
  const int steps = (int)km_propagator_steps(job.propagator);
  job.slices = bench_random_buffer((steps + 1) * points);
  const struct {
    const char *name;
    km_status (*work)(void *user);
    int steps;
  } cases[] = {{"step", step, 1},
               {"solve", solve, steps},
               {"density", density, steps},
               {"stress", stress, steps}};
  for (int i = 0; i < 4; i++) {
    bench_report_rate(bench_time(cases[i].work, &job), (double)(points * cases[i].steps),
                      "point steps", "%s, %d^3 %s, %d step%s", cases[i].name, size,
                      km_lattice_name(cell.lattice), cases[i].steps, cases[i].steps > 1 ? "s" : "");
  }
  km_propagator_destroy(job.propagator);
  km_buffer_destroy(job.head);
  km_buffer_destroy(job.slices);
  km_buffer_destroy(job.result);
}

void bench_propagator(void) {
  const km_cell cubic = {KM_LATTICE_CUBIC, {3.1}};
  const int larger = bench_on_gpu() ? 128 : 48;
  time_block(cubic, 32);
  time_block(cubic, larger);
  time_block((km_cell){KM_LATTICE_TRICLINIC, {3.1, 3.7, 4.3, 0.5, 0.4, 1.2}}, larger);
}
