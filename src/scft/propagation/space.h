/* A space is a mesh with its space group and its unit cell, together with the programs that act on
 * fields there: a contour step, the stress sums, and the Fourier transform. It knows no chains, so
 * any number of mixtures can share one. */
#ifndef KM_SCFT_PROPAGATION_SPACE_H
#define KM_SCFT_PROPAGATION_SPACE_H

#include "kmatter/propagator.h"
#include "scft/propagation/passes/transform.h"

typedef struct km_space_options {
  const km_group *group; /* It must outlive the space, and is NULL for no symmetry. */
  km_mesh mesh;
  km_cell cell;
  const km_integrator *integrator;
  km_precision precision;
  km_diffusion diffusion;
  bool has_edge;     /* Also plan for KM_STRESS_PSCF. */
  bool has_spectra;  /* Also plan `analysis` and `synthesis`. */
  bool skips_stress; /* The stress is never asked for, so it gets no programs. */
} km_space_options;

/* PSCF 1.3 sums the stress over a half spectrum. It counts the "edge" waves, whose last index is
 * (N - 1) / 2 rounded down, once where they should count twice. They are negligible on a mesh that
 * resolves the field. On a coarser one, we match PSCF's relaxed cells by summing them apart. */
typedef enum km_stress_form {
  KM_STRESS_NONE,
  KM_STRESS_EXACT,
  KM_STRESS_PSCF /* A solve for this form gives the exact one too. */
} km_stress_form;

/* A program that transforms one or both slices of a pair, and the stress sum over its output. */
typedef struct km_stress_program {
  km_program program;
  km_stress_sum sum;
  int slices;
  km_stress_form form; /* The program runs when this form, or a later one, is asked for. */
} km_stress_program;

enum {
  KM_STEP_TRANSFORM,
  KM_WHOLE_TRANSFORM, /* This is built only if the step's transform is not of the whole mesh. */
  KM_EDGE_TRANSFORM,
  KM_TRANSFORMS
};

typedef struct km_space {
  km_pool pool;
  km_space_options options; /* Its cell is the present one. */
  km_metric metric;         /* of the present cell */
  int64_t cell_version;     /* This rises whenever the cell changes. */
  bool any_cell_fits;       /* Every cell of the lattice has the group's symmetry. */
  const km_field_kernels *kernels;
  km_propagation_costs costs;
  km_orbits orbits;
  const int32_t *members; /* On the device: the number of points in each orbit, or NULL. */
  uint32_t *counters;     /* On the device: see km_run. */
  int part_count;         /* number of partial sums (km_parts) in a sum over a slice */

  km_program step;
  km_table_layout tables;
  const km_wave *waves; /* On the device: the waves of the step's transform. */
  /* For the exact integrator: the axis whose n^2 each part of the Laplacian holds, or -1 for |k|^2
   * of the transformed axes. passes/laplacian.c explains a hexagonal plane's three directions. */
  int laplacian_axes[KM_LAPLACIAN_PARTS];
  bool has_three_directions;

  int stress_count;
  km_stress_program stress[6];
  int64_t stress_scratch; /* The stress of one pair needs this many reals of scratch. */
  /* Symmetric axes share a stress sum. This names its axis: [all waves, edge waves][axis]. */
  int measured_axis[2][3];

  /* These Fourier transform a slice and back. The spectrum is at spectrum_offset in a workspace.
   * `spectrum` is NULL where symmetry makes that a transform of a box (passes/box.h). */
  km_program analysis, synthesis;
  int64_t spectrum_offset;
  const km_transform *spectrum;
  km_transform transforms[KM_TRANSFORMS];
} km_space;

/* Sets *space even on failure; destroy it either way. */
km_status km_space_create(km_context *context, const km_space_options *options, km_space **space);
void km_space_destroy(km_space *space);

int64_t km_space_bytes(const km_space *space);

km_status km_space_set_cell(km_space *space, const km_cell *cell);

/* Gives a bound on |k|^2 of the mesh's waves, which is tight in an orthogonal cell. */
double km_space_largest_square(const km_space *space);

/* Runs one of KM_PROPAGATION_LOOPS. The trailing arguments initialise its km_<name>_loop. */
#define KM_SPACE_MAP(space, name, count, ...)                                                      \
  (space)->kernels->name((space)->pool.context, count, &(km_##name##_loop){__VA_ARGS__})

/* Finds the shortest images of waves in the present cell. Both arrays are on the device. */
km_status km_space_find_images(const km_space *space, int64_t count, const km_wave *waves,
                               km_wave *images);

/* Fills `count` diffusion tables for the present cell. `rates` is on the device. */
km_status km_space_fill_tables(const km_space *space, int count, const double *rates, void *tables);

/* Device memory of `size` reals, in which programs lay out their workspaces. */
typedef struct km_scratch {
  void *data;
  int64_t size;
} km_scratch;

/* Runs `steps` steps of a program on each range, as many ranges at once as fit in the scratch. */
km_status km_space_run(const km_space *space, const km_program *program, km_scratch scratch,
                       const km_step_range *ranges, int count, int steps);

/* Fills the 3 x count host ranges that km_space_sum_stress needs for `count` slice pairs. */
void km_space_stress_ranges(const km_slice_pair *pairs, int count, km_step_range *ranges);

/* Adds the pairs' stress sums to `parts`. `pairs` and `ranges` are on the device. */
km_status km_space_sum_stress(const km_space *space, km_scratch scratch, const km_slice_pair *pairs,
                              const km_step_range *ranges, int count, km_stress_form form,
                              km_parts parts);

/* Adds scale x the sum over waves of (d|k|^2 / d parameter) q q' to each parameter's stress. */
void km_space_add_stress(const km_space *space, const double *totals, km_stress_form form,
                         double scale, double *stress);

/* Copies a slice from the device to `grid`, as doubles on the whole mesh. */
km_status km_space_download(const km_space *space, const void *slice, double *grid);

/* Gives the address that lies `count` reals after `reals`, in the space's precision. */
static inline void *km_space_offset(const km_space *space, const void *reals, int64_t count) {
  return (char *)reals + count * km_real_bytes(space->options.precision);
}

#endif
