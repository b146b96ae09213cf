/* The random-phase approximation (RPA): the uniform melt's linear response to one wave.
 *
 * A weak field w of wavenumber q raises the density c = -S w in free chains, where S_ij(q) is the
 * correlation of monomers i and j along them. With u and kappa as in interaction.h, a solution has
 * w = u c + xi and sum c = kappa xi. Eliminating the pressure field xi gives
 *
 *   c = -P u c,   P = S - S 1 1' S / (1' S 1 + kappa).
 *
 * The eigenvectors of -P u are the melt's modes. An eigenvalue is chi over the value at which its
 * mode turns unstable, so the melt is past its spinodal where one exceeds 1 at any q. */
#ifndef KM_SCFT_MODEL_RPA_H
#define KM_SCFT_MODEL_RPA_H

#include "scft/propagation/chains.h"

/* In a weak sinusoidal w of amplitude -v, a propagator is 1 plus a sinusoid of amplitude a(s). */
typedef struct km_block_response {
  double tail, integral; /* a at the block's end, and the integral of a along the block */
} km_block_response;

/* Integrates the amplitude a(s) along one block from a(0) = `head`, at q^2 = `square`. */
typedef km_block_response (*km_form_factor)(const km_contour *contour, double kuhn, double square,
                                            double head, double v);

typedef struct km_rpa {
  const km_mixture *mixture;
  double *phi;        /* [species]; the caller may change these fractions. */
  const double *kuhn; /* [monomers]: the mixture's, unless the caller gives others */
  km_chains chains;
  km_form_factor form_factor;
  km_block_response *responses; /* [propagators] */
  double *work;
} km_rpa;

/* Sets up the RPA in the pool, for exact Gaussian chains at the fractions of the uniform melt. The
 * mixture's chi may change afterwards, but its chains may not. */
km_status km_rpa_open(km_pool *pool, const km_mixture *mixture, km_rpa *rpa);

/* Sets up the RPA for chains with any form factor, or with the exact one for NULL. The caller must
 * fill in rpa->phi. */
km_status km_rpa_open_on(km_pool *pool, const km_mixture *mixture, const km_chains *chains,
                         km_form_factor form_factor, km_rpa *rpa);

/* Sets density = S 1, the response of free chains to a pressure field, and returns its sum. */
double km_rpa_pressure_response(const km_rpa *rpa, const double *phi, double square,
                                double *density);

typedef struct km_rpa_mode {
  double square; /* q^2, which is 0 for the separation into two liquids */
  double chi_over_spinodal;
  /* Each monomer's amplitude of density and of field. Their common sign is arbitrary. */
  double c[KM_MAX_MONOMERS], w[KM_MAX_MONOMERS];
} km_rpa_mode;

/* Gives a mode at a positive q^2. Rank 0 is the least stable mode, rank 1 the next, and so on. */
km_rpa_mode km_rpa_mode_at(const km_rpa *rpa, double square, int rank);

/* Gives the mode of this rank at the q where it is least stable. */
km_rpa_mode km_rpa_softest_mode(const km_rpa *rpa, int rank);

typedef struct km_onset {
  double spacing; /* 2 pi / q of the wave that grows first, swollen by the other species */
  double chi_over_spinodal;
} km_onset;

/* Describes the density wave caused by a field proportional to each monomer's `contrast`. Both
 * results are 0 if almost no copolymer joins monomers of different contrast. */
km_onset km_rpa_onset(const km_rpa *rpa, const double *contrast);

#endif
