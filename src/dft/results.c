/* What the solver tells of its plan and its results. */
#include <inttypes.h>
#include <string.h>

#include "dft/solver.h"

km_status km_dft_require(const km_dft *dft, km_dft_stage stage, const char *name) {
  KM_REQUIRE(dft->context, dft->stage >= stage, "the solver has no %s; first call %s", name,
             stage == KM_STAGE_ITERATED ? "km_dft_converge"
             : stage == KM_STAGE_FILLED
                 ? "km_dft_converge or km_dft_solve_bands, without a path or finds_levels_only"
                 : "km_dft_converge or km_dft_solve_bands");
  return KM_OK;
}

km_status km_dft_join_spins(const km_dft *dft, double factor, double sign, const km_complex *fields,
                            km_complex *joined) {
  KM_TRY(km_grid_blend(&dft->grid, 0, joined, factor, fields));
  return dft->options.spins == 1
             ? KM_OK
             : km_grid_blend(&dft->grid, 1, joined, sign * factor, fields + dft->grid.waves);
}

static int64_t count_sphere(const km_dft *dft, km_grid_level level) {
  const int64_t half = dft->grid.meshes[level].waves;
  return dft->kpoints.is_gamma_only ? half : 2 * half - 1;
}

int64_t km_dft_count_value(const km_dft *dft, km_dft_count count) {
  const int64_t values[] = {[KM_DFT_ATOMS] = dft->atoms.count,
                            [KM_DFT_SPINS] = dft->options.spins,
                            [KM_DFT_BANDS] = dft->filling.bands,
                            [KM_DFT_KPOINTS] = dft->kpoints.count,
                            [KM_DFT_SYMMETRIES] = dft->symmetry.count,
                            [KM_DFT_DENSE_WAVES] = count_sphere(dft, KM_GRID_DENSE),
                            [KM_DFT_SMOOTH_WAVES] = count_sphere(dft, KM_GRID_SMOOTH),
                            [KM_DFT_ESTIMATED_BYTES] = dft->estimated_bytes};
  return (size_t)count < sizeof values / sizeof *values ? values[count] : -1;
}

double km_dft_statistic_value(const km_dft *dft, km_dft_statistic statistic) {
  return (unsigned)statistic <= KM_DFT_STRESS_SECONDS ? dft->statistics[statistic] : NAN;
}

static void copy_if_wanted(void *target, const void *source, int64_t bytes) {
  if (target != NULL) {
    memcpy(target, source, bytes);
  }
}

void km_dft_get_meshes(const km_dft *dft, int64_t dense[3], int64_t smooth[3]) {
  copy_if_wanted(dense, dft->grid.meshes[KM_GRID_DENSE].size, sizeof(int64_t[3]));
  copy_if_wanted(smooth, dft->grid.meshes[KM_GRID_SMOOTH].size, sizeof(int64_t[3]));
}

void km_dft_get_kpoints(const km_dft *dft, double *points, double *weights, int64_t *waves) {
  const int64_t count = dft->kpoints.count;
  copy_if_wanted(points, dft->kpoints.points, count * (int64_t)sizeof(double[3]));
  copy_if_wanted(weights, dft->kpoints.weights, count * (int64_t)sizeof(double));
  copy_if_wanted(waves, dft->wave_counts, count * (int64_t)sizeof(int64_t));
}

void km_dft_get_geometry(const km_dft *dft, double cell[9], double *positions) {
  copy_if_wanted(cell, dft->atoms.cell, sizeof dft->atoms.cell);
  copy_if_wanted(positions, dft->atoms.positions, dft->atoms.count * (int64_t)sizeof(double[3]));
}

static double lowest_empty_level(const km_dft *dft) {
  const int64_t count = km_dft_level_count(dft);
  double lowest = INFINITY;
  for (int64_t level = 0; level < count; level++) {
    const double value = dft->eigenvalues[level];
    const bool is_empty = dft->filling.method == KM_OCCUPATIONS_FIXED
                              ? dft->occupations[level] == 0
                              : value > dft->levels.fermi[level * dft->options.spins / count];
    lowest = is_empty ? fmin(lowest, value) : lowest;
  }
  return lowest;
}

km_status km_dft_get_quantity(km_dft *dft, km_dft_quantity quantity, double *value) {
  KM_REQUIRE(dft->context, (unsigned)quantity <= KM_DFT_ABSOLUTE_MOMENT && value != NULL,
             "the quantity is %d, or the room for it NULL; give a km_dft_quantity and a double",
             (int)quantity);
  if (quantity >= KM_DFT_FERMI_LEVEL && quantity <= KM_DFT_LOWEST_EMPTY_LEVEL) {
    KM_TRY(km_dft_require(dft, KM_STAGE_FILLED, "Fermi level"));
  } else if (quantity != KM_DFT_ELECTRONS) {
    KM_TRY(km_dft_require(dft, KM_STAGE_ITERATED, "energy or magnetisation"));
  }
  const km_dft_energies *terms = &dft->energies;
  const double *fermi = dft->levels.fermi;
  const double values[] = {[KM_DFT_ELECTRONS] = dft->filling.electrons,
                           [KM_DFT_ENERGY] = km_dft_total_energy(dft),
                           [KM_DFT_ONE_ELECTRON] = terms->one_electron,
                           [KM_DFT_HARTREE] = terms->hartree.energy,
                           [KM_DFT_EXCHANGE_CORRELATION] = terms->xc.energy,
                           [KM_DFT_EWALD] = terms->ewald,
                           [KM_DFT_SMEARING] = dft->levels.smearing_energy,
                           [KM_DFT_ACCURACY] = dft->accuracy,
                           [KM_DFT_FERMI_LEVEL] = fmax(fermi[0], fermi[dft->options.spins - 1]),
                           [KM_DFT_FERMI_LEVEL_UP] = fermi[0],
                           [KM_DFT_FERMI_LEVEL_DOWN] = fermi[dft->options.spins - 1],
                           [KM_DFT_LOWEST_EMPTY_LEVEL] = lowest_empty_level(dft),
                           [KM_DFT_MAGNETIZATION] = terms->xc.magnetization,
                           [KM_DFT_ABSOLUTE_MOMENT] = terms->xc.absolute_moment};
  *value = values[quantity];
  return KM_OK;
}

km_status km_dft_get_bands(km_dft *dft, double *eigenvalues, double *occupations) {
  KM_TRY(occupations == NULL ? km_dft_require(dft, KM_STAGE_LEVELS, "eigenvalues")
                             : km_dft_require(dft, KM_STAGE_FILLED, "occupations"));
  const int64_t bytes = km_dft_level_count(dft) * (int64_t)sizeof(double);
  copy_if_wanted(eigenvalues, dft->eigenvalues, bytes);
  copy_if_wanted(occupations, dft->occupations, bytes);
  return KM_OK;
}

static km_status count_states(km_pool *pool, const km_dft *dft, const km_filling *filling,
                              double first, double step, int64_t count, double *states,
                              double *integrated) {
  double *below = NULL;
  KM_HOST_ARRAY(pool, below, filling->spins * count);
  KM_TRY(km_density_of_states(dft->context, filling, dft->eigenvalues, first, step, count, states,
                              below));
  for (int64_t i = 0; integrated != NULL && i < count; i++) {
    integrated[i] = below[i] + (filling->spins == 2 ? below[count + i] : 0);
  }
  return KM_OK;
}

km_status km_dft_get_density_of_states(km_dft *dft, double first, double step, int64_t count,
                                       double width, double *states, double *integrated) {
  KM_TRY(km_dft_require(dft, KM_STAGE_FILLED, "density of states"));
  KM_REQUIRE(
      dft->context, count > 0 && isfinite(first) && isfinite(step) && step > 0 && states != NULL,
      "%" PRId64
      " energies from %g in steps of %g were asked for; give some, rising, and room for them",
      count, first, step);
  km_filling filling = dft->filling;
  KM_REQUIRE(dft->context,
             isfinite(width) &&
                 (width > 0 || (width == 0 && filling.method != KM_OCCUPATIONS_FIXED)),
             "the levels are to be smeared by %g; give a positive width", width);
  if (width > 0) {
    filling.width = width;
    filling.method = km_uses_tetrahedra(filling.method) ? KM_OCCUPATIONS_GAUSSIAN : filling.method;
  }
  km_pool pool = {.context = dft->context};
  const km_status status =
      count_states(&pool, dft, &filling, first, step, count, states, integrated);
  km_pool_release(&pool);
  return status;
}

static km_status make_field(km_dft *dft, km_dft_field field, km_complex *made) {
  const km_dft_fields *fields = &dft->fields;
  const int spins = dft->options.spins;
  if (field == KM_DFT_FIELD_DENSITY) {
    return km_dft_join_spins(dft, 1, 1, fields->density, made);
  }
  if (field == KM_DFT_FIELD_MAGNETIZATION) {
    return km_dft_join_spins(dft, spins - 1, -1, fields->density, made);
  }
  if (field == KM_DFT_FIELD_POTENTIAL) {
    km_xc_result xc;
    KM_TRY(km_xc_evaluate(&dft->xc, fields->density, fields->core, made, &xc));
    KM_TRY(km_dft_join_spins(dft, 1.0 / spins, 1, made, made));
  }
  km_hartree hartree;
  KM_TRY(km_grid_blend(&dft->grid, field == KM_DFT_FIELD_POTENTIAL, made, 1, fields->local));
  return km_hartree_add(&dft->grid, spins, fields->density, 1, made, &hartree);
}

km_status km_dft_get_field(km_dft *dft, km_dft_field field, double *values) {
  KM_REQUIRE(
      dft->context, (unsigned)field <= KM_DFT_FIELD_POTENTIAL && values != NULL,
      "the field is %d, or the room for it NULL; give a km_dft_field and a double for each point",
      (int)field);
  KM_TRY(km_dft_prepare(dft));
  KM_TRY(make_field(dft, field, dft->fields.work));
  KM_TRY(km_grid_to_mesh(&dft->grid, KM_GRID_DENSE, KM_NO_DERIVATIVE, dft->fields.work,
                         dft->xc.values));
  return km_download(dft->context, values, dft->xc.values,
                     dft->grid.meshes[KM_GRID_DENSE].points * (int64_t)sizeof(double));
}
