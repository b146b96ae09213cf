km_sources(basis.c cell.c families.c group.c group_tables.c image.c lines.c orbits.c shells.c stars.c wave_list.c)
km_vector_sources(cpu/waves.c)
km_cuda_sources(kmatter-cuda cuda/waves.cu)
