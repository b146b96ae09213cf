#include "core/words.h"

#include <ctype.h>
#include <string.h>

#include "core/arithmetic.h"

enum {
  LONGEST = 64
};

static bool same_letter(char a, char b) {
  return tolower((unsigned char)a) == tolower((unsigned char)b);
}

int km_word_distance(const char *a, const char *b) {
  const int rows = (int)strnlen(a, LONGEST);
  const int columns = (int)strnlen(b, LONGEST);
  /* edits[i][j] is the distance between the first i letters of a and the first j of b. */
  int edits[LONGEST + 1][LONGEST + 1] = {{0}};
  for (int i = 0; i <= rows; i++) {
    for (int j = 0; j <= columns; j++) {
      int64_t best = i + j;
      if (i > 0 && j > 0) {
        best = km_min(edits[i - 1][j], edits[i][j - 1]) + 1;
        best = km_min(best, edits[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
      }
      if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1])) {
        best = km_min(best, edits[i - 2][j - 2] + 1);
      }
      edits[i][j] = (int)best;
    }
  }
  return edits[rows][columns];
}
