/* Solving one state of a diagram. */
#include <stdio.h>
#include <string.h>

#include "core/arithmetic.h"
#include "crystal/cell.h"
#include "jobs/diagram/job.h"

enum {
  TYPICAL_SOLVES = 40,
  COLD_SOLVES = 100,
  /* Past about these, a shorter step along the row is the better remedy. */
  SCAN_ITERATIONS = 50,
  /* Over all the stages of a cold start. One that needs more is far from where its phase exists. */
  COLD_ITERATIONS = 1000,
  MANY_SITES = 3, /* a packing with so many has soft modes, and may take three times as many */
  MAX_HALVINGS = 24
};

typedef struct attempt {
  const km_diagram *diagram;
  const km_state *state;
  const km_target *target;
  km_pool pool;
  km_mixture *mixture;
  km_trial trial;
  km_pattern pattern;
  double strength; /* the mean square of a warm start's field, for one chain */
} attempt;

static const km_record *source_of(const km_diagram *diagram, const km_state *state, int index) {
  return state->sources[index] < 0 ? NULL : diagram->records[state->sources[index]];
}

static bool is_finer(const km_mesh *mesh, const km_mesh *than) {
  return km_mesh_points(mesh) > km_mesh_points(than);
}

/* Meshes come in steps, and a refinement that kept its mesh would hide that mesh's error. */
static km_status choose_resolution(const attempt *own, const km_cell *cell,
                                   km_resolution *resolution) {
  const km_record *source = source_of(own->diagram, own->state, 0);
  double accuracy = km_level_accuracy(own->diagram, own->state->level);
  KM_TRY(km_target_resolution(own->mixture, own->target, cell, accuracy, resolution));
  for (int halvings = 0; own->state->level > 0 && halvings < MAX_HALVINGS &&
                         !is_finer(&resolution->mesh, &source->resolution.mesh);
       halvings++) {
    km_resolution finer;
    accuracy /= 2;
    KM_TRY(km_target_resolution(own->mixture, own->target, cell, accuracy, &finer));
    resolution->mesh = finer.mesh;
  }
  return KM_OK;
}

static km_status start_warm(attempt *own) {
  const km_record *sources[2] = {source_of(own->diagram, own->state, 0),
                                 source_of(own->diagram, own->state, 1)};
  const double weight = sources[1] == NULL ? 0 : own->state->weight;
  km_cell cell = sources[0]->cell;
  for (int p = 0; p < KM_MAX_CELL_PARAMETERS && sources[1] != NULL; p++) {
    cell.parameters[p] += weight * (sources[1]->cell.parameters[p] - cell.parameters[p]);
  }
  km_resolution resolution;
  KM_TRY(choose_resolution(own, &cell, &resolution));
  KM_TRY(km_trial_open(own->mixture, own->target, &cell, &resolution, NULL, &own->trial));
  const int64_t length = km_basis_count(own->trial.basis) * own->mixture->monomers;
  double *w = NULL;
  KM_HOST_ARRAY(&own->pool, w, 2 * length);
  for (int index = 0; index < 2 && sources[index] != NULL; index++) {
    const km_pattern pattern = km_record_pattern(sources[index]);
    km_pattern_spread(&pattern, own->trial.basis, w + index * length);
  }
  for (int64_t at = 0; at < length; at++) {
    w[at] += weight * (w[length + at] - w[at]);
    const bool is_mean = at % km_basis_count(own->trial.basis) == 0;
    own->strength +=
        is_mean ? 0 : pow(own->diagram->plane.size * w[at], 2) / own->mixture->monomers;
  }
  return km_scft_set_w(own->trial.scft, KM_FORM_BASIS, w);
}

/* The potential errs in second order of the residual, so the stiffer the order, the sooner the
 * iteration may stop. One that stalls near its end has caught on the mesh; unless it is near enough
 * already, it takes a finer. */
static km_status solve_warm(attempt *own, double accuracy, km_verdict *verdict) {
  km_trial *trial = &own->trial;
  KM_TRY(start_warm(own));
  const int64_t solves = source_of(own->diagram, own->state, 0)->solves;
  trial->max_iterations = own->state->level == 0 ? SCAN_ITERATIONS + (int)km_min(solves, 150) : 0;
  const double loose = accuracy * fmin(fmax(own->strength, 1), 30);
  const km_status status = km_trial_converge(trial, loose, verdict);
  const double residual =
      km_scft_statistic_value(trial->scft, KM_SCFT_ERROR) * own->diagram->plane.size;
  if (status != KM_ERROR_CONVERGENCE || own->strength < 10 || !(residual < 3e-3)) {
    return status;
  }
  if (residual < 0.03 * sqrt(accuracy)) {
    return km_trial_judge(trial, verdict);
  }
  const km_resolution finer = {km_trial_finer_mesh(trial, KM_MESH_GROWTH), trial->resolution.ds};
  KM_TRY(km_pattern_take(trial->scft, &own->pattern));
  km_trial_close(trial);
  KM_TRY(km_trial_open(own->mixture, own->target, &own->pattern.cell, &finer, NULL, trial));
  KM_TRY(km_pattern_give(&own->pattern, trial->scft));
  return km_trial_converge(trial, loose, verdict);
}

/* Stands in front of a worker's progress callback, which each iteration calls. */
typedef struct allowance {
  km_progress progress;
  void *user;
  int left;
} allowance;

static bool spend(void *user, const char *task, int64_t done, int64_t total) {
  allowance *own = user;
  return own->progress(own->user, task, done, total) && own->left-- > 0;
}

static km_status solve_cold(attempt *own, double accuracy, km_verdict *verdict) {
  km_context *worker = own->pool.context;
  const bool is_soft =
      own->target->guess != NULL || own->target->structure->sites[MANY_SITES - 1].volume > 0;
  const int most = COLD_ITERATIONS * (is_soft ? 3 : 1);
  allowance steps = {worker->progress, worker->progress_user, most};
  worker->progress = spend;
  worker->progress_user = &steps;
  const km_status status =
      km_trial_solve_cold(own->mixture, own->target, accuracy, NULL, &own->trial, verdict);
  worker->progress = steps.progress;
  worker->progress_user = steps.user;
  return status == KM_CANCELLED && steps.left < 0
             ? KM_FAIL(worker, KM_ERROR_CONVERGENCE, "no seed reached it in %d iterations", most)
             : status;
}

/* Domains that take up another species without end have no cell to converge to, and their meshes
 * would fill the memory first. */
static km_status check_binding(const attempt *own, bool *has_unbound) {
  const km_record *source = source_of(own->diagram, own->state, 0);
  if (source == NULL || own->state->level > 0 || km_species_count(own->mixture) == 1 ||
      own->target->guess != NULL) {
    return KM_OK;
  }
  km_cell usual;
  const km_status status = km_target_cell(own->mixture, own->target, &usual);
  if (status == KM_OK) {
    const double most = usual.lattice == KM_LATTICE_LAMELLAR ? 20 : 2.5;
    *has_unbound = source->cell.parameters[0] > most * usual.parameters[0];
  }
  return status == KM_ERROR_MEMORY ? status : KM_OK;
}

static km_status solve(attempt *own, km_record *head) {
  const km_state *state = own->state;
  const km_plane *plane = &own->diagram->plane;
  KM_TRY(km_mixture_copy(own->pool.context, plane->mixture, &own->mixture));
  KM_TRY(km_plane_place(plane, state->x, state->y, own->mixture));
  if (state->level == KM_TIE_LINE_LEVEL) {
    return km_diagram_solve_tie_line(own->diagram, state, own->mixture, head);
  }
  bool has_unbound = false;
  KM_TRY(check_binding(own, &has_unbound));
  if (has_unbound) {
    head->finding = KM_STATE_ABSENT;
    snprintf(head->note, sizeof head->note, "unbound");
    return KM_OK;
  }
  const double accuracy = km_level_accuracy(own->diagram, state->level);
  km_verdict verdict;
  KM_TRY((state->sources[0] < 0 ? solve_cold : solve_warm)(own, accuracy, &verdict));
  if (verdict.outcome != KM_OUTCOME_PHASE) {
    head->finding = KM_STATE_ABSENT;
    const bool has_name = verdict.found != NULL && verdict.found != own->target->structure;
    snprintf(head->note, sizeof head->note, "%s", has_name ? verdict.found->name : "other");
    return KM_OK;
  }
  head->resolution = own->trial.resolution;
  head->cell = km_scft_cell(own->trial.scft);
  head->solves = (int64_t)km_scft_statistic_value(own->trial.scft, KM_SCFT_SOLVES);
  KM_TRY(km_pattern_take(own->trial.scft, &own->pattern));
  KM_TRY(km_potential_measure(plane, own->trial.scft, &head->state));
  KM_REQUIRE(own->pool.context, isfinite(head->state.potential.value + head->state.potential.slope),
             "the free energy is not finite");
  return KM_OK;
}

km_status km_diagram_solve_state(km_context *worker, const km_diagram *diagram,
                                 const km_state *state, int64_t index, km_record **record) {
  attempt own = {.diagram = diagram,
                 .state = state,
                 .target = &diagram->candidates.list[state->curve].target,
                 .pool = {.context = worker}};
  km_record head = {
      .index = index, .curve = state->curve, .level = state->level, .x = state->x, .y = state->y};
  const double start = km_seconds();
  km_status status = solve(&own, &head);
  head.seconds = km_seconds() - start;
  /* A field or a cell that runs away is reported as wrong input. */
  if (status == KM_ERROR_CONVERGENCE || status == KM_ERROR_INPUT) {
    head.finding = KM_STATE_FAILED;
    snprintf(head.note, sizeof head.note, "%.*s", (int)strcspn(worker->message, ";"),
             worker->message);
    status = KM_OK;
  }
  if (status == KM_OK) {
    status = km_record_pack(worker, &head, &own.pattern, record);
  }
  km_pattern_release(&own.pattern);
  km_trial_close(&own.trial);
  km_mixture_destroy(own.mixture);
  km_pool_release(&own.pool);
  return status;
}

double km_diagram_state_seconds(const km_diagram *diagram, const km_state *state) {
  const km_target *target = &diagram->candidates.list[state->curve].target;
  const km_record *source = source_of(diagram, state, 0);
  km_cell cell = target->structure->cell;
  if (source != NULL) {
    cell = source->cell;
  } else if (km_plane_place(&diagram->plane, state->x, state->y, diagram->scratch) != KM_OK ||
             km_target_cell(diagram->scratch, target, &cell) != KM_OK) {
    return 0;
  }
  /* Only the order of the states and the choice of a device rest on this, so a rough mesh will do.
   */
  const km_metric metric = km_cell_metric(&cell);
  km_mesh mesh = {.dimension = km_lattice_dimension(cell.lattice)};
  const double density = (3 + state->level) * sqrt(km_mixture_segregation(diagram->scratch));
  for (int a = 0; a < mesh.dimension; a++) {
    mesh.size[a] = 8 + (int64_t)fmin(1e4, 2 * density / sqrt(metric.g[a][a]));
  }
  const int64_t order = mesh.dimension < 3 ? 1 : cell.lattice == KM_LATTICE_CUBIC ? 96 : 16;
  return (source == NULL ? COLD_SOLVES : TYPICAL_SOLVES) *
         km_scft_estimate_seconds(diagram->scratch, &mesh, order, diagram->plane.size / 40);
}
