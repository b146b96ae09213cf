/* Tiny whole jobs that between them use every solver, reader and writer. Each kind of fault is
 * tried on all of them. */
#ifndef KM_TESTS_FAULTS_SCENARIOS_H
#define KM_TESTS_FAULTS_SCENARIOS_H

#include "pscf/folder.h"

/* One run of a scenario. All its files lie in the folder. */
typedef struct trial {
  km_context *context;
  const char *folder; /* with its slash */
  char log[1 << 16];  /* the job's log and warnings, or an operator's results */
  size_t log_bytes;
} trial;

typedef struct scenario {
  const char *name;
  /* Writes the inputs into the present folder, which the job will know by this name. May be NULL.
   */
  void (*put_inputs)(const char *folder);
  /* Allocates only through the library, and asserts nothing, so that any thread can run it. */
  km_status (*run)(trial *own);
  const char *arguments; /* of the same job for the program, in out/; or NULL */
  const char *growing;   /* the files that are written record by record, each between spaces */
  bool is_slow;          /* it runs only in a thorough test */
} scenario;

extern const scenario scenarios[];
extern const int scenario_count;

/* Makes the folder, or empties it, and writes the inputs. */
void prepare(const scenario *job, const char *folder);

km_status run_scenario(const scenario *job, trial *own);

/* Whether KMATTER_FAULTS=all asks for every fault in turn, which takes minutes. */
bool is_thorough(void);

/* Whether the scenario is to run. KMATTER_SCENARIO may name a single one. */
bool is_chosen(const scenario *job);

/* For the scenarios' own files. */
typedef struct path {
  char text[64];
} path;
path in_folder(const trial *own, const char *name);
void keep_text(void *own, const char *text);
void keep_number(trial *own, double value);

/* polymers.c */
void put_pscf(const char *folder), put_hexagonal(const char *folder),
    put_refinement(const char *folder), put_long_axis(const char *folder),
    put_film(const char *folder), put_radial(const char *folder),
    put_simulation(const char *folder), put_stopped_simulation(const char *folder),
    put_field(const char *folder), put_spheres(const char *folder), put_blend(const char *folder),
    put_analysis(const char *folder), put_ramp(const char *folder);
km_status run_pscf(trial *own), run_field(trial *own), run_phase(trial *own),
    run_packing(trial *own), run_diagram(trial *own), run_plane(trial *own), run_batch(trial *own);

/* electrons.c */
void put_scf(const char *folder), put_bands(const char *folder), put_band_path(const char *folder),
    put_many_bands(const char *folder), put_space_group(const char *folder),
    put_relaxation(const char *folder);
km_status run_espresso(trial *own), run_espresso_with_tables(trial *own);

/* grains.c */
void put_map(const char *folder), put_hexagonal_map(const char *folder),
    put_table(const char *folder), put_coefficients(const char *folder),
    put_grains(const char *folder);
km_status run_texture(trial *own), run_usual_texture(trial *own), run_coefficients(trial *own),
    run_deform(trial *own);

/* operators.c */
km_status run_matrices(trial *own), run_augmentation(trial *own), run_harmonics(trial *own),
    run_wave_list(trial *own), run_propagator(trial *own);

#endif
