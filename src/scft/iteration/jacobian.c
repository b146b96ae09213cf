/* The columns of w are independent solves, so they run as a batch. Those of the means and the rows
 * of the stress cost nothing: c and stress are both derivatives of one free energy, so their own
 * derivatives are symmetric. */
#include <string.h>

#include "scft/iteration/coarse.h"

enum {
  GPU_BATCH_BYTES = 256 << 20,
  GPU_STATES = 264
};

typedef struct work {
  km_pool pool;
  km_scft *scft;
  km_coarse *coarse;
  const km_head *head;
  int64_t size, rows; /* all unknowns, and those of w */
  double bump;
  double *device; /* totals, then c, for each state */
  double *totals, *base;
  km_level batch;
  double *derivatives;
} work;

/* One state's stress and c, into a column. */
static km_status evaluate_one(work *w, const km_cell *cell, double *column) {
  km_context *context = w->pool.context;
  const km_level *level = &w->coarse->level;
  const int64_t totals = (int64_t)level->molecules->chains.segment_count * KM_TOTALS;
  const km_evaluation evaluation = {.w = w->scft->w,
                                    .means = w->scft->means,
                                    .states = 1,
                                    .with_stress = w->head->cell_count > 0,
                                    .functions = w->head->functions,
                                    .c = w->device + totals,
                                    .totals = w->device};
  KM_TRY(km_space_set_cell(w->coarse->space, cell));
  KM_TRY(km_level_evaluate(level, &evaluation));
  KM_TRY(km_download(context, w->totals, w->device, (totals + w->rows) * (int64_t)sizeof(double)));
  double stress[KM_MAX_CELL_PARAMETERS];
  km_molecules_stress(level->molecules, w->totals, stress);
  for (int i = 0; i < w->head->cell_count; i++) {
    column[i] = stress[w->head->parameters[i]];
  }
  memcpy(column + w->head->cell_count, w->totals + totals, (size_t)w->rows * sizeof(double));
  w->scft->statistics.values[KM_SCFT_COARSE_SOLVES]++;
  return KM_OK;
}

static km_status differentiate_by_cell(work *w, const km_cell *cell) {
  const km_head *head = w->head;
  for (int i = 0; i < head->cell_count; i++) {
    double *column = w->derivatives + i * w->size;
    km_cell moved = *cell;
    moved.parameters[head->parameters[i]] += w->bump / head->scales[i];
    KM_TRY(evaluate_one(w, &moved, column));
    for (int64_t row = 0; row < w->size; row++) {
      column[row] = (column[row] - w->base[row]) / w->bump;
    }
  }
  return KM_OK;
}

static km_status differentiate_by_w(work *w, int states) {
  km_context *context = w->pool.context;
  const int64_t cells = w->head->cell_count;
  const int64_t totals = (int64_t)w->batch.molecules->chains.segment_count * KM_TOTALS;
  double *c = NULL;
  double *host = NULL;
  KM_DEVICE_ARRAY(&w->pool, c, states * (w->rows + totals));
  KM_HOST_ARRAY(&w->pool, host, states * w->rows);
  for (int64_t first = w->head->monomers; first < w->rows; first += states) {
    KM_TRY(km_report_progress(context, "the Jacobian", first, w->rows));
    const km_evaluation evaluation = {.w = w->scft->w,
                                      .means = w->scft->means,
                                      .states = (int)km_min(states, w->rows - first),
                                      .bump = {first, w->bump},
                                      .functions = w->head->functions,
                                      .c = c,
                                      .totals = c + states * w->rows};
    KM_TRY(km_level_evaluate(&w->batch, &evaluation));
    KM_TRY(km_download(context, host, c, evaluation.states * w->rows * (int64_t)sizeof(double)));
    for (int64_t state = 0; state < evaluation.states; state++) {
      double *column = w->derivatives + (cells + first + state) * w->size + cells;
      for (int64_t row = 0; row < w->rows; row++) {
        column[row] = (host[state * w->rows + row] - w->base[cells + row]) / w->bump;
      }
    }
    w->scft->statistics.values[KM_SCFT_COARSE_SOLVES] += evaluation.states;
  }
  return KM_OK;
}

static void fill_by_symmetry(const work *w) {
  const km_head *head = w->head;
  const int64_t first_wave = head->cell_count + head->monomers;
  for (int64_t j = head->cell_count; j < w->size; j++) {
    double *column = w->derivatives + j * w->size;
    for (int i = 0; i < head->cell_count; i++) {
      column[i] = w->derivatives[i * w->size + j] * head->scales[i];
    }
    for (int64_t i = first_wave; j < first_wave && i < w->size; i++) {
      column[i] = w->derivatives[i * w->size + j];
    }
  }
}

/* On the CPU a few states keep the threads busy and stay in the cache; a GPU wants hundreds. */
static int choose_states(const work *w, int64_t spare) {
  const km_context *context = w->pool.context;
  const int64_t columns = w->rows - w->head->monomers;
  const int64_t each = w->coarse->level.molecules->bytes + 2 * w->rows * (int64_t)sizeof(double);
  const int64_t wanted = context->cuda != NULL ? km_min(GPU_STATES, GPU_BATCH_BYTES / each)
                                               : km_max(context->threads, (16 << 20) / each);
  const int64_t most = km_max(1, km_min(wanted, spare / (2 * each)));
  return (int)km_divide_up(columns, km_divide_up(columns, most));
}

static km_status differentiate(work *w, int64_t held) {
  km_scft *scft = w->scft;
  const km_cell cell = km_scft_cell(scft);
  const int64_t totals = (int64_t)scft->mixture->block_count * KM_TOTALS;
  KM_DEVICE_ARRAY(&w->pool, w->device, totals + w->rows);
  KM_HOST_ARRAY(&w->pool, w->totals, totals + w->rows);
  KM_HOST_ARRAY(&w->pool, w->base, w->size);
  KM_TRY(evaluate_one(w, &cell, w->base));
  if (w->head->functions > 1) {
    const int states = choose_states(w, km_solver_spare_bytes(scft, held));
    const km_molecules_options options = {
        .ds = w->coarse->ds, .states = states, .roomy = INT64_MAX};
    KM_TRY(km_molecules_plan(w->coarse->space, scft->mixture, &options, &w->batch.molecules));
    KM_TRY(km_level_open(&w->batch, &w->coarse->modes, w->batch.molecules));
    KM_TRY(differentiate_by_w(w, states));
    km_solver_spare_bytes(scft,
                          held + w->pool.device_bytes + w->batch.molecules->pool.device_bytes);
  }
  const km_status status = differentiate_by_cell(w, &cell);
  KM_TRY(km_space_set_cell(w->coarse->space, &cell));
  fill_by_symmetry(w);
  return status;
}

km_status km_coarse_differentiate(km_scft *scft, km_coarse *coarse, const km_head *head,
                                  int64_t held, double *derivatives) {
  const bool is_single = coarse->space->options.precision == KM_SINGLE;
  work w = {.pool = {.context = scft->pool.context},
            .scft = scft,
            .coarse = coarse,
            .head = head,
            .size = km_head_length(head),
            .rows = head->functions * head->monomers,
            .bump = (is_single ? 2e-2 : 1e-5) / km_mixture_chain_size(scft->mixture),
            .derivatives = derivatives};
  const km_status status = differentiate(&w, held);
  km_level_close(&w.batch);
  km_pool_release(&w.pool);
  return status;
}
