/* Arrays of pairs x waves in SIRIUS's layout. */
#ifndef KM_OPERATORS_AUGMENTATION_SUM_H
#define KM_OPERATORS_AUGMENTATION_SUM_H

#include "core/buffer.h"

/* Fails, naming the argument, unless the buffer holds such an array; gives the bytes it spans. */
km_status km_pair_array_check(km_context *context, const km_buffer *buffer, const char *name,
                              int64_t pairs, int64_t waves, int64_t leading, int64_t *bytes);

#endif
