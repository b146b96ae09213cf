#include "scft/iteration/descent.h"

#include <string.h>

#include "scft/iteration/knob.h"
#include "scft/iteration/measure.h"

/* A step is bad if it raises the error this many times. */
static const double bad_growth = 100;

enum {
  MOST_RETREATS = 8
};

km_status km_snapshot_take(const km_scft *scft, int64_t length, double error,
                           km_snapshot *snapshot) {
  memcpy(snapshot->means, scft->means, sizeof scft->means);
  snapshot->cell = km_scft_cell(scft);
  snapshot->error = error;
  return km_device_copy(scft->pool.context, snapshot->w, scft->w, length * (int64_t)sizeof(double));
}

km_status km_snapshot_restore(km_scft *scft, int64_t length, const km_snapshot *snapshot) {
  km_solver_forget_solution(scft);
  memcpy(scft->means, snapshot->means, sizeof scft->means);
  KM_TRY(km_scft_set_cell(scft, &snapshot->cell));
  return km_device_copy(scft->pool.context, scft->w, snapshot->w, length * (int64_t)sizeof(double));
}

static int64_t length_of(const km_descent *descent) {
  return descent->level->modes->count * descent->scft->mixture->monomers;
}

km_status km_descent_create(km_scft *scft, const km_iterate_options *options, const km_level *level,
                            const km_preconditioner *preconditioner, int64_t held,
                            km_descent *descent) {
  *descent = (km_descent){.pool = {.context = scft->pool.context},
                          .scft = scft,
                          .options = options,
                          .level = level,
                          .preconditioner = preconditioner};
  km_pool *pool = &descent->pool;
  const km_head *head = &preconditioner->head;
  const int64_t length = length_of(descent);
  const int64_t in_head = head->functions * head->monomers;
  KM_HOST_ARRAY(pool, descent->equations.matrices, 2L * head->monomers * head->monomers);
  KM_DEVICE_ARRAY(pool, descent->device_equations, 2L * head->monomers * head->monomers);
  KM_DEVICE_ARRAY(pool, descent->best.w, length);
  if (level != &scft->level) {
    KM_DEVICE_ARRAY(pool, descent->uncorrected, 2 * length);
  }
  KM_HOST_ARRAY(pool, descent->report, KM_REPORT_ROOM + (scft->c - scft->device_totals) + in_head);
  KM_HOST_ARRAY(pool, descent->head, km_head_length(head));
  KM_HOST_ARRAY(pool, descent->head_step, km_head_length(head));
  KM_HOST_ARRAY(pool, descent->head_move, km_head_length(head));
  KM_HOST_ARRAY(pool, descent->head_modes, head->functions);
  for (int64_t f = 0; f < head->functions; f++) {
    int64_t waves = 0;
    KM_TRY(km_basis_star(scft->basis, f, descent->head_modes[f].label, &waves));
  }
  const int64_t vectors = km_solver_spare_bytes(scft, held + pool->device_bytes) /
                          ((length + 8) * (int64_t)sizeof(double));
  const int64_t affordable = km_max(1, (vectors - km_anderson_vectors(0)) / 2);
  const int capacity = (int)km_min(km_min(options->max_history, KM_MAX_HISTORY), affordable);
  KM_TRY(km_anderson_create(pool, capacity, km_head_length(head), length - in_head,
                            &descent->anderson));
  km_solver_spare_bytes(scft, held + pool->device_bytes);
  return KM_OK;
}

static km_status read_head(km_descent *descent) {
  const km_scft *scft = descent->scft;
  const km_head *head = &descent->preconditioner->head;
  double *w = descent->head + head->cell_count;
  for (int i = 0; i < head->cell_count; i++) {
    descent->head[i] = head->scales[i] * km_scft_cell(scft).parameters[head->parameters[i]];
  }
  KM_TRY(km_download(scft->pool.context, w, scft->w,
                     head->functions * head->monomers * (int64_t)sizeof(double)));
  memcpy(w, scft->means, (size_t)head->monomers * sizeof(double));
  return KM_OK;
}

/* Gives KM_ERROR_INPUT if the head holds no valid cell. */
static km_status write_head(km_descent *descent) {
  km_scft *scft = descent->scft;
  const km_head *head = &descent->preconditioner->head;
  const double *w = descent->head + head->cell_count;
  km_cell cell = km_scft_cell(scft);
  for (int i = 0; i < head->cell_count; i++) {
    cell.parameters[head->parameters[i]] = descent->head[i] / head->scales[i];
  }
  km_solver_forget_solution(scft);
  KM_TRY(km_scft_set_cell(scft, &cell));
  KM_TRY(km_space_set_cell(descent->level->molecules->space, &cell));
  if (!km_mixture_is_canonical(scft->mixture)) {
    memcpy(scft->means, w, (size_t)head->monomers * sizeof(double));
  }
  return km_upload(scft->pool.context, scft->w, w,
                   head->functions * head->monomers * (int64_t)sizeof(double));
}

/* The correction is the solver's c and stress less the coarse level's own. */
static km_status correct(km_descent *descent) {
  km_scft *scft = descent->scft;
  km_context *context = scft->pool.context;
  const int64_t length = length_of(descent);
  const int64_t bytes = length * (int64_t)sizeof(double);
  double *correction = descent->uncorrected + length;
  double *saved = descent->best.w;
  double stress[KM_MAX_CELL_PARAMETERS] = {0};
  km_molecules_stress(scft->level.molecules, scft->totals, stress);
  const km_cell cell = km_scft_cell(scft);
  KM_TRY(km_space_set_cell(descent->level->molecules->space, &cell));
  KM_TRY(km_device_copy(context, saved, scft->c, bytes));
  KM_TRY(km_device_copy(context, correction, saved, bytes));
  KM_TRY(km_descent_solve(descent));
  KM_TRY(KM_KERNELS(context, mixer)
             ->combine(context, (km_rows){descent->uncorrected, 2, length, length},
                       (const double[]){-1, 1}, scft->c));
  KM_TRY(km_device_copy(context, correction, scft->c, bytes));
  KM_TRY(km_device_copy(context, scft->c, saved, bytes));
  KM_TRY(km_download(context, scft->totals, scft->device_totals,
                     (scft->c - scft->device_totals) * (int64_t)sizeof(double)));
  km_molecules_stress(descent->level->molecules, scft->totals, descent->stress_correction);
  for (int p = 0; p < km_lattice_parameter_count(cell.lattice); p++) {
    descent->stress_correction[p] = stress[p] - descent->stress_correction[p];
  }
  return KM_OK;
}

static km_status accept(km_descent *descent) {
  km_anderson_accept(&descent->anderson, descent->report, descent->head, descent->head_step);
  if (descent->error >= descent->best.error) {
    return KM_OK;
  }
  return km_snapshot_take(descent->scft, length_of(descent), descent->error, &descent->best);
}

km_status km_descent_begin(km_descent *descent) {
  km_scft *scft = descent->scft;
  const int64_t monomers = scft->mixture->monomers;
  km_equations_of_pscf(scft->mixture, &descent->equations);
  KM_TRY(km_upload(scft->pool.context, descent->device_equations, descent->equations.matrices,
                   2 * monomers * monomers * (int64_t)sizeof(double)));
  KM_TRY(km_preconditioner_refresh((km_preconditioner *)descent->preconditioner, scft->mixture,
                                   &descent->equations));
  KM_TRY(km_solver_prepare(scft));
  KM_TRY(read_head(descent));
  const bool needs_stress = descent->preconditioner->head.cell_count > 0;
  if (descent->level != &scft->level) {
    KM_TRY(correct(descent));
  } else if (!scft->is_solved || (needs_stress && !scft->has_stress)) {
    KM_TRY(km_descent_solve(descent));
  }
  km_anderson_break(&descent->anderson);
  KM_TRY(km_descent_measure(descent));
  KM_TRY(km_snapshot_take(scft, length_of(descent), descent->error, &descent->best));
  return isfinite(descent->error) ? accept(descent) : KM_OK;
}

/* Preconditioned steps are long where the problem is soft, so they are held to a part of the
 * field's own size, and of the cell's. */
static double trusted_fraction(const km_descent *descent) {
  const km_head *head = &descent->preconditioner->head;
  if (descent->preconditioner->is_plain) {
    return 1;
  }
  const km_cell cell = km_scft_cell(descent->scft);
  double fraction = 1;
  for (int i = 0; i < head->cell_count; i++) {
    const bool is_angle = km_lattice_parameter_is_angle(cell.lattice, head->parameters[i]);
    const double unit = is_angle ? head->scales[i] : descent->head[i];
    fraction = fmin(fraction, knob("CCAP", 0.05) * unit / fabs(descent->head_move[i]));
  }
  double square = 0;
  for (int64_t i = head->cell_count; i < km_head_length(head); i++) {
    square += descent->head_move[i] * descent->head_move[i];
  }
  const double unit = descent->amplitude + 3 / km_mixture_chain_size(descent->scft->mixture);
  return fmin(fraction, knob("CAP", 0.2) * unit / sqrt(square));
}

static double mixing_weight(const km_descent *descent) {
  const km_iterate_options *options = descent->options;
  const km_anderson *anderson = &descent->anderson;
  if (!descent->preconditioner->is_plain) {
    return descent->preconditioner->factors ? knob("BETA", 1) : knob("BETA0", 1);
  }
  const bool is_filling = anderson->count < anderson->capacity;
  return options->lambda * (1 - (is_filling ? pow(options->ramp, anderson->count + 1) : 0));
}

static km_status try_move(km_descent *descent, double fraction) {
  const km_head *head = &descent->preconditioner->head;
  km_scft *scft = descent->scft;
  KM_TRY(km_anderson_move(&descent->anderson, fraction, descent->head,
                          scft->w + head->functions * head->monomers));
  const km_status status = write_head(descent);
  if (status == KM_ERROR_INPUT) {
    descent->error = INFINITY;
    return KM_OK;
  }
  KM_TRY(status);
  KM_TRY(km_descent_solve(descent));
  return km_descent_measure(descent);
}

/* Takes one step, shortening it while it is bad. The error is infinite if no length would do. */
static km_status take_step(km_descent *descent) {
  const double limit = bad_growth * descent->error;
  if (!descent->preconditioner->is_plain && descent->warm > 0) {
    descent->warm--;
    km_anderson_forget(&descent->anderson, 0);
  }
  if (descent->uncorrected)
    km_anderson_forget(&descent->anderson, (int)knob("CHIST", 50));
  km_anderson_aim(&descent->anderson, mixing_weight(descent), descent->head_move);
  if (!descent->preconditioner->is_plain && knob("GUARD", 0) > (descent->uncorrected ? 0 : 1)) {
    double dot = 0, zz = 0;
    for (int i = 0; i < km_head_length(&descent->preconditioner->head); i++) {
      dot += descent->head_move[i] * descent->head_step[i];
      zz += descent->head_step[i] * descent->head_step[i];
    }
    if (dot < knob("GT", 0) * zz) {
      km_anderson_forget(&descent->anderson, 0);
      km_anderson_aim(&descent->anderson, mixing_weight(descent), descent->head_move);
    }
  }
  double fraction = trusted_fraction(descent);
  for (int retreat = 0; retreat <= MOST_RETREATS; retreat++) {
    KM_TRY(try_move(descent, fraction));
    if (knob("TRACE", 0)) {
      double z = 0;
      for (int i = 0; i < km_head_length(&descent->preconditioner->head); i++)
        z += descent->head_step[i] * descent->head_step[i];
      fprintf(stderr, "  %c err %.2e z %.2e frac %.2f amp %.3f cell %.4f\n",
              descent->uncorrected ? 'c' : 'F', descent->error, sqrt(z), fraction,
              descent->amplitude, km_scft_cell(descent->scft).parameters[0]);
    }
    if (descent->error < limit || descent->error == 0) {
      return accept(descent);
    }
    fraction /= 4;
  }
  descent->error = INFINITY;
  return KM_OK;
}

static km_status descend(km_descent *descent, km_goal goal) {
  const km_iterate_options *options = descent->options;
  double mark = descent->error;
  for (int step = 0, waited = 0; step < goal.most_steps && waited < goal.patience; step++) {
    if (descent->error < goal.error || !isfinite(descent->error)) {
      break;
    }
    KM_TRY(km_report_progress(descent->pool.context, "the iteration", step, 0));
    KM_TRY(take_step(descent));
    waited = descent->error < mark / 2 ? 0 : waited + 1;
    mark = waited == 0 ? descent->error : mark;
    if (goal.counter != NULL && isfinite(descent->error)) {
      ++*goal.counter;
      if (options->on_iteration != NULL) {
        options->on_iteration(options->user, *goal.counter, descent->error);
      }
    }
  }
  return KM_OK;
}

km_status km_descent_run(km_descent *descent, km_goal goal) {
  const km_status status = descend(descent, goal);
  if (descent->error != descent->best.error && (status == KM_OK || status == KM_CANCELLED)) {
    descent->error = descent->best.error;
    KM_TRY(km_snapshot_restore(descent->scft, length_of(descent), &descent->best));
  }
  return status;
}
