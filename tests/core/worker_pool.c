#include "core/worker_pool.h"
#include "core/memory.h"
#include "support/support.h"

enum {
  TASKS = 40
};

typedef struct tally {
  int64_t squares[TASKS];
  int reports[TASKS];
  km_device devices[TASKS];
  int64_t failing; /* a task, or -1 */
} tally;

static km_status through_device(km_pool *pool, int64_t value, int64_t *back) {
  int64_t *device = NULL;
  KM_UPLOADED_ARRAY(pool, device, &value, 1);
  return km_download(pool->context, back, device, sizeof *back);
}

static km_status square(km_context *worker, void *user, int64_t index) {
  tally *counts = user;
  if (index == counts->failing) {
    return KM_FAIL(worker, KM_ERROR_CONVERGENCE, "task %d is unlucky", (int)index);
  }
  km_pool pool = {.context = worker};
  const km_status status = through_device(&pool, index * index, &counts->squares[index]);
  km_pool_release(&pool);
  return status;
}

static km_status note(void *user, int64_t index) {
  tally *counts = user;
  counts->reports[index] += counts->squares[index] == index * index;
  return KM_OK;
}

static km_status run(km_task_counts kinds, km_task task, km_task_done on_wait, tally *counts) {
  km_worker_pool *pool = NULL;
  assert_ok(km_worker_pool_create(test_context, 0, false, &pool));
  assert_ok(km_worker_pool_run(pool, (km_task_counts){0}, task, note, NULL, counts));
  const km_status status = km_worker_pool_run(pool, kinds, task, note, on_wait, counts);
  km_worker_pool_destroy(pool);
  return status;
}

static void each_task_runs_and_is_reported_once(void **state) {
  (void)state;
  for (int batched = 0; batched <= TASKS; batched += TASKS / 2) {
    tally counts = {.failing = -1};
    assert_ok(
        run((km_task_counts){.large = TASKS - batched, .batched = batched}, square, NULL, &counts));
    for (int index = 0; index < TASKS; index++) {
      assert_int_equal(counts.reports[index], 1);
    }
  }
}

static void a_failure_comes_back_and_earlier_work_is_kept(void **state) {
  (void)state;
  for (int batched = 0; batched <= TASKS; batched += TASKS) {
    tally counts = {.failing = 7};
    assert_fails(
        run((km_task_counts){.large = TASKS - batched, .batched = batched}, square, NULL, &counts),
        KM_ERROR_CONVERGENCE, "task 7 is unlucky");
    for (int index = 0; index <= 7; index++) {
      assert_int_equal(counts.reports[index], index < 7);
    }
  }
}

static km_status spin(km_context *worker, void *user, int64_t index) {
  (void)user;
  for (;;) {
    KM_TRY(km_report_progress(worker, "spinning", index, 0));
  }
}

static km_status give_up(void *user, int64_t finished) {
  (void)user;
  return KM_FAIL(test_context, KM_CANCELLED, "gave up after %d", (int)finished);
}

static void the_caller_can_stop_running_tasks(void **state) {
  (void)state;
  tally counts = {.failing = -1};
  const km_task_counts kinds = {.large = TASKS / 2, .batched = TASKS / 2};
  assert_fails(run(kinds, spin, give_up, &counts), KM_CANCELLED, "gave up after 0");
}

static km_status note_device(km_context *worker, void *user, int64_t index) {
  tally *counts = user;
  counts->devices[index] = km_context_device(worker);
  return square(worker, user, index);
}

/* With no GPU a mixed pool is a plain one, which must still take the small tasks. */
static void a_mixed_pool_leaves_the_small_tasks_to_the_host(void **state) {
  (void)state;
  km_worker_pool *pool = NULL;
  assert_ok(km_worker_pool_create(test_context, 0, true, &pool));
  for (int small = 0; small <= TASKS; small += TASKS / 4) {
    tally counts = {.failing = -1};
    assert_ok(km_worker_pool_run(pool,
                                 (km_task_counts){(TASKS - small) / 2, (TASKS - small) / 2, small},
                                 note_device, note, NULL, &counts));
    for (int index = 0; index < TASKS; index++) {
      assert_int_equal(counts.reports[index], 1);
      assert_int_equal(counts.devices[index],
                       index < TASKS - small ? km_context_device(test_context) : KM_DEVICE_CPU);
    }
  }
  tally counts = {.failing = TASKS - 1};
  assert_fails(km_worker_pool_run(pool, (km_task_counts){.large = TASKS - 2, .small = 2}, square,
                                  note, NULL, &counts),
               KM_ERROR_CONVERGENCE, "is unlucky");
  km_worker_pool_destroy(pool);
}

/* The late tasks never end, and take all but one of the workers that there may be. */
static void waits_only_for_the_tasks_that_are_due(void **state) {
  (void)state;
  km_worker_pool *pool = NULL;
  assert_ok(km_worker_pool_create(test_context, 0, false, &pool));
  const km_task_counts endless = {.large = km_worker_pool_size(pool) - 1};
  assert_ok(km_worker_pool_add(pool, endless, 9, spin, NULL, NULL));
  tally counts[3] = {{.failing = -1}, {.failing = -1}, {.failing = -1}};
  const km_task_counts kinds = {.large = TASKS / 2, .batched = TASKS / 2};
  assert_ok(km_worker_pool_add(pool, kinds, 2, square, note, &counts[2]));
  for (int deadline = 0; deadline < 3; deadline++) {
    if (deadline < 2) {
      assert_ok(km_worker_pool_add(pool, kinds, deadline, square, note, &counts[deadline]));
    }
    assert_ok(km_worker_pool_wait(pool, deadline, NULL, NULL));
    for (int index = 0; index < TASKS; index++) {
      assert_int_equal(counts[deadline].reports[index], 1);
    }
  }
  km_worker_pool_destroy(pool);
}

TEST_MAIN(cmocka_unit_test(waits_only_for_the_tasks_that_are_due),
          cmocka_unit_test(each_task_runs_and_is_reported_once),
          cmocka_unit_test(a_failure_comes_back_and_earlier_work_is_kept),
          cmocka_unit_test(the_caller_can_stop_running_tasks),
          cmocka_unit_test(a_mixed_pool_leaves_the_small_tasks_to_the_host))
