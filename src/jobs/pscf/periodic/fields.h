/* The state of a periodic run, and the reading, conversion and writing of its fields. */
#ifndef KM_JOBS_PSCF_PERIODIC_FIELDS_H
#define KM_JOBS_PSCF_PERIODIC_FIELDS_H

#include "jobs/pscf/job.h"
#include "scft/propagation/estimate.h"
#include "scft/propagation/footprint.h"

/* External fields or a mask, read from a file and kept for each solver that the run makes. */
typedef struct km_imposed_field {
  km_pscf_field field; /* field.values is NULL until a file is read */
  km_pool pool;
  const char *path;
  bool is_in_solver;
} km_imposed_field;

typedef struct km_periodic {
  km_group *group; /* NULL if the parameters name none */

  /* The dry run's estimates. */
  km_duration expected;
  km_footprint footprint; /* the memory of the command that needs most */

  /* As in PSCF, the first cell that the run meets fixes the order of the basis functions. */
  bool has_cell;
  km_cell first_cell, cell;
  km_basis *basis;

  /* `w` holds a field that was read, until the solver takes it; then w.values is NULL. */
  km_pscf_field w;
  km_pool w_pool;
  km_scft *scft;
  km_imposed_field external, mask;

  km_fts *fts; /* the simulator; it works on w only during COMPRESS, SIMULATE or ANALYZE */
  bool has_crystal;
} km_periodic;

/* Checks a cell against the space group. The run's first cell also sets `first_cell` and `cell`. */
km_status km_job_note_cell(km_job *job, const km_cell *cell);
/* Gives a field the run's group and basis. The basis is made at the first call. */
km_status km_job_attach_basis(km_job *job, km_pscf_field *field);
/* Whether the group is the identity alone, so that the basis can hold every field. */
bool km_job_has_full_basis(const km_job *job);

/* These make a field with the run's cell, and convert one. The values lie in job->scratch. */
km_status km_job_new_field(km_job *job, km_pscf_format format, int columns, km_pscf_field *field);
km_status km_job_change_format(km_job *job, km_pscf_format format, km_pscf_field *field);
/* Finds the largest Fourier amplitude in the part of an r-grid that breaks the group's symmetry. */
km_status km_job_find_asymmetry(km_job *job, const km_pscf_field *grid, double *largest);

/* Opens input `index` of a command and checks its header. Close the file even after a failure. */
km_status km_job_open_input(const km_job *job, const km_pscf_command *command, int index,
                            km_pscf_field_file *file);
km_status km_job_read_input(km_job *job, const km_pscf_command *command, int index, km_pool *pool,
                            km_pscf_field *field);
/* Writes the command's output, in the format that the command names. */
km_status km_job_write_field(km_job *job, const km_pscf_command *command, km_pscf_field field);

#endif
