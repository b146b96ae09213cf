/* Converges the lamellar phase of a symmetric diblock melt at chi N = 20, with its period. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <kmatter/kmatter.h>

enum {
  POINTS = 32
};

static km_context *context;

static void check(km_status status) {
  if (status != KM_OK) {
    fprintf(stderr, "%s\n", km_context_message(context));
    km_context_destroy(context);
    exit(status);
  }
}

int main(int argc, char **argv) {
  km_context_options options;
  km_context_options_init(&options);
  options.device = argc > 1 && strcmp(argv[1], "cuda") == 0 ? KM_DEVICE_CUDA : KM_DEVICE_CPU;
  check(km_context_create(&options, &context));

  const double kuhn[2] = {1, 1};
  const km_block blocks[2] = {{.monomer = 0, .length = 0.5, .vertices = {0, 1}},
                              {.monomer = 1, .length = 0.5, .vertices = {1, 2}}};
  km_mixture *mixture = NULL;
  check(km_mixture_create(context, KM_CHAIN_THREAD, 2, kuhn, &mixture));
  check(km_mixture_add_polymer(mixture, 2, blocks, KM_FIXED_PHI, 1));
  check(km_mixture_set(mixture, (km_parameter){KM_PARAMETER_CHI, {0, 1}}, 20));

  const km_mesh mesh = {1, {POINTS}};
  const km_cell cell = {KM_LATTICE_LAMELLAR, {1.6}};
  km_group *group = NULL;
  km_basis *basis = NULL;
  km_scft *scft = NULL;
  check(km_group_create(context, 1, "P_-1", &group));
  check(km_basis_create(context, group, &mesh, &cell, &basis));
  check(km_scft_create(context, mixture, &mesh, &cell, basis, NULL, &scft));

  double w[2][POINTS];
  for (int i = 0; i < POINTS; i++) {
    w[1][i] = 8 * cos(2 * acos(-1) * i / POINTS);
    w[0][i] = -w[1][i];
  }
  double helmholtz = 0;
  check(km_scft_set_w(scft, KM_FORM_GRID, (const double *)w));
  check(km_scft_iterate(scft, NULL));
  check(km_scft_get_quantity(scft, KM_SCFT_HELMHOLTZ, &helmholtz));
  const double period = km_scft_cell(scft).parameters[0];
  printf("period %.5f, free energy %.5f\n", period, helmholtz);

  km_scft_destroy(scft);
  km_basis_destroy(basis);
  km_group_destroy(group);
  km_mixture_destroy(mixture);
  km_context_destroy(context);
  return !(fabs(period - 1.65131) < 1e-4 && fabs(helmholtz - 2.98468) < 1e-4);
}
