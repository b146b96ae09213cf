#include "scft/propagation/passes/box.h"

static km_axes reversed_axes(const km_move *move) {
  return (km_axes)((move->rotation[0][0] < 0) | (move->rotation[1][1] < 0) << 1 |
                   (move->rotation[2][2] < 0) << 2);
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
  for (int m = 0; m < orbits->box.order; m++) {
    count_powers(orbits, &orbits->box.moves[m], powers);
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
    for (int m = 0; m < orbits->box.order; m++) {
      const km_axes image = reversal ^ reversed_axes(&orbits->box.moves[m]);
      is_covered[image & ~idle] = is_covered[(image ^ 7) & ~idle] = true;
    }
  }
}

void km_box_init(km_box *box, const km_orbits *orbits) {
  *box =
      (km_box){.size = {orbits->size[0], orbits->size[1], orbits->size[2]}, .points = orbits->box};
  tabulate_classes(orbits, box);
  choose_reversals(orbits, box);
}
