/* The Taylor model's state. */
#ifndef KM_TEXTURE_TAYLOR_MODEL_H
#define KM_TEXTURE_TAYLOR_MODEL_H

#include "core/memory.h"
#include "texture/taylor/kernels.h"

struct km_taylor {
  km_context *context;
  km_pool pool;
  km_material material;
  km_taylor_options options;
  km_slip_systems systems;
  const km_taylor_loops *loops;
  km_grain_arrays grains;
  km_taylor_point now;      /* its time and strains */
  double last_direction[5]; /* that the stored stresses belong to; zeros at first */
};

#endif
