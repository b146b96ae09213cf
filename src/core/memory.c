#include "core/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "core/arithmetic.h"
#include "core/resources.h"

enum {
  ALIGNMENT = 64,
  HUGE_PAGE = 2 << 20,
  /* Below this, waking threads costs more than a copy. */
  THREADED_COPY_BYTES = 4 << 20,
  /* An allocation of CAPPED_BYTES or more is checked against ulimit -v, and one of CHECKED_BYTES or
   * more against the free memory. For smaller arrays the checks would be too slow. */
  CAPPED_BYTES = 32 << 10,
  CHECKED_BYTES = 64 << 20
};

static km_status out_of_memory(km_context *context, double bytes) {
  static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB"};
  size_t unit = 0;
  for (; bytes >= 1e4 && unit + 1 < sizeof units / sizeof *units; unit++) {
    bytes /= 1000;
  }
  return KM_FAIL(context, KM_ERROR_MEMORY,
                 "%.4g %s of host memory could not be allocated; free some, or use a smaller "
                 "problem",
                 bytes, units[unit]);
}

static km_status host_allocate(km_context *context, int64_t bytes, void **data) {
  *data = NULL;
  KM_TRY(bytes >= CAPPED_BYTES ? km_check_address_space(context, bytes) : KM_OK);
  const bool is_huge = bytes >= 2L * HUGE_PAGE;
  if (posix_memalign(data, is_huge ? HUGE_PAGE : ALIGNMENT, (size_t)km_max(bytes, 1)) != 0) {
    *data = NULL;
    return out_of_memory(context, (double)bytes);
  }
  if (is_huge) {
    madvise(*data, (size_t)bytes, MADV_HUGEPAGE); /* only a hint: fewer faults and TLB misses */
  }
  return KM_OK;
}

static void host_release(km_context *context, void *data) {
  (void)context;
  free(data);
}

static km_status host_copy(km_context *context, void *target, const void *source, int64_t bytes) {
  if (bytes < THREADED_COPY_BYTES) {
    memcpy(target, source, (size_t)bytes);
    return KM_OK;
  }
  const int64_t share = km_round_up(km_divide_up(bytes, context->threads), ALIGNMENT);
#pragma omp parallel for num_threads(context->threads)
  for (int64_t at = 0; at < bytes; at += share) {
    memcpy((char *)target + at, (const char *)source + at, (size_t)km_min(share, bytes - at));
  }
  return KM_OK;
}

static km_status host_zero(km_context *context, void *data, int64_t bytes) {
  if (bytes < THREADED_COPY_BYTES) {
    memset(data, 0, (size_t)bytes);
    return KM_OK;
  }
  const int64_t share = km_round_up(km_divide_up(bytes, context->threads), HUGE_PAGE);
#pragma omp parallel for num_threads(context->threads)
  for (int64_t at = 0; at < bytes; at += share) {
    memset((char *)data + at, 0, (size_t)km_min(share, bytes - at));
  }
  return KM_OK;
}

static km_status host_synchronize(km_context *context) {
  (void)context;
  return KM_OK;
}

static km_status host_available(km_context *context, int64_t *bytes) {
  const int64_t resident = km_available_resident_bytes("") / km_max(context->ranks.local_count, 1);
  *bytes = km_min(resident, km_available_address_bytes(context)) / km_max(context->sharers, 1);
  return KM_OK;
}

static km_status host_check_pointer(km_context *context, const void *data) {
  (void)context;
  (void)data;
  return KM_OK;
}

const km_memory_kernels km_host_memory = {
    .allocate = host_allocate,
    .release = host_release,
    .upload = host_copy,
    .download = host_copy,
    .copy = host_copy,
    .zero = host_zero,
    .synchronize = host_synchronize,
    .available = host_available,
    .check_pointer = host_check_pointer,
};

struct km_allocation {
  struct km_allocation *older;
  const km_memory_kernels *memory;
  void *data;
};

void *km_new_object(km_context *context, size_t size) {
  void *object = calloc(1, size);
  if (object == NULL) {
    out_of_memory(context, (double)size);
  }
  return object;
}

static void *pool_allocate(km_pool *pool, const km_memory_kernels *memory, int64_t count,
                           size_t size) {
  int64_t bytes = 0;
  if (count < 0 || __builtin_mul_overflow(count, size, &bytes)) {
    out_of_memory(pool->context, (double)count * (double)size);
    return NULL;
  }
  struct km_allocation *allocation = km_new_object(pool->context, sizeof *allocation);
  if (allocation == NULL) {
    return NULL;
  }
  if (memory->allocate(pool->context, bytes, &allocation->data) != KM_OK) {
    free(allocation);
    return NULL;
  }
  allocation->memory = memory;
  allocation->older = pool->newest;
  pool->newest = allocation;
  return allocation->data;
}

void *km_pool_host(km_pool *pool, int64_t count, size_t size) {
  /* Linux overcommits: a too large allocation succeeds, and using it gets the process killed. */
  const double bytes = (double)count * (double)size;
  if (bytes >= CHECKED_BYTES && bytes > (double)km_available_resident_bytes("")) {
    out_of_memory(pool->context, bytes);
    return NULL;
  }
  void *data = pool_allocate(pool, &km_host_memory, count, size);
  if (data == NULL) {
    return NULL;
  }
  pool->host_bytes += count * (int64_t)size;
  host_zero(pool->context, data, count * (int64_t)size);
  return data;
}

void *km_pool_device(km_pool *pool, int64_t count, size_t size) {
  pool->context->may_choose_device = false;
  void *data = pool_allocate(pool, pool->context->memory, count, size);
  if (data != NULL) {
    pool->device_bytes += count * (int64_t)size;
  }
  return data;
}

void *km_pool_upload(km_pool *pool, const void *host, int64_t count, size_t size) {
  void *data = km_pool_device(pool, count, size);
  if (data == NULL || km_upload(pool->context, data, host, count * (int64_t)size) != KM_OK) {
    return NULL;
  }
  return data;
}

km_status km_pool_copy_text(km_pool *pool, const char *text, size_t most, const char **copy) {
  const size_t length = strnlen(text, most);
  char *own = NULL;
  KM_HOST_ARRAY(pool, own, (int64_t)length + 1);
  *copy = memcpy(own, text, length);
  return KM_OK;
}

bool km_text_list_has(const km_text_list *list, const char *text) {
  while (list != NULL && strcmp(list->text, text) != 0) {
    list = list->next;
  }
  return list != NULL;
}

const char *km_text_list_add(km_pool *pool, km_text_list **list, const char *text) {
  const size_t bytes = strlen(text) + 1;
  while (*list != NULL) {
    list = &(*list)->next;
  }
  *list = km_pool_host(pool, 1, sizeof **list + bytes);
  return *list == NULL ? NULL : memcpy((*list)->text, text, bytes);
}

void km_pool_release(km_pool *pool) {
  km_context *context = pool->context;
  struct km_allocation *allocation = pool->newest;
  *pool = (km_pool){.context = context};
  while (allocation != NULL) {
    struct km_allocation *older = allocation->older;
    allocation->memory->release(context, allocation->data);
    free(allocation);
    allocation = older;
  }
}

km_status km_upload(km_context *context, void *device, const void *host, int64_t bytes) {
  return bytes == 0 ? KM_OK : context->memory->upload(context, device, host, bytes);
}

km_status km_download(km_context *context, void *host, const void *device, int64_t bytes) {
  return bytes == 0 ? KM_OK : context->memory->download(context, host, device, bytes);
}

km_status km_device_copy(km_context *context, void *target, const void *source, int64_t bytes) {
  return bytes == 0 ? KM_OK : context->memory->copy(context, target, source, bytes);
}

km_status km_device_zero(km_context *context, void *data, int64_t bytes) {
  return bytes == 0 ? KM_OK : context->memory->zero(context, data, bytes);
}
