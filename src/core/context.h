/* The private members of km_context, for the library and its plug-ins. */
#ifndef KM_CORE_CONTEXT_H
#define KM_CORE_CONTEXT_H

#include "core/backend.h"
#include "core/status.h"

typedef enum km_isa {
  KM_ISA_PORTABLE,
  KM_ISA_AVX2,
  KM_ISA_AVX512
} km_isa;

/* How many tasks of a worker pool use the GPU now. Both are read and changed atomically. */
typedef struct km_gpu_load {
  int workers; /* those that launch their own kernels */
  int batched; /* those in a batch (core/batch.h) */
} km_gpu_load;

typedef struct km_gpu {
  int ordinal;
  void *stream;
  bool owns_stream;
  int multiprocessors;
  /* The architecture that the loaded kernels were compiled for, as 90 for sm_90. */
  int architecture;
  int shared_bytes;     /* the most shared memory that a block can ask for */
  bool has_fast_double; /* double runs at a quarter of single's rate or better */
  bool has_pools;
  /* The driver's cuCtxGetCurrent and cuCtxSetCurrent. */
  int (*get_current)(void **current);
  int (*set_current)(void *current);
  /* These two are set only for a worker of a worker pool: its own CUDA memory pool, if the GPU has
   * those, and the load that it is part of. */
  void *memory_pool;
  km_gpu_load *load;
  /* These two are set only for a member of a batch: the commands that it has recorded, and a
   * function that runs them. That must come before any work is queued on the stream. */
  struct km_command_list *commands;
  void (*run_commands)(struct km_command_list *commands);
} km_gpu;

typedef struct km_ranks {
  const km_mpi_plugin *mpi; /* NULL for a process on its own */
  int group;                /* the plug-in's handle of the ranks that share the present job */
  int own, count;           /* this rank's number in `group`, and the group's size */
  int local, local_count;   /* this rank's number on its machine, and the ranks there */
  int gpu_others;           /* how many other ranks would take the same GPU */
} km_ranks;

/* The bytes that were free at a time. */
typedef struct km_reading {
  int64_t bytes;
  double seconds;
} km_reading;

/* The number of threads that parallel regions have now, and when they were last all wanted. */
typedef struct km_active_threads {
  int size;
  double seconds;
  double delayed_until; /* Each wait for a thread that had no core puts this time further off. */
} km_active_threads;

struct km_context {
  const km_memory_kernels *memory;
  const km_cuda_plugin *cuda; /* NULL on the CPU */
  km_gpu gpu;
  km_isa isa;
  int threads;
  km_active_threads active;
  int sharers; /* how many workers share the device's memory; 1 outside a worker pool */
  km_reading free_memory[2]; /* of the host and of a GPU, for km_available_for */
  km_ranks ranks;
  struct km_job_record *job; /* between km_context_begin_job and km_context_end_job */
  bool may_choose_device;    /* KM_DEVICE_AUTO, and nothing has been put on the device yet */
  km_progress progress;
  void *progress_user;
  char description[320];
  char message[KM_MESSAGE_BYTES];
};

/* KM_DECLARE_KERNELS(matrix) declares the tables km_matrix_kernels_<instruction set or cuda>, and
 * KM_KERNELS(context, matrix) points to the one that the context uses. */
#define KM_DECLARE_KERNELS(name)                                                                   \
  extern const struct km_##name##_kernels km_##name##_kernels_portable, km_##name##_kernels_avx2,  \
      km_##name##_kernels_avx512, km_##name##_kernels_cuda

#ifdef __x86_64__
#define KM_CPU_KERNELS(context, name)                                                              \
  ((context)->isa == KM_ISA_AVX512 ? &km_##name##_kernels_avx512                                   \
   : (context)->isa == KM_ISA_AVX2 ? &km_##name##_kernels_avx2                                     \
                                   : &km_##name##_kernels_portable)
#else
#define KM_CPU_KERNELS(context, name) (&km_##name##_kernels_portable)
#endif

#define KM_KERNELS(context, name)                                                                  \
  ((context)->cuda != NULL ? (context)->cuda->name : KM_CPU_KERNELS(context, name))

/* A job calls one of these before it allocates. They move a KM_DEVICE_AUTO context to the GPU if
 * there is one and `cpu_seconds`, the job's estimated time on the context's CPU threads, exceeds
 * the time that a GPU takes to start and to do the job. The second takes the job to be short on a
 * GPU. */
void km_context_choose_faster(km_context *context, double cpu_seconds, double gpu_seconds);
void km_context_choose_device(km_context *context, double cpu_seconds);

/* Calls the progress callback, and returns KM_CANCELLED if that asks to stop. */
km_status km_report_progress(km_context *context, const char *task, int64_t done, int64_t total);

/* Copies the defaults into a caller's options struct of `size` bytes, which may be older and so
 * shorter than ours. Each km_..._options_fill calls it. */
void km_options_fill(void *options, size_t size, const void *defaults, size_t own_size);

/* Copies a caller's options over `own`, which holds the defaults. Fields that the caller's older
 * struct lacks keep their defaults. */
km_status km_options_read(km_context *context, const void *given, void *own, size_t own_size);

/* The time in seconds on a monotonic clock, for measuring durations. */
double km_seconds(void);

typedef struct km_stopwatch {
  double *total, start;
} km_stopwatch;

static inline void km_stopwatch_stop(const km_stopwatch *stopwatch) {
  *stopwatch->total += km_seconds() - stopwatch->start;
}

/* Adds to `total` the seconds from here until the scope is left, also by an early return. */
#define KM_TIME_SCOPE(total)                                                                       \
  KM_SCOPED(km_stopwatch_stop)                                                                     \
  __attribute__((unused)) const km_stopwatch stopwatch = {&(total), km_seconds()}

#endif
