/* Solves a list of states as the tasks of a worker pool. */
#include "kmatter/batch.h"

#include <stdlib.h>
#include <string.h>

#include "core/worker_pool.h"
#include "scft/propagation/estimate.h"
#include "scft/solver.h"

/* One thread block serves a state whose diffusion takes up to about this many multiplications, as
 * does a gyroid of 64 points a side. */
static const double most_batched_products = 6e5;

enum {
  TYPICAL_SOLVES = 25,
  MANY_AT_ONCE = 50 /* A GPU takes about this many small states in the time of one. */
};

typedef struct entry {
  km_pool pool; /* holds the outcome's arrays */
  km_scft_problem problem;
  km_scft_outcome outcome;
} entry;

/* An entry's place in the order of work. */
typedef struct turn {
  entry *entry;
  bool is_batched;
  km_duration solve;
} turn;

struct km_scft_batch {
  km_pool pool;
  int64_t count;
  entry *entries;
  turn *turns;
};

static const km_scft_problem default_problem = {.size = sizeof default_problem};

void km_scft_problem_fill(km_scft_problem *problem, size_t size) {
  km_options_fill(problem, size, &default_problem, sizeof default_problem);
}

static km_status measure_energies(km_scft *scft, km_scft_outcome *outcome) {
  KM_TRY(km_scft_get_stress(scft, outcome->stress));
  KM_TRY(km_scft_get_quantity(scft, KM_SCFT_HELMHOLTZ, &outcome->helmholtz));
  KM_TRY(km_scft_get_quantity(scft, KM_SCFT_PRESSURE, &outcome->pressure));
  KM_TRY(km_scft_get_quantity(scft, KM_SCFT_IDEAL, &outcome->ideal));
  return km_scft_get_quantity(scft, KM_SCFT_INTERACTION, &outcome->interaction);
}

/* Copies the solver's state to the outcome, whose arrays are set only once all are filled. */
static km_status keep_state(km_scft *scft, entry *own) {
  km_scft_outcome *outcome = &own->outcome;
  const km_field_form form = scft->has_symmetry ? KM_FORM_BASIS : KM_FORM_GRID;
  const int64_t length =
      form == KM_FORM_BASIS ? scft->length : scft->mixture->monomers * scft->space->orbits.points;
  const int64_t species = km_species_count(scft->mixture);
  double *w = NULL;
  KM_HOST_ARRAY(&own->pool, w, 2 * length + 2 * species);
  double *phi = w + 2 * length;
  outcome->cell = km_scft_cell(scft);
  outcome->ds = km_scft_contour_step(scft);
  outcome->error = km_scft_statistic_value(scft, KM_SCFT_ERROR);
  outcome->iterations = (int)km_scft_statistic_value(scft, KM_SCFT_ITERATIONS);
  KM_TRY(measure_energies(scft, outcome));
  KM_TRY(km_scft_get_w(scft, form, w));
  KM_TRY(km_scft_get_c(scft, form, w + length));
  KM_TRY(km_scft_get_species(scft, phi, phi + species));
  outcome->w = w;
  outcome->c = w + length;
  outcome->phi = phi;
  outcome->mu = phi + species;
  return KM_OK;
}

static km_status check_problem(km_context *context, const km_scft_problem *problem) {
  km_iterate_options iterate;
  km_iterate_options_init(&iterate);
  KM_TRY(km_options_read(context, problem->iterate, &iterate, sizeof iterate));
  KM_REQUIRE(context, iterate.on_iteration == NULL,
             "a batch cannot call on_iteration; leave it out, or solve this state on its own");
  KM_REQUIRE(context, problem->mixture != NULL, "the problem has no mixture; give one");
  KM_REQUIRE(context, problem->w != NULL, "the problem has no field to start from; give w");
  return KM_OK;
}

static km_status solve(km_context *context, entry *own) {
  const km_scft_problem *problem = &own->problem;
  km_scft_outcome *outcome = &own->outcome;
  KM_TIME_SCOPE(outcome->seconds);
  KM_TRY(check_problem(context, problem));
  /* A basis works on its own context, which other threads share. So each takes a shallow copy. */
  km_basis basis;
  if (problem->basis != NULL) {
    basis = *problem->basis;
    basis.pool.context = context;
  }
  KM_SCOPED(km_solver_close) km_scft *scft = NULL;
  KM_TRY(km_scft_create(context, problem->mixture, &problem->mesh, &problem->cell,
                        problem->basis != NULL ? &basis : NULL, problem->options, &scft));
  KM_TRY(km_scft_set_w(scft, problem->form, problem->w));
  const km_status status = km_scft_iterate(scft, problem->iterate);
  if (status == KM_ERROR_CONVERGENCE) {
    KM_TRY(km_pool_copy_text(&own->pool, context->message, KM_MESSAGE_BYTES, &outcome->message));
    const km_status kept = keep_state(scft, own);
    return kept == KM_OK || kept == KM_ERROR_INPUT ? status : kept; /* The field may overflow. */
  }
  KM_TRY(status);
  KM_TRY(keep_state(scft, own));
  KM_TRY(km_scft_get_errors(scft, &outcome->mesh_error, &outcome->contour_error));
  return km_scft_get_order(scft, &outcome->order);
}

/* Solves an entry on `context`, and makes any failure its outcome. */
static void settle(km_context *context, entry *own) {
  km_context *owner = own->pool.context;
  km_pool_release(&own->pool);
  own->pool.context = context;
  own->outcome = (km_scft_outcome){.message = ""};
  const km_status status = solve(context, own);
  if (status != KM_OK && status != KM_ERROR_CONVERGENCE) {
    km_pool_release(&own->pool);
    own->outcome = (km_scft_outcome){.message = "the host's memory is used up; free some"};
    km_pool_copy_text(&own->pool, context->message, KM_MESSAGE_BYTES, &own->outcome.message);
  }
  own->outcome.status = status;
  own->pool.context = owner;
}

static km_status take_turn(km_context *worker, void *user, int64_t index) {
  const km_scft_batch *batch = user;
  settle(worker, batch->turns[index].entry);
  return KM_OK;
}

static km_status show_progress(void *user, int64_t finished) {
  const km_scft_batch *batch = user;
  return km_report_progress(batch->pool.context, "the batch", finished, batch->count);
}

/* Estimates an entry's work. A problem with wrong input gets none, and fails when its turn comes.
 */
static turn plan_turn(km_context *context, entry *own) {
  const km_scft_problem *problem = &own->problem;
  const km_mesh *mesh = &problem->mesh;
  km_scft_options options;
  km_scft_options_init(&options);
  if (check_problem(context, problem) != KM_OK ||
      km_options_read(context, problem->options, &options, sizeof options) != KM_OK ||
      km_cell_check(context, &problem->cell) != KM_OK ||
      km_mesh_check(context, mesh, problem->cell.lattice) != KM_OK) {
    return (turn){.entry = own};
  }
  const int64_t order = problem->basis == NULL ? 1 : km_group_order(problem->basis->group);
  bool has_matrices =
      options.diffusion == KM_DIFFUSION_AUTO || options.diffusion == KM_DIFFUSION_LINES;
  double products = 0;
  for (int a = 0; a < mesh->dimension; a++) {
    has_matrices &= mesh->size[a] <= KM_MAX_MATRIX_SIZE;
    products += (double)km_mesh_points(mesh) * (double)mesh->size[a] / (double)order;
  }
  const bool suits_block =
      has_matrices && options.precision == KM_DOUBLE && products <= most_batched_products;
  const km_duration solve =
      km_estimate_solve(problem->mixture, mesh, &problem->cell, order, &options);
  return (turn){own, suits_block, isfinite(solve.one_core) ? solve : (km_duration){0}};
}

/* The worker pool takes the large states first. Long work goes first, so that little is left over.
 */
static int compare_turns(const void *a, const void *b) {
  const turn *first = a;
  const turn *second = b;
  if (first->is_batched != second->is_batched) {
    return first->is_batched ? 1 : -1;
  }
  if (first->solve.one_core != second->solve.one_core) {
    return first->solve.one_core < second->solve.one_core ? 1 : -1;
  }
  return first->entry > second->entry ? 1 : -1;
}

static km_status solve_together(km_scft_batch *batch) {
  km_context *context = batch->pool.context;
  km_task_counts counts = {0};
  km_duration all = {0};
  for (int64_t i = 0; i < batch->count; i++) {
    batch->turns[i] = plan_turn(context, &batch->entries[i]);
    km_duration_add(&all, TYPICAL_SOLVES, batch->turns[i].solve);
    ++*(batch->turns[i].is_batched ? &counts.batched : &counts.large);
  }
  qsort(batch->turns, (size_t)batch->count, sizeof *batch->turns, compare_turns);
  all.all_cores = all.one_core / (double)km_min(context->threads, batch->count);
  all.gpu /= (double)km_min(counts.large > 0 ? 1 : MANY_AT_ONCE, batch->count);
  km_context_choose_faster(context, all.all_cores, all.gpu);
  km_worker_pool *workers = NULL;
  KM_TRY(km_worker_pool_create(context, (int)km_min(batch->count, INT32_MAX), false, &workers));
  const km_status status =
      km_worker_pool_run(workers, counts, take_turn, NULL, show_progress, batch);
  km_worker_pool_destroy(workers);
  return status;
}

/* A state that found too little memory beside the others gets the whole device. */
static km_status solve_the_rest_alone(km_scft_batch *batch) {
  for (entry *own = batch->entries; own < batch->entries + batch->count; own++) {
    if (own->outcome.status == KM_ERROR_MEMORY) {
      settle(batch->pool.context, own);
      KM_TRY(own->outcome.status == KM_CANCELLED ? KM_CANCELLED : KM_OK);
    }
  }
  return KM_OK;
}

/* The caller's structs may be older than ours, and so lie closer together. */
static km_status read_problems(km_scft_batch *batch, int64_t count,
                               const km_scft_problem *problems) {
  km_context *context = batch->pool.context;
  KM_HOST_ARRAY(&batch->pool, batch->entries, count);
  KM_HOST_ARRAY(&batch->pool, batch->turns, count);
  for (const char *next = (const char *)problems; batch->count < count; batch->count++) {
    entry *own = &batch->entries[batch->count];
    *own = (entry){{.context = context},
                   default_problem,
                   {.status = KM_CANCELLED, .message = "the batch ended before this state began"}};
    KM_TRY(km_options_read(context, next, &own->problem, sizeof own->problem));
    next += own->problem.size;
  }
  return KM_OK;
}

km_status km_scft_batch_solve(km_context *context, int64_t count, const km_scft_problem *problems,
                              km_scft_batch **batch) {
  *batch = NULL;
  KM_REQUIRE(context, count >= 0, "the batch has %lld problems; give 0 or more", (long long)count);
  KM_REQUIRE(context, count == 0 || problems != NULL, "the list of problems is NULL; pass one");
  KM_ALLOCATE(*batch, km_new_object(context, sizeof **batch));
  (*batch)->pool.context = context;
  KM_TRY(read_problems(*batch, count, problems));
  KM_TRY(count > 0 ? solve_together(*batch) : KM_OK);
  return solve_the_rest_alone(*batch);
}

void km_scft_batch_destroy(km_scft_batch *batch) {
  if (batch != NULL) {
    for (int64_t i = 0; i < batch->count; i++) {
      km_pool_release(&batch->entries[i].pool);
    }
    km_pool_release(&batch->pool);
    free(batch);
  }
}

const km_scft_outcome *km_scft_batch_outcome(const km_scft_batch *batch, int64_t index) {
  return batch != NULL && index >= 0 && index < batch->count ? &batch->entries[index].outcome
                                                             : NULL;
}
