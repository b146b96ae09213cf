#include "faults/scenarios.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "faults/snapshot.h"

#define SCFT "scft -p out/param -c out/command -i out/ -o out/ --json out/result.json"
#define DFT "dft out/pw.in --json out/result.json --checkpoint 1e-9"
#define SIMULATION_FILES " energy.dat max.dat w_frames c_frames "

const scenario scenarios[] = {
    {"pscf", put_pscf, run_pscf, .arguments = SCFT, .growing = " sweep.log thermo "},
    {"refinement", put_refinement, run_pscf, .growing = " sweep.log "},
    {"hexagonal", put_hexagonal, .run = run_pscf},
    {"long_axis", put_long_axis, .run = run_pscf},
    {"film", put_film, .run = run_pscf},
    {"spheres", put_spheres, run_pscf, .is_slow = true},
    {"radial", put_radial, run_pscf, .arguments = SCFT, .growing = " log "},
    {"simulation", put_simulation, run_pscf, .arguments = SCFT " --checkpoint-every 1e-9",
     .growing = SIMULATION_FILES},
    {"resumption", put_stopped_simulation, run_pscf, .growing = SIMULATION_FILES},
    {"analysis", put_analysis, run_pscf, .growing = SIMULATION_FILES},
    {"ramp", put_ramp, run_pscf, .growing = SIMULATION_FILES, .is_slow = true},
    {"field", put_field, .run = run_field},
    {"phase", NULL, run_phase,
     .arguments =
         "scft --phase lam --f 0.5 --chiN 12 --accuracy 1e-3 -o out/ --json out/result.json"},
    {"packing", NULL, run_packing, .is_slow = true},
    {"diagram", NULL, run_diagram,
     .arguments =
         "phases --f 0.5 --chiN 10:12 --scan 3 --candidates dis,lam --accuracy 1e-3 --journal "
         "out/states.journal --csv out/boundaries.csv --json out/result.json"},
    {"plane", put_blend, run_plane, .is_slow = true},
    {"batch", .run = run_batch},
    {"scf", put_scf, run_espresso_with_tables,
     .arguments = DFT " --density out/density.cube --planar-average out/average.csv --axis 3"},
    {"bands", put_bands, .run = run_espresso},
    {"band_path", put_band_path, run_espresso, .is_slow = true},
    {"many_bands", put_many_bands, run_espresso, .is_slow = true},
    {"space_group", put_space_group, run_espresso, .is_slow = true},
    {"relaxation", put_relaxation, run_espresso, .arguments = DFT},
    {"texture", put_map, run_texture,
     .arguments =
         "texture out/map --degree 4 --half-width 40 --step 30 --save-tex out/odf.tex --tex-count "
         "200 --save-coefficients out/saved.json --json out/result.json"},
    {"hexagonal_map", put_hexagonal_map, run_usual_texture, .is_slow = true},
    {"table", put_table, run_usual_texture, .is_slow = true},
    {"coefficients", put_coefficients, .run = run_coefficients},
    {"deform", put_grains, run_deform,
     .arguments = "deform out/grains.tex --material out/material --load rolling --strain 0.004 "
                  "--degree 4 -o "
                  "out/final.tex --curve out/curve.csv --json out/result.json",
     .growing = " curve.csv "},
    {"matrices", .run = run_matrices},
    {"augmentation", .run = run_augmentation},
    {"harmonics", .run = run_harmonics},
    {"wave_list", .run = run_wave_list},
    {"propagator", .run = run_propagator},
};

const int scenario_count = sizeof scenarios / sizeof *scenarios;

void prepare(const scenario *job, const char *folder) {
  mkdir(folder, 0777);
  restore_snapshot(folder, &(snapshot){0});
  if (job->put_inputs != NULL) {
    assert_int_equal(chdir(folder), 0);
    job->put_inputs(folder);
    assert_int_equal(chdir(".."), 0);
  }
}

km_status run_scenario(const scenario *job, trial *own) {
  own->log_bytes = 0;
  own->log[0] = '\0';
  return job->run(own);
}

bool is_thorough(void) {
  const char *extent = getenv("KMATTER_FAULTS");
  return extent != NULL && strcmp(extent, "all") == 0;
}

bool is_chosen(const scenario *job) {
  const char *name = getenv("KMATTER_SCENARIO");
  return name != NULL ? strcmp(name, job->name) == 0 : !job->is_slow || is_thorough();
}

path in_folder(const trial *own, const char *name) {
  path whole;
  snprintf(whole.text, sizeof whole.text, "%s%s", own->folder, name);
  return whole;
}

void keep_text(void *own, const char *text) {
  trial *kept = own;
  const size_t bytes = strlen(text);
  if (kept->log_bytes + bytes >= sizeof kept->log) {
    abort();
  }
  memcpy(kept->log + kept->log_bytes, text, bytes + 1);
  kept->log_bytes += bytes;
}

void keep_number(trial *own, double value) {
  char text[32];
  snprintf(text, sizeof text, "%.17g\n", value);
  keep_text(own, text);
}
