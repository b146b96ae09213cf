/* Plans, buffers and host arrays for the tests of the harmonics. They last until the test ends. */
#ifndef KM_TESTS_HARMONICS_FIXTURE_H
#define KM_TESTS_HARMONICS_FIXTURE_H

#include "support/support.h"

#define PI 3.14159265358979323846
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

/* The precision of what the functions below make and read. */
extern km_precision precision;

/* Frees all that they have made. */
int release_all(void **state);
int use_double(void **state);
int use_single(void **state);
#define IN_DOUBLE(test)                                                                            \
  { #test " (double)", test, use_double, release_all, NULL }
#define IN_BOTH_PRECISIONS(test)                                                                   \
  IN_DOUBLE(test), {                                                                               \
#test " (single)", test, use_single, release_all, NULL                                         \
  }

int64_t real_bytes(void);
int64_t set_reals(int degree);
/* The least tolerance that a plan accepts, and the relative error of one rounding. */
double least_tolerance(void);
double rounding(void);

km_harmonics *new_plan(int degree, km_harmonics_method method, double tolerance);

/* Host doubles: zeros, and seeded numbers in [-size, size) that the precision holds exactly. */
double *new_reals(int64_t count);
double *random_reals(int64_t count, double size);

/* Buffers of reals: a copy of `values`, NaNs, and a part of another buffer. */
km_buffer *to_device(const double *values, int64_t count);
km_buffer *poisoned(int64_t count);
km_buffer *view(const km_buffer *buffer, int64_t first, int64_t count);
double *to_host(const km_buffer *buffer);

#endif
