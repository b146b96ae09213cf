/* Measuring the errors of the mesh and of the contour, each by itself so that they cannot cancel,
 * and refining until their sum is within the accuracy. The exact integrator measures and holds its
 * own error, so ds is refined only in single precision, or for the files that PSCF will read. */
#include "jobs/phase/job.h"
#include "scft/thermodynamics.h"

enum {
  MAX_ROUNDS = 6
};

typedef struct refinement {
  km_phase *phase;
  km_miller_field field;
  km_structure_solver probe;
} refinement;

/* Energies in kT a chain. `total` is the free energy, or the grand potential if a species has a
 * given mu. `of_chains` is its term in ln Q, the only one that depends on ds at fixed w. */
typedef struct energy {
  double total, of_chains;
} energy;

static km_status measure(km_scft *scft, energy *result) {
  const double size = km_mixture_chain_size(scft->mixture);
  km_free_energy f;
  KM_TRY(km_solver_free_energy(scft, 0, &f));
  *result = (energy){size * km_grand_potential(&f), size * (f.closed - f.molecules)};
  return KM_OK;
}

static km_effort effort_of(const km_phase *phase) {
  return (km_effort){.accuracy = phase->options.accuracy, .options = &phase->solver_options};
}

static void count_work(km_phase *phase) {
  phase->iterations += (int64_t)km_scft_statistic_value(phase->solver.scft, KM_SCFT_ITERATIONS);
  phase->solves += (int64_t)km_scft_statistic_value(phase->solver.scft, KM_SCFT_SOLVES);
}

static km_status solve_at(refinement *work, km_resolution resolution) {
  km_phase *phase = work->phase;
  KM_TRY(km_miller_field_get(phase->solver.scft, &work->field));
  km_structure_solver_close(&phase->solver);
  KM_TRY(km_structure_solve_on(phase->mixture, &phase->target, &work->field, resolution,
                               effort_of(phase), &phase->solver, &phase->classification));
  count_work(phase);
  return KM_OK;
}

/* Gives the change in the free energy if the chains take steps of ds. The free energy is stationary
 * in w, so one solve at the same w is enough. */
static km_status measure_steps(refinement *work, double ds, double *change) {
  km_phase *phase = work->phase;
  const km_resolution resolution = {phase->solver.resolution.mesh, ds};
  const km_effort effort = {.options = &phase->solver_options, .takes_steps = true};
  energy before;
  energy after;
  KM_TRY(measure(phase->solver.scft, &before));
  KM_TRY(km_miller_field_get(phase->solver.scft, &work->field));
  KM_TRY(km_structure_solver_open(phase->mixture, &phase->target, &work->field.cell, &resolution,
                                  effort, &work->probe));
  KM_TRY(km_miller_field_set(&work->field, work->probe.scft));
  KM_TRY(measure(work->probe.scft, &after));
  km_structure_solver_close(&work->probe);
  phase->solves++;
  *change = fabs(after.of_chains - before.of_chains);
  return KM_OK;
}

/* The error of steps is found with a third of the longest step that any block really uses. */
static km_status measure_contour(refinement *work, double *error) {
  const km_phase *phase = work->phase;
  const double ds = phase->solver.resolution.ds;
  *error = 0;
  if (km_solver_is_exact(phase->solver.scft)) {
    double mesh_error = 0;
    return km_scft_get_errors(phase->solver.scft, &mesh_error, error);
  }
  if (phase->mixture->model == KM_CHAIN_THREAD) {
    KM_TRY(measure_steps(work, fmin(ds, km_longest_step(phase->mixture, ds)) / 3, error));
    *error /= 1 - pow(3, -KM_CONTOUR_ORDER);
  }
  return KM_OK;
}

static double shorter_step(double ds, double error, double allowed) {
  return ds * fmax(0.25, pow(0.6 * allowed / error, 1 / KM_CONTOUR_ORDER));
}

static bool has_phase(const km_phase *phase) {
  return phase->classification.outcome == KM_OUTCOME_PHASE;
}

static km_status settle_contour(refinement *work) {
  km_phase *phase = work->phase;
  const double allowed = phase->options.accuracy / 2;
  double *error = &phase->values[KM_PHASE_CONTOUR_ERROR];
  KM_TRY(measure_contour(work, error));
  const int rounds = km_solver_is_exact(phase->solver.scft) ? 0 : MAX_ROUNDS;
  for (int round = 0; round < rounds && has_phase(phase) && *error > allowed; round++) {
    km_resolution finer = phase->solver.resolution;
    finer.ds = shorter_step(finer.ds, *error, allowed);
    KM_TRY(solve_at(work, finer));
    KM_TRY(measure_contour(work, error));
  }
  return KM_OK;
}

/* Shortens ds until a restart in PSCF gives the same free energy, to well within the accuracy. It
 * stops sooner where rounding, or the limit on steps or on memory, lets no shorter step do better.
 */
static km_status settle_restart_step(refinement *work) {
  km_phase *phase = work->phase;
  const double allowed = phase->options.accuracy / 20;
  double best = phase->solver.resolution.ds;
  double least_error = INFINITY;
  double ds = best;
  for (int round = 0; round < MAX_ROUNDS && least_error > allowed; round++) {
    double error = 0;
    const km_status status = measure_steps(work, ds, &error);
    KM_TRY(status == KM_CANCELLED || status == KM_ERROR_DEVICE ? status : KM_OK);
    if (status != KM_OK || !(error < least_error)) {
      break;
    }
    best = ds;
    least_error = error;
    ds = shorter_step(fmin(ds, km_longest_step(phase->mixture, ds)), error, allowed);
  }
  km_structure_solver_close(&work->probe);
  phase->solver.resolution.ds = phase->solver.scft->options.ds = best;
  return KM_OK;
}

/* Refines the mesh. Its error falls fast, so the last change in energy mostly bounds what is left.
 * Two meshes can agree by chance, though, so the energy of the shortest waves is a second bound. */
static km_status settle_mesh(refinement *work) {
  km_phase *phase = work->phase;
  double *values = phase->values;
  /* The number of points may grow as much in one or two dimensions as in three. */
  const int rounds = MAX_ROUNDS * 3 / phase->solver.resolution.mesh.dimension;
  for (int round = 0; round < rounds && has_phase(phase); round++) {
    energy before;
    energy after;
    km_resolution finer = phase->solver.resolution;
    finer.mesh = km_structure_finer_mesh(&phase->solver);
    KM_TRY(measure(phase->solver.scft, &before));
    KM_TRY(solve_at(work, finer));
    KM_TRY(measure(phase->solver.scft, &after));
    km_errors estimated;
    KM_TRY(km_scft_get_errors(phase->solver.scft, &estimated.mesh, &estimated.contour));
    values[KM_PHASE_MESH_ERROR] = fmax(fabs(after.total - before.total), estimated.mesh);
    values[KM_PHASE_ACCURACY] = values[KM_PHASE_MESH_ERROR] + values[KM_PHASE_CONTOUR_ERROR] +
                                km_scft_statistic_value(phase->solver.scft, KM_SCFT_ERROR) *
                                    km_mixture_chain_size(phase->mixture);
    if (values[KM_PHASE_ACCURACY] <= phase->options.accuracy) {
      break;
    }
  }
  return KM_OK;
}

static km_status compare_with_melt(refinement *work) {
  km_phase *phase = work->phase;
  const km_target melt = {.structure = km_morphology_at(0)};
  km_classification classification;
  energy ordered;
  energy uniform;
  KM_TRY(km_structure_solve_cold(phase->mixture, &melt,
                                 (km_effort){.accuracy = phase->options.accuracy}, &work->probe,
                                 &classification));
  KM_TRY(measure(work->probe.scft, &uniform));
  KM_TRY(measure(phase->solver.scft, &ordered));
  phase->values[KM_PHASE_ABOVE_MELT] = ordered.total - uniform.total;
  return KM_OK;
}

static void close_refinement(refinement *work) {
  km_structure_solver_close(&work->probe);
  km_miller_field_release(&work->field);
}

km_status km_phase_refine(km_phase *phase) {
  KM_TRY(km_structure_solve_lowest(phase->mixture, &phase->choices, effort_of(phase),
                                   &phase->target, &phase->solver, &phase->classification));
  if (!has_phase(phase)) {
    return KM_OK;
  }
  count_work(phase);
  if (km_morphology_is_melt(phase->target.structure)) {
    return KM_OK;
  }
  KM_SCOPED(close_refinement) refinement work = {.phase = phase};
  KM_TRY(settle_contour(&work));
  if (phase->options.output_prefix != NULL && km_solver_is_exact(phase->solver.scft)) {
    KM_TRY(settle_restart_step(&work));
  }
  KM_TRY(settle_mesh(&work));
  return compare_with_melt(&work);
}
