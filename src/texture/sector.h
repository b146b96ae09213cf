/* The fundamental sector of a Laue group: the directions, in the frame with x along a, that stand
 * for all. It has a corner at z, and spans a range of azimuths. */
#ifndef KM_TEXTURE_SECTOR_H
#define KM_TEXTURE_SECTOR_H

#include "texture/symmetry.h"

enum {
  KM_MAX_CORNERS = 4
};

typedef struct km_sector {
  double first, last; /* azimuths, in degrees */
  bool is_cubic;
  /* Their labels, at z and then at even steps along the far edge; NULL where there are no more. */
  const char *corners[KM_MAX_CORNERS];
} km_sector;

const km_sector *km_sector_of(const km_laue_crystal *crystal);

/* The unit vector a share `out` of the way from z to the far edge, and `along` of the azimuths. */
void km_sector_direction(const km_sector *sector, double out, double along, double direction[3]);

/* Red at z, green at the far edge's first end and blue at its last. */
void km_sector_colour(double out, double along, double colour[3]);

#endif
