/* The dry run of a command in a periodic domain, with an estimate of its time and memory. */
#include <math.h>

#include "crystal/group.h"
#include "jobs/pscf/dry_run.h"
#include "jobs/pscf/periodic/commands.h"
#include "jobs/pscf/periodic/state.h"
#include "jobs/pscf/simulation/simulation.h"
#include "scft/propagation/integrator.h"

/* Rough numbers of propagator solves and of frames, used only to choose between CPU and GPU. Most
 * of an iteration's steps are coarse, and count as a part of a solve. Between walls none are. */
enum {
  SOLVES_TO_CONVERGE = 18,
  SOLVES_BETWEEN_WALLS = 40,
  SOLVES_TO_FOLLOW = 8,
  SOLVES_TO_STEP = 4,
  FRAMES_OF_A_TRAJECTORY = 100
};

static km_status check_needs(const km_dry_run *dry, const km_pscf_command *command) {
  km_context *context = dry->job->context;
  const km_pscf_param *param = &dry->job->param;
  const int needs = km_job_action_of(dry->job, command)->needs;
  const bool fits_basis = dry->is_symmetric || km_job_has_full_basis(dry->job);
  KM_REQUIRE(context, km_job_offers(dry->job, command),
             "%s is a command of pscf_1d, and the domain of %s is periodic; use the command that "
             "names a format, such as READ_W_BASIS or WRITE_C_RGRID",
             command->name, param->text.path);
  KM_REQUIRE(context, !(needs & KM_NEEDS_GROUP) || param->group != NULL,
             "%s needs a space group; add groupName to the Domain block of %s", command->name,
             param->text.path);
  KM_REQUIRE(context, !(needs & KM_NEEDS_CELL) || dry->has_cell,
             "%s needs a unit cell; put READ_W_BASIS or SET_UNIT_CELL before it", command->name);
  KM_TRY(km_dry_run_check_needs(dry, command, "READ_W_BASIS or READ_W_RGRID", "AmIteratorBasis"));
  KM_REQUIRE(context, !(needs & KM_NEEDS_SYMMETRY) || fits_basis,
             "%s needs a field with symmetry, and one from READ_W_RGRID has none; write an r-grid, "
             "and convert it with RGRID_TO_BASIS",
             command->name);
  KM_REQUIRE(context,
             !(needs & KM_NEEDS_ITERATOR) || fits_basis || param->group == NULL ||
                 param->iterator.options.norm_form == KM_FORM_GRID,
             "%s keeps the symmetry %s, and a field from READ_W_RGRID has none; convert it with "
             "RGRID_TO_BASIS and read that with READ_W_BASIS, or use AmIteratorGrid",
             param->iterator.entry->name, param->group);
  KM_REQUIRE(context, !(needs & KM_NEEDS_SWEEP) || !param->sweep.write_c_basis || fits_basis,
             "writeCBasis needs a field with symmetry; start from READ_W_BASIS, or use "
             "writeCRGrid");
  return KM_OK;
}

static double count_steps(const km_pscf_param *param, double length) {
  return km_integrator_for(param->mixture->model)->step_count(length, param->ds);
}

static km_status check_arguments(const km_dry_run *dry, const km_pscf_command *command) {
  const km_job *job = dry->job;
  KM_TRY(km_dry_run_check_slice(dry, command, count_steps));
  if (km_job_action_of(job, command)->run == km_job_reshape) {
    km_cell cell = {.lattice = job->param.lattice};
    km_mesh mesh = job->param.mesh;
    return km_pscf_reshape_domain(job->context, command, &cell, &mesh);
  }
  if (command->kind == KM_COMMAND_SET_UNIT_CELL && job->periodic->group != NULL) {
    return km_group_check_cell(job->context, job->periodic->group, &command->cell);
  }
  return KM_OK;
}

static km_status check_confinement(const km_dry_run *dry, const km_pscf_command *command) {
  const km_job *job = dry->job;
  km_job_command *run = km_job_action_of(job, command)->run;
  const bool has_film = job->param.film.entry != NULL;
  const bool is_of_mask = km_job_is_of_mask(command);
  KM_REQUIRE(job->context, run != km_job_read_imposed || !has_film,
             "%s would replace what the FilmEnvironment block makes; remove one of the two",
             command->name);
  KM_REQUIRE(job->context,
             run != km_job_write_imposed || has_film || dry->imposed_by[is_of_mask] != NULL,
             "%s has nothing to write; put READ_%s_RGRID before it, or add a FilmEnvironment block "
             "to %s",
             command->name, is_of_mask ? "MASK" : "H", job->param.text.path);
  return KM_OK;
}

static km_status examine_input(km_job *job, const km_pscf_command *command, int index) {
  KM_SCOPED(km_pscf_close_field) km_pscf_field_file file = {0};
  return km_job_open_input(job, command, index, &file);
}

static double count_solves(const km_pscf_param *param, const km_pscf_command *command) {
  const double converge = param->film.entry != NULL ? SOLVES_BETWEEN_WALLS : SOLVES_TO_CONVERGE;
  switch (command->kind) {
  case KM_COMMAND_COMPUTE:
    return 1;
  case KM_COMMAND_ITERATE:
  case KM_COMMAND_COMPRESS:
  case KM_COMMAND_SIMULATE:
    return converge + SOLVES_TO_STEP * (double)command->steps;
  case KM_COMMAND_SWEEP:
    return converge + SOLVES_TO_FOLLOW * (double)param->sweep.options.steps;
  default:
    return command->trajectory == NULL
               ? 0
               : fmin((double)(command->last_frame - command->first_frame + 1),
                      FRAMES_OF_A_TRAJECTORY);
  }
}

static km_footprint find_footprint(const km_dry_run *dry, const km_pscf_command *command) {
  const km_job *job = dry->job;
  const km_mesh *mesh = &job->param.mesh;
  const km_job_action *action = km_job_action_of(job, command);
  if (action->needs & KM_NEEDS_SIMULATOR) {
    const km_fts_options options = km_job_simulator_options(job);
    return km_fts_footprint(dry->mixture, mesh, &options);
  }
  if (action->needs & KM_NEEDS_PREPARATION) {
    const km_scft_options options = km_job_solver_options(job);
    const int64_t order = dry->is_symmetric ? km_group_order(job->periodic->group) : 1;
    return km_scft_footprint(dry->mixture, mesh, order, false, &options);
  }
  const bool has_basis = (action->needs & KM_NEEDS_GROUP) && action->print != km_job_print_group;
  return has_basis ? km_basis_footprint(mesh, km_group_order(job->periodic->group))
                   : (km_footprint){0};
}

static void add_cost(const km_dry_run *dry, const km_pscf_command *command) {
  const km_job *job = dry->job;
  km_periodic *own = job->periodic;
  const int64_t order = dry->is_symmetric ? km_group_order(own->group) : 1;
  const km_scft_options options = km_job_solver_options(job);
  const km_cell cell = {.lattice = job->param.lattice};
  km_duration_add(&own->expected, count_solves(&job->param, command),
                  km_estimate_solve(dry->mixture, &job->param.mesh, &cell, order, &options));
  const km_footprint needed = find_footprint(dry, command);
  if (needed.host + needed.device > own->footprint.host + own->footprint.device) {
    own->footprint = needed;
  }
}

km_status km_periodic_check(km_dry_run *dry, const km_pscf_command *command) {
  const km_job_action *action = km_job_action_of(dry->job, command);
  const bool simulates = action->needs & KM_NEEDS_SIMULATOR;
  KM_TRY(check_needs(dry, command));
  KM_TRY(check_arguments(dry, command));
  KM_TRY(check_confinement(dry, command));
  KM_TRY(km_dry_run_check_files(dry, command, examine_input));
  KM_TRY(simulates ? km_dry_run_check_simulation(dry, command) : KM_OK);
  dry->has_cell |= command->kind == KM_COMMAND_SET_UNIT_CELL || command->inputs[0] || simulates;
  if (action->run == km_job_read_w || simulates) {
    dry->has_field = true;
    dry->is_symmetric = command->kind == KM_COMMAND_READ_W_BASIS;
  }
  if (action->run == km_job_read_imposed) {
    dry->imposed_by[km_job_is_of_mask(command)] = command->name;
  }
  add_cost(dry, command);
  return KM_OK;
}
