km_cuda_sources(kmatter-cuda cuda.cu)
