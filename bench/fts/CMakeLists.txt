add_executable(bench_fts main.c)
target_link_libraries(bench_fts PRIVATE bench_scft_runs)
# It loads the plug-ins from the folder above its own.
add_dependencies(bench_fts kmatter)
set_target_properties(bench_fts PROPERTIES BUILD_RPATH "$ORIGIN/..")
