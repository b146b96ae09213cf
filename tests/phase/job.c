/* kmatter scft --phase and km_phase_solve, as users call them. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pscf/program.h"

static pid_t start_phase(const char *flags) {
  char call[512];
  snprintf(call, sizeof call, "scft -t 1 --device %s --json result.json %s",
           km_context_device(test_context) == KM_DEVICE_CUDA ? "cuda" : "cpu", flags);
  return start_kmatter(call);
}

#define assert_solves(flags) assert_exits(start_phase(flags), 0, "")

/* langevin-fts has this gyroid 0.213183 kT below the melt, in a cell of 3.6543. */
static void test_gyroid_agrees_with_a_peer(void **state) {
  (void)state;
  assert_solves("--phase gyroid --f 0.6 --chiN=15");
  assert_true(result("accuracy") <= 1e-5);
  assert_near(result("above_melt"), -0.213183, result("accuracy") + 5e-7);
  assert_near(result("fHelmholtz"), 15 * 0.24 - 1 - 0.213183, 1e-5);
  assert_near(result("cell/0"), 3.6543, 1e-4);
  assert_near(result("domain_monomer"), 1, 0);
  assert_holds("result.json", "\"phase\": \"gyroid\"");
  const double squares[] = {6, 8, 14, 16, 20, 22};
  const double multiplicities[] = {24, 12, 48, 6, 24, 24};
  for (int p = 0; p < 6; p++) {
    char key[32];
    snprintf(key, sizeof key, "peaks/%d/q", p);
    assert_near(result(key) * result("cell/0"), 2 * M_PI * sqrt(squares[p]), 1e-10);
    snprintf(key, sizeof key, "peaks/%d/multiplicity", p);
    assert_near(result(key), multiplicities[p], 0);
  }
  assert_int_equal(count_files("."), 4); /* out, the log, the errors and the result */
}

/* An independent solver, exact along the contour, gave these free energies and cells. */
static void test_single_networks_agree_with_another_solver(void **state) {
  (void)state;
  assert_solves("--phase single-gyroid --f 0.38 --chiN 17.5");
  assert_near(result("fHelmholtz"), 2.713842, 1e-5);
  assert_near(result("cell/0"), 2.1978, 1e-4);
  assert_solves("--phase single-diamond --f 0.38 --chiN 17.5");
  assert_near(result("fHelmholtz"), 2.721011, 1e-5);
  assert_near(result("cell/0"), 2.6957, 1e-4);
}

/* Only the compact solution is left at this state, where langevin-fts has a cell of 2.375. */
static void test_double_primitive_in_weak_order(void **state) {
  (void)state;
  assert_solves("--phase double-primitive --f 0.4 --chiN 15 --accuracy 1e-3");
  assert_near(result("cell/0"), 2.375, 2e-3);
}

static void test_reported_accuracy_bounds_the_error(void **state) {
  (void)state;
  assert_solves("--phase lam --f 0.4 --chiN 30 --asymmetry 2 --accuracy 1e-7");
  const double exact = result("fHelmholtz");
  for (int digits = 1; digits <= 5; digits++) {
    char flags[96];
    snprintf(flags, sizeof flags, "--phase lam --f 0.4 --chiN 30 --asymmetry 2 --accuracy 1e-%d",
             digits);
    assert_solves(flags);
    assert_true(result("accuracy") <= pow(10, -digits));
    assert_near(result("fHelmholtz"), exact, 1.2 * result("accuracy"));
  }
}

/* RQM4 steps of 4e-5, 2e-5 and 1e-5 in the same field approach this free energy to 1e-9. */
static void test_very_strong_segregation_keeps_its_accuracy(void **state) {
  (void)state;
  assert_solves("--phase lam --f 0.5 --chiN 1000 --accuracy 1e-4");
  assert_true(result("contour_error") < 1e-6);
  assert_near(result("fHelmholtz"), 13.4799747, result("accuracy"));
}

static void test_a_lost_phase_is_not_reported(void **state) {
  (void)state;
  assert_exits(start_phase("--phase hex --f 0.3 --chiN 12 -o out_"), 1, "the hex phase melted");
  assert_holds("result.json", "\"phase\": \"dis\"");
  assert_near(result("converged"), 0, 0);
  assert_int_equal(count_words("result.json", "fHelmholtz"), 0);
  assert_false(file_exists("out_w.bf"));
  assert_exits(start_phase("--phase perforated-lam --f 0.5 --chiN 15"), 1, "turned into lam");
  assert_holds("result.json", "\"phase\": \"lam\"");
}

static void put_mixture(const char *model, const char *mixture, const char *chi) {
  char text[1024];
  snprintf(text, sizeof text, "System{ %s\nMixture{\n%s }\nInteraction{ chi( %s ) } }", model,
           mixture, chi);
  put_file("mixture", text);
}

/* The files hold a solution already, and --field starts from either kind. */
static void check_restart(void) {
  const double helmholtz = result("fHelmholtz");
  const double edge = result("cell/0");
  put_file("command", "READ_W_BASIS out_w.bf\nWRITE_W_RGRID w.rf\nFINISH\n");
  assert_solves("-p out_restart.param -c command");
  assert_solves("-p out_restart.param -c out_restart.command --exact-stress");
  assert_near(result("fHelmholtz"), helmholtz, 1e-5);
  assert_near(result("cell/0") / edge, 1, 1e-4);
  for (int kind = 0; kind < 2; kind++) {
    assert_solves(kind == 0 ? "-p mixture --field out_w.bf --accuracy 1e-4"
                            : "-p out_restart.param --field w.rf --accuracy 1e-4");
    assert_near(result("fHelmholtz"), helmholtz, 2e-4);
    assert_holds("result.json", "\"phase\": \"custom\"");
  }
}

static void test_any_mixture_and_its_restart(void **state) {
  (void)state;
  put_mixture("polymerModel bead",
              "nMonomer 2 monomers[1 1] nPolymer 1 Polymer{ nBlock 2 blocks[0 9 1 21] phi 1 }",
              "0 1 0.6");
  assert_solves("-p mixture --phase hex --accuracy 1e-4 -o out_");
  assert_true(isnan(result("ds")));
  check_restart();
  put_mixture(
      "",
      "nMonomer 2 monomers[1 1] nPolymer 1 nSolvent 1\n"
      "Polymer{ type branched nBlock 3 blocks[0 0.5 0 1  1 0.25 1 2  1 0.25 1 3] phi 0.9 }\n"
      "Solvent{ monomerId 1 size 0.1 phi 0.1 }",
      "0 1 20");
  assert_solves("-p mixture --phase lam --accuracy 1e-4 -o out_");
  check_restart();
}

/* With the chemical potentials of a closed blend, an open one has its composition. */
static void test_open_blend_finds_the_closed_one(void **state) {
  (void)state;
  const char *blend = "nMonomer 2 monomers[1 1] nPolymer 2\n"
                      "Polymer{ nBlock 2 blocks[0 0.45 1 0.55] %s %.15g }\n"
                      "Polymer{ nBlock 1 blocks[1 0.5] %s %.15g }";
  for (int kind = 0; kind < 2; kind++) {
    char text[256];
    char flags[64];
    snprintf(flags, sizeof flags, "-p mixture --phase %s --accuracy 1e-4", kind ? "hex" : "lam");
    snprintf(text, sizeof text, blend, "phi", 0.75, "phi", 0.25);
    put_mixture("", text, "0 1 16");
    assert_solves(flags);
    const double edge = result("cell/0");
    snprintf(text, sizeof text, blend, "mu", result("mu/0") + 3, "mu", result("mu/1") + 1.5);
    put_mixture("", text, "0 1 16");
    assert_solves(flags);
    assert_near(result("phi/1"), 0.25, 1e-3);
    assert_near(result("cell/0"), edge, 2e-3);
  }
}

static void test_core_and_shell(void **state) {
  (void)state;
  put_mixture("",
              "nMonomer 3 monomers[1 1 1] nPolymer 1\n"
              "Polymer{ nBlock 3 blocks[0 0.6 1 0.22 2 0.18] phi 1 }",
              "0 1 25  1 2 25  0 2 30");
  assert_solves("-p mixture --phase hex --core C --shell 1 --accuracy 1e-2");
  assert_near(result("domain_monomer"), 2, 0);
  assert_near(result("domains/shell/0"), 1, 0);
  /* Along an edge of the cell the core thins out, and the shell peaks on the way. */
  char key[40];
  snprintf(key, sizeof key, "section/density/1/%d", (int)result("mesh/0") / 4);
  assert_true(result("section/density/2/0") > 0.7);
  assert_true(result(key) > 2 * result("section/density/1/0"));
}

/* The rarest block, C, is much like B, and forms no cylinders of its own. */
static void test_cores_follow_the_interactions(void **state) {
  (void)state;
  put_mixture("",
              "nMonomer 3 monomers[1 1 1] nPolymer 1\n"
              "Polymer{ nBlock 3 blocks[0 0.3 1 0.6 2 0.1] phi 1 }",
              "0 1 20  1 2 1  0 2 20");
  assert_solves("-p mixture --phase hex --accuracy 1e-3");
  assert_holds("log", "hex, with domains of monomer 0\n");
}

/* Near f = 1/2, either block can form cylinders. Stiff ones do so even as the majority. */
static void test_no_core_gives_the_lowest_and_names_it(void **state) {
  (void)state;
  assert_solves("--phase hex --f 0.52 --chiN 18 --asymmetry 2 --accuracy 1e-4 --core B");
  const double of_minority = result("fHelmholtz");
  assert_solves("--phase hex --f 0.52 --chiN 18 --asymmetry 2 --accuracy 1e-4 --core A");
  const double of_majority = result("fHelmholtz");
  assert_true(of_majority < of_minority - 1e-2);
  assert_solves("--phase hex --f 0.52 --chiN 18 --asymmetry 2 --accuracy 1e-4");
  assert_near(result("fHelmholtz"), of_majority, 1e-4);
  assert_near(result("domains/core/0"), 0, 0);
  assert_holds("log", "hex, with domains of monomer 0\n");
}

/* The partner takes the larger sites, as Mg does in MgCu2, under either name of the monomers. */
static void test_an_alloy_has_spheres_of_two_kinds(void **state) {
  (void)state;
  const char *blend = "nMonomer 3 monomers[1 1 1] nPolymer 2\n"
                      "Polymer{ nBlock 2 blocks[%d 0.25 1 0.75] phi 0.65 }\n"
                      "Polymer{ nBlock 2 blocks[%d 0.27 1 0.81] phi 0.35 }";
  char text[256];
  snprintf(text, sizeof text, blend, 0, 2);
  put_mixture("", text, "0 1 20  1 2 20  0 2 30");
  assert_solves("-p mixture --phase c15 --core A --partner C --accuracy 1e-2");
  const double helmholtz = result("fHelmholtz");
  assert_near(result("domains/partner/0"), 2, 0);
  snprintf(text, sizeof text, blend, 2, 0);
  put_mixture("", text, "0 1 20  1 2 20  0 2 30");
  assert_solves("-p mixture --group F_d_-3_m:2 --site 1/2,1/2,1/2 --partner-site 1/8,1/8,1/8 "
                "--core C --partner A --accuracy 1e-2");
  assert_near(result("fHelmholtz"), helmholtz, 1e-3);
}

/* Cylinders on a centred rectangle relax to the hexagonal phase. */
static void test_own_packing(void **state) {
  (void)state;
  assert_solves("--phase hex --f 0.3 --chiN 18 --accuracy 1e-4");
  const double helmholtz = result("fHelmholtz");
  assert_solves("--group c_2_m_m --site 0,0 --cell 1,3/2 --f 0.3 --chiN 18 --accuracy 1e-4");
  assert_near(result("fHelmholtz"), helmholtz, 1e-4);
  assert_near(result("cell/1") / result("cell/0"), sqrt(3), 1e-3);
}

static double vtk_float(const char *words, int index) {
  const char *text = file_text("out_density.vtk");
  const unsigned char *bytes = (const unsigned char *)strstr(text, words) + strlen(words);
  uint32_t bits = 0;
  for (int i = 0; i < 4; i++) {
    bits = bits << 8 | bytes[4 * index + i];
  }
  float value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static void test_vtk_closes_the_cell(void **state) {
  (void)state;
  assert_solves("--phase lam --f 0.4 --chiN 15 --accuracy 1e-2 -o out_");
  int size = (int)result("mesh/0");
  assert_near(number_after("out_density.vtk", "SPACING", 0) * size, result("cell/0"), 1e-8);
  assert_near(vtk_float("default\n", 1), result("section/density/0/1"), 1e-6);
  assert_near(vtk_float("default\n", size), result("section/density/0/0"), 1e-6);
  assert_solves("--phase hex --f 0.3 --chiN 18 --accuracy 1e-2 -o out_");
  size = (int)result("mesh/0");
  const int corner = 3 * size * (size + 1); /* the end of edge b */
  assert_near(vtk_float("float\n", corner), -result("cell/0") / 2, 1e-6);
  assert_near(vtk_float("float\n", corner + 1), result("cell/0") * sqrt(0.75), 1e-6);
  assert_holds("out_peaks.csv", "\n1,1,0,");
}

/* By Parseval's theorem the peaks add up to the variance of the scattering length density. */
static void test_peaks_hold_the_variance(void **state) {
  (void)state;
  km_mixture *mixture = NULL;
  km_phase *phase = NULL;
  km_phase_options options;
  km_phase_options_init(&options);
  options.dimension = 2;
  options.group = "p_3";
  options.site_count = 1;
  options.sites = &(km_phase_site){{1.0 / 3, 2.0 / 3}, 1, false};
  options.accuracy = 1e-3;
  options.contrast_count = 2;
  options.contrast = (double[]){3, 1};
  assert_ok(km_mixture_create_diblock(test_context, 0.35, 14, 1, &mixture));
  assert_ok(km_phase_solve(test_context, mixture, &options, &phase));
  km_mixture_destroy(mixture);
  const int64_t points = km_phase_mesh(phase).size[0] * km_phase_mesh(phase).size[1];
  double *c = calloc(2 * (size_t)points, sizeof *c);
  assert_non_null(c);
  assert_ok(km_scft_get_c(km_phase_solver(phase), KM_FORM_GRID, c));
  double rest = 0;
  for (int64_t i = 0; i < points; i++) {
    rest += pow(2 * (c[i] - 0.35), 2) / (double)points;
  }
  for (int64_t p = 0; p < km_phase_peak_count(phase); p++) {
    rest -= km_phase_peaks(phase)[p].intensity;
  }
  assert_near(rest, 0, 1e-5);
  assert_int_equal(km_phase_peaks(phase)[0].multiplicity, 6);
  free(c);
  km_phase_destroy(phase);
}

static void test_wrong_calls_are_refused(void **state) {
  (void)state;
  static const char *const calls[][2] = {
      {"--phase giroid --f 0.4 --chiN 15", "did you mean gyroid?"},
      {"--phase lam --f 0.4", "--chiN is missing"},
      {"--f 0.4 --chiN 15", "the phase is missing"},
      {"--phase lam --f 0.2:0.4 --chiN 15", "kmatter phases"},
      {"--phase lam --f 1 --chiN 15", "f is 1"},
      {"--phase lam --f 0.4 --chiN 15 -p param", "-p gives the mixture"},
      {"--phase lam -p param -c command", "-c goes with a command file"},
      {"--phase lam -p param --accuracy 0", "the accuracy is 0"},
      {"--phase lam -p param --core 2", "there is no monomer 2"},
      {"--phase lam -p param --core core", "by number or letter"},
      {"--phase lam -p param --contrast 1", "each of the 2 monomers"},
      {"--phase lam -p param --field w.bf", "exactly one of"},
      {"--phase alt-gyroid -p param", "both kinds of domain"},
      {"--phase lam -p param -o nowhere/", "nowhere"},
      {"--site 0,0 -p param", "no group"},
      {"--site 0,0 --site 0 -p param", "as the first site has"},
      {"--site 0,0 --group p_2_m_m --cell 1 -p param", "rectangular cell, so give 2"},
      {"--field param -p param", "param:1: 'System' is no label"},
      {"--field w.bf -p param -o ./", "would replace the starting field"},
  };
  put_lamellae("");
  for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
    assert_exits(start_phase(calls[i][0]), 2, calls[i][1]);
  }
  assert_false(file_exists("result.json"));
}

TEST_MAIN(FOLDER_TEST(test_gyroid_agrees_with_a_peer),
          FOLDER_TEST(test_single_networks_agree_with_another_solver),
          FOLDER_TEST(test_double_primitive_in_weak_order),
          FOLDER_TEST(test_cores_follow_the_interactions),
          FOLDER_TEST(test_no_core_gives_the_lowest_and_names_it),
          FOLDER_TEST(test_an_alloy_has_spheres_of_two_kinds),
          FOLDER_TEST(test_reported_accuracy_bounds_the_error),
          FOLDER_TEST(test_very_strong_segregation_keeps_its_accuracy),
          FOLDER_TEST(test_a_lost_phase_is_not_reported),
          FOLDER_TEST(test_any_mixture_and_its_restart),
          FOLDER_TEST(test_open_blend_finds_the_closed_one), FOLDER_TEST(test_core_and_shell),
          FOLDER_TEST(test_own_packing), FOLDER_TEST(test_vtk_closes_the_cell),
          cmocka_unit_test(test_peaks_hold_the_variance), FOLDER_TEST(test_wrong_calls_are_refused))
