/* Sharing a round of states between workers and ranks, and keeping what they find. */
#include <stdlib.h>
#include <string.h>

#include "core/arithmetic.h"
#include "core/ranks.h"
#include "jobs/diagram/job.h"

/* With a GPU, a state's estimated time on one core decides where it ends soonest: on the CPU up to
 * the first of these, in one thread block of a batch up to the second, and beyond that on a share
 * of the GPU. The estimate depends on the state alone, so results do not depend on the threads. */
static const double small_seconds = 0.005;
static const double batched_seconds = 0.06;

typedef struct task {
  int64_t index;
  double seconds;
} task;

typedef struct batch {
  km_pool pool;
  km_diagram *diagram;
  int64_t count; /* the number of this rank's tasks */
  km_task_counts kinds;
  task *tasks;
} batch;

static km_status reserve(km_diagram *diagram, int64_t count) {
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

km_status km_diagram_keep(km_diagram *diagram, const km_record *record) {
  KM_TRY(reserve(diagram, record->index + 1));
  km_record **place = &diagram->records[record->index];
  free(*place);
  KM_ALLOCATE(*place, km_new_object(diagram->pool.context, (size_t)record->bytes));
  memcpy(*place, record, (size_t)record->bytes);
  return KM_OK;
}

/* Stores and journals the other ranks' records, which lie one after another in `data`. */
static km_status adopt(km_diagram *diagram, const char *data, int64_t bytes) {
  for (const char *next = data; next < data + bytes; next += ((const km_record *)next)->bytes) {
    const km_record *record = (const km_record *)next;
    if (diagram->records[record->index] == NULL) {
      KM_TRY(km_diagram_keep(diagram, record));
      KM_TRY(km_journal_append(diagram->pool.context, &diagram->journal, record));
    }
  }
  return KM_OK;
}

static km_state_task task_for(const km_diagram *diagram, int64_t index) {
  const km_state *state = &diagram->search.states[index];
  km_state_task own = {&diagram->candidates, &diagram->search.problem, .state = state};
  for (int source = 1; source >= 0; source--) {
    if (state->sources[source] >= 0) {
      const km_record *record = diagram->records[state->sources[source]];
      own.sources[source] = &record->solution;
      own.fields[source] = km_record_pattern(record);
      own.source_level = record->level;
    }
  }
  if (state->relative >= 0) {
    own.relative = &diagram->records[state->relative]->solution;
    own.fields[0] = km_record_pattern(diagram->records[state->relative]);
  }
  return own;
}

static bool answers(const km_record *record, const km_state *state) {
  return record != NULL && record->branch == state->branch && record->level == state->level &&
         record->x == state->x && record->y == state->y &&
         km_distance(KM_MAX_PLANE_SPECIES, record->phi, state->phi) == 0;
}

static int longest_first(const void *a, const void *b) {
  const task *first = a;
  const task *second = b;
  return first->seconds != second->seconds ? (first->seconds < second->seconds ? 1 : -1)
                                           : (first->index > second->index ? 1 : -1);
}

/* Lists the round's states that the journal did not hold, and deals them to the ranks in turn. */
static km_status deal(batch *own) {
  km_diagram *diagram = own->diagram;
  km_context *context = diagram->pool.context;
  const km_search *search = &diagram->search;
  KM_TRY(reserve(diagram, search->count));
  KM_HOST_ARRAY(&own->pool, own->tasks, search->count - search->solved);
  int64_t open = 0;
  for (int64_t index = search->solved; index < search->count; index++) {
    if (answers(diagram->records[index], &search->states[index])) {
      diagram->resumed++;
    } else {
      free(diagram->records[index]);
      diagram->records[index] = NULL;
      const km_state_task next = task_for(diagram, index);
      own->tasks[open++] = (task){index, km_state_seconds(&next, diagram->scratch)};
    }
  }
  diagram->finished = search->count - open;
  qsort(own->tasks, (size_t)open, sizeof *own->tasks, longest_first);
  double seconds = 0;
  for (int64_t at = km_context_rank(context); at < open; at += km_context_rank_count(context)) {
    own->tasks[own->count++] = own->tasks[at];
    seconds += own->tasks[at].seconds;
    const double each = own->tasks[at].seconds;
    ++*(each < small_seconds     ? &own->kinds.small
        : each < batched_seconds ? &own->kinds.batched
                                 : &own->kinds.large);
  }
  if (diagram->workers == NULL && own->count > 0) {
    const double whole = seconds * (double)(diagram->planned - diagram->finished) / (double)open;
    km_context_choose_device(context, whole / context->threads);
    return km_worker_pool_create(context, diagram->options.workers, true, &diagram->workers);
  }
  return KM_OK;
}

static km_status solve(km_context *worker, void *user, int64_t number) {
  const batch *own = user;
  const int64_t index = own->tasks[number].index;
  const km_state_task given = task_for(own->diagram, index);
  const km_state *state = given.state;
  km_record head;
  memset(&head, 0, sizeof head);
  head.index = index;
  head.branch = state->branch;
  head.level = state->level;
  head.x = state->x;
  head.y = state->y;
  memcpy(head.phi, state->phi, sizeof head.phi);
  KM_SCOPED(km_miller_field_release) km_miller_field pattern = {0};
  const double start = km_seconds();
  KM_TRY(km_state_solve(worker, &given, &head.solution, &pattern));
  head.seconds = km_seconds() - start;
  return km_record_pack(worker, &head, &pattern, &own->diagram->records[index]);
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
  int64_t capacity = 1;
  for (const task *next = own->tasks; next < own->tasks + own->count; next++) {
    capacity += records[next->index] == NULL ? 0 : records[next->index]->bytes;
  }
  KM_HOST_ARRAY(&own->pool, *data, capacity);
  for (const task *next = own->tasks; next < own->tasks + own->count; next++) {
    const km_record *record = records[next->index];
    if (record != NULL) {
      memcpy(*data + *bytes, record, (size_t)record->bytes);
      *bytes += record->bytes;
    }
  }
  return KM_OK;
}

/* Ranks exchange their records even after a failure, so that all of them reach the journal. */
static km_status exchange(batch *own, km_status status) {
  char *data = NULL;
  int64_t bytes = 0;
  const km_status packed = pack(own, &data, &bytes);
  void *all = NULL;
  int64_t all_bytes = 0;
  KM_TRY(km_ranks_gather(&own->pool, data, bytes, &all, &all_bytes));
  const km_status adopted = all_bytes == 0 ? KM_OK : adopt(own->diagram, all, all_bytes);
  return km_ranks_agree(own->pool.context, status != KM_OK   ? status
                                           : packed != KM_OK ? packed
                                                             : adopted);
}

km_status km_diagram_run_round(km_diagram *diagram) {
  km_context *context = diagram->pool.context;
  batch own = {.pool = {.context = context}, .diagram = diagram};
  km_status status = deal(&own);
  if (status == KM_OK && own.count > 0) {
    status = km_worker_pool_run(diagram->workers, own.kinds, solve, save, show_progress, &own);
  }
  if (km_context_rank_count(context) > 1) {
    status = exchange(&own, status);
  }
  km_pool_release(&own.pool);
  diagram->finished = km_min(diagram->search.count, diagram->record_count);
  return status;
}
