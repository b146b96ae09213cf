/* One state of a diagram: an SCFT solve from earlier fields or from a seed, and what the search
 * needs of it. That is the tangent plane mu of F(phi), dF/dx and, in a blend, d mu / d phi. */
#include "scft/diagram/state.h"

#include <stdio.h>

#include "core/arithmetic.h"
#include "crystal/cell.h"
#include "scft/propagation/estimate.h"

/* The step of the finite difference that gives dF/dx, as a fraction of the axis. */
static const double nudge = 1e-7;
/* A seed's cell is stretched as much as its relative's was, but by no more than this factor. */
static const double most_stretch = 1.6;

/* The steps in composition that measure a response, for layers and for other phases. */
static const double layer_step = 2e-4;
static const double lattice_step = 1e-2;
/* Layers in a blend may swell at almost no cost, and then small errors in F move their tie lines
 * far. Layers are cheap, so their mesh gets this fraction of the error that level 0 allows. */
static const double layer_precision = 0.01;
/* Layers in a blend are iterated to at least this accuracy, which their km_response needs. */
static const double layer_accuracy = 1e-6;

/* A mesh may be this much coarser, along each axis, than its cell calls for. */
static const double most_mesh_lag = 1.3;

enum {
  TYPICAL_SOLVES = 25,
  COLD_SOLVES = 50,
  /* The iterations allowed a warm start at level 0; a slower one is retried from a nearer x. */
  SCAN_ITERATIONS = 50,
  /* The limit on a cold start's iterations. More are needed only far from where a phase exists. */
  COLD_ITERATIONS = 1000,
  SWELLING_STEPS = 6,
  MAX_HALVINGS = 24
};

typedef struct attempt {
  const km_state_task *task;
  const km_plane *plane;
  const km_target *target;
  double accuracy;
  km_pool pool;
  km_mixture *mixture;
  km_structure_solver solver;
  km_classification classification;
  km_miller_field *field;
  double strength; /* the mean square of a warm start's field, for one chain */
  bool has_unbound;
} attempt;

static const km_target *target_of(const km_state_task *task) {
  return &task->candidates->list[task->state->branch % task->candidates->count].target;
}

static bool may_swell_freely(const attempt *work) {
  return work->plane->components > 1 && work->task->state->level >= 0 &&
         work->target->structure->cell.lattice == KM_LATTICE_LAMELLAR;
}

/* Mesh sizes are discrete, and a refinement that kept its source's mesh would hide that mesh's
 * error, so it always gets a finer mesh. A state that starts from a refined state of its own level
 * gets at least that state's mesh. */
static km_status choose_resolution(const attempt *work, const km_cell *cell,
                                   km_resolution *resolution) {
  const km_state *state = work->task->state;
  const km_mesh *last = &work->task->sources[0]->resolution.mesh;
  double accuracy = work->accuracy;
  KM_TRY(km_target_resolution(work->mixture, work->target, cell, accuracy, resolution));
  if (may_swell_freely(work)) {
    const double ds = resolution->ds;
    accuracy = fmin(accuracy, layer_precision * km_level_accuracy(work->task->problem, 0));
    KM_TRY(km_target_resolution(work->mixture, work->target, cell, accuracy, resolution));
    resolution->ds = ds;
  }

  if (state->level > 0 && state->level == work->task->source_level &&
      km_mesh_points(last) > km_mesh_points(&resolution->mesh)) {
    resolution->mesh = *last;
  }
  for (int halvings = 0; state->level > 0 && state->is_refinement && halvings < MAX_HALVINGS &&
                         km_mesh_points(&resolution->mesh) <= km_mesh_points(last);
       halvings++) {
    km_resolution finer;
    accuracy /= 2;
    KM_TRY(km_target_resolution(work->mixture, work->target, cell, accuracy, &finer));
    resolution->mesh = finer.mesh;
  }
  return KM_OK;
}

/* The error in F is of second order in the residual, so the stronger the field, the sooner the
 * iteration may stop. A blend gains less, as the error in its mu is of first order. */
static km_effort effort_of(const attempt *work) {
  const double most = work->plane->components > 1 ? 3 : 30;
  return (km_effort){.accuracy = may_swell_freely(work)
                                     ? fmin(work->accuracy, layer_accuracy)
                                     : work->accuracy * fmin(fmax(work->strength, 1), most)};
}

static km_status start_warm(attempt *work) {
  const km_solution *const *sources = work->task->sources;
  const double weight = sources[1] == NULL ? 0 : work->task->state->weight;
  km_cell cell = sources[0]->cell;
  for (int p = 0; p < KM_MAX_CELL_PARAMETERS && sources[1] != NULL; p++) {
    cell.parameters[p] += weight * (sources[1]->cell.parameters[p] - cell.parameters[p]);
  }
  km_resolution resolution;
  KM_TRY(km_cell_check(work->pool.context, &cell));
  KM_TRY(choose_resolution(work, &cell, &resolution));
  KM_TRY(km_structure_solver_open(
      work->mixture, work->target, &cell, &resolution,
      (km_effort){.accuracy = fmin(work->accuracy, effort_of(work).accuracy)}, &work->solver));
  const int64_t length = km_basis_count(work->solver.basis) * work->mixture->monomers;
  double *w = NULL;
  KM_HOST_ARRAY(&work->pool, w, 2 * length);
  for (int index = 0; index < 2 && sources[index] != NULL; index++) {
    km_miller_field_to_basis(&work->task->fields[index], work->solver.basis, w + index * length);
  }
  for (int64_t at = 0; at < length; at++) {
    w[at] += weight * (w[length + at] - w[at]);
    const bool is_mean = at % km_basis_count(work->solver.basis) == 0;
    work->strength += is_mean ? 0 : pow(work->plane->size * w[at], 2) / work->mixture->monomers;
  }
  return km_scft_set_w(work->solver.scft, KM_FORM_BASIS, w);
}

/* Carries the present field over to another resolution, and converges there. */
static km_status solve_again(attempt *work, const km_resolution *resolution, km_effort effort) {
  KM_TRY(km_miller_field_get(work->solver.scft, work->field));
  km_structure_solver_close(&work->solver);
  KM_TRY(km_structure_solver_open(work->mixture, work->target, &work->field->cell, resolution,
                                  (km_effort){.accuracy = fmin(work->accuracy, effort.accuracy)},
                                  &work->solver));
  KM_TRY(km_miller_field_set(work->field, work->solver.scft));
  return km_structure_converge(&work->solver, effort, &work->classification);
}

/* An iteration that stalls at a small residual has its interfaces pinned to the mesh. Its field is
 * accepted if the residual is small enough for F, and otherwise solved on a finer mesh. */
static km_status solve_warm(attempt *work) {
  km_structure_solver *solver = &work->solver;
  const int level = work->task->state->level;
  KM_TRY(start_warm(work));
  if (level < 0) {
    return km_structure_converge(solver, (km_effort){work->accuracy, .is_quick = true},
                                 &work->classification);
  }
  const int64_t solves = work->task->sources[0]->solves;
  solver->max_iterations = level == 0 ? SCAN_ITERATIONS + (int)km_min(solves, 150) : 0;
  const km_effort loose = effort_of(work);
  const km_status status = km_structure_converge(solver, loose, &work->classification);
  const double residual = km_scft_statistic_value(solver->scft, KM_SCFT_ERROR) * work->plane->size;
  if (status != KM_ERROR_CONVERGENCE || (work->strength < 10 && residual > 0.03 * work->accuracy) ||
      !(residual < 3e-3)) {
    return status;
  }
  if (residual < 0.03 * sqrt(work->accuracy)) {
    return km_structure_classify(solver, &work->classification);
  }
  const km_resolution finer = {km_structure_finer_mesh(solver), solver->resolution.ds};
  return solve_again(work, &finer, loose);
}

/* A field scales with its cell, and so is a poor start for layers of which one swells much more
 * than the other. Such layers are followed from the source's composition in short steps. */
static km_status swell_gradually(attempt *work) {
  const km_plane *plane = work->plane;
  const km_miller_field *start = &work->task->fields[0];
  for (int step = 1; step <= SWELLING_STEPS; step++) {
    const double part = (double)step / SWELLING_STEPS;
    double phi[KM_MAX_PLANE_SPECIES];
    for (int c = 0; c < plane->closed; c++) {
      phi[c] = part * work->task->state->phi[c] +
               (1 - part) * work->task->sources[0]->phi[plane->order[c]];
    }
    km_plane_compose(plane, phi, work->mixture);
    km_resolution resolution;
    KM_TRY(choose_resolution(work, &start->cell, &resolution));
    km_structure_solver_close(&work->solver);
    const km_effort effort = {step < SWELLING_STEPS ? 1e-2 : effort_of(work).accuracy,
                              .is_brief = true};
    KM_TRY(km_structure_solve_on(work->mixture, work->target, start, resolution, effort,
                                 &work->solver, &work->classification));
    if (work->classification.outcome != KM_OUTCOME_PHASE) {
      break;
    }
    KM_TRY(km_miller_field_get(work->solver.scft, work->field));
    start = work->field;
  }
  return KM_OK;
}

/* Sets has_unbound if the cell swells without end, as when domains take up another species. Such a
 * cell would never converge, and its mesh would fill the memory. */
static km_status check_binding(attempt *work) {
  if (work->task->state->is_refinement || work->plane->species == 1 ||
      work->target->guess != NULL) {
    return KM_OK;
  }
  const km_cell cell = km_scft_cell(work->solver.scft);
  km_cell usual;
  const km_status status = km_target_cell(work->mixture, work->target, &usual);
  work->has_unbound = status == KM_OK && km_cell_is_unbound(&cell, &usual);
  return status == KM_ERROR_MEMORY ? status : KM_OK;
}

/* Solves again on a larger mesh, if the cell has grown much since its mesh was chosen. */
static km_status follow_cell(attempt *work) {
  const km_cell cell = km_scft_cell(work->solver.scft);
  const km_mesh *mesh = &work->solver.resolution.mesh;
  km_resolution wanted;
  KM_TRY(choose_resolution(work, &cell, &wanted));
  if ((double)km_mesh_points(&wanted.mesh) <
      pow(most_mesh_lag, mesh->dimension) * (double)km_mesh_points(mesh)) {
    return KM_OK;
  }
  return solve_again(work, &wanted, effort_of(work));
}

static km_status continue_from_sources(attempt *work) {
  const km_state *state = work->task->state;
  km_status status = solve_warm(work);
  if ((status == KM_ERROR_CONVERGENCE || status == KM_ERROR_INPUT) && may_swell_freely(work) &&
      !state->is_refinement) {
    status = swell_gradually(work);
  }
  KM_TRY(status);
  KM_TRY(check_binding(work));
  const bool may_have_swollen = !work->has_unbound && work->plane->components > 1 &&
                                state->level >= 0 &&
                                work->classification.outcome == KM_OUTCOME_PHASE;
  return may_have_swollen ? follow_cell(work) : KM_OK;
}

/* Limits a cold start's iterations, by counting calls of the progress callback. */
typedef struct iteration_limit {
  km_progress progress;
  void *user;
  int left;
} iteration_limit;

static bool count_iteration(void *user, const char *task, int64_t done, int64_t total) {
  iteration_limit *limit = user;
  return limit->progress(limit->user, task, done, total) && limit->left-- > 0;
}

static km_status solve_cold(attempt *work) {
  km_context *worker = work->pool.context;
  km_effort effort = {work->accuracy, .is_quick = !work->task->state->is_thorough};
  const km_solution *relative = work->task->relative;
  km_likeness like;
  if (relative != NULL && km_mixture_is_canonical(work->mixture)) {
    const km_candidate *related = &work->task->candidates->list[relative->answer.branch];
    km_cell guess;
    KM_TRY(km_target_cell(work->mixture, &related->target, &guess));
    like = (km_likeness){fmin(relative->cell.parameters[0] / guess.parameters[0], most_stretch),
                         km_miller_field_amplitude(&work->task->fields[0])};
    effort.like = &like;
  }
  iteration_limit steps = {worker->progress, worker->progress_user, COLD_ITERATIONS};
  worker->progress = count_iteration;
  worker->progress_user = &steps;
  const km_status status = km_structure_solve_cold(work->mixture, work->target, effort,
                                                   &work->solver, &work->classification);
  worker->progress = steps.progress;
  worker->progress_user = steps.user;
  return status == KM_CANCELLED && steps.left < 0
             ? KM_FAIL(worker, KM_ERROR_CONVERGENCE, "no seed reached it in %d iterations",
                       COLD_ITERATIONS)
             : status;
}

/* The tangent plane is mu / N - pressure for a species with a given phi, and -pressure for those
 * with a given mu. */
static km_status measure_plane(attempt *work, km_solution *solution) {
  const km_plane *plane = work->plane;
  const km_direction along = {plane->count, plane->parameters, plane->rates[0],
                              nudge * (plane->ranges[0][1] - plane->ranges[0][0])};
  km_potential *potential = &solution->potential;
  KM_TRY(km_potential_measure(work->solver.scft, &along, solution->phi, solution->mu, potential));
  km_answer *answer = &solution->answer;
  answer->monomer =
      work->target->structure == km_morphology_at(1) ? -1 : work->classification.central_monomer;
  answer->slope = plane->size * potential->slope;
  answer->ordering = plane->size * potential->ordering;
  double sum = answer->slope;
  for (int c = 0; c < plane->components; c++) {
    const int s = plane->order[c];
    const double per_monomer =
        c < plane->closed ? solution->mu[s] / km_species_size(work->mixture, s) : 0;
    answer->mu[c] = plane->size * (per_monomer - potential->pressure);
    sum += answer->mu[c];
  }
  KM_REQUIRE(work->pool.context, isfinite(sum), "the free energy is not finite");
  return KM_OK;
}

/* Solves on the same mesh with `step` more of one component, and less of the most abundant. */
static km_status displace(attempt *work, int component, double step, km_response *response) {
  const km_plane *plane = work->plane;
  for (int c = 0; c < plane->closed; c++) {
    const int s = plane->order[c];
    const int solvent = s - work->mixture->polymers;
    const km_parameter phi = solvent < 0 ? (km_parameter){KM_PARAMETER_PHI_POLYMER, {s}}
                                         : (km_parameter){KM_PARAMETER_PHI_SOLVENT, {solvent}};
    KM_TRY(km_scft_set(work->solver.scft, phi,
                       work->task->state->phi[c] +
                           step * ((c == component) - (c == response->major))));
  }
  km_classification there;
  KM_TRY(km_structure_converge(&work->solver, effort_of(work), &there));
  KM_REQUIRE(work->pool.context, there.outcome == work->classification.outcome,
             "the phase ends here");
  km_solution solution = {0};
  KM_TRY(measure_plane(work, &solution));
  memcpy(response->mu[component], solution.answer.mu, sizeof *response->mu);
  response->slopes[component] = solution.answer.slope;
  return KM_OK;
}

/* Measures d mu / d phi by finite differences. If the phase does not survive the step, the state is
 * kept without a response. */
static km_status measure_response(attempt *work, km_response *response) {
  const km_state *state = work->task->state;
  const int count = work->plane->components;
  const bool has_one = work->task->sources[0] != NULL && state->is_refinement &&
                       work->task->source_level >= 0 && !may_swell_freely(work);
  if (count == 1 || count > KM_MAX_RESPONSE_COMPONENTS || state->level < 0 ||
      state->sources[0] < 0 || has_one) {
    return KM_OK;
  }
  for (int c = 1; c < count; c++) {
    response->major = state->phi[c] > state->phi[response->major] ? c : response->major;
  }
  const double step = may_swell_freely(work) ? layer_step : lattice_step;
  km_status status = KM_OK;
  for (int c = 0; c < count && status == KM_OK; c++) {
    status = c == response->major ? KM_OK : displace(work, c, step, response);
  }
  response->step = status == KM_OK ? step : 0;
  return status == KM_ERROR_CONVERGENCE || status == KM_ERROR_INPUT ? KM_OK : status;
}

static km_status note_absence(km_solution *solution, const char *note) {
  solution->answer.finding = KM_STATE_ABSENT;
  snprintf(solution->note, sizeof solution->note, "%s", note);
  return KM_OK;
}

static km_status solve(attempt *work, km_solution *solution) {
  const km_state *state = work->task->state;
  KM_TRY(km_mixture_copy(work->pool.context, work->plane->mixture, &work->mixture));
  KM_TRY(km_plane_place(work->plane, state->x, state->y, work->mixture));
  km_plane_compose(work->plane, state->phi, work->mixture);
  KM_TRY((state->sources[0] < 0 ? solve_cold : continue_from_sources)(work));
  if (work->has_unbound) {
    return note_absence(solution, "unbound");
  }
  const km_classification *classification = &work->classification;
  const bool is_new = classification->is_new && work->solver.scft != NULL;
  if (classification->outcome != KM_OUTCOME_PHASE && !is_new) {
    solution->answer.has_melted = classification->outcome != KM_OUTCOME_CHANGED;
    const bool has_name =
        classification->found != NULL && classification->found != work->target->structure;
    return note_absence(solution, has_name ? classification->found->name
                                  : classification->outcome == KM_OUTCOME_LOST ? "lost"
                                                                               : "other");
  }
  const int count = work->task->candidates->count;
  solution->answer.branch = state->branch % count + (is_new ? count : 0);
  solution->resolution = work->solver.resolution;
  solution->cell = km_scft_cell(work->solver.scft);
  solution->solves = (int64_t)km_scft_statistic_value(work->solver.scft, KM_SCFT_SOLVES);
  KM_TRY(km_miller_field_get(work->solver.scft, work->field));
  KM_TRY(measure_plane(work, solution));
  return measure_response(work, &solution->response);
}

km_status km_state_solve(km_context *context, const km_state_task *task, km_solution *solution,
                         km_miller_field *field) {
  attempt work = {task,
                  task->candidates->plane,
                  target_of(task),
                  km_level_accuracy(task->problem, task->state->level),
                  {.context = context},
                  .field = field};
  solution->answer.branch = task->state->branch;
  km_status status = solve(&work, solution);
  /* A diverging field or cell gives KM_ERROR_INPUT, so that too is a failed state. */
  if (status == KM_ERROR_CONVERGENCE || status == KM_ERROR_INPUT) {
    solution->answer.finding = KM_STATE_FAILED;
    snprintf(solution->note, sizeof solution->note, "%.*s", (int)strcspn(context->message, ";"),
             context->message);
    status = KM_OK;
  }
  km_structure_solver_close(&work.solver);
  km_mixture_destroy(work.mixture);
  km_pool_release(&work.pool);
  return status;
}

/* The time only orders the states and chooses their device, so a rough guess at the mesh will do.
 */
double km_state_seconds(const km_state_task *task, km_mixture *scratch) {
  const km_plane *plane = task->candidates->plane;
  const km_state *state = task->state;
  const km_solution *source = task->sources[0];
  km_cell cell = source != NULL ? source->cell : target_of(task)->structure->cell;
  if (km_plane_place(plane, state->x, state->y, scratch) != KM_OK) {
    return 0;
  }
  km_plane_compose(plane, state->phi, scratch);
  if (source == NULL && km_target_cell(scratch, target_of(task), &cell) != KM_OK) {
    return 0;
  }
  const km_metric metric = km_cell_metric(&cell);
  km_mesh mesh = {.dimension = km_lattice_dimension(cell.lattice)};
  const double chi = km_mixture_segregation(scratch);
  const km_effort effort = {.accuracy = km_level_accuracy(task->problem, state->level)};
  const double digits = fmax(2, -log10(effort.accuracy));
  for (int a = 0; a < mesh.dimension; a++) {
    mesh.size[a] = 2 + (int64_t)fmin(1e4, (0.8 + digits) * sqrt(6 * chi / metric.g[a][a]));
  }
  const km_scft_options options = km_effort_options(effort, &(km_resolution){mesh, 1 / chi});
  const int64_t order = task->candidates->list[state->branch % task->candidates->count].order;
  const double solves = source == NULL ? COLD_SOLVES : TYPICAL_SOLVES;
  return solves * km_estimate_solve(scratch, &mesh, &cell, order, &options).one_core;
}
