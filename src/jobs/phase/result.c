/* The JSON result (docs/phases.md). If memory runs out, a JSON value becomes NULL, and so does
 * every value that contains it, so one check at the end is enough. */
#include <string.h>

#include "crystal/cell.h"
#include "formats/json.h"
#include "jobs/phase/job.h"

static json_t *describe_set(uint64_t set) {
  json_t *list = json_array();
  for (int i = 0; i < KM_MAX_MONOMERS; i++) {
    if (km_set_has(set, i)) {
      km_json_append(&list, json_integer(i));
    }
  }
  return list;
}

json_t *km_describe_domains(km_domains domains) {
  return json_pack("{so so so}", "core", describe_set(domains.core), "shell",
                   describe_set(domains.shell), "partner", describe_set(domains.partner));
}

const char *km_phase_found(const km_phase *phase) {
  const km_morphology *found = phase->classification.found;
  return !phase->is_classified ? NULL : found != NULL ? found->name : "other";
}

static json_t *describe_request(const km_phase *phase) {
  const km_domains domains = phase->target.domains;
  return json_pack("{ss ss? so so sf}", "phase_asked", phase->target.structure->name, "phase",
                   km_phase_found(phase), "domain_monomer",
                   domains.core == 0 ? json_null() : json_integer(__builtin_ctzll(domains.core)),
                   "domains", km_describe_domains(domains), "accuracy_asked",
                   phase->options.accuracy);
}

static json_t *describe_peaks(const km_phase *phase) {
  json_t *list = json_array();
  for (const km_peak *peak = phase->peaks; peak < phase->peaks + phase->peak_count; peak++) {
    km_json_append(&list, json_pack("{s[iii] sf si so}", "hkl", peak->hkl[0], peak->hkl[1],
                                    peak->hkl[2], "q", peak->q, "multiplicity", peak->multiplicity,
                                    "intensity", km_json_real(peak->intensity)));
  }
  return list;
}

enum {
  PLANES_AT_ONCE = 32 /* Planes that are read together share their cache lines. */
};

/* Gives the squared deviations of the domains' contrast from its mean, summed over each plane. */
static void measure_planes(const km_phase *phase, int64_t first, int64_t count, double *spreads) {
  const km_mesh *mesh = &phase->solver.resolution.mesh;
  const int64_t planes = km_mesh_size(mesh, 2);
  const int64_t points = km_mesh_points(mesh);
  double sums[PLANES_AT_ONCE] = {0};
  double squares[PLANES_AT_ONCE] = {0};
  for (int64_t at = first; at < points; at += planes) {
    double contrasts[PLANES_AT_ONCE] = {0};
    for (int i = 0; i < phase->mixture->monomers; i++) {
      const double contrast = km_domains_contrast(phase->target.domains, i);
      for (int64_t p = 0; contrast != 0 && p < count; p++) {
        contrasts[p] += contrast * phase->density[i * points + at + p];
      }
    }
    for (int64_t p = 0; p < count; p++) {
      sums[p] += contrasts[p];
      squares[p] += contrasts[p] * contrasts[p];
    }
  }
  for (int64_t p = 0; p < count; p++) {
    spreads[p] = squares[p] - sums[p] * sums[p] * (double)planes / (double)points;
  }
}

/* The index of the mesh plane, parallel to edges a and b, in which the domains stand out most. */
static int64_t best_plane(const km_phase *phase) {
  const int64_t planes = km_mesh_size(&phase->solver.resolution.mesh, 2);
  double spreads[PLANES_AT_ONCE] = {0};
  int64_t best = 0;
  double most = 0;
  for (int64_t plane = 0; plane < planes; plane++) {
    if (plane % PLANES_AT_ONCE == 0) {
      measure_planes(phase, plane, km_min(planes - plane, PLANES_AT_ONCE), spreads);
    }
    best = spreads[plane % PLANES_AT_ONCE] > 1.000001 * most ? plane : best;
    most = fmax(most, spreads[plane % PLANES_AT_ONCE]);
  }
  return best;
}

/* Describes one plane of the mesh, so that the density can be drawn from the result alone. */
static json_t *describe_section(const km_phase *phase) {
  const km_mesh *mesh = &phase->solver.resolution.mesh;
  const int64_t plane = best_plane(phase);
  const int64_t planes = km_mesh_size(mesh, 2);
  const int64_t points = km_mesh_points(mesh);
  json_t *monomers = json_array();
  for (int i = 0; i < phase->mixture->monomers; i++) {
    json_t *values = json_array();
    for (int64_t at = plane; at < points; at += planes) {
      km_json_append(&values, km_json_real(phase->density[i * points + at]));
    }
    km_json_append(&monomers, values);
  }
  double edges[3][3];
  km_cell_edges(&phase->thermo.cell, edges);
  json_t *rows = json_array();
  for (int a = 0; a < mesh->dimension; a++) {
    km_json_append(&rows, km_json_reals(mesh->dimension, edges[a]));
  }
  return json_pack("{so sf so}", "edges", rows, "height", (double)plane / (double)planes, "density",
                   monomers);
}

static void add_solution(const km_phase *phase, json_t **result) {
  const km_pscf_thermo *thermo = &phase->thermo;
  const km_mesh *mesh = &phase->solver.resolution.mesh;
  const double *values = phase->values;
  const int species = km_species_count(phase->mixture);
  const int parameters = km_lattice_parameter_count(thermo->cell.lattice);
  json_t *sizes = json_array();
  for (int a = 0; a < mesh->dimension; a++) {
    km_json_append(&sizes, json_integer(mesh->size[a]));
  }
  km_json_add(result, "fHelmholtz", km_json_real(thermo->helmholtz));
  km_json_add(result, "pressure", km_json_real(thermo->pressure));
  km_json_add(result, "fIdeal", km_json_real(thermo->ideal));
  km_json_add(result, "fInter", km_json_real(thermo->interaction));
  km_json_add(result, "cell", km_json_reals(parameters, thermo->cell.parameters));
  km_json_add(result, "mu", km_json_reals(species, thermo->mu));
  km_json_add(result, "phi", km_json_reals(species, thermo->phi));
  km_json_add(result, "stress", km_json_reals(parameters, thermo->stress));
  km_json_add(result, "iterations", json_integer(phase->iterations));
  km_json_add(result, "mde_solves", json_integer(phase->solves));
  km_json_add(result, "above_melt", km_json_real(values[KM_PHASE_ABOVE_MELT]));
  km_json_add(result, "group", km_json_text(km_group_name(phase->solver.group)));
  km_json_add(result, "lattice", json_string(km_lattice_name(thermo->cell.lattice)));
  km_json_add(result, "mesh", sizes);
  km_json_add(result, "ds", values[KM_PHASE_DS] > 0 ? json_real(values[KM_PHASE_DS]) : json_null());
  km_json_add(result, "accuracy", km_json_real(values[KM_PHASE_ACCURACY]));
  km_json_add(result, "mesh_error", km_json_real(values[KM_PHASE_MESH_ERROR]));
  km_json_add(result, "contour_error", km_json_real(values[KM_PHASE_CONTOUR_ERROR]));
  km_json_add(result, "files", km_phase_describe_files(phase));
  km_json_add(result, "peaks", describe_peaks(phase));
  km_json_add(result, "section", describe_section(phase));
}

km_status km_phase_write_result(km_phase *phase, km_status status) {
  km_context *context = phase->pool.context;
  if (phase->options.json_path == NULL) {
    return status;
  }
  char cause[sizeof context->message];
  memcpy(cause, context->message, sizeof cause);
  json_t *result = describe_request(phase);
  if (status != KM_OK) {
    km_json_add(&result, "message", km_json_text(cause));
  }
  if (phase->is_solved) {
    add_solution(phase, &result);
  }
  const km_status written =
      km_json_write_result(context, phase->options.json_path, "scft", status == KM_OK,
                           phase->values[KM_PHASE_SECONDS], result);
  json_decref(result);
  if (status != KM_OK && written != KM_OK) {
    km_set_message(context, "%s. Also, %s", cause, context->message);
  }
  return status != KM_OK ? status : written;
}
