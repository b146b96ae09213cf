/* Gathers each curve's free energy at x, drops those that a tie leaves out, and takes the hull. */
#include "scft/diagram/equilibrium.h"

#include "scft/diagram/hull.h"

/* Two parts of the hull with the same branch are one phase if they are this close in phi. */
static const double same_composition = 0.03;

/* Where no phase is known yet, gaps are measured from this free energy, in kT. */
static const double far_above = 1e4;

/* Whether one of the row's first `count` ties leaves `branch` out at x. A tie is ignored where an
 * earlier tie leaves out its `preferred` branch. */
static bool gives_way(const km_row *row, int count, int branch, double x) {
  for (int index = 0; index < count; index++) {
    const km_tie *tie = &row->ties[index];
    if (tie->branch == branch && tie->ends[0] <= x && x <= tie->ends[1] &&
        (tie->is_sliver || km_row_knows(row, tie->preferred, x)) &&
        !gives_way(row, index, tie->preferred, x)) {
      return true;
    }
  }
  return false;
}

bool km_row_gives_way(const km_row *row, int branch, double x) {
  return gives_way(row, row->tie_count, branch, x);
}

/* Two curves of one branch may describe the same phase, and seem to coexist only by their errors.
 * They are two phases only if F rises between them by more than the accuracy of level 0. */
static bool is_same_phase(const km_row *row, const km_equilibrium *equilibrium,
                          const km_member *member, const km_member *other) {
  const km_search_problem *problem = row->problem;
  if (member->estimate.branch != other->estimate.branch || member->estimate.branch == KM_LIQUID) {
    return false;
  }
  double middle[KM_MAX_PLANE_SPECIES];
  for (int c = 0; c < problem->components; c++) {
    middle[c] = (member->phi[c] + other->phi[c]) / 2;
  }
  const double ridge = fmin(
      km_surface_gap(&member->estimate.surface, problem->components, equilibrium->plane, middle),
      km_surface_gap(&other->estimate.surface, problem->components, equilibrium->plane, middle));
  return km_distance(problem->components, member->phi, other->phi) < same_composition ||
         ridge < km_level_accuracy(problem, 0);
}

/* Members are sorted by rising branch, and then by falling fraction of the first component. */
static bool comes_before(const km_member *a, const km_member *b) {
  return a->estimate.branch != b->estimate.branch ? a->estimate.branch < b->estimate.branch
                                                  : a->phi[0] > b->phi[0];
}

static void add_member(const km_row *row, const km_member *member, km_equilibrium *equilibrium) {
  km_member *members = equilibrium->members;
  for (km_member *other = members; other < members + equilibrium->count; other++) {
    if (is_same_phase(row, equilibrium, other, member)) {
      other->estimate = member->amount > other->amount ? member->estimate : other->estimate;
      other->amount += member->amount;
      for (int c = 0; c < other->estimate.surface.count; c++) {
        other->phi[c] += (member->phi[c] - other->phi[c]) * member->amount / other->amount;
      }
      return;
    }
  }
  int place = equilibrium->count++;
  for (; place > 0 && comes_before(member, &members[place - 1]); place--) {
    members[place] = members[place - 1];
  }
  members[place] = *member;
}

/* Each surface is most accurate at its own phi0. If another surface of the same branch lies lower
 * there, that other surface's curvature_error is raised until it lies as far above. */
static void reconcile(int count, km_estimate *estimates) {
  for (km_estimate *estimate = estimates; estimate < estimates + count; estimate++) {
    for (const km_estimate *other = estimates; other < estimates + count; other++) {
      km_surface *surface = &estimate->surface;
      const double *phi = other->surface.phi;
      const double distance = other != estimate && other->branch == estimate->branch
                                  ? km_distance(surface->count, surface->phi, phi)
                                  : 0;
      if (distance > 1e-4 && distance < surface->radius) {
        const double deficit = km_dot(surface->count, other->surface.mu, phi) - other->uncertainty -
                               km_surface_value(surface, phi, NULL);
        surface->curvature_error += 4 * fmax(deficit, 0) / (distance * distance);
      }
    }
  }
}

/* The phases with an estimate at x. The first `count` compete; ties leave out the others. */
typedef struct competitors {
  const km_row *row;
  const km_medium *medium;
  double x;
  int skipped;
  int count, known;
  km_estimate estimates[KM_MAX_SURFACES];
} competitors;

static void admit(competitors *phases, int index) {
  const km_estimate estimate = phases->estimates[index];
  phases->estimates[index] = phases->estimates[phases->count];
  phases->estimates[phases->count++] = estimate;
}

static void gather(competitors *phases) {
  const km_row *row = phases->row;
  phases->estimates[0] = (km_estimate){phases->medium->liquid, KM_LIQUID, .branch = KM_LIQUID};
  phases->count = phases->known = row->problem->has_liquid && phases->skipped != KM_LIQUID;
  for (int curve = 0; curve < row->curve_count && phases->known < KM_MAX_SURFACES; curve++) {
    const int branch = row->curves[curve].branch;
    if (branch != phases->skipped && km_curve_estimate(row, curve, phases->medium, phases->x,
                                                       &phases->estimates[phases->known])) {
      phases->known++;
      if (!km_row_gives_way(row, branch, phases->x)) {
        admit(phases, phases->known - 1);
      }
    }
  }
}

static bool has_duplicate(const km_row *row, int branch, double x) {
  for (const km_tie *tie = row->ties; tie < row->ties + row->tie_count; tie++) {
    if (tie->branch == branch && tie->ends[0] <= x && x <= tie->ends[1] &&
        km_branches_share_group(row->problem, branch, tie->preferred)) {
      return true;
    }
  }
  return false;
}

/* A chain of ties can add up to more than the accuracy. So a phase that has given way returns if
 *
 *   its gap < -2 (the accuracy + the errors of interpolation),
 *
 * unless it may be the same solution as a stable phase or as the one that it gave way to, which is
 * assumed if they share a space group. */
static void readmit_tied(competitors *phases, const km_hull *hull) {
  const km_search_problem *problem = phases->row->problem;
  for (int index = phases->count; index < phases->known; index++) {
    const km_estimate *estimate = &phases->estimates[index];
    double uncertainty =
        has_duplicate(phases->row, estimate->branch, phases->x) ? INFINITY : estimate->uncertainty;
    for (const km_part *part = hull->parts; part < hull->parts + hull->count; part++) {
      const km_estimate *stable = &phases->estimates[part->surface];
      uncertainty += km_branches_share_group(problem, estimate->branch, stable->branch)
                         ? INFINITY
                         : stable->uncertainty;
    }
    double phi[KM_MAX_PLANE_SPECIES];
    memcpy(phi, estimate->surface.phi, sizeof phi);
    if (isfinite(uncertainty) &&
        km_surface_touch(&estimate->surface, problem->components, hull->plane, phi) <
            -2 * (problem->accuracy + uncertainty)) {
      admit(phases, index);
    }
  }
}

/* Where x changes only volume fractions, any sample of the row that lies below the plane
 * competes. */
static void add_samples(competitors *phases, const double *plane) {
  const km_row *row = phases->row;
  for (int curve = 0; curve < row->curve_count && phases->known < KM_MAX_SURFACES; curve++) {
    const int branch = row->curves[curve].branch;
    if (branch != phases->skipped && !km_row_gives_way(row, branch, phases->x) &&
        km_curve_lowest(row, curve, phases->medium, plane, &phases->estimates[phases->known]) <
            -row->problem->accuracy / 1000) {
      admit(phases, phases->known++);
    }
  }
}

static void find_hull(competitors *phases, km_hull *hull) {
  const km_search_problem *problem = phases->row->problem;
  const km_surface *surfaces[KM_MAX_SURFACES];
  for (int pass = 0, count = -1; phases->count > count; pass++) {
    count = phases->count;
    for (int index = 0; index < count; index++) {
      surfaces[index] = &phases->estimates[index].surface;
    }
    reconcile(problem->components > 1 ? count : 0, phases->estimates);
    km_hull_find(problem->components, phases->medium->overall, count, surfaces, hull);
    if (hull->count > 0) {
      readmit_tied(phases, hull);
    }
    if (problem->moves_only_amounts[0] && hull->count > 0 && pass < 3) {
      add_samples(phases, hull->plane);
    }
  }
}

void km_row_equilibrium_without(const km_row *row, double x, int skipped,
                                km_equilibrium *equilibrium) {
  const km_search_problem *problem = row->problem;
  problem->describe(problem->user, x, row->y, &equilibrium->medium);
  competitors phases;
  phases.row = row;
  phases.medium = &equilibrium->medium;
  phases.x = x;
  phases.skipped = skipped;
  gather(&phases);
  km_hull hull = {0};
  find_hull(&phases, &hull);
  equilibrium->x = x;
  equilibrium->count = 0;
  equilibrium->uncertainty = 0;
  for (int c = 0; c < problem->components; c++) {
    equilibrium->plane[c] = hull.count == 0 ? INFINITY : hull.plane[c];
  }
  for (const km_part *part = hull.parts; part < hull.parts + hull.count; part++) {
    km_member member = {phases.estimates[part->surface], .amount = part->amount};
    memcpy(member.phi, part->phi, sizeof member.phi);
    equilibrium->uncertainty = fmax(equilibrium->uncertainty, member.estimate.uncertainty);
    add_member(row, &member, equilibrium);
  }
}

void km_row_equilibrium(const km_row *row, double x, km_equilibrium *equilibrium) {
  km_row_equilibrium_without(row, x, KM_NO_BRANCH, equilibrium);
}

/* The first branch with an estimate's structure whose core includes its central monomer. */
static int kind_of(const km_search_problem *problem, const km_estimate *estimate) {
  if (estimate->sample == NULL || km_branch_is_unnamed(problem, estimate->branch) ||
      problem->branches[estimate->branch].partner != 0) {
    return estimate->branch;
  }
  const int structure = problem->branches[estimate->branch].structure;
  const int monomer = estimate->sample->monomer;
  int kind = structure;
  for (; kind < estimate->branch; kind++) {
    const km_branch *given = &problem->branches[kind];
    if (given->structure == structure && given->partner == 0 &&
        (monomer < 0 || (given->core >> monomer & 1) != 0)) {
      break;
    }
  }
  return kind;
}

km_phase_set km_equilibrium_phases(const km_row *row, const km_equilibrium *equilibrium) {
  km_phase_set phases = {.count = equilibrium->count};
  for (int index = 0; index < phases.count; index++) {
    phases.branches[index] = equilibrium->members[index].estimate.branch;
    phases.kinds[index] = kind_of(row->problem, &equilibrium->members[index].estimate);
  }
  return phases;
}

bool km_phase_set_has(const km_phase_set *phases, int branch) {
  bool has = false;
  for (int index = 0; index < phases->count; index++) {
    has |= phases->branches[index] == branch;
  }
  return has;
}

bool km_phase_sets_are_equal(const km_phase_set *a, const km_phase_set *b) {
  bool are_equal = a->count == b->count;
  for (int index = 0; index < a->count && are_equal; index++) {
    are_equal = a->branches[index] == b->branches[index] || a->kinds[index] == b->kinds[index];
  }
  return are_equal;
}

double km_equilibrium_value(const km_row *row, const km_equilibrium *equilibrium) {
  return km_dot(row->problem->components, equilibrium->plane, equilibrium->medium.overall);
}

double km_equilibrium_depth(const km_row *row, const km_equilibrium *equilibrium) {
  const int components = row->problem->components;
  const km_medium *medium = &equilibrium->medium;
  km_hull liquid;
  km_hull_find(components, medium->overall, 1, (const km_surface *[]){&medium->liquid}, &liquid);
  return fmax(0, km_dot(components, liquid.plane, medium->overall) -
                     km_equilibrium_value(row, equilibrium));
}

double km_equilibrium_gap(const km_row *row, const km_equilibrium *equilibrium,
                          const km_surface *surface, double *phi) {
  double unused[KM_MAX_PLANE_SPECIES];
  phi = phi != NULL ? phi : unused;
  memcpy(phi, surface->phi, sizeof unused);
  return equilibrium->count == 0
             ? km_surface_value(surface, phi, NULL) - far_above
             : km_surface_touch(surface, row->problem->components, equilibrium->plane, phi);
}

double km_equilibrium_rival(const km_row *row, const km_equilibrium *equilibrium, int branch,
                            km_member *rival) {
  double least = INFINITY;
  for (int curve = 0; curve < row->curve_count; curve++) {
    if (row->curves[curve].branch != branch) {
      continue;
    }
    km_member member = {0};
    const km_medium *medium = &equilibrium->medium;
    if (!km_curve_estimate(row, curve, medium, equilibrium->x, &member.estimate)) {
      continue;
    }
    const double gap = km_equilibrium_gap(row, equilibrium, &member.estimate.surface, member.phi);
    *rival = gap < least ? member : *rival;
    least = fmin(least, gap);
    if (row->problem->moves_only_amounts[0] && equilibrium->count > 0 &&
        km_curve_lowest(row, curve, medium, equilibrium->plane, &member.estimate) < least) {
      least = km_equilibrium_gap(row, equilibrium, &member.estimate.surface, member.phi);
      *rival = member;
    }
  }
  return least;
}

bool km_member_is_at_edge(const km_member *member) {
  const km_surface *surface = &member->estimate.surface;
  return km_distance(surface->count, member->phi, surface->phi) > surface->radius;
}

bool km_member_is_among(const km_member *member, const km_equilibrium *equilibrium) {
  for (int index = 0; index < equilibrium->count; index++) {
    const km_member *other = &equilibrium->members[index];
    if (other->estimate.branch == member->estimate.branch &&
        km_distance(other->estimate.surface.count, other->phi, member->phi) < 0.01) {
      return true;
    }
  }
  return false;
}
