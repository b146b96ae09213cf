#include "numeric/anderson.h"

#include <math.h>
#include <string.h>

#include "core/arithmetic.h"

enum {
  POINTS = 0,
  STEPS = 2,
  FIRST_SLOT = 4,
  PART_LENGTH = 4096
};

/* A difference dz is ignored if less than this share of |dz|^2 is independent of newer ones. */
static const double least_pivot = 1e-13;

static int row_count(const km_anderson *anderson) {
  return (int)km_anderson_vectors(anderson->capacity);
}

static int dx_row(int slot) {
  return FIRST_SLOT + 2 * slot;
}

static int dz_row(int slot) {
  return FIRST_SLOT + 2 * slot + 1;
}

static double *device_row(const km_anderson *anderson, int row) {
  return anderson->device_rows + row * anderson->stride;
}

static double *host_row(const km_anderson *anderson, int row) {
  return anderson->host_rows + row * anderson->host_length;
}

static km_rows rows_from(const km_anderson *anderson, int row, int count, int64_t spacing) {
  return (km_rows){device_row(anderson, row), count, anderson->device_length,
                   spacing * anderson->stride};
}

km_status km_anderson_create(km_pool *pool, int capacity, int64_t host_length,
                             int64_t device_length, km_anderson *anderson) {
  *anderson = (km_anderson){.context = pool->context,
                            .capacity = capacity,
                            .parts = (int)km_min(KM_MAX_DOT_PARTS, 1 + device_length / PART_LENGTH),
                            .host_length = host_length,
                            .device_length = device_length,
                            .stride = km_round_up(device_length, 8)};
  const int64_t slots = capacity + 1;
  KM_DEVICE_ARRAY(pool, anderson->device_rows, row_count(anderson) * anderson->stride);
  KM_HOST_ARRAY(pool, anderson->host_rows, row_count(anderson) * host_length);
  KM_HOST_ARRAY(pool, anderson->slots, slots);
  KM_HOST_ARRAY(pool, anderson->gram, slots * slots);
  KM_HOST_ARRAY(pool, anderson->overlaps, slots);
  KM_HOST_ARRAY(pool, anderson->factor, slots * slots);
  KM_HOST_ARRAY(pool, anderson->weights, 2L * row_count(anderson));
  km_anderson_restart(anderson);
  return KM_OK;
}

void km_anderson_restart(km_anderson *anderson) {
  anderson->last = 0;
  anderson->has_last = false;
  anderson->count = 0;
  anderson->used_slots = 0;
  for (int slot = 0; slot <= anderson->capacity; slot++) {
    anderson->slots[slot] = slot;
  }
}

double *km_anderson_step(const km_anderson *anderson) {
  return device_row(anderson, STEPS + 1 - anderson->last);
}

static int trial_slot(const km_anderson *anderson) {
  return anderson->slots[anderson->count];
}

/* Counts the slots that hold a pair (dx, dz). They are the lowest, as slots are used in order. */
static int filled_slots(const km_anderson *anderson) {
  return (int)km_max(anderson->used_slots, anderson->has_last ? trial_slot(anderson) + 1 : 0);
}

int64_t km_anderson_report_size(const km_anderson *anderson) {
  return 2L * filled_slots(anderson) * anderson->parts;
}

km_status km_anderson_try(km_anderson *anderson, const double *device_point, double *report) {
  km_context *context = anderson->context;
  const km_mixer_kernels *kernels = KM_KERNELS(context, mixer);
  const int slot = trial_slot(anderson);
  const int filled = filled_slots(anderson);
  const km_rows history = rows_from(anderson, dz_row(0), filled, 2);
  anderson->used_slots = filled;
  KM_TRY(km_device_copy(context, device_row(anderson, POINTS + 1 - anderson->last), device_point,
                        anderson->device_length * (int64_t)sizeof(double)));
  if (anderson->has_last) {
    const double signs[2] = {anderson->last == 0 ? -1 : 1, anderson->last == 0 ? 1 : -1};
    double *dz = device_row(anderson, dz_row(slot));
    KM_TRY(kernels->combine(context, rows_from(anderson, POINTS, 2, 1), signs,
                            device_row(anderson, dx_row(slot))));
    KM_TRY(kernels->combine(context, rows_from(anderson, STEPS, 2, 1), signs, dz));
    KM_TRY(kernels->dots(context, history, dz, anderson->parts,
                         report + (int64_t)filled * anderson->parts));
  }
  return filled == 0
             ? KM_OK
             : kernels->dots(context, history, km_anderson_step(anderson), anderson->parts, report);
}

/* Completes the dot product of a slot's dz with a vector: adds the device's partial sums and the
 * product of the host parts. */
static double finish_dot(const km_anderson *anderson, const double *parts, int slot,
                         const double *host_point) {
  const double *dz = host_row(anderson, dz_row(slot));
  double sum = 0;
  for (int part = 0; part < anderson->parts; part++) {
    sum += parts[slot * anderson->parts + part];
  }
#pragma omp simd reduction(+ : sum)
  for (int64_t i = 0; i < anderson->host_length; i++) {
    sum += dz[i] * host_point[i];
  }
  return sum;
}

static void add_pair(km_anderson *anderson, const double *parts, const double *host_point,
                     const double *host_step) {
  const int slot = trial_slot(anderson);
  const int width = anderson->capacity + 1;
  double *dz = host_row(anderson, dz_row(slot));
  for (int64_t i = 0; i < anderson->host_length; i++) {
    host_row(anderson, dx_row(slot))[i] =
        host_point[i] - host_row(anderson, POINTS + anderson->last)[i];
    dz[i] = host_step[i] - host_row(anderson, STEPS + anderson->last)[i];
  }
  memmove(anderson->slots + 1, anderson->slots, (size_t)anderson->count * sizeof(int));
  anderson->slots[0] = slot;
  anderson->count = (int)km_min(anderson->count + 1, anderson->capacity);
  for (int j = 0; j < anderson->count; j++) {
    const int other = anderson->slots[j];
    anderson->gram[slot * width + other] = finish_dot(anderson, parts, other, dz);
  }
}

void km_anderson_accept(km_anderson *anderson, const double *host_report, const double *host_point,
                        const double *host_step) {
  if (anderson->has_last) {
    add_pair(anderson, host_report + (int64_t)anderson->used_slots * anderson->parts, host_point,
             host_step);
  }
  for (int j = 0; j < anderson->count; j++) {
    const int slot = anderson->slots[j];
    anderson->overlaps[slot] = finish_dot(anderson, host_report, slot, host_step);
  }
  anderson->last = 1 - anderson->last;
  anderson->has_last = true;
  const size_t bytes = (size_t)anderson->host_length * sizeof(double);
  if (bytes > 0) {
    memcpy(host_row(anderson, POINTS + anderson->last), host_point, bytes);
    memcpy(host_row(anderson, STEPS + anderson->last), host_step, bytes);
  }
}

/* Solves the normal equations for gamma by Cholesky's method, from the newest pair on. LAPACK would
 * fail on a linearly dependent pair, where this gives it gamma = 0. The Gram entry of two pairs is
 * in the row of the newer one. */
static void solve_least_squares(const km_anderson *anderson, double *gamma) {
  const int64_t count = anderson->count;
  const int64_t width = anderson->capacity + 1;
  const int *slots = anderson->slots;
  double *factor = anderson->factor;
  for (int64_t i = 0; i < count; i++) {
    double *row = factor + i * count;
    gamma[i] = anderson->overlaps[slots[i]];
    for (int64_t j = 0; j <= i; j++) {
      double sum = anderson->gram[slots[j] * width + slots[i]];
      for (int64_t k = 0; k < j; k++) {
        sum -= row[k] * factor[j * count + k];
      }
      if (j < i) {
        row[j] = sum * factor[j * count + j]; /* the diagonal holds reciprocals */
        gamma[i] -= row[j] * gamma[j];
      } else {
        row[i] =
            sum > least_pivot * anderson->gram[slots[i] * width + slots[i]] ? 1 / sqrt(sum) : 0;
      }
    }
    gamma[i] *= row[i];
  }
  for (int64_t i = count - 1; i >= 0; i--) {
    for (int64_t j = i + 1; j < count; j++) {
      gamma[i] -= factor[j * count + i] * gamma[j];
    }
    gamma[i] *= factor[i * count + i];
  }
}

/* The portable kernel gives the same bits on every processor. */
static void combine_on_host(const km_anderson *anderson, const double *weights,
                            double *host_point) {
  const km_rows rows = {anderson->host_rows, row_count(anderson), anderson->host_length,
                        anderson->host_length};
  km_mixer_kernels_portable.combine(anderson->context, rows, weights, host_point);
}

void km_anderson_propose(km_anderson *anderson, double beta, double *host_move) {
  double gamma[KM_MAX_HISTORY];
  solve_least_squares(anderson, gamma);
  double *weights = memset(anderson->weights, 0, (size_t)row_count(anderson) * sizeof(double));
  weights[STEPS + anderson->last] = beta;
  for (int j = 0; j < anderson->count; j++) {
    weights[dx_row(anderson->slots[j])] = -gamma[j];
    weights[dz_row(anderson->slots[j])] = -beta * gamma[j];
  }
  combine_on_host(anderson, weights, host_move);
}

km_status km_anderson_move(km_anderson *anderson, double fraction, double *host_point,
                           double *device_point) {
  double *weights = anderson->weights + row_count(anderson);
  for (int row = 0; row < row_count(anderson); row++) {
    weights[row] = row == POINTS + anderson->last ? 1 : fraction * anderson->weights[row];
  }
  combine_on_host(anderson, weights, host_point);
  return KM_KERNELS(anderson->context, mixer)
      ->combine(anderson->context, rows_from(anderson, 0, row_count(anderson), 1), weights,
                device_point);
}

km_status km_anderson_step_tail(const km_anderson *anderson, int64_t first, double *device_point) {
  km_rows rows = rows_from(anderson, POINTS + anderson->last, 2, STEPS - POINTS);
  rows.first += first;
  rows.length -= first;
  return rows.length == 0
             ? KM_OK
             : KM_KERNELS(anderson->context, mixer)
                   ->combine(anderson->context, rows, (const double[]){1, 1}, device_point + first);
}

void km_anderson_forget(km_anderson *anderson, int count) {
  anderson->count = (int)km_min(anderson->count, count);
}

void km_anderson_break(km_anderson *anderson) {
  anderson->has_last = false;
}
