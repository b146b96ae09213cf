#include "plugin/command_list.cuh"

enum {
  LEAST_SLAB_BYTES = 2 << 20,
  KEPT_BYTES = 8 << 20, /* of empty slabs, so that small tasks need no calls of the driver */
  ALIGNMENT = 256       /* as cudaMalloc gives */
};

static void run_and_wait(km_command_list *list) {
  if (list->bytes == 0) {
    return;
  }
  list->host->has_run = 0;
  __atomic_store_n(&list->is_waiting, true, __ATOMIC_RELEASE);
  __atomic_fetch_add(&list->set->waiting, 1, __ATOMIC_RELEASE);
  while (!km_list_has_run(list)) {
    list->pause(list->fiber);
  }
  list->bytes = 0;
  list->shared_bytes = 0;
}

/* Lists run on other streams than the member's own, so they must wait for that one. */
static km_status drain_stream(km_context *context) {
  km_command_list *list = context->gpu.commands;
  if (!list->has_used_stream) {
    return KM_OK;
  }
  list->has_used_stream = false;
  const km_on_gpu current(context);
  return KM_CUDA(context, cudaStreamSynchronize(list->stream));
}

km_status km_list_run(km_context *context) {
  km_command_list *list = context->gpu.commands;
  KM_TRY(drain_stream(context));
  run_and_wait(list);
  return KM_CUDA(context, __atomic_load_n(&list->set->fault, __ATOMIC_RELAXED));
}

void km_list_make_way(km_command_list *list) {
  run_and_wait(list);
  list->has_used_stream = true;
}

km_status km_list_append(km_context *context, int kind, int bytes, void **arguments) {
  km_command_list *list = context->gpu.commands;
  const km_command header = {kind, (int)km_round_up(sizeof header + bytes, KM_COMMAND_ALIGNMENT)};
  KM_TRY(list->bytes + header.bytes > KM_LIST_BYTES ? km_list_run(context) : drain_stream(context));
  km_command *command = (km_command *)(list->host->commands + list->bytes);
  *command = header;
  *arguments = command + 1;
  list->bytes += header.bytes;
  return KM_OK;
}

void km_list_trim(km_context *context) {
  km_command_list *list = context->gpu.commands;
  int64_t empty = 0;
  for (const km_slab *slab = list->slabs; slab < list->slabs + list->slab_count; slab++) {
    empty += slab->allocations == 0 ? slab->bytes : 0;
  }
  if (empty > KEPT_BYTES) {
    run_and_wait(list);
    const km_on_gpu current(context);
    km_list_free_empty_slabs(list);
  }
}

void km_list_free_empty_slabs(km_command_list *list) {
  int kept = 0;
  for (int s = 0; s < list->slab_count; s++) {
    if (list->slabs[s].allocations > 0) {
      list->slabs[kept++] = list->slabs[s];
    } else {
      cudaFreeAsync(list->slabs[s].start, list->stream);
    }
  }
  list->slab_count = kept;
}

static km_status add_slab(km_context *context, int64_t bytes) {
  km_command_list *list = context->gpu.commands;
  km_list_trim(context);
  int64_t held = 0;
  for (const km_slab *slab = list->slabs; slab < list->slabs + list->slab_count; slab++) {
    held += slab->bytes;
  }
  km_slab added = {};
  added.bytes = km_round_up(km_max(bytes, km_divide_up(held + 1, 2)), LEAST_SLAB_BYTES);
  const km_on_gpu current(context);
  KM_TRY(KM_CUDA(context,
                 cudaMallocFromPoolAsync(&added.start, (size_t)added.bytes,
                                         (cudaMemPool_t)context->gpu.memory_pool, list->stream)));
  list->slabs[list->slab_count++] = added;
  return KM_CUDA(context, cudaStreamSynchronize(list->stream));
}

km_status km_list_allocate(km_context *context, int64_t bytes, void **data) {
  km_command_list *list = context->gpu.commands;
  bytes = km_round_up(km_max(bytes, 1), ALIGNMENT);
  int s = 0;
  while (s < list->slab_count && list->slabs[s].used + bytes > list->slabs[s].bytes) {
    s++;
  }
  if (s == list->slab_count) {
    KM_TRY(add_slab(context, bytes));
    s = list->slab_count - 1;
  }
  km_slab *slab = &list->slabs[s];
  *data = slab->start + slab->used;
  slab->used += bytes;
  slab->allocations++;
  return KM_OK;
}

void km_list_release(km_context *context, void *data) {
  km_command_list *list = context->gpu.commands;
  for (km_slab *slab = list->slabs; slab < list->slabs + list->slab_count; slab++) {
    if (data >= slab->start && data < slab->start + slab->bytes && --slab->allocations == 0) {
      slab->used = 0;
    }
  }
}
