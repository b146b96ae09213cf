km_sources(anderson.c average.c axis.c dense.c fft.c gauss.c hankel.c spherical.c ticks.c
  cpu/dense.c cpu/fft.c)
km_vector_sources(cpu/mesh_fft.c cpu/mixer.c)
km_cuda_sources(kmatter-cuda cuda/mesh_fft.cu cuda/mixer.cu)
km_cuda_sources(kmatter-cufft cuda/fft.cu)
km_cuda_sources(kmatter-cublas cuda/dense.cu)
