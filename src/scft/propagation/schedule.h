/* The order of the work in a solve, and which slot of memory holds each slice meanwhile. A slice is
 * a propagator at one point of the contour.
 *
 * A solve goes in rounds, and all propagators whose heads are known advance in the same round. A
 * block's density needs the terms q(s) q'(L - s). Once its two propagators have crossed, each new
 * slice completes a term, which is added to the density and the stress and frees both slots. So
 * only about half of all slices are ever stored. With checkpoints only every few of those are
 * stored, and the slices between them are solved again when they are needed. */
#ifndef KM_SCFT_PROPAGATION_SCHEDULE_H
#define KM_SCFT_PROPAGATION_SCHEDULE_H

#include "scft/propagation/chains.h"

typedef struct km_schedule_options {
  int checkpoint;    /* Every checkpoint-th slice is stored, so 1 stores them all. */
  int chunk;         /* A round may complete about this many terms for each running propagator. */
  bool runs_to_ends; /* A round instead takes each running propagator to its end. */
  /* These slices of one propagator are "pinned": they are still in memory at the end. */
  int pinned_propagator, pinned_first, pinned_count;
} km_schedule_options;

typedef enum km_action_kind {
  KM_ACTION_JOIN,     /* Slot `subject` becomes the product of some `factors`. */
  KM_ACTION_ADVANCE,  /* Some `ranges` each take their steps, of which `subject` is the most. */
  KM_ACTION_INTEGRATE /* Some `terms` are added to the integrals of unique block `subject`. */
} km_action_kind;

/* An action takes `count` entries, from `first` on, of the list that its kind names. */
typedef struct km_action {
  km_action_kind kind;
  int subject;
  int64_t first;
  int count;
} km_action;

typedef struct km_factor {
  int slot, power;
} km_factor;

/* Consecutive contour steps from slice number `from` of a propagator. That slice is in `slot`. */
typedef struct km_scheduled_range {
  int propagator, from, steps, slot;
  int64_t first_output;
} km_scheduled_range;

/* The term q(s) q'(L - s). `slice` is the index of s along the block's first propagator. */
typedef struct km_density_term {
  int slice;
  int slots[2];
} km_density_term;

typedef struct km_schedule {
  int slot_count;
  int most_ranges, most_terms; /* No action has more than these. */
  int64_t action_count, factor_count, range_count, output_count, term_count;
  km_action *actions;
  km_factor *factors;
  km_scheduled_range *ranges;
  int *outputs; /* This has the slot of each new slice, or -1 for one that is not stored. */
  km_density_term *terms;
  int *pinned; /* This has the slots of the pinned slices. */
} km_schedule;

/* Finds a schedule's counts without making its lists. */
km_status km_schedule_measure(km_context *context, const km_chains *chains,
                              const km_schedule_options *options, km_schedule *schedule);
km_status km_schedule_build(km_pool *pool, const km_chains *chains,
                            const km_schedule_options *options, km_schedule *schedule);

#endif
