/* The search for the stable phases over a plane, apart from any solver (docs/diagrams.md).
 *
 * It works in rounds. km_search_plan appends states that do not depend on one another, and the
 * caller solves them in any order. Each round follows from the results so far and from nothing
 * else, so threads, ranks and a resumed run all take the same course.
 *
 *   state   one phase solved at one point and one level of resolution; level 0 is the scan
 *   curve   the free energy of one phase along a row, which is a line of constant y
 *   knot    a place where a curve was solved, or looked for in vain
 *   floor   the lowest free energy along a row
 *   region  a stretch of the floor that belongs to one curve */
#ifndef KM_JOBS_DIAGRAM_SEARCH_SEARCH_H
#define KM_JOBS_DIAGRAM_SEARCH_SEARCH_H

#include "core/memory.h"

enum {
  KM_MAX_CURVES = 64,
  KM_MAX_KNOTS = 64,
  KM_MAX_REGIONS = 48,
  KM_TOP_LEVEL = 3,
  KM_NO_CURVE = -1
};

typedef enum km_finding {
  KM_STATE_FOUND,
  KM_STATE_ABSENT, /* the field melted, or turned into another phase */
  KM_STATE_FAILED
} km_finding;

typedef struct km_state {
  int row, curve, level;
  double x, y;
  /* It starts from (1 - weight) of the first of these earlier states and `weight` of the second.
   * Either may be -1; with none the start is cold. */
  int64_t sources[2];
  double weight;
  double reach; /* how far in x the start was carried, which says how much an absence proves */
  /* The caller sets these. */
  km_finding finding;
  double value, slope;
} km_state;

/* A free energy and its derivative by x. */
typedef struct km_tangent {
  double value, slope;
} km_tangent;

typedef struct km_search_problem {
  double x[2], y[2];
  int rows;
  bool is_triangle; /* rows shrink from their upper end, to nothing at the last y */
  int nodes;        /* of a scan along a whole row */
  int refinements;  /* how often the space between two unlike rows is halved */
  double tolerance; /* of a boundary, in x */
  double accuracy;  /* free energies this close are tied */
  double scan_accuracy;
  /* Whether x is a composition, so that phases coexist along common tangents. These may end
   * anywhere within `limits`. */
  bool has_coexistence;
  double limits[2];
  bool has_baseline; /* curves are interpolated as differences from curve 0 */
  int curves;
  int uniform_curves; /* the first curves are uniform liquids, known without solving */
  uint64_t costly;    /* a bit for each curve that is not scanned, but tried where others meet */
  void *user;
  /* Curve 0 must have an answer even if `uniform_curves` is 0: it is the zero of depth. */
  km_tangent (*uniform)(void *user, int curve, double x, double y);
  /* How likely a phase is here: from 1 up it is scanned, from 0.5 up it is tried where others meet,
   * and above 0 it is tried at the best place of a row that has no better. */
  double (*promise)(void *user, int curve, double x, double y);
} km_search_problem;

typedef struct km_knot {
  double x, reach;
  km_finding finding;
  int level;
  bool is_stuck;             /* the next level could not be solved */
  int64_t scan_state, state; /* at level 0, and at `level` */
  km_tangent scanned;
  km_tangent correction; /* from level 0 to `level` */
  km_tangent change;     /* what the last level added to that */
  km_tangent best;       /* with the corrections of other knots, if this one has none */
} km_knot;

typedef struct km_curve {
  int count;
  km_knot knots[KM_MAX_KNOTS]; /* by rising x */
  double longest_span;         /* between two knots that a cubic may join */
  bool is_ruled_out;           /* by the rows on either side */
  bool has_tried_peak;         /* see km_row_try_peak */
  double nearest_lender; /* how far away the last row was that lent it a start; 0 if none has */
} km_curve;

typedef struct km_region {
  int curve;     /* KM_NO_CURVE where no phase was found */
  uint64_t tied; /* a bit for each curve that lies within the accuracy all along */
  double ends[2];
  int end_curves[2]; /* the lowest of the tied curves at each end */
} km_region;

typedef enum km_row_stage {
  KM_ROW_WAITING,
  KM_ROW_SCANNING,
  KM_ROW_REFINING,
  KM_ROW_DONE
} km_row_stage;

typedef struct km_row {
  const km_search_problem *problem;
  int index;
  double y;
  double range[2];  /* what was asked for */
  double limits[2]; /* where states may lie */
  int parents[2];   /* the rows that it continues from; -1 if it is scanned whole */
  km_row_stage stage;
  bool is_continued; /* from its parents, with no scan */
  int rounds;
  int64_t states;
  km_curve *curves;
  int region_count;
  km_region regions[KM_MAX_REGIONS]; /* by rising x; with coexistence, tie lines join them */
} km_row;

typedef struct km_search {
  km_pool pool;
  km_search_problem problem;
  int row_count;
  km_row *rows; /* in the order of their making */
  int *order;   /* their indices by rising y */
  km_state *states;
  int64_t count, capacity;
  int64_t solved; /* states from here on make the present round */
  int rounds;
} km_search;

/* The search must not move afterwards. Close it even after a failure. */
km_status km_search_open(km_context *context, const km_search_problem *problem, km_search *search);
void km_search_close(km_search *search);

/* Takes in the last round, which must be solved, and plans the next. An empty one is the end. */
km_status km_search_plan(km_search *search);

/* A guess at the number of states that the whole search takes. */
int64_t km_search_forecast(const km_search *search);

static inline const km_row *km_search_row(const km_search *search, int place) {
  return &search->rows[search->order[place]];
}

static inline double km_scan_spacing(const km_search_problem *problem) {
  return (problem->x[1] - problem->x[0]) / (problem->nodes - 1);
}

static inline double km_row_promise(const km_row *row, int curve, double x) {
  return row->problem->promise(row->problem->user, curve, x, row->y);
}

static inline bool km_row_is_costly(const km_row *row, int curve) {
  return (row->problem->costly >> curve & 1) != 0;
}

/* Within this distance a knot speaks for its curve. */
static inline double km_near_distance(const km_search_problem *problem) {
  return km_scan_spacing(problem) / 16;
}

#endif
