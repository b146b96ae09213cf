km_sources(anderson.c dense.c fft.c hankel.c spherical.c cpu/dense.c cpu/fft.c)
km_vector_sources(cpu/mixer.c)
km_cuda_sources(kmatter-cuda cuda/mixer.cu)
km_cuda_sources(kmatter-cufft cuda/fft.cu)
