# One file for each family of operators; main.c lists them.
add_executable(bench_operators harness.c main.c)
target_include_directories(bench_operators SYSTEM PRIVATE ${LAPACK_INCLUDE_DIR})
target_link_libraries(bench_operators PRIVATE kmatter ${OPENBLAS_LIBRARY} m)
set_target_properties(bench_operators PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
if(KMATTER_HAS_CUDA)
  target_compile_definitions(bench_operators PRIVATE BENCH_HAS_CUBLAS)
  target_link_libraries(bench_operators PRIVATE CUDA::cublas)
endif()

target_sources(bench_operators PRIVATE ceilings.c)
target_sources(bench_operators PRIVATE waves.c)
target_sources(bench_operators PRIVATE augmentation.c matrix.c propagator.c)
target_sources(bench_operators PRIVATE harmonics.c)
