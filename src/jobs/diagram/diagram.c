/* A diagram's life: its options, the rounds of its search, and its boundaries. */
#include <stdlib.h>
#include <string.h>

#include "core/ranks.h"
#include "jobs/diagram/job.h"

enum {
  MAX_ROWS = 1000,
  MAX_REFINEMENTS = 6,
  MAX_SCAN_POINTS = KM_MAX_KNOTS / 2 + 1
};

static const km_diagram_options default_options = {.size = sizeof default_options,
                                                   .rows = 11,
                                                   .refinements = 2,
                                                   .scan_points = 9,
                                                   .accuracy = 1e-5};

void km_diagram_options_fill(km_diagram_options *options, size_t size) {
  km_options_fill(options, size, &default_options, sizeof default_options);
}

km_thermodynamics km_diagram_uniform(const km_diagram *diagram, int curve, double x, double y) {
  km_thermodynamics state = {0};
  state.phi[curve] = diagram->plane.equilibrium == KM_EQUILIBRIUM_GRAND;
  if (km_plane_place(&diagram->plane, x, y, diagram->scratch) != KM_OK ||
      km_potential_uniform(&diagram->plane, diagram->scratch, &state) != KM_OK) {
    state.potential.value = INFINITY;
  }
  return state;
}

static km_tangent uniform(void *user, int curve, double x, double y) {
  return km_diagram_uniform(user, curve, x, y).potential;
}

static double promise(void *user, int curve, double x, double y) {
  km_diagram *diagram = user;
  double value = 0;
  if (diagram->planning == KM_OK &&
      km_plane_place(&diagram->plane, x, y, diagram->scratch) == KM_OK) {
    diagram->planning =
        km_candidate_promise(&diagram->candidates.list[curve], diagram->scratch, &value);
  }
  return value;
}

static km_status check_options(km_context *context, const km_diagram_options *options) {
  KM_REQUIRE(context,
             options->y.from == options->y.to || (options->rows >= 2 && options->rows <= MAX_ROWS),
             "%d rows are asked for; give 2 to %d", options->rows, MAX_ROWS);
  KM_REQUIRE(context, options->refinements >= 0 && options->refinements <= MAX_REFINEMENTS,
             "%d refinements are asked for; give 0 to %d", options->refinements, MAX_REFINEMENTS);
  KM_REQUIRE(context, options->scan_points >= 2 && options->scan_points <= MAX_SCAN_POINTS,
             "a scan of %d points is asked for; give 2 to %d", options->scan_points,
             MAX_SCAN_POINTS);
  KM_REQUIRE(context, options->accuracy >= 1e-8 && options->accuracy <= 1e-2,
             "the accuracy is %g; give 1e-8 to 1e-2 kT", options->accuracy);
  const double range = options->x.to - options->x.from;
  KM_REQUIRE(context,
             options->tolerance == 0 ||
                 (isfinite(options->tolerance) && options->tolerance >= 1e-7 * range),
             "the tolerance is %g; give at least 1e-7 of the range", options->tolerance);
  KM_REQUIRE(context, options->workers >= 0, "%d workers are asked for; give 0 or more",
             options->workers);
  return KM_OK;
}

static km_status check_names(km_context *context, const char *const names[2]) {
  for (int axis = 0; axis < 2; axis++) {
    KM_REQUIRE(context,
               km_diagram_key_is_free(names[axis]) && strcmp(names[0], names[1]) != 0 &&
                   strcmp(names[axis], axis == 0 ? "y" : "x") != 0,
               "'%.64s' will not do as the name of an axis, since results use it; give another",
               names[axis]);
  }
  return KM_OK;
}

/* The contour step hardly depends on the phase, so the last candidate stands for all. */
static km_status check_contours(const km_diagram *diagram) {
  const km_plane *plane = &diagram->plane;
  const km_target *target = &diagram->candidates.list[diagram->candidates.count - 1].target;
  for (int corner = 0; corner < (plane->is_triangle ? 3 : 4); corner++) {
    km_resolution resolution;
    KM_TRY(km_plane_place(plane, plane->ranges[0][corner % 2], plane->ranges[1][corner / 2],
                          diagram->scratch));
    KM_TRY(km_target_resolution(diagram->scratch, target, &target->structure->cell,
                                diagram->options.accuracy, &resolution));
    KM_TRY(km_resolution_check(diagram->scratch, &resolution));
  }
  return KM_OK;
}

static km_status open_search(km_diagram *diagram) {
  const km_diagram_options *options = &diagram->options;
  const km_plane *plane = &diagram->plane;
  const double range = options->x.to - options->x.from;
  km_search_problem problem = {.x = {options->x.from, options->x.to},
                               .y = {options->y.from, options->y.to},
                               .rows = options->y.from == options->y.to ? 1 : options->rows,
                               .is_triangle = options->is_triangle,
                               .nodes = options->scan_points,
                               .refinements = options->refinements,
                               .tolerance =
                                   options->tolerance > 0 ? options->tolerance : range / 1000,
                               .accuracy = options->accuracy,
                               .scan_accuracy = km_level_accuracy(diagram, 0),
                               .has_coexistence = plane->equilibrium == KM_EQUILIBRIUM_TANGENT,
                               .has_baseline = plane->equilibrium == KM_EQUILIBRIUM_TANGENT ||
                                               plane->equilibrium == KM_EQUILIBRIUM_SPLIT,
                               .curves = diagram->candidates.count,
                               .uniform_curves = diagram->candidates.uniform_count,
                               .user = diagram,
                               .uniform = uniform,
                               .promise = promise};
  for (int curve = problem.uniform_curves; curve < problem.curves; curve++) {
    const km_target *target = &diagram->candidates.list[curve].target;
    const km_cell *cell = target->guess != NULL ? &target->guess->cell : &target->structure->cell;
    problem.costly |= (uint64_t)(km_lattice_dimension(cell->lattice) == 3) << curve;
  }
  if (problem.has_coexistence) {
    km_plane_composition_limits(plane, problem.limits);
  }
  return km_search_open(diagram->pool.context, &problem, &diagram->search);
}

static km_status set_up(km_diagram *diagram, const km_mixture *mixture,
                        const km_diagram_options *given) {
  km_context *context = diagram->pool.context;
  km_diagram_options *options = &diagram->options;
  *options = default_options;
  KM_TRY(km_options_read(context, given, options, sizeof *options));
  KM_REQUIRE(context, mixture != NULL, "the mixture is NULL; give one");
  KM_TRY(km_plane_build(&diagram->pool, mixture, options, &diagram->plane));
  KM_TRY(check_options(context, options));
  KM_TRY(check_names(context, diagram->plane.names));
  KM_TRY(km_mixture_copy(context, diagram->plane.mixture, &diagram->scratch));
  KM_TRY(km_candidates_gather(&diagram->pool, &diagram->plane, options->candidate_count,
                              options->candidates, &diagram->candidates));
  KM_TRY(check_contours(diagram));
  if (options->journal_path != NULL) {
    char *path = NULL;
    KM_HOST_ARRAY(&diagram->pool, path, (int64_t)strlen(options->journal_path) + 1);
    options->journal_path = memcpy(path, options->journal_path, strlen(options->journal_path) + 1);
  }
  return open_search(diagram);
}

km_status km_diagram_create(km_context *context, const km_mixture *mixture,
                            const km_diagram_options *options, km_diagram **diagram) {
  KM_ALLOCATE(*diagram, km_new_object(context, sizeof **diagram));
  (*diagram)->pool.context = context;
  const km_status status = km_ranks_agree(context, set_up(*diagram, mixture, options));
  if (status != KM_OK) {
    km_diagram_destroy(*diagram);
    *diagram = NULL;
  }
  return status;
}

void km_diagram_destroy(km_diagram *diagram) {
  if (diagram == NULL) {
    return;
  }
  km_journal_close(&diagram->journal, !diagram->has_ended || diagram->has_lost_output);
  for (int64_t index = 0; index < diagram->record_count; index++) {
    free(diagram->records[index]);
  }
  free(diagram->records);
  free(diagram->text);
  km_search_close(&diagram->search);
  km_candidates_release(&diagram->candidates);
  km_mixture_destroy(diagram->scratch);
  km_pool_release(&diagram->pool);
  free(diagram);
}

static km_status run_search(km_diagram *diagram) {
  km_search *search = &diagram->search;
  KM_TRY(km_diagram_resume(diagram));
  for (;;) {
    const km_status planned = km_search_plan(search);
    KM_TRY(km_ranks_agree(diagram->pool.context, planned != KM_OK ? planned : diagram->planning));
    if (search->solved == search->count) {
      return KM_OK;
    }
    diagram->planned = km_search_forecast(search);
    KM_TRY(km_diagram_run_round(diagram, search->states + search->solved,
                                search->count - search->solved, search->solved));
    for (int64_t index = search->solved; index < search->count; index++) {
      const km_record *record = diagram->records[index];
      search->states[index].finding = (km_finding)record->finding;
      search->states[index].value = record->state.potential.value;
      search->states[index].slope = record->state.potential.slope;
    }
  }
}

static void add_boundary(km_diagram *diagram, const km_row *row, int region,
                         const km_boundary *found) {
  km_diagram_boundary *own = &diagram->boundaries[diagram->boundary_count];
  *own = (km_diagram_boundary){.kind = found->is_limit                 ? KM_BOUNDARY_LIMIT
                                       : row->problem->has_coexistence ? KM_BOUNDARY_COEXISTENCE
                                                                       : KM_BOUNDARY_CROSSING,
                               .x = {found->x[0], found->x[row->problem->has_coexistence]},
                               .y = row->y,
                               .error = found->interpolation_error + found->resolution_error};
  for (int side = 0; side < 2; side++) {
    const int curve = row->regions[region + side].curve;
    own->between[side] = curve == KM_NO_CURVE ? "none" : diagram->candidates.list[curve].name;
    own->domain_monomers[side] =
        curve == KM_NO_CURVE ? -1 : km_candidate_monomer(&diagram->candidates.list[curve]);
  }
  diagram->origins[diagram->boundary_count++] = (km_boundary_origin){row, region, -1};
}

/* Rows that a stopped run has not finished are left out. */
static km_status list_boundaries(km_diagram *diagram) {
  const km_search *search = &diagram->search;
  int64_t room = 1;
  for (int place = 0; place < search->row_count; place++) {
    room += search->rows[place].region_count;
  }
  KM_HOST_ARRAY(&diagram->pool, diagram->boundaries, room);
  KM_HOST_ARRAY(&diagram->pool, diagram->origins, room);
  for (int place = 0; place < search->row_count; place++) {
    const km_row *row = km_search_row(search, place);
    for (int region = 0; region + 1 < row->region_count && row->stage == KM_ROW_DONE; region++) {
      const km_boundary found = km_row_boundary(row, region);
      if (found.is_in_range) {
        add_boundary(diagram, row, region, &found);
      }
    }
  }
  return KM_OK;
}

static km_status solve_tie_lines(km_diagram *diagram) {
  const int64_t first = diagram->search.count;
  km_state *states = NULL;
  int64_t count = 0;
  KM_HOST_ARRAY(&diagram->pool, states, diagram->boundary_count + 1);
  for (int64_t index = 0; index < diagram->boundary_count; index++) {
    km_boundary_origin *origin = &diagram->origins[index];
    const km_boundary found = km_row_boundary(origin->row, origin->region);
    if (!found.is_limit) {
      km_state *state = &states[count];
      *state = (km_state){.level = KM_TIE_LINE_LEVEL, .x = found.x[0], .y = origin->row->y};
      for (int side = 0; side < 2; side++) {
        const km_knot *knot = km_curve_nearest(&origin->row->curves[found.curves[side]], state->x);
        state->sources[side] = knot == NULL ? -1 - found.curves[side] : knot->state;
        state->curve = knot == NULL ? state->curve : found.curves[side];
      }
      origin->tie_line = first + count++;
    }
  }
  diagram->planned = first + count;
  KM_TRY(count == 0 ? KM_OK : km_diagram_run_round(diagram, states, count, first));
  for (int64_t index = 0; index < diagram->boundary_count; index++) {
    const int64_t tie_line = diagram->origins[index].tie_line;
    if (tie_line >= 0 && diagram->records[tie_line]->finding == KM_STATE_FOUND) {
      diagram->boundaries[index].kind = KM_BOUNDARY_COEXISTENCE;
    }
  }
  return KM_OK;
}

/* The part of a region that is in the row's range, and beyond its boundaries' error bars. */
static void find_sure_part(const km_row *row, int region, double x[2]) {
  for (int end = 0; end < 2; end++) {
    const int before = region + end - 1;
    x[end] = row->regions[region].ends[end];
    if (before >= 0 && before + 1 < row->region_count) {
      const km_boundary found = km_row_boundary(row, before);
      x[end] += (1 - 2 * end) * (found.interpolation_error + found.resolution_error);
    }
  }
  x[0] = fmax(x[0], row->range[0]);
  x[1] = fmin(x[1], row->range[1]);
}

/* A liquid past its spinodal is the lowest only because something was left out. */
static km_status check_liquids(km_diagram *diagram) {
  const km_search *search = &diagram->search;
  KM_HOST_ARRAY(&diagram->pool, diagram->unstable_points,
                (int64_t)search->row_count * KM_MAX_REGIONS);
  for (int place = 0; place < search->row_count; place++) {
    const km_row *row = km_search_row(search, place);
    for (int region = 0; region < row->region_count; region++) {
      const int curve = row->regions[region].curve;
      if (curve != KM_NO_CURVE && curve < search->problem.uniform_curves) {
        double x[2];
        bool is_found = false;
        find_sure_part(row, region, x);
        KM_TRY(km_find_instability(&diagram->plane, x, row->y,
                                   &diagram->unstable_points[diagram->unstable_count], &is_found));
        diagram->unstable_count += is_found;
      }
    }
  }
  if (diagram->unstable_count > 0) {
    const km_soft_point *first = diagram->unstable_points;
    KM_DIAGRAM_WARN(diagram,
                    "dis is unstable in %d of its regions, as at %s = %g, %s = %g, where %s",
                    diagram->unstable_count, diagram->plane.names[0], first->place[0],
                    diagram->plane.names[1], first->place[1],
                    first->wavenumber > 0
                        ? "it orders; add candidates, or scan more densely"
                        : "it demixes; make x the composition of two species, or give each a mu");
  }
  return KM_OK;
}

static km_status judge(const km_diagram *diagram) {
  const char *const *names = diagram->plane.names;
  const km_diagram_boundary *lost = NULL;
  int vague = 0;
  for (int64_t index = 0; index < diagram->boundary_count; index++) {
    const km_boundary_origin *origin = &diagram->origins[index];
    const km_diagram_boundary *own = &diagram->boundaries[index];
    lost = lost == NULL && km_row_boundary(origin->row, origin->region).has_failure ? own : lost;
    vague += own->error > diagram->search.problem.tolerance;
  }
  if (vague > 0) {
    KM_DIAGRAM_WARN(diagram,
                    "the error bars of %d boundaries exceed the tolerance of %g; ask for a better "
                    "accuracy",
                    vague, diagram->search.problem.tolerance);
  }
  return lost == NULL
             ? KM_OK
             : KM_FAIL(
                   diagram->pool.context, KM_ERROR_CONVERGENCE,
                   "states failed at the boundary between %s and %s at %s = %g, %s = %g, so it "
                   "may lie elsewhere; see the failures in the result, and try another accuracy",
                   lost->between[0], lost->between[1], names[0], lost->x[0], names[1], lost->y);
}

static km_status solve(km_diagram *diagram) {
  km_context *context = diagram->pool.context;
  const km_status status = run_search(diagram);
  memcpy(diagram->message, context->message, sizeof diagram->message);
  KM_TRY(km_ranks_agree(context, list_boundaries(diagram)));
  if (status != KM_OK) {
    return KM_FAIL(context, status, "%s", diagram->message);
  }
  const km_equilibrium equilibrium = diagram->plane.equilibrium;
  if (equilibrium == KM_EQUILIBRIUM_SPLIT || equilibrium == KM_EQUILIBRIUM_GRAND) {
    KM_TRY(solve_tie_lines(diagram));
  }
  KM_TRY(km_find_critical_points(context, &diagram->plane, diagram->critical_points,
                                 &diagram->critical_count));
  KM_TRY(check_liquids(diagram));
  diagram->has_ended = true;
  return judge(diagram);
}

km_status km_diagram_solve(km_diagram *diagram) {
  km_context *context = diagram->pool.context;
  KM_REQUIRE(context, !diagram->has_run, "this diagram has been solved; create another");
  diagram->has_run = true;
  diagram->start = km_seconds();
  diagram->status = solve(diagram);
  diagram->seconds = km_seconds() - diagram->start;
  km_crew_destroy(diagram->crew);
  diagram->crew = NULL;
  if (!diagram->has_ended && diagram->journal.stream != NULL) {
    km_set_message(context, "%s; the finished states are in %s, and the same job resumes from them",
                   context->message, diagram->journal.path);
  }
  memcpy(diagram->message, context->message, sizeof diagram->message);
  return diagram->status;
}

int64_t km_diagram_boundary_count(const km_diagram *diagram) {
  return diagram->boundary_count;
}

const km_diagram_boundary *km_diagram_boundaries(const km_diagram *diagram) {
  return diagram->boundaries;
}
