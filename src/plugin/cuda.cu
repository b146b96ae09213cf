/* The CUDA plug-in's entry point: opens the GPU, manages its memory and lists the kernel tables. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "core/address_cap.h"
#include "core/cuda.cuh"
#include "plugin/launcher.cuh"

enum {
  KEPT_POOL_BYTES = 256 << 20 /* freed memory that a worker's pool keeps for reuse */
};

static km_status find_gpu(km_context *context, int *ordinal, cudaDeviceProp *properties) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) {
    return KM_FAIL(context, KM_ERROR_DEVICE,
                   "no NVIDIA driver is installed; install one, or use the CPU");
  }
  int count = 0;
  const cudaError_t error = cudaGetDeviceCount(&count);
  if (error == cudaErrorInsufficientDriver) {
    return KM_FAIL(context, KM_ERROR_DEVICE,
                   "the NVIDIA driver supports CUDA %d, but the plug-in was built with CUDA %d; "
                   "update the driver, or build with an older toolkit",
                   driver / 1000, CUDART_VERSION / 1000);
  }
  if (error == cudaErrorMemoryAllocation && km_address_cap() < INT64_MAX) {
    return KM_FAIL(context, KM_ERROR_DEVICE,
                   "the GPU's driver needs more address space than ulimit -v allows; lift that "
                   "limit, or use the CPU");
  }
  if (error != cudaSuccess || count == 0) {
    return KM_FAIL(context, KM_ERROR_DEVICE,
                   "no GPU is visible (%s); check nvidia-smi and CUDA_VISIBLE_DEVICES, or use the "
                   "CPU",
                   cudaGetErrorString(error));
  }
  KM_REQUIRE(context, context->gpu.ordinal >= 0 && context->gpu.ordinal < count,
             "there is no GPU %d; give 0 to %d", context->gpu.ordinal, count - 1);
  *ordinal = (context->gpu.ordinal + context->ranks.local) % count;
  return KM_CUDA(context, cudaGetDeviceProperties(properties, *ordinal));
}

static km_status identify(km_context *context, char id[KM_GPU_ID_BYTES]) {
  int ordinal = 0;
  cudaDeviceProp properties;
  KM_TRY(find_gpu(context, &ordinal, &properties));
  memcpy(id, properties.uuid.bytes, KM_GPU_ID_BYTES);
  return KM_OK;
}

/* Looks up two functions of the driver, which the CUDA runtime has loaded by now. A plug-in linked
 * to the driver could not load on a machine with no driver, and so could not report that. */
static km_status find_driver_calls(km_context *context) {
  km_gpu *gpu = &context->gpu;
  void *driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (driver == NULL) {
    return KM_FAIL(context, KM_ERROR_DEVICE, "%s; install NVIDIA's driver again", dlerror());
  }
  gpu->get_current = (int (*)(void **))dlsym(driver, "cuCtxGetCurrent");
  gpu->set_current = (int (*)(void *))dlsym(driver, "cuCtxSetCurrent");
  return KM_OK;
}

static __global__ void empty_kernel() {
}

/* Finds which of the compiled architectures the driver runs on this card. All kernels are compiled
 * for the same ones, so an empty kernel tells. */
static km_status find_architecture(km_context *context, const cudaDeviceProp *properties) {
  cudaFuncAttributes compiled;
  const cudaError_t error = cudaFuncGetAttributes(&compiled, empty_kernel);
  if (error == cudaErrorNoKernelImageForDevice || error == cudaErrorInvalidDeviceFunction ||
      error == cudaErrorUnsupportedPtxVersion) {
    cudaGetLastError();
    return KM_FAIL(context, KM_ERROR_DEVICE,
                   "this build of kmatter has no code that the driver can run on the %s; build it "
                   "with -DCMAKE_CUDA_ARCHITECTURES=%d%d, or use the CPU",
                   properties->name, properties->major, properties->minor);
  }
  KM_TRY(KM_CUDA(context, error));
  context->gpu.architecture = compiled.ptxVersion;
  return KM_OK;
}

static km_status open_gpu(km_context *context) {
  km_gpu *gpu = &context->gpu;
  cudaDeviceProp properties;
  KM_TRY(find_gpu(context, &gpu->ordinal, &properties));
  if (10 * properties.major + properties.minor < 75) {
    return KM_FAIL(context, KM_ERROR_DEVICE,
                   "the %s has compute capability %d.%d, and kmatter needs 7.5; use the CPU",
                   properties.name, properties.major, properties.minor);
  }
  int ratio = 0;
  KM_TRY(KM_CUDA(context, cudaDeviceGetAttribute(
                              &ratio, cudaDevAttrSingleToDoublePrecisionPerfRatio, gpu->ordinal)));
  gpu->has_fast_double = ratio <= 4;
  gpu->has_pools = properties.memoryPoolsSupported != 0;
  gpu->multiprocessors = properties.multiProcessorCount;
  gpu->shared_bytes = (int)properties.sharedMemPerBlockOptin;
  KM_TRY(find_driver_calls(context));
  const km_on_gpu current(context);
  KM_TRY(KM_LAUNCHED(context)); /* fails if the GPU is full, or reserved by another process */
  KM_TRY(find_architecture(context, &properties));
  if (gpu->stream == NULL) {
    cudaStream_t stream;
    KM_TRY(KM_CUDA(context, cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking)));
    gpu->stream = stream;
    gpu->owns_stream = true;
  }
  snprintf(context->description, sizeof context->description, "GPU %d, %s, %.0f GB", gpu->ordinal,
           properties.name, (double)properties.totalGlobalMem / 1e9);
  return KM_OK;
}

/* Gives a worker its own stream and, if the GPU allows, its own memory pool. Memory from a pool is
 * freed in the stream's order, whereas cudaFree waits for all of the GPU's work. */
static km_status open_share(km_context *context, km_context *worker) {
  km_gpu *gpu = &worker->gpu;
  *gpu = context->gpu;
  gpu->owns_stream = false;
  const km_on_gpu current(context);
  KM_TRY(KM_CUDA(context,
                 cudaStreamCreateWithFlags((cudaStream_t *)&gpu->stream, cudaStreamNonBlocking)));
  gpu->owns_stream = true;
  if (!gpu->has_pools) {
    return KM_OK;
  }
  cudaMemPoolProps properties = {};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, gpu->ordinal};
  cudaMemPool_t pool;
  KM_TRY(KM_CUDA(context, cudaMemPoolCreate(&pool, &properties)));
  gpu->memory_pool = pool;
  uint64_t kept = KEPT_POOL_BYTES;
  return KM_CUDA(context, cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept));
}

static void close_gpu(km_context *context) {
  const km_cuda_stream stream(context);
  if (context->gpu.memory_pool != NULL) {
    cudaStreamSynchronize(stream);
    cudaMemPoolDestroy((cudaMemPool_t)context->gpu.memory_pool);
  }
  if (context->gpu.owns_stream) {
    cudaStreamDestroy(stream);
  }
}

static km_status available(km_context *context, int64_t *bytes) {
  size_t unused = 0;
  size_t total = 0;
  const km_on_gpu current(context);
  KM_TRY(KM_CUDA(context, cudaMemGetInfo(&unused, &total)));
  *bytes = (int64_t)unused / context->sharers / (1 + context->ranks.gpu_others);
  return KM_OK;
}

static km_status allocate(km_context *context, int64_t bytes, void **data) {
  const km_cuda_stream stream(context);
  const cudaMemPool_t pool = (cudaMemPool_t)context->gpu.memory_pool;
  const size_t size = (size_t)km_max(bytes, 1);
  const km_status status =
      KM_CUDA(context, pool == NULL ? cudaMalloc(data, size)
                                    : cudaMallocFromPoolAsync(data, size, pool, stream));
  int64_t unused = 0;
  if (status == KM_ERROR_MEMORY && available(context, &unused) == KM_OK) {
    return KM_FAIL(context, status,
                   "%.4g MB of GPU memory are needed and %.4g MB are free; free some, or use a "
                   "smaller problem or the CPU",
                   (double)bytes / 1e6, (double)unused / 1e6);
  }
  return status;
}

static void release(km_context *context, void *data) {
  const km_cuda_stream stream(context);
  if (context->gpu.memory_pool == NULL) {
    cudaFree(data);
  } else if (data != NULL) {
    cudaFreeAsync(data, stream);
  }
}

static km_status synchronize(km_context *context) {
  return KM_CUDA(context, cudaStreamSynchronize(km_cuda_stream(context)));
}

/* CUDA tells from the addresses which side is the host's, so this serves for uploads too. */
static km_status copy(km_context *context, void *target, const void *source, int64_t bytes) {
  return KM_CUDA(context, cudaMemcpyAsync(target, source, (size_t)bytes, cudaMemcpyDefault,
                                          km_cuda_stream(context)));
}

static km_status download(km_context *context, void *host, const void *device, int64_t bytes) {
  if (context->gpu.memory_pool != NULL) {
    KM_TRY(synchronize(context)); /* waiting inside the copy would hold up other workers' copies */
  }
  KM_TRY(copy(context, host, device, bytes));
  return synchronize(context);
}

static km_status zero(km_context *context, void *data, int64_t bytes) {
  return KM_CUDA(context, cudaMemsetAsync(data, 0, (size_t)bytes, km_cuda_stream(context)));
}

static km_status check_pointer(km_context *context, const void *data) {
  cudaPointerAttributes attributes;
  const km_on_gpu current(context);
  KM_TRY(KM_CUDA(context, cudaPointerGetAttributes(&attributes, data)));
  KM_REQUIRE(
      context,
      attributes.type == cudaMemoryTypeManaged ||
          (attributes.type == cudaMemoryTypeDevice && attributes.device == context->gpu.ordinal),
      "%p is not memory of GPU %d; wrap a device pointer, or copy into a new buffer", data,
      context->gpu.ordinal);
  return KM_OK;
}

static km_status begin_graph(km_context *context) {
  return KM_CUDA(context,
                 cudaStreamBeginCapture(km_cuda_stream(context), cudaStreamCaptureModeThreadLocal));
}

static km_status end_graph(km_context *context, void **graph) {
  const km_cuda_stream stream(context);
  cudaGraph_t recording;
  KM_TRY(KM_CUDA(context, cudaStreamEndCapture(stream, &recording)));
  const cudaError_t error = cudaGraphInstantiateWithFlags((cudaGraphExec_t *)graph, recording, 0);
  cudaGraphDestroy(recording);
  return KM_CUDA(context, error);
}

static km_status replay_graph(km_context *context, void *graph) {
  return KM_CUDA(context, cudaGraphLaunch((cudaGraphExec_t)graph, km_cuda_stream(context)));
}

static void destroy_graph(km_context *context, void *graph) {
  const km_on_gpu current(context);
  cudaGraphExecDestroy((cudaGraphExec_t)graph);
}

static const km_memory_kernels memory = {
    .allocate = allocate,
    .release = release,
    .upload = copy,
    .download = download,
    .copy = copy,
    .zero = zero,
    .synchronize = synchronize,
    .available = available,
    .check_pointer = check_pointer,
};

static const km_graph_kernels graph = {
    .begin = begin_graph, .end = end_graph, .replay = replay_graph, .destroy = destroy_graph};

#define DECLARE_TABLE(name) extern const struct km_##name##_kernels km_##name##_kernels_cuda;
#define TABLE_ENTRY(name) .name = &km_##name##_kernels_cuda,
KM_CUDA_TABLES(DECLARE_TABLE)

KM_API const void *km_plugin_entry(const char *version) {
  static const km_cuda_plugin plugin = {.identify = identify,
                                        .open = open_gpu,
                                        .open_share = open_share,
                                        .close = close_gpu,
                                        .memory = memory,
                                        .graph = graph,
                                        .batch = km_batch_kernels_cuda,
                                        KM_CUDA_TABLES(TABLE_ENTRY)};
  return strcmp(version, KM_VERSION_TEXT) == 0 ? &plugin : NULL;
}
