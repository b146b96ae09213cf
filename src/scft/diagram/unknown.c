/* An unknown region is cut out of the regions that the search has found, and keeps their phases. */
#include "scft/diagram/unknown.h"

enum {
  PROBES = 12,
  HALVINGS = 24
};

/* A liquid counts as unstable if its chi / chi_spinodal is over this. */
static const double spinodal = 1 + 1e-5;
/* A lost phase matters if it lies over this many times the accuracy below the next phase. */
static const double least_jump = 10;

/* The largest chi / chi_spinodal of the stable liquids at x; 0 if there is no liquid. */
static double instability_at(const km_row *row, double x) {
  const km_search_problem *problem = row->problem;
  km_equilibrium stable;
  km_row_equilibrium(row, x, &stable);
  double most = 0;
  for (const km_member *member = stable.members;
       member < stable.members + stable.count && member->estimate.branch == KM_LIQUID; member++) {
    most = fmax(most, problem->instability(problem->user, KM_LIQUID, x, row->y, member->phi));
  }
  return most;
}

/* The x at which a region's liquid is least stable; NaN if it is stable throughout. */
static double find_unstable_point(const km_row *row, const km_region *region) {
  if (region->cause != KM_KNOWN || !km_phase_set_has(&region->phases, KM_LIQUID)) {
    return NAN;
  }
  double step = (region->ends[1] - region->ends[0]) / PROBES;
  double best = region->ends[0];
  double most = 0;
  for (int pass = 0; pass < 6 && (pass == 0 || most > 0.8); pass++, step /= 2) {
    const double from = pass == 0 ? best : best - step;
    for (int index = 0; index <= (pass == 0 ? PROBES : 2); index += pass == 0 ? 1 : 2) {
      const double x = fmin(fmax(from + index * step, region->ends[0]), region->ends[1]);
      const double instability = instability_at(row, x);
      best = instability > most ? x : best;
      most = fmax(most, instability);
    }
  }
  return most > spinodal ? best : NAN;
}

km_status km_row_test_liquids(km_row *row, bool *has_added) {
  *has_added = false;
  for (const km_region *region = row->regions; region < row->regions + row->region_count;
       region++) {
    const double x = find_unstable_point(row, region);
    bool is_tested = isnan(x);
    for (const km_test *test = row->tests; test < row->tests + row->test_count; test++) {
      is_tested |= test->is_thorough && fabs(test->x - x) < 2 * row->problem->tolerance;
    }
    if (!is_tested) {
      km_test *test = NULL;
      KM_TRY(km_row_find_test(row, x, &test));
      test->least_tier = KM_TIER_ALL;
      test->is_thorough = true;
      *has_added = true;
    }
  }
  return KM_OK;
}

/* Bisects for the spinodal between the unstable x `inside` and `end`; gives `end` if none. */
static double find_spinodal(const km_row *row, double inside, double end) {
  double outside = inside;
  for (int step = 1; step <= PROBES && instability_at(row, outside) > spinodal; step++) {
    outside = step == PROBES ? end : inside + (end - inside) * step / PROBES;
  }
  if (instability_at(row, outside) > spinodal) {
    return end;
  }
  for (int halving = 0; halving < HALVINGS; halving++) {
    const double middle = (inside + outside) / 2;
    *(instability_at(row, middle) > spinodal ? &inside : &outside) = middle;
  }
  return outside;
}

/* Cuts `part` out of a region. If the row can hold no more regions, `part` replaces all of it. */
static void cut_out(km_row *row, int region, km_region part) {
  const km_region whole = row->regions[region];
  const bool fits = row->region_count + 2 <= KM_MAX_REGIONS;
  const int before = fits && part.ends[0] > whole.ends[0];
  const int after = fits && part.ends[1] < whole.ends[1];
  km_region *current = row->regions + region;
  memmove(current + before + after, current,
          (size_t)(row->region_count - region) * sizeof *current);
  row->region_count += before + after;
  part.ends[0] = before ? part.ends[0] : whole.ends[0];
  part.ends[1] = after ? part.ends[1] : whole.ends[1];
  current[0].ends[1] = part.ends[0];
  current[before + after].ends[0] = part.ends[1];
  current[before] = part;
}

/* At a continuous transition the ordered phase is followed only to within the tolerance of the
 * spinodal. So a narrow unstable stretch beside another region is added to that region. */
static void mark_unstable_liquids(km_row *row) {
  for (int region = 0; region < row->region_count; region++) {
    km_region *current = &row->regions[region];
    const double x = find_unstable_point(row, current);
    if (isnan(x)) {
      continue;
    }
    const km_region part = {
        {find_spinodal(row, x, current->ends[0]), find_spinodal(row, x, current->ends[1])},
        current->phases,
        KM_UNKNOWN_UNSTABLE_LIQUID,
        KM_LIQUID,
        .worst_x = x};
    const bool is_first = part.ends[0] == current->ends[0] && region > 0;
    const bool is_last = part.ends[1] == current->ends[1] && region + 1 < row->region_count;
    if (part.ends[1] - part.ends[0] < 2 * row->problem->tolerance && is_first != is_last) {
      current->ends[is_last] = current[is_last ? 1 : -1].ends[is_first] = part.ends[is_first];
      current->is_moved[is_last] = true;
    } else {
      cut_out(row, region, part);
    }
    region--;
  }
}

/* The x at which a lost phase's free energy, extended linearly, meets that of the next region. */
static double find_crossing(const km_row *row, const km_equilibrium *last, const km_region *next,
                            int direction, double jump) {
  const double way = direction * row->problem->tolerance / 4;
  km_equilibrium near[3];
  km_row_equilibrium(row, last->x - way, &near[0]);
  km_row_equilibrium(row, next->ends[direction < 0], &near[1]);
  km_row_equilibrium(row, next->ends[direction < 0] + way, &near[2]);
  const double closing =
      km_equilibrium_value(row, last) - km_equilibrium_value(row, &near[0]) -
      (km_equilibrium_value(row, &near[2]) - km_equilibrium_value(row, &near[1]));
  return closing > 0 && isfinite(jump) ? last->x + way * jump / closing : next->ends[direction > 0];
}

/* A phase that ends while it is clearly the lowest must turn into a lower phase that was not found.
 * With a user's list of candidates that is expected, and counts only if a solve failed. */
static void mark_lost_phases(km_row *row) {
  const km_search_problem *problem = row->problem;
  for (int region = 0; region + 1 < row->region_count; region++) {
    km_equilibrium sides[2];
    const km_boundary boundary = km_row_boundary(row, region, sides);
    const int side = boundary.lost_side;
    const km_region *next = &row->regions[region + 1 - side];
    if (!boundary.is_limit || !(problem->is_complete || boundary.has_failure) ||
        !(boundary.jump > least_jump * problem->accuracy) || next->cause != KM_KNOWN) {
      continue;
    }
    km_region part = {.phases = next->phases, KM_UNKNOWN_LOST_PHASE, boundary.lost_branch};
    part.ends[side] = next->ends[side];
    part.ends[1 - side] = find_crossing(row, &sides[side], next, 1 - 2 * side, boundary.jump);
    if (part.ends[1] - part.ends[0] > problem->tolerance) {
      const int count = row->region_count;
      cut_out(row, region + 1 - side, part);
      region += row->region_count - count;
    }
  }
}

/* Whether the nearest state that missed a member's phase saw it melt, change or unbind. */
static bool ends_without_failure(const km_row *row, const km_member *member, double x) {
  const km_curve *curve = &row->curves[member->estimate.curve];
  bool ends = false;
  double least = 1;
  for (int index = 0; index < curve->absence_count; index++) {
    const km_state *absence = &row->search->states[curve->absences[index]];
    const double distance = km_search_distance(row->search, absence, x, row->y, member->phi);
    ends = distance < least ? absence->answer.finding == KM_STATE_ABSENT : ends;
    least = fmin(least, distance);
  }
  return ends;
}

/* A phase can be lost in composition too. A region is unknown if a tie line ends at the last phi to
 * which its phase was followed, and going on by 0.1 in phi would clearly lower the free energy.
 * Such an end is expected if the liquid is no candidate, since diluted phases give way to it. */
static void mark_open_tie_lines(km_row *row) {
  for (km_region *region = row->regions; region < row->regions + row->region_count; region++) {
    km_equilibrium stable;
    km_row_equilibrium(row, km_region_middle(region), &stable);
    for (const km_member *member = stable.members; member < stable.members + stable.count;
         member++) {
      if (!km_member_is_at_edge(member) || region->cause != KM_KNOWN ||
          (!row->problem->has_liquid && ends_without_failure(row, member, stable.x))) {
        continue;
      }
      km_surface further = member->estimate.surface;
      further.radius += 0.1;
      if (km_equilibrium_gap(row, &stable, &further, NULL) < -least_jump * row->problem->accuracy) {
        region->cause = KM_UNKNOWN_LOST_PHASE;
        region->lost_branch = member->estimate.branch;
      }
    }
  }
}

void km_row_mark_unknown(km_row *row) {
  if (row->rounds >= KM_MAX_ROW_ROUNDS || row->region_count == KM_MAX_REGIONS) {
    row->region_count = 1;
    row->regions[0] = (km_region){{row->range[0], row->range[1]}, .cause = KM_UNKNOWN_NO_END};
    return;
  }
  mark_lost_phases(row);
  mark_open_tie_lines(row);
  mark_unstable_liquids(row);
}
