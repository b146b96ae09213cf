km_sources(fourier.c plan.c sets.c transform.c wigner.c window.c)
km_vector_sources(cpu/direct_double.c cpu/direct_float.c cpu/grid.c cpu/kernels.c cpu/product.c
  cpu/sets.c)
km_cuda_sources(kmatter-cuda cuda/direct.cu cuda/grid.cu cuda/kernels.cu cuda/sets.cu)
