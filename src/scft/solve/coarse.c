#include "scft/solve/coarse.h"

#include "scft/model/interaction.h"

/* Interfaces are b / sqrt(6 chi) wide. The coarse mesh holds waves up to b^2 k^2 / 6 = reach x chi.
 * A coarser one would mislead the later steps. Where the exact integrator stands in for steps, its
 * solves are so much cheaper that a finer mesh pays. */
static const double reach = 4;
static const double exact_reaches[] = {16, 16, 9}; /* by dimension */
static const double coarse_tolerance = 1e-4;
/* Steps of ds respond as exact chains do, up to about b^2 k^2 ds / 6 = agreement. */
static const double agreement = 12;
/* Two or three coarse solves replace one full solve, and need planning. So each must cost under
 * `most_cost` of a full solve, and a full solve must take at least `least_nanoseconds`. The exact
 * integrator is so near to short steps that it needs hardly more solves than they do. */
static const double most_cost = 0.4;
static const double most_exact_cost = 0.7;
static const double least_nanoseconds = 5e5;

enum {
  LEAST_LONG_WAVES = 16,
  MOST_LONG_WAVES = 128
};

/* Gives |k|^2 of the wave for which b^2 k^2 / 6 is this many times chi. */
static double square_at(const km_scft *scft, double multiple) {
  return 6 * multiple * km_mixture_segregation(scft->mixture) / km_mean_square_kuhn(scft->mixture);
}

int64_t km_count_long_waves(const km_scft *scft) {
  const double square = square_at(scft, reach);
  int64_t count = km_min(MOST_LONG_WAVES, scft->modes.count);
  while (count > LEAST_LONG_WAVES && km_solver_square(scft, count - 1) > square) {
    count--;
  }
  return count;
}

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

/* Gives the coarse mesh for waves up to this |k|^2, or else the solver's. Without a group, another
 * mesh's aliasing excites soft modes, which cost more steps than the mesh saves. With an
 * interaction that is not local, the residual needs every wave. */
static km_mesh choose_mesh(const km_scft *scft, double square) {
  const km_space *fine = scft->space;
  const km_lattice lattice = fine->options.cell.lattice;
  /* Three directions (passes/laplacian.c) are right only up to 3/4 of a mesh's largest |k|^2. */
  const double share =
      lattice == KM_LATTICE_HEXAGONAL || lattice == KM_LATTICE_HEXAGONAL_2D ? 0.75 : 1;
  const double needed = km_solver_square(scft, km_count_long_waves(scft) - 1);
  const km_mesh mesh = mesh_for(scft, fmax(square, 1.001 * needed) / share);
  const bool pays = fine->orbits.move_count > 1 && km_interaction_of(scft->mixture)->is_local &&
                    (double)km_mesh_points(&mesh) <= 0.7 * (double)fine->orbits.points &&
                    needed < share * km_mesh_reach(&mesh, &fine->metric);
  return pays ? mesh : fine->options.mesh;
}

static bool exact_can_stand_in(const km_scft *scft, const km_mesh *mesh) {
  const km_mixture *mixture = scft->mixture;
  const double square = km_mesh_points(mesh) < scft->space->orbits.points
                            ? km_mesh_reach(mesh, &scft->space->metric)
                            : km_solver_square(scft, scft->modes.count - 1);
  double kuhn = 0;
  for (int b = 0; b < mixture->block_count - mixture->solvents; b++) {
    kuhn = fmax(kuhn, mixture->kuhn[mixture->blocks[b].monomer]);
  }
  return mixture->model == KM_CHAIN_THREAD && scft->options.precision == KM_DOUBLE &&
         kuhn * kuhn * square / 6 * km_longest_step(mixture, scft->options.ds) < agreement;
}

static km_status open_space(km_scft *scft, const km_space_options *options, int64_t spare,
                            km_coarse *coarse) {
  const km_space *fine = scft->space;
  const double share = (double)km_mesh_points(&options->mesh) / (double)fine->orbits.points;
  const bool is_idle =
      fine->step.nanoseconds < fine->step.stage_count * fine->costs.idle_nanoseconds;
  coarse->modes = scft->modes;
  if ((options->integrator == fine->options.integrator && (share == 1 || is_idle)) ||
      2 * share * (double)km_space_bytes(fine) > (double)spare) {
    return KM_OK;
  }
  KM_TRY(km_space_create(scft->pool.context, options, &coarse->own_space));
  return km_modes_build(coarse->own_space, scft->basis, &coarse->modes);
}

/* Plans the approximation on this mesh and with this integrator, and keeps it if it pays. */
static km_status try_plan(km_scft *scft, km_mesh mesh, const km_integrator *integrator,
                          int64_t spare, km_coarse *coarse) {
  *coarse = (km_coarse){.pool = {.context = scft->pool.context}};
  km_space_options space = scft->space->options;
  space.mesh = mesh;
  space.integrator = integrator;
  space.has_edge = false;
  KM_TRY(open_space(scft, &space, spare, coarse));
  if (coarse->own_space == NULL && integrator->is_exact) {
    return KM_OK;
  }
  km_molecules_options options = {
      .ds = fmax(scft->options.ds, 1 / km_mixture_segregation(scft->mixture)),
      .modes = coarse->modes,
      .memory_budget = INT64_MAX,
      .tolerance = fmax(scft->options.contour_tolerance, coarse_tolerance),
      .field_range = km_solver_field_range(scft)};
  KM_HOST_ARRAY(&coarse->pool, options.bounds, scft->mixture->monomers);
  KM_TRY(km_molecules_plan(coarse->own_space != NULL ? coarse->own_space : scft->space,
                           scft->mixture, &options, &coarse->molecules));
  coarse->length = 2 * coarse->modes.count * scft->mixture->monomers;
  coarse->cost =
      km_molecules_nanoseconds(coarse->molecules) / km_molecules_nanoseconds(scft->molecules);
  const int64_t bytes = km_coarse_bytes(coarse) + coarse->molecules->bytes +
                        3 * coarse->length * (int64_t)sizeof(double);
  if (bytes > spare ||
      coarse->cost >
          (integrator != scft->space->options.integrator ? most_exact_cost : most_cost)) {
    km_coarse_close(coarse);
    return KM_OK;
  }
  KM_DEVICE_ARRAY(&coarse->pool, coarse->vectors, 3 * coarse->length);
  return km_molecules_allocate(coarse->molecules);
}

km_status km_coarse_open(km_scft *scft, int64_t spare, km_coarse *coarse) {
  *coarse = (km_coarse){.pool = {.context = scft->pool.context}};
  const km_space *fine = scft->space;
  /* Walls are too sharp for a coarse mesh or contour. */
  if (km_molecules_nanoseconds(scft->molecules) < least_nanoseconds ||
      scft->confinement.imposed.rows != NULL) {
    return KM_OK;
  }
  const km_mesh coarsest = choose_mesh(scft, square_at(scft, reach));
  if (!km_solver_is_exact(scft)) {
    km_mesh mesh = choose_mesh(scft, square_at(scft, exact_reaches[coarsest.dimension - 1]));
    mesh = exact_can_stand_in(scft, &mesh) ? mesh : coarsest;
    KM_TRY(exact_can_stand_in(scft, &mesh)
               ? try_plan(scft, mesh, &km_exact_integrator, spare, coarse)
               : KM_OK);
  }
  return coarse->molecules != NULL
             ? KM_OK
             : try_plan(scft, coarsest, fine->options.integrator, spare, coarse);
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
  km_molecules_stress(coarse->molecules, scft->totals, KM_STRESS_EXACT, coarse->stress);
  return km_molecules_review(coarse->molecules, scft->totals, leeway) == KM_REVIEW_REPEAT;
}

km_status km_coarse_correct(km_coarse *coarse, km_scft *scft, km_stress_form form, bool is_solved) {
  double stress[KM_MAX_CELL_PARAMETERS] = {0};
  km_molecules_stress(scft->molecules, scft->totals, form, stress);
  KM_TRY(km_device_copy(coarse->pool.context, coarse->vectors + 2 * coarse->length, scft->c,
                        coarse->length * (int64_t)sizeof(double)));
  while (!is_solved) {
    KM_TRY(solve(coarse, scft, form));
    KM_TRY(km_molecules_read_totals(coarse->molecules, scft->device_totals, scft->totals));
    is_solved = !km_coarse_must_repeat(coarse, scft, 0);
  }
  for (int p = 0; p < KM_MAX_CELL_PARAMETERS; p++) {
    coarse->stress_correction[p] = stress[p] - coarse->stress[p];
  }
  return combine(coarse, (const double[]){-1, 0, 1}, coarse->vectors + coarse->length);
}
