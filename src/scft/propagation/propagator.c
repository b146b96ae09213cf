/* The public propagator of one block: a space with no symmetry, run on the caller's buffers. */
#include "kmatter/propagator.h"

#include <stdlib.h>

#include "core/buffer.h"
#include "scft/model/mixture.h"
#include "scft/propagation/space.h"

/* The stress takes as many pairs of slices at once as fit in this many reals of scratch. */
static const int64_t most_scratch = 8 << 20;

/* The kernels find the caller's slices through these lists, kept on the host and on the device. */
typedef struct lists {
  km_pool pool;
  int64_t steps;
  void **slices, **device_slices;
  km_slice_pair *pairs, *device_pairs;
  km_step_range *ranges, *device_ranges;
} lists;

struct km_propagator {
  km_pool pool;
  km_propagator_options options;
  km_space *space;
  lists lists;
  void *w, *boltzmann, *tables;
  double *rates;
  km_exponential *exponential;
  bool has_weights, has_tables;
  km_scratch scratch;
  km_parts parts;
  double *host_parts;
};

static const km_propagator_options default_options = {
    .size = sizeof default_options, .length = 1, .kuhn = 1, .ds = 0.01};

void km_propagator_options_fill(km_propagator_options *options, size_t size) {
  km_options_fill(options, size, &default_options, sizeof default_options);
}

static int64_t slice_bytes(const km_propagator *propagator) {
  return propagator->space->orbits.count * km_real_bytes(propagator->options.precision);
}

static km_status check_slices(const km_propagator *propagator, const km_buffer *buffer,
                              const char *name, int64_t slices) {
  return km_buffer_check(propagator->pool.context, buffer, name,
                         slices * propagator->space->orbits.count,
                         (size_t)km_real_bytes(propagator->options.precision));
}

static km_contour contour_of(const km_propagator *propagator) {
  return (km_contour){km_integrator_for(KM_CHAIN_THREAD), propagator->options.length,
                      .steps = (int)propagator->lists.steps};
}

km_status km_propagator_set_length(km_propagator *propagator, double length) {
  km_context *context = propagator->pool.context;
  KM_TRY(km_check_positive(context, "the block's length", length));
  const double steps = km_continuous_steps(length, propagator->options.ds);
  KM_REQUIRE(context, steps <= KM_MAX_CONTOUR_STEPS,
             "the block takes %.3g contour steps, and the limit is %d; use a larger ds", steps,
             KM_MAX_CONTOUR_STEPS);
  if ((int64_t)steps != propagator->lists.steps) {
    KM_SCOPED_POOL(pool, context);
    lists made = {.steps = (int64_t)steps};
    const int64_t count = made.steps + 1;
    KM_HOST_ARRAY(&pool, made.slices, count);
    KM_HOST_ARRAY(&pool, made.pairs, count);
    KM_HOST_ARRAY(&pool, made.ranges, 3 * count);
    KM_DEVICE_ARRAY(&pool, made.device_slices, count);
    KM_DEVICE_ARRAY(&pool, made.device_pairs, count);
    KM_DEVICE_ARRAY(&pool, made.device_ranges, 3 * count);
    made.pool = pool;
    pool = propagator->lists.pool; /* The old lists are released in place of the new ones. */
    propagator->lists = made;
  }
  propagator->options.length = length;
  propagator->has_weights = false;
  propagator->has_tables = false;
  return KM_OK;
}

km_status km_propagator_set_kuhn(km_propagator *propagator, double kuhn) {
  KM_TRY(km_check_positive(propagator->pool.context, "the segment length", kuhn));
  propagator->options.kuhn = kuhn;
  propagator->has_tables = false;
  return KM_OK;
}

km_status km_propagator_set_cell(km_propagator *propagator, const km_cell *cell) {
  propagator->has_tables = false;
  return km_space_set_cell(propagator->space, cell);
}

km_status km_propagator_set_field(km_propagator *propagator, const km_buffer *w) {
  KM_TRY(check_slices(propagator, w, "w", 1));
  propagator->has_weights = false;
  return km_device_copy(propagator->pool.context, propagator->w, w->data, slice_bytes(propagator));
}

static void close_propagator(km_propagator **propagator) {
  km_propagator_destroy(*propagator);
}

km_status km_propagator_create(km_context *context, const km_mesh *mesh, const km_cell *cell,
                               const km_propagator_options *options, km_propagator **propagator) {
  *propagator = NULL;
  KM_SCOPED(close_propagator) km_propagator *own = NULL;
  KM_ALLOCATE(own, km_new_object(context, sizeof *own));
  *own = (km_propagator){.pool = {.context = context}, .options = default_options};
  km_pool *pool = &own->pool;
  KM_TRY(km_options_read(context, options, &own->options, sizeof own->options));
  KM_TRY(km_check_positive(context, "ds", own->options.ds));
  KM_TRY(km_propagator_set_kuhn(own, own->options.kuhn));
  KM_TRY(km_propagator_set_length(own, own->options.length));
  const km_space_options wanted = {.mesh = *mesh,
                                   .cell = *cell,
                                   .integrator = km_integrator_for(KM_CHAIN_THREAD),
                                   .precision = own->options.precision,
                                   .diffusion = own->options.diffusion};
  KM_TRY(km_space_create(context, &wanted, &own->space));
  const km_space *space = own->space;
  const size_t real = (size_t)km_real_bytes(own->options.precision);
  const int64_t stress = space->stress_scratch;
  own->scratch.size = km_max(km_max(km_workspace_size(&space->step), stress),
                             km_min(most_scratch, stress * (own->lists.steps + 1)));
  own->parts.count = space->part_count;
  KM_ALLOCATE(own->scratch.data, km_pool_device(pool, own->scratch.size, real));
  KM_ALLOCATE(own->w, km_pool_device(pool, space->orbits.count, real));
  KM_ALLOCATE(own->boltzmann, km_pool_device(pool, space->orbits.count, real));
  KM_ALLOCATE(own->tables, km_pool_device(pool, KM_STEP_TABLES * space->tables.size, real));
  KM_DEVICE_ARRAY(pool, own->rates, KM_STEP_TABLES);
  KM_DEVICE_ARRAY(pool, own->exponential, 1);
  KM_DEVICE_ARRAY(pool, own->parts.sums, (int64_t)own->parts.count * KM_TOTALS);
  KM_HOST_ARRAY(pool, own->host_parts, (int64_t)own->parts.count * KM_TOTALS);
  KM_TRY(km_device_zero(context, own->w, slice_bytes(own)));
  *propagator = own;
  own = NULL;
  return KM_OK;
}

void km_propagator_destroy(km_propagator *propagator) {
  if (propagator != NULL) {
    km_space_destroy(propagator->space);
    km_pool_release(&propagator->lists.pool);
    km_pool_release(&propagator->pool);
    free(propagator);
  }
}

int64_t km_propagator_steps(const km_propagator *propagator) {
  return propagator->lists.steps;
}

static km_status refresh(km_propagator *propagator) {
  km_context *context = propagator->pool.context;
  const km_space *space = propagator->space;
  const km_contour contour = contour_of(propagator);
  if (!propagator->has_weights) {
    const km_exponential weight = {propagator->w, propagator->boltzmann,
                                   km_step_exponent(&contour)};
    KM_TRY(km_upload(context, propagator->exponential, &weight, sizeof weight));
    KM_TRY(KM_SPACE_MAP(space, boltzmann, space->orbits.count, 1, propagator->exponential));
    propagator->has_weights = true;
  }
  if (!propagator->has_tables) {
    double rates[KM_STEP_TABLES];
    km_step_rates(&contour, propagator->options.kuhn, rates);
    KM_TRY(km_upload(context, propagator->rates, rates, sizeof rates));
    KM_TRY(km_space_fill_tables(space, KM_STEP_TABLES, propagator->rates, propagator->tables));
    propagator->has_tables = true;
  }
  return KM_OK;
}

/* Takes `steps` contour steps from `start`, and writes the slices consecutively from `first`. */
static km_status advance(km_propagator *propagator, const void *start, void *first, int64_t steps) {
  km_context *context = propagator->pool.context;
  const lists *own = &propagator->lists;
  KM_TRY(refresh(propagator));
  for (int64_t j = 0; j < steps; j++) {
    own->slices[j] = (char *)first + j * slice_bytes(propagator);
  }
  const km_step_range range = {start, propagator->boltzmann, propagator->tables,
                               .slices = own->device_slices};
  KM_TRY(km_upload(context, own->device_slices, own->slices, steps * (int64_t)sizeof(void *)));
  KM_TRY(km_upload(context, own->device_ranges, &range, sizeof range));
  return km_space_run(propagator->space, &propagator->space->step, propagator->scratch,
                      own->device_ranges, 1, (int)steps);
}

km_status km_propagator_step(km_propagator *propagator, const km_buffer *slice, km_buffer *next) {
  KM_TRY(check_slices(propagator, slice, "slice", 1));
  KM_TRY(check_slices(propagator, next, "next", 1));
  return advance(propagator, slice->data, next->data, 1);
}

km_status km_propagator_solve(km_propagator *propagator, const km_buffer *head, km_buffer *slices) {
  km_context *context = propagator->pool.context;
  const int64_t steps = propagator->lists.steps;
  const int64_t bytes = slice_bytes(propagator);
  KM_TRY(check_slices(propagator, head, "head", 1));
  KM_TRY(check_slices(propagator, slices, "slices", steps + 1));
  if (head->data != slices->data) {
    KM_REQUIRE(context, !km_bytes_overlap(head->data, bytes, slices->data, (steps + 1) * bytes),
               "head overlaps slices; give a separate buffer, or the first slice itself");
    KM_TRY(km_device_copy(context, slices->data, head->data, bytes));
  }
  return advance(propagator, slices->data, (char *)slices->data + bytes, steps);
}

static km_status list_pairs(km_propagator *propagator, const km_buffer *forward,
                            const km_buffer *backward, double factor) {
  const lists *own = &propagator->lists;
  const int64_t bytes = slice_bytes(propagator);
  KM_TRY(check_slices(propagator, forward, "forward", own->steps + 1));
  KM_TRY(check_slices(propagator, backward, "backward", own->steps + 1));
  const km_contour contour = contour_of(propagator);
  for (int j = 0; j <= contour.steps; j++) {
    const double weight =
        factor * km_contour_step(&contour) * contour.integrator->density_weight(j, contour.steps);
    own->pairs[j] = (km_slice_pair){(const char *)forward->data + j * bytes,
                                    (const char *)backward->data + (own->steps - j) * bytes, NULL,
                                    weight, weight};
  }
  return km_upload(propagator->pool.context, own->device_pairs, own->pairs,
                   (own->steps + 1) * (int64_t)sizeof(km_slice_pair));
}

km_status km_propagator_density(km_propagator *propagator, const km_buffer *forward,
                                const km_buffer *backward, double factor, km_buffer *density) {
  km_context *context = propagator->pool.context;
  const km_space *space = propagator->space;
  const int64_t count = propagator->lists.steps + 1;
  const int64_t bytes = slice_bytes(propagator);
  KM_TRY(check_slices(propagator, density, "density", 1));
  KM_TRY(list_pairs(propagator, forward, backward, factor));
  KM_REQUIRE(context,
             !km_bytes_overlap(density->data, bytes, forward->data, count * bytes) &&
                 !km_bytes_overlap(density->data, bytes, backward->data, count * bytes),
             "density overlaps a propagator; give a separate buffer");
  return space->kernels->add_density(context, space->orbits.count, (int)count,
                                     propagator->lists.device_pairs, false, density->data);
}

km_status km_propagator_stress(km_propagator *propagator, const km_buffer *forward,
                               const km_buffer *backward, double factor, double *stress) {
  km_context *context = propagator->pool.context;
  const km_space *space = propagator->space;
  const lists *own = &propagator->lists;
  const int count = (int)own->steps + 1;
  const int64_t sums = (int64_t)propagator->parts.count * KM_TOTALS;
  KM_TRY(list_pairs(propagator, forward, backward, factor));
  km_space_stress_ranges(own->pairs, count, own->ranges);
  KM_TRY(km_upload(context, own->device_ranges, own->ranges,
                   3 * (int64_t)sizeof(km_step_range) * count));
  KM_TRY(km_device_zero(context, propagator->parts.sums, sums * (int64_t)sizeof(double)));
  KM_TRY(km_space_sum_stress(space, propagator->scratch, own->device_pairs, own->device_ranges,
                             count, KM_STRESS_EXACT, propagator->parts));
  KM_TRY(km_download(context, propagator->host_parts, propagator->parts.sums,
                     sums * (int64_t)sizeof(double)));
  double totals[KM_TOTALS];
  km_add_parts(propagator->host_parts, propagator->parts.count, KM_TOTALS, totals);
  for (int p = 0; p < km_lattice_parameter_count(space->options.cell.lattice); p++) {
    stress[p] = 0;
  }
  km_space_add_stress(space, totals, KM_STRESS_EXACT,
                      propagator->options.kuhn * propagator->options.kuhn / 6, stress);
  return KM_OK;
}
