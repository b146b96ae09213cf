#include "core/context.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "core/address_cap.h"
#include "core/arithmetic.h"
#include "core/cores.h"
#include "core/memory.h"
#include "core/ranks.h"
#include "core/resources.h"

/* The time to load the GPU's driver and make a CUDA context, and a short job's time after that. */
static const double gpu_start_seconds = 0.4;
static const double short_job_seconds = 0.2;

static const km_context_options default_options = {.size = sizeof default_options};

const char *km_version(void) {
  return KM_VERSION_TEXT;
}

void km_options_fill(void *options, size_t size, const void *defaults, size_t own_size) {
  memset(options, 0, size);
  memcpy(options, defaults, size < own_size ? size : own_size);
  memcpy(options, &size, sizeof size);
}

km_status km_options_read(km_context *context, const void *given, void *own, size_t own_size) {
  if (given == NULL) {
    return KM_OK;
  }
  size_t size = 0;
  memcpy(&size, given, sizeof size);
  KM_REQUIRE(context, size > sizeof size && size <= own_size,
             "an options struct gives its size as %zu bytes, where kmatter %s knows %zu; fill it "
             "with its init macro, and use a library no older than the headers",
             size, KM_VERSION_TEXT, own_size);
  memcpy(own, given, size);
  return KM_OK;
}

void km_context_options_fill(km_context_options *options, size_t size) {
  km_options_fill(options, size, &default_options, sizeof default_options);
}

static km_isa widest_isa(void) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl")) {
    return KM_ISA_AVX512;
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return KM_ISA_AVX2;
  }
#endif
  return KM_ISA_PORTABLE;
}

/* Chooses the widest instruction set that the processor has and KMATTER_ISA allows. */
static km_status choose_isa(km_context *context) {
  static const char *const names[] = {"portable", "avx2", "avx512"};
  context->isa = widest_isa();
  const char *limit = getenv("KMATTER_ISA");
  if (limit != NULL && limit[0] != '\0') {
    km_isa named = KM_ISA_PORTABLE;
    while (named < KM_ISA_AVX512 && strcmp(limit, names[named]) != 0) {
      named++;
    }
    KM_REQUIRE(context, strcmp(limit, names[named]) == 0,
               "KMATTER_ISA is '%s'; set it to portable, avx2 or avx512, or unset it", limit);
    context->isa = named < context->isa ? named : context->isa;
  }
  snprintf(context->description, sizeof context->description, "CPU, %d thread%s, %s",
           context->threads, context->threads == 1 ? "" : "s", names[context->isa]);
  return KM_OK;
}

static km_status open_cuda(km_context *context) {
  const void *table = NULL;
  KM_TRY(km_plugin_load(context, "cuda", &table));
  const km_cuda_plugin *plugin = table;
  KM_TRY(plugin->open(context));
  context->cuda = plugin;
  context->memory = &plugin->memory;
  return KM_OK;
}

/* Counts the ranks on this rank's GPU. It compares UUIDs, as ranks may number GPUs differently. */
static km_status count_ranks_on_gpu(km_context *context, km_device device) {
  const void *table = NULL;
  char id[KM_GPU_ID_BYTES] = "";
  const bool has_gpu = context->ranks.local_count > 1 && device != KM_DEVICE_CPU &&
                       km_plugin_load(context, "cuda", &table) == KM_OK &&
                       ((const km_cuda_plugin *)table)->identify(context, id) == KM_OK;
  context->message[0] = '\0'; /* open_cuda reports any fault later */
  km_alike alike;
  KM_TRY(km_ranks_compare(context, id, sizeof id, &alike));
  context->ranks.gpu_others = has_gpu ? alike.count - 1 : 0;
  return KM_OK;
}

static km_status configure(km_context *context, const km_context_options *given) {
  km_context_options options = default_options;
  KM_TRY(km_options_read(context, given, &options, sizeof options));
  KM_REQUIRE(context, options.threads >= 0 && options.threads <= KM_MAX_THREADS,
             "%d threads were asked for; give 1 to %d, or 0 for all", options.threads,
             KM_MAX_THREADS);
  KM_REQUIRE(context, (unsigned)options.device <= KM_DEVICE_AUTO,
             "device %d is unknown; give a km_device", (int)options.device);
  context->gpu.ordinal = options.cuda_ordinal;
  context->gpu.stream = options.cuda_stream;
  context->may_choose_device = options.device == KM_DEVICE_AUTO;
  context->progress = options.progress;
  context->progress_user = options.progress_user;
  double cores = omp_get_num_procs();
  KM_TRY(options.use_mpi ? km_ranks_join(context, &cores) : KM_OK);
  KM_TRY(count_ranks_on_gpu(context, options.device));
  const int wanted =
      options.threads > 0 ? options.threads : km_default_threads(cores, context->ranks.local_count);
  context->threads = km_threads_within_cap((int)km_min(wanted, omp_get_thread_limit()));
  KM_TRY(km_ranks_agree(context, km_check_address_space(context, 1)));
  KM_TRY(km_ranks_agree(context, choose_isa(context)));
  return km_ranks_agree(context, options.device == KM_DEVICE_CUDA ? open_cuda(context) : KM_OK);
}

km_status km_context_create(const km_context_options *options, km_context **context) {
  *context = calloc(1, sizeof **context);
  if (*context == NULL) {
    return KM_ERROR_MEMORY;
  }
  (*context)->memory = &km_host_memory;
  (*context)->threads = 1;
  (*context)->sharers = 1;
  (*context)->ranks = (km_ranks){.count = 1, .local_count = 1};
  return configure(*context, options);
}

void km_context_destroy(km_context *context) {
  while (context != NULL && context->job != NULL) {
    km_context_end_job(context, KM_CANCELLED);
  }
  if (context != NULL && context->cuda != NULL) {
    context->cuda->close(context);
  }
  free(context);
}

void km_context_choose_faster(km_context *context, double cpu_seconds, double gpu_seconds) {
  if (context->may_choose_device && cpu_seconds > gpu_start_seconds + gpu_seconds &&
      open_cuda(context) != KM_OK) {
    context->message[0] = '\0'; /* with KM_DEVICE_AUTO, a missing GPU is not an error */
  }
  context->may_choose_device = false;
}

void km_context_choose_device(km_context *context, double cpu_seconds) {
  km_context_choose_faster(context, cpu_seconds, short_job_seconds);
}

const char *km_context_message(const km_context *context) {
  return context == NULL ? "there is not enough memory for a context" : context->message;
}

km_device km_context_device(const km_context *context) {
  return context->cuda != NULL ? KM_DEVICE_CUDA : KM_DEVICE_CPU;
}

int km_context_rank(const km_context *context) {
  return context->ranks.own;
}

int km_context_rank_count(const km_context *context) {
  return context->ranks.count;
}

const char *km_context_description(const km_context *context) {
  return context->description;
}

km_status km_context_synchronize(km_context *context) {
  return context->memory->synchronize(context);
}

km_status km_report_progress(km_context *context, const char *task, int64_t done, int64_t total) {
  if (context->progress != NULL && !context->progress(context->progress_user, task, done, total)) {
    return KM_FAIL(context, KM_CANCELLED, "%s was cancelled", task);
  }
  return KM_OK;
}

double km_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
