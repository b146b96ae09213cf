/* A batch against solvers that take the same states one at a time. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "fixture.h"

enum {
  MOST = 40
};

/* Problems, each with a solver of its own that holds the same start. */
typedef struct list {
  int count;
  problem given[MOST];
  solver alone[MOST];
  km_mixture *mixtures[MOST];
  km_iterate_options iterate[MOST];
  km_scft_problem problems[MOST];
} list;

static list *new_list(void) {
  list *all = calloc(1, sizeof *all);
  assert_non_null(all);
  return all;
}

static solver *add(list *all, problem given) {
  const int i = all->count++;
  assert_true(i < MOST);
  all->given[i] = given;
  all->alone[i] = open_solver(&given);
  all->mixtures[i] = make_mixture(&given);
  all->iterate[i] = iterate_to(1e-10);
  km_scft_problem *own = &all->problems[i];
  km_scft_problem_init(own);
  own->mixture = all->mixtures[i];
  own->mesh = given.mesh;
  own->cell = given.cell;
  own->basis = all->alone[i].basis;
  own->options = &all->given[i].options;
  own->w = all->alone[i].w;
  own->iterate = &all->iterate[i];
  return &all->alone[i];
}

static void free_list(list *all) {
  for (int i = 0; i < all->count; i++) {
    close_solver(&all->alone[i]);
    km_mixture_destroy(all->mixtures[i]);
  }
  free(all);
}

/* Lamellae and cylinders of many lengths and strengths. */
static list *ordered_states(int count) {
  list *all = new_list();
  uint64_t seed = 3;
  for (int i = 0; i < count; i++) {
    problem given = i % 4 == 3 ? cylinders(12 + 6 * (i / 4 % 2), 0.05) : lamella(24 + 2 * i, 0.04);
    given.options.contour_tolerance = i % 3 == 0 ? 1e-9 : 0;
    given.chi[0] = 19 + 2 * test_random(&seed);
    given.species[0].blocks[0].length += 0.02 * test_random(&seed);
    set_star_w(add(all, given), 5);
  }
  return all;
}

static km_scft_batch *solve_all(const list *all) {
  km_scft_batch *batch = NULL;
  assert_ok(km_scft_batch_solve(test_context, all->count, all->problems, &batch));
  return batch;
}

static int64_t field_length(const solver *alone) {
  return alone->basis == NULL ? alone->length : alone->monomers * km_basis_count(alone->basis);
}

static void assert_same_state(const km_scft_outcome *outcome, solver *alone, double tolerance) {
  const km_field_form form = alone->basis == NULL ? KM_FORM_GRID : KM_FORM_BASIS;
  assert_non_null(outcome->w);
  assert_ok(km_scft_get_w(alone->scft, form, alone->c));
  assert_all_near(outcome->w, alone->c, field_length(alone), tolerance);
  assert_ok(km_scft_get_c(alone->scft, form, alone->c));
  assert_all_near(outcome->c, alone->c, field_length(alone), tolerance);
  assert_near(outcome->helmholtz, quantity(alone, KM_SCFT_HELMHOLTZ), 10 * tolerance);
  assert_near(outcome->pressure, quantity(alone, KM_SCFT_PRESSURE), 10 * tolerance);
  assert_near(outcome->ideal, quantity(alone, KM_SCFT_IDEAL), 10 * tolerance);
  assert_near(outcome->interaction, quantity(alone, KM_SCFT_INTERACTION), 10 * tolerance);
  double phi[MAX_SPECIES];
  double mu[MAX_SPECIES];
  double stress[KM_MAX_CELL_PARAMETERS] = {0};
  assert_ok(km_scft_get_species(alone->scft, phi, mu));
  assert_ok(km_scft_get_stress(alone->scft, stress));
  assert_near(outcome->phi[0], phi[0], tolerance);
  assert_near(outcome->mu[0], mu[0], 10 * tolerance);
  for (int p = 0; p < KM_MAX_CELL_PARAMETERS; p++) {
    assert_near(outcome->stress[p], stress[p], tolerance * fmax(1, fabs(stress[p])));
    assert_near(outcome->cell.parameters[p], km_scft_cell(alone->scft).parameters[p], tolerance);
  }
}

static void states_converge_as_they_do_alone(void **state) {
  (void)state;
  list *all = ordered_states(8);
  problem gyroid = diblock(0.4, 14, (km_mesh){3, {16, 16, 16}}, (km_cell){KM_LATTICE_CUBIC, {3.6}});
  gyroid.group = "I_a_-3_d";
  gyroid.options.ds = 0.05;
  set_star_w(add(all, gyroid), -2);
  km_scft_batch *batch = solve_all(all);
  for (int i = 0; i < all->count; i++) {
    const km_scft_outcome *outcome = km_scft_batch_outcome(batch, i);
    assert_string_equal(outcome->message, "");
    assert_int_equal(outcome->status, KM_OK);
    assert_true(outcome->error < 1e-10 && outcome->iterations > 0);
    assert_int_equal(outcome->order, KM_ORDER_PATTERNED);
    assert_ok(km_scft_iterate(all->alone[i].scft, &all->iterate[i]));
    assert_same_state(outcome, &all->alone[i], 1e-7);
    double errors[2];
    assert_ok(km_scft_get_errors(all->alone[i].scft, &errors[0], &errors[1]));
    assert_near(outcome->mesh_error, errors[0], 1e-8);
    assert_near(outcome->contour_error, errors[1], 1e-8);
  }
  assert_null(km_scft_batch_outcome(batch, all->count));
  km_scft_batch_destroy(batch);
  free_list(all);
}

/* Among these are states that fit shared memory and some that do not, one that is too large for a
 * thread block, and one with an axis too long for matrices. */
static const struct {
  const char *group;
  km_mesh mesh;
  km_cell cell;
} places[] = {
    {NULL, {1, {37}}, {KM_LATTICE_LAMELLAR, {1.5}}},
    {"P_-1", {1, {400}}, {KM_LATTICE_LAMELLAR, {9}}},
    {NULL, {1, {520}}, {KM_LATTICE_LAMELLAR, {9}}},
    {NULL, {2, {9, 14}}, {KM_LATTICE_OBLIQUE, {1.2, 1.7, 1.3}}},
    {"p_6_m_m", {2, {54, 54}}, {KM_LATTICE_HEXAGONAL_2D, {3}}},
    {"p_4_g_m", {2, {84, 84}}, {KM_LATTICE_SQUARE, {4}}},
    {"I_a_-3_d", {3, {24, 24, 24}}, {KM_LATTICE_CUBIC, {3}}},
    {"I_m_-3_m", {3, {50, 50, 50}}, {KM_LATTICE_CUBIC, {4}}},
    {"P_63%m_m_c", {3, {12, 12, 20}}, {KM_LATTICE_HEXAGONAL, {1.5, 2.4}}},
    {"F_d_d_d:1", {3, {8, 16, 28}}, {KM_LATTICE_ORTHORHOMBIC, {1.5, 3, 5}}},
    {NULL, {3, {6, 7, 5}}, {KM_LATTICE_TRICLINIC, {1.2, 1.3, 1.1, 1.4, 1.5, 1.7}}},
    {NULL, {3, {24, 20, 22}}, {KM_LATTICE_ORTHORHOMBIC, {2, 2.1, 2.2}}},
};

/* With no iterations allowed, the outcome is one solve in the given field. The solver that it is
 * held against takes the plain method, an FFT of the whole mesh. */
static void random_fields_give_the_densities_of_the_plain_method(void **state) {
  (void)state;
  list *all = new_list();
  for (int i = 0; i < 3 * COUNT(places); i++) {
    const km_chain_model model = i % 3 == 1 ? KM_CHAIN_BEAD : KM_CHAIN_THREAD;
    problem given = blend(model, places[i / 3].mesh, places[i / 3].cell);
    given.group = places[i / 3].group;
    given.options.ds = 0.06;
    given.options.contour_tolerance = i % 3 == 2 ? 1e-12 : 0;
    /* On a hexagonal mesh a series by matrices is a discretisation of its own. */
    const bool is_hexagonal =
        given.cell.lattice == KM_LATTICE_HEXAGONAL || given.cell.lattice == KM_LATTICE_HEXAGONAL_2D;
    given.options.diffusion = i % 3 == 2 && is_hexagonal ? KM_DIFFUSION_AUTO : KM_DIFFUSION_FFT;
    set_random_w(add(all, given), model == KM_CHAIN_BEAD ? 0.3 : 3, (uint64_t)i + 1);
    all->given[i].options.diffusion = KM_DIFFUSION_AUTO;
    all->iterate[i].max_iterations = 0;
    all->iterate[i].accelerate = false;
  }
  km_scft_batch *batch = solve_all(all);
  for (int i = 0; i < all->count; i++) {
    const km_scft_outcome *outcome = km_scft_batch_outcome(batch, i);
    assert_int_equal(outcome->status, KM_ERROR_CONVERGENCE);
    assert_fails(km_scft_iterate(all->alone[i].scft, &all->iterate[i]), KM_ERROR_CONVERGENCE,
                 outcome->message);
    assert_same_state(outcome, &all->alone[i], 1e-10);
  }
  km_scft_batch_destroy(batch);
  free_list(all);
}

static km_context *open_context(int threads, km_progress progress, void *user) {
  km_context_options options;
  km_context_options_init(&options);
  options.device = km_context_device(test_context);
  options.threads = threads;
  options.progress = progress;
  options.progress_user = user;
  km_context *context = NULL;
  assert_int_equal(km_context_create(&options, &context), KM_OK);
  return context;
}

static void a_result_depends_on_neither_the_others_nor_the_threads(void **state) {
  (void)state;
  list *all = ordered_states(12);
  km_scft_batch *together = solve_all(all);
  for (int first = 0, count = 1; first < all->count; first += count, count += 3) {
    km_context *context = open_context(count, NULL, NULL);
    km_scft_batch *part = NULL;
    assert_int_equal(km_scft_batch_solve(context, count, all->problems + first, &part), KM_OK);
    for (int i = 0; i < count; i++) {
      assert_memory_equal(km_scft_batch_outcome(part, i)->w,
                          km_scft_batch_outcome(together, first + i)->w,
                          (size_t)field_length(&all->alone[first + i]) * sizeof(double));
    }
    km_scft_batch_destroy(part);
    km_context_destroy(context);
  }
  km_scft_batch_destroy(together);
  free_list(all);
}

static void ignore_iteration(void *user, int iteration, double error) {
  (void)user;
  (void)iteration;
  (void)error;
}

static void a_failure_stops_no_other_state(void **state) {
  (void)state;
  static const struct {
    km_status status;
    const char *words;
  } expected[] = {{KM_ERROR_INPUT, "no mixture"},   {KM_ERROR_INPUT, "give w"},
                  {KM_ERROR_INPUT, "finite"},       {KM_OK, ""},
                  {KM_ERROR_INPUT, "another mesh"}, {KM_ERROR_CONVERGENCE, "the error is still"},
                  {KM_ERROR_MEMORY, "may be used"}, {KM_ERROR_INPUT, "on_iteration"},
                  {KM_ERROR_INPUT, "ds is"},        {KM_OK, ""}};
  list *all = ordered_states(COUNT(expected));
  all->problems[0].mixture = NULL;
  all->problems[1].w = NULL;
  all->alone[2].w[3] = NAN;
  all->problems[4].mesh.size[0] += 2;
  all->iterate[5].max_iterations = 1;
  all->given[6].options.memory = 100;
  all->iterate[7].on_iteration = ignore_iteration;
  all->given[8].options.ds = -1;
  km_scft_batch *batch = solve_all(all);
  for (int i = 0; i < all->count; i++) {
    const km_scft_outcome *outcome = km_scft_batch_outcome(batch, i);
    assert_int_equal(outcome->status, expected[i].status);
    assert_non_null(strstr(outcome->message, expected[i].words));
    assert_int_equal(outcome->w != NULL,
                     outcome->status == KM_OK || outcome->status == KM_ERROR_CONVERGENCE);
  }
  km_scft_batch_destroy(batch);
  free_list(all);
}

static bool stop_after_one(void *user, const char *task, int64_t done, int64_t total) {
  assert_string_equal(task, "the batch");
  *(int64_t *)user = total;
  return done < 1;
}

/* The first state is the largest, so it starts first. The others would never end. */
static void cancelling_keeps_the_finished_states(void **state) {
  (void)state;
  list *all = new_list();
  for (int i = 0; i < 6; i++) {
    set_star_w(add(all, lamella(i == 0 ? 32 : 24, 0.05)), 5);
    all->iterate[i].epsilon = i == 0 ? 1e-6 : 1e-300;
    all->iterate[i].max_iterations = 1000000000;
  }
  int64_t total = 0;
  km_context *context = open_context(2, stop_after_one, &total);
  km_scft_batch *batch = NULL;
  assert_int_equal(km_scft_batch_solve(context, all->count, all->problems, &batch), KM_CANCELLED);
  assert_int_equal(total, all->count);
  for (int i = 0; i < all->count; i++) {
    assert_int_equal(km_scft_batch_outcome(batch, i)->status, i == 0 ? KM_OK : KM_CANCELLED);
  }
  km_scft_batch_destroy(batch);
  km_context_destroy(context);
  free_list(all);
}

static void the_list_itself_is_checked(void **state) {
  (void)state;
  km_scft_batch *batch = NULL;
  assert_fails(km_scft_batch_solve(test_context, -1, NULL, &batch), KM_ERROR_INPUT, "0 or more");
  assert_fails(km_scft_batch_solve(test_context, 1, NULL, &batch), KM_ERROR_INPUT, "NULL");
  assert_fails(km_scft_batch_solve(test_context, 1, &(km_scft_problem){0}, &batch), KM_ERROR_INPUT,
               "init macro");
  km_scft_batch_destroy(batch);
  assert_ok(km_scft_batch_solve(test_context, 0, NULL, &batch));
  assert_null(km_scft_batch_outcome(batch, 0));
  km_scft_batch_destroy(batch);
}

TEST_MAIN(cmocka_unit_test(random_fields_give_the_densities_of_the_plain_method),
          cmocka_unit_test(states_converge_as_they_do_alone),
          cmocka_unit_test(a_result_depends_on_neither_the_others_nor_the_threads),
          cmocka_unit_test(a_failure_stops_no_other_state),
          cmocka_unit_test(cancelling_keeps_the_finished_states),
          cmocka_unit_test(the_list_itself_is_checked))
