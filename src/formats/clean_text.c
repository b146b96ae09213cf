#include "formats/clean_text.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

#include "core/arithmetic.h"

enum {
  LONGEST_TEXT = 512
};

/* Converts as many whole characters as fit, and gives the bytes written, or -1 for invalid text. */
static int64_t convert(const char *to, const char *from, km_word text, char *result, size_t room) {
  iconv_t decoder = iconv_open(to, from);
  if ((intptr_t)decoder == -1) {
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
