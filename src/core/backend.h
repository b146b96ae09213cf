/* The interfaces of the back ends: memory operations, and the CUDA and MPI plug-ins. */
#ifndef KM_CORE_BACKEND_H
#define KM_CORE_BACKEND_H

#include "kmatter/context.h"

/* A back end's memory. All of these calls are ordered on the context's stream. Host memory may be
 * reused as soon as `upload` returns, and is filled when `download` returns. */
typedef struct km_memory_kernels {
  km_status (*allocate)(km_context *context, int64_t bytes, void **data);
  void (*release)(km_context *context, void *data);
  km_status (*upload)(km_context *context, void *device, const void *host, int64_t bytes);
  km_status (*download)(km_context *context, void *host, const void *device, int64_t bytes);
  km_status (*copy)(km_context *context, void *target, const void *source, int64_t bytes);
  km_status (*zero)(km_context *context, void *data, int64_t bytes);
  km_status (*synchronize)(km_context *context);
  km_status (*available)(km_context *context, int64_t *bytes);
  /* Fails unless the device's kernels can use this pointer. */
  km_status (*check_pointer)(km_context *context, const void *data);
} km_memory_kernels;

/* A CUDA graph records a sequence of kernel launches, which can then be replayed at the cost of a
 * single launch. */
typedef struct km_graph_kernels {
  km_status (*begin)(km_context *context);
  km_status (*end)(km_context *context, void **graph);
  km_status (*replay)(km_context *context, void *graph);
  void (*destroy)(km_context *context, void *graph);
} km_graph_kernels;

enum {
  KM_GPU_ID_BYTES = 16,
  KM_MAX_LISTS = 512
};

/* The GPU's side of a batch (core/batch.h). A launcher holds one list of commands for each member,
 * and launches those that are waiting. Any thread may call `launch` and `has_run`. */
typedef struct km_launcher km_launcher;
typedef struct km_batch_kernels {
  /* Each member is told that `available` bytes are free. Sets *launcher even on failure. */
  km_status (*open)(km_context *context, int lists, int64_t available, km_launcher **launcher);
  void (*close)(km_launcher *launcher);
  /* Makes `member` record into a list. To wait for that list, it calls pause(fiber) until the list
   * has run. */
  void (*join)(km_launcher *launcher, int list, void (*pause)(void *fiber), void *fiber,
               km_context *member);
  /* Ends a member's task: runs what is left of its list, and returns any large memory. */
  void (*leave)(km_context *member);
  void (*launch)(km_launcher *launcher);
  bool (*has_run)(const km_launcher *launcher, int list);
} km_batch_kernels;

/* The kernel tables that the CUDA plug-in fills. The folder that owns a table declares its type,
 * struct km_<name>_kernels, and defines km_<name>_kernels_cuda. */
#define KM_CUDA_TABLES(TABLE)                                                                      \
  TABLE(wave)                                                                                      \
  TABLE(mixer)                                                                                     \
  TABLE(mesh_fft)                                                                                  \
  TABLE(matrix)                                                                                    \
  TABLE(augmentation)                                                                              \
  TABLE(harmonics)                                                                                 \
  TABLE(propagation)                                                                               \
  TABLE(residual)                                                                                  \
  TABLE(fts)                                                                                       \
  TABLE(bands)                                                                                     \
  TABLE(grid)                                                                                      \
  TABLE(taylor)
#define KM_TABLE_POINTER(name) const struct km_##name##_kernels *name;

typedef struct km_cuda_plugin {
  /* Gives the UUID of the GPU that `open` would use. A GPU has the same UUID in every process. */
  km_status (*identify)(km_context *context, char id[KM_GPU_ID_BYTES]);
  km_status (*open)(km_context *context);
  /* Gives a worker of a worker pool its own CUDA stream and memory pool on the context's GPU. */
  km_status (*open_share)(km_context *context, km_context *worker);
  void (*close)(km_context *context);
  km_memory_kernels memory;
  km_graph_kernels graph;
  km_batch_kernels batch;
  KM_CUDA_TABLES(KM_TABLE_POINTER)
} km_cuda_plugin;

/* The calls that the library makes to MPI. They return no status, since an MPI error aborts the
 * run. A `group` is a communicator, in the integer form that Fortran uses. */
typedef struct km_mpi_plugin {
  /* Starts MPI if the program has not, and fills in the context's ranks. Replaces each value by its
   * sum over the ranks of this machine. */
  void (*join)(km_context *context, int *values, int count);
  void (*sum)(int group, double *values, int count);
  void (*broadcast)(int group, int root, void *data, int bytes);
  /* Splits the context's group, as MPI_Comm_split does: ranks with equal `number` stay together. */
  void (*split)(km_context *context, int number);
  void (*release)(int group);
} km_mpi_plugin;

/* A plug-in exports this one function. It returns its table, or NULL if the library's version is
 * not its own: the tables are private, so the two must come from the same release. */
#define KM_PLUGIN_ENTRY "km_plugin_entry"
typedef const void *(*km_plugin_entry_function)(const char *version);

/* Loads libkmatter-<name>.so from beside the library. It stays loaded. */
km_status km_plugin_load(km_context *context, const char *name, const void **table);

/* Chooses the CPU or GPU version of a table that wraps a vendor's library. Set *table to the CPU's
 * first; on a GPU context this loads `plugin` and replaces *table by the plug-in's. */
km_status km_choose_library(km_context *context, const char *plugin, const void **table);

#endif
