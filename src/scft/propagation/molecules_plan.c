/* Chooses a schedule that fits the memory budget, and allocates its arrays on the device. */
#include <stdlib.h>

#include "scft/propagation/molecules_series.h"

/* Extra scratch lets more propagators advance at once, and is allocated up to this size. */
static const int64_t most_scratch_bytes = 96 << 20;

static void *weight_slice(const km_molecules *molecules, int propagator) {
  return km_molecules_slice(molecules,
                            3L * molecules->mixture->monomers + molecules->weight_of[propagator]);
}

/* Propagators with the same monomer and step share a Boltzmann factor and its diffusion tables. */
static km_status share_weights(km_molecules *molecules) {
  const km_chains *chains = &molecules->chains;
  const km_unique_propagator *propagators = chains->propagators;
  KM_HOST_ARRAY(&molecules->pool, molecules->weight_of, chains->propagator_count);
  for (int s = 0; s < chains->propagator_count; s++) {
    int like = 0;
    while (propagators[like].monomer != propagators[s].monomer ||
           km_contour_step(&propagators[like].contour) !=
               km_contour_step(&propagators[s].contour)) {
      like++;
    }
    molecules->weight_of[s] = like < s ? molecules->weight_of[like] : molecules->weight_count++;
  }
  molecules->table_count = KM_STEP_TABLES * molecules->weight_count;
  return KM_OK;
}

static int64_t scratch_size(const km_molecules *molecules, const km_schedule *schedule) {
  const km_space *space = molecules->space;
  const int64_t step = km_workspace_size(&space->step);
  const int64_t spectrum = km_workspace_size(&space->analysis);
  const int64_t stress = space->stress_scratch;
  const int64_t least = km_max(km_max(step * km_min(schedule->most_ranges, 2), spectrum), stress);
  const int64_t ample =
      step +
      (km_molecules_are_exact(molecules) ? space->costs.series_vectors * molecules->pitch : 0);
  const int64_t wanted =
      km_max(km_max(ample * schedule->most_ranges, spectrum * molecules->mixture->monomers * 2),
             stress * schedule->most_terms);
  return km_max(least, km_min(wanted, most_scratch_bytes / (int64_t)sizeof(double)));
}

static int64_t count_bytes(const km_molecules *molecules, const km_schedule *schedule) {
  const int64_t blocks = molecules->chains.unique_block_count;
  const int64_t slices = km_molecules_first_density(molecules) + blocks + schedule->slot_count;
  const int64_t reals = slices * molecules->pitch + scratch_size(molecules, schedule) +
                        molecules->table_count * molecules->space->tables.size;
  return reals * km_real_bytes(molecules->space->options.precision) +
         blocks * molecules->space->part_count * KM_TOTALS * (int64_t)sizeof(double) +
         schedule->term_count * (int64_t)(sizeof(km_slice_pair) + 3 * sizeof(km_step_range)) +
         schedule->output_count * (int64_t)sizeof(void *) +
         schedule->range_count * (int64_t)sizeof(km_step_range);
}

/* Adopts this `checkpoint` and `chunk` if their schedule needs the least memory so far. A chunk of
 * 0 runs each propagator to its end at once. */
static km_status try_schedule(km_molecules *molecules, int checkpoint, int chunk) {
  km_schedule_options options = molecules->options.pins;
  options.checkpoint = checkpoint;
  options.chunk = chunk;
  options.runs_to_ends = chunk == 0;
  km_schedule sizes;
  KM_TRY(km_schedule_measure(molecules->pool.context, &molecules->chains, &options, &sizes));
  const int64_t bytes = count_bytes(molecules, &sizes);
  if (bytes < molecules->bytes) {
    molecules->bytes = bytes;
    molecules->scheduling = options;
  }
  return KM_OK;
}

static km_status choose_schedule(km_molecules *molecules) {
  const km_space *space = molecules->space;
  const int64_t slice_bytes = molecules->pitch * km_real_bytes(space->options.precision);
  const int64_t memory_budget = molecules->options.memory_budget;
  molecules->bytes = INT64_MAX;
  /* Panels end a run with a pass of its own, and their small workspace leaves room for slices. */
  const int least = space->step.panels.dimension > 0 ? 4 : 2;
  const int chunk = (int)km_max(least, space->costs.batch_bytes / slice_bytes);
  /* A series costs the square root of its length, so each should span a whole block. */
  KM_TRY(try_schedule(molecules, 1, km_molecules_are_exact(molecules) ? 0 : chunk));
  if (molecules->bytes > memory_budget) {
    KM_TRY(try_schedule(molecules, 1, 1));
  }

  /* Every spacing of checkpoints costs about the same time, so take the smallest plan. */
  const bool needs_checkpoints = molecules->bytes > memory_budget;
  for (int spacing = 2; needs_checkpoints && spacing <= 3 * sqrt(molecules->chains.most_steps);
       spacing += 1 + spacing / 3) {
    KM_TRY(try_schedule(molecules, spacing, 1));
  }
  return KM_OK;
}

km_status km_molecules_plan(km_space *space, const km_mixture *mixture,
                            const km_molecules_options *options, km_molecules **molecules) {
  km_context *context = space->pool.context;
  KM_ALLOCATE(*molecules, km_new_object(context, sizeof **molecules));
  km_molecules *made = *molecules;
  *made = (km_molecules){.pool = {.context = context},
                         .space = space,
                         .mixture = mixture,
                         .options = *options,
                         .pitch = km_round_up(space->orbits.count, KM_ARRAY_ALIGNMENT),
                         .table_version = -1};
  KM_TRY(km_chains_build(&made->pool, mixture, options->ds, &made->chains));
  if (km_molecules_are_exact(made)) {
    made->table_count = 1;
    KM_TRY(km_chains_make_exact(&made->pool, &made->chains, options->field_range,
                                options->tolerance, options->pins.pinned_count > 0));
  } else {
    KM_TRY(share_weights(made));
  }
  return choose_schedule(made);
}

/* Lists the Boltzmann factors with the rates of their tables, and then the solvents' densities. */
static km_status lay_out_weights(km_molecules *molecules, km_pool *temporary) {
  const km_chains *chains = &molecules->chains;
  km_exponential *list = NULL;
  double *rates = NULL;
  int count = molecules->weight_count;
  KM_HOST_ARRAY(temporary, list, count + molecules->mixture->solvents);
  KM_HOST_ARRAY(temporary, rates, molecules->table_count);
  for (int s = 0; count > 0 && s < chains->propagator_count; s++) {
    const km_unique_propagator *propagator = &chains->propagators[s];
    const int64_t weight = molecules->weight_of[s];
    list[weight] =
        (km_exponential){km_molecules_w(molecules, propagator->monomer), weight_slice(molecules, s),
                         km_step_exponent(&propagator->contour)};
    km_step_rates(&propagator->contour, molecules->mixture->kuhn[propagator->monomer],
                  rates + KM_STEP_TABLES * weight);
  }
  for (int s = 0; s < chains->unique_block_count; s++) {
    const km_unique_block *block = &chains->unique_blocks[s];
    if (block->propagators[0] < 0) {
      list[count++] = (km_exponential){km_molecules_w(molecules, block->monomer),
                                       km_molecules_density(molecules, s), block->length};
    }
  }

  KM_UPLOADED_ARRAY(&molecules->pool, molecules->exponentials, list, count);
  KM_UPLOADED_ARRAY(&molecules->pool, molecules->rates, rates, molecules->table_count);
  return KM_OK;
}

static km_step_range range_of(const km_molecules *molecules, const km_scheduled_range *range,
                              void **outputs) {
  if (km_molecules_are_exact(molecules)) {
    return (km_step_range){.start = km_molecules_slot(molecules, range->slot),
                           .tables = molecules->tables,
                           .slices = outputs + range->first_output,
                           .series =
                               molecules->series.device + (range - molecules->schedule.ranges)};
  }
  const km_space *space = molecules->space;
  const km_contour *contour = &molecules->chains.propagators[range->propagator].contour;
  const int64_t weight = molecules->weight_of[range->propagator];
  const int64_t table = KM_STEP_TABLES * weight + km_step_table(contour, range->from);
  const bool is_weighted = km_step_is_weighted(contour, range->from);
  return (km_step_range){
      .start = km_molecules_slot(molecules, range->slot),
      .boltzmann = is_weighted ? weight_slice(molecules, range->propagator) : NULL,
      .tables = km_space_offset(space, molecules->tables, table * space->tables.size),
      .slices = outputs + range->first_output};
}

static km_status lay_out_ranges(km_molecules *molecules, km_pool *temporary) {
  const km_schedule *schedule = &molecules->schedule;
  void **outputs = NULL;
  void **device_outputs = NULL;
  km_step_range *ranges = NULL;
  km_power *powers = NULL;
  KM_HOST_ARRAY(temporary, outputs, schedule->output_count);
  KM_HOST_ARRAY(temporary, ranges, schedule->range_count);
  KM_HOST_ARRAY(temporary, powers, schedule->factor_count);
  for (int64_t i = 0; i < schedule->output_count; i++) {
    outputs[i] =
        schedule->outputs[i] < 0 ? NULL : km_molecules_slot(molecules, schedule->outputs[i]);
  }
  KM_UPLOADED_ARRAY(&molecules->pool, device_outputs, outputs, schedule->output_count);
  for (int64_t i = 0; i < schedule->range_count; i++) {
    ranges[i] = range_of(molecules, &schedule->ranges[i], device_outputs);
  }
  for (int64_t i = 0; i < schedule->factor_count; i++) {
    powers[i] = (km_power){km_molecules_slot(molecules, schedule->factors[i].slot),
                           schedule->factors[i].power};
  }
  KM_UPLOADED_ARRAY(&molecules->pool, molecules->ranges, ranges, schedule->range_count);
  KM_UPLOADED_ARRAY(&molecules->pool, molecules->powers, powers, schedule->factor_count);
  return KM_OK;
}

static km_status lay_out_pairs(km_molecules *molecules, km_pool *temporary) {
  const km_schedule *schedule = &molecules->schedule;
  const km_chains *chains = &molecules->chains;
  km_slice_pair *pairs = NULL;
  km_step_range *ranges = NULL;
  KM_HOST_ARRAY(temporary, pairs, schedule->term_count);
  KM_HOST_ARRAY(temporary, ranges, 3 * schedule->term_count);
  for (int64_t a = 0; a < schedule->action_count; a++) {
    const km_action *action = &schedule->actions[a];
    if (action->kind != KM_ACTION_INTEGRATE) {
      continue;
    }
    const int index = chains->unique_blocks[action->subject].propagators[0];
    const km_contour *contour = &chains->propagators[index].contour;
    for (int64_t i = action->first; i < action->first + action->count; i++) {
      const km_density_term *term = &schedule->terms[i];
      const bool is_bead = km_slice_is_bead(contour, term->slice);
      pairs[i] = (km_slice_pair){.first = km_molecules_slot(molecules, term->slots[0]),
                                 .second = km_molecules_slot(molecules, term->slots[1]),
                                 .factor = is_bead ? weight_slice(molecules, index) : NULL,
                                 .density_weight = km_density_weight(contour, term->slice),
                                 .stress_weight = km_stress_weight(contour, term->slice)};
    }
    km_space_stress_ranges(pairs + action->first, action->count, ranges + 3 * action->first);
  }
  KM_UPLOADED_ARRAY(&molecules->pool, molecules->pairs, pairs, schedule->term_count);
  KM_UPLOADED_ARRAY(&molecules->pool, molecules->stress_ranges, ranges, 3 * schedule->term_count);
  return KM_OK;
}

/* Sets up to_w and from_c, the ranges that transform spectra to w, and c to spectra. */
static km_status lay_out_transforms(km_molecules *molecules) {
  const int monomers = molecules->mixture->monomers;
  void *targets[KM_MAX_MONOMERS] = {NULL};
  km_step_range ranges[3 * KM_MAX_MONOMERS];
  for (int m = 0; m < monomers; m++) {
    targets[m] = km_molecules_w(molecules, m);
  }
  void **device_targets = NULL;
  KM_UPLOADED_ARRAY(&molecules->pool, device_targets, targets, monomers);
  for (int m = 0; m < monomers; m++) {
    ranges[m] = (km_step_range){.slices = device_targets + m};
  }
  for (int m = 0; m < 2 * monomers; m++) {
    ranges[monomers + m] = (km_step_range){.start = km_molecules_c(molecules, m)};
  }
  KM_UPLOADED_ARRAY(&molecules->pool, molecules->to_w, ranges, 3L * monomers);
  molecules->from_c = molecules->to_w + monomers;
  return KM_OK;
}

km_status km_molecules_allocate(km_molecules *molecules) {
  KM_SCOPED_POOL(temporary, molecules->pool.context);
  km_pool *pool = &molecules->pool;
  const km_space *space = molecules->space;
  const size_t real = (size_t)km_real_bytes(space->options.precision);
  const int64_t blocks = molecules->chains.unique_block_count;
  KM_TRY(km_schedule_build(pool, &molecules->chains, &molecules->scheduling, &molecules->schedule));
  const int64_t reals =
      (km_molecules_first_density(molecules) + blocks + molecules->schedule.slot_count) *
      molecules->pitch;
  molecules->scratch.size = scratch_size(molecules, &molecules->schedule);
  molecules->parts.count = molecules->space->part_count;

  KM_ALLOCATE(molecules->slices, km_pool_device(pool, reals, real));
  KM_ALLOCATE(molecules->scratch.data, km_pool_device(pool, molecules->scratch.size, real));
  KM_ALLOCATE(molecules->tables,
              km_pool_device(pool, molecules->table_count * space->tables.size, real));
  KM_DEVICE_ARRAY(pool, molecules->parts.sums, blocks * molecules->parts.count * KM_TOTALS);
  KM_DEVICE_ARRAY(pool, molecules->contributions, blocks);
  KM_HOST_ARRAY(pool, molecules->host_contributions, blocks);
  KM_TRY(lay_out_weights(molecules, &temporary));
  KM_TRY(km_molecules_are_exact(molecules) ? km_series_allocate(molecules, &temporary) : KM_OK);
  KM_TRY(lay_out_ranges(molecules, &temporary));
  KM_TRY(lay_out_pairs(molecules, &temporary));
  KM_TRY(km_molecules_fill_tables(molecules));
  return molecules->options.modes.count > 0 ? lay_out_transforms(molecules) : KM_OK;
}

void km_molecules_close(km_molecules **handle) {
  km_molecules *molecules = *handle;
  *handle = NULL;
  if (molecules == NULL) {
    return;
  }
  km_context *context = molecules->pool.context;
  for (int i = 0; i <= KM_STRESS_PSCF; i++) {
    if (molecules->graphs[i] != NULL) {
      molecules->space->costs.graph->destroy(context, molecules->graphs[i]);
    }
  }
  km_pool_release(&molecules->series.pool);
  km_pool_release(&molecules->pool);
  free(molecules);
}
