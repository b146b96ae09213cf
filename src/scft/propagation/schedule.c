/* A schedule is found by a dry run of the solve, with reference counts in place of the slices. */
#include "scft/propagation/schedule.h"

#include <limits.h>

#include "core/arithmetic.h"

typedef struct slice {
  int slot;       /* This is -1 while the slice is not in memory. */
  int users;      /* density terms, heads and pins that still need the slice */
  bool must_keep; /* The slice is stored even if it is not a checkpoint. */
} slice;

typedef struct progress {
  slice *slices;
  int steps;
  int at; /* This is the last slice that is solved, or -1 before the head is known. */
} progress;

typedef struct planner {
  const km_chains *chains;
  const km_schedule_options *options;
  km_schedule *schedule;        /* Its arrays are NULL when it is only measured. */
  progress *q;                  /* [propagators] */
  int *done_first, *done_count; /* [unique blocks]: the terms that are integrated already */
  int *holders;                 /* [slots]: slices in each; a tail and a head can share one. */
  int *free_slots;
  int free_count;
} planner;

/* Appends to one of the schedule's lists, or only counts the entry if that list is NULL. */
#define RECORD(planner, list, count, ...)                                                          \
  do {                                                                                             \
    if ((planner)->schedule->list != NULL) {                                                       \
      (planner)->schedule->list[(planner)->schedule->count] = __VA_ARGS__;                         \
    }                                                                                              \
    (planner)->schedule->count++;                                                                  \
  } while (0)

static void record_action(planner *p, km_action_kind kind, int subject, int64_t first,
                          int64_t end) {
  RECORD(p, actions, action_count, (km_action){kind, subject, first, (int)(end - first)});
}

static int take_slot(planner *p) {
  const int slot = p->free_count > 0 ? p->free_slots[--p->free_count] : p->schedule->slot_count++;
  p->holders[slot] = 1;
  return slot;
}

static void evict(planner *p, slice *s) {
  if (s->slot >= 0 && --p->holders[s->slot] == 0) {
    p->free_slots[p->free_count++] = s->slot;
  }
  s->slot = -1;
}

static void release(planner *p, slice *s) {
  if (--s->users == 0) {
    evict(p, s);
  }
}

static slice *tail_of(const planner *p, int propagator) {
  return &p->q[propagator].slices[p->q[propagator].steps];
}

static bool is_running(const planner *p, int propagator) {
  const int at = p->q[propagator].at;
  return at >= 0 && at < p->q[propagator].steps;
}

static void start_if_ready(planner *p, int index) {
  const km_unique_propagator *propagator = &p->chains->propagators[index];
  const km_source *sources = propagator->sources;
  if (p->q[index].at >= 0) {
    return;
  }
  for (int i = 0; i < propagator->source_count; i++) {
    const progress *source = &p->q[sources[i].propagator];
    if (source->at < source->steps) {
      return;
    }
  }
  slice *head = &p->q[index].slices[0];
  if (propagator->source_count == 1 && sources[0].power == 1) {
    head->slot = tail_of(p, sources[0].propagator)->slot;
    p->holders[head->slot]++;
  } else {
    head->slot = take_slot(p);
    const int64_t first = p->schedule->factor_count;
    for (int i = 0; i < propagator->source_count; i++) {
      RECORD(p, factors, factor_count,
             (km_factor){tail_of(p, sources[i].propagator)->slot, sources[i].power});
    }
    record_action(p, KM_ACTION_JOIN, head->slot, first, p->schedule->factor_count);
  }
  for (int i = 0; i < propagator->source_count; i++) {
    release(p, tail_of(p, sources[i].propagator));
  }
  head->users++; /* The next round starts from the head. */
  p->q[index].at = 0;
}

/* Counts the steps from slice `at` that use the same tables, so that they can be one range. */
static int uniform_steps(const planner *p, int propagator, int at) {
  const km_contour *contour = &p->chains->propagators[propagator].contour;
  return km_step_is_half(contour, at)
             ? 1
             : contour->steps - at - km_step_is_half(contour, contour->steps - 1);
}

/* Gives the steps that a propagator takes in a round of this length. */
static int steps_in_round(const planner *p, int propagator, int length) {
  const progress *own = &p->q[propagator];
  return is_running(p, propagator) ? (int)km_min(length, own->steps - own->at) : 0;
}

/* Counts a block's terms q(s) q'(L - s) whose two slices will both be known after `ahead` more
 * steps of the running propagators. These terms are consecutive, and begin with *first. */
static int crossed(const planner *p, int block, int ahead, int *first) {
  const int *pair = p->chains->unique_blocks[block].propagators;
  if (pair[0] < 0 || p->q[pair[0]].at < 0 || p->q[pair[1]].at < 0) {
    return 0;
  }
  const int last = p->q[pair[0]].at + steps_in_round(p, pair[0], ahead);
  const int opposite = p->q[pair[1]].at + steps_in_round(p, pair[1], ahead);
  *first = p->q[pair[0]].steps - opposite;
  return (int)km_max(0, last - *first + 1);
}

/* Gives the number of contour steps in the next round, or 0 at the end. A round stops where a
 * propagator ends or meets a half bond, and sooner if it would exceed options->chunk terms each. */
static int round_length(const planner *p) {
  int length = INT_MAX;
  int64_t running = 0;
  for (int s = 0; s < p->chains->propagator_count; s++) {
    if (is_running(p, s)) {
      length = (int)km_min(length, uniform_steps(p, s, p->q[s].at));
      running++;
    }
  }
  if (running > 0 && p->options->runs_to_ends) {
    return p->chains->most_steps;
  }
  int least = running > 0;
  while (running > 0 && least < length) {
    const int trial = least + (length - least + 1) / 2;
    int64_t terms = 0;
    for (int block = 0; block < p->chains->unique_block_count; block++) {
      int first = 0;
      terms += crossed(p, block, trial, &first) - p->done_count[block];
    }
    if (terms <= running * (p->options->chunk + 1)) {
      least = trial;
    } else {
      length = trial - 1;
    }
  }
  return least;
}

static slice *term_slice(const planner *p, int block, int side, int j) {
  const int propagator = p->chains->unique_blocks[block].propagators[side];
  return &p->q[propagator].slices[side == 0 ? j : p->q[propagator].steps - j];
}

/* Visits a block's terms that crossed() counts and that are not yet integrated. */
static void each_new_term(planner *p, int block, int ahead, void (*visit)(planner *, int, int)) {
  int first = 0;
  const int count = crossed(p, block, ahead, &first);
  for (int j = first; j < first + count; j++) {
    if (j == p->done_first[block] && p->done_count[block] > 0) {
      j += p->done_count[block] - 1;
    } else {
      visit(p, block, j);
    }
  }
}

static void mark_term(planner *p, int block, int j) {
  term_slice(p, block, 0, j)->must_keep = true;
  term_slice(p, block, 1, j)->must_keep = true;
}

static void record_range(planner *p, int propagator, int from, int steps, bool keeps_all) {
  slice *slices = p->q[propagator].slices;
  RECORD(
      p, ranges, range_count,
      (km_scheduled_range){propagator, from, steps, slices[from].slot, p->schedule->output_count});
  for (int j = from + 1; j <= from + steps; j++) {
    const bool is_kept =
        keeps_all || slices[j].must_keep || j % p->options->checkpoint == 0 || j == from + steps;
    if (is_kept) {
      slices[j].slot = take_slot(p);
    }
    RECORD(p, outputs, output_count, slices[j].slot);
  }
}

static void advance(planner *p, int steps) {
  const int64_t first = p->schedule->range_count;
  for (int s = 0; s < p->chains->propagator_count; s++) {
    if (is_running(p, s)) {
      record_range(p, s, p->q[s].at, steps_in_round(p, s, steps), false);
    }
  }
  record_action(p, KM_ACTION_ADVANCE, steps, first, p->schedule->range_count);
  p->schedule->most_ranges =
      (int)km_max(p->schedule->most_ranges, p->schedule->range_count - first);
  for (int s = 0; s < p->chains->propagator_count; s++) {
    progress *propagator = &p->q[s];
    if (is_running(p, s)) {
      slice *start = &propagator->slices[propagator->at];
      release(p, start);
      if (!start->must_keep && propagator->at % p->options->checkpoint != 0) {
        evict(p, start);
      }
      propagator->at += steps_in_round(p, s, steps);
      propagator->slices[propagator->at].users += is_running(p, s);
    }
  }
}

/* Recomputes a slice from the nearest stored slice before it. Terms consume a propagator from its
 * far end backwards, so the slices on the way are kept too: they are needed next. */
static void restore(planner *p, int propagator, int wanted) {
  const slice *slices = p->q[propagator].slices;
  int from = wanted;
  while (slices[from].slot < 0) {
    from--;
  }
  int end = wanted;
  while (from < wanted && end < p->q[propagator].at && slices[end + 1].slot < 0 &&
         slices[end + 1].must_keep && slices[end + 1].users > 0) {
    end++;
  }
  while (from < end) {
    const int steps = (int)km_min(end - from, uniform_steps(p, propagator, from));
    record_range(p, propagator, from, steps, true);
    record_action(p, KM_ACTION_ADVANCE, steps, p->schedule->range_count - 1,
                  p->schedule->range_count);
    from += steps;
  }
}

static void restore_term(planner *p, int block, int j) {
  const int *pair = p->chains->unique_blocks[block].propagators;
  restore(p, pair[0], j);
  restore(p, pair[1], p->q[pair[1]].steps - j);
}

static void record_term(planner *p, int block, int j) {
  const km_density_term term = {
      j, {term_slice(p, block, 0, j)->slot, term_slice(p, block, 1, j)->slot}};
  RECORD(p, terms, term_count, term);
  release(p, term_slice(p, block, 0, j));
  release(p, term_slice(p, block, 1, j));
}

static void integrate(planner *p, int block) {
  each_new_term(p, block, 0, restore_term);
  const int64_t first = p->schedule->term_count;
  each_new_term(p, block, 0, record_term);
  p->done_count[block] = crossed(p, block, 0, &p->done_first[block]);
  const int64_t end = p->schedule->term_count;
  if (end > first) {
    record_action(p, KM_ACTION_INTEGRATE, block, first, end);
    p->schedule->most_terms = (int)km_max(p->schedule->most_terms, end - first);
  }
}

static void count_users(planner *p) {
  const km_chains *chains = p->chains;
  for (int block = 0; block < chains->unique_block_count; block++) {
    const int propagator = chains->unique_blocks[block].propagators[0];
    for (int j = 0; propagator >= 0 && j <= p->q[propagator].steps; j++) {
      term_slice(p, block, 0, j)->users++;
      term_slice(p, block, 1, j)->users++;
    }
  }
  for (int s = 0; s < chains->propagator_count; s++) {
    for (int i = 0; i < chains->propagators[s].source_count; i++) {
      tail_of(p, chains->propagators[s].sources[i].propagator)->users++;
    }
  }
  for (int i = 0; i < p->options->pinned_count; i++) {
    slice *pinned = &p->q[p->options->pinned_propagator].slices[p->options->pinned_first + i];
    pinned->users++;
    pinned->must_keep = true;
  }
}

static km_status dry_run(km_context *context, planner *p) {
  KM_SCOPED_POOL(pool, context);
  const km_chains *chains = p->chains;
  int64_t total = 0;
  KM_HOST_ARRAY(&pool, p->q, chains->propagator_count);
  for (int s = 0; s < chains->propagator_count; s++) {
    const int count = chains->propagators[s].contour.steps + 1;
    p->q[s] = (progress){.steps = count - 1, .at = -1};
    KM_HOST_ARRAY(&pool, p->q[s].slices, count);
    for (int j = 0; j < count; j++) {
      p->q[s].slices[j].slot = -1;
    }
    total += count;
  }
  KM_HOST_ARRAY(&pool, p->done_first, chains->unique_block_count);
  KM_HOST_ARRAY(&pool, p->done_count, chains->unique_block_count);
  KM_HOST_ARRAY(&pool, p->holders, total);
  KM_HOST_ARRAY(&pool, p->free_slots, total);
  count_users(p);
  for (;;) {
    for (int s = 0; s < chains->propagator_count; s++) {
      start_if_ready(p, s);
    }
    const int steps = round_length(p);
    if (steps == 0) {
      break;
    }
    for (int block = 0; block < p->chains->unique_block_count; block++) {
      each_new_term(p, block, steps, mark_term);
    }
    advance(p, steps);
    for (int block = 0; block < p->chains->unique_block_count; block++) {
      integrate(p, block);
    }
  }
  const km_schedule_options *options = p->options;
  for (int i = 0; p->schedule->pinned != NULL && i < options->pinned_count; i++) {
    p->schedule->pinned[i] =
        p->q[options->pinned_propagator].slices[options->pinned_first + i].slot;
  }
  return KM_OK;
}

km_status km_schedule_measure(km_context *context, const km_chains *chains,
                              const km_schedule_options *options, km_schedule *schedule) {
  *schedule = (km_schedule){0};
  return dry_run(context, &(planner){chains, options, .schedule = schedule});
}

km_status km_schedule_build(km_pool *pool, const km_chains *chains,
                            const km_schedule_options *options, km_schedule *schedule) {
  km_schedule sizes;
  KM_TRY(km_schedule_measure(pool->context, chains, options, &sizes));
  *schedule = (km_schedule){0};
  KM_HOST_ARRAY(pool, schedule->actions, sizes.action_count);
  KM_HOST_ARRAY(pool, schedule->factors, sizes.factor_count);
  KM_HOST_ARRAY(pool, schedule->ranges, sizes.range_count);
  KM_HOST_ARRAY(pool, schedule->outputs, sizes.output_count);
  KM_HOST_ARRAY(pool, schedule->terms, sizes.term_count);
  KM_HOST_ARRAY(pool, schedule->pinned, options->pinned_count);
  return dry_run(pool->context, &(planner){chains, options, .schedule = schedule});
}
