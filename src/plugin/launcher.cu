/* Launches the lists of a batch that are waiting, all in one kernel. Several launches are under way
 * at once, each on its own stream, so a long list holds up no other. */
#include "plugin/launcher.cuh"

#include <chrono>
#include <stdlib.h>

#include "plugin/commands.cuh"

enum {
  STREAMS = 32
};

using steady_clock = std::chrono::steady_clock;

/* Asking for the state of a stream delays other threads' calls of the driver. So this is the least
 * time before streams that were all busy are asked again, and the time between looks for a fault.
 */
static constexpr std::chrono::microseconds retry_time(20), watch_time(100000);

struct km_launcher {
  km_context share; /* the members' stream and memory pool */
  km_cuda_plugin tables;
  km_list_set set;
  int list_count;
  km_command_list lists[KM_MAX_LISTS];

  bool is_locked; /* This is atomic, and guards the rest. */
  km_list_launch launch;
  int stream_count, last_stream;
  cudaStream_t streams[STREAMS];
  steady_clock::time_point next_try, next_watch;
};

static km_status open_memory(km_context *context, km_launcher *own) {
  KM_TRY(context->cuda->open_share(context, &own->share));
  const km_on_gpu current(context);
  uint64_t kept = UINT64_MAX; /* The next task will need what the last one gave back. */
  KM_TRY(KM_CUDA(context, cudaMemPoolSetAttribute((cudaMemPool_t)own->share.gpu.memory_pool,
                                                  cudaMemPoolAttrReleaseThreshold, &kept)));
  KM_TRY(KM_CUDA(context, cudaHostAlloc(&own->launch.host, own->list_count * sizeof(km_mapped_list),
                                        cudaHostAllocMapped)));
  return KM_CUDA(context, cudaMalloc(&own->launch.device, (size_t)own->list_count * KM_LIST_BYTES));
}

static km_status open_launcher(km_context *context, int lists, int64_t available,
                               km_launcher **launcher) {
  km_launcher *own = *launcher = (km_launcher *)calloc(1, sizeof *own);
  if (own == NULL) {
    return KM_FAIL(context, KM_ERROR_MEMORY, "there is no host memory for a batch; free some");
  }
  own->share.cuda = context->cuda;
  own->tables = *context->cuda;
  own->set.available = available;
  own->list_count = lists;
  KM_TRY(open_memory(context, own));
  const km_on_gpu current(context);
  for (; own->stream_count < km_min(lists, STREAMS); own->stream_count++) {
    KM_TRY(KM_CUDA(context, cudaStreamCreateWithFlags(&own->streams[own->stream_count],
                                                      cudaStreamNonBlocking)));
  }
  return km_commands_prepare(context, &own->tables);
}

static void release_streams_and_lists(km_launcher *own) {
  const km_on_gpu current(&own->share);
  for (int s = 0; s < own->stream_count; s++) {
    cudaStreamSynchronize(own->streams[s]);
    cudaStreamDestroy(own->streams[s]);
  }
  for (int index = 0; index < own->list_count; index++) {
    km_list_free_empty_slabs(&own->lists[index]);
  }
  cudaFreeHost(own->launch.host);
  cudaFree(own->launch.device);
}

static void close_launcher(km_launcher *own) {
  if (own != NULL) {
    release_streams_and_lists(own);
    own->share.cuda->close(&own->share);
    free(own);
  }
}

static void join(km_launcher *own, int index, void (*pause)(void *fiber), void *fiber,
                 km_context *member) {
  km_command_list *list = &own->lists[index];
  list->set = &own->set;
  list->host = own->launch.host + index;
  list->device = own->launch.device + (int64_t)index * KM_LIST_BYTES;
  list->stream = (cudaStream_t)own->share.gpu.stream;
  list->pause = pause;
  list->fiber = fiber;
  member->cuda = &own->tables;
  member->memory = &own->tables.memory;
  member->gpu.stream = list->stream;
  member->gpu.owns_stream = false;
  member->gpu.memory_pool = own->share.gpu.memory_pool;
  member->gpu.commands = list;
  member->gpu.run_commands = km_list_make_way;
}

/* A fault here belongs to no result of the task, and the next one reports it. */
static void leave(km_context *member) {
  km_list_run(member);
  km_list_trim(member);
}

/* Tells whether a stream is idle, and records a fault that it reports. */
static bool is_idle(km_launcher *own, int stream) {
  const cudaError_t state = cudaStreamQuery(own->streams[stream]);
  if (state != cudaSuccess && state != cudaErrorNotReady) {
    __atomic_store_n(&own->set.fault, state, __ATOMIC_RELAXED);
  }
  return state == cudaSuccess;
}

static void gather_waiting(km_launcher *own) {
  km_list_launch *launch = &own->launch;
  launch->count = 0;
  launch->shared_bytes = 0;
  for (int index = 0; index < own->list_count; index++) {
    km_command_list *list = &own->lists[index];
    if (__atomic_load_n(&list->is_waiting, __ATOMIC_ACQUIRE)) {
      __atomic_store_n(&list->is_waiting, false, __ATOMIC_RELAXED);
      launch->entries[launch->count++] = {(uint16_t)index,
                                          (uint16_t)(list->bytes / KM_COMMAND_ALIGNMENT)};
      launch->shared_bytes = (int)km_max(launch->shared_bytes, list->shared_bytes);
    }
  }
  __atomic_fetch_sub(&own->set.waiting, launch->count, __ATOMIC_RELAXED);
}

/* Returns false if all streams are busy. */
static bool launch_on_idle_stream(km_launcher *own) {
  const km_on_gpu current(&own->share);
  for (int tried = 0; tried < own->stream_count; tried++) {
    own->last_stream = (own->last_stream + 1) % own->stream_count;
    if (is_idle(own, own->last_stream)) {
      gather_waiting(own);
      const cudaError_t error = km_commands_launch(&own->launch, own->streams[own->last_stream]);
      if (error != cudaSuccess) {
        __atomic_store_n(&own->set.fault, error, __ATOMIC_RELAXED);
      }
      return true;
    }
  }
  return false;
}

/* A kernel that fails sets no flag, so only a call of the driver can end the members' wait. */
static void launch(km_launcher *own) {
  if (__atomic_load_n(&own->is_locked, __ATOMIC_RELAXED) ||
      __atomic_test_and_set(&own->is_locked, __ATOMIC_ACQUIRE)) {
    return;
  }
  const steady_clock::time_point now = steady_clock::now();
  if (__atomic_load_n(&own->set.waiting, __ATOMIC_ACQUIRE) > 0 && now >= own->next_try &&
      __atomic_load_n(&own->set.fault, __ATOMIC_RELAXED) == cudaSuccess) {
    own->next_try = launch_on_idle_stream(own) ? now : steady_clock::now() + retry_time;
  } else if (now >= own->next_watch) {
    const km_on_gpu current(&own->share);
    is_idle(own, own->last_stream);
    own->next_watch = now + watch_time;
  }
  __atomic_clear(&own->is_locked, __ATOMIC_RELEASE);
}

static bool has_run(const km_launcher *own, int list) {
  return km_list_has_run(&own->lists[list]);
}

const km_batch_kernels km_batch_kernels_cuda = {.open = open_launcher,
                                                .close = close_launcher,
                                                .join = join,
                                                .leave = leave,
                                                .launch = launch,
                                                .has_run = has_run};
