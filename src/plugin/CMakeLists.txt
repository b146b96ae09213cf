km_cuda_sources(kmatter-cuda command_list.cu commands.cu cuda.cu launcher.cu)

if(KMATTER_MPI AND MPI_C_FOUND)
  km_plugin(kmatter-mpi MPI::MPI_C)
  target_sources(kmatter-mpi PRIVATE mpi.c)
endif()
