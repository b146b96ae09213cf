/* The scenarios of the public operators. Each works on two buffers of arbitrary numbers, and logs
 * the second. */
#include <math.h>

#include "core/status.h"
#include "faults/scenarios.h"

enum {
  REALS = 512
};

typedef struct operands {
  trial *own;
  km_context *context;
  km_buffer *input, *output;
} operands;

static km_status operate(operands *on, km_status (*apply)(const operands *on)) {
  double reals[REALS];
  for (int index = 0; index < REALS; index++) {
    reals[index] = 1 + 0.5 * sin(index);
  }
  KM_TRY(km_buffer_create(on->context, sizeof reals, &on->input));
  KM_TRY(km_buffer_create(on->context, sizeof reals, &on->output));
  KM_TRY(km_buffer_write(on->input, 0, sizeof reals, reals));
  KM_TRY(apply(on));
  KM_TRY(km_buffer_read(on->output, 0, sizeof reals, reals));
  for (int index = 0; index < REALS; index++) {
    keep_number(on->own, reals[index]);
  }
  return KM_OK;
}

static km_status with_operands(trial *own, km_status (*apply)(const operands *on)) {
  operands on = {own, own->context, NULL, NULL};
  const km_status status = operate(&on, apply);
  km_buffer_destroy(on.input);
  km_buffer_destroy(on.output);
  return status;
}

static km_status apply_matrices(const operands *on) {
  const km_matrix matrix = {on->input, 8, 8, .leading = 8};
  const km_matrix part = {on->output, 4, 4, .leading = 4, .offset = 16};
  const km_slice even = {.start = 0, .step = 2, .count = 4};
  km_matrix_plan *plan = NULL;
  double error = 0;
  KM_TRY(km_matrix_get(on->context, &matrix, even, even, &part));
  KM_TRY(km_matrix_plan_create(on->context, &plan));
  km_status status = km_matrix_column_dots(plan, &matrix, &matrix, on->output);
  status = status == KM_OK ? km_matrix_hermiticity_error(plan, &matrix, &error) : status;
  km_matrix_plan_destroy(plan);
  keep_number(on->own, error);
  return status;
}

km_status run_matrices(trial *own) {
  return with_operands(own, apply_matrices);
}

static km_status augment(const operands *on, km_augmentation *plan) {
  double derivatives[9];
  KM_TRY(km_augmentation_add_density(plan, on->input, on->output));
  KM_TRY(km_augmentation_add_d_matrices(plan, on->input, on->output));
  KM_TRY(km_augmentation_forces(plan, on->input, on->input, derivatives));
  keep_number(on->own, derivatives[0]);
  KM_TRY(km_augmentation_stress(plan, on->input, on->input, derivatives));
  keep_number(on->own, derivatives[0]);
  return km_augmentation_set_cell(plan, (const double[]){9, 0, 0, 0, 8, 0, 0, 0, 8});
}

static km_status apply_augmentation(const operands *on) {
  const km_species_shape shape = {
      .radial_functions = 1, .angular_momenta = (int[]){1}, .table_points = 20, .table_step = 0.1};
  const double radii[] = {0.2, 0.4, 0.6, 0.8};
  const double charges[12] = {1, 2, 2, 1, 0, 0, 0, 0, 1, 3, 2, 1};
  km_species *species = NULL;
  km_augmentation *plan = NULL;
  KM_TRY(km_species_integrate(on->context, &shape, 4, radii, radii, charges, &species));
  km_status status = km_augmentation_create(on->context, species, 2, (int32_t[]){0, 0, 0, 1, 0, 0},
                                            (const double[]){8, 0, 0, 0, 8, 0, 0, 0, 8}, 1,
                                            (const double[]){0.1, 0.2, 0.3}, NULL, &plan);
  status = status == KM_OK ? augment(on, plan) : status;
  km_augmentation_destroy(plan);
  km_species_destroy(species);
  return status;
}

km_status run_augmentation(trial *own) {
  return with_operands(own, apply_augmentation);
}

static km_status apply_harmonics(const operands *on) {
  km_harmonics_options options;
  km_harmonics_options_init(&options);
  options.tolerance = 1e-3;
  options.orientations = 10;
  km_status status = KM_OK;
  for (options.method = KM_HARMONICS_DIRECT; status == KM_OK && options.method <= KM_HARMONICS_GRID;
       options.method++) {
    km_harmonics *plan = NULL;
    KM_TRY(km_harmonics_create(on->context, 2, &options, &plan));
    status = km_harmonics_analyse(plan, 10, on->input, NULL, KM_HARMONICS_MEAN, on->output);
    status = status == KM_OK ? km_harmonics_load(plan, on->output) : status;
    status = status == KM_OK ? km_harmonics_evaluate(plan, 10, on->input, on->output) : status;
    km_harmonics_destroy(plan);
  }
  return status;
}

km_status run_harmonics(trial *own) {
  return with_operands(own, apply_harmonics);
}

static const km_mesh mesh = {2, {6, 4}};
static const km_cell cell = {KM_LATTICE_OBLIQUE, {1.5, 1.2, 1.2}};

static km_status list_waves(const operands *on, km_wave_list *list) {
  const km_buffer *array = NULL;
  KM_TRY(km_wave_list_shells(list, &array));
  KM_TRY(km_wave_list_weights(list, &array));
  KM_TRY(km_wave_list_set_cell(list, &(km_cell){KM_LATTICE_OBLIQUE, {1.5, 1.2, 0.7}}));
  KM_TRY(km_wave_list_derivatives(list, &array));
  return km_buffer_copy(on->output, array);
}

static km_status apply_wave_list(const operands *on) {
  km_wave_list *list = NULL;
  KM_TRY(km_wave_list_create(on->context, &mesh, &cell, NULL, &list));
  const km_status status = list_waves(on, list);
  km_wave_list_destroy(list);
  return status;
}

km_status run_wave_list(trial *own) {
  return with_operands(own, apply_wave_list);
}

static km_status propagate(const operands *on, km_propagator *propagator) {
  double stress[3];
  KM_TRY(km_propagator_set_length(propagator, 0.04));
  KM_TRY(km_propagator_set_field(propagator, on->input));
  KM_TRY(km_propagator_solve(propagator, on->input, on->output));
  KM_TRY(km_propagator_stress(propagator, on->output, on->output, 1, stress));
  keep_number(on->own, stress[0]);
  return km_propagator_density(propagator, on->output, on->output, 1, on->input);
}

static km_status apply_propagator(const operands *on) {
  km_propagator *propagator = NULL;
  KM_TRY(km_propagator_create(on->context, &mesh, &cell, NULL, &propagator));
  const km_status status = propagate(on, propagator);
  km_propagator_destroy(propagator);
  return status;
}

km_status run_propagator(trial *own) {
  return with_operands(own, apply_propagator);
}
