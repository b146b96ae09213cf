#include "formats/ebsd/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/arithmetic.h"
#include "core/memory.h"

enum {
  ENCODED_BYTES = 1 << 16,
  LONGEST_CHARACTER = 4,
  SNIFFED_BYTES = 256,
  LONGEST_TEXT = 512,
  CONTROL_Z = 0x1A
};

bool km_lines_take(km_lines *lines, km_word *line) {
  if (lines->next >= lines->end) {
    return false;
  }
  const char *stop = lines->next;
  while (!km_is_line_end(*stop)) {
    stop++;
  }
  *line = (km_word){lines->next, (int)(stop - lines->next), lines->line++};
  lines->next = km_next_line(stop, lines->end);
  return true;
}

static km_status cannot_read(const km_stream *stream) {
  return KM_FAIL(stream->context, KM_ERROR_INPUT, "%s: cannot be read (%s); check the path",
                 stream->path, strerror(errno));
}

/* Gives fewer bytes than `room` only at the end, so that a pipe is cut up just as a file is. */
static km_status read_bytes(km_stream *stream, char *bytes, size_t room, size_t *count) {
  for (*count = 0; *count < room;) {
    const ssize_t got = read(stream->descriptor, bytes + *count, room - *count);
    if (got == 0) {
      break;
    }
    if (got > 0) {
      *count += (size_t)got;
      stream->bytes_read += got;
    } else if (errno == EINTR) {
      KM_TRY(km_report_progress(stream->context, "reading", stream->bytes_read, stream->size));
    } else {
      return cannot_read(stream);
    }
  }
  return KM_OK;
}

static size_t room_left(const km_stream *stream) {
  return (size_t)(stream->window + KM_WINDOW_BYTES - stream->filled);
}

static km_status read_plain(km_stream *stream) {
  size_t count = 0;
  KM_TRY(read_bytes(stream, stream->filled, room_left(stream), &count));
  stream->filled += count;
  stream->is_drained = room_left(stream) > 0;
  return KM_OK;
}

static km_status read_encoded(km_stream *stream) {
  while (!stream->is_drained && room_left(stream) >= LONGEST_CHARACTER) {
    size_t count = 0;
    KM_TRY(read_bytes(stream, stream->encoded + stream->encoded_bytes,
                      ENCODED_BYTES - stream->encoded_bytes, &count));
    stream->encoded_bytes += count;
    const bool is_last = stream->encoded_bytes < ENCODED_BYTES;
    char *next = stream->encoded;
    size_t room = room_left(stream);
    const bool has_stopped =
        iconv(stream->decoder, &next, &stream->encoded_bytes, &stream->filled, &room) == (size_t)-1;
    KM_REQUIRE(stream->context, !has_stopped || errno != EILSEQ,
               "%s: the file starts as UTF-16 but does not go on so; save it again as UTF-8",
               stream->path);
    stream->is_drained = is_last && !(has_stopped && errno == E2BIG);
    memmove(stream->encoded, next, stream->encoded_bytes);
  }
  return KM_OK;
}

static void end_last_line(km_stream *stream) {
  while (stream->filled > stream->window && stream->filled[-1] == CONTROL_Z) {
    stream->filled--;
  }
  if (stream->filled > stream->window && !km_is_line_end(stream->filled[-1])) {
    stream->open_end = stream->filled;
    *stream->filled++ = '\n';
  }
}

km_status km_stream_fill(km_stream *stream) {
  km_lines *lines = &stream->lines;
  if (stream->is_drained || lines->end - lines->next > KM_WINDOW_BYTES / 2) {
    return KM_OK;
  }
  const size_t kept = (size_t)(stream->filled - lines->next);
  memmove(stream->window, lines->next, kept);
  stream->filled = stream->window + kept;
  lines->next = stream->window;
  lines->end = stream->window;
  KM_TRY(stream->encoded != NULL ? read_encoded(stream) : read_plain(stream));
  if (stream->is_drained) {
    end_last_line(stream);
    lines->end = stream->filled;
    return KM_OK;
  }
  /* A CR at the very end may be half of a CRLF. */
  lines->end = stream->filled - (stream->filled[-1] == '\r');
  while (lines->end > lines->next && !km_is_line_end(lines->end[-1])) {
    lines->end--;
  }
  KM_REQUIRE_AT(stream, lines->line, lines->end > lines->next,
                "the line is over %d MB long; give a text file with one orientation on each line",
                KM_WINDOW_BYTES >> 20);
  return KM_OK;
}

static bool open_decoder(const char *to, const char *from, iconv_t *decoder) {
  *decoder = iconv_open(to, from);
  return (intptr_t)*decoder != -1;
}

static km_status start_decoding(km_stream *stream, const char *encoding) {
  char *encoded = NULL;
  KM_ALLOCATE(encoded, km_new_object(stream->context, ENCODED_BYTES));
  if (!open_decoder("UTF-8", encoding, &stream->decoder)) {
    free(encoded);
    return KM_FAIL(stream->context, KM_ERROR_UNSUPPORTED,
                   "%s: this system's iconv cannot read UTF-16; save the file as UTF-8",
                   stream->path);
  }
  stream->encoded = encoded;
  return KM_OK;
}

static km_status read_start(km_stream *stream) {
  size_t count = 0;
  KM_TRY(read_bytes(stream, stream->window, 2, &count));
  if (count == 2 && memcmp(stream->window, "\xFF\xFE", 2) == 0) {
    KM_TRY(start_decoding(stream, "UTF-16LE"));
  } else if (count == 2 && memcmp(stream->window, "\xFE\xFF", 2) == 0) {
    KM_TRY(start_decoding(stream, "UTF-16BE"));
  } else {
    stream->filled += count;
  }
  KM_TRY(km_stream_fill(stream));
  const size_t sniffed = (size_t)km_min(stream->filled - stream->window, SNIFFED_BYTES);
  KM_REQUIRE(stream->context, memchr(stream->window, '\0', sniffed) == NULL,
             "%s: the file is binary or compressed; export it as .ang, .ctf or CSV, or unpack it "
             "into a pipe and give - as the file",
             stream->path);
  if (sniffed >= 3 && memcmp(stream->window, "\xEF\xBB\xBF", 3) == 0) {
    stream->lines.next += 3;
  }
  return KM_OK;
}

km_status km_stream_open(km_context *context, const char *path, const char *name,
                         km_stream *stream) {
  *stream = (km_stream){.context = context, .path = name};
  stream->descriptor =
      path == NULL ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
  struct stat facts;
  if (stream->descriptor < 0 || fstat(stream->descriptor, &facts) != 0) {
    return cannot_read(stream);
  }
  stream->size = S_ISREG(facts.st_mode) ? facts.st_size : 0;
  KM_ALLOCATE(stream->window, km_new_object(context, KM_WINDOW_BYTES + 1));
  stream->filled = stream->window;
  stream->lines = (km_lines){stream->window, stream->window, 1};
  return read_start(stream);
}

void km_stream_close(km_stream *stream) {
  if (stream->context != NULL && stream->descriptor >= 0) {
    close(stream->descriptor);
  }
  if (stream->encoded != NULL) {
    iconv_close(stream->decoder);
  }
  free(stream->encoded);
  free(stream->window);
}

/* Converts as many whole characters as fit, and gives the bytes written, or -1 for invalid text. */
static int64_t convert(const char *to, const char *from, km_word text, char *result, size_t room) {
  iconv_t decoder;
  if (!open_decoder(to, from, &decoder)) {
    return -1;
  }
  char *source = (char *)text.start; /* which iconv only reads */
  size_t left = (size_t)text.length;
  char *next = result;
  const bool is_valid =
      iconv(decoder, &source, &left, &next, &room) != (size_t)-1 || errno == E2BIG;
  iconv_close(decoder);
  return is_valid ? next - result : -1;
}

void km_clean_text(km_word text, char *clean, size_t room) {
  bool is_ascii = true;
  for (int at = 0; at < text.length; at++) {
    is_ascii = is_ascii && (unsigned char)text.start[at] < 0x80;
  }
  int64_t length = km_min(text.length, (int64_t)room - 1);
  if (is_ascii) {
    memcpy(clean, text.start, (size_t)length);
  } else {
    char wide[LONGEST_TEXT]; /* by way of UTF-16, which refuses all that is not Unicode */
    const int64_t wide_bytes = convert("UTF-16LE", "UTF-8", text, wide, sizeof wide);
    length = wide_bytes < 0 ? convert("UTF-8", "ISO-8859-1", text, clean, room - 1)
                            : convert("UTF-8", "UTF-16LE", (km_word){wide, (int)wide_bytes, 0},
                                      clean, room - 1);
  }
  char *next = clean;
  for (int64_t at = 0; at < length; at++) {
    if ((unsigned char)clean[at] > ' ' && clean[at] != 0x7F) {
      *next++ = clean[at];
    } else if (next > clean && next[-1] != ' ') {
      *next++ = ' ';
    }
  }
  next[next > clean && next[-1] == ' ' ? -1 : 0] = '\0';
}
