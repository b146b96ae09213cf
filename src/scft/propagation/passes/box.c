#include "scft/propagation/passes/box.h"

/* Whether an operation is in H, and leaves the coordinates along the first `fixed` axes alone. */
static bool belongs(const km_orbits *orbits, const km_move *move, int fixed) {
  bool is_in = true;
  for (int a = 0; a < 3; a++) {
    const int32_t *row = move->rotation[a];
    is_in = is_in && row[(a + 1) % 3] == 0 && row[(a + 2) % 3] == 0 &&
            4L * move->shift[a] % orbits->size[a] == 0 &&
            (a >= fixed || (row[a] == 1 && move->shift[a] == 0));
  }
  return is_in;
}

int km_box_order(const km_orbits *orbits) {
  int order = 0;
  for (int m = 0; m < orbits->move_count; m++) {
    order += belongs(orbits, &orbits->moves[m], 0);
  }
  return order;
}

static km_axes reversed_axes(const km_move *move) {
  return (km_axes)((move->rotation[0][0] < 0) | (move->rotation[1][1] < 0) << 1 |
                   (move->rotation[2][2] < 0) << 2);
}

/* Each axis is folded by the operations that the axes before it have not used up. */
static km_status fold_axis(km_pool *pool, const km_orbits *orbits, int axis, km_box *box) {
  const int32_t size = orbits->size[axis];
  int32_t *lowest = NULL;
  KM_HOST_ARRAY(pool, lowest, 2L * size);
  box->coordinates[axis] = lowest;
  box->weights[axis] = lowest + size;
  for (int32_t at = 0; at < size; at++) {
    lowest[at] = at;
  }
  for (const km_move *move = orbits->moves; move < orbits->moves + orbits->move_count; move++) {
    const int32_t end = belongs(orbits, move, axis) ? size : 0;
    for (int32_t at = 0; at < end; at++) {
      const int64_t image = km_wrap(move->rotation[axis][axis] * at + move->shift[axis], size);
      lowest[at] = (int32_t)km_min(lowest[at], image);
    }
  }
  int32_t *weights = box->weights[axis];
  for (int32_t at = 0; at < size; at++) {
    weights[lowest[at]]++;
  }
  for (int32_t at = 0; at < size; at++) {
    if (weights[at] > 0) {
      weights[box->rows[axis]] = weights[at];
      box->coordinates[axis][box->rows[axis]++] = at;
    }
  }
  return KM_OK;
}

/* Along each axis, exp(i n (s x + t)) = exp(i n t) (cos n x + i s sin n x). So an operation adds a
 * power of i to each factor T, and `powers` counts those. */
static void count_powers(const km_orbits *orbits, const km_move *move,
                         int powers[KM_WAVE_CLASSES][KM_MAX_PRODUCTS][4]) {
  int quarters[3];
  int turns[KM_MAX_PRODUCTS];
  for (int a = 0; a < 3; a++) {
    quarters[a] = (int)(4L * move->shift[a] / orbits->size[a]);
  }
  for (km_axes sines = 0; sines < KM_MAX_PRODUCTS; sines++) {
    turns[sines] = __builtin_popcount(sines) + 2 * __builtin_popcount(sines & reversed_axes(move));
  }
  for (int index = 0; index < KM_WAVE_CLASSES; index++) {
    const int phase = (index >> 4) * quarters[0] + (index >> 2) * quarters[1] + index * quarters[2];
    for (km_axes sines = 0; sines < KM_MAX_PRODUCTS; sines++) {
      powers[index][sines][(phase + turns[sines]) & 3]++;
    }
  }
}

static void tabulate_classes(const km_orbits *orbits, km_box *box) {
  int powers[KM_WAVE_CLASSES][KM_MAX_PRODUCTS][4] = {{{0}}};
  for (int m = 0; m < orbits->move_count; m++) {
    if (belongs(orbits, &orbits->moves[m], 0)) {
      count_powers(orbits, &orbits->moves[m], powers);
    }
  }
  for (int index = 0; index < KM_WAVE_CLASSES; index++) {
    km_wave_class *own = &box->classes[index];
    for (km_axes sines = 0; sines < KM_MAX_PRODUCTS; sines++) {
      const int *times = powers[index][sines];
      if (times[0] != times[2] || times[1] != times[3]) {
        own->sines[own->count] = sines;
        own->factors[own->count++] = (km_complex){times[0] - times[2], times[1] - times[3]};
      }
    }
  }
}

/* Reversing an axis that has a single point changes nothing. */
static void choose_reversals(const km_orbits *orbits, km_box *box) {
  const km_axes idle =
      km_box_flat_axes(box, (int32_t[3]){box->size[0] > 1, box->size[1] > 1, box->size[2] > 1});
  bool is_covered[8] = {false};
  for (km_axes reversal = 0; reversal < 8; reversal++) {
    if ((reversal & idle) != 0 || is_covered[reversal]) {
      continue;
    }
    box->reversals[box->reversal_count++] = reversal;
    for (int m = 0; m < orbits->move_count; m++) {
      if (belongs(orbits, &orbits->moves[m], 0)) {
        const km_axes image = reversal ^ reversed_axes(&orbits->moves[m]);
        is_covered[image & ~idle] = is_covered[(image ^ 7) & ~idle] = true;
      }
    }
  }
}

km_status km_box_build(km_pool *pool, const km_orbits *orbits, km_box *box) {
  *box = (km_box){.order = km_box_order(orbits)};
  for (int a = 0; a < 3; a++) {
    box->size[a] = orbits->size[a];
    KM_TRY(fold_axis(pool, orbits, a, box));
  }
  tabulate_classes(orbits, box);
  choose_reversals(orbits, box);
  return KM_OK;
}
