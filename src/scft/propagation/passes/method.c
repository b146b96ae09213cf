#include "scft/propagation/passes/method.h"

static double matrix_cost(const km_pass_costs *costs, double lines, double inputs, double outputs) {
  return costs->pass + inputs * outputs * costs->entry +
         lines * inputs * (costs->gathered + outputs * costs->product);
}

static double transform_cost(const km_method *method, const km_pass_costs *costs) {
  const km_orbits *orbits = method->planes.orbits;
  double points = (double)method->planes.count;
  for (int a = 0; a < 3; a++) {
    points *= km_axes_has(method->planes.axes, a) ? orbits->size[a] : 1;
  }
  double cost = method->by_matrices ? 0 : 2 * (costs->pass + points * costs->streamed);
  for (int a = 0; a < 3; a++) {
    const double size = orbits->size[a];
    const double reals = method->planes.axes >> (a + 1) == 0 ? size : 2 * size;
    if (km_axes_has(method->planes.axes, a)) {
      cost += 2 * (method->by_matrices ? matrix_cost(costs, points / reals, reals, reals)
                                       : costs->fft_axis + points * log2(size) * costs->butterfly);
    }
  }
  return cost;
}

double km_method_cost(const km_method *method, const km_pass_costs *costs) {
  double cost = method->has_planes ? transform_cost(method, costs) : 0;
  for (const km_lines *lines = method->lines; lines < method->lines + method->line_count; lines++) {
    if (lines->count > 0) {
      const double outputs = (double)lines->rows / km_count_blocks(lines, costs);
      cost += matrix_cost(costs, (double)lines->count, lines->rows, outputs);
    }
  }
  return cost;
}

km_pass_costs km_cpu_costs(const km_builder *builder) {
  const km_context *context = builder->kept->context;
  return KM_CPU_KERNELS(context, propagation)->costs(context, builder->precision).nanoseconds;
}

double km_cpu_nanoseconds(const km_builder *builder, const km_pass_list *list) {
  const km_pass_costs costs = km_cpu_costs(builder);
  double cost = 0;
  for (const km_pass *pass = list->passes; pass < list->passes + list->count; pass++) {
    cost += matrix_cost(&costs, pass->lines, (double)pass->inputs, (double)pass->outputs);
  }
  return cost;
}

bool km_can_quarter(const km_builder *builder) {
  const km_orbits *orbits = builder->orbits;
  bool can =
      builder->costs->has_quartered_pass && builder->dimension > 1 && orbits->of_point == NULL;
  for (int a = 0; a < builder->dimension; a++) {
    can &= orbits->size[a] % 4 == 0 && orbits->size[a] <= KM_MAX_QUARTERED_SIZE;
  }
  return can;
}

static km_status lay_out(const km_builder *builder, km_axes transformed, bool by_matrices,
                         km_method *method) {
  *method = (km_method){.has_planes = transformed != 0,
                        .by_matrices = by_matrices,
                        .is_quartered = transformed == 0 && km_can_quarter(builder)};
  if (method->has_planes) {
    KM_TRY(km_lines_build(builder->temporary, builder->orbits, transformed, 0, &method->planes));
  }
  km_axes done = transformed;
  for (int a = 0; a < builder->dimension; a++) {
    if (!km_axes_has(done, a)) {
      KM_TRY(km_lines_build(builder->temporary, builder->orbits, 1U << a, done,
                            &method->lines[method->line_count++]));
      done |= 1U << a;
    }
  }
  const km_pass_costs costs = km_cpu_costs(builder);
  method->cpu_nanoseconds = km_method_cost(method, &costs) / (method->is_quartered ? 2 : 1);
  return KM_OK;
}

km_status km_method_list(const km_space *space, const km_builder *builder,
                         km_method_choice choices[KM_METHOD_CHOICES], int *count) {
  const km_diffusion diffusion = space->options.diffusion;
  km_context *context = builder->kept->context;
  KM_REQUIRE(context, (unsigned)diffusion <= KM_DIFFUSION_PLANES,
             "diffusion method %d is unknown; give a km_diffusion", (int)diffusion);
  const km_axes all = (1U << builder->dimension) - 1;
  const km_axes slanted = km_lattice_slanted_axes(space->options.cell.lattice);
  /* KM_DIFFUSION_PLANES transforms the slanted axes or, if there are none, the first two. */
  const km_axes planes = builder->dimension < 3 ? all : slanted != 0 ? slanted : 3U;
  const struct {
    km_diffusion diffusion;
    km_axes transformed;
  } candidates[] = {
      {KM_DIFFUSION_LINES, slanted}, {KM_DIFFUSION_FFT, all}, {KM_DIFFUSION_PLANES, planes}};

  const int32_t *size = builder->orbits->size;
  const bool fits_matrices = km_max(size[0], km_max(size[1], size[2])) <= KM_MAX_MATRIX_SIZE;
  *count = 0;
  for (int i = 0; i < KM_METHOD_CHOICES; i++) {
    const km_axes transformed = candidates[i].transformed;
    const bool by_matrices = candidates[i].diffusion == KM_DIFFUSION_LINES;
    if ((diffusion == KM_DIFFUSION_AUTO || diffusion == candidates[i].diffusion) &&
        (fits_matrices || (!by_matrices && transformed == all))) {
      choices[(*count)++] = (km_method_choice){transformed, by_matrices};
    }
  }
  if (*count == 0) {
    return KM_FAIL(context, KM_ERROR_UNSUPPORTED,
                   "matrices serve at most %d points along an axis; use KM_DIFFUSION_AUTO",
                   KM_MAX_MATRIX_SIZE);
  }
  return KM_OK;
}

km_status km_method_choose(const km_space *space, const km_builder *builder, km_method *method) {
  km_method_choice choices[KM_METHOD_CHOICES];
  int count = 0;
  KM_TRY(km_method_list(space, builder, choices, &count));
  double least = INFINITY;
  for (int i = 0; i < count; i++) {
    km_method candidate;
    KM_TRY(lay_out(builder, choices[i].transformed, choices[i].by_matrices, &candidate));
    /* Panels pass over the mesh so seldom that they beat every other method where they apply. */
    if (choices[i].by_matrices && km_panels_suit(builder, choices[i].transformed)) {
      *method = candidate;
      method->has_panels = true;
      return KM_OK;
    }
    /* Quartering speeds up the steps but not the stress, so it counts only if stress is skipped. */
    const double cost = km_method_cost(&candidate, &builder->costs->nanoseconds) /
                        (candidate.is_quartered && space->options.skips_stress ? 2 : 1);
    if (cost < least) {
      least = cost;
      *method = candidate;
    }
  }
  return KM_OK;
}
