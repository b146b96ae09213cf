/* The propagator of one block of a continuous Gaussian chain,
 *
 *   dq/ds = (b^2 / 6) Laplacian q - w q,
 *
 * by PSCF's discretisation (docs/conventions.md). Buffers hold reals of the plan's precision, and
 * each field or slice has one for each mesh point. */
#ifndef KMATTER_PROPAGATOR_H
#define KMATTER_PROPAGATOR_H

#include "kmatter/buffer.h"
#include "kmatter/crystal.h"

typedef struct km_propagator km_propagator;

/* How diffusion is applied. All ways give the same numbers, to rounding. */
typedef enum km_diffusion {
  KM_DIFFUSION_AUTO = 0,  /* whichever should be fastest */
  KM_DIFFUSION_FFT = 1,   /* a Fourier transform of the whole mesh */
  KM_DIFFUSION_LINES = 2, /* small matrices, on the mesh lines that symmetry leaves distinct */
  KM_DIFFUSION_PLANES = 3 /* as LINES, but Fourier transforms over axes that are not orthogonal */
} km_diffusion;

typedef struct km_propagator_options {
  size_t size;
  double length;          /* default 1 */
  double kuhn;            /* the segment length b; default 1 */
  double ds;              /* the contour step aimed at; default 0.01 */
  km_precision precision; /* default KM_DOUBLE */
  km_diffusion diffusion; /* default KM_DIFFUSION_AUTO */
} km_propagator_options;

KM_API void km_propagator_options_fill(km_propagator_options *options, size_t size);
#define km_propagator_options_init(options) km_propagator_options_fill(options, sizeof *(options))

/* The field starts as zero. */
KM_API km_status km_propagator_create(km_context *context, const km_mesh *mesh, const km_cell *cell,
                                      const km_propagator_options *options,
                                      km_propagator **propagator);
KM_API void km_propagator_destroy(km_propagator *propagator);

/* The even number of steps n. A whole propagator has n + 1 slices. */
KM_API int64_t km_propagator_steps(const km_propagator *propagator);

/* A new length gives a new number of steps, and may allocate. A new cell keeps the lattice. */
KM_API km_status km_propagator_set_length(km_propagator *propagator, double length);
KM_API km_status km_propagator_set_kuhn(km_propagator *propagator, double kuhn);
KM_API km_status km_propagator_set_cell(km_propagator *propagator, const km_cell *cell);
KM_API km_status km_propagator_set_field(km_propagator *propagator, const km_buffer *w);

/* One fourth-order step. `next` may be `slice`. */
KM_API km_status km_propagator_step(km_propagator *propagator, const km_buffer *slice,
                                    km_buffer *next);

/* All n + 1 slices, from the first, `head`. */
KM_API km_status km_propagator_solve(km_propagator *propagator, const km_buffer *head,
                                     km_buffer *slices);

/* density = factor x the integral over s of q(s) q'(length - s), by Simpson's rule, from the whole
 * propagators of the two directions. For a chain of length N, factor is phi / (Q N). */
KM_API km_status km_propagator_density(km_propagator *propagator, const km_buffer *forward,
                                       const km_buffer *backward, double factor,
                                       km_buffer *density);

/* The block's part of the free energy's derivative by each cell parameter, in host memory. */
KM_API km_status km_propagator_stress(km_propagator *propagator, const km_buffer *forward,
                                      const km_buffer *backward, double factor, double *stress);

#endif
