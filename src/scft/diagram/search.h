/* The search for the stable phases over a plane of parameters x and y (docs/diagrams.md). It knows
 * no solver: it asks for states, and is given their free energies and slopes. Its terms are:
 *
 *   row     a line of constant y
 *   branch  a candidate phase: one structure with one choice of the monomers in its domains
 *   state   one branch, solved at one point, one composition and one level of accuracy
 *   sample  a state whose branch was found; an absence is a state whose branch was not
 *   curve   the samples of a branch along a row, which give its free energy between them
 *   region  a stretch of a row in which the same phases are stable
 *   gap     the height of a phase's free energy above the tangent plane of the stable phases, at
 *           the composition where that is least; a negative gap shows that the phase is stable
 *   test    a point of a row at which the gap of every branch is found or bounded
 *   probe   a series of ever finer states that finds the gap of one branch at one test
 *   step    the spacing in x of the scan, which is the first, even set of tests along a row
 *
 * A row advances in rounds. km_search_plan files the answers of a row's last round with their
 * curves and probes (requests.c), and then takes the row as far as it can go without new solutions:
 *
 *   1. Divide the row into regions by its curves (regions.c, equilibrium.c, ties.c).
 *   2. Ask for the stable phases at the ends of their regions (follow.c).
 *   3. Put tests at the boundaries, at the row's ends and inside regions (places.c).
 *   4. At each test, rule out each simple branch (dismissal.c) or probe it (probes.c).
 *      A probe whose gap may be negative joins a curve, which sends the row back to 1.
 *   5. Refine the phases at the boundaries, and repeat 4 for all other branches. A melt's row that
 *      has come this far takes 4 and 5 together from then on.
 *
 * The states of a round do not depend on one another, so the caller solves them in any order. Rows
 * do not wait for each other's rounds. Each round is due at a time that follows from its states'
 * estimated cost, and the search takes in the rounds in that order, however long they really take.
 * So threads, ranks and resumed runs give the same diagram. */
#ifndef KM_SCFT_DIAGRAM_SEARCH_H
#define KM_SCFT_DIAGRAM_SEARCH_H

#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "scft/diagram/surface.h"
#include "scft/phases/morphology.h"

enum {
  KM_LIQUID = -1, /* stands for the uniform liquid, in place of a branch's or a curve's index */
  KM_TOP_LEVEL = 3,
  KM_MAX_SCAN_POINTS = 33,
  KM_MAX_REGIONS = 64,
  KM_MAX_TIES = 32,
  KM_MAX_ROW_ROUNDS = 300 /* A row that takes this many rounds is reported as unknown. */
};

/* Branches are tested tier by tier, from the cheapest to the most costly. */
typedef enum km_tier {
  KM_TIER_NONE = -1,
  KM_TIER_SCAN,   /* layers and cylinders */
  KM_TIER_SIMPLE, /* the simplest of each family in three dimensions, and tilings */
  KM_TIER_ALL,
  KM_TIER_UNNAMED /* structures with no name that seeds have turned into */
} km_tier;

/* A km_relative, as the range of branches with its structure. The lowest gap among them counts. */
typedef struct km_branch_relative {
  int first, count;
  double advantage;
  km_kinship kinship;
} km_branch_relative;

/* With n branches, the index n + b stands for an unnamed structure that branch b turned into. */
typedef struct km_branch {
  km_tier tier;
  /* The indices of the first branch with this structure, and the first with this space group. */
  int structure, group;
  uint64_t core;    /* the monomers of the seed's domains, as bits */
  uint64_t partner; /* those of a second kind of domain, or 0 */
  bool is_network, is_layered;
  bool is_small_packing;  /* spheres, with only a few in the unit cell */
  bool starts_everywhere; /* In a blend, it is probed from all compositions. */
  int relative_count;
  km_branch_relative relatives[KM_MAX_RELATIVES];
} km_branch;

/* The mixture at one point of the plane: its composition, and the free energy of its liquid. */
typedef struct km_medium {
  double overall[KM_MAX_PLANE_SPECIES]; /* the volume fraction of each component */
  km_surface liquid;                    /* points to the two arrays below */
  double weights[KM_MAX_PLANE_SPECIES];
  double curvature[KM_MAX_PLANE_SPECIES * KM_MAX_PLANE_SPECIES];
} km_medium;

struct km_state;

typedef struct km_search_problem {
  double x[2], y[2];
  int rows;
  bool is_triangle; /* Rows end ever earlier in x, and the last has no width. */
  int nodes;        /* the number of points in the scan of a whole row */
  int refinements;  /* how often the space between two unlike rows is halved */
  double tolerance; /* the error in x that a boundary may have */
  double accuracy;  /* Free energies this close, in kT a chain, count as equal. */
  int species, components;
  uint32_t copolymers;        /* the components that hold a copolymer, as bits */
  bool moves_only_amounts[2]; /* whether x, and y, change nothing but volume fractions */
  bool has_liquid;
  bool is_complete; /* The branches are all known phases, and not a user's list. */
  int branch_count;
  const km_branch *branches;

  void *user;
  void (*describe)(void *user, double x, double y, km_medium *medium);
  /* Gives chi / chi_spinodal for the wave of a branch's domains, in a liquid with `phi` by
   * component. For KM_LIQUID it takes the least stable wave, and `phi` by species. */
  double (*instability)(void *user, int branch, double x, double y, const double *phi);
  /* Estimates the seconds that a state takes on one core. If this is NULL, all take the same. */
  double (*cost)(void *user, const struct km_state *state);
} km_search_problem;

/* Level 1 has the accuracy that was asked for, and each level is ten times finer than the last.
 * Curves start at level 0, and probes at negative levels. */
static inline double km_level_accuracy(const km_search_problem *problem, int level) {
  return problem->accuracy * pow(10, 1 - level);
}

static inline double km_scan_spacing(const km_search_problem *problem) {
  return (problem->x[1] - problem->x[0]) / (problem->nodes - 1);
}

/* Within this distance in x, a sample or a test counts as being at the point itself. */
static inline double km_near_distance(const km_search_problem *problem) {
  return km_scan_spacing(problem) / 16;
}

/* Whether a solution at x may also be used at `other`. */
static inline bool km_is_near(const km_search_problem *problem, double x, double other) {
  return problem->moves_only_amounts[0] || fabs(x - other) <= km_near_distance(problem);
}

static inline bool km_branch_is_unnamed(const km_search_problem *problem, int branch) {
  return branch >= problem->branch_count;
}

/* An unnamed structure has the properties of the branch that it grew from. */
static inline const km_branch *km_branch_at(const km_search_problem *problem, int branch) {
  return &problem->branches[branch % problem->branch_count];
}

static inline bool km_branches_share_group(const km_search_problem *problem, int a, int b) {
  return a >= 0 && b >= 0 && km_branch_at(problem, a)->group == km_branch_at(problem, b)->group;
}

/* Whether two branches are different small packings of the same spheres, as fcc and hcp are. */
static inline bool km_branches_are_rival_packings(const km_search_problem *problem, int a, int b) {
  const km_branch *first = km_branch_at(problem, a);
  const km_branch *second = km_branch_at(problem, b);
  return a != b && !km_branch_is_unnamed(problem, a) && !km_branch_is_unnamed(problem, b) &&
         first->is_small_packing && second->is_small_packing && first->tier == KM_TIER_ALL &&
         second->tier == KM_TIER_ALL && first->core == second->core &&
         first->partner == second->partner;
}

typedef enum km_finding {
  KM_STATE_FOUND,
  KM_STATE_ABSENT, /* the field melted, turned into another phase, or was lost on the way */
  KM_STATE_FAILED
} km_finding;

/* The result of solving a state. Energies are in kT for each chain of size km_plane.size. */
typedef struct km_answer {
  km_finding finding;
  bool has_melted; /* also set if the phase was lost on lowering chi from the seed's value */
  int branch;  /* the branch asked for, or its named or unnamed counterpart if the field changed */
  int monomer; /* the monomer at the centres of the domains */
  double mu[KM_MAX_PLANE_SPECIES]; /* the tangent plane */
  double slope;                    /* dF/dx at fixed composition */
  double ordering;                 /* the interaction energy saved by ordering */
} km_answer;

typedef struct km_state {
  int branch, level;
  double x, y, phi[KM_MAX_PLANE_SPECIES];
  /* The starting field mixes those of two earlier states, with `weight` for the second. Either
   * index may be -1. With no source the start is cold, which means from a seed. */
  int64_t sources[2];
  double weight;
  int64_t relative;      /* for a cold start, the state of a related phase at this point, or -1 */
  double start_distance; /* km_search_distance from the first source */
  bool is_refinement;    /* The source is this same state at a lower level. */
  bool is_restart;       /* It replaces its probe's sample only if it is clearly lower. */
  bool is_thorough;      /* A cold start tries every seed, and not only the first. */
  double cost;           /* from km_search_problem.cost */
  bool is_solved;        /* The search has taken in its answer. */
  km_answer answer;      /* The caller fills in `answer` and `response`. */
  km_response response;

  /* Where the answer goes: to probe `index` of `test` or, if `test` is -1, to curve `index`. If
   * both are -1, the curve is chosen when the answer arrives. */
  int row, test, index;
  int64_t previous; /* the last state of the same branch before this one, or -1 */
} km_state;

typedef struct km_sample {
  int64_t state;
  int level, monomer;
  int moves;       /* how often it was solved again at a new composition */
  bool is_stuck;   /* The solve at the next level failed. */
  bool is_swollen; /* It is lamellar, and F has almost no curvature in some direction of phi. */
  double x, slope, ordering;
  double phi[KM_MAX_PLANE_SPECIES], mu[KM_MAX_PLANE_SPECIES];
  /* n, H and E of surface.h. `weights` is NULL until a km_response has been measured. */
  const double *weights, *curvature, *stiff_error;
  double curvature_error, cubic_error;
  double mu_slopes[KM_MAX_PLANE_SPECIES];  /* d mu / dx less dF/dx; zero if `weights` is NULL */
  double correction[KM_MAX_PLANE_SPECIES]; /* the change in mu from level 0 to `level` */
  double change[KM_MAX_PLANE_SPECIES];     /* the change in mu from the level before */
} km_sample;

typedef struct km_curve {
  int branch;
  bool is_tie_line_end; /* Its samples lie off the blend's composition. */
  int count, capacity;
  km_sample *samples; /* by rising x */
  int absence_count, absence_capacity;
  int64_t *absences; /* the states in which the branch was not found */
} km_curve;

typedef struct km_branch_probe {
  int branch;
  int attempts;          /* the number of solves spent on finding a first sample */
  km_finding finding;    /* the outcome of the last attempt */
  double start_distance; /* the last attempt's distance from its source */
  bool has_sample;
  bool is_awaited;
  bool is_closed;         /* Its sample has joined a curve, or was known already. */
  bool is_duplicate;      /* Its sample was known already under another branch. */
  int64_t relative;       /* as in km_state */
  int64_t restarted_from; /* the state that km_probes_restart started it from, or -1 */
  bool was_guided;        /* The last attempt took its seed's cell and amplitude from `relative`. */
  bool was_thorough, needs_all_seeds;
  bool has_melted;
  /* A structure may have several solutions, and a warm start keeps to that of its source. So a
   * probe may start again, from a row in which its branch is stable, or from a seed. */
  bool was_led, was_reseeded;
  bool needs_seed;    /* Its warm start turned into another structure when it was refined. */
  bool has_stalled;   /* A refinement failed, so the next one skips that level. */
  bool was_continued; /* An attempt started within KM_CONTINUATION_STEP of a solution. */
  double radius;      /* the most that its composition may change in one solve */
  km_sample sample;   /* Until has_sample is set, this holds only the composition. */
  int next;           /* the next probe of this branch at the test, or -1 */
} km_branch_probe;

typedef enum km_branch_result_kind {
  KM_BRANCH_UNTESTED,
  KM_BRANCH_PENDING,
  KM_BRANCH_MEASURED,  /* A solution at the test gives the gap. */
  KM_BRANCH_INFERRED,  /* The rows on either side give the gap. */
  KM_BRANCH_DISMISSED, /* A related phase lies too high, or does not exist. */
  KM_BRANCH_ABSENT,
  KM_BRANCH_FAILED
} km_branch_result_kind;

/* How a branch compares with the stable phases at a test. */
typedef struct km_branch_result {
  km_branch_result_kind kind;
  int first_probe; /* -1 if there is no probe */
  bool has_started;
  bool has_spread;             /* Its probes cover all the compositions of a blend. */
  bool has_started_everywhere; /* Those probes were not copied from another test. */
  bool has_melted;             /* At least one probe melted. */
  bool is_duplicate;           /* Its solution is that of another branch. */
  double gap, error, ordering;
  double slopes[2];        /* d gap / dx, on the side of lower x and of higher x */
  const km_sample *sample; /* the sample nearest to where the gap is least, or NULL */
} km_branch_result;

/* The phases that coexist, by rising branch. The set is empty where no candidate exists. */
typedef struct km_phase_set {
  int count;
  int branches[KM_MAX_PLANE_SPECIES];
  /* Several branches may reach one solution, so sets are also compared by each phase's kind: the
   * first branch with the same structure and the same central monomer. */
  int kinds[KM_MAX_PLANE_SPECIES];
} km_phase_set;

typedef struct km_test {
  double x;
  km_tier tier;          /* the last tier of branches that is tested here */
  km_tier least_tier;    /* what `tier` drops to if no region or boundary needs this test */
  bool is_thorough;      /* The liquid is unstable here, so some ordered phase must lie lower. */
  km_phase_set sides[2]; /* the stable phases at lower x and at higher x */
  int place;             /* 0 at the row's start, 2 at its end, and 1 between */
  km_branch_result *results; /* for each branch, then for each unnamed counterpart */
  int probe_count, probe_capacity;
  km_branch_probe *probes;
} km_test;

typedef enum km_unknown_cause {
  KM_KNOWN,
  KM_UNKNOWN_UNSTABLE_LIQUID,
  KM_UNKNOWN_LOST_PHASE, /* The lowest phase could be followed no further. */
  KM_UNKNOWN_NO_END      /* The search did not converge. */
} km_unknown_cause;

typedef struct km_region {
  double ends[2];
  km_phase_set phases;
  km_unknown_cause cause;
  int lost_branch;  /* for KM_UNKNOWN_LOST_PHASE */
  double worst_x;   /* where the liquid is least stable */
  bool is_moved[2]; /* whether each end was moved to the spinodal */
} km_region;

static inline double km_region_middle(const km_region *region) {
  return (region->ends[0] + region->ends[1]) / 2;
}

/* Two branches that cannot be told apart between two values of x. `branch` gives way there: it is
 * left out of the equilibrium wherever `preferred` has a free energy. */
typedef struct km_tie {
  int branch;
  double ends[2];
  int preferred;
  bool is_sliver; /* `branch` gives way even where `preferred` is unknown. */
} km_tie;

typedef struct km_row {
  struct km_search *search;
  const km_search_problem *problem;
  int index;
  double y, range[2];
  int parents[2]; /* the rows whose regions give its first guess; -1 if it is scanned */
  bool has_started;
  bool has_probed;     /* It has asked for probes of the simple tier. */
  bool needs_dividing; /* Its curves have changed since its regions were found. */
  bool can_guide;      /* Its boundaries have been found once, so rows may start from it. */
  int round[2];        /* The states of its open round start at the first and end at the second. */
  int64_t due;         /* the time at which that round is due */
  km_tier passed;      /* KM_TIER_SIMPLE in stage 5, and KM_TIER_ALL once that is complete */
  int rounds;
  /* Values of the search's clock. A row settles whenever it reaches stage 5, or completes it. */
  int64_t changed_at, settled_at, planned_at;
  int64_t states;
  int curve_count, curve_capacity;
  km_curve *curves;
  int test_count, test_capacity;
  km_test *tests;
  int tie_count;
  km_tie ties[KM_MAX_TIES];
  int region_count;
  km_region regions[KM_MAX_REGIONS]; /* by rising x */
} km_row;

typedef struct km_search {
  km_pool pool;
  km_search_problem problem;
  int row_count;
  km_row **rows; /* in the order in which they were added */
  int *order;    /* their indices by rising y */
  km_state *states;
  int count, capacity;
  int planned;          /* The last call of km_search_plan added the states from this index on. */
  int64_t due;          /* the time at which the next rounds are due */
  int64_t *last_states; /* for each branch, the head of the list through km_state.previous */
  const double *flat;   /* a zero matrix, the curvature of samples that have none yet */
  int rounds;
  int64_t clock; /* counts changes to rows, so that only outdated rows are planned again */
} km_search;

/* `search` must keep its address once opened. Close it even if opening fails. */
km_status km_search_open(km_context *context, const km_search_problem *problem, km_search *search);
void km_search_close(km_search *search);

/* Before the first round, adds a state that was solved elsewhere, as a start for others. */
km_status km_search_inherit(km_search *search, const km_state *state);

/* Takes in the answers of the rounds that are due, opens new rounds, and moves on to the time at
 * which the next are due. The search has ended if no round is open. */
km_status km_search_plan(km_search *search);
bool km_search_has_ended(const km_search *search);

/* Locates the finished rows' boundaries to full precision, and marks their unknown regions. */
void km_search_finish(km_search *search);

/* A guess at the number of states that the whole search takes. */
int64_t km_search_forecast(const km_search *search);

static inline km_row *km_search_row(const km_search *search, int place) {
  return search->rows[search->order[place]];
}

static inline bool km_row_is_busy(const km_row *row) {
  return row->round[0] < row->round[1];
}

/* Whether the next call of km_search_plan needs the answers of a row's round. */
static inline bool km_row_is_due(const km_row *row) {
  return km_row_is_busy(row) && row->due == row->search->due;
}

static inline bool km_row_is_finished(const km_row *row) {
  return row->passed == KM_TIER_ALL;
}

/* Enlarges an array in a pool, if need be, to hold one more element. */
#define KM_GROW(pool, array, count, capacity)                                                      \
  do {                                                                                             \
    if ((count) == (capacity)) {                                                                   \
      void *km_grown = NULL;                                                                       \
      KM_ALLOCATE(km_grown, km_pool_host(pool, 2L * (count) + 4, sizeof *(array)));                \
      if ((count) > 0) {                                                                           \
        memcpy(km_grown, array, (size_t)(count) * sizeof *(array));                                \
      }                                                                                            \
      (array) = km_grown;                                                                          \
      (capacity) = 2 * (count) + 4;                                                                \
    }                                                                                              \
  } while (0)

#endif
