/* Making the library's allocations and writes fail. The linker's --wrap sends its calls to host.c
 * and disk.c, and device.c swaps a context's tables, so the library itself has no hook for tests.
 */
#ifndef KM_TESTS_FAULTS_INJECTION_H
#define KM_TESTS_FAULTS_INJECTION_H

#include "kmatter/context.h"

typedef enum fault_kind {
  FAULT_MEMORY,
  FAULT_DEVICE, /* a GPU's memory */
  FAULT_DISK
} fault_kind;

enum {
  NO_CALL = -1,
  NEW_SITE = -2, /* the first call whose short chain of callers has not yet met this fault */
  CHAIN_LENGTH = 8
};

typedef struct fault {
  fault_kind kind;
  int64_t call; /* which call of that kind fails: from 0, or one of the above */
  bool lasts;   /* all later calls fail too */
} fault;

typedef struct aftermath {
  int64_t calls; /* of that kind, if the fault was planned for one by its number or for none */
  bool has_struck;
  uintptr_t chain[CHAIN_LENGTH]; /* where, for addr2line; 0 past its end */
  int64_t held;                  /* blocks, streams and handles that were taken and not released */
} aftermath;

void start_fault(fault planned);
aftermath end_fault(void);

/* For the wrappers: whether this call is to fail, and the count of what is held. */
bool strikes(fault_kind kind);
bool is_lasting(fault_kind kind);
void count_held(int change);

/* While a pool allocates, the site is the pool's caller. Of the pool's two allocations, its own
 * record is then passed over for the array. */
void set_pool_caller(const void *caller);
bool is_pool_record(void);

/* host.c and device.c: call these once, before any fault. */
void watch_jansson(void);
void watch_device(km_context *context);

/* disk.c */
void lift_file_limit(void);

/* For a wrapper's helpers, so that a chain of callers is the same however it is optimised. */
#define FRAMELESS static inline __attribute__((always_inline))

/* Declares real_NAME, and starts the definition of what takes its place. */
#define WRAP(type, name, parameters)                                                               \
  type real_##name parameters __asm__("__real_" #name);                                            \
  type wrap_##name parameters __asm__("__wrap_" #name);                                            \
  type wrap_##name parameters

#endif
