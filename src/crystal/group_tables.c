/* Groups by name: space groups from spglib's database, line and plane groups from generators. */
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <spglib.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "core/arithmetic.h"
#include "core/words.h"
#include "crystal/group.h"

enum {
  NAME_BYTES = 32,
  LINE_GROUPS = 2,
  LARGEST_ORDER = 192,
  DENOMINATOR = 24, /* the common denominator of spglib's translations */
  LAST_MONOCLINIC = 15
};

/* Generators, as the images of (x, y) in the International Tables. */
static const km_symmetry minus_x = {{{-1, 0}, {0, 1}}, {0, 0}, 2};
static const km_symmetry twofold = {{{-1, 0}, {0, -1}}, {0, 0}, 2};
static const km_symmetry threefold = {{{0, -1}, {1, -1}}, {0, 0}, 2};
static const km_symmetry fourfold = {{{0, -1}, {1, 0}}, {0, 0}, 2};
static const km_symmetry sixfold = {{{1, -1}, {1, 0}}, {0, 0}, 2};
static const km_symmetry centring = {{{1, 0}, {0, 1}}, {1, 1}, 2};
static const km_symmetry glide = {{{-1, 0}, {0, 1}}, {0, 1}, 2};
static const km_symmetry offset_mirror = {{{-1, 0}, {0, 1}}, {1, 0}, 2};
static const km_symmetry offset_glide = {{{-1, 0}, {0, 1}}, {1, 1}, 2};
static const km_symmetry exchange = {{{0, 1}, {1, 0}}, {0, 0}, 2};
static const km_symmetry minus_exchange = {{{0, -1}, {-1, 0}}, {0, 0}, 2};

/* The two line groups, and then the plane groups. */
static const struct {
  const char *name;
  const km_symmetry *generators[3];
} generated[] = {
    {"P_1", {NULL}},
    {"P_-1", {&minus_x}},
    {"p_1", {NULL}},
    {"p_2", {&twofold}},
    {"p_m", {&minus_x}},
    {"p_g", {&glide}},
    {"c_m", {&minus_x, &centring}},
    {"p_2_m_m", {&twofold, &minus_x}},
    {"p_2_m_g", {&twofold, &offset_mirror}},
    {"p_2_g_g", {&twofold, &offset_glide}},
    {"c_2_m_m", {&twofold, &minus_x, &centring}},
    {"p_4", {&fourfold}},
    {"p_4_m_m", {&fourfold, &minus_x}},
    {"p_4_g_m", {&fourfold, &offset_glide}},
    {"p_3", {&threefold}},
    {"p_3_m_1", {&threefold, &minus_exchange}},
    {"p_3_1_m", {&threefold, &exchange}},
    {"p_6", {&sixfold}},
    {"p_6_m_m", {&sixfold, &exchange}},
};

/* Gives PSCF's spelling of one of spglib's settings, unless PSCF lacks that setting. */
static void space_group_name(int hall_number, char name[NAME_BYTES]) {
  const SpglibSpacegroupType type = spg_get_spacegroup_type(hall_number);
  const bool has_suffix = strlen(type.choice) == 1 && strchr("12HR", type.choice[0]) != NULL;
  const bool is_monoclinic = strcmp(type.choice, "b") == 0 || strcmp(type.choice, "b1") == 0;
  if (type.choice[0] != '\0' && !has_suffix && !is_monoclinic) {
    return;
  }
  const char *symbol =
      type.number <= LAST_MONOCLINIC ? type.international_full : type.international;
  int length = 0;
  for (const char *at = symbol; *at != '\0' && length < NAME_BYTES - 3; at++) {
    switch (*at) {
    case '_': /* before a screw's subscript */
      break;
    case ' ':
      name[length++] = '_';
      break;
    case '/':
      name[length++] = '%';
      break;
    case 'e': /* a double glide keeps its older letter */
      name[length++] = symbol[0] == 'A' ? 'b' : 'a';
      break;
    default:
      name[length++] = *at;
    }
  }
  snprintf(name + length, (size_t)(NAME_BYTES - length), "%s%.1s", has_suffix ? ":" : "",
           has_suffix ? type.choice : "");
}

/* spglib takes longer to list its names than a small solver takes to open, so they are kept. A
 * setting that PSCF lacks has an empty name. */
static char space_group_names[KM_HALL_NUMBERS][NAME_BYTES];

static void list_space_group_names(void) {
  for (int entry = 0; entry < KM_HALL_NUMBERS; entry++) {
    space_group_name(entry + 1, space_group_names[entry]);
  }
}

/* Entries 0 to 529 are spglib's settings, and those of `generated` follow. */
bool km_group_next(int dimension, int *entry, char name[32]) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (dimension == 3) {
    pthread_once(&once, list_space_group_names);
  }
  while (++*entry < KM_HALL_NUMBERS + (int)(sizeof generated / sizeof *generated)) {
    const int index = *entry - KM_HALL_NUMBERS;
    if (index < 0 && dimension == 3 && space_group_names[*entry][0] != '\0') {
      memcpy(name, space_group_names[*entry], NAME_BYTES);
      return true;
    }
    if (index >= 0 && dimension == (index < LINE_GROUPS ? 1 : 2)) {
      snprintf(name, NAME_BYTES, "%s", generated[index].name);
      return true;
    }
  }
  return false;
}

km_status km_group_from_setting(km_context *context, int hall_number, const char *name,
                                km_group **group) {
  int rotations[LARGEST_ORDER][3][3];
  double translations[LARGEST_ORDER][3];
  km_symmetry operations[LARGEST_ORDER];
  const int order = spg_get_symmetry_from_database(rotations, translations, hall_number);
  if (order <= 0) {
    return KM_FAIL(context, KM_ERROR_UNSUPPORTED,
                   "spglib has no operations for group %s; reinstall spglib", name);
  }
  for (int i = 0; i < order; i++) {
    memcpy(operations[i].rotation, rotations[i], sizeof rotations[i]);
    operations[i].denominator = DENOMINATOR;
    for (int axis = 0; axis < 3; axis++) {
      operations[i].translation[axis] =
          (int)km_wrap(lround(DENOMINATOR * translations[i][axis]), DENOMINATOR);
    }
  }
  return km_group_adopt(context, 3, name, order, operations, group);
}

static km_status generate(km_context *context, int dimension, int index, km_group **group) {
  km_symmetry generators[3];
  int count = 0;
  for (; count < 3 && generated[index].generators[count] != NULL; count++) {
    generators[count] = *generated[index].generators[count];
  }
  return km_group_generate(context, dimension, generated[index].name, count, generators, group);
}

/* Strips the separators and the setting from a name, so that "Ia-3d" and "I_a_-3_d" agree. */
static void bare_letters(const char *name, char letters[NAME_BYTES]) {
  int length = 0;
  for (; *name != '\0' && *name != ':' && length < NAME_BYTES - 1; name++) {
    if (strchr("_ %/", *name) == NULL) {
      letters[length++] = *name;
    }
  }
  letters[length] = '\0';
}

static km_status unknown_group(km_context *context, int dimension, const char *name) {
  char wanted[NAME_BYTES];
  char nearest[6 * (NAME_BYTES + 4)] = "";
  int least = INT_MAX;
  int count = 0;
  bare_letters(name, wanted);
  char known[NAME_BYTES];
  for (int entry = -1; km_group_next(dimension, &entry, known);) {
    char letters[NAME_BYTES];
    bare_letters(known, letters);
    const int distance = km_word_distance(wanted, letters);
    if (distance < least) {
      least = distance;
      count = 0;
    }
    if (distance == least && count < 6) {
      const size_t used = count++ == 0 ? 0 : strlen(nearest);
      snprintf(nearest + used, sizeof nearest - used, "%s%s", used > 0 ? " or " : "", known);
    }
  }
  KM_REQUIRE(context, least > 0 || strchr(nearest, ':') == NULL,
             "group '%s' needs one of its two settings; write %s", name, nearest);
  return KM_FAIL(context, KM_ERROR_INPUT, "there is no %dD group '%s'; did you mean %s?", dimension,
                 name, nearest);
}

km_status km_group_create(km_context *context, int dimension, const char *name, km_group **group) {
  if (group == NULL || name == NULL || dimension < 1 || dimension > 3 ||
      strcasecmp(name, "I") == 0) {
    /* km_group_generate reports the bad argument, or else makes the identity group "I". */
    return km_group_generate(context, dimension, name == NULL ? NULL : "I", 0, NULL, group);
  }
  *group = NULL;
  char known[NAME_BYTES];
  for (int entry = -1; km_group_next(dimension, &entry, known);) {
    if (strcasecmp(name, known) == 0) {
      return dimension == 3 ? km_group_from_setting(context, entry + 1, known, group)
                            : generate(context, dimension, entry - KM_HALL_NUMBERS, group);
    }
  }
  return unknown_group(context, dimension, name);
}
