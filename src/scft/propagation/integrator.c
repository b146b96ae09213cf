/* The RQM4, exact and bead integrators. integrator.h has their equations. */
#include "scft/propagation/integrator.h"

#include <math.h>

double km_continuous_steps(double length, double ds) {
  return 2 * fmax(1, floor(length / (2 * ds) + 0.5));
}

static double simpson_weight(int j, int steps) {
  return (j == 0 || j == steps ? 1.0 : j % 2 == 1 ? 4.0 : 2.0) / 3;
}

/* To first order in w, the extrapolated step integrates its source term by Simpson's rule. */
static km_linear_step linear_rqm4_step(double h, double half, int j, int steps) {
  (void)j;
  (void)steps;
  return (km_linear_step){half * half, h / 6 * (1 + 4 * half + half * half)};
}

/* With E = exp(-h w / 4), field 0 takes the two half steps and field 1 the whole one:
 *
 *   load              u_0 = E q                 u_1 = E^2 q
 *   first diffusion   u_0 = E^2 K(h / 2) u_0    u_1 = E^2 K(h) u_1 = S(h) q
 *   second diffusion  v = E K(h / 2) u_0 = S(h / 2) S(h / 2) q
 *   new slice         v + (v - u_1) / 3 */
static const km_integrator rqm4 = {
    .exponent = 0.25,
    .diffusion_count = 2,
    .diffusions = {{.fields = 2, .finish = KM_FINISH_WEIGH},
                   {.fields = 1, .finish = KM_FINISH_EXTRAPOLATE}},
    .extrapolation = 1.0 / 3,
    .step_count = km_continuous_steps,
    .density_weight = simpson_weight,
    .stress_weight = simpson_weight,
    .linear_step = linear_rqm4_step,
};

const km_integrator km_exact_integrator = {
    .is_exact = true,
    .step_count = km_continuous_steps,
    .density_weight = simpson_weight,
    .stress_weight = simpson_weight,
};

/* A block of n beads takes half a bond from its vertex, n - 1 bonds, and half a bond to the far
 * vertex. Half a bond leaves q = 1 unchanged, so a free end needs no special case. */
static double bead_steps(double length, double ds) {
  (void)ds;
  return length + 1;
}

static double bead_weight(int j, int steps) {
  return j > 0 && j < steps ? 1 : 0;
}

/* The stress is a sum over bonds, and slice j stands for the bond that follows it. */
static double bond_weight(int j, int steps) {
  return j == steps ? 0 : j == 0 || j == steps - 1 ? 0.5 : 1;
}

static km_linear_step linear_bead_step(double h, double half, int j, int steps) {
  const double decay = j == 0 || j == steps - 1 ? half : half * half;
  return (km_linear_step){decay, j == 0 ? 0 : h * decay};
}

/* With E = exp(-w), the new slice is K E q. */
static const km_integrator beads = {
    .exponent = 1,
    .diffusion_count = 1,
    .diffusions = {{.fields = 1, .finish = KM_FINISH_SLICE}},
    .has_beads = true,
    .step_count = bead_steps,
    .density_weight = bead_weight,
    .stress_weight = bond_weight,
    .linear_step = linear_bead_step,
};

const km_integrator *km_integrator_for(km_chain_model model) {
  return model == KM_CHAIN_BEAD ? &beads : &rqm4;
}

const km_integrator *km_integrator_choose(km_chain_model model, km_precision precision,
                                          double tolerance) {
  const bool is_exact = tolerance > 0 && model == KM_CHAIN_THREAD && precision == KM_DOUBLE;
  return is_exact ? &km_exact_integrator : km_integrator_for(model);
}

double km_step_exponent(const km_contour *contour) {
  return contour->integrator->exponent * km_contour_step(contour);
}

void km_step_rates(const km_contour *contour, double kuhn, double rates[KM_STEP_TABLES]) {
  rates[1] = km_contour_step(contour) * kuhn * kuhn / 6;
  rates[0] = rates[1] / 2;
}

km_linear_step km_linearise_step(const km_contour *contour, double kuhn, double square, int j) {
  double rates[KM_STEP_TABLES];
  km_step_rates(contour, kuhn, rates);
  return contour->integrator->linear_step(km_contour_step(contour), exp(-rates[0] * square), j,
                                          contour->steps);
}

double km_density_weight(const km_contour *contour, int j) {
  return contour->weights != NULL
             ? contour->length * contour->weights[j]
             : km_contour_step(contour) * contour->integrator->density_weight(j, contour->steps);
}

double km_stress_weight(const km_contour *contour, int j) {
  return contour->weights != NULL
             ? contour->length * contour->weights[j]
             : km_contour_step(contour) * contour->integrator->stress_weight(j, contour->steps);
}
