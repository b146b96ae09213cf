/* The parts of a solve that only the exact integrator has: its series and probes on the device, and
 * the review of their results. series.h has the method. */
#include "scft/propagation/molecules_series.h"

#include <string.h>

/* The nodes serve a field whose range is up to this many times the one that they were planned for,
 * and beyond that the density's error grows as this power of the range. */
static const double range_reach = 1.5;
static const double range_power = 5;
/* A step of an iteration whose field passes that reach by this factor is not worth solving. */
static const double wild_excess = 20;
/* A solve whose error stays above this counts as failed. */
static const double hopeless_error = 1e-2;

enum {
  MOST_REPEATS = 8
};

/* The tolerance is for a whole chain, and each block has a share in proportion to its length. */
static double unit_tolerance(const km_molecules *molecules) {
  return molecules->options.tolerance / km_mixture_chain_size(molecules->mixture);
}

static double kinetic_energy(const km_molecules *molecules, int monomer) {
  const double kuhn = molecules->mixture->kuhn[monomer];
  return kuhn * kuhn / 6 * km_space_largest_square(molecules->space);
}

static const km_contour *contour_of(const km_molecules *molecules, int block) {
  const int propagator = molecules->chains.unique_blocks[block].propagators[0];
  return propagator < 0 ? NULL : &molecules->chains.propagators[propagator].contour;
}

static int32_t probe_target(const km_molecules *molecules, int block, int probe) {
  return molecules->chains.unique_block_count * KM_TOTALS + block * KM_BLOCK_PROBE_RESULTS +
         probe * KM_PROBE_RESULTS;
}

/* Lists the probes of the slices that make one term of a block's density, and counts them. */
static int list_probes(const km_molecules *molecules, int block, const km_density_term *term,
                       km_field_probe *probes) {
  const km_contour *contour = contour_of(molecules, block);
  const void *slices[2] = {km_molecules_slot(molecules, term->slots[0]),
                           km_molecules_slot(molecules, term->slots[1])};
  int count = 0;
  for (int probe = 0; probe < KM_PROBE_OF_ENDS; probe++) {
    const int side = probe / KM_PROBED_SLICES;
    if (km_probed_slice(contour, probe % KM_PROBED_SLICES) ==
        (side == 0 ? term->slice : contour->steps - term->slice)) {
      probes[count++] = (km_field_probe){slices[side], NULL, probe_target(molecules, block, probe)};
    }
  }
  if (term->slice == 0) {
    const void *w = km_molecules_w(molecules, molecules->chains.unique_blocks[block].monomer);
    probes[count++] =
        (km_field_probe){slices[0], slices[1], probe_target(molecules, block, KM_PROBE_OF_ENDS)};
    probes[count++] = (km_field_probe){w, NULL, probe_target(molecules, block, KM_PROBE_OF_FIELD)};
  }
  return count;
}

/* The list of probes begins with one for the field of each unique block, for a first guess. */
km_status km_series_allocate(km_molecules *molecules, km_pool *temporary) {
  const km_schedule *schedule = &molecules->schedule;
  km_molecule_series *own = &molecules->series;
  km_pool *pool = &molecules->pool;
  const int blocks = molecules->chains.unique_block_count;
  km_field_probe *probes = NULL;
  KM_HOST_ARRAY(temporary, probes, (KM_BLOCK_PROBES + 1L) * blocks);
  KM_HOST_ARRAY(pool, own->first_probes, schedule->action_count + 1);
  KM_HOST_ARRAY(pool, own->bounds, molecules->mixture->monomers);
  KM_HOST_ARRAY(pool, own->host, schedule->range_count);
  KM_DEVICE_ARRAY(pool, own->device, schedule->range_count);
  int count = 0;
  for (; count < blocks; count++) {
    const void *w = km_molecules_w(molecules, molecules->chains.unique_blocks[count].monomer);
    probes[count] = (km_field_probe){w, NULL, count * KM_PROBE_RESULTS};
  }
  for (int64_t a = 0; a < schedule->action_count; a++) {
    const km_action *action = &schedule->actions[a];
    own->first_probes[a] = count;
    for (int i = 0; action->kind == KM_ACTION_INTEGRATE && i < action->count; i++) {
      count += list_probes(molecules, action->subject, &schedule->terms[action->first + i],
                           probes + count);
    }
  }
  own->first_probes[schedule->action_count] = count;
  KM_UPLOADED_ARRAY(pool, own->probes, probes, count);
  return KM_OK;
}

static km_status run_probes(const km_molecules *molecules, int first, int end, double *results) {
  const km_space *space = molecules->space;
  return space->kernels->probe(space->pool.context, space->orbits.count, space->members,
                               space->orbits.points, end - first, molecules->series.probes + first,
                               results);
}

km_status km_series_probe(const km_molecules *molecules, int64_t action, double *totals) {
  const int *first = molecules->series.first_probes + action;
  return run_probes(molecules, first[0], first[1], totals);
}

static km_status guess_bounds(km_molecules *molecules, km_pool *pool, double *totals) {
  const km_chains *chains = &molecules->chains;
  const int64_t count = (int64_t)chains->unique_block_count * KM_PROBE_RESULTS;
  double lengths[KM_MAX_MONOMERS] = {0};
  double *fields = NULL;
  KM_HOST_ARRAY(pool, fields, count);
  KM_TRY(run_probes(molecules, 0, chains->unique_block_count, totals));
  KM_TRY(km_download(pool->context, fields, totals, count * (int64_t)sizeof(double)));
  for (int64_t b = 0; b < chains->unique_block_count; b++) {
    const km_unique_block *block = &chains->unique_blocks[b];
    if (block->propagators[0] >= 0 && block->length > lengths[block->monomer]) {
      lengths[block->monomer] = block->length;
      molecules->options.bounds[block->monomer] = km_bounds_guess(
          fields + b * KM_PROBE_RESULTS, kinetic_energy(molecules, block->monomer), block->length);
    }
  }
  return KM_OK;
}

/* Finds a range among the few before it that has the same series, or else gives the range itself.
 */
static int64_t find_twin(const km_molecules *molecules, int64_t index) {
  const km_scheduled_range *ranges = molecules->schedule.ranges;
  const km_unique_propagator *propagators = molecules->chains.propagators;
  const km_unique_propagator *own = &propagators[ranges[index].propagator];
  for (int64_t other = index - 1; other >= km_max(0, index - 16); other--) {
    const km_unique_propagator *theirs = &propagators[ranges[other].propagator];
    if (theirs->monomer == own->monomer && theirs->contour.length == own->contour.length &&
        ranges[other].from == ranges[index].from && ranges[other].steps == ranges[index].steps) {
      return other;
    }
  }
  return index;
}

static km_status fill_series(km_molecules *molecules, km_pool *temporary) {
  km_molecule_series *own = &molecules->series;
  const km_schedule *schedule = &molecules->schedule;
  km_pool_release(&own->pool);
  own->pool.context = temporary->context;
  for (int64_t i = 0; i < schedule->range_count; i++) {
    const km_scheduled_range *range = &schedule->ranges[i];
    const km_unique_propagator *propagator = &molecules->chains.propagators[range->propagator];
    const double kuhn = molecules->mixture->kuhn[propagator->monomer];
    const int64_t twin = find_twin(molecules, i);
    km_series *series = &own->host[i];
    if (twin < i) {
      *series = own->host[twin];
      continue;
    }
    *series = (km_series){.w = km_molecules_w(molecules, propagator->monomer),
                          .diffusivity = kuhn * kuhn / 6,
                          .slice_count = range->steps};
    KM_TRY(km_series_fill(temporary, &molecules->options.bounds[propagator->monomer],
                          &propagator->contour, range->from, unit_tolerance(molecules), series));
    const double *coefficients = series->coefficients;
    KM_UPLOADED_ARRAY(&own->pool, series->coefficients, coefficients,
                      km_round_up(series->terms, KM_RING) * series->slice_count);
  }
  return km_upload(temporary->context, own->device, own->host,
                   schedule->range_count * (int64_t)sizeof(km_series));
}

km_status km_series_prepare(km_molecules *molecules, double *totals) {
  KM_SCOPED_POOL(temporary, molecules->pool.context);
  km_bounds *bounds = molecules->options.bounds;
  km_bounds *used = molecules->series.bounds;
  if (molecules->chains.propagator_count > 0 &&
      bounds[molecules->chains.propagators[0].monomer].margin == 0) {
    KM_TRY(guess_bounds(molecules, &temporary, totals));
  }
  bool has_changed = false;
  for (int m = 0; m < molecules->mixture->monomers; m++) {
    if (bounds[m].margin > 0) {
      km_bounds_cover(&bounds[m], kinetic_energy(molecules, m));
    }
    has_changed |= bounds[m].low != used[m].low || bounds[m].high != used[m].high ||
                   bounds[m].log_amplification != used[m].log_amplification;
  }
  const size_t bytes = (size_t)molecules->mixture->monomers * sizeof *bounds;
  if (has_changed) {
    memset(used, 0, bytes);
    KM_TRY(fill_series(molecules, &temporary));
    memcpy(used, bounds, bytes);
  }
  return KM_OK;
}

int km_series_most_terms(const km_molecules *molecules, const km_action *action) {
  int most = 0;
  for (int i = 0; i < action->count; i++) {
    most = (int)km_max(most, molecules->series.host[action->first + i].terms);
  }
  return most;
}

double km_series_estimate_steps(const km_molecules *molecules, int index) {
  const km_unique_propagator *propagator = &molecules->chains.propagators[index];
  const double length = propagator->contour.length;
  const double range = molecules->options.field_range;
  const km_bounds bounds = km_bounds_guess((const double[]){-range / 2, range / 2, 0},
                                           kinetic_energy(molecules, propagator->monomer), length);
  return km_series_estimate_terms(&bounds, length, unit_tolerance(molecules) * length);
}

/* Collects each monomer's evidence. The error is the largest of any block, scaled to a chain. */
static void gather_evidence(km_molecules *molecules, const double *totals, km_evidence *evidence) {
  km_molecule_series *own = &molecules->series;
  const double size = km_mixture_chain_size(molecules->mixture);
  own->error = 0;
  own->field_range = 0;
  for (int b = 0; b < molecules->chains.unique_block_count; b++) {
    const km_contour *contour = contour_of(molecules, b);
    const int m = molecules->chains.unique_blocks[b].monomer;
    if (contour != NULL) {
      const double partition = totals[b * KM_TOTALS + KM_TOTAL_DENSITY] / contour->length;
      const double error = km_evidence_add(&evidence[m], &own->bounds[m], contour,
                                           totals + probe_target(molecules, b, 0), partition,
                                           unit_tolerance(molecules));
      const double *field = evidence[m].field;
      own->error = fmax(own->error, size * error);
      own->field_range = fmax(own->field_range, field[KM_PROBE_LARGEST] - field[KM_PROBE_LEAST]);
    }
  }
}

km_review km_molecules_review(km_molecules *molecules, const double *totals, double leeway) {
  km_molecule_series *own = &molecules->series;
  if (!km_molecules_are_exact(molecules)) {
    return KM_REVIEW_STANDS;
  }
  km_evidence evidence[KM_MAX_MONOMERS];
  memset(evidence, 0, (size_t)molecules->mixture->monomers * sizeof *evidence);
  gather_evidence(molecules, totals, evidence);
  const double excess = own->field_range / (range_reach * molecules->options.field_range);
  const bool is_wild = leeway > 0 && !(excess < wild_excess);
  bool was_wrong = false;
  bool was_covered = true;
  for (int m = 0; m < molecules->mixture->monomers && !is_wild; m++) {
    if (evidence[m].length > 0 && isfinite(evidence[m].field[KM_PROBE_MEAN])) {
      const double kinetic = kinetic_energy(molecules, m);
      was_covered &= kinetic + evidence[m].field[KM_PROBE_LARGEST] <= own->bounds[m].high;
      was_wrong |= km_bounds_revise(&molecules->options.bounds[m], &evidence[m], kinetic,
                                    unit_tolerance(molecules));
    }
  }
  const double tolerance = molecules->options.tolerance;
  const bool is_accurate = was_covered && own->error <= fmax(tolerance, leeway);
  if (was_wrong && !is_accurate && own->repeats++ < MOST_REPEATS) {
    return KM_REVIEW_REPEAT;
  }
  own->repeats = 0;
  own->has_failed = is_wild || !(own->error < hopeless_error);
  const bool has_nodes = molecules->options.pins.pinned_count == 0;
  const bool needs_more = tolerance * pow(excess, range_power) > fmax(tolerance, 30 * leeway);
  return has_nodes && needs_more && !own->has_failed ? KM_REVIEW_REPLAN : KM_REVIEW_STANDS;
}
