/* From the input's variables to a solver. */
#include <math.h>
#include <string.h>

#include "jobs/espresso/job.h"
#include "numeric/three.h"

enum {
  TYPICAL_STEPS = 10 /* of a relaxation */
};

int64_t km_pw_geometry_size(const km_pw_job *job) {
  return 9 + 3 * job->input.atoms.count;
}

void km_pw_get_geometry(const km_pw_job *job, double *geometry) {
  const km_atoms *atoms = &job->input.atoms;
  memcpy(geometry, atoms->cell, sizeof atoms->cell);
  memcpy(geometry + 9, atoms->positions, (size_t)atoms->count * sizeof *atoms->positions);
}

void km_pw_set_geometry(km_pw_job *job, const double *geometry) {
  km_atoms *atoms = &job->input.atoms;
  memcpy(atoms->cell, geometry, sizeof atoms->cell);
  memcpy(atoms->positions, geometry + 9, (size_t)atoms->count * sizeof *atoms->positions);
}

/* As in pw.x, a mesh counts only if all three of its sizes are given. */
static void take_mesh(const km_pw_input *input, const km_pw_setting sizes[3], int64_t mesh[3]) {
  const bool is_whole = sizes[0].number * sizes[1].number * sizes[2].number > 0;
  bool has_warned = is_whole;
  for (int axis = 0; axis < 3; axis++) {
    mesh[axis] = is_whole ? (int64_t)sizes[axis].number : 0;
    if (sizes[axis].number > 0 && !has_warned) {
      KM_PW_WARN(input, sizes[axis].line,
                 "a part of a mesh is passed over, as in pw.x; give all three sizes");
      has_warned = true;
    }
  }
}

/* starting_magnetization is a fraction of the valence, unless some value reaches 1 in size; then
 * all are Bohr magnetons. */
static km_status describe_spin(km_pw_job *job) {
  const km_pw_variables *given = &job->input.variables;
  const km_atoms *atoms = &job->input.atoms;
  km_dft_options *problem = &job->problem;
  problem->spins = (int)given->nspin.number;
  if (problem->spins == 1) {
    return KM_OK;
  }
  bool is_in_magnetons = false;
  for (int kind = 0; kind < atoms->kinds; kind++) {
    is_in_magnetons |= fabs(given->starting_magnetization[kind].number) >= 1;
  }
  double *moments = NULL;
  KM_HOST_ARRAY(&job->pool, moments, atoms->count);
  for (int64_t atom = 0; atom < atoms->count; atom++) {
    const double valence = atoms->pseudos[atoms->kind[atom]]->valence;
    const double value = given->starting_magnetization[atoms->kind[atom]].number;
    moments[atom] = fmax(-valence, fmin(valence, is_in_magnetons ? value : value * valence));
  }
  problem->starting_moments = moments;
  problem->fixes_magnetization = km_pw_fixes_magnetization(&job->input);
  problem->magnetization = problem->fixes_magnetization ? given->tot_magnetization.number : 0;
  return KM_OK;
}

static km_status describe_sampling(km_pw_job *job) {
  const km_pw_input *input = &job->input;
  const km_pw_kpoints *given = &input->kpoints;
  km_dft_options *problem = &job->problem;
  problem->sampling = given->sampling;
  if (given->sampling == KM_SAMPLING_GRID) {
    memcpy(problem->k_grid, given->grid, sizeof given->grid);
    memcpy(problem->k_shift, given->shift, sizeof given->shift);
  }
  if (given->sampling != KM_SAMPLING_LIST) {
    return KM_OK;
  }
  double(*points)[3] = NULL;
  KM_HOST_ARRAY(&job->pool, points, given->list.count);
  for (int64_t point = 0; point < given->list.count; point++) {
    for (int axis = 0; axis < 3; axis++) {
      const double *k = given->list.points[point];
      points[point][axis] =
          given->is_crystal ? k[axis] : km_dot3(k, input->atoms.cell[axis]) / input->alat;
    }
  }
  problem->sampling = input->calculation == KM_PW_BANDS ? KM_SAMPLING_PATH : KM_SAMPLING_LIST;
  problem->k_count = given->list.count;
  problem->k_points = points[0];
  problem->k_weights = given->list.weights;
  return KM_OK;
}

static km_occupations occupations_of(const km_pw_input *input) {
  const int kind = (int)input->variables.occupations.number;
  if (kind < KM_PW_TETRAHEDRA) {
    return kind == KM_PW_FIXED
               ? KM_OCCUPATIONS_FIXED
               : (km_occupations)(KM_OCCUPATIONS_GAUSSIAN + (int)input->variables.smearing.number);
  }
  return (km_occupations)(KM_OCCUPATIONS_TETRAHEDRA + kind - KM_PW_TETRAHEDRA);
}

km_status km_pw_describe_problem(km_pw_job *job) {
  const km_pw_input *input = &job->input;
  const km_pw_variables *given = &input->variables;
  km_dft_options *problem = &job->problem;
  problem->cutoff = given->ecutwfc.number;
  problem->density_cutoff = given->ecutrho.number > 0 ? given->ecutrho.number : 4 * problem->cutoff;
  take_mesh(input, (km_pw_setting[]){given->nr1, given->nr2, given->nr3}, problem->mesh);
  take_mesh(input, (km_pw_setting[]){given->nr1s, given->nr2s, given->nr3s}, problem->smooth_mesh);
  problem->bands = (int64_t)given->nbnd.number;
  problem->charge = given->tot_charge.number;
  problem->occupations = occupations_of(input);
  problem->smearing = given->occupations.number == KM_PW_SMEARING ? given->degauss.number : 0;
  problem->uses_symmetry = given->nosym.number == 0;
  problem->uses_time_reversal = given->noinv.number == 0;
  problem->uses_translations = given->force_symmorphic.number == 0;
  problem->fits_mesh_to_symmetry = given->use_all_frac.number == 0;
  problem->finds_levels_only = input->calculation == KM_PW_BANDS;
  problem->expected_geometries =
      km_pw_relaxes(input) ? (int)fmin(given->nstep.number, TYPICAL_STEPS) : 1;
  KM_TRY(describe_spin(job));
  return describe_sampling(job);
}

static km_status allocate_results(km_pw_job *job) {
  km_pw_results *results = &job->results;
  km_pool *pool = &results->pool;
  const int64_t atoms = job->input.atoms.count;
  results->spins = km_dft_count_value(job->solver, KM_DFT_SPINS);
  results->points = km_dft_count_value(job->solver, KM_DFT_KPOINTS);
  results->bands = km_dft_count_value(job->solver, KM_DFT_BANDS);
  KM_HOST_ARRAY(pool, results->kpoints, results->points);
  KM_HOST_ARRAY(pool, results->weights, results->points);
  KM_HOST_ARRAY(pool, results->waves, results->points);
  KM_HOST_ARRAY(pool, results->eigenvalues, results->spins * results->points * results->bands);
  KM_HOST_ARRAY(pool, results->occupations, results->spins * results->points * results->bands);
  KM_HOST_ARRAY(pool, results->charges, atoms);
  KM_HOST_ARRAY(pool, results->moments, atoms);
  KM_HOST_ARRAY(pool, results->radii, atoms);
  KM_HOST_ARRAY(pool, results->forces, atoms);
  km_pw_update_kpoints(job);
  return km_dft_get_quantity(job->solver, KM_DFT_ELECTRONS, &results->quantities[KM_DFT_ELECTRONS]);
}

km_status km_pw_create_solver(km_pw_job *job) {
  const km_atoms *atoms = &job->input.atoms;
  for (int clock = KM_DFT_SECONDS; job->solver != NULL && clock < KM_PW_CLOCKS; clock++) {
    job->clocks[clock] += km_dft_statistic_value(job->solver, (km_dft_statistic)clock);
  }
  km_dft_destroy(job->solver);
  job->solver = NULL;
  km_pool_release(&job->results.pool);
  job->results = (km_pw_results){.pool = {.context = job->context}};
  km_structure structure = {.atoms = atoms->count,
                            .positions = atoms->positions[0],
                            .kinds = atoms->kind,
                            .kind_count = atoms->kinds,
                            .pseudos = atoms->pseudos};
  memcpy(structure.cell, atoms->cell, sizeof structure.cell);
  km_status status = km_dft_create(job->context, &structure, &job->problem, &job->solver);
  status = km_ranks_agree(job->context, status == KM_OK
                                            ? allocate_results(job)
                                            : KM_FAIL(job->context, status, "%s: %s",
                                                      job->input.path, job->context->message));
  if (status != KM_OK) {
    km_dft_destroy(job->solver);
    job->solver = NULL;
  }
  return status;
}
