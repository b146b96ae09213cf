/* The families of waves of a basis. A family is a closed star or an open pair of stars. */
#ifndef KM_CRYSTAL_FAMILIES_H
#define KM_CRYSTAL_FAMILIES_H

#include "crystal/basis.h"

typedef struct km_family {
  int32_t label[3]; /* of its first star */
  uint8_t star_size;
  bool is_closed, is_cancelled;
} km_family;

typedef struct km_families {
  int32_t count;
  km_family *list; /* in the order of their first waves in the spectrum */
} km_families;

/* Fills in the basis's rotations, reversals, counts and waves. Each wave's `function` is left as
 * the number of its family, or -1 if that is cancelled. The list goes in `scratch`. */
km_status km_families_find(km_basis *basis, km_pool *scratch, km_families *families);

static inline int64_t km_entry_count(const km_basis *basis) {
  return (int64_t)basis->extent[0] * basis->extent[1] * basis->extent[2];
}

#endif
