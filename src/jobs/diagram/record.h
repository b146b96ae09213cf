/* What is kept of one solved state. It is one block of bytes, the same in memory, in the journal
 * and between ranks: this struct, then the field's coefficients, then its stars. */
#ifndef KM_JOBS_DIAGRAM_RECORD_H
#define KM_JOBS_DIAGRAM_RECORD_H

#include "core/hash.h"
#include "jobs/diagram/potential.h"
#include "scft/phases/trial.h"

enum {
  KM_TIE_LINE_LEVEL = -1 /* the state is the coexistence of its two sources' phases */
};

typedef struct km_record {
  uint64_t checksum; /* of all that follows */
  int64_t bytes, index;
  int32_t curve, level;
  double x, y;
  int32_t finding, monomers;
  km_thermodynamics state;
  double other_phi[KM_MAX_PLANE_SPECIES]; /* at the far end of a tie line */
  km_resolution resolution;
  km_cell cell;
  int64_t solves; /* of the propagators, at this resolution */
  double seconds;
  int64_t stars;
  char note[192]; /* what the field became, or why it failed */
} km_record;

/* A new record, to be released with free: `head`, and the waves of the pattern that matter. */
km_status km_record_pack(km_context *context, const km_record *head, const km_pattern *pattern,
                         km_record **record);

/* Whether a whole and undamaged record starts these bytes, which must be aligned for one. */
bool km_record_is_whole(const km_record *record, int64_t bytes);

/* Whether a whole record holds what a solve of a phase with this lattice could have given. It may
 * change the context's message. */
bool km_record_is_sound(km_context *context, const km_record *record, int monomers,
                        km_lattice lattice);

/* The pattern lies in the record. */
km_pattern km_record_pattern(const km_record *record);

#endif
