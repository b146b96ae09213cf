/* A stream that gathers in memory. open_memstream would do, but glibc's drops what it has no room
 * for without setting the stream's error, which would pass a cut log or checkpoint off as whole. */
#ifndef KM_CORE_SINK_H
#define KM_CORE_SINK_H

#include <stdio.h>

#include "core/context.h"

typedef struct km_sink {
  km_context *context;
  const char *name; /* for messages, such as "the log" */
  FILE *stream;     /* write here */
  char *text;       /* after km_sink_flush: `bytes` bytes, then a NUL */
  size_t bytes, room;
  bool has_lost; /* once memory has run out, nothing more is kept */
} km_sink;

/* The sink must not move. Close it even after a failure; one that is all zeros may be closed too.
 */
km_status km_sink_open(km_context *context, const char *name, km_sink *sink);
void km_sink_close(km_sink *sink);

/* Brings the text up to date. Fails if anything written since the opening was lost. */
km_status km_sink_flush(km_sink *sink);

/* Empties the text, or takes it away to be released with free. A taken sink can only be closed. */
void km_sink_clear(km_sink *sink);
char *km_sink_take(km_sink *sink);

/* Gives the text to `on_log`, which may be NULL, and empties it. After a loss it gives no more, and
 * the next km_sink_flush says so. */
void km_sink_pass_on(km_sink *sink, void (*on_log)(void *user, const char *text), void *user);

#endif
