#include "dft/fields/pairs.h"

#include <string.h>

#include "core/buffer.h"

static int64_t count_pairs(const km_pseudo *pseudo) {
  const int64_t projectors = km_projector_count(pseudo);
  return projectors * (projectors + 1) / 2;
}

/* The bare D joins projectors of equal l and m. */
static void pack_bare(const km_pseudo *pseudo, double *packed) {
  const int *l = pseudo->projector_momenta;
  for (int high = 0, high_start = 0; high < pseudo->projectors; high_start += 2 * l[high++] + 1) {
    for (int low = 0, low_start = 0; low <= high; low_start += 2 * l[low++] + 1) {
      for (int m = 0; l[low] == l[high] && m <= 2 * l[low]; m++) {
        const int row = high_start + m;
        packed[row * (row + 1) / 2 + low_start + m] =
            pseudo->strengths[low * pseudo->projectors + high];
      }
    }
  }
}

static km_status make_strengths(km_pool *pool, km_pairs *pairs) {
  const km_atoms *atoms = pairs->sites->atoms;
  double *bare = NULL;
  KM_HOST_ARRAY(pool, bare, pairs->count);
  for (int index = 0; index < atoms->kinds; index++) {
    const km_pair_kind *kind = &pairs->kinds[index];
    for (int64_t value = 0; value < kind->count; value += count_pairs(atoms->pseudos[index])) {
      pack_bare(atoms->pseudos[index], bare + kind->first + value);
    }
  }
  KM_UPLOADED_ARRAY(pool, pairs->bare, bare, pairs->count);
  KM_DEVICE_ARRAY(pool, pairs->strengths, pairs->count);
  KM_DEVICE_ARRAY(pool, pairs->density_matrices, pairs->count);
  return KM_OK;
}

static const double *list_positions(const km_pairs *pairs, int kind) {
  const km_site_kind *own = &pairs->sites->kinds[kind];
  for (int64_t member = 0; member < own->count; member++) {
    memcpy(pairs->vectors[member], pairs->sites->atoms->positions[own->members[member]],
           sizeof *pairs->vectors);
  }
  return pairs->vectors[0];
}

static km_status augment_kind(km_pairs *pairs, int index, double limit) {
  const km_sites *sites = pairs->sites;
  const km_grid *grid = sites->grid;
  km_pair_kind *kind = &pairs->kinds[index];
  KM_TRY(km_radial_species(grid->context, sites->kinds[index].pseudo, limit, &kind->species));
  if (kind->species == NULL) {
    return KM_OK;
  }
  pairs->overlaps[index] = km_species_overlaps(kind->species);
  km_augmentation_options options;
  km_augmentation_options_init(&options);
  options.components = pairs->spins;
  options.half_sphere = true;
  return km_augmentation_create(grid->context, kind->species, grid->waves, grid->host_miller,
                                (const double *)sites->atoms->cell, sites->kinds[index].count,
                                list_positions(pairs, index), &options, &kind->augmentation);
}

km_status km_pairs_create(km_pool *pool, const km_sites *sites, int spins, double limit,
                          km_pairs *pairs) {
  const km_atoms *atoms = sites->atoms;
  *pairs = (km_pairs){.sites = sites, .spins = spins};
  KM_HOST_ARRAY(pool, pairs->kinds, atoms->kinds);
  KM_HOST_ARRAY(pool, pairs->overlaps, atoms->kinds);
  KM_HOST_ARRAY(pool, pairs->vectors, atoms->count);
  for (int index = 0; index < atoms->kinds; index++) {
    km_pair_kind *kind = &pairs->kinds[index];
    kind->first = pairs->count;
    kind->count = spins * sites->kinds[index].count * count_pairs(atoms->pseudos[index]);
    pairs->count += kind->count;
    if (kind->count > 0) {
      KM_TRY(augment_kind(pairs, index, limit));
    }
  }
  return make_strengths(pool, pairs);
}

void km_pairs_release(km_pairs *pairs) {
  for (int index = 0; pairs->kinds != NULL && index < pairs->sites->atoms->kinds; index++) {
    km_augmentation_destroy(pairs->kinds[index].augmentation);
    km_species_destroy(pairs->kinds[index].species);
  }
  *pairs = (km_pairs){0};
}

/* Moves `index` to the next kind that has augmentation charges, if there is one. Start at -1. */
static km_augmentation *next_augmented(const km_pairs *pairs, int *index) {
  while (++*index < pairs->sites->atoms->kinds) {
    if (pairs->kinds[*index].augmentation != NULL) {
      return pairs->kinds[*index].augmentation;
    }
  }
  return NULL;
}

static km_buffer view_of(const km_pairs *pairs, const void *data, int64_t bytes) {
  return (km_buffer){
      .pool.context = pairs->sites->grid->context, .data = (void *)data, .bytes = bytes};
}

static km_buffer matrices_of(const km_pairs *pairs, int index, const double *values) {
  const km_pair_kind *kind = &pairs->kinds[index];
  return view_of(pairs, values + kind->first, kind->count * (int64_t)sizeof *values);
}

static km_buffer fields_of(const km_pairs *pairs, const km_complex *fields) {
  return view_of(pairs, fields, pairs->spins * pairs->sites->grid->waves * (int64_t)sizeof *fields);
}

km_status km_pairs_move(km_pairs *pairs) {
  km_augmentation *augmentation = NULL;
  for (int index = -1; (augmentation = next_augmented(pairs, &index)) != NULL;) {
    KM_TRY(km_augmentation_set_cell(augmentation, (const double *)pairs->sites->atoms->cell));
    KM_TRY(km_augmentation_set_positions(augmentation, list_positions(pairs, index)));
  }
  return KM_OK;
}

km_status km_pairs_set_potential(km_pairs *pairs, const km_complex *potential) {
  KM_TRY(km_device_copy(pairs->sites->grid->context, pairs->strengths, pairs->bare,
                        pairs->count * (int64_t)sizeof(double)));
  const km_buffer fields = fields_of(pairs, potential);
  km_augmentation *augmentation = NULL;
  for (int index = -1; (augmentation = next_augmented(pairs, &index)) != NULL;) {
    km_buffer strengths = matrices_of(pairs, index, pairs->strengths);
    KM_TRY(km_augmentation_add_d_matrices(augmentation, &fields, &strengths));
  }
  return KM_OK;
}

km_status km_pairs_add_density(km_pairs *pairs, km_complex *density) {
  km_buffer fields = fields_of(pairs, density);
  km_augmentation *augmentation = NULL;
  for (int index = -1; (augmentation = next_augmented(pairs, &index)) != NULL;) {
    const km_buffer matrices = matrices_of(pairs, index, pairs->density_matrices);
    KM_TRY(km_augmentation_add_density(augmentation, &matrices, &fields));
  }
  return KM_OK;
}

km_status km_pairs_add_forces(km_pairs *pairs, const km_complex *potential, double (*forces)[3]) {
  const km_buffer fields = fields_of(pairs, potential);
  km_augmentation *augmentation = NULL;
  for (int index = -1; (augmentation = next_augmented(pairs, &index)) != NULL;) {
    const km_site_kind *kind = &pairs->sites->kinds[index];
    const km_buffer matrices = matrices_of(pairs, index, pairs->density_matrices);
    KM_TRY(km_augmentation_forces(augmentation, &matrices, &fields, (double *)pairs->vectors));
    for (int64_t i = 0; i < 3 * kind->count; i++) {
      forces[kind->members[i / 3]][i % 3] += pairs->vectors[i / 3][i % 3];
    }
  }
  return KM_OK;
}

km_status km_pairs_add_stress(km_pairs *pairs, const km_complex *potential, double stress[3][3]) {
  const km_buffer fields = fields_of(pairs, potential);
  km_augmentation *augmentation = NULL;
  for (int index = -1; (augmentation = next_augmented(pairs, &index)) != NULL;) {
    const km_buffer matrices = matrices_of(pairs, index, pairs->density_matrices);
    double own[9];
    KM_TRY(km_augmentation_stress(augmentation, &matrices, &fields, own));
    for (int i = 0; i < 9; i++) {
      stress[i / 3][i % 3] += own[i];
    }
  }
  return KM_OK;
}
