/* Checking a job's outputs before it starts. */
#ifndef KM_JOBS_OUTPUTS_H
#define KM_JOBS_OUTPUTS_H

#include "core/context.h"

/* Fails if one of the paths cannot be written, or names the same file as another or as `input`.
 * Any of them may be NULL. */
km_status km_outputs_check(km_context *context, const char *input, int count,
                           const char *const *paths);

#endif
