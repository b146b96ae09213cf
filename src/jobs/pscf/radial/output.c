/* The files that a finite-difference run writes. */
#include "core/arithmetic.h"
#include "jobs/pscf/radial/radial.h"

static km_status save(km_job *job, const char *path, km_pscf_profile_layout layout,
                      km_pscf_profile profile) {
  km_output output;
  KM_TRY(km_output_open(job->context, path, KM_REPLACE, &output));
  km_pscf_write_profile(output.stream, &job->param, layout, profile);
  return km_output_close(&output, KM_OK);
}

static km_status save_columns(km_job *job, const char *path, km_pscf_profile_layout layout,
                              int64_t columns, km_status (*get)(km_radial *, double *)) {
  const int64_t points = job->param.radial.domain.points;
  double *values = NULL;
  KM_HOST_ARRAY(&job->scratch, values, columns * points);
  KM_TRY(get(job->radial, values));
  return save(job, path, layout, (km_pscf_profile){points, columns, values});
}

km_status km_radial_job_save(km_job *job, const char *path,
                             km_status (*get)(km_radial *, double *)) {
  return save_columns(job, path, KM_PROFILE_MONOMERS, job->param.monomers, get);
}

km_status km_radial_job_write_field(km_job *job, const km_pscf_command *command) {
  return km_radial_job_save(job, command->output,
                            command->kind == KM_COMMAND_WRITE_W ? km_radial_get_w
                                                                : km_radial_get_c);
}

km_status km_radial_job_write_blocks(km_job *job, const km_pscf_command *command) {
  int64_t blocks = 0;
  for (int s = 0; s < job->param.polymers + job->param.solvents; s++) {
    blocks += job->param.species[s].count;
  }
  return save_columns(job, command->output, KM_PROFILE_BLOCKS, blocks, km_radial_get_block_c);
}

km_status km_radial_job_write_slices(km_job *job, const km_pscf_command *command) {
  const km_pscf_propagator which = command->propagator;
  const int64_t points = job->param.radial.domain.points;
  const bool is_whole = command->kind == KM_COMMAND_WRITE_Q;
  int64_t all = 0;
  KM_TRY(km_radial_get_slice_count(job->radial, which.polymer, which.block, &all));
  const int64_t count = is_whole ? all : 1;
  const int64_t first = command->kind == KM_COMMAND_WRITE_Q_SLICE ? command->slice : all - count;
  double *values = NULL;
  KM_HOST_ARRAY(&job->scratch, values, count * points);
  KM_TRY(km_radial_get_propagator(job->radial, which.polymer, which.block, which.direction, first,
                                  count, values));
  return save(job, command->output, is_whole ? KM_PROFILE_SLICES : KM_PROFILE_SLICE,
              (km_pscf_profile){points, count, values});
}

km_status km_radial_job_write_propagators(km_job *job, const km_pscf_command *command) {
  char path[PATH_MAX];
  km_pscf_command one = {.kind = KM_COMMAND_WRITE_Q, .output = path};
  for (int polymer = 0; polymer < job->param.polymers; polymer++) {
    for (int end = 0; end < 2 * job->param.species[polymer].count; end++) {
      one.propagator = (km_pscf_propagator){polymer, end / 2, end % 2};
      KM_TRY(
          km_job_format_path(job, path, "%s_%d_%d_%d", command->output, polymer, end / 2, end % 2));
      KM_TRY(km_radial_job_write_slices(job, &one));
      km_pool_release(&job->scratch);
    }
  }
  return KM_OK;
}

/* The tail of each propagator that arrives at the vertex, then their product. */
km_status km_radial_job_write_vertex(km_job *job, const km_pscf_command *command) {
  const int polymer = command->propagator.polymer;
  const km_pscf_species *species = &job->param.species[polymer];
  const int64_t points = job->param.radial.domain.points;
  double *values = NULL;
  KM_HOST_ARRAY(&job->scratch, values, (species->count + 1) * points);
  int64_t tails = 0;
  for (int end = 0; end < 2 * species->count; end++) {
    if (species->blocks[end / 2].vertices[1 - end % 2] == command->whole) {
      int64_t slices = 0;
      KM_TRY(km_radial_get_slice_count(job->radial, polymer, end / 2, &slices));
      KM_TRY(km_radial_get_propagator(job->radial, polymer, end / 2, end % 2, slices - 1, 1,
                                      values + tails++ * points));
    }
  }
  for (int64_t point = 0; point < points; point++) {
    double product = 1;
    for (int64_t tail = 0; tail < tails; tail++) {
      product *= values[tail * points + point];
    }
    values[tails * points + point] = product;
  }
  return save(job, command->output, KM_PROFILE_VERTEX,
              (km_pscf_profile){points, tails + 1, values});
}

/* REMESH_W interpolates linearly. EXTEND_W keeps the spacing, and repeats the last row. */
km_status km_radial_job_regrid(km_job *job, const km_pscf_command *command) {
  const int64_t monomers = job->param.monomers;
  const int64_t last = job->param.radial.domain.points - 1;
  const bool extends = command->kind == KM_COMMAND_EXTEND_W;
  const int64_t points = command->whole + (extends ? last + 1 : 0);
  double *w = NULL;
  double *values = NULL;
  KM_HOST_ARRAY(&job->scratch, w, monomers * (last + 1));
  KM_HOST_ARRAY(&job->scratch, values, monomers * points);
  KM_TRY(km_radial_get_w(job->radial, w));
  for (int64_t point = 0; point < points; point++) {
    const double place =
        extends ? (double)km_min(point, last) : (double)(point * last) / (double)(points - 1);
    const int64_t below = km_min((int64_t)place, last - 1);
    const double part = place - (double)below;
    for (int64_t monomer = 0; monomer < monomers; monomer++) {
      const double *pair = w + monomer * (last + 1) + below;
      values[monomer * points + point] = (1 - part) * pair[0] + part * pair[1];
    }
  }
  return save(job, command->output, KM_PROFILE_MONOMERS,
              (km_pscf_profile){points, monomers, values});
}

km_status km_radial_job_compare(km_job *job, km_uniform_match match, FILE *stream) {
  const int species = job->param.polymers + job->param.solvents;
  km_pscf_thermo uniform = {0};
  KM_HOST_ARRAY(&job->scratch, uniform.phi, species);
  KM_HOST_ARRAY(&job->scratch, uniform.mu, species);
  KM_TRY(km_radial_get_uniform(job->radial, match, &uniform.helmholtz, &uniform.pressure,
                               uniform.phi, uniform.mu));
  km_pscf_write_comparison(stream, &job->param, match, &job->thermo, &uniform);
  return km_job_record(
      job, "homogeneous",
      json_pack("{si so so so so so}", "mode", (int)match, "fHelmholtz",
                km_json_real(uniform.helmholtz), "pressure", km_json_real(uniform.pressure), "phi",
                km_json_reals(species, uniform.phi), "mu", km_json_reals(species, uniform.mu),
                "volume", km_json_real(km_pscf_radial_monomers(&job->param))));
}

km_status km_radial_job_write_report(km_job *job, const km_pscf_command *command) {
  km_output output;
  km_status status = KM_OK;
  KM_TRY(km_radial_job_take_state(job));
  KM_TRY(km_output_open(job->context, command->output, KM_APPEND, &output));
  if (command->kind == KM_COMMAND_WRITE_THERMO) {
    km_pscf_write_thermo(output.stream, &job->param, &job->thermo);
  } else {
    status = km_radial_job_compare(job, (km_uniform_match)command->whole, output.stream);
  }
  return km_output_close(&output, status);
}
