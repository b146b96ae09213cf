/* Memory on the host and on the context's device. On a CPU context the two are the same. */
#ifndef KM_CORE_MEMORY_H
#define KM_CORE_MEMORY_H

#include "core/context.h"

extern const km_memory_kernels km_host_memory;

/* A pool holds allocations that share a lifetime, so that a failure half way needs only one
 * clean-up. Start with `km_pool pool = {.context = context}`. */
typedef struct km_pool {
  km_context *context;
  struct km_allocation *newest;
  int64_t host_bytes, device_bytes;
} km_pool;

/* These allocate `count` elements of `size` bytes, aligned to 64 bytes, or return NULL with a
 * message on the context. Host memory is set to zero; device memory is not. */
void *km_pool_host(km_pool *pool, int64_t count, size_t size);
void *km_pool_device(km_pool *pool, int64_t count, size_t size);
/* Allocates device memory, and fills it from host memory. */
void *km_pool_upload(km_pool *pool, const void *host, int64_t count, size_t size);

/* Copies a string into the pool, up to its end or its first `most` bytes. */
km_status km_pool_copy_text(km_pool *pool, const char *text, size_t most, const char **copy);

/* A list of strings in a pool's memory. An empty list is NULL. */
typedef struct km_text_list {
  struct km_text_list *next;
  char text[];
} km_text_list;

bool km_text_list_has(const km_text_list *list, const char *text);

/* Appends a copy of the text and returns it, or returns NULL with a message on the context. */
const char *km_text_list_add(km_pool *pool, km_text_list **list, const char *text);

/* Frees all the pool's allocations. The pool stays usable. *pool may itself lie in one of them. */
void km_pool_release(km_pool *pool);

/* Declares a pool that is released when it goes out of scope, also by an early return. */
#define KM_SCOPED_POOL(name, owner) KM_SCOPED(km_pool_release) km_pool name = {.context = (owner)}

/* Sets `pointer` to `allocation`; if that is NULL, the caller returns KM_ERROR_MEMORY. */
#define KM_ALLOCATE(pointer, allocation)                                                           \
  do {                                                                                             \
    (pointer) = (allocation);                                                                      \
    if ((pointer) == NULL) {                                                                       \
      return KM_ERROR_MEMORY;                                                                      \
    }                                                                                              \
  } while (0)
#define KM_HOST_ARRAY(pool, pointer, count)                                                        \
  KM_ALLOCATE(pointer, km_pool_host(pool, count, sizeof *(pointer)))
#define KM_DEVICE_ARRAY(pool, pointer, count)                                                      \
  KM_ALLOCATE(pointer, km_pool_device(pool, count, sizeof *(pointer)))
#define KM_UPLOADED_ARRAY(pool, pointer, host, count)                                              \
  KM_ALLOCATE(pointer, km_pool_upload(pool, host, count, sizeof *(pointer)))

/* Allocates a zeroed object, to be released with free, or returns NULL with a message on the
 * context. */
void *km_new_object(km_context *context, size_t size);

km_status km_upload(km_context *context, void *device, const void *host, int64_t bytes);
km_status km_download(km_context *context, void *host, const void *device, int64_t bytes);
km_status km_device_copy(km_context *context, void *target, const void *source, int64_t bytes);
km_status km_device_zero(km_context *context, void *data, int64_t bytes);

static inline int64_t km_real_bytes(km_precision precision) {
  return precision == KM_SINGLE ? sizeof(float) : sizeof(double);
}

#endif
