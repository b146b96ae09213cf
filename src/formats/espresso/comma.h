/* Fortran separates numbers with commas, so it would read one with a decimal comma as two. */
#ifndef KM_FORMATS_ESPRESSO_COMMA_H
#define KM_FORMATS_ESPRESSO_COMMA_H

#include <stdbool.h>
#include <string.h>

/* The length of a number such as -1,5 or 2,5d-3 at the start of a string, or 0. Neither 1,2,3 nor
 * 1,2.5 is one. */
static inline int km_decimal_comma_length(const char *start) {
  static const char digits[] = "0123456789";
  const char *comma = start + (*start == '-' || *start == '+');
  comma += strspn(comma, digits);
  if (*comma != ',' || comma == start || strspn(comma + 1, digits) == 0) {
    return 0;
  }
  const char *end = comma + 1 + strspn(comma + 1, "0123456789eEdD+-");
  const bool goes_on = *end == ',' && strspn(end + 1, "0123456789+-.") > 0;
  return goes_on || *end == '.' || *end == '*' ? 0 : (int)(end - start);
}

#endif
