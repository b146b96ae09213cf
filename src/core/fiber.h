/* A fiber runs a function on a stack of its own, so that the function can pause at any depth and
 * let its thread do other work. Any thread may resume it. Only batches on a GPU use fibers, so the
 * sanitizers, which run on the CPU and do not follow a change of stack, never meet one. */
#ifndef KM_CORE_FIBER_H
#define KM_CORE_FIBER_H

#include <stdbool.h>
#include <ucontext.h>

/* Start with a zeroed struct, and do not move it. */
typedef struct km_fiber {
  ucontext_t own, resumer;
  void *stack;
  void (*body)(void *argument);
  void *argument;
  bool has_returned;
} km_fiber;

/* Makes the next km_fiber_resume call body(argument). Returns false if there is no memory for the
 * stack. A fiber whose body has returned can be prepared again, and keeps its stack. */
bool km_fiber_prepare(km_fiber *fiber, void (*body)(void *argument), void *argument);

/* Runs the fiber until it pauses or its body returns. */
void km_fiber_resume(km_fiber *fiber);

/* Goes back to the caller of km_fiber_resume. Call it from within the fiber. */
void km_fiber_pause(km_fiber *fiber);

void km_fiber_release(km_fiber *fiber);

#endif
