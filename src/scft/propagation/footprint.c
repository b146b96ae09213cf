#include "scft/propagation/footprint.h"

#include "core/address_cap.h"
#include "core/resources.h"
#include "crystal/basis.h"
#include "numeric/anderson.h"
#include "scft/model/mixture.h"
#include "scft/propagation/integrator.h"
#include "scft/propagation/kernels.h"

/* A reading of the free memory serves this many seconds, for needs up to this part of it. */
static const double reading_lifetime = 1;
static const double small_share = 1.0 / 512;

km_footprint km_basis_footprint(const km_mesh *mesh, int64_t order) {
  /* The table of waves holds from a half to an eighth of the spectrum. */
  const double waves = sizeof(km_wave_entry) / (double)km_min(2 * order, 8);
  const double star = sizeof(km_star_entry) + sizeof(int32_t);
  return (km_footprint){.host = (double)km_mesh_points(mesh) * (waves + star / (double)order)};
}

/* Each monomer has w, c and a normalised density. Even with checkpoints, a block of n steps stores
 * about sqrt(n) slices. A series has few nodes whatever ds is, but needs its ring of vectors. */
static double least_slices(const km_mixture *mixture, const km_integrator *integrator, double ds) {
  if (integrator->is_exact) {
    return 3.0 * mixture->monomers + KM_RING + 4;
  }
  double steps = 0;
  for (int b = 0; b < mixture->block_count - mixture->solvents; b++) {
    steps = fmax(steps, integrator->step_count(mixture->blocks[b].length, ds));
  }
  return 3.0 * mixture->monomers + sqrt(steps);
}

km_footprint km_scft_footprint(const km_mixture *mixture, const km_mesh *mesh, int64_t order,
                               bool has_basis, const km_scft_options *options) {
  const double points = (double)km_mesh_points(mesh);
  const double real = (double)km_real_bytes(options->precision);
  const double vectors = (KM_LEAST_VECTORS + 3.0) * mixture->monomers * sizeof(double);
  const km_integrator *integrator =
      km_integrator_choose(mixture->model, options->precision, options->contour_tolerance);
  const double for_function = vectors + least_slices(mixture, integrator, options->ds) * real +
                              sizeof(km_mode) + 2 * sizeof(km_summand) + real;
  /* Each orbit has three numbers or, with no group, each point its share of the spectrum's waves.
   */
  const double on_host = order > 1 ? 3.0 * sizeof(int32_t) / (double)order : sizeof(km_wave) / 2.0;
  return (km_footprint){.host = points * on_host +
                                (has_basis ? 0 : km_basis_footprint(mesh, order).host),
                        .device = points * for_function / (double)order};
}

km_footprint km_fts_footprint(const km_mixture *mixture, const km_mesh *mesh,
                              const km_fts_options *options) {
  const int history = (int)km_min(options->max_history, KM_MAX_HISTORY);
  const double fields = 4.0 * mixture->monomers + 2 + (double)km_anderson_vectors(history) +
                        least_slices(mixture, km_integrator_for(mixture->model), options->ds);
  return (km_footprint){.device = fields * sizeof(double) * (double)km_mesh_points(mesh)};
}

km_status km_available_for(km_context *context, const km_memory_kernels *memory, double need,
                           int64_t *bytes) {
  km_reading *last = &context->free_memory[memory != &km_host_memory];
  const double now = km_seconds();
  if (need > small_share * (double)last->bytes || now > last->seconds + reading_lifetime ||
      km_address_cap() < INT64_MAX) {
    *last = (km_reading){.seconds = now};
    KM_TRY(memory->available(context, &last->bytes));
  }
  *bytes = last->bytes;
  return KM_OK;
}

static km_status check_memory(km_context *context, const km_memory_kernels *memory, double bytes) {
  int64_t available = 0;
  KM_TRY(km_available_for(context, memory, bytes, &available));
  if (bytes > (double)available) {
    return KM_FAIL(context, KM_ERROR_MEMORY,
                   "this problem needs over %.4g MB, and the %s has %.4g MB free; use a smaller "
                   "mesh or a space group%s",
                   1e-6 * bytes, memory == &km_host_memory ? "machine" : "GPU",
                   1e-6 * (double)available, km_address_cap_advice(context));
  }
  return KM_OK;
}

km_status km_footprint_check(km_context *context, km_footprint footprint) {
  const double small = 1e6; /* Fewer bytes are not worth asking the system about. */
  if (footprint.host + footprint.device < small) {
    return KM_OK;
  }
  if (context->memory == &km_host_memory) {
    return check_memory(context, &km_host_memory, footprint.host + footprint.device);
  }
  KM_TRY(check_memory(context, &km_host_memory, footprint.host));
  return check_memory(context, context->memory, footprint.device);
}

km_status km_footprint_create_basis(km_context *context, const km_group *group, const km_mesh *mesh,
                                    const km_cell *cell, int fields, km_basis **basis) {
  KM_TRY(km_mesh_check(context, mesh, cell->lattice));
  km_footprint footprint = km_basis_footprint(mesh, km_group_order(group));
  footprint.host += (double)km_mesh_points(mesh) * fields * sizeof(double);
  KM_TRY(km_footprint_check(context, footprint));
  return km_basis_create(context, group, mesh, cell, basis);
}
