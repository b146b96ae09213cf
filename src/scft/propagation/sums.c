#include "scft/propagation/sums.h"

#include <string.h>

static km_status reserve(km_pool *pool, km_summand_list *list, int64_t capacity) {
  const km_summand *old = list->terms;
  KM_HOST_ARRAY(pool, list->terms, capacity);
  list->capacity = capacity;
  if (old != NULL) {
    memcpy(list->terms, old, (size_t)list->count * sizeof *old);
  }
  return KM_OK;
}

static km_status lengthen(km_pool *pool, km_summand_list *list) {
  KM_TRY(list->count < list->capacity ? KM_OK : reserve(pool, list, 2 * list->count + 1024));
  list->count++;
  return KM_OK;
}

km_status km_sum_list_open(km_pool *pool, int64_t count, int64_t expected, km_sum_list *list) {
  *list = (km_sum_list){.pool = pool, .first.count = count};
  return reserve(pool, &list->first, km_max(count, expected));
}

km_status km_sum_list_lengthen(km_sum_list *list) {
  return lengthen(list->pool, &list->first);
}

km_status km_sum_list_displace(km_sum_list *list, int64_t sum, int32_t *next) {
  KM_TRY(lengthen(list->pool, &list->more));
  list->more.terms[list->more.count - 1] = list->first.terms[sum];
  *next = (int32_t)list->more.count;
  return KM_OK;
}

km_status km_sum_list_upload(km_pool *pool, const km_sum_list *list, km_sums *sums) {
  *sums = (km_sums){.count = list->first.count};
  KM_UPLOADED_ARRAY(pool, sums->first, list->first.terms, list->first.count);
  if (list->more.count > 0) {
    KM_UPLOADED_ARRAY(pool, sums->more, list->more.terms, list->more.count);
  }
  return KM_OK;
}
