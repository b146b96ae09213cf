/* Lists the first rings of a hexagonal lattice's diffraction pattern. Their |k|^2 stand in the
 * ratios 1 : 3 : 4 : 7 : 9, the first at |k| = 4 pi / (sqrt(3) a). */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include <kmatter/kmatter.h>

enum {
  SIZE = 24,
  WAVES = SIZE * (SIZE / 2 + 1),
  RINGS = 5
};

#define TRY(call)                                                                                  \
  do {                                                                                             \
    const km_status tried = (call);                                                                \
    if (tried != KM_OK) {                                                                          \
      return tried;                                                                                \
    }                                                                                              \
  } while (0)

static km_status to_host(const km_buffer *buffer, void *host) {
  return km_buffer_read(buffer, 0, km_buffer_bytes(buffer), host);
}

static km_status print_rings(km_wave_list *list, double edge, bool *is_right) {
  double squares[WAVES];
  int32_t weights[WAVES];
  int32_t order[WAVES];
  int32_t bounds[WAVES + 1];
  int64_t shells = 0;
  const km_buffer *buffer = NULL;
  TRY(km_wave_list_squares(list, &buffer));
  TRY(to_host(buffer, squares));
  TRY(km_wave_list_weights(list, &buffer));
  TRY(to_host(buffer, weights));
  TRY(km_wave_list_order(list, &buffer));
  TRY(to_host(buffer, order));
  TRY(km_wave_list_shell_bounds(list, &shells, &buffer));
  TRY(to_host(buffer, bounds));

  const double first = pow(4 * acos(-1) / edge, 2) / 3;
  const int ratios[RINGS] = {1, 3, 4, 7, 9};
  *is_right = true;
  for (int shell = 1; shell <= RINGS; shell++) { /* shell 0 is k = 0 */
    int spots = 0;
    for (int i = bounds[shell]; i < bounds[shell + 1]; i++) {
      spots += weights[order[i]];
    }
    const double square = squares[order[bounds[shell]]];
    printf("|k| = %8.5f: %2d spots\n", sqrt(square), spots);
    *is_right = *is_right && fabs(square / first - ratios[shell - 1]) < 1e-12 && spots % 6 == 0;
  }
  return KM_OK;
}

int main(int argc, char **argv) {
  km_context_options options;
  km_context_options_init(&options);
  options.device = argc > 1 && strcmp(argv[1], "cuda") == 0 ? KM_DEVICE_CUDA : KM_DEVICE_CPU;
  const km_mesh mesh = {2, {SIZE, SIZE}};
  const km_cell cell = {KM_LATTICE_HEXAGONAL_2D, {1.7}};
  km_context *context = NULL;
  km_wave_list *list = NULL;
  bool is_right = false;

  km_status status = km_context_create(&options, &context);
  if (status == KM_OK) {
    status = km_wave_list_create(context, &mesh, &cell, NULL, &list);
  }
  if (status == KM_OK) {
    status = print_rings(list, cell.parameters[0], &is_right);
  }
  if (status != KM_OK) {
    fprintf(stderr, "%s\n", km_context_message(context));
  }
  km_wave_list_destroy(list);
  km_context_destroy(context);
  return status != KM_OK ? (int)status : !is_right;
}
