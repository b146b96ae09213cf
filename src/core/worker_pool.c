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
  bool has_started;
  pthread_t thread;
} worker;

/* The tasks of one call of km_worker_pool_add. */
typedef struct group {
  struct group *later;
  int64_t deadline;
  km_task task;
  km_task_done done;
  void *user;
  int64_t next[PLACES], end[PLACES]; /* The tasks next .. end - 1 of each place have not started. */
  int64_t open;                      /* the number that wait or run */
  int64_t finished, reported;
  int64_t order[]; /* the indices of the successful tasks, in the order in which they finished */
} group;

struct km_worker_pool {
  km_pool memory;
  int most;
  int size;
  bool is_mixed;
  worker *workers;
  km_context model;        /* for the batch: a copy of the first worker's, from before it ran */
  km_batch *_Atomic batch; /* NULL until a task needs it */
  km_task_source source;   /* of the batch */
  km_gpu_load load;
  pthread_mutex_t lock;
  pthread_cond_t has_news, has_work; /* for the thread that waits, and for idle workers */

  /* The lock guards all that follows, but the atomic members may be read without it. */
  group *groups;                                 /* by rising deadline */
  _Atomic int64_t waiting[PLACES], open[PLACES]; /* tasks not yet started, and not yet ended */
  atomic_int drivers;                            /* the threads that are driving the batch */
  int64_t finished;
  km_status failure;
  char message[KM_MESSAGE_BYTES];
  atomic_bool is_stopping;
};

static bool keep_going(void *user, const char *task, int64_t done, int64_t total) {
  (void)task;
  (void)done;
  (void)total;
  const km_worker_pool *pool = user;
  return !pool->is_stopping;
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
  pool->model = pool->workers[0].context;
  return KM_OK;
}

km_status km_worker_pool_create(km_context *context, int most, bool may_mix,
                                km_worker_pool **pool) {
  const bool is_mixed = may_mix && context->cuda != NULL;
  KM_ALLOCATE(*pool, km_new_object(context, sizeof **pool));
  (*pool)->memory.context = context;
  pthread_mutex_init(&(*pool)->lock, NULL);
  pthread_cond_init(&(*pool)->has_news, NULL);
  pthread_cond_init(&(*pool)->has_work, NULL);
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
  km_worker_pool_stop(pool);
  km_batch_destroy(pool->batch);
  for (int w = 0; w < pool->size; w++) {
    km_context *context = &pool->workers[w].context;
    if (context->cuda != NULL) {
      context->cuda->close(context);
    }
  }
  pthread_mutex_destroy(&pool->lock);
  pthread_cond_destroy(&pool->has_news);
  pthread_cond_destroy(&pool->has_work);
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

static bool take(km_worker_pool *pool, place where, km_task_place *task) {
  pthread_mutex_lock(&pool->lock);
  group *own = pool->groups;
  while (own != NULL && own->next[where] == own->end[where]) {
    own = own->later;
  }
  if (own != NULL) {
    *task = (km_task_place){own, own->next[where]++};
    pool->waiting[where]--;
  }
  pthread_mutex_unlock(&pool->lock);
  return own != NULL;
}

static km_status perform(km_context *context, km_task_place task) {
  const group *own = task.group;
  return own->task(context, own->user, task.index);
}

/* Ends or adds open tasks, with the lock held. Workers count as busy before they take their tasks,
 * so that the first to start does not fill the GPU. */
static void count_open(km_worker_pool *pool, int where, int64_t change) {
  pool->open[where] += change;
  const int busy = (int)km_min(pool->open[ON_DEVICE], pool->model.sharers);
  __atomic_store_n(&pool->load.workers, busy, __ATOMIC_RELAXED);
}

/* The caller holds the lock. */
static void begin_stopping(km_worker_pool *pool) {
  pool->is_stopping = true;
  for (group *own = pool->groups; own != NULL; own = own->later) {
    for (int where = 0; where < PLACES; where++) {
      const int64_t dropped = own->end[where] - own->next[where];
      own->next[where] = own->end[where];
      own->open -= dropped;
      pool->waiting[where] -= dropped;
      count_open(pool, where, -dropped);
    }
  }
  pthread_cond_broadcast(&pool->has_work);
}

static void finish(km_worker_pool *pool, place where, km_task_place task, const km_context *context,
                   km_status status) {
  group *own = task.group;
  pthread_mutex_lock(&pool->lock);
  own->open--;
  count_open(pool, where, -1);
  if (status == KM_OK) {
    own->order[own->finished++] = task.index;
    pool->finished++;
  } else if (!pool->is_stopping) {
    pool->failure = status;
    memcpy(pool->message, context->message, sizeof pool->message);
    begin_stopping(pool);
  }
  pthread_cond_signal(&pool->has_news);
  pthread_mutex_unlock(&pool->lock);
}

static bool take_batched(void *pool, km_task_place *task) {
  return take(pool, IN_BATCH, task);
}

static void finish_batched(void *pool, km_task_place task, const km_context *context,
                           km_status status) {
  finish(pool, IN_BATCH, task, context, status);
}

/* This and drive_batch are entered and left with the lock held. */
static void take_own_task(worker *self) {
  km_worker_pool *pool = self->pool;
  km_task_place task;
  pthread_mutex_unlock(&pool->lock);
  if (take(pool, self->place, &task)) {
    finish(pool, self->place, task, &self->context, perform(&self->context, task));
  }
  pthread_mutex_lock(&pool->lock);
}

/* A task of a batch spends most of its time on the GPU, and an idle driver slows other threads. */
static int64_t useful_drivers(const km_worker_pool *pool) {
  return (pool->open[IN_BATCH] + 1) / 2;
}

/* A worker's own tasks come first, but the batch keeps one driver. */
static bool may_leave_batch(const worker *self) {
  const km_worker_pool *pool = self->pool;
  return pool->drivers > useful_drivers(pool) ||
         (pool->drivers > 1 && pool->waiting[self->place] > 0);
}

static void drive_batch(worker *self) {
  km_worker_pool *pool = self->pool;
  int last = 0;
  pool->drivers++;
  while (!may_leave_batch(self)) {
    pthread_mutex_unlock(&pool->lock);
    do {
      km_batch_step(pool->batch, &pool->source, pool->waiting[IN_BATCH] > 0, &last);
    } while (!may_leave_batch(self));
    pthread_mutex_lock(&pool->lock);
  }
  pool->drivers--;
}

static void *work(void *argument) {
  worker *self = argument;
  km_worker_pool *pool = self->pool;
  km_thread_use_job_cores();
  omp_set_num_threads(1); /* OpenBLAS takes its thread count from OpenMP */
  pthread_mutex_lock(&pool->lock);
  for (;;) {
    const bool has_own_task = pool->waiting[self->place] > 0;
    if (pool->drivers < useful_drivers(pool) && (pool->drivers == 0 || !has_own_task)) {
      drive_batch(self);
    } else if (has_own_task) {
      take_own_task(self);
    } else if (!pool->is_stopping) {
      pthread_cond_wait(&pool->has_work, &pool->lock);
    } else {
      pthread_mutex_unlock(&pool->lock);
      return NULL;
    }
  }
}

/* Starts as many threads as the open tasks can use, and returns whether each place that has tasks
 * got one. If a thread cannot start, the others take its tasks. */
static bool start_workers(km_worker_pool *pool) {
  int64_t takers[PLACES] = {0};
  for (worker *next = pool->workers; next < pool->workers + pool->size; next++) {
    const bool has_own_tasks = takers[next->place] < pool->open[next->place];
    if (!next->has_started && (has_own_tasks || takers[IN_BATCH] < pool->open[IN_BATCH])) {
      next->has_started = pthread_create(&next->thread, NULL, work, next) == 0;
    }
    takers[has_own_tasks ? next->place : IN_BATCH] += next->has_started;
  }
  takers[IN_BATCH] += takers[ON_DEVICE] + takers[ON_HOST];
  bool is_served = true;
  for (int where = 0; where < PLACES; where++) {
    is_served &= takers[where] > 0 || pool->open[where] == 0;
  }
  return is_served;
}

/* Gives each place its share of a group's tasks, and makes the batch when it is first needed. */
static km_status place_tasks(km_worker_pool *pool, km_task_counts counts, group *own) {
  km_context *context = pool->memory.context;
  const int64_t on_gpu = pool->is_mixed ? own->open - counts.small : own->open;
  const bool can_batch = pool->model.cuda != NULL && context->gpu.has_pools;
  own->end[ON_DEVICE] = own->next[IN_BATCH] = can_batch ? counts.large : on_gpu;
  own->end[IN_BATCH] = own->next[ON_HOST] = on_gpu;
  own->end[ON_HOST] = own->open;
  if (own->next[IN_BATCH] == on_gpu || pool->batch != NULL) {
    return KM_OK;
  }
  pool->source = (km_task_source){take_batched, perform, finish_batched, pool};
  km_batch *batch = NULL;
  const km_status status = km_batch_create(context, &pool->model, pool->most, &batch);
  pool->batch = status == KM_OK ? batch : NULL;
  if (status != KM_OK) {
    km_batch_destroy(batch);
  }
  return status;
}

/* The caller holds the lock. */
static void enlist(km_worker_pool *pool, group *own) {
  group **link = &pool->groups;
  while (*link != NULL && (*link)->deadline <= own->deadline) {
    link = &(*link)->later;
  }
  own->later = *link;
  *link = own;
  for (int where = 0; where < PLACES; where++) {
    pool->waiting[where] += own->end[where] - own->next[where];
    count_open(pool, where, own->end[where] - own->next[where]);
  }
}

km_status km_worker_pool_add(km_worker_pool *pool, km_task_counts counts, int64_t deadline,
                             km_task task, km_task_done done, void *user) {
  km_context *context = pool->memory.context;
  const int64_t count = counts.large + counts.batched + counts.small;
  group *own = NULL;
  KM_ALLOCATE(own, km_new_object(context, sizeof *own + (size_t)count * sizeof *own->order));
  *own = (group){.deadline = deadline, .task = task, .done = done, .user = user, .open = count};
  const km_status status = place_tasks(pool, counts, own);
  if (status != KM_OK) {
    free(own);
    return status;
  }
  pthread_mutex_lock(&pool->lock);
  enlist(pool, own);
  const bool has_workers = pool->is_stopping || start_workers(pool);
  if (pool->is_stopping || !has_workers) {
    begin_stopping(pool);
  }
  pthread_cond_broadcast(&pool->has_work);
  pthread_mutex_unlock(&pool->lock);
  return has_workers ? KM_OK
                     : KM_FAIL(context, KM_ERROR_MEMORY,
                               "no thread could be started; raise the limit on processes or on "
                               "memory");
}

static void wait_briefly(km_worker_pool *pool) {
  struct timespec until;
  clock_gettime(CLOCK_REALTIME, &until);
  until.tv_nsec += WAIT_NANOSECONDS;
  until.tv_sec += until.tv_nsec / 1000000000;
  until.tv_nsec %= 1000000000;
  pthread_cond_timedwait(&pool->has_news, &pool->lock, &until);
}

static bool has_reports(const km_worker_pool *pool) {
  const group *own = pool->groups;
  while (own != NULL && own->reported == own->finished) {
    own = own->later;
  }
  return own != NULL;
}

/* Calls `done` for the finished tasks until one call fails, and frees the groups that have ended.
 * It holds the lock except during those calls. */
static void report(km_worker_pool *pool, km_status *saving) {
  for (group **link = &pool->groups; *link != NULL;) {
    group *own = *link;
    const int64_t finished = own->finished;
    const bool has_ended = own->open == 0;
    if (own->reported < finished) {
      pthread_mutex_unlock(&pool->lock);
      for (; own->reported < finished; own->reported++) {
        const int64_t index = own->order[own->reported];
        *saving = own->done != NULL && *saving == KM_OK ? own->done(own->user, index) : *saving;
      }
      pthread_mutex_lock(&pool->lock);
    }
    if (has_ended) {
      *link = own->later;
      free(own);
    } else {
      link = &own->later;
    }
  }
}

/* Tasks that finish after a stop still reach `done`, so that their work is not lost. */
static void stop(km_worker_pool *pool, km_status *saving) {
  pthread_mutex_lock(&pool->lock);
  begin_stopping(pool);
  while (pool->groups != NULL) {
    report(pool, saving);
    if (pool->groups != NULL && pool->groups->open > 0 && !has_reports(pool)) {
      wait_briefly(pool);
    }
  }
  pthread_mutex_unlock(&pool->lock);
  for (worker *next = pool->workers; next < pool->workers + pool->size; next++) {
    if (next->has_started) {
      pthread_join(next->thread, NULL);
    }
    next->has_started = false;
  }
  pool->is_stopping = false;
  pool->failure = KM_OK;
  pool->finished = 0;
}

void km_worker_pool_stop(km_worker_pool *pool) {
  km_status saving = KM_OK;
  stop(pool, &saving);
}

km_status km_worker_pool_wait(km_worker_pool *pool, int64_t deadline, km_task_done on_wait,
                              void *user) {
  km_status saving = KM_OK;
  km_status waiting = KM_OK;
  pthread_mutex_lock(&pool->lock);
  while (pool->groups != NULL && pool->groups->deadline <= deadline && !pool->is_stopping &&
         saving == KM_OK && waiting == KM_OK) {
    if (pool->groups->open > 0 && !has_reports(pool)) {
      wait_briefly(pool);
    }
    const int64_t finished = pool->finished;
    report(pool, &saving);
    pthread_mutex_unlock(&pool->lock);
    waiting = on_wait != NULL && saving == KM_OK ? on_wait(user, finished) : KM_OK;
    pthread_mutex_lock(&pool->lock);
  }
  const km_status failure = pool->failure;
  pthread_mutex_unlock(&pool->lock);
  if (failure != KM_OK || saving != KM_OK || waiting != KM_OK) {
    stop(pool, &saving);
  }
  return failure != KM_OK  ? KM_FAIL(pool->memory.context, failure, "%s", pool->message)
         : saving != KM_OK ? saving
                           : waiting;
}

km_status km_worker_pool_run(km_worker_pool *pool, km_task_counts counts, km_task task,
                             km_task_done done, km_task_done on_wait, void *user) {
  km_status status = km_worker_pool_add(pool, counts, 0, task, done, user);
  status = status == KM_OK ? km_worker_pool_wait(pool, 0, on_wait, user) : status;
  km_worker_pool_stop(pool);
  return status;
}
