/* Builds the km_sums of spectra.h on the host, a term at a time. */
#ifndef KM_SCFT_PROPAGATION_SUMS_H
#define KM_SCFT_PROPAGATION_SUMS_H

#include "core/memory.h"
#include "scft/propagation/spectra.h"

typedef struct km_summand_list {
  km_summand *terms;
  int64_t count, capacity;
} km_summand_list;

typedef struct km_sum_list {
  km_pool *pool;
  km_summand_list first, more;
} km_sum_list;

/* Starts with `count` sums that have no terms, and with room for `expected` sums. */
km_status km_sum_list_open(km_pool *pool, int64_t count, int64_t expected, km_sum_list *list);

/* Appends a sum that has no terms. */
km_status km_sum_list_lengthen(km_sum_list *list);

static inline bool km_sum_is_empty(const km_sum_list *list, int64_t sum) {
  return list->first.terms[sum].factor == 0;
}

/* Moves a sum's first term to the further ones, and gives the `next` that leads to it. */
km_status km_sum_list_displace(km_sum_list *list, int64_t sum, int32_t *next);

/* Adds the term factor x the value at `index` to a sum, unless the factor is 0. */
static inline km_status km_sum_list_add(km_sum_list *list, int64_t sum, double factor,
                                        int64_t index) {
  int32_t next = 0;
  if (factor != 0) {
    KM_TRY(km_sum_is_empty(list, sum) ? KM_OK : km_sum_list_displace(list, sum, &next));
    list->first.terms[sum] = (km_summand){factor, (int32_t)index, next};
  }
  return KM_OK;
}

km_status km_sum_list_upload(km_pool *pool, const km_sum_list *list, km_sums *sums);

#endif
