#include "core/worker_pool.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "core/arithmetic.h"
#include "core/batch.h"
#include "core/cores.h"
#include "core/memory.h"

enum {
  MAX_GPU_WORKERS = 8, /* the driver's default number of hardware queues; more gain nothing */
  WAIT_NANOSECONDS = 100000000
};

typedef enum place {
  ON_DEVICE,
  IN_BATCH,
  ON_HOST, /* on a CPU core, although the pool's device is a GPU */
  PLACES
} place;

typedef struct worker {
  km_context context;
  km_worker_pool *pool;
  place place;
  bool has_started, has_own_tasks;
  pthread_t thread;
} worker;

/* The tasks next .. end - 1 that remain for one place. */
typedef struct queue {
  int64_t next, end;
  int64_t takers; /* the number of threads that were started for them */
} queue;

/* One call of km_worker_pool_run. The pool's lock guards all members but `is_stopping`. */
typedef struct run {
  km_task task;
  void *user;
  queue queues[PLACES];
  km_task_source batched;
  int working; /* the number of running threads */
  int64_t finished;
  int64_t *order; /* the indices of the successful tasks, in the order in which they finished */
  km_status failure;
  char message[KM_MESSAGE_BYTES];
  atomic_bool is_stopping;
} run;

struct km_worker_pool {
  km_pool memory;
  int most;
  int size;
  bool is_mixed;
  worker *workers;
  km_batch *batch; /* NULL until a run needs it */
  km_gpu_load load;
  pthread_mutex_t lock;
  pthread_cond_t changed;
  run *run;
};

static bool keep_going(void *user, const char *task, int64_t done, int64_t total) {
  (void)task;
  (void)done;
  (void)total;
  const km_worker_pool *pool = user;
  return !pool->run->is_stopping;
}

static km_status add_workers(km_worker_pool *pool, int size, int host_workers) {
  km_context *context = pool->memory.context;
  KM_HOST_ARRAY(&pool->memory, pool->workers, size + host_workers);
  for (; pool->size < size + host_workers; pool->size++) {
    worker *added = &pool->workers[pool->size];
    added->pool = pool;
    const bool is_on_host = pool->size >= size;
    added->place = is_on_host ? ON_HOST : ON_DEVICE;
    added->context = (km_context){.memory = is_on_host ? &km_host_memory : context->memory,
                                  .cuda = is_on_host ? NULL : context->cuda,
                                  .gpu = {.ordinal = context->gpu.ordinal},
                                  .isa = context->isa,
                                  .threads = 1,
                                  .sharers = is_on_host ? host_workers : size,
                                  .ranks = {.count = 1,
                                            .local_count = context->ranks.local_count,
                                            .gpu_others = context->ranks.gpu_others},
                                  .progress = keep_going,
                                  .progress_user = pool};
    if (added->context.cuda != NULL) {
      const km_status status = context->cuda->open_share(context, &added->context);
      if (status != KM_OK) {
        context->cuda->close(&added->context);
        return status;
      }
      added->context.gpu.load = &pool->load;
    }
  }
  return KM_OK;
}

km_status km_worker_pool_create(km_context *context, int most, bool may_mix,
                                km_worker_pool **pool) {
  const bool is_mixed = may_mix && context->cuda != NULL;
  KM_ALLOCATE(*pool, km_new_object(context, sizeof **pool));
  (*pool)->memory.context = context;
  pthread_mutex_init(&(*pool)->lock, NULL);
  pthread_cond_init(&(*pool)->changed, NULL);
  (*pool)->is_mixed = is_mixed;
  (*pool)->most = most > 0 ? most : INT32_MAX;
  const int64_t threads = is_mixed ? km_max(1, context->threads / 2) : context->threads;
  const int64_t size =
      km_min(km_min(threads, (*pool)->most), context->cuda ? MAX_GPU_WORKERS : INT32_MAX);
  /* If the pool is not mixed, its workers on the CPU only drive the batch. */
  const int64_t others = context->cuda != NULL ? km_max(is_mixed, context->threads - size) : 0;
  const km_status status = add_workers(*pool, (int)size, (int)others);
  if (status != KM_OK) {
    km_worker_pool_destroy(*pool);
    *pool = NULL;
  }
  return status;
}

void km_worker_pool_destroy(km_worker_pool *pool) {
  if (pool == NULL) {
    return;
  }
  km_batch_destroy(pool->batch);
  for (int w = 0; w < pool->size; w++) {
    km_context *context = &pool->workers[w].context;
    if (context->cuda != NULL) {
      context->cuda->close(context);
    }
  }
  pthread_mutex_destroy(&pool->lock);
  pthread_cond_destroy(&pool->changed);
  km_pool_release(&pool->memory);
  free(pool);
}

int km_worker_pool_size(const km_worker_pool *pool) {
  int size = 0;
  for (const worker *next = pool->workers; next < pool->workers + pool->size; next++) {
    size += pool->is_mixed || next->place == ON_DEVICE;
  }
  return size;
}

/* Gives the index of a place's next task, or -1 if none is left. */
static int64_t take(km_worker_pool *pool, place where) {
  queue *own = &pool->run->queues[where];
  pthread_mutex_lock(&pool->lock);
  const int64_t index = !pool->run->is_stopping && own->next < own->end ? own->next++ : -1;
  pthread_mutex_unlock(&pool->lock);
  return index;
}

static int64_t take_batched(void *pool) {
  return take(pool, IN_BATCH);
}

static km_status perform(km_context *context, void *user, int64_t index) {
  const run *now = ((const km_worker_pool *)user)->run;
  return now->task(context, now->user, index);
}

static void finish(void *user, int64_t index, const km_context *context, km_status status) {
  km_worker_pool *pool = user;
  run *now = pool->run;
  pthread_mutex_lock(&pool->lock);
  if (status == KM_OK) {
    now->order[now->finished++] = index;
  } else if (!now->is_stopping) {
    now->failure = status;
    memcpy(now->message, context->message, sizeof now->message);
    now->is_stopping = true;
  }
  pthread_cond_signal(&pool->changed);
  pthread_mutex_unlock(&pool->lock);
}

static void *work(void *argument) {
  worker *self = argument;
  km_worker_pool *pool = self->pool;
  km_thread_use_job_cores();
  omp_set_num_threads(1); /* OpenBLAS takes its thread count from OpenMP */
  if (self->has_own_tasks) {
    for (int64_t index = take(pool, self->place); index >= 0; index = take(pool, self->place)) {
      finish(pool, index, &self->context, perform(&self->context, pool, index));
    }
    __atomic_fetch_sub(&pool->load.workers, self->place == ON_DEVICE, __ATOMIC_RELAXED);
  }
  if (pool->batch != NULL) {
    km_batch_drive(pool->batch, &pool->run->batched);
  }
  pthread_mutex_lock(&pool->lock);
  pool->run->working--;
  pthread_cond_signal(&pool->changed);
  pthread_mutex_unlock(&pool->lock);
  return NULL;
}

static void wait_briefly(km_worker_pool *pool) {
  struct timespec until;
  clock_gettime(CLOCK_REALTIME, &until);
  until.tv_nsec += WAIT_NANOSECONDS;
  until.tv_sec += until.tv_nsec / 1000000000;
  until.tv_nsec %= 1000000000;
  pthread_cond_timedwait(&pool->changed, &pool->lock, &until);
}

/* Waits for the workers and runs the callbacks. It holds the lock except during a callback. Tasks
 * that finish after a stop still reach `done`, so that their work is not lost. */
static km_status oversee(km_worker_pool *pool, km_task_done done, km_task_done on_wait) {
  run *now = pool->run;
  km_status saving = KM_OK;
  km_status waiting = KM_OK;
  int64_t seen = 0;
  while (now->working > 0 || seen < now->finished) {
    if (seen == now->finished) {
      wait_briefly(pool);
    }
    const int64_t finished = now->finished;
    pthread_mutex_unlock(&pool->lock);
    for (; seen < finished; seen++) {
      saving = done != NULL && saving == KM_OK ? done(now->user, now->order[seen]) : saving;
    }
    if (on_wait != NULL && saving == KM_OK && waiting == KM_OK) {
      waiting = on_wait(now->user, finished);
    }
    pthread_mutex_lock(&pool->lock);
    now->is_stopping |= saving != KM_OK || waiting != KM_OK;
  }
  return saving != KM_OK ? saving : waiting;
}

static bool wants_taker(const queue *own) {
  return own->takers < own->end - own->next;
}

/* Starts the threads, and returns whether each place that has tasks got one. If a thread cannot
 * start, the others take its tasks. */
static bool start_workers(km_worker_pool *pool) {
  run *now = pool->run;
  queue *queues = now->queues;
  for (worker *next = pool->workers; next < pool->workers + pool->size; next++) {
    next->has_own_tasks = wants_taker(&queues[next->place]);
    queue *own = &queues[next->has_own_tasks ? next->place : IN_BATCH];
    next->has_started = wants_taker(own) && pthread_create(&next->thread, NULL, work, next) == 0;
    own->takers += next->has_started;
    now->working += next->has_started;
  }
  queues[IN_BATCH].takers = now->working;
  __atomic_fetch_add(&pool->load.workers, (int)queues[ON_DEVICE].takers, __ATOMIC_RELAXED);
  bool is_served = true;
  for (const queue *own = queues; own < queues + PLACES; own++) {
    is_served &= own->takers > 0 || own->next == own->end;
  }
  return is_served;
}

/* Fills the run's queues, and makes the batch when it is first needed. */
static km_status place_tasks(km_worker_pool *pool, km_task_counts counts, queue queues[PLACES]) {
  km_context *context = pool->memory.context;
  const int64_t count = counts.large + counts.batched + counts.small;
  const int64_t on_gpu = pool->is_mixed ? count - counts.small : count;
  const bool can_batch = pool->workers[0].context.cuda != NULL && context->gpu.has_pools;
  const int64_t large = can_batch ? counts.large : on_gpu;
  queues[ON_DEVICE] = (queue){.end = large};
  queues[IN_BATCH] = (queue){.next = large, .end = on_gpu};
  queues[ON_HOST] = (queue){.next = on_gpu, .end = count};
  if (large == on_gpu || pool->batch != NULL) {
    return KM_OK;
  }
  const km_status status =
      km_batch_create(context, &pool->workers[0].context, pool->most, &pool->batch);
  if (status != KM_OK) {
    km_batch_destroy(pool->batch);
    pool->batch = NULL;
  }
  return status;
}

km_status km_worker_pool_run(km_worker_pool *pool, km_task_counts counts, km_task task,
                             km_task_done done, km_task_done on_wait, void *user) {
  km_context *context = pool->memory.context;
  KM_SCOPED_POOL(scratch, context);
  run now = {task, user, .batched = {take_batched, perform, finish, pool}};
  KM_TRY(place_tasks(pool, counts, now.queues));
  KM_HOST_ARRAY(&scratch, now.order, now.queues[ON_HOST].end);
  pool->run = &now;
  pthread_mutex_lock(&pool->lock);
  const bool has_workers = start_workers(pool);
  km_status status = oversee(pool, done, on_wait);
  pthread_mutex_unlock(&pool->lock);
  for (worker *next = pool->workers; next < pool->workers + pool->size; next++) {
    if (next->has_started) {
      pthread_join(next->thread, NULL);
    }
  }
  pool->run = NULL;
  if (!has_workers) {
    return KM_FAIL(context, KM_ERROR_MEMORY,
                   "no thread could be started; raise the limit on processes or on memory");
  }
  return now.failure != KM_OK ? KM_FAIL(context, now.failure, "%s", now.message) : status;
}
