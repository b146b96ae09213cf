/* Creating and solving a diagram: its options, the rounds of its search, and its outcome. */
#include <stdlib.h>
#include <string.h>

#include "core/print.h"
#include "core/ranks.h"
#include "jobs/diagram/job.h"

enum {
  MAX_ROWS = 1000,
  MAX_REFINEMENTS = 6
};

static const km_diagram_options default_options = {.size = sizeof default_options,
                                                   .rows = 11,
                                                   .refinements = 2,
                                                   .scan_points = 9,
                                                   .accuracy = 1e-5,
                                                   .least_fraction = 0.1};

void km_diagram_options_fill(km_diagram_options *options, size_t size) {
  km_options_fill(options, size, &default_options, sizeof default_options);
}

/* Sets diagram->scratch to the mixture at (x, y), which is valid as all corners were checked. */
static void move_to(km_diagram *diagram, double x, double y) {
  const km_status status = km_plane_place(&diagram->plane, x, y, diagram->scratch);
  diagram->planning = diagram->planning == KM_OK ? status : diagram->planning;
}

static void describe(void *user, double x, double y, km_medium *medium) {
  km_diagram *diagram = user;
  move_to(diagram, x, y);
  km_plane_describe(&diagram->plane, diagram->scratch, medium);
}

static double find_instability(km_diagram *diagram, int branch, double x, double y,
                               const double *phi) {
  km_rpa_mode mode = {0};
  move_to(diagram, x, y);
  if (diagram->planning == KM_OK && branch == KM_LIQUID) {
    diagram->planning = km_plane_softest_mode(&diagram->plane, diagram->scratch, phi, &mode);
  } else if (diagram->planning == KM_OK) {
    km_plane_compose(&diagram->plane, phi, diagram->scratch);
    diagram->planning =
        km_candidate_instability(&diagram->candidates, branch % diagram->candidates.count,
                                 diagram->scratch, &mode.chi_over_spinodal);
  }
  return mode.chi_over_spinodal;
}

static double instability(void *user, int branch, double x, double y, const double *phi) {
  km_diagram *diagram = user;
  /* The offset keeps every question apart from the zeros of an empty place. */
  km_known_instability asked = {.question = {branch + 0.5, x, y}};
  const int count = branch == KM_LIQUID ? diagram->plane.species : diagram->plane.components;
  memcpy(asked.question + 3, phi, (size_t)count * sizeof *phi);
  km_known_instability *known =
      &diagram->known[km_hash(0, asked.question, sizeof asked.question) % KM_KNOWN_INSTABILITIES];
  if (!(km_distance(3 + KM_MAX_PLANE_SPECIES, known->question, asked.question) == 0)) {
    asked.value = find_instability(diagram, branch, x, y, phi);
    *known = asked;
  }
  return known->value;
}

static double cost(void *user, const km_state *state) {
  km_diagram *diagram = user;
  const km_state_task task = km_diagram_task(diagram, state);
  return km_state_seconds(&task, diagram->scratch);
}

static km_status check_options(km_context *context, const km_diagram_options *options) {
  KM_REQUIRE(context,
             options->y.from == options->y.to || (options->rows >= 2 && options->rows <= MAX_ROWS),
             "%d rows are asked for; give 2 to %d", options->rows, MAX_ROWS);
  KM_REQUIRE(context, options->refinements >= 0 && options->refinements <= MAX_REFINEMENTS,
             "%d refinements are asked for; give 0 to %d", options->refinements, MAX_REFINEMENTS);
  KM_REQUIRE(context, options->scan_points >= 2 && options->scan_points <= KM_MAX_SCAN_POINTS,
             "a scan of %d points is asked for; give 2 to %d", options->scan_points,
             KM_MAX_SCAN_POINTS);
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

/* Refuses too many contour steps. ds hardly depends on the phase, so one candidate is checked. */
static km_status check_contours(const km_diagram *diagram) {
  const km_plane *plane = &diagram->plane;
  const int corners = diagram->candidates.count == 0 ? 0 : plane->is_triangle ? 3 : 4;
  for (int corner = 0; corner < corners; corner++) {
    const km_target *target = &diagram->candidates.list->target;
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
  const km_search_problem problem = {.x = {options->x.from, options->x.to},
                                     .y = {options->y.from, options->y.to},
                                     .rows = options->y.from == options->y.to ? 1 : options->rows,
                                     .is_triangle = options->is_triangle,
                                     .nodes = options->scan_points,
                                     .refinements = options->refinements,
                                     .tolerance =
                                         options->tolerance > 0 ? options->tolerance : range / 1000,
                                     .accuracy = options->accuracy,
                                     .species = plane->species,
                                     .components = plane->components,
                                     .copolymers = km_plane_copolymers(plane),
                                     .moves_only_amounts = {km_plane_moves_only_amounts(plane, 0),
                                                            km_plane_moves_only_amounts(plane, 1)},
                                     .has_liquid = diagram->candidates.has_liquid,
                                     .is_complete = diagram->candidates.is_complete,
                                     .branch_count = diagram->candidates.count,
                                     .branches = diagram->candidates.branches,
                                     .user = diagram,
                                     .describe = describe,
                                     .instability = instability,
                                     .cost = cost};
  KM_HOST_ARRAY(&diagram->pool, diagram->known, KM_KNOWN_INSTABILITIES);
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
  KM_TRY(km_diagram_gather_candidates(diagram));
  KM_TRY(check_contours(diagram));
  if (options->journal_path != NULL) {
    KM_TRY(
        km_pool_copy_text(&diagram->pool, options->journal_path, SIZE_MAX, &options->journal_path));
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
  for (int index = 0; index < diagram->custom_count; index++) {
    km_custom_release(&diagram->customs[index]);
  }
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
    if (km_search_has_ended(search)) {
      return KM_OK;
    }
    diagram->planned = km_search_forecast(search);
    KM_TRY(km_diagram_run_rounds(diagram));
    for (int place = 0; place < search->row_count; place++) {
      const km_row *row = search->rows[place];
      for (int index = row->round[0]; index < row->round[1] && km_row_is_due(row); index++) {
        search->states[index].answer = diagram->records[index]->solution.answer;
        search->states[index].response = diagram->records[index]->solution.response;
      }
    }
  }
}

static km_status add_unstable_point(km_diagram *diagram, const km_row *row, double x) {
  km_equilibrium stable;
  km_rpa_mode mode;
  km_row_equilibrium(row, x, &stable);
  KM_TRY(km_plane_softest_mode(&diagram->plane, diagram->scratch, stable.members[0].phi, &mode));
  diagram->unstable_points[diagram->unstable_count++] =
      (km_soft_point){{x, row->y}, sqrt(mode.square)};
  return KM_OK;
}

static km_status refuse_unknown(const km_diagram *diagram, const km_row *row,
                                const km_region *region, int count) {
  const char *const *names = diagram->plane.names;
  char cause[256];
  if (region->cause == KM_UNKNOWN_UNSTABLE_LIQUID) {
    snprintf(cause, sizeof cause,
             "the liquid is past its spinodal and no candidate is lower; add %s",
             diagram->search.problem.is_complete ? "a field file of the phase that forms"
                                                 : "candidates");
  } else if (region->cause == KM_UNKNOWN_LOST_PHASE) {
    snprintf(cause, sizeof cause,
             "%.64s was the lowest phase and could be followed no further; see the absences and "
             "failures in the result",
             km_diagram_branch_name(diagram, region->lost_branch));
  } else {
    snprintf(cause, sizeof cause,
             "the search did not come to rest; try a narrower range, or another accuracy");
  }
  char place[128] = "";
  if (diagram->search.problem.rows > 1) {
    km_format(place, sizeof place, " at %.64s = %g", names[1], row->y);
  }
  return KM_FAIL(diagram->pool.context, KM_ERROR_CONVERGENCE,
                 "the stable phase is unknown in %d region%s, as from %s = %g to %g%s, where %s",
                 count, count == 1 ? "" : "s", names[0], region->ends[0], region->ends[1], place,
                 cause);
}

static km_status check_regions(km_diagram *diagram) {
  const km_search *search = &diagram->search;
  KM_HOST_ARRAY(&diagram->pool, diagram->unstable_points,
                (int64_t)search->row_count * KM_MAX_REGIONS);
  const km_row *first_row = NULL;
  const km_region *first = NULL;
  int count = 0;
  for (int place = 0; place < search->row_count; place++) {
    const km_row *row = km_search_row(search, place);
    for (const km_region *own = row->regions; own < row->regions + row->region_count; own++) {
      if (own->cause != KM_KNOWN && count++ == 0) {
        first_row = row;
        first = own;
      }
      KM_TRY(own->cause == KM_UNKNOWN_UNSTABLE_LIQUID
                 ? add_unstable_point(diagram, row, own->worst_x)
                 : KM_OK);
    }
  }
  return first == NULL ? KM_OK : refuse_unknown(diagram, first_row, first, count);
}

/* Warns of error bars above the tolerance. Tie lines that reach outside the range do not count. */
static void warn_of_errors(km_diagram *diagram) {
  int vague = 0;
  for (int64_t index = 0; index < diagram->boundary_count; index++) {
    const km_diagram_boundary *own = &diagram->boundaries[index];
    const double *range = diagram->origins[index].row->range;
    vague += own->error > diagram->search.problem.tolerance && own->x[0] >= range[0] &&
             own->x[1] <= range[1];
  }
  if (vague > 0) {
    KM_DIAGRAM_WARN(diagram,
                    "the error bars of %d boundaries exceed the tolerance of %g; ask for a better "
                    "accuracy",
                    vague, diagram->search.problem.tolerance);
  }
}

static km_status solve(km_diagram *diagram) {
  km_context *context = diagram->pool.context;
  const km_status status = run_search(diagram);
  memcpy(diagram->message, context->message, sizeof diagram->message);
  km_diagram_end_rounds(diagram);
  km_search_finish(&diagram->search);
  KM_TRY(km_ranks_agree(context, km_diagram_list_boundaries(diagram)));
  if (status != KM_OK) {
    return KM_FAIL(context, status, "%s", diagram->message);
  }
  KM_TRY(diagram->planning);
  KM_TRY(km_find_critical_points(context, &diagram->plane, diagram->critical_points,
                                 &diagram->critical_count));
  warn_of_errors(diagram);
  const km_status outcome = check_regions(diagram);
  diagram->has_ended = outcome == KM_OK || outcome == KM_ERROR_CONVERGENCE;
  return outcome;
}

km_status km_diagram_solve(km_diagram *diagram) {
  km_context *context = diagram->pool.context;
  KM_REQUIRE(context, !diagram->has_run, "this diagram has been solved; create another");
  diagram->has_run = true;
  diagram->start = km_seconds();
  diagram->status = solve(diagram);
  diagram->seconds = km_seconds() - diagram->start;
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
