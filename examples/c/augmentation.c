/* Puts a Gaussian augmentation charge of one electron on two atoms, and finds the charge in the
 * cell and the forces in the potential cos(2 pi x / a). */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include <kmatter/kmatter.h>

enum {
  MESH = 120
};

static const double edge = 8;

/* One s projector, with Q(r) = r^2 exp(-r^2), normalised. */
static km_status make_species(km_context *context, km_species **species) {
  double radii[MESH];
  double weights[MESH];
  double charges[MESH];
  for (int i = 0; i < MESH; i++) {
    const double r = radii[i] = 0.05 * i;
    weights[i] = 0.05;
    charges[i] = 4 / sqrt(M_PI) * r * r * exp(-r * r);
  }
  const km_species_shape shape = {.radial_functions = 1,
                                  .angular_momenta = (int[]){0},
                                  .table_points = 100,
                                  .table_step = 0.01};
  return km_species_integrate(context, &shape, MESH, radii, weights, charges, species);
}

/* G = 0 and one wave, which on a half sphere stands for its opposite too. */
static km_status make_plan(km_context *context, const km_species *species, km_augmentation **plan) {
  const int32_t miller[] = {0, 0, 0, 1, 0, 0};
  const double cell[9] = {edge, 0, 0, 0, edge, 0, 0, 0, edge};
  const double positions[] = {0, 0, 0, 0.25, 0.5, 0.5};
  km_augmentation_options options;
  km_augmentation_options_init(&options);
  options.half_sphere = true;
  return km_augmentation_create(context, species, 2, miller, cell, 2, positions, &options, plan);
}

int main(int argc, char **argv) {
  km_context_options options;
  km_context_options_init(&options);
  options.device = argc > 1 && strcmp(argv[1], "cuda") == 0 ? KM_DEVICE_CUDA : KM_DEVICE_CPU;
  const double occupations[2] = {1, 1};
  const km_complex cosine[2] = {{0, 0}, {0.5, 0}};
  km_context *context = NULL;
  km_species *species = NULL;
  km_augmentation *plan = NULL;
  km_buffer *matrices = NULL;
  km_buffer *field = NULL;
  km_complex mean = {0, 0};
  double forces[6] = {0};

  /* Each step is taken only if all before it succeeded. */
  km_status status = km_context_create(&options, &context);
  status = status ? status : make_species(context, &species);
  status = status ? status : make_plan(context, species, &plan);
  status = status ? status : km_buffer_create(context, sizeof occupations, &matrices);
  status = status ? status : km_buffer_write(matrices, 0, sizeof occupations, occupations);
  status = status ? status : km_buffer_create(context, sizeof cosine, &field);
  status = status ? status : km_augmentation_add_density(plan, matrices, field);
  status = status ? status : km_buffer_read(field, 0, sizeof mean, &mean);
  status = status ? status : km_buffer_write(field, 0, sizeof cosine, cosine);
  status = status ? status : km_augmentation_forces(plan, matrices, field, forces);

  const double charge = mean.re * edge * edge * edge;
  if (status == KM_OK) {
    printf("charge %.10f; forces along x %.10f and %.10f\n", charge, forces[0], forces[3]);
  } else {
    fprintf(stderr, "%s\n", km_context_message(context));
  }
  km_buffer_destroy(matrices);
  km_buffer_destroy(field);
  km_augmentation_destroy(plan);
  km_species_destroy(species);
  km_context_destroy(context);

  /* The second atom sits where the potential is steepest. */
  const double g = 2 * M_PI / edge;
  const bool is_right = fabs(charge - 2) < 1e-12 && fabs(forces[3] - g * exp(-g * g / 4)) < 1e-9;
  return status ? (int)status : !is_right;
}
