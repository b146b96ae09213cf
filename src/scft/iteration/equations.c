#include "scft/iteration/equations.h"

#include <string.h>

/* Relative to the largest entry. Past this, PSCF's residual would be mostly rounding. */
static const double least_pivot = 1e-10;

/* These systems have a row for each monomer, too few for a LAPACK call to pay. */
bool km_solve_small(int n, double *a, int columns, double *b) {
  double largest = 0;
  for (int i = 0; i < n * n; i++) {
    largest = fmax(largest, fabs(a[i]));
  }
  for (int k = 0; k < n; k++) {
    int pivot = k;
    for (int i = k; i < n; i++) {
      pivot = fabs(a[i * n + k]) > fabs(a[pivot * n + k]) ? i : pivot;
    }
    const double value = a[pivot * n + k];
    if (!(fabs(value) > least_pivot * largest)) {
      return false;
    }
    for (int j = 0; j < n + columns; j++) {
      double *column = j < n ? a + j : b + j - n;
      const int64_t stride = j < n ? n : columns;
      const double scaled = column[pivot * stride] / value;
      column[pivot * stride] = column[k * stride];
      column[k * stride] = scaled;
    }
    for (int i = 0; i < n; i++) {
      const double factor = i == k ? 0 : a[i * n + k];
      for (int j = 0; j < n; j++) {
        a[i * n + j] -= factor * a[k * n + j];
      }
      for (int j = 0; j < columns; j++) {
        b[i * columns + j] -= factor * b[k * columns + j];
      }
    }
  }
  return true;
}

void km_equations_split(const km_mixture *mixture, km_equations *equations) {
  const int n = mixture->monomers;
  for (int j = 0; j < n; j++) {
    double mean = 0;
    for (int i = 0; i < n; i++) {
      mean += mixture->chi[i][j] / n;
    }
    for (int i = 0; i < n; i++) {
      equations->matrices[i * n + j] = mixture->chi[i][j] - mean + 1;
      equations->matrices[(n + i) * n + j] = (i == j) - 1.0 / n;
    }
  }
  equations->constant = 1;
}

/* With x = inverse(chi) 1 and S its sum: R_i = sum_j (chi_ij c_j - (delta_ij - x_j / S) w_j) - 1/S.
 */
void km_equations_of_pscf(const km_mixture *mixture, km_equations *equations) {
  const int n = mixture->monomers;
  double x[KM_MAX_MONOMERS];
  for (int64_t i = 0; i < n; i++) {
    memcpy(equations->matrices + i * n, mixture->chi[i], (size_t)n * sizeof(double));
    x[i] = 1;
  }
  const bool is_regular = km_solve_small(n, equations->matrices, 1, x);
  double sum = 0;
  double size = 0;
  for (int i = 0; i < n; i++) {
    sum += x[i];
    size += fabs(x[i]);
  }
  if (!is_regular || !(fabs(sum) > least_pivot * size)) {
    km_equations_split(mixture, equations);
    return;
  }
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) {
      equations->matrices[i * n + j] = mixture->chi[i][j];
      equations->matrices[(n + i) * n + j] = (i == j) - x[j] / sum;
    }
  }
  equations->constant = 1 / sum;
}
