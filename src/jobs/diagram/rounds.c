/* Sharing the rows' rounds of states between workers and ranks, and keeping what they find. */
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

/* A row takes about as long as this many solves of each candidate at its middle, at level 0. Its
 * rounds keep about this many workers busy. */
static const double states_per_candidate = 0.2;
static const double workers_per_row = 4;

/* Workers read only these copies, since the search's arrays grow while they run. */
typedef struct task {
  int64_t index;
  km_state state;
  km_state_task given;
  km_record *record; /* until it has been saved */
  bool is_news;      /* The other ranks have yet to get its record. */
} task;

/* This rank's part of a row's round, by falling cost. */
typedef struct km_round {
  struct km_round *next;
  km_diagram *diagram;
  int64_t due, count;
  task tasks[];
} km_round;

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
      diagram->finished++;
      KM_TRY(km_journal_append(diagram->pool.context, &diagram->journal, record));
    }
  }
  return KM_OK;
}

km_state_task km_diagram_task(const km_diagram *diagram, const km_state *state) {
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
  return first->state.cost != second->state.cost ? (first->state.cost < second->state.cost ? 1 : -1)
                                                 : (first->index > second->index ? 1 : -1);
}

/* The first rounds hold only layers and cylinders, so the device is chosen from a guess at all. */
static km_status open_workers(km_diagram *diagram) {
  km_context *context = diagram->pool.context;
  const km_search *search = &diagram->search;
  const int stride = 1 + search->row_count / 4;
  double whole = 0;
  for (int place = (search->row_count - 1) % stride; place < search->row_count; place += stride) {
    const km_row *row = km_search_row(search, place);
    km_state state = {
        .x = (row->range[0] + row->range[1]) / 2, .y = row->y, .sources = {-1, -1}, .relative = -1};
    km_medium medium;
    search->problem.describe(diagram, state.x, state.y, &medium);
    memcpy(state.phi, medium.overall, sizeof state.phi);
    for (; state.branch < diagram->candidates.count; state.branch++) {
      const km_state_task given = km_diagram_task(diagram, &state);
      whole += states_per_candidate * stride * km_state_seconds(&given, diagram->scratch);
    }
  }
  const double workers =
      fmin(context->threads * km_context_rank_count(context), workers_per_row * search->row_count);
  const double left = 1 - fmin(1, (double)diagram->finished / (double)diagram->planned);
  km_context_choose_device(context, left * whole / workers);
  return km_worker_pool_create(context, diagram->options.workers, true, &diagram->workers);
}

static km_status solve(km_context *worker, void *user, int64_t number) {
  task *own = &((km_round *)user)->tasks[number];
  const km_state *state = &own->state;
  km_record head;
  memset(&head, 0, sizeof head);
  head.index = own->index;
  head.branch = state->branch;
  head.level = state->level;
  head.x = state->x;
  head.y = state->y;
  memcpy(head.phi, state->phi, sizeof head.phi);
  KM_SCOPED(km_miller_field_release) km_miller_field pattern = {0};
  const double start = km_seconds();
  KM_TRY(km_state_solve(worker, &own->given, &head.solution, &pattern));
  head.seconds = km_seconds() - start;
  return km_record_pack(worker, &head, &pattern, &own->record);
}

static km_status save(void *user, int64_t number) {
  km_diagram *diagram = ((km_round *)user)->diagram;
  task *own = &((km_round *)user)->tasks[number];
  diagram->records[own->index] = own->record;
  diagram->finished++;
  own->record = NULL;
  own->is_news = true;
  return km_journal_append(diagram->pool.context, &diagram->journal, diagram->records[own->index]);
}

/* Lists the states of a row's round that the journal did not hold. */
static void list_tasks(km_diagram *diagram, const km_row *row, km_round *round) {
  for (int index = row->round[0]; index < row->round[1]; index++) {
    const km_state *state = &diagram->search.states[index];
    if (answers(diagram->records[index], state)) {
      diagram->resumed++;
      diagram->finished++;
    } else {
      free(diagram->records[index]);
      diagram->records[index] = NULL;
      round->tasks[round->count++] = (task){index, .state = *state};
    }
  }
  qsort(round->tasks, (size_t)round->count, sizeof *round->tasks, longest_first);
}

/* Deals a round's tasks to the ranks in turn, and keeps those of this rank. */
static km_task_counts deal(km_diagram *diagram, km_round *round) {
  const km_context *context = diagram->pool.context;
  const int64_t count = round->count;
  km_task_counts kinds = {0};
  round->count = 0;
  for (const task *next = round->tasks; next < round->tasks + count; next++) {
    if (diagram->dealt++ % km_context_rank_count(context) == km_context_rank(context)) {
      task *own = &round->tasks[round->count++];
      *own = *next;
      own->given = km_diagram_task(diagram, &own->state);
      const double cost = own->state.cost;
      ++*(cost < small_seconds     ? &kinds.small
          : cost < batched_seconds ? &kinds.batched
                                   : &kinds.large);
    }
  }
  return kinds;
}

static km_status start_round(km_diagram *diagram, const km_row *row) {
  const size_t count = (size_t)(row->round[1] - row->round[0]);
  km_round *round = NULL;
  KM_ALLOCATE(round, km_new_object(diagram->pool.context, sizeof *round + count * sizeof(task)));
  *round = (km_round){diagram->rounds, diagram, .due = row->due};
  diagram->rounds = round;
  list_tasks(diagram, row, round);
  const km_task_counts kinds = deal(diagram, round);
  if (round->count == 0) {
    return KM_OK;
  }
  KM_TRY(diagram->workers == NULL ? open_workers(diagram) : KM_OK);
  return km_worker_pool_add(diagram->workers, kinds, round->due, solve, save, round);
}

static km_status start_rounds(km_diagram *diagram) {
  const km_search *search = &diagram->search;
  KM_TRY(reserve(diagram, search->count));
  diagram->started = search->planned;
  for (int index = search->planned; index < search->count; index = (int)diagram->started) {
    const km_row *row = search->rows[search->states[index].row];
    KM_TRY(start_round(diagram, row));
    diagram->started = row->round[1];
  }
  return KM_OK;
}

static km_status show_progress(void *user, int64_t finished) {
  (void)finished;
  const km_diagram *diagram = user;
  km_context *context = diagram->pool.context;
  const int64_t done = km_min(diagram->finished, diagram->planned);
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

/* Copies the records that the other ranks lack to `data`, if that is not NULL. Gives their size. */
static int64_t pack(const km_diagram *diagram, char *data) {
  int64_t bytes = 0;
  for (km_round *round = diagram->rounds; round != NULL; round = round->next) {
    for (task *own = round->tasks; own < round->tasks + round->count; own++) {
      const km_record *record = diagram->records[own->index];
      if (own->is_news && data != NULL) {
        memcpy(data + bytes, record, (size_t)record->bytes);
      }
      bytes += own->is_news ? record->bytes : 0;
      own->is_news &= data == NULL;
    }
  }
  return bytes;
}

/* Ranks exchange their records even after a failure, so that all of them reach the journal. */
static km_status exchange(km_diagram *diagram, km_status status) {
  KM_SCOPED_POOL(pool, diagram->pool.context);
  char *data = km_pool_host(&pool, pack(diagram, NULL) + 1, 1);
  void *all = NULL;
  int64_t bytes = 0;
  KM_TRY(km_ranks_gather(&pool, data, data == NULL ? 0 : pack(diagram, data), &all, &bytes));
  const km_status adopted = bytes == 0 ? KM_OK : adopt(diagram, all, bytes);
  return km_ranks_agree(pool.context, status != KM_OK ? status
                                      : data == NULL  ? KM_ERROR_MEMORY
                                                      : adopted);
}

static void release_rounds(km_diagram *diagram, int64_t due) {
  for (km_round **link = &diagram->rounds; *link != NULL;) {
    km_round *round = *link;
    if (round->due > due) {
      link = &round->next;
      continue;
    }
    for (task *own = round->tasks; own < round->tasks + round->count; own++) {
      free(own->record);
    }
    *link = round->next;
    free(round);
  }
}

km_status km_diagram_run_rounds(km_diagram *diagram) {
  const int64_t due = diagram->search.due;
  KM_TRY(km_ranks_agree(diagram->pool.context, start_rounds(diagram)));
  const km_status status = diagram->workers == NULL
                               ? KM_OK
                               : km_worker_pool_wait(diagram->workers, due, show_progress, diagram);
  KM_TRY(km_context_rank_count(diagram->pool.context) > 1 ? exchange(diagram, status) : status);
  release_rounds(diagram, due);
  return KM_OK;
}

void km_diagram_end_rounds(km_diagram *diagram) {
  km_worker_pool_destroy(diagram->workers);
  diagram->workers = NULL;
  release_rounds(diagram, INT64_MAX);
}
