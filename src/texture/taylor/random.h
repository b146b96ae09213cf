/* Random orientations from a counter, so that any thread can draw any grain. */
#ifndef KM_TEXTURE_TAYLOR_RANDOM_H
#define KM_TEXTURE_TAYLOR_RANDOM_H

#include <math.h>

#include "core/arithmetic.h"

/* Number `counter` of the SplitMix64 sequence that starts at `key`. */
KM_INLINE uint64_t km_split_mix(uint64_t key, uint64_t counter) {
  uint64_t z = key + (counter + 1) * 0x9e3779b97f4a7c15U;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
  return z ^ (z >> 31);
}

/* Uniform over the rotations, and set by the seed and the grain's number alone. */
KM_INLINE void km_random_angles(uint64_t seed, int64_t grain, double angles[3]) {
  const uint64_t key = km_split_mix(seed, 0);
  for (int k = 0; k < 3; k++) {
    const double uniform = (double)(km_split_mix(key, 3 * (uint64_t)grain + k) >> 11) * 0x1p-53;
    angles[k] = k == 1 ? acos(1 - 2 * uniform) : 2 * KM_PI * uniform;
  }
}

#endif
