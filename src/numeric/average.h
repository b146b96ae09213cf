/* The mean of a correlated series and its error, in constant memory. Level k holds the means of
 * blocks of 2^k samples; once blocks outlast the correlation, their scatter gives the error. */
#ifndef KM_NUMERIC_AVERAGE_H
#define KM_NUMERIC_AVERAGE_H

#include <stdbool.h>
#include <stdint.h>

enum {
  KM_AVERAGE_LEVELS = 48
};

typedef struct km_average_level {
  int64_t count;
  double mean;
  double squares;  /* the sum of squared distances from the mean */
  double unpaired; /* the last block, while the count is odd */
} km_average_level;

/* Start from zero bytes. It holds no pointer, so a copy of its bytes goes on where it stopped. */
typedef struct km_average {
  km_average_level levels[KM_AVERAGE_LEVELS];
} km_average;

typedef struct km_estimate {
  int64_t count;
  double mean, variance; /* of the samples; NaN if there are none */
  double error;          /* the standard error of the mean; NaN for fewer than two samples */
  bool is_settled;       /* false if the series is too short to show all of its correlation */
} km_estimate;

void km_average_add(km_average *average, double sample);
km_estimate km_average_estimate(const km_average *average);

/* The error of the mean if this level's blocks were independent. */
double km_average_level_error(const km_average_level *level);

#endif
