#include "core/fiber.h"

#include <stddef.h>
#include <sys/mman.h>

enum {
  STACK_BYTES = 8 << 20, /* as for a thread; only the pages that are used take memory */
  GUARD_BYTES = 64 << 10
};

/* makecontext passes only ints, so the fiber's address travels as two of them. */
typedef union address {
  km_fiber *fiber;
  int halves[2];
} address;

static void enter(int first, int second) {
  km_fiber *fiber = (address){.halves = {first, second}}.fiber;
  fiber->body(fiber->argument);
  fiber->has_returned = true;
  km_fiber_pause(fiber);
}

static void *map_stack(void) {
  void *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) {
    return NULL;
  }
  /* Both calls are precautions: against an overflow, and against a huge page for each stack. */
  mprotect(stack, GUARD_BYTES, PROT_NONE);
  madvise(stack, STACK_BYTES, MADV_NOHUGEPAGE);
  return stack;
}

bool km_fiber_prepare(km_fiber *fiber, void (*body)(void *argument), void *argument) {
  fiber->stack = fiber->stack != NULL ? fiber->stack : map_stack();
  if (fiber->stack == NULL) {
    return false;
  }
  fiber->body = body;
  fiber->argument = argument;
  fiber->has_returned = false;
  getcontext(&fiber->own);
  fiber->own.uc_stack = (stack_t){.ss_sp = fiber->stack, .ss_size = STACK_BYTES};
  fiber->own.uc_link = NULL;
  const address self = {.fiber = fiber};
  makecontext(&fiber->own, (void (*)(void))enter, 2, self.halves[0], self.halves[1]);
  return true;
}

void km_fiber_resume(km_fiber *fiber) {
  swapcontext(&fiber->resumer, &fiber->own);
}

void km_fiber_pause(km_fiber *fiber) {
  swapcontext(&fiber->own, &fiber->resumer);
}

void km_fiber_release(km_fiber *fiber) {
  if (fiber->stack != NULL) {
    munmap(fiber->stack, STACK_BYTES);
    fiber->stack = NULL;
  }
}
