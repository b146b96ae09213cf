#include "problem.h"

#include <stdlib.h>
#include <string.h>

static const double cell_offset = 0.03;

km_cell bench_start_cell(const bench_case *system) {
  km_cell cell = system->cell;
  if (system->drops_symmetry) {
    const double edge = cell.parameters[0];
    return (km_cell){KM_LATTICE_ORTHORHOMBIC,
                     {(1 - cell_offset) * edge, edge, (1 + cell_offset) * edge}};
  }
  for (int p = 0; p < KM_MAX_CELL_PARAMETERS; p++) {
    cell.parameters[p] *= 1 - cell_offset;
  }
  return cell;
}

km_basis *bench_basis(const bench_case *system) {
  const char *name = system->drops_symmetry ? "I" : system->phase->group;
  const km_cell cell = bench_start_cell(system);
  km_group *group = NULL;
  km_basis *basis = NULL;
  bench_check(km_group_create(bench_context, system->mesh.dimension, name, &group));
  bench_check(km_basis_create(bench_context, group, &system->mesh, &cell, &basis));
  km_group_destroy(group);
  return basis;
}

static km_mixture *make_mixture(const bench_case *system, int arms) {
  const bench_phase *phase = system->phase;
  const double kuhn[2] = {phase->kuhn, 1};
  km_block *blocks = bench_host(2L * arms, sizeof *blocks);
  for (int b = 0; b < 2 * arms; b += 2) {
    blocks[b] = (km_block){0, phase->fraction, {0, b + 1}};
    blocks[b + 1] = (km_block){1, 1 - phase->fraction, {b + 1, b + 2}};
  }
  km_mixture *mixture = NULL;
  bench_check(km_mixture_create(bench_context, KM_CHAIN_THREAD, 2, kuhn, &mixture));
  bench_check(km_mixture_add_polymer(mixture, 2 * arms, blocks, KM_FIXED_PHI, 1));
  bench_check(km_mixture_set(mixture, (km_parameter){KM_PARAMETER_CHI, {0, 1}}, system->chi));
  free(blocks);
  return mixture;
}

km_scft *bench_solver(const bench_case *system, const km_basis *basis, int arms,
                      const km_scft_options *options) {
  km_mixture *mixture = make_mixture(system, arms);
  const km_cell cell = bench_start_cell(system);
  km_scft *scft = NULL;
  bench_check(km_scft_create(bench_context, mixture, &system->mesh, &cell, basis, options, &scft));
  km_mixture_destroy(mixture);
  return scft;
}

double *bench_padded(bench_field field, const km_basis *basis) {
  const int64_t functions = km_basis_count(basis);
  double *w = bench_host(2 * functions, sizeof *w);
  for (int m = 0; m < 2; m++) {
    memcpy(w + m * functions, field.w + m * field.count, (size_t)field.count * sizeof *w);
  }
  return w;
}

void bench_set_field(km_scft *scft, const km_basis *basis, bench_field field) {
  double *w = bench_padded(field, basis);
  bench_check(km_scft_set_w(scft, KM_FORM_BASIS, w));
  free(w);
}

static km_status compute(void *scft) {
  return km_scft_compute(scft);
}

double bench_time_solve(km_scft *scft) {
  return bench_time(compute, scft);
}

void bench_iterate(km_scft *scft, const km_iterate_options *options) {
  const km_status status = km_scft_iterate(scft, options);
  bench_check(status == KM_ERROR_CONVERGENCE ? KM_OK : status);
}
