/* Anderson mixing. Given points x_k and the steps z_k that a simple iteration would take from them,
 * the next point is
 *
 *   x + beta z - sum_j gamma_j (dx_j + beta dz_j),    gamma minimising |z - sum_j gamma_j dz_j|,
 *
 * with dx_j and dz_j the differences between successive points (Walker and Ni 2011).
 *
 * A vector has a short part on the host and the rest on the device. The mixer makes no transfer:
 * the caller reads its few sums back together with its own. */
#ifndef KM_NUMERIC_ANDERSON_H
#define KM_NUMERIC_ANDERSON_H

#include "core/memory.h"
#include "numeric/kernels.h"

enum {
  KM_MAX_HISTORY = 250,
  KM_MAX_DOT_PARTS = 64,
  KM_MAX_ANDERSON_REPORT = 2 * (KM_MAX_HISTORY + 1) * KM_MAX_DOT_PARTS
};

typedef struct km_anderson {
  km_context *context;
  int capacity, parts;
  int64_t host_length, device_length, stride;
  /* The rows are the last point and the trial point, their two steps z, then dx and dz for each
   * slot. There is one slot more than `capacity`, for the trial point's dx and dz. */
  double *device_rows, *host_rows;
  int last;      /* 0 or 1: the row that holds the last accepted point */
  bool has_last; /* false at first, and after km_anderson_break */
  int count, used_slots;
  int *slots;       /* [capacity + 1]: those of the history, newest first, then the free ones */
  double *gram;     /* [slot][slot]: dz . dz */
  double *overlaps; /* [slot]: dz . z */
  double *factor, *weights;
} km_anderson;

/* How many vectors a mixer of this capacity holds. */
static inline int64_t km_anderson_vectors(int64_t capacity) {
  return 4 + 2 * (capacity + 1);
}

km_status km_anderson_create(km_pool *pool, int capacity, int64_t host_length,
                             int64_t device_length, km_anderson *anderson);

/* Gives the array in which the caller must put the device part of the trial point's step z. */
double *km_anderson_step(const km_anderson *anderson);

/* km_anderson_try takes a trial point, and puts _report_size sums in `report` on the device. */
int64_t km_anderson_report_size(const km_anderson *anderson);
km_status km_anderson_try(km_anderson *anderson, const double *device_point, double *report);

/* Adds the trial point to the history, and makes it the start of the next move. If a vector has
 * no host part, those arrays may be NULL, here and below. */
void km_anderson_accept(km_anderson *anderson, const double *host_report, const double *host_point,
                        const double *host_step);

/* Works out the next move from the last point, and gives its host part. */
void km_anderson_propose(km_anderson *anderson, double beta, double *host_move);

/* Gives the point that lies this fraction of the way along the proposed move. */
km_status km_anderson_move(km_anderson *anderson, double fraction, double *host_point,
                           double *device_point);

/* Takes the plain step x + z from the last point, in the device's entries from `first` on. */
km_status km_anderson_step_tail(const km_anderson *anderson, int64_t first, double *device_point);

/* Forgets everything, so that later results equal a new mixer's bit for bit. */
void km_anderson_restart(km_anderson *anderson);

/* Drops all but the newest `count` pairs (dx, dz) from the history. */
void km_anderson_forget(km_anderson *anderson, int count);

/* Call this when the problem changes. It keeps the history, but takes no dx across the change. */
void km_anderson_break(km_anderson *anderson);

#endif
