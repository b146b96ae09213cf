#include "crystal/orbits.h"

#include "core/arithmetic.h"
#include "crystal/cell.h"

static km_move move_on_mesh(const km_symmetry *symmetry, const int32_t size[3]) {
  km_move move;
  for (int a = 0; a < 3; a++) {
    move.shift[a] = (int32_t)((int64_t)symmetry->translation[a] * size[a] / symmetry->denominator);
    for (int b = 0; b < 3; b++) {
      move.rotation[a][b] = symmetry->rotation[a][b] * size[a] / size[b];
    }
  }
  return move;
}

/* Inverts an operation by the adjugate of its rotation, whose determinant is 1 or -1. */
static km_move inverse_of(const km_move *move) {
  const int32_t(*r)[3] = move->rotation;
  km_move inverse = {0};
  int32_t determinant = 0;
  for (int a = 0; a < 3; a++) {
    for (int b = 0; b < 3; b++) {
      inverse.rotation[a][b] = r[(b + 1) % 3][(a + 1) % 3] * r[(b + 2) % 3][(a + 2) % 3] -
                               r[(b + 1) % 3][(a + 2) % 3] * r[(b + 2) % 3][(a + 1) % 3];
    }
    determinant += r[0][a] * inverse.rotation[a][0];
  }
  for (int a = 0; a < 3; a++) {
    for (int b = 0; b < 3; b++) {
      inverse.rotation[a][b] *= determinant;
      inverse.shift[a] -= inverse.rotation[a][b] * move->shift[b];
    }
  }
  return inverse;
}

/* Whether the operation `first` after `second` is in H. */
static bool only_reverses(const km_orbits *orbits, const km_move *first, const km_move *second) {
  for (int a = 0; a < 3; a++) {
    const int32_t *row = first->rotation[a];
    int64_t shift = first->shift[a];
    for (int b = 0; b < 3; b++) {
      const int32_t(*r)[3] = second->rotation;
      if (b != a && row[0] * r[0][b] + row[1] * r[1][b] + row[2] * r[2][b] != 0) {
        return false;
      }
      shift += (int64_t)row[b] * second->shift[b];
    }
    if (4 * shift % orbits->size[a] != 0) {
      return false;
    }
  }
  return true;
}

static bool keeps_axes_before(const km_move *move, int axis) {
  bool keeps = true;
  for (int a = 0; a < axis; a++) {
    keeps = keeps && move->rotation[a][a] == 1 && move->shift[a] == 0;
  }
  return keeps;
}

/* An axis is folded onto its lowest coordinates, by the operations that keep the axes before it. */
static km_status fold_axis(km_pool *pool, km_orbits *orbits, int axis) {
  km_point_box *box = &orbits->box;
  const int32_t size = orbits->size[axis];
  KM_HOST_ARRAY(pool, box->coordinates[axis], 2L * size);
  KM_HOST_ARRAY(pool, box->folds[axis], size);
  box->weights[axis] = box->coordinates[axis] + size;
  for (int32_t at = 0; at < size; at++) {
    km_fold *own = &box->folds[axis][at];
    int32_t lowest = size;
    for (const km_move *move = box->moves; move < box->moves + box->order; move++) {
      const km_fold fold = {0,
                            {move->rotation[0][0], move->rotation[1][1], move->rotation[2][2]},
                            {move->shift[0], move->shift[1], move->shift[2]}};
      const int32_t image = km_fold_along(orbits, &fold, axis, at);
      if (image < lowest && keeps_axes_before(move, axis)) {
        lowest = image;
        *own = fold;
      }
    }
    own->row = lowest == at ? box->rows[axis]++ : box->folds[axis][lowest].row;
    box->coordinates[axis][own->row] = lowest;
    box->weights[axis][own->row]++;
  }
  return KM_OK;
}

/* Finds the box, and lists in `turns` the operations that with H make up the rest of the group. */
static km_status find_box(km_pool *pool, km_orbits *orbits, int *turns, int *turn_count) {
  km_point_box *box = &orbits->box;
  KM_HOST_ARRAY(pool, box->moves, orbits->move_count);
  *turn_count = 1; /* The identity comes first. */
  for (int m = 0; m < orbits->move_count; m++) {
    int turn = 0;
    while (turn < *turn_count &&
           !only_reverses(orbits, &orbits->moves[m], &orbits->inverses[turns[turn]])) {
      turn++;
    }
    if (turn == 0) {
      box->moves[box->order++] = orbits->moves[m];
    } else if (turn == *turn_count) {
      turns[(*turn_count)++] = m;
    }
  }
  for (int axis = 0; axis < 3; axis++) {
    KM_TRY(fold_axis(pool, orbits, axis));
  }
  return KM_OK;
}

static km_mesh_point box_point(const km_point_box *box, int32_t index) {
  km_mesh_point point;
  km_unravel(box->rows, index, point.at);
  for (int a = 0; a < 3; a++) {
    point.at[a] = box->coordinates[a][point.at[a]];
  }
  return point;
}

/* Sets each entry of of_point to the first point of the box that H makes equal to it. That is the
 * point itself, except on a face which an operation keeps and its axis's fold has not used. */
static void join_faces(const km_orbits *orbits) {
  const km_point_box *box = &orbits->box;
  for (int32_t start = 0; start < box->rows[0] * box->rows[1] * box->rows[2];
       start += box->rows[2]) {
    int32_t *entries = orbits->of_point + start;
    for (int32_t row = 0; row < box->rows[2]; row++) {
      entries[row] = start + row;
    }
    km_mesh_point point = box_point(box, start);
    for (const km_move *move = box->moves; move < box->moves + box->order; move++) {
      const int axis = keeps_axes_before(move, 1);
      const int32_t image = move->rotation[axis][axis] * point.at[axis] + move->shift[axis];
      const bool joins = !keeps_axes_before(move, 2) &&
                         (image == point.at[axis] || image + orbits->size[axis] == point.at[axis]);
      for (int32_t row = 0; joins && row < box->rows[2]; row++) {
        point.at[2] = box->coordinates[2][row];
        entries[row] =
            (int32_t)km_min(entries[row], km_box_index(orbits, km_move_point(orbits, move, point)));
      }
    }
  }
}

/* Counts the orbits, and marks the entries that named themselves with -1 - their orbit. */
static void mark_orbits(km_orbits *orbits, const int *turns, int turn_count) {
  const km_point_box *box = &orbits->box;
  int32_t *entries = orbits->of_point;
  orbits->count = 0;
  for (int32_t start = 0; start < box->rows[0] * box->rows[1] * box->rows[2];
       start += box->rows[2]) {
    km_mesh_point point = box_point(box, start);
    for (int32_t row = 0; row < box->rows[2]; row++) {
      if (entries[start + row] != start + row) {
        continue;
      }
      const int32_t mark = entries[start + row] = (int32_t)(-1 - orbits->count++);
      point.at[2] = box->coordinates[2][row];
      for (int turn = 1; turn < turn_count; turn++) {
        const int32_t image =
            km_box_index(orbits, km_move_point(orbits, &orbits->moves[turns[turn]], point));
        entries[entries[image] < 0 ? image : entries[image]] = mark;
      }
    }
  }
}

static void number_points(const km_orbits *orbits) {
  const km_point_box *box = &orbits->box;
  int32_t *entry = orbits->of_point;
  for (int32_t line = 0; line < box->rows[0] * box->rows[1]; line++) {
    const int32_t weight =
        box->weights[0][line / box->rows[1]] * box->weights[1][line % box->rows[1]];
    const int32_t origin = (int32_t)km_point_index(orbits, box_point(box, line * box->rows[2]));
    for (int32_t row = 0; row < box->rows[2]; row++, entry++) {
      const int32_t orbit = *entry = *entry < 0 ? -1 - *entry : orbits->of_point[*entry];
      if (orbits->members[orbit] == 0) {
        orbits->first[orbit] = origin + box->coordinates[2][row];
      }
      orbits->members[orbit] += weight * box->weights[2][row];
    }
  }
}

km_status km_orbits_build(km_pool *pool, const km_group *group, const km_mesh *mesh,
                          km_orbits *orbits) {
  static const km_symmetry identity = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {0}, 1};
  *orbits = (km_orbits){.points = km_mesh_points(mesh), .count = km_mesh_points(mesh)};
  km_spectrum_size(mesh, false, orbits->size);
  orbits->move_count = group == NULL ? 1 : (int)km_group_order(group);
  const km_symmetry *operations = group == NULL ? &identity : km_group_operations(group);
  KM_HOST_ARRAY(pool, orbits->moves, orbits->move_count);
  KM_HOST_ARRAY(pool, orbits->inverses, orbits->move_count);
  for (int m = 0; m < orbits->move_count; m++) {
    orbits->moves[m] = move_on_mesh(&operations[m], orbits->size);
    orbits->inverses[m] = inverse_of(&orbits->moves[m]);
  }
  if (orbits->move_count == 1) {
    return KM_OK;
  }
  int *turns = NULL;
  int turn_count = 0;
  const int32_t *rows = orbits->box.rows;
  KM_HOST_ARRAY(pool, turns, orbits->move_count);
  KM_TRY(find_box(pool, orbits, turns, &turn_count));
  KM_HOST_ARRAY(pool, orbits->of_point, (int64_t)rows[0] * rows[1] * rows[2]);
  join_faces(orbits);
  mark_orbits(orbits, turns, turn_count);
  KM_HOST_ARRAY(pool, orbits->first, orbits->count);
  KM_HOST_ARRAY(pool, orbits->members, orbits->count);
  number_points(orbits);
  return KM_OK;
}

void km_orbits_spread(const km_orbits *orbits, int32_t *of_point) {
  km_mesh_point point;
  for (point.at[0] = 0; point.at[0] < orbits->size[0]; point.at[0]++) {
    for (point.at[1] = 0; point.at[1] < orbits->size[1]; point.at[1]++) {
      for (point.at[2] = 0; point.at[2] < orbits->size[2]; point.at[2]++) {
        *of_point++ = (int32_t)km_orbit_at(orbits, point);
      }
    }
  }
}
