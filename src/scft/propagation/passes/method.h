/* The choice of how to apply the diffusion operator. Along orthogonal axes it is one matrix for
 * each axis. Slanted axes need a Fourier transform over them all, and on a large mesh with little
 * symmetry a transform is faster for the orthogonal ones too. The back end's costs decide. */
#ifndef KM_SCFT_PROPAGATION_PASSES_METHOD_H
#define KM_SCFT_PROPAGATION_PASSES_METHOD_H

#include "scft/propagation/space.h"

/* The axes of `planes` diffuse first, by Fourier transform. Each other axis is one matrix pass. */
typedef struct km_method {
  bool has_planes, by_matrices;
  km_lines planes;
  bool is_quartered; /* The passes along `lines` are KM_PASS_QUARTERED. */
  int line_count;
  km_lines lines[3];
  double cpu_nanoseconds; /* This is an estimate of one diffusion on one core. */
} km_method;

km_status km_method_choose(const km_space *space, const km_builder *builder, km_method *method);

/* These write a space's programs for the chosen method. The step must be written first. */
km_status km_write_step(km_space *space, const km_builder *builder, const km_method *method);
km_status km_write_stress(km_space *space, const km_builder *builder, const km_method *method);
km_status km_write_spectra(km_space *space, const km_builder *builder, const km_method *method);

static inline km_builder km_builder_for(km_space *space, km_pool *temporary) {
  const km_space_options *options = &space->options;
  return (km_builder){
      &space->pool,  temporary, &space->costs, options->precision, options->mesh.dimension,
      &space->orbits};
}

/* Estimates the time of some matrix passes on one CPU core. */
double km_cpu_nanoseconds(const km_builder *builder, const km_pass_list *list);

/* Writes the space's `analysis` and `synthesis`. The latter reads `entries` reals. */
void km_write_transforms(km_space *space, const km_pass_list *forward, const km_pass_list *backward,
                         int64_t entries, double nanoseconds);

#endif
