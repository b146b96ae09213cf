#include "core/vector.h"
#include "scft/fluctuation/pointwise.h"

static km_status run(km_context *context, const km_fts_work *work) {
  const int64_t share = km_divide_up(work->count, work->parts);
#pragma omp parallel for num_threads(context->threads) schedule(static) if (work->count > 10000)
  for (int64_t part = 0; part < work->parts; part++) {
    const km_fts_work own = *work; /* which no store can alias */
    km_fts_sums sums = {0};
    for (int64_t at = part * share; at < km_min((part + 1) * share, own.count); at++) {
      km_fts_visit(&own, own.loop, at, &sums);
    }
    if (own.sums != NULL) {
      own.sums[part] = sums;
    }
  }
  return KM_OK;
}

const km_fts_kernels KM_ISA_NAME(km_fts_kernels) = {.run = run};
