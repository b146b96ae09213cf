/* What is sure to fail in COMPRESS, SIMULATE or ANALYZE, found before the run. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "jobs/pscf/simulation.h"
#include "scft/mixture.h"

static const double rounding = 1e-12;

static km_status check_blocks(const km_job *job, const km_pscf_command *command) {
  const km_pscf_simulator *given = &job->param.simulator;
  const char *path = job->param.text.path;
  KM_REQUIRE(job->context, given->entry != NULL,
             "%s needs a simulator; add a BdSimulator or McSimulator block to %s", command->name,
             path);
  if (command->trajectory != NULL) {
    KM_REQUIRE(job->context, given->analyzer_count > 0,
               "%s needs an analyzer; add an AnalyzerManager block to the simulator of %s",
               command->name, path);
    return KM_OK;
  }
  KM_REQUIRE(job->context, given->compressor != NULL,
             "%s needs a compressor; add a block such as LrAmCompressor{ epsilon 1.0e-4 } to the "
             "simulator of %s",
             command->name, path);
  KM_REQUIRE(job->context, command->kind != KM_COMMAND_SIMULATE || given->move_count > 0,
             "SIMULATE needs a way to move; add %s to the simulator of %s",
             given->is_monte_carlo ? "an McMoveManager block with a move" : "an LMBdStep block",
             path);
  return KM_OK;
}

static km_status check_support(const km_job *job, const km_pscf_command *command) {
  const char *misfit = job->options.precision != KM_DOUBLE ? "--precision single"
                       : job->options.memory > 0           ? "--memory"
                       : job->param.film.entry != NULL     ? "FilmEnvironment"
                                                           : NULL;
  for (const km_pscf_command *earlier = job->script.first; earlier != command;
       earlier = earlier->next) {
    if (km_job_actions[earlier->kind].run == km_job_read_imposed) {
      misfit = earlier->name;
    }
  }
  if (misfit != NULL) {
    return KM_FAIL(job->context, KM_ERROR_UNSUPPORTED,
                   "kmatter does not support %s with %s; leave out one of the two", command->name,
                   misfit);
  }
  return KM_OK;
}

static int count_ramps_before(const km_job *job, const km_pscf_command *command) {
  int count = 0;
  for (const km_pscf_command *earlier = job->script.first; earlier != command;
       earlier = earlier->next) {
    count += earlier->kind == KM_COMMAND_SIMULATE && earlier->steps > 0;
  }
  return count;
}

static bool is_discarded(const char *path) {
  return km_is_same_file(path, "/dev/null");
}

/* An input must be there, unless an earlier command writes it. */
static km_status check_input(const km_job *job, const km_pscf_command *command, const char *path) {
  for (const km_pscf_command *earlier = job->script.first; earlier != command;
       earlier = earlier->next) {
    if (earlier->output != NULL && km_is_same_file(earlier->output, path)) {
      return KM_OK;
    }
  }
  KM_REQUIRE(job->context, access(path, R_OK) == 0,
             "%s cannot be read (%s), and no earlier command writes it; check the path", path,
             strerror(errno));
  return KM_OK;
}

/* Path `file` of all the analyzers' must be free to write, and no earlier one. */
static km_status check_output(const km_job *job, const km_pscf_command *command, int file) {
  const km_pscf_analyzer *analyzers = job->param.simulator.analyzers;
  const km_pscf_analyzer *analyzer = analyzers + file / KM_MAX_ANALYZER_FILES;
  char path[PATH_MAX];
  KM_TRY(km_analyzer_path(job, analyzer, file % KM_MAX_ANALYZER_FILES, path));
  if (path[0] == '\0' || is_discarded(path)) {
    return KM_OK;
  }
  const char *inputs[] = {command->trajectory, job->param.text.path, job->script.text.path};
  for (size_t index = 0; index < sizeof inputs / sizeof *inputs; index++) {
    KM_REQUIRE(job->context, inputs[index] == NULL || !km_is_same_file(path, inputs[index]),
               "%s would replace %s, which %s reads; remove the block, or give it another "
               "outputFileName",
               analyzer->entry->name, path, command->name);
  }
  for (int earlier = 0; earlier < file; earlier++) {
    const km_pscf_analyzer *other = analyzers + earlier / KM_MAX_ANALYZER_FILES;
    char taken[PATH_MAX];
    KM_TRY(km_analyzer_path(job, other, earlier % KM_MAX_ANALYZER_FILES, taken));
    KM_REQUIRE(job->context, taken[0] == '\0' || !km_is_same_file(path, taken),
               "%s and %s both write %s; give each its own outputFileName", other->entry->name,
               analyzer->entry->name, path);
  }
  return km_output_check(job->context, path);
}

static km_status check_files(const km_job *job, const km_pscf_command *command) {
  const km_pscf_simulator *given = &job->param.simulator;
  const char *param_path = job->param.text.path;
  for (int file = 0; file < given->analyzer_count * KM_MAX_ANALYZER_FILES; file++) {
    KM_TRY(km_locate(job->context, param_path,
                     given->analyzers[file / KM_MAX_ANALYZER_FILES].entry->line,
                     check_output(job, command, file)));
  }
  if (given->crystal.entry != NULL) {
    char path[PATH_MAX];
    KM_TRY(km_job_format_path(job, path, "%s%s", job->script.input_prefix, given->crystal.file));
    KM_TRY(km_locate(job->context, param_path, given->crystal.entry->line,
                     check_input(job, command, path)));
  }
  return command->trajectory == NULL ? KM_OK
                                     : km_locate(job->context, job->script.text.path, command->line,
                                                 check_input(job, command, command->trajectory));
}

static km_status check_ramp_row(const km_job *job, const km_pscf_ramp_row *row, int ramps,
                                km_mixture *mixture) {
  if (row->is_setting) {
    const double end = job->param.simulator.settings[row->setting] + ramps * row->change;
    const bool is_lambda = row->setting == KM_FTS_LAMBDA;
    KM_REQUIRE(job->context, is_lambda ? end > -rounding && end < 1 + rounding : end > 0,
               "%s is %g; keep it %s", row->name, end, is_lambda ? "from 0 to 1" : "above 0");
  } else if (row->parameter.kind != KM_PARAMETER_CELL) {
    double start = 0;
    KM_TRY(km_mixture_get(mixture, row->parameter, &start));
    KM_TRY(km_mixture_set(mixture, row->parameter, start + row->change));
  }
  return KM_OK;
}

/* Takes the mixture to the end of the ramp, where the next SIMULATE starts. */
static km_status check_ramp(const km_job *job, const km_pscf_command *command,
                            km_mixture *mixture) {
  const km_pscf_simulator *given = &job->param.simulator;
  const int ramps = count_ramps_before(job, command) + 1;
  for (int index = 0; index < given->ramp_count; index++) {
    if (check_ramp_row(job, given->ramp + index, ramps, mixture) != KM_OK ||
        (index == given->ramp_count - 1 && km_mixture_check_amounts(mixture) != KM_OK)) {
      return KM_FAIL_AT(job->context, job->param.text.path, given->ramp[index].line, KM_ERROR_INPUT,
                        "at the end of the ramp, %s (a row gives the change in each SIMULATE, not "
                        "an end)",
                        job->context->message);
    }
  }
  return KM_OK;
}

static bool is_output(const km_job *job, const char *path) {
  const km_pscf_simulator *given = &job->param.simulator;
  bool is_taken = job->options.json_path != NULL && km_is_same_file(path, job->options.json_path);
  for (const km_pscf_command *command = job->script.first; command != NULL;
       command = command->next) {
    is_taken = is_taken || (command->output != NULL && km_is_same_file(path, command->output));
  }
  for (int file = 0; file < given->analyzer_count * KM_MAX_ANALYZER_FILES; file++) {
    char other[PATH_MAX];
    is_taken = is_taken || (km_analyzer_path(job, given->analyzers + file / KM_MAX_ANALYZER_FILES,
                                             file % KM_MAX_ANALYZER_FILES, other) == KM_OK &&
                            other[0] != '\0' && km_is_same_file(path, other));
  }
  return is_taken && !is_discarded(path);
}

static km_status name_checkpoint(km_job *job) {
  const char *param_path = job->param.text.path;
  const char *given = job->options.checkpoint_path;
  char *path = job->checkpoint.path;
  KM_REQUIRE(job->context, job->options.checkpoint_seconds >= 0,
             "checkpoint_seconds is %g; give a number from 0 up", job->options.checkpoint_seconds);
  KM_TRY(given != NULL ? km_job_format_path(job, path, "%s", given)
                       : km_job_format_path(job, path, "%s%s.checkpoint", job->script.output_prefix,
                                            param_path + km_folder_length(param_path)));
  KM_REQUIRE(job->context, !is_output(job, path),
             "%s is both an output and the checkpoint; name another file with --checkpoint", path);
  if (km_output_check(job->context, path) != KM_OK) {
    return KM_FAIL(job->context, KM_ERROR_INPUT, "%s (this is the checkpoint; see --checkpoint)",
                   job->context->message);
  }
  return KM_OK;
}

km_status km_job_check_simulation(km_job *job, const km_pscf_command *command,
                                  km_mixture *mixture) {
  const char *path = job->script.text.path;
  KM_TRY(km_locate(job->context, path, command->line, check_blocks(job, command)));
  KM_TRY(km_locate(job->context, path, command->line, check_support(job, command)));
  if (command->kind != KM_COMMAND_COMPRESS) {
    KM_TRY(check_files(job, command));
  }
  if (command->kind == KM_COMMAND_SIMULATE) {
    KM_TRY(km_locate(job->context, path, command->line, name_checkpoint(job)));
    return command->steps > 0 ? check_ramp(job, command, mixture) : KM_OK;
  }
  return KM_OK;
}
