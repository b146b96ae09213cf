km_sources(grid.c hartree.c mixing.c pairs.c sites.c xc.c)
km_vector_sources(cpu/fields.c)
km_cuda_sources(kmatter-cuda cuda/fields.cu)
