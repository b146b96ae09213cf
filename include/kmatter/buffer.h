/* A buffer is a run of bytes on a context's device: our allocation, or the caller's own. */
#ifndef KMATTER_BUFFER_H
#define KMATTER_BUFFER_H

#include "kmatter/context.h"

typedef struct km_buffer km_buffer;

/* Allocates `bytes` bytes, set to zero. */
KM_API km_status km_buffer_create(km_context *context, int64_t bytes, km_buffer **buffer);

/* Refers to the caller's memory without copying it: host memory on a CPU context, memory of the
 * context's GPU on a CUDA one. The memory must outlive the buffer. */
KM_API km_status km_buffer_wrap(km_context *context, void *data, int64_t bytes, km_buffer **buffer);

KM_API void km_buffer_destroy(km_buffer *buffer);

KM_API void *km_buffer_data(const km_buffer *buffer);
KM_API int64_t km_buffer_bytes(const km_buffer *buffer);

/* Copy `bytes` bytes between host memory and the buffer, starting `offset` bytes into it. */
KM_API km_status km_buffer_write(km_buffer *buffer, int64_t offset, int64_t bytes,
                                 const void *host);
KM_API km_status km_buffer_read(const km_buffer *buffer, int64_t offset, int64_t bytes, void *host);

/* Copies the whole of `source` to the start of `target`, on the device. */
KM_API km_status km_buffer_copy(km_buffer *target, const km_buffer *source);

#endif
