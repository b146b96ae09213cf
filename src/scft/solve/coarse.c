#include "scft/solve/coarse.h"

#include "scft/model/interaction.h"

/* Interfaces are b / sqrt(6 chi) wide. The coarse mesh holds waves up to b^2 k^2 / 6 = reach x chi,
 * and its ds is 1 / chi. A coarser approximation would mislead the later, fine steps. */
static const double reach = 4;
static const double coarse_tolerance = 1e-4;
/* Two or three coarse solves replace one full solve, and need planning. So each must cost under
 * `most_cost` of a full solve, and a full solve must take at least `least_nanoseconds`. */
static const double most_cost = 0.35;
static const double least_nanoseconds = 5e5;

/* Gives the smallest mesh that holds waves up to this |G|^2 and fits the group, or else the
 * solver's. A size that was a multiple of 3 or 4 stays one: a field may have more symmetry than its
 * group, and breaking that would excite soft modes that converge slowly. */
static km_mesh mesh_for(const km_scft *scft, double square) {
  const km_space_options *fine = &scft->space->options;
  km_mesh mesh = fine->mesh;
  for (int a = 0; a < mesh.dimension; a++) {
    const int64_t size = mesh.size[a];
    const int64_t multiple = (size % 4 == 0 ? 4L : 2L) * (size % 3 == 0 ? 3 : 1);
    const double least = fmin(2 * sqrt(square / scft->space->metric.g[a][a]), (double)size);
    mesh.size[a] = km_min(size, km_round_up((int64_t)ceil(least - 1e-6), multiple));
  }
  return km_group_fits_mesh(fine->group, &mesh) ? mesh : fine->mesh;
}

static km_status open_space(km_scft *scft, double chi, int64_t spare, km_coarse *coarse) {
  const km_space *fine = scft->space;
  km_space_options options = fine->options;
  const int64_t needed = km_min(KM_LONG_WAVES, scft->modes.count);
  const double square = fmax(reach * chi * 6 / km_mean_square_kuhn(scft->mixture),
                             1.001 * km_solver_square(scft, needed - 1));
  options.has_edge = false;
  options.mesh = mesh_for(scft, square);
  const double share = (double)km_mesh_points(&options.mesh) / (double)fine->orbits.points;
  coarse->modes = scft->modes;
  /* Without a group, another mesh's aliasing excites soft modes, which cost more steps than the
   * mesh saves. With an interaction that is not local, the residual needs every wave. */
  if (fine->orbits.move_count == 1 || !km_interaction_of(scft->mixture)->is_local || share > 0.7 ||
      2 * share * (double)km_space_bytes(fine) > (double)spare ||
      km_functions_below(scft->basis, &fine->metric, km_mesh_reach(&options.mesh, &fine->metric)) <
          needed ||
      fine->step.nanoseconds < KM_KERNELS(scft->pool.context, residual)->idle_nanoseconds) {
    return KM_OK;
  }
  KM_TRY(km_space_create(scft->pool.context, &options, &coarse->own_space));
  return km_modes_build(coarse->own_space, scft->basis, &coarse->modes);
}

km_status km_coarse_open(km_scft *scft, int64_t spare, km_coarse *coarse) {
  *coarse = (km_coarse){.pool = {.context = scft->pool.context}};
  const double fine_cost = km_molecules_nanoseconds(scft->molecules);
  /* Walls are too sharp for a coarse mesh or contour. */
  if (fine_cost < least_nanoseconds || scft->confinement.imposed.rows != NULL) {
    return KM_OK;
  }
  const double chi = km_mixture_segregation(scft->mixture);
  KM_TRY(open_space(scft, chi, spare, coarse));
  km_bounds *bounds = NULL;
  KM_HOST_ARRAY(&coarse->pool, bounds, scft->mixture->monomers);
  const km_molecules_options options = {.ds = fmax(scft->options.ds, 1 / chi),
                                        .modes = coarse->modes,
                                        .memory_budget = INT64_MAX,
                                        .tolerance =
                                            fmax(scft->options.contour_tolerance, coarse_tolerance),
                                        .field_range = km_solver_field_range(scft),
                                        .bounds = bounds};
  KM_TRY(km_molecules_plan(coarse->own_space != NULL ? coarse->own_space : scft->space,
                           scft->mixture, &options, &coarse->molecules));
  coarse->length = 2 * coarse->modes.count * scft->mixture->monomers;
  const int64_t bytes = km_coarse_bytes(coarse) + coarse->molecules->bytes +
                        3 * coarse->length * (int64_t)sizeof(double);
  if (bytes > spare || km_molecules_nanoseconds(coarse->molecules) > most_cost * fine_cost) {
    km_coarse_close(coarse);
    return KM_OK;
  }
  KM_DEVICE_ARRAY(&coarse->pool, coarse->vectors, 3 * coarse->length);
  return km_molecules_allocate(coarse->molecules);
}

void km_coarse_close(km_coarse *coarse) {
  km_molecules_close(&coarse->molecules);
  km_space_destroy(coarse->own_space);
  km_pool_release(&coarse->pool);
  *coarse = (km_coarse){0};
}

int64_t km_coarse_bytes(const km_coarse *coarse) {
  return coarse->pool.device_bytes +
         (coarse->own_space == NULL ? 0 : km_space_bytes(coarse->own_space)) +
         (coarse->molecules == NULL ? 0 : coarse->molecules->pool.device_bytes);
}

static km_status solve(km_coarse *coarse, km_scft *scft, km_stress_form form) {
  KM_TRY(km_space_set_cell(coarse->molecules->space, &scft->space->options.cell));
  km_solver_forget_solution(scft);
  scft->statistics[KM_SCFT_COARSE_SOLVES]++;
  return km_molecules_solve_in_basis(coarse->molecules, scft->w, scft->means,
                                     form == KM_STRESS_NONE ? form : KM_STRESS_EXACT,
                                     coarse->vectors, scft->device_totals);
}

static km_status combine(const km_coarse *coarse, const double weights[3], double *result) {
  km_context *context = coarse->pool.context;
  const km_rows rows = {coarse->vectors, 3, coarse->length, coarse->length};
  return KM_KERNELS(context, mixer)->combine(context, rows, weights, result);
}

km_status km_coarse_launch(km_coarse *coarse, km_scft *scft, km_stress_form form) {
  KM_TRY(solve(coarse, scft, form));
  return combine(coarse, (const double[]){1, 1, 0}, scft->c);
}

/* Too few nodes only make the approximation worse, so it is never planned again. */
bool km_coarse_must_repeat(km_coarse *coarse, const km_scft *scft, double leeway) {
  return km_molecules_review(coarse->molecules, scft->totals, leeway) == KM_REVIEW_REPEAT;
}

km_status km_coarse_correct(km_coarse *coarse, km_scft *scft, km_stress_form form) {
  km_context *context = coarse->pool.context;
  double stress[KM_MAX_CELL_PARAMETERS] = {0};
  km_molecules_stress(scft->molecules, scft->totals, form, stress);
  KM_TRY(km_device_copy(context, coarse->vectors + 2 * coarse->length, scft->c,
                        coarse->length * (int64_t)sizeof(double)));
  do {
    KM_TRY(solve(coarse, scft, form));
    KM_TRY(combine(coarse, (const double[]){-1, 0, 1}, coarse->vectors + coarse->length));
    KM_TRY(km_molecules_read_totals(coarse->molecules, scft->device_totals, scft->totals));
  } while (km_coarse_must_repeat(coarse, scft, 0));
  km_molecules_stress(coarse->molecules, scft->totals, KM_STRESS_EXACT, coarse->stress_correction);
  for (int p = 0; p < KM_MAX_CELL_PARAMETERS; p++) {
    coarse->stress_correction[p] = stress[p] - coarse->stress_correction[p];
  }
  return KM_OK;
}
