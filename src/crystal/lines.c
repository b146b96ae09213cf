/* The lines and planes of a mesh that a space group leaves distinct (orbits.h). */
#include <string.h>

#include "crystal/orbits.h"

static bool keeps_axes(const km_move *move, km_axes axes) {
  for (int a = 0; a < 3; a++) {
    for (int b = 0; b < 3; b++) {
      if (move->rotation[a][b] != 0 && km_axes_has(axes, a) != km_axes_has(axes, b)) {
        return false;
      }
    }
  }
  return true;
}

bool km_orbits_relate_axes(const km_orbits *orbits, km_axes done, int a, int b) {
  for (int m = 0; m < orbits->move_count; m++) {
    if (orbits->moves[m].rotation[a][b] != 0 && keeps_axes(&orbits->moves[m], done)) {
      return true;
    }
  }
  return false;
}

/* Whether the operation changes nothing but the coordinate along `axis`. */
static bool stays_on_every_line(const km_move *move, int axis) {
  for (int a = 0; a < 3; a++) {
    for (int b = 0; b < 3 && a != axis; b++) {
      if (move->rotation[a][b] != (a == b) || move->shift[a] != 0) {
        return false;
      }
    }
  }
  return keeps_axes(move, 1U << axis);
}

/* Of the operations that are `usable`, this keeps only those that stay on every line. */
static km_status fold(km_pool *pool, km_lines *lines, int axis, int *usable, int count) {
  const km_orbits *orbits = lines->orbits;
  const int32_t size = orbits->size[axis];
  for (int i = 0; i < count; i++) {
    usable[lines->row_width] = usable[i];
    lines->row_width += stays_on_every_line(&orbits->moves[usable[i]], axis);
  }
  const int64_t entries = (int64_t)size * lines->row_width;
  KM_HOST_ARRAY(pool, lines->row_of, size);
  KM_HOST_ARRAY(pool, lines->row_members, entries);
  memset(lines->row_of, -1, (size_t)size * sizeof(int32_t));
  memset(lines->row_members, -1, (size_t)entries * sizeof(int32_t));
  for (km_mesh_point point = {{0}}; point.at[axis] < size; point.at[axis]++) {
    if (lines->row_of[point.at[axis]] >= 0) {
      continue;
    }
    int32_t *member = lines->row_members + (int64_t)lines->rows * lines->row_width;
    for (int i = 0; i < lines->row_width; i++) {
      const int32_t image = km_move_point(orbits, &orbits->moves[usable[i]], point).at[axis];
      if (lines->row_of[image] < 0) {
        lines->row_of[image] = lines->rows;
        *member++ = image;
      }
    }
    lines->rows++;
  }
  return KM_OK;
}

static void add_line(km_lines *lines, const int *usable, int count, int64_t index) {
  const km_orbits *orbits = lines->orbits;
  const int64_t line = lines->count++;
  for (int a = 0; a < 3; a++) {
    lines->origin[line].at[a] =
        lines->across[a] == 0 ? 0 : (int32_t)(index / lines->across[a] % orbits->size[a]);
  }
  for (int i = 0; i < count; i++) {
    const int64_t image =
        km_line_index(lines, km_move_point(orbits, &orbits->moves[usable[i]], lines->origin[line]));
    if (lines->of_line[image] < 0) {
      lines->of_line[image] = (int32_t)line;
      lines->move[image] = usable[i];
      lines->copies[line]++;
    }
  }
}

km_status km_lines_build(km_pool *pool, const km_orbits *orbits, km_axes axes, km_axes done,
                         km_lines *lines) {
  *lines = (km_lines){.orbits = orbits, .axes = axes};
  /* Lines with consecutive numbers differ along the axis before `axis`, which the previous pass of
   * the transform has left contiguous in memory. */
  const int axis = __builtin_ctz(axes);
  int64_t all = 1;
  for (int back = 1; back < 3; back++) {
    const int a = (axis + 3 - back) % 3;
    if (!km_axes_has(axes, a)) {
      lines->across[a] = all;
      all *= orbits->size[a];
    }
  }
  int *usable = NULL;
  int count = 0;
  KM_HOST_ARRAY(pool, usable, orbits->move_count);
  for (int m = 0; m < orbits->move_count; m++) {
    usable[count] = m;
    count += keeps_axes(&orbits->moves[m], axes) && keeps_axes(&orbits->moves[m], done);
  }
  KM_HOST_ARRAY(pool, lines->origin, all);
  KM_HOST_ARRAY(pool, lines->copies, all);
  KM_HOST_ARRAY(pool, lines->of_line, all);
  KM_HOST_ARRAY(pool, lines->move, all);
  memset(lines->of_line, -1, (size_t)all * sizeof(int32_t));
  for (int64_t index = 0; index < all; index++) {
    if (lines->of_line[index] < 0) {
      add_line(lines, usable, count, index);
    }
  }
  return axes == 1U << axis ? fold(pool, lines, axis, usable, count) : KM_OK;
}
