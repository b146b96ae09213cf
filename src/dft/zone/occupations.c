#include "dft/zone/occupations.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/arithmetic.h"
#include "dft/zone/tetrahedra.h"

#define COUNT_TOLERANCE 1e-10 /* electrons */

enum {
  MOST_STEPS = 300
};

/* At x = (Fermi level - energy) / width: the occupation, its first two derivatives, and the level's
 * part of -TS / width. */
typedef struct smeared {
  double filled, slope, bend, entropy;
} smeared;

static smeared smear(km_occupations method, double x) {
  if (fabs(x) > (method == KM_OCCUPATIONS_FERMI_DIRAC ? 40 : 8)) {
    return (smeared){.filled = x > 0};
  }
  if (method == KM_OCCUPATIONS_FERMI_DIRAC) {
    const double full = 1 / (1 + exp(-x));
    const double empty = 1 / (1 + exp(x));
    return (smeared){full, full * empty, full * empty * (empty - full),
                     full * log(full) + empty * log(empty)};
  }
  const double y = method == KM_OCCUPATIONS_COLD ? x - M_SQRT1_2 : x;
  const double step = 0.5 * erfc(-y);
  const double bell = 0.5 * M_2_SQRTPI * exp(-y * y);
  if (method == KM_OCCUPATIONS_COLD) {
    const double tilt = 1 - M_SQRT2 * y;
    return (smeared){step + M_SQRT1_2 * bell, tilt * bell, -(M_SQRT2 + 2 * y * tilt) * bell,
                     M_SQRT1_2 * y * bell};
  }
  if (method == KM_OCCUPATIONS_METHFESSEL_PAXTON) {
    return (smeared){step + 0.5 * y * bell, (1.5 - y * y) * bell, y * (2 * y * y - 5) * bell,
                     (0.5 * y * y - 0.25) * bell};
  }
  return (smeared){step, bell, -2 * y * bell, -0.5 * bell};
}

/* The levels that share a Fermi level: one spin's, or both's. */
typedef struct reservoir {
  const km_filling *filling;
  km_occupations method;
  int spins;
  double electrons;
  const double *eigenvalues;
  /* With tetrahedra, the simplices that the Fermi level may still cut, and the number below it. */
  km_simplex *simplices;
  int64_t cut, full;
} reservoir;

static double capacity(const km_filling *filling) {
  return filling->spins == 1 ? 2 : 1;
}

static int64_t levels_of_a_spin(const km_filling *filling) {
  return filling->kpoints->count * filling->bands;
}

static double full_weight(const km_filling *filling, int64_t level) {
  return capacity(filling) *
         filling->kpoints->weights[level / filling->bands % filling->kpoints->count];
}

/* The sum of weight times smear() over the levels. */
static smeared sum_smeared(const reservoir *pool, double fermi) {
  const km_filling *filling = pool->filling;
  smeared sum = {0};
  for (int64_t first = 0; first < pool->spins * levels_of_a_spin(filling);
       first += filling->bands) {
    const double weight = full_weight(filling, first);
    for (int64_t i = first; i < first + filling->bands; i++) {
      const smeared level = smear(pool->method, (fermi - pool->eigenvalues[i]) / filling->width);
      sum.filled += weight * level.filled;
      sum.slope += weight * level.slope;
      sum.bend += weight * level.bend;
      sum.entropy += weight * level.entropy;
    }
  }
  return sum;
}

/* Counts the electrons in the tetrahedra, and forgets the simplices outside the bracket. */
static double sum_simplices(reservoir *pool, double fermi, double low, double high) {
  int64_t kept = 0;
  double sum = 0;
  for (int64_t i = 0; i < pool->cut; i++) {
    const km_simplex simplex = pool->simplices[i];
    if (simplex.energies[3] <= low) {
      pool->full++;
    } else if (simplex.energies[0] <= high) {
      double density = 0;
      sum += km_simplex_volume(&simplex, fermi, &density);
      pool->simplices[kept++] = simplex;
    }
  }
  pool->cut = kept;
  return capacity(pool->filling) * (sum + (double)pool->full) /
         (double)km_tetrahedra_count(pool->filling->tetrahedra);
}

/* Inside a gap any level will do, and the bracket decides which comes out; it is pw.x's. */
static double bisect(reservoir *pool) {
  const bool is_smeared = !km_uses_tetrahedra(pool->method);
  double low = INFINITY;
  double high = -INFINITY;
  for (int64_t i = 0; i < pool->spins * levels_of_a_spin(pool->filling); i++) {
    low = fmin(low, pool->eigenvalues[i]);
    high = fmax(high, pool->eigenvalues[i]);
  }
  low -= is_smeared ? 10 * pool->filling->width : 0;
  high += is_smeared ? 10 * pool->filling->width : 0;
  double fermi = 0.5 * (low + high);
  while (low < fermi && fermi < high) {
    const double electrons =
        is_smeared ? sum_smeared(pool, fermi).filled : sum_simplices(pool, fermi, low, high);
    if (fabs(electrons - pool->electrons) < COUNT_TOLERANCE) {
      break;
    }
    *(electrons < pool->electrons ? &low : &high) = fermi;
    fermi = 0.5 * (low + high);
  }
  return fermi;
}

/* Where occupations do not rise steadily, several levels can give the right count. The one that
 * means something is next to the Gaussian's, and is found by minimising the excess squared (dos
 * Santos and Marzari, Phys. Rev. B 107, 195122 (2023)). */
static double find_smeared_level(reservoir *pool) {
  const km_occupations method = pool->method;
  if (method == KM_OCCUPATIONS_GAUSSIAN || method == KM_OCCUPATIONS_FERMI_DIRAC) {
    return bisect(pool);
  }
  pool->method = KM_OCCUPATIONS_GAUSSIAN;
  double fermi = bisect(pool);
  pool->method = method;
  const double width = pool->filling->width;
  double excess = 0;
  double move = INFINITY;
  for (int step = 0; step < MOST_STEPS; step++) {
    const smeared sum = sum_smeared(pool, fermi);
    excess = sum.filled - pool->electrons;
    const double curvature = fabs(sum.slope * sum.slope + excess * sum.bend);
    if (fabs(excess) < COUNT_TOLERANCE || fabs(move) < 1e-10 ||
        2 * curvature <= 1e-10 * width * width) {
      break;
    }
    move = -width * excess * sum.slope / curvature;
    fermi += move;
  }
  return fabs(excess) < 1e-2 ? fermi : bisect(pool);
}

static double fill_smeared(reservoir *pool, double *weights, double *occupations,
                           km_levels *levels) {
  const km_filling *filling = pool->filling;
  const double fermi = find_smeared_level(pool);
  for (int64_t i = 0; i < pool->spins * levels_of_a_spin(filling); i++) {
    const smeared level = smear(pool->method, (fermi - pool->eigenvalues[i]) / filling->width);
    weights[i] = full_weight(filling, i) * level.filled;
    levels->smearing_energy += full_weight(filling, i) * filling->width * level.entropy;
    if (occupations != NULL) {
      occupations[i] = level.filled;
    }
  }
  return fermi;
}

static double fill_lowest(const reservoir *pool, double *weights, double *occupations,
                          km_levels *levels) {
  const km_filling *filling = pool->filling;
  const int64_t full_bands = llround(pool->electrons / capacity(filling));
  double highest = -INFINITY;
  for (int64_t i = 0; i < levels_of_a_spin(filling); i++) {
    const bool is_full = i % filling->bands < full_bands;
    weights[i] = is_full ? full_weight(filling, i) : 0;
    if (is_full) {
      highest = fmax(highest, pool->eigenvalues[i]);
    } else {
      levels->lowest_empty = fmin(levels->lowest_empty, pool->eigenvalues[i]);
    }
    if (occupations != NULL) {
      occupations[i] = is_full;
    }
  }
  return highest;
}

static km_status fill_tetrahedra(km_context *context, reservoir *pool, double *weights,
                                 double *occupations, double *fermi) {
  const km_filling *filling = pool->filling;
  const int64_t levels = levels_of_a_spin(filling);
  const int64_t count = km_tetrahedra_count(filling->tetrahedra);
  km_pool scratch = {.context = context};
  KM_HOST_ARRAY(&scratch, pool->simplices, pool->spins * count * filling->bands);
  for (int64_t band = 0; band < pool->spins * filling->bands; band++) {
    const double *first =
        pool->eigenvalues + band / filling->bands * levels + band % filling->bands;
    for (int64_t i = 0; i < count; i++) {
      pool->simplices[pool->cut++] =
          km_tetrahedra_simplex(filling->tetrahedra, i, filling->bands, first);
    }
  }
  *fermi = bisect(pool);
  km_pool_release(&scratch);
  for (int spin = 0; spin < pool->spins; spin++) {
    km_tetrahedra_weigh(filling->tetrahedra, filling->bands, pool->eigenvalues + spin * levels,
                        *fermi, weights + spin * levels);
  }
  for (int64_t i = 0; i < pool->spins * levels; i++) {
    weights[i] *= capacity(filling);
    if (occupations != NULL) {
      occupations[i] = weights[i] / full_weight(filling, i);
    }
  }
  return KM_OK;
}

/* The electrons of one spin. Without a fixed magnetisation, an odd one counts as up. */
static double spin_electrons(const km_filling *filling, int spin) {
  const double whole = round(filling->electrons);
  const double odd = fabs(filling->electrons - whole) < 1e-8 ? fmod(whole, 2) : 0;
  const double excess = filling->fixes_magnetization ? filling->magnetization : odd;
  return 0.5 * (filling->electrons + (spin == 0 ? excess : -excess));
}

km_status km_fill_bands(km_context *context, const km_filling *filling, const double *eigenvalues,
                        double *weights, double *occupations, km_levels *levels) {
  const int64_t stride = levels_of_a_spin(filling);
  for (int64_t i = 0; i < filling->spins * stride; i++) {
    if (!isfinite(eigenvalues[i])) {
      return KM_FAIL(context, KM_ERROR_CONVERGENCE,
                     "an eigenvalue is %g; check the structure and the pseudopotentials",
                     eigenvalues[i]);
    }
  }
  const int pools = filling->spins == 2 && filling->fixes_magnetization ? 2 : 1;
  *levels = (km_levels){.lowest_empty = NAN};
  for (int i = 0; i < pools; i++) {
    reservoir pool = {.filling = filling,
                      .method = filling->method,
                      .spins = filling->spins / pools,
                      .electrons = pools == 2 ? spin_electrons(filling, i) : filling->electrons,
                      .eigenvalues = eigenvalues + i * stride};
    double *own_weights = weights + i * stride;
    double *own_occupations = occupations != NULL ? occupations + i * stride : NULL;
    if (filling->method == KM_OCCUPATIONS_FIXED) {
      levels->fermi[i] = fill_lowest(&pool, own_weights, own_occupations, levels);
    } else if (km_uses_tetrahedra(filling->method)) {
      KM_TRY(fill_tetrahedra(context, &pool, own_weights, own_occupations, &levels->fermi[i]));
    } else {
      levels->fermi[i] = fill_smeared(&pool, own_weights, own_occupations, levels);
    }
  }
  levels->fermi[1] = levels->fermi[pools - 1];
  for (int64_t i = 0; i < filling->spins * stride; i++) {
    levels->band_energy += weights[i] * eigenvalues[i];
  }
  return KM_OK;
}

static double majority(const km_filling *filling) {
  return fmax(spin_electrons(filling, 0), spin_electrons(filling, 1));
}

int64_t km_filling_default_bands(const km_filling *filling) {
  const int64_t occupied = llround(majority(filling));
  return filling->method == KM_OCCUPATIONS_FIXED
             ? occupied
             : km_max(llround(1.2 * majority(filling)), occupied + 4);
}

static km_status check_fixed(km_context *context, const km_filling *filling) {
  KM_REQUIRE(context, filling->spins == 1 || filling->fixes_magnetization,
             "fixed occupations with two spins need a total magnetisation; give one "
             "(tot_magnetization), or use a smearing");
  const double bands = filling->spins == 1 ? filling->electrons / 2 : spin_electrons(filling, 0);
  KM_REQUIRE(context,
             fabs(bands - round(bands)) < 1e-8 &&
                 fabs(filling->electrons - round(filling->electrons)) < 1e-8,
             "%g electrons, %g of them with spin up, do not fill whole bands, so the system is "
             "metallic; use a smearing (occupations = 'smearing')",
             filling->electrons, bands);
  return KM_OK;
}

km_status km_filling_check(km_context *context, const km_filling *filling) {
  KM_REQUIRE(context, filling->electrons > 0 && filling->electrons < 1e9,
             "the cell has %g electrons; check its charge", filling->electrons);
  if (filling->fixes_magnetization) {
    KM_REQUIRE(context, filling->spins == 2,
               "a fixed magnetisation needs two spins; ask for them (nspin = 2)");
    KM_REQUIRE(context, fabs(filling->magnetization) <= filling->electrons,
               "the magnetisation is %g, but there are only %g electrons; give less",
               filling->magnetization, filling->electrons);
  }
  if (filling->method == KM_OCCUPATIONS_FIXED) {
    KM_TRY(check_fixed(context, filling));
  } else if (!km_uses_tetrahedra(filling->method)) {
    KM_REQUIRE(context, filling->width > 0 && isfinite(filling->width),
               "the smearing's width is %g; give a positive one (degauss)", filling->width);
  }
  const int64_t least = (int64_t)ceil(majority(filling) - 1e-8);
  KM_REQUIRE(context, filling->bands >= least,
             "%" PRId64 " bands are too few for %g electrons; give at least %" PRId64 " (nbnd)",
             filling->bands, filling->electrons, least);
  return KM_OK;
}

/* The energies first + i step, and one spin's results at them. */
typedef struct spectrum {
  double first, step;
  int64_t count;
  double *density, *integral;
  double *jumps; /* [count + 1]: states that lie wholly below this energy, but not the one before */
} spectrum;

static int64_t first_above(const spectrum *out, double energy) {
  return (int64_t)fmin(fmax(ceil((energy - out->first) / out->step), 0), (double)out->count);
}

static void add_smeared_states(const km_filling *filling, const double *eigenvalues,
                               const spectrum *out) {
  const double reach = (filling->method == KM_OCCUPATIONS_FERMI_DIRAC ? 40 : 8) * filling->width;
  for (int64_t level = 0; level < levels_of_a_spin(filling); level++) {
    const double weight = full_weight(filling, level);
    const int64_t end = first_above(out, eigenvalues[level] + reach);
    for (int64_t i = first_above(out, eigenvalues[level] - reach); i < end; i++) {
      const double energy = out->first + (double)i * out->step;
      const smeared state = smear(filling->method, (energy - eigenvalues[level]) / filling->width);
      out->density[i] += weight * state.slope / filling->width;
      out->integral[i] += weight * state.filled;
    }
    out->jumps[end] += weight;
  }
}

static void add_simplex_states(const km_filling *filling, const double *eigenvalues,
                               const spectrum *out) {
  const int64_t count = km_tetrahedra_count(filling->tetrahedra);
  const double weight = capacity(filling) / (double)count;
  for (int64_t entry = 0; entry < count * filling->bands; entry++) {
    const km_simplex simplex =
        km_tetrahedra_simplex(filling->tetrahedra, entry / filling->bands, filling->bands,
                              eigenvalues + entry % filling->bands);
    const int64_t end = first_above(out, simplex.energies[3]);
    for (int64_t i = first_above(out, simplex.energies[0]); i < end; i++) {
      double density = 0;
      out->integral[i] +=
          weight * km_simplex_volume(&simplex, out->first + (double)i * out->step, &density);
      out->density[i] += weight * density;
    }
    out->jumps[end] += weight;
  }
}

km_status km_density_of_states(km_context *context, const km_filling *filling,
                               const double *eigenvalues, double first, double step, int64_t count,
                               double *density, double *integral) {
  const bool is_smeared = !km_uses_tetrahedra(filling->method);
  KM_REQUIRE(context, count >= 1 && isfinite(first + step) && step > 0,
             "the density of states has %" PRId64 " energies from %g, at steps of %g; give at "
             "least one, and a positive step",
             count, first, step);
  KM_REQUIRE(context, !is_smeared || (filling->width > 0 && isfinite(filling->width)),
             "the density of states has the width %g; give a positive one, or use tetrahedra",
             filling->width);
  km_pool scratch = {.context = context};
  double *jumps = NULL;
  KM_HOST_ARRAY(&scratch, jumps, filling->spins * (count + 1));
  memset(density, 0, (size_t)(filling->spins * count) * sizeof *density);
  memset(integral, 0, (size_t)(filling->spins * count) * sizeof *integral);
  for (int spin = 0; spin < filling->spins; spin++) {
    const spectrum out = {first,
                          step,
                          count,
                          density + spin * count,
                          integral + spin * count,
                          jumps + spin * (count + 1)};
    (is_smeared ? add_smeared_states : add_simplex_states)(
        filling, eigenvalues + spin * levels_of_a_spin(filling), &out);
    double below = 0;
    for (int64_t i = 0; i < count; i++) {
      below += out.jumps[i];
      out.integral[i] += below;
    }
  }
  km_pool_release(&scratch);
  return KM_OK;
}
