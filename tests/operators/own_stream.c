/* A caller's own device memory and stream. The calls are recorded in a CUDA graph, which fails if
 * one of them allocates or waits, and leaves out whatever goes to another stream. */
#include <cuda_runtime_api.h>

#include "plain_augmentation.h"

enum {
  ATOMS = 3,
  WAVES = 5003,
  PAIRS = 10,
  ARRAYS = 4,
  DOUBLES = 2 * PAIRS * WAVES /* in each array */
};

#define assert_cuda(call) assert_int_equal(call, cudaSuccess)

typedef struct chain {
  km_context *context;
  km_augmentation *augmentation;
  km_matrix_plan *sums;
  km_buffer *buffers[ARRAYS];
} chain;

/* Every call that leaves its result on the device, each feeding the next. */
static void run_chain(const chain *job) {
  km_buffer *const *arrays = job->buffers;
  const km_matrix x = {arrays[0], WAVES, 2, WAVES, 0};
  const km_matrix y = {arrays[1], WAVES, 2, WAVES, 0};
  const km_slice rows = {0, 1, WAVES};
  const km_slice columns = {0, 1, 2};
  assert_ok(km_augmentation_tabulate(job->augmentation, 0, WAVES, arrays[3], PAIRS));
  assert_ok(km_augmentation_sum(job->context, PAIRS, WAVES, arrays[3], PAIRS, arrays[1], PAIRS,
                                arrays[2], arrays[0]));
  assert_ok(km_augmentation_add_density(job->augmentation, arrays[2], arrays[0]));
  assert_ok(km_matrix_add(job->context, &y, rows, columns, &x));
  assert_ok(km_matrix_scale_rows(job->context, &y, KM_DIAGONAL_COMPLEX, arrays[2], &x));
  assert_ok(km_matrix_column_dots(job->sums, &x, &y, arrays[2]));
  assert_ok(km_augmentation_add_d_matrices(job->augmentation, arrays[0], arrays[2]));
}

static void replay_chain(const chain *job, cudaStream_t stream, const operand *arrays) {
  cudaGraph_t graph = NULL;
  cudaGraphExec_t replay = NULL;
  assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  run_chain(job);
  assert_cuda(cudaStreamEndCapture(stream, &graph));
  assert_cuda(cudaGraphInstantiateWithFlags(&replay, graph, 0));
  for (int i = 0; i < ARRAYS; i++) {
    assert_cuda(cudaMemcpyAsync(km_buffer_data(job->buffers[i]), arrays[i].host,
                                DOUBLES * sizeof(double), cudaMemcpyHostToDevice, stream));
  }
  assert_cuda(cudaGraphLaunch(replay, stream));
  for (int i = 0; i < ARRAYS; i++) {
    assert_cuda(cudaMemcpyAsync(arrays[i].host, km_buffer_data(job->buffers[i]),
                                DOUBLES * sizeof(double), cudaMemcpyDeviceToHost, stream));
  }
  assert_cuda(cudaStreamSynchronize(stream));
  cudaGraphExecDestroy(replay);
  cudaGraphDestroy(graph);
}

static void recorded_calls_give_the_same_bits(void **state) {
  (void)state;
  crystal made = {.shells = "sp", .atoms = ATOMS, .waves = WAVES, .components = 1};
  crystal_create(&made);
  cudaStream_t stream = NULL;
  assert_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  km_context_options options;
  km_context_options_init(&options);
  options.device = KM_DEVICE_CUDA;
  options.cuda_stream = stream;
  chain ours = {.context = test_context, .augmentation = made.plan};
  chain callers = {0};
  assert_ok(km_context_create(&options, &callers.context));
  assert_ok(crystal_plan(&made, callers.context, &callers.augmentation));
  assert_ok(km_matrix_plan_create(callers.context, &callers.sums));
  assert_ok(km_matrix_plan_create(ours.context, &ours.sums));
  operand arrays[ARRAYS];
  void *memory[ARRAYS];
  for (int i = 0; i < ARRAYS; i++) {
    arrays[i] = operand_create(DOUBLES);
    ours.buffers[i] = arrays[i].buffer;
    assert_cuda(cudaMalloc(&memory[i], DOUBLES * sizeof(double)));
    assert_ok(
        km_buffer_wrap(callers.context, memory[i], DOUBLES * sizeof(double), &callers.buffers[i]));
  }
  run_chain(&ours);
  replay_chain(&callers, stream, arrays);
  for (int i = 0; i < ARRAYS; i++) {
    assert_operand(&arrays[i], 0);
    operand_destroy(&arrays[i]);
    km_buffer_destroy(callers.buffers[i]);
    cudaFree(memory[i]);
  }
  km_matrix_plan_destroy(ours.sums);
  km_matrix_plan_destroy(callers.sums);
  km_augmentation_destroy(callers.augmentation);
  km_context_destroy(callers.context);
  cudaStreamDestroy(stream);
  crystal_destroy(&made);
}

TEST_MAIN(cmocka_unit_test(recorded_calls_give_the_same_bits))
