/* The JSON result that every job writes. */
#ifndef KM_FORMATS_JSON_H
#define KM_FORMATS_JSON_H

#include <jansson.h>

#include "core/context.h"

/* These give a new reference, or NULL if memory runs out. JSON has no infinity or NaN, so those
 * become null; and in text that is not UTF-8, each byte past ASCII becomes a question mark. */
json_t *km_json_real(double value);
json_t *km_json_reals(int64_t count, const double *values);
json_t *km_json_text(const char *text);

/* The keys that all jobs share, then those of the object `details`. NULL for `details` counts as
 * having run out of memory. */
json_t *km_json_result(const km_context *context, const char *job, bool converged,
                       double solve_seconds, json_t *details);
km_status km_json_write_result(km_context *context, const char *path, const char *job,
                               bool converged, double solve_seconds, json_t *details);

#endif
