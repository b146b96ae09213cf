/* The density of states. */
#include <inttypes.h>
#include <string.h>

#include "dft/zone/smearing.h"
#include "dft/zone/tetrahedra.h"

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
  const double reach = km_smearing_reach(filling->method) * filling->width;
  for (int64_t level = 0; level < km_levels_of_a_spin(filling); level++) {
    const double weight = km_full_weight(filling, level);
    const int64_t end = first_above(out, eigenvalues[level] + reach);
    for (int64_t i = first_above(out, eigenvalues[level] - reach); i < end; i++) {
      const double energy = out->first + (double)i * out->step;
      const km_smeared state =
          km_smear(filling->method, (energy - eigenvalues[level]) / filling->width);
      out->density[i] += weight * state.slope / filling->width;
      out->integral[i] += weight * state.filled;
    }
    out->jumps[end] += weight;
  }
}

static void add_simplex_states(const km_filling *filling, const double *eigenvalues,
                               const spectrum *out) {
  const int64_t count = km_tetrahedra_count(filling->tetrahedra);
  const double weight = km_band_capacity(filling) / (double)count;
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
        filling, eigenvalues + spin * km_levels_of_a_spin(filling), &out);
    double below = 0;
    for (int64_t i = 0; i < count; i++) {
      below += out.jumps[i];
      out.integral[i] += below;
    }
  }
  km_pool_release(&scratch);
  return KM_OK;
}
