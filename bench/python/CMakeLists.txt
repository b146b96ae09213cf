add_executable(bench_python_c solve.c)
target_link_libraries(bench_python_c PRIVATE kmatter)
