/* The commands of a run whose parameter file is one of pscf_1d. */
#ifndef KM_JOBS_PSCF_RADIAL_RADIAL_H
#define KM_JOBS_PSCF_RADIAL_RADIAL_H

#include "formats/pscf/radial.h"
#include "jobs/pscf/job.h"

/* commands.c */
/* What runs a command in this job's kind of domain; NULL if nothing does. */
km_job_command *km_job_runner(const km_job *job, km_pscf_command_kind kind);
/* Refuses a command that belongs to the other kind of domain. */
km_status km_job_check_domain(const km_job *job, const km_pscf_command *command);
/* Makes the solver, and says where it runs. */
km_status km_radial_job_start(km_job *job);

/* solve.c */
km_job_command km_radial_job_compute, km_radial_job_iterate, km_radial_job_sweep;
/* Takes the solver's thermodynamics and swept parameters into the job. */
km_status km_radial_job_take_state(km_job *job);

/* output.c */
km_status km_radial_job_save(km_job *job, const char *path,
                             km_status (*get)(km_radial *, double *));
/* Compares the job's state with a uniform mixture, on the stream and in the result. */
km_status km_radial_job_compare(km_job *job, km_uniform_match match, FILE *stream);
km_job_command km_radial_job_write_field, km_radial_job_write_blocks, km_radial_job_write_slices,
    km_radial_job_write_propagators, km_radial_job_write_vertex, km_radial_job_regrid,
    km_radial_job_write_report;

#endif
