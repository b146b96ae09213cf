/* A command is a struct of arguments with a function `run`, which all threads of a block call. The
 * tables at the end record commands in place of launching kernels. Only double precision has them,
 * and a sum has one part, since one block does it all. */
#define KM_REAL_IS_DOUBLE
#include "plugin/commands.cuh"

#include <limits.h>
#include <string.h>
#include <type_traits>

typedef double2 km_real2;

#include "numeric/kernels.h"
#include "scft/propagation/cuda/block_fields.cuh"
#include "scft/propagation/cuda/resident.cuh"
#include "scft/solve/cuda/partial_sums.cuh"
#include "scft/solve/kernels.h"

extern const km_field_kernels km_double_field_kernels_cuda, km_single_field_kernels_cuda;

namespace {

constexpr int THREADS = RESIDENT_THREADS;
constexpr block_share whole = {0, 1};

/* Copies `source`, or writes zeros if that is NULL. */
struct copy_command {
  void *target;
  const void *source;
  int64_t bytes;

  template <typename Word> static __device__ void copy_as(const copy_command own) {
#pragma unroll 4
    for (int64_t i = threadIdx.x; i < own.bytes / (int64_t)sizeof(Word); i += THREADS) {
      ((Word *)own.target)[i] = own.source == NULL ? Word() : ((const Word *)own.source)[i];
    }
  }

  __device__ void run() const {
    const uintptr_t bits = (uintptr_t)target | (uintptr_t)source | (uintptr_t)bytes;
    bits % sizeof(int4) == 0      ? copy_as<int4>(*this)
    : bits % sizeof(int64_t) == 0 ? copy_as<int64_t>(*this)
                                  : copy_as<char>(*this);
  }
};

template <typename Loop, void (*at)(const Loop *, int64_t)> struct map_command {
  int64_t count;
  Loop loop;

  __device__ void run() const {
    const int64_t end = count;
    for (int64_t i = threadIdx.x; i < end; i += THREADS) {
      at(&loop, i);
    }
  }
};

template <typename Loop, void (*at)(const Loop *, int64_t, double *), int width>
struct partial_sum_command {
  int64_t count;
  Loop loop;
  double *part;

  __device__ void run() const {
    km_sum_part<Loop, at, width>(count, &loop, 0, 1, part);
  }
};

/* Each warp takes whole rows, and puts a row's sum in the first of its parts. */
struct dots_command {
  km_rows rows;
  const double *vector;
  int parts;
  double *sums;

  __device__ void run() const {
    const int lane = threadIdx.x % 32;
    for (int row = threadIdx.x / 32; row < rows.count; row += THREADS / 32) {
      double sum = 0;
#pragma unroll 8
      for (int64_t i = lane; i < rows.length; i += 32) {
        sum += rows.first[row * rows.stride + i] * vector[i];
      }
      sum = km_warp_sum(sum);
      for (int part = lane; part < parts; part += 32) {
        sums[row * parts + part] = part == 0 ? sum : 0;
      }
    }
  }
};

/* The terms follow the command. */
struct combine_command {
  struct term {
    const double *row;
    double weight;
  };
  int64_t count, length;
  double *result;

  __device__ void run() const {
    const term *terms = (const term *)(this + 1);
    for (int64_t i = threadIdx.x; i < length; i += THREADS) {
      double sum = 0;
#pragma unroll 8
      for (int t = 0; t < count; t++) {
        sum += terms[t].weight * terms[t].row[i];
      }
      result[i] = sum;
    }
  }
};

struct program_command {
  km_program program;
  km_run ranges;
  resident_plan plan;

  /* Were this inlined, values of the other commands would crowd its registers. */
  __device__ __noinline__ void run() const {
    run_resident<false>(program, ranges, plan, 0, ranges.range_count);
  }
};

struct tables_command {
  km_table_layout layout;
  km_metric metric;
  int count;
  const double *rates;
  double *tables;

  __device__ void run() const {
    for (int t = 0; t < count; t++) {
      double *table = tables + t * layout.size;
      for (int64_t wave = threadIdx.x; wave < layout.wave_count; wave += THREADS) {
        table[wave] = km_multiplier(&layout, &metric, rates[t], wave);
      }
      for (int c = 0; c < layout.circulant_count; c++) {
        fill_circulant(layout.circulants[c], metric, rates[t], whole,
                       (circulant_scratch *)resident_memory, table);
      }
    }
  }
};

struct density_command {
  int64_t orbits;
  int count;
  const km_slice_pair *pairs;
  bool adds;
  double *density;

  __device__ void run() const {
    for (int64_t orbit = threadIdx.x; orbit < orbits; orbit += THREADS) {
      double sum = 0;
#pragma unroll 8
      for (int p = 0; p < count; p++) {
        sum += km_pair_density(&pairs[p], orbit);
      }
      density[orbit] = adds ? density[orbit] + sum : sum;
    }
  }
};

struct stress_command {
  km_stress_sum stress;
  const double *scratch;
  int count;
  const km_slice_pair *pairs;
  double *part;

  /* Along an axis a thread takes one term of every pair, so that their waits for memory overlap. */
  __device__ void run() const {
    if (stress.images != NULL) {
      return add_stress_part(stress, scratch, count, pairs, whole, part);
    }
    double sum = 0;
    for (int64_t i = threadIdx.x; i < stress.count; i += THREADS) {
#pragma unroll 8
      for (int p = 0; p < count; p++) {
        sum += pairs[p].stress_weight * km_axis_stress_term(&stress, scratch, &pairs[p], p, i);
      }
    }
    add_block_sum(sum, part + stress.total);
  }
};

struct total_command {
  int64_t orbits;
  const int32_t *members;
  double points;
  int count;
  const km_density_contribution *blocks;
  const double *parts;
  double *totals;

  __device__ void run() const {
    for (int b = 0; b < count; b++) {
      const double sum = sum_density(orbits, members, (const double *)blocks[b].density, whole);
      const int at = b * KM_TOTALS + threadIdx.x;
      if (threadIdx.x < KM_TOTALS) {
        totals[at] = threadIdx.x == KM_TOTAL_DENSITY ? sum / points : parts[at];
      }
    }
  }
};

struct probe_command {
  int64_t orbits;
  const int32_t *members;
  double points;
  int count;
  const km_field_probe *probes;
  double *results;

  __device__ void run() const {
    for (int p = threadIdx.x / 32; p < count; p += THREADS / 32) {
      const probe_part own = probe_with_warp(orbits, members, probes[p], threadIdx.x % 32, 32);
      if (threadIdx.x % 32 == 0) {
        store_probe(own, points, results + probes[p].target);
      }
    }
  }
};

/* A command's kind is its place in this set. */
template <typename... Commands> struct command_set {
  template <typename Command> static constexpr int kind_of() {
    static_assert((std::is_same_v<Command, Commands> || ...), "add the command to all_commands");
    int kind = 0;
    (void)((std::is_same_v<Command, Commands> || (kind++, false)) || ...);
    return kind;
  }

  static __device__ __forceinline__ void run(const km_command *command) {
    int kind = command->kind;
    (void)((kind-- == 0 && (((const Commands *)(command + 1))->run(), true)) || ...);
  }
};

#define MAP_COMMAND(name, cost) , map_command<km_##name##_loop, km_##name##_at>
#define PARTIAL_SUM_COMMAND(name, cost, width)                                                     \
  , partial_sum_command<km_##name##_loop, km_##name##_at, width>

using all_commands = command_set<copy_command, dots_command, combine_command, program_command,
                                 tables_command, density_command, stress_command, total_command,
                                 probe_command KM_PROPAGATION_LOOPS(MAP_COMMAND, )
                                     KM_RESIDUAL_LOOPS(PARTIAL_SUM_COMMAND)>;

} // namespace

/* The next list of a member may start on another multiprocessor before this launch has ended. The
 * two fences and the flag order the lists. */
static __global__ void __launch_bounds__(THREADS, 1)
    lists_kernel(const __grid_constant__ km_list_launch launch) {
  const int list = launch.entries[blockIdx.x].list;
  const int units = launch.entries[blockIdx.x].units;
  km_mapped_list *host = launch.host + list;
  char *commands = launch.device + (int64_t)list * KM_LIST_BYTES;
  __threadfence();
#pragma unroll 4
  for (int i = threadIdx.x; i < units; i += THREADS) {
    ((int4 *)commands)[i] = __ldcv((const int4 *)host->commands + i);
  }
  __syncthreads();
  for (int at = 0; at < units * KM_COMMAND_ALIGNMENT;) {
    const km_command *command = (const km_command *)(commands + at);
    at += command->bytes;
    all_commands::run(command);
    __syncthreads();
  }
  if (threadIdx.x == 0) {
    __threadfence_system();
    *(volatile int *)&host->has_run = 1;
  }
}

cudaError_t km_commands_launch(const km_list_launch *launch, cudaStream_t stream) {
  void *arguments[] = {(void *)launch};
  return cudaLaunchKernel(lists_kernel, launch->count, THREADS, arguments,
                          km_max(launch->shared_bytes, sizeof(circulant_scratch)), stream);
}

/* Appends a command with room for `extra` bytes behind it, and gives its place in *recorded. */
template <typename Command>
static km_status record(km_context *context, const Command &command, int64_t extra,
                        Command **recorded) {
  KM_TRY(km_list_append(context, all_commands::kind_of<Command>(), (int)(sizeof command + extra),
                        (void **)recorded));
  **recorded = command;
  return KM_OK;
}

template <typename Command> static km_status record(km_context *context, const Command &command) {
  Command *recorded = NULL;
  return record(context, command, 0, &recorded);
}

/* The data travel in the list, behind the command that copies them. */
static km_status upload(km_context *context, void *device, const void *host, int64_t bytes) {
  const km_command_list *list = context->gpu.commands;
  const int64_t gap = km_round_up(sizeof(copy_command), KM_COMMAND_ALIGNMENT);
  const int64_t most = KM_LIST_BYTES - sizeof(km_command) - gap;
  for (int64_t done = 0, piece = 0; done < bytes; done += piece) {
    piece = km_min(bytes - done, list->bytes < most ? most - list->bytes : most);
    copy_command *command = NULL;
    KM_TRY(record(context, copy_command{(char *)device + done, NULL, piece},
                  gap - sizeof *command + piece, &command));
    char *data = (char *)command + gap;
    command->source = list->device + (data - list->host->commands);
    memcpy(data, (const char *)host + done, (size_t)piece);
  }
  return KM_OK;
}

static km_status copy(km_context *context, void *target, const void *source, int64_t bytes) {
  return record(context, copy_command{target, source, bytes});
}

static km_status download(km_context *context, void *host, const void *device, int64_t bytes) {
  char *mapped = context->gpu.commands->host->commands;
  for (int64_t done = 0; done < bytes; done += KM_LIST_BYTES) {
    const int64_t piece = km_min(bytes - done, KM_LIST_BYTES);
    KM_TRY(copy(context, mapped, (const char *)device + done, piece));
    KM_TRY(km_list_run(context));
    memcpy((char *)host + done, mapped, (size_t)piece);
  }
  return KM_OK;
}

static km_status zero(km_context *context, void *data, int64_t bytes) {
  return copy(context, data, NULL, bytes);
}

/* This is fixed, so that no task's plan depends on what the others hold. */
static km_status available(km_context *context, int64_t *bytes) {
  *bytes = context->gpu.commands->set->available;
  return KM_OK;
}

static km_status dots(km_context *context, km_rows rows, const double *vector, int parts,
                      double *sums) {
  return record(context, dots_command{rows, vector, parts, sums});
}

static km_status combine(km_context *context, km_rows rows, const double *weights, double *result) {
  combine_command *command = NULL;
  KM_TRY(record(context, combine_command{0, rows.length, result},
                rows.count * sizeof(combine_command::term), &command));
  combine_command::term *terms = (combine_command::term *)(command + 1);
  for (int row = 0; row < rows.count; row++) {
    if (weights[row] != 0) {
      terms[command->count++] = {rows.first + row * rows.stride, weights[row]};
    }
  }
  return KM_OK;
}

static km_status run_program(km_context *context, const km_program *program, const km_run *run) {
  if (program->has_fft) {
    return km_double_field_kernels_cuda.run(context, program, run);
  }
  const resident_plan plan = plan_groups(&context->gpu, program, run);
  KM_TRY(record(context, program_command{*program, *run, plan}));
  km_command_list *list = context->gpu.commands;
  list->shared_bytes = (int)km_max(list->shared_bytes, resident_shared_bytes(&plan));
  return KM_OK;
}

static km_status fill_tables(km_context *context, const km_table_layout *layout,
                             const km_metric *metric, int count, const double *rates,
                             void *tables) {
  return record(context, tables_command{*layout, *metric, count, rates, (double *)tables});
}

static km_status add_density(km_context *context, int64_t orbits, int count,
                             const km_slice_pair *pairs, bool adds, void *density) {
  return record(context, density_command{orbits, count, pairs, adds, (double *)density});
}

static km_status add_stress_sums(km_context *context, const km_stress_sum *stress,
                                 const void *scratch, int count, const km_slice_pair *pairs,
                                 km_parts parts) {
  return record(context,
                stress_command{*stress, (const double *)scratch, count, pairs, parts.sums});
}

static km_status total(km_context *context, int64_t orbits, const int32_t *members, int64_t points,
                       int count, const km_density_contribution *blocks, km_parts parts,
                       double *totals) {
  return record(context,
                total_command{orbits, members, (double)points, count, blocks, parts.sums, totals});
}

static km_status probe(km_context *context, int64_t orbits, const int32_t *members, int64_t points,
                       int count, const km_field_probe *probes, double *results) {
  return record(context, probe_command{orbits, members, (double)points, count, probes, results});
}

template <typename Loop, void (*at)(const Loop *, int64_t)>
static km_status record_map(km_context *context, int64_t count, const Loop *loop) {
  return count == 0 ? KM_OK : record(context, map_command<Loop, at>{count, *loop});
}

template <typename Loop, void (*at)(const Loop *, int64_t, double *), int width>
static km_status record_partial_sum(km_context *context, int64_t count, const Loop *loop,
                                    km_parts parts) {
  return record(context, partial_sum_command<Loop, at, width>{count, *loop, parts.sums});
}

/* An FFT would need launches of its own, so matrices are taken wherever they can serve. */
static km_propagation_costs costs(const km_context *context, km_precision precision) {
  km_propagation_costs own = km_propagation_kernels_cuda.costs(context, precision);
  own.panel_reals = 0; /* Panels need a team of blocks. */
  if (precision == KM_DOUBLE) {
    own.nanoseconds.fft_axis = 1e9;
    own.batch_bytes = 1 << 18;
    own.most_parts = 1;
    own.series_speedup = 1;
    own.series_vectors = 0;
    own.idle_nanoseconds = 2e3;
  }
  return own;
}

#define MAP_ENTRY(name, cost) .name = record_map<km_##name##_loop, km_##name##_at>,
#define PARTIAL_SUM_ENTRY(name, cost, width)                                                       \
  .name = record_partial_sum<km_##name##_loop, km_##name##_at, width>,

static const km_field_kernels fields = {.run = run_program,
                                        .fill_tables = fill_tables,
                                        .add_density = add_density,
                                        .add_stress_sums = add_stress_sums,
                                        .total = total,
                                        .probe = probe,
                                        KM_PROPAGATION_LOOPS(MAP_ENTRY, )};

static const km_propagation_kernels propagation = {
    .fields = {&fields, &km_single_field_kernels_cuda}, .costs = costs};

static const km_mixer_kernels mixer = {.dots = dots, .combine = combine};

static const km_residual_kernels residual = {.part_functions = INT_MAX,
                                             KM_RESIDUAL_LOOPS(PARTIAL_SUM_ENTRY)};

km_status km_commands_prepare(km_context *context, km_cuda_plugin *tables) {
  tables->memory.allocate = km_list_allocate;
  tables->memory.release = km_list_release;
  tables->memory.upload = upload;
  tables->memory.download = download;
  tables->memory.copy = copy;
  tables->memory.zero = zero;
  tables->memory.synchronize = km_list_run;
  tables->memory.available = available;
  tables->mixer = &mixer;
  tables->propagation = &propagation;
  tables->residual = &residual;
  return KM_CUDA(context,
                 cudaFuncSetAttribute(lists_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                      context->gpu.shared_bytes - STATIC_SHARED_BYTES));
}
