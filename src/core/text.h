/* Reading a text file word by word. Any kind of line end, tabs, no-break spaces and comments from #
 * to the end of the line are all white space. core/input.h gives the encodings. */
#ifndef KM_CORE_TEXT_H
#define KM_CORE_TEXT_H

#include <stdio.h>

#include "core/context.h"

typedef struct km_text {
  km_context *context;
  const char *path;
  char *data; /* the whole file, then a zero byte */
  const char *next, *end;
  int64_t line; /* the number of the line that holds `next`, from 1 */
} km_text;

/* A word within a km_text. At the end of the file it has length 0 and the last word's line. */
typedef struct km_word {
  const char *start;
  int length;
  int64_t line;
} km_word;

/* Reads the whole file. `path` must outlive `text`. Close `text` even after a failure. */
km_status km_text_open(km_context *context, const char *path, km_text *text);
/* The same, with `name` for the file in messages. A NULL `path` is standard input. */
km_status km_text_open_named(km_context *context, const char *path, const char *name,
                             km_text *text);
/* Like km_text_open, but with no limit on the length of a line, as JSON files need. */
km_status km_text_open_long_lines(km_context *context, const char *path, km_text *text);
void km_text_close(km_text *text);

/* The next word. Each of the brackets {}[]() is a word by itself. */
km_word km_text_word(km_text *text);
km_word km_text_peek(const km_text *text);
/* The next run of characters up to white space, for the name of a file. */
km_word km_text_name(km_text *text);
/* Returns whether km_text_name would read this name whole. */
bool km_text_is_name(const char *name);

/* The next word as a number; `what` names it in the message, as in "a mesh size". */
km_status km_text_real(km_text *text, const char *what, double *value);
km_status km_text_integer(km_text *text, const char *what, int64_t least, int64_t most,
                          int64_t *value);

/* Like km_text_real and km_text_integer, for a word that has already been read. */
km_status km_word_real(const km_text *text, km_word word, const char *what, double *value);
km_status km_word_integer(const km_text *text, km_word word, const char *what, int64_t least,
                          int64_t most, int64_t *value);

/* Like km_word_real for many words, on all threads. It reports the first that is no number. */
km_status km_words_real(const km_text *text, const km_word *words, int64_t count, const char *what,
                        double *values);

/* Whether the word is `name`, in any letter case. */
bool km_word_is(km_word word, const char *name);

/* A word as a string that is safe to put in a message: at most 60 bytes, with no control
 * characters. Use it within one expression, as km_word_show(word).text. */
typedef struct km_shown_word {
  char text[64];
} km_shown_word;

km_shown_word km_word_show(km_word word);

/* Puts "path:line: " before the context's message unless `status` is KM_OK, and returns it. */
km_status km_locate(km_context *context, const char *path, int64_t line, km_status status);

#define KM_FAIL_AT(context, path, line, status, ...)                                               \
  (km_locate(context, path, line, KM_FAIL(context, status, __VA_ARGS__)), (status))

/* KM_REQUIRE with "path:line: " before the message. *source has members `context` and `path`. */
#define KM_REQUIRE_AT(source, line, condition, ...)                                                \
  do {                                                                                             \
    if (!(condition)) {                                                                            \
      return KM_FAIL_AT((source)->context, (source)->path, line, KM_ERROR_INPUT, __VA_ARGS__);     \
    }                                                                                              \
  } while (0)

#endif
