#include "core/text.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/arithmetic.h"
#include "core/number.h"

enum {
  CHUNK_BYTES = 1 << 20
};

typedef enum character_kind {
  LETTER = 0,
  SPACE,
  LINE_END,
  COMMENT,
  BRACKET,
  FILE_END
} character_kind;

static const unsigned char kinds[UCHAR_MAX + 1] = {
    [' '] = SPACE,     ['\t'] = SPACE,  ['\v'] = SPACE,  ['\f'] = SPACE,    ['\n'] = LINE_END,
    ['\r'] = LINE_END, ['#'] = COMMENT, ['{'] = BRACKET, ['}'] = BRACKET,   ['['] = BRACKET,
    [']'] = BRACKET,   ['('] = BRACKET, [')'] = BRACKET, ['\0'] = FILE_END,
};

static character_kind kind_of(char character) {
  return kinds[(unsigned char)character];
}

static km_status cannot_read(const km_text *text) {
  return KM_FAIL(text->context, KM_ERROR_INPUT, "%s: cannot be read (%s); check the path",
                 text->path, strerror(errno));
}

/* Goes chunk by chunk, so that a pipe works and a binary file is refused at once. */
static km_status load(km_text *text, FILE *file) {
  struct stat facts;
  const size_t expected = fstat(fileno(file), &facts) == 0 ? (size_t)facts.st_size : 0;
  size_t size = 0;
  size_t room = 0;
  size_t count = CHUNK_BYTES;
  while (count == CHUNK_BYTES) {
    if (size + CHUNK_BYTES >= room) {
      room = (size > 0 && expected > size ? expected : 2 * size) + CHUNK_BYTES + 1;
      char *larger = realloc(text->data, room);
      if (larger == NULL) {
        return KM_FAIL(text->context, KM_ERROR_MEMORY,
                       "%s: the file does not fit in memory; free some", text->path);
      }
      text->data = larger;
    }
    count = fread(text->data + size, 1, CHUNK_BYTES, file);
    KM_REQUIRE(text->context, memchr(text->data + size, '\0', count) == NULL,
               "%s: the file is binary, compressed or UTF-16; save it as plain text (UTF-8)",
               text->path);
    size += count;
  }
  text->data[size] = '\0';
  text->next = text->data + (strncmp(text->data, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
  text->end = text->data + size;
  return ferror(file) ? cannot_read(text) : KM_OK;
}

km_status km_text_open(km_context *context, const char *path, km_text *text) {
  *text = (km_text){.context = context, .path = path, .line = 1};
  FILE *file = fopen(path, "rbe");
  if (file == NULL) {
    return cannot_read(text);
  }
  const km_status status = load(text, file);
  fclose(file);
  return status;
}

km_status km_text_read(km_context *context, FILE *stream, const char *name, km_text *text) {
  *text = (km_text){.context = context, .path = name, .line = 1};
  return load(text, stream);
}

void km_text_close(km_text *text) {
  free(text->data);
  text->data = NULL;
}

/* Moves to the start of the next word. The end of the file keeps the last word's line. */
static void skip_space(km_text *text) {
  const char *next = text->next;
  int64_t line = text->line;
  for (;;) {
    const character_kind kind = kind_of(*next);
    if (kind == SPACE) {
      next++;
    } else if (kind == LINE_END) {
      line += next[0] == '\n' || next[1] != '\n';
      next++;
    } else if (kind == COMMENT) {
      next += strcspn(next, "\r\n");
    } else {
      text->next = next;
      text->line = kind == FILE_END ? text->line : line;
      return;
    }
  }
}

static km_word take(km_text *text, const char *end) {
  const km_word word = {text->next, (int)km_min(end - text->next, INT_MAX), text->line};
  text->next = end;
  return word;
}

km_word km_text_word(km_text *text) {
  skip_space(text);
  const char *end = text->next;
  while (kind_of(*end) == LETTER) {
    end++;
  }
  return take(text, end + (end == text->next && kind_of(*end) == BRACKET));
}

km_word km_text_peek(const km_text *text) {
  km_text ahead = *text;
  return km_text_word(&ahead);
}

km_word km_text_name(km_text *text) {
  skip_space(text);
  return take(text, text->next + strcspn(text->next, " \t\v\f\r\n"));
}

km_status km_word_real(const km_text *text, km_word word, const char *what, double *value) {
  KM_REQUIRE_AT(text, word.line, word.length > 0,
                "the file ends where %s should be; it is incomplete, so restore the rest", what);
  KM_REQUIRE_AT(text, word.line, km_parse_real(word.start, word.length, value),
                "%s is '%s'; give a finite number, such as 0.25 or 1.0e-8", what,
                km_word_show(word).text);
  return KM_OK;
}

km_status km_word_integer(const km_text *text, km_word word, const char *what, int64_t least,
                          int64_t most, int64_t *value) {
  KM_REQUIRE_AT(text, word.line, word.length > 0,
                "the file ends where %s should be; it is incomplete, so restore the rest", what);
  KM_REQUIRE_AT(text, word.line,
                km_parse_integer(word.start, word.length, value) && *value >= least &&
                    *value <= most,
                "%s is '%s'; give a whole number from %" PRId64 " to %" PRId64, what,
                km_word_show(word).text, least, most);
  return KM_OK;
}

km_status km_text_real(km_text *text, const char *what, double *value) {
  return km_word_real(text, km_text_word(text), what, value);
}

km_status km_text_integer(km_text *text, const char *what, int64_t least, int64_t most,
                          int64_t *value) {
  return km_word_integer(text, km_text_word(text), what, least, most, value);
}

/* Unlike tolower, this does not depend on the locale. */
static int lower_case(char character) {
  return character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character;
}

bool km_word_is(km_word word, const char *name) {
  int at = 0;
  while (at < word.length && lower_case(word.start[at]) == lower_case(name[at])) {
    at++;
  }
  return at == word.length && name[at] == '\0';
}

km_shown_word km_word_show(km_word word) {
  km_shown_word shown = {{0}};
  int length = (int)km_min(word.length, sizeof shown.text - sizeof "...");
  while (length > 0 && length < word.length && (word.start[length] & 0xC0) == 0x80) {
    length--; /* not in the middle of a UTF-8 character */
  }
  for (int at = 0; at < length; at++) {
    const unsigned char character = (unsigned char)word.start[at];
    shown.text[at] = (char)(character < ' ' || character == 0x7F ? '?' : character);
  }
  if (length < word.length) {
    memcpy(shown.text + length, "...", sizeof "...");
  }
  return shown;
}

km_status km_locate(km_context *context, const char *path, int64_t line, km_status status) {
  if (status != KM_OK) {
    km_set_message(context, "%s:%" PRId64 ": %s", path, line, context->message);
  }
  return status;
}
