#include "core/batch.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "core/arithmetic.h"
#include "core/fiber.h"
#include "core/memory.h"

enum {
  /* While one member's list runs on a multiprocessor, the host prepares that of the other. */
  MEMBERS_PER_MULTIPROCESSOR = 2,
  MEMBER_BYTES =
      64 << 20 /* A batch has no more members than the GPU has free shares of this size. */
};

typedef enum member_state {
  VACANT,
  CLAIMED, /* by the thread that runs its fiber */
  PAUSED
} member_state;

/* A place for one task. */
typedef struct member {
  _Atomic member_state state;
  km_context context;
  km_fiber fiber;
  const km_task_source *source;
  km_task_place task;
  km_status status;
} member;

struct km_batch {
  km_pool pool;
  const km_batch_kernels *kernels;
  km_launcher *launcher;
  km_gpu_load *load;
  int multiprocessors;
  int size;
  member *members;
};

static void pause_member(void *fiber) {
  km_fiber_pause(fiber);
}

km_status km_batch_create(km_context *context, const km_context *model, int most,
                          km_batch **batch) {
  KM_ALLOCATE(*batch, km_new_object(context, sizeof **batch));
  km_batch *own = *batch;
  own->pool.context = context;
  own->kernels = &context->cuda->batch;
  own->load = model->gpu.load;
  own->multiprocessors = context->gpu.multiprocessors;
  int64_t available = 0;
  KM_TRY(context->memory->available(context, &available));
  const int64_t wanted = km_min(most, (int64_t)MEMBERS_PER_MULTIPROCESSOR * own->multiprocessors);
  const int size = (int)km_max(1, km_min(km_min(wanted, KM_MAX_LISTS), available / MEMBER_BYTES));
  KM_HOST_ARRAY(&own->pool, own->members, size);
  KM_TRY(own->kernels->open(context, size, available / model->sharers, &own->launcher));
  for (; own->size < size; own->size++) {
    member *added = &own->members[own->size];
    added->context = *model;
    own->kernels->join(own->launcher, own->size, pause_member, &added->fiber, &added->context);
  }
  return KM_OK;
}

void km_batch_destroy(km_batch *batch) {
  if (batch == NULL) {
    return;
  }
  for (int m = 0; m < batch->size; m++) {
    km_fiber_release(&batch->members[m].fiber);
  }
  batch->kernels->close(batch->launcher);
  km_pool_release(&batch->pool);
  free(batch);
}

static bool claim(member *own, member_state expected) {
  return own->state == expected && atomic_compare_exchange_strong(&own->state, &expected, CLAIMED);
}

static int running(const km_batch *batch) {
  return __atomic_load_n(&batch->load->batched, __ATOMIC_RELAXED);
}

static void perform(void *argument) {
  member *own = argument;
  own->status = own->source->perform(&own->context, own->task);
  own->context.cuda->batch.leave(&own->context);
}

static void finish(km_batch *batch, member *own) {
  own->source->finish(own->source->user, own->task, &own->context, own->status);
  __atomic_fetch_sub(&batch->load->batched, 1, __ATOMIC_RELAXED);
  own->state = VACANT;
}

static void resume(km_batch *batch, member *own) {
  km_fiber_resume(&own->fiber);
  if (own->fiber.has_returned) {
    finish(batch, own);
  } else {
    own->state = PAUSED;
  }
}

/* Resumes the next member after *last whose list has run, and tells whether there was one. */
static bool resume_next(km_batch *batch, int *last) {
  for (int tried = 0; tried < batch->size; tried++) {
    *last = *last + 1 < batch->size ? *last + 1 : 0;
    member *own = &batch->members[*last];
    if (own->state == PAUSED && batch->kernels->has_run(batch->launcher, *last) &&
        claim(own, PAUSED)) {
      resume(batch, own);
      return true;
    }
  }
  return false;
}

/* While workers with larger tasks use the GPU, the batch leaves them half of it (km_cuda_share). */
static member *claim_vacancy(km_batch *batch) {
  const bool shares = __atomic_load_n(&batch->load->workers, __ATOMIC_RELAXED) > 0;
  if (shares && running(batch) >= km_max(1, batch->multiprocessors / 2)) {
    return NULL;
  }
  for (int m = 0; m < batch->size; m++) {
    if (claim(&batch->members[m], VACANT)) {
      return &batch->members[m];
    }
  }
  return NULL;
}

/* Starts the source's next task in a member that is claimed, if there still is one. */
static void start(km_batch *batch, const km_task_source *source, member *own) {
  own->source = source;
  if (!source->take(source->user, &own->task)) {
    own->state = VACANT;
    return;
  }
  __atomic_fetch_add(&batch->load->batched, 1, __ATOMIC_RELAXED);
  if (km_fiber_prepare(&own->fiber, perform, own)) {
    resume(batch, own);
  } else {
    own->status = KM_FAIL(&own->context, KM_ERROR_MEMORY,
                          "there is no memory for the stack of a task; raise ulimit -v");
    finish(batch, own);
  }
}

void km_batch_step(km_batch *batch, const km_task_source *source, bool may_start, int *last) {
  batch->kernels->launch(batch->launcher);
  if (resume_next(batch, last)) {
    return;
  }
  member *vacant = may_start ? claim_vacancy(batch) : NULL;
  if (vacant != NULL) {
    start(batch, source, vacant);
  } else {
    sched_yield();
  }
}
