/* Grain-steps a second of the Taylor model: random grains rolled to a strain of 1 in 500 steps.
 *
 *   bench_deform cpu|cuda [GRAINS [MATERIAL]] */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

static void roll(const char *name, int64_t grains, km_precision precision) {
  km_material material;
  km_material_init(&material);
  bench_check(km_material_named(bench_context, name, &material));
  km_load load;
  int steps = 0;
  bench_check(km_load_named(bench_context, "rolling", 1, material.reference_rate, &load));
  bench_check(km_load_steps(bench_context, &load, &steps));
  km_taylor_options options;
  km_taylor_options_init(&options);
  options.precision = precision;
  km_taylor *model = NULL;
  bench_check(km_taylor_create(bench_context, &material, grains, NULL, NULL, &options, &model));
  km_taylor_point *points = bench_host(steps + 1, sizeof *points);
  const double start = bench_seconds();
  bench_check(km_taylor_deform(model, &load, points));
  bench_report_rate(bench_seconds() - start, (double)grains * steps, "grain-steps",
                    "%s, %.0e grains, %s, final stress %.6g", name, (double)grains,
                    precision == KM_SINGLE ? "single" : "double", points[steps].equivalent_stress);
  free(points);
  km_taylor_destroy(model);
}

int main(int argc, char **argv) {
  if (argc < 2 || (strcmp(argv[1], "cpu") != 0 && strcmp(argv[1], "cuda") != 0)) {
    fputs("Usage: bench_deform cpu|cuda [GRAINS [MATERIAL]]\n", stderr);
    return EXIT_FAILURE;
  }
  bench_open(strcmp(argv[1], "cuda") == 0 ? KM_DEVICE_CUDA : KM_DEVICE_CPU, false);
  puts(km_context_description(bench_context));
  const double grains = argc > 2 ? strtod(argv[2], NULL) : bench_on_gpu() ? 1e7 : 4e3;
  const char *const names[] = {argc > 3 ? argv[3] : "copper", "bcc", "hcp-prism"};
  for (int index = 0; index < (argc > 3 ? 1 : 3); index++) {
    const int64_t count = (int64_t)(index == 0 ? grains : grains / 4);
    roll(names[index], count, KM_DOUBLE);
    roll(names[index], count, KM_SINGLE);
  }
  km_context_destroy(bench_context);
  return EXIT_SUCCESS;
}
