km_sources(matrix.c)
km_vector_sources(cpu/matrix.c)
km_cuda_sources(kmatter-cuda cuda/matrix.cu)
