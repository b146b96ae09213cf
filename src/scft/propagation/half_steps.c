/* The partition functions at half the contour step, from which the contour error is estimated. Q
 * needs each block in only one direction and no stored slices, so this costs about one solve. */
#include "scft/propagation/molecules.h"

/* The arguments and results of the kernels for one propagator. */
typedef struct arguments {
  km_exponential weight;
  double rates[KM_STEP_TABLES];
  km_step_range range;
  km_density_contribution tail;
  double totals[KM_TOTALS];
} arguments;

typedef struct half_steps {
  km_pool *pool;
  const km_molecules *molecules;
  int slices_taken;
  void *head, *boltzmann, *tables;
  void **tails; /* [propagators]; each is NULL until its propagator is solved. */
  km_power *powers;
  /* The members below are on the device. Only the last slice of a propagator is kept, so the list
   * of outputs is all NULL except for its end, `last_output`. */
  km_power *device_powers;
  void **last_output;
  arguments *device;
} half_steps;

/* Gives memory for one slice: a slot of the schedule, free between solves, or else a new array. */
static km_status take_slice(half_steps *own, void **slice) {
  const km_molecules *molecules = own->molecules;
  const size_t real = (size_t)km_real_bytes(molecules->space->options.precision);
  KM_ALLOCATE(*slice, own->slices_taken < molecules->schedule.slot_count
                          ? km_molecules_slot(molecules, own->slices_taken++)
                          : km_pool_device(own->pool, molecules->pitch, real));
  return KM_OK;
}

/* Solves for the last slice (the tail) of a propagator, after the tails of its sources. */
static km_status solve(half_steps *own, int index) {
  const km_molecules *molecules = own->molecules;
  const km_space *space = molecules->space;
  const km_unique_propagator *propagator = &molecules->chains.propagators[index];
  const km_source *sources = propagator->sources;
  const int count = propagator->source_count;
  km_context *context = own->pool->context;
  if (own->tails[index] != NULL) {
    return KM_OK;
  }
  for (int i = 0; i < count; i++) {
    KM_TRY(solve(own, sources[i].propagator));
  }
  for (int i = 0; i < count; i++) {
    own->powers[i] = (km_power){own->tails[sources[i].propagator], sources[i].power};
  }
  km_contour contour = propagator->contour;
  contour.steps *= 2;
  const void *w = km_molecules_w(molecules, propagator->monomer);
  arguments host = {.weight = {w, own->boltzmann, km_step_exponent(&contour)},
                    .range = {own->head, own->boltzmann, own->tables,
                              .slices = own->last_output + 1 - contour.steps}};
  km_step_rates(&contour, molecules->mixture->kuhn[propagator->monomer], host.rates);
  KM_TRY(take_slice(own, &own->tails[index]));
  KM_TRY(km_upload(context, own->device, &host, sizeof host));
  KM_TRY(km_upload(context, own->device_powers, own->powers, count * (int64_t)sizeof(km_power)));
  KM_TRY(km_upload(context, own->last_output, &own->tails[index], sizeof(void *)));
  KM_TRY(KM_SPACE_MAP(space, boltzmann, space->orbits.count, 1, &own->device->weight));
  KM_TRY(km_space_fill_tables(space, KM_STEP_TABLES, own->device->rates, own->tables));
  KM_TRY(KM_SPACE_MAP(space, join, space->orbits.count, count, own->device_powers, own->head));
  return km_space_run(space, &space->step, molecules->scratch, &own->device->range, 1,
                      contour.steps);
}

/* Q is the mean of a propagator that has reached a free end. */
static km_status find_partition(half_steps *own, int propagator, double *partition) {
  const km_space *space = own->molecules->space;
  const km_parts parts = own->molecules->parts;
  km_context *context = own->pool->context;
  KM_TRY(solve(own, propagator));
  const arguments host = {.tail = {.density = own->tails[propagator]}};
  KM_TRY(km_upload(context, own->device, &host, sizeof host));
  KM_TRY(km_device_zero(context, parts.sums, parts.count * (int64_t)sizeof host.totals));
  KM_TRY(space->kernels->total(context, space->orbits.count, space->members, space->orbits.points,
                               1, &own->device->tail, parts, own->device->totals));
  return km_download(context, partition, own->device->totals + KM_TOTAL_DENSITY, sizeof *partition);
}

km_status km_molecules_halve_steps(km_molecules *molecules, const double *totals, double *changes) {
  KM_SCOPED_POOL(pool, molecules->pool.context);
  const km_chains *chains = &molecules->chains;
  half_steps own = {.pool = &pool, .molecules = molecules};
  const km_space *space = molecules->space;
  const size_t real = (size_t)km_real_bytes(space->options.precision);
  const int64_t most_steps = 2L * chains->most_steps;
  KM_HOST_ARRAY(&pool, own.tails, chains->propagator_count);
  KM_HOST_ARRAY(&pool, own.powers, chains->propagator_count);
  KM_DEVICE_ARRAY(&pool, own.device_powers, chains->propagator_count);
  KM_DEVICE_ARRAY(&pool, own.last_output, most_steps);
  KM_TRY(km_device_zero(pool.context, own.last_output, most_steps * (int64_t)sizeof(void *)));
  own.last_output += most_steps - 1;
  KM_DEVICE_ARRAY(&pool, own.device, 1);
  KM_ALLOCATE(own.tables, km_pool_device(&pool, KM_STEP_TABLES * space->tables.size, real));
  KM_TRY(take_slice(&own, &own.head));
  KM_TRY(take_slice(&own, &own.boltzmann));
  /* The blocks are in the order of their species. Each polymer's first free end is used. */
  int polymer = 0;
  for (int64_t b = 0; polymer < molecules->mixture->polymers; b++) {
    const km_unique_block *block = &chains->unique_blocks[b];
    for (int way = 0; way < 2 && block->species == polymer; way++) {
      if (chains->propagators[block->propagators[1 - way]].source_count == 0) {
        double partition = 0;
        KM_TRY(find_partition(&own, block->propagators[way], &partition));
        changes[polymer++] =
            log(partition * block->length / totals[b * KM_TOTALS + KM_TOTAL_DENSITY]);
      }
    }
  }
  return KM_OK;
}
