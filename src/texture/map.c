#include "texture/map.h"

#include <math.h>
#include <stdlib.h>

static bool is_placed(const double position[2]) {
  return fabs(position[0]) < 1e100 && fabs(position[1]) < 1e100;
}

/* A step that is not stated is the least distance between neighbours in the list. A
 * hexagonal grid's rows are closer, by the height of an equilateral triangle. */
static void guess_steps(km_map *map, int64_t count, const double *positions) {
  double least = INFINITY;
  for (int64_t i = 1; i < count; i++) {
    const double *point = positions + 2 * i;
    const double distance = fmax(fabs(point[0] - point[-2]), fabs(point[1] - point[-1]));
    least = distance > 1e-100 && distance < least ? distance : least;
  }
  const double shape[2] = {1, map->is_hexagonal ? sqrt(0.75) : 1};
  for (int axis = 0; axis < 2; axis++) {
    if (!(map->step[axis] > 1e-100 && map->step[axis] < 1e100)) {
      map->step[axis] = shape[axis] * (least < 1e100 ? least : 1);
    }
  }
}

/* The pages that a small map never reaches take no memory. */
static km_pixel *new_pixels(const km_map *map) {
  return km_new_object(map->context, (size_t)map->size * (size_t)map->size * sizeof(km_pixel));
}

/* A quarter of a step keeps square grids, and a hexagonal grid's shifted rows, off the edges. */
static km_status start(km_map *map, int64_t count, const double *positions) {
  guess_steps(map, count, positions);
  for (int axis = 0; axis < 2; axis++) {
    map->origin[axis] = positions[axis] - map->step[axis] / 4;
  }
  KM_ALLOCATE(map->pixels, new_pixels(map));
  return KM_OK;
}

static km_status coarsen(km_map *map, double factor) {
  km_map coarse = *map;
  KM_ALLOCATE(coarse.pixels, new_pixels(map));
  for (int row = map->low[1]; row <= map->high[1]; row++) {
    for (int column = map->low[0]; column <= map->high[0]; column++) {
      const km_pixel *fine = km_map_pixel(map, column, row);
      km_pixel *merged =
          km_map_pixel(&coarse, (int)floor(column / factor), (int)floor(row / factor));
      if (fine->arrival > 0 && (merged->arrival == 0 || fine->arrival < merged->arrival)) {
        *merged = *fine;
      }
    }
  }
  for (int axis = 0; axis < 2; axis++) {
    coarse.step[axis] *= factor;
    coarse.low[axis] = (int)floor(map->low[axis] / factor);
    coarse.high[axis] = (int)floor(map->high[axis] / factor);
  }
  free(map->pixels);
  *map = coarse;
  return KM_OK;
}

/* Makes room for a place, in pixels, that is outside those in use, and updates it. */
static km_status reach(km_map *map, double place[2]) {
  double factor = 1;
  for (int axis = 0; axis < 2; axis++) {
    const double low = fmin(map->low[axis], place[axis]);
    const double high = fmax(map->high[axis], place[axis]);
    while (floor(high / factor) - floor(low / factor) >= map->size) {
      factor *= 2;
    }
  }
  if (factor > 1) {
    KM_TRY(coarsen(map, factor));
  }
  for (int axis = 0; axis < 2; axis++) {
    place[axis] /= factor;
    map->low[axis] = (int)fmin(map->low[axis], floor(place[axis]));
    map->high[axis] = (int)fmax(map->high[axis], floor(place[axis]));
  }
  return KM_OK;
}

/* The floor of a number that fits an int, without a call. */
static int round_down(double value) {
  const int whole = (int)value;
  return whole - (value < whole);
}

km_status km_map_add(km_map *map, int64_t count, const double *positions, const double *angles,
                     const int32_t *phases) {
  for (int64_t i = 0; i < count; i++) {
    const double *position = positions + 2 * i;
    if (!is_placed(position)) {
      continue;
    }
    if (map->pixels == NULL) {
      KM_TRY(start(map, count - i, position));
    }
    double place[2];
    bool is_inside = true;
    for (int axis = 0; axis < 2; axis++) {
      place[axis] = (position[axis] - map->origin[axis]) / map->step[axis];
      is_inside = is_inside && place[axis] >= map->low[axis] && place[axis] < map->high[axis] + 1;
    }
    if (!is_inside) {
      KM_TRY(reach(map, place));
    }
    km_pixel *pixel = km_map_pixel(map, round_down(place[0]), round_down(place[1]));
    if (pixel->arrival == 0) {
      const double *own = angles + 3 * i;
      *pixel = (km_pixel){++map->arrivals,
                          {(float)own[0], (float)own[1], (float)own[2]},
                          phases == NULL ? 0 : phases[i]};
    }
  }
  return KM_OK;
}
