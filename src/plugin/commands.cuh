/* The commands that a member of a batch can record, and the kernel that runs them. */
#ifndef KM_PLUGIN_COMMANDS_CUH
#define KM_PLUGIN_COMMANDS_CUH

#include "plugin/command_list.cuh"

/* Thread block i of a launch runs list entries[i].list, of `units` x KM_COMMAND_ALIGNMENT bytes. */
typedef struct km_list_launch {
  km_mapped_list *host;
  char *device;
  int count, shared_bytes;
  struct {
    uint16_t list, units;
  } entries[KM_MAX_LISTS];
} km_list_launch;

/* Prepares the kernel, and replaces the tables that have a recording form. The others still work in
 * a member, at the price of a launch for each call. */
km_status km_commands_prepare(km_context *context, km_cuda_plugin *tables);

cudaError_t km_commands_launch(const km_list_launch *launch, cudaStream_t stream);

#endif
