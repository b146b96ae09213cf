/* The scenarios of crystal texture. */
#include "core/status.h"
#include "faults/scenarios.h"

void put_map(const char *folder) {
  (void)folder;
  put_file("map", "Channel Text File\nJobMode\tGrid\nXCells\t2\nYCells\t2\nXStep\t1\nYStep\t1\n"
                  "Phases\t1\n3.6;3.6;3.6\t90;90;90\tCopper\t11\t225\n"
                  "Phase\tX\tY\tBands\tError\tEuler1\tEuler2\tEuler3\tMAD\tBC\tBS\n"
                  "1\t0\t0\t8\t0\t35\t45\t0\t0.5\t90\t90\n"
                  "1\t1\t0\t8\t0\t90\t35\t45\t0.5\t90\t90\n"
                  "1\t0\t1\t8\t0\t59\t37\t63\t0.5\t90\t90\n"
                  "1\t1\t1\t8\t0\t10\t20\t30\t0.5\t90\t90\n");
}

void put_hexagonal_map(const char *folder) {
  (void)folder;
  put_file(
      "map",
      "# Phase 1\n# MaterialName Titanium\n# Symmetry 62\n"
      "# LatticeConstants 2.95 2.95 4.68 90 90 120\n# GRID: HexGrid\n# XSTEP: 1\n# YSTEP: 0.866\n"
      "0.1 0.2 0.3 0 0 100 0.9 1 1 0.5\n1.1 0.7 0.3 1 0 100 0.9 1 1 0.5\n"
      "2.1 1.2 0.5 0.5 0.866 100 0.9 1 1 0.5\n");
}

void put_table(const char *folder) {
  (void)folder;
  put_file("map", "phi1 (deg),Phi (deg),phi2 (deg)\n35,45,0\n90,35,45\n");
}

static km_status analyse(trial *own, const char *name, const km_orientation_options *reading,
                         km_texture_job_options *options) {
  options->degree = 4;
  options->half_width = 40;
  options->on_log = keep_text;
  options->user = own;
  km_texture_job *job = NULL;
  km_status status = km_texture_job_create(own->context, options, &job);
  status = status == KM_OK ? km_texture_job_read(job, in_folder(own, name).text, reading) : status;
  status = status == KM_OK ? km_texture_job_finish(job) : status;
  km_texture_job_destroy(job);
  return status;
}

km_status run_texture(trial *own) {
  const path files[] = {in_folder(own, "result.json"), in_folder(own, "saved.json"),
                        in_folder(own, "odf.tex")};
  km_texture_job_options options;
  km_texture_job_options_init(&options);
  options.step = 30;
  options.poles = (const char *const[]){"111", NULL};
  options.directions = (const char *const[]){"z", NULL};
  options.sections = (const char *const[]){"45", NULL};
  options.components = (const char *const[]){"goss", NULL};
  options.stiffnesses = (const char *const[]){"168.4,121.4,75.4", NULL};
  options.json_path = files[0].text;
  options.coefficients_path = files[1].text;
  options.tex_path = files[2].text;
  options.tex_count = 10;
  return analyse(own, "map", NULL, &options);
}

/* With the figures that a user gets unasked. */
km_status run_usual_texture(trial *own) {
  const path json = in_folder(own, "result.json");
  km_orientation_options reading;
  km_orientation_options_init(&reading);
  reading.laue = "6/mmm";
  km_texture_job_options options;
  km_texture_job_options_init(&options);
  options.step = 30;
  options.sample_symmetry = KM_SAMPLE_ORTHORHOMBIC;
  options.json_path = json.text;
  return analyse(own, "map", &reading, &options);
}

static km_status save_coefficients(trial *own, const char *from, const char *to) {
  const path saved = in_folder(own, to);
  km_texture_job_options options;
  km_texture_job_options_init(&options);
  options.skips_figures = true;
  options.components = (const char *const[]){"none", NULL};
  options.coefficients_path = saved.text;
  return analyse(own, from, NULL, &options);
}

void put_coefficients(const char *folder) {
  static trial own;
  own = (trial){.context = test_context, .folder = ""};
  put_map(folder);
  assert_ok(save_coefficients(&own, "map", "first.json"));
}

km_status run_coefficients(trial *own) {
  return save_coefficients(own, "first.json", "saved.json");
}

void put_grains(const char *folder) {
  (void)folder;
  put_file("grains.tex", "three grains\n\n\nB 3\n35 45 0 1\n90 35 45 1\n10 20 30 2\n");
  put_file("material", "kmatter-material 1\nname soft\nsymmetry cubic\nrate-sensitivity 0.2\n"
                       "slip {111} <110>\n  resistance 16\n");
}

km_status run_deform(trial *own) {
  const path files[] = {in_folder(own, "grains.tex"), in_folder(own, "result.json"),
                        in_folder(own, "curve.csv"), in_folder(own, "final.tex")};
  km_material material;
  km_load load;
  km_material_init(&material);
  KM_TRY(km_material_read(own->context, in_folder(own, "material").text, &material));
  KM_TRY(km_load_named(own->context, "rolling", 0.004, 1, &load));
  km_deform_options options;
  km_deform_options_init(&options);
  options.path = files[0].text;
  options.json_path = files[1].text;
  options.curve_path = files[2].text;
  options.texture_path = files[3].text;
  options.degree = 4;
  options.r_value_count = 1;
  options.locus_count = 4;
  options.on_log = keep_text;
  options.user = own;
  return km_deform_run(own->context, &material, 1, &load, &options);
}
