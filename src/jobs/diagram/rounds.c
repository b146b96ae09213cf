/* Sharing a round of states between workers and ranks, and keeping what they find. */
#include <stdlib.h>
#include <string.h>

#include "core/arithmetic.h"
#include "core/ranks.h"
#include "jobs/diagram/job.h"

enum {
  MAX_GAP = 100000 /* states of a round that a stopped run may have left unsolved */
};

typedef struct task {
  int64_t index;
  double seconds;
} task;

typedef struct batch {
  km_pool pool;
  km_diagram *diagram;
  const km_state *states;
  int64_t first;
  int64_t count; /* of this rank's tasks */
  task *tasks;
} batch;

static km_status make_room(km_diagram *diagram, int64_t count) {
  if (count > diagram->record_count) {
    km_record **records = realloc(diagram->records, (size_t)count * sizeof(km_record *));
    if (records == NULL) {
      return KM_FAIL(diagram->pool.context, KM_ERROR_MEMORY,
                     "the diagram's states do not fit in memory; ask for fewer rows");
    }
    memset(records + diagram->record_count, 0,
           (size_t)(count - diagram->record_count) * sizeof(km_record *));
    diagram->records = records;
    diagram->record_count = count;
  }
  return KM_OK;
}

/* A checksum vouches only for the bytes. A record that no run could have written is dropped, and
 * its state is solved again. `bytes` is the size of all the journal's records. */
static bool is_possible(const km_diagram *diagram, const km_record *record, int64_t bytes) {
  const km_candidates *candidates = &diagram->candidates;
  if (record->index < 0 || record->index > bytes / (int64_t)sizeof *record + MAX_GAP ||
      record->curve < 0 || record->curve >= candidates->count) {
    return false;
  }
  const km_target *target = &candidates->list[record->curve].target;
  return km_record_is_sound(diagram->pool.context, record, diagram->plane.mixture->monomers,
                            target->structure->cell.lattice);
}

/* Copies records that lie one after another. Those that are new also go to the journal. */
static km_status adopt(km_diagram *diagram, const char *data, int64_t bytes, bool are_new) {
  km_context *context = diagram->pool.context;
  for (const char *next = data; next < data + bytes; next += ((const km_record *)next)->bytes) {
    const km_record *record = (const km_record *)next;
    if (!are_new && !is_possible(diagram, record, bytes)) {
      continue;
    }
    KM_TRY(make_room(diagram, record->index + 1));
    km_record **place = &diagram->records[record->index];
    if (*place == NULL || !are_new) {
      free(*place);
      KM_ALLOCATE(*place, km_new_object(context, (size_t)record->bytes));
      memcpy(*place, record, (size_t)record->bytes);
      KM_TRY(are_new ? km_journal_append(context, &diagram->journal, record) : KM_OK);
    }
  }
  return KM_OK;
}

static uint64_t hash_reals(uint64_t hash, int64_t count, const double *values) {
  return km_hash(hash, values, (size_t)count * sizeof *values);
}

#define HASH_NUMBERS(hash, ...)                                                                    \
  km_hash(hash, (const double[]){__VA_ARGS__}, sizeof((const double[]){__VA_ARGS__}))

static uint64_t hash_mixture(uint64_t hash, const km_mixture *mixture) {
  hash = HASH_NUMBERS(hash, mixture->model, mixture->monomers, mixture->polymers);
  hash = hash_reals(hash, mixture->monomers, mixture->kuhn);
  for (int i = 0; i < mixture->monomers; i++) {
    hash = hash_reals(hash, mixture->monomers, mixture->chi[i]);
  }
  for (int s = 0; s < km_species_count(mixture); s++) {
    const km_species *own = &mixture->species[s];
    hash = HASH_NUMBERS(hash, own->block_count, own->ensemble, own->amount);
  }
  for (const km_block *own = mixture->blocks; own < mixture->blocks + mixture->block_count; own++) {
    hash = HASH_NUMBERS(hash, own->monomer, own->length, own->vertices[0], own->vertices[1]);
  }
  return hash;
}

static uint64_t fingerprint(const km_diagram *diagram) {
  const km_plane *plane = &diagram->plane;
  const km_search_problem *problem = &diagram->search.problem;
  uint64_t hash = km_hash(KM_HASH_START, km_version(), strlen(km_version()));
  hash = hash_mixture(hash, plane->mixture);
  hash = HASH_NUMBERS(hash, problem->x[0], problem->x[1], problem->y[0], problem->y[1],
                      problem->rows, problem->is_triangle, problem->nodes, problem->refinements,
                      problem->tolerance, problem->accuracy);
  for (const km_plane_term *term = plane->terms; term < plane->terms + plane->count; term++) {
    hash = km_hash(hash, &term->parameter, sizeof term->parameter);
    hash = hash_reals(hash, 2, term->rates);
  }
  for (int curve = 0; curve < diagram->candidates.count; curve++) {
    const km_candidate *own = &diagram->candidates.list[curve];
    const km_pattern *guess = own->target.guess;
    hash = km_hash(hash, own->name, strlen(own->name) + 1);
    hash = km_hash(hash, &own->target.domains, sizeof own->target.domains);
    hash = HASH_NUMBERS(hash, own->is_forced);
    if (guess != NULL) {
      hash = hash_reals(hash, guess->count * guess->monomers, guess->w);
      hash =
          hash_reals(hash, km_lattice_parameter_count(guess->cell.lattice), guess->cell.parameters);
    }
  }
  return hash;
}

static km_status resume(km_diagram *diagram, km_pool *pool) {
  km_context *context = pool->context;
  void *own = NULL;
  int64_t own_bytes = 0;
  km_status status = KM_OK;
  if (km_context_rank(context) == 0 && diagram->options.journal_path != NULL) {
    status = km_journal_open(pool, diagram->options.journal_path, fingerprint(diagram),
                             &diagram->journal, &own, &own_bytes);
  }
  if (status != KM_OK && diagram->journal.is_automatic) {
    KM_DIAGRAM_WARN(diagram, "this run saves no states, and cannot be resumed: %s",
                    context->message);
    status = KM_OK;
  }
  KM_TRY(km_ranks_agree(context, status));
  void *all = NULL;
  int64_t bytes = 0;
  KM_TRY(km_ranks_gather(pool, own, own_bytes, &all, &bytes));
  return km_ranks_agree(context, bytes == 0 ? KM_OK : adopt(diagram, all, bytes, false));
}

km_status km_diagram_resume(km_diagram *diagram) {
  km_pool pool = {.context = diagram->pool.context};
  const km_status status = resume(diagram, &pool);
  km_pool_release(&pool);
  return status;
}

static int longest_first(const void *a, const void *b) {
  const task *first = a;
  const task *second = b;
  return first->seconds != second->seconds ? (first->seconds < second->seconds ? 1 : -1)
                                           : (first->index > second->index ? 1 : -1);
}

/* Lists what the journal did not hold, and deals that out to the ranks in turn. */
static km_status deal(batch *own, int64_t count) {
  km_diagram *diagram = own->diagram;
  km_context *context = diagram->pool.context;
  KM_TRY(make_room(diagram, own->first + count));
  KM_HOST_ARRAY(&own->pool, own->tasks, count);
  int64_t open = 0;
  for (int64_t index = own->first; index < own->first + count; index++) {
    const km_state *state = &own->states[index - own->first];
    km_record *saved = diagram->records[index];
    if (saved != NULL && saved->curve == state->curve && saved->level == state->level &&
        saved->x == state->x && saved->y == state->y) {
      diagram->resumed++;
    } else {
      free(saved);
      diagram->records[index] = NULL;
      own->tasks[open++] = (task){index, km_diagram_state_seconds(diagram, state)};
    }
  }
  diagram->finished = own->first + count - open;
  qsort(own->tasks, (size_t)open, sizeof *own->tasks, longest_first);
  double seconds = 0;
  for (int64_t at = km_context_rank(context); at < open; at += km_context_rank_count(context)) {
    own->tasks[own->count++] = own->tasks[at];
    seconds += own->tasks[at].seconds;
  }
  if (diagram->crew == NULL && own->count > 0) {
    const double whole = seconds * (double)(diagram->planned - diagram->finished) / (double)open;
    km_context_choose_device(context, whole / context->threads);
    return km_crew_create(context, diagram->options.workers, &diagram->crew);
  }
  return KM_OK;
}

static km_status solve(km_context *worker, void *user, int64_t number) {
  const batch *own = user;
  const int64_t index = own->tasks[number].index;
  return km_diagram_solve_state(worker, own->diagram, &own->states[index - own->first], index,
                                &own->diagram->records[index]);
}

static km_status save(void *user, int64_t number) {
  const batch *own = user;
  km_diagram *diagram = own->diagram;
  return km_journal_append(diagram->pool.context, &diagram->journal,
                           diagram->records[own->tasks[number].index]);
}

static km_status show_progress(void *user, int64_t finished) {
  const km_diagram *diagram = ((const batch *)user)->diagram;
  km_context *context = diagram->pool.context;
  const int64_t done =
      km_min(diagram->finished + finished * km_context_rank_count(context), diagram->planned);
  char text[64] = "states";
  if (done - diagram->resumed >= 8) {
    const double left = ceil((km_seconds() - diagram->start) * (double)(diagram->planned - done) /
                             (double)(done - diagram->resumed));
    snprintf(text, sizeof text,
             left < 120 ? "states (about %.0f s left)" : "states (about %.0f min left)",
             left < 120 ? left : left / 60);
  }
  return km_report_progress(context, text, done, diagram->planned) == KM_OK
             ? KM_OK
             : KM_FAIL(context, KM_CANCELLED, "the diagram was cancelled");
}

static km_status pack(batch *own, char **data, int64_t *bytes) {
  km_record *const *records = own->diagram->records;
  int64_t room = 1;
  for (const task *next = own->tasks; next < own->tasks + own->count; next++) {
    room += records[next->index] == NULL ? 0 : records[next->index]->bytes;
  }
  KM_HOST_ARRAY(&own->pool, *data, room);
  for (const task *next = own->tasks; next < own->tasks + own->count; next++) {
    const km_record *record = records[next->index];
    if (record != NULL) {
      memcpy(*data + *bytes, record, (size_t)record->bytes);
      *bytes += record->bytes;
    }
  }
  return KM_OK;
}

/* Ranks exchange what they have even after a failure, so that it reaches the journal. */
static km_status exchange(batch *own, km_status status) {
  char *data = NULL;
  int64_t bytes = 0;
  const km_status packed = pack(own, &data, &bytes);
  void *all = NULL;
  int64_t all_bytes = 0;
  KM_TRY(km_ranks_gather(&own->pool, data, bytes, &all, &all_bytes));
  const km_status adopted = all_bytes == 0 ? KM_OK : adopt(own->diagram, all, all_bytes, true);
  return km_ranks_agree(own->pool.context, status != KM_OK   ? status
                                           : packed != KM_OK ? packed
                                                             : adopted);
}

km_status km_diagram_run_round(km_diagram *diagram, const km_state *states, int64_t count,
                               int64_t first) {
  km_context *context = diagram->pool.context;
  batch own = {.pool = {.context = context}, .diagram = diagram, .states = states, .first = first};
  km_status status = deal(&own, count);
  if (status == KM_OK && own.count > 0) {
    status = km_crew_run(diagram->crew, own.count, solve, save, show_progress, &own);
  }
  if (km_context_rank_count(context) > 1) {
    status = exchange(&own, status);
  }
  km_pool_release(&own.pool);
  diagram->finished = km_min(first + count, diagram->record_count);
  return status;
}
