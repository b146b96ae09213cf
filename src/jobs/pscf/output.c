/* The commands that write what a run holds. */
#include "core/arithmetic.h"
#include "crystal/cell.h"
#include "formats/pscf/group.h"
#include "jobs/pscf/job.h"

enum {
  BATCH_BYTES = 256 << 20
};

typedef km_status field_getter(km_scft *scft, km_field_form form, double *values);

static km_status save_from_solver(km_job *job, const char *path, km_pscf_format format,
                                  field_getter *get) {
  const bool has_basis_form = job->is_symmetric && format == KM_PSCF_BASIS;
  km_pscf_field field;
  KM_TRY(km_job_need_solver(job));
  KM_TRY(km_job_new_field(job, has_basis_form ? KM_PSCF_BASIS : KM_PSCF_RGRID, job->param.monomers,
                          &field));
  KM_TRY(get(job->solver, has_basis_form ? KM_FORM_BASIS : KM_FORM_GRID, field.values));
  KM_TRY(km_job_change_format(job, format, &field));
  return km_job_write_field(job, path, &field);
}

km_status km_job_save_w(km_job *job, const char *path, km_pscf_format format) {
  if (job->w.values == NULL) {
    return save_from_solver(job, path, format, km_scft_get_w);
  }
  km_pscf_field field = job->w;
  field.cell = job->cell;
  field.group = job->is_symmetric ? job->param.group : NULL;
  KM_TRY(km_job_change_format(job, format, &field));
  return km_job_write_field(job, path, &field);
}

km_status km_job_save_c(km_job *job, const char *path, km_pscf_format format) {
  return save_from_solver(job, path, format, km_scft_get_c);
}

km_status km_job_write_w(km_job *job, const km_pscf_command *command) {
  return km_job_save_w(job, command->output, km_job_actions[command->kind].writes);
}

km_status km_job_write_c(km_job *job, const km_pscf_command *command) {
  return km_job_save_c(job, command->output, km_job_actions[command->kind].writes);
}

km_status km_job_write_block_c(km_job *job, const km_pscf_command *command) {
  int blocks = 0;
  for (int index = 0; index < job->param.polymers + job->param.solvents; index++) {
    blocks += job->param.species[index].count;
  }
  km_pscf_field field;
  KM_TRY(km_job_need_solver(job));
  KM_TRY(km_job_new_field(job, KM_PSCF_RGRID, blocks, &field));
  KM_TRY(km_scft_get_block_c(job->solver, field.values));
  return km_job_write_field(job, command->output, &field);
}

static km_status get_slices(km_job *job, km_pscf_propagator which, int64_t first, int64_t count,
                            double *values) {
  return km_scft_get_propagator(job->solver, which.polymer, which.block, which.direction, first,
                                count, values);
}

km_status km_job_write_slice(km_job *job, const km_pscf_command *command) {
  const km_pscf_propagator which = command->propagator;
  km_pscf_field field;
  int64_t count = 0;
  KM_TRY(km_job_need_solver(job));
  KM_TRY(km_job_new_field(job, KM_PSCF_RGRID, 1, &field));
  KM_TRY(km_scft_get_slice_count(job->solver, which.polymer, which.block, &count));
  const int64_t slice = command->kind == KM_COMMAND_WRITE_Q_TAIL ? count - 1 : command->slice;
  KM_TRY(get_slices(job, which, slice, 1, field.values));
  return km_job_write_field(job, command->output, &field);
}

/* Each request costs the solver a solve, so slices come in batches as large as memory allows. */
static km_status write_slices(km_job *job, km_pscf_propagator which, FILE *stream) {
  const int64_t points = km_mesh_points(&job->param.mesh);
  const int64_t memory = job->options.memory;
  const int64_t bytes = memory > 0 ? km_min(BATCH_BYTES, memory / 8) : BATCH_BYTES;
  int64_t count = 0;
  KM_TRY(km_job_need_solver(job));
  KM_TRY(km_scft_get_slice_count(job->solver, which.polymer, which.block, &count));
  const int64_t batch = km_max(1, km_min(count, bytes / (points * (int64_t)sizeof(double))));
  km_pscf_field slices;
  KM_TRY(km_job_new_field(job, KM_PSCF_RGRID, (int)batch, &slices));
  km_pscf_write_propagator_header(stream, &slices, count);
  km_pscf_field field = slices;
  field.columns = 1;
  for (int64_t slice = 0; slice < count && !ferror(stream); slice++) {
    KM_TRY(km_report_progress(job->context, "writing a propagator", slice, count));
    if (slice % batch == 0) {
      KM_TRY(get_slices(job, which, slice, km_min(batch, count - slice), slices.values));
    }
    field.values = slices.values + slice % batch * points;
    KM_TRY(km_pscf_write_slice(job->context, stream, &field, slice));
  }
  return KM_OK;
}

static km_status save_propagator(km_job *job, const char *path, km_pscf_propagator which) {
  km_output output;
  KM_TRY(km_output_open(job->context, path, KM_REPLACE, &output));
  const km_status status = write_slices(job, which, output.stream);
  km_pool_release(&job->scratch);
  return km_output_close(&output, status);
}

km_status km_job_write_propagator(km_job *job, const km_pscf_command *command) {
  return save_propagator(job, command->output, command->propagator);
}

km_status km_job_write_propagators(km_job *job, const km_pscf_command *command) {
  for (int polymer = 0; polymer < job->param.polymers; polymer++) {
    for (int block = 0; block < job->param.species[polymer].count; block++) {
      for (int direction = 0; direction < 2; direction++) {
        char path[PATH_MAX];
        KM_TRY(km_job_format_path(job, path, "%s_%d_%d_%d.rq", command->output, polymer, block,
                                  direction));
        KM_TRY(save_propagator(job, path, (km_pscf_propagator){polymer, block, direction}));
      }
    }
  }
  return KM_OK;
}

km_status km_job_write_param(km_job *job, const km_pscf_command *command) {
  km_output output;
  KM_TRY(km_output_open(job->context, command->output, KM_REPLACE, &output));
  km_pscf_write_param(output.stream, &job->param);
  return km_output_close(&output, KM_OK);
}

km_status km_job_write_state(km_job *job, const km_pscf_command *command) {
  km_output output;
  KM_TRY(km_job_need_solver(job));
  KM_TRY(km_job_take_state(job));
  KM_TRY(km_output_open(job->context, command->output, KM_APPEND, &output));
  if (command->kind == KM_COMMAND_WRITE_THERMO) {
    km_pscf_write_thermo(output.stream, &job->param, &job->thermo);
  } else {
    km_pscf_write_stress(output.stream, &job->thermo);
  }
  return km_output_close(&output, KM_OK);
}

km_status km_job_write_timers(km_job *job, const km_pscf_command *command) {
  km_pscf_timers timers = km_job_totals(job);
  timers.seconds -= job->cleared.seconds;
  timers.solve_seconds -= job->cleared.solve_seconds;
  timers.coarse_seconds -= job->cleared.coarse_seconds;
  timers.iterations -= job->cleared.iterations;
  km_output output;
  KM_TRY(km_output_open(job->context, command->output, KM_REPLACE, &output));
  km_pscf_write_timers(output.stream, &timers);
  km_pscf_write_timers(job->log, &timers);
  return km_output_close(&output, KM_OK);
}

km_status km_job_clear_timers(km_job *job, const km_pscf_command *command) {
  (void)command;
  job->cleared = km_job_totals(job);
  return KM_OK;
}

km_status km_job_write_basis(km_job *job, const km_pscf_command *command) {
  KM_TRY(km_job_need_basis(job));
  const km_pscf_field field = {
      .cell = job->cell, .group = job->param.group, .mesh = job->param.mesh, .basis = job->basis};
  km_output output;
  KM_TRY(km_output_open(job->context, command->output, KM_REPLACE, &output));
  if (command->kind == KM_COMMAND_WRITE_STARS) {
    km_pscf_write_stars(output.stream, &field);
  } else {
    km_pscf_write_waves(output.stream, &field);
  }
  return km_output_close(&output, KM_OK);
}

km_status km_job_write_group(km_job *job, const km_pscf_command *command) {
  km_output output;
  KM_TRY(km_output_open(job->context, command->output, KM_REPLACE, &output));
  km_pscf_write_group(output.stream, job->param.mesh.dimension, job->group);
  return km_output_close(&output, KM_OK);
}
