/* The km_job_solver for periodic domains: the pseudo-spectral SCFT solver, and the simulator. */
#include "scft/solver.h"
#include "crystal/group.h"
#include "formats/pscf/group.h"
#include "jobs/pscf/periodic/commands.h"
#include "jobs/pscf/periodic/state.h"
#include "jobs/pscf/solve.h"

enum {
  GROUP = KM_NEEDS_GROUP,
  FIELD = KM_NEEDS_FIELD,
  MONOMERS = KM_NEEDS_MONOMERS,
  SOLVER = KM_NEEDS_FIELD | KM_NEEDS_PREPARATION,
  SYMMETRY = KM_NEEDS_GROUP | KM_NEEDS_SYMMETRY
};

static const km_job_action actions[KM_COMMAND_COUNT] = {
    [KM_COMMAND_READ_W_BASIS] = {km_job_read_w, GROUP | MONOMERS, .reads = KM_PSCF_BASIS},
    [KM_COMMAND_READ_W_RGRID] = {km_job_read_w, MONOMERS, .reads = KM_PSCF_RGRID},
    [KM_COMMAND_READ_H_BASIS] = {km_job_read_imposed, GROUP | MONOMERS, .reads = KM_PSCF_BASIS},
    [KM_COMMAND_READ_H_RGRID] = {km_job_read_imposed, MONOMERS, .reads = KM_PSCF_RGRID},
    [KM_COMMAND_READ_MASK_BASIS] = {km_job_read_imposed, GROUP, .reads = KM_PSCF_BASIS},
    [KM_COMMAND_READ_MASK_RGRID] = {km_job_read_imposed, .reads = KM_PSCF_RGRID},
    [KM_COMMAND_WRITE_H_BASIS] = {km_job_write_imposed, GROUP | KM_NEEDS_CELL,
                                  .writes = KM_PSCF_BASIS},
    [KM_COMMAND_WRITE_H_RGRID] = {km_job_write_imposed, KM_NEEDS_CELL, .writes = KM_PSCF_RGRID},
    [KM_COMMAND_WRITE_MASK_BASIS] = {km_job_write_imposed, GROUP | KM_NEEDS_CELL,
                                     .writes = KM_PSCF_BASIS},
    [KM_COMMAND_WRITE_MASK_RGRID] = {km_job_write_imposed, KM_NEEDS_CELL, .writes = KM_PSCF_RGRID},
    [KM_COMMAND_SET_UNIT_CELL] = {.run = km_job_set_cell},
    [KM_COMMAND_COMPUTE] = {km_job_compute, .needs = SOLVER},
    [KM_COMMAND_ITERATE] = {km_job_iterate, .needs = SOLVER | KM_NEEDS_ITERATOR},
    [KM_COMMAND_SWEEP] = {km_job_sweep, .needs = SOLVER | KM_NEEDS_ITERATOR | KM_NEEDS_SWEEP},
    [KM_COMMAND_COMPRESS] = {km_job_compress, .needs = FIELD | KM_NEEDS_SIMULATOR},
    [KM_COMMAND_SIMULATE] = {km_job_simulate, .needs = FIELD | KM_NEEDS_SIMULATOR},
    [KM_COMMAND_ANALYZE] = {km_job_analyze, .needs = KM_NEEDS_SIMULATOR},
    [KM_COMMAND_ANALYZE_TRAJECTORY] = {km_job_analyze, .needs = KM_NEEDS_SIMULATOR},
    [KM_COMMAND_WRITE_PARAM] = {.print = km_job_print_param},
    [KM_COMMAND_WRITE_THERMO] = {.print = km_job_print_thermo, .needs = SOLVER, .appends = true},
    [KM_COMMAND_WRITE_STRESS] = {.print = km_job_print_stress, .needs = SOLVER, .appends = true},
    [KM_COMMAND_WRITE_TIMERS] = {.print = km_job_print_timers},
    [KM_COMMAND_CLEAR_TIMERS] = {.run = km_job_clear_timers},
    [KM_COMMAND_WRITE_W_BASIS] = {km_job_write_w, FIELD | SYMMETRY, .writes = KM_PSCF_BASIS},
    [KM_COMMAND_WRITE_W_RGRID] = {km_job_write_w, FIELD, .writes = KM_PSCF_RGRID},
    [KM_COMMAND_WRITE_C_BASIS] = {km_job_write_c, SOLVER | SYMMETRY, .writes = KM_PSCF_BASIS},
    [KM_COMMAND_WRITE_C_RGRID] = {km_job_write_c, SOLVER, .writes = KM_PSCF_RGRID},
    [KM_COMMAND_WRITE_BLOCK_C_RGRID] = {km_job_write_block_c, SOLVER, .writes = KM_PSCF_RGRID},
    [KM_COMMAND_WRITE_Q_SLICE] = {km_job_write_slice, SOLVER, .writes = KM_PSCF_RGRID},
    [KM_COMMAND_WRITE_Q_TAIL] = {km_job_write_slice, SOLVER, .writes = KM_PSCF_RGRID},
    [KM_COMMAND_WRITE_Q] = {.print = km_job_print_propagator, .needs = SOLVER},
    [KM_COMMAND_WRITE_Q_ALL] = {km_job_write_propagators, .needs = SOLVER},
    [KM_COMMAND_WRITE_STARS] = {.print = km_job_print_basis, .needs = GROUP | KM_NEEDS_CELL},
    [KM_COMMAND_WRITE_WAVES] = {.print = km_job_print_basis, .needs = GROUP | KM_NEEDS_CELL},
    [KM_COMMAND_WRITE_GROUP] = {.print = km_job_print_group, .needs = GROUP},
    [KM_COMMAND_BASIS_TO_RGRID] = {km_job_convert, GROUP, KM_PSCF_BASIS, .writes = KM_PSCF_RGRID},
    [KM_COMMAND_RGRID_TO_BASIS] = {km_job_convert, GROUP, KM_PSCF_RGRID, .writes = KM_PSCF_BASIS},
    [KM_COMMAND_KGRID_TO_RGRID] = {km_job_convert, 0, KM_PSCF_KGRID, .writes = KM_PSCF_RGRID},
    [KM_COMMAND_RGRID_TO_KGRID] = {km_job_convert, 0, KM_PSCF_RGRID, .writes = KM_PSCF_KGRID},
    [KM_COMMAND_BASIS_TO_KGRID] = {km_job_convert, GROUP, KM_PSCF_BASIS, .writes = KM_PSCF_KGRID},
    [KM_COMMAND_KGRID_TO_BASIS] = {km_job_convert, GROUP, KM_PSCF_KGRID, .writes = KM_PSCF_BASIS},
    [KM_COMMAND_CHECK_RGRID_SYMMETRY] = {km_job_check_symmetry, GROUP, .reads = KM_PSCF_RGRID},
    [KM_COMMAND_COMPARE_BASIS] = {km_job_compare, GROUP, .reads = KM_PSCF_BASIS},
    [KM_COMMAND_COMPARE_RGRID] = {km_job_compare, .reads = KM_PSCF_RGRID},
    [KM_COMMAND_SCALE_BASIS] = {km_job_scale, GROUP, KM_PSCF_BASIS, .writes = KM_PSCF_BASIS},
    [KM_COMMAND_SCALE_RGRID] = {km_job_scale, 0, KM_PSCF_RGRID, .writes = KM_PSCF_RGRID},
    [KM_COMMAND_ESTIMATE_W_BASIS] = {km_job_estimate_w, GROUP | MONOMERS, KM_PSCF_BASIS,
                                     .writes = KM_PSCF_BASIS},
    [KM_COMMAND_EXPAND_RGRID_DIMENSION] = {km_job_reshape, 0, KM_PSCF_RGRID,
                                           .writes = KM_PSCF_RGRID},
    [KM_COMMAND_REPLICATE_UNIT_CELL] = {km_job_reshape, 0, KM_PSCF_RGRID, .writes = KM_PSCF_RGRID},
};

static const km_job_field_file field_files[] = {
    {"_w.rf", KM_COMMAND_WRITE_W_RGRID, "READ_W_RGRID"},
    {"_w.bf", KM_COMMAND_WRITE_W_BASIS, "READ_W_BASIS"},
    {"_c.bf", .writer = KM_COMMAND_WRITE_C_BASIS},
    {"_c.rf", .writer = KM_COMMAND_WRITE_C_RGRID},
    {0},
};

static bool sweep_writes(const km_job *job, km_pscf_command_kind writer, bool is_symmetric) {
  const km_pscf_sweep *given = &job->param.sweep;
  return writer == KM_COMMAND_WRITE_W_RGRID   ? !is_symmetric || given->write_w_grid
         : writer == KM_COMMAND_WRITE_W_BASIS ? is_symmetric || km_job_has_full_basis(job)
         : writer == KM_COMMAND_WRITE_C_BASIS ? given->write_c_basis
                                              : given->write_c_grid;
}

static km_status open_solver(km_job *job) {
  km_pscf_param *param = &job->param;
  KM_HOST_ARRAY(&param->pool, job->periodic, 1);
  km_periodic *own = job->periodic;
  own->w_pool.context = job->context;
  if (param->group != NULL) {
    KM_TRY(km_pscf_find_group(job->context, param->group, param->mesh.dimension, param->text.path,
                              km_pscf_param_line(param, "Domain", "groupName"), &own->group));
    KM_TRY(km_job_at_line(job, km_pscf_param_line(param, "Domain", "mesh"),
                          km_group_check_mesh(job->context, own->group, &param->mesh)));
  }
  return km_job_check_film(job);
}

static void warn_of_idle_sweep(const km_job *job) {
  const km_pscf_param *param = &job->param;
  for (int row = 0; job->sweeps && row < param->sweep.options.count; row++) {
    const km_parameter parameter = param->sweep.options.parameters[row];
    if (parameter.kind == KM_PARAMETER_CELL &&
        param->iterator.options.flexible[parameter.index[0]] &&
        !km_job_holds_thickness(job, parameter.index[0])) {
      KM_WARN(job, param->text.path, param->sweep.rows[row].line,
              "cell parameter %d relaxes, which undoes its sweep; hold it with isFlexible 0 or "
              "flexibleParams",
              parameter.index[0]);
    }
  }
}

static km_status start(km_job *job) {
  km_context *context = job->context;
  warn_of_idle_sweep(job);
  km_print(job->log, "dimension   %d\n", job->param.mesh.dimension);
  const km_duration *expected = &job->periodic->expected;
  km_context_choose_faster(context, expected->all_cores, expected->gpu);
  return km_job_at_line(job, km_pscf_param_line(&job->param, "Domain", "mesh"),
                        km_footprint_check(context, job->periodic->footprint));
}

static void close_solver(km_job *job) {
  km_periodic *own = job->periodic;
  if (own != NULL) {
    km_fts_destroy(own->fts);
    km_scft_destroy(own->scft);
    km_basis_destroy(own->basis);
    km_group_destroy(own->group);
    km_pool_release(&own->w_pool);
    km_pool_release(&own->external.pool);
    km_pool_release(&own->mask.pool);
  }
}

static km_status compute(km_job *job) {
  return km_scft_compute(job->periodic->scft);
}

static km_status iterate(km_job *job, const km_iterate_options *options) {
  fputs("\n\n", job->log);
  return km_scft_iterate(job->periodic->scft, options);
}

static km_status sweep(km_job *job, const km_sweep_options *path,
                       const km_iterate_options *options) {
  km_print(job->log, "\n\n\nns = %d\nds = %.11e\n", path->steps, 1.0 / path->steps);
  KM_TRY(km_scft_sweep(job->periodic->scft, path, options));
  fputs(KM_SWEEP_RULE, job->log);
  return KM_OK;
}

static km_status get(const km_job *job, km_parameter parameter, double *value) {
  return km_scft_get(job->periodic->scft, parameter, value);
}

static double statistic(const km_job *job, km_scft_statistic which) {
  return job->periodic->scft == NULL ? 0 : km_scft_statistic_value(job->periodic->scft, which);
}

/* Each solve of the simulator counts as an iteration. */
static void add_other_work(const km_job *job, km_pscf_timers *totals) {
  const km_fts *fts = job->periodic->fts;
  if (fts != NULL) {
    totals->seconds += km_fts_statistic_value(fts, KM_FTS_SECONDS);
    totals->solve_seconds += km_fts_statistic_value(fts, KM_FTS_SECONDS);
    totals->solves += (int64_t)km_fts_statistic_value(fts, KM_FTS_SOLVES);
    totals->iterations += (int64_t)km_fts_statistic_value(fts, KM_FTS_SOLVES);
  }
}

static double follow_resolution(km_job *job) {
  km_periodic *own = job->periodic;
  const km_mesh mesh = km_scft_mesh(own->scft);
  own->cell = km_scft_cell(own->scft);
  if (km_mesh_points(&mesh) != km_mesh_points(&job->param.mesh)) {
    km_basis_destroy(own->basis);
    own->basis = km_solver_hand_over_basis(own->scft);
    job->param.mesh = mesh;
    km_print(job->log, "The mesh is now %s.\n", km_mesh_show(&mesh).text);
  }
  return km_scft_contour_step(own->scft);
}

static km_status take_thermo(km_job *job) {
  KM_TRY(km_pscf_take_thermo(job->periodic->scft, &job->thermo));
  return km_job_take_confinement(job);
}

static km_status take_quality(km_job *job) {
  km_scft *scft = job->periodic->scft;
  KM_TRY(km_scft_get_errors(scft, &job->quality.mesh_error, &job->quality.contour_error));
  return km_scft_get_order(scft, &job->quality.order);
}

static void log_converged(const km_job *job) {
  fputs(job->param.iterator.verbose > 0 ? " Converged\n" : "", job->log);
  km_pscf_write_thermo(job->log, job->param.mixture, &job->thermo);
  if (!km_job_is_flexible(job)) {
    km_pscf_write_stress(job->log, &job->thermo);
  }
}

const km_job_solver km_periodic_solver = {
    .actions = actions,
    .field_files = field_files,
    .propagator_ending = ".rq",
    .sweep_table = "sweep.log",
    .after_attempt = "\n\n",
    .open = open_solver,
    .check = km_periodic_check,
    .start = start,
    .close = close_solver,
    .prepare = km_job_need_solver,
    .compute = compute,
    .iterate = iterate,
    .sweep = sweep,
    .get = get,
    .statistic = statistic,
    .follow_resolution = follow_resolution,
    .take_thermo = take_thermo,
    .take_quality = take_quality,
    .log_converged = log_converged,
    .sweep_writes = sweep_writes,
    .add_other_work = add_other_work,
};
