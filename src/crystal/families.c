/* An operation (R, t) relates the coefficients of an invariant field by
 *
 *   c(G R) = c(G) exp(i G.t),
 *
 * and cancels a star if it gives one wave two phases. One sweep over the table of waves finds each
 * family at its first wave, the root. The table leaves out the waves that differ from an earlier
 * one only in their signs, which is 7 of 8 for most groups. */
#include "crystal/families.h"

#include <stdlib.h>
#include <string.h>

/* A wave's key has its three indices as digits in this base, so keys sort as the waves do. */
#define KEY_BASE (INT64_C(1) << 21)
/* A wave is well inside the Brillouin zone if it is this part of the way short of every face. */
static const double zone_margin = 1e-3;

typedef struct sweep {
  km_basis *basis;
  km_pool *scratch;
  km_symmetry *translations; /* the operations that do not rotate, less the identity */
  int translation_count;
  /* These rotations, followed by reversals, give all of a family's waves. */
  int turn_count;
  const km_symmetry *turns[KM_MAX_ROTATIONS];
  int64_t keys[KM_MAX_ROTATIONS][3]; /* of the rows of each rotation */
  int64_t largest_index;             /* Waves up to this index have a key after any rotation. */
  int32_t family_count, capacity;
  km_family *families;
} sweep;

/* What the rotations do to a root. */
typedef struct trace {
  int to_label;    /* the rotation that gives the wave whose shortest image is greatest */
  int to_opposite; /* one that gives the root's negative, or -1 */
  int fixing;      /* how many leave the root as it is */
  bool is_cancelled;
} trace;

static km_status split_group(sweep *work) {
  km_basis *basis = work->basis;
  const km_symmetry *operations = km_group_operations(basis->group);
  KM_HOST_ARRAY(work->scratch, work->translations, km_group_order(basis->group));
  for (int64_t i = 0; i < km_group_order(basis->group); i++) {
    int known = 0;
    while (known < basis->rotation_count &&
           memcmp(basis->rotations[known].rotation, operations[i].rotation,
                  sizeof operations[i].rotation) != 0) {
      known++;
    }
    if (known == basis->rotation_count) {
      basis->rotations[basis->rotation_count++] = operations[i];
    } else if (known == 0) {
      work->translations[work->translation_count++] = operations[i];
    }
  }
  return KM_OK;
}

/* Gives the axes whose columns have opposite signs in two rotations, or -1 if they differ in more.
 */
static int reversed_columns(const km_symmetry *first, const km_symmetry *second) {
  int axes = 0;
  for (int b = 0; b < 3; b++) {
    bool is_same = true;
    bool is_opposite = true;
    for (int a = 0; a < 3; a++) {
      is_same = is_same && first->rotation[a][b] == second->rotation[a][b];
      is_opposite = is_opposite && first->rotation[a][b] == -second->rotation[a][b];
    }
    if (!is_same && !is_opposite) {
      return -1;
    }
    axes |= is_opposite << b;
  }
  return axes;
}

/* Reads the axes whose indices lie in the upper half as a number, which is less for earlier waves.
 */
static int lateness(int upper) {
  return (upper & 1) << 2 | (upper & 2) | upper >> 2;
}

/* Fills in the basis's reversals and extent, and returns a bit for each set of reversible axes. */
static int list_reversals(km_basis *basis) {
  int possible = 0;
  for (int i = 0; i < 2 * basis->rotation_count; i++) {
    const int columns = reversed_columns(&basis->rotations[0], &basis->rotations[i / 2]);
    const int axes = i % 2 == 0 ? columns : columns ^ 7;
    possible |= columns < 0 ? 0 : 1 << axes;
    for (int pattern = 0; columns >= 0 && pattern < 64; pattern++) {
      const int moved = axes & ~(pattern / 8);
      km_reversal *best = &basis->reversals[pattern / 8][pattern % 8];
      if (lateness(pattern % 8 ^ moved) < lateness(pattern % 8 ^ best->axes)) {
        *best = (km_reversal){(uint8_t)moved, (uint8_t)(i / 2), i % 2 == 1};
      }
    }
  }
  for (int axis = 0; axis < 3; axis++) {
    const int32_t size = basis->search.size[axis];
    const bool is_halved = (basis->reversals[0][1 << axis].axes >> axis & 1) != 0;
    basis->extent[axis] = is_halved ? size / 2 + 1 : size;
  }
  return possible;
}

static void list_turns(sweep *work) {
  km_basis *basis = work->basis;
  const int possible = list_reversals(basis);
  int largest = 1;
  for (int i = 0; i < basis->rotation_count; i++) {
    const km_symmetry *own = &basis->rotations[i];
    bool is_new = true;
    for (int turn = 0; turn < work->turn_count; turn++) {
      const int axes = reversed_columns(work->turns[turn], own);
      is_new = is_new && (axes < 0 || (possible >> axes & 1) == 0);
    }
    work->turns[work->turn_count] = own;
    work->turn_count += is_new;
    for (int entry = 0; entry < 9; entry++) {
      const int value = own->rotation[entry / 3][entry % 3];
      work->keys[i][entry / 3] = work->keys[i][entry / 3] * KEY_BASE + value;
      largest = (int)km_max(largest, abs(value));
    }
  }
  work->largest_index = KEY_BASE / 8 / largest;
}

/* Whether a shortest image stays one under every rotation, and has a key. */
static bool is_well_inside(const sweep *work, const int32_t image[3]) {
  const km_image_search *zone = &work->basis->search;
  const double wave[3] = {image[0], image[1], image[2]};
  bool is_inside = true;
  for (int a = 0; a < 3; a++) {
    is_inside &= abs(image[a]) < work->largest_index;
    is_inside &= !zone->is_diagonal || image[a] != zone->size[a] - image[a];
  }
  for (int i = 0; !zone->is_diagonal && i < KM_IMAGE_SHIFTS; i++) {
    is_inside &= fabs(km_dot3(zone->normal[i], wave)) + zone->tolerance <
                 (1 - zone_margin) * zone->square[i];
  }
  return is_inside;
}

static void note_fixed(const km_symmetry *operation, const int32_t root[3], trace *star) {
  star->fixing++;
  star->is_cancelled |= km_phase_shift(operation, root) != 0;
}

static trace trace_by_keys(const sweep *work, const int32_t root[3], const int32_t image[3]) {
  trace star = {.to_opposite = -1};
  const int64_t own = (image[0] * KEY_BASE + image[1]) * KEY_BASE + image[2];
  int64_t greatest = own;
  for (int i = 0; i < work->basis->rotation_count; i++) {
    const int64_t *rows = work->keys[i];
    const int64_t key = image[0] * rows[0] + image[1] * rows[1] + image[2] * rows[2];
    star.to_label = key > greatest ? i : star.to_label;
    greatest = km_max(greatest, key);
    star.to_opposite = key == -own ? i : star.to_opposite;
    if (key == own) {
      note_fixed(&work->basis->rotations[i], root, &star);
    }
  }
  return star;
}

/* On the zone's surface, each rotated wave needs its own search for the shortest image. */
static trace trace_by_images(const km_basis *basis, const int32_t root[3]) {
  trace star = {.to_opposite = -1};
  int32_t opposite[3];
  int32_t greatest[3] = {INT32_MIN, 0, 0};
  km_wrap_wave(basis->search.size, (int32_t[3]){-root[0], -root[1], -root[2]}, opposite);
  for (int i = 0; i < basis->rotation_count; i++) {
    int32_t wave[3];
    km_rotate_wave(basis->search.size, &basis->rotations[i], root, wave);
    star.to_opposite = memcmp(wave, opposite, sizeof wave) == 0 ? i : star.to_opposite;
    if (memcmp(wave, root, sizeof wave) == 0) {
      note_fixed(&basis->rotations[i], root, &star);
    }
    km_shortest_image(&basis->search, wave, wave);
    if (km_wave_is_greater(wave, greatest)) {
      memcpy(greatest, wave, sizeof wave);
      star.to_label = i;
    }
  }
  return star;
}

/* Gives the root's phase, in units of pi / denominator. The label's phase is first made zero. A
 * closed star is then made real: it is divided by the square root of the phase factor of -label,
 * taken with a phase in (-pi / 2, pi / 2]. */
static uint16_t root_phase(const km_basis *basis, const int32_t root[3], const trace *star) {
  const int denominator = basis->denominator;
  const int label = km_phase_shift(&basis->rotations[star->to_label], root);
  int half = 0;
  if (star->to_opposite >= 0) {
    const int opposite = km_phase_shift(&basis->rotations[star->to_opposite], root);
    half = (opposite + 2 * (denominator - label)) % denominator;
    half -= 2 * half > denominator ? denominator : 0;
  }
  return (uint16_t)((4 * denominator - 2 * label - half) % (2 * denominator));
}

/* Fills in a family's entries. */
static void mark_family(const sweep *work, const int32_t root[3], km_wave_entry own) {
  const km_basis *basis = work->basis;
  for (int turn = 0; turn < work->turn_count; turn++) {
    int32_t index[3];
    km_reversal reversal;
    km_rotate_wave(basis->search.size, work->turns[turn], root, index);
    km_wave_entry *target = km_basis_entry(basis, index, &reversal);
    km_wave_entry entry = own;
    if (own.function >= 0) {
      entry = km_turn_entry(basis, entry, 2 * km_phase_shift(work->turns[turn], root));
      entry = km_turn_entry(basis, entry,
                            2 * km_phase_shift(&basis->rotations[reversal.rotation], index));
    }
    *target = reversal.is_conjugate ? km_conjugate_entry(basis, entry) : entry;
  }
}

static km_status make_room(sweep *work, int64_t capacity) {
  const km_family *old = work->families;
  work->capacity = (int32_t)km_min(capacity, INT32_MAX);
  KM_HOST_ARRAY(work->scratch, work->families, work->capacity);
  if (old != NULL) {
    memcpy(work->families, old, (size_t)work->family_count * sizeof *old);
  }
  return KM_OK;
}

static km_status add_family(sweep *work, const int32_t root[3]) {
  km_basis *basis = work->basis;
  KM_TRY(work->family_count < work->capacity ? KM_OK : make_room(work, 2L * work->capacity));
  km_family *own = &work->families[work->family_count];
  km_shortest_image(&basis->search, root, own->label);
  trace star = is_well_inside(work, own->label) ? trace_by_keys(work, root, own->label)
                                                : trace_by_images(basis, root);
  for (int i = 0; i < work->translation_count; i++) {
    star.is_cancelled |= km_phase_shift(&work->translations[i], root) != 0;
  }
  if (star.to_label != 0) {
    km_rotate_wave(basis->search.size, &basis->rotations[star.to_label], root, own->label);
    km_shortest_image(&basis->search, own->label, own->label);
  }
  own->star_size = (uint8_t)(basis->rotation_count / km_max(star.fixing, 1));
  own->is_closed = star.to_opposite >= 0;
  own->is_cancelled = star.is_cancelled;
  const bool has_phase = !star.is_cancelled && basis->denominator > 1;
  mark_family(work, root,
              (km_wave_entry){star.is_cancelled ? -1 : work->family_count,
                              has_phase ? root_phase(basis, root, &star) : 0, own->star_size,
                              own->is_closed ? 0 : 1});
  work->family_count++;
  const int stars = own->is_closed ? 1 : 2;
  basis->star_count += stars;
  basis->function_count += star.is_cancelled ? 0 : stars;
  basis->live_waves += star.is_cancelled ? 0 : stars * own->star_size;
  return KM_OK;
}

/* Where an index is its own negative, some entries stand for no wave, and stay empty. */
static km_status find_families(sweep *work) {
  km_basis *basis = work->basis;
  const int32_t *extent = basis->extent;
  KM_HOST_ARRAY(&basis->pool, basis->waves, km_entry_count(basis));
  /* Families on the planes of symmetry have fewer entries, so there are a few more than this. */
  const int64_t least = km_entry_count(basis) / km_max(work->turn_count, 1);
  KM_TRY(make_room(work, km_min(least + least / 4 + 8, km_entry_count(basis))));
  const km_wave_entry *entry = basis->waves;
  int32_t root[3];
  for (root[0] = 0; root[0] < extent[0]; root[0]++) {
    for (root[1] = 0; root[1] < extent[1]; root[1]++) {
      for (root[2] = 0; root[2] < extent[2]; root[2]++, entry++) {
        km_reversal reversal;
        const bool is_root =
            entry->star_size == 0 && km_basis_entry(basis, root, &reversal) == entry;
        KM_TRY(is_root ? add_family(work, root) : KM_OK);
      }
    }
  }
  return KM_OK;
}

km_status km_families_find(km_basis *basis, km_pool *scratch, km_families *families) {
  sweep work = {.basis = basis, .scratch = scratch};
  KM_TRY(split_group(&work));
  list_turns(&work);
  KM_TRY(find_families(&work));
  *families = (km_families){work.family_count, work.families};
  return KM_OK;
}
