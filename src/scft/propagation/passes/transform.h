/* The Fourier transform over a set of axes, as passes: either FFTs, or one DFT matrix for each
 * axis. A "plane" is the mesh points that one transform covers, and may be the whole mesh. */
#ifndef KM_SCFT_PROPAGATION_PASSES_TRANSFORM_H
#define KM_SCFT_PROPAGATION_PASSES_TRANSFORM_H

#include "scft/propagation/passes/lines.h"

typedef struct km_transform {
  /* `forward` gives the unnormalised half spectra of the planes that symmetry leaves distinct.
   * `backward` returns to the orbits if a plane is the whole mesh, and otherwise to `layout`. */
  km_pass_list forward, backward;
  km_point_layout layout;
  int64_t plane_points;
  int64_t wave_count;
  km_wave *waves; /* On the host: the spectrum's entries, with indices in 0 .. size - 1. */
  km_fft fft[3];  /* The passes point to these, so the struct must stay where it is. */
} km_transform;

/* The transform of the whole mesh must have the orbits as its source. */
km_status km_transform_build(const km_builder *builder, const km_lines *planes,
                             const km_point_layout *source, bool by_matrices,
                             km_transform *transform);

#endif
