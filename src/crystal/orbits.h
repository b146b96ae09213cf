/* The points and lines of a mesh that a space group makes equivalent. All is in host memory. */
#ifndef KM_CRYSTAL_ORBITS_H
#define KM_CRYSTAL_ORBITS_H

#include "core/memory.h"
#include "kmatter/crystal.h"

typedef struct km_mesh_point {
  int32_t at[3];
} km_mesh_point;

/* A symmetry operation in units of the mesh: x -> rotation x + shift. */
typedef struct km_move {
  int32_t rotation[3][3];
  int32_t shift[3];
} km_move;

/* How a coordinate along one axis gets into the box, and what that does to the later axes. */
typedef struct km_fold {
  int32_t row;
  int32_t sign[3], shift[3];
} km_fold;

/* The operations that only reverse axes and shift by quarters of an edge form a subgroup H. They
 * bring every point into a box, in which each axis has a few coordinates, its rows. */
typedef struct km_point_box {
  int order;      /* of H */
  km_move *moves; /* [order] */
  int32_t rows[3];
  int32_t *coordinates[3]; /* [rows] */
  int32_t *weights[3];     /* [rows]: how many coordinates each stands for */
  km_fold *folds[3];       /* [size] */
} km_point_box;

/* The sets of points that the group maps onto each other, numbered as they first appear. A
 * symmetric field has one value on each such orbit. */
typedef struct km_orbits {
  int32_t size[3]; /* of the mesh; 1 past its dimension */
  int64_t points, count;
  int move_count;
  km_move *moves, *inverses;
  /* These are zero if the group is the identity alone. */
  km_point_box box;
  int32_t *of_point; /* for each point of the box; km_orbit_at takes any point */
  int32_t *first;    /* [count]: a point of the orbit, as an index into the whole mesh */
  int32_t *members;  /* [count]: how many points it has */
} km_orbits;

/* Finds the orbits of a group that fits the mesh. A NULL group is the identity alone. */
km_status km_orbits_build(km_pool *pool, const km_group *group, const km_mesh *mesh,
                          km_orbits *orbits);

static inline int32_t km_fold_along(const km_orbits *orbits, const km_fold *fold, int axis,
                                    int32_t at) {
  const int32_t size = orbits->size[axis];
  const int32_t image = fold->sign[axis] * at + fold->shift[axis];
  return image < 0 ? image + size : image >= size ? image - size : image;
}

/* Gives the index in the box of a point's image there. */
static inline int32_t km_box_index(const km_orbits *orbits, km_mesh_point point) {
  const km_point_box *box = &orbits->box;
  const km_fold *first = &box->folds[0][point.at[0]];
  const km_fold *second = &box->folds[1][km_fold_along(orbits, first, 1, point.at[1])];
  const int32_t last =
      km_fold_along(orbits, second, 2, km_fold_along(orbits, first, 2, point.at[2]));
  return (first->row * box->rows[1] + second->row) * box->rows[2] + box->folds[2][last].row;
}

static inline int64_t km_point_index(const km_orbits *orbits, km_mesh_point point) {
  return ((int64_t)point.at[0] * orbits->size[1] + point.at[1]) * orbits->size[2] + point.at[2];
}

static inline int64_t km_orbit_at(const km_orbits *orbits, km_mesh_point point) {
  return orbits->of_point == NULL ? km_point_index(orbits, point)
                                  : orbits->of_point[km_box_index(orbits, point)];
}

/* Gives the orbit of every point of the mesh, in order. */
void km_orbits_spread(const km_orbits *orbits, int32_t *of_point);

static inline km_mesh_point km_move_point(const km_orbits *orbits, const km_move *move,
                                          km_mesh_point point) {
  km_mesh_point image;
  for (int a = 0; a < 3; a++) {
    const int32_t *row = move->rotation[a];
    int32_t at =
        move->shift[a] + row[0] * point.at[0] + row[1] * point.at[1] + row[2] * point.at[2];
    /* The point is only a few meshes away, so these loops are faster than a division. */
    at += at < 0 ? orbits->size[a] : 0;
    at -= at >= orbits->size[a] ? orbits->size[a] : 0;
    while (at < 0) {
      at += orbits->size[a];
    }
    while (at >= orbits->size[a]) {
      at -= orbits->size[a];
    }
    image.at[a] = at;
  }
  return image;
}

/* A set of axes has bit a for axis a. A "line" along a set is all the points that differ only on
 * those axes, so it is a plane if the set has two. */
typedef unsigned km_axes;

static inline bool km_axes_has(km_axes axes, int axis) {
  return (axes >> axis & 1U) != 0;
}

/* Whether some operation turns axis a into axis b, and mixes no axis in `done` with the rest. */
bool km_orbits_relate_axes(const km_orbits *orbits, km_axes done, int a, int b);

/* The lines along `axes` that are distinct by symmetry, in a field that has diffused only along the
 * axes `done`. Such a field has lost the operations that mix those axes with the others. */
typedef struct km_lines {
  const km_orbits *orbits;
  km_axes axes;
  int64_t count;
  km_mesh_point *origin; /* [count]: where each distinct line has coordinate 0 */
  int32_t *copies;       /* [count]: how many lines it stands for */
  int64_t across[3];     /* strides that number all lines */
  int32_t *of_line;      /* [all lines]: the distinct line that each is an image of */
  int32_t *move;         /* [all lines]: the operation that maps the distinct line onto each */
  /* A mirror across all lines makes some points of each line equal. Each such set is a row. */
  int32_t rows, row_width;
  int32_t *row_of;      /* [coordinate] */
  int32_t *row_members; /* [rows][row_width]: the coordinates in each row, then -1 */
} km_lines;

km_status km_lines_build(km_pool *pool, const km_orbits *orbits, km_axes axes, km_axes done,
                         km_lines *lines);

static inline int64_t km_line_index(const km_lines *lines, km_mesh_point point) {
  return lines->across[0] * point.at[0] + lines->across[1] * point.at[1] +
         lines->across[2] * point.at[2];
}

/* Returns the distinct line that holds a point's value, and moves `point` to its place there. */
static inline int64_t km_lines_find(const km_lines *lines, km_mesh_point *point) {
  const int64_t index = km_line_index(lines, *point);
  if (lines->move[index] != 0) {
    *point = km_move_point(lines->orbits, &lines->orbits->inverses[lines->move[index]], *point);
  }
  return lines->of_line[index];
}

#endif
