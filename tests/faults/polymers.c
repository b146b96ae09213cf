/* The scenarios of polymer theory. */
#include <stdio.h>
#include <unistd.h>

#include "core/status.h"
#include "faults/scenarios.h"
#include "pscf/program.h"
#include "simulation/melt.h"

static void put_small_lamellae(const char *commands) {
  put_lamellae(commands);
  edit_file("param", "mesh 32", "mesh 12");
  edit_file("param", "ds 0.02", "ds 0.1");
  edit_file("param", "1e-11", "1e-3");
}

void put_pscf(const char *folder) {
  (void)folder;
  put_small_lamellae(
      "READ_W_BASIS w.bf ITERATE WRITE_PARAM thermo WRITE_THERMO thermo WRITE_W_BASIS new.bf\n"
      "WRITE_C_RGRID c.rf WRITE_BLOCK_C_RGRID blocks.rf WRITE_Q q 0 0 0 WRITE_STARS stars\n"
      "RGRID_TO_KGRID c.rf c.kf KGRID_TO_BASIS c.kf c.bf ESTIMATE_W_BASIS c.bf guess.bf\n"
      "COMPARE_BASIS w.bf new.bf CHECK_RGRID_SYMMETRY c.rf 1e-8\n"
      "REPLICATE_UNIT_CELL c.rf twice.rf 2 SWEEP FINISH\n");
  edit_file("param", "  }\n}",
            "  }\nLinearSweep{ ns 1 nParameter 1 parameters[ chi 0 1 0.1 ] }\n}");
}

/* The start melts, the melt is unstable, and the ordered field then needs a finer mesh and ds. */
void put_refinement(const char *folder) {
  (void)folder;
  put_small_lamellae("READ_W_BASIS w.bf SWEEP WRITE_C_BASIS c.bf FINISH\n");
  edit_file("param", "mesh 12", "mesh 8");
  edit_file("w.bf", "-4.0 3.0", "-1e-4 1e-4");
  edit_file("param", "  }\n}",
            "  }\nLinearSweep{ ns 1 nParameter 1 parameters[ chi 0 1 4 ] }\n} heldAccuracy 2e-3");
}

/* Slanted axes, and so Fourier transforms. */
void put_hexagonal(const char *folder) {
  (void)folder;
  put_small_lamellae("READ_W_BASIS w.bf COMPUTE WRITE_STRESS stress WRITE_C_RGRID c.rf FINISH\n");
  edit_file("param", "mesh 12", "mesh 6 6");
  edit_file("param", "lamellar", "hexagonal");
  edit_file("param", "P_-1", "p_6_m_m");
  put_file("w.bf", "format 1 0 dim 2 crystal_system hexagonal N_cell_param 1 cell_param 1.7\n"
                   "group_name p_6_m_m N_monomer 2 N_basis 2\n9 6 0 0 1\n-4 3 1 0 6\n");
}

/* An axis so long that a GPU takes cuFFT, and records a graph. */
void put_long_axis(const char *folder) {
  (void)folder;
  put_small_lamellae("READ_W_BASIS w.bf COMPUTE WRITE_THERMO thermo FINISH\n");
  edit_file("param", "mesh 12", "mesh 540");
}

void put_film(const char *folder) {
  (void)folder;
  put_small_lamellae(
      "READ_W_BASIS w.bf ITERATE WRITE_MASK_RGRID mask.rf WRITE_H_BASIS h.bf FINISH");
  edit_file("param", "mesh 12", "mesh 24");
  edit_file("param", "1e-3", "1e-2");
  edit_file("w.bf", "1.5", "2.1");
  edit_file("param", "  AmIteratorBasis{",
            "FilmEnvironment{ normalVecId 0 interfaceThickness 0.2 excludedThickness 0.4\n"
            "fBulk 2.5 chiBottom[ 0 2 ] chiTop[ 0 2 ] } AmIteratorBasis{");
}

/* Large enough for a coarse level, and with the error judged on the grid. */
void put_spheres(const char *folder) {
  (void)folder;
  put_small_lamellae("READ_W_BASIS w.bf ITERATE WRITE_GROUP group WRITE_C_BASIS c.bf FINISH\n");
  edit_file("param", "ds 0.1", "ds 0.01");
  edit_file("param", "mesh 12", "mesh 16 16 16");
  edit_file("param", "lamellar", "cubic");
  edit_file("param", "P_-1", "I_m_-3_m");
  edit_file("param", "AmIteratorBasis{\n    epsilon 1e-3",
            "AmIteratorGrid{ epsilon 1e-2 errorType maxResid");
  put_file("w.bf", "format 1 0 dim 3 crystal_system cubic N_cell_param 1 cell_param 1.9\n"
                   "group_name I_m_-3_m N_monomer 2 N_basis 2\n9 6 0 0 0 1\n-3 2 1 1 0 12\n");
}

void put_radial(const char *folder) {
  (void)folder;
  put_file("param", "System{ Mixture{ nMonomer 2 monomers[ 1 1 ] nPolymer 1\n"
                    "Polymer{ nBlock 2 blocks[ 0 0.5 1 0.5 ] phi 1 } ds 0.05 }\n"
                    "Interaction{ chi( 0 1 15 ) } Domain{ mode planar xMax 0.75 nx 5 }\n"
                    "NrIterator{ epsilon 1e-4 }\n"
                    "Sweep{ ns 1 nParameter 1 parameters[ chi 0 1 0.1 ] } }\n");
  put_file("guess.w", "nx 5\nnm 2\n0 2 13\n1 4 11\n2 7.5 7.5\n3 11 4\n4 13 2\n");
  put_file("command",
           "READ_W guess.w ITERATE COMPARE_HOMOGENEOUS 0 excess WRITE_BLOCK_C c\n"
           "WRITE_Q q 0 0 0 WRITE_Q_VERTEX 0 1 vertex REMESH_W 9 finer.w SWEEP FINISH\n");
}

void put_simulation(const char *folder) {
  (void)folder;
  put_melt("READ_W_RGRID w.rf SIMULATE 2 WRITE_W_RGRID last.rf FINISH\n");
  edit_file("param", "1e-6", "1e-2");
  edit_file("param", "FourthOrderParameter{ outputFileName fourth }", "");
  edit_file("param", "ChiDerivative{ outputFileName chi }", "");
  edit_file("param", "ConcentrationDerivative{ outputFileName concentration }", "");
  edit_file("param", "PerturbationDerivative{ outputFileName lambda }", "");
}

void put_ramp(const char *folder) {
  put_simulation(folder);
  add_ramp(1, "chi 0 1 0.5");
}

static bool stop_after_a_step(void *user, const char *task, int64_t done, int64_t total) {
  (void)user;
  return !(task[0] == 'S' && done == 1 && total == 2);
}

void put_analysis(const char *folder) {
  char commands[128];
  snprintf(commands, sizeof commands,
           "READ_W_RGRID w.rf ANALYZE 0 1 RGridTrajectoryReader %sframes FINISH\n", folder);
  put_simulation(folder);
  put_file("command", commands);
}

/* It goes on from a checkpoint. */
void put_stopped_simulation(const char *folder) {
  put_simulation(folder);
  use_monte_carlo();
  km_context_options options;
  km_context_options_init(&options);
  options.device = km_context_device(test_context);
  options.threads = 1;
  options.progress = stop_after_a_step;
  static trial own;
  own = (trial){.folder = folder};
  assert_int_equal(km_context_create(&options, &own.context), KM_OK);
  assert_int_equal(chdir(".."), 0);
  if (run_pscf(&own) != KM_CANCELLED) {
    fail_msg("%s", km_context_message(own.context));
  }
  assert_int_equal(chdir(folder), 0);
  km_context_destroy(own.context);
}

km_status run_pscf(trial *own) {
  const path json = in_folder(own, "result.json");
  km_pscf_options options;
  km_pscf_options_init(&options);
  options.echo = true;
  options.input_prefix = own->folder;
  options.output_prefix = own->folder;
  options.json_path = json.text;
  options.checkpoint_seconds = 0;
  options.on_log = keep_text;
  options.user = own;
  return km_pscf_run(own->context, in_folder(own, "param").text, in_folder(own, "command").text,
                     &options);
}

void put_field(const char *folder) {
  (void)folder;
  put_file("w.bf", "format 1 0 dim 3 crystal_system cubic N_cell_param 1 cell_param 1.9\n"
                   "group_name I_m_-3_m N_monomer 1 N_basis 2\n9 0 0 0 1\n-4 1 1 0 12\n");
}

km_status run_field(trial *own) {
  static const char *const names[] = {"new.bf", "new.rf", "new.kf", "new.vti"};
  km_field *field = NULL;
  km_status status = km_context_begin_job(own->context, NULL);
  if (status == KM_OK) {
    status = km_field_read(own->context, in_folder(own, "w.bf").text, NULL, &field);
  }
  for (km_field_format format = 0; status == KM_OK && format <= KM_FIELD_VTK; format++) {
    status = km_field_write(own->context, in_folder(own, names[format]).text, format, field);
  }
  km_field_destroy(field);
  return km_context_end_job(own->context, status);
}

static km_status solve_phase(trial *own, double f, km_phase_options options) {
  const path json = in_folder(own, "result.json");
  options.accuracy = 1e-3;
  options.output_prefix = own->folder;
  options.json_path = json.text;
  km_mixture *mixture = NULL;
  km_phase *phase = NULL;
  KM_TRY(km_mixture_create_diblock(own->context, f, 3.3 / (f * (1 - f)), 1, &mixture));
  const km_status status = km_phase_solve(own->context, mixture, &options, &phase);
  km_phase_destroy(phase);
  km_mixture_destroy(mixture);
  return status;
}

km_status run_phase(trial *own) {
  km_phase_options options;
  km_phase_options_init(&options);
  options.name = "lam";
  return solve_phase(own, 0.5, options);
}

km_status run_packing(trial *own) {
  km_phase_options options;
  km_phase_options_init(&options);
  options.dimension = 2;
  options.group = "p_4_m_m";
  options.site_count = 1;
  options.sites = &(km_phase_site){.volume = 1};
  return solve_phase(own, 0.35, options);
}

static km_status solve_diagram(trial *own, km_diagram *diagram) {
  const char *summary = NULL;
  KM_TRY(km_diagram_solve(diagram));
  KM_TRY(km_diagram_write(diagram, in_folder(own, "result.json").text, KM_DIAGRAM_JSON));
  KM_TRY(km_diagram_write(diagram, in_folder(own, "boundaries.csv").text, KM_DIAGRAM_CSV));
  KM_TRY(km_diagram_text(diagram, KM_DIAGRAM_SUMMARY, &summary));
  keep_text(own, summary);
  return KM_OK;
}

/* Takes over the mixture. */
static km_status map_mixture(trial *own, km_mixture *mixture, km_diagram_options *options) {
  options->scan_points = 3;
  static const char *const candidates[] = {"dis", "lam"};
  options->candidates = candidates;
  options->accuracy = 1e-3;
  options->journal_path = own->folder;
  km_diagram *diagram = NULL;
  km_status status = km_context_begin_job(own->context, NULL);
  status = status == KM_OK ? km_diagram_create(own->context, mixture, options, &diagram) : status;
  status = status == KM_OK ? solve_diagram(own, diagram) : status;
  km_diagram_destroy(diagram);
  km_mixture_destroy(mixture);
  return km_context_end_job(own->context, status);
}

static const km_parameter chi = {KM_PARAMETER_CHI, {0, 1}};
static const double unit_rate = 1;

km_status run_diagram(trial *own) {
  km_diagram_options options;
  km_diagram_options_init(&options);
  options.x = (km_diagram_axis){NULL, 8, 14, 1, &chi, &unit_rate};
  options.candidate_count = 2;
  options.tolerance = 2;
  km_mixture *mixture = NULL;
  KM_TRY(km_mixture_create_diblock(own->context, 0.5, 8, 1, &mixture));
  return map_mixture(own, mixture, &options);
}

void put_blend(const char *folder) {
  (void)folder;
  put_file(
      "param",
      "System{ Mixture{ nMonomer 2 monomers[ 1 1 ] nPolymer 2\n"
      "Polymer{ nBlock 1 blocks[ 0 1 ] phi 0.05 } Polymer{ nBlock 1 blocks[ 1 1 ] phi 0.95 } }\n"
      "Interaction{ chi( 0 1 1.5 ) } }\n");
}

/* Two liquids that coexist, and their critical point. */
km_status run_plane(trial *own) {
  const km_parameter phi = {KM_PARAMETER_PHI_POLYMER, {0}};
  km_diagram_options options;
  km_diagram_options_init(&options);
  options.x = (km_diagram_axis){NULL, 0.05, 0.95, 1, &phi, &unit_rate};
  options.y = (km_diagram_axis){NULL, 1.5, 2.5, 1, &chi, &unit_rate};
  options.rows = 2;
  options.refinements = 0;
  options.candidate_count = 1;
  km_mixture *mixture = NULL;
  KM_TRY(km_mixture_read(own->context, in_folder(own, "param").text, &mixture));
  return map_mixture(own, mixture, &options);
}

/* One state converges and one does not. Any other outcome counts as the batch's failure. */
static km_status solve_batch(trial *own, const km_mixture *mixture, km_scft_batch **batch) {
  static const double w[2][8] = {{-6, -4, 0, 4, 6, 4, 0, -4}, {6, 4, 0, -4, -6, -4, 0, 4}};
  km_scft_options options;
  km_scft_options_init(&options);
  options.ds = 0.1;
  km_iterate_options iterate[2];
  km_scft_problem problems[2];
  for (int i = 0; i < 2; i++) {
    km_iterate_options_init(&iterate[i]);
    iterate[i].epsilon = 1e-3;
    iterate[i].max_iterations = i == 0 ? 100 : 1;
    km_scft_problem_init(&problems[i]);
    problems[i].mixture = mixture;
    problems[i].mesh = (km_mesh){1, {8}};
    problems[i].cell = (km_cell){KM_LATTICE_LAMELLAR, {1.5}};
    problems[i].options = &options;
    problems[i].w = (const double *)w;
    problems[i].iterate = &iterate[i];
  }
  KM_TRY(km_scft_batch_solve(own->context, 2, problems, batch));
  for (int i = 0; i < 2; i++) {
    const km_scft_outcome *outcome = km_scft_batch_outcome(*batch, i);
    if (outcome->status != (i == 0 ? KM_OK : KM_ERROR_CONVERGENCE)) {
      return KM_FAIL(own->context, outcome->status, "%s", outcome->message);
    }
    keep_number(own, outcome->helmholtz);
  }
  return KM_OK;
}

km_status run_batch(trial *own) {
  km_mixture *mixture = NULL;
  km_scft_batch *batch = NULL;
  KM_TRY(km_mixture_create_diblock(own->context, 0.5, 15, 1, &mixture));
  const km_status status = solve_batch(own, mixture, &batch);
  km_scft_batch_destroy(batch);
  km_mixture_destroy(mixture);
  return status;
}
