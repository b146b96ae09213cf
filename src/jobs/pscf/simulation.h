/* The field-theoretic simulations of a run (docs/simulations.md). */
#ifndef KM_JOBS_PSCF_SIMULATION_H
#define KM_JOBS_PSCF_SIMULATION_H

#include "jobs/pscf/analyzers/analyzers.h"

typedef struct km_move_tally {
  int64_t attempted, accepted, failed;
} km_move_tally;

typedef struct km_progress_record {
  int64_t step;                     /* the last that was taken and sampled */
  int64_t solves_before;            /* the first step */
  double seconds, analyzer_seconds; /* the second is part of the first */
  /* 1 once all that SIMULATE writes is written; a checkpoint adds the commands done after it. */
  int64_t commands_done;
} km_progress_record;

/* One SIMULATE. */
typedef struct km_simulation {
  km_job *job;
  const km_pscf_command *command;
  km_analyzers analyzers;
  km_move_tally *tallies; /* for each move */
  km_progress_record progress;
} km_simulation;

/* simulation_state.c */
/* Makes job->simulator if there is none, and gives it the job's cell and parameters. */
km_status km_job_need_simulator(km_job *job);
km_status km_job_place_crystal(km_job *job);
/* The job's field to the simulator; and back, with what a ramp has moved. */
km_status km_job_lend_field(km_job *job);
km_status km_job_return_field(km_job *job);
/* Where the job keeps what a row of the ramp moves. */
double *km_job_ramped_value(km_job *job, const km_pscf_ramp_row *row);
/* Gives the simulator the values at this fraction of the way from the job's to the ramp's end. */
km_status km_job_follow_ramp(km_job *job, double fraction);

/* simulation_identity.c: sets job->checkpoint.identity. */
km_status km_job_identify(km_job *job);

/* simulation_checkpoint.c */
km_status km_checkpoint_save(km_simulation *simulation);
/* A resumed run restores the job, makes its simulator and the simulation, then restores those. */
km_status km_checkpoint_restore_job(km_job *job);
km_status km_checkpoint_restore_simulation(km_simulation *simulation);

/* simulation_report.c: the end of the log, and the key `simulation` of the result. */
km_status km_simulation_report(const km_simulation *simulation);

#endif
