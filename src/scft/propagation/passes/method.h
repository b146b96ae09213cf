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
  bool has_panels;   /* The step is taken in panels, and only the stress uses these passes. */
  int line_count;
  km_lines lines[3];
  double cpu_nanoseconds; /* This is an estimate of one diffusion on one core. */
} km_method;

/* The methods that a space may use, each as the axes that it transforms and how. */
typedef struct km_method_choice {
  km_axes transformed;
  bool by_matrices;
} km_method_choice;

enum {
  KM_METHOD_CHOICES = 3
};

km_status km_method_list(const km_space *space, const km_builder *builder,
                         km_method_choice choices[KM_METHOD_CHOICES], int *count);

/* Tells whether the mesh and the back end allow quartered passes along all of the axes. */
bool km_can_quarter(const km_builder *builder);

/* Estimates the nanoseconds that the method's passes take on one field. */
double km_method_cost(const km_method *method, const km_pass_costs *costs);

km_status km_method_choose(const km_space *space, const km_builder *builder, km_method *method);

/* Tells whether the back end can take a step on this mesh in panels (../panels.h). */
bool km_panels_suit(const km_builder *builder, km_axes slanted);
/* `tables` has the offset of each orthogonal axis's circulant in a diffusion table. */
km_status km_panels_lay_out(const km_builder *builder, km_axes slanted, const int64_t tables[3],
                            km_panels *panels);

/* These write a space's programs for the chosen method. The step must be written first. */
km_status km_write_step(km_space *space, const km_builder *builder, const km_method *method);
km_status km_write_stress(km_space *space, const km_builder *builder, const km_method *method);
km_status km_write_spectra(km_space *space, const km_builder *builder, const km_method *method);

/* This takes the place of km_method_choose and km_write_step for the exact integrator. */
km_status km_write_laplacian(km_space *space, const km_builder *builder, km_method *method);

/* Lists the passes that take the planes to their spectra, through the multipliers, and back. */
km_status km_list_transform(km_space *space, const km_builder *builder, const km_method *method,
                            km_pass_list *list);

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

km_pass_costs km_cpu_costs(const km_builder *builder);

#endif
