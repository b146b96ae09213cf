/* The tests of a row, which compare every branch with the phases that seem to be stable. A branch
 * that comes out lower, or too close to tell, becomes a curve of the row. */
#ifndef KM_SCFT_DIAGRAM_VERIFY_H
#define KM_SCFT_DIAGRAM_VERIFY_H

#include "scft/diagram/follow.h"

/* places.c: adds the evenly spaced tests of a scan, or the tests that the present regions need. */
km_status km_row_place_scan(km_row *row);
km_status km_row_place_tests(km_row *row);

/* Adds a probe wherever the slopes of a gap suggest that it dips below zero between two tests. */
km_status km_row_probe_dips(km_row *row, bool *has_added);

/* verify.c: asks for the states that the row's tests need next, for branches up to `tier`. The
 * tests are complete if `is_pending` comes back false. */
km_status km_row_verify(km_row *row, km_tier tier, bool *is_pending);

/* A test that is being advanced. It is held by index, as the row's tests may move in memory. */
typedef struct km_active_test {
  km_row *row;
  const km_search_problem *problem;
  int index;
  km_tier tier;
  bool has_unnamed; /* whether unnamed structures are probed too */
  km_equilibrium stable;
  double plane_slopes[2][KM_MAX_PLANE_SPECIES]; /* d mu / dx of the stable phases, on either side */
  double gap_bound; /* an upper bound on the lowest gap of all branches, and at most 0 */
  bool is_pending;
} km_active_test;

static inline km_test *km_test_of(const km_active_test *active) {
  return &active->row->tests[active->index];
}

/* probes.c: lowers a branch's km_branch_result.gap to the least gap of its probes. */
void km_probes_measure(const km_active_test *active, int branch);

/* Probes minimise their gap to the stable plane, and that plane moves as phases are found. So this
 * starts a new probe at each earlier solution of the branch that may now lie below it. */
km_status km_probes_restart(km_active_test *active, int branch);

/* Asks for the next state of each of a branch's probes, if it needs one. */
km_status km_probes_advance(km_active_test *active, int branch);

/* Where to start a branch: the mean composition at which its relatives are lowest, and the state of
 * its first relative, or -1. */
typedef struct km_guide {
  bool is_known;
  double phi[KM_MAX_PLANE_SPECIES];
  int64_t state;
} km_guide;

/* Whether the branch should wait for a nearby test's probes to finish, and then copy them. */
bool km_probes_await_donor(const km_active_test *active, int branch);

/* Makes a branch's first probes. */
km_status km_probes_start(km_active_test *active, int branch, const km_guide *guide);

/* dismissal.c: if a branch is stable within a step of this x in a neighbouring row, this gives the
 * state of its nearest sample there, and otherwise -1. */
int64_t km_find_stable_source(const km_active_test *active, int branch);

static inline bool km_is_stable_nearby(const km_active_test *active, int branch) {
  return km_find_stable_source(active, branch) >= 0;
}

/* Each sets the branch's result if no solve is needed, or marks it as pending if that depends on
 * states still to come. km_dismiss_by_relatives also fills in `guide`. */
void km_dismiss_by_relatives(km_active_test *active, int branch, km_guide *guide);
void km_dismiss_by_parents(km_active_test *active, int branch);

#endif
