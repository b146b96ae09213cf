/* Samples a disordered diblock melt at chi N = 9 by Brownian dynamics. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <kmatter/kmatter.h>

enum {
  SETTLING_STEPS = 50,
  STEPS = 300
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
  km_context_options device;
  km_context_options_init(&device);
  device.device = argc > 1 && strcmp(argv[1], "cuda") == 0 ? KM_DEVICE_CUDA : KM_DEVICE_CPU;
  check(km_context_create(&device, &context));

  const km_block blocks[2] = {{0, 0.5, {0, 1}}, {1, 0.5, {1, 2}}};
  km_mixture *mixture = NULL;
  check(km_mixture_create(context, KM_CHAIN_THREAD, 2, (double[]){1, 1}, &mixture));
  check(km_mixture_add_polymer(mixture, 2, blocks, KM_FIXED_PHI, 1));
  check(km_mixture_set(mixture, (km_parameter){KM_PARAMETER_CHI, {0, 1}}, 9));

  km_fts_options options;
  km_fts_options_init(&options);
  options.ds = 0.05;
  options.monomer_volume = 0.01;
  km_fts *fts = NULL;
  check(km_fts_create(context, mixture, &(km_mesh){3, {8, 8, 8}},
                      &(km_cell){KM_LATTICE_CUBIC, {2.6}}, &options, &fts));

  const km_fts_move move = {.kind = KM_FTS_LEIMKUHLER_MATTHEWS, .step = 0.05};
  double mean = 0;
  for (int step = -SETTLING_STEPS; step < STEPS; step++) {
    double hamiltonian = 0;
    check(km_fts_step(fts, 1, &move, NULL));
    check(km_fts_get_quantity(fts, KM_FTS_HAMILTONIAN, &hamiltonian));
    mean += step < 0 ? 0 : hamiltonian / STEPS;
  }
  printf("mean Hamiltonian %.1f kT\n", mean);

  km_fts_destroy(fts);
  km_mixture_destroy(mixture);
  km_context_destroy(context);
  return !(fabs(mean - 2442.8) < 8); /* from 60,000 steps of PSCF 1.3.3 */
}
