/* COMPUTE, ITERATE and SWEEP. */
#include <string.h>
#include <unistd.h>

#include "core/number.h"
#include "jobs/pscf/job.h"
#include "jobs/radial/radial.h"

static const char sweep_rule[] = "===========================================\n";

static km_status at_command(const km_job *job, const km_pscf_command *command, km_status status) {
  return km_locate(job->context, job->script.text.path, command->line, status);
}

km_status km_job_compute(km_job *job, const km_pscf_command *command) {
  KM_TRY(km_job_need_solver(job));
  KM_TRY(at_command(job, command, km_scft_compute(job->solver)));
  KM_TRY(km_job_take_state(job));
  return km_job_record_state(job, false, NULL, 0);
}

static void log_iteration(void *user, int iteration, double error) {
  km_job *job = user;
  km_print(job->log, " Iteration %5d,  error  = %15.7e\n", iteration, error);
  km_job_flush(job);
}

km_iterate_options km_job_iterate_options(km_job *job) {
  km_iterate_options options = job->param.iterator.options;
  options.accelerate = job->options.accelerate;
  options.on_iteration = job->param.iterator.verbose > 0 ? log_iteration : NULL;
  options.user = job;
  return options;
}

static km_status finish_iteration(km_job *job, bool converged) {
  const km_pscf_iterator *iterator = &job->param.iterator;
  job->retired.iterations += (int64_t)km_scft_statistic_value(job->solver, KM_SCFT_ITERATIONS);
  if (!converged) {
    fputs("Iterator failed to converge.\n", job->log);
    return KM_OK;
  }
  KM_TRY(km_job_take_state(job));
  fputs(iterator->verbose > 0 ? " Converged\n" : "", job->log);
  km_pscf_write_thermo(job->log, &job->param, &job->thermo);
  if (!km_job_is_flexible(job)) {
    km_pscf_write_stress(job->log, &job->thermo);
  }
  return KM_OK;
}

km_status km_job_save_unconverged(km_job *job, const char *start, char path[PATH_MAX]) {
  const char *ending = job->radial != NULL ? ".w" : job->is_symmetric ? "_w.bf" : "_w.rf";
  KM_TRY(km_job_format_path(job, path, "%sunconverged%s", start, ending));
  for (int number = 2; access(path, F_OK) == 0; number++) {
    KM_TRY(km_job_format_path(job, path, "%sunconverged_%d%s", start, number, ending));
  }
  KM_TRY(job->radial != NULL
             ? km_radial_job_save(job, path, km_radial_get_w)
             : km_job_save_w(job, path, job->is_symmetric ? KM_PSCF_BASIS : KM_PSCF_RGRID));
  return km_job_record(job, "unconverged_field", km_json_text(path));
}

km_status km_job_keep_best(km_job *job, const char *start, km_status status) {
  km_context *context = job->context;
  if (status != KM_ERROR_CONVERGENCE && status != KM_CANCELLED) {
    return status;
  }
  char cause[sizeof context->message];
  char path[PATH_MAX];
  memcpy(cause, context->message, sizeof cause);
  const bool is_radial = job->radial != NULL;
  job->cell = is_radial ? job->cell : km_scft_cell(job->solver);
  if (km_job_save_unconverged(job, start, path) != KM_OK) {
    return KM_FAIL(context, status, "%s. The best field so far is lost: %s", cause,
                   context->message);
  }
  /* A field that overflows the propagators has no state to record, which is no second failure. */
  if ((is_radial ? km_radial_job_take_state : km_job_take_state)(job) == KM_OK) {
    KM_TRY(km_job_record_state(job, true, NULL, 0));
  }
  return KM_FAIL(context, status, "%s. The best field so far is in %s, for READ_W%s to go on from",
                 cause, path,
                 is_radial           ? ""
                 : job->is_symmetric ? "_BASIS"
                                     : "_RGRID");
}

km_status km_job_find_output_folder(const km_job *job, const km_pscf_command *command,
                                    char start[PATH_MAX]) {
  for (; command != NULL; command = command->next) {
    const char *path = command->output;
    if ((km_job_actions[command->kind].run == km_job_write_w ||
         command->kind == KM_COMMAND_WRITE_W) &&
        strncmp(path, "/dev/", 5) != 0) {
      return km_job_format_path(job, start, "%.*s", km_folder_length(path), path);
    }
  }
  return km_job_format_path(job, start, "%s", job->script.output_prefix);
}

km_status km_job_iterate(km_job *job, const km_pscf_command *command) {
  char start[PATH_MAX];
  KM_TRY(km_job_find_output_folder(job, command, start));
  KM_TRY(km_job_need_solver(job));
  const km_iterate_options options = km_job_iterate_options(job);
  fputs("\n\n", job->log);
  const km_status status = km_scft_iterate(job->solver, &options);
  KM_TRY(finish_iteration(job, status == KM_OK));
  if (status != KM_OK) {
    return at_command(job, command, km_job_keep_best(job, start, status));
  }
  return km_job_record_state(job, true, NULL, 0);
}

typedef struct sweep_run {
  km_job *job;
  char base[PATH_MAX];
  int states;            /* converged so far */
  int64_t solves_before; /* the present state */
} sweep_run;

static km_status write_state_file(const sweep_run *sweep) {
  km_job *job = sweep->job;
  char path[PATH_MAX];
  km_output output;
  KM_TRY(km_job_format_path(job, path, "%s%d.stt", sweep->base, sweep->states));
  KM_TRY(km_output_open(job->context, path, KM_REPLACE, &output));
  km_pscf_write_state_param(output.stream, &job->param);
  fputc('\n', output.stream);
  km_pscf_write_thermo(output.stream, &job->param, &job->thermo);
  return km_output_close(&output, KM_OK);
}

static km_status write_state_fields(const sweep_run *sweep) {
  km_job *job = sweep->job;
  const km_pscf_sweep *given = &job->param.sweep;
  const struct {
    const char *ending;
    km_status (*save)(km_job *, const char *, km_pscf_format);
    km_pscf_format format;
    bool is_wanted;
  } fields[] = {
      {"w.bf", km_job_save_w, KM_PSCF_BASIS, job->is_symmetric || km_job_has_full_basis(job)},
      {"w.rf", km_job_save_w, KM_PSCF_RGRID, given->write_w_grid || !job->is_symmetric},
      {"c.bf", km_job_save_c, KM_PSCF_BASIS, given->write_c_basis},
      {"c.rf", km_job_save_c, KM_PSCF_RGRID, given->write_c_grid},
  };
  for (size_t index = 0; index < sizeof fields / sizeof *fields; index++) {
    if (fields[index].is_wanted) {
      char path[PATH_MAX];
      KM_TRY(km_job_format_path(job, path, "%s%d_%s", sweep->base, sweep->states,
                                fields[index].ending));
      KM_TRY(fields[index].save(job, path, fields[index].format));
      km_pool_release(&job->scratch);
    }
  }
  return KM_OK;
}

static km_status write_summary_row(const sweep_run *sweep, double s) {
  km_job *job = sweep->job;
  char path[PATH_MAX];
  km_output output;
  KM_TRY(km_job_format_path(job, path, "%ssweep.log", sweep->base));
  KM_TRY(km_output_open(job->context, path, sweep->states == 0 ? KM_REPLACE : KM_APPEND, &output));
  km_pscf_write_sweep_row(output.stream, sweep->states, s, &job->thermo);
  return km_output_close(&output, KM_OK);
}

static void log_attempt(void *user, double s) {
  km_job *job = ((sweep_run *)user)->job;
  km_print(job->log, "\n%sAttempt s = %.11e\n\n\n", sweep_rule, s);
  km_job_flush(job);
}

static km_status take_result(void *user, int index, double s, bool converged) {
  sweep_run *sweep = user;
  km_job *job = sweep->job;
  KM_TRY(finish_iteration(job, converged));
  if (!converged) {
    fputs(index > 0 ? "Backtrack and halve sweep step size:\n" : "", job->log);
    return KM_OK;
  }
  km_job_flush(job);
  const int64_t solves = km_job_totals(job).solves;
  KM_TRY(km_job_record_state(job, true, &s, solves - sweep->solves_before));
  KM_TRY(write_state_file(sweep));
  KM_TRY(write_state_fields(sweep));
  KM_TRY(write_summary_row(sweep, s));
  sweep->solves_before = solves;
  sweep->states++;
  return KM_OK;
}

km_status km_job_sweep(km_job *job, const km_pscf_command *command) {
  KM_TRY(km_job_need_solver(job));
  sweep_run sweep = {.job = job, .solves_before = km_job_totals(job).solves};
  KM_TRY(km_job_format_path(job, sweep.base, "%s%s", job->script.output_prefix,
                            job->param.sweep.base_name));
  const km_iterate_options iterate = km_job_iterate_options(job);
  km_sweep_options options = job->param.sweep.options;
  options.on_attempt = log_attempt;
  options.on_result = take_result;
  options.user = &sweep;
  km_print(job->log, "\n\n\nns = %d\nds = %.11e\n", options.steps, 1.0 / options.steps);
  km_status status = km_scft_sweep(job->solver, &options, &iterate);
  if (status == KM_OK) {
    fputs(sweep_rule, job->log);
  } else if (sweep.states == 0) {
    status = km_job_keep_best(job, sweep.base, status);
  } else if (status == KM_ERROR_CONVERGENCE || status == KM_CANCELLED) {
    km_set_message(job->context, "%s. The last converged field is in %s%d_w.%s",
                   job->context->message, sweep.base, sweep.states - 1,
                   job->is_symmetric ? "bf" : "rf");
  }
  return at_command(job, command, status);
}
