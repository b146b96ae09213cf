/* Numbers to text and back, with a decimal point whatever the caller's locale. */
#ifndef KM_CORE_NUMBER_H
#define KM_CORE_NUMBER_H

#include "core/print.h"
#include "kmatter/base.h"

enum {
  /* Room for any number that km_format_real or km_format_integer writes, in up to 32 columns. */
  KM_NUMBER_BYTES = 32
};

/* Whether all `length` characters are one finite decimal number; its exponent may be marked with
 * Fortran's D. The result is correctly rounded. */
bool km_parse_real(const char *text, int64_t length, double *value);
/* The same, but a signed exponent may also lack its letter, as Fortran writes 1.0-100. */
bool km_parse_fortran_real(const char *text, int64_t length, double *value);
bool km_parse_integer(const char *text, int64_t length, int64_t *value);

/* What printf's "%*.*e" and "%*d" give, several times faster and with no final zero byte. They
 * return the end of what they wrote. `decimals` is 1 to 15. */
char *km_format_real(char *text, int width, int decimals, double value);
char *km_format_integer(char *text, int width, int64_t value);

#endif
