# One file for each family of operators; main.c lists them.
add_executable(bench_operators augmentation.c harmonics.c main.c matrix.c propagator.c waves.c)
target_link_libraries(bench_operators PRIVATE kmatter bench_harness)
