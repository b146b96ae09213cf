#include "core/text.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "core/arithmetic.h"
#include "core/input.h"
#include "core/number.h"

enum {
  CHUNK_BYTES = 1 << 20,
  TRUSTED_BYTES = 2 * KM_MAX_LINE_BYTES,
  SPARE_BYTES = 64,
  THREADED_WORDS = 2000 /* Fewer are not worth starting threads for. */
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

/* Whether a line ends at this character. CR LF counts once, at the LF. */
static bool ends_line(const char *next) {
  return next[0] == '\n' || (next[0] == '\r' && next[1] != '\n');
}

/* Refuses a line that is too long. *open is the length so far of the line that runs into this
 * chunk. Only that line needs checking, since a chunk is shorter than the limit. */
static km_status check_line(km_text *text, size_t size, size_t count, size_t *open) {
  const char *chunk = text->data + size;
  const size_t first = strcspn(chunk, "\r\n");
  if (*open + first > KM_MAX_LINE_BYTES) {
    int64_t line = 1;
    for (const char *next = text->data; next < chunk; next++) {
      line += ends_line(next);
    }
    return KM_FAIL_AT(text->context, text->path, line, KM_ERROR_INPUT,
                      "the line is over %d MB long; check that this is the right file",
                      KM_MAX_LINE_BYTES / 1000000);
  }
  size_t start = count;
  while (start > 0 && kind_of(chunk[start - 1]) != LINE_END) {
    start--;
  }
  *open = (start == 0 ? *open : 0) + count - start;
  return KM_OK;
}

/* Reads the file chunk by chunk, so that a binary file or an endless line is refused at once. */
static km_status open_text(km_context *context, const char *path, const char *name,
                           bool limits_lines, km_text *text) {
  *text = (km_text){.context = context, .path = name, .line = 1};
  KM_SCOPED(km_input_close) km_input input = {0};
  KM_TRY(km_input_open(context, path, name, &input));
  size_t size = 0;
  size_t capacity = 0;
  size_t open = 0;
  while (!input.is_drained) {
    if (size + KM_LONGEST_CHARACTER >= capacity) {
      /* The file's whole size is allocated only once its start has proved to be text. */
      const size_t stated =
          (size_t)km_min(input.size, size > KM_MAX_LINE_BYTES ? INT64_MAX : TRUSTED_BYTES);
      capacity = (stated > size ? stated : 2 * size) + SPARE_BYTES;
      char *larger = realloc(text->data, capacity);
      if (larger == NULL) {
        return KM_FAIL(text->context, KM_ERROR_MEMORY,
                       "%s: the file does not fit in memory; free some", text->path);
      }
      text->data = larger;
    }
    size_t count = 0;
    KM_TRY(
        km_input_read(&input, text->data + size, km_min(capacity - size - 1, CHUNK_BYTES), &count));
    KM_REQUIRE(text->context, memchr(text->data + size, '\0', count) == NULL,
               "%s: the file is binary or compressed; save it as plain text (UTF-8)", text->path);
    text->data[size + count] = '\0';
    KM_TRY(limits_lines ? check_line(text, size, count, &open) : KM_OK);
    size += count;
    text->next = text->data;
    text->end = text->data + size;
  }
  return KM_OK;
}

km_status km_text_open_long_lines(km_context *context, const char *path, km_text *text) {
  return open_text(context, path, path, false, text);
}

km_status km_text_open_named(km_context *context, const char *path, const char *name,
                             km_text *text) {
  return open_text(context, path, name, true, text);
}

km_status km_text_open(km_context *context, const char *path, km_text *text) {
  return km_text_open_named(context, path, path, text);
}

void km_text_close(km_text *text) {
  free(text->data);
  text->data = NULL;
}

/* Moves to the start of the next word. At the end of the file, text->line is not advanced. */
static void skip_space(km_text *text) {
  const char *next = text->next;
  int64_t line = text->line;
  for (;;) {
    const character_kind kind = kind_of(*next);
    if (kind == SPACE) {
      next++;
    } else if (kind == LINE_END) {
      line += ends_line(next);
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

bool km_text_is_name(const char *name) {
  return kind_of(name[0]) != COMMENT && strpbrk(name, " \t\v\f\r\n") == NULL &&
         strstr(name, KM_NO_BREAK_SPACE) == NULL;
}

km_status km_word_real(const km_text *text, km_word word, const char *what, double *value) {
  KM_REQUIRE_AT(text, word.line, word.length > 0,
                "the file ends where %s should be; it is incomplete, so restore the rest", what);
  KM_REQUIRE_AT(text, word.line, km_parse_real(word.start, word.length, value),
                "%s is '%s'; give a finite number, such as 0.25 or 1.0e-8", what,
                km_word_show(word).text);
  return KM_OK;
}

km_status km_words_real(const km_text *text, const km_word *words, int64_t count, const char *what,
                        double *values) {
  int64_t bad = count;
#pragma omp parallel for num_threads(text->context->threads)                                       \
    reduction(min                                                                                  \
              : bad) if (count > THREADED_WORDS)
  for (int64_t i = 0; i < count; i++) {
    bad = km_parse_real(words[i].start, words[i].length, values + i) ? bad : km_min(bad, i);
  }
  return bad == count ? KM_OK : km_word_real(text, words[bad], what, values + bad);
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
  while (at < word.length && name[at] != '\0' &&
         lower_case(word.start[at]) == lower_case(name[at])) {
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
