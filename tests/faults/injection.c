#include "faults/injection.h"

#include <execinfo.h>
#include <pthread.h>
#include <stdlib.h>

#include "core/hash.h"

enum {
  TELLING_CALLERS = 3, /* of the chain, to tell sites apart; the first is the wrapper */
  FRAMES_BESIDE = 9,   /* this file's own, and those of other libraries */
  LASTING_SAMPLE = 16, /* memory runs out for good at one site in so many, to save time */
  MAX_SITES = 1 << 16
};

extern const char program_start[] __asm__("__executable_start");
extern const char program_end[] __asm__("etext");

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_armed;
static fault plan;
static aftermath outcome;
static uint64_t met_sites[MAX_SITES];
static _Thread_local const void *pool_caller;

void start_fault(fault planned) {
  plan = planned;
  outcome = (aftermath){0};
  is_armed = true;
}

aftermath end_fault(void) {
  is_armed = false;
  lift_file_limit();
  return outcome;
}

static bool is_new_site(const void *callers, size_t bytes) {
  const uint64_t site = km_hash(KM_HASH_START + 2UL * plan.kind + plan.lasts, callers, bytes);
  if (plan.lasts && plan.kind != FAULT_DISK && site % LASTING_SAMPLE != 0) {
    return false;
  }
  for (uint64_t probe = 0; probe < MAX_SITES; probe++) {
    uint64_t *slot = &met_sites[(site + probe) % MAX_SITES];
    if (*slot == 0 || *slot == site) {
      const bool is_new = *slot == 0;
      *slot = site;
      return is_new;
    }
  }
  abort();
}

/* Callers in other libraries, such as Jansson, are left out. */
static __attribute__((noinline)) void find_chain(int wanted, uintptr_t chain[CHAIN_LENGTH]) {
  void *frames[FRAMES_BESIDE + CHAIN_LENGTH];
  const int count = backtrace(frames, FRAMES_BESIDE + wanted);
  int skipped = 0;
  int length = 0;
  for (int index = 0; index < count && length < wanted; index++) {
    const char *caller = frames[index];
    if (caller >= program_start && caller < program_end && skipped++ >= 2) {
      chain[length++] = (uintptr_t)(caller - 1 - program_start);
    }
  }
  while (length < CHAIN_LENGTH) {
    chain[length++] = 0;
  }
}

FRAMELESS bool is_due(void) {
  if (plan.call != NEW_SITE) {
    return plan.call == outcome.calls++;
  }
  if (pool_caller != NULL) {
    const uintptr_t place = (uintptr_t)((const char *)pool_caller - program_start);
    return is_new_site(&place, sizeof place);
  }
  uintptr_t chain[CHAIN_LENGTH];
  find_chain(TELLING_CALLERS, chain);
  return is_new_site(chain, TELLING_CALLERS * sizeof *chain);
}

bool strikes(fault_kind kind) {
  if (!is_armed || kind != plan.kind) {
    return false;
  }
  pthread_mutex_lock(&lock);
  const bool fails = outcome.has_struck ? plan.lasts : is_due();
  if (fails && !outcome.has_struck) {
    find_chain(CHAIN_LENGTH, outcome.chain);
    outcome.has_struck = true;
  }
  pthread_mutex_unlock(&lock);
  return fails;
}

void set_pool_caller(const void *caller) {
  pool_caller = caller;
}

bool is_pool_record(void) {
  return pool_caller != NULL && plan.call == NEW_SITE;
}

bool is_lasting(fault_kind kind) {
  return is_armed && plan.kind == kind && plan.lasts;
}

void count_held(int change) {
  pthread_mutex_lock(&lock);
  outcome.held += is_armed ? change : 0;
  pthread_mutex_unlock(&lock);
}
