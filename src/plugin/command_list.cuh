/* The commands that one member of a batch (core/batch.h) has recorded, and its device memory.
 *
 * A list lies in host memory that the GPU can read. The thread block that runs it first copies it
 * to the device, then writes any download over it, and last sets a flag. So a list costs the host
 * no call of the driver but its share of a launch. */
#ifndef KM_PLUGIN_COMMAND_LIST_CUH
#define KM_PLUGIN_COMMAND_LIST_CUH

#include "core/cuda.cuh"

enum {
  KM_LIST_BYTES = 64 << 10,
  KM_COMMAND_ALIGNMENT = 16,
  KM_MAX_SLABS = 48 /* Ample, since each slab adds at least half to those before it. */
};

/* Each command starts with this header, and its arguments follow. */
typedef struct alignas(KM_COMMAND_ALIGNMENT) km_command {
  int kind;
  int bytes; /* from this header to the next */
} km_command;

typedef struct km_mapped_list {
  alignas(128) char commands[KM_LIST_BYTES];
  alignas(128) int has_run;
} km_mapped_list;

/* Allocations are cut from a slab one after another. It is used again once all are released. */
typedef struct km_slab {
  char *start;
  int64_t bytes, used, allocations;
} km_slab;

/* What the lists of a batch have in common. `waiting` and `fault` are atomic. */
typedef struct km_list_set {
  int64_t available;
  int waiting; /* the lists that wait to be launched */
  cudaError_t fault;
} km_list_set;

typedef struct km_command_list {
  km_list_set *set;
  km_mapped_list *host;
  char *device;     /* the copy that the thread block makes */
  int bytes;        /* recorded so far */
  int shared_bytes; /* that its commands need */
  bool is_waiting;  /* atomic */
  cudaStream_t stream;
  bool has_used_stream; /* Work that could not be recorded may still be queued there. */
  void (*pause)(void *fiber);
  void *fiber;
  int slab_count;
  km_slab slabs[KM_MAX_SLABS];
} km_command_list;

/* Tells whether a list that was handed over has run, or never will since the GPU has failed. */
static inline bool km_list_has_run(const km_command_list *list) {
  return __atomic_load_n(&list->host->has_run, __ATOMIC_ACQUIRE) != 0 ||
         __atomic_load_n(&list->set->fault, __ATOMIC_RELAXED) != cudaSuccess;
}

/* Hands the list over, waits until it and all earlier work have run, and empties it. */
km_status km_list_run(km_context *context);

/* Does the same before work is queued on the stream, where a fault shows later. */
void km_list_make_way(km_command_list *list);

/* Appends a command, and gives the place for its `bytes` of arguments. A full list is run first. */
km_status km_list_append(km_context *context, int kind, int bytes, void **arguments);

/* Memory that a member releases goes only to its own later commands, so it needs no waiting. */
km_status km_list_allocate(km_context *context, int64_t bytes, void **data);
void km_list_release(km_context *context, void *data);

/* If many bytes lie in slabs that hold nothing, runs the list and frees those slabs. */
void km_list_trim(km_context *context);

/* Gives those slabs back to the batch's memory pool. The list must be empty, and its GPU current.
 */
void km_list_free_empty_slabs(km_command_list *list);

#endif
