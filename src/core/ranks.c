#include "core/ranks.h"

#include <stdlib.h>
#include <string.h>

#include "core/arithmetic.h"

enum {
  PIECE = 1 << 27 /* MPI counts in int */
};

/* What Open MPI's launcher, MPICH's and Slurm's tell the processes that they start. */
static bool is_one_of_several(void) {
  static const char *const sizes[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"};
  for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
    const char *size = getenv(sizes[i]);
    if (size != NULL) {
      return strtol(size, NULL, 10) > 1;
    }
  }
  return getenv("PMIX_RANK") != NULL;
}

km_status km_ranks_join(km_context *context) {
  if (!is_one_of_several()) {
    return KM_OK;
  }
  const void *table = NULL;
  if (km_plugin_load(context, "mpi", &table) != KM_OK) {
    return KM_FAIL(context, KM_ERROR_UNSUPPORTED,
                   "several ranks were started, but the plug-in libkmatter-mpi.so is missing or "
                   "cannot be loaded; build kmatter with this MPI installed, or run one process");
  }
  context->ranks.mpi = table;
  context->ranks.mpi->join(context);
  return KM_OK;
}

km_status km_ranks_sum(km_context *context, double *values, int64_t count) {
  for (int64_t at = 0; context->ranks.count > 1 && at < count; at += PIECE) {
    context->ranks.mpi->sum(values + at, (int)km_min(PIECE, count - at));
  }
  return KM_OK;
}

km_status km_ranks_broadcast(km_context *context, int root, void *data, int64_t bytes) {
  for (int64_t at = 0; context->ranks.count > 1 && at < bytes; at += PIECE) {
    context->ranks.mpi->broadcast(root, (char *)data + at, (int)km_min(PIECE, bytes - at));
  }
  return KM_OK;
}

km_status km_ranks_gather(km_pool *pool, const void *own, int64_t own_bytes, void **all,
                          int64_t *all_bytes) {
  km_context *context = pool->context;
  double total = (double)own_bytes;
  KM_TRY(km_ranks_sum(context, &total, 1));
  *all_bytes = (int64_t)total;
  char *next = km_pool_host(pool, *all_bytes, 1);
  *all = next;
  KM_TRY(km_ranks_agree(context, next == NULL ? KM_ERROR_MEMORY : KM_OK));
  for (int root = 0; root < context->ranks.count; root++) {
    int64_t bytes = own_bytes;
    if (root == context->ranks.own && next != NULL && bytes > 0) {
      memcpy(next, own, (size_t)bytes);
    }
    KM_TRY(km_ranks_broadcast(context, root, &bytes, sizeof bytes));
    KM_TRY(km_ranks_broadcast(context, root, next, bytes));
    next += bytes;
  }
  return KM_OK;
}

km_status km_ranks_agree(km_context *context, km_status status) {
  double failures = status != KM_OK;
  KM_TRY(km_ranks_sum(context, &failures, 1));
  for (int root = 0; failures > 0 && root < context->ranks.count; root++) {
    km_status theirs = status;
    KM_TRY(km_ranks_broadcast(context, root, &theirs, sizeof theirs));
    if (theirs != KM_OK) {
      KM_TRY(km_ranks_broadcast(context, root, context->message, sizeof context->message));
      return theirs;
    }
  }
  return status;
}
