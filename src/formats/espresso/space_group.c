/* A crystal given by its space group and the atoms that the group leaves distinct (crystal_sg). */
#include <math.h>
#include <spglib.h>
#include <string.h>

#include "formats/espresso/reader.h"
#include "numeric/three.h"

enum {
  HALL_NUMBERS = 530,
  MAX_OPERATIONS = 192
};

static const double same_place = 1e-6; /* in fractions of the cell, as in pw.x */

/* pw.x's lattice for each centring, up to the last group of each crystal system. */
static const struct {
  const char *centrings;
  int last_group;
  int ibrav[5];
} systems[] = {
    {"P", 2, {14}},      {"PBC", 15, {12, 13, 13}}, {"PCAFI", 74, {8, 9, 91, 10, 11}},
    {"PI", 142, {6, 7}}, {"PR", 194, {4, 5}},       {"PFI", 230, {1, 2, 3}},
};

static bool is_monoclinic(const km_pw_variables *given) {
  return given->space_group.number >= 3 && given->space_group.number <= 15;
}

static bool is_chosen(const km_pw_variables *given, const SpglibSpacegroupType *type) {
  if (is_monoclinic(given)) {
    /* With the unique axis c, pw.x centres the cell on B and glides along b. */
    return given->uniqueb.number == 0 && strchr(type->choice, 'c') != NULL &&
           strpbrk(type->international_full, "AIan") == NULL;
  }
  return strcmp(type->choice, given->origin_choice.number == 2 ? "2" : "1") == 0 ||
         strcmp(type->choice, given->rhombohedral.number != 0 ? "R" : "H") == 0;
}

/* The number of the setting in spglib's tables: the one that the input chooses, or the first. */
static int find_setting(const km_pw_variables *given) {
  int first = 0;
  for (int hall = 1; hall <= HALL_NUMBERS; hall++) {
    const SpglibSpacegroupType type = spg_get_spacegroup_type(hall);
    if (type.number == (int)given->space_group.number) {
      if (is_chosen(given, &type)) {
        return hall;
      }
      first = first == 0 ? hall : first;
    }
  }
  return first;
}

km_status km_pw_lattice_of_group(km_pw_input *input) {
  km_pw_variables *given = &input->variables;
  const SpglibSpacegroupType type = spg_get_spacegroup_type(find_setting(given));
  int system = 0;
  while (systems[system].last_group < type.number) {
    system++;
  }
  const char *centrings = systems[system].centrings;
  int ibrav = systems[system].ibrav[strchr(centrings, type.international_full[0]) - centrings];
  if (is_monoclinic(given) && given->uniqueb.number != 0) {
    ibrav = -ibrav;
  }
  KM_REQUIRE_AT(input, given->ibrav.line, given->ibrav.number == 0 || given->ibrav.number == ibrav,
                "space group %d has ibrav = %d; give that, or leave ibrav out", type.number, ibrav);
  given->ibrav = (km_pw_setting){.line = given->space_group.line, .number = ibrav};
  return KM_OK;
}

static bool is_among(const double (*places)[3], int64_t count, const double place[3]) {
  for (int64_t other = 0; other < count; other++) {
    bool is_same = true;
    for (int axis = 0; axis < 3; axis++) {
      is_same &= fabs(remainder(place[axis] - places[other][axis], 1)) < same_place;
    }
    if (is_same) {
      return true;
    }
  }
  return false;
}

/* From fractions of the tables' axes to those of pw.x's primitive cell. */
static void find_transformation(const km_pw_variables *given, double matrix[3][3]) {
  static const double from_hexagonal[3][3] = {{1, 0, 1}, {-1, 1, 1}, {0, -1, 1}};
  km_dual3(km_pw_primitive_vectors((int)given->ibrav.number), 1, matrix);
  if (given->ibrav.number == 5 && given->rhombohedral.number == 0) {
    memcpy(matrix, from_hexagonal, sizeof from_hexagonal);
  }
}

km_status km_pw_apply_group(km_pw_input *input) {
  int rotations[MAX_OPERATIONS][3][3];
  double translations[MAX_OPERATIONS][3];
  double transformation[3][3];
  const int order =
      spg_get_symmetry_from_database(rotations, translations, find_setting(&input->variables));
  const km_atoms distinct = input->atoms;
  const bool(*is_fixed)[3] = (const bool(*)[3])input->is_fixed;
  km_atoms *atoms = &input->atoms;
  find_transformation(&input->variables, transformation);
  KM_HOST_ARRAY(&input->pool, atoms->kind, order * distinct.count);
  KM_HOST_ARRAY(&input->pool, atoms->positions, order * distinct.count);
  KM_HOST_ARRAY(&input->pool, input->is_fixed, order * distinct.count);
  atoms->count = 0;
  for (int64_t atom = 0; atom < distinct.count; atom++) {
    const int64_t first = atoms->count;
    for (int operation = 0; operation < order; operation++) {
      double image[3];
      double *place = atoms->positions[atoms->count];
      for (int axis = 0; axis < 3; axis++) {
        const int *row = rotations[operation][axis];
        image[axis] = translations[operation][axis] +
                      km_dot3((double[]){row[0], row[1], row[2]}, distinct.positions[atom]);
      }
      km_apply3(transformation, image, place);
      for (int axis = 0; axis < 3; axis++) {
        place[axis] -= floor(place[axis] + same_place);
      }
      if (!is_among(atoms->positions + first, atoms->count - first, place)) {
        memcpy(input->is_fixed[atoms->count], is_fixed[atom], sizeof *is_fixed);
        atoms->kind[atoms->count++] = distinct.kind[atom];
      }
    }
  }
  return KM_OK;
}
