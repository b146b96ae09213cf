#include "core/number.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/arithmetic.h"

enum {
  LARGEST_EXACT_POWER = 22,
  EXACT_DIGITS = 15,
  WIDE_DIGITS = 19, /* fit in 64 bits */
  WIDE_POWER = 66,  /* three exact factors */
  LONGEST_NUMBER = 400,
  LARGEST_EXPONENT = 100000 /* far past where a double overflows */
};

static const double powers_of_ten[LARGEST_EXACT_POWER + 1] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

static bool is_exponent_mark(char c) {
  return c == 'e' || c == 'E' || c == 'd' || c == 'D';
}

bool km_parse_integer(const char *text, int64_t length, int64_t *value) {
  const int64_t first = length > 0 && (text[0] == '-' || text[0] == '+');
  int64_t sum = 0;
  for (int64_t at = first; at < length; at++) {
    if (!is_digit(text[at]) || __builtin_mul_overflow(sum, 10, &sum) ||
        __builtin_add_overflow(sum, text[at] - '0', &sum)) {
      return false;
    }
  }
  *value = first == 1 && text[0] == '-' ? -sum : sum;
  return length > first;
}

/* The digits of `text` times 10^power. strtod gets no decimal point, so no locale matters. */
static double round_slowly(const char *text, const char *end, int64_t power) {
  char plain[LONGEST_NUMBER + KM_NUMBER_BYTES];
  char *next = plain;
  for (; text < end; text++) {
    if (is_digit(*text)) {
      *next++ = *text;
    }
  }
  *next++ = 'e';
  *km_format_integer(next, 0, power) = '\0';
  return strtod(plain, NULL);
}

static long double times_power_of_ten(long double value, int power) {
  for (; power > LARGEST_EXACT_POWER; power -= LARGEST_EXACT_POWER) {
    value *= powers_of_ten[LARGEST_EXACT_POWER];
  }
  for (; power < -LARGEST_EXACT_POWER; power += LARGEST_EXACT_POWER) {
    value /= powers_of_ten[LARGEST_EXACT_POWER];
  }
  return power < 0 ? value / powers_of_ten[-power] : value * powers_of_ten[power];
}

/* Scales in long double, and fails if the result is too near half way between two doubles for its
 * three roundings to be harmless. */
static bool round_widely(uint64_t mantissa, int64_t power, double *size) {
  if (power > WIDE_POWER || power < -WIDE_POWER) {
    *size = 0;
    return mantissa == 0;
  }
  const long double scaled = times_power_of_ten((long double)mantissa, (int)power);
  const long double error = 4 * LDBL_EPSILON * scaled;
  *size = (double)(scaled - error);
  return *size == (double)(scaled + error);
}

bool km_parse_real(const char *text, int64_t length, double *value) {
  if (length < 1 || length > LONGEST_NUMBER) {
    return false;
  }
  const char *end = text + length;
  const char *next = text + (text[0] == '-' || text[0] == '+');
  const char *point = NULL;
  uint64_t mantissa = 0;
  int digits = 0;
  for (; next < end; next++) {
    if (is_digit(*next)) {
      mantissa = 10 * mantissa + (uint64_t)(*next - '0');
      digits++;
    } else if (*next == '.' && point == NULL) {
      point = next;
    } else {
      break;
    }
  }
  int64_t power = 0;
  if (digits == 0 || (next < end && !(is_exponent_mark(*next) &&
                                      km_parse_integer(next + 1, end - next - 1, &power)))) {
    return false;
  }
  power = km_max(-LARGEST_EXPONENT, km_min(power, LARGEST_EXPONENT));
  power -= point == NULL ? 0 : next - point - 1;
  /* With both factors exact, one operation rounds correctly (Clinger 1990). */
  double size = (double)mantissa;
  if (digits > EXACT_DIGITS || power > LARGEST_EXACT_POWER || power < -LARGEST_EXACT_POWER) {
    if (digits > WIDE_DIGITS || !round_widely(mantissa, power, &size)) {
      size = round_slowly(text, next, power);
    }
  } else {
    size = power < 0 ? size / powers_of_ten[-power] : size * powers_of_ten[power];
  }
  *value = text[0] == '-' ? -size : size;
  return isfinite(size);
}

bool km_parse_fortran_real(const char *text, int64_t length, double *value) {
  if (km_parse_real(text, length, value)) {
    return true;
  }
  int64_t sign = length - 1;
  while (sign > 0 && is_digit(text[sign])) {
    sign--;
  }
  if (sign < 1 || length >= LONGEST_NUMBER || (text[sign] != '-' && text[sign] != '+')) {
    return false;
  }
  char marked[LONGEST_NUMBER];
  memcpy(marked, text, (size_t)sign);
  marked[sign] = 'e';
  memcpy(marked + sign + 1, text + sign, (size_t)(length - sign));
  return km_parse_real(marked, length + 1, value);
}

/* Copies the characters from `start` to `end`, flush right in `width` columns. */
static char *align_right(char *text, int width, const char *start, const char *end) {
  for (int64_t column = end - start; column < width; column++) {
    *text++ = ' ';
  }
  memcpy(text, start, (size_t)(end - start));
  return text + (end - start);
}

/* Writes at least `least` digits that end at `end`, and returns their start. */
static char *digits_before(char *end, uint64_t value, int least) {
  for (int count = 0; count < least || value > 0; count++) {
    *--end = (char)('0' + value % 10);
    value /= 10;
  }
  return end;
}

char *km_format_integer(char *text, int width, int64_t value) {
  char room[KM_NUMBER_BYTES];
  char *end = room + sizeof room;
  char *start = digits_before(end, value < 0 ? -(uint64_t)value : (uint64_t)value, 1);
  if (value < 0) {
    *--start = '-';
  }
  return align_right(text, width, start, end);
}

/* Finds size = digits x 10^(exponent - decimals), rounded, unless that is too close to call. */
static bool round_quickly(double size, int decimals, int64_t *digits, int *exponent) {
  if (size == 0 || !isfinite(size)) {
    return size == 0;
  }
  const double limit = powers_of_ten[decimals + 1];
  *exponent = (int)floor(ilogb(size) * (M_LN2 / M_LN10)); /* right, or one too small */
  long double scaled = times_power_of_ten(size, decimals - *exponent);
  if (scaled >= limit) {
    scaled /= 10;
    ++*exponent;
  }
  *digits = llrintl(scaled);
  /* At most 17 operations made `scaled`, each off by half a unit in the last place. */
  return fabsl(scaled - (long double)*digits) < 0.5L - 9 * LDBL_EPSILON * limit &&
         (double)*digits < limit;
}

static char *format_slowly(char *text, int width, int decimals, double value) {
  char room[KM_NUMBER_BYTES];
  const int length = km_format(room, sizeof room, "%.*e", decimals, value);
  return align_right(text, width, room, room + length);
}

char *km_format_real(char *text, int width, int decimals, double value) {
  int64_t digits = 0;
  int exponent = 0;
  if (!round_quickly(fabs(value), decimals, &digits, &exponent)) {
    return format_slowly(text, width, decimals, value);
  }
  char room[KM_NUMBER_BYTES];
  char *end = room + sizeof room;
  char *start = digits_before(end, (uint64_t)abs(exponent), 2);
  *--start = exponent < 0 ? '-' : '+';
  *--start = 'e';
  start = digits_before(start, (uint64_t)digits, decimals + 1) - 1;
  start[0] = start[1];
  start[1] = '.';
  if (signbit(value)) {
    *--start = '-';
  }
  return align_right(text, width, start, end);
}
