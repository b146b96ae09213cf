/* COMPUTE, ITERATE and SWEEP by finite differences. */
#include "core/number.h"
#include "jobs/radial/radial.h"

static km_status at_command(const km_job *job, const km_pscf_command *command, km_status status) {
  return km_locate(job->context, job->script.text.path, command->line, status);
}

static km_status record_densities(km_job *job) {
  const int64_t points = job->param.radial.domain.points;
  double *c = NULL;
  KM_HOST_ARRAY(&job->scratch, c, job->param.monomers * points);
  KM_TRY(km_radial_get_c(job->radial, c));
  json_t *rows = json_array();
  KM_TRY(km_job_record(job, "c", rows));
  for (int monomer = 0; monomer < job->param.monomers; monomer++) {
    KM_TRY(km_job_checked(
        job, json_array_append_new(rows, km_json_reals(points, c + monomer * points))));
  }
  return KM_OK;
}

km_status km_radial_job_take_state(km_job *job) {
  km_radial *radial = job->radial;
  km_pscf_thermo *thermo = &job->thermo;
  const km_sweep_options *sweep = &job->param.sweep.options;
  for (int row = 0; row < sweep->count; row++) {
    KM_TRY(km_radial_get(radial, sweep->parameters[row],
                         km_pscf_param_value(&job->param, sweep->parameters[row])));
  }
  KM_TRY(km_radial_get_quantity(radial, KM_SCFT_HELMHOLTZ, &thermo->helmholtz));
  KM_TRY(km_radial_get_quantity(radial, KM_SCFT_PRESSURE, &thermo->pressure));
  KM_TRY(km_radial_get_quantity(radial, KM_SCFT_IDEAL, &thermo->ideal));
  KM_TRY(km_radial_get_quantity(radial, KM_SCFT_INTERACTION, &thermo->interaction));
  KM_TRY(km_radial_get_species(radial, thermo->phi, thermo->mu));
  return record_densities(job);
}

km_status km_radial_job_compute(km_job *job, const km_pscf_command *command) {
  KM_TRY(at_command(job, command, km_radial_compute(job->radial)));
  KM_TRY(km_radial_job_take_state(job));
  return km_job_record_state(job, false, NULL, 0);
}

static km_status finish_iteration(km_job *job, bool converged) {
  fputs(converged ? " Converged\n" : "Iterator failed to converge.\n", job->log);
  if (converged) {
    KM_TRY(km_radial_job_take_state(job));
    km_pscf_write_thermo(job->log, &job->param, &job->thermo);
  }
  km_job_flush(job);
  return KM_OK;
}

km_status km_radial_job_iterate(km_job *job, const km_pscf_command *command) {
  char start[PATH_MAX];
  KM_TRY(km_job_find_output_folder(job, command, start));
  const km_iterate_options options = km_job_iterate_options(job);
  const km_status status = km_radial_iterate(job->radial, &options);
  KM_TRY(finish_iteration(job, status == KM_OK));
  return status == KM_OK ? km_job_record_state(job, true, NULL, 0)
                         : at_command(job, command, km_job_keep_best(job, start, status));
}

typedef struct sweep_run {
  km_job *job;
  char base[PATH_MAX];
  int states;            /* converged so far */
  int64_t solves_before; /* the present state */
} sweep_run;

static km_status write_state(const sweep_run *sweep, double s) {
  km_job *job = sweep->job;
  const int match = job->param.radial.sweep_match;
  char path[PATH_MAX];
  km_output output;
  KM_TRY(km_job_format_path(job, path, "%s%d.w", sweep->base, sweep->states));
  KM_TRY(km_radial_job_save(job, path, km_radial_get_w));
  KM_TRY(km_job_format_path(job, path, "%s%d.c", sweep->base, sweep->states));
  KM_TRY(km_radial_job_save(job, path, km_radial_get_c));
  KM_TRY(km_job_format_path(job, path, "%slog", sweep->base));
  KM_TRY(km_output_open(job->context, path, sweep->states == 0 ? KM_REPLACE : KM_APPEND, &output));
  km_pscf_write_sweep_row(output.stream, sweep->states, s, &job->thermo);
  KM_TRY(km_output_close(&output, KM_OK));
  KM_TRY(km_job_format_path(job, path, "%s%d.stt", sweep->base, sweep->states));
  KM_TRY(km_output_open(job->context, path, KM_REPLACE, &output));
  km_pscf_write_param(output.stream, &job->param);
  fputc('\n', output.stream);
  km_pscf_write_thermo(output.stream, &job->param, &job->thermo);
  return km_output_close(
      &output,
      match < 0 ? KM_OK : km_radial_job_compare(job, (km_uniform_match)match, output.stream));
}

static void log_attempt(void *user, double s) {
  km_job *job = ((sweep_run *)user)->job;
  km_print(job->log, "\n===========================================\nAttempt s = %.11e\n\n", s);
}

static km_status take_result(void *user, int index, double s, bool converged) {
  sweep_run *sweep = user;
  km_job *job = sweep->job;
  KM_TRY(finish_iteration(job, converged));
  if (!converged) {
    fputs(index > 0 ? "Backtrack and halve sweep step size:\n" : "", job->log);
    return KM_OK;
  }
  const int64_t solves = km_job_totals(job).solves;
  KM_TRY(write_state(sweep, s));
  km_pool_release(&job->scratch);
  KM_TRY(km_job_record_state(job, true, &s, solves - sweep->solves_before));
  sweep->solves_before = solves;
  sweep->states++;
  if (job->param.radial.sweep_match >= 0) {
    const json_t *states = json_object_get(job->result, "states");
    return km_job_checked(job, json_object_set(json_array_get(states, json_array_size(states) - 1),
                                               "homogeneous",
                                               json_object_get(job->result, "homogeneous")));
  }
  return KM_OK;
}

km_status km_radial_job_sweep(km_job *job, const km_pscf_command *command) {
  sweep_run sweep = {.job = job, .solves_before = km_job_totals(job).solves};
  KM_TRY(km_job_format_path(job, sweep.base, "%s%s", job->script.output_prefix,
                            job->param.sweep.base_name));
  const km_iterate_options iterate = km_job_iterate_options(job);
  km_sweep_options options = job->param.sweep.options;
  options.on_attempt = log_attempt;
  options.on_result = take_result;
  options.user = &sweep;
  const km_status status = km_radial_sweep(job->radial, &options, &iterate);
  if (sweep.states > 0 && (status == KM_ERROR_CONVERGENCE || status == KM_CANCELLED)) {
    km_set_message(job->context, "%s. The last converged field is in %s%d.w", job->context->message,
                   sweep.base, sweep.states - 1);
  }
  return at_command(job, command,
                    sweep.states == 0 ? km_job_keep_best(job, sweep.base, status) : status);
}
