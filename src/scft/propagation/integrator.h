/* The modified diffusion equation, and the integrators that advance it along a chain's contour.
 *
 * The propagator q(r, s) of a continuous Gaussian chain with Kuhn length b in a field w(r) obeys
 *
 *   dq/ds = (b^2 / 6) laplacian q - w q.
 *
 * Diffusion alone is exact in Fourier space, K(h) = exp(-h b^2 k^2 / 6), and the field alone is
 * exact in real space. Splitting the two gives a contour step of second order,
 *
 *   S(h) = exp(-h w / 2) K(h) exp(-h w / 2),
 *
 * and Richardson extrapolation raises that to fourth order. This is the RQM4 step, named after
 * Ranjan, Qin and Morse:
 *
 *   q(s + h) = [4 S(h / 2) S(h / 2) - S(h)] q(s) / 3.
 *
 * A chain of beads joined by Gaussian bonds needs no approximation: q(j + 1) = K(1) exp(-w) q(j).
 *
 * The exact integrator (chebyshev.h) sums a series for the solution itself. It needs slices only
 * for the integrals along the contour, and puts them at the nodes of a Gauss-Legendre rule.
 *
 * integrator.c describes each of the three as a km_integrator. */
#ifndef KM_SCFT_PROPAGATION_INTEGRATOR_H
#define KM_SCFT_PROPAGATION_INTEGRATOR_H

#include "kmatter/mixture.h"
#include "kmatter/propagator.h"

enum {
  KM_MAX_DIFFUSIONS = 2,
  KM_STEP_TABLES = 2 /* A block keeps K(h / 2) as its table 0, and K(h) as its table 1. */
};

/* A contour step works on one or two fields u_f. With E the block's Boltzmann factor, it loads a
 * slice q as u_0 = E q and u_1 = E^2 q, and diffuses them. A km_finish is the pointwise operation
 * (step.h) then applied to each result y. A new slice is at once loaded for the next step. */
typedef enum km_finish {
  KM_FINISH_STORE,       /* y is only kept for the next pass. */
  KM_FINISH_WEIGH,       /* u_f = E^2 y. */
  KM_FINISH_EXTRAPOLATE, /* The new slice is E y + extrapolation (E y - u_1). */
  KM_FINISH_SLICE        /* The new slice is y. */
} km_finish;

/* One diffusion within a step. It acts on the first `fields` fields, and field f takes table f. */
typedef struct km_step_diffusion {
  int fields;
  km_finish finish;
} km_step_diffusion;

/* In a weak sinusoidal w of amplitude -1, a contour step takes the amplitude a of the same sinusoid
 * in q to decay x a + source, to first order. */
typedef struct km_linear_step {
  double decay, source;
} km_linear_step;

typedef struct km_integrator {
  double exponent; /* The Boltzmann factor is E = exp(-exponent h w). */
  int diffusion_count;
  km_step_diffusion diffusions[KM_MAX_DIFFUSIONS]; /* The first acts on all of the fields. */
  double extrapolation;
  /* With beads, h is 1 and a block begins and ends with half a bond. Each inner slice sits on a
   * bead but lacks that bead's factor E, so a product q q' must be multiplied by E once. */
  bool has_beads;
  bool is_exact; /* It takes no steps, so it has no Boltzmann factor and no diffusions. */
  /* The number of steps along a block, as a double because unchecked input can overflow an int. */
  double (*step_count)(double length, double ds);
  /* The weights of slice j of 0 .. steps in the integrals for density and stress, in units of h. */
  double (*density_weight)(int j, int steps);
  double (*stress_weight)(int j, int steps);
  /* Linearises step j for a wave whose factor under K(h / 2) is `half`. */
  km_linear_step (*linear_step)(double h, double half, int j, int steps);
} km_integrator;

/* Gives the integrator that takes steps along this kind of chain. */
const km_integrator *km_integrator_for(km_chain_model model);
extern const km_integrator km_exact_integrator;

/* Gives the exact integrator if there is a tolerance and it serves, or else the one with steps. */
const km_integrator *km_integrator_choose(km_chain_model model, km_precision precision,
                                          double tolerance);

/* Gives the even number of steps along a continuous block, rounded exactly as in PSCF. */
double km_continuous_steps(double length, double ds);

/* A block's contour, cut into steps. Step j leads from slice j to slice j + 1. */
typedef struct km_contour {
  const km_integrator *integrator;
  double length;
  int steps;
  /* [steps + 1]: each slice's place and weight, as fractions of the length. If these are NULL, the
   * steps are equal and the integrator gives the weights. */
  const double *nodes, *weights;
} km_contour;

/* Gives the length h of one contour step. */
static inline double km_contour_step(const km_contour *contour) {
  return contour->integrator->has_beads ? 1 : contour->length / contour->steps;
}

/* Gives the contour variable s at slice j of a continuous block. */
static inline double km_slice_position(const km_contour *contour, int j) {
  return contour->length *
         (contour->nodes != NULL ? contour->nodes[j] : (double)j / contour->steps);
}

/* Tells whether step j is half a bond. */
static inline bool km_step_is_half(const km_contour *contour, int j) {
  return contour->integrator->has_beads && (j == 0 || j == contour->steps - 1);
}

/* Tells whether slice j sits on a bead. */
static inline bool km_slice_is_bead(const km_contour *contour, int j) {
  return contour->integrator->has_beads && j > 0 && j < contour->steps;
}

/* Gives the diffusion table of field 0 in step j: 1, for K(h), on a whole bond, and otherwise 0. */
static inline int km_step_table(const km_contour *contour, int j) {
  return contour->integrator->has_beads && !km_step_is_half(contour, j);
}

/* Tells whether step j multiplies by E. The half bond before a block's first bead does not. */
static inline bool km_step_is_weighted(const km_contour *contour, int j) {
  return !contour->integrator->has_beads || j > 0;
}

/* Gives the number x in the Boltzmann factor E = exp(-x w). */
double km_step_exponent(const km_contour *contour);

/* Gives the rate in exp(-rate k^2) of each table. */
void km_step_rates(const km_contour *contour, double kuhn, double rates[KM_STEP_TABLES]);

/* Linearises contour step j for a weak wave with |k|^2 = `square`. */
km_linear_step km_linearise_step(const km_contour *contour, double kuhn, double square, int j);

/* These give the weight of slice j in the integrals over the contour. */
double km_density_weight(const km_contour *contour, int j);
double km_stress_weight(const km_contour *contour, int j);

#endif
