/* The tables that map a basis's coefficients to a space's spectrum and back (spectra.h). */
#ifndef KM_SCFT_PROPAGATION_MODES_H
#define KM_SCFT_PROPAGATION_MODES_H

#include "crystal/basis.h"
#include "scft/propagation/space.h"

typedef struct km_modes {
  int64_t count;               /* The space's mesh resolves the first `count` basis functions. */
  km_sums synthesis, analysis; /* On the device. The synthesis leaves out the mean. */
  km_mode *modes;              /* On the device: [count]. */
} km_modes;

/* The space may have a coarser mesh than the basis. The tables go in the space's pool. If the
 * space has no `spectrum`, this also writes its programs `analysis` and `synthesis`. */
km_status km_modes_build(km_space *space, const km_basis *basis, km_modes *modes);

/* Gives the squared wavenumber of a basis function. */
static inline double km_function_square(const km_basis *basis, const km_metric *metric,
                                        int64_t function) {
  return km_wave_square(metric, km_function_star(basis, function).label);
}

/* Gives the least |k|^2 on the surface of a mesh's Brillouin zone. The mesh holds every
 * wave with a smaller |k|^2. */
double km_mesh_reach(const km_mesh *mesh, const km_metric *metric);

/* Counts the leading basis functions whose |k|^2 is below `square`. */
int64_t km_functions_below(const km_basis *basis, const km_metric *metric, double square);

#endif
