km_cuda_sources(kmatter-cuda cuda.cu)

if(KMATTER_MPI AND MPI_C_FOUND)
  km_plugin(kmatter-mpi MPI::MPI_C)
  target_sources(kmatter-mpi PRIVATE mpi.c)
endif()
