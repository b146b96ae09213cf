/* The free energy of a curve at any x: Hermite's cubic between two samples, and a parabola for a
 * short way beyond the last. Each estimate carries a bound on its error. */
#include "scft/diagram/curve.h"

enum {
  N = KM_MAX_PLANE_SPECIES
};

/* A cubic joins two samples only if they are at most this far apart, in scan steps and in phi. */
static const double longest_span = 2.6;
static const double widest_span = 0.3;

/* A solve that starts far away may miss a phase that exists. So an absence limits a sample's range
 * only if their distance is over a third of the absence's start_distance. */
static bool is_proven(const km_row *row, const km_sample *sample, const km_state *absence) {
  return km_search_distance(row->search, absence, sample->x, row->y, sample->phi) >
         absence->start_distance / 3;
}

/* Whether an absence differs from a sample more in x than in composition. */
static bool lies_along_row(const km_row *row, const km_sample *sample, const km_state *absence) {
  const km_search_problem *problem = row->problem;
  return !problem->moves_only_amounts[0] &&
         km_distance(problem->components, sample->phi, absence->phi) / KM_COMPOSITION_STEP <=
             fabs(absence->x - sample->x) / km_scan_spacing(problem);
}

const km_state *km_curve_next_absence(const km_row *row, const km_curve *curve,
                                      const km_sample *sample, int direction) {
  const km_state *nearest = NULL;
  for (int index = 0; index < curve->absence_count; index++) {
    const km_state *other = &row->search->states[curve->absences[index]];
    if (direction * (other->x - sample->x) > 0 &&
        (nearest == NULL || direction * (other->x - nearest->x) < 0) &&
        lies_along_row(row, sample, other) && is_proven(row, sample, other)) {
      nearest = other;
    }
  }
  return nearest;
}

/* A sample is trusted half way to the nearest composition at which its branch is absent. */
static double radius_of(const km_row *row, const km_curve *curve, const km_sample *sample) {
  double radius = KM_LONGEST_MOVE;
  for (int index = 0; index < curve->absence_count; index++) {
    const km_state *other = &row->search->states[curve->absences[index]];
    if (!lies_along_row(row, sample, other) && is_proven(row, sample, other)) {
      radius = fmin(radius, km_distance(row->problem->components, sample->phi, other->phi) / 2);
    }
  }
  return radius;
}

static km_estimate estimate_at(const km_row *row, int curve, const km_medium *medium,
                               const km_sample *sample) {
  const double radius = radius_of(row, &row->curves[curve], sample);
  km_estimate estimate = {km_sample_surface(row->problem, medium, sample, radius), curve,
                          row->curves[curve].branch, .sample = sample};
  estimate.surface.curvature_error = sample->curvature_error;
  estimate.surface.cubic_error = sample->cubic_error;
  estimate.surface.stiff_error = sample->stiff_error;
  return estimate;
}

/* The neighbouring sample, if a cubic may join the two; otherwise NULL. Where x changes only volume
 * fractions, the ends of tie lines lie on no common path and are never joined. */
static const km_sample *next_sample(const km_row *row, const km_curve *curve,
                                    const km_sample *sample, int direction) {
  const km_search_problem *problem = row->problem;
  const int64_t place = sample - curve->samples + direction;
  if (place < 0 || place >= curve->count ||
      (curve->is_tie_line_end && problem->moves_only_amounts[0])) {
    return NULL;
  }
  const km_sample *next = &curve->samples[place];
  if (fabs(next->x - sample->x) > longest_span * km_scan_spacing(problem) ||
      km_distance(problem->components, next->phi, sample->phi) > widest_span) {
    return NULL;
  }
  const km_state *absence = km_curve_next_absence(row, curve, sample, direction);
  return absence != NULL && direction * (absence->x - next->x) < 0 && is_proven(row, next, absence)
             ? NULL
             : next;
}

/* The branch's nearest sample above level 0, on any of its curves; NULL if none is near. */
static const km_sample *nearest_refined(const km_row *row, int branch, const km_sample *sample) {
  const km_sample *nearest = NULL;
  double least = 1;
  for (const km_curve *curve = row->curves; curve < row->curves + row->curve_count; curve++) {
    for (int index = 0; index < curve->count && curve->branch == branch; index++) {
      const km_sample *other = &curve->samples[index];
      const double distance =
          other->level <= 0 ? INFINITY
                            : km_search_distance(row->search, &row->search->states[other->state],
                                                 sample->x, row->y, sample->phi);
      nearest = distance < least ? other : nearest;
      least = fmin(least, distance);
    }
  }
  return nearest;
}

/* Sets `mu` to a sample's tangent plane. The error of level 0 varies slowly with x, so a sample at
 * that level gets the `correction` of its refined neighbours, interpolated linearly. */
static void corrected_plane(const km_row *row, const km_curve *curve, const km_sample *sample,
                            double *mu) {
  const km_sample *sides[2] = {NULL, NULL};
  for (const km_sample *other = curve->samples; other < curve->samples + curve->count; other++) {
    sides[0] = other->level > 0 && other->x <= sample->x ? other : sides[0];
    sides[1] = other->level > 0 && other->x > sample->x && sides[1] == NULL ? other : sides[1];
  }
  if (sample->level <= 0 && row->problem->components > 1 &&
      (curve->is_tie_line_end || (sides[0] == NULL && sides[1] == NULL))) {
    const km_sample *nearest = nearest_refined(row, curve->branch, sample);
    sides[0] = nearest != NULL ? nearest : sides[0];
    sides[1] = nearest != NULL ? nearest : sides[1];
  }
  const km_sample *left = sides[sides[0] == NULL];
  const km_sample *right = sides[sides[1] != NULL];
  const double part = left == right ? 0 : (sample->x - left->x) / (right->x - left->x);
  for (int c = 0; c < row->problem->components; c++) {
    mu[c] = sample->mu[c];
    mu[c] += sample->level > 0 || left == NULL
                 ? 0
                 : (1 - part) * left->correction[c] + part * right->correction[c];
  }
}

/* No polynomial follows the entropy of mixing, so its term n ln phi is taken out of mu before
 * interpolating (`sign` = -1) and put back afterwards (1). Returns the matching change of F. */
static double add_mixing(int count, const double *weights, const double *phi, int sign,
                         double *mu) {
  double sum = 0;
  for (int c = 0; c < count && count > 1; c++) {
    const double ideal = weights[c] * log(phi[c]);
    mu[c] += sign * ideal;
    sum += phi[c] * (ideal - weights[c]);
  }
  return sign * sum;
}

/* If a tangent plane's tilt is wrong by e, F is wrong by e d at a distance d in composition. Adding
 * a curvature of e^2 / (2 accuracy) keeps the false gain under the accuracy. Here e is `part` times
 * the spread of `change`, a difference of two planes. */
static void allow_for_tilt_error(const km_search_problem *problem, const double *change,
                                 double part, km_surface *surface) {
  double lowest = INFINITY;
  double highest = -INFINITY;
  for (int c = 0; c < surface->count; c++) {
    lowest = fmin(lowest, change[c]);
    highest = fmax(highest, change[c]);
  }
  const double curvature = pow(part * (highest - lowest), 2) / (2 * problem->accuracy);
  surface->curvature_error += fmin(curvature, 1e3);
}

/* Where both samples have responses, d mu / dt is known at both ends, and mu follows Hermite's
 * cubic too. This adds to `mu` the cubic's departure from a straight line. `change` comes in as the
 * difference of mu between the ends, without the entropy of mixing, and leaves as the cubic's
 * highest coefficient, which bounds the error. */
static void bend_plane(int count, const km_sample *const ends[2], const double *weights, double t,
                       double *change, double *mu) {
  double way[N];
  for (int c = 0; c < count; c++) {
    way[c] = ends[1]->phi[c] - ends[0]->phi[c];
  }
  double bends[2][N] = {{0}};
  for (int end = 0; end < 2; end++) {
    const km_sample *sample = ends[end];
    for (int c = 0; c < count; c++) {
      bends[end][c] =
          sample->mu_slopes[c] * (ends[1]->x - ends[0]->x) +
          km_dot(count, sample->curvature + (int64_t)c * count, way) +
          (sample->weights[c] - weights[c]) * fmin(fmax(way[c] / sample->phi[c], -2), 2) -
          change[c];
    }
  }
  for (int c = 0; c < count; c++) {
    mu[c] += t * (1 - t) * ((1 - t) * bends[0][c] - t * bends[1][c]);
    change[c] = bends[0][c] + bends[1][c];
  }
}

/* Hermite's cubic along the straight line from one sample to the next, in x and in composition:
 *
 *   F(t) = F(0) + F'(0) t + second t^2 + third t^2 (t - 1).
 *
 * Its error is fourth t^2 (1 - t)^2. The unknown coefficient is guessed as 2 third / scale, where
 * scale is second / third, but at least 1 and at most (two scan steps) / (the samples'
 * distance). */
static void interpolate(const km_row *row, const km_curve *curve, const km_sample *const ends[2],
                        double x, km_estimate *estimate) {
  km_surface *surface = &estimate->surface;
  const int count = surface->count;
  const double width = ends[1]->x - ends[0]->x;
  const double t = (x - ends[0]->x) / width;
  const bool has_responses = ends[0]->weights != NULL && ends[1]->weights != NULL;
  double weights[N] = {0};
  for (int c = 0; c < count; c++) {
    weights[c] =
        has_responses ? fmax(ends[0]->weights[c], ends[1]->weights[c]) : surface->weights[c];
  }
  double planes[2][N] = {{0}};
  double values[2];
  double slopes[2];
  for (int end = 0; end < 2; end++) {
    corrected_plane(row, curve, ends[end], planes[end]);
    values[end] = km_dot(count, planes[end], ends[end]->phi);
    values[end] += add_mixing(count, weights, ends[end]->phi, -1, planes[end]);
    slopes[end] = ends[end]->slope * width + km_dot(count, planes[end], ends[1]->phi) -
                  km_dot(count, planes[end], ends[0]->phi);
  }
  const double second = values[1] - values[0] - slopes[0];
  const double third = slopes[0] + slopes[1] - 2 * (values[1] - values[0]);
  double change[N] = {0};
  for (int c = 0; c < count; c++) {
    surface->phi[c] = (1 - t) * ends[0]->phi[c] + t * ends[1]->phi[c];
    surface->mu[c] = (1 - t) * planes[0][c] + t * planes[1][c];
    change[c] = planes[1][c] - planes[0][c];
  }
  if (has_responses) {
    bend_plane(count, ends, weights, t, change, surface->mu);
  }
  const double value = values[0] + t * (slopes[0] + t * (second + third * (t - 1))) +
                       add_mixing(count, weights, surface->phi, 1, surface->mu);
  const double shift = value - km_dot(count, surface->mu, surface->phi);
  for (int c = 0; c < count; c++) {
    surface->mu[c] += shift;
  }

  const km_search_problem *problem = row->problem;
  const double steps = problem->moves_only_amounts[0] ? 0 : width / km_scan_spacing(problem);
  allow_for_tilt_error(
      problem, change,
      t * (1 - t) * (0.2 * steps + 2 * km_distance(count, ends[0]->phi, ends[1]->phi)), surface);
  const double scale = fmax(1, fmin(fabs(second / third), 2 * km_scan_spacing(problem) / width));
  estimate->uncertainty =
      (2 * fabs(third) + 0.1 * fabs(second) / scale) / scale * pow(t * (1 - t), 2);
}

/* Finds the other sample with which to take d^2F/dx^2 by finite differences. It must have the same
 * composition, unless both have responses. The best lies km_near_distance away: a closer sample
 * would amplify the mesh's noise, and a further one would not be local. */
static const km_sample *find_companion(const km_row *row, const km_curve *curve,
                                       const km_sample *sample) {
  const km_search_problem *problem = row->problem;
  const double near = km_near_distance(problem);
  const km_sample *best = NULL;
  double least = INFINITY;
  for (const km_sample *other = curve->samples; other < curve->samples + curve->count; other++) {
    const double way = fabs(other->x - sample->x);
    if (way > near / 8 && way <= longest_span * km_scan_spacing(problem) &&
        km_distance(problem->components, other->phi, sample->phi) <
            (other->weights != NULL && sample->weights != NULL
                 ? 2 * KM_COMPOSITION_STEP * way / km_scan_spacing(problem)
                 : 1e-9) &&
        way / near + near / way < least) {
      least = way / near + near / way;
      best = other;
    }
  }
  return best;
}

/* d^2F/dx^2 at fixed composition, by the finite difference between two samples. */
static double bend_between(int count, const km_sample *sample, const km_sample *other) {
  double change = other->slope - sample->slope;
  for (int c = 0; c < count; c++) {
    change -= (other->mu_slopes[c] + sample->mu_slopes[c]) / 2 * (other->phi[c] - sample->phi[c]);
  }
  return change / (other->x - sample->x);
}

/* Ordered phases have similar d^2F/dx^2, so a lone sample takes that of the nearby curve whose
 * slope is closest to its own. */
static double borrow_bend(const km_row *row, const km_sample *sample) {
  const km_search_problem *problem = row->problem;
  double bend = 0;
  double least = INFINITY;
  for (const km_curve *curve = row->curves; curve < row->curves + row->curve_count; curve++) {
    const km_sample *nearest = km_curve_nearest(curve, sample->x);
    const km_sample *other = nearest == NULL ? NULL : find_companion(row, curve, nearest);
    if (other != NULL && fabs(nearest->x - sample->x) <= km_scan_spacing(problem) &&
        fabs(nearest->slope - sample->slope) < least) {
      least = fabs(nearest->slope - sample->slope);
      bend = bend_between(problem->components, nearest, other);
    }
  }
  return bend;
}

/* Extrapolates F by a parabola in x at fixed composition. A cubic term is added, so that a far
 * extrapolation errs upwards and makes no false region. The parabola's second derivative is taken
 * to be uncertain by up to half of its value. */
static void extrapolate(const km_row *row, const km_curve *curve, double x, km_estimate *estimate) {
  const km_search_problem *problem = row->problem;
  const km_sample *sample = estimate->sample;
  const km_sample *other = find_companion(row, curve, sample);
  double *mu = estimate->surface.mu;
  corrected_plane(row, curve, sample, mu);
  const double way = x - sample->x;
  estimate->is_extrapolated = way != 0;
  if (way == 0 || problem->moves_only_amounts[0]) {
    return;
  }
  const double bend =
      other != NULL ? bend_between(problem->components, sample, other) : borrow_bend(row, sample);
  const double spacing = km_scan_spacing(problem);
  const double span = other == NULL ? spacing : fabs(other->x - sample->x);
  const double size =
      fmax(fabs(bend), other == NULL ? 0.1 * fabs(sample->ordering) / (spacing * spacing) : 0);
  const double margin = fabs(bend) * way * way * fabs(way) / (3 * spacing);
  estimate->uncertainty =
      margin + size * way * way * fmin(0.5, 0.02 + (span + fabs(way)) / spacing);
  double tilts[N] = {0};
  for (int c = 0; c < problem->components; c++) {
    tilts[c] = sample->weights != NULL || other == NULL
                   ? sample->mu_slopes[c]
                   : (other->mu[c] - sample->mu[c]) / (other->x - sample->x);
  }
  if (sample->weights != NULL) {
    allow_for_tilt_error(problem, tilts, way * fmin(1, 0.04 + fabs(way) / spacing) / 2,
                         &estimate->surface);
  } else if (other != NULL) {
    allow_for_tilt_error(problem, tilts, way * fmin(1, (span + fabs(way)) / spacing) / 2,
                         &estimate->surface);
  } else {
    allow_for_tilt_error(problem, (double[N]){2 * sample->slope}, way, &estimate->surface);
  }
  const double mean = km_dot(problem->components, tilts, sample->phi);
  for (int c = 0; c < problem->components; c++) {
    mu[c] += way * (sample->slope + tilts[c] - mean + way * bend / 2) + margin;
  }
}

/* A curve is extrapolated by at most one scan step, and at most half way to an absence. */
static bool can_extrapolate(const km_row *row, const km_curve *curve, const km_sample *sample,
                            double x) {
  const km_search_problem *problem = row->problem;
  const km_state *absence = km_curve_next_absence(row, curve, sample, x > sample->x ? 1 : -1);
  const double most = absence == NULL ? INFINITY : fabs(absence->x - sample->x) / 2;
  return problem->moves_only_amounts[0] ||
         fabs(x - sample->x) <= fmin(most, km_scan_spacing(problem) * (1 + 1e-9));
}

/* Gives the sample to estimate F(x) from, or NULL. `next` gets the sample on the other side of x if
 * a cubic joins the two, and otherwise NULL. */
static const km_sample *find_samples(const km_row *row, const km_curve *curve, double x,
                                     const km_sample **next) {
  const km_sample *nearest = km_curve_nearest(curve, x);
  if (nearest == NULL) {
    return NULL;
  }
  const int direction = x > nearest->x ? 1 : -1;
  *next = x == nearest->x ? NULL : next_sample(row, curve, nearest, direction);
  if (*next != NULL || can_extrapolate(row, curve, nearest, x)) {
    return nearest;
  }
  const int64_t place = nearest - curve->samples + direction;
  return place >= 0 && place < curve->count && can_extrapolate(row, curve, nearest + direction, x)
             ? nearest + direction
             : NULL;
}

bool km_row_knows(const km_row *row, int branch, double x) {
  const km_sample *next = NULL;
  for (const km_curve *curve = row->curves; curve < row->curves + row->curve_count; curve++) {
    if (curve->branch == branch && find_samples(row, curve, x, &next) != NULL) {
      return true;
    }
  }
  return false;
}

/* Raises an estimate that must be clearly lower to count. An unnamed structure may be a named one
 * that was not recognised, and is raised by the accuracy. The end of a tie line is raised by its
 * uncertainty, or two curves of one phase would seem to coexist. */
static void add_margin(const km_row *row, km_estimate *estimate) {
  const km_search_problem *problem = row->problem;
  const double margin = (km_branch_is_unnamed(problem, estimate->branch) ? problem->accuracy : 0) +
                        (row->curves[estimate->curve].is_tie_line_end ? estimate->uncertainty : 0);
  for (int c = 0; c < problem->components; c++) {
    estimate->surface.mu[c] += margin;
  }
}

double km_curve_lowest(const km_row *row, int curve, const km_medium *medium, const double *plane,
                       km_estimate *estimate) {
  const int count = row->problem->components;
  const km_curve *chosen = &row->curves[curve];
  double least = INFINITY;
  for (const km_sample *next = chosen->samples; next < chosen->samples + chosen->count; next++) {
    double mu[N];
    corrected_plane(row, chosen, next, mu);
    const double height = km_dot(count, mu, next->phi) - km_dot(count, plane, next->phi);
    if (height < least) {
      least = height;
      *estimate = estimate_at(row, curve, medium, next);
      memcpy(estimate->surface.mu, mu, (size_t)count * sizeof *mu);
    }
  }
  if (isinf(least)) {
    return least;
  }
  add_margin(row, estimate);
  double phi[N];
  memcpy(phi, estimate->surface.phi, sizeof phi);
  return km_surface_touch(&estimate->surface, count, plane, phi);
}

static bool estimate_alone(const km_row *row, int curve, const km_medium *medium, double x,
                           km_estimate *estimate) {
  const km_curve *chosen = &row->curves[curve];
  const km_sample *next = NULL;
  const km_sample *nearest = find_samples(row, chosen, x, &next);
  if (nearest == NULL) {
    return false;
  }
  *estimate = estimate_at(row, curve, medium, nearest);
  if (!row->problem->moves_only_amounts[0]) {
    estimate->surface.curvature_error +=
        km_curvature_drift(nearest, fabs(x - nearest->x) / km_scan_spacing(row->problem));
  }
  if (next == NULL) {
    extrapolate(row, chosen, x, estimate);
  } else {
    const km_sample *const ends[2] = {next > nearest ? nearest : next,
                                      next > nearest ? next : nearest};
    interpolate(row, chosen, ends, x, estimate);
  }
  add_margin(row, estimate);
  return true;
}

/* The curve of the packing that a melt's packing of the last tier needs as its relative, or -1. */
static int find_simplest_packing(const km_row *row, int branch) {
  const km_branch *own = km_branch_at(row->problem, branch);
  if (row->problem->components > 1 || km_branch_is_unnamed(row->problem, branch) ||
      own->is_network || own->tier != KM_TIER_ALL || own->relative_count == 0 ||
      own->relatives->kinship != KM_RELATIVE_NEEDED) {
    return -1;
  }
  int curve = row->curve_count - 1;
  while (curve >= 0 && row->curves[curve].branch != own->relatives->first) {
    curve--;
  }
  return curve;
}

/* Packings of spheres differ by far less than the error of a parabola, which would make them cross
 * at false places. So a packing keeps beside its relative, with a difference that is linear in x.
 * Very close to its sample, its own parabola is the better. */
static void keep_beside_relative(const km_row *row, const km_medium *medium, double x,
                                 km_estimate *estimate) {
  const int relative = find_simplest_packing(row, estimate->branch);
  const km_sample *sample = estimate->sample;
  const double way = x - sample->x;
  const double spacing = km_scan_spacing(row->problem);
  const double step = copysign(1e-6 * spacing, way);
  const double places[3] = {sample->x, sample->x + step, x};
  double values[3];
  for (int index = 0; index < 3; index++) {
    km_estimate other;
    if (relative < 0 || !estimate_alone(row, relative, medium, places[index], &other)) {
      return;
    }
    values[index] = other.surface.mu[0];
  }
  const double bent = values[2] - values[0] - way * (values[1] - values[0]) / step;
  double start[N];
  corrected_plane(row, &row->curves[estimate->curve], sample, start);
  const double beside = start[0] + way * sample->slope + bent + fabs(bent * way) / (3 * spacing);
  const double weight = 1 / (1 + pow(km_near_distance(row->problem) / (4 * way), 2));
  const double change = weight * (beside - estimate->surface.mu[0]);
  estimate->surface.mu[0] += change;
  estimate->uncertainty += fabs(change);
}

bool km_curve_estimate(const km_row *row, int curve, const km_medium *medium, double x,
                       km_estimate *estimate) {
  const bool is_known = estimate_alone(row, curve, medium, x, estimate);
  if (is_known && estimate->is_extrapolated) {
    keep_beside_relative(row, medium, x, estimate);
  }
  return is_known;
}
