#include "scft/propagation/chains.h"

#include <string.h>

#include "core/arithmetic.h"

/* The state of the search for one polymer's distinct propagators. */
typedef struct search {
  km_pool *pool;
  const km_mixture *mixture;
  const km_mixture_species *species;
  km_chains *chains;
  km_source *found; /* [blocks]: the sources of the propagator that is being identified */
  int *powers;      /* [propagators]: how often each occurs among those sources */
  double ds;
} search;

static km_status find_or_add_propagator(search *s, const km_block *block, int count, int *index) {
  km_chains *chains = s->chains;
  const size_t bytes = (size_t)count * sizeof *s->found;
  for (*index = 0; *index < chains->propagator_count; ++*index) {
    const km_unique_propagator *known = &chains->propagators[*index];
    if (known->monomer == block->monomer && known->contour.length == block->length &&
        known->source_count == count && memcmp(known->sources, s->found, bytes) == 0) {
      return KM_OK;
    }
  }
  const km_integrator *integrator = km_integrator_for(s->mixture->model);
  const km_contour contour = {integrator, block->length,
                              .steps = (int)integrator->step_count(block->length, s->ds)};
  km_source *sources = NULL;
  KM_HOST_ARRAY(s->pool, sources, count);
  chains->propagators[chains->propagator_count++] =
      (km_unique_propagator){block->monomer, contour, memcpy(sources, s->found, bytes), count};
  chains->most_steps = (int)km_max(chains->most_steps, contour.steps);
  return KM_OK;
}

/* Gives the direction in which a block arrives at a vertex, or -1 if the two do not touch. */
static int arrival(const km_block *block, int vertex) {
  return block->vertices[1] == vertex ? 0 : block->vertices[0] == vertex ? 1 : -1;
}

/* Finds or adds a block's propagator in one direction, after doing so for all of its sources. */
static km_status identify(search *s, int block, int direction) {
  int(*propagator_of)[2] = s->chains->propagator_of;
  if (propagator_of[block][direction] >= 0) {
    return KM_OK;
  }
  const km_block *blocks = s->mixture->blocks;
  const int vertex = blocks[block].vertices[direction];
  const int first = s->species->first_block;
  const int end = first + s->species->block_count;
  for (int other = first; other < end; other++) {
    if (other != block && arrival(&blocks[other], vertex) >= 0) {
      KM_TRY(identify(s, other, arrival(&blocks[other], vertex)));
    }
  }
  /* The sources are listed in the order of their numbers, so that equal products compare equal. */
  for (int other = first; other < end; other++) {
    if (other != block && arrival(&blocks[other], vertex) >= 0) {
      s->powers[propagator_of[other][arrival(&blocks[other], vertex)]]++;
    }
  }
  int count = 0;
  for (int source = 0; source < s->chains->propagator_count; source++) {
    if (s->powers[source] > 0) {
      s->found[count++] = (km_source){source, s->powers[source]};
      s->powers[source] = 0;
    }
  }
  return find_or_add_propagator(s, &blocks[block], count, &propagator_of[block][direction]);
}

static void add_to_block(km_chains *chains, int species, int index, const km_block *block) {
  const int *propagators = chains->propagator_of[index];
  const int low = propagators[0] < propagators[1] ? propagators[0] : propagators[1];
  const int high = propagators[0] + propagators[1] - low;
  int at = 0;
  while (at < chains->unique_block_count && (chains->unique_blocks[at].species != species ||
                                             chains->unique_blocks[at].propagators[0] != low ||
                                             chains->unique_blocks[at].propagators[1] != high)) {
    at++;
  }
  if (at == chains->unique_block_count) {
    chains->unique_blocks[chains->unique_block_count++] =
        (km_unique_block){species, block->monomer, block->length, 0, {low, high}};
  }
  chains->unique_blocks[at].copies++;
  chains->unique_block_of[index] = at;
}

km_status km_chains_build(km_pool *pool, const km_mixture *mixture, double ds, km_chains *chains) {
  KM_TRY(km_mixture_check_contour(mixture, ds));
  const int64_t blocks = mixture->block_count;
  *chains = (km_chains){0};
  search s = {.pool = pool, .mixture = mixture, .chains = chains, .ds = ds};
  KM_HOST_ARRAY(pool, chains->propagators, 2 * blocks);
  KM_HOST_ARRAY(pool, chains->unique_blocks, blocks);
  KM_HOST_ARRAY(pool, chains->unique_block_of, blocks);
  KM_HOST_ARRAY(pool, chains->propagator_of, blocks);
  KM_HOST_ARRAY(pool, s.found, blocks);
  KM_HOST_ARRAY(pool, s.powers, 2 * blocks);
  memset(chains->propagator_of, -1, (size_t)blocks * sizeof *chains->propagator_of);
  for (int species = 0; species < km_species_count(mixture); species++) {
    s.species = &mixture->species[species];
    for (int b = s.species->first_block; b < s.species->first_block + s.species->block_count; b++) {
      if (species < mixture->polymers) {
        KM_TRY(identify(&s, b, 0));
        KM_TRY(identify(&s, b, 1));
      }
      add_to_block(chains, species, b, &mixture->blocks[b]);
    }
  }
  return KM_OK;
}
