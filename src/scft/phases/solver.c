/* Choosing a phase's cell, mesh and contour step from the mixture, and iterating on them. */
#include "scft/phases/solver.h"

#include "crystal/basis.h"
#include "crystal/cell.h"
#include "scft/phases/shape.h"
#include "scft/propagation/footprint.h"
#include "scft/solve/iterate.h"
#include "scft/solver.h"

/* Above chi N = least_pinning any interface may stick to the mesh's points, and above sharp_spheres
 * so may spheres that are free to slide. */
static const double least_pinning = 25;
static const double sharp_spheres = 30;
/* Order is weak below this amplitude of w, in kT a chain. */
static const double weak_order = 1.5;
/* A cell whose volume is this many times its first guess will not stop swelling. */
static const double most_swelling = 8;
/* Digits cost the exact integrator little, so it gets only this share of the accuracy. A looser
 * tolerance than the second would shift the spinodal. */
static const double contour_share = 0.01;
static const double loosest_contour = 1e-4;
/* A finer mesh has at least this many times the points along each axis. */
static const double mesh_growth = 1.12;

enum {
  MAX_RETRIES = 2,
  QUICK_ITERATIONS = 60,
  BRIEF_ITERATIONS = 100
};

/* For an alternating phase of the table, the wave separates cores from partners. In any other
 * packing the two kinds may lie in any order, so the wave separates both from the matrix. */
km_onset km_target_wave(const km_rpa *rpa, const km_target *target) {
  const bool alternates = target->structure->is_alternating && target->group == NULL;
  double contrast[KM_MAX_MONOMERS];
  for (int i = 0; i < rpa->mixture->monomers; i++) {
    contrast[i] = km_domains_contrast(target->domains, i);
    contrast[i] = alternates ? contrast[i] : fabs(contrast[i]);
  }
  return km_rpa_onset(rpa, contrast);
}

km_status km_target_onset(const km_mixture *mixture, const km_target *target, km_onset *onset) {
  KM_SCOPED_POOL(pool, mixture->context);
  km_rpa rpa;
  KM_TRY(km_rpa_open(&pool, mixture, &rpa));
  *onset = km_target_wave(&rpa, target);
  KM_REQUIRE(mixture->context, onset->spacing > 0,
             "the mixture holds next to no copolymer that joins the domains to the matrix; raise "
             "its phi or mu, or choose other monomers for the domains");
  return KM_OK;
}

/* Past the spinodal chains stretch, at first faster than strong segregation's chi^(1/6). */
km_status km_target_cell(const km_mixture *mixture, const km_target *target, km_cell *cell) {
  *cell = target->guess != NULL ? target->guess->cell : target->structure->cell;
  if (target->guess != NULL || km_morphology_is_melt(target->structure)) {
    return KM_OK;
  }
  km_onset onset;
  KM_TRY(km_target_onset(mixture, target, &onset));
  const double ratio = fmax(onset.chi_over_spinodal, 1);
  const double spacing = onset.spacing * pow(ratio, 1.0 / 6) * (1.2 - 0.2 / (ratio * ratio));
  km_cell_stretch(cell, spacing);
  return KM_OK;
}

bool km_cell_is_unbound(const km_cell *cell, const km_cell *guess) {
  const int dimension = km_lattice_dimension(cell->lattice);
  const km_metric metric = km_cell_metric(cell);
  const km_metric usual = km_cell_metric(guess);
  double swelling = 1;
  for (int a = 0; a < dimension; a++) {
    swelling *= sqrt(usual.g[a][a] / metric.g[a][a]);
  }
  return swelling > most_swelling;
}

km_status km_target_group(km_context *context, const km_target *target, km_group **group) {
  const km_group *given = target->group;
  const int dimension = km_lattice_dimension(target->structure->cell.lattice);
  return given == NULL ? km_group_create(context, dimension, target->structure->group, group)
                       : km_group_adopt(context, given->dimension, km_group_name(given),
                                        km_group_order(given), km_group_operations(given), group);
}

km_mesh km_structure_finer_mesh(const km_structure_solver *solver) {
  return km_finer_mesh(solver->group, &solver->resolution.mesh, mesh_growth);
}

/* The mesh and the contour each get half of the accuracy. Their laws are fitted to diblocks from
 * chi N = 11 to 100, with Kuhn lengths up to a factor of 2 apart. An interface is b / sqrt(6 chi)
 * wide, and each digit of accuracy adds 0.55 to the largest q times that width. The margin falls
 * with the dimension. The contour's error is 3e-7 (chi N - 9) at ds = 0.2 / chi, and goes as ds^3.5
 * in this range, short of the limiting ds^4. */
km_status km_target_resolution(const km_mixture *mixture, const km_target *target,
                               const km_cell *cell, double accuracy, km_resolution *resolution) {
  const double size = km_mixture_chain_size(mixture);
  if (km_morphology_is_melt(target->structure)) {
    *resolution = (km_resolution){{1, {2}}, size / 1000};
    return KM_OK;
  }
  double shortest = INFINITY;
  double longest = 0;
  for (int b = 0; b < mixture->block_count - mixture->solvents; b++) {
    shortest = fmin(shortest, mixture->kuhn[mixture->blocks[b].monomer]);
    longest = fmax(longest, mixture->kuhn[mixture->blocks[b].monomer]);
  }
  const double asymmetry = fmin(longest / shortest, 3);
  const double chi = km_mixture_segregation(mixture);
  const double digits = log10(2 / accuracy * pow(fmin(chi * size, 45) / 30, 2.5));
  const double margins[] = {1.4, 0.6, 0.05};
  km_group *group = NULL;
  KM_TRY(km_target_group(mixture->context, target, &group));
  /* Sharp spheres that are free to slide need a finer mesh, or they are pinned to it. */
  const bool may_be_pinned = chi * size > sharp_spheres && accuracy < 5e-3 &&
                             km_sites_can_slide(group, target->structure->sites);
  const bool is_sketch = accuracy >= KM_SKETCH_ACCURACY;
  /* Sharp interfaces on a mesh that barely holds them may leave the equations with no solution. */
  const double sketched = 1.05 + 0.3 * fmin(fmax(chi * size / 40 - 1, 0), 1);
  const double cutoff = fmax(may_be_pinned ? 2
                             : is_sketch   ? sketched
                                           : 1.4,
                             0.55 * digits + margins[km_lattice_dimension(cell->lattice) - 1]);
  const double wave = cutoff * sqrt(6 * chi) / (shortest * pow(asymmetry, 0.45));
  const km_metric metric = km_cell_metric(cell);
  double least[3] = {0};
  for (int a = 0; a < km_lattice_dimension(cell->lattice); a++) {
    least[a] = 2 * wave / sqrt(metric.g[a][a]);
  }
  resolution->mesh = km_fitting_mesh(group, least);
  km_group_destroy(group);
  const double error = 3e-7 * (chi * size - 9) * pow(asymmetry, 2.8);
  resolution->ds = fmin(0.2 * pow(accuracy / 2 / error, 1 / KM_CONTOUR_ORDER), 1.2) / chi;
  resolution->ds = is_sketch ? fmax(resolution->ds, fmin(2 / chi, size / 12)) : resolution->ds;
  return KM_OK;
}

km_status km_resolution_check(const km_mixture *mixture, const km_resolution *resolution) {
  KM_REQUIRE(mixture->context, km_mixture_check_contour(mixture, resolution->ds) == KM_OK,
             "chains with chi N = %.3g need over %d contour steps; lower chi, or ask for less "
             "accuracy",
             km_mixture_segregation(mixture) * km_mixture_chain_size(mixture),
             KM_MAX_CONTOUR_STEPS);
  return KM_OK;
}

km_scft_options km_effort_options(km_effort effort, const km_resolution *resolution) {
  km_scft_options options;
  km_scft_options_init(&options);
  options = effort.options != NULL ? *effort.options : options;
  options.ds = resolution->ds;
  options.contour_tolerance =
      effort.takes_steps ? 0 : fmax(fmin(contour_share * effort.accuracy, loosest_contour), 1e-12);
  return options;
}

km_status km_structure_solver_open(const km_mixture *mixture, const km_target *target,
                                   const km_cell *cell, const km_resolution *resolution,
                                   km_effort effort, km_structure_solver *solver) {
  km_context *context = mixture->context;
  *solver = (km_structure_solver){.target = *target, .resolution = *resolution};
  const km_scft_options chosen = km_effort_options(effort, &solver->resolution);
  const km_mesh *mesh = &solver->resolution.mesh;
  KM_TRY(km_target_group(context, target, &solver->group));
  KM_TRY(km_mesh_check(context, mesh, cell->lattice));
  KM_TRY(km_resolution_check(mixture, resolution));
  KM_TRY(km_footprint_check(
      context, km_scft_footprint(mixture, mesh, km_group_order(solver->group), false, &chosen)));
  KM_TRY(km_basis_create(context, solver->group, mesh, cell, &solver->basis));
  return km_scft_create(context, mixture, mesh, cell, solver->basis, &chosen, &solver->scft);
}

void km_structure_solver_close(km_structure_solver *solver) {
  km_scft_destroy(solver->scft);
  km_basis_destroy(solver->basis);
  km_group_destroy(solver->group);
  *solver = (km_structure_solver){0};
}

km_status km_structure_iterate(km_structure_solver *solver, km_effort effort,
                               const km_iterate_options *options) {
  KM_TIME_SCOPE(solver->scft->statistics[KM_SCFT_SECONDS]);
  KM_SCOPED(km_iteration_close) km_iteration iteration = {0};
  KM_TRY(km_iteration_open(solver->scft, options, &iteration));
  iteration.is_single_attempt = effort.is_quick || effort.is_brief || solver->max_iterations > 0;
  iteration.seeks_saddle = solver->target.structure->is_saddle;
  const km_status status = km_iteration_converge(&iteration, false);
  solver->amplitude =
      iteration.anderson.residual.amplitude * km_mixture_chain_size(solver->scft->mixture);
  return status;
}

/* The error in F is of first order in the residual. In the stationary potential, all that a quick
 * solve needs, it is of second order. Rounding leaves a residual in proportion to chi, and more
 * in strongly stretched chains, which amplify it (propagation/series.h). In weak
 * order any field has a residual as small as the cube of its amplitude, even one that is about to
 * melt, so the tolerance then tightens. */
km_status km_structure_converge(km_structure_solver *solver, km_effort effort,
                                km_classification *classification) {
  const km_mixture *mixture = solver->scft->mixture;
  const double strength = km_mixture_segregation(mixture) * km_mixture_chain_size(mixture);
  const double rounding =
      solver->scft->options.precision == KM_SINGLE ? 1e-6 : 1e-12 * fmax(1, pow(strength / 200, 3));
  const double quick_residual = 0.03 * sqrt(effort.accuracy);
  const double residual = effort.is_quick ? quick_residual : fmin(0.03 * effort.accuracy, 3e-4);
  km_iterate_options options;
  km_iterate_options_init(&options);
  options.norm = KM_NORM_EUCLIDEAN;
  options.max_iterations = solver->max_iterations > 0 ? solver->max_iterations
                           : effort.is_quick          ? QUICK_ITERATIONS
                           : effort.is_brief          ? BRIEF_ITERATIONS
                                                      : options.max_iterations;
  options.epsilon =
      fmax(residual / km_mixture_chain_size(mixture), rounding * km_mixture_segregation(mixture));
  options.scale_stress = 5 * km_scft_cell(solver->scft).parameters[0]; /* undoes the length unit */
  options.flexible[0] = !km_morphology_is_melt(solver->target.structure);
  const double loosest = options.epsilon;
  km_status status = km_structure_iterate(solver, effort, &options);
  const bool has_converged = status == KM_OK;
  for (int round = 0; round < MAX_RETRIES && status == KM_OK; round++) {
    km_effort persistent = effort;
    persistent.is_quick &= solver->amplitude > weak_order / 4;
    const double faintness = fmax(pow(solver->amplitude / weak_order, 3), 1e-3);
    options.epsilon = loosest * fmin(faintness * quick_residual / residual, 1);
    const double error = km_scft_statistic_value(solver->scft, KM_SCFT_ERROR);
    status = error > options.epsilon && solver->amplitude > 0.01
                 ? km_structure_iterate(solver, persistent, &options)
                 : KM_OK;
  }
  const double error = km_scft_statistic_value(solver->scft, KM_SCFT_ERROR);
  const bool is_near =
      effort.is_quick ? error < 5 * options.epsilon : has_converged && error < loosest;
  KM_TRY(status == KM_ERROR_CONVERGENCE && is_near ? KM_OK : status);
  return km_structure_classify(solver, classification);
}

km_status km_structure_solve_on(const km_mixture *mixture, const km_target *target,
                                const km_miller_field *start, km_resolution resolution,
                                km_effort effort, km_structure_solver *solver,
                                km_classification *classification) {
  for (int retry = 0;; retry++) {
    KM_TRY(km_structure_solver_open(mixture, target, &start->cell, &resolution, effort, solver));
    KM_TRY(km_miller_field_set(start, solver->scft));
    const km_status status = km_structure_converge(solver, effort, classification);
    if (status != KM_ERROR_CONVERGENCE || retry == MAX_RETRIES || effort.is_quick ||
        km_mixture_segregation(mixture) * km_mixture_chain_size(mixture) <= least_pinning) {
      return status;
    }
    /* A stall on the right phase means that its interfaces are pinned, so the mesh is refined. */
    km_classification stalled;
    const km_status classified = km_structure_classify(solver, &stalled);
    if (classified != KM_OK || stalled.outcome != KM_OUTCOME_PHASE) {
      return classified == KM_ERROR_MEMORY ? classified : status;
    }
    resolution.mesh = km_structure_finer_mesh(solver);
    km_structure_solver_close(solver);
  }
}

km_status km_structure_solve_from(const km_mixture *mixture, const km_target *target,
                                  const km_miller_field *start, km_effort effort,
                                  km_structure_solver *solver, km_classification *classification) {
  *solver = (km_structure_solver){0};
  km_resolution resolution;
  KM_TRY(km_target_resolution(mixture, target, &start->cell, effort.accuracy, &resolution));
  return km_structure_solve_on(mixture, target, start, resolution, effort, solver, classification);
}
