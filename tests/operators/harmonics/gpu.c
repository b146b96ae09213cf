/* What only a GPU can show: the inline header in a kernel, a caller's own memory and stream,
 * buffers of another device, and sizes past 2^31. */
#include <cuda_runtime_api.h>

#include "fixture.h"
#include "user_kernel.h"

#define assert_cuda(call) assert_int_equal(call, cudaSuccess)

static void check_group_sums(const double *sets, const double *sums, int group) {
  const int64_t reals = set_reals(USER_DEGREE);
  for (int thread = 0; thread < USER_BLOCKS * USER_BLOCK; thread++) {
    for (int64_t i = 0; i < reals; i++) {
      long double sum = 0;
      for (int other = thread / group * group; other < (thread / group + 1) * group; other++) {
        sum += 3.0L * sets[other * reals + i];
      }
      assert_near(sums[thread * reals + i], (double)sum, 3 * group * rounding());
    }
  }
}

static void the_inline_header_works_in_a_kernel(void **state) {
  (void)state;
  const int64_t reals = set_reals(USER_DEGREE);
  const int64_t all = reals * USER_BLOCKS * USER_BLOCK;
  double *sets = random_reals(all, 1);
  km_buffer *warp_sums = poisoned(all);
  km_buffer *block_sums = poisoned(all);
  launch_user_kernel(NULL, precision == KM_SINGLE, km_buffer_data(to_device(sets, all)),
                     km_buffer_data(warp_sums), km_buffer_data(block_sums));
  assert_cuda(cudaGetLastError());
  assert_cuda(cudaDeviceSynchronize());
  for (double *set = sets; set < sets + all; set += reals) {
    km_coefficients_set(set, 2, 1, 1, km_coefficients_get(set, 3, 2, -1));
  }
  check_group_sums(sets, to_host(warp_sums), 32);
  check_group_sums(sets, to_host(block_sums), USER_BLOCK);
}

/* A stream that is being captured fails on any allocation or wait, and misses work put elsewhere.
 */
static void work_goes_to_the_callers_stream_and_memory(void **state) {
  (void)state;
  km_context_options settings;
  km_context_options_init(&settings);
  settings.device = KM_DEVICE_CUDA;
  cudaStream_t stream = NULL;
  assert_cuda(cudaStreamCreate(&stream));
  settings.cuda_stream = stream;
  km_context *context = NULL;
  assert_ok(km_context_create(&settings, &context));
  const double orientation[3] = {0.6, 0.8, 0.3};
  void *memory = NULL;
  km_buffer *angles = NULL;
  assert_cuda(cudaMalloc(&memory, sizeof orientation));
  assert_cuda(cudaMemcpy(memory, orientation, sizeof orientation, cudaMemcpyHostToDevice));
  assert_ok(km_buffer_wrap(context, memory, sizeof orientation, &angles));
  for (int method = KM_HARMONICS_DIRECT; method <= KM_HARMONICS_GRID; method++) {
    const km_harmonics_options options = {sizeof options, .method = method};
    km_harmonics *plan = NULL;
    assert_ok(km_harmonics_create(context, 4, &options, &plan));
    km_buffer *set = poisoned(set_reals(4));
    km_buffer *sum = poisoned(set_reals(4));
    km_buffer *density = poisoned(1);
    cudaGraph_t graph = NULL;
    cudaGraphExec_t runnable = NULL;
    assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    assert_ok(km_harmonics_analyse(plan, 1, angles, NULL, KM_HARMONICS_MEAN, set));
    assert_ok(km_harmonics_sum(plan, 1, set, NULL, KM_HARMONICS_MEAN, sum));
    assert_ok(km_harmonics_add(plan, 1, 1, set, sum));
    assert_ok(km_harmonics_synthesise(plan, sum, 1, angles, density));
    assert_cuda(cudaStreamEndCapture(stream, &graph));
    assert_cuda(cudaGraphInstantiateWithFlags(&runnable, graph, 0));
    assert_cuda(cudaGraphLaunch(runnable, stream));
    assert_cuda(cudaStreamSynchronize(stream));
    assert_near(to_host(density)[0], 2 * 165, 1e-9);
    assert_cuda(cudaGraphExecDestroy(runnable));
    assert_cuda(cudaGraphDestroy(graph));
    km_harmonics_destroy(plan);
  }
  km_buffer_destroy(angles);
  km_context_destroy(context);
  assert_cuda(cudaFree(memory));
  assert_cuda(cudaStreamDestroy(stream));
}

static void host_and_misaligned_buffers_are_refused(void **state) {
  (void)state;
  km_context *host = NULL;
  km_buffer *foreign = NULL;
  assert_ok(km_context_create(NULL, &host));
  assert_ok(km_buffer_create(host, 1024, &foreign));
  km_harmonics *plan = new_plan(1, KM_HARMONICS_DIRECT, 0);
  km_buffer *own = poisoned(128);
  assert_fails(km_harmonics_add(plan, 1, 1, foreign, own), KM_ERROR_INPUT, "another device");
  assert_fails(km_harmonics_analyse(plan, 1, foreign, NULL, KM_HARMONICS_SUM, own), KM_ERROR_INPUT,
               "angles is on another device");
  assert_fails(km_harmonics_scale(plan, 1, 2, view(own, 1, 100)), KM_ERROR_INPUT, "not aligned");
  km_buffer_destroy(foreign);
  km_context_destroy(host);
}

/* A zeroed buffer of floats; the test is skipped on a card too small for it. */
static km_buffer *huge_buffer(int64_t count) {
  assert_int_equal(km_context_device(test_context), KM_DEVICE_CUDA);
  km_buffer *buffer = NULL;
  if (km_buffer_create(test_context, count * real_bytes(), &buffer) == KM_ERROR_MEMORY) {
    skip();
  }
  assert_non_null(buffer);
  return buffer;
}

static void more_than_2_to_the_31_coefficients(void **state) {
  use_single(state);
  const int64_t count = (1L << 31) / KM_COEFFICIENTS_COUNT(4) + 1001;
  km_buffer *sets = huge_buffer(count * set_reals(4));
  km_harmonics *plan = new_plan(4, KM_HARMONICS_DIRECT, 0);
  km_buffer *sum = poisoned(set_reals(4));
  km_complex value;
  assert_ok(km_harmonics_set(plan, sets, 0, 4, 1, 3, (km_complex){1, 2}));
  assert_ok(km_harmonics_set(plan, sets, count - 1, 4, 1, 3, (km_complex){10, 20}));
  assert_ok(km_harmonics_scale(plan, count, 3, sets));
  assert_ok(km_harmonics_add(plan, count, 1, sets, sets));
  assert_ok(km_harmonics_sum(plan, count, sets, NULL, KM_HARMONICS_SUM, sum));
  assert_ok(km_harmonics_get(plan, sum, 0, 4, 1, 3, &value));
  assert_true(value.re == 66 && value.im == 132);
  km_buffer_destroy(sets);
}

/* Only the last has any weight, or differs from the rest. */
static void more_than_2_to_the_31_orientations(void **state) {
  use_single(state);
  const int64_t count = (1L << 31) + 5;
  km_buffer *all = huge_buffer(4 * count);
  km_buffer *angles = view(all, 0, 3 * count);
  km_buffer *values = view(all, 3 * count, count);
  km_buffer *last = view(values, count - 1, 1);
  km_buffer *set = poisoned(set_reals(4));
  assert_ok(km_buffer_copy(view(angles, 3 * count - 3, 3), to_device(random_reals(3, 3), 3)));
  for (int method = KM_HARMONICS_DIRECT; method <= KM_HARMONICS_GRID; method++) {
    km_harmonics *plan = new_plan(4, method, 1e-4);
    assert_ok(km_context_synchronize(test_context));
    assert_cuda(cudaMemset(km_buffer_data(values), 0, (size_t)km_buffer_bytes(values)));
    assert_cuda(cudaDeviceSynchronize());
    assert_ok(km_buffer_copy(last, to_device((const double[]){2}, 1)));
    assert_ok(km_harmonics_analyse(plan, count, angles, values, KM_HARMONICS_SUM, set));
    assert_ok(km_harmonics_synthesise(plan, set, count, angles, values));
    assert_near(to_host(last)[0], 2 * 165, 2 * 165 * 1e-4);
  }
  km_buffer_destroy(all);
}

TEST_MAIN(IN_BOTH_PRECISIONS(the_inline_header_works_in_a_kernel),
          IN_DOUBLE(work_goes_to_the_callers_stream_and_memory),
          IN_DOUBLE(host_and_misaligned_buffers_are_refused),
          cmocka_unit_test_teardown(more_than_2_to_the_31_coefficients, release_all),
          cmocka_unit_test_teardown(more_than_2_to_the_31_orientations, release_all))
