/* Every fast way of diffusing, with the group, against Fourier transforms of the whole mesh. */
#include <math.h>
#include <string.h>

#include "crystal/cell.h"
#include "crystal/group.h"
#include "plain.h"

/* A contour so short that the mesh's shortest waves survive it. */
static problem short_diblock(const char *group, km_mesh mesh, km_lattice lattice) {
  problem given = diblock(0.5, 20, mesh, general_cell(lattice));
  given.species[0].blocks[0].length = 0.02;
  given.species[0].blocks[1].length = 0.03;
  given.kuhn[1] = 1.3;
  given.group = group;
  given.options.ds = 0.02;
  given.options.relaxes_as_pscf = true;
  return given;
}

/* Gives the Euclidean error before any iteration. No other public result shows the form of the
 * stress that relaxes a cell. */
static double first_error(const solver *made, double scale_stress) {
  km_iterate_options options;
  km_iterate_options_init(&options);
  options.max_iterations = 0;
  options.max_history = 0;
  options.accelerate = false;
  options.norm = KM_NORM_EUCLIDEAN;
  options.scale_stress = scale_stress;
  assert_fails(km_scft_iterate(made->scft, &options), KM_ERROR_CONVERGENCE, "0 iterations");
  return statistic(made, KM_SCFT_ERROR);
}

static void check_paths(problem given, km_diffusion first, km_diffusion last) {
  problem whole = given;
  whole.group = NULL;
  whole.options.diffusion = KM_DIFFUSION_FFT;
  whole.options.precision = KM_DOUBLE;
  const double tolerance = given.options.precision == KM_SINGLE ? 1e-5 : 1e-12;
  solver plain = open_solver(&whole);
  double error = 0;
  for (km_diffusion diffusion = first; diffusion <= last; diffusion++) {
    given.options.diffusion = diffusion;
    solver fast = open_solver(&given);
    set_random_w(&fast, given.model == KM_CHAIN_BEAD ? 1 : 30, 1);
    if (diffusion == first) {
      assert_ok(km_scft_set_w(plain.scft, KM_FORM_GRID, fast.w));
      error = first_error(&plain, 1e5);
    }
    assert_near(first_error(&fast, 1e5), error, tolerance * (error + 1e5));
    assert_same_solution(&fast, &plain, tolerance);
    close_solver(&fast);
  }
  close_solver(&plain);
}

/* The lattice with the most parameters that the group allows. */
static km_lattice freest_lattice(const km_group *group) {
  km_lattice best = KM_LATTICE_LAMELLAR;
  for (km_lattice lattice = 0; (int)lattice < KM_LATTICE_COUNT; lattice++) {
    const km_cell cell = general_cell(lattice);
    if (km_lattice_dimension(lattice) == group->dimension &&
        km_lattice_parameter_count(lattice) >= km_lattice_parameter_count(best) &&
        km_group_check_cell(test_context, group, &cell) == KM_OK) {
      best = lattice;
    }
  }
  return best;
}

/* Gives the wished-for mesh, with its sizes raised to fit the group's translations, and made equal
 * only where the group needs that. */
static km_mesh nearest_mesh(const km_group *group, const int wish[3]) {
  km_mesh mesh = {group->dimension, {wish[0], wish[1], wish[2]}};
  const km_symmetry *operations = km_group_operations(group);
  for (int a = 0; a < 3; a++) {
    for (int64_t i = 0; i < km_group_order(group); i++) {
      if (mesh.size[a] * operations[i].translation[a] % operations[i].denominator != 0) {
        mesh.size[a]++;
        i = 0;
      }
    }
  }
  for (int a = 1; a < 3 && !km_group_fits_mesh(group, &mesh); a++) {
    mesh.size[a] = mesh.size[0];
  }
  return mesh;
}

/* Three directions in a hexagonal plane differ from the transform on so rough a field. */
static void check_exact_paths(problem given) {
  given.options.relaxes_as_pscf = false;
  given.options.contour_tolerance = 1e-12;
  const bool is_hexagonal =
      given.cell.lattice == KM_LATTICE_HEXAGONAL || given.cell.lattice == KM_LATTICE_HEXAGONAL_2D;
  check_paths(given, KM_DIFFUSION_FFT, is_hexagonal ? KM_DIFFUSION_FFT : KM_DIFFUSION_PLANES);
  if (is_hexagonal) {
    check_paths(given, KM_DIFFUSION_PLANES, KM_DIFFUSION_PLANES);
  }
}

static const char *group_on_trial;

static int name_the_failed_group(void **state) {
  (void)state;
  if (group_on_trial != NULL) {
    print_error("the group was %s\n", group_on_trial);
  }
  return 0;
}

static void check_every_group(const int wish[3]) {
  static char name[32];
  group_on_trial = name;
  for (int dimension = 1; dimension <= 3; dimension++) {
    for (int entry = -1; km_group_next(dimension, &entry, name);) {
      km_group *group = NULL;
      assert_ok(km_group_create(test_context, dimension, name, &group));
      const problem given = short_diblock(name, nearest_mesh(group, wish), freest_lattice(group));
      check_paths(given, KM_DIFFUSION_FFT, KM_DIFFUSION_PLANES);
      check_exact_paths(given);
      km_group_destroy(group);
    }
  }
  group_on_trial = NULL;
}

static void every_group_on_an_even_mesh(void **state) {
  (void)state;
  check_every_group((const int[]){8, 6, 4});
}

static void every_group_on_a_mesh_as_odd_as_it_allows(void **state) {
  (void)state;
  check_every_group((const int[]){5, 3, 7});
}

/* Off the usual origins, a basis function mixes cosines and sines, and some mirrors fold nothing.
 */
static void groups_with_other_origins(void **state) {
  (void)state;
  static char name[32];
  group_on_trial = name;
  uint64_t seed = 5;
  for (int dimension = 1; dimension <= 3; dimension++) {
    for (int entry = -1; km_group_next(dimension, &entry, name);) {
      if (dimension == 3 && test_random(&seed) < 0.5) {
        continue;
      }
      int origin[3];
      const int step = test_random(&seed) < 0.4 ? 3 : 4;
      for (int a = 0; a < 3; a++) {
        origin[a] = step * (int)(3 + 3 * test_random(&seed));
      }
      km_group *group = moved_group(test_context, dimension, name, origin);
      const km_mesh mesh = km_group_fit_mesh(group, &(km_mesh){dimension, {10, 5, 9}});
      problem given = short_diblock(name, mesh, freest_lattice(group));
      memcpy(given.origin, origin, sizeof origin);
      check_paths(given, KM_DIFFUSION_LINES, KM_DIFFUSION_LINES);
      km_group_destroy(group);
    }
  }
  group_on_trial = NULL;
}

static const struct {
  const char *group;
  km_mesh mesh;
  km_lattice lattice;
} small_cases[] = {{"P_-1", {1, {19}}, KM_LATTICE_LAMELLAR},
                   {"p_6_m_m", {2, {12, 12}}, KM_LATTICE_HEXAGONAL_2D},
                   {"p_2", {2, {6, 9}}, KM_LATTICE_OBLIQUE},
                   {"p_2_g_g", {2, {6, 10}}, KM_LATTICE_RECTANGULAR},
                   {"I_a_-3_d", {3, {8, 8, 8}}, KM_LATTICE_CUBIC},
                   {"P_63%m_m_c", {3, {6, 6, 8}}, KM_LATTICE_HEXAGONAL},
                   {"P_1_21%c_1", {3, {5, 4, 6}}, KM_LATTICE_MONOCLINIC},
                   {"P_-1", {3, {3, 5, 4}}, KM_LATTICE_ORTHORHOMBIC},
                   {"P_1", {3, {4, 3, 5}}, KM_LATTICE_TRICLINIC}};

static void beads_and_single_precision_take_every_path(void **state) {
  (void)state;
  for (int i = 0; i < COUNT(small_cases); i++) {
    problem given =
        short_diblock(small_cases[i].group, small_cases[i].mesh, small_cases[i].lattice);
    given.options.precision = KM_SINGLE;
    check_paths(given, KM_DIFFUSION_FFT, KM_DIFFUSION_PLANES);
    given = blend(KM_CHAIN_BEAD, given.mesh, given.cell);
    given.group = small_cases[i].group;
    given.options.relaxes_as_pscf = i % 2 == 0;
    check_paths(given, KM_DIFFUSION_FFT, KM_DIFFUSION_PLANES);
  }
}

static void add_plain_stress(const problem *given, const solver *made, int b, double *stress) {
  static double slices[2][3 * PLAIN_POINTS];
  double phi = 0;
  double mu = 0;
  assert_ok(km_scft_get_species(made->scft, &phi, &mu));
  for (int direction = 0; direction < 2; direction++) {
    assert_ok(km_scft_get_propagator(made->scft, 0, b, direction, 0, 3, slices[direction]));
  }
  const plain_block block = {plain_space_of(&given->mesh, &given->cell),
                             given->species[0].blocks[b].length, given->kuhn[b], 2};
  plain_add_stress(&block, slices[0], slices[1], exp(mu) / species_size(given->species), 0.5,
                   stress);
}

static void pscf_relaxation_halves_one_plane_of_waves(void **state) {
  (void)state;
  for (int i = 0; i < COUNT(small_cases); i++) {
    const problem given =
        short_diblock(small_cases[i].group, small_cases[i].mesh, small_cases[i].lattice);
    solver made = open_solver(&given);
    set_random_w(&made, 30, 2);
    double stress[KM_MAX_CELL_PARAMETERS] = {0};
    add_plain_stress(&given, &made, 0, stress);
    add_plain_stress(&given, &made, 1, stress);
    double size = 0;
    for (int p = 0; p < COUNT(stress); p++) {
      size = hypot(size, stress[p]);
    }
    /* At this weight, the field's residual is lost in the norm. */
    assert_near(first_error(&made, 1e12) / 1e12, size, 1e-10 * size);
    close_solver(&made);
  }
}

/* Each is large enough to need many tiles and many blocks of threads. */
static void medium_meshes_take_every_path(void **state) {
  (void)state;
  problem cases[] = {short_diblock("I_m_-3_m", (km_mesh){3, {48, 48, 48}}, KM_LATTICE_CUBIC),
                     short_diblock(NULL, (km_mesh){3, {40, 36, 33}}, KM_LATTICE_ORTHORHOMBIC),
                     short_diblock("P_-1", (km_mesh){3, {21, 34, 18}}, KM_LATTICE_TRICLINIC),
                     short_diblock("P_63%m_m_c", (km_mesh){3, {24, 24, 38}}, KM_LATTICE_HEXAGONAL),
                     short_diblock("p_6_m_m", (km_mesh){2, {96, 96}}, KM_LATTICE_HEXAGONAL_2D),
                     short_diblock("p_2_m_m", (km_mesh){2, {300, 21}}, KM_LATTICE_RECTANGULAR)};
  for (int i = 0; i < COUNT(cases); i++) {
    for (int p = 0; p < 3; p++) {
      cases[i].cell.parameters[p] *= 8; /* so that short waves still count */
    }
    check_paths(cases[i], KM_DIFFUSION_LINES, KM_DIFFUSION_PLANES);
    check_exact_paths(cases[i]);
  }
}

static void long_axes_take_the_paths_that_serve_them(void **state) {
  (void)state;
  problem given = short_diblock("P_-1", (km_mesh){1, {600}}, KM_LATTICE_LAMELLAR);
  given.cell.parameters[0] = 40;
  check_paths(given, KM_DIFFUSION_AUTO, KM_DIFFUSION_FFT);
  given.mesh.size[0] = 511;
  check_paths(given, KM_DIFFUSION_AUTO, KM_DIFFUSION_PLANES);
}

/* The CPU quarters their circulants, and a GPU takes them in panels. */
static void regular_meshes_without_symmetry_take_every_path(void **state) {
  (void)state;
  const km_mesh meshes[] = {{2, {36, 44}},     {3, {12, 20, 8}},  {3, {16, 16, 16}},
                            {3, {32, 32, 32}}, {3, {48, 48, 48}}, {3, {64, 64, 64}}};
  const int count = km_context_device(test_context) == KM_DEVICE_CPU ? 3 : COUNT(meshes);
  for (int i = 0; i < count; i++) {
    const km_lattice lattice = i == 0 ? KM_LATTICE_RECTANGULAR : KM_LATTICE_ORTHORHOMBIC;
    problem given = short_diblock(NULL, meshes[i], lattice);
    for (int p = 0; p < meshes[i].dimension; p++) {
      given.cell.parameters[p] *= (double)meshes[i].size[0] / 8;
    }
    check_paths(given, KM_DIFFUSION_LINES, KM_DIFFUSION_LINES);
  }
  /* With so many propagators at once, a block of threads takes several planes. */
  const km_mesh mesh = meshes[count - 1];
  for (km_chain_model model = KM_CHAIN_THREAD; model <= KM_CHAIN_BEAD; model++) {
    problem given = blend(model, mesh, (km_cell){KM_LATTICE_CUBIC, {(double)mesh.size[0] / 4}});
    given.options.ds = 0.05;
    check_paths(given, KM_DIFFUSION_LINES, KM_DIFFUSION_LINES);
  }
}

/* Gives a problem with no symmetry, whose cell grows with its mesh so that short waves count. */
static problem unsymmetric(km_chain_model model, km_mesh mesh, km_lattice lattice) {
  problem given = model == KM_CHAIN_BEAD ? blend(model, mesh, general_cell(lattice))
                                         : short_diblock(NULL, mesh, lattice);
  for (int a = mesh.dimension - 1; a >= 0; a--) {
    const int edge = km_lattice_edge_parameter(lattice, a);
    given.cell.parameters[edge] = general_cell(lattice).parameters[edge] * (double)mesh.size[a] / 8;
  }
  return given;
}

static void random_even_meshes_without_symmetry_match_the_fft(void **state) {
  (void)state;
  const km_lattice lattices[] = {
      KM_LATTICE_RECTANGULAR, KM_LATTICE_ORTHORHOMBIC, KM_LATTICE_MONOCLINIC, KM_LATTICE_HEXAGONAL,
      KM_LATTICE_SQUARE,      KM_LATTICE_ORTHORHOMBIC, KM_LATTICE_TETRAGONAL};
  const int64_t most_points = km_context_device(test_context) == KM_DEVICE_CPU ? 3000 : 100000;
  uint64_t seed = 18;
  for (int i = 0; i < 6 * COUNT(lattices); i++) {
    const km_lattice lattice = lattices[i % COUNT(lattices)];
    km_mesh mesh = {km_lattice_dimension(lattice), {0}};
    do {
      for (int a = 0; a < mesh.dimension; a++) {
        mesh.size[a] = 2 * (int64_t)exp2(4.5 + 3.5 * test_random(&seed));
      }
      mesh.size[1] = lattice == KM_LATTICE_HEXAGONAL ? mesh.size[0] : mesh.size[1];
    } while (mesh_points(&mesh) > most_points);
    check_paths(unsymmetric(i % 2 == 0 ? KM_CHAIN_THREAD : KM_CHAIN_BEAD, mesh, lattice),
                KM_DIFFUSION_LINES, KM_DIFFUSION_LINES);
  }
}

/* The shortest waves of a fine mesh magnify any rounding that leaks from the mean. */
static void stress_keeps_its_digits_on_a_fine_mesh(void **state) {
  (void)state;
  double stress[2];
  for (int i = 0; i < 2; i++) {
    problem given = lamella(512, 0.05);
    given.options.diffusion = i == 0 ? KM_DIFFUSION_FFT : KM_DIFFUSION_LINES;
    solver made = open_solver(&given);
    set_star_w(&made, 6);
    assert_ok(km_scft_get_stress(made.scft, &stress[i]));
    close_solver(&made);
  }
  assert_near(stress[1], stress[0], 1e-10);
}

static void results_have_the_same_bits_from_run_to_run(void **state) {
  (void)state;
  problem given = short_diblock("P_-1", (km_mesh){3, {20, 24, 18}}, KM_LATTICE_MONOCLINIC);
  for (km_diffusion diffusion = KM_DIFFUSION_FFT; diffusion <= KM_DIFFUSION_PLANES; diffusion++) {
    given.options.diffusion = diffusion;
    solver first = open_solver(&given);
    solver second = open_solver(&given);
    set_random_w(&first, 30, 3);
    set_random_w(&second, 30, 3);
    for (int run = 0; run < 3; run++) {
      assert_ok(km_scft_compute(second.scft));
      assert_same_solution(&second, &first, 0);
    }
    close_solver(&first);
    close_solver(&second);
  }
}

TEST_MAIN(cmocka_unit_test_teardown(every_group_on_an_even_mesh, name_the_failed_group),
          cmocka_unit_test_teardown(every_group_on_a_mesh_as_odd_as_it_allows,
                                    name_the_failed_group),
          cmocka_unit_test_teardown(groups_with_other_origins, name_the_failed_group),
          cmocka_unit_test(beads_and_single_precision_take_every_path),
          cmocka_unit_test(pscf_relaxation_halves_one_plane_of_waves),
          cmocka_unit_test(medium_meshes_take_every_path),
          cmocka_unit_test(regular_meshes_without_symmetry_take_every_path),
          cmocka_unit_test(random_even_meshes_without_symmetry_match_the_fft),
          cmocka_unit_test(long_axes_take_the_paths_that_serve_them),
          cmocka_unit_test(stress_keeps_its_digits_on_a_fine_mesh),
          cmocka_unit_test(results_have_the_same_bits_from_run_to_run))
