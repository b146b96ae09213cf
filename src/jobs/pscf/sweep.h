/* SWEEP, in either kind of domain. */
#ifndef KM_JOBS_PSCF_SWEEP_H
#define KM_JOBS_PSCF_SWEEP_H

#include "jobs/pscf/job.h"

#define KM_SWEEP_RULE "===========================================\n"

/* What differs between the domains. */
typedef struct km_job_sweeper {
  km_status (*follow)(km_job *job, const km_sweep_options *options,
                      const km_iterate_options *iterate);
  /* Logs the end of an attempt, and takes a converged state into the job. */
  km_status (*finish_iteration)(km_job *job, bool converged);
  /* Writes the fields of the job's state, under names that start with `start`. */
  km_status (*write_fields)(km_job *job, const char *start);
  /* Adds to the state's .stt file and to its JSON; may be NULL. */
  km_status (*describe)(km_job *job, FILE *stream);
  const char *log_name;  /* of the table of states, after the base name */
  const char *log_space; /* after an attempt's heading */
} km_job_sweeper;

km_status km_job_follow_sweep(km_job *job, const km_job_sweeper *sweeper);

#endif
