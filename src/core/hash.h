/* A checksum, to tell damaged or foreign data from one's own. It is no defence against forgery. */
#ifndef KM_CORE_HASH_H
#define KM_CORE_HASH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define KM_HASH_START UINT64_C(0xcbf29ce484222325)

/* Takes `hash` on over the data. Each step is one to one, so no change within a single word of
 * 8 bytes goes unseen. */
static inline uint64_t km_hash(uint64_t hash, const void *data, size_t bytes) {
  for (size_t at = 0; at < bytes; at += 8) {
    uint64_t word = 0;
    if (bytes - at >= 8) { /* a copy of a known size is one load */
      memcpy(&word, (const char *)data + at, 8);
    } else {
      memcpy(&word, (const char *)data + at, bytes - at);
    }
    hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15) + 1;
    hash ^= hash >> 32;
  }
  return hash;
}

#endif
