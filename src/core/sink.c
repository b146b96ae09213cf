#include "core/sink.h"

#include <stdlib.h>
#include <string.h>

enum {
  FIRST_ROOM = 1024
};

static bool make_room(km_sink *sink, size_t bytes) {
  if (sink->bytes + bytes >= sink->room) {
    const size_t room = sink->bytes + bytes + sink->room + FIRST_ROOM;
    char *larger = realloc(sink->text, room);
    if (larger == NULL) {
      return false;
    }
    sink->text = larger;
    sink->room = room;
  }
  sink->text[sink->bytes + bytes] = '\0';
  return true;
}

static ssize_t gather(void *cookie, const char *data, size_t bytes) {
  km_sink *sink = cookie;
  sink->has_lost = sink->has_lost || !make_room(sink, bytes);
  if (sink->has_lost) {
    return 0;
  }
  memcpy(sink->text + sink->bytes, data, bytes);
  sink->bytes += bytes;
  return (ssize_t)bytes;
}

km_status km_sink_open(km_context *context, const char *name, km_sink *sink) {
  *sink = (km_sink){.context = context, .name = name};
  sink->stream = fopencookie(sink, "w", (cookie_io_functions_t){.write = gather});
  sink->has_lost = sink->stream == NULL || !make_room(sink, 0);
  return km_sink_flush(sink);
}

void km_sink_close(km_sink *sink) {
  sink->has_lost = true; /* what the stream still holds is not wanted */
  if (sink->stream != NULL) {
    fclose(sink->stream);
  }
  free(sink->text);
  *sink = (km_sink){0};
}

static bool is_whole(km_sink *sink) {
  return !sink->has_lost && fflush(sink->stream) == 0;
}

km_status km_sink_flush(km_sink *sink) {
  return is_whole(sink) ? KM_OK
                        : KM_FAIL(sink->context, KM_ERROR_MEMORY,
                                  "%s does not fit in memory; free some", sink->name);
}

void km_sink_clear(km_sink *sink) {
  if (is_whole(sink)) {
    sink->bytes = 0;
    sink->text[0] = '\0';
  }
}

char *km_sink_take(km_sink *sink) {
  char *text = sink->text;
  sink->text = NULL;
  return text;
}

void km_sink_pass_on(km_sink *sink, void (*on_log)(void *user, const char *text), void *user) {
  if (is_whole(sink) && sink->bytes > 0 && on_log != NULL) {
    on_log(user, sink->text);
  }
  km_sink_clear(sink);
}
