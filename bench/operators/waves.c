/* The wave list after a change of cell. */
#include "families.h"

typedef struct operands {
  km_wave_list *list;
  km_cell cell;
  km_status (*ask)(km_wave_list *list, const km_buffer **result);
} operands;

static km_status change_cell_and_ask(void *user) {
  operands *job = user;
  const km_buffer *result = NULL;
  job->cell.parameters[0] *= 1 + 1e-6;
  bench_check(km_wave_list_set_cell(job->list, &job->cell));
  return job->ask(job->list, &result);
}

static void time_list(km_cell cell, km_spectrum spectrum, const char *before) {
  const int size = bench_on_gpu() ? 256 : 128;
  const km_mesh mesh = {3, {size, size, size}};
  km_wave_list_options options;
  km_wave_list_options_init(&options);
  options.spectrum = spectrum;
  operands job = {.cell = cell};
  bench_check(km_wave_list_create(bench_context, &mesh, &cell, &options, &job.list));
  const struct {
    const char *name;
    km_status (*ask)(km_wave_list *list, const km_buffer **result);
  } arrays[] = {{"|k|^2", km_wave_list_squares},
                {"derivatives", km_wave_list_derivatives},
                {"|k|^2, shells", km_wave_list_order}};
  for (int i = 0; i < 3; i++) {
    job.ask = arrays[i].ask;
    bench_report_rate(bench_time(change_cell_and_ask, &job), (double)km_wave_list_count(job.list),
                      "waves", "%s%s, %d^3 %s, %s", before, arrays[i].name, size,
                      km_lattice_name(cell.lattice),
                      spectrum == KM_SPECTRUM_HALF ? "half" : "whole");
  }
  km_wave_list_destroy(job.list);
}

void bench_waves(void) {
  const km_cell triclinic = {KM_LATTICE_TRICLINIC, {3.1, 3.7, 4.3, 0.5, 0.4, 1.2}};
  time_list(triclinic, KM_SPECTRUM_HALF, "images, ");
  time_list(triclinic, KM_SPECTRUM_WHOLE, "images, ");
  time_list((km_cell){KM_LATTICE_CUBIC, {3.1}}, KM_SPECTRUM_HALF, "");
}
