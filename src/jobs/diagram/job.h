/* A diagram, for the files that implement kmatter/diagram.h. */
#ifndef KM_JOBS_DIAGRAM_JOB_H
#define KM_JOBS_DIAGRAM_JOB_H

#include "core/crew.h"
#include "formats/json.h"
#include "jobs/diagram/candidates.h"
#include "jobs/diagram/journal.h"
#include "jobs/diagram/search/floor.h"
#include "jobs/diagram/spinodal.h"

/* Where a boundary of the result lies in the search. */
typedef struct km_boundary_origin {
  const km_row *row;
  int region;
  int64_t tie_line; /* its record, or -1 */
} km_boundary_origin;

struct km_diagram {
  km_pool pool;
  km_diagram_options options; /* of its pointers, only `journal_path` and the callback's hold */
  km_plane plane;
  km_mixture *scratch; /* for the calling thread to move about the plane */
  km_candidates candidates;
  km_search search;
  km_status planning; /* a failure in one of the search's questions, which cannot pass it on */
  km_crew *crew;
  km_journal journal;

  /* By index: the search's states, then the tie lines. NULL until solved; each is freed. */
  km_record **records;
  int64_t record_count;
  int64_t finished, resumed; /* states that are known, and those that came from the journal */
  int64_t planned;           /* states of the whole job, as now foreseen */

  int64_t boundary_count;
  km_diagram_boundary *boundaries;
  km_boundary_origin *origins;
  int critical_count;
  km_soft_point critical_points[KM_MAX_CRITICAL_POINTS];
  int unstable_count;
  km_soft_point *unstable_points; /* one for each region of a liquid that cannot be stable */

  bool has_run, has_ended, has_lost_output;
  km_status status;
  char message[sizeof((km_context *)NULL)->message];
  double start, seconds;
  char *text;
};

/* Only the first rank warns. */
#define KM_DIAGRAM_WARN(diagram, ...)                                                              \
  km_warn(km_context_rank((diagram)->pool.context) == 0 ? (diagram)->options.on_warning : NULL,    \
          (diagram)->options.user, NULL, 0, __VA_ARGS__)

/* diagram.c */

/* The uniform liquid of a curve, at a point of the plane. */
km_thermodynamics km_diagram_uniform(const km_diagram *diagram, int curve, double x, double y);

/* The accuracy of a level of resolution; the scan's is level 0. */
static inline double km_level_accuracy(const km_diagram *diagram, int level) {
  return diagram->options.accuracy * pow(10, 1 - level);
}

/* state.c: solves a state on a worker's context. One that fails gives KM_OK, and says so in its
 * record. Reads nothing of the diagram that changes during a round. */
km_status km_diagram_solve_state(km_context *worker, const km_diagram *diagram,
                                 const km_state *state, int64_t index, km_record **record);

/* A guess at the seconds that a state takes on one CPU core. */
double km_diagram_state_seconds(const km_diagram *diagram, const km_state *state);

/* tie_line.c: fills in the record of a state of KM_TIE_LINE_LEVEL, whose mixture this is.
 * A source of -1 - c stands for the uniform curve c. */
km_status km_diagram_solve_tie_line(const km_diagram *diagram, const km_state *state,
                                    km_mixture *mixture, km_record *head);

/* rounds.c */
km_status km_diagram_resume(km_diagram *diagram);

/* Gives every rank the records of these states, whose indices start at `first`. */
km_status km_diagram_run_round(km_diagram *diagram, const km_state *states, int64_t count,
                               int64_t first);

/* result.c: a new reference, or NULL if memory runs out. */
json_t *km_diagram_describe(const km_diagram *diagram);

/* Whether a name will do for an axis, beside the keys that results have anyway. */
bool km_diagram_key_is_free(const char *name);

#endif
