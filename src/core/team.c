#include "core/team.h"

#include <math.h>
#include <sched.h>
#include <stdatomic.h>

#include "core/arithmetic.h"

/* Threads that have not been wanted for this many seconds are let go. */
static const double idle_lifetime = 0.05;

/* A parallel region costs these nanoseconds, and these for each thread. */
static const double region_nanoseconds = 8000;
static const double thread_nanoseconds = 1000;
/* A loop calls in all threads if it would take each active thread longer than this. */
static const double long_nanoseconds = 5e4;

/* The cores count as busy once the delays, times this factor, reach this many seconds ahead. So a
 * single delay changes nothing, and lasting ones take a small share of the time. */
static const double delay_factor = 12;
static const double busy_seconds = 0.04;
/* Work that takes one core less than this is not worth the system's next turn on another. */
static const double short_nanoseconds = 3e6;

enum {
  /* A member that has looked this often for another takes its share. After as many again it offers
   * its core to other threads between looks. That is some tens of microseconds. */
  PATIENCE = 500,
  IMPATIENT_STAGES =
      2 /* One that has just taken a share does not wait in this stage or the next. */
};

int km_threads_gather(km_context *context, int wanted) {
  km_active_threads *active = &context->active;
  if (context->threads == 1) {
    return 1;
  }
  const double now = km_seconds();
  if (wanted >= active->size || now > active->seconds + idle_lifetime) {
    active->size = (int)km_min(wanted, context->threads);
    active->seconds = now;
  }
  return wanted > 1 ? active->size : 1;
}

void km_threads_note_delay(km_context *context, double seconds) {
  km_active_threads *active = &context->active;
  active->delayed_until =
      fmax(active->delayed_until, km_seconds()) + delay_factor * fmin(seconds, 0.01);
}

int km_threads_limit(const km_context *context, double nanoseconds) {
  const double until = context->active.delayed_until;
  const bool is_busy = until > 0 && until > km_seconds() + busy_seconds;
  return is_busy && nanoseconds < short_nanoseconds ? 1 : context->threads;
}

int km_loop_threads(km_context *context, double nanoseconds) {
  const int active = context->active.size;
  if (nanoseconds < region_nanoseconds || km_threads_limit(context, nanoseconds) == 1) {
    return 1;
  }
  if (nanoseconds > long_nanoseconds * fmax(active, 1)) {
    return km_threads_gather(context, context->threads);
  }
  const bool pays = active > 1 && nanoseconds > region_nanoseconds + active * thread_nanoseconds;
  return pays ? (int)km_min(active, context->threads) : 1;
}

static bool take(km_member *member, int share) {
  km_share *wanted = &member->shares[share];
  int64_t stage = member->stage;
  if (atomic_load_explicit(&wanted->taken, memory_order_relaxed) == stage &&
      atomic_compare_exchange_strong_explicit(&wanted->taken, &stage, stage + 1,
                                              memory_order_relaxed, memory_order_relaxed)) {
    member->held = wanted;
  }
  return member->held != NULL;
}

/* Gives a bit for each share of the present stage that is not finished. Reading them all lets the
 * cache misses overlap. */
static uint64_t find_unfinished(const km_member *member) {
  uint64_t unfinished = 0;
  for (int share = 0; share < member->size; share++) {
    const int64_t finished =
        atomic_load_explicit(&member->shares[share].finished, memory_order_acquire);
    unfinished |= (uint64_t)(finished <= member->stage) << share;
  }
  return unfinished;
}

static void rest(int64_t looks) {
  if (looks > 2L * PATIENCE) {
    sched_yield();
  }
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

int km_member_next(km_member *member) {
  if (member->held != NULL) {
    atomic_store_explicit(&member->held->finished, member->stage + 1, memory_order_release);
    member->held = NULL;
  } else if (take(member, member->rank)) {
    return member->rank;
  }
  const int64_t patience = member->stage < member->impatient_until ? 0 : PATIENCE;
  uint64_t unfinished = 0;
  for (int64_t looks = 0; (unfinished = find_unfinished(member)) != 0; looks++) {
    for (; looks == patience && unfinished != 0; unfinished &= unfinished - 1) {
      const int share = __builtin_ctzll(unfinished);
      if (take(member, share)) {
        member->impatient_until = member->stage + IMPATIENT_STAGES;
        return share;
      }
    }
    rest(looks);
  }
  member->stage++;
  return -1;
}
