/* Listing the candidates, and finding each one's relatives and tier. */
#include "scft/diagram/candidates.h"

#include "crystal/cell.h"

/* A choice of domains is skipped where its chi / chi_spinodal is under this fraction of another
 * choice's, since its seed would turn into the other. */
static const double least_share = 0.6;

/* A cell is small if its volume is under this, with the main peak's spacing as unit length. */
static const double small_cell = 6;

enum {
  STEPS = 4 /* The modes are taken on a grid with this many intervals along each axis. */
};

km_status km_candidates_open(km_pool *pool, const km_plane *plane, km_mixture *scratch,
                             km_candidates *candidates) {
  *candidates = (km_candidates){.pool = pool, .plane = plane};
  const double(*ranges)[2] = plane->ranges;
  for (int row = 0; row <= (ranges[1][0] < ranges[1][1] ? STEPS : 0); row++) {
    for (int step = 0; step <= (plane->is_triangle ? STEPS - row : STEPS); step++) {
      KM_TRY(km_plane_place(plane, ranges[0][0] + (ranges[0][1] - ranges[0][0]) * step / STEPS,
                            ranges[1][0] + (ranges[1][1] - ranges[1][0]) * row / STEPS, scratch));
      km_rpa rpa;
      KM_TRY(km_rpa_open(pool, scratch, &rpa));
      km_domains_from_modes(&rpa, &candidates->suggested);
      /* A blend may separate, so the modes with equal amounts of all species count too. */
      for (int s = 0; s < km_species_count(scratch); s++) {
        rpa.phi[s] = 1.0 / km_species_count(scratch);
      }
      km_domains_from_modes(&rpa, &candidates->suggested);
    }
  }
  return KM_OK;
}

int km_candidates_find(const km_candidates *candidates, const km_morphology *structure,
                       km_domains domains) {
  const uint64_t tethered = km_copolymer_monomers(candidates->plane->mixture);
  for (int index = 0; index < candidates->count; index++) {
    const km_target *target = &candidates->list[index].target;
    const uint64_t straight =
        (target->domains.core ^ domains.core) | (target->domains.partner ^ domains.partner);
    const uint64_t crossed =
        (target->domains.core ^ domains.partner) | (target->domains.partner ^ domains.core);
    if (target->structure == structure && target->domains.shell == domains.shell &&
        ((straight & tethered) == 0 || (structure->is_mutual && (crossed & tethered) == 0))) {
      return index;
    }
  }
  return -1;
}

km_status km_candidates_add(km_candidates *candidates, const char *name, const km_target *target,
                            const km_domain_choices *choices) {
  km_group *group = NULL;
  KM_TRY(km_target_group(candidates->pool->context, target, &group));
  const int64_t order = km_group_order(group);
  km_group_destroy(group);
  for (const km_domains *choice = choices->list; choice < choices->list + choices->count;
       choice++) {
    if (km_candidates_find(candidates, target->structure, *choice) < 0) {
      KM_GROW(candidates->pool, candidates->list, candidates->count, candidates->capacity);
      candidates->list[candidates->count] = (km_candidate){name, *target, order};
      candidates->list[candidates->count++].target.domains = *choice;
    }
  }
  return KM_OK;
}

km_status km_candidates_add_all(km_candidates *candidates) {
  candidates->has_liquid = true;
  candidates->is_complete = true;
  for (int index = 1; km_morphology_at(index) != NULL; index++) {
    const km_target target = {.structure = km_morphology_at(index)};
    km_domain_choices choices;
    if (km_domains_choose(candidates->plane->mixture, target.structure, (km_domains){0},
                          &candidates->suggested, &choices) == KM_OK) {
      KM_TRY(km_candidates_add(candidates, target.structure->name, &target, &choices));
    }
  }
  return KM_OK;
}

/* Finds the branches of a relative: the one with the same domains or, for layers, all of them. */
static km_branch_relative find_relative(const km_candidates *candidates, const km_target *target,
                                        const km_relative *relative) {
  const km_morphology *structure = NULL;
  km_branch_relative found = {.advantage = relative->advantage, relative->kinship};
  if (relative->name == NULL ||
      km_morphology_find(candidates->pool->context, relative->name, &structure) != KM_OK) {
    return found;
  }
  if (structure->cell.lattice != KM_LATTICE_LAMELLAR) {
    found.first = km_candidates_find(candidates, structure, target->domains);
    found.count = found.first >= 0;
    return found;
  }
  for (int index = 0; index < candidates->count; index++) {
    if (candidates->list[index].target.structure == structure &&
        (found.count == 0 || index == found.first + found.count)) {
      found.first = found.count++ == 0 ? index : found.first;
    }
  }
  return found;
}

/* A branch comes one tier after its relatives. */
static km_tier tier_of(const km_candidates *candidates, int index) {
  const km_branch *branch = &candidates->branches[index];
  const km_lattice lattice = candidates->list[index].target.structure->cell.lattice;
  int tier = km_lattice_dimension(lattice) < 3 ? KM_TIER_SCAN : KM_TIER_SIMPLE;
  for (int relative = 0; relative < branch->relative_count; relative++) {
    const int next = (int)tier_of(candidates, branch->relatives[relative].first) + 1;
    tier = next > tier ? next : tier;
  }
  return tier > KM_TIER_ALL ? KM_TIER_ALL : (km_tier)tier;
}

km_status km_candidates_link(km_candidates *candidates) {
  KM_HOST_ARRAY(candidates->pool, candidates->branches, candidates->count + 1);
  for (int index = 0; index < candidates->count; index++) {
    const km_target *target = &candidates->list[index].target;
    km_branch *branch = &candidates->branches[index];
    *branch = (km_branch){.structure = index,
                          .group = index,
                          .core = target->domains.core,
                          .partner = target->domains.partner,
                          .is_network = target->structure->sites[0].volume == 0,
                          .is_layered = target->structure->cell.lattice == KM_LATTICE_LAMELLAR,
                          .is_small_packing =
                              target->structure->sites[0].volume > 0 &&
                              km_lattice_dimension(target->structure->cell.lattice) == 3 &&
                              km_cell_volume(&target->structure->cell) < small_cell};
    for (int other = index - 1; other >= 0 && target->group == NULL; other--) {
      const km_target *earlier = &candidates->list[other].target;
      if (earlier->group == NULL &&
          strcmp(earlier->structure->group, target->structure->group) == 0) {
        branch->group = other;
        branch->structure = earlier->structure == target->structure ? other : branch->structure;
      }
    }
    for (int relative = 0; relative < KM_MAX_RELATIVES; relative++) {
      branch->relatives[branch->relative_count] =
          find_relative(candidates, target, &target->structure->relatives[relative]);
      branch->relative_count += branch->relatives[branch->relative_count].count > 0;
    }
    branch->starts_everywhere =
        branch->relative_count == 0 || branch->relatives->kinship == KM_RELATIVE_MAY_MELT;
  }
  for (int index = 0; index < candidates->count; index++) {
    candidates->branches[index].tier = tier_of(candidates, index);
  }
  return KM_OK;
}

static double instability_of(const km_rpa *rpa, km_target target, uint64_t core) {
  target.domains = core == 0 ? target.domains : (km_domains){.core = core};
  return km_target_wave(rpa, &target).chi_over_spinodal;
}

static double weigh_domains(const km_candidates *candidates, const km_rpa *rpa,
                            const km_target *target) {
  double ratio = instability_of(rpa, *target, 0);
  if (target->domains.partner != 0) {
    ratio =
        fmin(ratio, 2 * instability_of(rpa, *target, target->domains.core | target->domains.shell));
    ratio = fmin(ratio, 2 * instability_of(rpa, *target, target->domains.partner));
  }
  const km_domain_choices *suggested = &candidates->suggested;
  for (int index = 0; index < suggested->count && candidates->is_complete; index++) {
    if (suggested->list[index].partner == 0 &&
        ratio < least_share * instability_of(rpa, *target, suggested->list[index].core)) {
      return 0;
    }
  }
  return ratio;
}

km_status km_candidate_instability(const km_candidates *candidates, int index,
                                   const km_mixture *mixture, double *instability) {
  KM_SCOPED_POOL(pool, mixture->context);
  km_rpa rpa;
  KM_TRY(km_rpa_open(&pool, mixture, &rpa));
  *instability = weigh_domains(candidates, &rpa, &candidates->list[index].target);
  return KM_OK;
}
