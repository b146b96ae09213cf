/* How many threads a piece of work takes, and how they share stages of a few microseconds each. */
#ifndef KM_CORE_TEAM_H
#define KM_CORE_TEAM_H

#include "core/context.h"

/* Gives the size of the parallel region for work that can use `wanted` threads. GNU OpenMP ends and
 * starts threads whenever that size changes, so this is the most that was wanted lately, or 1. */
int km_threads_gather(km_context *context, int wanted);

/* Notes that a parallel region has waited this long for a thread to start. */
void km_threads_note_delay(km_context *context, double seconds);

/* Gives the most threads for work that takes this long on one core. While other programs keep the
 * cores busy, short work is done sooner by one thread. */
int km_threads_limit(const km_context *context, double nanoseconds);

/* A thread that starts more than this many seconds late has had no core. */
#define KM_LATE_SECONDS 5e-4

/* Gives the size of the parallel region for a loop that takes this long on one core. */
int km_loop_threads(km_context *context, double nanoseconds);

enum {
  KM_MOST_MEMBERS = 64
};

/* A team's stage has one share for each member. These count the stages in which a share has been
 * taken and finished. They start at 0, and each has its cache lines to itself. */
typedef struct km_share {
  _Alignas(128) _Atomic int64_t taken;
  _Alignas(128) _Atomic int64_t finished;
} km_share;

/* One thread's view of its team. It starts with `shares`, `size` and `rank`, and zeros. */
typedef struct km_member {
  km_share *shares; /* [size] */
  int size, rank;
  int64_t stage;
  km_share *held;
  int64_t impatient_until; /* Before this stage it takes absent members' shares without waiting. */
} km_member;

/* Gives the next share of the present stage that this member must do, or -1 once the whole team has
 * finished the stage. Every member runs each stage as
 *
 *   for (int share; (share = km_member_next(&member)) >= 0;) { ... }
 *
 * A member normally does just its own share, which keeps its data in its cache. But it also takes
 * those of members that do not turn up, so a team never waits for a thread that has no core. */
int km_member_next(km_member *member);

#endif
