/* The preconditioner replaces the residual by a step that should lead close to the solution:
 *
 *   exchange fields   dw = u c - (w - h), less its mean over the monomers
 *   pressure field    dw = (sum c - m - kappa xi) / (G + kappa)
 *   cell parameters   dp = -gain x stress
 *
 * In a uniform liquid, a weak wave p of the pressure field changes the total density by -G(k) p.
 * The gain 1 / G is tabulated for the chains as they are discretised, whose G levels off at large k
 * where the Debye function of exact chains falls as 1 / k^2.
 *
 * A wave much shorter than an interface sees only the Kuhn length of the domain that it is in. With
 * e_i the part of the excess density that is made of monomer i, the pressure's step therefore gains
 * the sum of L_i e_i. For such waves L_i turns the gain into that of a liquid of monomer i alone.
 */
#ifndef KM_SCFT_SOLVE_PRECONDITIONER_H
#define KM_SCFT_SOLVE_PRECONDITIONER_H

#include "core/memory.h"
#include "crystal/image.h"
#include "kmatter/scft.h"
#include "scft/propagation/diffusion.h"
#include "scft/solve/equations.h"

enum {
  KM_BINS_PER_OCTAVE = 8
};

typedef struct km_pressure_gains {
  const double *values; /* [bins], evenly spaced in the logarithm of |k|^2 */
  int bins;
  const double *local; /* [bins][monomers]: L_i, or NULL if the Kuhn lengths are equal */
  double lowest_square;
  km_metric metric;
  int32_t hexagon; /* the size of a mesh whose Laplacian takes three directions, or else 0 */
  double mean;     /* the gain at k = 0, which is 0 if every phi is given */
} km_pressure_gains;

struct km_molecules;
/* Sets gains->mean, and fills the host's `values` with `factor` / G for the bins that `gains`
 * describes. `phi` holds the volume fractions of the species. */
km_status km_pressure_gains_fill(const struct km_molecules *molecules, const double *phi,
                                 double factor, km_pressure_gains *gains, double *values);

/* Gives the bin of the wave with these indices, or -1 for k = 0. */
KM_INLINE int km_pressure_bin(const km_pressure_gains *gains, const int32_t wave[3]) {
  const double square = km_wave_square(&gains->metric, wave) -
                        gains->metric.g[0][0] * km_hexagon_deficit(gains->hexagon, wave);
  const float ratio = (float)(square / gains->lowest_square);
  const float bin = KM_BINS_PER_OCTAVE * log2f(ratio) + 0.5F;
  return ratio == 0 ? -1 : (int)fminf(fmaxf(bin, 0), (float)(gains->bins - 1));
}

KM_INLINE double km_bin_gain(const km_pressure_gains *gains, int bin) {
  return bin < 0 ? gains->mean : gains->values[bin];
}

KM_INLINE double km_pressure_gain(const km_pressure_gains *gains, const int32_t wave[3]) {
  return km_bin_gain(gains, km_pressure_bin(gains, wave));
}

typedef struct km_preconditioner {
  /* The state vector holds each cell parameter times its scale, and its step is -gain x stress. */
  double cell_scales[KM_MAX_CELL_PARAMETERS], cell_gains[KM_MAX_CELL_PARAMETERS];
  /* If gains.values is NULL, the fields' step is their plain residual. */
  km_pressure_gains gains, device_gains;
} km_preconditioner;

/* Gives the preconditioner of PSCF's plain mixing, which only scales the cell and its stress. */
km_preconditioner km_plain_preconditioner(double scale_stress);

/* Makes a preconditioner in the pool, for the solver's present cell and amounts. */
km_status km_preconditioner_create(km_pool *pool, km_scft *scft, km_preconditioner *preconditioner);

/* Gives the size of a large change in a cell parameter: an edge's own length, or one radian. */
double km_cell_unit(const km_cell *cell, int parameter);

/* Gives the step of one basis function, whose pressure gain 1 / G is in this bin.
 *
 * An incompressible liquid uses the normalised densities that follow c. They equal c at a solution,
 * and elsewhere they keep the pressure's error out of the exchange fields. */
KM_INLINE void km_precondition(const km_equations *equations, const km_pressure_gains *gains,
                               int bin, const double *c, const double *w, const double *row,
                               double mask, double *step) {
  const int monomers = equations->monomers;
  const double kappa = equations->compressibility;
  const double *density = kappa > 0 ? c : c + monomers;
  double gain = km_bin_gain(gains, bin);
  double excess = -mask;
  double mean_w = 0;
  for (int j = 0; j < monomers; j++) {
    excess += density[j];
    mean_w += km_own_field(w, row, j) / monomers;
  }
  double spread = excess / monomers; /* Normalising has added this much to each density. */
  if (kappa > 0) {
    excess -= kappa * km_pressure_field(equations, c, w, row);
    gain /= 1 + gain * kappa;
    spread = 0;
  }
  double pressure = gain * excess;
  for (int j = 0; j < monomers && gains->local != NULL && bin >= 0 && kappa == 0; j++) {
    pressure += gains->local[bin * monomers + j] * (c[j] - density[j] + spread);
  }
  for (int i = 0; i < monomers; i++) {
    const double *u = km_equation_row(equations, KM_MATRIX_CENTRED_U, i);
    double sum = pressure - (km_own_field(w, row, i) - mean_w);
    for (int j = 0; j < monomers; j++) {
      sum += u[j] * (density[j] - spread);
    }
    step[i] = sum;
  }
}

#endif
