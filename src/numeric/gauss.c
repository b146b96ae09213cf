/* The nodes are the roots of the Legendre polynomial P_n, found by Newton's method. On the interval
 * from -1 to 1, the weight of a root x is 2 / ((1 - x^2) P_n'(x)^2). */
#include "numeric/gauss.h"

#include <math.h>

#include "core/arithmetic.h"

enum {
  NEWTON_STEPS = 4 /* The first guess is right to three digits or more. */
};

void km_gauss_legendre(int count, double *nodes, double *weights) {
  for (int i = 0; i < (count + 1) / 2; i++) {
    double x = (1 - (count - 1) / (8 * pow(count, 3))) * cos(KM_PI * (i + 0.75) / (count + 0.5));
    double slope = 1;
    for (int step = 0; step < NEWTON_STEPS; step++) {
      double value = x;
      double previous = 1;
      for (int degree = 2; degree <= count; degree++) {
        const double next =
            ((2 * degree - 1) * x * value - (degree - 1) * previous) * (1.0 / degree);
        previous = value;
        value = next;
      }
      slope = count * (x * value - previous) / (x * x - 1);
      x -= value / slope;
    }
    nodes[i] = (1 - x) / 2;
    nodes[count - 1 - i] = (1 + x) / 2;
    weights[i] = weights[count - 1 - i] = 1 / ((1 - x * x) * slope * slope);
  }
}
