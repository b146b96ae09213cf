/* The tables of a symmetry-adapted basis: families.c and stars.c build them, and basis.c reads
 * them. The rules are in docs/conventions.md. */
#ifndef KM_CRYSTAL_BASIS_H
#define KM_CRYSTAL_BASIS_H

#include "core/memory.h"
#include "crystal/group.h"
#include "crystal/image.h"

typedef struct km_wave_entry {
  int32_t function; /* the first basis function of the wave's star or pair; -1 if cancelled */
  uint16_t phase;   /* the wave's coefficient is phasors[phase] / sqrt(star_size) */
  uint8_t star_size;
  int8_t invert; /* as in km_star */
} km_wave_entry;

typedef struct km_star_entry {
  int32_t label[3]; /* the shortest image of the wave that names the star */
  int32_t begin;
} km_star_entry;

/* Takes a wave G to G R, where the rotation R only reverses axes, and then perhaps to -G R. */
typedef struct km_reversal {
  uint8_t axes;     /* has a bit for each index that changes its sign in the end */
  uint8_t rotation; /* in km_basis.rotations */
  bool is_conjugate;
} km_reversal;

struct km_basis {
  km_pool pool;
  km_group *group;
  km_mesh mesh;
  km_image_search search;

  /* One operation for each rotation. The group is these, combined with its pure translations. */
  km_symmetry rotations[KM_MAX_ROTATIONS];
  int rotation_count;

  int64_t star_count, function_count;
  int64_t live_waves; /* the number of waves in stars that are not cancelled */
  /* Of the waves that reversals relate, only the first in the spectrum has an entry. The reversal
   * to it depends on which indices are their own negatives, and which lie in the upper half. */
  km_reversal reversals[8][8];
  int32_t extent[3];
  km_wave_entry *waves; /* [extent[0]][extent[1]][extent[2]] */
  km_star_entry *stars; /* A last entry holds only `begin`. */
  int8_t *inverts;      /* [stars], as in km_star */
  int32_t *function_stars;
  int denominator;
  km_complex *phasors; /* exp(i pi k / denominator): a closed star needs half steps */
  double inverse_roots[2 * KM_MAX_ROTATIONS + 1]; /* 1 / sqrt(n) */
};

static inline void km_basis_close(km_basis **basis) {
  km_basis_destroy(*basis);
}

/* Fills in the tables of a basis that has its group, mesh and search. */
km_status km_stars_build(km_basis *basis, const km_metric *metric);

/* Brings each index of a wave into 0 .. size - 1. */
static inline void km_wrap_wave(const int32_t size[3], const int32_t wave[3], int32_t index[3]) {
  for (int axis = 0; axis < 3; axis++) {
    index[axis] = wave[axis] < 0 ? wave[axis] + size[axis] : wave[axis];
    if (index[axis] < 0 || index[axis] >= size[axis]) { /* rare, and a division is slow */
      index[axis] = (int32_t)km_wrap(index[axis], size[axis]);
    }
  }
}

/* Gives the phase G.t, in units of 2 pi / denominator. No index may be negative. */
static inline int km_phase_shift(const km_symmetry *operation, const int32_t index[3]) {
  int64_t sum = 0;
  for (int axis = 0; axis < 3; axis++) {
    sum += (int64_t)index[axis] * operation->translation[axis];
  }
  const int denominator = operation->denominator;
  const bool is_power_of_two = (denominator & (denominator - 1)) == 0;
  return (int)(is_power_of_two ? sum & (denominator - 1) : sum % denominator);
}

/* Gives the entry that stands for a wave with indices in 0 .. size - 1, and the way to it. */
static inline km_wave_entry *km_basis_entry(const km_basis *basis, const int32_t index[3],
                                            km_reversal *reversal) {
  const int32_t *size = basis->search.size;
  int flat = 0;
  int upper = 0;
  for (int axis = 0; axis < 3; axis++) {
    flat |= (index[axis] == 0 || index[axis] == size[axis] - index[axis]) << axis;
    upper |= (index[axis] > size[axis] / 2) << axis;
  }
  *reversal = basis->reversals[flat][upper];
  int32_t at = 0;
  for (int axis = 0; axis < 3; axis++) {
    const bool is_reversed = (reversal->axes >> axis & 1) != 0;
    at = at * basis->extent[axis] + (is_reversed ? size[axis] - index[axis] : index[axis]);
  }
  return &basis->waves[at];
}

/* Adds `change`, of less than a turn either way, to an entry's phase. */
static inline km_wave_entry km_turn_entry(const km_basis *basis, km_wave_entry entry, int change) {
  const int turn = 2 * basis->denominator;
  const int phase = entry.phase + change;
  entry.phase = (uint16_t)(phase < 0 ? phase + turn : phase >= turn ? phase - turn : phase);
  return entry;
}

/* Gives the entry of the wave's negative. */
static inline km_wave_entry km_conjugate_entry(const km_basis *basis, km_wave_entry entry) {
  entry.phase = (uint16_t)(entry.phase == 0 ? 0 : 2 * basis->denominator - entry.phase);
  entry.invert = (int8_t)-entry.invert;
  return entry;
}

/* Whether a comes after b in lexicographic order. */
static inline bool km_wave_is_greater(const int32_t a[3], const int32_t b[3]) {
  return a[0] != b[0] ? a[0] > b[0] : a[1] != b[1] ? a[1] > b[1] : a[2] > b[2];
}

/* Gives the rotated wave G R, with indices in 0 .. size - 1. */
static inline void km_rotate_wave(const int32_t size[3], const km_symmetry *operation,
                                  const int32_t wave[3], int32_t rotated[3]) {
  for (int b = 0; b < 3; b++) {
    int64_t sum = 0;
    for (int a = 0; a < 3; a++) {
      sum += (int64_t)wave[a] * operation->rotation[a][b];
    }
    sum += sum < 0 ? size[b] : 0;
    rotated[b] = (int32_t)(sum >= 0 && sum < size[b] ? sum : km_wrap(sum, size[b]));
  }
}

/* How one wave's amplitude follows from a field's basis coefficients v: it is first * v[function] +
 * second * v[function + 1]. `second` is zero unless the wave is in an open pair of stars, and then
 * `function` is the first of the pair. A cancelled wave has function -1. */
typedef struct km_wave_term {
  int64_t function;
  km_complex first, second;
} km_wave_term;

/* Gives the term of any wave. Indices count modulo the mesh, and are 0 past its dimension. */
km_wave_term km_basis_term(const km_basis *basis, const int32_t wave[3]);

/* Stars and their waves are numbered in PSCF's order, cancelled ones included. */
typedef struct km_star {
  int64_t function;   /* -1 if cancelled */
  int64_t begin, end; /* its waves have the numbers begin .. end - 1 */
  int invert;         /* 0 closed; 1 the first of an open pair; -1 the second */
  int32_t label[3];
} km_star;

typedef struct km_star_wave {
  int32_t image[3];
  km_complex coefficient; /* zero in a cancelled star */
} km_star_wave;

km_star km_basis_star_at(const km_basis *basis, int64_t star);

static inline km_star km_function_star(const km_basis *basis, int64_t function) {
  const int32_t star = basis->function_stars[function];
  const km_star_entry *entry = &basis->stars[star];
  return (km_star){function,
                   entry[0].begin,
                   entry[1].begin,
                   basis->inverts[star],
                   {entry->label[0], entry->label[1], entry->label[2]}};
}

/* Gives a star's waves in order, and their number. */
int km_basis_star_waves(const km_basis *basis, int64_t star, km_star_wave waves[KM_MAX_ROTATIONS]);

/* Gives the shortest image, in the basis's cell, of any wave. */
static inline void km_basis_image(const km_basis *basis, const int32_t wave[3], int32_t image[3]) {
  km_wrap_wave(basis->search.size, wave, image);
  km_shortest_image(&basis->search, image, image);
}

/* Gives the function whose star holds a wave, or -1 if that star is cancelled. */
int64_t km_basis_find(const km_basis *basis, const int32_t wave[3]);

/* A field file gives an open pair of stars two values, labelled by the wave `label` and by its
 * negative. This converts them to this basis's two coefficients, for any wave of the pair as
 * `label`, and returns the pair's first function. The pair must not be cancelled. */
int64_t km_basis_rephase_pair(const km_basis *basis, const int32_t label[3], double values[2]);

#endif
