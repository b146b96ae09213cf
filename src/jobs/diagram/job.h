/* The state of a diagram job, shared by the files that implement kmatter/diagram.h. */
#ifndef KM_JOBS_DIAGRAM_JOB_H
#define KM_JOBS_DIAGRAM_JOB_H

#include "core/job.h"
#include "core/worker_pool.h"
#include "formats/json.h"
#include "jobs/diagram/journal.h"
#include "jobs/phase/custom.h"
#include "kmatter/diagram.h"
#include "scft/diagram/critical.h"
#include "scft/diagram/regions.h"

/* The row and the two regions on either side of a reported boundary. A region in which their phases
 * coexist may lie between them, and then either index may be outside the row's list. */
typedef struct km_boundary_origin {
  const km_row *row;
  int regions[2];
  int branches[2]; /* the phase on each side (the last, of several); KM_NO_BRANCH if unknown */
} km_boundary_origin;

enum {
  KM_KNOWN_INSTABILITIES = 4096
};

/* The search asks for the same instabilities each time that it plans a row, so they are kept. */
typedef struct km_known_instability {
  double question[3 + KM_MAX_PLANE_SPECIES]; /* the branch, x, y and phi */
  double value;
} km_known_instability;

struct km_diagram {
  km_pool pool;
  km_diagram_options options; /* of its pointers, only `journal_path` and the callback stay valid */
  km_plane plane;
  km_mixture *scratch; /* set to any point of the plane, by the calling thread only */
  km_candidates candidates;
  int custom_count;
  km_custom *customs; /* the data of the candidates that come from field files */
  int given_count;
  const char **given; /* the candidates as the user named them */
  km_search search;
  km_status planning; /* the first failure in the search's callbacks, which return no status */
  km_known_instability *known; /* [KM_KNOWN_INSTABILITIES], by a hash of the question */
  km_worker_pool *workers;
  struct km_round *rounds; /* this rank's part of the open rounds, as a list */
  int64_t dealt;           /* the number of states that have been dealt to ranks */
  km_journal journal;

  /* One record for each state of the search: NULL until solved, and released with free. */
  km_record **records;
  int64_t record_count;
  int64_t finished, resumed; /* counts of solved states, and of those read from the journal */
  int64_t started;           /* The records of states from this index on are unchecked. */
  int64_t planned;           /* the present estimate of the job's total number of states */

  int64_t boundary_count;
  km_diagram_boundary *boundaries;
  km_boundary_origin *origins;
  int critical_count;
  km_soft_point critical_points[KM_MAX_CRITICAL_POINTS];
  int unstable_count;
  km_soft_point *unstable_points; /* one for each region of a liquid that cannot be stable */

  km_text_list *warnings;
  bool has_run, has_ended, has_lost_output, has_lost_warning;
  km_status status;
  char message[sizeof((km_context *)NULL)->message];
  double start, seconds;
  char *text;
};

typedef struct km_fingerprint {
  km_hash_function *hash;
  uint64_t sum;
} km_fingerprint;

static inline void km_fingerprint_add(km_fingerprint *print, const void *data, size_t bytes) {
  print->sum = print->hash(print->sum, data, bytes);
}

/* result.c: keeps a warning for the result, which may outlast the job. Only the first rank passes
 * it on to the caller. */
void km_diagram_keep_warning(void *user, const char *message);

#define KM_DIAGRAM_WARN(diagram, ...)                                                              \
  km_warn_in_job((diagram)->pool.context, km_diagram_keep_warning, diagram, NULL, 0, __VA_ARGS__)

/* axes.c: builds the plane in the pool. Axes that are given by ranges, or by the triangle alone,
 * are written out in options->x and options->y. */
km_status km_plane_build(km_pool *pool, const km_mixture *mixture, km_diagram_options *options,
                         km_plane *plane);

/* named.c: lists the candidates that the options name, or all of them if none is named. */
km_status km_diagram_gather_candidates(km_diagram *diagram);

/* Reads a candidate such as "hex:0:1". The structure is NULL if the text is a file's path. */
km_status km_diagram_parse_candidate(const km_diagram *diagram, const char *text,
                                     const km_morphology **structure, km_domains *domains);

/* fingerprint.c: a hash of all that the states depend on, which tells one job's journal from
 * another's. The two _add calls put the problem, or a field that may be NULL, in a running hash. */
uint64_t km_diagram_fingerprint(const km_diagram *diagram, km_hash_function *hash);
void km_fingerprint_add_problem(km_fingerprint *print, const km_plane *plane,
                                const km_search_problem *problem);
void km_fingerprint_add_guess(km_fingerprint *print, const km_miller_field *field);

/* migration.c: sets the job's hash for each journal format: two for version 1, then one each. */
km_status km_migration_fingerprints(km_diagram *diagram, uint64_t jobs[KM_FINGERPRINTS]);
/* Rewrites a journal of version 1 or 2, given its bytes. The file must then be opened again. */
km_status km_migration_rewrite(km_diagram *diagram, const uint64_t jobs[KM_FINGERPRINTS],
                               char *data, int64_t bytes);
bool km_journal_is_old(const char *data, int64_t bytes);

/* resume.c: loads the states that the journal holds. */
km_status km_diagram_resume(km_diagram *diagram);

/* rounds.c: stores a copy of a record, replacing any that has the same index. */
km_status km_diagram_keep(km_diagram *diagram, const km_record *record);

/* A state with the records that it starts from, which must have been solved. */
km_state_task km_diagram_task(const km_diagram *diagram, const km_state *state);

/* Starts the rounds that the search has just opened, and waits for those that are due. Every rank
 * then has their records. */
km_status km_diagram_run_rounds(km_diagram *diagram);

/* Stops the workers, and releases them and the rounds that are still open. */
void km_diagram_end_rounds(km_diagram *diagram);

/* boundaries.c: lists the boundaries of the finished rows. */
km_status km_diagram_list_boundaries(km_diagram *diagram);

/* "dis" for KM_LIQUID, "other" for a structure with no name, and "none" for KM_NO_BRANCH. */
const char *km_diagram_branch_name(const km_diagram *diagram, int branch);

/* The monomer in a branch's printed name near x, such as 1 in "hex:1"; -1 if there is none. */
int km_diagram_domain_monomer(const km_diagram *diagram, const km_row *row, int branch, double x);

/* The monomers of a branch's domains in its starting guess, as JSON. */
json_t *km_diagram_describe_domains(const km_diagram *diagram, int branch);

/* coexistence.c: the compositions, mu and pressure at a boundary, or within a region. */
json_t *km_diagram_describe_tie_line(const km_diagram *diagram, int64_t boundary);
json_t *km_diagram_describe_coexistence(const km_diagram *diagram, const km_row *row,
                                        const km_region *region);

/* result.c: the JSON result, as a new reference; NULL if memory runs out. */
json_t *km_diagram_describe(const km_diagram *diagram);

/* Whether `name` is none of the JSON result's keys, and so may name an axis. */
bool km_diagram_key_is_free(const char *name);

#endif
