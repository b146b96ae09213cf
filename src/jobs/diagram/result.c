/* A diagram's JSON result (docs/diagrams.md). The tables are written from it. */
#include <string.h>

#include "jobs/diagram/job.h"
#include "jobs/diagram/search/landmarks.h"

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

/* Takes over `item`. A list that has run out of memory becomes NULL, and stays so. */
/* Takes over `rest`, and puts the coordinates before its keys, under both of their names. */
static json_t *located(const km_diagram *diagram, double x, double y, json_t *rest) {
  json_t *names[2] = {km_json_text(diagram->plane.names[0]), km_json_text(diagram->plane.names[1])};
  json_t *object = json_pack("{sf sf sf sf}", json_string_value(names[1]), y,
                             json_string_value(names[0]), x, "x", x, "y", y);
  json_decref(names[0]);
  json_decref(names[1]);
  if (json_object_update_new(object, rest) != 0) {
    json_decref(object);
    return NULL;
  }
  return object;
}

static json_t *name_of(const km_diagram *diagram, int curve) {
  return km_json_text(curve == KM_NO_CURVE ? "none" : diagram->candidates.list[curve].name);
}

static json_t *monomer_of(const km_diagram *diagram, int curve) {
  const int monomer =
      curve == KM_NO_CURVE ? -1 : km_candidate_monomer(&diagram->candidates.list[curve]);
  return monomer < 0 ? json_null() : json_integer(monomer);
}

/* The candidates of one structure follow one another, and share a name. */
static json_t *tied_names(const km_diagram *diagram, const km_region *region) {
  json_t *names = json_array();
  const char *last = NULL;
  for (int curve = 0; curve < diagram->candidates.count; curve++) {
    if (km_set_has(region->tied, curve) && diagram->candidates.list[curve].name != last) {
      last = diagram->candidates.list[curve].name;
      km_json_append(&names, name_of(diagram, curve));
    }
  }
  return names;
}

static json_t *describe_axis(const km_plane *plane, int axis) {
  json_t *terms = json_array();
  for (const km_plane_term *term = plane->terms; term < plane->terms + plane->count; term++) {
    if (term->rates[axis] != 0) {
      km_json_append(&terms,
                     json_pack("{ss sf sf}", "parameter", km_parameter_show(term->parameter).text,
                               "start", term->start, "rate", term->rates[axis]));
    }
  }
  return json_pack("{so sf sf so}", "name", km_json_text(plane->names[axis]), "from",
                   plane->ranges[axis][0], "to", plane->ranges[axis][1], "parameters", terms);
}

static json_t *describe_candidates(const km_diagram *diagram) {
  json_t *list = json_array();
  const int uniform = diagram->candidates.uniform_count;
  for (int curve = uniform > 1 ? uniform - 1 : 0; curve < diagram->candidates.count; curve++) {
    km_json_append(&list, json_pack("{so so}", "phase", name_of(diagram, curve), "domain_monomer",
                                    monomer_of(diagram, curve)));
  }
  return list;
}

static json_t *describe_rows(const km_diagram *diagram) {
  json_t *rows = json_array();
  for (int place = 0; place < diagram->search.row_count; place++) {
    const km_row *row = km_search_row(&diagram->search, place);
    if (row->stage != KM_ROW_DONE) {
      continue;
    }
    json_t *regions = json_array();
    for (const km_region *own = row->regions; own < row->regions + row->region_count; own++) {
      if (own->ends[1] >= row->range[0] && own->ends[0] <= row->range[1]) {
        km_json_append(
            &regions,
            json_pack("{so so sf sf so}", "phase", name_of(diagram, own->curve), "domain_monomer",
                      monomer_of(diagram, own->curve), "from", fmax(own->ends[0], row->range[0]),
                      "to", fmin(own->ends[1], row->range[1]), "tied", tied_names(diagram, own)));
      }
    }
    km_json_append(&rows, json_pack("{sf sf sf so}", "y", row->y, "from", row->range[0], "to",
                                    row->range[1], "regions", regions));
  }
  return rows;
}

/* Only differences of mu / N and the pressure have a meaning in an incompressible liquid. With the
 * pressure as 0, mu / N is the height of the common tangent at the pure species. */
static void tangent_potentials(const km_diagram *diagram, const km_row *row,
                               const km_boundary *found, km_thermodynamics *state) {
  const km_estimate tangent = km_row_floor(row, (found->x[0] + found->x[1]) / 2);
  state->pressure = 0;
  for (int end = 0; end < 2; end++) {
    const double x = row->limits[end];
    const int species = km_diagram_uniform(diagram, 0, x, row->y).phi[1] > 0.5;
    state->mu[species] = (tangent.value + tangent.slope * (x - (found->x[0] + found->x[1]) / 2)) *
                         km_species_size(diagram->scratch, species) / diagram->plane.size;
  }
}

static json_t *describe_coexistence(const km_diagram *diagram, int64_t index) {
  const km_boundary_origin *origin = &diagram->origins[index];
  const km_row *row = origin->row;
  const km_boundary found = km_row_boundary(row, origin->region);
  km_thermodynamics sides[2];
  if (origin->tie_line >= 0) {
    sides[0] = diagram->records[origin->tie_line]->state;
    memcpy(sides[1].phi, diagram->records[origin->tie_line]->other_phi, sizeof sides[1].phi);
  } else {
    sides[0] = km_diagram_uniform(diagram, 0, found.x[0], row->y);
    sides[1] = km_diagram_uniform(diagram, 0, found.x[1], row->y);
    tangent_potentials(diagram, row, &found, &sides[0]);
  }
  const int species = km_species_count(diagram->plane.mixture);
  return json_pack("{so s[oo] so so}", "x", km_json_reals(2, diagram->boundaries[index].x), "phi",
                   km_json_reals(species, sides[0].phi), km_json_reals(species, sides[1].phi), "mu",
                   km_json_reals(species, sides[0].mu), "pressure",
                   km_json_real(sides[0].pressure));
}

static json_t *describe_boundaries(const km_diagram *diagram) {
  static const char *const kinds[] = {"crossing", "coexistence", "limit"};
  json_t *list = json_array();
  for (int64_t index = 0; index < diagram->boundary_count; index++) {
    const km_diagram_boundary *own = &diagram->boundaries[index];
    const km_region *left = &diagram->origins[index].row->regions[diagram->origins[index].region];
    json_t *rest = json_pack(
        "{s[oo] so ss s[oo] s[oo] so}", "between", name_of(diagram, left->curve),
        name_of(diagram, left[1].curve), "error", km_json_real(own->error), "kind",
        kinds[own->kind], "domain_monomers", monomer_of(diagram, left->curve),
        monomer_of(diagram, left[1].curve), "tied", tied_names(diagram, left),
        tied_names(diagram, left + 1), "coexistence",
        own->kind == KM_BOUNDARY_COEXISTENCE ? describe_coexistence(diagram, index) : json_null());
    km_json_append(&list, located(diagram, (own->x[0] + own->x[1]) / 2, own->y, rest));
  }
  return list;
}

static void add_triple_points(const km_diagram *diagram, const km_row *row, const km_row *other,
                              json_t **list) {
  for (int region = 0; region < row->region_count; region++) {
    km_triple_point point;
    if (row->stage == KM_ROW_DONE && other->stage == KM_ROW_DONE &&
        km_find_triple_point(row, region, other, &point)) {
      const int *curves = point.curves;
      km_json_append(
          list, located(diagram, point.x, point.y,
                        json_pack("{s[ooo] s[ooo] so so}", "phases", name_of(diagram, curves[0]),
                                  name_of(diagram, curves[1]), name_of(diagram, curves[2]),
                                  "domain_monomers", monomer_of(diagram, curves[0]),
                                  monomer_of(diagram, curves[1]), monomer_of(diagram, curves[2]),
                                  "x_error", km_json_real(point.x_error), "y_error",
                                  km_json_real(point.y_error))));
    }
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

static json_t *describe_solution(const km_diagram *diagram, const km_record *record) {
  const km_thermodynamics *state = &record->state;
  const int species = km_species_count(diagram->plane.mixture);
  json_t *mesh = json_array();
  for (int a = 0; a < record->resolution.mesh.dimension; a++) {
    km_json_append(&mesh, json_integer(record->resolution.mesh.size[a]));
  }
  return json_pack(
      "{so so so so so so so so so sI}", "fHelmholtz", km_json_real(state->helmholtz), "pressure",
      km_json_real(state->pressure), "cell",
      km_json_reals(km_lattice_parameter_count(record->cell.lattice), record->cell.parameters),
      "phi", km_json_reals(species, state->phi), "mu", km_json_reals(species, state->mu),
      "potential", km_json_real(state->potential.value), "slope",
      km_json_real(state->potential.slope), "mesh", mesh, "ds", km_json_real(record->resolution.ds),
      "mde_solves", (json_int_t)record->solves);
}

static json_t *describe_states(const km_diagram *diagram, km_finding finding) {
  json_t *list = json_array();
  for (int64_t index = 0; index < diagram->finished; index++) {
    const km_record *record = diagram->records[index];
    if (record == NULL || record->finding != (int32_t)finding ||
        (record->level == KM_TIE_LINE_LEVEL && finding == KM_STATE_FOUND)) {
      continue;
    }
    json_t *state = json_pack("{so so si sf}", "phase", name_of(diagram, record->curve),
                              "domain_monomer", monomer_of(diagram, record->curve), "level",
                              record->level, "seconds", record->seconds);
    json_t *rest = finding == KM_STATE_FOUND
                       ? describe_solution(diagram, record)
                       : json_pack("{so}", finding == KM_STATE_ABSENT ? "became" : "message",
                                   km_json_text(record->note));
    const bool is_whole = json_object_update_new(state, rest) == 0;
    km_json_append(&list,
                   located(diagram, record->x, record->y, is_whole ? json_incref(state) : NULL));
    json_decref(state);
  }
  return list;
}

json_t *km_diagram_describe(const km_diagram *diagram) {
  const km_plane *plane = &diagram->plane;
  const km_search *search = &diagram->search;
  json_t *details = json_pack(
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
  if (diagram->status != KM_OK) {
    km_json_add(&details, "message", km_json_text(diagram->message));
  }
  json_t *result = km_json_result(diagram->pool.context, "phases", diagram->status == KM_OK,
                                  diagram->seconds, details);
  json_decref(details);
  return result;
}
