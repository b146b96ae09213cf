/* A worker pool runs many independent tasks at once on one context's device. Each worker is a
 * thread with a context of its own: one CPU thread, or a stream and a share of the GPU's
 * multiprocessors. Small problems leave most of a GPU idle, so a pool finishes several in the time
 * of one. Those that need no more than one multiprocessor run in a batch (core/batch.h), which
 * each thread helps to drive once it has no task of its own left. */
#ifndef KM_CORE_WORKER_POOL_H
#define KM_CORE_WORKER_POOL_H

#include "core/context.h"

typedef struct km_worker_pool km_worker_pool;

/* Runs in a worker's thread. All that it makes from `worker` must be destroyed before it returns.
 * Its calls of km_report_progress show nothing, but give KM_CANCELLED once the run is stopping. */
typedef km_status (*km_task)(km_context *worker, void *user, int64_t index);

/* Runs in the thread that waits for the pool, once for each task that gave KM_OK. */
typedef km_status (*km_task_done)(void *user, int64_t index);

/* The tasks of a run are numbered from 0 through these three kinds, in this order. On the CPU all
 * are treated alike. */
typedef struct km_task_counts {
  int64_t large;   /* These go to the workers on the GPU. */
  int64_t batched; /* These go to its batch. */
  int64_t small;   /* These go to the CPU workers of a mixed pool, and otherwise to the batch. */
} km_task_counts;

/* `most` limits the workers on the context's device and the tasks in its batch, to save memory; 0
 * is no limit. With `may_mix`, a pool on a GPU is mixed: half of the threads or more become workers
 * on the CPU, which finish a tiny task sooner than a GPU can set it up. */
km_status km_worker_pool_create(km_context *context, int most, bool may_mix, km_worker_pool **pool);
void km_worker_pool_destroy(km_worker_pool *pool);

int km_worker_pool_size(const km_worker_pool *pool);

/* Starts the tasks of each kind in order, and waits for them. The first failure of a task or of
 * `done` stops the rest, and becomes the status and the context's message. `done` may be NULL.
 * Several times a second `on_wait`, if not NULL, runs in the calling thread with the number of
 * finished tasks; it can report progress, and its failure stops the run too. */
km_status km_worker_pool_run(km_worker_pool *pool, km_task_counts counts, km_task task,
                             km_task_done done, km_task_done on_wait, void *user);

/* A run in three steps, for a caller that finds more tasks while others run. This starts tasks, and
 * those with an earlier `deadline`, in any unit, go first. `user` must last until their `done` has
 * run. */
km_status km_worker_pool_add(km_worker_pool *pool, km_task_counts counts, int64_t deadline,
                             km_task task, km_task_done done, void *user);

/* Waits for all tasks with this deadline or an earlier one, and calls `done` for any that finish
 * meanwhile. `on_wait` gets the number that have finished since the pool last stopped. After a
 * failure, the pool has been stopped. */
km_status km_worker_pool_wait(km_worker_pool *pool, int64_t deadline, km_task_done on_wait,
                              void *user);

/* Drops the tasks that have not started, cancels those that run, and ends the threads. A task that
 * finishes anyway still reaches `done`. */
void km_worker_pool_stop(km_worker_pool *pool);

#endif
