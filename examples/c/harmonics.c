/* The coefficients of one crystal to degree 4, and their density at that crystal, which is
 * 1 + 9 + 25 + 49 + 81 = 165 times the uniform one. Usage: example_harmonics [cpu|cuda] */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <kmatter/kmatter.h>

static km_context *context;

static void check(km_status status) {
  if (status != KM_OK) {
    fprintf(stderr, "%s\n", km_context_message(context));
    exit(status);
  }
}

int main(int argc, char **argv) {
  km_context_options options;
  km_context_options_init(&options);
  options.device = argc > 1 && strcmp(argv[1], "cuda") == 0 ? KM_DEVICE_CUDA : KM_DEVICE_CPU;
  check(km_context_create(&options, &context));

  const int degree = 4;
  const double radian = acos(-1) / 180;
  const double euler[3] = {35 * radian, 45 * radian, 20 * radian};
  km_harmonics *plan = NULL;
  km_buffer *angles = NULL;
  km_buffer *coefficients = NULL;
  km_buffer *densities = NULL;
  check(km_harmonics_create(context, degree, NULL, &plan));
  check(km_buffer_create(context, sizeof euler, &angles));
  check(km_buffer_create(context, KM_COEFFICIENTS_COUNT(degree) * (int64_t)sizeof(km_complex),
                         &coefficients));
  check(km_buffer_create(context, sizeof(double), &densities));
  check(km_buffer_write(angles, 0, sizeof euler, euler));

  km_complex value;
  double density = 0;
  check(km_harmonics_analyse(plan, 1, angles, NULL, KM_HARMONICS_MEAN, coefficients));
  check(km_harmonics_get(plan, coefficients, 0, 2, 1, -1, &value));
  check(km_harmonics_synthesise(plan, coefficients, 1, angles, densities));
  check(km_buffer_read(densities, 0, sizeof density, &density));
  printf("C[2,1,-1] = %.6f %+.6f i\ndensity at the crystal = %.6f\n", value.re, value.im, density);

  km_buffer_destroy(densities);
  km_buffer_destroy(coefficients);
  km_buffer_destroy(angles);
  km_harmonics_destroy(plan);
  km_context_destroy(context);
  return fabs(density - 165) < 1e-10 ? EXIT_SUCCESS : EXIT_FAILURE;
}
