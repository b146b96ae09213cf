/* Adding states to a round, and passing their answers to the curves and probes that asked. */
#ifndef KM_SCFT_DIAGRAM_REQUESTS_H
#define KM_SCFT_DIAGRAM_REQUESTS_H

#include "scft/diagram/regions.h"

/* The km_search_distance that is assigned to a cold start, which has no source. */
#define KM_COLD_DISTANCE 3.0

/* A start that misses a phase shows it to be absent only from within this km_search_distance. */
#define KM_CONTINUATION_STEP 0.5

/* A state with a cold start, which belongs to no probe or curve yet. */
km_state km_state_at(const km_row *row, int branch, int level, double x, const double *phi);

/* Sets a state's `sources` to the nearest solutions of its branch, if any is within `limit`. */
void km_state_find_start(const km_search *search, double limit, km_state *state);

/* The state that solves a sample again at a finer level. */
km_state km_state_refining(const km_row *row, int branch, const km_sample *sample, int level);

/* Appends a state to its row's open round. */
km_status km_search_append(km_search *search, const km_state *state);

/* Appends a state for a curve, unless the round has a similar state within `distance` in x. */
km_status km_request_sample(km_search *search, const km_state *state, double distance);

/* Asks to solve an estimate's sample at the next level, unless that has failed or is pending. */
km_status km_request_refinement(const km_row *row, const km_estimate *estimate);

/* Finds the row's test at x, or adds one. Adding a test may move the others in memory. */
km_status km_row_find_test(km_row *row, double x, km_test **test);

/* Appends a probe with no state yet to the test's probes. */
km_status km_test_add_probe(km_search *search, km_test *test, int branch, const double *phi);

/* Asks for a probe's next state. If an earlier state at the same point and level, and within
 * `slack` in composition, has the answer, the probe takes that at once. */
km_status km_request_probe(km_search *search, int test, int probe, km_state state, double slack);

/* Passes a solved state's answer to its curve or probe. */
km_status km_search_absorb(km_search *search, int64_t index);

#endif
