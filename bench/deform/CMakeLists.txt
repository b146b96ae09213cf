add_executable(bench_deform rolling.c)
target_link_libraries(bench_deform PRIVATE bench_harness kmatter)
