/* Takes a periodic solver from a uniform melt that is unstable to an ordered solution. */
#include <string.h>

#include "scft/solve/instability.h"
#include "scft/solve/iterate.h"
#include "scft/thermodynamics.h"

enum {
  LONG_WAVES = 128, /* This many of the longest waves are each tried. */
  /* Free edges are tried from 1/16 to 16 times their length, in steps of 2 %. */
  STRETCHES = 128,
  STRETCHES_PER_OCTAVE = 32,
  PATTERN_FUNCTIONS = 1024 /* Only this many basis functions of a melted field are examined. */
};

/* A restart from a melted field keeps its waves up to this many times the strongest one's q^2. */
static const double pattern_cutoff = 3;

/* A basis function, a cell, and the melt's least stable mode at that function's wavenumber. */
typedef struct growing_wave {
  int64_t function;
  km_cell cell;
  km_rpa_mode mode;
} growing_wave;

typedef struct escape {
  km_iteration *iteration;
  km_rpa rpa;
  km_rpa_mode softest;
  km_snapshot melt, best;
  double melt_energy, best_energy;
  double *pattern; /* [functions], of unit norm */
  double *w;       /* host */
  int count;       /* of steps, over all attempts */
} escape;

static km_status find_energy(km_scft *scft, double *energy) {
  km_free_energy f;
  KM_TRY(km_solver_free_energy(scft, 0, &f));
  *energy = km_grand_potential(&f);
  return KM_OK;
}

static bool is_free_edge(const km_iteration *iteration, int parameter) {
  const km_lattice lattice = km_scft_cell(iteration->scft).lattice;
  return parameter < km_lattice_parameter_count(lattice) &&
         iteration->options.flexible[parameter] &&
         !km_lattice_parameter_is_angle(lattice, parameter);
}

/* A lattice's parameters begin with the lengths of its edges, of which there are at most three. */
static bool has_free_edge(const km_iteration *iteration) {
  return is_free_edge(iteration, 0) || is_free_edge(iteration, 1) || is_free_edge(iteration, 2);
}

/* Gives a basis function's growing_wave in the cell whose free edges are stretched by `factor`. */
static growing_wave wave_at(const escape *own, int64_t function, double factor) {
  const km_scft *scft = own->iteration->scft;
  km_cell cell = km_scft_cell(scft);
  for (int p = 0; p < KM_MAX_CELL_PARAMETERS; p++) {
    cell.parameters[p] *= is_free_edge(own->iteration, p) ? factor : 1;
  }
  const km_metric metric = km_cell_metric(&cell);
  const double square = km_function_square(scft->basis, &metric, function);
  return (growing_wave){function, cell, km_rpa_mode_at(&own->rpa, square, 0)};
}

static void keep_faster(growing_wave wave, growing_wave *fastest) {
  if (wave.mode.chi_over_spinodal > fastest->mode.chi_over_spinodal * (1 + 1e-9)) {
    *fastest = wave;
  }
}

/* Stretches the cell so that a function's wave grows fastest. A melt that separates into two
 * liquids favours ever longer waves, so there the stretch stops once chi / spinodal is half way to
 * its limit. */
static growing_wave stretch_for_wave(const escape *own, int64_t function) {
  const bool demixes = own->softest.square == 0;
  const double enough = demixes ? (1 + own->softest.chi_over_spinodal) / 2 : INFINITY;
  const int last = has_free_edge(own->iteration) ? STRETCHES : 0;
  growing_wave fastest = wave_at(own, function, 1);
  for (int step = demixes ? 0 : -last; step <= last && fastest.mode.chi_over_spinodal < enough;
       step++) {
    keep_faster(wave_at(own, function, exp2((double)step / STRETCHES_PER_OCTAVE)), &fastest);
  }
  return fastest;
}

/* Finds the longest wave that can be made to grow by stretching the cell or, failing that, the
 * fastest wave in the present cell. Short waves of over twice the softest mode's q are skipped. */
static growing_wave find_growing_wave(const escape *own) {
  const km_scft *scft = own->iteration->scft;
  const int64_t count = scft->modes.count;
  const int64_t stretchable = has_free_edge(own->iteration) ? km_min(LONG_WAVES, count) : 0;
  growing_wave fastest = {0};
  for (int64_t function = 1; function < stretchable; function++) {
    keep_faster(stretch_for_wave(own, function), &fastest);
    if (km_mode_must_grow(&fastest.mode)) {
      return fastest;
    }
  }
  const km_metric metric = km_cell_metric(&own->melt.cell);
  for (int64_t function = 1; function < count; function++) {
    if (function < LONG_WAVES ||
        km_function_square(scft->basis, &metric, function) < 4 * own->softest.square) {
      keep_faster(wave_at(own, function, 1), &fastest);
    }
  }
  return fastest;
}

/* Sets own->pattern from the long waves of the starting field that melted. Returns the wave that
 * caused the largest density modulation there, with the cell stretched to suit that wave. */
static growing_wave find_melted_pattern(const escape *own) {
  const km_scft *scft = own->iteration->scft;
  const int monomers = scft->mixture->monomers;
  const int64_t count = km_min(PATTERN_FUNCTIONS, scft->modes.count);
  const double *w = own->iteration->melted_field;
  int64_t strongest = 0;
  double largest = 0;
  for (int64_t function = 1; function < count; function++) {
    const double part = fabs(km_mode_component(&own->softest, monomers, w + function * monomers)) *
                        wave_at(own, function, 1).mode.chi_over_spinodal;
    strongest = part > largest ? function : strongest;
    largest = fmax(largest, part);
  }
  if (strongest == 0) {
    return (growing_wave){0};
  }
  const growing_wave wave = stretch_for_wave(own, strongest);
  const km_metric metric = km_cell_metric(&wave.cell);
  double norm = 0;
  for (int64_t function = 1; function < count; function++) {
    if (km_function_square(scft->basis, &metric, function) < pattern_cutoff * wave.mode.square) {
      own->pattern[function] = km_mode_component(&wave.mode, monomers, w + function * monomers);
      norm = hypot(norm, own->pattern[function]);
    }
  }
  for (int64_t function = 1; function < count && norm > 0; function++) {
    own->pattern[function] /= norm;
  }
  return wave;
}

/* Converges from the melt plus the pattern, and keeps the result if its energy is the lowest. */
static km_status restart(escape *own, const growing_wave *wave, double amplitude) {
  km_iteration *iteration = own->iteration;
  km_scft *scft = iteration->scft;
  const int monomers = scft->mixture->monomers;
  for (int64_t at = 0; at < scft->length; at++) {
    own->w[at] = amplitude * own->pattern[at / monomers] * wave->mode.w[at % monomers];
  }
  KM_TRY(km_snapshot_restore(scft, &own->melt));
  KM_TRY(km_scft_set_cell(scft, &wave->cell));
  KM_TRY(km_upload(scft->pool.context, scft->w, own->w, km_solver_vector_bytes(scft)));
  const km_status status = km_iteration_converge(iteration, false);
  own->count += iteration->count;
  if (status == KM_ERROR_CONVERGENCE || status == KM_ERROR_INPUT) {
    return KM_OK;
  }
  KM_TRY(status);
  double energy = 0;
  KM_TRY(find_energy(scft, &energy));
  if (km_iteration_has_melted(iteration) || energy >= own->best_energy) {
    return KM_OK;
  }
  own->best_energy = energy;
  return km_snapshot_take(scft, iteration->anderson.error, &own->best);
}

static bool has_escaped(const escape *own) {
  return own->best_energy < own->melt_energy;
}

/* Restarts first from the pattern of the field that melted, which shows the phase that was meant.
 * Then tries a single wave with both signs, since they give different phases. */
static km_status restart_in_turn(escape *own, growing_wave *wave) {
  const km_scft *scft = own->iteration->scft;
  const growing_wave melted = find_melted_pattern(own);
  const bool has_pattern = km_mode_may_grow(&melted.mode);
  *wave = find_growing_wave(own);
  for (int n = 0; n < KM_RESTART_STRENGTHS && has_pattern && !has_escaped(own); n++) {
    KM_TRY(restart(own, &melted, km_restart_amplitude(&own->rpa, &melted.mode, n)));
  }
  if (!km_mode_may_grow(&wave->mode)) {
    return KM_OK;
  }
  memset(own->pattern, 0, (size_t)scft->modes.count * sizeof *own->pattern);
  own->pattern[wave->function] = 1;
  for (int n = 0; n < KM_RESTART_STRENGTHS && !has_escaped(own); n++) {
    const double amplitude = km_restart_amplitude(&own->rpa, &wave->mode, n);
    KM_TRY(restart(own, wave, amplitude));
    KM_TRY(restart(own, wave, -amplitude));
  }
  return KM_OK;
}

static km_status open_rpa(km_scft *scft, km_pool *pool, km_rpa *rpa) {
  double mu[KM_MAX_BLOCKS];
  KM_TRY(km_rpa_open(pool, scft->mixture, rpa));
  return km_scft_get_species(scft, rpa->phi, mu);
}

static km_status leave_if_unstable(escape *own) {
  km_iteration *iteration = own->iteration;
  km_scft *scft = iteration->scft;
  KM_SCOPED_POOL(pool, scft->pool.context);
  KM_TRY(open_rpa(scft, &pool, &own->rpa));
  own->softest = km_rpa_softest_mode(&own->rpa, 0);
  if (!km_mode_may_grow(&own->softest)) {
    return KM_OK;
  }
  KM_HOST_ARRAY(&pool, own->pattern, scft->modes.count);
  KM_HOST_ARRAY(&pool, own->w, scft->length);
  KM_DEVICE_ARRAY(&pool, own->melt.w, scft->length);
  KM_DEVICE_ARRAY(&pool, own->best.w, scft->length);
  KM_TRY(km_snapshot_take(scft, iteration->anderson.error, &own->melt));
  KM_TRY(find_energy(scft, &own->melt_energy));
  own->best_energy = own->melt_energy;
  growing_wave wave;
  iteration->held += pool.device_bytes;
  const km_status status = restart_in_turn(own, &wave);
  iteration->held -= pool.device_bytes;
  KM_TRY(status);

  const km_snapshot *result = has_escaped(own) ? &own->best : &own->melt;
  iteration->is_reusable = false;
  iteration->is_uniform = !has_escaped(own);
  scft->statistics[KM_SCFT_ERROR] = result->error;
  KM_TRY(km_snapshot_restore(scft, result));
  return iteration->is_uniform && km_mode_must_grow(&wave.mode)
             ? km_fail_on_melt(&own->rpa, &wave.mode)
             : KM_OK;
}

/* Zeroes a melted field and resets its cell, which is arbitrary since a melt has no stress. */
static km_status make_uniform(km_iteration *iteration, const km_cell *rest_cell) {
  km_scft *scft = iteration->scft;
  km_context *context = scft->pool.context;
  if (iteration->melted_field == NULL) {
    KM_HOST_ARRAY(&iteration->pool, iteration->melted_field, scft->length);
  }
  KM_TRY(km_download(context, iteration->melted_field, iteration->start.w,
                     km_solver_vector_bytes(scft)));
  km_cell cell = km_scft_cell(scft);
  for (int p = 0; p < km_lattice_parameter_count(cell.lattice); p++) {
    cell.parameters[p] =
        iteration->options.flexible[p] ? rest_cell->parameters[p] : cell.parameters[p];
  }
  km_solver_forget_solution(scft);
  KM_TRY(km_scft_set_cell(scft, &cell));
  KM_TRY(km_device_zero(context, scft->w, km_solver_vector_bytes(scft)));

  /* The few steps that the means of w may still need are not reported to on_iteration. */
  void (*on_iteration)(void *, int, double) = iteration->options.on_iteration;
  iteration->options.on_iteration = NULL;
  const km_status status = km_iteration_converge(iteration, false);
  iteration->options.on_iteration = on_iteration;
  return status;
}

km_status km_iteration_converge_stable(km_iteration *iteration, bool reuses,
                                       const km_cell *rest_cell) {
  km_scft *scft = iteration->scft;
  KM_TRY(km_iteration_converge(iteration, reuses));
  iteration->is_uniform = km_iteration_has_melted(iteration);
  if (!iteration->is_uniform) {
    return KM_OK;
  }
  escape own = {.iteration = iteration, .count = iteration->count};
  if (km_is_patterned(scft->mixture, iteration->start_amplitude)) {
    KM_TRY(make_uniform(iteration, rest_cell));
    own.count += iteration->count;
  }
  const km_status status = iteration->melted_field == NULL ? KM_OK : leave_if_unstable(&own);
  scft->statistics[KM_SCFT_ITERATIONS] = own.count;
  return status;
}

km_status km_scft_get_order(km_scft *scft, km_order *order) {
  *order = KM_ORDER_PATTERNED;
  if (scft->confinement.imposed.rows != NULL) {
    return KM_OK;
  }
  KM_SCOPED_POOL(pool, scft->pool.context);
  double *w = NULL;
  KM_TRY(km_solver_download_w(scft, &pool, &w));
  double square = 0;
  for (int64_t at = scft->mixture->monomers; at < scft->length; at++) {
    square += w[at] * w[at];
  }
  if (km_is_melt(scft->mixture, sqrt(square), 0)) {
    km_rpa rpa;
    KM_TRY(open_rpa(scft, &pool, &rpa));
    *order = km_order_of_melt(&rpa);
  }
  return KM_OK;
}
