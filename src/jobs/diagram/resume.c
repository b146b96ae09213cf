/* Resuming a stopped run from its journal. */
#include "core/ranks.h"
#include "jobs/diagram/job.h"

enum {
  MAX_GAP = 100000 /* the most state indices that a stopped round leaves without a record */
};

/* A right checksum does not make a record valid. A record that no run could have written is
 * dropped, and its state is solved again. `most` is the number of records that the journal could
 * hold. */
static bool is_possible(const km_diagram *diagram, const km_record *record, int64_t most) {
  const int count = diagram->candidates.count;
  const int found = record->solution.answer.branch;
  if (record->index < 0 || record->index > most + MAX_GAP || record->branch < 0 ||
      record->branch >= 2 * count || found < 0 || found >= 2 * count ||
      found % count != record->branch % count) {
    return false;
  }
  const km_target *target = &diagram->candidates.list[found % count].target;
  return km_record_is_sound(diagram->pool.context, record, diagram->plane.mixture->monomers,
                            target->structure->cell.lattice);
}

/* States from a journal of version 1 come first, in order. The result lists them, but the search
 * does not count them as solutions of their phases, so it takes the same path as in a fresh run. */
static km_status inherit(km_diagram *diagram, const km_record *record) {
  if (record->index != diagram->resumed) {
    return KM_OK;
  }
  km_state state = {record->branch,
                    record->level,
                    record->x,
                    record->y,
                    .sources = {-1, -1},
                    .relative = -1,
                    .answer = record->solution.answer};
  state.answer.branch = -1;
  memcpy(state.phi, record->phi, sizeof state.phi);
  KM_TRY(km_diagram_keep(diagram, record));
  diagram->started = diagram->finished = ++diagram->resumed;
  return km_search_inherit(&diagram->search, &state);
}

static km_status adopt(km_diagram *diagram, const char *data, int64_t bytes) {
  for (const char *next = data; next < data + bytes; next += ((const km_record *)next)->bytes) {
    const km_record *record = (const km_record *)next;
    if (is_possible(diagram, record, bytes / (int64_t)sizeof *record)) {
      KM_TRY(record->is_inherited ? inherit(diagram, record) : km_diagram_keep(diagram, record));
    }
  }
  return KM_OK;
}

static km_status read_records(km_diagram *diagram, km_pool *pool, char **data, int64_t *bytes) {
  km_journal *journal = &diagram->journal;
  uint64_t jobs[KM_FINGERPRINTS];
  KM_TRY(km_migration_fingerprints(diagram, jobs));
  KM_TRY(km_journal_locate(pool->context, diagram->options.journal_path, jobs, journal));
  KM_TRY(km_journal_open(pool, journal, data, bytes));
  if (km_journal_is_old(*data, *bytes)) {
    KM_TRY(km_migration_rewrite(diagram, jobs, *data, *bytes));
    km_journal_close(journal, true);
    KM_TRY(km_journal_open(pool, journal, data, bytes));
  }
  return km_journal_recover(pool->context, jobs[KM_FINGERPRINTS - 1], journal, data, bytes);
}

/* An error in a journal that the user named ends the run; in an automatic journal it only warns. */
static km_status open_journal(km_diagram *diagram, km_pool *pool, char **data, int64_t *bytes) {
  const km_status status = read_records(diagram, pool, data, bytes);
  if (status == KM_OK) {
    return KM_OK;
  }
  *bytes = 0;
  km_journal_close(&diagram->journal, true);
  if (diagram->journal.is_automatic) {
    KM_DIAGRAM_WARN(diagram, "this run saves no states, and cannot be resumed: %s",
                    pool->context->message);
    return KM_OK;
  }
  return status;
}

km_status km_diagram_resume(km_diagram *diagram) {
  km_context *context = diagram->pool.context;
  KM_TRY(km_ranks_check_alike(context, (double)(km_diagram_fingerprint(diagram, km_hash) >> 11)));
  KM_SCOPED_POOL(pool, context);
  char *own = NULL;
  int64_t own_bytes = 0;
  const bool has_journal = km_context_rank(context) == 0 && diagram->options.journal_path != NULL;
  KM_TRY(km_ranks_agree(context,
                        has_journal ? open_journal(diagram, &pool, &own, &own_bytes) : KM_OK));
  void *all = NULL;
  int64_t bytes = 0;
  KM_TRY(km_ranks_gather(&pool, own, own_bytes, &all, &bytes));
  return km_ranks_agree(context, bytes == 0 ? KM_OK : adopt(diagram, all, bytes));
}
