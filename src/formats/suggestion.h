/* The known name that is nearest to a word that is unknown. */
#ifndef KM_FORMATS_SUGGESTION_H
#define KM_FORMATS_SUGGESTION_H

#include "core/text.h"
#include "core/words.h"

/* Start with `km_suggestion nearest = {.word = word}` and offer it each known name. */
typedef struct km_suggestion {
  km_word word;
  const char *name;
  int distance;
} km_suggestion;

static inline void km_suggest(km_suggestion *nearest, const char *name) {
  const int distance = km_word_distance(km_word_show(nearest->word).text, name);
  if (nearest->name == NULL || distance < nearest->distance) {
    nearest->name = name;
    nearest->distance = distance;
  }
}

#endif
