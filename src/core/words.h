/* Comparing words, to suggest what a misspelt one meant. */
#ifndef KM_CORE_WORDS_H
#define KM_CORE_WORDS_H

/* The fewest letters to insert, delete, change or swap with a neighbour to turn one word into the
 * other, ignoring case. Only the first 64 letters of each count. */
int km_word_distance(const char *a, const char *b);

#endif
