/* Writing a long table of text, with its rows formatted on all threads. */
#ifndef KM_CORE_ROWS_H
#define KM_CORE_ROWS_H

#include <stdio.h>

#include "core/context.h"

/* Puts one row in `text`, with its line end, and returns its length. */
typedef int (*km_row_formatter)(const void *table, int64_t row, char *text);

/* Writes the rows 0 .. count - 1, none of which is longer than `most_bytes`. A failure to write
 * shows in ferror. */
km_status km_write_rows(km_context *context, FILE *stream, int64_t count, int64_t most_bytes,
                        km_row_formatter format, const void *table);

#endif
