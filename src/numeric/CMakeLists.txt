km_sources(fft.c cpu/fft.c)
km_cuda_sources(kmatter-cufft cuda/fft.cu)
km_vector_sources(cpu/mixer.c)
km_sources(spherical.c)
