add_executable(bench_large_map large_map.c)
target_link_libraries(bench_large_map PRIVATE kmatter_static)
add_dependencies(bench_large_map kmatter_program)
target_compile_definitions(bench_large_map PRIVATE PROGRAM="$<TARGET_FILE:kmatter_program>")
