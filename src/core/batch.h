/* A batch runs hundreds of small tasks at once on a GPU, each in one thread block.
 *
 * A task is ordinary sequential code. It runs in a fiber, with a context that only records the
 * uploads, copies and kernels that it asks for. When it needs a result, the fiber pauses. One
 * launch then runs the recorded lists of all the tasks that have paused, and each task goes on as
 * soon as its own list has run. A few host threads drive all of the fibers.
 *
 * A list sees no other list, so a task's results do not depend on what else is in the batch. */
#ifndef KM_CORE_BATCH_H
#define KM_CORE_BATCH_H

#include "core/context.h"

typedef struct km_batch km_batch;

/* Names a task. The batch only hands this back to its source. */
typedef struct km_task_place {
  void *group;
  int64_t index;
} km_task_place;

/* Where a batch gets its tasks. Any of the driving threads may call these. */
typedef struct km_task_source {
  /* Gives the next task, or false if none is waiting. */
  bool (*take)(void *user, km_task_place *task);
  km_status (*perform)(km_context *context, km_task_place task);
  /* Receives the result of a task. Its message, if any, is on `context`. */
  void (*finish)(void *user, km_task_place task, const km_context *context, km_status status);
  void *user;
} km_task_source;

/* Makes a batch for at most `most` tasks at a time, or for as many as the GPU suits. Their contexts
 * take their settings from `model`. Sets *batch even on failure; destroy it either way. */
km_status km_batch_create(km_context *context, const km_context *model, int most, km_batch **batch);
void km_batch_destroy(km_batch *batch);

/* Launches the lists that wait, and then resumes one task in the calling thread or, if `may_start`,
 * starts one. Tasks advance only while some thread keeps calling this. Each such thread has its own
 * `last`, which begins as 0. `source` must outlast the tasks. */
void km_batch_step(km_batch *batch, const km_task_source *source, bool may_start, int *last);

#endif
