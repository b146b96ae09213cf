/* The solve of one named phase, for the files that implement kmatter/phase.h. */
#ifndef KM_JOBS_PHASE_JOB_H
#define KM_JOBS_PHASE_JOB_H

#include "core/file.h"
#include "formats/pscf/report.h"
#include "jobs/phase/custom.h"

typedef enum km_phase_file {
  KM_FILE_W_BASIS,
  KM_FILE_C_BASIS,
  KM_FILE_C_GRID,
  KM_FILE_PARAM,
  KM_FILE_COMMAND,
  KM_FILE_VTK,
  KM_FILE_PEAKS,
  KM_FILE_COUNT
} km_phase_file;

struct km_phase {
  km_pool pool;
  km_phase_options options; /* Its pointers are valid only during km_phase_solve. */
  km_scft_options solver_options;
  km_mixture *mixture;
  km_custom custom;
  km_target target;
  km_domain_choices choices; /* the choices of domains to try */
  km_structure_solver solver;
  km_classification classification;
  bool is_classified;
  bool is_solved; /* The solver holds the phase, and all fields below are set. */

  double values[KM_PHASE_SECONDS + 1];
  int64_t iterations, solves; /* counted from the first solution at full accuracy */
  km_pscf_thermo thermo;
  double *density; /* [monomers][mesh points], if any file is to be written */
  int64_t peak_count;
  km_peak *peaks;
  char *paths[KM_FILE_COUNT]; /* NULL if there is no output_prefix */
  int written;                /* how many of those files have been written */
};

/* refine.c: solves the phase to the accuracy, or finds what the phase turns into. */
km_status km_phase_refine(km_phase *phase);

/* peaks.c: finds the peaks of the powder pattern, and writes them as CSV. */
km_status km_phase_find_peaks(km_phase *phase);
void km_phase_write_peaks(FILE *stream, const km_phase *phase);

/* files.c: gives the paths of the files written so far, as a JSON object. */
json_t *km_phase_describe_files(const km_phase *phase);
/* Sets the paths, and fails if any of them or the JSON result cannot be written. */
km_status km_phase_check_files(km_phase *phase);
km_status km_phase_write_files(km_phase *phase);

/* result.c: writes the result of a solve that ended with `status`. Returns the first failure. */
km_status km_phase_write_result(km_phase *phase, km_status status);

#endif
