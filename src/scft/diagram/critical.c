/* In the amplitude a of the least stable wave, the free energy is
 *
 *   F = F0 + A a^2 + B a^3 + C a^4.
 *
 * The spinodal is A = 0. Order sets in before it, by a jump, unless B = 0 too. So the critical
 * points are found by following the spinodal until B changes sign. */
#include "scft/diagram/critical.h"

#include "core/arithmetic.h"
#include "scft/phases/solver.h"

enum {
  SECANT_STEPS = 40,
  EDGE_POINTS = 8, /* mesh points along an edge, for measuring a melt's B */
  MELT_NODES = 12,
  /* A blend needs more points, as ordering may replace demixing near its critical point. */
  BLEND_NODES = 64
};

typedef struct spinodal_walk {
  const km_plane *plane;
  km_mixture *mixture; /* a copy of the plane's mixture, on a context of its own */
  int across;          /* the axis along which the spinodal is crossed */
  double place[2];
  km_rpa_mode softest;
  double reference[KM_MAX_MONOMERS]; /* the last wave's w, which fixes the sign of the next */
} spinodal_walk;

/* Sets `excess` to chi / chi_spinodal - 1, at this coordinate along the axis `across`. */
static km_status excess_at(spinodal_walk *walk, double coordinate, double *excess) {
  walk->place[walk->across] = coordinate;
  KM_TRY(km_plane_place(walk->plane, walk->place[0], walk->place[1], walk->mixture));
  KM_TRY(km_plane_softest_mode(walk->plane, walk->mixture, NULL, &walk->softest));
  *excess = walk->softest.chi_over_spinodal - 1;
  return KM_OK;
}

/* Regula falsi, in the Illinois form. It leaves `walk` at the root, by calling `function` there. */
static km_status find_root(spinodal_walk *walk,
                           km_status (*function)(spinodal_walk *, double, double *),
                           const double ends[2], bool *is_found) {
  double x[2] = {ends[0], ends[1]};
  double values[2] = {0};
  KM_TRY(function(walk, x[0], &values[0]));
  KM_TRY(function(walk, x[1], &values[1]));
  *is_found = values[0] * values[1] < 0;
  for (int step = 0; step < SECANT_STEPS && *is_found; step++) {
    const double next = x[1] - values[1] * (x[1] - x[0]) / (values[1] - values[0]);
    const bool is_close = fabs(next - x[1]) < 1e-8 * fabs(ends[1] - ends[0]);
    double value = 0;
    KM_TRY(function(walk, next, &value));
    *is_found = isfinite(value);
    x[0] = value * values[1] < 0 ? x[1] : x[0];
    values[0] = value * values[1] < 0 ? values[1] : values[0] / 2;
    x[1] = next;
    values[1] = value;
    if (is_close) {
      break;
    }
  }
  return KM_OK;
}

/* Gives a melt's B, up to a factor, as the part of mu = ln(phi / Q) that is odd in a weak field.
 * The field is hexagonal, since a cubic term needs three waves that sum to zero. */
static km_status odd_part(const spinodal_walk *walk, km_structure_solver *solver, double *cubic) {
  const km_mixture *mixture = walk->mixture;
  const double size = km_mixture_chain_size(mixture);
  const km_resolution resolution = {{2, {EDGE_POINTS, EDGE_POINTS}}, size / 200};
  const km_cell cell = {KM_LATTICE_HEXAGONAL_2D, {4 * KM_PI / sqrt(3 * walk->softest.square)}};
  km_target hex = {0};
  KM_TRY(km_morphology_find(mixture->context, "hex", &hex.structure));
  KM_TRY(km_structure_solver_open(mixture, &hex, &cell, &resolution, (km_effort){.accuracy = 1e-10},
                                  solver));
  double w[EDGE_POINTS * EDGE_POINTS * KM_MAX_MONOMERS] = {0};
  *cubic = 0;
  for (int sign = -1; sign <= 1; sign += 2) {
    for (int i = 0; i < mixture->monomers; i++) {
      w[i * km_basis_count(solver->basis) + 1] = sign * 0.03 / size * walk->reference[i];
    }
    double phi = 0;
    double mu = 0;
    KM_TRY(km_scft_set_w(solver->scft, KM_FORM_BASIS, w));
    KM_TRY(km_scft_get_species(solver->scft, &phi, &mu));
    *cubic += sign * mu;
  }
  return KM_OK;
}

/* Gives B for demixing: by Flory and Huggins, the sum over species of (d phi)^3 / (N phi^2). */
static double uniform_cubic(const spinodal_walk *walk) {
  const km_mixture *mixture = walk->mixture;
  double cubic = 0;
  for (int s = 0; s < km_species_count(mixture); s++) {
    const km_block *blocks = mixture->blocks + mixture->species[s].first_block;
    double field = 0;
    for (int b = 0; b < mixture->species[s].block_count; b++) {
      field += blocks[b].length * walk->reference[blocks[b].monomer];
    }
    cubic += mixture->species[s].amount * pow(field, 3) / km_species_size(mixture, s);
  }
  return cubic;
}

static void follow_wave(spinodal_walk *walk) {
  double overlap = 0;
  double square = 0;
  for (int i = 0; i < walk->mixture->monomers; i++) {
    overlap += walk->reference[i] * walk->softest.w[i];
    square += walk->softest.w[i] * walk->softest.w[i];
  }
  for (int i = 0; i < walk->mixture->monomers; i++) {
    walk->reference[i] = walk->softest.w[i] / copysign(sqrt(square), overlap);
  }
}

/* Gives B on the spinodal at this coordinate along it; NaN if there is no spinodal there. */
static km_status cubic_at(spinodal_walk *walk, double coordinate, double *cubic) {
  const double *along = walk->plane->ranges[1 - walk->across];
  const double *range = walk->plane->ranges[walk->across];
  const double part =
      walk->plane->is_triangle ? (along[1] - coordinate) / (along[1] - along[0]) : 1;
  walk->place[1 - walk->across] = coordinate;
  *cubic = NAN;
  bool is_found = false;
  const km_status found = find_root(
      walk, excess_at, (double[]){range[0], range[0] + part * (range[1] - range[0])}, &is_found);
  const bool is_melt = km_species_count(walk->mixture) == 1;
  if (found != KM_OK || !is_found || is_melt != (walk->softest.square > 0)) {
    /* Just outside the plane a block's length may be negative, which is no error here. */
    return found == KM_ERROR_INPUT ? KM_OK : found;
  }
  follow_wave(walk);
  if (!is_melt) {
    *cubic = uniform_cubic(walk);
    return KM_OK;
  }
  KM_SCOPED(km_structure_solver_close) km_structure_solver solver = {0};
  return odd_part(walk, &solver, cubic);
}

/* The scan starts just outside the plane, since a critical point may lie on the plane's edge. */
static km_status follow_spinodal(spinodal_walk *walk, km_soft_point *points, int *count) {
  const double *range = walk->plane->ranges[1 - walk->across];
  const double margin = 1e-3 * (range[1] - range[0]);
  const int nodes = km_species_count(walk->mixture) == 1 ? MELT_NODES : BLEND_NODES;
  double ends[2] = {0};
  double last = NAN;
  for (int node = 0; node <= nodes && *count < KM_MAX_CRITICAL_POINTS; node++) {
    ends[0] = ends[1];
    ends[1] = range[0] - margin + (range[1] - range[0] + 2.5 * margin) * node / nodes;
    double cubic = 0;
    KM_TRY(cubic_at(walk, ends[1], &cubic));
    bool is_found = false;
    KM_TRY(cubic * last < 0 ? find_root(walk, cubic_at, ends, &is_found) : KM_OK);
    double left = 0;
    KM_TRY(is_found ? cubic_at(walk, walk->place[1 - walk->across], &left) : KM_OK);
    /* B also changes sign, with no zero, where the least stable wave jumps to another. */
    if (is_found && fabs(left) < 1e-3 * (fabs(cubic) + fabs(last))) {
      points[(*count)++] =
          (km_soft_point){{walk->place[0], walk->place[1]}, sqrt(walk->softest.square)};
    }
    last = cubic;
  }
  return KM_OK;
}

km_status km_find_critical_points(km_context *context, const km_plane *plane,
                                  km_soft_point points[KM_MAX_CRITICAL_POINTS], int *count) {
  *count = 0;
  if (plane->ranges[1][0] == plane->ranges[1][1] || !km_mixture_is_canonical(plane->mixture)) {
    return KM_OK;
  }
  km_context_options options;
  km_context_options_init(&options);
  options.threads = 1;
  km_context *worker = NULL;
  spinodal_walk walk = {.plane = plane};
  km_status status = km_context_create(&options, &worker);
  status = status == KM_OK ? km_mixture_copy(worker, plane->mixture, &walk.mixture) : status;
  for (walk.across = 1; walk.across >= 0 && *count == 0 && status == KM_OK; walk.across--) {
    status = follow_spinodal(&walk, points, count);
  }
  if (status != KM_OK) {
    km_set_message(context, "%s", km_context_message(worker));
  }
  km_mixture_destroy(walk.mixture);
  km_context_destroy(worker);
  return status;
}
