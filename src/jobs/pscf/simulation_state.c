/* Passing fields and parameters between a run and its simulator. The run has one simulator, so that
 * the noise goes on from one command to the next. */
#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/random.h>

#include "jobs/pscf/simulation.h"
#include "scft/path.h"

static km_status choose_seed(km_job *job) {
  int64_t *seed = &job->param.simulator.seed;
  while (*seed == 0) {
    if (getentropy(seed, sizeof *seed) != 0) {
      return KM_FAIL(job->context, KM_ERROR_INPUT,
                     "the system gave no random seed (%s); add one to the simulator block",
                     strerror(errno));
    }
    *seed &= KM_PSCF_MAX_SEED;
  }
  return KM_OK;
}

static km_status make_simulator(km_job *job) {
  const km_pscf_simulator *given = &job->param.simulator;
  KM_TRY(choose_seed(job));
  const km_fts_options options = km_job_simulator_options(job);
  km_mixture *mixture = NULL;
  km_status status = km_pscf_make_mixture(&job->param, &mixture);
  if (status == KM_OK) {
    status = km_locate(job->context, job->param.text.path, given->entry->line,
                       km_fts_create(job->context, mixture, &job->param.mesh, &job->cell, &options,
                                     &job->simulator));
  }
  km_mixture_destroy(mixture);
  return status;
}

km_status km_job_need_simulator(km_job *job) {
  if (job->simulator == NULL) {
    return make_simulator(job);
  }
  const km_sweep_options *sweep = &job->param.sweep.options;
  for (int row = 0; row < sweep->count; row++) {
    const double *value = km_pscf_param_value(&job->param, sweep->parameters[row]);
    if (value != NULL) {
      KM_TRY(km_fts_set(job->simulator, sweep->parameters[row], *value));
    }
  }
  return km_fts_set_cell(job->simulator, &job->cell);
}

static km_status read_crystal(km_job *job, km_pscf_field_file *file) {
  const km_pscf_simulator *given = &job->param.simulator;
  KM_REQUIRE_AT(&file->text, file->columns_line, file->field.columns == job->param.monomers,
                "N_monomer is %d, but nMonomer is %d in %s; give a reference field of that mixture",
                file->field.columns, job->param.monomers, job->param.text.path);
  KM_TRY(km_pscf_read_field(file, &job->scratch));
  job->has_crystal = true;
  return km_locate(job->context, job->param.text.path, given->crystal.entry->line,
                   km_fts_set_einstein_crystal(job->simulator, file->field.values,
                                               given->crystal.epsilon,
                                               given->settings[KM_FTS_LAMBDA]));
}

km_status km_job_place_crystal(km_job *job) {
  const km_pscf_crystal *crystal = &job->param.simulator.crystal;
  if (crystal->entry == NULL) {
    return KM_OK;
  }
  char path[PATH_MAX];
  KM_TRY(km_job_format_path(job, path, "%s%s", job->script.input_prefix, crystal->file));
  km_pscf_field_file file;
  km_status status = km_pscf_open_field(&job->param, path, KM_PSCF_RGRID, &file);
  if (status == KM_OK) {
    status = read_crystal(job, &file);
  }
  km_text_close(&file.text);
  return status;
}

km_status km_job_lend_field(km_job *job) {
  km_pscf_field field = job->w;
  if (field.values != NULL) {
    KM_TRY(km_job_change_format(job, KM_PSCF_RGRID, &field));
  } else {
    KM_TRY(km_job_new_field(job, KM_PSCF_RGRID, job->param.monomers, &field));
    KM_TRY(km_scft_get_w(job->solver, KM_FORM_GRID, field.values));
  }
  return km_fts_set_w(job->simulator, field.values);
}

double *km_job_ramped_value(km_job *job, const km_pscf_ramp_row *row) {
  return row->is_setting ? &job->param.simulator.settings[row->setting]
         : row->parameter.kind == KM_PARAMETER_CELL
             ? &job->cell.parameters[row->parameter.index[0]]
             : km_pscf_param_value(&job->param, row->parameter);
}

km_status km_job_follow_ramp(km_job *job, double fraction) {
  const km_pscf_simulator *given = &job->param.simulator;
  for (int index = 0; index < given->ramp_count; index++) {
    const km_pscf_ramp_row *row = given->ramp + index;
    double value = km_path_value(*km_job_ramped_value(job, row), row->change, fraction);
    if (row->is_setting && row->setting == KM_FTS_LAMBDA) {
      value = fmin(fmax(value, 0), 1); /* against rounding at the end of its range */
    }
    KM_TRY(km_locate(job->context, job->param.text.path, row->line,
                     row->is_setting ? km_fts_set_setting(job->simulator, row->setting, value)
                                     : km_fts_set(job->simulator, row->parameter, value)));
  }
  return KM_OK;
}

static km_status take_ramped_values(km_job *job) {
  const km_pscf_simulator *given = &job->param.simulator;
  for (int index = 0; index < given->ramp_count; index++) {
    const km_pscf_ramp_row *row = given->ramp + index;
    double *value = km_job_ramped_value(job, row);
    if (!row->is_setting) {
      KM_TRY(km_fts_get(job->simulator, row->parameter, value));
    } else if (row->setting != KM_FTS_LAMBDA || job->has_crystal) {
      KM_TRY(km_fts_get_setting(job->simulator, row->setting, value));
    }
  }
  return KM_OK;
}

km_status km_job_return_field(km_job *job) {
  km_job_retire_solver(job);
  job->is_symmetric = false;
  km_pool_release(&job->w_pool);
  KM_TRY(take_ramped_values(job));
  job->w = (km_pscf_field){.format = KM_PSCF_RGRID,
                           .cell = job->cell,
                           .mesh = job->param.mesh,
                           .columns = job->param.monomers};
  KM_HOST_ARRAY(&job->w_pool, job->w.values, job->w.columns * km_pscf_field_length(&job->w));
  return km_fts_get_w(job->simulator, job->w.values);
}
