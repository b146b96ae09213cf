/* The stages of a team, and the size of parallel regions. */
#include "core/team.h"

#include <pthread.h>

#include "support/support.h"

enum {
  SIZE = 5,
  STAGES = 400
};

/* Each share of a stage adds 1 to the sum of all the values of the stage before, modulo 1009. */
typedef struct relay {
  km_share shares[SIZE];
  int values[STAGES + 1][SIZE];
  int visits[STAGES][SIZE];
} relay;

typedef struct runner {
  relay *relay;
  int rank;
} runner;

static void *run_stages(void *user) {
  const runner *own = user;
  km_member member = {.shares = own->relay->shares, .size = SIZE, .rank = own->rank};
  for (int stage = 0; stage < STAGES; stage++) {
    for (int share; (share = km_member_next(&member)) >= 0;) {
      int sum = 1;
      for (int other = 0; other < SIZE; other++) {
        sum += own->relay->values[stage][other];
      }
      own->relay->values[stage + 1][share] = sum % 1009;
      own->relay->visits[stage][share]++;
    }
  }
  return NULL;
}

/* Members from `present` on turn up only once the others have finished. */
static void each_share_is_done_once_and_in_order_whoever_turns_up(void **state) {
  (void)state;
  for (int present = 1; present <= SIZE; present++) {
    relay own = {0};
    runner runners[SIZE];
    pthread_t threads[SIZE];
    for (int rank = 0; rank < present; rank++) {
      runners[rank] = (runner){&own, rank};
      assert_int_equal(pthread_create(&threads[rank], NULL, run_stages, &runners[rank]), 0);
    }
    for (int rank = 0; rank < SIZE; rank++) {
      rank < present ? (void)pthread_join(threads[rank], NULL)
                     : (void)run_stages(&(runner){&own, rank});
    }
    for (int stage = 0, expected = 0; stage < STAGES; stage++) {
      expected = (SIZE * expected + 1) % 1009;
      for (int share = 0; share < SIZE; share++) {
        assert_int_equal(own.visits[stage][share], 1);
        assert_int_equal(own.values[stage + 1][share], expected);
      }
    }
  }
}

static void regions_keep_their_size_until_it_is_long_unwanted(void **state) {
  (void)state;
  km_context context = {.threads = 8};
  assert_int_equal(km_loop_threads(&context, 100), 1);
  assert_int_equal(km_threads_gather(&context, 4), 4);
  context.active.seconds += 1000; /* However slow this test is, the threads were wanted lately. */
  assert_int_equal(km_threads_gather(&context, 2), 4);
  assert_int_equal(km_threads_gather(&context, 1), 1);
  assert_int_equal(km_loop_threads(&context, 1e5), 4);
  assert_int_equal(km_loop_threads(&context, 1e9), 8);
  assert_int_equal(km_threads_gather(&context, 100), 8);
  context.active.seconds -= 1000;
  assert_int_equal(km_threads_gather(&context, 2), 2);
}

static void lasting_delays_leave_short_work_to_one_thread(void **state) {
  (void)state;
  km_context context = {.threads = 8};
  km_threads_note_delay(&context, 1e-3);
  assert_int_equal(km_threads_limit(&context, 1e5), 8);
  for (int i = 0; i < 10000; i++) {
    km_threads_note_delay(&context, 5e-3);
  }
  assert_int_equal(km_threads_limit(&context, 1e5), 1);
  assert_int_equal(km_loop_threads(&context, 1e6), 1);
  assert_int_equal(km_threads_limit(&context, 1e8), 8);
}

TEST_MAIN(cmocka_unit_test(lasting_delays_leave_short_work_to_one_thread),
          cmocka_unit_test(each_share_is_done_once_and_in_order_whoever_turns_up),
          cmocka_unit_test(regions_keep_their_size_until_it_is_long_unwanted))
