/* Small pieces of text that name directions and angles. */
#ifndef KM_TEXTURE_COMPONENTS_H
#define KM_TEXTURE_COMPONENTS_H

#include "kmatter/texture.h"

/* Reads up to `most` numbers between commas or blanks. Gives how many, or 0 for any other text. */
int km_parse_reals(const char *text, int most, double *values);

/* "x", "y", "z", their names in a sheet "RD", "TD", "ND", or three numbers; as a unit vector. */
km_status km_sample_direction_parse(km_context *context, const char *text, double direction[3]);

/* km_miller_parse, then km_miller_vector. */
km_status km_crystal_direction_parse(km_context *context, const km_laue_crystal *crystal,
                                     const char *text, km_miller_kind kind, double direction[3]);

#endif
