#include "jobs/diagram/record.h"

#include <stdlib.h>
#include <string.h>

#include "crystal/cell.h"

/* The shortest waves are dropped while they make less than this part of the field. */
static const double negligible = 1e-4;

static uint64_t checksum_of(const km_record *record) {
  return km_hash(KM_HASH_START, (const char *)record + sizeof record->checksum,
                 (size_t)record->bytes - sizeof record->checksum);
}

static int64_t bytes_of(const km_record *head) {
  return (int64_t)sizeof *head + head->stars * (head->monomers * (int64_t)sizeof(double) +
                                                (int64_t)sizeof(km_pattern_star));
}

static double square_of(const km_pattern *pattern, int64_t star) {
  double sum = 0;
  for (int i = 0; i < pattern->monomers; i++) {
    sum += pow(pattern->w[i * pattern->count + star], 2);
  }
  return sum;
}

static int64_t stars_that_matter(const km_pattern *pattern) {
  double allowed = 0;
  for (int64_t star = 1; star < pattern->count; star++) {
    allowed += negligible * negligible * square_of(pattern, star);
  }
  int64_t count = pattern->count;
  while (count > 1 && (allowed -= square_of(pattern, count - 1)) > 0) {
    count--;
  }
  return count;
}

km_status km_record_pack(km_context *context, const km_record *head, const km_pattern *pattern,
                         km_record **record) {
  km_record own;
  memcpy(&own, head, sizeof own);
  own.monomers = pattern->monomers;
  own.stars = stars_that_matter(pattern);
  own.bytes = bytes_of(&own);
  KM_ALLOCATE(*record, km_new_object(context, (size_t)own.bytes));
  memcpy(*record, &own, sizeof own);
  const km_pattern kept = km_record_pattern(*record);
  for (int i = 0; i < kept.monomers; i++) {
    memcpy(kept.w + i * kept.count, pattern->w + i * pattern->count,
           (size_t)kept.count * sizeof *kept.w);
  }
  if (kept.count > 0) {
    memcpy(kept.stars, pattern->stars, (size_t)kept.count * sizeof *kept.stars);
  }
  (*record)->checksum = checksum_of(*record);
  return KM_OK;
}

bool km_record_is_whole(const km_record *record, int64_t bytes) {
  return bytes >= (int64_t)sizeof *record && record->stars >= 0 && record->stars <= bytes &&
         record->monomers >= 0 && record->monomers <= KM_MAX_MONOMERS &&
         record->bytes == bytes_of(record) && record->bytes <= bytes &&
         record->checksum == checksum_of(record);
}

static bool has_sound_field(const km_record *record) {
  const km_pattern pattern = km_record_pattern(record);
  bool is_sound = true;
  for (int64_t at = 0; at < pattern.count * pattern.monomers; at++) {
    is_sound &= isfinite(pattern.w[at]);
  }
  for (int64_t at = 0; at < 3 * pattern.count; at++) {
    is_sound &= llabs(pattern.stars[at / 3].label[at % 3]) <= KM_MAX_MESH_POINTS;
  }
  return is_sound;
}

bool km_record_is_sound(km_context *context, const km_record *record, int monomers,
                        km_lattice lattice) {
  if (record->finding < 0 || record->finding > KM_STATE_FAILED || !isfinite(record->seconds) ||
      memchr(record->note, '\0', sizeof record->note) == NULL) {
    return false;
  }
  if (record->finding != KM_STATE_FOUND || record->level == KM_TIE_LINE_LEVEL) {
    return true;
  }
  const km_tangent potential = record->state.potential;
  return record->monomers == monomers && record->solves >= 0 &&
         isfinite(potential.value + potential.slope) && record->cell.lattice == lattice &&
         km_cell_check(context, &record->cell) == KM_OK &&
         km_mesh_check(context, &record->resolution.mesh, lattice) == KM_OK &&
         has_sound_field(record);
}

km_pattern km_record_pattern(const km_record *record) {
  double *w = (double *)(record + 1);
  return (km_pattern){.cell = record->cell,
                      .monomers = record->monomers,
                      .count = record->stars,
                      .stars = (km_pattern_star *)(w + record->stars * record->monomers),
                      .w = w};
}
