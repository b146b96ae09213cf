/* A homopolymer in a weak cosine field, whose density must follow Debye's function. */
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

  const double k = 4, amplitude = 1e-4, turn = 2 * acos(-1);
  const km_mesh mesh = {1, {POINTS}};
  const km_cell cell = {KM_LATTICE_LAMELLAR, {turn / k}};
  double w[POINTS], ones[POINTS], c[POINTS];
  for (int i = 0; i < POINTS; i++) {
    w[i] = amplitude * cos(turn * i / POINTS);
    ones[i] = 1;
  }
  km_propagator *propagator = NULL;
  km_buffer *field = NULL;
  km_buffer *slices = NULL;
  check(km_propagator_create(context, &mesh, &cell, NULL, &propagator)); /* length 1, b = 1 */
  check(km_buffer_create(context, sizeof w, &field));
  check(km_buffer_create(context, (km_propagator_steps(propagator) + 1) * (int64_t)sizeof w,
                         &slices));

  check(km_buffer_write(field, 0, sizeof w, w));
  check(km_propagator_set_field(propagator, field));
  check(km_buffer_write(slices, 0, sizeof ones, ones));
  check(km_propagator_solve(propagator, slices, slices));
  /* Both ends are free, so the two directions are the same; and Q = 1 to first order. */
  check(km_propagator_density(propagator, slices, slices, 1, field));
  check(km_buffer_read(field, 0, sizeof c, c));

  const double x = k * k / 6;
  const double debye = 2 * (exp(-x) - 1 + x) / (x * x);
  const double response = (c[POINTS / 2] - c[0]) / (2 * amplitude);
  printf("response %.6f, Debye's function %.6f\n", response, debye);

  km_buffer_destroy(field);
  km_buffer_destroy(slices);
  km_propagator_destroy(propagator);
  km_context_destroy(context);
  return !(fabs(response - debye) < 1e-7);
}
