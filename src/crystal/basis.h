/* Bases as the library sees them. */
#ifndef KM_CRYSTAL_BASIS_H
#define KM_CRYSTAL_BASIS_H

#include "core/context.h"
#include "kmatter/crystal.h"

const km_group *km_basis_group(const km_basis *basis);
const km_mesh *km_basis_mesh(const km_basis *basis);

/* In the field with coefficients v, a wave's amplitude is first v[function] + second
 * v[function + 1]. `second` is zero unless the wave is in an open pair of stars, and then
 * `function` is the first of the pair. A cancelled wave has function -1. */
typedef struct km_wave_term {
  int64_t function;
  km_complex first, second;
} km_wave_term;

/* The term of any wave; indices count modulo the mesh, and are zero past its dimension. */
km_wave_term km_basis_term(const km_basis *basis, const int32_t wave[3]);

#endif
