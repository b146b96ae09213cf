#include "force.h"

#include <string.h>

#include "scft/thermodynamics.h"

/* Those that a quick solve at this accuracy puts within it of the plane are solved ten times finer.
 */
static const double coarsest = 1e-2;
/* With less of the first species, a lattice's cell is too large to solve in numbers. */
static const double least_copolymer = 0.05;

enum {
  LIQUID_STEPS = 400,
  MAX_COMPOSITIONS = 16
};

typedef struct contest {
  const km_mixture *mixture;
  double accuracy;
  const double *plane;
  int64_t count;
  entry *entries;
} contest;

/* Flory and Huggins's free energy and its tangent plane, written out anew. */
static void solve_liquid(const km_mixture *mixture, entry *own) {
  double c[KM_MAX_MONOMERS] = {0};
  const int count = km_species_count(mixture);
  for (int s = 0; s < count; s++) {
    const km_block *blocks = mixture->blocks + mixture->species[s].first_block;
    for (int b = 0; b < mixture->species[s].block_count; b++) {
      c[blocks[b].monomer] += own->phi[s] * blocks[b].length / km_species_size(mixture, s);
    }
  }
  double pressure = 0;
  for (int s = 0; s < count; s++) {
    const km_block *blocks = mixture->blocks + mixture->species[s].first_block;
    const double size = km_species_size(mixture, s);
    double field = 0;
    for (int at = 0; at < mixture->species[s].block_count * mixture->monomers; at++) {
      const km_block *block = &blocks[at / mixture->monomers];
      field += block->length / size * mixture->chi[block->monomer][at % mixture->monomers] *
               c[at % mixture->monomers];
    }
    own->plane[s] = log(own->phi[s]) / size + field;
    pressure += own->phi[s] * (1 / size + field / 2);
  }
  for (int s = 0; s < count; s++) {
    own->plane[s] = km_mixture_chain_size(mixture) * (own->plane[s] - pressure);
  }
}

/* With a pattern the start is warm. The pattern gets the solution, if the field is the target. */
static km_status solve(km_mixture *mixture, km_effort effort, km_miller_field *pattern,
                       entry *own) {
  for (int s = 0; s < km_species_count(mixture); s++) {
    mixture->species[s].amount = own->phi[s];
    own->plane[s] = NAN;
  }
  km_structure_solver solver;
  km_classification classification;
  km_status status = pattern->count > 0 ? km_structure_solve_from(mixture, &own->target, pattern,
                                                                  effort, &solver, &classification)
                                        : km_structure_solve_cold(mixture, &own->target, effort,
                                                                  &solver, &classification);
  if (status == KM_OK && classification.outcome == KM_OUTCOME_PHASE) {
    double phi[MAX_SPECIES];
    double mu[MAX_SPECIES];
    km_potential potential;
    status = km_potential_measure(solver.scft, NULL, phi, mu, &potential);
    for (int s = 0; s < km_species_count(mixture) && status == KM_OK; s++) {
      own->plane[s] = km_mixture_chain_size(mixture) *
                      (mu[s] / km_species_size(mixture, s) - potential.pressure);
    }
    status = status == KM_OK ? km_miller_field_get(solver.scft, pattern) : status;
  }
  km_structure_solver_close(&solver);
  return status == KM_ERROR_CONVERGENCE || status == KM_ERROR_INPUT ? KM_OK : status;
}

km_status solve_entry(km_context *context, const km_mixture *mixture, double accuracy, entry *own) {
  if (km_morphology_is_melt(own->target.structure)) {
    solve_liquid(mixture, own);
    return KM_OK;
  }
  km_mixture *copy = NULL;
  km_miller_field pattern = {0};
  km_status status = km_mixture_copy(context, mixture, &copy);
  status = status == KM_OK ? solve(copy, (km_effort){.accuracy = accuracy}, &pattern, own) : status;
  km_miller_field_release(&pattern);
  km_mixture_destroy(copy);
  return status;
}

static void set_gap(const contest *all, entry *own) {
  own->gap = 0;
  for (int s = 0; s < km_species_count(all->mixture); s++) {
    own->gap += own->phi[s] * (own->plane[s] - all->plane[s]);
  }
}

static km_status compete(km_context *worker, void *user, int64_t index) {
  const contest *all = user;
  entry *own = &all->entries[index];
  km_mixture *copy = NULL;
  km_miller_field pattern = {0};
  km_status status = km_mixture_copy(worker, all->mixture, &copy);
  km_effort effort = {coarsest, .is_quick = true};
  for (bool goes_on = true; goes_on && status == KM_OK;) {
    status = solve(copy, effort, &pattern, own);
    set_gap(all, own);
    goes_on = effort.is_quick && own->gap < effort.accuracy / 2 - 2 * all->accuracy;
    effort.accuracy = fmax(effort.accuracy / 10, all->accuracy);
    effort.is_quick = effort.accuracy > 1.01 * all->accuracy;
  }
  km_miller_field_release(&pattern);
  km_mixture_destroy(copy);
  return status;
}

/* Point `index` of a lattice with `steps` along each edge of the simplex, shrunk by `margin`. Says
 * whether there is such a point. */
static bool lattice_point(int species, int steps, double margin, int index, double *phi) {
  const int counts[MAX_SPECIES] = {steps - index % (steps + 1) - index / (steps + 1),
                                   index % (steps + 1), index / (steps + 1)};
  for (int s = 0; s < MAX_SPECIES; s++) {
    phi[s] = s < species ? margin / species + (1 - margin) * counts[s] / steps : 0;
  }
  return counts[0] >= 0 && (species > 1 || counts[1] == 0) && (species > 2 || counts[2] == 0);
}

static void find_lowest_liquid(const contest *all, entry *lowest) {
  *lowest = (entry){.gap = INFINITY};
  for (int index = 0; index < (LIQUID_STEPS + 1) * (LIQUID_STEPS + 1); index++) {
    entry own = {.target.structure = km_morphology_at(0)};
    if (lattice_point(km_species_count(all->mixture), LIQUID_STEPS, 1e-6, index, own.phi)) {
      solve_liquid(all->mixture, &own);
      set_gap(all, &own);
      *lowest = own.gap < lowest->gap ? own : *lowest;
    }
  }
}

/* Each monomer of the copolymers lies in the cores, their partners or the matrix, and a solvent
 * starts in the matrix. Choices that give the same structure twice are left out. */
static void list_entries(contest *all, const double *phi) {
  const uint64_t tethered = km_copolymer_monomers(all->mixture);
  for (int index = 1; km_morphology_at(index) != NULL; index++) {
    const km_morphology *structure = km_morphology_at(index);
    for (uint64_t pair = 0; pair < 256; pair++) {
      const km_domains domains = {pair % 16, 0, pair / 16};
      const uint64_t both = domains.core | domains.partner;
      if (domains.core != 0 && (domains.core & domains.partner) == 0 && (both & ~tethered) == 0 &&
          both != tethered &&
          (domains.partner == 0 ? !structure->is_alternating
                                : km_morphology_takes_partner(structure)) &&
          !(structure->is_mutual && domains.partner < domains.core)) {
        if (all->entries != NULL) {
          all->entries[all->count] =
              (entry){.target = {.structure = structure, .domains = domains}};
          memcpy(all->entries[all->count].phi, phi, sizeof all->entries->phi);
        }
        all->count++;
      }
    }
  }
}

static int list_compositions(int species, int count, const entry *given,
                             double phi[MAX_COMPOSITIONS][MAX_SPECIES]) {
  for (int index = 0; index < count; index++) {
    const double part = fmax(0, least_copolymer - given[index].phi[0]);
    for (int s = 0; s < MAX_SPECIES; s++) {
      phi[index][s] = (1 - part) * given[index].phi[s] + part * (s == 0);
    }
  }
  const int steps = species == 2 ? 5 : 3;
  for (int index = 0; index < (steps + 1) * (steps + 1) && species > 1; index++) {
    count += lattice_point(species, steps, 0.1 * species, index, phi[count]);
  }
  return count;
}

/* Cells in three dimensions come first, and go to the GPU if there is one. */
static int64_t put_small_last(contest *all) {
  int64_t large = 0;
  for (int64_t index = 0; index < all->count; index++) {
    const entry own = all->entries[index];
    if (km_lattice_dimension(own.target.structure->cell.lattice) == 3) {
      all->entries[index] = all->entries[large];
      all->entries[large++] = own;
    }
  }
  return all->count - large;
}

km_status find_lowest(km_worker_pool *workers, const km_mixture *mixture, double accuracy,
                      const double *plane, int count, const entry *given, entry *lowest,
                      int64_t *solves) {
  contest all = {mixture, accuracy, .plane = plane};
  double phi[MAX_COMPOSITIONS][MAX_SPECIES];
  const int compositions = list_compositions(km_species_count(mixture), count, given, phi);
  list_entries(&all, phi[0]);
  km_pool pool = {.context = mixture->context};
  KM_HOST_ARRAY(&pool, all.entries, all.count * compositions + 1);
  all.count = 0;
  for (int index = 0; index < compositions; index++) {
    list_entries(&all, phi[index]);
  }
  const int64_t small = put_small_last(&all);
  const km_task_counts counts = {.large = all.count - small, .small = small};
  const km_status status = km_worker_pool_run(workers, counts, compete, NULL, NULL, &all);
  find_lowest_liquid(&all, lowest);
  for (const entry *own = all.entries; own < all.entries + all.count; own++) {
    *lowest = own->gap < lowest->gap ? *own : *lowest;
  }
  *solves += all.count;
  km_pool_release(&pool);
  return status;
}
