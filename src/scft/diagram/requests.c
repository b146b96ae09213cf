/* A state is asked for only once, and starts from the nearest solutions of its branch. */
#include "scft/diagram/requests.h"

km_state km_state_at(const km_row *row, int branch, int level, double x, const double *phi) {
  km_state state = {branch,
                    level,
                    x,
                    row->y,
                    .sources = {-1, -1},
                    .relative = -1,
                    .start_distance = KM_COLD_DISTANCE,
                    .row = row->index,
                    .test = -1,
                    .index = -1};
  double sum = 0;
  for (int c = 0; c < row->problem->components; c++) {
    sum += phi[c];
  }
  for (int c = 0; c < row->problem->components; c++) {
    state.phi[c] = fmax(fabs(sum - 1) > 1e-13 ? phi[c] / sum : phi[c], 1e-100);
  }
  return state;
}

static double distance_between(const km_search *search, const km_state *a, const km_state *b) {
  return km_search_distance(search, a, b->x, b->y, b->phi);
}

/* A branch and its unnamed counterpart share one list of states. */
static int64_t *list_of(const km_search *search, int branch) {
  return &search->last_states[branch % search->problem.branch_count];
}

static bool is_solution(const km_search *search, int64_t index, int branch) {
  const km_state *state = &search->states[index];
  return state->is_solved && state->answer.finding == KM_STATE_FOUND &&
         state->answer.branch == branch;
}

/* A probe that stayed coarse may have found another, higher solution than a melt's curve follows.
 */
static bool is_doubtful(const km_search *search, const km_state *source, const km_state *state) {
  return search->problem.components == 1 && source->level < 0 && state->level >= 0;
}

/* Looks for a second source, to interpolate or extrapolate the starting field from. The line
 * through both sources must pass the state at under half the distance of the first, and may be
 * extrapolated by no more than their separation. */
static void find_second_source(const km_search *search, km_state *state) {
  const km_state *first = &search->states[state->sources[0]];
  double least = state->start_distance / 2;
  for (int64_t index = *list_of(search, state->branch); index >= 0;
       index = search->states[index].previous) {
    const km_state *earlier = &search->states[index];
    const double apart =
        is_solution(search, index, state->branch) ? distance_between(search, first, earlier) : 0;
    if (apart < 1e-3 || apart > KM_COLD_DISTANCE || is_doubtful(search, earlier, state)) {
      continue;
    }
    const double other = distance_between(search, earlier, state);
    const double square = state->start_distance * state->start_distance;
    const double weight = (square + apart * apart - other * other) / (2 * apart * apart);
    const double miss =
        sqrt(fmax(0, square - pow(weight * apart, 2))) + state->start_distance * other / 8;
    if (weight >= -1.01 && miss < least) {
      least = miss;
      state->sources[1] = index;
      state->weight = weight;
    }
  }
}

void km_state_find_start(const km_search *search, double limit, km_state *state) {
  double least = INFINITY;
  for (int64_t index = *list_of(search, state->branch); index >= 0;
       index = search->states[index].previous) {
    const km_state *source = &search->states[index];
    const double distance = is_solution(search, index, state->branch)
                                ? distance_between(search, source, state)
                                : INFINITY;
    const double rank = distance + (is_doubtful(search, source, state) ? KM_CONTINUATION_STEP : 0);
    if (distance < limit && rank < least) {
      least = rank;
      state->start_distance = distance;
      state->sources[0] = index;
    }
  }
  if (state->sources[0] >= 0) {
    find_second_source(search, state);
  }
}

km_state km_state_refining(const km_row *row, int branch, const km_sample *sample, int level) {
  km_state state = km_state_at(row, branch, level, sample->x, sample->phi);
  state.sources[0] = sample->state;
  state.start_distance = 0;
  state.is_refinement = true;
  return state;
}

km_status km_search_append(km_search *search, const km_state *state) {
  KM_GROW(&search->pool, search->states, search->count, search->capacity);
  search->states[search->count] = *state;
  search->states[search->count].previous = *list_of(search, state->branch);
  *list_of(search, state->branch) = search->count++;
  if (state->row >= 0) {
    search->rows[state->row]->states++;
  }
  return KM_OK;
}

km_status km_request_sample(km_search *search, const km_state *state, double distance) {
  const int first = search->rows[state->row]->round[0];
  for (int64_t index = *list_of(search, state->branch); index >= first;
       index = search->states[index].previous) {
    const km_state *other = &search->states[index];
    const double apart = km_distance(search->problem.components, other->phi, state->phi);
    if (other->branch == state->branch && other->test < 0 &&
        (fabs(other->x - state->x) <= distance
             ? other->index == state->index || apart < 0.05
             : search->problem.moves_only_amounts[0] && apart < 2e-3 &&
                   other->level == state->level)) {
      return KM_OK;
    }
  }
  return km_search_append(search, state);
}

km_status km_request_refinement(const km_row *row, const km_estimate *estimate) {
  const km_sample *sample = estimate->sample;
  if (sample == NULL || sample->is_stuck || sample->level == KM_TOP_LEVEL) {
    return KM_OK;
  }
  km_state state = km_state_refining(row, estimate->branch, sample, sample->level + 1);
  state.index = estimate->curve;
  return km_request_sample(row->search, &state, row->problem->tolerance);
}

km_status km_row_find_test(km_row *row, double x, km_test **test) {
  for (int index = 0; index < row->test_count; index++) {
    if (row->tests[index].x == x) {
      *test = &row->tests[index];
      return KM_OK;
    }
  }
  km_branch_result *results = NULL;
  KM_HOST_ARRAY(&row->search->pool, results, 2L * row->problem->branch_count + 1);
  for (int branch = 0; branch < 2 * row->problem->branch_count; branch++) {
    results[branch].first_probe = -1;
  }
  KM_GROW(&row->search->pool, row->tests, row->test_count, row->test_capacity);
  *test = &row->tests[row->test_count++];
  **test = (km_test){x, KM_TIER_NONE, .least_tier = KM_TIER_NONE, .results = results};
  return KM_OK;
}

km_status km_test_add_probe(km_search *search, km_test *test, int branch, const double *phi) {
  KM_GROW(&search->pool, test->probes, test->probe_count, test->probe_capacity);
  km_branch_probe *probe = &test->probes[test->probe_count];
  *probe = (km_branch_probe){branch,
                             .finding = KM_STATE_ABSENT,
                             .relative = -1,
                             .restarted_from = -1,
                             .radius = KM_LONGEST_MOVE,
                             .next = test->results[branch].first_probe};
  memcpy(probe->sample.phi, phi, (size_t)search->problem.components * sizeof *phi);
  test->results[branch].first_probe = test->probe_count++;
  return KM_OK;
}

/* If a named branch turned into an unnamed structure, that solution starts a probe of its own. */
static km_status absorb_unnamed(km_row *row, const km_state *request, int64_t index) {
  const km_state *state = &row->search->states[index];
  if (state->answer.finding != KM_STATE_FOUND || state->answer.branch <= request->branch) {
    return KM_OK;
  }
  km_test *test = NULL;
  KM_TRY(km_row_find_test(row, request->x, &test));
  KM_TRY(km_test_add_probe(row->search, test, state->answer.branch, state->phi));
  km_branch_probe *probe = &test->probes[test->probe_count - 1];
  KM_TRY(km_sample_make(row->search, index, NULL, &probe->sample));
  probe->sample.x = request->x;
  probe->has_sample = true;
  return KM_OK;
}

/* Whether a melt's solution lies below a sample. Solutions on one mesh share most of its error. */
static bool is_lower(const km_row *row, const km_state *state, const km_sample *sample) {
  return state->answer.mu[0] +
             km_level_error(row->problem, state->level, state->answer.ordering) / 30 <
         sample->mu[0] + (state->x - sample->x) * sample->slope;
}

/* If a move of the composition loses the phase, later moves are shorter. If a refinement fails, its
 * mesh may have pinned it, so a finer one is tried. If that fails too, the coarse solution may have
 * been false, and the probe starts again with all seeds. */
static km_status absorb_probe(km_row *row, const km_state *request, int64_t index) {
  const km_state *state = &row->search->states[index];
  km_branch_probe *probe = &row->tests[request->test].probes[request->index];
  const bool is_found =
      state->answer.finding == KM_STATE_FOUND && state->answer.branch == request->branch;
  const bool has_failed = request->is_refinement && state->answer.finding == KM_STATE_FAILED;
  const int moves = probe->sample.moves + (probe->has_sample && !request->is_refinement);
  probe->is_awaited = false;
  probe->was_continued |= state->start_distance <= KM_CONTINUATION_STEP;
  if (request->is_restart && probe->has_sample &&
      !(is_found && is_lower(row, state, &probe->sample))) {
    return KM_OK;
  }
  probe->is_closed &= !(request->is_restart && is_found);
  if (!probe->has_sample) {
    probe->attempts++;
    probe->finding = state->answer.finding == KM_STATE_FAILED ? KM_STATE_FAILED : KM_STATE_ABSENT;
    probe->start_distance = state->start_distance;
    probe->was_guided = request->relative >= 0;
    probe->has_melted = state->answer.has_melted;
    probe->was_thorough |= request->is_thorough;
  }
  if (is_found) {
    KM_TRY(km_sample_make(row->search, index, probe->has_sample ? &probe->sample : NULL,
                          &probe->sample));
    probe->sample.x = request->x;
    probe->has_sample = true;
    probe->has_stalled = false;
  } else if (has_failed && request->level < 0 && !probe->has_stalled) {
    probe->has_stalled = true;
  } else if (has_failed && !probe->was_thorough &&
             !km_branch_is_unnamed(row->problem, probe->branch)) {
    probe->has_sample = false;
    probe->needs_all_seeds = true;
    probe->finding = KM_STATE_FAILED;
  } else if (request->is_refinement) {
    probe->sample.is_stuck = has_failed;
    probe->has_sample = probe->sample.is_stuck;
    probe->is_closed = !probe->sample.is_stuck;
    probe->needs_seed =
        probe->is_closed && !state->answer.has_melted && probe->start_distance < KM_COLD_DISTANCE;
  } else if (probe->has_sample) {
    probe->radius = km_distance(row->problem->components, probe->sample.phi, request->phi) / 2.5;
  }
  probe->sample.moves = moves;
  return absorb_unnamed(row, request, index);
}

km_status km_request_probe(km_search *search, int test, int probe, km_state state, double slack) {
  km_row *row = search->rows[state.row];
  km_branch_probe *asker = &row->tests[test].probes[probe];
  const bool has_restarted = asker->was_led || asker->was_reseeded;
  state.test = test;
  state.index = probe;
  for (int64_t index = *list_of(search, state.branch); index >= 0;
       index = search->states[index].previous) {
    const km_state *other = &search->states[index];
    if (other->branch != state.branch || other->level != state.level || other->row < 0 ||
        km_search_distance(search, other, state.x, state.y, other->phi) > 0 ||
        km_distance(search->problem.components, other->phi, state.phi) > slack + 1e-12) {
      continue;
    }
    if (!other->is_solved && state.is_restart) {
      continue;
    }
    if (!other->is_solved) {
      return KM_OK; /* The same state is in an open round, and its answer will serve. */
    }
    if ((other->answer.finding == KM_STATE_FOUND && !has_restarted) ||
        (other->start_distance == state.start_distance && other->is_thorough == state.is_thorough &&
         other->relative == state.relative &&
         (!has_restarted || other->sources[0] == state.sources[0]))) {
      row->changed_at = ++search->clock;
      return absorb_probe(row, &state, index);
    }
  }
  asker->is_awaited = true;
  return km_search_append(search, &state);
}

/* A sample that melts when it is refined was no true solution, and becomes an absence. */
static km_status absorb_sample(km_row *row, int64_t index) {
  const km_state *state = &row->search->states[index];
  const bool is_found =
      state->answer.finding == KM_STATE_FOUND && state->answer.branch == state->branch;
  int curve = state->index;
  if (curve < 0 ||
      (is_found && !state->is_refinement &&
       row->curves[curve].is_tie_line_end != km_row_is_tie_line_end(row, state->x, state->phi))) {
    KM_TRY(km_row_find_curve(row, state->branch, state->x, state->phi, &curve));
  }
  km_sample *last = km_row_origin(row, state);
  if (is_found) {
    km_sample sample;
    KM_TRY(km_sample_make(row->search, index, last, &sample));
    return km_curve_add_sample(row, curve, &sample);
  }
  if (state->is_refinement && (last == NULL || last->state != state->sources[0])) {
    return KM_OK; /* Another state of the round has replaced the sample. */
  }
  if (state->is_refinement && !state->answer.has_melted) {
    last->is_stuck = true;
    return KM_OK;
  }
  km_curve *chosen = &row->curves[curve];
  if (state->is_refinement) {
    memmove(last, last + 1, (size_t)(chosen->samples + --chosen->count - last) * sizeof *last);
  }
  KM_GROW(&row->search->pool, chosen->absences, chosen->absence_count, chosen->absence_capacity);
  chosen->absences[chosen->absence_count++] = index;
  row->needs_dividing = true;
  return absorb_unnamed(row, state, index);
}

km_status km_search_absorb(km_search *search, int64_t index) {
  const km_state *state = &search->states[index];
  km_row *row = search->rows[state->row];
  row->changed_at = ++search->clock;
  return state->test >= 0 ? absorb_probe(row, state, index) : absorb_sample(row, index);
}
