/* A diagram's JSON result (docs/diagrams.md). The tables are written from it. */
#include <string.h>

#include "formats/pscf/parameter.h"
#include "jobs/diagram/job.h"
#include "scft/diagram/landmarks.h"

static const char *const reserved_keys[] = {
    "",      "between",   "cell",       "coexistence", "domain_monomer", "domain_monomers",
    "ds",    "error",     "fHelmholtz", "became",      "kind",           "level",
    "mesh",  "message",   "mde_solves", "mu",          "phase",          "phases",
    "phi",   "potential", "pressure",   "q",           "regions",        "seconds",
    "slope", "tied",      "x_error",    "y_error"};

bool km_diagram_key_is_free(const char *name) {
  bool is_free = true;
  for (size_t index = 0; index < sizeof reserved_keys / sizeof *reserved_keys; index++) {
    is_free &= strcmp(name, reserved_keys[index]) != 0;
  }
  return is_free;
}

/* Returns an object with the coordinates, both under the axes' names and as x and y, followed by
 * the keys of `rest`. It takes over the reference to `rest`. */
static json_t *located(const km_diagram *diagram, double x, double y, json_t *rest) {
  json_auto_t *x_name = km_json_text(diagram->plane.names[0]);
  json_auto_t *y_name = km_json_text(diagram->plane.names[1]);
  json_auto_t *object = json_pack("{sf sf sf sf}", json_string_value(y_name), y,
                                  json_string_value(x_name), x, "x", x, "y", y);
  return json_object_update_new(object, rest) == 0 ? json_incref(object) : NULL;
}

static json_t *name_of(const km_diagram *diagram, int branch) {
  return km_json_text(km_diagram_branch_name(diagram, branch));
}

static json_t *describe_monomer(int monomer) {
  return monomer < 0 ? json_null() : json_integer(monomer);
}

static const km_candidate *candidate_of(const km_diagram *diagram, int branch) {
  return &diagram->candidates.list[branch % diagram->candidates.count];
}

/* The names of the phases that stay within the accuracy of the stable one all across a one-phase
 * region. A solution that several branches reach is not tied with itself. */
static json_t *tied_names(const km_diagram *diagram, const km_row *row, int region) {
  const km_branch *branches = diagram->candidates.branches;
  const km_region *own = region < 0 || region >= row->region_count ? NULL : &row->regions[region];
  json_t *names = json_array();
  if (own == NULL || own->cause != KM_KNOWN || own->phases.count != 1) {
    return names;
  }
  const int stable = own->phases.branches[0];
  int last = -1;
  for (int branch = 0; branch < diagram->candidates.count; branch++) {
    const bool is_itself =
        stable >= 0 && branches[branch].group == branches[stable % diagram->candidates.count].group;
    if (!is_itself && branches[branch].structure != last &&
        km_row_is_tied(row, branch, own->ends)) {
      last = branches[branch].structure;
      km_json_append(&names, name_of(diagram, branch));
    }
  }
  return names;
}

static json_t *describe_axis(const km_plane *plane, int axis) {
  json_t *terms = json_array();
  for (int index = 0; index < plane->count; index++) {
    if (plane->rates[axis][index] != 0) {
      km_json_append(&terms, json_pack("{ss sf sf}", "parameter",
                                       km_parameter_show(plane->parameters[index]).text, "start",
                                       plane->starts[index], "rate", plane->rates[axis][index]));
    }
  }
  return json_pack("{so sf sf so}", "name", km_json_text(plane->names[axis]), "from",
                   plane->ranges[axis][0], "to", plane->ranges[axis][1], "parameters", terms);
}

/* Describes a branch near x in a row, or by its starting guess if `row` is NULL. */
static json_t *describe_branch(const km_diagram *diagram, const km_row *row, int branch, double x) {
  json_t *own = json_pack("{so so so}", "phase", name_of(diagram, branch), "domain_monomer",
                          describe_monomer(km_diagram_domain_monomer(diagram, row, branch, x)),
                          "domains", km_diagram_describe_domains(diagram, branch));
  if (branch >= diagram->candidates.count) {
    km_json_add(&own, "grown_from", km_json_text(candidate_of(diagram, branch)->name));
  }
  return own;
}

static json_t *describe_candidates(const km_diagram *diagram) {
  json_t *list = json_array();
  for (int branch = diagram->candidates.has_liquid ? KM_LIQUID : 0;
       branch < diagram->candidates.count; branch++) {
    km_json_append(&list, describe_branch(diagram, NULL, branch, 0));
  }
  return list;
}

static json_t *describe_region(const km_diagram *diagram, const km_row *row, int region) {
  static const char *const causes[] = {NULL, "unstable liquid", "lost phase", "no end"};
  const km_region *own = &row->regions[region];
  const bool is_known = own->cause == KM_KNOWN;
  json_t *result = describe_branch(
      diagram, row, is_known && own->phases.count == 1 ? own->phases.branches[0] : KM_NO_BRANCH,
      km_region_middle(own));
  if (!is_known) {
    km_json_add(&result, "phase", json_string("unknown"));
    km_json_add(&result, "cause", json_string(causes[own->cause]));
  }
  km_json_add(&result, "from", json_real(own->ends[0]));
  km_json_add(&result, "to", json_real(own->ends[1]));
  km_json_add(&result, "tied", tied_names(diagram, row, region));
  return result;
}

static json_t *describe_rows(const km_diagram *diagram) {
  json_t *rows = json_array();
  for (int place = 0; place < diagram->search.row_count; place++) {
    const km_row *row = km_search_row(&diagram->search, place);
    if (!km_row_is_finished(row)) {
      continue;
    }
    json_t *regions = json_array();
    json_t *coexistences = json_array();
    for (int region = 0; region < row->region_count; region++) {
      const km_region *own = &row->regions[region];
      if (own->cause == KM_KNOWN && own->phases.count > 1) {
        km_json_append(&coexistences, km_diagram_describe_coexistence(diagram, row, own));
      } else {
        km_json_append(&regions, describe_region(diagram, row, region));
      }
    }
    km_json_append(&rows,
                   json_pack("{sf sf sf so so}", "y", row->y, "from", row->range[0], "to",
                             row->range[1], "regions", regions, "coexistences", coexistences));
  }
  return rows;
}

static json_t *describe_boundaries(const km_diagram *diagram) {
  static const char *const kinds[] = {"crossing", "coexistence", "limit"};
  json_t *list = json_array();
  for (int64_t index = 0; index < diagram->boundary_count; index++) {
    const km_diagram_boundary *own = &diagram->boundaries[index];
    const km_boundary_origin *origin = &diagram->origins[index];
    json_t *rest = json_pack(
        "{s[oo] so ss s[oo] s[oo] so}", "between", km_json_text(own->between[0]),
        km_json_text(own->between[1]), "error", km_json_real(own->error), "kind", kinds[own->kind],
        "domain_monomers", describe_monomer(own->domain_monomers[0]),
        describe_monomer(own->domain_monomers[1]), "tied",
        tied_names(diagram, origin->row, origin->regions[0]),
        tied_names(diagram, origin->row, origin->regions[1]), "coexistence",
        own->kind == KM_BOUNDARY_COEXISTENCE ? km_diagram_describe_tie_line(diagram, index)
                                             : json_null());
    km_json_append(&list, located(diagram, (own->x[0] + own->x[1]) / 2, own->y, rest));
  }
  return list;
}

static void add_triple_points(const km_diagram *diagram, const km_row *row, const km_row *other,
                              json_t **list) {
  for (int region = 0; region < row->region_count; region++) {
    km_triple_point point;
    if (!km_row_is_finished(row) || !km_row_is_finished(other) ||
        !km_find_triple_point(row, region, other, &point)) {
      continue;
    }
    json_t *names = json_array();
    json_t *monomers = json_array();
    for (int index = 0; index < 3; index++) {
      const int branch = point.branches[index];
      km_json_append(&names, name_of(diagram, branch));
      km_json_append(&monomers,
                     describe_monomer(km_diagram_domain_monomer(diagram, row, branch, point.x)));
    }
    km_json_append(list, located(diagram, point.x, point.y,
                                 json_pack("{so so so so}", "phases", names, "domain_monomers",
                                           monomers, "x_error", km_json_real(point.x_error),
                                           "y_error", km_json_real(point.y_error))));
  }
}

static json_t *describe_triple_points(const km_diagram *diagram) {
  json_t *list = json_array();
  for (int place = 1; place < diagram->search.row_count; place++) {
    const km_row *below = km_search_row(&diagram->search, place - 1);
    const km_row *above = km_search_row(&diagram->search, place);
    add_triple_points(diagram, below, above, &list);
    add_triple_points(diagram, above, below, &list);
  }
  return list;
}

static json_t *describe_soft_points(const km_diagram *diagram, int count,
                                    const km_soft_point *points) {
  json_t *list = json_array();
  for (int index = 0; index < count; index++) {
    const km_soft_point *own = &points[index];
    km_json_append(&list, located(diagram, own->place[0], own->place[1],
                                  json_pack("{sf}", "q", own->wavenumber)));
  }
  return list;
}

/* The derivative of the potential along x: the slope at fixed composition, plus mu dphi/dx for each
 * volume fraction that moves. */
static double slope_of(const km_diagram *diagram, const km_solution *own) {
  const km_plane *plane = &diagram->plane;
  const int open = plane->closed < plane->species;
  double slope = own->answer.slope;
  for (int index = 0; index < plane->count; index++) {
    for (int c = 0; c < plane->closed && km_parameter_is_phi(plane->parameters[index]); c++) {
      if (plane->order[c] == km_parameter_species(plane->mixture, plane->parameters[index])) {
        slope += plane->rates[0][index] *
                 (own->answer.mu[c] - open * own->answer.mu[plane->components - 1]);
      }
    }
  }
  return slope;
}

static json_t *describe_solution(const km_diagram *diagram, const km_solution *own) {
  const km_potential *potential = &own->potential;
  const int species = km_species_count(diagram->plane.mixture);
  const double size = diagram->plane.size;
  json_t *mesh = km_json_integers(own->resolution.mesh.dimension, own->resolution.mesh.size);
  return json_pack(
      "{so so so so so so so so so sI}", "fHelmholtz", km_json_real(potential->helmholtz),
      "pressure", km_json_real(potential->pressure), "cell",
      km_json_reals(km_lattice_parameter_count(own->cell.lattice), own->cell.parameters), "phi",
      km_json_reals(species, own->phi), "mu", km_json_reals(species, own->mu), "potential",
      km_json_real(size * potential->value), "slope", km_json_real(slope_of(diagram, own)), "mesh",
      mesh, "ds", km_json_real(own->resolution.ds), "mde_solves", (json_int_t)own->solves);
}

/* A coarse probe gets few iterations and often tries a phase that does not exist there. So one
 * that fails is listed as an absence, not as a failure. */
static bool is_unreached(const km_record *record) {
  return record->level < 0 && record->solution.answer.finding == KM_STATE_FAILED;
}

static json_t *describe_states(const km_diagram *diagram, km_finding finding) {
  json_t *list = json_array();
  for (int64_t index = 0; index < diagram->started; index++) {
    const km_record *record = diagram->records[index];
    if (record == NULL ||
        (is_unreached(record) ? KM_STATE_ABSENT : record->solution.answer.finding) != finding) {
      continue;
    }
    const km_answer *answer = &record->solution.answer;
    const int monomer = finding == KM_STATE_FOUND && answer->monomer >= 0
                            ? answer->monomer
                            : km_diagram_domain_monomer(diagram, NULL, answer->branch, 0);
    json_auto_t *state =
        json_pack("{so so si sf}", "phase", name_of(diagram, answer->branch), "domain_monomer",
                  describe_monomer(monomer), "level", record->level, "seconds", record->seconds);
    json_t *rest =
        finding == KM_STATE_FOUND
            ? describe_solution(diagram, &record->solution)
            : json_pack("{so}", finding == KM_STATE_ABSENT ? "became" : "message",
                        km_json_text(is_unreached(record) ? "unreached" : record->solution.note));
    const bool is_whole = json_object_update_new(state, rest) == 0;
    km_json_append(&list,
                   located(diagram, record->x, record->y, is_whole ? json_incref(state) : NULL));
  }
  return list;
}

void km_diagram_keep_warning(void *user, const char *message) {
  km_diagram *diagram = user;
  diagram->has_lost_warning |=
      km_text_list_add(&diagram->pool, &diagram->warnings, message) == NULL;
  if (diagram->options.on_warning != NULL && km_context_rank(diagram->pool.context) == 0) {
    diagram->options.on_warning(diagram->options.user, message);
  }
}

/* Lists the warnings of the caller's job, if there is one, and those of the diagram. */
static json_t *describe_warnings(const km_diagram *diagram) {
  const km_job_record *job = diagram->pool.context->job;
  json_t *list = diagram->has_lost_warning ? NULL : km_json_warnings(diagram->pool.context);
  for (const km_text_list *own = diagram->warnings; own != NULL; own = own->next) {
    if (job == NULL || !km_text_list_has(job->warnings, own->text)) {
      km_json_append(&list, km_json_text(own->text));
    }
  }
  return list;
}

json_t *km_diagram_describe(const km_diagram *diagram) {
  const km_plane *plane = &diagram->plane;
  const km_search *search = &diagram->search;
  json_auto_t *details = json_pack(
      "{s{so so sb} so sf sf si si sI so so so so so so so so}", "axes", "x",
      describe_axis(plane, 0), "y", describe_axis(plane, 1), "triangle", plane->is_triangle,
      "candidates", describe_candidates(diagram), "accuracy", search->problem.accuracy, "tolerance",
      search->problem.tolerance, "ranks", km_context_rank_count(diagram->pool.context), "rounds",
      search->rounds, "resumed_states", (json_int_t)diagram->resumed, "boundaries",
      describe_boundaries(diagram), "triple_points", describe_triple_points(diagram),
      "critical_points",
      describe_soft_points(diagram, diagram->critical_count, diagram->critical_points),
      "unstable_liquids",
      describe_soft_points(diagram, diagram->unstable_count, diagram->unstable_points), "rows",
      describe_rows(diagram), "failures", describe_states(diagram, KM_STATE_FAILED), "absences",
      describe_states(diagram, KM_STATE_ABSENT), "points",
      describe_states(diagram, KM_STATE_FOUND));
  km_json_add(&details, "warnings", describe_warnings(diagram));
  if (diagram->status != KM_OK) {
    km_json_add(&details, "message", km_json_text(diagram->message));
  }
  return km_json_result(diagram->pool.context, "phases", diagram->status == KM_OK, diagram->seconds,
                        details);
}
