/* A dry run of the command file, so that no mistake waits behind an hour of work. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "crystal/group.h"
#include "jobs/pscf/job.h"
#include "jobs/radial/radial.h"
#include "scft/mixture.h"
#include "scft/radial/solver.h"

enum {
  SOLVES_TO_CONVERGE = 40,
  SOLVES_TO_STEP = 4,
  FRAMES_OF_A_TRAJECTORY = 100
};

/* What the commands so far will have left behind. */
typedef struct outlook {
  km_job *job;
  km_mixture *mixture;
  bool has_cell, has_field, is_symmetric;
  bool has_solved, has_swept;
  bool has_swept_basis, has_swept_grid; /* in which formats sweeps have written w */
  double seconds;
} outlook;

static km_status check_needs(const outlook *ahead, const km_pscf_command *command) {
  km_context *context = ahead->job->context;
  const km_pscf_param *param = &ahead->job->param;
  const int needs = km_job_actions[command->kind].needs;
  const bool fits_basis = ahead->is_symmetric || km_job_has_full_basis(ahead->job);
  KM_REQUIRE(context, !(needs & KM_NEEDS_GROUP) || param->group != NULL,
             "%s needs a space group; add groupName to the Domain block of %s", command->name,
             param->text.path);
  KM_REQUIRE(context, !(needs & KM_NEEDS_CELL) || ahead->has_cell,
             "%s needs a unit cell; put READ_W_BASIS or SET_UNIT_CELL before it", command->name);
  KM_REQUIRE(context, !(needs & KM_NEEDS_FIELD) || ahead->has_field,
             "%s needs a field; put %s before it", command->name,
             param->is_radial ? "READ_W" : "READ_W_BASIS or READ_W_RGRID");
  KM_REQUIRE(context, !(needs & KM_NEEDS_SYMMETRY) || fits_basis,
             "%s needs a field with symmetry, and one from READ_W_RGRID has none; write an r-grid, "
             "and convert it with RGRID_TO_BASIS",
             command->name);
  if (needs & KM_NEEDS_ITERATOR) {
    KM_REQUIRE(context, param->iterator.entry != NULL,
               "%s needs an iterator; add a block such as %s{ epsilon 1.0e-8 } to %s",
               command->name, param->is_radial ? "AmIterator" : "AmIteratorBasis",
               param->text.path);
    KM_REQUIRE(context,
               fits_basis || param->group == NULL ||
                   param->iterator.options.norm_form == KM_FORM_GRID,
               "%s keeps the symmetry %s, and a field from READ_W_RGRID has none; convert it with "
               "RGRID_TO_BASIS and read that with READ_W_BASIS, or use AmIteratorGrid",
               param->iterator.entry->name, param->group);
  }
  if (needs & KM_NEEDS_SWEEP) {
    KM_REQUIRE(context, param->sweep.entry != NULL,
               "SWEEP needs a path to follow; add a LinearSweep block to %s", param->text.path);
    KM_REQUIRE(context, !param->sweep.write_c_basis || fits_basis,
               "writeCBasis needs a field with symmetry; start from READ_W_BASIS, or use "
               "writeCRGrid");
  }
  return KM_OK;
}

/* Whether the path is the sweep's base name, a number and the ending of a field that it writes. */
static bool is_written_by_sweep(const outlook *ahead, const char *path) {
  const km_job *job = ahead->job;
  const km_pscf_sweep *sweep = &job->param.sweep;
  const char *ending = strrchr(path, job->param.is_radial ? '.' : '_');
  if (ending == NULL ||
      !(strcmp(ending, ".w") == 0 || (strcmp(ending, "_w.bf") == 0 && ahead->has_swept_basis) ||
        (strcmp(ending, "_w.rf") == 0 && ahead->has_swept_grid) ||
        (strcmp(ending, "_c.bf") == 0 && sweep->write_c_basis) ||
        (strcmp(ending, "_c.rf") == 0 && sweep->write_c_grid))) {
    return false;
  }
  for (const char *number = ending; number > path && number[-1] >= '0' && number[-1] <= '9';) {
    char written[PATH_MAX];
    if (km_job_format_path(job, written, "%s%s%s", job->script.output_prefix, sweep->base_name,
                           --number) == KM_OK &&
        km_is_same_file(path, written)) {
      return true;
    }
  }
  return false;
}

static bool is_written_before(const outlook *ahead, const km_pscf_command *command,
                              const char *path) {
  const char *name = path + km_folder_length(path);
  for (const km_pscf_command *earlier = ahead->job->script.first; earlier != command;
       earlier = earlier->next) {
    const char *output = earlier->output;
    /* Comparing the names first spares a long script most calls to the file system. */
    if (output != NULL && strcmp(output + km_folder_length(output), name) == 0 &&
        km_is_same_file(output, path)) {
      return true;
    }
  }
  return ahead->has_swept && is_written_by_sweep(ahead, path);
}

static km_status check_input(const outlook *ahead, const km_pscf_command *command, int index) {
  const km_text *script = &ahead->job->script.text;
  const char *path = command->inputs[index];
  if (path == NULL || is_written_before(ahead, command, path)) {
    return KM_OK;
  }
  struct stat facts;
  KM_REQUIRE_AT(script, command->line, stat(path, &facts) == 0 && access(path, R_OK) == 0,
                "%s cannot be read (%s), and no earlier command writes it; check the path, which "
                "starts from the working directory unless -i gives a prefix",
                path, strerror(errno));
  KM_REQUIRE_AT(script, command->line, !S_ISDIR(facts.st_mode), "%s is a folder; name a field file",
                path);
  /* A file that is read before any solve shows its faults soon enough; a pipe reads only once. */
  if (!ahead->has_solved || !S_ISREG(facts.st_mode)) {
    return KM_OK;
  }
  if (ahead->job->param.is_radial) {
    const km_pscf_param *param = &ahead->job->param;
    double *values = NULL;
    KM_HOST_ARRAY(&ahead->job->scratch, values, param->monomers * param->radial.domain.points);
    return km_pscf_read_profile(param, path, values);
  }
  km_pscf_field_file file;
  const km_status status = km_job_open_input(ahead->job, command, index, &file);
  km_text_close(&file.text);
  return status;
}

static km_status check_output(const km_job *job, const km_pscf_command *command) {
  char path[PATH_MAX];
  if (command->kind == KM_COMMAND_SWEEP) {
    KM_TRY(km_job_format_path(job, path, "%s%s0.stt", job->script.output_prefix,
                              job->param.sweep.base_name));
    return km_output_check(job->context, path);
  }
  if (command->kind == KM_COMMAND_WRITE_Q_ALL) {
    KM_TRY(km_job_format_path(job, path, "%s_0_0_0.rq", command->output));
    return km_output_check(job->context, path);
  }
  return command->output == NULL ? KM_OK : km_output_check(job->context, command->output);
}

static km_status check_slice(const outlook *ahead, const km_pscf_command *command) {
  const km_pscf_param *param = &ahead->job->param;
  const km_pscf_propagator which = command->propagator;
  const km_parameter block = {KM_PARAMETER_BLOCK_LENGTH, {which.polymer, which.block}};
  double length = 0;
  KM_TRY(km_mixture_get(ahead->mixture, block, &length));
  const double last = param->is_radial ? km_radial_steps(length, param->ds)
                                       : km_block_steps(param->model, length, param->ds);
  KM_REQUIRE(ahead->job->context, (double)command->slice <= last,
             "block %d has no slice %" PRId64 "; give one from 0 to %.0f", which.block,
             command->slice, last);
  return KM_OK;
}

static km_status at_end_of_sweep(const km_job *job, int64_t line, km_status status) {
  if (status != KM_OK) {
    km_set_message(job->context,
                   "at the end of the sweep, %s (a row of the sweep gives a change, not an end)",
                   job->context->message);
  }
  return km_locate(job->context, job->param.text.path, line, status);
}

/* Takes the mixture to the end of the sweep. The path is straight, so its ends settle all of it. */
static km_status check_sweep(const outlook *ahead) {
  const km_job *job = ahead->job;
  const km_pscf_sweep *sweep = &job->param.sweep;
  for (int row = 0; row < sweep->options.count; row++) {
    const km_parameter parameter = sweep->options.parameters[row];
    if (parameter.kind < KM_PARAMETER_CELL) {
      double start = 0;
      KM_TRY(km_mixture_get(ahead->mixture, parameter, &start));
      KM_TRY(at_end_of_sweep(
          job, sweep->rows[row]->line,
          km_mixture_set(ahead->mixture, parameter, start + sweep->options.changes[row])));
    }
  }
  return at_end_of_sweep(job, km_pscf_param_line(&job->param, "Sweep", "parameters"),
                         km_mixture_check_amounts(ahead->mixture));
}

static km_status check_amounts(const outlook *ahead) {
  const km_pscf_param *param = &ahead->job->param;
  int64_t line = param->system->line;
  for (int index = 0; index < param->polymers + param->solvents; index++) {
    const km_pscf_entry *phi = km_pscf_find(param->species[index].entry, "phi");
    line = phi != NULL ? phi->line : line;
  }
  return km_locate(ahead->job->context, param->text.path, line,
                   km_mixture_check_amounts(ahead->mixture));
}

static km_status check_arguments(const outlook *ahead, const km_pscf_command *command) {
  const km_job *job = ahead->job;
  if (command->kind == KM_COMMAND_WRITE_Q_SLICE) {
    return check_slice(ahead, command);
  }
  if (km_job_actions[command->kind].run == km_job_reshape) {
    km_cell cell = {.lattice = job->param.lattice};
    km_mesh mesh = job->param.mesh;
    return km_job_reshape_domain(job->context, command, &cell, &mesh);
  }
  if (command->kind == KM_COMMAND_SET_UNIT_CELL && job->group != NULL) {
    return km_group_check_cell(job->context, job->group, &command->cell);
  }
  return KM_OK;
}

static double count_simulation_solves(const km_pscf_command *command) {
  const double frames = (double)(command->last_frame - command->first_frame + 1);
  return command->trajectory != NULL ? fmin(frames, FRAMES_OF_A_TRAJECTORY)
                                     : SOLVES_TO_CONVERGE + SOLVES_TO_STEP * (double)command->steps;
}

static void look_past(outlook *ahead, const km_pscf_command *command) {
  const km_job *job = ahead->job;
  const km_pscf_command_kind kind = command->kind;
  ahead->has_cell = ahead->has_cell || kind == KM_COMMAND_SET_UNIT_CELL || command->inputs[0];
  if (kind == KM_COMMAND_READ_W_BASIS || kind == KM_COMMAND_READ_W_RGRID ||
      kind == KM_COMMAND_READ_W) {
    ahead->has_field = true;
    ahead->is_symmetric = kind == KM_COMMAND_READ_W_BASIS;
  }
  const bool simulates = km_job_actions[kind].needs & KM_NEEDS_SIMULATOR;
  if (simulates) {
    ahead->has_cell = true;
    ahead->has_field = true;
    ahead->is_symmetric = false;
  }
  const double solves = simulates                    ? count_simulation_solves(command)
                        : kind == KM_COMMAND_COMPUTE ? 1
                        : kind == KM_COMMAND_ITERATE ? SOLVES_TO_CONVERGE
                        : kind == KM_COMMAND_SWEEP
                            ? SOLVES_TO_CONVERGE * (job->param.sweep.options.steps + 1.0)
                            : 0;
  if (solves > 0) {
    const int64_t order = ahead->is_symmetric ? km_group_order(job->group) : 1;
    ahead->seconds += job->param.is_radial
                          ? 0
                          : solves * km_scft_estimate_seconds(ahead->mixture, &job->param.mesh,
                                                              order, job->param.ds);
    ahead->has_solved = true;
  }
  if (kind == KM_COMMAND_SWEEP) {
    ahead->has_swept = true;
    ahead->has_swept_basis |= ahead->is_symmetric || km_job_has_full_basis(job);
    ahead->has_swept_grid |= !ahead->is_symmetric || job->param.sweep.write_w_grid;
  }
}

static km_status check_commands(outlook *ahead) {
  const km_job *job = ahead->job;
  const char *path = job->script.text.path;
  KM_TRY(check_amounts(ahead));
  KM_TRY(km_job_check_film(job));
  for (const km_pscf_command *command = job->script.first; command != NULL;
       command = command->next) {
    KM_TRY(km_locate(job->context, path, command->line, km_job_check_domain(job, command)));
    KM_TRY(km_locate(job->context, path, command->line, check_needs(ahead, command)));
    KM_TRY(km_locate(job->context, path, command->line, check_arguments(ahead, command)));
    KM_TRY(km_locate(job->context, path, command->line, km_job_check_confinement(job, command)));
    KM_TRY(check_input(ahead, command, 0));
    KM_TRY(check_input(ahead, command, 1));
    KM_TRY(km_locate(job->context, path, command->line, check_output(job, command)));
    if (command->kind == KM_COMMAND_SWEEP) {
      KM_TRY(check_sweep(ahead));
    }
    if (km_job_actions[command->kind].needs & KM_NEEDS_SIMULATOR) {
      KM_TRY(km_job_check_simulation(ahead->job, command, ahead->mixture));
    }
    look_past(ahead, command);
  }
  return KM_OK;
}

static km_status check_result_path(const km_job *job) {
  const char *path = job->options.json_path;
  if (path == NULL) {
    return KM_OK;
  }
  KM_REQUIRE(job->context,
             !km_is_same_file(path, job->param.text.path) &&
                 !km_is_same_file(path, job->script.text.path),
             "the JSON result would replace the input %s; name another file", path);
  return km_output_check(job->context, path);
}

static void warn_of_idle_labels(const outlook *ahead) {
  const km_job *job = ahead->job;
  const km_pscf_param *param = &job->param;
  const int64_t line = km_pscf_param_line(param, "Mixture", "useBatchedFFT");
  if (line > 0) {
    km_job_warn(job, param->text.path, line,
                "useBatchedFFT has no effect, as kmatter plans its own transforms; to save memory, "
                "use --memory");
  }
  for (int row = 0; ahead->has_swept && row < param->sweep.options.count; row++) {
    const km_parameter parameter = param->sweep.options.parameters[row];
    if (parameter.kind == KM_PARAMETER_CELL &&
        param->iterator.options.flexible[parameter.index[0]] &&
        !km_job_holds_thickness(job, parameter.index[0])) {
      km_job_warn(job, param->text.path, param->sweep.rows[row]->line,
                  "cell parameter %d relaxes, which undoes its sweep; hold it with isFlexible 0 or "
                  "flexibleParams",
                  parameter.index[0]);
    }
  }
}

km_status km_job_check(km_job *job, double *seconds) {
  KM_TRY(check_result_path(job));
  km_mixture *mixture = NULL;
  km_status status = km_pscf_make_mixture(&job->param, &mixture);
  outlook ahead = {.job = job, .mixture = mixture};
  if (status == KM_OK) {
    status = check_commands(&ahead);
  }
  km_mixture_destroy(mixture);
  KM_TRY(status);
  warn_of_idle_labels(&ahead);
  *seconds = ahead.seconds;
  return KM_OK;
}
