/* Space groups, and the meshes and cells that have their symmetry. */
#ifndef KM_CRYSTAL_GROUP_H
#define KM_CRYSTAL_GROUP_H

#include "core/context.h"
#include "kmatter/crystal.h"

struct km_group {
  int dimension;
  const char *name; /* lies after the operations, in the same allocation */
  int64_t order;
  km_symmetry operations[];
};

/* Fails, naming a mesh that fits, unless every operation maps mesh points to mesh points. */
km_status km_group_check_mesh(km_context *context, const km_group *group, const km_mesh *mesh);
bool km_group_fits_mesh(const km_group *group, const km_mesh *mesh);
/* Gives the smallest mesh that fits and is no coarser than this one. */
km_mesh km_group_fit_mesh(const km_group *group, const km_mesh *mesh);
/* Gives the smallest mesh of at least these sizes that fits the group and suits an FFT. */
km_mesh km_fitting_mesh(const km_group *group, const double least[3]);
/* Like km_fitting_mesh, for a mesh at least `growth` times as fine as `mesh` along every axis. */
km_mesh km_finer_mesh(const km_group *group, const km_mesh *mesh, double growth);

/* Fails unless the cell has the group's symmetry, so that every operation preserves lengths. */
km_status km_group_check_cell(km_context *context, const km_group *group, const km_cell *cell);

/* Whether every cell of the lattice has the group's symmetry. */
bool km_group_fits_lattice(const km_group *group, km_lattice lattice);

/* Gives the most general lattice with the group's symmetry, or KM_LATTICE_COUNT if none has it. */
km_lattice km_group_lattice(const km_group *group);

/* Gives PSCF's name for the next known group, or false after the last. Start at *entry = -1. */
bool km_group_next(int dimension, int *entry, char name[32]);

/* Makes a group from a complete list of its operations, which is not checked. The identity comes
 * first, and all have one denominator. */
km_status km_group_adopt(km_context *context, int dimension, const char *name, int64_t order,
                         const km_symmetry *operations, km_group **group);

enum {
  KM_HALL_NUMBERS = 530
};

/* Gives the space group with this Hall number, from 1, in spglib's database. */
km_status km_group_from_setting(km_context *context, int hall_number, const char *name,
                                km_group **group);

/* Limits on a group that is made from generators. Its operations share one denominator. */
enum {
  KM_MAX_ROTATIONS = 48,
  KM_MAX_GROUP_ORDER = 6144,
  KM_MAX_DENOMINATOR = 16384
};

#endif
